//! The material extension that skins vertices from Throng's buffers.

use bevy::asset::uuid_handle;
use bevy::mesh::{MeshVertexAttribute, MeshVertexBufferLayoutRef, VertexFormat};
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::render::storage::ShaderBuffer;
use bevy::shader::ShaderRef;

const SHADER: Handle<Shader> = uuid_handle!("5f0c1d0e-8a47-4b0e-9d55-6b1f7c3e2a10");

/// Geometry, programs, palettes and last frame's placements. They exist only in the render world.
pub(super) const BUFFERS: [Handle<ShaderBuffer>; 4] = [
    uuid_handle!("5f0c1d0e-8a47-4b0e-9d55-6b1f7c3e2a11"),
    uuid_handle!("5f0c1d0e-8a47-4b0e-9d55-6b1f7c3e2a12"),
    uuid_handle!("5f0c1d0e-8a47-4b0e-9d55-6b1f7c3e2a13"),
    uuid_handle!("5f0c1d0e-8a47-4b0e-9d55-6b1f7c3e2a14"),
];

/// A vertex's number among its asset's, then from [`PART_SHIFT`] its part, and then two flags.
pub(super) const ATTRIBUTE_VERTEX: MeshVertexAttribute =
    MeshVertexAttribute::new("Throng_Vertex", 0x7468_726f_6e67, VertexFormat::Uint32);
const VERTEX_LOCATION: u32 = 10;

pub(super) const PART_SHIFT: u32 = 22;
/// The mesh's normal is the triangle's own, and takes the place of Throng's.
pub(super) const FLAT: u32 = 1 << 28;
/// The colour's alpha is how much of the character's tint the vertex takes.
pub(super) const ALPHA_IS_TINT: u32 = 1 << 29;
const _: () = assert!(throng::limits::VERTICES <= 1 << PART_SHIFT && throng::limits::PARTS <= 64);

/// What characters are drawn with. Its `base` is an ordinary `StandardMaterial`.
pub type ThrongMaterial = ExtendedMaterial<StandardMaterial, Skinning>;

/// Gives a [`ThrongMaterial`] its vertex shader and Throng's buffers.
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
pub struct Skinning {
    #[storage(100, read_only, visibility(vertex))]
    geometry: Handle<ShaderBuffer>,
    #[storage(101, read_only, visibility(vertex))]
    programs: Handle<ShaderBuffer>,
    #[storage(102, read_only, visibility(vertex))]
    palettes: Handle<ShaderBuffer>,
    #[storage(103, read_only, visibility(vertex))]
    previous_placements: Handle<ShaderBuffer>,
}

impl Skinning {
    pub(super) fn new() -> Self {
        let [geometry, programs, palettes, previous_placements] = BUFFERS;
        Self { geometry, programs, palettes, previous_placements }
    }
}

impl MaterialExtension for Skinning {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let own = layout.0.get_layout(&[ATTRIBUTE_VERTEX.at_shader_location(VERTEX_LOCATION)])?;
        descriptor.vertex.buffers[0].attributes.extend(own.attributes);
        Ok(())
    }
}

pub(super) fn add_shader(app: &mut App) {
    let source = [include_str!("skinning.wesl"), throng::gpu::SKINNING_WGSL].concat();
    let shader = Shader::from_wesl(source, "embedded://bevy_throng/skinning.wesl");
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    shaders.insert(&SHADER, shader).expect("a UUID is always a valid id");
}
