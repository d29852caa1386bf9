//! Works out what a blueprint leaves to its model, before the compiler sees either.
//!
//! Clips from other files join the model, and each `"auto"` becomes the plain value that it stands
//! for. [`starter()`] writes the same findings out as a new blueprint.

mod clip_files;
mod masks;
mod measure;
mod roles;
mod sets;
mod starter;

use std::path::Path;

use glam::Vec3;

use super::Blueprint;
use super::report::Report;
use crate::asset::{Model, Node};
use crate::import::Loaded;
use crate::math::{Transform, rotation_about};
use crate::{Error, Result};
pub(super) use sets::adopt_sets;
pub use starter::{Starter, starter};

/// Adds the clip files to the model, and fills in each `"auto"`. A mistake that leaves the model
/// usable goes into the blueprint's origin, so that the compiler reports it along with its own.
pub(super) fn complete(
    blueprint: &mut Blueprint,
    loaded: &mut Loaded,
    assets: Option<&Path>,
) -> Result<()> {
    let mut origin = blueprint.origin.clone();
    let earlier = std::mem::take(&mut origin.mistakes);
    let mut report = Report::new(&origin);
    match loaded.model.check() {
        Ok(()) => clip_files::merge(blueprint, loaded, &mut report, assets),
        Err(error) => report.absorb("model", error),
    }
    let unusable = report.has_errors();
    if !unusable {
        turn(&mut loaded.model, report.finite("turn", std::mem::take(&mut blueprint.turn)));
        measure::fill(blueprint, &loaded.model, &mut report);
    }
    if !report.has_errors() {
        loaded.warnings.extend(report.into_warnings());
        return Ok(());
    }
    match report.into_error() {
        Error::Input(found) if unusable => Err(Error::Input([earlier, found].concat())),
        Error::Input(found) => {
            blueprint.origin.mistakes.extend(found);
            Ok(())
        }
        other => Err(other),
    }
}

/// Hangs the whole model from a new last node, turned about +Y.
fn turn(model: &mut Model, degrees: f32) {
    if degrees != 0.0 {
        let top = model.nodes.len();
        model.nodes.iter_mut().for_each(|node| node.parent = node.parent.or(Some(top)));
        let rotation = rotation_about(Vec3::Y, degrees.to_radians());
        model.nodes.push(Node::new("", None, Transform { rotation, ..Transform::IDENTITY }));
    }
}

/// What a blueprint calls one of the model's animations: its name, or else its index.
pub(super) fn clip_name(model: &Model, index: usize) -> String {
    let name = &model.animations[index].name;
    let is_unique = model.animations.iter().filter(|other| other.name == *name).count() == 1;
    let is_usable = is_unique && !name.is_empty() && !name.starts_with(['#', '@']);
    if is_usable { name.clone() } else { format!("#{index}") }
}
