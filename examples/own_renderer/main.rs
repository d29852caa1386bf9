//! A host with its own device and pipeline, which skins in its vertex shader and draws motion vectors.
//!
//! `cargo run --example own_renderer`

#[path = "../common/mod.rs"]
mod common;
mod host;

use host::Host;
use throng::blueprint::{Blueprint, Source};
use throng::glam::{Mat4, Vec3};
use throng::program::{Frame, Outputs};
use throng::wgpu::BufferUsages;
use throng::{Crowd, Detail, Placement, Spawn, Step, gpu, wgpu};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::new(&[gpu::SKINNING_WGSL, include_str!("motion.wgsl")].concat())?;
    let mut evaluator = gpu::Evaluator::new(&host.device)?;

    let mut crowd = Crowd::new();
    let blueprint = Blueprint::parse(include_str!("../common/boxer.toml"), "boxer.toml")?;
    let boxer = crowd.add(Source::new("boxer", blueprint, common::model())?)?;
    let punch = crowd.library().montage(boxer, "punch")?;
    let id = crowd.spawn(boxer, Spawn::at(Placement::IDENTITY))?;
    crowd.character_mut(id)?.play(punch)?;

    // Indices count through all of an asset's meshes, as `throng_skin` does.
    let meshes = crowd.library().asset(boxer)?.meshes().iter();
    let indices = meshes.flat_map(|m| m.source.indices.iter().map(|i| i + m.first_vertex as u32));
    let indices = host.buffer(&indices.collect::<Vec<u32>>(), BufferUsages::INDEX);

    let (mut step, mut frame, mut speeds) = (Step::new(), Frame::new(), Vec::new());
    for tick in 0..12 {
        if tick == 11 {
            crowd.character_mut(id)?.teleport(Placement::new(Vec3::Z * -0.5, 0.0))?;
        }
        // Take these after teleports, and before root motion and other continuous movement.
        let placements = [Mat4::from(crowd.character(id)?.drawn_placement().to_affine())];
        crowd.update(1.0 / 60.0, &mut step)?;
        crowd.write_frame(&Detail::default(), &mut frame)?;

        let mut encoder = host.device.create_command_encoder(&Default::default());
        let outputs = Outputs::default().with_previous_palettes();
        let output = evaluator.encode(&mut encoder, &frame, outputs)?;
        let placements = host.buffer(&placements, BufferUsages::STORAGE);
        let mut pass = host.begin_pass(&mut encoder);
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        for chunk in output.chunks() {
            let bindings = [
                chunk.geometry(),
                chunk.programs(),
                chunk.palettes(),
                chunk.instances(),
                placements.as_entire_buffer_binding(),
            ];
            pass.set_bind_group(0, &host.bind(bindings), &[]);
            for instances in chunk.asset_instances() {
                pass.draw_indexed(0..indices.size() as u32 / 4, 0, instances);
            }
        }
        drop(pass);

        let pixels = host.finish(encoder)?;
        assert!(pixels.iter().filter(|pixel| pixel.w == 1.0).count() > 500, "the boxer is drawn");
        speeds.push(pixels.iter().map(|pixel| pixel.truncate().length()).fold(0.0, f32::max));
    }

    // The arm is 0.7 m long and swings 5 degrees a frame, so the fist covers 6 cm.
    println!("the fastest pixel of each frame, in metres: {speeds:.3?}");
    assert!((speeds[10] - 0.06).abs() < 0.005, "the fist leaves a motion vector");
    assert!(speeds[0] < 1e-6 && speeds[11] < 1e-6, "a spawn and a teleport leave none");
    Ok(())
}
