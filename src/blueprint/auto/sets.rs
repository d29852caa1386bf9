//! Gives a blueprint the `AnimationSets` of its server model.

use super::clip_name;
use crate::blueprint::{AnimationSet, Blueprint, Mark, SetEntry};
use crate::import::{self, Loaded};

/// A set or a clip's notifies that the blueprint has itself are left as they are.
pub(in crate::blueprint) fn adopt_sets(
    blueprint: &mut Blueprint,
    Loaded { model, sets, .. }: &Loaded,
) {
    for set in sets {
        let mut animations = Vec::new();
        for (index, entry) in &set.entries {
            let name = clip_name(model, *index);
            if !entry.footstep_intervals.is_empty() {
                let (start, end) = model.animations[*index].span();
                let step = |&percent: &f32| {
                    Mark::new("step", (percent / 100.0).clamp(0.0, 1.0) * (end - start))
                };
                let notifies = &mut blueprint.clips.entry(name.clone()).or_default().notifies;
                if *notifies == Default::default() {
                    *notifies =
                        entry.footstep_intervals.iter().map(step).collect::<Vec<_>>().into();
                }
            }
            animations.push(adopt(entry, SetEntry::new(name)));
        }
        blueprint.sets.entry(set.name.clone()).or_insert(AnimationSet { animations, slot: None });
    }
}

fn adopt(entry: &import::SetEntry, defaults: SetEntry) -> SetEntry {
    SetEntry {
        speed: entry.speed.unwrap_or(defaults.speed),
        blending_duration: entry.blending_duration.unwrap_or(defaults.blending_duration),
        looping: entry.looping.unwrap_or(defaults.looping),
        sound_event_id: entry.sound_event_id.clone().filter(|sound| !sound.is_empty()),
        weight: entry.weight.unwrap_or(defaults.weight),
        ..defaults
    }
}
