//! What is benchmarked: a synthetic workload, the battle, or the user's own sources.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use throng::Detail;
use throng::program::{Frame, Outputs};
use throng::support::workload::{Horde, HordeOptions, Workload};

use crate::failure::Outcome;
use crate::scene::{STEP, Scene, SceneLayout};
use crate::scenes;

/// Seconds played before timing, so that transitions and montages are under way.
const WARM_UP: f32 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Name {
    /// One clip on 67 joints
    Single,
    /// Six samples in three layers, from a blueprint
    Combat,
    /// `combat`, then 2,000 vertices
    Skin,
    /// 112 joints and 31 layers, with IK and inertialization
    Deep,
    /// The whole bestiary, with live transitions and montages
    Battle,
    /// A game's frame: infantry and corrupted on hills, most of them updated every 20th frame
    Horde,
}

#[derive(Default)]
pub struct Subject {
    /// None for the sources.
    pub name: Option<Name>,
    pub sources: Vec<PathBuf>,
    pub skin: bool,
    pub horde: HordeOptions,
}

impl Subject {
    pub fn label(&self) -> String {
        let sources = self.sources.iter().map(|source| source.to_string_lossy());
        let name = self.name.and_then(|name| name.to_possible_value());
        name.map_or_else(
            || sources.collect::<Vec<_>>().join(" "),
            |name| name.get_name().to_owned(),
        )
    }

    pub fn outputs(&self) -> Outputs {
        if self.skin { Outputs::default().with_vertices() } else { Outputs::default() }
    }

    /// Whether its frames differ so much in cost that times are means, and not medians.
    pub fn is_uneven(&self) -> bool {
        self.name == Some(Name::Horde)
    }

    pub fn start(&self, count: usize) -> Outcome<Running> {
        let mut running = match self.name {
            Some(Name::Single) => Running::Synthetic(Workload::single(count)?),
            Some(Name::Combat | Name::Skin) => Running::Synthetic(Workload::combat(count)?),
            Some(Name::Deep) => Running::Synthetic(Workload::deep(count)?),
            Some(Name::Horde) => Running::Horde(Horde::new(count, self.horde)?),
            Some(Name::Battle) | None => Running::Scene(scenes::scene(
                &self.sources,
                SceneLayout { count, seed: 0, relief: 1.0 },
            )?),
        };
        let mut frame = Frame::new();
        match &mut running {
            Running::Scene(scene) => scene.play(WARM_UP)?,
            Running::Synthetic(workload) if self.name == Some(Name::Deep) => {
                (0..(WARM_UP / STEP) as usize).try_for_each(|_| workload.advance(&mut frame))?;
            }
            Running::Synthetic(_) | Running::Horde(_) => {}
        }
        Ok(running)
    }
}

pub enum Running {
    Synthetic(Workload),
    Horde(Horde),
    Scene(Scene),
}

impl Running {
    /// Plays a step and writes everyone's program. Returns the time that the crowd took, which leaves
    /// out a scene's own game logic.
    pub fn advance(&mut self, frame: &mut Frame) -> Outcome<Duration> {
        let mut start = Instant::now();
        match self {
            Self::Synthetic(workload) => workload.advance(frame)?,
            Self::Horde(horde) => horde.advance(frame)?,
            Self::Scene(scene) => {
                scene.advance(STEP)?;
                start = Instant::now() - scene.update_time;
                scene.crowd.write_frame(&Detail::default(), frame)?;
            }
        }
        Ok(start.elapsed())
    }

    /// The share of the characters whose graphs the last update stepped.
    pub fn stepped(&self) -> f64 {
        let (crowd, step) = match self {
            Self::Synthetic(workload) => (&workload.crowd, &workload.step),
            Self::Horde(horde) => (&horde.crowd, &horde.step),
            Self::Scene(scene) => (&scene.crowd, &scene.step),
        };
        step.stepped() as f64 / crowd.len().max(1) as f64
    }
}
