// Decodes clips, as `asset/clip/packed.rs` does. Neighbouring joints' keys are neighbours in memory.

const CLIP_FRAMES = 0u;
const CLIP_STRIDE = 1u;
const CLIP_MOVING = 2u;
const CLIP_LAST_INTERVAL = 3u;
const CLIP_TRACKS = 4u;
const CLIP_FLAGS = 5u;
const CLIP_WORDS = 6u;
const CLIP_ADDITIVE = 1u;

const BLOCK_MOVING = 0u;
const BLOCK_TRACKED = 1u;
const BLOCK_CONSTANT = 2u;
const BLOCK_WORDS = 14u;

const TRACK_KEYS = 1u;
const TRACK_ORIGIN = 2u;
const TRACK_STEP = 5u;
const TRACK_WORDS = 8u;
const CHANNEL_TRANSLATION = 0u;
const CHANNEL_ROTATION = 1u;
const CHANNEL_SCALE = 2u;
const STORED_FRAMED = 0u;
const STORED_STEP = 2u;

const SAMPLE_POSITION = 1u;
const SAMPLE_WEIGHT = 2u;
const SAMPLE_WORDS = 3u;

// A moment of a clip. Keys are addressed in halves of words.
struct Interval {
    clip: u32,
    frame: u32,
    stride: u32,
    fraction: f32,
    position: f32,
}

fn key(at: u32) -> f32 {
    return f32(extractBits(bitcast<i32>(words[at >> 1u]), (at & 1u) * 16u, 16u));
}

fn three_keys(at: u32, apart: u32) -> vec3<f32> {
    return vec3(key(at), key(at + apart), key(at + 2u * apart));
}

// The weighted mix of the `count` samples at `first` in the program.
fn mix_samples(first: u32, count: u32, joint: u32) -> Transform {
    // Translation and scale gather offsets from rest.
    var sum = Transform(vec3(0.0), vec4(0.0), vec3(0.0));
    for (var at = first; at < first + count * SAMPLE_WORDS; at += SAMPLE_WORDS) {
        let local = sample_clip(asset.words + throng_programs[at], program_float(at + SAMPLE_POSITION), joint);
        let weight = program_float(at + SAMPLE_WEIGHT);
        sum.translation += local.translation * weight;
        sum.rotation += local.rotation * select(weight, -weight, dot(sum.rotation, local.rotation) < 0.0);
        sum.scale += local.scale * weight;
    }
    var rest = IDENTITY;
    if (words[asset.words + throng_programs[first] + CLIP_FLAGS] & CLIP_ADDITIVE) == 0u {
        rest = rest_of(joint);
    }
    return Transform(rest.translation + sum.translation, normalize(sum.rotation), rest.scale + sum.scale);
}

// A joint's rotation, and the offsets of its translation and scale.
fn sample_clip(clip: u32, position: f32, joint: u32) -> Transform {
    let frame = min(u32(position), words[clip + CLIP_LAST_INTERVAL]);
    let stride = words[clip + CLIP_STRIDE];
    let at = Interval(clip, 2u * (clip + words[clip + CLIP_FRAMES]) + frame * stride, stride, position - f32(frame), position);
    let block = clip + CLIP_WORDS + joint / 8u * BLOCK_WORDS;
    let bit = 1u << (joint % 8u);

    // A constant rotation takes the same path with both keys alike, so that lanes do not diverge.
    let moving = words[block + BLOCK_MOVING];
    let moves = (moving & bit) != 0u;
    let first = select(2u * (block + BLOCK_CONSTANT) + joint % 8u, at.frame + (moving >> 16u) + countOneBits(moving & (bit - 1u)), moves);
    let apart = select(8u, words[clip + CLIP_MOVING], moves);
    let earlier = from_rodrigues(three_keys(first, apart) * (1.0 / 32767.0));
    let later = from_rodrigues(three_keys(first + select(0u, stride, moves), apart) * (1.0 / 32767.0));
    var local = Transform(vec3(0.0), interpolate_keys(earlier, later, at.fraction), vec3(0.0));

    let tracked = words[block + BLOCK_TRACKED];
    if (tracked & bit) != 0u {
        // Each tracked joint before this one has at least one track.
        local = read_tracks(at, (tracked >> 16u) + countOneBits(tracked & (bit - 1u)), joint, local);
    }
    return local;
}

fn read_tracks(at: Interval, first: u32, joint: u32, sampled: Transform) -> Transform {
    var local = sampled;
    let tracks = at.clip + CLIP_WORDS + asset.blocks * BLOCK_WORDS;
    for (var index = first; index < words[at.clip + CLIP_TRACKS]; index++) {
        let track = tracks + index * TRACK_WORDS;
        let head = words[track];
        if (head & 0xffffu) > joint {
            break;
        }
        if (head & 0xffffu) < joint {
            continue;
        }
        let channel = (head >> 16u) & 0xffu;
        let value = track_value(at, track, channel, head >> 24u);
        switch channel {
            case CHANNEL_TRANSLATION: { local.translation = value.xyz; }
            case CHANNEL_SCALE: { local.scale = value.xyz; }
            default: { local.rotation = value; }
        }
    }
    return local;
}

fn track_value(at: Interval, track: u32, channel: u32, stored: u32) -> vec4<f32> {
    let keys = words[track + TRACK_KEYS];
    if stored == STORED_FRAMED {
        let steps = mix(three_keys(at.frame + keys, 1u), three_keys(at.frame + at.stride + keys, 1u), at.fraction);
        return vec4(word_vector(track + TRACK_ORIGIN) + steps * word_vector(track + TRACK_STEP), 0.0);
    }
    let count = words[at.clip + keys];
    let first_time = at.clip + keys + 1u;
    var next = 0u;
    for (var end = count; next < end;) {
        let middle = (next + end) / 2u;
        if bitcast<f32>(words[first_time + middle]) <= at.position {
            next = middle + 1u;
        } else {
            end = middle;
        }
    }
    let earlier = own_key(first_time + count, max(next, 1u) - 1u);
    if next == 0u || next == count || stored == STORED_STEP {
        return earlier;
    }
    let later = own_key(first_time + count, next);
    let start = bitcast<f32>(words[first_time + next - 1u]);
    let fraction = (at.position - start) / (bitcast<f32>(words[first_time + next]) - start);
    if channel == CHANNEL_ROTATION {
        return interpolate_keys(earlier, later, fraction);
    }
    return mix(earlier, later, fraction);
}

fn own_key(values: u32, index: u32) -> vec4<f32> {
    return vec4(word_vector(values + 4u * index), bitcast<f32>(words[values + 4u * index + 3u]));
}
