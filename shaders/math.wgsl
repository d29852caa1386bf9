// Transforms and rotations, as in `src/math`. Algebra only: WGSL's sin and acos are too coarse.

struct Transform {
    translation: vec3<f32>,
    rotation: vec4<f32>,
    scale: vec3<f32>,
}

const NO_TURN = vec4(0.0, 0.0, 0.0, 1.0);
const IDENTITY = Transform(vec3(0.0), NO_TURN, vec3(1.0));
const UP = vec3(0.0, 1.0, 0.0);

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

// Slerp, by the first terms of a series for the weight of each end.
fn interpolate_keys(a: vec4<f32>, b: vec4<f32>, fraction: f32) -> vec4<f32> {
    let cosine = dot(a, b);
    let gap = 1.0 - abs(cosine);
    let t = vec2(1.0 - fraction, fraction);
    let squared = t * t;
    var series = 1.0 + (16.0 - squared) * (gap * (1.0 / 36.0));
    series = 1.0 + (9.0 - squared) * (gap * (1.0 / 21.0)) * series;
    series = 1.0 + (4.0 - squared) * (gap * (1.0 / 10.0)) * series;
    series = t + t * (1.0 - squared) * (gap * (1.0 / 3.0)) * series;
    return a * series.x + b * select(series.y, -series.y, cosine < 0.0);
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
    let twice = 2.0 * q.xyz;
    let square = q.xyz * twice;
    let paired = q.yzx * twice.zxy;
    let spun = q.w * twice;
    return mat3x4(
        vec4(vec3(1.0 - square.y - square.z, paired.z - spun.z, paired.y + spun.y) * local.scale, local.translation.x),
        vec4(vec3(paired.z + spun.z, 1.0 - square.x - square.z, paired.x - spun.x) * local.scale, local.translation.y),
        vec4(vec3(paired.y - spun.y, paired.x + spun.x, 1.0 - square.x - square.y) * local.scale, local.translation.z),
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
