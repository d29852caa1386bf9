// Transforms and rotations, as in `src/math`. Algebra only: WGSL's sin and acos are too coarse.

struct Transform {
    translation: vec3<f32>,
    rotation: vec4<f32>,
    scale: vec3<f32>,
}

const NO_TURN = vec4(0.0, 0.0, 0.0, 1.0);
const IDENTITY = Transform(vec3(0.0), NO_TURN, vec3(1.0));
const UP = vec3(0.0, 1.0, 0.0);
// Squared lengths under this have no direction.
const TINY = 1e-24;

// Where no joint is ever scaled, this lets the compiler drop all work on scales.
fn scale_of(local: Transform) -> vec3<f32> {
    return select(vec3(1.0), local.scale, SCALES);
}

// The rotation `a` after `b`.
fn times(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    return vec4(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn conjugate(rotation: vec4<f32>) -> vec4<f32> {
    return vec4(-rotation.xyz, rotation.w);
}

fn nlerp(a: vec4<f32>, b: vec4<f32>, weight: f32) -> vec4<f32> {
    return normalize(a * (1.0 - weight) + b * select(weight, -weight, dot(a, b) < 0.0));
}

// The weights of slerp's two ends. `math/rotation.rs` explains the bulge.
fn slerp_weights(fraction: f32, bulge: f32) -> vec2<f32> {
    let t = vec2(1.0 - fraction, fraction);
    let excess = t.x * t.y * bulge;
    return excess + t * (1.0 + excess);
}

fn interpolate_keys(a: vec4<f32>, b: vec4<f32>, fraction: f32) -> vec4<f32> {
    let cosine = dot(a, b);
    let gap = 1.0 - abs(cosine);
    let weights = slerp_weights(fraction, gap * (1.0 / 3.0 + gap * (1.0 / 8.0 + gap * (5.0 / 96.0))));
    return a * weights.x + b * select(weights.y, -weights.y, cosine < 0.0);
}

fn from_rodrigues(parameters: vec3<f32>) -> vec4<f32> {
    let unit = 2.0 / (1.0 + dot(parameters, parameters));
    return vec4(parameters * unit, unit - 1.0);
}

fn cover(base: Transform, upper: Transform, weight: f32) -> Transform {
    return Transform(
        mix(base.translation, upper.translation, weight),
        nlerp(base.rotation, upper.rotation, weight),
        mix(base.scale, upper.scale, weight),
    );
}

fn add(base: Transform, delta: Transform, weight: f32) -> Transform {
    return Transform(
        base.translation + delta.translation * weight,
        times(base.rotation, nlerp(NO_TURN, delta.rotation, weight)),
        base.scale * mix(vec3(1.0), delta.scale, weight),
    );
}

// An affine matrix is kept as its three rows.
fn to_rows(local: Transform) -> mat3x4<f32> {
    let q = local.rotation;
    let scale = scale_of(local);
    let twice = 2.0 * q.xyz;
    let square = q.xyz * twice;
    let paired = q.yzx * twice.zxy;
    let spun = q.w * twice;
    return mat3x4(
        vec4(vec3(1.0 - square.y - square.z, paired.z - spun.z, paired.y + spun.y) * scale, local.translation.x),
        vec4(vec3(paired.z + spun.z, 1.0 - square.x - square.z, paired.x - spun.x) * scale, local.translation.y),
        vec4(vec3(paired.y - spun.y, paired.x + spun.x, 1.0 - square.x - square.y) * scale, local.translation.z),
    );
}

// The matrix `outer` after `inner`.
fn compose(outer: mat3x4<f32>, inner: mat3x4<f32>) -> mat3x4<f32> {
    return mat3x4(
        inner * outer[0].xyz + vec4(0.0, 0.0, 0.0, outer[0].w),
        inner * outer[1].xyz + vec4(0.0, 0.0, 0.0, outer[1].w),
        inner * outer[2].xyz + vec4(0.0, 0.0, 0.0, outer[2].w),
    );
}

fn direction(v: vec3<f32>, otherwise: vec3<f32>) -> vec3<f32> {
    let squared = dot(v, v);
    return select(otherwise, v * inverseSqrt(max(squared, TINY)), squared > TINY);
}

// The shortest turn from one direction to another, or none if they are opposite or undefined.
fn arc(start: vec3<f32>, end: vec3<f32>) -> vec4<f32> {
    let a = direction(start, vec3(0.0));
    let b = direction(end, vec3(0.0));
    let turn = vec4(cross(a, b), 1.0 + dot(a, b));
    let squared = dot(turn, turn);
    return select(NO_TURN, turn * inverseSqrt(max(squared, 1e-8)), squared > 1e-8);
}
