//! Carries rotations over key by key, wherever a pair of joints hangs from a pair.
//!
//! There the local rotations differ by the two fixed offsets alone. Replaying would give each such
//! joint a key whenever any joint has one, which on a long chain grows with the square.

use glam::Quat;

use super::fit::{Fit, Travel};
use crate::asset::{Animation, Interpolation, Track, Values};
use crate::import::analysis::{Humanoid, Skeleton};

/// For each source node, whether its rotation must be replayed, since more than its own pair
/// depends on it.
pub(super) fn replayed(fit: &Fit) -> Vec<bool> {
    let pairing = fit.pairing;
    let (from, to) = (pairing.from, pairing.to);
    let bones = |side: usize, rig: &Skeleton| {
        let mut marks = vec![false; rig.order.len()];
        let body = pairing.bodies.as_ref().map(|bodies| &bodies[side]);
        body.into_iter().flat_map(Humanoid::bones).for_each(|(_, node)| marks[node] = true);
        marks
    };
    let (mut theirs, mut ours) = (bones(0, from), bones(1, to));
    for (node, source) in pairing.pairs() {
        let above = to.parent(node).and_then(|parent| pairing.sources[parent]);
        let hangs_alike = above.is_some() && above == from.parent(source);
        ours[node] |= !hangs_alike || !matches!(fit.travels[node], Travel::None | Travel::Strays);
    }
    spread_upwards(to, &mut ours);
    pairing.pairs().for_each(|(node, source)| theirs[source] |= ours[node]);
    spread_upwards(from, &mut theirs);
    theirs
}

fn spread_upwards(rig: &Skeleton, marks: &mut [bool]) {
    for &node in rig.order.iter().rev() {
        if let Some(parent) = rig.parent(node) {
            marks[parent] |= marks[node];
        }
    }
}

/// A rotation track for each pair that is not `replayed`.
pub(super) fn tracks(fit: &Fit, clip: &Animation, replayed: &[bool]) -> Vec<Track> {
    let mut keyed = vec![None; replayed.len()];
    for track in &clip.tracks {
        if let Values::Rotation(keys) = &track.values {
            keyed[track.node] = Some((track.interpolation, &track.times[..], &keys[..]));
        }
    }
    let start = [clip.span().0];
    let carry = |(node, source): (usize, usize)| {
        let rest = [fit.pairing.from.model.nodes[source].rest.rotation];
        let (interpolation, times, keys) =
            keyed[source].unwrap_or((Interpolation::Step, &start, &rest));
        let above = fit.offsets[fit.pairing.to.parent(node)?].inverse();
        let keys: Vec<Quat> = keys.iter().map(|&key| above * key * fit.offsets[node]).collect();
        Some(Track::new(node, interpolation, times.to_vec(), Values::Rotation(keys)))
    };
    let pairs = fit.pairing.pairs().filter(|&(_, source)| !replayed[source]);
    pairs.filter(|_| !clip.tracks.is_empty()).filter_map(carry).collect()
}
