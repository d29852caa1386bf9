//! Clips: animations packed for random access.
//!
//! An animation becomes [`channels`] of the rig's joints, loses its [`root`] motion and its additive
//! reference, is fitted to a frame rate by [`fit`], and is written in the layout of [`packed`].
//! [`measure`] then compares the result with the source, and a miss is fitted again more finely.

mod channels;
mod fit;
mod measure;
pub(crate) mod packed;
mod root;
mod stored;
mod writer;

use channels::Channels;
pub(crate) use channels::map_keys;
use packed::PackedClip;
pub use root::RootPose;
use root::RootTrack;
pub(crate) use stored::{StoredChannel, StoredClip};

use super::geometry::Geometry;
use super::palette::{Binding, Hull};
use super::shared::{Content, Digest, Shared};
use super::{JointId, Model, Rig, Track, Values};
use crate::math::{BLOCK, Transform};

/// The error that a stored clip aims to stay under, as a share of the model's diagonal.
const ERROR_GOAL: f32 = 3e-4;

/// The error allowed to each channel alone, in successive attempts at [`ERROR_GOAL`].
const CHANNEL_TOLERANCES: [f32; 4] = [2e-4, 8e-5, 3e-5, 5e-6];

/// A clip of one [`Asset`](super::Asset).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClipId(pub(crate) u16);

impl ClipId {
    /// Clips are numbered from 0 in the order they were added.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The space in which rotations blend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Space {
    /// Each joint's parent's.
    #[default]
    Local,
    /// The model's, so that what the joints above do makes no difference.
    Mesh,
}

/// The pose that an additive clip is the difference from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reference {
    /// The clip's own first frame.
    FirstFrame,
    /// The rig's rest pose.
    Rest,
    /// A moment of any animation.
    Pose {
        /// An index into [`Model::animations`].
        animation: usize,
        /// Seconds from its first key.
        time: f32,
    },
}

/// How a clip is stored as a difference, for additive layers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Additive {
    /// What is subtracted.
    pub reference: Reference,
    /// The space of the layers that will add it.
    pub space: Space,
}

impl Additive {
    /// The difference from `reference`, for layers in `space`.
    pub fn new(reference: Reference, space: Space) -> Self {
        Self { reference, space }
    }
}

/// How an animation becomes a clip. The default stores it as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClipOptions {
    /// Stores the difference from a reference pose.
    pub additive: Option<Additive>,
    /// Takes this joint's ground-plane travel and yaw out of the pose, for [`Clip::root_at`].
    pub root_motion: Option<JointId>,
    /// Takes that joint's change of height out too.
    pub vertical: bool,
    /// Moves and turns the clip so that that joint starts over its place at rest, facing as at rest.
    pub recenter: bool,
}

/// An animation ready to play. Its time runs from 0 at the animation's first key.
#[derive(Clone, Debug)]
pub struct Clip {
    name: String,
    /// What it was added as: an index into the model's animations, and how to store that.
    pub(super) animation: usize,
    pub(super) options: ClipOptions,
    start: f32,
    duration: f32,
    additive: Option<Space>,
    bytes: usize,
    max_error: f32,
    root: RootTrack,
    /// The words of its [`PackedClip`].
    pub(crate) keys: Shared<Vec<u32>>,
    /// Stored frames a second.
    pub(crate) rate: f32,
    /// Its tracks of weights, each with its index among the asset's morph targets and then its
    /// expressions.
    morph_tracks: Shared<Vec<(usize, Track)>>,
    /// Whether it scales some joint unevenly, or by zero or less.
    pub(super) shears: bool,
}

impl Content for Vec<(usize, Track)> {
    fn digest(&self, digest: &mut Digest) {
        for (_, track) in self {
            digest.add(&track.times);
            if let Values::Morph(_, weights) = &track.values {
                digest.add(weights);
            }
        }
    }
}

impl Clip {
    /// Its stored keys, given the rig that it was made for.
    #[inline(always)]
    pub(crate) fn packed(&self, rig: &Rig) -> PackedClip<'_> {
        PackedClip::new(&self.keys, rig)
    }

    /// Its animation's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Seconds from its first key to its last. May be 0.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// The time of its first key on its source's own axis.
    pub fn start(&self) -> f32 {
        self.start
    }

    /// The space it is a difference in, if it is additive.
    pub fn additive(&self) -> Option<Space> {
        self.additive
    }

    /// Its stored size.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// A bound on how far storage moves any vertex, as a share of the model's diagonal, taken at
    /// every frame and between every two.
    pub fn max_error(&self) -> f32 {
        self.max_error
    }

    /// The travel taken out of the pose by `time`, clamped to the clip.
    #[inline(always)]
    pub fn root_at(&self, time: f32) -> RootPose {
        self.root.at(time)
    }

    /// Whether any travel has been taken out of it.
    pub(crate) fn travels(&self) -> bool {
        self.root.moves()
    }

    /// The times between which that travel is straight and at one speed.
    pub(crate) fn root_times(&self) -> impl Iterator<Item = f32> {
        self.root.times()
    }

    /// Along X and Z, if that travel is straight and at one speed.
    pub(crate) fn steady_velocity(&self) -> Option<glam::Vec2> {
        self.root.steady_velocity(self.duration)
    }

    /// Each morph target that it keys, with the size of its heaviest weight.
    pub(crate) fn heaviest_morph_weights(&self) -> impl Iterator<Item = (usize, f32)> {
        self.morph_tracks.iter().filter_map(|(morph, track)| {
            let Values::Morph(_, keys) = &track.values else { return None };
            // A spline can overshoot between its keys.
            let between = track.times.windows(2).flat_map(|pair| {
                [0.25, 0.5, 0.75].map(|share| pair[0] + (pair[1] - pair[0]) * share)
            });
            let times = track.times.iter().copied().chain(between);
            Some((*morph, times.map(|time| track.sample(keys, time).abs()).fold(0.0, f32::max)))
        })
    }

    /// Each morph target that it keys, with the weight at `time`.
    pub(crate) fn morph_weights(&self, time: f32) -> impl Iterator<Item = (usize, f32)> {
        self.morph_tracks.iter().filter_map(move |(morph, track)| match &track.values {
            Values::Morph(_, keys) => Some((*morph, track.sample(keys, self.start + time))),
            _ => None,
        })
    }
}

fn share_keys(mut words: Vec<u32>) -> Shared<Vec<u32>> {
    // The SIMD evaluator loads a whole block of keys wherever one starts.
    words.reserve_exact(BLOCK);
    words.extend([0; BLOCK]);
    Shared::new(words)
}

/// What clips are baked against.
pub(super) struct Baker<'a> {
    pub model: &'a Model,
    pub rig: &'a Rig,
    pub geometry: &'a Geometry,
    pub bindings: &'a [Binding],
    pub hulls: &'a [Hull],
}

/// A clip, with what the bounds of its asset need to know of it.
#[derive(Clone, Debug)]
pub(crate) struct Baked {
    pub clip: Clip,
    /// Each joint's longest translation and largest scale.
    pub extremes: Vec<(f32, f32)>,
}

impl Baked {
    fn new(clip: Clip, rig: &Rig) -> Self {
        Self { extremes: clip.packed(rig).extremes(rig), clip }
    }
}

impl Baker<'_> {
    pub fn bake(&self, animation: usize, options: ClipOptions) -> Baked {
        let source = &self.model.animations[animation];
        let (mut channels, root) = self.in_place(animation, options);
        let mut morph_tracks = self.morph_tracks(animation);
        if let Some(Additive { reference, space }) = options.additive {
            let (pose, weights) = self.reference(animation, reference, options);
            channels.subtract(self.rig, &pose, space);
            for (morph, track) in &mut morph_tracks {
                if let Values::Morph(_, keys) = &mut track.values {
                    map_keys(track.interpolation, keys, |key| key - weights[*morph], |slope| slope);
                }
            }
        }
        let (fitted, max_error) = self.fit(&channels);
        let clip = Clip {
            name: source.name.clone(),
            animation,
            options,
            start: channels.start,
            duration: channels.duration,
            additive: options.additive.map(|additive| additive.space),
            bytes: size_of_val(&fitted.words[..]),
            max_error,
            root,
            keys: share_keys(fitted.words),
            rate: fitted.rate,
            morph_tracks: Shared::new(morph_tracks),
            shears: channels.shears(),
        };
        Baked::new(clip, self.rig)
    }

    fn fit(&self, channels: &Channels) -> (fit::Fitted, f32) {
        let attempt = |tolerance| {
            let fitted = fit::fit(self.rig, channels, tolerance);
            let packed = PackedClip::new(&fitted.words, self.rig);
            let error = measure::worst_error(self, channels, packed, fitted.rate);
            (fitted, error)
        };
        let mut best = attempt(CHANNEL_TOLERANCES[0]);
        for &tolerance in &CHANNEL_TOLERANCES[1..] {
            if best.1 > ERROR_GOAL {
                best = attempt(tolerance);
            }
        }
        best
    }

    fn in_place(&self, animation: usize, options: ClipOptions) -> (Channels, RootTrack) {
        let mut channels = Channels::new(self.rig, &self.model.animations[animation]);
        let extract = |joint| RootTrack::extract(self.rig, &mut channels, joint, options);
        let track = options.root_motion.map(extract);
        (channels, track.unwrap_or_default())
    }

    fn morph_tracks(&self, animation: usize) -> Vec<(usize, Track)> {
        let tracks = self.model.animations[animation].tracks.iter().rev();
        let keyed = tracks.filter_map(|track| {
            let (weight, keys) = match &track.values {
                Values::Morph(index, keys) => (self.geometry.find_morph(track.node, *index)?, keys),
                Values::Expression(index, keys) => (self.geometry.morphs.len() + index, keys),
                _ => return None,
            };
            // The weight's index says all, so the track keeps no node or index of its own.
            let values = Values::Morph(0, keys.clone());
            Some((weight, Track::new(0, track.interpolation, track.times.clone(), values)))
        });
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_by_key(|(morph, _)| *morph);
        keyed.dedup_by_key(|(morph, _)| *morph);
        keyed
    }

    /// The local pose and the morph weights that an additive clip is measured from.
    fn reference(
        &self,
        own: usize,
        reference: Reference,
        options: ClipOptions,
    ) -> (Vec<Transform>, Vec<f32>) {
        let mut weights: Vec<f32> =
            self.geometry.morphs.iter().map(|morph| morph.rest_weight).collect();
        weights.resize(weights.len() + self.model.expressions.len(), 0.0);
        let (animation, time) = match reference {
            Reference::Rest => return (self.rig.rest.clone(), weights),
            Reference::FirstFrame => (own, 0.0),
            Reference::Pose { animation, time } => (animation, time),
        };
        let (channels, _) = self.in_place(animation, options);
        for (morph, track) in self.morph_tracks(animation) {
            if let Values::Morph(_, keys) = &track.values {
                weights[morph] = track.sample(keys, channels.start + time);
            }
        }
        (channels.pose(time).collect(), weights)
    }
}
