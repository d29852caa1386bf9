//! Describes a compiled kind in records.

use std::collections::HashMap;

use super::values::{Array, List, Text};
use super::{CookOptions, clips, encode, looks, records};
use crate::asset::drawing::{ERRORS, MeshLevels};
use crate::asset::{
    Animation, Asset, AssetBuilder, AssetMesh, Binding, Expression, ExpressionOverride, Mesh,
    Model, Node, Skin,
};
use crate::blueprint::{Blueprint, Compiled};
use crate::graph::winding::Winding;
use crate::import::analysis::Skeleton;
use crate::math::Bounds;

/// In the order of their codes.
pub(super) const OVERRIDES: [ExpressionOverride; 3] =
    [ExpressionOverride::None, ExpressionOverride::Block, ExpressionOverride::Blend];

/// What is stored of a model but is not in its asset.
pub(super) struct Unpacked {
    outline: Model,
    vertex_bounds: HashMap<usize, Bounds>,
    /// The palette before any socket joins it.
    bindings: Vec<Binding>,
}

impl Unpacked {
    pub fn of(builder: &AssetBuilder) -> Self {
        Self {
            outline: builder.model().outline(),
            vertex_bounds: Skeleton::new(builder.model()).measure_vertex_bounds(),
            bindings: builder.bindings().to_vec(),
        }
    }
}

pub(super) fn kind<'a>(
    blueprint: &Blueprint,
    is_bare: bool,
    Unpacked { outline, vertex_bounds, bindings }: Unpacked,
    Compiled { graph, info }: &'a Compiled,
    CookOptions { server }: CookOptions,
) -> records::Kind<'a> {
    let (asset, rig) = (&*graph.asset, graph.asset.rig().stored());
    let mut levels = if server { Vec::new() } else { asset.levels_by_mesh() }.into_iter();
    let (materials, textures) =
        if server { (List(Vec::new()), List(Vec::new())) } else { looks::write(asset) };
    let (joints, poses) = Winding::measured(graph.procedural.winding.as_ref());
    let nodes = outline.nodes.into_iter().enumerate();
    records::Kind {
        name: Text(info.name.clone()),
        is_bare,
        is_for_server: server,
        blueprint: Array(serde_json::to_vec(blueprint).unwrap_or_default()),
        nodes: nodes.map(|(index, own)| node(own, vertex_bounds.get(&index))).collect(),
        skins: outline
            .skins
            .iter()
            .enumerate()
            .map(|(index, own)| skin(own, asset.skin_palette(index)))
            .collect(),
        humanoid: outline.humanoid.into_iter().map(|(bone, node)| (Text(bone), node)).collect(),
        expressions: outline.expressions.into_iter().map(expression).collect(),
        animations: outline.animations.iter().map(animation).collect(),
        rig: records::Rig {
            nodes: rig.nodes.iter().map(|&node| node as u32).collect(),
            reach: Array(rig.reach),
            posed: rig.posed,
            diagonal: rig.diagonal,
            palette_joints: bindings.iter().map(|own| own.joint.0).collect(),
            palette_offsets: bindings.iter().map(|own| own.offset.to_cols_array()).collect(),
        },
        meshes: asset.meshes().iter().map(|own| mesh(asset, own, levels.next())).collect(),
        materials,
        textures,
        level_errors: ERRORS.into_iter().filter(|_| !server).collect(),
        clips: asset.clips.iter().map(|own| clips::write(own, asset.rig())).collect(),
        legs: clips::write_legs(asset),
        winding: Some(records::Winding {
            joints: joints.iter().map(|joint| joint.0).collect(),
            poses: Array(poses),
        }),
    }
}

fn node(Node { name, parent, rest }: Node, bounds: Option<&Bounds>) -> records::Node {
    records::Node {
        name: Text(name),
        parent,
        translation: rest.translation,
        rotation: rest.rotation.to_array(),
        scale: rest.scale,
        vertex_bounds: bounds.map(|own| (own.min, own.max)),
    }
}

fn skin(Skin { joints }: &Skin, entries: Option<&[u32]>) -> records::Skin {
    records::Skin {
        nodes: joints.iter().map(|own| own.0 as u32).collect(),
        inverse_binds: joints.iter().map(|own| own.1.to_cols_array()).collect(),
        palette_entries: Array(entries.unwrap_or_default().to_vec()),
    }
}

fn expression(own: Expression) -> records::Expression {
    let Expression {
        name,
        targets,
        suppresses_blink,
        is_binary,
        override_mouth,
        override_blink,
        override_look_at,
    } = own;
    records::Expression {
        name: Text(name),
        targets: targets.into_iter().map(|(node, index, weight)| (node, (index, weight))).collect(),
        suppresses_blink,
        is_binary,
        overrides: [override_mouth, override_blink, override_look_at]
            .map(|own| encode(&OVERRIDES, own)),
    }
}

fn animation(outline: &Animation) -> records::Animation {
    let (start, end) = outline.span();
    let keyed = outline.tracks.iter().map(|track| (track.node, track.property())).collect();
    records::Animation { name: Text(outline.name.clone()), start, end, keyed }
}

/// With no `levels`, it is for a server.
fn mesh(asset: &Asset, packed: &AssetMesh, levels: Option<MeshLevels>) -> records::Mesh {
    let (own, blank) = (&packed.source, Mesh::default());
    let drawn = if levels.is_some() { own } else { &blank };
    let influences = &asset.geometry.influences[packed.first_vertex..][..own.positions.len()];
    let targets = asset.morph_targets()[packed.morphs.clone()].iter().zip(&packed.morph_offsets);
    let morph_targets = targets.map(|(target, offsets)| records::MorphTarget {
        name: Text(target.name.clone()),
        rest_weight: target.rest_weight,
        offsets: Array(offsets.clone()),
    });
    records::Mesh {
        name: Text(own.name.clone()),
        node: own.node,
        primitive: own.primitive,
        skin: own.skin,
        palette_entry: packed.palette_entry,
        part: packed.part,
        positions: Array(own.positions.clone()),
        normals: Array(own.normals.clone()),
        influences: Array(influences.to_vec()),
        indices: Array(own.indices.clone()),
        morph_targets: morph_targets.collect(),
        material: drawn.material,
        flat_shaded: drawn.flat_shaded,
        tangents: Array(drawn.tangents.clone()),
        uvs: Array(drawn.uvs.clone()),
        second_uvs: Array(drawn.second_uvs.clone()),
        colors: Array(drawn.colors.clone()),
        levels: levels.into_iter().flatten().map(Array).collect(),
    }
}
