//! glTF 2.0, as text or GLB, and VRM, which is GLB with extensions.

mod accessor;
mod animations;
mod buffers;
mod container;
mod draco;
mod materials;
mod meshes;
mod meshopt;
mod nodes;
mod schema;
mod vrm;

use super::text::{Whole, parse_json};
use super::{Folder, Loaded, Textures, fault};
use crate::asset::Model;
use crate::error::{Diagnostic, Result};
use buffers::Buffers;
pub(super) use container::refuse_if_no_model;
use schema::Document;

/// Extensions that a file may require, because we read them.
const READ: [&str; 7] = [
    "KHR_mesh_quantization",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_animation_pointer",
    "KHR_node_visibility",
    "VRM",
];

/// An extension with one of these in its name changes neither shapes nor motion.
const HARMLESS: [&str; 11] = [
    "material",
    "texture",
    "light",
    "technique",
    "image",
    "xmp",
    "audio",
    "physics",
    "shadow",
    "camera",
    "vrmc_",
];

pub(super) fn import(bytes: &[u8], folder: &Folder, textures: Textures) -> Result<Loaded> {
    let (json, binary) = container::split(bytes)?;
    let document: Document = parse_json(json).map_err(|error| refuse_version_1(json, error))?;
    check_support(&document)?;
    let buffers = Buffers::new(&document, binary, folder, bytes.len());

    let mut loaded = Loaded::default();
    loaded.model = Model {
        nodes: nodes::hierarchy(&document, &mut loaded.warnings)?,
        skins: nodes::skins(&buffers)?,
        ..Model::default()
    };
    loaded.model.check()?;
    meshes::import(&buffers, &mut loaded)?;
    loaded.model.materials = document.materials.iter().map(materials::untextured).collect();
    if textures == Textures::Decode {
        materials::add_textures(&buffers, &mut loaded);
        vrm::warn_of_unevaluated(&document, &mut loaded.warnings);
    }
    animations::import(&buffers, &mut loaded)?;
    vrm::import(&document, &mut loaded);
    loaded.files = buffers.into_files_read();
    Ok(loaded)
}

/// Whether some JSON is glTF's, and not another format's.
pub(super) fn is_document(json: &[u8]) -> bool {
    parse_json::<schema::Header>(json).is_ok_and(|header| header.version().is_some())
}

fn wrong_version(version: &str) -> crate::Error {
    Diagnostic::new("asset.version", format!("this is glTF {version}, and only 2.x is read"))
        .with_mend("convert it with gltf-pipeline, or export it again")
        .into()
}

/// glTF 1.0 fails to parse long before its version is looked at.
fn refuse_version_1(json: &[u8], error: crate::Error) -> crate::Error {
    let version = parse_json::<schema::Header>(json).ok().and_then(|header| header.version());
    version.filter(|version| version.starts_with('1')).map_or(error, |old| wrong_version(&old))
}

fn check_support(document: &Document) -> Result<()> {
    match document.asset.as_ref().and_then(schema::Asset::version) {
        None => return Err(fault("", "it has no asset.version, so it is not glTF")),
        Some(version) if !version.starts_with('2') => return Err(wrong_version(&version)),
        Some(_) => {}
    }
    let understood = |name: &&String| {
        let lower = name.to_lowercase();
        READ.contains(&name.as_str()) || HARMLESS.iter().any(|word| lower.contains(word))
    };
    match document.extensions_required.iter().find(|name| !understood(name)) {
        None => Ok(()),
        Some(name) => {
            Err(Diagnostic::new("extensionsRequired", format!("{name} is not supported"))
                .with_mend("export the model without it")
                .into())
        }
    }
}

/// The item that an index in the file refers to.
fn item<'a, T>(what: &str, items: &'a [T], Whole(index): Whole) -> Result<&'a T, String> {
    let count = items.len();
    items.get(index).ok_or_else(|| format!("it names {what} {index}, but there are {count}"))
}
