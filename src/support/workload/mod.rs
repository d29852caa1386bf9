//! The benchmarks' workloads. Every character has its own clips, phases and weights, and all are
//! posed in full in every frame.

mod figure;
#[cfg(feature = "bestiary")]
mod horde;

use std::sync::Arc;

pub use figure::figure;
use glam::{Vec2, Vec3};
#[cfg(feature = "bestiary")]
pub use horde::{Horde, HordeOptions};

use crate::blueprint::{Blueprint, Source};
use crate::program::{Frame, HeightField};
use crate::{Crowd, Detail, Placement, Result, Spawn, Step};

/// Characters stand in rows of this many, a unit apart.
const ROW: usize = 1_000;

/// A crowd that plays by itself.
#[derive(Debug)]
pub struct Workload {
    /// The characters.
    pub crowd: Crowd,
    /// The results of the last update.
    pub step: Step,
}

impl Workload {
    /// One clip a character.
    pub fn single(count: usize) -> Result<Self> {
        Self::new("single", include_str!("single.toml"), None, count)
    }

    /// Six samples a character, in three layers.
    pub fn combat(count: usize) -> Result<Self> {
        Self::new("combat", include_str!("combat.toml"), None, count)
    }

    /// 112 joints and 31 layers, with IK and inertialization.
    pub fn deep(count: usize) -> Result<Self> {
        Self::new("deep", include_str!("deep.toml"), Some(hills()?), count)
    }

    fn new(name: &str, blueprint: &str, ground: Option<HeightField>, count: usize) -> Result<Self> {
        let (mut crowd, ground) = (Crowd::new(), ground.map(Arc::new));
        crowd.set_ground(ground.clone());
        let kind = crowd.add(Source::new(
            name,
            Blueprint::parse(blueprint, format!("{name}.toml"))?,
            figure(name == "deep"),
        )?)?;
        for index in 0..count {
            let (x, z) = ((index % ROW) as f32, (index / ROW) as f32);
            let y = ground.as_ref().map_or(0.0, |ground| ground.height_at(x, z));
            let placement = Placement::new(Vec3::new(x, y, z), index as f32);
            crowd.spawn(kind, Spawn::at(placement).seed(index as u64))?;
        }
        Ok(Self { crowd, step: Step::new() })
    }

    /// Plays a sixtieth of a second, and writes the frame.
    pub fn advance(&mut self, frame: &mut Frame) -> Result<()> {
        self.crowd.update(1.0 / 60.0, &mut self.step)?;
        self.crowd.write_frame(&Detail::default(), frame)
    }
}

fn hills() -> Result<HeightField> {
    let columns = ROW / 4;
    let height = |index: usize| {
        0.5 * ((index % columns) as f32).sin() * ((index / columns) as f32 * 0.7).cos()
    };
    HeightField::new(Vec2::ZERO, 4.0, columns, (0..columns * columns).map(height).collect())
}
