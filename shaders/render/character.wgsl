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
// Only a mapped material has the rest. A map that it lacks is white.
@group(2) @binding(2) var surface_map: texture_2d<f32>;
@group(2) @binding(3) var surface_sampler: sampler;
@group(2) @binding(4) var normal_map: texture_2d<f32>;
@group(2) @binding(5) var normal_sampler: sampler;
@group(2) @binding(6) var occlusion_map: texture_2d<f32>;
@group(2) @binding(7) var occlusion_sampler: sampler;
@group(2) @binding(8) var emissive_map: texture_2d<f32>;
@group(2) @binding(9) var emissive_sampler: sampler;
@group(2) @binding(10) var<uniform> maps: Maps;

// `render/materials.rs` describes these, and the material's part of each vertex.
const BRIGHTEST = 64.0;

struct Maps {
    rows: array<vec4<f32>, 8>,
    strengths: vec4<f32>,
}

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
    @location(2) emissive: vec4<f32>,
    @location(3) first_visible: u32,
    @location(4) surface: vec4<f32>,
    @location(5) cutoff: f32,
}

struct CharacterFragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) point: vec3<f32>,
    // At the centroid, since a sliver's samples would otherwise extrapolate to wild colours. The
    // fourth number is how high up the body it is, from 0 to 1.
    @location(1) @interpolate(perspective, centroid) normal: vec4<f32>,
    @location(2) @interpolate(perspective, centroid) color: vec4<f32>,
    @location(3) uv: vec2<f32>,
    // The vertex's `emissive` in two words, its `surface`, and its `cutoff`.
    @location(4) @interpolate(flat) material: vec4<u32>,
}

struct MappedFragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) point: vec3<f32>,
    @location(1) @interpolate(perspective, centroid) normal: vec4<f32>,
    @location(2) @interpolate(perspective, centroid) color: vec4<f32>,
    // Both sets of coordinates.
    @location(3) uvs: vec4<f32>,
    @location(4) @interpolate(flat) material: vec4<u32>,
    @location(5) @interpolate(perspective, centroid) tangent: vec4<f32>,
}

// What the light meets at one fragment.
struct Surface {
    albedo: vec4<f32>,
    // Of the triangle's front, and of unit length.
    normal: vec3<f32>,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
    emissive: vec3<f32>,
    is_unlit: bool,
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

fn fragment_of(in: CharacterVertex, character: ThrongInstance) -> CharacterFragment {
    let vertex = posed_vertex(character, in.index);
    let point = point_of(character, vertex.position);
    let height = vertex.position.y / max(boxes[character.bounds].high.y, 1e-20);
    let normal = vec4(throng_rotate(character.rotation, vertex.normal), height);
    let tint = mix(vec3(1.0), unpack4x8unorm(character.tint).rgb, in.surface.w);
    let color = vec4(in.color.rgb * tint, in.color.a);
    let emissive = vec2(pack2x16unorm(in.emissive.xy), pack2x16unorm(in.emissive.zw));
    let material = vec4(emissive, pack4x8unorm(in.surface), bitcast<u32>(in.cutoff));
    return CharacterFragment(globals.clip_from_point * vec4(point, 1.0), point, normal, color, in.uv, material);
}

@vertex
fn character_vertex(in: CharacterVertex) -> CharacterFragment {
    return fragment_of(in, character_of(in));
}

@vertex
fn mapped_vertex(in: CharacterVertex, @location(6) bound: vec4<f32>, @location(7) second_uv: vec2<f32>) -> MappedFragment {
    let character = character_of(in);
    let out = fragment_of(in, character);
    let posed = throng_skin_tangent(character, in.index, bound);
    let tangent = vec4(throng_rotate(character.rotation, posed.xyz), posed.w);
    return MappedFragment(out.clip, out.point, out.normal, out.color, vec4(out.uv, second_uv), out.material, tangent);
}

// The surface by the material's factors and its base colour.
fn surface_of(in: CharacterFragment, front: bool) -> Surface {
    var albedo = in.color;
    if TEXTURED {
        albedo *= textureSample(base_color, base_sampler, in.uv);
    }
    let emissive = vec4(unpack2x16unorm(in.material.x), unpack2x16unorm(in.material.y));
    let factors = unpack4x8unorm(in.material.z);
    // Each derivative is scaled first, since their cross product can underflow on a small model.
    let across = cross(unit(dpdy(in.point)), unit(dpdx(in.point)));
    let flat_normal = across * select(-1.0, 1.0, (dot(across, in.point) < 0.0) == front);
    let normal = unit(select(in.normal.xyz, flat_normal, emissive.w > 0.5));
    return Surface(albedo, normal, factors.x, factors.y, 1.0, emissive.rgb * BRIGHTEST, factors.z > 0.5);
}

fn unit(direction: vec3<f32>) -> vec3<f32> {
    let squared = dot(direction, direction);
    return select(vec3(0.0, 1.0, 0.0), direction * inverseSqrt(max(squared, 1e-30)), squared > 1e-30);
}

@fragment
fn character_fragment(in: CharacterFragment, @builtin(front_facing) front: bool) -> @location(0) vec4<f32> {
    let surface = surface_of(in, front);
    if ALPHA_TEST && surface.albedo.a < bitcast<f32>(in.material.w) {
        discard;
    }
    return shade(in, surface, surface.normal, front);
}

fn map_uv(map: u32, uvs: vec4<f32>) -> vec2<f32> {
    let uv = vec3(select(uvs.xy, uvs.zw, maps.rows[2u * map].w > 0.5), 1.0);
    return vec2(dot(maps.rows[2u * map].xyz, uv), dot(maps.rows[2u * map + 1u].xyz, uv));
}

@fragment
fn mapped_fragment(in: MappedFragment, @builtin(front_facing) front: bool) -> @location(0) vec4<f32> {
    let plain = CharacterFragment(in.clip, in.point, in.normal, in.color, in.uvs.xy, in.material);
    var surface = surface_of(plain, front);
    let factors = textureSample(surface_map, surface_sampler, map_uv(0u, in.uvs));
    let bump = textureSample(normal_map, normal_sampler, map_uv(1u, in.uvs)).xyz * 2.0 - 1.0;
    let occlusion = textureSample(occlusion_map, occlusion_sampler, map_uv(2u, in.uvs)).r;
    surface.emissive *= textureSample(emissive_map, emissive_sampler, map_uv(3u, in.uvs)).rgb;
    if ALPHA_TEST && surface.albedo.a < bitcast<f32>(in.material.w) {
        discard;
    }
    surface.roughness *= factors.g;
    surface.metallic *= factors.b;
    surface.occlusion = mix(1.0, occlusion, maps.strengths.y);
    // Morph targets move the normal and not the tangent, so the two are made square again.
    let normal = surface.normal;
    let tangent = unit(in.tangent.xyz - normal * dot(in.tangent.xyz, normal)) * abs(sign(in.tangent.w));
    let bitangent = cross(normal, tangent) * sign(in.tangent.w);
    surface.normal = unit((tangent * bump.x + bitangent * bump.y) * maps.strengths.x + normal * max(bump.z, 1e-3));
    return shade(plain, surface, normal, front);
}

// The colour of a fragment. `smooth_normal` is the mesh's own, without the normal map.
fn shade(in: CharacterFragment, surface: Surface, smooth_normal: vec3<f32>, front: bool) -> vec4<f32> {
    let side = select(-1.0, 1.0, front);
    let normal = surface.normal * side;
    let to_eye = -normalize(in.point);
    let facing = saturate(dot(normal, to_eye));
    let to_sun = max(dot(normal, globals.to_sun), 0.0);
    let sun = globals.sun * sunlight(in.point, smooth_normal * side, in.clip.xy) * to_sun;
    // Low on a body, the body itself and its neighbours hide much of the sky.
    let open = mix(0.55, 1.0, smoothstep(0.0, 0.6, in.normal.w)) * surface.occlusion;
    let sky = ambient(normal) * open;

    // GGX (Walter et al. 2007), with the visibility term of Kelemen and Szirmay-Kalos (2001).
    let alpha = max(surface.roughness * surface.roughness, 0.02);
    let halfway = unit(to_eye + globals.to_sun);
    let cosines = saturate(vec2(dot(normal, halfway), dot(to_eye, halfway)));
    let lobe = alpha / (cosines.x * cosines.x * (alpha * alpha - 1.0) + 1.0);
    let reflectance = mix(vec3(0.04), surface.albedo.rgb, surface.metallic);
    let highlight = sun * reflectance * lobe * lobe * 0.25 / max(cosines.y * cosines.y, 0.1);
    let grazing = pow(1.0 - facing, 4.0) * mix(0.6, 0.1, surface.roughness);
    let mirrored = ambient(unit(mix(reflect(-to_eye, normal), normal, alpha))) * open;
    let reflection = mirrored * mix(reflectance * mix(0.4, 1.0, surface.metallic), vec3(1.0), grazing);
    // A rough metal scatters again much of what one bounce loses.
    let diffuse = surface.albedo.rgb * mix(sun + sky, sun * 0.6 * alpha, surface.metallic);

    let glow = 1.3 / max(globals.exposure, 0.01);
    let lit = diffuse + highlight + reflection + surface.emissive * glow;
    let radiance = select(lit, surface.albedo.rgb * glow, surface.is_unlit);
    return vec4(tone_map(add_haze(radiance, in.point)), 1.0);
}

// In a shadow pass, `clip_from_point` is the sun's.
@vertex
fn shadow_vertex(in: CharacterVertex) -> ShadowFragment {
    let character = character_of(in);
    let point = point_of(character, posed_vertex(character, in.index).position);
    return ShadowFragment(globals.clip_from_point * vec4(point, 1.0), in.uv, in.color.a, in.cutoff);
}

@fragment
fn shadow_fragment(in: ShadowFragment) {
    if textureSample(base_color, base_sampler, in.uv).a * in.alpha < in.cutoff {
        discard;
    }
}
