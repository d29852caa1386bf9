//! The step that plants feet: its legs, as written or as found in the rig.

use glam::Vec3;

use super::{Compiler, Site};
use crate::asset::{JointId, Leg, Rig};
use crate::blueprint as format;
use crate::graph::compiled::procedural::{Action, Legs, LegsState};
use crate::graph::expression::Expr;
use crate::import::analysis::{self, Skeleton};
use crate::limits;
use crate::program::Plane;

impl Compiler<'_> {
    /// `planted` has each ankle of the earlier steps, and whether its stride is warped.
    pub(super) fn legs(
        &mut self,
        site: &mut Site,
        written: &format::Legs,
        planted: &mut Vec<(JointId, bool)>,
    ) -> Option<Action> {
        let stride = written.stride.as_ref().map(|scale| self.number(&site.at("stride"), scale));
        let direction = self.number(&site.at("direction"), &written.direction);
        let lean = written.lean.map(|lean| self.report.unit(&site.at("lean"), lean));
        let pelvis = written.pelvis.as_ref().map(|name| self.joint(&site.at("pelvis"), name));
        let legs = match &written.legs {
            Some(legs) => self.written_legs(&site.at("legs"), legs)?,
            None => self.found_legs(),
        };
        self.check_legs(site, &legs, stride.is_some(), planted)?;
        let pelvis = pelvis.unwrap_or_else(|| self.pelvis_of(site, &legs))?;
        let id = self.asset.add_legs(pelvis, &legs).and_then(|id| match stride {
            Some(_) => self.asset.measure_strides(id).map(|()| id),
            None => Ok(id),
        });
        let id = id.map_err(|error| self.report.absorb(&site.at("legs"), error)).ok()?;

        let position = |joint| Vec3::from(self.asset.rig().rest_matrix(joint).translation);
        let length = |leg: &Leg| {
            position(leg.knee).distance(position(leg.hip))
                + position(leg.knee).distance(position(leg.ankle))
        };
        Some(Action::Legs(Legs {
            id,
            ankles: legs.iter().map(|leg| leg.ankle).collect(),
            feet: legs.iter().map(|leg| position(leg.ankle).with_y(0.0)).collect(),
            length: legs.iter().map(length).fold(0.0, f32::max),
            lean: lean.unwrap_or(f32::from(legs.len() > 2 && site.procedural.legs().count() == 0)),
            stride: stride.unwrap_or(Expr::TRUE).into(),
            direction: direction.into(),
            at: site.add_field::<LegsState>("footwork", 1),
            planes_at: site.add_field::<Plane>("planes", legs.len()),
        }))
    }

    fn written_legs(&mut self, place: &str, legs: &[[String; 3]]) -> Option<Vec<Leg>> {
        self.report.within(place, "legs", legs.len(), limits::LEGS).then_some(())?;
        let joints = self.all_joints(place, legs.as_flattened())?;
        Some(
            joints
                .as_chunks()
                .0
                .iter()
                .map(|&[hip, knee, ankle]| Leg { hip, knee, ankle })
                .collect(),
        )
    }

    /// The legs of the rig that have two bones.
    fn found_legs(&self) -> Vec<Leg> {
        let (rig, skeleton) = (self.asset.rig(), Skeleton::new(self.asset.model()));
        let leg = |found: analysis::Leg| {
            let [hip, knee, ankle] =
                [found.hip, found.knee, found.ankle].map(|node| rig.joint_of_node(node));
            let ankle = free_foot(rig, &skeleton, &found).or(ankle);
            let leg = Leg { hip: hip?, knee: knee?, ankle: ankle? };
            (leg.hip != leg.knee && leg.knee != leg.ankle).then_some(leg)
        };
        analysis::legs(&skeleton).into_iter().filter_map(leg).collect()
    }

    fn check_legs(
        &mut self,
        site: &Site,
        legs: &[Leg],
        warps: bool,
        planted: &mut Vec<(JointId, bool)>,
    ) -> Option<()> {
        let again = planted.iter().find(|(ankle, _)| legs.iter().any(|leg| leg.ankle == *ankle));
        let (cause, mend) = match again {
            Some(&(ankle, warped)) => {
                let what = if warps && warped { "stride warping is" } else { "leg IK is" };
                let ankle = self.asset.rig().name(ankle);
                (format!("{what} applied twice to `{ankle}`"), "give each leg to one step")
            }
            None if legs.is_empty() => {
                let what = if warps { "stride warping" } else { "leg IK" };
                let mend = "name them, as in `legs = [[\"thigh\", \"shin\", \"foot\"]]`";
                (format!("{what} has no legs"), mend)
            }
            None => {
                planted.extend(legs.iter().map(|leg| (leg.ankle, warps)));
                return Some(());
            }
        };
        self.report.error(&site.place, cause, mend);
        None
    }

    fn pelvis_of(&mut self, site: &Site, legs: &[Leg]) -> Option<JointId> {
        let rig = self.asset.rig();
        let carries_all = |&joint: &JointId| {
            legs.iter()
                .all(|leg| ![leg.hip, leg.knee].contains(&joint) && rig.is_under(leg.hip, joint))
        };
        let pelvis = rig.lineage(Some(legs[0].hip)).find(carries_all);
        if pelvis.is_none() {
            let mend = "give the rig a root above them, or each leg a step of its own";
            self.report.error(&site.place, "no joint is above every hip", mend);
        }
        pelvis
    }
}

/// A rig exported with its IK ends a leg in a mere marker, and has the foot there as a joint of its own.
fn free_foot(rig: &Rig, skeleton: &Skeleton, leg: &analysis::Leg) -> Option<JointId> {
    let gap = |joint: &JointId| skeleton.distance(rig.node(*joint), leg.toe);
    let outside = rig.joints().filter(|&joint| !skeleton.is_under(rig.node(joint), leg.hip));
    let nearest = outside.min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    let is_there = gap(&nearest) < 0.1 * skeleton.distance(leg.hip, leg.toe);
    (is_there && rig.joint_of_node(leg.toe).is_none()).then_some(nearest)
}
