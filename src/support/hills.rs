//! Generates the ground: a rolling field, ringed by higher hills.

use glam::{FloatExt, Vec2};

use super::random::Random;
use crate::Result;
use crate::program::HeightField;

/// Heights along a side.
const SIDE: usize = 513;
/// From the edge of the field to that of the grid, at least, in metres.
const SURROUNDINGS: f32 = 440.0;

/// Ground centred on the origin, whose gentle part reaches `radius` metres from it. `relief`
/// scales the gentle part, so that 0 makes it flat.
pub fn generate(radius: f32, relief: f32) -> Result<HeightField> {
    let half = radius * 1.5 + SURROUNDINGS;
    let spacing = 2.0 * half / (SIDE - 1) as f32;
    let height = |index: usize| {
        let at = Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) * spacing - half;
        // A crowd in a square reaches further at its corners.
        let outwards = (at.length() - radius * 1.5) / SURROUNDINGS;
        // Beyond its edge a height field is level, so the hills come down to meet it.
        let fade = 1.0 - smoothstep(0.7, 1.0, outwards);
        (field(at) * relief + ridges(at) * smoothstep(0.04, 0.7, outwards)) * fade
    };
    let heights = (0..SIDE * SIDE).map(height).collect();
    HeightField::new(Vec2::splat(-half), spacing, SIDE, heights)
}

/// Slopes that legs can walk on.
fn field(at: Vec2) -> f32 {
    noise(at / 70.0, 1) * 4.2 + noise(at / 26.0, 2) * 1.5 + noise(at / 9.0, 3) * 0.25
}

fn ridges(at: Vec2) -> f32 {
    let ridge = |size: f32, layer| (1.0 - noise(at / size, layer).abs()).powi(2);
    let massif = 0.65 + 0.35 * noise(at / 330.0, 4);
    massif * (ridge(210.0, 5) * 62.0 + ridge(83.0, 6) * 19.0 + ridge(31.0, 7) * 5.0)
}

/// Smooth noise between -1 and 1, different for each `layer`.
fn noise(at: Vec2, layer: u64) -> f32 {
    // Each layer is turned its own way, so that no grid shows.
    let at = Vec2::new(0.8, 0.6 * (layer as f32 - 3.5)).normalize().rotate(at) + 0.37;
    let corner = |x: f32, y: f32| {
        let [column, row] =
            (at.floor() + Vec2::new(x, y)).to_array().map(|cell| cell as i64 as u64);
        Random::new(column << 32 ^ row << 8 ^ layer).range(-1.0..1.0)
    };
    let ease = (at - at.floor()).map(|share| smoothstep(0.0, 1.0, share));
    let row = |y| corner(0.0, y).lerp(corner(1.0, y), ease.x);
    row(0.0).lerp(row(1.0), ease.y)
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
