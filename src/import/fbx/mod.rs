//! FBX, binary and text, read by ufbx and converted to metres with +Y up.
//!
//! Nodes keep ufbx's numbers, with the scene's root first. FBX has two things that a plain
//! hierarchy lacks, and ufbx adds a node for each: `NAME (geometry)` holds a transform that moves a
//! mesh but not its children, and `NAME (scale)` holds a scale that some children do not inherit.

mod materials;
mod meshes;
mod shapes;
mod takes;

use glam::{Affine3A, Quat, Vec3};
use ufbx::{ErrorType, WarningType};

use super::analysis::{GEOMETRY_HELPER, SCALE_HELPER};
use super::budget::Budget;
use super::{Folder, Loaded, Textures, fault};
use crate::asset::{Node, within_limit};
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::math::Transform;

/// `stem` is the file's name without its extension.
pub(super) fn import(
    bytes: &[u8],
    stem: &str,
    folder: &Folder,
    textures: Textures,
) -> Result<Loaded> {
    let budget = Budget::new(bytes.len());
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let scene = ufbx::load_memory(bytes, options(&budget, textures))
        .map_err(|error| fault("", explain(&error)))?;
    let in_scene = |cause| fault("", cause);
    budget.spend(scene.metadata.result_memory_used, 1).map_err(in_scene)?;
    within_limit("nodes", scene.nodes.len(), limits::NODES).map_err(in_scene)?;
    if scene.metadata.ascii && is_cut_off(bytes) {
        return Err(fault("", "the file is cut off, or is not FBX"));
    }
    if scene.nodes.len() < 2 {
        return Err(fault("", "it holds no scene: it is cut off, empty or not FBX"));
    }

    let mut loaded = Loaded { warnings: warnings(&scene), ..Loaded::default() };
    loaded.model.nodes = nodes(&scene, &budget).map_err(in_scene)?;
    let shapes = meshes::import(&scene, &budget, &mut loaded)?;
    materials::import(&scene, stem, folder, textures, &budget, &mut loaded);
    takes::import(&scene, &shapes, &budget, &mut loaded)?;
    Ok(loaded)
}

/// ufbx accepts text that stops inside a section or between two. Whole text has closed every brace,
/// and has the section that joins its objects.
fn is_cut_off(text: &[u8]) -> bool {
    let (mut depth, mut is_joined) = (0_isize, false);
    for line in text.split(|&byte| byte == b'\n' || byte == b'\r') {
        is_joined |= line.trim_ascii_start().starts_with(b"Connections");
        let outside_strings = line.split(|&byte| byte == b'"').step_by(2).flatten();
        for &byte in outside_strings.take_while(|&&byte| byte != b';') {
            depth += isize::from(byte == b'{') - isize::from(byte == b'}');
        }
    }
    depth > 0 || !is_joined
}

fn options(budget: &Budget, textures: Textures) -> ufbx::LoadOpts<'static> {
    ufbx::LoadOpts {
        temp_allocator: allocator(budget),
        result_allocator: allocator(budget),
        file_format: ufbx::FileFormat::Fbx,
        ignore_embedded: textures == Textures::Skip,
        node_depth_limit: limits::JOINTS as u32,
        generate_missing_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        ..Default::default()
    }
}

/// ufbx has one allocator for its work and one for its result, and each gets half of the budget.
fn allocator(budget: &Budget) -> ufbx::AllocatorOpts {
    // A limit of 0 would mean none.
    let memory_limit = usize::try_from(budget.left() / 2).unwrap_or(usize::MAX).max(1);
    ufbx::AllocatorOpts { memory_limit, ..Default::default() }
}

fn explain(error: &ufbx::Error) -> String {
    match error.type_ {
        ErrorType::EmptyFile => "it is empty".into(),
        ErrorType::TruncatedFile | ErrorType::Io => "the file is cut off".into(),
        ErrorType::MemoryLimit => format!("it unpacks to over {}", Budget::limit()),
        ErrorType::NodeDepthLimit => format!("its nodes nest over {} deep", limits::JOINTS),
        ErrorType::UnsupportedVersion => "its version of FBX is not supported".into(),
        _ => format!("it is broken, cut off or not FBX (ufbx: {})", error.description),
    }
}

/// What ufbx mended in a way that can show.
fn warnings(scene: &ufbx::Scene) -> Vec<Diagnostic> {
    let shows = |warning: &&ufbx::Warning| {
        matches!(
            warning.type_,
            WarningType::TruncatedArray
                | WarningType::MissingGeometryData
                | WarningType::UnsupportedVersion
                | WarningType::IndexClamped
                | WarningType::BadBase64Content
                | WarningType::DuplicateObjectId
        )
    };
    let describe = |warning: &ufbx::Warning| {
        let element = scene.elements.get(warning.element_id as usize);
        let place = element.map(|element| format!("\"{}\"", element.name)).unwrap_or_default();
        Diagnostic::new(place, format!("it is damaged (ufbx: {})", warning.description))
    };
    scene.metadata.warnings.iter().filter(shows).map(describe).collect()
}

fn nodes(scene: &ufbx::Scene, budget: &Budget) -> Result<Vec<Node>, String> {
    let convert = |node: &ufbx::Node| {
        let name = match &node.parent {
            None => "RootNode".to_owned(),
            Some(owner) if node.is_scale_helper => format!("{}{SCALE_HELPER}", owner.element.name),
            Some(_) if node.is_geometry_transform_helper => {
                format!("{}{GEOMETRY_HELPER}", owner(node).element.name)
            }
            Some(_) => node.element.name.to_string(),
        };
        budget.spend(name.len(), 1)?;
        let ufbx::Transform { translation, rotation, scale } = node.local_transform;
        let rest = Transform {
            translation: vector(translation),
            rotation: quaternion(rotation),
            scale: vector(scale),
        };
        Ok(Node::new(name, node.parent.as_deref().map(index), rest))
    };
    (&scene.nodes).into_iter().map(convert).collect()
}

/// The file's own node that a helper node stands for, or else `node` itself.
fn owner(mut node: &ufbx::Node) -> &ufbx::Node {
    while node.is_geometry_transform_helper || node.is_scale_helper {
        let Some(parent) = &node.parent else { break };
        node = parent;
    }
    node
}

fn index(node: &ufbx::Node) -> usize {
    node.element.typed_id as usize
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> Vec3 {
    Vec3::new(x as f32, y as f32, z as f32)
}

fn quaternion(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> Quat {
    Quat::from_xyzw(x as f32, y as f32, z as f32, w as f32)
}

fn matrix(m: &ufbx::Matrix) -> Affine3A {
    let columns =
        [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|number| number as f32))
}
