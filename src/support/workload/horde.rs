//! The `horde` workload: a game's frame at 60 Hz, with most of the crowd far from the player.
//!
//! Infantry and corrupted, half each, walk on hills. Of every hundred, 2 have an update period of
//! 1, 8 of 4 and 80 of 20, and 10 are corpses. Everyone is posed in full, with no culling.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::program::Frame;
use crate::support::hills;
use crate::support::random::Random;
use crate::{
    CharacterId, Crowd, Detail, DetailLevel, Kind, Montage, Placement, Result, Spawn, Step,
    Variable, bestiary,
};

/// Frames in a second. Each living character gets new inputs in one of them.
const RATE: usize = 60;
/// Frames played before the first is written, so that fades are under way and corpses lie still.
const WARM_UP: usize = 4 * RATE;
/// Square metres of ground for each character.
const ROOM: f32 = 3.0;
/// Metres between those of period 1 and the rest, so that none wanders into the other's detail level.
const GAP: f32 = 150.0;
const KINDS: [(&str, [&str; 5]); 2] = [
    ("infantry", ["fire", "reload", "flinch", "melee", "throw"]),
    ("corrupted", ["melee", "howl", "flinch", "hesitate", "evade"]),
];

/// The variations of the workload.
#[derive(Clone, Copy, Debug, Default)]
pub struct HordeOptions {
    /// Whether every character has an update period of 1.
    pub every_frame: bool,
    /// Whether all but the 2 in a hundred nearest the player show shared poses.
    pub shared: bool,
}

#[derive(Debug)]
struct Handles {
    kind: Kind,
    speed: Variable<f32>,
    direction: Variable<f32>,
    dead: Variable<bool>,
    montages: Vec<Montage>,
}

impl Handles {
    fn load(crowd: &mut Crowd, name: &str, montages: &[&str]) -> Result<Self> {
        let kind = crowd.add(bestiary::source(name)?)?;
        let library = crowd.library();
        Ok(Self {
            kind,
            speed: library.variable(kind, "speed")?,
            direction: library.variable(kind, "direction")?,
            dead: library.variable(kind, "dead")?,
            montages: montages
                .iter()
                .map(|name| library.montage(kind, name))
                .collect::<Result<_>>()?,
        })
    }
}

/// A crowd, and the game that gives it random orders.
#[derive(Debug)]
pub struct Horde {
    /// The characters.
    pub crowd: Crowd,
    /// The results of the last update.
    pub step: Step,
    kinds: Vec<Handles>,
    /// Each living character, with its index in `kinds`.
    living: Vec<(CharacterId, usize)>,
    detail: Detail,
    frames: usize,
    random: Random,
}

impl Horde {
    /// Spawns `count` characters, and plays the warm-up.
    pub fn new(count: usize, options: HordeOptions) -> Result<Self> {
        let (mut crowd, mut random) = (Crowd::new(), Random::new(0));
        let kinds = KINDS.iter().map(|(name, montages)| Handles::load(&mut crowd, name, montages));
        let kinds = kinds.collect::<Result<Vec<_>>>()?;

        // The nearest fill a disc around the player, and the rest a ring outside it.
        let disc_area = count as f32 * 0.02 * ROOM;
        let ring_start = (disc_area / PI).sqrt() + GAP;
        let ring_area = |share: f32| PI * ring_start * ring_start + share * count as f32 * ROOM;
        let ground = Arc::new(hills::generate((ring_area(1.0) / PI).sqrt(), 1.0)?);
        crowd.set_ground(Some(ground.clone()));

        let mut living = Vec::new();
        for index in 0..count {
            let (handles, (period, is_dead)) = (&kinds[index % 2], period_and_death(index));
            let area =
                if period == 1 { disc_area * random.unit() } else { ring_area(random.unit()) };
            let at = Vec2::from_angle(random.range(0.0..TAU)) * (area / PI).sqrt();
            let position = Vec3::new(at.x, ground.height_at(at.x, at.y), at.y);
            let spawn = Spawn::at(Placement::new(position, random.range(0.0..TAU)));
            let period = if options.every_frame { 1 } else { period };
            let id = crowd.spawn(handles.kind, spawn.seed(index as u64).update_period(period))?;
            if is_dead {
                crowd.character_mut(id)?.set(handles.dead, true)?;
            } else {
                living.push((id, index % 2));
            }
        }

        let mut detail = Detail::default();
        if options.shared {
            // A level's distance counts in diagonals, and the two kinds are of much the same size.
            let diagonal = crowd.library().asset(kinds[0].kind)?.diagonal();
            let distance = (ring_start - GAP / 2.0) / diagonal;
            detail.levels.push(DetailLevel { shared: true, ..DetailLevel::new(distance) });
        }
        let mut horde = Self { crowd, step: Step::new(), kinds, living, detail, frames: 0, random };
        (0..WARM_UP).try_for_each(|_| horde.update())?;
        Ok(horde)
    }

    /// Plays a sixtieth of a second, and writes the frame.
    pub fn advance(&mut self, frame: &mut Frame) -> Result<()> {
        self.update()?;
        self.crowd.write_frame(&self.detail, frame)
    }

    fn update(&mut self) -> Result<()> {
        for &(id, kind) in self.living.iter().skip(self.frames % RATE).step_by(RATE) {
            let (handles, mut character) = (&self.kinds[kind], self.crowd.character_mut(id)?);
            character.set(handles.speed, self.random.range(0.5..4.5))?;
            character.set(handles.direction, self.random.range(-180.0..180.0))?;
            if self.random.chance(0.2) {
                character.play(self.random.pick(&handles.montages))?;
            }
        }
        self.frames += 1;
        self.crowd.update(1.0 / RATE as f32, &mut self.step)?;
        self.crowd.apply_root_motion(&self.step);
        self.crowd.stand_on_ground();
        Ok(())
    }
}

/// A character's update period, and whether it is a corpse. The classes are shuffled through each
/// hundred, as they are in a game, where the order of spawning says nothing about distance.
fn period_and_death(index: usize) -> (u32, bool) {
    match index / 2 * 17 % 50 {
        0 => (1, false),
        1..5 => (4, false),
        5..45 => (20, false),
        _ => (20, true),
    }
}
