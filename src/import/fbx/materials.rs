//! Materials, with textures that are embedded or lie near the file. One that fails is a warning.

use std::collections::{HashMap, HashSet};

use glam::{Affine2, Vec2, Vec3};
use ufbx::MaterialMap;

use crate::asset::{Material, Texture, TextureMap, Wrap};
use crate::error::Diagnostic;
use crate::import::budget::Budget;
use crate::import::{Folder, Loaded, Textures, picture};

/// Adds the materials under ufbx's numbers. `stem` is the file's name without its extension.
pub(super) fn import(
    scene: &ufbx::Scene,
    stem: &str,
    folder: &Folder,
    textures: Textures,
    budget: &Budget,
    loaded: &mut Loaded,
) {
    loaded.model.materials = (&scene.materials).into_iter().map(untextured).collect();
    if textures == Textures::Skip {
        return;
    }
    let mut reader =
        Reader { stem, folder, budget, loaded, decoded: HashMap::new(), second_set: "" };
    let mut done = HashSet::new();
    for mesh in 0..reader.loaded.model.meshes.len() {
        let mesh = &reader.loaded.model.meshes[mesh];
        let Some(index) = mesh.material.filter(|&index| done.insert(index)) else { continue };
        let sets = scene.nodes[mesh.node].mesh.as_ref().map(|mesh| &mesh.uv_sets);
        reader.second_set = sets.and_then(|sets| sets.get(1)).map_or("", |set| &set.name);
        reader.add_maps(&scene.materials[index], index);
    }
    for mesh in &mut loaded.model.meshes {
        let color = mesh.material.and_then(|index| file(&scene.materials[index].pbr.base_color));
        let transform = color.map_or(Affine2::IDENTITY, uv_transform);
        mesh.uvs.iter_mut().for_each(|uv| *uv = transform.transform_point2(*uv));
    }
}

fn untextured(source: &ufbx::Material) -> Material {
    let pbr = &source.pbr;
    let emissive = color(&pbr.emission_color, 0.0) * number(&pbr.emission_factor, 1.0);
    Material {
        name: source.element.name.to_string(),
        base_color: (color(&pbr.base_color, 1.0) * number(&pbr.base_factor, 1.0))
            .extend(1.0)
            .into(),
        double_sided: source.features.double_sided.enabled,
        unlit: source.features.unlit.enabled,
        metallic: number(&pbr.metalness, 0.0).clamp(0.0, 1.0),
        roughness: number(&pbr.roughness, 1.0).clamp(0.0, 1.0),
        emissive: emissive.into(),
        ..Material::default()
    }
}

fn number(map: &MaterialMap, default: f32) -> f32 {
    Some(map.value_vec4.x as f32).filter(|x| map.has_value && x.is_finite()).unwrap_or(default)
}

fn color(map: &MaterialMap, default: f32) -> Vec3 {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let color = Vec3::new(x as f32, y as f32, z as f32);
    if map.has_value && color.is_finite() { color } else { Vec3::splat(default) }
}

/// The image behind a map, which may lie under layers or shader nodes.
fn file(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_ref()?.file_textures.first().map(|texture| &**texture)
}

/// A texture's transform, for coordinates with their origin at the top left.
fn uv_transform(texture: &ufbx::Texture) -> Affine2 {
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    let m = &texture.uv_to_texture;
    let own = [m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|number| number as f32);
    let transform = flip * Affine2::from_cols_array(&own) * flip;
    let is_usable = transform.is_finite() && transform.inverse().is_finite();
    if texture.has_uv_transform && is_usable { transform } else { Affine2::IDENTITY }
}

struct Reader<'a> {
    stem: &'a str,
    folder: &'a Folder,
    budget: &'a Budget,
    loaded: &'a mut Loaded,
    /// The model's texture for each file and wrap mode, or none if the file failed.
    decoded: HashMap<(u32, [Wrap; 2]), Option<usize>>,
    /// The name of the second set of texture coordinates of the mesh in hand.
    second_set: &'a str,
}

impl Reader<'_> {
    /// In FBX a texture takes the place of its colour or number, where glTF's multiplies it.
    fn add_maps(&mut self, source: &ufbx::Material, index: usize) {
        let (pbr, mut material) = (&source.pbr, self.loaded.model.materials[index].clone());
        let base = file(&pbr.base_color).map_or(Affine2::IDENTITY, uv_transform);
        if let Some(map) = self.map(&pbr.base_color, base) {
            material.texture = Some(map.texture);
            material.base_color = [1.0; 4];
            let cutouts = [&pbr.opacity, &source.fbx.transparency_color];
            if cutouts
                .into_iter()
                .chain([&source.fbx.transparency_factor])
                .any(|map| file(map).is_some())
            {
                material.alpha_cutoff = 0.5;
                // FBX has no flag for it, and cut-out hair and cloth are sheets.
                material.double_sided = true;
            }
        }
        material.normal_map = self.map(&pbr.normal_map, base);
        material.occlusion_map = self.map(&pbr.ambient_occlusion, base);
        material.emissive_map = self.map(&pbr.emission_color, base);
        if material.emissive_map.is_some() {
            material.emissive = [number(&pbr.emission_factor, 1.0); 3];
        }
        let [rough, gloss, metal] =
            [&pbr.roughness, &pbr.glossiness, &pbr.metalness].map(|map| self.map(map, base));
        // Phong's map is of shininess, except as Blender writes it.
        let is_gloss = rough.is_none() || source.shader_type == ufbx::ShaderType::FbxPhong;
        let rough = rough.or(gloss);
        material.metallic_roughness_map = self.pack(rough, is_gloss && rough.is_some(), metal);
        if material.metallic_roughness_map.is_some() {
            material.roughness = rough.map_or(material.roughness, |_| 1.0);
            material.metallic = metal.map_or(material.metallic, |_| 1.0);
        }
        self.loaded.model.materials[index] = material;
    }

    /// `base` is the transform that the mesh's first coordinates already have.
    fn map(&mut self, map: &MaterialMap, base: Affine2) -> Option<TextureMap> {
        let source = file(map)?;
        let uses_second_uvs = !self.second_set.is_empty() && source.uv_set == self.second_set;
        let applied = if uses_second_uvs { Affine2::IDENTITY } else { base };
        let transform = uv_transform(source) * applied.inverse();
        Some(TextureMap { texture: self.texture(source)?, uses_second_uvs, transform })
    }

    fn texture(&mut self, source: &ufbx::Texture) -> Option<usize> {
        let wrap = [source.wrap_u, source.wrap_v].map(|mode| match mode {
            ufbx::WrapMode::Repeat => Wrap::Repeat,
            ufbx::WrapMode::Clamp => Wrap::Clamp,
        });
        if let Some(&known) =
            self.decoded.get(&(source.file_index, wrap)).filter(|_| source.has_file)
        {
            return known;
        }
        let decoded = match &*source.content {
            [] => self.neighbour(source).and_then(|bytes| picture::decode(&bytes, self.budget)),
            embedded => picture::decode(embedded, self.budget),
        };
        let index = self.add(&source.element.name, decoded.map(|texture| texture.wrapped(wrap)));
        self.decoded.insert((source.file_index, wrap), index);
        index
    }

    fn add(&mut self, name: &str, texture: Result<Texture, String>) -> Option<usize> {
        let Loaded { model, warnings, .. } = &mut *self.loaded;
        let warn = |cause| {
            let cause = format!("it is left out: {cause}");
            warnings.push(Diagnostic::new(format!("texture \"{name}\""), cause));
        };
        model.textures.push(texture.map_err(warn).ok()?);
        Some(model.textures.len() - 1)
    }

    /// Reads an image that is not embedded. Its path is usually one of the artist's machine, so it
    /// is also looked for by name, and as a PNG or JPEG that was converted from it.
    fn neighbour(&mut self, source: &ufbx::Texture) -> Result<Vec<u8>, String> {
        let relative: &str = &source.relative_filename;
        let written = if relative.is_empty() { &*source.absolute_filename } else { relative };
        let name = written.rsplit(['/', '\\']).next().unwrap_or_default();
        let bare = name.rsplit_once('.').map_or(name, |(bare, _)| bare);
        let names = [name.to_owned(), format!("{bare}.png"), format!("{bare}.jpg")];
        let folders = [String::new(), format!("{}.fbm/", self.stem), "textures/".into()];
        let near =
            names.iter().flat_map(|name| folders.iter().map(move |at| format!("{at}{name}")));
        let is_relative = !written.starts_with(['/', '\\']) && !written.contains(':');
        let mut problem = None;
        for candidate in is_relative.then(|| written.to_owned()).into_iter().chain(near) {
            let Some(path) = self.folder.search(&candidate) else { continue };
            let bytes = self.folder.files.read_regular(&path)?;
            if !picture::is_supported(&bytes) {
                problem = Some(format!("\"{candidate}\" is no PNG, JPEG or WebP; convert it"));
                continue;
            }
            if !self.loaded.files.contains(&path) {
                self.budget.grant(bytes.len());
                self.loaded.files.push(path);
            }
            self.budget.spend(bytes.len(), 1)?;
            return Ok(bytes);
        }
        Err(problem.unwrap_or_else(|| {
            format!("\"{name}\" is not found; put it beside the model, or under --assets")
        }))
    }

    /// FBX has an image for roughness and one for metalness, where glTF has two channels of one.
    fn pack(
        &mut self,
        rough: Option<TextureMap>,
        is_gloss: bool,
        metal: Option<TextureMap>,
    ) -> Option<TextureMap> {
        let (first, textures) = (rough.or(metal)?, &self.loaded.model.textures);
        let Texture { width, height, wrap, .. } = textures[first.texture];
        let (across, down) = (width as usize, height as usize);
        let texel = |map: Option<TextureMap>, at: usize| {
            map.map_or(u8::MAX, |map| {
                let image = &textures[map.texture];
                let x = at % across * image.width as usize / across;
                let y = at / across * image.height as usize / down;
                image.rgba[4 * (y * image.width as usize + x)]
            })
        };
        let packed = self.budget.spend(across * down, 4).map(|()| {
            let roughness =
                |at| if is_gloss { u8::MAX - texel(rough, at) } else { texel(rough, at) };
            let texels = (0..across * down).map(|at| [0, roughness(at), texel(metal, at), 255]);
            let rgba = texels.flatten().collect();
            Texture { width, height, rgba, ..Texture::default() }.wrapped(wrap)
        });
        Some(TextureMap { texture: self.add("metal-roughness", packed)?, ..first })
    }
}
