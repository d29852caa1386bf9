//! Builds the scene for a command: the user's sources under the seeded driver, or else the battle.

use std::path::PathBuf;

use throng::Crowd;

use crate::battle::Battle;
use crate::failure::Outcome;
use crate::scene::{Controller, Driver, Scene, SceneLayout};
use crate::source;

/// The sources in equal numbers, or with none, the battle.
pub fn scene(sources: &[PathBuf], layout: SceneLayout) -> Outcome<Scene> {
    let mut crowd = Crowd::new();
    let kinds = sources.iter().map(|path| source::load(&mut crowd, path));
    let controller: Box<dyn Controller> = match &kinds.collect::<Outcome<Vec<_>>>()?[..] {
        [] => Box::new(Battle::new(&mut crowd)?),
        kinds => Box::new(Driver::new(&crowd, kinds, Default::default())?),
    };
    Scene::new(crowd, controller, layout)
}
