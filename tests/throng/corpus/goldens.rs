//! Poses against those that three.js computed, in each model's `.golden.json`.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde::Deserialize;
use throng::cpu;
use throng::glam::{Mat4, Vec3};
use throng::import;
use throng::program::{Frame, Outputs};

use crate::import::posed::{Posed, Stage};

/// As a share of the model's diagonal.
const TOLERANCE: f32 = 5e-4;

#[derive(Deserialize)]
struct Golden {
    extent: f32,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    clip: Option<usize>,
    time: f32,
    nodes: HashMap<usize, [f32; 16]>,
    vertices: Vec<Vertex>,
}

#[derive(Deserialize)]
struct Vertex {
    node: usize,
    primitive: usize,
    vertex: usize,
    position: [f32; 3],
}

impl Case {
    fn distances(&self, posed: &Posed) -> impl Iterator<Item = f32> {
        let joints = self.nodes.iter().map(|(&node, matrix)| {
            posed.origin(node).distance(Mat4::from_cols_array(matrix).w_axis.truncate())
        });
        joints.chain(self.vertices.iter().map(|wanted| {
            let mut meshes = posed.asset.meshes().iter();
            let mesh = meshes
                .find(|m| (m.source.node, m.source.primitive) == (wanted.node, wanted.primitive));
            posed
                .vertex(mesh.unwrap().first_vertex + wanted.vertex)
                .distance(Vec3::from(wanted.position))
        }))
    }
}

fn check_all(mut evaluate: impl FnMut(&Stage, &Frame) -> Vec<Posed>) {
    let goldens = super::files(&[".golden.json"]);
    for path in goldens {
        let golden: Golden = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let model = import::load(path.with_extension("").with_extension(""), &Default::default())
            .unwrap()
            .model;
        let clips: BTreeSet<usize> = golden.cases.iter().filter_map(|case| case.clip).collect();
        let stage = Stage::new(model, clips).unwrap();
        let cases: Vec<_> = golden.cases.iter().map(|case| (case.clip, case.time)).collect();
        let poses = evaluate(&stage, &stage.frame(&cases));
        assert_eq!(poses.len(), cases.len());
        for (case, posed) in golden.cases.iter().zip(&poses) {
            for error in case.distances(posed).map(|distance| distance / golden.extent) {
                assert!(
                    error <= TOLERANCE,
                    "{path:?}, clip {:?} at {}: {error}",
                    case.clip,
                    case.time
                );
            }
        }
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn the_cpu_evaluator_matches_every_golden() {
    let mut evaluator = cpu::Evaluator::new();
    check_all(|stage, frame| {
        let poses = evaluator.evaluate(frame, Outputs::default().with_vertices()).unwrap();
        poses.iter().map(|pose| stage.posed(pose)).collect()
    });
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs THRONG_CORPUS"]
fn the_gpu_evaluator_matches_every_golden() {
    let gpu = crate::support::gpu::Gpu::new();
    let mut evaluator = gpu.evaluator();
    check_all(|stage, frame| {
        let (poses, _) = gpu.evaluate(&mut evaluator, frame, Outputs::default().with_vertices());
        poses.iter().map(|pose| stage.posed(pose)).collect()
    });
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn every_model_loads_and_poses_finitely() {
    for path in super::models() {
        let posed = Posed::first_clip(import::load(&path, &Default::default()).unwrap(), 0.3);
        let is_sound = |vertex: &cpu::SkinnedVertex| {
            vertex.position.is_finite() && vertex.normal.is_normalized()
        };
        assert!(posed.vertices.iter().all(is_sound), "{path:?}");
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn draco_equals_its_decoded_twin() {
    let corpus = super::folder();
    let load = |name: &Path| {
        import::load(corpus.join("two-triangles").join(name), &Default::default())
            .unwrap()
            .model
            .meshes
    };
    let [packed, plain] = ["two_triangles_draco_eb.glb", "two_triangles_draco_eb_decoded.glb"]
        .map(Path::new)
        .map(load);
    assert_eq!(packed.len(), plain.len());
    for (packed, plain) in packed.iter().zip(&plain) {
        assert_eq!(packed.positions, plain.positions);
        assert_eq!((&packed.indices, &packed.influences), (&plain.indices, &plain.influences));
        assert_eq!((&packed.normals, &packed.uvs), (&plain.normals, &plain.uvs));
    }
}
