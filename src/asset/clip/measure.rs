//! The error of a stored clip: how far it puts any vertex from where its source does.

use glam::Affine3A;

use super::Baker;
use super::channels::Channels;
use super::packed::PackedClip;
use crate::math::Transform;

/// A longer clip is measured at this many evenly spread intervals.
const MOST_INTERVALS: u32 = 2_048;
/// A clip of few frames is measured at least this often, for the tracks that keep their own times.
const LEAST_INTERVALS: u32 = 8;

/// The worst error at the frames and between them, as a share of the diagonal.
///
/// A skinned vertex is a convex mix of its palette entries' images, so its error is at most that of
/// the worst corner of an entry's box. That bounds every vertex without visiting any.
pub(super) fn worst_error(baker: &Baker, source: &Channels, stored: PackedClip, rate: f32) -> f32 {
    let rig = baker.rig;
    let intervals = (stored.header.last_interval + 1).clamp(LEAST_INTERVALS, MOST_INTERVALS);
    let moments = if source.duration > 0.0 { 2 * intervals + 1 } else { 1 };
    let (mut locals, mut exact, mut decoded) = (Vec::new(), Vec::new(), Vec::new());
    let mut pose = |pose: &mut dyn Iterator<Item = Transform>, matrices: &mut Vec<Affine3A>| {
        locals.clear();
        let on_rest = |(local, rest): (Transform, &Transform)| {
            if source.additive { rest.add(local, 1.0) } else { local }
        };
        locals.extend(pose.zip(&rig.rest).map(on_rest));
        rig.model_matrices(&locals, matrices);
    };
    let mut worst = 0.0_f32;
    for moment in 0..moments {
        // Interpolation is exact halfway, and errs most a quarter of the way from either key.
        let fraction = [0.0, 0.25, 0.0, 0.75][moment as usize % 4];
        let time = ((moment / 2) as f32 + fraction) / intervals as f32 * source.duration;
        let at = stored.interval(time * rate);
        pose(&mut source.pose(time), &mut exact);
        let sample = |joint| {
            let local = stored.sample(rig, joint, at);
            Transform { rotation: local.rotation.normalize(), ..local }
        };
        pose(&mut rig.joints().map(sample), &mut decoded);
        for (binding, hull) in
            baker.bindings.iter().zip(baker.hulls).filter(|(_, hull)| !hull.is_empty())
        {
            let (a, b) = (exact[binding.joint.index()], decoded[binding.joint.index()]);
            let difference = Affine3A {
                matrix3: a.matrix3 - b.matrix3,
                translation: a.translation - b.translation,
            };
            worst = worst.max(hull.furthest(&(difference * binding.offset)));
        }
        worst = exact
            .iter()
            .zip(&decoded)
            .map(|(a, b)| a.translation.distance(b.translation))
            .fold(worst, f32::max);
    }
    worst / rig.diagonal
}
