//! A host that binds the include's three buffers once, and finds its characters by slot.

use throng::cpu::Evaluator;
use throng::glam::{Vec3, Vec4};
use throng::program::{Frame, Outputs};
use throng::{Crowd, Detail, DetailLevel, Error, Kind, Placement, Spawn, Step, gpu, wgpu};

use super::{frame_of, puppet};
use crate::support::gpu::Gpu;

const SLOTS: u32 = 512;
/// A vertex of the puppet's arm.
const VERTEX: usize = 9;

/// For each slot, where that vertex is in the world and then 1, or zeros if it is not posed.
const SHADER: &str = "
    @group(0) @binding(0) var<storage> throng_geometry: array<vec4<u32>>;
    @group(0) @binding(1) var<storage> throng_programs: array<u32>;
    @group(0) @binding(2) var<storage> throng_palettes: array<mat3x4<f32>>;
    @group(0) @binding(3) var<storage, read_write> found: array<vec4<f32>>;

    @compute @workgroup_size(1)
    fn find(@builtin(global_invocation_id) id: vec3<u32>) {
        let index = throng_find_instance(id.x);
        if index != THRONG_NOT_POSED {
            let instance = throng_instance(index);
            found[id.x] = vec4(throng_to_world(instance, throng_skin(instance, 9u).position), 1.0);
        }
    }";

struct Host {
    gpu: Gpu,
    evaluator: gpu::Evaluator,
    pipeline: wgpu::ComputePipeline,
}

impl Host {
    fn new(gpu: Gpu) -> Self {
        let source = wgpu::ShaderSource::Wgsl([gpu::SKINNING_WGSL, SHADER].concat().into());
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &gpu
                .device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { evaluator: gpu.evaluator(), gpu, pipeline }
    }

    /// Evaluates a frame, and gives each chunk's geometry, programs and palettes.
    fn evaluate(&mut self, frame: &Frame) -> Vec<[wgpu::Buffer; 3]> {
        let mut encoder = self.gpu.encoder();
        let output = self.evaluator.encode(&mut encoder, frame, outputs()).unwrap();
        let bindings = output.chunks().map(|own| [own.geometry(), own.programs(), own.palettes()]);
        let buffers = bindings.map(|three| three.map(|own| own.buffer.clone())).collect();
        self.gpu.run(encoder);
        buffers
    }

    /// Checks that the shader finds each character of `frame` in one of `chunks`, and nobody else.
    #[track_caller]
    fn assert_finds(&self, chunks: &[[wgpu::Buffer; 3]], frame: &Frame) {
        let mut found = vec![Vec4::ZERO; SLOTS as usize];
        for buffers in chunks {
            found.iter_mut().zip(self.find_in(buffers)).for_each(|(sum, own)| *sum += own);
        }
        let (mut expected, mut reference) = (vec![Vec4::ZERO; found.len()], Evaluator::reference());
        let poses = reference.evaluate(frame, Outputs::default().with_vertices()).unwrap();
        for (instance, pose) in frame.instances().zip(poses.iter()) {
            let world = instance.placement.to_affine();
            let point = world.transform_point3(pose.vertices()[VERTEX].position);
            expected[instance.slot as usize] = point.extend(1.0);
        }
        for (slot, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            assert!(found.abs_diff_eq(expected, 1e-3), "slot {slot}: {found} is not {expected}");
        }
    }

    fn find_in(&self, buffers: &[wgpu::Buffer; 3]) -> Vec<Vec4> {
        let found = self.gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16 * u64::from(SLOTS),
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        let entries = (0..).zip(buffers.iter().chain([&found])).map(|(binding, buffer)| {
            wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }
        });
        let group = self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });
        let mut encoder = self.gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(SLOTS, 1, 1);
        drop(pass);
        self.gpu.run(encoder);
        self.gpu.read(found.as_entire_buffer_binding())
    }

    fn reserve(&mut self, crowd: &Crowd, characters: usize) -> [[wgpu::Buffer; 3]; 1] {
        let frame = frame_of(crowd);
        let reserved = self.evaluator.reserve(frame.assets(), characters, outputs()).unwrap();
        [[reserved.geometry, reserved.programs, reserved.palettes]]
    }
}

fn outputs() -> Outputs {
    Outputs::default().with_slot_table().with_previous_palettes()
}

/// Two kinds whose palettes differ in size.
fn two_kinds() -> (Crowd, [Kind; 2]) {
    let mut crowd = Crowd::new();
    let larger = (0..6).fold(puppet::BLUEPRINT.to_owned(), |text, index| {
        format!("{text}\n[sockets.extra_{index}]\njoint = 'head'\nat = [{index}, 1, 0]\n")
    });
    let kinds = [puppet::BLUEPRINT, &larger].map(|text| puppet::add(&mut crowd, "puppet", text));
    let sizes = kinds.map(|kind| crowd.library().asset(kind).unwrap().palette_len());
    assert_ne!(sizes[0], sizes[1]);
    (crowd, kinds)
}

/// Spawns characters of `kinds` in turn along X until there are `count`, and takes a step.
fn grow(crowd: &mut Crowd, kinds: &[Kind], count: usize) {
    for index in crowd.len()..count {
        let placement = Placement::new(Vec3::X * index as f32, index as f32);
        crowd.spawn(kinds[index % kinds.len()], Spawn::at(placement).seed(index as u64)).unwrap();
    }
    crowd.update(0.1, &mut Step::new()).unwrap();
}

fn despawn_each(crowd: &mut Crowd, nth: usize) {
    let ids: Vec<_> = crowd.characters().map(|character| character.id()).step_by(nth).collect();
    ids.into_iter().for_each(|id| crowd.despawn(id).unwrap());
}

#[test]
fn reserved_buffers_stay_put_as_characters_of_different_sizes_come_and_go() {
    let (mut host, (mut crowd, kinds)) = (Host::new(Gpu::new()), two_kinds());
    let reserved = host.reserve(&crowd, 300);
    host.assert_finds(&reserved, &frame_of(&crowd));
    let mut check = |crowd: &Crowd| {
        let frame = frame_of(crowd);
        assert_eq!(host.evaluate(&frame), reserved[..usize::from(!frame.is_empty())]);
        host.assert_finds(&reserved, &frame);
    };
    for count in [1, 40, 300] {
        grow(&mut crowd, &kinds, count);
        check(&crowd);
    }
    despawn_each(&mut crowd, 3);
    check(&crowd);
    // Each kind in turn takes every slot, and so leaves palettes that the other cannot use.
    for kind in kinds {
        despawn_each(&mut crowd, 1);
        check(&crowd);
        grow(&mut crowd, &[kind], 300);
        check(&crowd);
    }
}

#[test]
fn a_frame_past_the_reservation_is_still_right_and_a_larger_one_can_follow() {
    let (mut host, (mut crowd, kinds)) = (Host::new(Gpu::new()), two_kinds());
    let small = host.reserve(&crowd, 10);
    grow(&mut crowd, &kinds, 200);
    let chunks = host.evaluate(&frame_of(&crowd));
    assert_ne!(chunks, small);
    host.assert_finds(&chunks, &frame_of(&crowd));

    let large = host.reserve(&crowd, 500);
    assert_eq!(host.reserve(&crowd, 400), large);
    grow(&mut crowd, &kinds, 500);
    assert_eq!(host.evaluate(&frame_of(&crowd)), large);
    host.assert_finds(&large, &frame_of(&crowd));
}

#[test]
fn slots_are_found_in_their_own_chunk_and_with_shared_poses_but_not_when_culled() {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 128 << 10, ..Default::default() };
    let (mut host, (mut crowd, kinds)) = (Host::new(Gpu::with_limits(limits)), two_kinds());
    grow(&mut crowd, &kinds, 400);
    let (mut detail, mut frame) = (Detail::default(), Frame::new());
    detail.levels.push(DetailLevel::new(150.0));
    detail.levels[0].shared = true;
    for culled in [3, 4] {
        crowd.write_frame(&detail, &mut frame).unwrap();
        frame.retain(|instance| instance.slot % culled != 0);
        assert!(frame.posed_instances().count() < frame.len());
        let chunks = host.evaluate(&frame);
        assert!(chunks.len() > 1);
        host.assert_finds(&chunks, &frame);
    }

    let refused = host.evaluator.reserve(frame.assets(), 400, outputs()).unwrap_err();
    assert!(refused.to_string().contains("room for 400 characters"), "{refused}");
    let refused = host.evaluator.reserve(frame.assets(), usize::MAX, outputs());
    assert!(matches!(refused, Err(Error::Argument(_))));
}
