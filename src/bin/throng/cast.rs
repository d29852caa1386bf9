//! Chooses who plays a scene: the user's sources under the seeded driver, or else the battle.

use std::path::PathBuf;

use throng::Crowd;

use crate::battle::Battle;
use crate::failure::Outcome;
use crate::scene::{Director, Driver, Scene, Setting};
use crate::source;

/// The sources in equal numbers, or with none, the battle.
pub fn scene(sources: &[PathBuf], setting: Setting) -> Outcome<Scene> {
    let mut crowd = Crowd::new();
    let kinds = sources.iter().map(|path| source::load(&mut crowd, path));
    let lead: Box<dyn Director> = match &kinds.collect::<Outcome<Vec<_>>>()?[..] {
        [] => Box::new(Battle::new(&mut crowd)?),
        kinds => Box::new(Driver::new(&crowd, kinds, Default::default())?),
    };
    Scene::new(crowd, lead, setting)
}
