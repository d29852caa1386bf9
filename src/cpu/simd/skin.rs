//! Skins eight vertices at a time.
//!
//! Neighbouring vertices share most of their joints. So each block lists the palette entries that
//! any of its vertices uses, with a weight for every lane, and blending needs no gather.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::Vec3;

use super::interleave::VertexBlock;
use super::lanes::{Vectors, inverse_sqrt, load, toward};
use super::stream::Stream;
use crate::asset::{Asset, AssetMesh, Influences, MorphOffset};
use crate::cpu::reference::LEAST_NORMAL;
use crate::cpu::{PaletteMatrix, SkinnedVertex};
use crate::math::BLOCK;
use crate::program::Character;
use crate::program::encoding::PackedMorph;

/// Blocks go through each stage this many at a time: short loops overlap well, and stay in cache.
const RUN: usize = 4;

#[derive(Default)]
pub(super) struct SkinScratch {
    morphed: Vec<VertexBlock>,
    moved: [VertexBlock; RUN],
}

/// An asset's meshes rearranged for this evaluator.
#[derive(Debug)]
pub(in crate::cpu) struct SkinPlan(Vec<MeshPlan>);

#[derive(Debug, Default)]
struct MeshPlan {
    vertices: Vec<VertexBlock>,
    uses: BlockUses<BLOCK>,
    /// The same for each whole pair of blocks, on a CPU that skins a pair at a time.
    #[cfg(target_arch = "x86_64")]
    pair_uses: BlockUses<{ 2 * BLOCK }>,
    /// For each morph target, the blocks that it moves, with their offsets.
    morphs: Vec<Vec<(u32, VertexBlock)>>,
}

/// The palette entries that each block of `N` vertices uses, with their weights.
#[derive(Debug, Default)]
struct BlockUses<const N: usize> {
    /// For each block, how many of `entries` and `weights` are its own.
    counts: Vec<u8>,
    entries: Vec<u16>,
    weights: Vec<Weights<N>>,
}

/// The weight of one palette entry in each vertex of a block.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Weights<const N: usize>(pub [f32; N]);

impl<const N: usize> BlockUses<N> {
    fn add(&mut self, block: &[Influences]) {
        let first = self.entries.len();
        for (lane, influences) in block.iter().enumerate() {
            for (entry, weight) in influences.iter() {
                let known =
                    self.entries[first..].iter().position(|&known| usize::from(known) == entry);
                let used = known.map_or(self.entries.len(), |known| first + known);
                if used == self.entries.len() {
                    self.entries.push(entry as u16);
                    self.weights.push(Weights([0.0; N]));
                }
                self.weights[used].0[lane] += weight;
            }
        }
        self.counts.push((self.entries.len() - first) as u8);
    }

    /// Those of the blocks from `first` on.
    #[inline(always)]
    fn starting_at(&self, first: usize) -> Uses<'_, N> {
        let count = |counts: &[u8]| counts.iter().map(|&count| usize::from(count)).sum::<usize>();
        let start = if first == 0 { 0 } else { self.entries.len() - count(&self.counts[first..]) };
        Uses(&self.entries[start..], &self.weights[start..self.entries.len()])
    }
}

/// The palette entries of some blocks, with their weights.
#[derive(Clone, Copy)]
struct Uses<'a, const N: usize = BLOCK>(&'a [u16], &'a [Weights<N>]);

impl<const N: usize> Uses<'_, N> {
    #[inline(always)]
    fn take(&mut self, count: usize) -> Self {
        let ((entries, later), (weights, later_weights)) =
            (self.0.split_at(count), self.1.split_at(count));
        *self = Self(later, later_weights);
        Self(entries, weights)
    }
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
        scratch: &mut SkinScratch,
        skinned: &mut [SkinnedVertex],
        past_cache: bool,
    ) {
        for (plan, mesh) in self.0.iter().zip(character.asset.meshes()) {
            let vertices = plan.morph(simd, mesh, character.morphs.targets, &mut scratch.morphed);
            let skinned = &mut skinned[mesh.first_vertex..][..mesh.source.positions.len()];
            let (whole, rest) = skinned.as_chunks_mut::<BLOCK>();
            let mut stream = Stream::new(bytemuck::cast_slice_mut(whole), past_cache);
            // Streaming a quarter of a register at a time loses what wider lanes gain.
            let is_plain = !character.shears && !past_cache;
            let done =
                if is_plain { plan.skin_pairs(simd, palette, vertices, &mut stream) } else { 0 };
            let (vertices, mut uses) = (&vertices[done..], plan.uses.starting_at(done));
            for (blocks, counts) in vertices.chunks(RUN).zip(plan.uses.counts[done..].chunks(RUN)) {
                let moved = &mut scratch.moved;
                match character.shears {
                    true => carry::<S, true>(simd, palette, &mut uses, counts, blocks, moved),
                    false => carry::<S, false>(simd, palette, &mut uses, counts, blocks, moved),
                }
                for block in &scratch.moved[..blocks.len()] {
                    stream.write(normalized(simd, block).interleaved(simd));
                }
            }
            for (lane, vertex) in rest.iter_mut().enumerate() {
                *vertex = normalized(simd, &scratch.moved[(vertices.len() - 1) % RUN]).vertex(lane);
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
        let influences = &influences[mesh.first_vertex..][..vertices.len()];
        influences.chunks(BLOCK).for_each(|block| plan.uses.add(block));
        #[cfg(target_arch = "x86_64")]
        if fearless_simd::Level::new().as_avx512().is_some() {
            influences.chunks_exact(2 * BLOCK).for_each(|pair| plan.pair_uses.add(pair));
            // Vertices that share few joints would make every lane blend all of them.
            if 3 * plan.pair_uses.entries.len() > 2 * plan.uses.entries.len() {
                plan.pair_uses = BlockUses::default();
            }
        }
        let block_of = |offset: &MorphOffset| offset.vertex / BLOCK as u32;
        let gather = |moved: &[MorphOffset]| {
            let mut block = [[Vec3::ZERO; 2]; BLOCK];
            for offset in moved {
                block[offset.vertex as usize % BLOCK] = [offset.position, offset.normal];
            }
            (block_of(&moved[0]), VertexBlock::new(&block))
        };
        for offsets in &mesh.morph_offsets {
            let blocks = offsets.chunk_by(|a, b| block_of(a) == block_of(b));
            plan.morphs.push(blocks.map(gather).collect());
        }
        plan
    }

    /// Skins as many of the first blocks as can go a pair at a time, and returns how many that is.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "needs AVX-512"))]
    fn skin_pairs<S: Simd>(
        &self,
        simd: S,
        palette: &[PaletteMatrix],
        vertices: &[VertexBlock],
        stream: &mut Stream,
    ) -> usize {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.level().as_avx512() {
            let mut uses = self.pair_uses.starting_at(0);
            for (pair, &count) in vertices.as_chunks().0.iter().zip(&self.pair_uses.counts) {
                let Uses(entries, weights) = uses.take(count.into());
                super::skin_wide::skin_pair(avx512, palette, entries, weights, pair, stream);
            }
            return 2 * self.pair_uses.counts.len();
        }
        0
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

/// Moves a run of blocks by their joints, and leaves their normals of any length.
#[inline(always)]
fn carry<S: Simd, const SHEARS: bool>(
    simd: S,
    palette: &[PaletteMatrix],
    uses: &mut Uses,
    counts: &[u8],
    blocks: &[VertexBlock],
    moved: &mut [VertexBlock; RUN],
) {
    for ((block, &count), moved) in blocks.iter().zip(counts).zip(moved) {
        let matrix = blend_matrices(simd, palette, uses.take(count.into()));
        *moved = transform(simd, matrix, block, SHEARS);
    }
}

/// Each vertex's matrix, as its four columns.
#[inline(always)]
fn blend_matrices<S: Simd>(
    simd: S,
    palette: &[PaletteMatrix],
    Uses(entries, weights): Uses,
) -> [Vectors<S>; 4] {
    let rows = |entry: u16| bytemuck::cast_ref::<_, [[f32; 4]; 3]>(&palette[usize::from(entry)]);
    let ([x, y, z], first) = (rows(entries[0]), load(simd, &weights[0].0));
    let mut columns = [Vectors { x: first, y: first, z: first }; 4];
    for (column, sum) in columns.iter_mut().enumerate() {
        *sum = Vectors { x: first * x[column], y: first * y[column], z: first * z[column] };
    }
    for (&entry, weights) in entries[1..].iter().zip(&weights[1..]) {
        let ([x, y, z], weights) = (rows(entry), load(simd, &weights.0));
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
) -> VertexBlock {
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
    VertexBlock([position.to_planes(), normal.to_planes()])
}

#[inline(always)]
fn normalized<S: Simd>(simd: S, block: &VertexBlock) -> VertexBlock {
    let (normal, zero) = (Vectors::load(simd, &block.0[1]), f32x8::splat(simd, 0.0));
    let length_squared = normal.dot(normal);
    let usable = length_squared.simd_gt(LEAST_NORMAL);
    let mut unit = normal.scaled(inverse_sqrt(length_squared));
    if !usable.all_true() {
        std::hint::cold_path();
        unit.x = usable.select(unit.x, zero);
        unit.y = usable.select(unit.y, zero + 1.0);
        unit.z = usable.select(unit.z, zero);
    }
    VertexBlock([block.0[0], unit.to_planes()])
}
