//! The strides of an asset's legs, laid out for `shaders/motion.wgsl`.
//!
//! Each leg has a quad: the address of its curves, its driver joint, the address of the masks, and
//! the floats in a mask. Each curve, one for each clip, is the address and the count of its keys and
//! its steps a frame.

use super::arena::Table;
use super::{AssetHeader, Quad};
use crate::asset::Asset;

/// Appends the asset's strides, and returns where the quads of its legs start.
pub(super) fn add(geometry: &mut Table<Quad>, asset: &Asset, header: &AssetHeader) -> u32 {
    let mut legs = Vec::new();
    for leg in &asset.strides {
        let mut curves: Vec<Quad> = Vec::new();
        for curve in &leg.curves {
            let keys = geometry.add_words(bytemuck::cast_slice(&curve.keys));
            curves.push([keys, curve.keys.len() as u32, curve.steps_a_frame.to_bits(), 0]);
        }
        legs.push([geometry.add(curves), leg.driver.0.into(), header.masks, header.padded_joints]);
    }
    geometry.add(legs)
}
