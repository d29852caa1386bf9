//! Skins sixteen vertices at a time, on CPUs with AVX-512.
//!
//! Its 32 registers hold a block's blended matrices and its results at once, so one pass does what
//! takes [`skin`](super::skin) two.

use std::arch::x86_64::*;

use bytemuck::cast;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use super::interleave::VertexBlock;
use super::skin::Weights;
use super::stream::Stream;
use crate::cpu::PaletteMatrix;
use crate::cpu::reference::LEAST_NORMAL;

/// The lanes that interleave the first eight of two vectors, and then the last eight.
const PAIRS: [[u32; 16]; 2] = {
    let mut lanes = [[0; 16]; 2];
    let mut lane = 0;
    while lane < 32 {
        lanes[lane / 16][lane % 16] = (lane / 2 + lane % 2 * 16) as u32;
        lane += 1;
    }
    lanes
};

/// For each third of eight vertices' 48 numbers, where each is among three interleaved pairs of
/// components, and which come from the last pair.
const THIRDS: [([u32; 16], u16); 3] = {
    let mut thirds = [([0; 16], 0); 3];
    let mut number = 0;
    while number < 48 {
        let (vertex, pair) = (number / 6, number % 6 / 2);
        thirds[number / 16].0[number % 16] = (2 * vertex + number % 2 + pair % 2 * 16) as u32;
        thirds[number / 16].1 |= (pair as u16 / 2) << (number % 16);
        number += 1;
    }
    thirds
};

fearless_simd::kernel!(
    /// Skins two blocks, which do not shear, by the palette `entries` that they use.
    #[inline(always)]
    pub(super) fn skin_pair(
        avx512: Avx512,
        palette: &[PaletteMatrix],
        entries: &[u16],
        weights: &[Weights<16>],
        blocks: &[VertexBlock; 2],
        stream: &mut Stream<'_>,
    ) {
        let numbers = |entry: u16| bytemuck::cast_ref::<_, [f32; 12]>(&palette[usize::from(entry)]);
        let load = |weights: &Weights<16>| __m512::from(f32x16::load_array_ref(avx512, &weights.0));
        let mut matrix = [load(&weights[0]); 12];
        for (sum, &number) in matrix.iter_mut().zip(numbers(entries[0])) {
            *sum = _mm512_mul_ps(*sum, _mm512_set1_ps(number));
        }
        for (&entry, weights) in entries[1..].iter().zip(&weights[1..]) {
            for (sum, &number) in matrix.iter_mut().zip(numbers(entry)) {
                *sum = _mm512_fmadd_ps(load(weights), _mm512_set1_ps(number), *sum);
            }
        }

        let plane = |vector: usize, axis: usize| {
            let low = _mm512_castps256_ps512(cast(blocks[0].0[vector][axis]));
            _mm512_insertf32x8::<1>(low, cast(blocks[1].0[vector][axis]))
        };
        let mut moved = [_mm512_setzero_ps(); 6];
        for (axis, &[x, y, z, origin]) in matrix.as_chunks().0.iter().enumerate() {
            let firsts = [_mm512_fmadd_ps(x, plane(0, 0), origin), _mm512_mul_ps(x, plane(1, 0))];
            for (vector, first) in firsts.into_iter().enumerate() {
                let second = _mm512_fmadd_ps(y, plane(vector, 1), first);
                moved[3 * vector + axis] = _mm512_fmadd_ps(z, plane(vector, 2), second);
            }
        }

        let [.., x, y, z] = moved;
        let squared = _mm512_fmadd_ps(x, x, _mm512_fmadd_ps(y, y, _mm512_mul_ps(z, z)));
        let usable = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(squared, _mm512_set1_ps(LEAST_NORMAL));
        // One step of Newton's method.
        let rough = _mm512_rsqrt14_ps(squared);
        let error = _mm512_fmadd_ps(_mm512_mul_ps(squared, rough), rough, _mm512_set1_ps(-3.0));
        let unit = _mm512_mul_ps(error, _mm512_mul_ps(rough, _mm512_set1_ps(-0.5)));
        moved[3] = _mm512_maskz_mul_ps(usable, x, unit);
        moved[4] = _mm512_mask_mul_ps(_mm512_set1_ps(1.0), usable, y, unit);
        moved[5] = _mm512_maskz_mul_ps(usable, z, unit);

        let indices = |lanes| __m512i::from(u32x16::load_array(avx512, lanes));
        let mut vertices = [[[0.0; 16]; 3]; 2];
        for (vertices, lanes) in vertices.iter_mut().zip(PAIRS) {
            let pair = |first: usize| {
                _mm512_permutex2var_ps(moved[first], indices(lanes), moved[first + 1])
            };
            let pairs = [pair(0), pair(2), pair(4)];
            for (third, (lanes, from_last)) in vertices.iter_mut().zip(THIRDS) {
                let early = _mm512_permutex2var_ps(pairs[0], indices(lanes), pairs[1]);
                let all = _mm512_mask_permutexvar_ps(early, from_last, indices(lanes), pairs[2]);
                *third = f32x16::simd_from(avx512, all).into();
            }
        }
        stream.write(cast::<_, [[f32; 4]; 24]>(vertices));
    }
);
