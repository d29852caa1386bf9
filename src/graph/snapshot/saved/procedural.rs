//! The part of format 1 that follows the layers: inertialization, steps and the face.

use glam::{Quat, Vec3};

use super::super::wire::{Damage, Reader, Wire, Writer, records};
use super::{Nth, bounded, clock, finite, lasting, share};

/// Further than any angle in radians, slope or stretch can be, and far from overflowing.
fn modest(number: &f32) -> bool {
    number.abs() <= 1e3
}

fn is_unit(length_squared: f32) -> bool {
    (length_squared - 1.0).abs() < 0.1
}

records! {
    struct Procedural<'a> {
        inertia: Option<Inertia<'a>>,
        steps: Vec<Step<'a>>,
        /// The parts that the host has hidden.
        hidden: Vec<&'a str>,
        face: Option<Face<'a>>,
        arcs: Vec<BlendArc<'a>>,
    }

    /// The way round that a blend takes at one joint.
    struct BlendArc<'a> {
        joint: Nth<'a>,
        relative: [f32; 4] where |all| is_unit(Quat::from_array(*all).length_squared()),
        axis: Vec3 where |own| *own == Vec3::ZERO || (own.length_squared() - 1.0).abs() < 1e-3,
        angle: f32 where modest,
    }

    /// An inertialized switch that is still decaying.
    struct Inertia<'a> {
        duration: f32 where bounded,
        left: f32 where bounded,
        /// Those that have an offset.
        joints: Vec<Offset<'a>>,
        /// Those of the warped legs that have one.
        strides: Vec<StrideOffset<'a>>,
        /// The morph targets and expressions that have one, and the curves that move those.
        weights: Vec<WeightOffset<'a>>,
        curves: Vec<WeightOffset<'a>>,
    }

    /// How one old morph weight differed from its new one.
    struct WeightOffset<'a> {
        name: Nth<'a>,
        offset: f32 where modest,
        rate: f32 where modest,
    }

    /// How one foot's old stride differed from its new one: its travel's x and z, then its slip's.
    struct StrideOffset<'a> {
        ankle: Nth<'a>,
        offset: [f32; 4] where |all| all.iter().all(finite),
        rate: [f32; 4] where |all| all.iter().all(finite),
    }

    /// How one joint's old pose differed from its new one. Rotations are Rodrigues parameters.
    struct Offset<'a> {
        joint: Nth<'a>,
        translation: Vec3,
        rotation: Vec3,
        scale: Vec3,
        translation_rate: Vec3,
        rotation_rate: Vec3,
        scale_rate: Vec3,
    }

    /// A step has the fields of its own type, and leaves the others empty.
    struct Step<'a> {
        name: &'a str,
        weight: f32 where share,
        /// The scale of its legs' stride, less 1.
        stretch: f32 where modest,
        direction: f32 where finite,
        slope: [f32; 2] where |slope| slope.iter().all(modest),
        /// The host's point and normal under each foot.
        planes: Vec<(Vec3, Vec3)> where |all| all.iter().all(|plane| is_unit(plane.1.length_squared())),
        /// The yaw and pitch of each joint that it has turned.
        turns: Vec<(Nth<'a>, [f32; 2])> where |all| all.iter().flat_map(|turn| &turn.1).all(modest),
        overrides: Vec<Override<'a>>,
    }

    /// A joint that the host has placed.
    struct Override<'a> {
        joint: Nth<'a>,
        weight: f32 where share,
        translation: Vec3,
        rotation: [f32; 4] where |own| is_unit(Quat::from_array(*own).length_squared()),
        scale: Vec3,
        /// Whether the host has let it go since the last update.
        released: bool,
    }

    struct Face<'a> {
        clock: f64 where clock,
        blink_left: f32 where lasting,
        mood: f32 where share,
        mood_left: f32 where lasting,
        talking: f32 where share,
        visemes: [f32; 5] where |all| all.iter().all(share),
        /// The expressions that show or are scripted.
        worn: Vec<ExpressionState<'a>>,
        /// That of the scripted expression, unless it is 1.
        scripted_weight: Option<f32> where |weight| weight.iter().all(share),
    }

    struct ExpressionState<'a> {
        name: &'a str,
        weight: f32 where share,
        scripted: f32 where bounded,
    }
}
