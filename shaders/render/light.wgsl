// Sun, sky, shadows, haze and tone mapping, shared by everything that is drawn.
//
// Points are in world axes but relative to the eye, which keeps precision far from the origin.

const CASCADES = 3u;
// The share of a cascade's depth over which it fades into the next.
const CASCADE_FADE = 0.12;

// Set when the target stores what it is given, instead of encoding it.
override ENCODE_SRGB: bool = false;
override SOFT_SHADOWS: bool = true;

struct Globals {
    clip_from_point: mat4x4<f32>,
    shadow_from_point: array<mat4x4<f32>, CASCADES>,
    // For each cascade, the view depth where it ends and the world size of its texels.
    cascade_ends: vec4<f32>,
    cascade_texels: vec4<f32>,
    eye: vec3<f32>,
    // The angle that one pixel spans.
    pixel: f32,
    forward: vec3<f32>,
    exposure: f32,
    // From the middle of the picture to its right and top edges, at a depth of 1.
    right: vec3<f32>,
    haze_density: f32,
    up: vec3<f32>,
    cloud_cover: f32,
    to_sun: vec3<f32>,
    sun: vec3<f32>,
    zenith: vec3<f32>,
    horizon: vec3<f32>,
    bounce: vec3<f32>,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(0) @binding(1) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;
// Tiling noise: broad in red, fine in green, and the fine noise's slope in blue and alpha.
@group(0) @binding(3) var noise: texture_2d<f32>;
@group(0) @binding(4) var noise_sampler: sampler;

// A tent filter five texels wide, from nine bilinear comparisons.
fn filter_shadow(cascade: u32, at: vec3<f32>) -> f32 {
    if !SOFT_SHADOWS {
        return textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy, cascade, at.z);
    }
    let size = f32(textureDimensions(shadow_maps).x);
    let corner = floor(at.xy * size + 0.5);
    let f = at.xy * size + 0.5 - corner;
    let weights = array(4.0 - 3.0 * f, vec2(7.0), 1.0 + 3.0 * f);
    let base = corner - 0.5;
    let a = (base + (3.0 - 2.0 * f) / weights[0] - 2.0) / size;
    let b = (base + (3.0 + f) / 7.0) / size;
    let c = (base + f / weights[2] + 2.0) / size;
    let across = vec3(weights[0].x, weights[1].x, weights[2].x);
    let columns = vec3(a.x, b.x, c.x);
    let rows = weights[0].y * compare_row(cascade, columns, a.y, at.z)
        + weights[1].y * compare_row(cascade, columns, b.y, at.z)
        + weights[2].y * compare_row(cascade, columns, c.y, at.z);
    return dot(rows, across) / 144.0;
}

fn compare_row(cascade: u32, u: vec3<f32>, v: f32, depth: f32) -> vec3<f32> {
    return vec3(
        textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2(u.x, v), cascade, depth),
        textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2(u.y, v), cascade, depth),
        textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2(u.z, v), cascade, depth),
    );
}

// How much of the sun reaches `point`. A surface that casts shadows gives its `normal`, along
// which the look-up steps clear of its own shadow. Any other gives zero.
fn sunlight(point: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> f32 {
    let depth = dot(point, globals.forward);
    let ends = globals.cascade_ends.xyz;
    if depth >= ends.z {
        return 1.0;
    }
    // Soft cascades meet in a dither, which costs one look-up where a cross-fade costs two.
    let starts = ends * (1.0 - CASCADE_FADE * select(0.0, dither(pixel), SOFT_SHADOWS));
    let cascade = u32(depth > starts.x) + u32(depth > starts.y);
    let clear = (normal * 2.2 + globals.to_sun * 1.2 * dot(normal, normal)) * globals.cascade_texels[cascade];
    let at = (globals.shadow_from_point[cascade] * vec4(point + clear, 1.0)).xyz;
    let lit = filter_shadow(cascade, vec3(at.xy * vec2(0.5, -0.5) + 0.5, at.z));
    return mix(lit, 1.0, smoothstep(0.8 * ends.z, ends.z, depth));
}

// Evenly spread in 0..1 over any few neighbouring pixels (the R2 sequence).
fn dither(pixel: vec2<f32>) -> f32 {
    return fract(dot(floor(pixel), vec2(0.7548777, 0.5698403)));
}

// The light that the sky and the ground shed on a surface facing along `normal`.
fn ambient(normal: vec3<f32>) -> vec3<f32> {
    let sky = mix(globals.horizon, globals.zenith, 0.55) * 0.85;
    return mix(globals.bounce, sky, normal.y * 0.5 + 0.5);
}

// The colour of deep air along `direction`, brighter towards the sun.
fn haze_color(direction: vec3<f32>) -> vec3<f32> {
    let facing = max(dot(direction, globals.to_sun), 0.0);
    return globals.horizon + globals.sun * 0.12 * facing * facing * facing;
}

// How much of the light from `point` gets through the haze.
fn transmittance(point: vec3<f32>) -> f32 {
    return exp(-length(point) * globals.haze_density);
}

fn add_haze(color: vec3<f32>, point: vec3<f32>) -> vec3<f32> {
    return mix(haze_color(normalize(point)), color, transmittance(point));
}

// Turns radiance into what the target stores, by Narkowicz's fit of the ACES filmic curve.
fn tone_map(radiance: vec3<f32>) -> vec3<f32> {
    let x = max(radiance * globals.exposure, vec3(0.0));
    let linear = saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14));
    if ENCODE_SRGB {
        let curved = 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055;
        return select(curved, linear * 12.92, linear < vec3(0.0031308));
    }
    return linear;
}
