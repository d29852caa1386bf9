//! What a character's steps are reaching for, for tools to draw.

use glam::Vec3;

use super::Character;
use crate::Result;
use crate::asset::JointId;
use crate::graph::compiled::procedural::{Action, Legs};
use crate::graph::procedural;

/// A point that a step works toward, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target<'a> {
    /// The step's name, or else its type.
    pub step: &'a str,
    /// Where the joint is: an ankle, a wrist, or the last of a turn's.
    pub from: Vec3,
    /// The ground under that ankle, what the wrist reaches for, or what the turn is asked to face.
    pub at: Vec3,
    /// The step's weight now.
    pub weight: f32,
}

impl<'a> Character<'a> {
    /// Replaces `targets` with one for each foot that is planted, and each twist, gaze and reach.
    pub fn targets(&self, targets: &mut Vec<Target<'a>>) -> Result<()> {
        let (graph, drawn) = (&self.entry.graph, self.drawn_placement());
        let point_on = |joint: JointId, point: Vec3| {
            self.pose(&[joint], |found| (drawn.to_affine() * found[0]).transform_point3(point))
        };
        let position = |joint| point_on(joint, Vec3::ZERO);
        targets.clear();
        for own in &graph.procedural.steps {
            let step = self.entry.symbols.name(own.name);
            let weight = procedural::weight(own, procedural::own(graph, self.state.words));
            match &own.action {
                Action::Legs(legs) => {
                    for (foot, &ankle) in legs.ankles.iter().enumerate() {
                        let from = position(ankle)?;
                        let at = from.with_y(self.ground_under(legs, foot, from));
                        targets.push(Target { step, from, at, weight });
                    }
                }
                Action::Turn(turn) => {
                    let Some(last) = turn.joints.last() else { continue };
                    let (from, size) =
                        (position(last.joint)?, graph.asset.diagonal() * drawn.scale);
                    let at = procedural::aim(turn, &self.scope(), drawn, from, size);
                    targets.push(Target { step, from, at, weight });
                }
                Action::Reach(reach) => {
                    let goal = procedural::reach_goal(reach, &self.scope());
                    let at = match goal.joint {
                        Some(joint) => point_on(joint, goal.position)?,
                        None => goal.position,
                    };
                    targets.push(Target {
                        step,
                        from: position(reach.limb.joints[2])?,
                        at,
                        weight,
                    });
                }
                Action::Override(_) => {}
            }
        }
        Ok(())
    }

    fn ground_under(&self, legs: &Legs, foot: usize, ankle: Vec3) -> f32 {
        let own = procedural::own(&self.entry.graph, self.state.words);
        match (procedural::planes(legs, own).map(|planes| planes[foot]), &self.library.ground) {
            (Some(plane), _) => {
                ankle.y + (plane.point - ankle).dot(plane.normal) / plane.normal.y.max(0.05)
            }
            (None, Some(field)) => field.height_at(ankle.x, ankle.z),
            (None, None) => self.record.placement.position.y,
        }
    }
}
