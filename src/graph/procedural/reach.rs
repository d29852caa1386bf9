//! The step that puts a limb's end on a point. The IK itself is the evaluators'.
//!
//! Its goal is read from the variables as a program is written, so only its weight is state.

use crate::graph::compiled::procedural::{Reach, ReachGoal};
use crate::graph::expression::{Scope, vector};
use crate::math::rotation_from_degrees;
use crate::program;

/// Where the step puts its wrist now, at full weight.
pub(crate) fn goal(reach: &Reach, scope: &Scope) -> program::Reach {
    let rotation = reach.rotation.as_ref().map(|own| rotation_from_degrees(vector(own, scope)));
    match &reach.goal {
        ReachGoal::Point(axes) => {
            program::Reach { rotation, ..program::Reach::to(vector(axes, scope)) }
        }
        ReachGoal::Socket(joint, offset) => program::Reach {
            rotation: rotation.map(|own| offset.rotation * own),
            ..program::Reach::on(*joint, offset.translation)
        },
    }
}
