//! Takes become animations that start at 0, with FBX's curves, layers and pivots baked to keys.

use std::collections::HashMap;

use super::shapes::Channel;
use super::{allocator, explain, quaternion, vector};
use crate::asset::{Animation, Interpolation, Key, Track, Values, within_limit};
use crate::error::Result;
use crate::import::budget::Budget;
use crate::import::{Loaded, fault};
use crate::limits;

/// A curve between two of the file's keys is baked to no more keys than this.
const KEYS_A_CURVE: usize = 256;

pub(super) fn import(
    scene: &ufbx::Scene,
    channels: &[Channel],
    budget: &Budget,
    loaded: &mut Loaded,
) -> Result<()> {
    within_limit("clips", scene.anim_stacks.len(), limits::CLIPS)
        .map_err(|cause| fault("takes", cause))?;
    let mut by_element = HashMap::<u32, Vec<&Channel>>::new();
    channels
        .iter()
        .for_each(|channel| by_element.entry(channel.element).or_default().push(channel));
    for take in &scene.anim_stacks {
        let name: &str = &take.element.name;
        let tracks = tracks(scene, take, &by_element, budget)
            .map_err(|cause| fault(format!("take \"{name}\""), cause))?;
        // Exporters add an empty take, such as Mixamo's `Take 001`.
        if !tracks.is_empty() {
            loaded.model.animations.push(Animation::new(name, tracks));
        }
    }
    Ok(())
}

fn tracks(
    scene: &ufbx::Scene,
    take: &ufbx::AnimStack,
    channels: &HashMap<u32, Vec<&Channel>>,
    budget: &Budget,
) -> Result<Vec<Track>, String> {
    let rate = scene.settings.frames_per_second;
    let options = ufbx::BakeOpts {
        temp_allocator: allocator(budget),
        result_allocator: allocator(budget),
        resample_rate: if (1.0..=1000.0).contains(&rate) { rate } else { 30.0 },
        max_keyframe_segments: KEYS_A_CURVE,
        ..Default::default()
    };
    let baked = ufbx::bake_anim(scene, &take.anim, options).map_err(|error| explain(&error))?;
    budget.spend(baked.metadata.result_memory_used, 1)?;
    let span = match take.time_end > take.time_begin {
        true => Span { start: take.time_begin, end: take.time_end },
        false => Span { start: baked.key_time_min, end: baked.key_time_max },
    };

    let mut tracks = Vec::new();
    for keyed in &baked.nodes {
        let node = keyed.typed_id as usize;
        let source = &scene.nodes[node];
        if (source.camera.is_some() || source.light.is_some()) && source.children.is_empty() {
            continue;
        }
        let vectors = |keys: &[ufbx::BakedVec3]| {
            span.keys(keys.iter().map(|key| (key.time, vector(key.value))))
        };
        let rotations = keyed.rotation_keys.iter().map(|key| (key.time, quaternion(key.value)));
        let own = [
            track(node, vectors(&keyed.translation_keys), Values::Translation),
            track(node, span.keys(rotations), Values::Rotation),
            track(node, vectors(&keyed.scale_keys), Values::Scale),
        ];
        for track in own.into_iter().flatten() {
            tracks.push(budget.keep(track)?);
        }
    }
    for element in &baked.elements {
        let percent = element.props.iter().find(|property| property.name == "DeformPercent");
        let Some((percent, channels)) = percent.zip(channels.get(&element.element_id)) else {
            continue;
        };
        let keys = span.keys(percent.keys.iter().map(|key| (key.time, key.value.x as f32 / 100.0)));
        for channel in channels.iter().filter(|_| !keys.is_empty()) {
            tracks.extend(channel.tracks(&keys, budget)?);
        }
    }
    Ok(tracks)
}

fn track<K>(node: usize, keys: Vec<(f32, K)>, values: fn(Vec<K>) -> Values) -> Option<Track> {
    let (times, keys): (Vec<f32>, Vec<K>) = keys.into_iter().unzip();
    (!times.is_empty()).then(|| Track::new(node, Interpolation::Linear, times, values(keys)))
}

/// A take's part of the file's timeline, in seconds.
struct Span {
    start: f64,
    end: f64,
}

impl Span {
    /// Keys nearer than this to an end give way to the key on that end.
    const MARGIN: f64 = 1e-5;

    /// The keys inside the span and one on each end, timed from its start.
    fn keys<K: Key + PartialEq>(&self, keys: impl Iterator<Item = (f64, K)>) -> Vec<(f32, K)> {
        let keys: Vec<(f64, K)> = keys.collect();
        let Some(&(_, first)) = keys.first() else { return Vec::new() };
        let at = |time: f64| {
            let next = keys.partition_point(|key| key.0 <= time);
            match (next.checked_sub(1).map(|last| keys[last]), keys.get(next)) {
                (Some((from, a)), Some(&(to, b))) => {
                    a.interpolate(b, ((time - from) / (to - from)) as f32)
                }
                (Some((_, last)), None) => last,
                (None, _) => first,
            }
        };
        let moves = keys.iter().any(|key| key.1 != first);
        let inside = keys.iter().copied().filter(|&(time, _)| {
            moves && self.start + Self::MARGIN < time && time < self.end - Self::MARGIN
        });
        let last = (self.end > self.start).then(|| (self.end, at(self.end)));
        let all = [(self.start, at(self.start))].into_iter().chain(inside).chain(last);
        all.map(|(time, value)| ((time - self.start) as f32, value)).collect()
    }
}
