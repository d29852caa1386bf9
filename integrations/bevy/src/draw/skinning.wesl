// The vertex shader of every pass. Throng's skinning include is joined to its end.

import bevy_pbr::render::{mesh_functions, view_transformations::position_world_to_clip};

@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::VertexOutput;
@else
import bevy_pbr::render::forward_io::VertexOutput;

struct Placement {
    position: vec3<f32>,
    scale: f32,
    rotation: vec4<f32>,
}

@group(constants::MATERIAL_BIND_GROUP) @binding(100) var<storage> throng_geometry: array<vec4<u32>>;
@group(constants::MATERIAL_BIND_GROUP) @binding(101) var<storage> throng_programs: array<u32>;
@group(constants::MATERIAL_BIND_GROUP) @binding(102) var<storage> throng_palettes: array<mat3x4<f32>>;
// By slot.
@group(constants::MATERIAL_BIND_GROUP) @binding(103) var<storage> previous_placements: array<Placement>;

// The fields of `Vertex::packed`, as `skinning.rs` has them.
const PART_SHIFT = 22u;
const FLAT = 1u << 28u;
const ALPHA_IS_TINT = 1u << 29u;

@if(PREPASS_PIPELINE)
struct Vertex {
    @builtin(instance_index) instance_index: u32,
    @if(VERTEX_UVS_A) @location(1) uv: vec2<f32>,
    @if(VERTEX_UVS_B) @location(2) uv_b: vec2<f32>,
    @if(VERTEX_NORMALS) @location(3) normal: vec3<f32>,
    @if(VERTEX_TANGENTS) @location(4) tangent: vec4<f32>,
    @location(7) color: vec4<f32>,
    @location(10) packed: u32,
}
@else
struct Vertex {
    @builtin(instance_index) instance_index: u32,
    @location(1) normal: vec3<f32>,
    @if(VERTEX_UVS_A) @location(2) uv: vec2<f32>,
    @if(VERTEX_UVS_B) @location(3) uv_b: vec2<f32>,
    @if(VERTEX_TANGENTS) @location(4) tangent: vec4<f32>,
    @location(5) color: vec4<f32>,
    @location(10) packed: u32,
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    var out: VertexOutput;
    // What is not drawn collapses to a point outside the view.
    out.position = vec4(2.0, 2.0, 0.0, 1.0);
    let slot = mesh_functions::get_tag(in.instance_index);
    let index = throng_find_instance(slot);
    if index == THRONG_NOT_POSED {
        return out;
    }
    let character = throng_instance(index);
    let part = (in.packed >> PART_SHIFT) & 63u;
    let hidden = select(character.hidden_parts.x, character.hidden_parts.y, part >= 32u);
    if ((hidden >> (part % 32u)) & 1u) != 0u {
        return out;
    }

    let number = in.packed & ((1u << PART_SHIFT) - 1u);
    let posed = throng_skin(character, number);
    out.world_position = vec4(throng_to_world(character, posed.position), 1.0);
    out.position = position_world_to_clip(out.world_position.xyz);
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION) {
        out.unclipped_depth = out.position.z;
        out.position.z = min(out.position.z, 1.0);
    }

    @if(VERTEX_NORMALS) {
        var normal = posed.normal;
        if (in.packed & FLAT) != 0u {
            normal = throng_skin_tangent(character, number, vec4(in.normal, 1.0)).xyz;
        }
        out.world_normal = throng_rotate(character.rotation, normal);
    }
    @if(VERTEX_TANGENTS) {
        let tangent = throng_skin_tangent(character, number, in.tangent);
        out.world_tangent = vec4(throng_rotate(character.rotation, tangent.xyz), tangent.w);
    }
    @if(VERTEX_UVS_A)
    out.uv = in.uv;
    @if(VERTEX_UVS_B)
    out.uv_b = in.uv_b;

    let alpha_is_tint = (in.packed & ALPHA_IS_TINT) != 0u;
    let tint = mix(vec3(1.0), unpack4x8unorm(character.tint).rgb, select(1.0, in.color.a, alpha_is_tint));
    out.color = vec4(in.color.rgb * tint, select(in.color.a, 1.0, alpha_is_tint));

    @if(PREPASS_PIPELINE && MOTION_VECTOR_PREPASS) {
        let before = previous_placements[slot];
        let point = throng_skin_previous(character, number).position * before.scale;
        out.previous_world_position = vec4(before.position + throng_rotate(before.rotation, point), 1.0);
    }
    @if(VERTEX_OUTPUT_INSTANCE_INDEX)
    out.instance_index = in.instance_index;
    return out;
}

