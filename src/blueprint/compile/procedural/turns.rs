//! Twists and gazes, which are one step with two sets of defaults.

use glam::{Vec2, Vec3};

use super::{Compiler, Site};
use crate::asset::JointId;
use crate::blueprint as format;
use crate::blueprint::report::child;
use crate::graph::compiled::procedural::{Action, Goal, Turn, TurnJoint};
use crate::graph::expression::{Expr, Operator};
use crate::import::analysis::{Humanoid, Skeleton};
use crate::limits;

/// What a turn has unless it says otherwise.
pub(super) struct Usual {
    /// By their VRM names.
    bones: &'static [&'static str],
    /// Whether its last joint takes half, and gets there first.
    last_leads: bool,
    up: f32,
    down: f32,
    give_up: f32,
}

pub(super) const TWIST: Usual = Usual {
    bones: &["spine", "chest", "upperChest"],
    last_leads: false,
    up: 0.0,
    down: 0.0,
    give_up: 180.0,
};

pub(super) const GAZE: Usual =
    Usual { bones: &["neck", "head"], last_leads: true, up: 30.0, down: 25.0, give_up: 125.0 };

/// A joint, with the share and half-life that it was given.
type Link = (JointId, Option<f32>, Option<f32>);

impl Compiler<'_> {
    /// Makes `weight` 0 while the turn is blocked.
    pub(super) fn turn(
        &mut self,
        site: &mut Site,
        written: &format::Turn,
        usual: &Usual,
        weight: &mut Expr,
    ) -> Option<Action> {
        let blocks = self.tag_tests(&site.at("blocked_by"), written.blocked_by.as_slice());
        if let Some(blocked) = Expr::any(blocks) {
            let free = Expr::binary(Operator::Equal, blocked, Expr::FALSE);
            *weight = Expr::binary(Operator::Multiply, free, weight.clone());
        }
        let [limit, up, down, give_up] = [
            ("limit", written.limit),
            ("up", written.up.unwrap_or(usual.up)),
            ("down", written.down.unwrap_or(usual.down)),
            ("give_up", written.give_up.unwrap_or(usual.give_up)),
        ]
        .map(|(key, angle)| self.report.not_negative(&site.at(key), angle).min(180.0));
        if written.pitch.is_some() && up + down == 0.0 {
            let mend = "give it `up` and `down`";
            self.report.warn(&site.at("pitch"), "the step's limits allow no pitch", mend);
        }
        let goal = self.goal(site, written, [[-limit, limit], [-down, up]]);
        let smooth = self.report.not_negative(&site.at("smooth"), written.smooth);
        let chain = self.chain(site, written, usual)?;

        let (rig, last) = (self.asset.rig(), chain.last()?.0);
        let earlier = site.procedural.steps.iter().flat_map(|step| match &step.action {
            Action::Turn(turn) => &turn.joints[..],
            _ => &[],
        });
        let earlier = earlier.filter(|above| rig.is_under(last, above.joint)).map(|above| above.at);
        let earlier = earlier.collect();
        let link = |(&(joint, _, half_life), share): (&Link, f32)| TurnJoint {
            joint,
            share,
            half_life: half_life.unwrap_or(if usual.last_leads && joint == last {
                smooth / 2.0
            } else {
                smooth
            }),
            at: site.add_field::<Vec2>(&child("joints", rig.name(joint)), 1),
        };
        Some(Action::Turn(Turn {
            joints: chain.iter().zip(shares(&chain, usual.last_leads)).map(link).collect(),
            earlier,
            goal: goal?,
            origin: Vec3::from(rig.rest_matrix(last).translation),
            least: -Vec2::new(limit.to_radians(), down.to_radians()),
            most: Vec2::new(limit.to_radians(), up.to_radians()),
            give_up: give_up.to_radians(),
        }))
    }

    fn goal(&mut self, site: &Site, written: &format::Turn, ranges: [[f32; 2]; 2]) -> Option<Goal> {
        match (&written.target, written.yaw.is_some() || written.pitch.is_some()) {
            (Some(target), false) => self.vector(&site.at("target"), target).map(Goal::Point),
            (None, true) => {
                let angles =
                    [("yaw", &written.yaw, ranges[0]), ("pitch", &written.pitch, ranges[1])];
                Some(Goal::Angles(angles.map(|(key, angle, range)| match angle {
                    Some(angle) => self.number_in(&site.at(key), angle, range).into(),
                    None => Expr::FALSE.into(),
                })))
            }
            _ => {
                let cause = "a turn needs a `target`, or `yaw` and `pitch`";
                self.report.error(&site.place, cause, "give it one, not both");
                None
            }
        }
    }

    fn chain(&mut self, site: &Site, written: &format::Turn, usual: &Usual) -> Option<Vec<Link>> {
        let place = site.at("joints");
        self.report
            .within(&place, "joints", written.joints.len(), limits::TURN_JOINTS)
            .then_some(())?;
        let links: Vec<_> =
            written.joints.iter().map(|link| self.turn_joint(&place, link)).collect();
        let mut chain: Vec<Link> = links.into_iter().collect::<Option<_>>()?;
        let rig = self.asset.rig();
        if chain.is_empty() {
            let body = Humanoid::of(&Skeleton::new(self.asset.model())).unwrap_or_default();
            let found = usual.bones.iter().filter_map(|bone| rig.joint_of_node(body.bone(bone)?));
            chain.extend(found.map(|joint| (joint, None, None)));
        }
        let is_broken =
            |pair: &&[Link]| !rig.lineage(rig.parent(pair[1].0)).any(|j| j == pair[0].0);
        let (cause, mend) = if let Some(pair) = chain.windows(2).find(is_broken) {
            let cause = format!("`{}` is not below `{}`", rig.name(pair[1].0), rig.name(pair[0].0));
            (cause, "list one chain, from the joint nearest the root")
        } else if chain.is_empty() {
            ("the rig is no humanoid with joints for this turn".into(), "list its `joints`")
        } else if chain.iter().filter_map(|link| link.1).sum::<f32>() > 1.001 {
            ("the shares add up to more than 1".into(), "make them smaller")
        } else {
            return Some(chain);
        };
        self.report.error(&place, cause, mend);
        None
    }

    fn turn_joint(&mut self, place: &str, written: &format::TurnJoint) -> Option<Link> {
        match written {
            format::TurnJoint::Plain(joint) => Some((self.joint(place, joint)?, None, None)),
            format::TurnJoint::Tuned { joint, share, smooth } => {
                let share = share.map(|share| self.report.unit(place, share));
                let smooth = smooth.map(|smooth| self.report.not_negative(place, smooth));
                Some((self.joint(place, joint)?, share, smooth))
            }
        }
    }
}

/// Each joint's share: its own, or else its part of what those leave.
fn shares(chain: &[Link], last_leads: bool) -> Vec<f32> {
    let left = (1.0 - chain.iter().filter_map(|link| link.1).sum::<f32>()).max(0.0);
    let open = chain.iter().filter(|link| link.1.is_none()).count() as f32;
    let halves = last_leads && open > 1.0 && chain.last().is_some_and(|link| link.1.is_none());
    let usual = |index: usize| match halves {
        true if index + 1 == chain.len() => left / 2.0,
        true => left / 2.0 / (open - 1.0),
        false => left / open,
    };
    chain.iter().enumerate().map(|(index, link)| link.1.unwrap_or_else(|| usual(index))).collect()
}
