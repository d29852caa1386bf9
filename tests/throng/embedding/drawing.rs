//! What a host's own renderer reads: mesh levels, mip-maps and bounding spheres.

use throng::asset::{AssetBuilder, Mesh, Model, Node, Texture};
use throng::cpu::Evaluator;
use throng::glam::Vec3;
use throng::program::Outputs;
use throng::{Placement, Spawn, Step, Transform};

use super::{frame_of, puppet};

/// A flat square of 200 triangles, which faces +Z.
fn sheet(node: usize) -> Mesh {
    let (mut mesh, cells) = (Mesh::default(), (0..110).filter(|cell| cell % 11 < 10));
    mesh.node = node;
    mesh.positions =
        (0..121).map(|at| Vec3::new((at % 11) as f32, (at / 11) as f32, 0.0)).collect();
    mesh.indices = cells.flat_map(|at| [0, 1, 11, 1, 12, 11].map(|step| at + step)).collect();
    mesh
}

#[test]
fn mesh_levels_start_with_every_triangle_and_turn_those_under_a_mirror() {
    let mirror =
        Transform { scale: Vec3::new(-1.0, 1.0, 1.0), ..Transform::from_translation(Vec3::Z) };
    let mut model = Model::default();
    model.nodes = [Transform::IDENTITY, mirror].map(|rest| Node::new("", None, rest)).into();
    model.meshes = vec![sheet(0), sheet(1)];
    let levels = AssetBuilder::new(model).unwrap().build().unwrap().mesh_levels();

    assert!(levels[0].error == 0.0 && levels.is_sorted_by(|a, b| a.error < b.error));
    let positions = sheet(0).positions;
    for (indices, (first, facing)) in levels[0].indices.iter().zip([(0, 1.0), (121, -1.0)]) {
        assert_eq!(indices.len(), 600);
        for triangle in indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize - first]);
            assert_eq!((b - a).cross(c - a).z, facing);
        }
    }
    assert!(levels[1].indices.iter().all(|indices| (6..300).contains(&indices.len())));
}

#[test]
fn mipmaps_average_colours_as_light_and_other_maps_as_numbers() {
    let (mut model, mut texture) = (puppet::model(), Texture::default());
    (texture.width, texture.height) = (4, 1);
    texture.rgba = [[0, 0, 0, 255], [255; 4]].repeat(2).concat();
    model.textures.push(texture);
    let asset = AssetBuilder::new(model).unwrap().build().unwrap();
    // There are two texels, and then one.
    assert_eq!(asset.mipmaps(0, true).unwrap(), [188, 188, 188, 255].repeat(3));
    assert_eq!(asset.mipmaps(0, false).unwrap(), [128, 128, 128, 255].repeat(3));
    assert_eq!(asset.mipmaps(1, true), None);
}

#[test]
fn the_bounding_radius_holds_every_vertex_and_is_not_much_larger() {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    let kind = crowd.library().kinds().next().unwrap();
    let id = crowd.spawn(kind, Spawn::at(Placement { scale: 3.0, ..Placement::IDENTITY })).unwrap();
    let mut evaluator = Evaluator::reference();
    for _ in 0..20 {
        crowd.update(0.1, &mut Step::new()).unwrap();
        let (frame, character) = (frame_of(&crowd), crowd.character(id).unwrap());
        let poses = evaluator.evaluate(&frame, Outputs::default().with_vertices()).unwrap();
        let lengths = poses.get(0).unwrap().vertices().iter().map(|own| own.position.length());
        let furthest = lengths.fold(0.0, f32::max) * character.drawn_placement().scale;
        let radius = character.bounding_radius();
        assert!((furthest..2.0 * furthest).contains(&radius), "{radius} for {furthest}");
    }
}
