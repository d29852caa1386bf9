//! Makes each attachment a rigid mesh of the model, so that evaluators move it like any other.

use glam::{Affine3A, Mat3A, Vec3};

use super::body::place_of;
use crate::asset::{Mesh, Model, Node, largest_scale};
use crate::blueprint::compile::mesh_files::MeshFiles;
use crate::blueprint::compile::meshes;
use crate::blueprint::report::{Report, child};
use crate::blueprint::{Attachment, Blueprint, Socket};
use crate::import::Loaded;
use crate::limits;

/// Other files that it reads are added to those of `loaded`, with their warnings.
pub(in crate::blueprint::compile) fn attach(
    blueprint: &Blueprint,
    loaded: &mut Loaded,
    report: &mut Report,
) {
    let attachments = &blueprint.attachments;
    // A model that fails its checks is reported when it is packed.
    if attachments.is_empty()
        || !report.within("attachments", "attachments", attachments.len(), limits::PARTS)
        || loaded.model.check().is_err()
    {
        return;
    }
    let mut files = MeshFiles::default();
    for (name, attachment) in attachments {
        let place = child("attachments", name);
        let node = mount(blueprint, &loaded.model, &place, attachment, report);
        let found = contents(blueprint, loaded, &mut files, &place, attachment, report);
        let Some((node, meshes)) = node.zip(found) else { continue };
        let model = &mut loaded.model;
        model.nodes.push(Node { name: name.clone(), ..node });
        let node = model.nodes.len() - 1;
        let own = |(primitive, mesh)| Mesh { name: name.clone(), node, primitive, ..mesh };
        model.meshes.extend(meshes.into_iter().enumerate().map(own));
        let vertices = model.meshes.iter().map(|mesh| mesh.positions.len()).sum();
        if !report.within(&place, "vertices", vertices, limits::VERTICES) {
            return;
        }
    }
}

/// A node at the attachment's socket, whose units are the model's however its joint is scaled.
fn mount(
    blueprint: &Blueprint,
    model: &Model,
    place: &str,
    attachment: &Attachment,
    report: &mut Report,
) -> Option<Node> {
    let (at, name) = (child(place, "socket"), &attachment.socket);
    let scale = report.positive(&child(place, "scale"), attachment.scale.unwrap_or(1.0));
    let known = blueprint.sockets.keys().chain(model.nodes.iter().map(|node| &node.name));
    report.find(&at, "socket", name, known)?;
    let bare = Socket { joint: name.clone(), ..Socket::default() };
    let socket = blueprint.sockets.get(name).unwrap_or(&bare);
    let (parent, mut rest) = place_of(model, &child("sockets", name), socket, report)?;
    let inherited = largest_scale(&rest_matrices(model)[parent]);
    rest.scale = Vec3::splat(if inherited.is_normal() { scale / inherited } else { scale });
    Some(Node::new("", Some(parent), rest))
}

/// The attachment's meshes. Those of another file bring their materials into `loaded`.
fn contents(
    blueprint: &Blueprint,
    loaded: &mut Loaded,
    files: &mut MeshFiles,
    place: &str,
    attachment: &Attachment,
    report: &mut Report,
) -> Option<Vec<Mesh>> {
    let mesh = attachment.mesh.as_deref();
    let Some(file) = &attachment.model else {
        if mesh.is_none() {
            report.error(
                place,
                "the attachment has nothing to show",
                "give it a `model` or a `mesh`",
            );
        }
        return Some(rigid_meshes(&loaded.model, place, Some(mesh?), report));
    };
    let other = files.read(blueprint, place, file, loaded, report)?;
    Some(rigid_meshes(other, place, mesh, report))
}

/// Copies of the meshes called `name` about their node's origin, or of all about the model's.
fn rigid_meshes(model: &Model, place: &str, name: Option<&str>, report: &mut Report) -> Vec<Mesh> {
    let chosen = match name {
        Some(name) => meshes::find(model, &child(place, "mesh"), name, report),
        None => (0..model.meshes.len()).collect(),
    };
    let bends = |mesh: &&Mesh| {
        let mut joints = mesh.influences.iter().filter(|own| own.1 > 0.0).map(|own| own.0);
        mesh.skin.is_some() && joints.next().is_some_and(|first| joints.any(|own| own != first))
    };
    if let Some(mesh) = chosen.iter().map(|&index| &model.meshes[index]).find(bends) {
        let name = meshes::name(model, mesh);
        let cause = format!("the mesh `{name}` is skinned, and an attachment makes it rigid");
        report.warn(place, cause, "list it under [outfits] to have it bend with the rig");
    }
    let matrices = rest_matrices(model);
    let copy = |index: usize| {
        let mesh = &model.meshes[index];
        let bound = mesh.skin.and_then(|skin| model.skins[skin].joints.first());
        let matrix = match (bound, name) {
            (Some(&(joint, inverse_bind)), _) => matrices[joint] * inverse_bind,
            (None, Some(_)) => {
                Affine3A::from_scale(Vec3::splat(largest_scale(&matrices[mesh.node])))
            }
            (None, None) => matrices[mesh.node],
        };
        baked(mesh.clone(), matrix)
    };
    chosen.into_iter().map(copy).collect()
}

fn baked(mut mesh: Mesh, matrix: Affine3A) -> Mesh {
    let Mat3A { x_axis, y_axis, z_axis } = matrix.matrix3;
    let side = matrix.matrix3.determinant().signum();
    let cofactors =
        Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
    mesh.positions.iter_mut().for_each(|position| *position = matrix.transform_point3(*position));
    mesh.normals.iter_mut().for_each(|normal| *normal = cofactors * *normal * side);
    if side < 0.0 {
        mesh.indices.reverse();
    }
    Mesh { skin: None, influences: Vec::new(), morph_targets: Vec::new(), ..mesh }
}

fn rest_matrices(model: &Model) -> Vec<Affine3A> {
    model.scene_matrices(&model.nodes.iter().map(|node| node.rest).collect::<Vec<_>>())
}
