//! The viewer's clock: pause, single steps and speed.

use crate::scene::STEP;

/// A slower frame than this slows the scene down instead of making it jump.
const LONGEST_FRAME: f32 = 0.25;

pub struct Playback {
    pub paused: bool,
    /// Seconds of the scene in a second of real time.
    pub speed: f32,
    step_asked: bool,
}

impl Default for Playback {
    fn default() -> Self {
        Self { paused: false, speed: 1.0, step_asked: false }
    }
}

impl Playback {
    /// Pauses, and lets the next frame advance by one step.
    pub fn step(&mut self) {
        self.paused = true;
        self.step_asked = true;
    }

    /// How far the scene advances in a frame that took `elapsed` seconds, if at all.
    pub fn tick(&mut self, elapsed: f32) -> Option<f32> {
        if std::mem::take(&mut self.step_asked) {
            return Some(STEP);
        }
        (!self.paused).then(|| elapsed.min(LONGEST_FRAME) * self.speed)
    }
}
