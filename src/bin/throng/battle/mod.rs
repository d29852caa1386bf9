//! Makes the battle, which the web page also plays, a scene's controller.

#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_melee;

use throng::program::HeightField;
use throng::render::Streak;
pub use throng::support::battle::Battle;
use throng::support::battle::UPDATE_PERIODS;
use throng::{Crowd, Step};

use crate::failure::Outcome;
use crate::scene::{Controller, Orbit};

impl Controller for Battle {
    fn radius(&self, count: usize) -> f32 {
        Battle::radius(count)
    }

    fn populate(
        &mut self,
        crowd: &mut Crowd,
        ground: &HeightField,
        count: usize,
        seed: u64,
    ) -> Outcome {
        Ok(Battle::populate(self, crowd, ground, count, seed)?)
    }

    fn direct(&mut self, crowd: &mut Crowd, dt: f32) -> Outcome {
        Ok(Battle::direct(self, crowd, dt)?)
    }

    fn react(&mut self, crowd: &mut Crowd, step: &Step, ground: &HeightField, dt: f32) -> Outcome {
        Ok(Battle::react(self, crowd, step, ground, dt)?)
    }

    fn update_periods(&self) -> &[(f32, u32)] {
        &UPDATE_PERIODS
    }

    fn viewpoint(&self) -> Orbit {
        Battle::viewpoint(self)
    }

    fn streaks(&self) -> &[Streak] {
        Battle::streaks(self)
    }
}
