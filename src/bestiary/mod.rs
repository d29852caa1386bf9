//! The built-in monsters.
//!
//! Each is generated from a short recipe, written as a GLB file, and read back by the ordinary
//! importer, so it is handled exactly as a model from disk would be.

mod animate;
mod controls;
mod gait;
mod glb;
mod ground;
mod meshes;
mod motif;
mod recipe;
mod sculpt;
mod skeleton;
mod solve;
mod surface;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::blueprint::{Blueprint, Source};
use crate::error::{Error, Result};
use crate::import;
use recipe::File;

/// The name of each built-in monster.
pub const NAMES: &[&str] = &["infantry", "officer", "charger", "flyer", "corrupted", "titan"];

struct Monster {
    body: &'static [File<'static>],
    moves: &'static [File<'static>],
    blueprint: &'static str,
}

macro_rules! monster {
    ($name:literal, body: [$($body:literal),*], moves: [$($moves:literal),*]) => {
        Monster {
            body: &[$(monster!(@file $body, ".body")),*],
            moves: &[$(monster!(@file $moves, ".moves")),*],
            blueprint: include_str!(concat!("../../assets/", $name, ".toml")),
        }
    };
    (@file $stem:literal, $kind:literal) => {
        (concat!($stem, $kind), include_str!(concat!("../../assets/recipes/", $stem, $kind)))
    };
}

/// In the order of [`NAMES`].
static MONSTERS: [Monster; NAMES.len()] = [
    monster!("infantry", body: ["biped", "infantry", "hands"], moves: ["biped", "infantry"]),
    monster!("officer", body: ["biped", "officer", "hands"], moves: ["biped", "officer"]),
    monster!("charger", body: ["charger"], moves: ["charger"]),
    monster!("flyer", body: ["flyer"], moves: ["flyer"]),
    monster!("corrupted", body: ["biped", "corrupted", "hands"], moves: ["biped", "corrupted"]),
    monster!("titan", body: ["titan"], moves: ["titan"]),
];

fn find(name: &str) -> Result<&'static Monster> {
    let index = NAMES.iter().position(|&known| known == name).ok_or_else(|| {
        Error::Argument(format!("`{name}` is not a built-in monster: {}", NAMES.join(", ")))
    })?;
    Ok(&MONSTERS[index])
}

/// A monster's blueprint and imported model, ready to add to a crowd.
///
/// ```
/// use throng::{Crowd, Placement, Spawn, bestiary};
///
/// let mut crowd = Crowd::new();
/// let charger = crowd.add(bestiary::source("charger")?)?;
/// let charging = crowd.library().variable::<bool>(charger, "charging")?;
/// let id = crowd.spawn(charger, Spawn::at(Placement::IDENTITY))?;
/// crowd.character_mut(id)?.set(charging, true)?;
/// # Ok::<(), throng::Error>(())
/// ```
pub fn source(name: &str) -> Result<Source> {
    let blueprint = Blueprint::parse(blueprint(name)?, format!("{name}.toml"))?;
    let loaded = import::from_glb(&glb(name)?, format!("{name}.glb"))?;
    Source::new(name, blueprint, loaded.model)
}

/// A monster's blueprint. It expects the monster's model beside it, as `NAME.glb`.
pub fn blueprint(name: &str) -> Result<&'static str> {
    Ok(find(name)?.blueprint)
}

/// Generates a monster's rig, meshes and clips, as the bytes of a GLB file.
pub fn glb(name: &str) -> Result<Vec<u8>> {
    let monster = find(name)?;
    let body = sculpt::Body::read(monster.body)?;
    let motions = motif::MotionSet::read(monster.moves, &body.skeleton)?;
    let hull = ground::Hull::new(&body);
    let animate = |clip| animate::animate(&body.skeleton, &hull, &motions, clip);
    let (mut model, animations) =
        rayon::join(|| meshes::model(&body), || motions.clips.par_iter().map(animate).collect());
    model.animations = animations;
    Ok(glb::write(&model))
}
