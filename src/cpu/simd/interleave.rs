//! Between vertices one after another and vertices in planes.

use fearless_simd::Simd;
use glam::Vec3;

use super::lanes::Plane;
use crate::cpu::SkinnedVertex;
use crate::math::BLOCK;

/// The positions of a block of vertices, then their normals.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub(super) struct VertexBlock(pub [[Plane; 3]; 2]);

impl VertexBlock {
    pub fn new(vertices: &[[Vec3; 2]]) -> Self {
        let plane = |vector: usize, axis: usize| {
            std::array::from_fn(|lane| {
                vertices.get(lane).map_or(0.0, |vertex| vertex[vector][axis])
            })
        };
        Self([0, 1].map(|vector| [0, 1, 2].map(|axis| plane(vector, axis))))
    }

    pub fn vertex(&self, lane: usize) -> SkinnedVertex {
        let [position, normal] =
            self.0.each_ref().map(|[x, y, z]| Vec3::new(x[lane], y[lane], z[lane]));
        SkinnedVertex { position, normal }
    }

    /// The numbers of its vertices, one vertex after another.
    #[inline(always)]
    pub fn interleaved<S: Simd>(&self, simd: S) -> [[f32; 4]; 12] {
        match simd.level() {
            #[cfg(target_arch = "x86_64")]
            level if let Some(avx2) = level.as_avx2() => transpose(avx2, self),
            _ => bytemuck::cast(std::array::from_fn::<_, BLOCK, _>(|lane| self.vertex(lane))),
        }
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    // Portable shuffles cross the halves of a register, which takes twice the instructions.
    #[inline(always)]
    fn transpose(avx2: Avx2, block: &VertexBlock) -> [[f32; 4]; 12] {
        use std::arch::x86_64::*;

        let [a, b, c, d, e, f]: [__m256; 6] = bytemuck::cast(block.0);
        let low = [_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d), _mm256_unpacklo_ps(e, f)];
        let high = [_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d), _mm256_unpackhi_ps(e, f)];
        let mut quads = [[0.0; 4]; 12];
        // Each half of a register holds a pair of numbers from each of two vertices.
        for (pair, [ab, cd, ef]) in [low, high].into_iter().enumerate() {
            let in_order = [
                _mm256_shuffle_ps::<0x44>(ab, cd),
                _mm256_blend_ps::<0xcc>(ef, ab),
                _mm256_shuffle_ps::<0xee>(cd, ef),
            ];
            for (index, halves) in (3 * pair..).zip(in_order) {
                quads[index] = bytemuck::cast(_mm256_castps256_ps128(halves));
                quads[index + 6] = bytemuck::cast(_mm256_extractf128_ps::<1>(halves));
            }
        }
        quads
    }
);
