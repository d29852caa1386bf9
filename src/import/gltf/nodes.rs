//! The hierarchy, the skins, and which nodes the scene shows.

use glam::{Affine3A, Mat3, Mat4, Quat, Vec3};

use super::buffers::Buffers;
use super::item;
use super::schema::{self, Document};
use crate::asset::{Key, Model, Node, Skin};
use crate::error::{Diagnostic, Result};
use crate::import::fault;
use crate::math::Transform;

pub(super) fn hierarchy(document: &Document, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Node>> {
    let mut nodes = Vec::with_capacity(document.nodes.len());
    for (index, node) in document.nodes.iter().enumerate() {
        let rest = rest(node);
        if node.matrix.is_some_and(|matrix| is_sheared(Mat4::from_cols_array(&matrix), rest)) {
            let cause = "its matrix has shear, which glTF forbids; it is left out";
            warnings.push(Diagnostic::new(format!("node {index}"), cause));
        }
        nodes.push(Node::new(&node.name, None, rest));
    }
    for (parent, node) in document.nodes.iter().enumerate() {
        for &child in &node.children {
            item("child", &nodes, child).map_err(|cause| fault(format!("node {parent}"), cause))?;
            let other = nodes[child.0].parent.replace(parent);
            if let Some(other) = other.filter(|&other| other != parent) {
                let cause = format!(
                    "it is a child of both node {other} and node {parent}: the hierarchy must be \
                     a tree, with no cycle"
                );
                return Err(fault(format!("node {}", child.0), cause));
            }
        }
    }
    Ok(nodes)
}

fn rest(node: &schema::Node) -> Transform {
    let matrix = node.matrix.map(|matrix| Mat4::from_cols_array(&matrix));
    // Some exporters write an identity matrix beside the real transform.
    if let Some(matrix) = matrix.filter(|matrix| *matrix != Mat4::IDENTITY) {
        return decompose(matrix);
    }
    let rotation = node.rotation.map_or(Quat::IDENTITY, Quat::from_array);
    Transform {
        translation: node.translation.into(),
        rotation: if rotation.is_finite() { rotation.normalized() } else { rotation },
        scale: node.scale.map_or(Vec3::ONE, Vec3::from),
    }
}

/// Splits a matrix without dividing by a scale of zero: such an axis is made from the others.
fn decompose(matrix: Mat4) -> Transform {
    let columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate());
    let first = columns.iter().position(|axis| axis.try_normalize().is_some()).unwrap_or(0);
    let [a, b, c] = [first, (first + 1) % 3, (first + 2) % 3];
    let mut axes = [Vec3::ZERO; 3];
    axes[a] = columns[a].normalize_or(Vec3::X);
    axes[b] = (columns[b].reject_from_normalized(axes[a]).try_normalize())
        .or(columns[c].cross(axes[a]).try_normalize())
        .unwrap_or(axes[a].any_orthonormal_vector());
    axes[c] = axes[a].cross(axes[b]);
    Transform {
        translation: matrix.w_axis.truncate(),
        rotation: Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalized(),
        scale: Vec3::from([0, 1, 2].map(|axis| columns[axis].dot(axes[axis]))),
    }
}

fn is_sheared(matrix: Mat4, rest: Transform) -> bool {
    let tolerance = 1e-3 * rest.scale.abs().max_element();
    !rest.to_affine().abs_diff_eq(Affine3A::from_mat4(matrix), tolerance)
}

pub(super) fn skins(buffers: &Buffers) -> Result<Vec<Skin>> {
    let skins = buffers.document.skins.iter().enumerate();
    skins
        .map(|(index, json)| {
            skin(json, buffers).map_err(|cause| fault(format!("skin {index}"), cause))
        })
        .collect()
}

fn skin(skin: &schema::Skin, buffers: &Buffers) -> Result<Skin, String> {
    let count = skin.joints.len();
    let matrices: Vec<Mat4> = match skin.inverse_bind_matrices {
        Some(accessor) => buffers.read(accessor)?,
        None => vec![Mat4::IDENTITY; count],
    };
    if matrices.len() < count {
        return Err(format!("it has {} inverse bind matrices for {count} joints", matrices.len()));
    }
    let joints = skin.joints.iter().zip(matrices);
    Ok(Skin {
        joints: joints.map(|(node, matrix)| (node.0, Affine3A::from_mat4(matrix))).collect(),
    })
}

/// Whether `KHR_node_visibility` lets each node show. A hidden node hides all below it.
pub(super) fn visible(document: &Document, model: &Model) -> Vec<bool> {
    let mut visible = vec![true; model.nodes.len()];
    for node in model.parents_first() {
        visible[node] = document.nodes[node].extensions.visibility.visible != Some(false)
            && model.nodes[node].parent.is_none_or(|parent| visible[parent]);
    }
    visible
}

/// Whether each node is shown: those of the default scene if it has a mesh, else of the first
/// scene that has one, else all. `nodes` must have passed their checks.
pub(super) fn shown(document: &Document, nodes: &[Node]) -> Result<Vec<bool>> {
    let mut has_mesh = vec![false; nodes.len()];
    for (index, _) in document.nodes.iter().enumerate().filter(|(_, node)| node.mesh.is_some()) {
        let mut next = Some(index);
        while let Some(node) = next.filter(|&node| !has_mesh[node]) {
            has_mesh[node] = true;
            next = nodes[node].parent;
        }
    }
    for (index, scene) in document.scenes.iter().enumerate() {
        let check = |&root| item("node", nodes, root).map(drop);
        scene.nodes.iter().try_for_each(check).map_err(|e| fault(format!("scene {index}"), e))?;
    }
    let default = document.scene.and_then(|index| document.scenes.get(index.0));
    let mut scenes = default.into_iter().chain(&document.scenes);
    let Some(scene) = scenes.find(|scene| scene.nodes.iter().any(|root| has_mesh[root.0])) else {
        return Ok(vec![true; nodes.len()]);
    };
    let (mut shown, mut pending) = (vec![false; nodes.len()], scene.nodes.clone());
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut shown[node.0], true) {
            pending.extend(&document.nodes[node.0].children);
        }
    }
    Ok(shown)
}
