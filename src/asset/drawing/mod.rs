//! What drawing an asset takes long to work out: its triangles, by draw and by detail level.
//!
//! It needs no device, so it can be made on any thread and stored in a cooked file.

mod levels;
mod morph_locks;
mod proxy;
mod simplify;

use std::ops::Range;
use std::sync::PoisonError;

use glam::{Vec3, Vec4};
use indexmap::IndexMap;
use rayon::prelude::*;

pub(crate) use levels::{ERRORS, LEVELS};
use simplify::RestShape;

use super::image::to_linear;
use super::shared::{Content, Digest};
use super::{Asset, AssetMesh, Material, Mesh, Shared, Texture, Wrap};

/// What meshes must share to be drawn as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DrawKey {
    pub part: u8,
    pub texture: Option<usize>,
    /// Its material, if that is [mapped](Material::is_mapped).
    pub mapped: Option<usize>,
    /// Whether alpha can cut holes in it, which costs the GPU its early depth test.
    pub alpha_test: bool,
    pub double_sided: bool,
}

/// The triangles of each detail level, numbered among all of an asset's vertices.
pub(crate) type MeshLevels = [Vec<u32>; LEVELS];

/// An asset's triangles at one level of detail. Every level uses the same vertices.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("LOD"))]
pub struct MeshLevel {
    /// About how far it is from the full meshes, in the model's units.
    pub error: f32,
    /// For each of [`Asset::meshes`], three vertices for each triangle, numbered among all of the
    /// asset's. They are counter-clockwise at rest, also under a mirror. A simplified triangle may
    /// use vertices of another mesh with the same part and textures.
    pub indices: Vec<Vec<u32>>,
}

/// An asset's triangles. Assets that share one are drawn from the same meshes, materials and textures.
#[derive(Debug, PartialEq)]
pub(crate) struct Drawing {
    /// Each key, with each detail level's range of `indices`.
    pub submeshes: Vec<(DrawKey, [Range<u32>; LEVELS])>,
    /// Numbered among all the asset's vertices.
    pub indices: Vec<u32>,
    /// The ids of the geometry and of each texture. These three fields only tell drawings apart.
    ids: Vec<u64>,
    materials: Vec<Material>,
    diagonal: f32,
}

impl Content for Drawing {
    fn digest(&self, digest: &mut Digest) {
        digest.add(&self.ids);
        digest.add(&self.indices);
    }
}

impl Content for Vec<MeshLevels> {
    fn digest(&self, digest: &mut Digest) {
        self.iter().flatten().for_each(|level| digest.add(level));
    }
}

impl Drawing {
    fn new(asset: &Asset, groups: impl IntoIterator<Item = (DrawKey, MeshLevels)>) -> Self {
        let (mut submeshes, mut indices) = (Vec::new(), Vec::new());
        for (key, levels) in groups {
            let ranges = levels.map(|level| {
                let start = indices.len() as u32;
                indices.extend(level);
                start..indices.len() as u32
            });
            submeshes.push((key, ranges));
        }
        indices.shrink_to_fit();
        let ids = [asset.geometry.id()].into_iter().chain(asset.images.iter().map(Shared::id));
        let (materials, diagonal) = (asset.materials.clone(), asset.diagonal());
        Self { submeshes, indices, ids: ids.collect(), materials, diagonal }
    }
}

impl Asset {
    /// Its triangles at each level of detail, starting with all of them, for a host's own renderer.
    ///
    /// The first call simplifies the meshes on rayon's threads, unless a cooked file had them.
    pub fn mesh_levels(&self) -> Vec<MeshLevel> {
        let mut by_mesh = self.levels_by_mesh();
        let level = |(level, share): (usize, f32)| MeshLevel {
            error: share * self.diagonal(),
            indices: by_mesh.iter_mut().map(|mesh| std::mem::take(&mut mesh[level])).collect(),
        };
        [0.0].into_iter().chain(ERRORS).enumerate().map(level).collect()
    }

    /// The levels of a [`texture`](Self::texture) after the first, one after another. Each is half as
    /// wide and as high as the last, rounded down, and they end at one texel.
    ///
    /// `is_color` says that the texels are sRGB colour with alpha, and not four unrelated numbers.
    /// The first call makes them, unless a cooked file had them.
    pub fn mipmaps(&self, texture: usize, is_color: bool) -> Option<&[u8]> {
        self.images.get(texture).map(|image| image.mipmaps(is_color))
    }

    /// Its triangles at each detail level. The first call simplifies its meshes.
    pub(crate) fn drawing(&self) -> &Shared<Drawing> {
        if let Some(drawing) = self.drawing.get() {
            return drawing;
        }
        let mut stored = self.stored_levels.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(levels) = stored.take() {
            self.drawing.get_or_init(|| Shared::new(self.drawing_of(&levels)));
        }
        drop(stored);
        // Simplifying runs outside the cell: a thread that waits for rayon may take a job that asks too.
        if let Some(drawing) = self.drawing.get() {
            return drawing;
        }
        let shape = RestShape::new(self, &self.vertex_colors());
        let simplified: Vec<_> = (self.triangles_by_key(&shape).into_par_iter())
            .map(|(key, triangles)| (key, levels::build(self, &shape, &triangles)))
            .collect();
        self.drawing.get_or_init(|| Shared::new(Drawing::new(self, simplified)))
    }

    /// The triangles of each mesh at each level, as a cooked file holds them. A triangle counts as
    /// of the mesh that its first vertex is in.
    pub(crate) fn levels_by_mesh(&self) -> Vec<MeshLevels> {
        let (drawing, mut all) = (self.drawing(), vec![MeshLevels::default(); self.meshes().len()]);
        for (level, range) in drawing.submeshes.iter().flat_map(|own| own.1.iter().enumerate()) {
            for triangle in drawing.indices[range.start as usize..range.end as usize].chunks(3) {
                let after =
                    self.meshes().partition_point(|mesh| mesh.first_vertex <= triangle[0] as usize);
                all[after - 1][level].extend(triangle);
            }
        }
        all
    }

    /// Undoes [`levels_by_mesh`](Self::levels_by_mesh).
    fn drawing_of(&self, levels: &[MeshLevels]) -> Drawing {
        let mut groups: IndexMap<DrawKey, MeshLevels> = IndexMap::new();
        for (mesh, own) in
            self.meshes().iter().zip(levels).filter(|own| !own.0.source.indices.is_empty())
        {
            let group = groups.entry(self.draw_key(mesh)).or_default();
            group.iter_mut().zip(own).for_each(|(all, own)| all.extend(own));
        }
        Drawing::new(self, groups)
    }

    /// Makes its detail levels and mip-maps, so that a renderer has only to upload them.
    pub(crate) fn prepare_drawing(&self) {
        self.drawn_textures().into_par_iter().for_each(|(index, is_color)| {
            self.images[index].mipmaps(is_color);
        });
    }

    /// The index of each texture that is drawn, with whether it is read as sRGB colour, in order.
    pub(crate) fn drawn_textures(&self) -> Vec<(usize, bool)> {
        let mut drawn = Vec::new();
        for (key, _) in &self.drawing().submeshes {
            let maps = key.mapped.into_iter().flat_map(|own| self.materials[own].texture_uses());
            let uses = maps.chain([(key.texture, true)]);
            drawn.extend(uses.filter_map(|(index, is_color)| Some((index?, is_color))));
        }
        drawn.sort_unstable();
        drawn.dedup();
        drawn
    }

    pub(crate) fn material_of(&self, mesh: &AssetMesh) -> Material {
        mesh.source.material.map(|index| self.materials[index].clone()).unwrap_or_default()
    }

    fn draw_key(&self, mesh: &AssetMesh) -> DrawKey {
        let material @ Material { texture, alpha_cutoff, double_sided, .. } =
            self.material_of(mesh);
        let mapped = mesh.source.material.filter(|_| material.is_mapped());
        DrawKey { part: mesh.part, texture, mapped, alpha_test: alpha_cutoff > 0.0, double_sided }
    }

    fn vertex_colors(&self) -> Vec<Vec3> {
        let of_mesh = |mesh| {
            let material = self.material_of(mesh);
            let texture = material.texture.and_then(|index| self.texture(index));
            // The square root is near enough to how the eye spaces colours.
            (0..mesh.source.positions.len())
                .map(move |vertex| color(&mesh.source, &material, texture, vertex).map(f32::sqrt))
        };
        self.meshes().iter().flat_map(of_mesh).collect()
    }

    fn triangles_by_key(&self, shape: &RestShape) -> Vec<(DrawKey, Vec<u32>)> {
        let mut groups: IndexMap<DrawKey, Vec<u32>> = IndexMap::new();
        for mesh in self.meshes().iter().filter(|mesh| !mesh.source.indices.is_empty()) {
            let triangles = mesh.source.indices.as_chunks::<3>().0.iter().flat_map(|triangle| {
                let [a, b, c] = triangle.map(|index| index + mesh.first_vertex as u32);
                if shape.is_mirrored(a) { [a, c, b] } else { [a, b, c] }
            });
            groups.entry(self.draw_key(mesh)).or_default().extend(triangles);
        }
        groups.into_iter().collect()
    }
}

/// The linear colour that a vertex is drawn in, roughly.
fn color(mesh: &Mesh, material: &Material, texture: Option<&Texture>, vertex: usize) -> Vec3 {
    let own = mesh.colors.get(vertex).map_or(Vec4::ONE, |&color| color.into());
    let own = (own * Vec4::from(material.base_color)).truncate().clamp(Vec3::ZERO, Vec3::ONE);
    let uv = mesh.uvs.get(vertex).copied().unwrap_or_default();
    texture.map_or(own, |texture| {
        let along = |axis: usize, side: u32| {
            let share = match texture.wrap_modes()[axis] {
                Wrap::Repeat => uv[axis].rem_euclid(1.0),
                Wrap::MirroredRepeat => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => uv[axis],
            };
            ((share * side as f32) as usize).min(side as usize - 1)
        };
        let (x, y) = (along(0, texture.width), along(1, texture.height));
        let texel = &texture.rgba[(y * texture.width as usize + x) * 4..];
        own * Vec3::from_array(std::array::from_fn(|c| to_linear(texel[c])))
    })
}
