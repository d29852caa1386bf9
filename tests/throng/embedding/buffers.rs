//! What a host's own shaders find in the evaluator's buffers, read by the documented byte offsets.

use throng::cpu::Evaluator;
use throng::glam::{Vec3, Vec4};
use throng::program::Outputs;
use throng::{Crowd, Placement, Spawn, Step, gpu};

use super::{frame_of, puppet};
use crate::support::gpu::Gpu;

/// The words of a `ThrongInstance`.
type Instance = [u32; 80 / 4];

fn float(instance: &Instance, byte: usize) -> f32 {
    f32::from_bits(instance[byte / 4])
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    assert!(found.len() >= expected.len(), "{found:?} is shorter than {expected:?}");
    let is_close = |(found, expected): (&f32, &f32)| (found - expected).abs() < 1e-4;
    assert!(found.iter().zip(expected).all(is_close), "{found:?} is not {expected:?}");
}

#[test]
fn instances_palettes_bounds_and_vertices_lie_where_the_manual_says() {
    let (gpu, mut crowd) = (Gpu::new(), puppet::stage(puppet::BLUEPRINT));
    let first = crowd.library().kinds().next().unwrap();
    let second = puppet::add(&mut crowd, "twin", puppet::BLUEPRINT);
    let placement = Placement { scale: 2.0, ..Placement::new(Vec3::new(3.0, 4.0, 5.0), 1.0) };
    let id = crowd.spawn(second, Spawn::at(placement).tint([1.0, 0.2, 0.0])).unwrap();
    (0..2).for_each(|_| _ = crowd.spawn(first, Spawn::default()).unwrap());
    let plate = crowd.library().part(second, "plate").unwrap();
    crowd.character_mut(id).unwrap().set_hidden(plate, true).unwrap();
    crowd.update(0.3, &mut Step::new()).unwrap();

    let (frame, outputs) = (frame_of(&crowd), Outputs::default().with_bounds().with_vertices());
    let (mut evaluator, mut encoder) = (gpu.evaluator(), gpu.encoder());
    let output = evaluator.encode(&mut encoder, &frame, outputs).unwrap();
    gpu.run(encoder);
    let chunk = output.chunks().next().unwrap();
    assert!(chunk.asset_instances().eq([0..2, 2..3]));
    let instance = gpu.read::<Instance>(chunk.instances())[2];

    let floats = [0, 4, 8, 12, 16, 20, 24, 28].map(|byte| float(&instance, byte));
    assert_close(&floats, &[3.0, 4.0, 5.0, 2.0, 0.0, 0.5_f32.sin(), 0.0, 0.5_f32.cos()]);
    let hidden = u64::from(instance[32 / 4]) | u64::from(instance[36 / 4]) << 32;
    let shown = frame.assets()[1].meshes().iter().filter(|mesh| hidden >> mesh.part & 1 == 0);
    assert!(shown.map(|mesh| &mesh.source.name).eq(["body"]));
    assert_eq!(instance[40 / 4].to_le_bytes(), [255, 51, 0, 255]);
    assert_eq!([instance[44 / 4], instance[60 / 4]], [1, id.index() as u32]);

    let mut reference = Evaluator::reference();
    let pose = reference.evaluate(&frame, outputs).unwrap().get(0).unwrap();
    let at = |binding, byte: usize, stride: usize| {
        gpu.read::<f32>(binding).split_off(instance[byte / 4] as usize * stride / 4)
    };
    let rows = pose.palette().iter().flat_map(|matrix| matrix.rows);
    assert_close(
        &at(chunk.palettes(), 48, 48),
        &rows.flat_map(<[f32; 4]>::from).collect::<Vec<_>>(),
    );
    let (found, bounds) = (at(chunk.bounds().unwrap(), 52, 32), pose.bounds().unwrap());
    assert_close(&found, &bounds.min.to_array());
    assert_close(&found[16 / 4..], &bounds.max.to_array());
    let vectors = pose.vertices().iter().flat_map(|vertex| [vertex.position, vertex.normal]);
    let expected: Vec<f32> = vectors.flat_map(<[f32; 3]>::from).collect();
    assert_close(&at(chunk.vertices().unwrap(), 56, 24), &expected);
}

/// Takes a step, and gives the slots whose last palette is not their current one.
fn slots_in_motion(gpu: &Gpu, evaluator: &mut gpu::Evaluator, crowd: &mut Crowd) -> Vec<u32> {
    crowd.update(0.1, &mut Step::new()).unwrap();
    let (frame, mut encoder) = (frame_of(crowd), gpu.encoder());
    let outputs = Outputs::default().with_previous_palettes();
    let output = evaluator.encode(&mut encoder, &frame, outputs).unwrap();
    gpu.run(encoder);
    let chunk = output.chunks().next().unwrap();
    let [before, now] = [chunk.previous_palettes().unwrap(), chunk.palettes()]
        .map(|binding| gpu.read::<[Vec4; 3]>(binding));
    let moved = gpu.read::<Instance>(chunk.instances()).into_iter().filter(|instance| {
        let first = instance[48 / 4] as usize;
        let palette = first..first + frame.assets()[0].palette_len();
        before[palette.clone()] != now[palette]
    });
    moved.map(|instance| instance[60 / 4]).collect()
}

#[test]
fn a_spawn_a_teleport_a_reused_slot_and_a_reload_leave_no_motion_vector() {
    let (gpu, mut crowd) = (Gpu::new(), puppet::stage(puppet::BLUEPRINT));
    let (kind, mut evaluator) = (crowd.library().kinds().next().unwrap(), gpu.evaluator());
    let mut step = |crowd: &mut Crowd| slots_in_motion(&gpu, &mut evaluator, crowd);
    let [_, jumper, leaver] = [(); 3].map(|()| crowd.spawn(kind, Spawn::default()).unwrap());
    assert!(step(&mut crowd).is_empty());
    assert_eq!(step(&mut crowd), [0, 1, 2]);

    crowd.character_mut(jumper).unwrap().teleport(Placement::new(Vec3::X, 0.0)).unwrap();
    crowd.despawn(leaver).unwrap();
    assert_eq!(crowd.spawn(kind, Spawn::default()).unwrap().index(), leaver.index());
    assert_eq!(step(&mut crowd), [0]);
    assert_eq!(step(&mut crowd), [0, 1, 2]);

    crowd.reload(kind, puppet::source("", puppet::BLUEPRINT, puppet::model())).unwrap();
    assert!(step(&mut crowd).is_empty());
}
