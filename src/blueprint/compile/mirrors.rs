//! Adds the mirror images that a blueprint's clips need to the end of the model's animations.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::asset::{Animation, Model};
use crate::blueprint::format::animation_of;
use crate::blueprint::report::{Report, child};
use crate::blueprint::{Blueprint, Reference};
use crate::import::mirror::Mirror;
use crate::limits;

fn image_name(index: usize, original: &Animation) -> String {
    format!("{} (#{index} mirrored)", original.name)
}

pub(super) fn add(blueprint: &Blueprint, model: &mut Model, report: &mut Report) {
    // A model that fails its checks is reported when it is packed.
    if !blueprint.clips.values().any(|clip| clip.mirror) || model.check().is_err() {
        return;
    }
    let wanted = wanted(blueprint, model);
    let Some((_, first)) = wanted.first() else { return };
    if !report.within(first, "clips", model.animations.len() + wanted.len(), limits::CLIPS) {
        return;
    }
    let mirror = Mirror::new(model);
    if let Some(cause) = mirror.doubt() {
        let mend = "export the model in a T or an A pose, and `turn` it to face +Z";
        report.warn(first, cause, mend);
    }
    let mut images = Vec::new();
    for (&index, place) in &wanted {
        let original = &model.animations[index];
        match mirror.apply(original) {
            Ok(image) => images.push(Animation::new(image_name(index, original), image.tracks)),
            Err(cause) => return report.error(place, cause, "mirror fewer clips"),
        }
    }
    model.animations.extend(images);
}

/// Each animation to mirror, with the first place that asks for it. The compiler reports bad names.
fn wanted(blueprint: &Blueprint, model: &Model) -> IndexMap<usize, String> {
    let mut wanted = IndexMap::new();
    for (name, clip) in &blueprint.clips {
        let reference = clip.additive.iter().filter_map(|additive| match &additive.reference {
            Reference::Pose { clip: other, .. } => {
                let (animation, is_mirrored) = animation_of(&blueprint.clips, other);
                Some((animation, is_mirrored != clip.mirror))
            }
            _ => None,
        });
        let all = [animation_of(&blueprint.clips, name)].into_iter().chain(reference);
        for index in all.filter(|own| own.1).filter_map(|own| model.find_animation(own.0)) {
            wanted.entry(index).or_insert_with(|| child(&child("clips", name), "mirror"));
        }
    }
    wanted
}

/// The index of each animation's mirror image, for those that have been given one.
pub(super) fn find(model: &Model) -> HashMap<usize, usize> {
    let mut images = HashMap::new();
    for (index, image) in model.animations.iter().enumerate().rev() {
        let number = image.name.strip_suffix(" mirrored)").and_then(|start| start.rsplit_once('#'));
        let original = number.and_then(|(_, number)| number.parse::<usize>().ok());
        let is_image = |&original: &usize| {
            original < index && image.name == image_name(original, &model.animations[original])
        };
        match original.filter(is_image).filter(|original| !images.contains_key(original)) {
            Some(original) => images.insert(original, index),
            None => break,
        };
    }
    images
}
