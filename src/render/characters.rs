//! Draws the characters of every chunk, into the picture or a shadow map.

use std::collections::HashMap;
use std::sync::Arc;

use wgpu::{BindingResource, ShaderStages};

use super::Target;
use super::cull::{Culler, Culling, Draw, DrawList};
use super::lighting::Lighting;
use super::look::{Look, Paint, Style};
use super::pipeline::{self, LIGHT_WGSL, READ, Recipe, SAMPLER, Surface};
use super::upload::Uploads;
use crate::asset::Asset;
use crate::gpu::{Output, SKINNING_WGSL};
use crate::{Error, Result};

pub(super) const SHADER: [&str; 3] =
    [LIGHT_WGSL, SKINNING_WGSL, include_str!("../../shaders/render/character.wgsl")];

/// What sets one pipeline apart. Each is built when it is first needed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    shadow: bool,
    /// Whether the evaluator has skinned the vertices.
    skinned: bool,
    textured: bool,
    cut_out: bool,
    double_sided: bool,
}

impl Variant {
    fn new(style: Style, shadow: bool, skinned: bool) -> Self {
        let Style { cut_out, double_sided, texture, .. } = style;
        // A single-sided sheet still blocks the sun from behind.
        let double_sided = double_sided || shadow;
        Self { shadow, skinned, textured: texture.is_some() && !shadow, cut_out, double_sided }
    }
}

struct Pipelines {
    shader: wgpu::ShaderModule,
    target: Target,
    picture_layout: wgpu::BindGroupLayout,
    shadow_layout: wgpu::BindGroupLayout,
    chunk_layout: wgpu::BindGroupLayout,
    texture_layout: wgpu::BindGroupLayout,
    built: HashMap<Variant, wgpu::RenderPipeline>,
}

impl Pipelines {
    fn ensure(&mut self, device: &wgpu::Device, variant: Variant) {
        let Variant { shadow, skinned, textured, cut_out, double_sided } = variant;
        let (vertex, fragment, lighting, surface) = if shadow {
            let fragment = cut_out.then_some("shadow_fragment");
            ("shadow_vertex", fragment, &self.shadow_layout, Surface::Shadow)
        } else {
            let surface = Surface::Opaque(self.target);
            ("character_vertex", Some("character_fragment"), &self.picture_layout, surface)
        };
        let recipe = Recipe {
            shader: &self.shader,
            vertex,
            fragment,
            switches: &[("SKINNED", skinned), ("TEXTURED", textured), ("CUT_OUT", cut_out)],
            groups: &[lighting, &self.chunk_layout, &self.texture_layout],
            buffers: &[Some(Paint::LAYOUT), Some(Draw::LAYOUT)],
            primitive: pipeline::triangles(double_sided),
            surface,
        };
        self.built.entry(variant).or_insert_with(|| recipe.build(device));
    }
}

pub(super) struct Characters {
    pipelines: Pipelines,
    culler: Culler,
    /// By asset id.
    looks: HashMap<u64, Look>,
    /// The id of each of the frame's assets.
    assets: Vec<u64>,
    /// At least one for each chunk. Spare ones keep their buffers for a larger crowd.
    lists: Vec<DrawList>,
    /// Group 1 for each chunk.
    chunks: Vec<wgpu::BindGroup>,
    skinned: bool,
}

impl Characters {
    pub fn new(device: &wgpu::Device, lighting: &Lighting, target: Target) -> Self {
        let texture_types = [pipeline::texture(true), SAMPLER];
        let pipelines = Pipelines {
            shader: pipeline::shader(device, "throng characters", &SHADER),
            target,
            picture_layout: lighting.layout.clone(),
            shadow_layout: lighting.shadow_layout.clone(),
            chunk_layout: pipeline::layout(device, ShaderStages::VERTEX, &[READ; 7]),
            texture_layout: pipeline::layout(device, ShaderStages::FRAGMENT, &texture_types),
            built: HashMap::new(),
        };
        Self {
            pipelines,
            culler: Culler::new(device),
            looks: HashMap::new(),
            assets: Vec::new(),
            lists: Vec::new(),
            chunks: Vec::new(),
            skinned: false,
        }
    }

    /// Uploads the assets that are new, and frees those that have gone.
    pub fn set_assets(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        assets: &[Arc<Asset>],
    ) -> Result<()> {
        self.assets.clear();
        self.assets.extend(assets.iter().map(|asset| asset.id));
        self.looks.retain(|id, _| self.assets.contains(id));
        for asset in assets {
            if !self.looks.contains_key(&asset.id) {
                let look = Look::new(device, queue, &self.pipelines.texture_layout, asset)?;
                self.looks.insert(asset.id, look);
            }
        }
        Ok(())
    }

    /// Records the culling of every chunk.
    pub fn prepare(
        &mut self,
        uploads: &mut Uploads,
        output: &Output,
        culling: Culling,
    ) -> Result<()> {
        let device = uploads.device;
        self.lists
            .resize_with(output.chunks().len().max(self.lists.len()), || DrawList::new(device));
        self.chunks.clear();
        for (chunk, list) in output.chunks().zip(&mut self.lists) {
            let bounds = chunk.bounds().ok_or_else(|| {
                Error::Argument(
                    "drawing needs an output with bounds: see `Outputs::with_bounds`".into(),
                )
            })?;
            let looks = self.assets.iter().map(|id| &self.looks[id]);
            self.culler.encode(uploads, list, &chunk, bounds.clone(), looks, culling)?;
            self.skinned = chunk.vertices().is_some();
            let buffers = [
                output.geometry(),
                chunk.programs(),
                chunk.palettes(),
                // Any buffer fills the place of one that the pipeline does not read.
                chunk.vertices().unwrap_or(chunk.programs()),
                chunk.instances(),
                bounds,
                list.visible.buffer.as_entire_buffer_binding(),
            ];
            let resources = buffers.map(BindingResource::Buffer);
            self.chunks.push(pipeline::bind(device, &self.pipelines.chunk_layout, resources));
        }
        for piece in self.looks.values().flat_map(|look| &look.pieces) {
            for shadow in [false, true] {
                self.pipelines.ensure(device, Variant::new(piece.style, shadow, self.skinned));
            }
        }
        Ok(())
    }

    /// Draws what `view` sees: 0 is the camera, and the cascades follow.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, view: usize) {
        for (chunk, list) in self.chunks.iter().zip(&self.lists) {
            pass.set_bind_group(1, chunk, &[]);
            for asset in (0..self.assets.len()).filter(|&asset| list.has(asset)) {
                self.draw_asset(pass, list, asset, view);
            }
        }
    }

    fn draw_asset(&self, pass: &mut wgpu::RenderPass, list: &DrawList, asset: usize, view: usize) {
        let look = &self.looks[&self.assets[asset]];
        pass.set_vertex_buffer(0, look.paints.slice(..));
        pass.set_index_buffer(look.indices.slice(..), wgpu::IndexFormat::Uint32);
        for (index, piece) in look.pieces.iter().enumerate() {
            pass.set_pipeline(
                &self.pipelines.built[&Variant::new(piece.style, view > 0, self.skinned)],
            );
            pass.set_bind_group(2, &piece.texture, &[]);
            for offset in list.offsets(asset, view, index) {
                pass.set_vertex_buffer(1, list.draws.buffer.slice(offset..));
                pass.draw_indexed_indirect(&list.draws.buffer, offset);
            }
        }
    }
}
