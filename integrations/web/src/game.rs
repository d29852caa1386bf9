//! The battle, its crowd and its ground.

use std::sync::Arc;

use throng::glam::Vec3;
use throng::program::HeightField;
use throng::support::battle::{Battle, UPDATE_PERIODS};
use throng::support::hills;
use throng::{Crowd, Result, Step};

/// Seconds played before a battle is shown, so that nobody is caught starting in unison.
const WARM_UP: f32 = 1.5;
const WARM_UP_STEPS: u32 = 15;

pub struct Game {
    pub crowd: Crowd,
    pub battle: Battle,
    pub ground: Arc<HeightField>,
    step: Step,
}

impl Game {
    /// A battle with nobody in it, of the monsters that `crowd` has been given.
    pub fn new(crowd: Crowd) -> Result<Self> {
        let kinds: Vec<_> = crowd.library().kinds().collect();
        let battle = Battle::with_kinds(crowd.library(), &kinds)?;
        let ground = Arc::new(HeightField::new(Default::default(), 1.0, 2, vec![0.0; 4])?);
        Ok(Self { crowd, battle, ground, step: Step::new() })
    }

    /// Starts again with `count` characters, on ground of a size to suit.
    pub fn restart(&mut self, count: usize, seed: u64) -> Result<()> {
        let everyone: Vec<_> = self.crowd.characters().map(|character| character.id()).collect();
        everyone.into_iter().try_for_each(|id| self.crowd.despawn(id))?;
        self.ground = Arc::new(hills::generate(Battle::radius(count), 1.0)?);
        self.crowd.set_ground(Some(self.ground.clone()));
        self.battle.populate(&mut self.crowd, &self.ground, count, seed)?;
        let (observer, dt) = (self.battle.viewpoint().target, WARM_UP / WARM_UP_STEPS as f32);
        (0..WARM_UP_STEPS).try_for_each(|_| self.advance(dt, observer, |_| {}))
    }

    /// Plays `dt` seconds, and calls `finished` with the name of each stage.
    pub fn advance(
        &mut self,
        dt: f32,
        observer: Vec3,
        mut finished: impl FnMut(&str),
    ) -> Result<()> {
        self.battle.direct(&mut self.crowd, dt)?;
        finished("Game: orders");
        self.crowd.set_update_periods(&[observer], &UPDATE_PERIODS)?;
        self.crowd.update(dt, &mut self.step)?;
        finished("Update");
        self.battle.react(&mut self.crowd, &self.step, &self.ground, dt)?;
        finished("Game: events, movement");
        Ok(())
    }
}
