//! Draws the characters of every chunk, into the picture or a shadow map.

use std::collections::HashMap;
use std::sync::Arc;

use wgpu::{BindingResource, ShaderStages};

use super::cull::{Culler, Culling, Draw, DrawList};
use super::gpu::{Memory, Output, SKINNING_WGSL};
use super::lighting::Lighting;
use super::materials::{Layouts, MappedVertex, VertexMaterial};
use super::meshes::{AssetMeshes, MeshCache};
use super::pipeline::{self, LIGHT_WGSL, PassKind, PipelineDescriptor, READ};
use super::upload::Uploads;
use super::{Target, faults, wgpu};
use crate::asset::Asset;
use crate::asset::drawing::DrawKey;
use crate::{Error, Result};

pub(super) const SHADER: [&str; 3] =
    [LIGHT_WGSL, SKINNING_WGSL, include_str!("../../shaders/render/character.wgsl")];

/// The key of a pipeline. Each is built when a mesh first needs it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    shadow: bool,
    /// Whether the evaluator has skinned the vertices.
    skinned: bool,
    textured: bool,
    mapped: bool,
    alpha_test: bool,
    double_sided: bool,
}

impl Variant {
    fn new(key: DrawKey, shadow: bool, skinned: bool) -> Self {
        let DrawKey { alpha_test, double_sided, texture, .. } = key;
        // A single-sided sheet still blocks the sun from behind.
        let double_sided = double_sided || shadow;
        let textured = texture.is_some() && !shadow;
        let mapped = key.mapped.is_some() && !shadow;
        Self { shadow, skinned, textured, mapped, alpha_test, double_sided }
    }
}

struct Pipelines {
    shader: wgpu::ShaderModule,
    target: Target,
    main_layout: wgpu::BindGroupLayout,
    shadow_layout: wgpu::BindGroupLayout,
    chunk_layout: wgpu::BindGroupLayout,
    material_layouts: Layouts,
    built: HashMap<Variant, wgpu::RenderPipeline>,
}

impl Pipelines {
    fn ensure(&mut self, memory: &Memory, variant: Variant) -> Result<()> {
        if self.built.contains_key(&variant) {
            return Ok(());
        }
        let Variant { shadow, skinned, textured, mapped, alpha_test, double_sided } = variant;
        let (vertex, fragment, lighting, pass) = if shadow {
            let fragment = alpha_test.then_some("shadow_fragment");
            ("shadow_vertex", fragment, &self.shadow_layout, PassKind::Shadow)
        } else if mapped {
            let pass = PassKind::Opaque(self.target);
            ("mapped_vertex", Some("mapped_fragment"), &self.main_layout, pass)
        } else {
            let pass = PassKind::Opaque(self.target);
            ("character_vertex", Some("character_fragment"), &self.main_layout, pass)
        };
        let Layouts { plain, mapped: with_maps } = &self.material_layouts;
        let buffers = [VertexMaterial::LAYOUT, Draw::LAYOUT, MappedVertex::LAYOUT].map(Some);
        let descriptor = PipelineDescriptor {
            shader: &self.shader,
            vertex,
            fragment,
            overrides: &[("SKINNED", skinned), ("TEXTURED", textured), ("ALPHA_TEST", alpha_test)],
            groups: &[lighting, &self.chunk_layout, if mapped { with_maps } else { plain }],
            buffers: &buffers[..2 + usize::from(mapped)],
            primitive: pipeline::triangles(double_sided),
            pass,
        };
        let built = faults::checked(memory, "a pipeline", || Ok(descriptor.build(&memory.device)))?;
        self.built.insert(variant, built);
        Ok(())
    }
}

pub(super) struct Characters {
    pipelines: Pipelines,
    culler: Culler,
    meshes: MeshCache,
    /// At least one for each chunk. Spare ones keep their buffers for a larger crowd.
    lists: Vec<DrawList>,
    /// Group 1 for each chunk.
    chunks: Vec<wgpu::BindGroup>,
    skinned: bool,
}

impl Characters {
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        lighting: &Lighting,
        target: Target,
    ) -> Self {
        let pipelines = Pipelines {
            shader: pipeline::shader(device, "throng characters", &SHADER),
            target,
            main_layout: lighting.layout.clone(),
            shadow_layout: lighting.shadow_layout.clone(),
            chunk_layout: pipeline::layout(device, ShaderStages::VERTEX, &[READ; 7]),
            material_layouts: Layouts::new(device),
            built: HashMap::new(),
        };
        Self {
            pipelines,
            culler: Culler::new(device),
            meshes: MeshCache::new(device, queue),
            lists: Vec::new(),
            chunks: Vec::new(),
            skinned: false,
        }
    }

    pub fn set_assets(&mut self, memory: &Memory, assets: &[Arc<Asset>]) -> Result<()> {
        self.meshes.set_assets(memory, &self.pipelines.material_layouts, assets)
    }

    /// Records the culling of every chunk.
    pub fn prepare(
        &mut self,
        uploads: &mut Uploads,
        output: &Output,
        culling: Culling,
    ) -> Result<()> {
        let (memory, device) = (uploads.memory, &uploads.memory.device);
        while self.lists.len() < output.chunks().len() {
            self.lists.push(DrawList::new(memory)?);
        }
        self.chunks.clear();
        for (chunk, list) in output.chunks().zip(&mut self.lists) {
            let bounds = chunk.bounds().ok_or_else(|| {
                Error::Argument(
                    "drawing needs an output with bounds: see `Outputs::with_bounds`".into(),
                )
            })?;
            let meshes = self.meshes.of_assets();
            self.culler.encode(uploads, list, &chunk, bounds.clone(), meshes, culling)?;
            self.skinned = chunk.vertices().is_some();
            let buffers = [
                chunk.geometry(),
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
        for key in self.meshes.keys() {
            for shadow in [false, true] {
                self.pipelines.ensure(memory, Variant::new(key, shadow, self.skinned))?;
            }
        }
        Ok(())
    }

    /// The draws of each chunk that was last prepared.
    pub fn draw_lists(&self) -> &[DrawList] {
        &self.lists[..self.chunks.len()]
    }

    /// Draws what `view` sees: 0 is the camera, and the cascades follow.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, view: usize) {
        for (chunk, list) in self.chunks.iter().zip(&self.lists) {
            pass.set_bind_group(1, chunk, &[]);
            for (asset, meshes) in self.meshes.of_assets().enumerate().filter(|own| list.has(own.0))
            {
                self.draw_asset(pass, list, asset, meshes, view);
            }
        }
    }

    fn draw_asset(
        &self,
        pass: &mut wgpu::RenderPass,
        list: &DrawList,
        asset: usize,
        meshes: &AssetMeshes,
        view: usize,
    ) {
        pass.set_vertex_buffer(0, meshes.materials.slice(..));
        if let Some(vertices) = &meshes.mapped_vertices {
            pass.set_vertex_buffer(2, vertices.slice(..));
        }
        pass.set_index_buffer(meshes.indices.slice(..), wgpu::IndexFormat::Uint32);
        for (index, submesh) in meshes.submeshes.iter().enumerate() {
            pass.set_pipeline(
                &self.pipelines.built[&Variant::new(submesh.key, view > 0, self.skinned)],
            );
            let maps = submesh.maps.as_ref().filter(|_| view == 0);
            pass.set_bind_group(2, maps.unwrap_or(&submesh.texture), &[]);
            for offset in list.offsets(asset, view, index) {
                pass.set_vertex_buffer(1, list.draws.buffer.slice(offset..));
                pass.draw_indexed_indirect(&list.draws.buffer, offset);
            }
        }
    }
}
