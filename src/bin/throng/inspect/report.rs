//! What `inspect` finds out. The field names are those of its JSON.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::Serialize;
use throng::Crowd;
use throng::asset::{Animation, Asset, Model, Values};
use throng::blueprint::{AnimationUse, KindInfo};
use throng::support::{self, RestPose, Retargeted};

use crate::failure::Outcome;
use crate::source;

/// What a joint takes in a frame of an uncompressed clip: ten floats.
const RAW_JOINT_BYTES: u64 = 40;
const RAW_FRAMES_A_SECOND: f64 = 30.0;

#[derive(Serialize)]
pub struct Report<'a> {
    pub source: &'a str,
    pub joints: usize,
    pub vertices: usize,
    pub meshes: usize,
    pub morph_targets: usize,
    pub layers: usize,
    pub blend_spaces: usize,
    pub animations: Counts,
    /// Of the animations in use.
    pub additive_share: f64,
    /// Of the stored clips, uncompressed.
    pub raw_bytes: u64,
    pub clip_bytes: usize,
    pub max_error: f32,
    pub by_layer: Vec<Layer<'a>>,
    /// The animations that more than one layer uses.
    pub in_several_layers: Vec<&'a str>,
    pub clips: Vec<Clip<'a>>,
    /// For each other source, the animations of this one that have the same keys there.
    pub shared: Vec<Shared<'a>>,
    pub clip_files: Vec<ClipFile<'a>>,
    pub variables: Vec<&'a str>,
    pub montages: Vec<&'a str>,
    pub expressions: &'a [String],
    pub warnings: &'a [String],
}

/// Each animation is in one of `clips`, `blend_samples`, `both` and `unused`.
#[derive(Serialize)]
pub struct Counts {
    pub total: usize,
    pub clips: usize,
    pub blend_samples: usize,
    pub both: usize,
    pub unused: usize,
    pub additive: usize,
}

#[derive(Serialize)]
pub struct Layer<'a> {
    pub name: &'a str,
    pub animations: usize,
}

#[derive(Serialize)]
pub struct Clip<'a> {
    pub name: &'a str,
    pub duration: f32,
    #[serde(rename = "use")]
    pub usage: &'static str,
    pub additive: bool,
    pub layers: Vec<&'a str>,
    pub raw_bytes: u64,
    pub bytes: usize,
    pub max_error: f32,
}

#[derive(Serialize)]
pub struct Shared<'a> {
    pub source: &'a str,
    pub animations: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct ClipFile<'a> {
    pub file: Cow<'a, str>,
    pub clips: &'a [String],
    pub rest_pose: &'static str,
    pub joints: Vec<JointPair<'a>>,
}

/// A joint of a clip file, and the joint of the model that it drives.
#[derive(PartialEq, Serialize)]
pub struct JointPair<'a> {
    pub from: &'a str,
    pub to: &'a str,
}

impl<'a> ClipFile<'a> {
    fn new(retargeted: &'a Retargeted) -> Self {
        Self {
            file: retargeted.file.to_string_lossy(),
            clips: &retargeted.clips,
            rest_pose: match retargeted.rest_pose {
                RestPose::Nodes => "nodes",
                RestPose::Skin => "skin",
                RestPose::Model => "model",
                RestPose::FirstFrame => "first_frame",
                _ => "estimated",
            },
            joints: retargeted.joints.iter().map(|(from, to)| JointPair { from, to }).collect(),
        }
    }
}

/// A compiled source, with what was noted of its model before that was packed.
pub struct Inspected {
    name: String,
    info: KindInfo,
    asset: Arc<Asset>,
    /// Each animation's length, and a digest of its keys unless it is cooked.
    animations: Vec<(f32, Option<u64>)>,
    expressions: Vec<String>,
    retargeted: Vec<Retargeted>,
    warnings: Vec<String>,
}

impl Inspected {
    pub fn load(path: &Path) -> Outcome<Self> {
        let (source, mut crowd) = (source::open(path)?, Crowd::new());
        let (model, is_bare) = (&source.model, source.is_bare);
        let of_keys = |clip| (!source.is_cooked()).then(|| digest(model, clip));
        let animations =
            model.animations.iter().map(|clip| (duration(clip), of_keys(clip))).collect();
        let rows = source.blueprint.face.iter().flat_map(|face| face.expressions.keys());
        let own = model.expressions.iter().map(|expression| &expression.name);
        let expressions = rows.chain(own).cloned().collect::<IndexSet<_>>().into_iter().collect();
        let retargeted = support::retargeted(&source).to_vec();
        let kind = crowd.add(source)?;
        let (mut info, asset) =
            (crowd.library().info(kind)?.clone(), crowd.library().asset(kind)?.clone());
        if is_bare {
            // A bare model's graph was made up to play its clips, so it is not reported.
            (info.layers, info.variables, info.montages) = Default::default();
            info.animations.iter_mut().for_each(|used| used.layers.clear());
        }
        let warnings = info.warnings.iter().map(ToString::to_string).collect();
        Ok(Self {
            name: path.to_string_lossy().into_owned(),
            info,
            asset,
            animations,
            expressions,
            retargeted,
            warnings,
        })
    }

    fn clip<'a>(
        &'a self,
        (used, &(duration, _)): (&'a AnimationUse, &(f32, Option<u64>)),
    ) -> Clip<'a> {
        let stored = || used.clips.iter().flat_map(|&clip| self.asset.clip(clip));
        let frames = (f64::from(duration) * RAW_FRAMES_A_SECOND).round() as u64 + 1;
        let raw_bytes = frames.saturating_mul(RAW_JOINT_BYTES * self.asset.rig().len() as u64);
        Clip {
            name: &used.name,
            duration,
            usage: match (used.one_off, used.blend_sample) {
                (true, true) => "both",
                (true, false) => "clip",
                (false, true) => "blend_sample",
                (false, false) => "unused",
            },
            additive: used.additive,
            layers: used.layers.iter().map(|&layer| self.info.layers[layer].as_str()).collect(),
            raw_bytes: raw_bytes.saturating_mul(used.clips.len() as u64),
            bytes: stored().map(|clip| clip.bytes()).sum(),
            max_error: stored().map(|clip| clip.max_error()).fold(0.0, f32::max),
        }
    }

    fn shared_with<'a>(&'a self, other: &'a Self) -> Shared<'a> {
        let theirs: HashSet<u64> =
            other.animations.iter().filter_map(|&(_, digest)| digest).collect();
        let ours = self.info.animations.iter().zip(&self.animations);
        let shared =
            ours.filter(|(_, (_, digest))| digest.is_some_and(|own| theirs.contains(&own)));
        Shared {
            source: &other.name,
            animations: shared.map(|(used, _)| used.name.as_str()).collect(),
        }
    }
}

pub fn of(sources: &[Inspected], index: usize) -> Report<'_> {
    let source @ Inspected { info, asset, .. } = &sources[index];
    let clips: Vec<Clip> =
        info.animations.iter().zip(&source.animations).map(|pair| source.clip(pair)).collect();
    let count = |usage| clips.iter().filter(|clip| clip.usage == usage).count();
    let animations = Counts {
        total: clips.len(),
        clips: count("clip"),
        blend_samples: count("blend_sample"),
        both: count("both"),
        unused: count("unused"),
        additive: clips.iter().filter(|clip| clip.additive).count(),
    };
    let in_layer =
        |layer| info.animations.iter().filter(|used| used.layers.contains(&layer)).count();
    let others = sources.iter().enumerate().filter(|&(other, _)| other != index);
    Report {
        source: &source.name,
        joints: asset.rig().len(),
        vertices: asset.vertex_count(),
        meshes: asset.meshes().len(),
        morph_targets: asset.morph_targets().len(),
        layers: info.layers.len(),
        blend_spaces: info.blend_spaces.len(),
        additive_share: animations.additive as f64
            / (animations.total - animations.unused).max(1) as f64,
        animations,
        raw_bytes: clips.iter().map(|clip| clip.raw_bytes).fold(0, u64::saturating_add),
        clip_bytes: clips.iter().map(|clip| clip.bytes).sum(),
        max_error: clips.iter().map(|clip| clip.max_error).fold(0.0, f32::max),
        by_layer: (0..)
            .zip(&info.layers)
            .map(|(layer, name)| Layer { name, animations: in_layer(layer) })
            .collect(),
        in_several_layers: clips
            .iter()
            .filter(|clip| clip.layers.len() > 1)
            .map(|clip| clip.name)
            .collect(),
        clips,
        shared: others.map(|(_, other)| source.shared_with(other)).collect(),
        clip_files: source.retargeted.iter().map(ClipFile::new).collect(),
        variables: info.variables.iter().map(|variable| variable.name.as_str()).collect(),
        montages: info.montages.iter().map(|montage| montage.name.as_str()).collect(),
        expressions: &source.expressions,
        warnings: &source.warnings,
    }
}

fn duration(clip: &Animation) -> f32 {
    let firsts = clip.tracks.iter().filter_map(|track| track.times.first().copied());
    let lasts = clip.tracks.iter().filter_map(|track| track.times.last().copied());
    lasts.reduce(f32::max).unwrap_or(0.0) - firsts.reduce(f32::min).unwrap_or(0.0)
}

/// The same for two animations that give the same keys to joints of the same names, in any order.
fn digest(model: &Model, clip: &Animation) -> u64 {
    let tracks = clip.tracks.iter().map(|track| {
        let keys: &[u32] = match &track.values {
            Values::Translation(keys) | Values::Scale(keys) => bytemuck::cast_slice(keys),
            Values::Rotation(keys) => bytemuck::cast_slice(keys),
            Values::Morph(_, keys) | Values::Expression(_, keys) => bytemuck::cast_slice(keys),
            _ => &[],
        };
        let times: &[u32] = bytemuck::cast_slice(&track.times);
        let mut hasher = DefaultHasher::new();
        (&model.nodes[track.node].name, std::mem::discriminant(&track.values), times, keys)
            .hash(&mut hasher);
        hasher.finish()
    });
    tracks.fold(0, u64::wrapping_add)
}
