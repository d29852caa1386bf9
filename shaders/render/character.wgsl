// Characters: skinned here or by the evaluator, then lit or drawn into a shadow map.

@group(1) @binding(0) var<storage> throng_geometry: array<vec4<u32>>;
@group(1) @binding(1) var<storage> throng_programs: array<u32>;
@group(1) @binding(2) var<storage> throng_palettes: array<mat3x4<f32>>;
@group(1) @binding(3) var<storage> skinned: array<f32>;
@group(1) @binding(4) var<storage> characters: array<ThrongInstance>;
@group(1) @binding(5) var<storage> boxes: array<ThrongBounds>;
// A count, then each draw's run of indices into `characters`.
@group(1) @binding(6) var<storage> visible: array<u32>;

@group(2) @binding(0) var base_color: texture_2d<f32>;
@group(2) @binding(1) var base_sampler: sampler;

// Whether the evaluator has skinned the vertices already.
override SKINNED: bool = false;
// Whether alpha can cut holes. Without it, no fragment is discarded and early depth tests stay on.
override ALPHA_TEST: bool = false;
override TEXTURED: bool = false;

struct CharacterVertex {
    @builtin(vertex_index) index: u32,
    @builtin(instance_index) instance: u32,
    @location(0) uv: vec2<f32>,
    @location(1) color: vec4<f32>,
    // The alpha cutoff, how much of the tint it takes, and whether it is unlit.
    @location(2) flags: vec4<f32>,
    @location(3) first_visible: u32,
}

struct CharacterFragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) point: vec3<f32>,
    // At the centroid, since a sliver's samples would otherwise extrapolate to wild colours.
    @location(1) @interpolate(perspective, centroid) normal: vec3<f32>,
    @location(2) @interpolate(perspective, centroid) color: vec4<f32>,
    @location(3) uv: vec2<f32>,
    // The alpha cutoff, whether it is unlit, and how high up the body it is, from 0 to 1.
    @location(4) @interpolate(perspective, centroid) material: vec3<f32>,
}

struct ShadowFragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) alpha: f32,
    @location(2) cutoff: f32,
}

fn character_of(in: CharacterVertex) -> ThrongInstance {
    return characters[visible[1u + in.first_visible + in.instance]];
}

fn posed_vertex(character: ThrongInstance, index: u32) -> ThrongVertex {
    if SKINNED {
        let at = (character.vertices + index) * 6u;
        let position = vec3(skinned[at], skinned[at + 1u], skinned[at + 2u]);
        return ThrongVertex(position, vec3(skinned[at + 3u], skinned[at + 4u], skinned[at + 5u]));
    }
    return throng_skin(character, index);
}

fn point_of(character: ThrongInstance, position: vec3<f32>) -> vec3<f32> {
    let from_origin = throng_rotate(character.rotation, position * character.scale);
    return (character.position - globals.eye) + from_origin;
}

@vertex
fn character_vertex(in: CharacterVertex) -> CharacterFragment {
    let character = character_of(in);
    let vertex = posed_vertex(character, in.index);
    let point = point_of(character, vertex.position);
    let normal = throng_rotate(character.rotation, vertex.normal);
    let tint = mix(vec3(1.0), unpack4x8unorm(character.tint).rgb, in.flags.y);
    let color = vec4(in.color.rgb * tint, in.color.a);
    let height = vertex.position.y / max(boxes[character.bounds].high.y, 1e-20);
    let material = vec3(in.flags.xz, height);
    return CharacterFragment(globals.clip_from_point * vec4(point, 1.0), point, normal, color, in.uv, material);
}

@fragment
fn character_fragment(in: CharacterFragment, @builtin(front_facing) front: bool) -> @location(0) vec4<f32> {
    var albedo = in.color;
    if TEXTURED {
        albedo *= textureSample(base_color, base_sampler, in.uv);
    }
    if ALPHA_TEST && albedo.a < in.material.x {
        discard;
    }
    let normal = normalize(select(-in.normal, in.normal, front) + vec3(0.0, 1e-6, 0.0));
    let to_eye = -normalize(in.point);
    let lit = sunlight(in.point, normal, in.clip.xy) * max(dot(normal, globals.to_sun), 0.0);
    // Low on a body, the body itself and its neighbours hide much of the sky.
    let open = mix(0.55, 1.0, smoothstep(0.0, 0.6, in.material.z));
    let sky = ambient(normal) * open;

    let grazing = pow(1.0 - saturate(dot(normal, to_eye)), 4.0);
    let highlight = pow(saturate(dot(normal, normalize(to_eye + globals.to_sun))), 28.0) * 0.14;
    let sheen = globals.sun * lit * highlight + sky * (0.015 + 0.2 * grazing);
    let shaded = albedo.rgb * (globals.sun * lit + sky) + sheen;
    let glow = albedo.rgb * 1.3 / max(globals.exposure, 0.01);
    return vec4(tone_map(add_haze(select(shaded, glow, in.material.y > 0.5), in.point)), 1.0);
}

// In a shadow pass, `clip_from_point` is the sun's.
@vertex
fn shadow_vertex(in: CharacterVertex) -> ShadowFragment {
    let character = character_of(in);
    let point = point_of(character, posed_vertex(character, in.index).position);
    return ShadowFragment(globals.clip_from_point * vec4(point, 1.0), in.uv, in.color.a, in.flags.x);
}

@fragment
fn shadow_fragment(in: ShadowFragment) {
    if textureSample(base_color, base_sampler, in.uv).a * in.alpha < in.cutoff {
        discard;
    }
}
