//! Makes each outfit skinned meshes of the model, so that evaluators move them like any others.

use std::collections::{HashMap, HashSet};

use glam::Affine3A;
use indexmap::{IndexMap, IndexSet};

use super::mesh_files::MeshFiles;
use super::meshes;
use crate::asset::{Mesh, Model, Node, Skin};
use crate::blueprint::report::{Report, child};
use crate::blueprint::{Blueprint, Outfit};
use crate::import::Loaded;
use crate::import::rebind::Rebinding;
use crate::{Transform, limits};

/// Other files that it reads are added to those of `loaded`, with their warnings.
pub(super) fn add(blueprint: &Blueprint, loaded: &mut Loaded, report: &mut Report) {
    let outfits = &blueprint.outfits;
    // A model that fails its checks is reported when it is packed.
    if outfits.is_empty()
        || !report.within("outfits", "outfits", outfits.len(), limits::PARTS)
        || loaded.model.check().is_err()
    {
        return;
    }
    let own = &loaded.model;
    let names = own.meshes.iter().flat_map(|mesh| [&mesh.name, &own.nodes[mesh.node].name]);
    let taken: HashSet<String> =
        names.chain(outfits.keys()).chain(blueprint.attachments.keys()).cloned().collect();
    let mut vertices: usize = own.meshes.iter().map(|mesh| mesh.positions.len()).sum();
    let (mut files, mut fitted) = (MeshFiles::default(), Vec::new());
    for (name, outfit) in outfits {
        let place = child("outfits", name);
        let Some(other) = files.read(blueprint, &place, &outfit.model, loaded, report) else {
            continue;
        };
        let chosen = choose(other, &place, outfit, report);
        vertices += chosen.keys().map(|&mesh| other.meshes[mesh].positions.len()).sum::<usize>();
        if !report.within(&place, "vertices", vertices, limits::VERTICES) {
            return;
        }
        // A name that the kind already has keeps its meaning.
        let pieces = chosen.into_iter().map(|(mesh, own)| Mesh {
            name: if taken.contains(own) { name } else { own }.to_owned(),
            ..other.meshes[mesh].clone()
        });
        fitted.push((name, fit(pieces.collect(), other, &loaded.model, &place, report)));
    }
    for (name, (meshes, skins)) in fitted {
        let model = &mut loaded.model;
        // The meshes of one node share their morph weights.
        let mut nodes = HashMap::new();
        for mut mesh in meshes {
            mesh.node = *nodes.entry(mesh.node).or_insert_with(|| {
                model.nodes.push(Node::new(name, None, Transform::IDENTITY));
                model.nodes.len() - 1
            });
            mesh.skin = mesh.skin.map(|skin| skin + model.skins.len());
            model.meshes.push(mesh);
        }
        model.skins.extend(skins);
    }
}

/// The meshes to take, each with the name that it goes by.
fn choose<'a>(
    other: &'a Model,
    place: &str,
    outfit: &'a Outfit,
    report: &mut Report,
) -> IndexMap<usize, &'a str> {
    let place = child(place, "meshes");
    let listed = outfit.meshes.as_ref().map(|names| names.as_slice());
    if listed.map_or(other.meshes.is_empty(), <[_]>::is_empty) {
        report.error(&place, "the outfit has nothing to show", "name a file and meshes of it");
    }
    let Some(listed) = listed else {
        return other.meshes.iter().map(|mesh| meshes::name(other, mesh)).enumerate().collect();
    };
    let mut chosen = IndexMap::new();
    for name in listed.iter().collect::<IndexSet<_>>() {
        let found = meshes::find(other, &place, name, report);
        chosen.extend(found.into_iter().map(|mesh| (mesh, name.as_str())));
    }
    chosen
}

/// Binds meshes of `other` to the joints of `model`. Their skins are indices into those returned.
fn fit(
    mut pieces: Vec<Mesh>,
    other: &Model,
    model: &Model,
    place: &str,
    report: &mut Report,
) -> (Vec<Mesh>, Vec<Skin>) {
    let rebinding = Rebinding::new(other, model);
    let (mut skins, mut missing, mut has_match) = (Vec::new(), IndexSet::new(), false);
    pieces.retain_mut(|mesh| {
        // A rigid mesh, such as a helmet, is one that a single node moves.
        let rigid = [(mesh.node, Affine3A::IDENTITY)];
        let joints = mesh.skin.map_or(&rigid[..], |skin| &other.skins[skin].joints);
        if mesh.skin.is_none() {
            mesh.influences = vec![(0, 1.0); mesh.positions.len()];
        }
        // The new skin has only the joints with weight, since each costs a matrix of the palette.
        let mut used = IndexSet::new();
        for (joint, weight) in &mut mesh.influences {
            *joint = if *weight > 0.0 { used.insert_full(*joint).0 as u16 } else { 0 };
        }
        let mut used: Vec<_> = used.into_iter().map(|joint| joints[usize::from(joint)]).collect();
        used.extend(used.is_empty().then_some(joints[0]));
        for &(node, _) in used.iter().filter(|_| mesh.skin.is_some()) {
            has_match |= rebinding.has(node);
            missing.extend((!rebinding.has(node)).then_some(other.nodes[node].name.as_str()));
        }
        let bound = used.iter().map(|&(node, own)| rebinding.joint(node, own).ok_or(node));
        match bound.collect::<Result<_, _>>() {
            Ok(joints) => {
                mesh.skin = Some(skins.len());
                skins.push(Skin { joints });
                return true;
            }
            Err(_) if mesh.skin.is_none() => {
                let cause = format!(
                    "the mesh `{}` hangs from no joint of the rig, and is left out",
                    meshes::name(other, mesh)
                );
                report.warn(place, cause, "skin it, or list it under [attachments]");
            }
            Err(node) => {
                let known = model.nodes.iter().map(|node| &node.name);
                report.unknown(place, "joint", &other.nodes[node].name, known);
            }
        }
        false
    });
    if let Some(first) = missing.first().filter(|_| !pieces.is_empty()) {
        let mend = "give the joints of both files the same names";
        match has_match {
            true => {
                let cause = format!(
                    "the rig lacks {} of its joints, such as `{first}`; each follows the one above it",
                    missing.len()
                );
                report.warn(place, cause, mend);
            }
            false => report.error(
                place,
                format!("the rig has none of its joints, such as `{first}`"),
                mend,
            ),
        }
    }
    if let Some(joint) = rebinding.misfit() {
        let cause = format!("it was made for another body or pose: its `{joint}` is elsewhere");
        report.warn(place, cause, "export it on the kind's own rig");
    }
    (pieces, skins)
}
