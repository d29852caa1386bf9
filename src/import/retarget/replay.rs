//! Plays a clip on its own rig, poses the target to match, and records the target's tracks.

use glam::{Affine3A, Mat3, Quat, Vec3};

use super::direct;
use super::fit::{Fit, Travel};
use crate::asset::{Animation, Interpolation, Track, Values};
use crate::import::analysis::Skeleton;
use crate::import::budget::Budget;
use crate::math::Transform;

/// Keys further apart than this many seconds get frames between them, up to [`SPLITS`].
const LONGEST_GAP: f32 = 1.0 / 20.0;
const SPLITS: usize = 64;

pub(super) fn tracks(fit: &Fit, clip: &Animation) -> Result<Vec<Track>, String> {
    let (from, to) = (fit.pairing.from, fit.pairing.to);
    let replayed = direct::replayed(fit);
    let is_replayed =
        |track: &&Track| replayed[track.node] || !matches!(track.values, Values::Rotation(_));
    let sampled: Vec<&Track> = clip.tracks.iter().filter(is_replayed).collect();
    let stepped = is_stepped(&sampled);
    let times = frame_times(clip, &sampled, stepped);
    let nodes = from.order.len().max(to.order.len());
    Budget::new(0).spend(times.len() * nodes, size_of::<Transform>()).map_err(|_| {
        format!("{} frames of {nodes} nodes are too many to retarget; split the clip", times.len())
    })?;
    let posed =
        |&time: &f32| follow(fit, &Pose::new(from, clip.local_pose(&from.model.nodes, time)));
    let frames: Vec<Vec<Transform>> = times.iter().map(posed).collect();
    let mut tracks = direct::tracks(fit, clip, &replayed);
    for (node, source) in fit.pairing.pairs().filter(|_| !frames.is_empty()) {
        let rest = to.model.nodes[node].rest;
        let recorder = Recorder { node, times: &times, frames: &frames, rest, stepped };
        let near = |a: Vec3, b: Vec3| a.abs_diff_eq(b, 1e-5 * a.length());
        let same_turn = |a: Quat, b: Quat| a.abs_diff_eq(b, 1e-6) || a.abs_diff_eq(-b, 1e-6);
        if replayed[source] {
            tracks.push(recorder.track(|local| local.rotation, same_turn, Values::Rotation).0);
        }
        let moved = recorder.track(|local| local.translation, near, Values::Translation);
        let scaled = recorder.track(|local| local.scale, near, Values::Scale);
        tracks.extend([moved, scaled].into_iter().filter(|(_, at_rest)| !at_rest).map(|(t, _)| t));
    }
    Ok(tracks)
}

fn moves(track: &Track) -> bool {
    match &track.values {
        Values::Translation(keys) | Values::Scale(keys) => {
            keys.iter().any(|key| !key.abs_diff_eq(keys[0], 1e-5))
        }
        Values::Rotation(keys) => keys.iter().any(|key| !key.abs_diff_eq(keys[0], 1e-5)),
        Values::Morph(..) => false,
    }
}

/// Whether the tracks go from pose to pose with nothing between, as stop motion does.
fn is_stepped(tracks: &[&Track]) -> bool {
    tracks.iter().filter(|track| moves(track)).all(|t| t.interpolation == Interpolation::Step)
}

fn frame_times(clip: &Animation, sampled: &[&Track], stepped: bool) -> Vec<f32> {
    let mut keys: Vec<f32> = sampled.iter().flat_map(|track| &track.times).copied().collect();
    if !clip.tracks.is_empty() {
        keys.extend(<[f32; 2]>::from(clip.span()));
    }
    keys.sort_by(f32::total_cmp);
    keys.dedup_by(|later, earlier| *later - *earlier < 1e-5);
    if stepped {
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

struct Recorder<'a> {
    node: usize,
    times: &'a [f32],
    frames: &'a [Vec<Transform>],
    rest: Transform,
    stepped: bool,
}

impl Recorder<'_> {
    /// One channel's track, and whether it stays at rest throughout.
    fn track<T: Copy>(
        &self,
        channel: fn(Transform) -> T,
        same: impl Fn(T, T) -> bool,
        values: fn(Vec<T>) -> Values,
    ) -> (Track, bool) {
        let mut keys: Vec<T> = self.frames.iter().map(|frame| channel(frame[self.node])).collect();
        let mut times = self.times.to_vec();
        let constant = keys.iter().all(|&key| same(keys[0], key));
        if constant {
            (keys, times) = (vec![keys[0]; 2], vec![times[0], times[times.len() - 1]]);
        }
        let at_rest = constant && same(channel(self.rest), keys[0]);
        let interpolation = if self.stepped { Interpolation::Step } else { Interpolation::Linear };
        (Track::new(self.node, interpolation, times, values(keys)), at_rest)
    }
}

/// A rig in one pose: each node in its parent's space and in the scene's.
struct Pose<'a> {
    rig: &'a Skeleton<'a>,
    locals: Vec<Transform>,
    matrices: Vec<Affine3A>,
    rotations: Vec<Quat>,
}

impl<'a> Pose<'a> {
    fn new(rig: &'a Skeleton, locals: Vec<Transform>) -> Self {
        let mut pose = Self { locals, ..Self::rest(rig) };
        pose.place_all();
        pose
    }

    fn rest(rig: &'a Skeleton) -> Self {
        let locals = rig.model.nodes.iter().map(|node| node.rest).collect();
        Self { rig, locals, matrices: rig.rest.clone(), rotations: rig.rest_rotations.clone() }
    }

    fn above(&self, node: usize) -> (Affine3A, Quat) {
        let parent = self.rig.parent(node);
        parent
            .map_or((Affine3A::IDENTITY, Quat::IDENTITY), |p| (self.matrices[p], self.rotations[p]))
    }

    fn place(&mut self, node: usize) {
        let ((matrix, rotation), local) = (self.above(node), self.locals[node]);
        self.matrices[node] = matrix * local.to_affine();
        self.rotations[node] = rotation * local.rotation;
    }

    fn place_all(&mut self) {
        self.rig.order.iter().for_each(|&node| self.place(node));
    }

    fn position(&self, node: usize) -> Vec3 {
        self.matrices[node].translation.into()
    }

    /// Shifts a placed node in scene space, unless its parent has collapsed to nothing.
    fn shift(&mut self, node: usize, by: Vec3) {
        let local = self.above(node).0.matrix3.inverse() * by;
        if local.is_finite() {
            self.locals[node].translation += local;
            self.place(node);
        }
    }

    fn attach_ends(&mut self, fit: &Fit) {
        for (node, travel) in fit.travels.iter().enumerate() {
            if let Travel::Follows(limb) = *travel {
                let on_limb =
                    self.rig.rest[limb].inverse().transform_point3(self.rig.position(node));
                self.place_all();
                self.shift(
                    node,
                    self.matrices[limb].transform_point3(on_limb) - self.position(node),
                );
            }
        }
        self.place_all();
    }
}

/// The target's local transforms that match a pose of the source.
fn follow(fit: &Fit, theirs: &Pose) -> Vec<Transform> {
    let to = fit.pairing.to;
    let mut ours = Pose::rest(to);
    for &node in &to.order {
        let Some(source) = fit.pairing.sources[node] else {
            ours.place(node);
            continue;
        };
        let rotation = fit.turn * theirs.rotations[source] * fit.offsets[node];
        ours.locals[node].rotation = (ours.above(node).1.inverse() * rotation).normalize();
        if fit.pairing.by_name {
            ours.locals[node].scale *= growth(theirs, source, fit.offsets[node]);
        }
        ours.place(node);
        let scaled = |vector: Vec3| fit.turn * vector * fit.ratio;
        match fit.travels[node] {
            Travel::Carries => {
                let origin = to.position(node) - scaled(theirs.rig.position(source));
                let origin = if fit.same_axes { Vec3::ZERO } else { origin };
                ours.shift(node, origin + scaled(theirs.position(source)) - ours.position(node));
            }
            Travel::Strays => {
                let strayed = theirs.locals[source].translation
                    - theirs.rig.model.nodes[source].rest.translation;
                ours.shift(node, scaled(theirs.above(source).0.transform_vector3(strayed)));
            }
            Travel::None | Travel::Follows(_) => {}
        }
    }
    ours.attach_ends(fit);
    if let Some(ground) = &fit.ground {
        let raise = Vec3::Y * ground.correction(&theirs.matrices, &ours.matrices, fit.ratio);
        ours.shift(ground.hips, raise);
        ours.attach_ends(fit);
    }
    ours.locals
}

/// How much the source has grown from rest, along each axis of the target's joint.
fn growth(theirs: &Pose, source: usize, offset: Quat) -> Vec3 {
    let grown = theirs.locals[source].scale / theirs.rig.model.nodes[source].rest.scale - 1.0;
    let axes = Mat3::from_quat(offset);
    let along = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| grown.dot(axis * axis));
    if grown.is_finite() { Vec3::from(along) + 1.0 } else { Vec3::ONE }
}
