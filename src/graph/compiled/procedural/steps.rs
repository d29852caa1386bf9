//! Compiled steps, and the records of their state. Angles are radians.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use crate::Transform;
use crate::asset::{JointId, LegsId};
use crate::graph::compiled::Symbol;
use crate::graph::expression::{Formula, Reads};
use crate::graph::options::OverrideSpace;
use crate::program::Limb;

#[derive(Debug)]
pub(crate) struct PoseStep {
    pub name: Symbol,
    /// The weight that it moves toward.
    pub weight: Formula,
    pub fade: f32,
    /// Its weight now.
    pub at: usize,
    pub action: Action,
}

#[derive(Debug)]
pub(crate) enum Action {
    Legs(Legs),
    Turn(Turn),
    Override(Overrides),
    Reach(Box<Reach>),
}

#[derive(Debug)]
pub(crate) struct Legs {
    pub id: LegsId,
    pub ankles: Vec<JointId>,
    /// Where each foot stands at rest, on the model's ground plane.
    pub feet: Vec<Vec3>,
    /// That of the longest leg, in the model's units.
    pub length: f32,
    pub lean: f32,
    pub stride: Formula,
    /// In degrees.
    pub direction: Formula,
    /// A [`LegsState`].
    pub at: usize,
    /// The host's plane for each foot, or zeros.
    pub planes_at: usize,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LegsState {
    /// The stride's scale, less 1.
    pub stretch: f32,
    /// Against facing. Right is positive.
    pub direction: f32,
    /// The slope that the body leans to: its rise along the placement's X and Z.
    pub slope: Vec2,
}

#[derive(Debug)]
pub(crate) struct Turn {
    /// Parents first.
    pub joints: Vec<TurnJoint>,
    /// Where earlier steps keep the angles of joints above its last.
    pub earlier: Vec<usize>,
    pub goal: Goal,
    /// Where its last joint is at rest, in model space.
    pub origin: Vec3,
    /// Yaw to the right, and pitch upward.
    pub least: Vec2,
    pub most: Vec2,
    pub give_up: f32,
}

#[derive(Debug)]
pub(crate) struct TurnJoint {
    pub joint: JointId,
    pub share: f32,
    pub half_life: f32,
    /// Its yaw and pitch.
    pub at: usize,
}

#[derive(Debug)]
pub(crate) enum Goal {
    /// In world space.
    Point([Formula; 3]),
    /// Yaw and pitch, in degrees.
    Angles([Formula; 2]),
}

#[derive(Debug)]
pub(crate) struct Overrides {
    pub space: OverrideSpace,
    /// Parents first, each with where its [`OverrideState`] is.
    pub joints: Vec<(JointId, usize)>,
}

/// What the host has said of one joint.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct OverrideState {
    /// Negative from when the host lets the joint go until the next update, which may inertialize
    /// from where the joint was.
    pub weight: f32,
    pub translation: Vec3,
    pub rotation: [f32; 4],
    pub scale: Vec3,
}

#[derive(Debug)]
pub(crate) struct Reach {
    pub limb: Limb,
    pub goal: ReachGoal,
    /// The wrist's turns about the goal's X, Y and Z, in degrees.
    pub rotation: Option<[Formula; 3]>,
}

#[derive(Debug)]
pub(crate) enum ReachGoal {
    /// In world space.
    Point([Formula; 3]),
    /// A place in a joint's space.
    Socket(JointId, Transform),
}

impl Reach {
    /// What its goal is worked out from.
    pub fn reads(&self) -> Reads {
        let point = if let ReachGoal::Point(axes) = &self.goal { Some(axes) } else { None };
        point.into_iter().chain(&self.rotation).flatten().map(Formula::reads).collect()
    }
}
