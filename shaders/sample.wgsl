// Samples clips, as `asset/clip/packed.rs` does, from the layout of `gpu/library/clips.rs`.

const KEY_STRIDE = 0xffffu;
const ADDITIVE = 0x10000u;
// Marks the address of a track that keeps its own times.
const TIMED = 0x80000000u;
// The stored value of 1, in Rodrigues parameters and in the bulge of slerp.
const KEY_UNIT = 32767u;

// Where one joint's keys are in one clip.
struct Channel {
    // The first rotation key, or a timed track.
    rotation: u32,
    // Keys from one frame's rotation to the next, which is 0 if it is constant. Then ADDITIVE.
    flags: u32,
    // Tracks, or 0 for a channel that is at rest.
    translation: u32,
    scale: u32,
}

// One sample of one joint. Its translation and scale are offsets from rest.
struct Sampled {
    local: Transform,
    weight: f32,
    is_additive: bool,
}

// The weighted mix of the `count` samples at `first` in the program.
fn mix_samples(first: u32, count: u32, joint: u32) -> Transform {
    let channels = asset.channels + joint;
    let one = sample_clip(first, channels);
    var base = IDENTITY;
    if !one.is_additive {
        base = rest_of(joint);
    }
    var sum = Transform(
        base.translation + one.local.translation * one.weight,
        one.local.rotation * one.weight,
        base.scale + one.local.scale * one.weight,
    );
    for (var at = first + SAMPLE_WORDS; at < first + count * SAMPLE_WORDS; at += SAMPLE_WORDS) {
        let next = sample_clip(at, channels);
        sum.translation += next.local.translation * next.weight;
        sum.rotation += next.local.rotation * select(next.weight, -next.weight, dot(sum.rotation, next.local.rotation) < 0.0);
        sum.scale += next.local.scale * next.weight;
    }
    return Transform(sum.translation, normalize(sum.rotation), sum.scale);
}

// The sample at `at` in the program. `channels` is the joint's channel in the asset's first clip.
fn sample_clip(at: u32, channels: u32) -> Sampled {
    let quad = throng_geometry[channels + small_product(throng_programs[at], asset.joints)];
    let channel = Channel(quad.x, quad.y, quad.z, quad.w);
    let position = program_float(at + SAMPLE_POSITION);
    var local = Transform(vec3(0.0), sample_rotation(channel, position), vec3(0.0));
    if channel.translation != 0u {
        local.translation = sample_vector(channel.translation, position);
    }
    if SCALES && channel.scale != 0u {
        local.scale = sample_vector(channel.scale, position);
    }
    return Sampled(local, program_float(at + SAMPLE_WEIGHT), (channel.flags & ADDITIVE) != 0u);
}

fn unpack_key(index: u32) -> vec4<f32> {
    let key = bitcast<vec2<i32>>(keys[index]);
    return vec4<f32>(vec4(extractBits(key.x, 0u, 16u), key.x >> 16u, extractBits(key.y, 0u, 16u), key.y >> 16u));
}

// The keys before and after `position`, of a track that starts at the key `first`.
fn keys_around(first: u32, stride: u32, position: f32) -> mat2x4<f32> {
    let earlier = first + small_product(u32(position), stride);
    return mat2x4(unpack_key(earlier), unpack_key(earlier + stride));
}

fn sample_rotation(channel: Channel, position: f32) -> vec4<f32> {
    if TIMED_KEYS && channel.rotation >= TIMED {
        let pair = timed_keys_around(channel.rotation, position);
        return interpolate_keys(pair.earlier, pair.later, pair.fraction);
    }
    // A key is three Rodrigues parameters, then the bulge of slerp toward the next key, negated if
    // the next key is on the far side. This is `from_rodrigues` and `interpolate_keys` in one.
    let pair = keys_around(channel.rotation, channel.flags & KEY_STRIDE, position);
    let unit = f32(KEY_UNIT);
    var weights = slerp_weights(fract(position), abs(pair[0].w) / unit);
    weights.y = select(weights.y, -weights.y, pair[0].w < 0.0);
    let factors = weights * (2.0 * unit) / vec2(plus_squares(unit * unit, pair[0].xyz), plus_squares(unit * unit, pair[1].xyz));
    return vec4(pair[0].xyz * factors.x + pair[1].xyz * factors.y, unit * (factors.x + factors.y) - (weights.x + weights.y));
}

fn plus_squares(start: f32, v: vec3<f32>) -> f32 {
    return start + v.x * v.x + v.y * v.y + v.z * v.z;
}

// A translation's or a scale's offset from rest.
fn sample_vector(track: u32, position: f32) -> vec3<f32> {
    if TIMED_KEYS && track >= TIMED {
        let pair = timed_keys_around(track, position);
        return mix(pair.earlier.xyz, pair.later.xyz, pair.fraction);
    }
    let origin_and_first = throng_geometry[track];
    let step_and_stride = throng_geometry[track + 1u];
    let pair = keys_around(origin_and_first.w, step_and_stride.w, position);
    let steps = mix(pair[0].xyz, pair[1].xyz, fract(position));
    return bitcast<vec3<f32>>(origin_and_first.xyz) + steps * bitcast<vec3<f32>>(step_and_stride.xyz);
}

struct TimedKeys {
    earlier: vec4<f32>,
    later: vec4<f32>,
    fraction: f32,
}

// A timed track is its count of keys and whether they are steps, then their values, then their times.
fn timed_keys_around(track: u32, position: f32) -> TimedKeys {
    let header = throng_geometry[track - TIMED];
    let values = track - TIMED + 1u;
    let times = values + header.x;
    var next = 0u;
    for (var end = header.x; next < end;) {
        let middle = (next + end) / 2u;
        if geometry_float(times, middle) <= position {
            next = middle + 1u;
        } else {
            end = middle;
        }
    }
    let earlier = max(next, 1u) - 1u;
    let later = min(next, header.x - 1u);
    var fraction = 0.0;
    if earlier != later && header.y == 0u {
        let start = geometry_float(times, earlier);
        fraction = (position - start) / (geometry_float(times, later) - start);
    }
    return TimedKeys(geometry_floats(values + earlier), geometry_floats(values + later), fraction);
}
