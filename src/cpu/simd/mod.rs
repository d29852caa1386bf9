//! The fast CPU evaluator: eight joints or vertices at a time, compiled once for each instruction set.
//!
//! Everything that takes an `S: Simd` is `#[inline(always)]`, because only code inlined into a
//! dispatched function gets that function's instruction set.

mod blend;
mod hierarchy;
mod interleave;
mod lanes;
mod matrices;
mod offsets;
mod sample;
mod skin;
#[cfg(target_arch = "x86_64")]
mod skin_wide;
mod stream;

use std::cell::RefCell;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use hierarchy::Hierarchy;
pub(super) use matrices::joint_matrices;
pub(super) use offsets::{FASTEST_RATE, measure_offsets};
pub(super) use skin::SkinPlan;
use stream::Stream;

use super::PaletteMatrix;
use super::poses::{Place, Results};
use super::reference::palette_bounds;
use super::steps::{self, MeshRotations};
use crate::asset::Space;
use crate::math::{BLOCK, PoseBlock};
use crate::prefetch::prefetch_at;
use crate::program::encoding::{Combine, Instruction, Layer, Source};
use crate::program::{Character, Frame};

/// Like `dispatch!`, but with the same bits on every CPU. That means doing without the fused and the
/// estimating instructions, which not all have or agree on.
macro_rules! exactly {
    ($simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        {
            let level = fearless_simd::Level::new();
            match (level.as_avx2(), level.as_sse4_2()) {
                // The same operations as below, in encodings that need fewer moves.
                (Some(avx2), Some($simd)) => avx2.vectorize(
                    #[inline(always)]
                    || $body,
                ),
                (_, Some($simd)) => $simd.vectorize(
                    #[inline(always)]
                    || $body,
                ),
                // SSE2 is part of x86-64, and rounds as SSE4.2 does.
                _ => {
                    let $simd = level.as_sse2().expect("x86-64 has SSE2");
                    $body
                }
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            let $simd = fearless_simd::Fallback::new();
            $body
        }
    }};
}
use exactly;

#[derive(Default)]
struct Scratch {
    words: Vec<u32>,
    machine: Machine,
    hierarchy: Hierarchy,
    skinning: skin::SkinScratch,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

pub(super) fn evaluate(
    frame: &Frame,
    skin_plans: &[(u64, Arc<SkinPlan>)],
    places: &[Place],
    mut results: Results,
) {
    let (level, past_cache) = (Level::new(), results.frame_bytes >= stream::LEAST_STREAMED);
    let streams_vertices = past_cache && rayon::current_num_threads() > stream::FEW_THREADS;
    // Palettes that nothing here reads again go past the cache, as one stream.
    let mut streamed = (past_cache && results.bounds.is_empty() && results.vertices.is_empty())
        .then(|| {
            Stream::new(bytemuck::cast_slice_mut(std::mem::take(&mut results.palettes)), true)
        });
    SCRATCH.with_borrow_mut(|Scratch { words, machine, hierarchy, skinning }| {
        for (nth, place) in places.iter().enumerate() {
            prefetch_at(places, nth + 2);
            let own = results.split_off(std::slice::from_ref(place));
            let mut palette = match &mut streamed {
                Some(all) => all.split_off(place.palette_len() * size_of::<PaletteMatrix>() / 4),
                None => Stream::new(bytemuck::cast_slice_mut(own.palettes), false),
            };
            if place.done {
                continue;
            }
            let batch = &frame.batches()[place.batch as usize];
            batch.prefetch_after(place.index as usize);
            let character = frame.character(batch, place.index as usize, words);
            machine.run_with(level, &character);
            dispatch!(level, simd => hierarchy.write_palette(simd, &character, &machine.stack[0], &mut palette));
            drop(palette);
            if let [bounds] = own.bounds {
                *bounds = palette_bounds(character.asset, own.palettes, character.morphs.reach);
            }
            if !own.vertices.is_empty() {
                let (_, plan) = &skin_plans[batch.character(place.index as usize).1.asset as usize];
                dispatch!(level, simd => plan.skin(simd, &character, own.palettes, skinning, own.vertices, streams_vertices));
            }
        }
    });
}

/// Runs programs on poses in blocks of joints.
#[derive(Clone, Debug, Default)]
pub(super) struct Machine {
    stack: Vec<Vec<PoseBlock>>,
    pairs: Vec<sample::KeyPairs>,
    mesh_rotations: MeshRotations,
}

impl Machine {
    /// The local pose, with the same bits on every CPU.
    pub fn run_exactly(&mut self, character: &Character) -> &mut Vec<PoseBlock> {
        exactly!(simd => self.run(simd, character));
        &mut self.stack[0]
    }

    fn run_with(&mut self, level: Level, character: &Character) {
        dispatch!(level, simd => self.run(simd, character));
    }

    /// Leaves the local pose at the bottom of the stack.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, character: &Character) {
        let blocks = character.posed_joints().div_ceil(BLOCK);
        let mut depth = 0;
        for instruction in character.instructions.clone() {
            match instruction {
                Instruction::Layer(layer) => {
                    depth = self.layer(simd, character, layer, depth, blocks)
                }
                Instruction::Step(step) => {
                    steps::apply(step, character, &mut self.stack[depth - 1][..])
                }
                Instruction::Inertialize(decay) => {
                    if let Some(offsets) = character.offsets {
                        blend::inertialize(
                            simd,
                            offsets,
                            decay,
                            &mut self.stack[depth - 1][..blocks],
                        );
                    }
                }
            }
        }
    }

    /// Returns the new depth of the stack.
    #[inline(always)]
    fn layer<S: Simd>(
        &mut self,
        simd: S,
        character: &Character,
        layer: Layer,
        depth: usize,
        blocks: usize,
    ) -> usize {
        let (asset, rig) = (character.asset, character.asset.rig());
        let top = if matches!(layer.source, Source::Pop) { depth - 1 } else { depth };
        if self.stack.get(top).is_none_or(|pose| pose.len() < blocks) {
            self.grow(top, blocks);
        }
        let (below, upper) = self.stack.split_at_mut(top);
        let upper = &mut upper[0][..blocks];
        let mask = layer.mask.map(|mask| asset.padded_mask(mask).as_chunks().0);
        // A mesh rotation needs the joint's ancestors, masked or not.
        let needed = mask.filter(|_| layer.space == Space::Local || layer.combine == Combine::Add);
        match layer.source {
            Source::Samples(samples) => {
                sample::mix(simd, asset, samples, needed, &mut self.pairs, upper)
            }
            Source::Rest => upper.copy_from_slice(&rig.rest_blocks[..blocks]),
            Source::Identity => upper.fill(PoseBlock::IDENTITY),
            Source::Copy(under) => upper.copy_from_slice(&below[top - 1 - under][..blocks]),
            Source::Pop => {}
        }
        if layer.combine == Combine::Push {
            return top + 1;
        }
        let base = &mut below[top - 1][..blocks];
        blend::combine(simd, layer, mask, base, upper);
        if layer.space == Space::Mesh {
            let joints = rig.joints().take(character.posed_joints());
            self.mesh_rotations.blend(asset, layer, joints, base, upper);
        }
        top
    }

    #[cold]
    fn grow(&mut self, top: usize, blocks: usize) {
        self.stack.resize_with(self.stack.len().max(top + 1), Vec::new);
        self.stack[top].resize(blocks, PoseBlock::IDENTITY);
        self.pairs.resize(self.pairs.len().max(blocks), Default::default());
    }
}
