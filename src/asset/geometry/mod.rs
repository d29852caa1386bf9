//! Meshes packed for skinning: vertices bound to palette entries, and their morph targets.

mod stored;

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::palette::Hull;
use super::shared::{Content, Digest};
use super::{Mesh, Model};
use crate::error::Diagnostic;
use crate::limits;
use crate::math::Bounds;

/// The sum of a vertex's stored weights.
pub(crate) const FULL_WEIGHT: u16 = u16::MAX;

/// One mesh of an [`Asset`](super::Asset).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AssetMesh {
    /// What the model gave, with unit normals, and without its influences and morph targets.
    pub source: Mesh,
    /// Where its vertices start among a character's skinned vertices.
    pub first_vertex: usize,
    /// The bit of `hidden_parts` that hides it.
    pub part: u8,
    /// For a rigid mesh, the index in the palette of the one matrix that places it. A skinned mesh
    /// has [`Asset::skin_palette`](super::Asset::skin_palette).
    pub palette_entry: Option<u32>,
    /// Its morph targets, among the asset's.
    pub(crate) morphs: Range<usize>,
    /// For each of its morph targets, the vertices that the target moves, in order.
    pub(crate) morph_offsets: Vec<Vec<MorphOffset>>,
}

/// What a morph target adds to one vertex at weight 1.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MorphOffset {
    /// An index into its mesh's vertices.
    pub vertex: u32,
    pub position: Vec3,
    pub normal: Vec3,
}

/// A morph target of an [`Asset`](super::Asset), shared by the primitives of one node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AssetMorph {
    /// May be empty, or shared with other nodes' targets.
    pub name: String,
    /// The node whose meshes it moves.
    pub node: usize,
    /// Its index among those meshes' targets.
    pub index: usize,
    /// Its weight when nothing sets one.
    pub rest_weight: f32,
    /// The most that it moves a vertex along any axis, at weight 1.
    pub(crate) extent: f32,
}

/// The palette entries that move one vertex, heaviest first. Unused slots have no weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Influences {
    pub entries: [u16; limits::INFLUENCES],
    pub weights: [u16; limits::INFLUENCES],
}

impl Influences {
    fn rigid(entry: u32) -> Self {
        Self::heaviest(&mut [(entry, 1.0)])
    }

    /// Keeps the heaviest of at least one, and quantises them so that they sum to exactly 1.
    fn heaviest(candidates: &mut [(u32, f64)]) -> Self {
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
        let kept = &candidates[..candidates.len().min(limits::INFLUENCES)];
        let total: f64 = kept.iter().map(|(_, weight)| weight).sum();
        let mut packed = Self::default();
        for (slot, &(entry, weight)) in kept.iter().enumerate() {
            packed.entries[slot] = entry as u16;
            packed.weights[slot] = (weight / total * f64::from(FULL_WEIGHT)).round() as u16;
        }
        packed.weights[0] = FULL_WEIGHT - packed.weights[1..].iter().sum::<u16>();
        packed
    }

    /// Each entry that has weight, with its weight.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f32)> {
        let weighted = self.entries.into_iter().zip(self.weights).filter(|&(_, weight)| weight > 0);
        weighted.map(|(entry, weight)| (entry.into(), f32::from(weight) / f32::from(FULL_WEIGHT)))
    }
}

/// How a mesh's vertices find their palette entries.
#[derive(Clone, Copy, Debug)]
pub(super) enum MeshBinding<'a> {
    Rigid(u32),
    /// The entry of each joint of its skin.
    Skinned(&'a [u32]),
}

/// Every mesh of an asset.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Geometry {
    pub meshes: Vec<AssetMesh>,
    pub morphs: Vec<AssetMorph>,
    /// One for each vertex, mesh after mesh.
    pub influences: Vec<Influences>,
}

impl Content for Geometry {
    fn digest(&self, digest: &mut Digest) {
        for AssetMesh { source, morph_offsets, .. } in &self.meshes {
            digest.add(&source.positions);
            digest.add(&source.normals);
            digest.add(&source.tangents);
            digest.add(&source.uvs);
            digest.add(&source.second_uvs);
            digest.add(&source.colors);
            digest.add(&source.indices);
            morph_offsets.iter().for_each(|offsets| digest.add(offsets));
        }
        digest.add(&self.influences);
    }
}

impl Geometry {
    /// Makes room for the morph targets of each node: as many as its richest primitive has.
    pub(crate) fn with_morphs_of(model: &Model) -> Self {
        let mut richest: HashMap<usize, &Mesh> = HashMap::new();
        for mesh in &model.meshes {
            let best = richest.entry(mesh.node).or_insert(mesh);
            if mesh.morph_targets.len() > best.morph_targets.len() {
                *best = mesh;
            }
        }
        let mut morphs = Vec::new();
        for (node, mesh) in richest {
            morphs.extend(mesh.morph_targets.iter().enumerate().map(|(index, target)| {
                AssetMorph {
                    name: target.name.clone(),
                    node,
                    index,
                    rest_weight: target.rest_weight,
                    extent: 0.0,
                }
            }));
        }
        morphs.sort_by_key(|morph| (morph.node, morph.index));
        Self { morphs, ..Self::default() }
    }

    pub fn find_morph(&self, node: usize, index: usize) -> Option<usize> {
        self.morphs.binary_search_by_key(&(node, index), |morph| (morph.node, morph.index)).ok()
    }

    pub(super) fn add(
        &mut self,
        mut mesh: Mesh,
        binding: MeshBinding,
        part: u8,
        warnings: &mut Vec<Diagnostic>,
    ) {
        let first_vertex = self.influences.len();
        match binding {
            MeshBinding::Skinned(entries) => self.add_influences(&mesh, entries, warnings),
            MeshBinding::Rigid(entry) => {
                self.influences
                    .resize(first_vertex + mesh.positions.len(), Influences::rigid(entry));
            }
        }
        mesh.influences = Vec::new();
        mend_normals(&mut mesh);

        let targets = std::mem::take(&mut mesh.morph_targets);
        let first_morph = self.find_morph(mesh.node, 0).unwrap_or(0);
        let morphs = first_morph..first_morph + targets.len();
        let mut morph_offsets = Vec::new();
        for (target, morph) in targets.iter().zip(&mut self.morphs[morphs.clone()]) {
            let extents = target.positions.iter().map(|offset| offset.abs().max_element());
            morph.extent = extents.fold(morph.extent, f32::max);
            let offset = |vertex: usize| MorphOffset {
                vertex: vertex as u32,
                position: target.positions.get(vertex).copied().unwrap_or_default(),
                normal: target.normals.get(vertex).copied().unwrap_or_default(),
            };
            let given = target.positions.len().max(target.normals.len()).min(mesh.positions.len());
            let moves = |it: &MorphOffset| it.position != Vec3::ZERO || it.normal != Vec3::ZERO;
            morph_offsets.push((0..given).map(offset).filter(moves).collect());
        }
        let palette_entry = match binding {
            MeshBinding::Rigid(entry) => Some(entry),
            MeshBinding::Skinned(_) => None,
        };
        self.meshes.push(AssetMesh {
            source: mesh,
            first_vertex,
            part,
            palette_entry,
            morphs,
            morph_offsets,
        });
    }

    fn add_influences(&mut self, mesh: &Mesh, entries: &[u32], warnings: &mut Vec<Diagnostic>) {
        let (mut weightless, mut crowded) = (0, 0);
        let mut candidates = Vec::new();
        for vertex in 0..mesh.positions.len() {
            let given = mesh.influences_of(vertex);
            let weighted = given.iter().filter(|(_, weight)| weight.is_finite() && *weight > 0.0);
            candidates.clear();
            candidates.extend(
                weighted.map(|&(joint, weight)| (entries[usize::from(joint)], f64::from(weight))),
            );
            if candidates.is_empty() {
                weightless += 1;
                candidates
                    .push((*entries.get(usize::from(given[0].0)).unwrap_or(&entries[0]), 1.0));
            }
            crowded += usize::from(candidates.len() > limits::INFLUENCES);
            self.influences.push(Influences::heaviest(&mut candidates));
        }
        let place = format!("node {}, primitive {}", mesh.node, mesh.primitive);
        if weightless > 0 {
            let cause = format!(
                "{weightless} vertices have only zero or NaN weights; each follows its first joint"
            );
            warnings.push(Diagnostic::new(&place, cause));
        }
        if crowded > 0 {
            let limit = limits::INFLUENCES;
            let cause = format!(
                "{crowded} vertices have more than {limit} influences; the heaviest {limit} are kept"
            );
            warnings.push(Diagnostic::new(place, cause));
        }
    }

    /// The box around each palette entry's vertices.
    pub(super) fn hulls(&self, entries: usize) -> Vec<Hull> {
        let mut boxes = vec![(Bounds::EMPTY, false); entries];
        if self.influences.is_empty() {
            boxes[0].0 = Bounds::around([Vec3::ZERO]);
        }
        for mesh in &self.meshes {
            for (&position, influences) in
                mesh.source.positions.iter().zip(&self.influences[mesh.first_vertex..])
            {
                for (entry, _) in influences.iter() {
                    let (bounds, morphs) = boxes[entry];
                    boxes[entry] = (bounds.with(position), morphs || !mesh.morphs.is_empty());
                }
            }
        }
        boxes.into_iter().map(|(bounds, morphs)| Hull::new(bounds, morphs)).collect()
    }
}

/// Makes every normal a unit vector, taking missing and zero ones from the triangles around them.
fn mend_normals(mesh: &mut Mesh) {
    let mut from_faces = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in mesh.indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| mesh.positions[index as usize]);
        let weighted_by_area = (b - a).cross(c - a);
        triangle.iter().for_each(|&index| from_faces[index as usize] += weighted_by_area);
    }
    mesh.normals.resize(mesh.positions.len(), Vec3::ZERO);
    for (normal, fallback) in mesh.normals.iter_mut().zip(from_faces) {
        *normal = normal.try_normalize().or(fallback.try_normalize()).unwrap_or(Vec3::Y);
    }
}
