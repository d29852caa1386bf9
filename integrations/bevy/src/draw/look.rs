//! What a kind is drawn with: a material and a mesh for each level of detail, for each surface.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng::CompiledKind;

use super::materials::{ImageList, MaterialSource, group_by_material};
use super::meshes;
use super::skinning::{Skinning, ThrongMaterial};

/// A kind's meshes and materials, as assets.
#[derive(Debug)]
pub(crate) struct Look {
    pub surfaces: Vec<Surface>,
    /// The error of each level, in the model's units. The first is 0.
    pub errors: Vec<f32>,
}

/// All of a kind's meshes that one material can draw.
#[derive(Debug)]
pub(crate) struct Surface {
    pub material: Handle<ThrongMaterial>,
    pub levels: Vec<Handle<Mesh>>,
}

/// A [`Look`] as plain data, which is made on any thread.
#[derive(Debug)]
pub(crate) struct LookSource {
    images: Vec<Image>,
    /// A level has no mesh if it is the same as the one before.
    surfaces: Vec<(MaterialSource, Vec<Option<Mesh>>)>,
    errors: Vec<f32>,
}

impl LookSource {
    pub fn new(compiled: &CompiledKind) -> Self {
        let (asset, mut images) = (compiled.asset(), ImageList::default());
        let levels = asset.mesh_levels();
        let mut surfaces = Vec::new();
        for (material, members) in group_by_material(asset) {
            let source = MaterialSource::new(compiled, &material, &mut images);
            let (mut built, mut last) = (Vec::new(), None);
            for level in &levels {
                let own = members.iter().flat_map(|&mesh| &level.indices[mesh]);
                let indices: Vec<u32> = own.copied().collect();
                let is_new = last.as_ref() != Some(&indices);
                built.push(is_new.then(|| meshes::build(asset, &source.attributes, &indices)));
                last = Some(indices);
            }
            surfaces.push((source, built));
        }
        let errors = levels.iter().map(|level| level.error).collect();
        Self { images: images.images, surfaces, errors }
    }
}

/// An app with no renderer lacks these.
#[derive(SystemParam)]
pub(crate) struct LookAssets<'w> {
    images: Option<ResMut<'w, Assets<Image>>>,
    meshes: Option<ResMut<'w, Assets<Mesh>>>,
    materials: Option<ResMut<'w, Assets<ThrongMaterial>>>,
}

impl LookAssets<'_> {
    pub fn add(&mut self, source: LookSource) -> Option<Look> {
        let (materials, meshes) = (self.materials.as_mut()?, self.meshes.as_mut()?);
        let all_images = self.images.as_mut()?;
        let images: Vec<_> = source.images.into_iter().map(|own| all_images.add(own)).collect();
        let mut surfaces = Vec::new();
        for (material, built) in source.surfaces {
            let mut levels: Vec<Handle<Mesh>> = Vec::new();
            for mesh in built {
                levels.push(mesh.map(|own| meshes.add(own)).or_else(|| levels.last().cloned())?);
            }
            let (base, extension) = (material.finish(&images), Skinning::new());
            let material = materials.add(ThrongMaterial { base, extension });
            surfaces.push(Surface { material, levels });
        }
        Some(Look { surfaces, errors: source.errors })
    }
}
