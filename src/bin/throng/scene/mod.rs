//! A crowd on its ground, and the game logic that plays it. `view`, `render` and `bench` all run one.

mod driver;
mod model_bounds;
mod random_inputs;
#[cfg(test)]
pub mod tests;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng::glam::{Vec3, Vec3Swizzles};
use throng::program::{Frame, HeightField};
use throng::render::Streak;
use throng::support::hills;
use throng::{Crowd, Detail, Error, Step, limits};

use crate::failure::{Failure, Outcome};
use crate::source;
pub use driver::Driver;
pub use model_bounds::{ModelBounds, shown_bounds};
pub use throng::support::orbit::Orbit;
pub use throng::support::random::Random;

/// The length of a step when no clock sets it, in seconds.
pub const STEP: f32 = 1.0 / 60.0;

/// Plays some of a crowd's characters, as a game would.
pub trait Controller: Send {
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
    /// other controllers' characters.
    fn react(&mut self, crowd: &mut Crowd, step: &Step, ground: &HeightField, dt: f32) -> Outcome;

    /// Looks its handles up again, after a kind has been reloaded.
    fn refresh(&mut self, _crowd: &Crowd) -> Outcome {
        Ok(())
    }

    /// The update period from each distance to the observer on, in metres. With none, every
    /// character is updated in every step.
    fn update_periods(&self) -> &[(f32, u32)] {
        &[]
    }

    /// Where the camera starts.
    fn viewpoint(&self) -> Orbit;

    /// The tracers and flashes that show just now.
    fn streaks(&self) -> &[Streak] {
        &[]
    }

    /// Changes the frame that the crowd wrote, to show something that no graph plays.
    fn override_frame(&self, _frame: &mut Frame) -> Outcome {
        Ok(())
    }
}

/// The size, seed and terrain of a scene.
#[derive(Clone, Copy)]
pub struct SceneLayout {
    pub count: usize,
    pub seed: u64,
    /// Scales the hills under the characters, so that 0 is flat.
    pub relief: f32,
}

pub struct Scene {
    pub crowd: Crowd,
    /// The events and root motion of the last [`Self::advance`].
    pub step: Step,
    /// The time that `Crowd::update` and choosing periods took in the last step.
    pub update_time: Duration,
    /// How many characters the last frame that was written asks to have posed.
    pub posed: usize,
    pub ground: Arc<HeightField>,
    /// The point that update periods are chosen by distance from. With none, they stay as they are.
    pub observer: Option<Vec3>,
    layout: SceneLayout,
    main: Box<dyn Controller>,
    /// One for each source that joined later.
    added: Vec<Box<dyn Controller>>,
    /// Whether the controllers have no characters, until the next [`Self::resize`].
    is_cleared: bool,
    /// Whether a reload may have taken away names that a controller uses.
    is_edited: bool,
}

impl Scene {
    /// A scene that the `main` controller populates with the kinds already in `crowd`.
    pub fn new(crowd: Crowd, main: Box<dyn Controller>, layout: SceneLayout) -> Outcome<Self> {
        let ground = ground_for(&*main, layout)?;
        let mut scene = Self {
            crowd,
            step: Step::new(),
            update_time: Duration::ZERO,
            ground,
            observer: None,
            posed: 0,
            layout,
            main,
            added: Vec::new(),
            is_cleared: false,
            is_edited: false,
        };
        scene.populate()?;
        Ok(scene)
    }

    /// How many characters were asked for, which leaves out any that joined later.
    pub fn count(&self) -> usize {
        self.layout.count
    }

    /// Starts again with `count` characters, on ground of a size to suit.
    pub fn resize(&mut self, count: usize) -> Outcome {
        let layout = SceneLayout { count, ..self.layout };
        self.ground = ground_for(&*self.main, layout)?;
        self.layout = layout;
        self.clear()?;
        self.is_cleared = false;
        self.populate()
    }

    /// Despawns everyone. Whoever is spawned before the next [`Self::resize`] has no controller.
    pub fn clear(&mut self) -> Outcome {
        self.is_cleared = true;
        let everyone: Vec<_> = self.crowd.characters().map(|character| character.id()).collect();
        Ok(everyone.into_iter().try_for_each(|id| self.crowd.despawn(id))?)
    }

    /// Has the controllers look their handles up again, after a kind has been reloaded.
    pub fn follow_reload(&mut self) -> Outcome {
        self.is_edited = true;
        [&mut self.main]
            .into_iter()
            .chain(&mut self.added)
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
            added_count(self.layout.count),
            self.layout.seed,
        )?;
        self.added.push(Box::new(driver));
        Ok(())
    }

    /// Plays one step of `dt` seconds.
    pub fn advance(&mut self, dt: f32) -> Outcome {
        self.advance_with(dt, |_| {})
    }

    /// Plays one step, and calls `before_update` after the controllers have given their orders.
    pub fn advance_with(&mut self, dt: f32, before_update: impl FnOnce(&mut Crowd)) -> Outcome {
        let start = Instant::now();
        if let Some(observer) = self.observer.filter(|_| !self.main.update_periods().is_empty()) {
            // A character that is shown alone is updated in every step, wherever it goes.
            let bands = if self.is_cleared { &[] } else { self.main.update_periods() };
            self.crowd.set_update_periods(&[observer], bands)?;
        }
        let choosing_periods = start.elapsed();
        let Self { crowd, step, ground, main, added, is_cleared, is_edited, .. } = self;
        let mut each = |act: &mut dyn FnMut(&mut dyn Controller) -> Outcome| {
            let mut controllers =
                [&mut *main].into_iter().chain(&mut *added).filter(|_| !*is_cleared);
            controllers.try_for_each(|controller| match act(&mut **controller) {
                Err(Failure::Library(Error::StaleHandle)) if *is_edited => Ok(()),
                outcome => outcome,
            })
        };
        each(&mut |controller| controller.direct(crowd, dt))?;
        before_update(crowd);
        let start = Instant::now();
        crowd.update(dt, step)?;
        self.update_time = choosing_periods + start.elapsed();
        each(&mut |controller| controller.react(crowd, step, ground, dt))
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
        self.posed = frame.posed_instances().count();
        self.main.override_frame(frame)
    }

    /// Where the camera starts.
    pub fn viewpoint(&self) -> Orbit {
        self.main.viewpoint()
    }

    /// The tracers and flashes that show just now.
    pub fn streaks(&self) -> &[Streak] {
        if self.is_cleared { &[] } else { self.main.streaks() }
    }

    fn populate(&mut self) -> Outcome {
        let Self { crowd, ground, main, added, layout: SceneLayout { count, seed, .. }, .. } = self;
        crowd.set_ground(Some(ground.clone()));
        main.populate(crowd, ground, *count, *seed)?;
        added.iter_mut().try_for_each(|controller| {
            controller.populate(crowd, ground, added_count(*count), *seed)
        })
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

fn ground_for(main: &dyn Controller, layout: SceneLayout) -> Outcome<Arc<HeightField>> {
    check_count(layout.count)?;
    Ok(Arc::new(hills::generate(main.radius(layout.count), layout.relief)?))
}

/// How many characters of an added source to spawn, so that they are noticed among `count`.
fn added_count(count: usize) -> usize {
    (count / 8).clamp(1, 200)
}
