//! The compute kernel, specialised so that it holds only what the frames use.

use std::collections::HashMap;

use crate::program::{Needs, Outputs};

/// WGSL that skins a vertex from an evaluator's [`Output`](super::Output), and declares the layouts
/// of instances and bounds. Its first lines name the three bindings that it needs.
pub const SKINNING_WGSL: &str = include_str!("../../shaders/skinning.wgsl");

const STAGES: [&str; 10] = [
    SKINNING_WGSL,
    include_str!("../../shaders/math.wgsl"),
    include_str!("../../shaders/bindings.wgsl"),
    include_str!("../../shaders/cells.wgsl"),
    include_str!("../../shaders/sample.wgsl"),
    include_str!("../../shaders/program.wgsl"),
    include_str!("../../shaders/steps.wgsl"),
    include_str!("../../shaders/feet.wgsl"),
    include_str!("../../shaders/hierarchy.wgsl"),
    include_str!("../../shaders/kernel.wgsl"),
];

/// The most characters that share a workgroup.
pub(super) const MOST_MEMBERS: u32 = 16;

/// Choices that change the kernel's speed and not its results. `throng bench --tune` compares them.
///
/// They are hints about this release's kernel, and a later one may ignore them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tuning {
    /// Threads in a workgroup, from 32 to 256. Characters are packed into them, a thread to a joint.
    pub threads: u32,
    /// How many times more ancestors each hop of the hierarchy covers, from 2 to 64. A higher one
    /// trades barriers for matrix products.
    pub radix: u32,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { threads: 256, radix: 4 }
    }
}

/// Everything that a pipeline is specialised by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub tuning: Tuning,
    pub needs: Needs,
    pub outputs: Outputs,
    pub large_rigs: bool,
    pub given_palettes: bool,
}

impl Variant {
    /// Poses under the top one. WGSL has no empty arrays.
    fn below(&self) -> u32 {
        u32::from(self.needs.depth).max(2) - 1
    }

    /// The size of the shader's `Parked`: the stack, two cells and a counter.
    pub fn parked_bytes(&self) -> u64 {
        48 * u64::from(1 + self.below()) + 2 * 64 + 16
    }

    /// The kinds of instruction that can be left out, each with whether it is in.
    pub fn instructions(&self) -> [(&'static str, bool); 4] {
        [
            ("MESH_SPACE", Needs::MESH_SPACE),
            ("INERTIA", Needs::INERTIA),
            ("JOINT_STEPS", Needs::JOINT_STEPS),
            ("FEET", Needs::FEET),
        ]
        .map(|(name, feature)| (name, self.needs.features & feature != 0))
    }

    pub fn source(&self) -> String {
        let numbers = [
            ("THREADS", self.tuning.threads),
            ("RADIX", self.tuning.radix),
            ("MOST_MEMBERS", MOST_MEMBERS),
            ("DEPTH", self.needs.depth.into()),
            ("BELOW", self.below()),
        ];
        let switches = [
            ("BOUNDS", self.outputs.bounds),
            ("VERTICES", self.outputs.vertices),
            ("PREVIOUS", self.outputs.previous_palettes),
            ("LARGE_RIGS", self.large_rigs),
            ("GIVEN_PALETTES", self.given_palettes),
        ];
        let numbers = numbers.map(|(name, value)| format!("const {name} = {value}u;\n"));
        let switches = self.instructions().into_iter().chain(switches);
        let switches: String =
            switches.map(|(name, value)| format!("const {name} = {value};\n")).collect();
        numbers.concat() + &switches + &STAGES.join("\n")
    }
}

/// The pipelines made so far, which share one layout.
#[derive(Debug)]
pub(super) struct Pipelines {
    pub layout: wgpu::BindGroupLayout,
    made: HashMap<Variant, wgpu::ComputePipeline>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let entry = |binding: u32| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match binding {
                    0..8 => wgpu::BufferBindingType::Storage { read_only: binding < 4 },
                    _ => wgpu::BufferBindingType::Uniform,
                },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = (0..9).map(entry).collect();
        let descriptor =
            wgpu::BindGroupLayoutDescriptor { label: Some("throng kernel"), entries: &entries };
        Self { layout: device.create_bind_group_layout(&descriptor), made: HashMap::new() }
    }

    pub fn get(&mut self, device: &wgpu::Device, variant: Variant) -> wgpu::ComputePipeline {
        let label = Some("throng kernel");
        let make = || {
            let source = wgpu::ShaderSource::Wgsl(variant.source().into());
            let layout = wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&self.layout)],
                immediate_size: 0,
            };
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&layout)),
                module: &device
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: Some("evaluate"),
                // The kernel reads no workgroup memory that it has not written.
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            })
        };
        self.made.entry(variant).or_insert_with(make).clone()
    }
}
