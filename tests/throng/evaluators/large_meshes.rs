//! Avatars with many morph targets, and palettes of many entries, within a device's default limits.

use throng::asset::{AssetBuilder, Mesh, MorphTarget};
use throng::program::Outputs;

use super::*;
use crate::support::gpu::Gpu;

const TARGETS: usize = 52;

/// Vertices at the origin. Target `t` moves every vertex whose index is `t` more than a multiple of
/// 50 by `t` along X, and tips its normal from +Y toward +Z.
fn avatar(vertices: usize) -> Arc<Asset> {
    let (mut model, mut mesh) = (chain(2), Mesh::default());
    mesh.positions = vec![Vec3::ZERO; vertices];
    mesh.normals = vec![Vec3::Y; vertices];
    for index in 0..TARGETS {
        let mut target = MorphTarget::default();
        target.positions = vec![Vec3::ZERO; vertices];
        target.normals = vec![Vec3::ZERO; vertices];
        for vertex in (index..vertices).step_by(50) {
            target.positions[vertex] = Vec3::X * index as f32;
            target.normals[vertex] = Vec3::Z * 2.0;
        }
        mesh.morph_targets.push(target);
    }
    model.meshes.push(mesh);
    AssetBuilder::new(model).unwrap().build().unwrap()
}

/// Poses one character of each asset with targets 7 and 51 at half weight, and checks every vertex.
fn assert_morphs(assets: &[Arc<Asset>]) {
    let mut frame = Frame::new();
    let batch = &mut frame.begin(assets, 1)[0];
    for (index, asset) in assets.iter().enumerate() {
        let smile = program(asset, |pose| {
            pose.rest();
            pose.morph(7, 0.5);
            pose.morph(51, 0.5);
        });
        batch.push(&Instance::new(index as u32, index), &smile).unwrap();
    }
    let gpu = Gpu::new();
    let (poses, _) = gpu.evaluate(&mut gpu.evaluator(), &frame, Outputs::default().with_vertices());
    assert_eq!(poses.len(), assets.len());
    let half_root = std::f32::consts::FRAC_1_SQRT_2;
    for (index, vertex) in poses.iter().flat_map(|pose| pose.vertices().iter().enumerate()) {
        let x = match index % 50 {
            7 => 3.5,
            1 if index >= 51 => 25.5,
            _ => 0.0,
        };
        assert_near(vertex.position, [x, 0.0, 0.0]);
        assert_near(
            vertex.normal,
            if x > 0.0 { [0.0, half_root, half_root] } else { [0.0, 1.0, 0.0] },
        );
    }
}

#[test]
fn a_mesh_of_100_000_vertices_and_52_targets_morphs() {
    assert_morphs(&[avatar(100_000)]);
}

#[test]
fn twelve_avatars_whose_dense_targets_would_not_fit_are_skinned_together() {
    // Dense, at 32 bytes a vertex and target, these would take 200 MB.
    assert_morphs(&[(); 12].map(|()| avatar(10_000)));
}

#[test]
fn a_palette_with_more_entries_than_joints_or_threads_skins_each_vertex_by_its_own() {
    let gpu = Gpu::new();
    for props in [40, 300] {
        let mut model = chain(2);
        for prop in 0..props {
            let place = Transform::from_translation(Vec3::X * prop as f32);
            let mut mesh = Mesh::default();
            (mesh.node, mesh.positions) = (model.nodes.len(), vec![Vec3::Z]);
            model.nodes.push(Node::new("prop", Some(1), place));
            model.meshes.push(mesh);
        }
        let asset = AssetBuilder::new(model).unwrap().build().unwrap();
        let resting = program(&asset, |pose| pose.rest());
        let frame = frame_of(&asset, &[0, 1, 2].map(|slot| (Instance::new(slot, 0), &resting)));
        let outputs = Outputs::default().with_vertices();
        for pose in gpu.evaluate(&mut gpu.evaluator(), &frame, outputs).0.iter() {
            assert_eq!(pose.vertices().len(), props);
            for (prop, vertex) in pose.vertices().iter().enumerate() {
                assert_near(vertex.position, [prop as f32, 1.0, 1.0]);
            }
        }
    }
}
