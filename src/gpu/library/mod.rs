//! A frame's assets on the device.
//!
//! Clips' keys have a buffer of their own. All else is in the geometry buffer, in planes of 16-byte
//! quads, so that neighbouring threads make wide loads of neighbouring memory.

pub(super) mod clips;
mod morphs;
mod strides;
mod vertices;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::memory::Memory;
use crate::asset::{Asset, JointDetail, Rig};
use crate::error::Result;
use crate::math::BLOCK;

type Quad = [u32; 4];

/// Where an asset's tables start. The headers of all assets come first in the geometry.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct AssetHeader {
    /// Two quads for each leg of each set.
    pub legs: u32,
    /// For each mask, a float for each of `padded_joints`.
    pub masks: u32,
    pub padded_joints: u32,
    pub palette_len: u32,
    pub posed_joints: [u32; 3],
    pub joints: u32,
    /// Planes of translation with parent, rotation, and scale.
    pub rest: u32,
    /// For each detail, a plane of each entry's joint, then three planes of its offset's rows.
    pub bindings: u32,
    /// Planes of centre with whether it morphs, and half size.
    pub hulls: u32,
    /// For each clip, a channel for each joint.
    pub channels: u32,
    /// Planes of position with mesh, normal with the address of more influences, and four influences.
    pub vertices: u32,
    pub vertex_count: u32,
    /// For each mesh, the quad that finds its morph targets.
    pub meshes: u32,
    pub most_legs: u32,
}

#[derive(Debug)]
pub(super) struct Library {
    ids: Vec<u64>,
    /// The longest chain of joints in each asset.
    pub depths: Vec<u32>,
    /// Where each asset's strides are in the geometry.
    pub strides: Vec<u32>,
    pub keys: wgpu::Buffer,
    pub geometry: wgpu::Buffer,
}

impl Library {
    pub fn new(memory: &Memory, assets: &[Arc<Asset>]) -> Result<Self> {
        let header_quads = size_of::<AssetHeader>() / size_of::<Quad>();
        let mut geometry = Geometry(vec![[0; 4]; assets.len() * header_quads]);
        let (mut keys, mut strides) = (Vec::new(), Vec::new());
        for (index, asset) in assets.iter().enumerate() {
            let header = geometry.add_asset(asset, &mut keys);
            strides.push(strides::add(&mut geometry, asset, &header));
            geometry.0[index * header_quads..][..header_quads]
                .copy_from_slice(bytemuck::cast_slice(&[header]));
        }
        let upload = |label, bytes: &[u8]| memory.filled(label, bytes.len() as u64, bytes);
        Ok(Self {
            ids: assets.iter().map(|asset| asset.id).collect(),
            depths: assets.iter().map(|asset| depth(asset.rig())).collect(),
            strides,
            keys: upload("throng clips", bytemuck::cast_slice(&keys))?,
            geometry: upload("throng geometry", bytemuck::cast_slice(&geometry.0))?,
        })
    }

    /// Whether `assets` are its own, followed by any others.
    pub fn is_start_of(&self, assets: &[Arc<Asset>]) -> bool {
        assets.get(..self.ids.len()).is_some_and(|first| self.holds(first))
    }

    pub fn holds(&self, assets: &[Arc<Asset>]) -> bool {
        assets.iter().map(|asset| &asset.id).eq(&self.ids)
    }
}

fn depth(rig: &Rig) -> u32 {
    let mut depths: Vec<u32> = Vec::new();
    for parent in &rig.parents {
        depths.push(1 + parent.map_or(0, |parent| depths[parent.index()]));
    }
    depths.into_iter().max().unwrap_or(1)
}

fn quad(vector: impl Into<Vec3>, last: u32) -> Quad {
    let [x, y, z] = vector.into().to_array().map(f32::to_bits);
    [x, y, z, last]
}

/// The contents of the geometry buffer.
struct Geometry(Vec<Quad>);

impl Geometry {
    /// Appends quads, and returns where they start.
    fn add(&mut self, quads: impl IntoIterator<Item = Quad>) -> u32 {
        let start = self.0.len();
        self.0.extend(quads);
        start as u32
    }

    /// Appends words, four to a quad, and returns where they start.
    fn add_words(&mut self, words: &[u32]) -> u32 {
        let padded = |four: &[u32]| std::array::from_fn(|at| four.get(at).copied().unwrap_or(0));
        self.add(words.chunks(4).map(padded))
    }

    fn add_asset(&mut self, asset: &Asset, keys: &mut Vec<clips::Key>) -> AssetHeader {
        let rig = asset.rig();
        let meshes: Vec<Quad> = asset.meshes().iter().map(|mesh| morphs::add(self, mesh)).collect();
        AssetHeader {
            legs: self.add_words(&asset.words[..asset.masks.start]),
            masks: self.add_words(&asset.words[asset.masks.clone()]),
            padded_joints: (rig.blocks() * BLOCK) as u32,
            palette_len: asset.palette_len() as u32,
            posed_joints: JointDetail::ALL.map(|detail| rig.posed_joints(detail) as u32),
            joints: rig.len() as u32,
            rest: self.add_rest_pose(rig),
            bindings: self.add_bindings(asset),
            hulls: self.add_hulls(asset),
            channels: clips::add(self, keys, asset),
            vertices: vertices::add(self, asset),
            vertex_count: asset.vertex_count() as u32,
            meshes: self.add(meshes),
            most_legs: asset.legs.iter().map(|legs| legs.count as u32).max().unwrap_or(0),
        }
    }

    fn add_rest_pose(&mut self, rig: &Rig) -> u32 {
        let parent = |joint| rig.parent(joint).map_or(u32::MAX, |parent| parent.0.into());
        let start =
            self.add(rig.joints().map(|joint| quad(rig.rest(joint).translation, parent(joint))));
        self.add(rig.rest.iter().map(|local| local.rotation.to_array().map(f32::to_bits)));
        self.add(rig.rest.iter().map(|local| quad(local.scale, 0)));
        start
    }

    fn add_bindings(&mut self, asset: &Asset) -> u32 {
        let start = self.0.len() as u32;
        for bindings in &asset.bindings {
            self.add(bindings.iter().map(|binding| [binding.joint.0.into(), 0, 0, 0]));
            for row in 0..3 {
                self.add(bindings.iter().map(|it| it.rows[row].to_array().map(f32::to_bits)));
            }
        }
        start
    }

    fn add_hulls(&mut self, asset: &Asset) -> u32 {
        let hulls = asset.hulls.iter();
        let start =
            self.add(hulls.clone().map(|hull| quad(hull.center, f32::from(hull.morphs).to_bits())));
        self.add(hulls.map(|hull| quad(hull.half_size, 0)));
        start
    }
}
