//! What Throng's side and a peer say to each other, as lines of JSON.
//!
//! Each peer is a process of its own, so that it gets the compiler flags that suit it best while
//! Throng gets a plain release build. It reads one [`Figure`], then answers each [`Turn`].

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Figure {
    /// Depth first.
    pub joints: Vec<Joint>,
    pub clips: Vec<Clip>,
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    /// Four for each vertex: a joint and its weight.
    pub influences: Vec<(u16, f32)>,
}

#[derive(Serialize, Deserialize)]
pub struct Joint {
    pub parent: Option<usize>,
    /// At rest no joint is turned or scaled.
    pub translation: [f32; 3],
    /// Column by column.
    pub inverse_bind: [f32; 16],
    /// Whether the upper layer's mask takes it.
    pub upper: bool,
}

/// Evenly spaced keys. An additive clip holds its differences.
#[derive(Serialize, Deserialize)]
pub struct Clip {
    pub duration: f32,
    pub additive: bool,
    /// For each joint. One that does not travel has no translation keys.
    pub translations: Vec<Vec<[f32; 3]>>,
    pub rotations: Vec<Vec<[f32; 4]>>,
}

/// One frame of the whole crowd.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    /// For each character, the clips of the base, upper and additive layers.
    pub characters: Vec<[Vec<Play>; 3]>,
    /// Whether the skinning is timed, in place of the palettes.
    pub skin: bool,
    /// How many characters' results to send back.
    pub checked: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Play {
    pub clip: usize,
    pub time: f32,
    /// Its share of its layer times the layer's weight.
    pub weight: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub seconds: f64,
    /// For each checked character, each joint's position, or each vertex's if it was skinned.
    pub points: Vec<Vec<[f32; 3]>>,
}
