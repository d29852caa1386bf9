//! Keyframes as a source gives them, and their exact sampling by the rules of glTF.

use std::ops::{Add, Mul};

use glam::{Quat, Vec3};

use super::{Model, Node};
use crate::math::{Transform, slerp};

/// One animation of a [`Model`]'s nodes, on its source's own time axis.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Animation {
    /// May be empty, or shared with other animations.
    pub name: String,
    /// A channel that no track keys is at rest. Of two tracks on one channel the later counts.
    pub tracks: Vec<Track>,
}

/// The keys of one channel of one node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// An index into [`Model::nodes`].
    pub node: usize,
    /// How values run between keys. Outside the keys they hold.
    pub interpolation: Interpolation,
    /// In seconds, in order; at least one.
    pub times: Vec<f32>,
    /// One for each time. A cubic track has three: in-tangent, value, out-tangent.
    pub values: Values,
}

/// How a [`Track`] runs between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Holds each key until the next.
    Step,
    /// Lerps, or for rotations slerps along the shorter arc.
    Linear,
    /// A Hermite spline whose tangents are rates a second.
    Cubic,
}

/// The channel that a [`Track`] keys, with its values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Values {
    /// The node's translation.
    Translation(Vec<Vec3>),
    /// The node's rotation. Keys need not be of unit length.
    Rotation(Vec<Quat>),
    /// The node's scale.
    Scale(Vec<Vec3>),
    /// The weight of the morph target with this index, in the node's meshes.
    Morph(usize, Vec<f32>),
    /// The weight of the one of [`Model::expressions`] with this index. Any node will do.
    Expression(usize, Vec<f32>),
}

impl Animation {
    /// An animation of these tracks.
    pub fn new(name: impl Into<String>, tracks: Vec<Track>) -> Self {
        Self { name: name.into(), tracks }
    }

    /// The times of its first and last keys.
    pub(crate) fn span(&self) -> (f32, f32) {
        let firsts = self.tracks.iter().filter_map(|track| track.times.first().copied());
        let lasts = self.tracks.iter().filter_map(|track| track.times.last().copied());
        (firsts.reduce(f32::min).unwrap_or(0.0), lasts.reduce(f32::max).unwrap_or(0.0))
    }

    /// From its first key to its last, in seconds.
    pub(crate) fn duration(&self) -> f32 {
        let (start, end) = self.span();
        end - start
    }

    /// Each node's local transform at `time`. The model must have passed its checks.
    pub(crate) fn local_pose(&self, nodes: &[Node], time: f32) -> Vec<Transform> {
        let mut pose: Vec<Transform> = nodes.iter().map(|node| node.rest).collect();
        for track in &self.tracks {
            track.apply(time, &mut pose[track.node]);
        }
        pose
    }
}

impl Track {
    /// A track of `node` with these keys.
    pub fn new(node: usize, interpolation: Interpolation, times: Vec<f32>, values: Values) -> Self {
        Self { node, interpolation, times, values }
    }

    /// Whether it keys a node's transform, and not a weight.
    pub(crate) fn moves_node(&self) -> bool {
        matches!(self.values, Values::Translation(_) | Values::Rotation(_) | Values::Scale(_))
    }

    /// The memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        let values = match &self.values {
            Values::Translation(keys) | Values::Scale(keys) => size_of_val(&keys[..]),
            Values::Rotation(keys) => size_of_val(&keys[..]),
            Values::Morph(_, keys) | Values::Expression(_, keys) => size_of_val(&keys[..]),
        };
        size_of::<Self>() + size_of_val(&self.times[..]) + values
    }

    /// Sets the channel that this track keys to its value at `time`.
    pub(crate) fn apply(&self, time: f32, local: &mut Transform) {
        match &self.values {
            Values::Translation(keys) => local.translation = self.sample(keys, time),
            Values::Rotation(keys) => local.rotation = self.sample(keys, time),
            Values::Scale(keys) => local.scale = self.sample(keys, time),
            Values::Morph(..) | Values::Expression(..) => {}
        }
    }

    /// The value at `time`, given this track's own `keys`.
    pub(crate) fn sample<K: Key>(&self, keys: &[K], time: f32) -> K {
        sample_keys(self.interpolation, &self.times, keys, time)
    }
}

/// The value of a list of keys at `time`.
pub(super) fn sample_keys<K: Key>(
    interpolation: Interpolation,
    times: &[f32],
    keys: &[K],
    time: f32,
) -> K {
    let next = times.partition_point(|&key_time| key_time <= time);
    let key = next.saturating_sub(1);
    let inside = next > 0 && next < times.len();
    let fraction = if inside { (time - times[key]) / (times[next] - times[key]) } else { 0.0 };
    value_between(interpolation, times, keys, key, fraction)
}

/// The value a fraction `t` of the way from `key` to the next, if there is one.
pub(super) fn value_between<K: Key>(
    interpolation: Interpolation,
    times: &[f32],
    keys: &[K],
    key: usize,
    t: f32,
) -> K {
    let cubic = interpolation == Interpolation::Cubic;
    let value = |key: usize| if cubic { keys[3 * key + 1] } else { keys[key] };
    if t == 0.0 || key + 1 == times.len() || interpolation == Interpolation::Step {
        return value(key).normalized();
    }
    if !cubic {
        return value(key).normalized().interpolate(value(key + 1).normalized(), t);
    }
    let (s, interval) = (1.0 - t, times[key + 1] - times[key]);
    let (leaving, arriving) = (keys[3 * key + 2], keys[3 * key + 3]);
    let ends = value(key) * (s * s * (1.0 + 2.0 * t)) + value(key + 1) * (t * t * (1.0 + 2.0 * s));
    (ends + leaving * (interval * t * s * s) + arriving * (-interval * t * t * s)).normalized()
}

/// A value that a track can key.
pub(crate) trait Key: Copy + Add<Output = Self> + Mul<f32, Output = Self> {
    fn normalized(self) -> Self {
        self
    }

    fn interpolate(self, to: Self, fraction: f32) -> Self {
        self * (1.0 - fraction) + to * fraction
    }
}

impl Key for f32 {}

impl Key for Vec3 {}

impl Key for Quat {
    fn normalized(self) -> Self {
        glam::Vec4::from(self).try_normalize().map_or(Self::IDENTITY, Self::from_vec4)
    }

    fn interpolate(self, to: Self, fraction: f32) -> Self {
        slerp(self, to, fraction)
    }
}

impl Model {
    /// The animation that a blueprint means by `name`, which may be an index such as `#3`.
    pub(crate) fn find_animation(&self, name: &str) -> Option<usize> {
        let index = name.strip_prefix('#').and_then(|number| number.parse().ok());
        let index = index.filter(|&index| index < self.animations.len());
        index.or_else(|| self.animations.iter().position(|clip| clip.name == name))
    }

    /// Each node's matrix in scene space, given each node's local transform.
    pub(crate) fn scene_matrices(&self, locals: &[Transform]) -> Vec<glam::Affine3A> {
        let mut matrices: Vec<_> = locals.iter().map(|local| local.to_affine()).collect();
        for node in self.parents_first() {
            if let Some(parent) = self.nodes[node].parent {
                matrices[node] = matrices[parent] * matrices[node];
            }
        }
        matrices
    }

    /// The nodes depth first. Those in a cycle, or under a parent that does not exist, are left out.
    pub(crate) fn parents_first(&self) -> Vec<usize> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        let mut pending = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            match node.parent.map(|parent| children.get_mut(parent)) {
                Some(Some(siblings)) => siblings.push(index),
                Some(None) => {}
                None => pending.push(index),
            }
        }
        let mut order = Vec::with_capacity(self.nodes.len());
        while let Some(node) = pending.pop() {
            order.push(node);
            pending.append(&mut children[node]);
        }
        order
    }
}
