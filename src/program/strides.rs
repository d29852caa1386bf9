//! Mixes the clips' strides by the very instructions that mix their poses.

use glam::Vec4;

use super::InertialOffsets;
use super::encoding::{Combine, Instruction, Instructions, Source};
use crate::asset::{Asset, Stride};
use crate::limits;

/// The stride in the top pose of one of the asset's measured legs. Additive layers do not change it.
pub(crate) fn mixed_stride(
    asset: &Asset,
    leg: usize,
    instructions: Instructions,
    offsets: Option<&InertialOffsets>,
) -> Stride {
    let strides = &asset.strides[leg];
    // The poses under the top one, after a place for nothing at all.
    let (mut below, mut depth, mut top) = ([Vec4::ZERO; limits::POSE_STACK], 0, Vec4::ZERO);
    for instruction in instructions {
        let layer = match (instruction, offsets) {
            (Instruction::Layer(layer), _) => layer,
            (Instruction::Inertialize(decay), Some(offsets)) => {
                let [offset, rate] = offsets.strides[leg];
                top += offset * decay.offset_weight + rate * decay.rate_weight;
                continue;
            }
            _ => continue,
        };
        let upper = match layer.source {
            Source::Samples(samples) if layer.combine != Combine::Add => (samples.iter())
                .map(|sample| strides.at(sample.clip, sample.position).0 * sample.weight)
                .sum(),
            Source::Copy(0) => top,
            Source::Copy(under) => below[depth - under],
            Source::Pop => {
                depth -= 1;
                std::mem::replace(&mut top, below[depth])
            }
            _ => Vec4::ZERO,
        };
        match layer.combine {
            // The builder refuses this program.
            Combine::Push if depth == below.len() => break,
            Combine::Push => (below[depth], depth, top) = (top, depth + 1, upper),
            Combine::Cover => {
                let masked =
                    layer.mask.map_or(1.0, |mask| asset.mask(mask)[strides.driver.index()]);
                top = top.lerp(upper, layer.weight * masked);
            }
            Combine::Add => {}
        }
    }
    Stride(top)
}
