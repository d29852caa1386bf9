//! Swaps left and right in an animation, whatever the axes of the rig's joints.
//!
//! Each node takes the motion of its [twin](twins), reflected in the plane between the sides. In a
//! symmetric pose, the reflection of a twin's axes differs from the node's own by a fixed matrix.
//! That makes each key a linear function of the twin's key, so times and splines stay as they are.
//! Only a node whose twin hangs from elsewhere in the hierarchy is sampled.

mod keys;
mod names;
mod twins;

use std::collections::{HashMap, HashSet};

use glam::{Affine3A, Vec3};

use super::analysis::Skeleton;
use super::retarget::split;
use super::{Budget, bind_pose, fault};
use crate::asset::{Animation, Interpolation, Key, Model, Track, Values};
use crate::math::Transform;
use crate::{Error, Result};
use keys::{Frame, KeyMap};
pub(crate) use names::other_side;
use twins::Twins;

/// A rig is lopsided if a bone is further than this share of its diagonal from its twin's image.
const LOPSIDED: f32 = 0.05;
/// The most local transforms that sampling one animation works out.
const MOST_SAMPLES: usize = 1 << 22;
const FLIP: Vec3 = Vec3::new(-1.0, 1.0, 1.0);

/// One of a model's animations with left and right swapped, as a blueprint's `mirror` makes it.
///
/// The model must face along Z, and be symmetric at rest or as its skin was bound.
pub fn mirrored(model: &Model, animation: usize) -> Result<Animation> {
    model.check()?;
    let missing = || Error::Argument(format!("the model has no animation {animation}"));
    let original = model.animations.get(animation).ok_or_else(missing)?;
    Mirror::new(model)
        .apply(original)
        .map_err(|cause| fault(format!("animation {animation}"), cause))
}

fn reflected(point: Vec3) -> Vec3 {
    point * FLIP
}

/// Mirrors the animations of one model.
pub(crate) struct Mirror<'a> {
    /// In its most symmetric pose.
    rig: Skeleton<'a>,
    twins: Twins,
    /// By node. One with no twin has none, and neither has one that is sampled.
    maps: Vec<Option<KeyMap>>,
    /// The joints whose twins hang from elsewhere.
    sampled: Vec<usize>,
    /// The names of each node's morph targets.
    morphs: HashMap<usize, Vec<&'a str>>,
    budget: Budget,
}

impl<'a> Mirror<'a> {
    /// `model` must have passed its checks.
    pub fn new(model: &'a Model) -> Self {
        let mut rig = Skeleton::new(model);
        let mut twins = Twins::new(&rig);
        if let Some(locals) = bind_pose(&rig) {
            let mut bound = rig.clone();
            bound.set_rest(locals);
            let theirs = Twins::new(&bound);
            let gap = |twins: &Twins, rig| twins.worst(rig).map_or(0.0, |own| own.1);
            // The skin's pose is the mesh's own, so the nodes' must be clearly better.
            if gap(&theirs, &bound) <= gap(&twins, &rig) + 0.01 * twins.size {
                (rig, twins) = (bound, theirs);
            }
        }
        let frames = Frame::of_all(&rig);
        let map = |node: usize| {
            let twin = twins.of[node].filter(|_| twins.is_regular(&rig, node))?;
            let above = |node: usize| rig.parent(node).map_or(Frame::SCENE, |own| frames[own]);
            Some(KeyMap::new([twin, node].map(|own| (above(own), rig.locals[own]))))
        };
        let maps = (0..model.nodes.len()).map(map).collect();
        let is_sampled = |&node: &usize| !twins.is_regular(&rig, node) && rig.is_joint(node);
        let sampled = rig.order.iter().copied().filter(is_sampled).collect();
        let mut morphs = HashMap::<_, Vec<_>>::new();
        for mesh in &model.meshes {
            let names = morphs.entry(mesh.node).or_default();
            names.extend(mesh.morph_targets.iter().skip(names.len()).map(|own| own.name.as_str()));
        }
        Self { rig, twins, maps, sampled, morphs, budget: Budget::new(0) }
    }

    /// Why the images may look wrong, if the rig gives cause.
    pub fn doubt(&self) -> Option<String> {
        let (node, gap) = self.twins.worst(&self.rig)?;
        let (name, twin) = (self.rig.name(node), self.twins.of[node]?);
        (gap > LOPSIDED * self.twins.size).then(|| match twin == node {
            true => format!("the rig is not symmetric at rest: `{name}` is not in the middle"),
            false => format!(
                "the rig is not symmetric at rest: `{name}` is not opposite `{}`",
                self.rig.name(twin)
            ),
        })
    }

    pub fn apply(&self, original: &Animation) -> Result<Animation, String> {
        self.budget.grant(original.tracks.iter().map(Track::bytes).sum());
        let (start, _) = original.span();
        // Of two tracks on one channel the later counts, so these give way to any that is keyed.
        let held = self.rig.order.iter().flat_map(|&node| self.held(node, start));
        let keyed = original.tracks.iter().map(|track| self.track(track));
        let tracks = held.chain(keyed).map(|track| self.budget.keep(track));
        let mut image = Animation::new(&original.name, tracks.collect::<Result<_, _>>()?);
        if !self.sampled.is_empty() {
            let tracks = self.sample(original, &image)?;
            image.tracks.extend(tracks);
        }
        self.rig.model.check_animation(0, &image).map_err(|_| "its mirror image overflows")?;
        Ok(image)
    }

    /// Tracks that hold a node where its twin was saved, if the model was saved in a pose.
    fn held(&self, node: usize, time: f32) -> impl Iterator<Item = Track> + use<> {
        let nodes = &self.rig.model.nodes;
        let channels = self.maps[node].as_ref().zip(self.twins.of[node]).map(|(map, twin)| {
            let (own, theirs) = (nodes[node].rest, nodes[twin].rest);
            let translation = map.translation(theirs.translation);
            let rotation = map.rotation(theirs.rotation.normalized());
            let scale = map.scale * theirs.scale;
            let differs = |a: Vec3, b: Vec3| !a.abs_diff_eq(b, 1e-5 * (a.length() + b.length()));
            let turn = rotation * own.rotation.normalized().conjugate();
            [
                differs(translation, own.translation)
                    .then(|| Values::Translation(vec![translation])),
                (turn.xyz().length() > 1e-5).then(|| Values::Rotation(vec![rotation])),
                differs(scale, own.scale).then(|| Values::Scale(vec![scale])),
            ]
        });
        let track = move |values| Track::new(node, Interpolation::Linear, vec![time], values);
        channels.into_iter().flatten().flatten().map(track)
    }

    /// The track that `track` becomes. That of a node with no twin stays as it is.
    fn track(&self, track: &Track) -> Track {
        let mut image = track.clone();
        let twin = self.twins.of[track.node].unwrap_or(track.node);
        match (&mut image.values, &self.maps[twin]) {
            (Values::Morph(index, _), _) => (image.node, *index) = self.morph(track.node, *index),
            (Values::Expression(index, _), _) => {
                let all = &self.rig.model.expressions;
                let name = other_side(&all[*index].name);
                if name != all[*index].name {
                    *index = all.iter().position(|own| own.name == name).unwrap_or(*index);
                }
            }
            (_, None) => {}
            (values, Some(map)) => {
                map.keys(values, track.interpolation);
                image.node = twin;
            }
        }
        image
    }

    /// The node and the index of the morph target on the other side: the one of the opposite name in
    /// the twin's meshes, or else in the node's own.
    fn morph(&self, node: usize, index: usize) -> (usize, usize) {
        let Some(&name) = self.morphs.get(&node).and_then(|names| names.get(index)) else {
            return (node, index);
        };
        let opposite = other_side(name);
        let within = |node: usize| {
            let names = self.morphs.get(&node)?;
            let in_place = names.get(index).filter(|own| **own == opposite).map(|_| index);
            Some((node, in_place.or_else(|| names.iter().position(|own| *own == opposite))?))
        };
        self.twins.of[node].and_then(within).or_else(|| within(node)).unwrap_or((node, index))
    }

    /// Tracks that put each sampled joint where its twin's image is, given the rest of the `image`.
    fn sample(&self, original: &Animation, image: &Animation) -> Result<Vec<Track>, String> {
        let (rig, nodes) = (&self.rig, &self.rig.model.nodes);
        let times = sample_times(original, (MOST_SAMPLES / nodes.len()).max(2));
        self.budget.spend(self.sampled.len() * times.len(), size_of::<Transform>())?;
        let flip = Affine3A::from_translation(Vec3::X * 2.0 * self.twins.middle)
            * Affine3A::from_scale(FLIP);
        let is_sampled: HashSet<usize> = self.sampled.iter().copied().collect();
        let mut keys = HashMap::<usize, Vec<Transform>>::new();
        let mut placed = vec![Affine3A::IDENTITY; nodes.len()];
        for &time in &times {
            let theirs = rig.model.scene_matrices(&original.local_pose(nodes, time));
            let mut locals = image.local_pose(nodes, time);
            for &node in &rig.order {
                let above = rig.parent(node).map_or(Affine3A::IDENTITY, |parent| placed[parent]);
                if let Some(twin) = self.twins.of[node].filter(|_| is_sampled.contains(&node)) {
                    let moved = flip * theirs[twin] * rig.rest[twin].inverse() * flip;
                    let local = above.inverse() * moved * rig.rest[node];
                    locals[node] = split(local, rig.locals[node].scale).unwrap_or(locals[node]);
                    keys.entry(node).or_default().push(locals[node]);
                }
                placed[node] = above * locals[node].to_affine();
            }
        }
        let tracks = self.sampled.iter().flat_map(|node| {
            let keys = keys[node].iter();
            let channels = [
                Values::Translation(keys.clone().map(|key| key.translation).collect()),
                Values::Rotation(keys.clone().map(|key| key.rotation).collect()),
                Values::Scale(keys.map(|key| key.scale).collect()),
            ];
            channels.map(|values| Track::new(*node, Interpolation::Linear, times.clone(), values))
        });
        Ok(tracks.collect())
    }
}

/// The times of an animation's keys and 30 more a second, or `most` even ones if those are fewer.
fn sample_times(animation: &Animation, most: usize) -> Vec<f32> {
    let (start, end) = animation.span();
    let even = |count: usize| {
        (0..=count).map(move |key| start + (end - start) * (key as f32 / count as f32))
    };
    let keyed = animation.tracks.iter().flat_map(|track| track.times.iter().copied());
    let mut times: Vec<f32> = keyed.collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    let frames = (((end - start) * 30.0).round() as usize).clamp(1, most);
    if times.len() > most {
        times = even(most).collect();
    } else if times.len() < frames {
        times.extend(even(frames));
        times.sort_by(f32::total_cmp);
        times.dedup_by(|later, earlier| *later - *earlier < 1e-5);
    }
    times.into_iter().map(|time| time.min(end)).collect()
}
