//! An asset's vertices and their influences, laid out for `shaders/skinning.wgsl`.

use super::arena::Table;
use super::{Quad, quad};
use crate::asset::{Asset, AssetMesh, Influences};

/// How many quads [`add`] appends.
pub(super) fn quads(asset: &Asset) -> usize {
    asset.geometry.influences.iter().map(|own| 3 + usize::from(own.weights[4] > 0)).sum()
}

/// Appends the planes of the asset's vertices, and returns where they start.
pub(super) fn add(geometry: &mut Table<Quad>, asset: &Asset) -> u32 {
    let influences = &asset.geometry.influences;
    let add_more = |influences: &Influences| match influences.weights[4] {
        0 => 0,
        _ => geometry.add([influence_quad(influences, 4)]),
    };
    let more: Vec<u32> = influences.iter().map(add_more).collect();

    let start = geometry.add((1..).zip(asset.meshes()).flat_map(|(at, mesh)| positions(mesh, at)));
    let normals = asset.meshes().iter().flat_map(|mesh| &mesh.source.normals);
    geometry.add(normals.zip(more).map(|(&normal, more)| quad(normal, more)));
    geometry.add(influences.iter().map(|influences| influence_quad(influences, 0)));
    start
}

/// Each position, with the mesh's `number` if a morph target moves that vertex and otherwise 0.
fn positions(mesh: &AssetMesh, number: u32) -> Vec<Quad> {
    let mut quads: Vec<Quad> = mesh.source.positions.iter().map(|&it| quad(it, 0)).collect();
    for offset in mesh.morph_offsets.iter().flatten() {
        quads[offset.vertex as usize][3] = number;
    }
    quads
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
