//! The tables that an asset shares with no other: its rig, masks, legs and palette entries.

use super::arena::Table;
use super::{AssetHeader, Quad, quad, strides};
use crate::asset::{Asset, JointDetail, Rig};
use crate::math::BLOCK;

/// Appends them. Returns a header that lacks only clips and meshes, and where the strides start.
pub(super) fn add(table: &mut Table<Quad>, asset: &Asset) -> (AssetHeader, u32) {
    let rig = asset.rig();
    let header = AssetHeader {
        legs: table.add_words(&asset.words[..asset.masks.start]),
        masks: table.add_words(&asset.words[asset.masks.clone()]),
        padded_joints: (rig.blocks() * BLOCK) as u32,
        palette_len: asset.palette_len() as u32,
        posed_joints: JointDetail::ALL.map(|detail| rig.posed_joints(detail) as u32),
        joints: rig.len() as u32,
        rest: add_rest_pose(table, rig),
        bindings: add_bindings(table, asset),
        hulls: add_hulls(table, asset),
        vertex_count: asset.vertex_count() as u32,
        most_legs: asset.legs.iter().map(|legs| legs.count as u32).max().unwrap_or(0),
        ..AssetHeader::default()
    };
    (header, strides::add(table, asset, &header))
}

/// The joints in the rig's longest chain.
pub(super) fn depth(rig: &Rig) -> u32 {
    let mut depths: Vec<u32> = Vec::new();
    for parent in &rig.parents {
        depths.push(1 + parent.map_or(0, |parent| depths[parent.index()]));
    }
    depths.into_iter().max().unwrap_or(1)
}

fn add_rest_pose(table: &mut Table<Quad>, rig: &Rig) -> u32 {
    let parent = |joint| rig.parent(joint).map_or(u32::MAX, |parent| parent.0.into());
    let start =
        table.add(rig.joints().map(|joint| quad(rig.rest(joint).translation, parent(joint))));
    table.add(rig.rest.iter().map(|local| local.rotation.to_array().map(f32::to_bits)));
    table.add(rig.rest.iter().map(|local| quad(local.scale, 0)));
    start
}

fn add_bindings(table: &mut Table<Quad>, asset: &Asset) -> u32 {
    let start = table.next_address();
    for bindings in &asset.bindings {
        table.add(bindings.iter().map(|binding| [binding.joint.0.into(), 0, 0, 0]));
        for row in 0..3 {
            table.add(bindings.iter().map(|it| it.rows[row].to_array().map(f32::to_bits)));
        }
    }
    start
}

fn add_hulls(table: &mut Table<Quad>, asset: &Asset) -> u32 {
    let hulls = asset.hulls.iter();
    let start =
        table.add(hulls.clone().map(|hull| quad(hull.center, f32::from(hull.morphs).to_bits())));
    table.add(hulls.map(|hull| quad(hull.half_size, 0)));
    start
}
