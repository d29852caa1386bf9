//! Assets, programs and the three evaluators, with no graph.

mod clips;
#[cfg(feature = "gpu")]
mod device;
mod feet;
mod generate;
mod inertia;
#[cfg(feature = "gpu")]
mod large_meshes;
#[cfg(feature = "gpu")]
mod library;
mod parity;
mod programs;
mod skinning;
mod worked;

use std::sync::Arc;

use throng::asset::{Animation, Asset, Interpolation, Model, Node, Track, Values};
use throng::cpu::{Evaluator, Pose, Poser, Poses};
use throng::glam::{Affine3A, Quat, Vec3};
use throng::program::{Frame, Instance, Program, ProgramBuilder, Sample};
use throng::{Placement, Transform};

use crate::support::deviation;

/// Joints a unit apart along +Y, each under the last.
fn chain(joints: usize) -> Model {
    let mut model = Model::default();
    for index in 0..joints {
        let rest = Transform::from_translation(if index == 0 { Vec3::ZERO } else { Vec3::Y });
        model.nodes.push(Node::new(format!("j{index}"), index.checked_sub(1), rest));
    }
    let mut skin = throng::asset::Skin::default();
    skin.joints = (0..joints).map(|node| (node, Affine3A::IDENTITY)).collect();
    model.skins.push(skin);
    model
}

fn linear(node: usize, times: &[f32], values: Values) -> Track {
    Track::new(node, Interpolation::Linear, times.to_vec(), values)
}

/// An animation that holds each node at a rotation.
fn still(rotations: &[(usize, Quat)]) -> Animation {
    Animation::new(
        "still",
        rotations
            .iter()
            .map(|&(node, rotation)| linear(node, &[0.0], Values::Rotation(vec![rotation])))
            .collect(),
    )
}

fn about_z(degrees: f32) -> Quat {
    Quat::from_rotation_z(degrees.to_radians())
}

/// The asset's clip with this index, alone.
fn at(asset: &Asset, clip: usize, time: f32) -> [Sample; 1] {
    [Sample::new(asset.clips().nth(clip).unwrap().0, time, 1.0)]
}

fn program(asset: &Asset, write: impl FnOnce(&mut ProgramBuilder)) -> Program {
    let mut program = Program::new();
    let mut builder = program.begin(asset);
    write(&mut builder);
    builder.finish().unwrap();
    program
}

/// Every joint's model-space matrix, by node, from the reference evaluator.
fn matrices(asset: &Asset, program: &Program) -> Vec<Affine3A> {
    let rig = asset.rig();
    let joints: Vec<_> = (0..rig.len()).map(|node| rig.anchor(node).unwrap().0).collect();
    Poser::new().joints(asset, program, Placement::IDENTITY, None, &joints).unwrap().to_vec()
}

fn frame_of(asset: &Arc<Asset>, characters: &[(Instance, &Program)]) -> Frame {
    let mut frame = Frame::new();
    let batch = &mut frame.begin(std::slice::from_ref(asset), 1)[0];
    characters.iter().for_each(|(instance, program)| batch.push(instance, program).unwrap());
    frame
}

#[track_caller]
fn assert_near(found: impl Into<Vec3>, expected: [f32; 3]) {
    let found = found.into();
    assert!(found.abs_diff_eq(expected.into(), 3e-4), "{found} is not {expected:?}");
}

/// The worst difference from the reference evaluator, as a share of each character's diagonal.
/// Normals count at a hundredth, since they are measured against a length of 1 and not the model's.
pub fn worst_difference(frame: &Frame, poses: &Poses, outputs: throng::program::Outputs) -> f32 {
    let mut reference = Evaluator::reference();
    let expected = reference.evaluate(frame, outputs).unwrap();
    assert_eq!(poses.len(), frame.len());
    let pairs = frame.instances().zip(poses.iter().zip(expected.iter()));
    let differences = pairs.flat_map(|(instance, (found, expected))| {
        let asset = &frame.assets()[instance.asset];
        let sizes = |pose: Pose| (pose.palette().len(), pose.vertices().len());
        assert_eq!(sizes(found), sizes(expected));
        let normals = found.vertices().iter().zip(expected.vertices());
        let normals = normals.map(|(a, b)| a.normal.distance(b.normal) / 100.0);
        let boxes = found.bounds().into_iter().zip(expected.bounds());
        let corners = boxes.flat_map(|(a, b)| [a.min.distance(b.min), a.max.distance(b.max)]);
        let corners = corners.map(|distance| distance / asset.diagonal());
        normals.chain(corners).chain([deviation(asset, found, expected)])
    });
    // A NaN without its sign sorts above every number, so it is not lost.
    differences.map(f32::abs).max_by(f32::total_cmp).unwrap_or(0.0)
}
