//! Plays a clip on its own rig, poses the target to match, and records the target's tracks.

use glam::{Quat, Vec3};

use super::fit::{Fit, Translation};
use crate::asset::{Animation, Interpolation, Track, Values};
use crate::import::analysis::Pose;
use crate::import::budget::Budget;
use crate::math::Transform;

/// Keys further apart than this many seconds get frames between them, up to [`SPLITS`].
const LONGEST_GAP: f32 = 1.0 / 20.0;
const SPLITS: usize = 64;

/// The tracks of the target's resampled nodes.
pub(super) fn tracks(fit: &Fit, clip: &Animation, budget: &Budget) -> Result<Vec<Track>, String> {
    let (from, to) = (&fit.pairing.from, &fit.pairing.to);
    let is_needed = needed_sources(fit);
    let needed: Vec<usize> = from.order.iter().copied().filter(|&node| is_needed[node]).collect();
    let is_sampled = |track: &&Track| track.moves_node() && is_needed[track.node];
    let sampled: Vec<&Track> = clip.tracks.iter().filter(is_sampled).collect();
    let interpolation = interpolation_of(&sampled);
    let times = frame_times(clip.span(), &sampled, interpolation);
    let nodes = needed.len().max(fit.order.len());
    Budget::new(0).spend(times.len() * nodes, size_of::<Transform>()).map_err(|_| {
        format!("{} frames of {nodes} joints are too many to retarget; split the clip", times.len())
    })?;

    let (mut theirs, mut ours) = (Pose::rest(from), Pose::rest(to));
    needed.iter().for_each(|&node| theirs.locals[node] = from.model.nodes[node].rest);
    let mut recorded = vec![Vec::with_capacity(times.len()); fit.order.len()];
    for &time in &times {
        sampled.iter().for_each(|track| track.apply(time, &mut theirs.locals[track.node]));
        needed.iter().for_each(|&node| theirs.place(node));
        follow(fit, &theirs, &mut ours, 0.0);
        if let Some(ground) = &fit.ground {
            let rise = ground.correction(&theirs.matrices, &ours.matrices, fit.ratio);
            follow(fit, &theirs, &mut ours, rise);
        }
        recorded.iter_mut().zip(&fit.order).for_each(|(own, &node)| own.push(ours.locals[node]));
    }

    let mut tracks = Vec::new();
    for (&node, frames) in fit.order.iter().zip(&recorded) {
        let saved = to.model.nodes[node].rest;
        let recorder = Recorder { node, times: &times, frames, saved, interpolation };
        let near = |a: Vec3, b: Vec3| a.abs_diff_eq(b, 1e-5 * a.length());
        let same_turn = |a: Quat, b: Quat| a.abs_diff_eq(b, 1e-6) || a.abs_diff_eq(-b, 1e-6);
        let (turned, is_still) =
            recorder.track(|local| local.rotation, same_turn, Values::Rotation);
        let own = [
            (turned, is_still && fit.pairing.sources[node].is_none()),
            recorder.track(|local| local.translation, near, Values::Translation),
            recorder.track(|local| local.scale, near, Values::Scale),
        ];
        for (track, _) in own.into_iter().filter(|(_, is_needless)| !is_needless) {
            tracks.push(budget.keep(track)?);
        }
    }
    Ok(tracks)
}

/// For each source node, whether a resampled target node depends on it.
fn needed_sources(fit: &Fit) -> Vec<bool> {
    let pairing = fit.pairing;
    let mut marks = vec![false; pairing.from.order.len()];
    let bones = pairing.bodies.iter().flat_map(|[theirs, _]| theirs.bones()).map(|bone| bone.1);
    let sources = fit.order.iter().filter_map(|&node| pairing.sources[node]);
    sources.chain(bones).for_each(|source| marks[source] = true);
    pairing.from.mark_ancestors(&mut marks);
    marks
}

/// Poses the target's resampled nodes to match the source, with the hips raised by `rise`.
fn follow(fit: &Fit, theirs: &Pose, ours: &mut Pose, rise: f32) {
    let (pairing, from, to) = (fit.pairing, theirs.rig, ours.rig);
    let scaled = |vector: Vec3| fit.turn * vector * fit.ratio;
    for &node in &fit.order {
        let source = pairing.sources[node];
        ours.locals[node] = to.locals[node];
        match (source, fit.translations[node]) {
            (Some(source), _) => {
                ours.locals[node].scale = fit.scale(node, source, theirs.locals[source].scale);
                ours.turn_to(node, fit.turn * theirs.rotations[source] * fit.offsets[node]);
            }
            (None, Translation::Attached(bone)) => {
                let on_bone = to.rest_rotations[bone].inverse() * to.rest_rotations[node];
                ours.turn_to(node, ours.rotations[bone] * on_bone);
            }
            (None, _) => ours.place(node),
        }
        let position = match (source, fit.translations[node]) {
            (Some(source), Translation::Scene) => {
                let is_hips = fit.ground.as_ref().is_some_and(|ground| ground.hips == node);
                let moved = scaled(theirs.position(source) - from.position(source));
                to.position(node) + moved + Vec3::Y * rise * f32::from(is_hips)
            }
            (Some(source), Translation::Local) => {
                let moved = theirs.locals[source].translation - from.locals[source].translation;
                ours.position(node) + scaled(theirs.above(source).0.transform_vector3(moved))
            }
            (_, Translation::Attached(bone)) => {
                // In a rig of the same design, a limb that leaves its bone is meant to.
                let pair = source.zip(pairing.sources[bone]).filter(|_| pairing.by_name);
                let gap = pair.map(|(own, bone)| theirs.position(own) - carried(theirs, own, bone));
                carried(ours, node, bone) + scaled(gap.unwrap_or_default())
            }
            _ => continue,
        };
        ours.move_to(node, position);
    }
}

/// Where `node` would be if it were fixed to `bone` as it lies at rest.
fn carried(pose: &Pose, node: usize, bone: usize) -> Vec3 {
    let on_bone = pose.rig.rest[bone].inverse().transform_point3(pose.rig.position(node));
    pose.matrices[bone].transform_point3(on_bone)
}

/// Steps, if the tracks go from pose to pose with nothing between, as stop motion does.
pub(super) fn interpolation_of(tracks: &[&Track]) -> Interpolation {
    let varies = |track: &&&Track| match &track.values {
        Values::Translation(keys) | Values::Scale(keys) => {
            keys.iter().any(|key| !key.abs_diff_eq(keys[0], 1e-5))
        }
        Values::Rotation(keys) => keys.iter().any(|key| !key.abs_diff_eq(keys[0], 1e-5)),
        _ => false,
    };
    let is_stepped =
        tracks.iter().filter(varies).all(|own| own.interpolation == Interpolation::Step);
    if is_stepped { Interpolation::Step } else { Interpolation::Linear }
}

/// The ends of a clip's `span`, the times of the tracks' keys, and more in long gaps.
pub(super) fn frame_times(
    span: (f32, f32),
    tracks: &[&Track],
    interpolation: Interpolation,
) -> Vec<f32> {
    let mut keys: Vec<f32> = tracks.iter().flat_map(|track| &track.times).copied().collect();
    keys.extend(<[f32; 2]>::from(span));
    keys.sort_by(f32::total_cmp);
    keys.dedup_by(|later, earlier| *later - *earlier < 1e-5);
    if interpolation == Interpolation::Step {
        return keys;
    }
    let between = |pair: &[f32]| {
        let (start, gap) = (pair[0], pair[1] - pair[0]);
        let splits =
            if gap > LONGEST_GAP { ((gap * 60.0).round() as usize).min(SPLITS) } else { 1 };
        (0..splits).map(move |split| start + gap * split as f32 / splits as f32)
    };
    let mut times: Vec<f32> =
        keys.windows(2).flat_map(between).chain(keys.last().copied()).collect();
    times.dedup_by(|later, earlier| *later <= *earlier);
    times
}

/// Makes tracks of one target node's local transform at each frame.
struct Recorder<'a> {
    node: usize,
    times: &'a [f32],
    frames: &'a [Transform],
    /// What the model's node holds.
    saved: Transform,
    interpolation: Interpolation,
}

impl Recorder<'_> {
    /// One channel's track, and whether it never leaves what the node holds.
    fn track<T: Copy>(
        &self,
        channel: fn(Transform) -> T,
        same: impl Fn(T, T) -> bool,
        values: fn(Vec<T>) -> Values,
    ) -> (Track, bool) {
        let mut keys: Vec<T> = self.frames.iter().copied().map(channel).collect();
        let mut times = self.times.to_vec();
        let constant = keys.iter().all(|&key| same(keys[0], key));
        if constant {
            keys = vec![keys[0]; 2];
            times = vec![times[0], times[times.len() - 1]];
        }
        let is_still = constant && same(channel(self.saved), keys[0]);
        (Track::new(self.node, self.interpolation, times, values(keys)), is_still)
    }
}
