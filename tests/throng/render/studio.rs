//! A host in miniature, and things for it to draw.

use std::sync::Arc;

use throng::asset::{Asset, AssetBuilder, Material, Mesh, Model, Node};
use throng::glam::{Vec2, Vec3};
use throng::program::{Frame, HeightField, Instance, Outputs, Program};
use throng::render::{Camera, Renderer, Streak, Target, View};
use throng::{Placement, Transform, cpu, gpu, wgpu};

use crate::support::gpu::Gpu;

/// Wide enough that rows need no padding.
const WIDTH: u32 = 192;
const HEIGHT: u32 = 128;
pub const SIZE: Vec2 = Vec2::new(WIDTH as f32, HEIGHT as f32);

pub struct Picture {
    colors: Vec<[u8; 4]>,
    pub depths: Vec<f32>,
}

impl Picture {
    pub fn index(at: Vec2) -> usize {
        assert!(at.cmpge(Vec2::ZERO).all() && at.cmplt(SIZE).all(), "{at} is out of the picture");
        at.y as usize * WIDTH as usize + at.x as usize
    }

    /// The colour where a point of the world shows.
    pub fn color(&self, view: &View, point: Vec3) -> [u8; 3] {
        let [red, green, blue, _] = self.colors[Self::index(view.camera.project(point).unwrap())];
        [red, green, blue]
    }

    /// The share of pixels in which some channel differs by more than `tolerance`.
    pub fn difference(&self, other: &Self, tolerance: u8) -> f32 {
        let differs =
            |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|c| a[c].abs_diff(b[c]) > tolerance);
        self.colors.iter().zip(&other.colors).filter(differs).count() as f32
            / SIZE.element_product()
    }
}

/// A picture that has been recorded, and can be read once its encoder has run.
pub struct Exposure([wgpu::Buffer; 2]);

pub struct Studio {
    pub gpu: Gpu,
    pub evaluator: gpu::Evaluator,
    pub renderer: Renderer,
    target: Target,
    pub outputs: Outputs,
    pub on_cpu: bool,
    pub streaks: Vec<Streak>,
    /// How many chunks the last picture took.
    pub chunks: usize,
}

impl Studio {
    pub fn new() -> Self {
        Self::on(Gpu::new(), wgpu::TextureFormat::Rgba8UnormSrgb)
    }

    pub fn on(gpu: Gpu, format: wgpu::TextureFormat) -> Self {
        let mut target = Target::new(format);
        target.shadow_size = 512;
        Self {
            evaluator: gpu.evaluator(),
            renderer: Renderer::new(&gpu.device, &gpu.queue, target).unwrap(),
            outputs: Outputs::default().with_bounds(),
            on_cpu: false,
            streaks: Vec::new(),
            chunks: 0,
            target,
            gpu,
        }
    }

    pub fn shoot(&mut self, frame: &Frame, view: &View) -> Picture {
        let mut encoder = self.gpu.encoder();
        let exposure = self.record(&mut encoder, frame, view).unwrap();
        self.gpu.run(encoder);
        self.develop(exposure)
    }

    /// The characters' triangles in the last picture and its shadow maps.
    pub fn triangles(&self) -> u64 {
        let mut encoder = self.gpu.encoder();
        let mut count = self.renderer.count_triangles(&mut encoder).unwrap();
        assert_eq!(count.total().unwrap(), None);
        self.gpu.run(encoder);
        count.total().unwrap().unwrap()
    }

    pub fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
        view: &View,
    ) -> throng::Result<Exposure> {
        let output = if self.on_cpu {
            let mut on_cpu = cpu::Evaluator::new();
            self.evaluator.upload(
                encoder,
                frame,
                on_cpu.evaluate(frame, Outputs::default())?,
                self.outputs,
            )?
        } else {
            self.evaluator.encode(encoder, frame, self.outputs)?
        };
        self.chunks = output.chunks().len();
        self.renderer.prepare(encoder, view, &output, &self.streaks)?;

        let textures = [self.target.color, self.target.depth].map(|format| self.attachment(format));
        let [color, depth] =
            textures.each_ref().map(|texture| texture.create_view(&Default::default()));
        self.renderer.render(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        }));
        Ok(Exposure(textures.map(|texture| self.copy(encoder, &texture))))
    }

    pub fn develop(&self, Exposure([colors, depths]): Exposure) -> Picture {
        Picture {
            colors: self.gpu.read(colors.as_entire_buffer_binding()),
            depths: self.gpu.read(depths.as_entire_buffer_binding()),
        }
    }

    fn attachment(&self, format: wgpu::TextureFormat) -> wgpu::Texture {
        let size = wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 };
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        crate::texture(&self.gpu.device, format, size, 1, usage)
    }

    fn copy(&self, encoder: &mut wgpu::CommandEncoder, texture: &wgpu::Texture) -> wgpu::Buffer {
        let buffer = self.gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(WIDTH * HEIGHT * 4),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(WIDTH * 4), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        buffer
    }
}

/// A view with no sky, so that whatever is not drawn is black.
pub fn view(eye: Vec3, target: Vec3) -> View {
    let mut view = View::new(Camera::new(eye, target, SIZE));
    view.sky = false;
    view
}

/// A model of white squares facing +Z, each 2 wide, centred on one of `centers`, with its own node
/// and material.
pub fn squares(centers: &[Vec3]) -> Model {
    let mut model = Model::default();
    for (index, &center) in centers.iter().enumerate() {
        let mut mesh = Mesh::default();
        (mesh.node, mesh.material) = (index, Some(index));
        mesh.uvs = vec![Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
        mesh.positions =
            mesh.uvs.iter().map(|uv| Vec3::new(uv.x - 0.5, 0.5 - uv.y, 0.0) * 2.0).collect();
        mesh.indices = vec![0, 1, 2, 0, 2, 3];
        model.nodes.push(Node::new("", None, Transform::from_translation(center)));
        model.materials.push(Material::default());
        model.meshes.push(mesh);
    }
    model
}

pub fn build(model: Model) -> Arc<Asset> {
    AssetBuilder::new(model).unwrap().build().unwrap()
}

pub fn standing_at(slot: u32, position: Vec3) -> Instance {
    let mut instance = Instance::new(slot, 0);
    instance.placement = Placement::new(position, 0.0);
    instance
}

/// A frame of `instances` in the rest pose.
pub fn at_rest(asset: &Arc<Asset>, instances: &[Instance]) -> Frame {
    let (mut program, mut frame) = (Program::new(), Frame::new());
    let mut pose = program.begin(asset);
    pose.rest();
    pose.finish().unwrap();
    let batch = &mut frame.begin(std::slice::from_ref(asset), 1)[0];
    instances.iter().for_each(|instance| batch.push(instance, &program).unwrap());
    frame
}

/// Ground 64 wide around the origin, with a height at every second unit.
pub fn ground(height: impl Fn(f32, f32) -> f32) -> Arc<HeightField> {
    let place = |index: usize| index as f32 * 2.0 - 32.0;
    let heights = (0..33 * 33).map(|index| height(place(index % 33), place(index / 33))).collect();
    Arc::new(HeightField::new(Vec2::splat(-32.0), 2.0, 33, heights).unwrap())
}
