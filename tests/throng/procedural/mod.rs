//! What follows the layers, through blueprints and the crowd: inertialization, steps, faces, parts,
//! queries and detail levels.

mod actor;
mod attached;
mod body;
mod bounds;
mod detail;
#[cfg(feature = "gpu")]
mod device;
mod faces;
pub mod feet;
mod getting_up;
mod hits;
mod inertia;
mod mistakes;
mod models;
mod periods;
mod queries;
mod reach;
pub mod strides;
mod turns;
mod winding;

pub use actor::{Actor, DT};
use throng::glam::Vec3;

/// A walker with every kind of step, a face, a mesh-space layer and inertialized switches.
const EVERYTHING: &str = r#"
variables = { pose = { int = 0 }, yaw = 0.0, point = [3, 2, 5], stride = 1.0, limp = 0.0 }
masks = { upper = { from = "chest" } }
layers = [{ pose = "base" }, { pose = "dance", mask = "upper", space = "mesh", weight = 0.5 }, { slot = "action" }]
nodes.base = { type = "select", input = "pose", inertialize = 0.3, cases = { 0 = "walk", 1 = "sway", 2 = "dance" } }
clips.walk = { notifies = [{ name = "step", at = 0.5 }] }
montages.wave = { clip = "wave", slot = "action", inertialize = 0.2 }
steps = [
  { type = "legs", stride = "stride" },
  { type = "twist", yaw = "yaw" },
  { type = "gaze", target = "point" },
  { type = "override", joints = "hand_r", weight = "limp" },
]
sockets = { grip = { joint = "hand_l", at = [0, 0, 0.2] }, heel = { joint = "foot_r" }, hat = { joint = "head", at = [0, 0.3, 0] } }
face = { rest = "smile" }
"#;

#[track_caller]
fn assert_close(found: Vec3, expected: impl Into<Vec3>, tolerance: f32) {
    let expected = expected.into();
    assert!(found.distance(expected) <= tolerance, "found {found}, expected {expected}");
}
