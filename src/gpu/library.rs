//! A frame's assets on the device.
//!
//! Their words are joined as they are. Their geometry is laid out in planes of 16-byte quads, so
//! that neighbouring threads make wide loads of neighbouring memory.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::memory::Memory;
use crate::asset::{Asset, AssetMesh, Influences, JointDetail, Rig};
use crate::error::Result;

type Quad = [u32; 4];

/// Where an asset's tables start. The headers of all assets come first in the geometry.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct AssetHeader {
    pub words: u32,
    pub masks: u32,
    pub blocks: u32,
    pub palette_len: u32,
    pub posed_joints: [u32; 3],
    pub joints: u32,
    /// Planes of translation with parent, rotation, and scale.
    pub rest: u32,
    /// A plane of each entry's joint at each detail, then three planes of rows for each detail.
    pub bindings: u32,
    /// Planes of centre with whether it morphs, and half size.
    pub hulls: u32,
    _unused: u32,
    /// Planes of position with mesh, normal with the address of more influences, and four influences.
    vertices: u32,
    vertex_count: u32,
    /// For each mesh: first morph target, their count, vertex 0's offsets, and its vertex count.
    meshes: u32,
    _unused_too: u32,
}

#[derive(Debug)]
pub(super) struct Library {
    ids: Vec<u64>,
    /// The longest chain of joints in each asset.
    pub depths: Vec<u32>,
    pub words: wgpu::Buffer,
    pub geometry: wgpu::Buffer,
}

impl Library {
    pub fn new(memory: &Memory, assets: &[Arc<Asset>]) -> Result<Self> {
        let header_quads = size_of::<AssetHeader>() / size_of::<Quad>();
        let (mut words, mut geometry) =
            (Vec::new(), Packer(vec![[0; 4]; assets.len() * header_quads]));
        for (index, asset) in assets.iter().enumerate() {
            let header = geometry.asset(asset, words.len() as u32);
            geometry.0[index * header_quads..][..header_quads]
                .copy_from_slice(bytemuck::cast_slice(&[header]));
            words.extend_from_slice(&asset.words);
        }
        let upload = |label, bytes: &[u8]| memory.filled(label, bytes.len() as u64, bytes);
        Ok(Self {
            ids: assets.iter().map(|asset| asset.id).collect(),
            depths: assets.iter().map(|asset| depth(asset.rig())).collect(),
            words: upload("throng clips", bytemuck::cast_slice(&words))?,
            geometry: upload("throng geometry", bytemuck::cast_slice(&geometry.0))?,
        })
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

/// Four influences from `first` on, each an entry under a weight.
fn influence_quad(influences: &Influences, first: usize) -> Quad {
    std::array::from_fn(|slot| {
        let weight = influences.weights[first + slot];
        // An unused slot names an entry that is being loaded anyway.
        u32::from(influences.entries[if weight > 0 { first + slot } else { 0 }])
            | u32::from(weight) << 16
    })
}

struct Packer(Vec<Quad>);

impl Packer {
    /// Appends quads, and returns where they start.
    fn plane(&mut self, quads: impl IntoIterator<Item = Quad>) -> u32 {
        let start = self.0.len();
        self.0.extend(quads);
        start as u32
    }

    fn asset(&mut self, asset: &Asset, words: u32) -> AssetHeader {
        let rig = asset.rig();
        let parent = |joint| rig.parent(joint).map_or(u32::MAX, |parent| parent.0.into());
        let rest =
            self.plane(rig.joints().map(|joint| quad(rig.rest(joint).translation, parent(joint))));
        self.plane(rig.rest.iter().map(|local| local.rotation.to_array().map(f32::to_bits)));
        self.plane(rig.rest.iter().map(|local| quad(local.scale, 0)));

        let joints =
            |entry: usize| [0, 1, 2, 2].map(|detail| asset.bindings[detail][entry].joint.0.into());
        let bindings = self.plane((0..asset.palette_len()).map(joints));
        for (at_detail, row) in
            asset.bindings.iter().flat_map(|at_detail| [0, 1, 2].map(|row| (at_detail, row)))
        {
            self.plane(
                at_detail.iter().map(|binding| binding.rows[row].to_array().map(f32::to_bits)),
            );
        }
        let hulls = self.plane(
            asset.hulls.iter().map(|hull| quad(hull.center, f32::from(hull.morphs).to_bits())),
        );
        self.plane(asset.hulls.iter().map(|hull| quad(hull.half_size, 0)));

        let meshes: Vec<Quad> = asset.meshes().iter().map(|mesh| self.morphs(mesh)).collect();
        AssetHeader {
            words,
            masks: words + asset.masks.start as u32,
            blocks: rig.blocks() as u32,
            palette_len: asset.palette_len() as u32,
            posed_joints: JointDetail::ALL.map(|detail| rig.posed_joints(detail) as u32),
            joints: rig.len() as u32,
            rest,
            bindings,
            hulls,
            meshes: self.plane(meshes),
            vertices: self.vertices(asset),
            vertex_count: asset.vertex_count() as u32,
            ..AssetHeader::default()
        }
    }

    /// Appends a mesh's morph offsets, and returns its quad.
    fn morphs(&mut self, mesh: &AssetMesh) -> Quad {
        let offsets =
            self.plane(mesh.morph_offsets.as_flattened().iter().map(|&offset| quad(offset, 0)));
        let first_offsets = offsets.wrapping_sub(2 * mesh.first_vertex as u32);
        [
            mesh.morphs.start as u32,
            mesh.morphs.len() as u32,
            first_offsets,
            mesh.source.positions.len() as u32,
        ]
    }

    fn vertices(&mut self, asset: &Asset) -> u32 {
        let influences = &asset.geometry.influences;
        let more = |influences: &Influences| {
            if influences.weights[4] > 0 { self.plane([influence_quad(influences, 4)]) } else { 0 }
        };
        let more: Vec<u32> = influences.iter().map(more).collect();
        let meshes = (0..).zip(asset.meshes());
        let start = self.plane(meshes.flat_map(|(index, mesh)| {
            mesh.source.positions.iter().map(move |&position| quad(position, index))
        }));
        let normals = asset.meshes().iter().flat_map(|mesh| &mesh.source.normals);
        self.plane(normals.zip(more).map(|(&normal, more)| quad(normal, more)));
        self.plane(influences.iter().map(|influences| influence_quad(influences, 0)));
        start
    }
}
