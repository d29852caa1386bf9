//! What pictures are held to: the CPU evaluator's vertices, as ordinary Bevy meshes.

use bevy::camera::visibility::RenderLayers;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy_throng::InCrowd;
use throng::asset::Material;
use throng::program::{Frame, Outputs};
use throng::{Crowd, Detail, cpu};

use crate::studio::{Picture, Studio};
use crate::support::Game;

/// One mesh of one character, in world space.
pub struct Posed {
    pub source: throng::asset::Mesh,
    pub material: Material,
    pub tint: Vec3,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

/// Every mesh that is not hidden.
pub fn pose(crowd: &Crowd) -> Vec<Posed> {
    let (mut frame, mut evaluator) = (Frame::new(), cpu::Evaluator::reference());
    crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    let poses = evaluator.evaluate(&frame, Outputs::default().with_vertices()).unwrap();
    let mut all = Vec::new();
    for (instance, pose) in frame.instances().zip(poses.iter()) {
        let (asset, world) = (&frame.assets()[instance.asset], instance.placement.to_affine());
        for mesh in asset.meshes().iter().filter(|mesh| instance.hidden_parts >> mesh.part & 1 == 0)
        {
            let vertices = &pose.vertices()[mesh.first_vertex..][..mesh.source.positions.len()];
            let material = mesh.source.material.map(|index| asset.materials()[index].clone());
            all.push(Posed {
                source: mesh.source.clone(),
                material: material.unwrap_or_default(),
                tint: Vec4::from(instance.tint.map(f32::from)).truncate() / 255.0,
                positions: vertices
                    .iter()
                    .map(|own| world.transform_point3(own.position))
                    .collect(),
                normals: vertices
                    .iter()
                    .map(|own| instance.placement.rotation * own.normal)
                    .collect(),
            });
        }
    }
    all
}

/// The picture with those meshes in place of the characters, which must be opaque and untextured.
pub fn picture(studio: &mut Studio) -> Picture {
    let mut stand_ins = Vec::new();
    for Posed { source, material, tint, positions, normals } in pose(studio.throng().crowd()) {
        let colors = source.colors.iter().map(|&own| Vec4::from(own));
        let tinted = colors.map(|own| (own.truncate() * Vec3::ONE.lerp(tint, own.w)).extend(1.0));
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, tinted.collect::<Vec<_>>())
            .with_inserted_indices(Indices::U32(source.indices));
        let material = StandardMaterial {
            base_color: LinearRgba::from_f32_array(material.base_color).into(),
            metallic: material.metallic,
            perceptual_roughness: material.roughness,
            unlit: material.unlit,
            ..default()
        };
        let drawn = (Mesh3d(studio.add(mesh)), MeshMaterial3d(studio.add(material)));
        stand_ins.push(studio.spawn(drawn));
    }
    let world = studio.app().world_mut();
    let characters: Vec<Entity> =
        world.query_filtered::<Entity, With<InCrowd>>().iter(world).collect();
    characters.iter().for_each(|&own| _ = studio.entity(own).insert(RenderLayers::layer(1)));
    let picture = studio.settle();
    characters.iter().for_each(|&own| _ = studio.entity(own).remove::<RenderLayers>());
    stand_ins.into_iter().for_each(|own| studio.entity(own).despawn());
    picture
}
