//! Checks the records of a cooked file, and makes a source of them.
//!
//! What a model file could hold goes through the checks of any [`Model`]. The rest is checked here
//! or beside its type, so that what reaches an evaluator keeps every rule that packing would have.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use glam::{Affine3A, Quat};

use super::values::Array;
use super::write::OVERRIDES;
use super::{NEWER, Textures, clips, damaged, decode, each, looks, records};
use crate::asset::cooked::{Check, CookedModel, Measured, are_usable, require};
use crate::asset::drawing::{ERRORS, MeshLevels};
use crate::asset::{
    Animation, AssetMesh, Expression, Geometry, JointId, Mesh, Model, MorphTarget, Node,
    PaletteBuilder, Rig, Shared, Skin, StoredRig, Texture, Track,
};
use crate::blueprint::{Blueprint, FormatVersion, Source};
use crate::math::{Bounds, Transform};
use crate::{Diagnostic, Error, Result, limits};

/// JSON spells out every default, so it is longer than the text that it came from.
const BLUEPRINT_BYTES: usize = 16 * limits::BLUEPRINT_BYTES;
/// These hold its memory to about what the longest text could take.
const MOST_TABLES: usize = limits::BLUEPRINT_BYTES / 4;
const MOST_VALUES: usize = limits::BLUEPRINT_BYTES;

pub(super) fn source(mut kind: records::Kind, file: &Path, textures: Textures) -> Result<Source> {
    let mut blueprint = blueprint(&kind.blueprint.0)?;
    blueprint.origin.file = Some(file.to_owned());

    let boxes =
        kind.nodes.0.iter().enumerate().filter_map(|(node, own)| Some((node, own.vertex_bounds?)));
    let vertex_bounds: HashMap<_, _> =
        boxes.map(|(node, (min, max))| (node, Bounds { min, max })).collect();
    let nodes: Vec<Node> = kind.nodes.0.into_iter().map(node).collect();
    let (skins, skin_entries): (Vec<_>, Vec<_>) =
        each("skin", kind.skins.0, skin)?.into_iter().unzip();
    let mut model = Model {
        animations: each("animation", kind.animations.0, |own| animation(own, &nodes))?,
        nodes,
        skins,
        meshes: kind.meshes.0.iter_mut().map(take_mesh).collect(),
        materials: kind.materials.0.into_iter().map(looks::read_material).collect(),
        // These stand in while the materials are checked.
        textures: vec![Texture::white(); kind.textures.0.len()],
        humanoid: kind.humanoid.0.into_iter().map(|(bone, node)| (bone.0, node)).collect(),
        expressions: each("expression", kind.expressions.0, expression)?,
        cooked: None,
    };
    model.check().map_err(as_damage)?;

    let (rig, palette) =
        rig(&model, kind.rig, &skin_entries).map_err(|damage| damaged("rig", damage))?;
    let (geometry, levels) = geometry(&mut model, kind.meshes.0, palette.bindings.len())?;
    let materials = std::mem::take(&mut model.materials);
    model.textures = Vec::new();
    let weights = geometry.morphs.len() + model.expressions.len();
    if kind.clips.0.len() > limits::CLIPS {
        return Err(damaged("", "it has more clips than the limit"));
    }
    let clips =
        each("clip", kind.clips.0, |own| clips::read(own)?.pack(&rig, &model.animations, weights))?;
    let winding = kind.winding.map(|own| clips::read_winding(own, &rig, clips.len())).transpose();
    let cooked = CookedModel {
        outline: model.clone(),
        model_keys: blueprint.model_keys(),
        measured: Measured {
            legs: each("legs", kind.legs.0, |own| clips::read_legs(own, clips.len()))?,
            winding: winding.map_err(|damage| damaged("winding", damage))?,
        },
        images: looks::read_textures(kind.textures.0, textures)?,
        geometry: Shared::new(geometry),
        // Levels of other errors are of no use to this release, which makes its own.
        levels: levels.filter(|_| kind.level_errors.0 == ERRORS).map(Shared::new),
        is_for_server: kind.is_for_server,
        rig,
        palette,
        skin_entries,
        vertex_bounds,
        materials,
        clips,
    };
    model.cooked = Some(Arc::new(cooked));
    let (warnings, retargeted) = Default::default();
    let (name, files, is_bare) = (kind.name.0, vec![file.to_owned()], kind.is_bare);
    Ok(Source { name, blueprint, model, warnings, files, retargeted, is_bare })
}

fn blueprint(json: &[u8]) -> Result<Blueprint> {
    let count = |marks: &[u8]| json.iter().filter(|byte| marks.contains(byte)).count();
    if json.len() > BLUEPRINT_BYTES || count(b"{[") > MOST_TABLES || count(b",") > MOST_VALUES {
        return Err(damaged("blueprint", "it is longer than the limit"));
    }
    let unreadable = |cause: &dyn Display| {
        Error::from(
            Diagnostic::new("blueprint", format!("it cannot be read: {cause}")).with_mend(NEWER),
        )
    };
    let blueprint: Blueprint = serde_json::from_slice(json).map_err(|error| unreadable(&error))?;
    match blueprint.format == FormatVersion::default() {
        true => Ok(blueprint),
        false => Err(unreadable(&format_args!("it is of format {}", blueprint.format.0))),
    }
}

fn as_damage(error: Error) -> Error {
    match &error {
        Error::Input(found) if found.len() == 1 => damaged(&found[0].place, &found[0].cause),
        _ => error,
    }
}

fn node(own: records::Node) -> Node {
    let records::Node { name, parent, translation, rotation, scale, .. } = own;
    Node::new(
        name.0,
        parent,
        Transform { translation, rotation: Quat::from_array(rotation), scale },
    )
}

fn skin(own: records::Skin) -> Check<(Skin, Vec<u32>)> {
    let (nodes, matrices, entries) = (own.nodes.0, own.inverse_binds.0, own.palette_entries.0);
    require([matrices.len(), entries.len()] == [nodes.len(); 2], "its lists differ in length")?;
    let matrices = matrices.iter().map(Affine3A::from_cols_array);
    Ok((
        Skin { joints: nodes.into_iter().map(|node| node as usize).zip(matrices).collect() },
        entries,
    ))
}

fn expression(own: records::Expression) -> Check<Expression> {
    let [mouth, blink, look_at] = own.overrides.map(|code| decode(&OVERRIDES, code));
    Ok(Expression {
        name: own.name.0,
        targets: own
            .targets
            .into_iter()
            .map(|(node, (index, weight))| (node, index, weight))
            .collect(),
        suppresses_blink: own.suppresses_blink,
        is_binary: own.is_binary,
        override_mouth: mouth?,
        override_blink: blink?,
        override_look_at: look_at?,
    })
}

fn animation(own: records::Animation, nodes: &[Node]) -> Check<Animation> {
    let still = |(node, property)| Track::still(node, property, (own.start, own.end), nodes);
    let tracks = own.keyed.into_iter().map(still).collect::<Option<_>>();
    Ok(Animation::new(own.name.0, tracks.ok_or("it keys something that does not exist")?))
}

/// Moves out what a model's checks cover. It has no skin yet, since its influences are packed.
fn take_mesh(own: &mut records::Mesh) -> Mesh {
    fn take<T>(array: &mut Array<T>) -> Vec<T> {
        std::mem::take(&mut array.0)
    }
    let target = |own: &records::MorphTarget| MorphTarget {
        name: own.name.0.clone(),
        rest_weight: own.rest_weight,
        ..MorphTarget::default()
    };
    Mesh {
        name: own.name.0.clone(),
        node: own.node,
        primitive: own.primitive,
        skin: None,
        material: own.material,
        positions: take(&mut own.positions),
        normals: take(&mut own.normals),
        flat_shaded: own.flat_shaded,
        tangents: take(&mut own.tangents),
        uvs: take(&mut own.uvs),
        second_uvs: take(&mut own.second_uvs),
        colors: take(&mut own.colors),
        influences: Vec::new(),
        indices: take(&mut own.indices),
        morph_targets: own
            .morph_targets
            .iter()
            .take(limits::MORPH_TARGETS + 1)
            .map(target)
            .collect(),
    }
}

fn rig(
    model: &Model,
    own: records::Rig,
    skin_entries: &[Vec<u32>],
) -> Check<(Rig, PaletteBuilder)> {
    let nodes = own.nodes.0.into_iter().map(|node| node as usize).collect();
    let stored = StoredRig { nodes, reach: own.reach.0, posed: own.posed, diagonal: own.diagonal };
    let (rig, mut palette) = (Rig::of_stored(model, stored)?, PaletteBuilder::default());
    let (joints, offsets) = (own.palette_joints.0, own.palette_offsets.0);
    require(
        joints.len() == offsets.len() && joints.len() <= limits::PALETTE,
        "its palette's size is impossible",
    )?;
    for ((joint, offset), index) in joints.into_iter().zip(&offsets).zip(0..) {
        let is_sound = usize::from(joint) < rig.len() && are_usable(offset);
        let (joint, offset) = (JointId(joint), Affine3A::from_cols_array(offset));
        require(
            is_sound && palette.entry(joint, offset) == index,
            "a matrix of its palette is impossible",
        )?;
    }
    let exists = |&entry: &u32| (entry as usize) < offsets.len();
    require(
        skin_entries.iter().flatten().all(exists),
        "a skin names a matrix that does not exist",
    )?;
    Ok((rig, palette))
}

/// Packs the model's meshes with the rest of their `records`, and leaves it their outlines.
fn geometry(
    model: &mut Model,
    records: Vec<records::Mesh>,
    entries: usize,
) -> Result<(Geometry, Option<Vec<MeshLevels>>)> {
    let mut geometry = Geometry::with_morphs_of(model);
    let vertices: usize = model.meshes.iter().map(|mesh| mesh.positions.len()).sum();
    let meshes = std::mem::take(&mut model.meshes).into_iter().zip(records).collect();
    let levels = each("mesh", meshes, |(mesh, own): (Mesh, records::Mesh)| {
        require(own.skin.is_none_or(|skin| skin < model.skins.len()), "its skin does not exist")?;
        let source = Mesh { skin: own.skin, morph_targets: Vec::new(), ..mesh };
        model.meshes.push(source.outline());
        let is_whole = own.levels.first().is_none_or(|full| full.0.len() == source.indices.len());
        let packed = AssetMesh {
            source,
            first_vertex: 0,
            part: own.part,
            palette_entry: own.palette_entry,
            morphs: 0..0,
            morph_offsets: own.morph_targets.into_iter().map(|target| target.offsets.0).collect(),
        };
        geometry.add_stored(packed, own.influences.0, entries)?;
        let levels: Vec<Vec<u32>> = own.levels.into_iter().map(|level| level.0).collect();
        let is_sound = |level: &Vec<u32>| {
            level.len().is_multiple_of(3)
                && level.iter().max().is_none_or(|&last| (last as usize) < vertices)
        };
        require(is_whole && levels.iter().all(is_sound), "a detail level is impossible")?;
        Ok(MeshLevels::try_from(levels).ok())
    })?;
    Ok((geometry, levels.into_iter().collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blueprint_of_a_later_format_or_of_too_many_tables_is_refused() {
        let refusal = |json: &str| blueprint(json.as_bytes()).unwrap_err().to_string();
        assert!(blueprint(br#"{"format":1}"#).is_ok());
        assert!(refusal(r#"{"format":2}"#).contains("format 2"));
        let layers = format!(r#"{{"layers":[{}{{}}]}}"#, "{},".repeat(MOST_TABLES));
        assert!(refusal(&layers).contains("limit"));
    }
}
