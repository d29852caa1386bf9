//! Carries tracks over key by key, wherever a pair of joints hangs from a pair.
//!
//! There the local transforms differ by fixed offsets alone. Resampling would give each such joint
//! a key whenever any joint has one, which on a long chain grows with the square of its length.

use std::collections::HashMap;

use glam::{Mat3A, Quat, Vec3};

use super::fit::{Fit, Translation};
use super::resample::{frame_times, interpolation_of};
use crate::asset::{Animation, Interpolation, Track, Values};
use crate::import::budget::Budget;

/// A clip's last track of each channel, which is the one that counts.
#[derive(Default)]
pub(super) struct Keyed<'a> {
    pub translations: HashMap<usize, (&'a Track, &'a [Vec3])>,
    pub rotations: HashMap<usize, (&'a Track, &'a [Quat])>,
    pub scales: HashMap<usize, (&'a Track, &'a [Vec3])>,
}

impl<'a> Keyed<'a> {
    pub fn of(clip: &'a Animation) -> Self {
        let mut keyed = Self::default();
        for track @ Track { node, .. } in &clip.tracks {
            match &track.values {
                Values::Translation(keys) => _ = keyed.translations.insert(*node, (track, keys)),
                Values::Rotation(keys) => _ = keyed.rotations.insert(*node, (track, keys)),
                Values::Scale(keys) => _ = keyed.scales.insert(*node, (track, keys)),
                _ => {}
            }
        }
        keyed
    }
}

/// The tracks of each pair that is not resampled.
pub(super) fn tracks(fit: &Fit, clip: &Animation, budget: &Budget) -> Result<Vec<Track>, String> {
    let (pairing, keyed, span) = (fit.pairing, Keyed::of(clip), clip.span());
    let mut tracks = Vec::new();
    for (node, source) in pairing.pairs().filter(|&(node, _)| !fit.is_resampled[node]) {
        let anchor = pairing.anchors[node].and_then(|own| Some((own, pairing.sources[own]?)));
        let Some(anchor) = anchor else { continue };
        let joint = Joint { fit, keyed: &keyed, span, node, source, anchor };
        for track in
            [Some(joint.rotation()), joint.translation(), joint.scale()].into_iter().flatten()
        {
            tracks.push(budget.keep(track)?);
        }
    }
    Ok(tracks)
}

/// One pair, in one clip.
struct Joint<'a> {
    fit: &'a Fit<'a>,
    keyed: &'a Keyed<'a>,
    span: (f32, f32),
    node: usize,
    source: usize,
    /// The pair above it: the target's node and the source's.
    anchor: (usize, usize),
}

impl Joint<'_> {
    /// From the axes of the source's anchor to those of the target's parent.
    fn change_of_axes(&self) -> Quat {
        let (to, anchor) = (&self.fit.pairing.to, self.anchor.0);
        let between = to.rest_rotations[anchor].inverse() * to.above(self.node).1;
        (self.fit.offsets[anchor] * between).inverse().normalize()
    }

    fn rotation(&self) -> Track {
        let from = &self.fit.pairing.from;
        let path = from.chain(self.anchor.1, self.source);
        let keyed = |node: &usize| self.keyed.rotations.get(node).copied();
        let product = |nodes: &[usize], time: f32| -> Quat {
            let saved = |node: usize| from.model.nodes[node].rest.rotation;
            let own = |node: &usize| {
                keyed(node).map_or(saved(*node), |(own, keys)| own.sample(keys, time))
            };
            nodes.iter().map(own).product()
        };
        let (before, after) = (self.change_of_axes(), self.fit.offsets[self.node]);
        let tracks: Vec<&Track> = path.iter().filter_map(keyed).map(|(track, _)| track).collect();
        let only = path.iter().enumerate().find_map(|(place, node)| Some((place, keyed(node)?)));
        let (interpolation, times, keys) = match only.filter(|_| tracks.len() == 1) {
            Some((place, (track, keys))) => {
                let before = before * product(&path[..place], 0.0);
                let after = product(&path[place + 1..], 0.0) * after;
                let keys = keys.iter().map(|&key| before * key * after).collect();
                (track.interpolation, track.times.clone(), keys)
            }
            None => {
                let interpolation = interpolation_of(&tracks);
                let times = frame_times(self.span, &tracks, interpolation);
                let keys =
                    times.iter().map(|&time| before * product(&path, time) * after).collect();
                (interpolation, times, keys)
            }
        };
        Track::new(self.node, interpolation, times, Values::Rotation(keys))
    }

    fn translation(&self) -> Option<Track> {
        let (from, to) = (&self.fit.pairing.from, &self.fit.pairing.to);
        let (parent, parent_rotation) = to.above(self.node);
        let axes =
            parent_rotation * self.change_of_axes() * from.rest_rotations[self.anchor.1].inverse();
        let matrix =
            parent.matrix3.inverse() * Mat3A::from_quat(axes) * from.above(self.source).0.matrix3;
        let is_carried =
            self.fit.translations[self.node] == Translation::Local && matrix.is_finite();
        let matrix = if is_carried { matrix * self.fit.ratio } else { Mat3A::ZERO };
        let (ours, theirs) =
            (to.locals[self.node].translation, from.locals[self.source].translation);
        let keyed = self.keyed.translations.get(&self.source).filter(|_| is_carried);
        let saved = [&from.model.nodes[self.source], &to.model.nodes[self.node]]
            .map(|own| own.rest.translation);
        self.vectors(keyed, saved, Values::Translation, |key| ours + matrix * (key - theirs))
    }

    fn scale(&self) -> Option<Track> {
        let (from, to) = (&self.fit.pairing.from, &self.fit.pairing.to);
        let saved =
            [&from.model.nodes[self.source], &to.model.nodes[self.node]].map(|own| own.rest.scale);
        let keyed = self.keyed.scales.get(&self.source);
        self.vectors(keyed, saved, Values::Scale, |key| self.fit.scale(self.node, self.source, key))
    }

    /// The track that an affine `map` makes of a source's channel, unless it changes nothing.
    /// `saved` has what the source's node and the target's hold in that channel.
    fn vectors(
        &self,
        keyed: Option<&(&Track, &[Vec3])>,
        saved: [Vec3; 2],
        values: fn(Vec<Vec3>) -> Values,
        map: impl Fn(Vec3) -> Vec3,
    ) -> Option<Track> {
        let (start, held) = ([self.span.0], [saved[0]]);
        let (interpolation, times, keys) = keyed
            .map_or((Interpolation::Step, &start[..], &held[..]), |&(track, keys)| {
                (track.interpolation, &track.times[..], keys)
            });
        let is_tangent = |index: usize| interpolation == Interpolation::Cubic && index % 3 != 1;
        let carry = |(index, &key): (usize, &Vec3)| match is_tangent(index) {
            true => map(key) - map(Vec3::ZERO),
            false => map(key),
        };
        let keys: Vec<Vec3> = keys.iter().enumerate().map(carry).collect();
        let at_rest = |(index, key): (usize, &Vec3)| {
            let rest = if is_tangent(index) { Vec3::ZERO } else { saved[1] };
            key.abs_diff_eq(rest, 1e-5 * saved[1].length())
        };
        let moves = !keys.iter().enumerate().all(at_rest);
        moves.then(|| Track::new(self.node, interpolation, times.to_vec(), values(keys)))
    }
}
