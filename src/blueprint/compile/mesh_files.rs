//! Reads the files that attachments and outfits take their meshes from.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use crate::asset::{Material, Model};
use crate::blueprint::Blueprint;
use crate::blueprint::report::{Report, child};
use crate::import::Loaded;

/// The files that have been read, so that each is read once.
#[derive(Default)]
pub(super) struct MeshFiles(HashMap<PathBuf, Model>);

impl MeshFiles {
    /// The model in the `file` that the entry at `place` names. Its materials and textures are moved
    /// to `loaded`, and its meshes refer to them there. `loaded` also gains its files and warnings.
    pub fn read(
        &mut self,
        blueprint: &Blueprint,
        place: &str,
        file: &str,
        loaded: &mut Loaded,
        report: &mut Report,
    ) -> Option<&Model> {
        let unread = match self.0.entry(blueprint.origin.resolve(file)) {
            Entry::Occupied(read) => return Some(read.into_mut()),
            Entry::Vacant(unread) => unread,
        };
        let other = blueprint.origin.load(file);
        let other = other.map_err(|error| report.absorb(&child(place, "model"), error)).ok()?;
        if !loaded.files.contains(&other.files[0]) {
            loaded.files.extend(other.files);
            loaded.warnings.extend(other.warnings);
        }
        let (model, mut other) = (&mut loaded.model, other.model);
        for mesh in &mut other.meshes {
            mesh.material = mesh.material.map(|material| material + model.materials.len());
        }
        for mut material in other.materials.drain(..) {
            let Material {
                texture,
                metallic_roughness_map,
                normal_map,
                occlusion_map,
                emissive_map,
                ..
            } = &mut material;
            let maps = [metallic_roughness_map, normal_map, occlusion_map, emissive_map];
            let textures = maps.into_iter().flatten().map(|map| &mut map.texture);
            textures.chain(texture).for_each(|own| *own += model.textures.len());
            model.materials.push(material);
        }
        model.textures.append(&mut other.textures);
        Some(unread.insert(other))
    }
}
