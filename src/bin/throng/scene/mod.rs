//! A crowd on its ground, and the game logic that plays it. `view`, `render` and `bench` all run one.

mod driver;
mod orbit;
mod stature;
#[cfg(test)]
pub mod tests;
mod whims;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng::blueprint::Source;
use throng::glam::{Vec3, Vec3Swizzles};
use throng::program::{Frame, HeightField};
use throng::render::Streak;
use throng::support::hills;
use throng::{Crowd, Detail, Error, Kind, Step, limits};

use crate::failure::{Failure, Outcome};
use crate::source;
pub use driver::Driver;
pub use orbit::Orbit;
pub use stature::{Stature, shown_bounds};
pub use throng::support::random::Random;

/// The length of a step when no clock sets it, in seconds.
pub const STEP: f32 = 1.0 / 60.0;

/// Plays some of a crowd's characters, as a game would.
pub trait Director: Send {
    /// The half-width of the field that `count` characters need, in metres.
    fn radius(&self, count: usize) -> f32;

    /// Forgets its characters, who have been despawned, and spawns `count` new ones.
    fn populate(
        &mut self,
        crowd: &mut Crowd,
        ground: &HeightField,
        count: usize,
        seed: u64,
    ) -> Outcome;

    /// Before the crowd's update: sets variables and starts montages.
    fn direct(&mut self, crowd: &mut Crowd, dt: f32) -> Outcome;

    /// After the crowd's update: answers events and moves bodies. `step` also holds the events of
    /// other directors' characters.
    fn react(&mut self, crowd: &mut Crowd, step: &Step, ground: &HeightField, dt: f32) -> Outcome;

    /// Looks its handles up again, after a kind has been reloaded.
    fn refresh(&mut self, _crowd: &Crowd) -> Outcome {
        Ok(())
    }

    /// Where the camera starts.
    fn viewpoint(&self) -> Orbit;

    /// The tracers and flashes that show just now.
    fn streaks(&self) -> &[Streak] {
        &[]
    }

    /// Changes the frame that the crowd wrote, to show something that no graph plays.
    fn repose(&self, _frame: &mut Frame) -> Outcome {
        Ok(())
    }
}

/// How a scene is laid out.
#[derive(Clone, Copy)]
pub struct Setting {
    pub count: usize,
    pub seed: u64,
    /// Scales the hills under the characters, so that 0 is flat.
    pub relief: f32,
}

pub struct Scene {
    pub crowd: Crowd,
    /// The events and root motion of the last [`Self::advance`].
    pub step: Step,
    /// How much of it the crowd's own update took.
    pub update_time: Duration,
    pub ground: Arc<HeightField>,
    setting: Setting,
    lead: Box<dyn Director>,
    /// One for each source that joined later.
    guests: Vec<Box<dyn Director>>,
    /// Whether the directors have no characters, until the next [`Self::resize`].
    is_cleared: bool,
    /// Whether a reload may have taken away names that a director uses.
    is_edited: bool,
}

impl Scene {
    /// A scene that `lead` populates with the kinds already in `crowd`.
    pub fn new(crowd: Crowd, lead: Box<dyn Director>, setting: Setting) -> Outcome<Self> {
        let ground = ground_for(&*lead, setting)?;
        let mut scene = Self {
            crowd,
            step: Step::new(),
            update_time: Duration::ZERO,
            ground,
            setting,
            lead,
            guests: Vec::new(),
            is_cleared: false,
            is_edited: false,
        };
        scene.populate()?;
        Ok(scene)
    }

    /// How many characters were asked for, which leaves out any that joined later.
    pub fn count(&self) -> usize {
        self.setting.count
    }

    /// Starts again with `count` characters, on ground of a size to suit.
    pub fn resize(&mut self, count: usize) -> Outcome {
        let setting = Setting { count, ..self.setting };
        self.ground = ground_for(&*self.lead, setting)?;
        self.setting = setting;
        self.clear()?;
        self.is_cleared = false;
        self.populate()
    }

    /// Despawns everyone. Whoever is spawned before the next [`Self::resize`] has no director.
    pub fn clear(&mut self) -> Outcome {
        self.is_cleared = true;
        let everyone: Vec<_> = self.crowd.characters().map(|character| character.id()).collect();
        Ok(everyone.into_iter().try_for_each(|id| self.crowd.despawn(id))?)
    }

    /// Swaps a kind for a new version of it, unless that has mistakes.
    pub fn reload(&mut self, kind: Kind, source: Source) -> Outcome {
        self.crowd.reload(kind, source)?;
        self.is_edited = true;
        [&mut self.lead]
            .into_iter()
            .chain(&mut self.guests)
            .try_for_each(|it| it.refresh(&self.crowd))
    }

    /// Loads one more source, and adds some of its characters around `place`.
    pub fn join(&mut self, path: &Path, place: Vec3) -> Outcome {
        let kind = source::load(&mut self.crowd, path)?;
        if self.is_cleared {
            self.resize(self.count())?;
        }
        let mut driver = Driver::new(&self.crowd, &[kind], place.xz())?;
        driver.populate(
            &mut self.crowd,
            &self.ground,
            guests_among(self.setting.count),
            self.setting.seed,
        )?;
        self.guests.push(Box::new(driver));
        Ok(())
    }

    /// Plays one step of `dt` seconds.
    pub fn advance(&mut self, dt: f32) -> Outcome {
        self.advance_with(dt, |_| {})
    }

    /// Plays one step, in which `last_word` comes after the directors' orders.
    pub fn advance_with(&mut self, dt: f32, last_word: impl FnOnce(&mut Crowd)) -> Outcome {
        let Self { crowd, step, ground, lead, guests, is_cleared, is_edited, .. } = self;
        let mut each = |act: &mut dyn FnMut(&mut dyn Director) -> Outcome| {
            let mut directors =
                [&mut *lead].into_iter().chain(&mut *guests).filter(|_| !*is_cleared);
            directors.try_for_each(|director| match act(&mut **director) {
                Err(Failure::Library(Error::StaleHandle)) if *is_edited => Ok(()),
                outcome => outcome,
            })
        };
        each(&mut |director| director.direct(crowd, dt))?;
        last_word(crowd);
        let start = Instant::now();
        crowd.update(dt, step)?;
        self.update_time = start.elapsed();
        each(&mut |director| director.react(crowd, step, ground, dt))
    }

    /// Plays `seconds` in equal steps of at most [`STEP`].
    pub fn play(&mut self, seconds: f32) -> Outcome {
        // Rounding must not turn a whole number of steps into one more.
        let steps = (seconds / STEP * 0.9999).ceil();
        (0..steps as u64).try_for_each(|_| self.advance(seconds / steps))
    }

    /// Writes the pose programs of the characters that `detail` asks for.
    pub fn write_frame(&mut self, detail: &Detail, frame: &mut Frame) -> Outcome {
        self.crowd.write_frame(detail, frame)?;
        self.lead.repose(frame)
    }

    /// Where the camera starts.
    pub fn viewpoint(&self) -> Orbit {
        self.lead.viewpoint()
    }

    /// The tracers and flashes that show just now.
    pub fn streaks(&self) -> &[Streak] {
        if self.is_cleared { &[] } else { self.lead.streaks() }
    }

    fn populate(&mut self) -> Outcome {
        let Self { crowd, ground, lead, guests, setting: Setting { count, seed, .. }, .. } = self;
        crowd.set_ground(Some(ground.clone()));
        lead.populate(crowd, ground, *count, *seed)?;
        guests
            .iter_mut()
            .try_for_each(|guest| guest.populate(crowd, ground, guests_among(*count), *seed))
    }
}

/// Fails if no crowd can hold so many.
pub fn check_count(count: usize) -> Outcome {
    let limit = limits::CHARACTERS;
    if count > limit {
        return Err(Failure::Run(format!("{count} characters are over the limit of {limit}")));
    }
    Ok(())
}

fn ground_for(lead: &dyn Director, setting: Setting) -> Outcome<Arc<HeightField>> {
    check_count(setting.count)?;
    Ok(Arc::new(hills::generate(lead.radius(setting.count), setting.relief)?))
}

/// Enough to be noticed in a crowd of `count`.
fn guests_among(count: usize) -> usize {
    (count / 8).clamp(1, 200)
}
