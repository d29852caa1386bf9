//! Binds a `.blockyanim` to a model's nodes by name.
//!
//! To shift a texture, the shape is copied once for each offset, and the clip
//! shows one copy at a time.

use std::collections::HashMap;

use glam::{Vec2, Vec3};

use super::curve::{self, EASE_SAMPLES, FRAMES_A_SECOND, Timing};
use super::schema::{ClipFile, Components, Tracks};
use super::{SHAPE, STRETCH};
use crate::asset::{Animation, Interpolation, Mesh, Model, Node, Track, Values};
use crate::error::{Diagnostic, Result};
use crate::import::budget::Budget;
use crate::import::text::parse_json;
use crate::import::{Loaded, fault, listed};
use crate::limits;
use crate::math::Transform;

/// A clip with no model: each name in it becomes a node at the origin.
pub(in crate::import) fn import_clip(json: &[u8], name: &str) -> Result<Loaded> {
    let file: ClipFile = parse_json(json)?;
    let mut loaded = Loaded::default();
    let names = file.node_animations.keys();
    loaded.model.nodes = names.map(|name| Node::new(name, None, Transform::IDENTITY)).collect();
    let (clip, warnings) = bind_clip(&mut loaded.model, json, name, &Budget::new(0))?;
    loaded.warnings = warnings;
    loaded.model.animations.push(clip);
    Ok(loaded)
}

/// The clip as an animation of `model`, with warnings such as of names that it lacks.
pub(in crate::import) fn bind_clip(
    model: &mut Model,
    json: &[u8],
    name: &str,
    budget: &Budget,
) -> Result<(Animation, Vec<Diagnostic>)> {
    let file: ClipFile = parse_json(json)?;
    let timing = timing(&file)?;
    budget.grant(json.len());
    let mut nodes = HashMap::<String, Vec<usize>>::new();
    for (index, node) in model.nodes.iter().enumerate() {
        nodes.entry(node.name.clone()).or_default().push(index);
    }
    let meshes = model.meshes.iter().enumerate().map(|(index, mesh)| (mesh.node, index)).collect();
    let mut binder = Binder { model, nodes, meshes, timing, budget, tracks: Vec::new() };
    let mut unmatched = Vec::new();
    for (node, tracks) in file.node_animations.iter().filter(|(_, tracks)| tracks.key_count() > 0) {
        if binder.nodes.contains_key(node) {
            binder.bind(node, tracks).map_err(|e| fault(format!("nodeAnimations.{node}"), e))?;
        } else {
            unmatched.push(node.as_str());
        }
    }
    let animation = Animation::new(name, binder.finish());
    model.check_animation(model.animations.len(), &animation)?;
    Ok((animation, warnings(&file, &unmatched)))
}

fn warnings(file: &ClipFile, unmatched: &[&str]) -> Vec<Diagnostic> {
    let lacking = || format!("the model has no node for its tracks of {}", listed(unmatched));
    let odd = file.node_animations.values().find_map(Tracks::odd_interpolation);
    let odd = odd.map(|name| format!("\"{name}\" is not \"smooth\", so it is read as \"linear\""));
    let causes = (!unmatched.is_empty()).then(lacking).into_iter().chain(odd);
    causes.map(|cause| Diagnostic::new("nodeAnimations", cause)).collect()
}

fn timing(file: &ClipFile) -> Result<Timing> {
    if let Some(version) = file.format_version.filter(|&version| version != 1.0) {
        return Err(fault("formatVersion", format!("it is {version}, and only 1 is read")));
    }
    if !(0.0..1e12).contains(&file.duration) {
        return Err(fault("duration", format!("{} is no number of frames", file.duration)));
    }
    Ok(Timing { duration: file.duration, looping: !file.hold_last_keyframe })
}

struct Binder<'a> {
    model: &'a mut Model,
    nodes: HashMap<String, Vec<usize>>,
    /// The mesh under each node that has one.
    meshes: HashMap<usize, usize>,
    timing: Timing,
    budget: &'a Budget,
    tracks: Vec<Track>,
}

/// In texels, to the right and up the image.
type Offset = [i32; 2];
const UNSHIFTED: Offset = [0, 0];

/// From a time on, the texture offset that a shape shows, or none if it is hidden.
type ShapeKey = (f32, Option<Offset>);

impl Binder<'_> {
    fn named(&self, name: &str) -> Vec<usize> {
        self.nodes.get(name).cloned().unwrap_or_default()
    }

    fn bind(&mut self, name: &str, tracks: &Tracks) -> Result<(), String> {
        let (nodes, timing) = (self.named(name), self.timing);
        let samples = tracks.key_count() + 2 + EASE_SAMPLES * tracks.orientation.len();
        self.budget.spend(samples * nodes.len(), size_of::<[Vec3; 2]>())?;
        for node in nodes {
            let rest = self.model.nodes[node].rest;
            if !tracks.position.is_empty() {
                let moved = |delta: Components| rest.translation + delta.vector();
                let keys = &tracks.position;
                self.tracks.push(curve::vectors(node, keys, timing, moved, Values::Translation));
            }
            if !tracks.orientation.is_empty() {
                self.tracks.push(curve::rotations(
                    node,
                    &tracks.orientation,
                    timing,
                    rest.rotation,
                ));
            }
        }
        if !tracks.shape_stretch.is_empty() {
            for node in self.named(&format!("{name}{STRETCH}")) {
                let (keys, factors) = (&tracks.shape_stretch, Components::factors);
                self.tracks.push(curve::vectors(node, keys, timing, factors, Values::Scale));
            }
        }
        if !tracks.shape_visible.is_empty() || !tracks.shape_uv_offset.is_empty() {
            for shape in self.named(&format!("{name}{SHAPE}")) {
                let visible = self.model.nodes[shape].rest.scale != Vec3::ZERO;
                self.add_shape_tracks(shape, &shape_keys(tracks, visible, timing))?;
            }
        }
        Ok(())
    }

    fn add_shape_tracks(&mut self, shape: usize, shape_keys: &[ShapeKey]) -> Result<(), String> {
        let mut offsets: Vec<Offset> = shape_keys.iter().filter_map(|key| key.1).collect();
        offsets.push(UNSHIFTED);
        offsets.sort_unstable();
        offsets.dedup();
        self.budget.spend(offsets.len() * shape_keys.len(), size_of::<ShapeKey>())?;
        for offset in offsets {
            let node = if offset == UNSHIFTED { shape } else { self.copy(shape, offset)? };
            let scale = |key: &ShapeKey| Vec3::splat((key.1 == Some(offset)).into());
            let (times, scales) = shape_keys.iter().map(|key| (key.0, scale(key))).unzip();
            self.tracks.push(Track::new(node, Interpolation::Step, times, Values::Scale(scales)));
        }
        Ok(())
    }

    /// The copy of a shape whose texture is shifted by `offset`. It is hidden at rest.
    fn copy(&mut self, shape: usize, offset: Offset) -> Result<usize, String> {
        let name = format!("{shape}:{},{}{SHAPE}", offset[0], offset[1]);
        if let Some(&made) = self.named(&name).first() {
            return Ok(made);
        }
        let (node, model) = (self.model.nodes.len(), &mut *self.model);
        if node >= limits::JOINTS {
            return Err(format!("its texture offsets need over {} joints", limits::JOINTS));
        }
        let hidden = Transform { scale: Vec3::ZERO, ..Transform::IDENTITY };
        model.nodes.push(Node::new(name, model.nodes[shape].parent, hidden));
        if let Some(&mesh) = self.meshes.get(&shape) {
            let mut mesh = Mesh { node, ..model.meshes[mesh].clone() };
            let texture = mesh.material.and_then(|index| model.materials[index].texture);
            let size = texture.map_or(Vec2::ONE, |index| {
                Vec2::new(model.textures[index].width as f32, model.textures[index].height as f32)
            });
            let shift = Vec2::new(offset[0] as f32, -(offset[1] as f32)) / size;
            mesh.uvs.iter_mut().for_each(|uv| *uv += shift);
            model.meshes.push(mesh);
        }
        Ok(node)
    }

    /// A clip that moves nothing of this model keeps its length all the same.
    fn finish(mut self) -> Vec<Track> {
        if let (true, Some(first)) = (self.tracks.is_empty(), self.model.nodes.first()) {
            let times = vec![0.0, self.timing.duration / FRAMES_A_SECOND];
            let values = Values::Scale(vec![first.rest.scale; 2]);
            self.tracks.push(Track::new(0, Interpolation::Step, times, values));
        }
        self.tracks
    }
}

fn shape_keys(tracks: &Tracks, mut visible: bool, timing: Timing) -> Vec<ShapeKey> {
    let shown = tracks.shape_visible.iter().map(|key| (key.time, Some(key.delta), None));
    let shifts = tracks.shape_uv_offset.iter();
    let shifts = shifts
        .map(|key| (key.time, None, Some(key.delta.texels().round().to_array().map(|n| n as i32))));
    let ends = [0.0, timing.duration].map(|frame| (frame, None, None));
    let mut changes: Vec<_> = shown.chain(shifts).chain(ends).collect();
    changes.retain(|change| change.0 <= timing.duration);
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut shape_keys, mut offset) = (Vec::<ShapeKey>::new(), UNSHIFTED);
    for (frame, shows, shifts) in changes {
        (visible, offset) = (shows.unwrap_or(visible), shifts.unwrap_or(offset));
        let time = frame.max(0.0) / FRAMES_A_SECOND;
        shape_keys.pop_if(|key| key.0 == time);
        shape_keys.push((time, visible.then_some(offset)));
    }
    shape_keys
}
