//! Mixes the clips' strides by the very instructions that mix their poses.

use glam::Vec4;

use super::InertialOffsets;
use super::encoding::{Combine, Instruction, Instructions, PackedSample, Source};
use crate::asset::{Asset, LegStrides, Stride};
use crate::limits;

/// The strides in the top pose of some measured legs of one set. Additive layers do not change them.
pub(crate) fn mixed_strides<const N: usize>(
    asset: &Asset,
    legs: [usize; N],
    instructions: Instructions,
    offsets: Option<&InertialOffsets>,
) -> [Stride; N] {
    let (strides, none) = (legs.map(|leg| &asset.strides[leg]), [Vec4::ZERO; N]);
    // The poses under the top one, after a place for nothing at all.
    let (mut below, mut depth, mut top) = ([none; limits::POSE_STACK], 0, none);
    for instruction in instructions {
        let layer = match (instruction, offsets) {
            (Instruction::Layer(layer), _) => layer,
            (Instruction::Inertialize(decay), Some(offsets)) => {
                for (top, leg) in top.iter_mut().zip(legs) {
                    let [offset, rate] = offsets.strides[leg];
                    *top += offset * decay.offset_weight + rate * decay.rate_weight;
                }
                continue;
            }
            _ => continue,
        };
        let upper = match layer.source {
            Source::Samples(samples) if layer.combine != Combine::Add => sampled(strides, samples),
            Source::Copy(0) => top,
            Source::Copy(under) => below[depth - under],
            Source::Pop => {
                depth -= 1;
                std::mem::replace(&mut top, below[depth])
            }
            _ => none,
        };
        match layer.combine {
            // The builder refuses this program.
            Combine::Push if depth == below.len() => break,
            Combine::Push => (below[depth], depth, top) = (top, depth + 1, upper),
            Combine::Cover => {
                let mask = layer.mask.map(|mask| asset.mask(mask));
                for ((top, upper), leg) in top.iter_mut().zip(upper).zip(strides) {
                    let masked = mask.map_or(1.0, |mask| mask[leg.driver.index()]);
                    *top = top.lerp(upper, layer.weight * masked);
                }
            }
            Combine::Add => {}
        }
    }
    top.map(Stride)
}

#[inline(always)]
fn sampled<const N: usize>(legs: [&LegStrides; N], samples: &[PackedSample]) -> [Vec4; N] {
    let mut sums = [Vec4::ZERO; N];
    for sample in samples {
        let Some(moment) = legs[0].find(sample.clip, sample.position) else { continue };
        for (sum, leg) in sums.iter_mut().zip(legs) {
            *sum += leg.at(moment).0 * sample.weight;
        }
    }
    sums
}
