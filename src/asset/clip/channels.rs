//! An animation as one exact curve for each channel of each joint: what a stored clip must match.

use glam::{Quat, Vec3};

use super::Space;
use crate::asset::animation::{sample_keys, value_between};
use crate::asset::{Animation, Interpolation, Key, Rig, Track, Values};
use crate::math::Transform;

/// A derived curve gets no more keys than this, unless its sources have more.
const MOST_DERIVED_KEYS: usize = 1 << 14;

/// The keys of one channel, timed from the clip's start.
#[derive(Clone, Debug)]
pub(super) struct Curve<K> {
    pub interpolation: Interpolation,
    pub times: Vec<f32>,
    keys: Vec<K>,
}

impl<K: Key> Curve<K> {
    pub fn linear(times: Vec<f32>, keys: Vec<K>) -> Self {
        Self { interpolation: Interpolation::Linear, times, keys }
    }

    fn constant(value: K) -> Self {
        Self::linear(vec![0.0], vec![value])
    }

    fn of_track(track: &Track, keys: &[K], start: f32) -> Self {
        let times = track.times.iter().map(|time| time - start).collect();
        Self { interpolation: track.interpolation, times, keys: keys.to_vec() }
    }

    pub fn at(&self, time: f32) -> K {
        sample_keys(self.interpolation, &self.times, &self.keys, time)
    }

    /// The value `fraction` of the way from a key to the next.
    pub fn after_key(&self, key: usize, fraction: f32) -> K {
        value_between(self.interpolation, &self.times, &self.keys, key, fraction)
    }

    /// Its values at its keys and, where a spline can stray, between them.
    pub fn outline(&self) -> impl Iterator<Item = K> {
        let fractions: &[f32] = match self.interpolation {
            Interpolation::Cubic => &[0.0, 0.25, 0.5, 0.75],
            _ => &[0.0],
        };
        (0..self.times.len())
            .flat_map(move |key| fractions.iter().map(move |&part| self.after_key(key, part)))
    }

    fn map(&mut self, value: impl Fn(K) -> K, slope: impl Fn(K) -> K) {
        map_keys(self.interpolation, &mut self.keys, value, slope);
    }

    /// Adds times at which a linear curve would follow this one, `density` to each interval.
    pub fn add_sample_times(&self, density: usize, times: &mut Vec<f32>) {
        times.push(self.times[0]);
        let parts = if self.interpolation == Interpolation::Cubic { 8 } else { density };
        let parts = parts.min(MOST_DERIVED_KEYS / self.times.len()).max(1);
        for pair in self.times.windows(2) {
            let at = |fraction: f32| pair[0] + (pair[1] - pair[0]) * fraction;
            match self.interpolation {
                Interpolation::Step => times.push(at(0.99)),
                _ => times.extend((1..parts).map(|part| at(part as f32 / parts as f32))),
            }
            times.push(pair[1]);
        }
    }
}

/// Maps a track's values, and a cubic track's tangents.
pub(crate) fn map_keys<K: Key>(
    interpolation: Interpolation,
    keys: &mut [K],
    value: impl Fn(K) -> K,
    slope: impl Fn(K) -> K,
) {
    for (index, key) in keys.iter_mut().enumerate() {
        let is_tangent = interpolation == Interpolation::Cubic && index % 3 != 1;
        *key = if is_tangent { slope(*key) } else { value(*key) };
    }
}

/// Sorts sample times, and merges those that differ only by rounding.
pub(super) fn merge_times(times: &mut Vec<f32>) {
    times.sort_by(f32::total_cmp);
    times.dedup_by(|later, earlier| *later - *earlier < 1e-5);
}

#[derive(Clone, Debug)]
pub(super) struct JointCurves {
    pub translation: Curve<Vec3>,
    pub rotation: Curve<Quat>,
    pub scale: Curve<Vec3>,
}

impl JointCurves {
    pub fn at(&self, time: f32) -> Transform {
        Transform {
            translation: self.translation.at(time),
            rotation: self.rotation.at(time),
            scale: self.scale.at(time),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Channels {
    pub joints: Vec<JointCurves>,
    pub start: f32,
    pub duration: f32,
    /// Whether the curves are differences, which rest at the identity.
    pub additive: bool,
}

impl Channels {
    pub fn new(rig: &Rig, animation: &Animation) -> Self {
        let at_rest = |rest: &Transform| JointCurves {
            translation: Curve::constant(rest.translation),
            rotation: Curve::constant(rest.rotation),
            scale: Curve::constant(rest.scale),
        };
        let mut joints: Vec<JointCurves> = rig.rest.iter().map(at_rest).collect();
        let (start, end) = animation.span();
        for track in &animation.tracks {
            let Some(joint) = rig.joint_of_node(track.node) else { continue };
            let curves = &mut joints[joint.index()];
            match &track.values {
                Values::Translation(keys) => {
                    curves.translation = Curve::of_track(track, keys, start)
                }
                Values::Rotation(keys) => curves.rotation = Curve::of_track(track, keys, start),
                Values::Scale(keys) => curves.scale = Curve::of_track(track, keys, start),
                Values::Morph(..) | Values::Expression(..) => {}
            }
        }
        Self { joints, start, duration: end - start, additive: false }
    }

    pub fn pose(&self, time: f32) -> impl Iterator<Item = Transform> {
        self.joints.iter().map(move |curves| curves.at(time))
    }

    /// Turns the curves into their difference from a local `reference` pose.
    pub fn subtract(&mut self, rig: &Rig, reference: &[Transform], space: Space) {
        self.additive = true;
        for (curves, reference) in self.joints.iter_mut().zip(reference) {
            curves.translation.map(|key| key - reference.translation, |slope| slope);
            // No factor leads away from a scale of zero, so such an axis is left alone.
            let usable = reference.scale.abs().cmpgt(Vec3::splat(1e-12));
            let ratio =
                |key: Vec3, otherwise| Vec3::select(usable, key / reference.scale, otherwise);
            curves.scale.map(|key| ratio(key, Vec3::ONE), |slope| ratio(slope, Vec3::ZERO));
            if space == Space::Local {
                let relative = |key| reference.rotation.conjugate() * key;
                curves.rotation.map(relative, relative);
            }
        }
        if space == Space::Mesh {
            self.subtract_mesh_rotations(rig, reference);
        }
    }

    /// A mesh rotation is a product of curves, which only sampling turns into one.
    fn subtract_mesh_rotations(&mut self, rig: &Rig, reference: &[Transform]) {
        let mut times = Vec::new();
        self.joints.iter().for_each(|curves| curves.rotation.add_sample_times(2, &mut times));
        merge_times(&mut times);
        if times.len() > MOST_DERIVED_KEYS {
            let interval = self.duration / (MOST_DERIVED_KEYS - 1) as f32;
            times = (0..MOST_DERIVED_KEYS).map(|key| key as f32 * interval).collect();
        }
        let references = mesh_rotations(rig, reference.iter().map(|local| local.rotation));
        let mut keys = vec![Vec::new(); rig.len()];
        for &time in &times {
            let posed =
                mesh_rotations(rig, self.joints.iter().map(|curves| curves.rotation.at(time)));
            for ((keys, posed), reference) in keys.iter_mut().zip(posed).zip(&references) {
                keys.push(posed * reference.conjugate());
            }
        }
        for (curves, keys) in self.joints.iter_mut().zip(keys) {
            curves.rotation = Curve::linear(times.clone(), keys);
        }
    }

    pub fn shears(&self) -> bool {
        self.joints.iter().flat_map(|curves| curves.scale.outline()).any(is_uneven)
    }
}

/// Whether normals need more than the matrix itself under this scale.
fn is_uneven(scale: Vec3) -> bool {
    scale.min_element() <= 0.999 * scale.max_element().max(0.0)
}

fn mesh_rotations(rig: &Rig, locals: impl Iterator<Item = Quat>) -> Vec<Quat> {
    let mut rotations: Vec<Quat> = Vec::with_capacity(rig.len());
    for (local, parent) in locals.zip(&rig.parents) {
        rotations.push(parent.map_or(local, |parent| rotations[parent.index()] * local));
    }
    rotations
}
