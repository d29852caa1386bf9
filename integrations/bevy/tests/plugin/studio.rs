//! An app that renders with no window, and reads its pictures back in the same frame.

use bevy::camera::{RenderTarget, ScalingMode};
use bevy::core_pipeline::prepass::ViewPrepassTextures;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::{DirectionalLightShadowMap, PointLightShadowMap};
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::{CachedPipelineState, PipelineCache, TextureFormat};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;
use bevy::render::{RenderApp, RenderPlugin};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_throng::ThrongPlugin;
use throng::{bytemuck, wgpu};

use crate::support::Game;

pub const SIDE: u32 = 256;

const READ_TEXELS: &str = "
    @group(0) @binding(0) var source: texture_2d<f32>;
    @group(0) @binding(1) var<storage, read_write> texels: array<vec4<f32>>;

    @compute @workgroup_size(8, 8)
    fn read(@builtin(global_invocation_id) id: vec3<u32>) {
        texels[id.y * textureDimensions(source).x + id.x] = textureLoad(source, id.xy, 0);
    }";

/// Linear values, row by row.
#[derive(Clone)]
pub struct Picture(pub Vec<Vec4>);

impl Picture {
    pub fn at(&self, pixel: Vec2) -> Vec3 {
        self.0[(pixel.y as u32 * SIDE + pixel.x as u32) as usize].truncate()
    }

    /// How many pixels visibly differ.
    pub fn difference(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).filter(|(own, other)| !own.abs_diff_eq(**other, 0.02)).count()
    }
}

pub struct Studio {
    app: App,
    pub camera: Entity,
    target: Handle<Image>,
    reader: wgpu::ComputePipeline,
}

impl Game for Studio {
    fn app(&mut self) -> &mut App {
        &mut self.app
    }
}

impl Studio {
    /// The background is black, and colours are not tone-mapped.
    pub fn new(camera: impl Bundle) -> Self {
        let mut app = App::new();
        let no_window = WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        };
        let plugins = (DefaultPlugins.set(no_window))
            .set(AssetPlugin { watch_for_changes_override: Some(false), ..default() })
            .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
            .disable::<WinitPlugin>()
            .disable::<PipelinedRenderingPlugin>();
        app.add_plugins((plugins, ThrongPlugin))
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(DirectionalLightShadowMap { size: 512 })
            .insert_resource(PointLightShadowMap { size: 256 });
        let image = Image::new_target_texture(SIDE, SIDE, TextureFormat::Rgba8UnormSrgb, None);
        let target = app.world_mut().resource_mut::<Assets<Image>>().add(image);
        let plain = (Msaa::Off, Tonemapping::None, DebandDither::Disabled);
        let to_image = RenderTarget::Image(target.clone().into());
        let camera = app.spawn((Camera3d::default(), to_image, plain, camera));
        app.start();

        let device = app.world().resource::<RenderDevice>().wgpu_device();
        let source = wgpu::ShaderSource::Wgsl(READ_TEXELS.into());
        let reader = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: default(),
            cache: None,
        });
        Self { app, camera, target, reader }
    }

    /// With an orthographic camera that looks along +X at a square of this `side` about `center`.
    pub fn from_the_side(center: Vec3, side: f32) -> Self {
        let scaling_mode = ScalingMode::Fixed { width: side, height: side };
        let lens = OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() };
        let eye = Transform::from_translation(center - Vec3::X * 20.0).looking_at(center, Vec3::Y);
        Self::new((Projection::Orthographic(lens), eye))
    }

    pub fn add<A: Asset>(&mut self, asset: A) -> Handle<A> {
        self.app.world_mut().resource_mut::<Assets<A>>().add(asset)
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        let mut time = self.app.world_mut().resource_mut::<Time<Virtual>>();
        if is_paused { time.pause() } else { time.unpause() }
    }

    /// Runs frames until Bevy has loaded its shaders and compiled its pipelines.
    pub fn settle(&mut self) -> Picture {
        let mut calm = 0;
        self.until(|app| {
            let cache = app.sub_app(RenderApp).world().resource::<PipelineCache>();
            calm = if cache.waiting_pipelines().next().is_some() { 0 } else { calm + 1 };
            calm > 3
        });
        self.picture()
    }

    /// The picture of the very next frame.
    pub fn next_picture(&mut self) -> Picture {
        self.app.update();
        self.picture()
    }

    fn picture(&self) -> Picture {
        assert_eq!(self.app.should_exit(), None, "the renderer has failed");
        let world = self.app.sub_app(RenderApp).world();
        for pipeline in world.resource::<PipelineCache>().pipelines() {
            if let CachedPipelineState::Err(error) = &pipeline.state {
                panic!("{error}");
            }
        }
        self.read(
            &world.resource::<RenderAssets<GpuImage>>().get(&self.target).unwrap().texture_view,
        )
    }

    /// The last frame's normals and motion vectors, as the prepass stores them.
    pub fn prepass(&mut self) -> [Picture; 2] {
        let world = self.app.sub_app_mut(RenderApp).world_mut();
        let textures = world.query::<&ViewPrepassTextures>().single(world).unwrap();
        let views = [textures.normal_view(), textures.motion_vectors_view()];
        views.map(|view| view.unwrap().clone()).map(|view| self.read(&view))
    }

    pub fn pixel_of(&self, point: Vec3) -> Vec2 {
        let camera = self.app.world().entity(self.camera);
        let transform = camera.get::<GlobalTransform>().unwrap();
        camera.get::<Camera>().unwrap().world_to_viewport(transform, point).unwrap()
    }

    fn read(&self, view: &wgpu::TextureView) -> Picture {
        let device = self.app.world().resource::<RenderDevice>().wgpu_device();
        let size = 16 * u64::from(SIDE * SIDE);
        let [texels, copy] = [
            wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
            wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        ]
        .map(|usage| wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
        .map(|descriptor| device.create_buffer(&descriptor));
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.reader.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry {
                    binding: 0,
                    resource: wgpu::BindingResource::TextureView(view),
                },
                wgpu::BindGroupEntry { binding: 1, resource: texels.as_entire_binding() },
            ],
        });
        let mut encoder = device.create_command_encoder(&default());
        let mut pass = encoder.begin_compute_pass(&default());
        pass.set_pipeline(&self.reader);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(SIDE / 8, SIDE / 8, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&texels, 0, &copy, 0, size);
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
        self.app.world().resource::<RenderQueue>().submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        Picture(bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap()))
    }
}
