//! A host with its own animation graph, which uses Throng only to sample, blend and skin.
//!
//! `cargo run --example own_graph`

mod common;

use throng::asset::{AssetBuilder, ClipOptions};
use throng::glam::{Affine3A, Vec3};
use throng::program::{Blend, BlendMode, Frame, Instance, Outputs, Program, Sample};
use throng::{Placement, cpu};

const COUNT: u32 = 101;

fn main() -> throng::Result<()> {
    // With no blueprint, the host says which clips, masks and sockets the asset is to have.
    let mut builder = AssetBuilder::new(common::model())?;
    let idle = builder.add_clip(0, ClipOptions::default())?;
    let punch = builder.add_clip(2, ClipOptions::default())?;
    let rig = builder.rig();
    let arm = rig.find("arm").expect("the model has an arm");
    let weights: Vec<f32> = rig.joints().map(|joint| f32::from(joint == arm)).collect();
    let mask = builder.add_mask(&weights)?;
    let fist = builder.add_socket(arm, Affine3A::from_translation(Vec3::NEG_Y * 0.7))?;
    let assets = [builder.build()?];

    // Each character's graph comes down to a postfix program. Ask for more batches to fill them
    // from several threads.
    let (mut frame, mut program) = (Frame::new(), Program::new());
    let batch = &mut frame.begin(&assets, 1)[0];
    for slot in 0..COUNT {
        let mut pose = program.begin(&assets[0]);
        pose.sample(&[Sample::new(idle, 0.0, 1.0)]);
        pose.sample(&[Sample::new(punch, 0.3, 1.0)]);
        let weight = slot as f32 / (COUNT - 1) as f32;
        pose.blend(Blend::new(BlendMode::Override, weight).with_mask(mask));
        pose.finish()?;
        let mut instance = Instance::new(slot, 0);
        instance.placement = Placement::new(Vec3::X * slot as f32, 0.0);
        batch.push(&instance, &program)?;
    }
    println!("the last program:\n{}", program.display(&assets[0]));

    // `gpu::Evaluator::encode` takes the same frame.
    let mut evaluator = cpu::Evaluator::new();
    let poses = evaluator.evaluate(&frame, Outputs::default().with_vertices())?;
    let fists: Vec<Vec3> =
        poses.iter().map(|pose| Affine3A::from(pose.palette()[fist]).translation.into()).collect();
    for (slot, degrees) in [(0, 0.0_f32), (50, 45.0), (100, 90.0)] {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let expected = Vec3::new(-0.25, 1.4 - 0.7 * cos, 0.7 * sin);
        assert!(fists[slot].distance(expected) < 1e-3, "{} is not {expected}", fists[slot]);
        println!(
            "character {slot} has raised its fist by {degrees} degrees, to {:.2}",
            fists[slot]
        );
    }
    Ok(())
}
