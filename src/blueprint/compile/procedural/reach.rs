//! The step that puts a limb's end on a point of the world, or on a socket.

use glam::Vec3;

use super::{Compiler, Site};
use crate::Transform;
use crate::blueprint::{self as format, ReachRotation};
use crate::graph::compiled::procedural::{Action, Reach, ReachGoal};
use crate::graph::expression::{Expr, Formula};
use crate::math::rotation_of;
use crate::program::Limb;

impl Compiler<'_> {
    pub(super) fn reach(&mut self, site: &mut Site, written: &format::Reach) -> Option<Action> {
        let limb = self.limb(&site.at("joints"), &written.joints);
        let rotation = self.wrist_rotation(&site.at("rotation"), &written.rotation);
        let at = written.at.unwrap_or_default().map(|x| self.report.finite(&site.at("at"), x));
        let goal = match (&written.target, &written.socket) {
            (Some(_), None) if written.at.is_some() => {
                let mend = "add the offset to `target`";
                self.report.error(&site.at("at"), "`at` needs a `socket`", mend);
                return None;
            }
            (Some(target), None) => ReachGoal::Point(self.vector(&site.at("target"), target)?),
            (None, Some(socket)) => self.socket_goal(site, socket, at.into(), limb.as_ref())?,
            _ => {
                let cause = "a reach needs a `target` or a `socket`";
                self.report.error(&site.place, cause, "give it one, not both");
                return None;
            }
        };
        Some(Action::Reach(Box::new(Reach { limb: limb?, goal, rotation })))
    }

    fn limb(&mut self, place: &str, names: &[String; 3]) -> Option<Limb> {
        let joints = self.all_joints(place, names)?.try_into().ok()?;
        let mend = "list a limb's shoulder, elbow and wrist, in that order";
        let limb = Limb::at_rest(self.asset.rig(), joints);
        limb.map_err(|cause| self.report.error(place, cause, mend)).ok()
    }

    fn wrist_rotation(&mut self, place: &str, written: &ReachRotation) -> Option<[Formula; 3]> {
        let degrees = match written {
            ReachRotation::Aligned(false) => return None,
            ReachRotation::Aligned(true) => [0.0; 3],
            ReachRotation::Angles(degrees) => *degrees,
            ReachRotation::Expression(text) => return self.vector(place, text),
        };
        Some(degrees.map(|angle| Expr::Constant(self.report.finite(place, angle).into()).into()))
    }

    fn socket_goal(
        &mut self,
        site: &Site,
        name: &str,
        at: Vec3,
        limb: Option<&Limb>,
    ) -> Option<ReachGoal> {
        let (place, sockets) = (site.at("socket"), &site.procedural.sockets);
        let names = sockets.iter().map(|socket| self.symbols.name(socket.name));
        // A socket with a mistake of its own is missing here, and has been reported.
        if self.blueprint.sockets.contains_key(name) && !names.clone().any(|own| own == name) {
            return None;
        }
        let socket = &sockets[self.report.find(&place, "socket", name, names)?];
        if limb?.moves(self.asset.rig(), socket.joint) {
            let cause = format!("`{name}` moves with the limb that reaches for it");
            self.report.error(&place, cause, "name a socket on another part of the body");
            return None;
        }
        let offset = Transform {
            rotation: rotation_of(&socket.offset).unwrap_or_default(),
            ..Transform::from_translation(socket.offset.transform_point3(at))
        };
        Some(ReachGoal::Socket(socket.joint, offset))
    }
}
