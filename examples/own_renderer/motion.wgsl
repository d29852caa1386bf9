// The host's own shader. It is joined to the skinning include, which reads the first three bindings.

@group(0) @binding(0) var<storage> throng_geometry: array<vec4<u32>>;
@group(0) @binding(1) var<storage> throng_programs: array<u32>;
@group(0) @binding(2) var<storage> throng_palettes: array<mat3x4<f32>>;
@group(0) @binding(3) var<storage> instances: array<ThrongInstance>;
// Palettes are in model space, so the host keeps where each slot stood last frame.
@group(0) @binding(4) var<storage> previous_placements: array<mat4x4<f32>>;

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) motion: vec2<f32>,
}

// Looks along +X at a square two metres wide.
fn project(world: vec3<f32>) -> vec2<f32> {
    return vec2(world.z, world.y - 1.0);
}

@vertex
fn vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) index: u32) -> Varyings {
    let instance = instances[index];
    let now = throng_to_world(instance, throng_skin(instance, vertex).position);
    let posed_before = throng_skin_previous(instance, vertex).position;
    let before = previous_placements[instance.slot] * vec4(posed_before, 1.0);
    return Varyings(vec4(project(now), 0.5, 1.0), project(now) - project(before.xyz));
}

@fragment
fn fragment(varyings: Varyings) -> @location(0) vec4<f32> {
    return vec4(varyings.motion, 0.0, 1.0);
}
