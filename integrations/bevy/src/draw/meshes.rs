//! Builds the Bevy mesh of one surface at one level of detail.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng::asset::{Asset, AssetMesh};

use super::materials::{Attributes, material_of};
use super::skinning::{ALPHA_IS_TINT, ATTRIBUTE_VERTEX, FLAT, PART_SHIFT};

/// One of an asset's vertices.
#[derive(Clone, Copy)]
struct Vertex<'a> {
    mesh: &'a AssetMesh,
    /// Among its mesh's.
    index: usize,
    /// Its triangle's normal, if its mesh is flat shaded.
    flat_normal: Option<Vec3>,
}

impl<'a> Vertex<'a> {
    fn find(asset: &'a Asset, number: u32) -> Self {
        let after = asset.meshes().partition_point(|mesh| mesh.first_vertex <= number as usize);
        let mesh = &asset.meshes()[after - 1];
        Self { mesh, index: number as usize - mesh.first_vertex, flat_normal: None }
    }

    /// Its value in one of its mesh's optional arrays.
    fn of<T: Copy + Default>(&self, values: &[T]) -> T {
        values.get(self.index).copied().unwrap_or_default()
    }

    fn packed(&self, attributes: &Attributes) -> u32 {
        let flat = if self.flat_normal.is_some() { FLAT } else { 0 };
        let alpha = if attributes.is_opaque { ALPHA_IS_TINT } else { 0 };
        let number = (self.mesh.first_vertex + self.index) as u32;
        number | u32::from(self.mesh.part) << PART_SHIFT | flat | alpha
    }

    /// Its own colour times its material's. The material keeps its alpha.
    fn color(&self, asset: &Asset) -> Vec4 {
        let own = self.mesh.source.colors.get(self.index).map_or(Vec4::ONE, |&own| own.into());
        let base = material_of(asset, self.mesh).map_or(Vec4::ONE, |own| own.base_color.into());
        own * base.with_w(1.0)
    }
}

/// `triangles` are numbered among all the asset's vertices.
pub(super) fn build(asset: &Asset, attributes: &Attributes, triangles: &[u32]) -> Mesh {
    // Bevy cannot draw a mesh of nothing, so an empty level gets a triangle with no area.
    let triangles = if triangles.is_empty() { &[0; 3] } else { triangles };
    let (vertices, indices) = gather(asset, triangles);
    let each = || vertices.iter();
    let packed: Vec<u32> = each().map(|own| own.packed(attributes)).collect();
    let normals: Vec<Vec3> = each().map(|own| own.flat_normal.unwrap_or(Vec3::Y)).collect();
    let colors: Vec<Vec4> = each().map(|own| own.color(asset)).collect();
    // The shader takes positions from Throng. Zeros keep Bevy's mesh picking from hitting a bind pose.
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vec![Vec3::ZERO; vertices.len()])
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
        .with_inserted_attribute(ATTRIBUTE_VERTEX, packed)
        .with_inserted_indices(Indices::U32(indices));
    if attributes.has_uvs {
        let uvs: Vec<Vec2> = each().map(|own| own.of(&own.mesh.source.uvs)).collect();
        mesh.insert_attribute(Mesh::ATTRIBUTE_UV_0, uvs);
    }
    if let Some((is_second, transform)) = attributes.second {
        let uv = |own: &Vertex| {
            let source = &own.mesh.source;
            transform.transform_point2(own.of(if is_second {
                &source.second_uvs
            } else {
                &source.uvs
            }))
        };
        mesh.insert_attribute(Mesh::ATTRIBUTE_UV_1, each().map(uv).collect::<Vec<Vec2>>());
    }
    if attributes.has_tangents {
        let tangents: Vec<Vec4> = each().map(|own| own.of(&own.mesh.source.tangents)).collect();
        mesh.insert_attribute(Mesh::ATTRIBUTE_TANGENT, tangents);
    }
    mesh
}

/// The vertices that `triangles` use, and the triangles numbered among those. A flat-shaded triangle
/// shares no vertex.
fn gather<'a>(asset: &'a Asset, triangles: &[u32]) -> (Vec<Vertex<'a>>, Vec<u32>) {
    let (mut vertices, mut indices, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    for triangle in triangles.as_chunks::<3>().0 {
        let corners = triangle.map(|number| Vertex::find(asset, number));
        let flat_normal = corners[0].mesh.source.flat_shaded.then(|| face_normal(corners));
        for (number, corner) in triangle.iter().zip(corners) {
            let mut push = || {
                vertices.push(Vertex { flat_normal, ..corner });
                vertices.len() as u32 - 1
            };
            indices.push(match flat_normal {
                Some(_) => push(),
                None => *known.entry(number).or_insert_with(push),
            });
        }
    }
    (vertices, indices)
}

/// In bind space. The corners' own normals choose the side, since a mirrored triangle has been turned.
fn face_normal(corners: [Vertex; 3]) -> Vec3 {
    let [a, b, c] = corners.map(|own| own.of(&own.mesh.source.positions));
    let smooth: Vec3 = corners.iter().map(|own| own.of(&own.mesh.source.normals)).sum();
    let normal = (b - a).cross(c - a).normalize_or(smooth.normalize_or(Vec3::Y));
    if normal.dot(smooth) < 0.0 { -normal } else { normal }
}
