//! Skins eight vertices at a time.
//!
//! Neighbouring vertices share most of their joints. So each block lists the palette entries that
//! any of its vertices uses, with a weight for every lane, and blending needs no gather.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8};
use glam::Vec3;

use super::lanes::{Plane, Vectors, load, toward};
use crate::asset::{Asset, AssetMesh, Influences};
use crate::cpu::reference::LEAST_NORMAL;
use crate::cpu::{PaletteMatrix, SkinnedVertex};
use crate::math::BLOCK;
use crate::program::Character;
use crate::program::encoding::PackedMorph;

/// The positions of a block of vertices, then their normals.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub(super) struct VertexBlock([[Plane; 3]; 2]);

/// An asset's meshes rearranged for this evaluator.
#[derive(Debug)]
pub(in crate::cpu) struct SkinPlan(Vec<MeshPlan>);

#[derive(Debug, Default)]
struct MeshPlan {
    vertices: Vec<VertexBlock>,
    /// For each block, its share of `entries` and `weights`.
    uses: Vec<Range<u32>>,
    entries: Vec<u16>,
    weights: Vec<Plane>,
    /// For each morph target, the blocks that it moves, with their offsets.
    morphs: Vec<Vec<(u32, VertexBlock)>>,
}

impl SkinPlan {
    pub fn new(asset: &Asset) -> Self {
        Self(
            asset
                .meshes()
                .iter()
                .map(|mesh| MeshPlan::new(mesh, &asset.geometry.influences))
                .collect(),
        )
    }

    #[inline(always)]
    pub(super) fn skin<S: Simd>(
        &self,
        simd: S,
        character: &Character,
        palette: &[PaletteMatrix],
        morphed: &mut Vec<VertexBlock>,
        skinned: &mut [SkinnedVertex],
    ) {
        for (plan, mesh) in self.0.iter().zip(character.asset.meshes()) {
            let vertices = plan.morph(simd, mesh, character.morphs.targets, morphed);
            let skinned =
                skinned[mesh.first_vertex..][..mesh.source.positions.len()].chunks_mut(BLOCK);
            for ((block, uses), skinned) in vertices.iter().zip(&plan.uses).zip(skinned) {
                let uses = uses.start as usize..uses.end as usize;
                let matrix =
                    blend_matrices(simd, palette, &plan.entries[uses.clone()], &plan.weights[uses]);
                let result = transform(simd, matrix, block, character.shears);
                match <&mut [SkinnedVertex; BLOCK]>::try_from(&mut *skinned) {
                    Ok(whole) => *whole = result,
                    Err(_) => skinned.copy_from_slice(&result[..skinned.len()]),
                }
            }
        }
    }
}

impl MeshPlan {
    fn new(mesh: &AssetMesh, influences: &[Influences]) -> Self {
        let source = &mesh.source;
        let vertices: Vec<[Vec3; 2]> = source
            .positions
            .iter()
            .zip(&source.normals)
            .map(|(&position, &normal)| [position, normal])
            .collect();
        let mut plan = Self {
            vertices: vertices.chunks(BLOCK).map(VertexBlock::new).collect(),
            ..Self::default()
        };
        for block in influences[mesh.first_vertex..][..vertices.len()].chunks(BLOCK) {
            plan.add_uses(block);
        }
        for offsets in mesh.morph_offsets.chunks(vertices.len().max(1)) {
            let moved = (0..)
                .zip(offsets.chunks(BLOCK))
                .filter(|(_, block)| block.iter().any(|&offset| offset != [Vec3::ZERO; 2]));
            plan.morphs
                .push(moved.map(|(number, block)| (number, VertexBlock::new(block))).collect());
        }
        plan
    }

    fn add_uses(&mut self, block: &[Influences]) {
        let first = self.entries.len();
        for (lane, influences) in block.iter().enumerate() {
            for (entry, weight) in influences.iter() {
                let known =
                    self.entries[first..].iter().position(|&known| usize::from(known) == entry);
                let used = known.map_or(self.entries.len(), |known| first + known);
                if used == self.entries.len() {
                    self.entries.push(entry as u16);
                    self.weights.push([0.0; BLOCK]);
                }
                self.weights[used][lane] += weight;
            }
        }
        self.uses.push(first as u32..self.entries.len() as u32);
    }

    /// The mesh's vertices with its active targets applied, in `morphed` if it has any.
    #[inline(always)]
    fn morph<'a, S: Simd>(
        &'a self,
        simd: S,
        mesh: &AssetMesh,
        active: &[PackedMorph],
        morphed: &'a mut Vec<VertexBlock>,
    ) -> &'a [VertexBlock] {
        morphed.clear();
        for active in active {
            let Some(moved) =
                self.morphs.get((active.morph as usize).wrapping_sub(mesh.morphs.start))
            else {
                continue;
            };
            if morphed.is_empty() {
                morphed.extend_from_slice(&self.vertices);
            }
            for (number, offsets) in moved {
                for (plane, offsets) in morphed[*number as usize]
                    .0
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(offsets.0.as_flattened())
                {
                    *plane = load(simd, offsets).mul_add(active.weight, load(simd, plane)).into();
                }
            }
        }
        if morphed.is_empty() { &self.vertices } else { morphed }
    }
}

impl VertexBlock {
    fn new(vertices: &[[Vec3; 2]]) -> Self {
        let plane = |vector: usize, axis: usize| {
            std::array::from_fn(|lane| {
                vertices.get(lane).map_or(0.0, |vertex| vertex[vector][axis])
            })
        };
        Self([0, 1].map(|vector| [0, 1, 2].map(|axis| plane(vector, axis))))
    }
}

/// Each vertex's matrix, as its four columns.
#[inline(always)]
fn blend_matrices<S: Simd>(
    simd: S,
    palette: &[PaletteMatrix],
    entries: &[u16],
    weights: &[Plane],
) -> [Vectors<S>; 4] {
    let zero = f32x8::splat(simd, 0.0);
    let mut columns = [Vectors { x: zero, y: zero, z: zero }; 4];
    for (&entry, weights) in entries.iter().zip(weights) {
        let ([x, y, z], weights) = (
            bytemuck::cast_ref::<_, [[f32; 4]; 3]>(&palette[usize::from(entry)]),
            load(simd, weights),
        );
        for (column, sum) in columns.iter_mut().enumerate() {
            *sum = Vectors {
                x: weights.mul_add(x[column], sum.x),
                y: weights.mul_add(y[column], sum.y),
                z: weights.mul_add(z[column], sum.z),
            };
        }
    }
    columns
}

#[inline(always)]
fn transform<S: Simd>(
    simd: S,
    [x, y, z, origin]: [Vectors<S>; 4],
    block: &VertexBlock,
    shears: bool,
) -> [SkinnedVertex; BLOCK] {
    let point = Vectors::load(simd, &block.0[0]);
    let position = origin.add_scaled(x, point.x).add_scaled(y, point.y).add_scaled(z, point.z);
    let along = Vectors::load(simd, &block.0[1]);
    let normal = if shears {
        let across = y.cross(z);
        let turned =
            across.scaled(along.x).add_scaled(z.cross(x), along.y).add_scaled(x.cross(y), along.z);
        // Adding zero clears the sign of a determinant of -0.
        turned.scaled(toward(f32x8::splat(simd, 1.0), across.dot(x) + 0.0))
    } else {
        x.scaled(along.x).add_scaled(y, along.y).add_scaled(z, along.z)
    };
    let length_squared = normal.dot(normal);
    let usable = length_squared.simd_gt(LEAST_NORMAL);
    let normal =
        normal.scaled(usable.select(length_squared.sqrt().recip(), f32x8::splat(simd, 0.0)));
    let up = usable.select(normal.y, f32x8::splat(simd, 1.0));

    let (px, py, pz) = (position.x.split(), position.y.split(), position.z.split());
    let (nx, ny, nz) = (normal.x.split(), up.split(), normal.z.split());
    bytemuck::cast([
        interleave([px.0, py.0, pz.0, nx.0, ny.0, nz.0]),
        interleave([px.1, py.1, pz.1, nx.1, ny.1, nz.1]),
    ])
}

/// From six planes of four vertices to four vertices of six numbers.
#[inline(always)]
fn interleave<S: Simd>([a, b, c, d, e, f]: [f32x4<S>; 6]) -> [[f32; 4]; 6] {
    let (low, high) =
        ([a.zip_low(b), c.zip_low(d), e.zip_low(f)], [a.zip_high(b), c.zip_high(d), e.zip_high(f)]);
    let mut result = [[0.0; 4]; 6];
    for (half, [ab, cd, ef]) in [low, high].into_iter().enumerate() {
        result[3 * half] = [ab[0], ab[1], cd[0], cd[1]];
        result[3 * half + 1] = [ef[0], ef[1], ab[2], ab[3]];
        result[3 * half + 2] = [cd[2], cd[3], ef[2], ef[3]];
    }
    result
}
