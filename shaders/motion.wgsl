// Moves a program's operands to its age. `program/motion.rs` is its twin, and describes the words.

const MOTION_WORD = 0xffffu;
const MOTION_PLAY = 0u;
const MOTION_LOOP = 0x10000u;
const MOTION_RAMP = 0x20000u;
const MOTION_DECAY = 0x30000u;
const MOTION_KIND = 0xf0000u;
const EASING_SHIFT = 20u;
const OPERANDS_SHIFT = 24u;
const EASING_SMOOTH = 1u;
const EASING_IN = 2u;
const EASING_OUT = 3u;
const POSE_STACK = 8u;

// Applies the motions from `first` to `end` in the record to the instructions at `program` in the chunk.
fn apply_motions(first: u32, end: u32, program: u32, age: f32, strides: u32) {
    for (var at = first; at < end;) {
        let head = record_word(at);
        let word = program + (head & MOTION_WORD);
        let kind = head & MOTION_KIND;
        let pair = vec2(record_float(at + 1u), record_float(at + 2u));
        if kind == MOTION_PLAY || kind == MOTION_LOOP {
            set_float(word, within(chunk_float(word) + pair.x * age, pair.y, kind == MOTION_LOOP));
        } else if kind == MOTION_RAMP {
            let progress = record_float(at + 3u) + record_float(at + 4u) * age;
            set_float(word, saturate(pair.x + pair.y * ease((head >> EASING_SHIFT) % 4u, saturate(progress))));
        } else if kind == MOTION_DECAY {
            let elapsed = min(pair.x + age, pair.y);
            let done = elapsed / pair.y;
            let left = (1.0 - done) * (1.0 - done);
            set_float(word, left * (1.0 + 2.0 * done));
            set_float(word + 1u, left * elapsed);
        } else {
            let heading = vec2(record_float(at + 3u), record_float(at + 4u));
            let measure = vec4(heading * pair.y, -heading * min(abs(pair.y), 1.0));
            let shift = heading * mix_strides(program, strides + u32(pair.x), at + 5u, measure);
            set_float(word, shift.x);
            set_float(word + 1u, shift.y);
        }
        at += 1u + (head >> OPERANDS_SHIFT);
    }
}

fn within(position: f32, length: f32, wraps: bool) -> f32 {
    let outside = wraps && (position < 0.0 || position > length);
    return clamp(select(position, position - floor(position / length) * length, outside), 0.0, length);
}

fn ease(easing: u32, t: f32) -> f32 {
    switch easing {
        case EASING_SMOOTH: { return t * t * (3.0 - 2.0 * t); }
        case EASING_IN: { return t * t; }
        case EASING_OUT: { return t * (2.0 - t); }
        default: { return t; }
    }
}

// One leg's stride in the pose that the instructions before the first step leave, as in
// `program/strides.rs`. `leg` is its quad of `gpu/library/strides.rs`, and `inertia` is where the
// record has its offset and rate. A moving program has no layer after a step.
//
// Mixing is linear, so each stride is first reduced to its dot product with `measure`, which takes a
// quarter of the registers.
fn mix_strides(program: u32, leg: u32, inertia: u32, measure: vec4<f32>) -> f32 {
    let tables = geometry[leg];
    var below: array<f32, POSE_STACK>;
    var depth = 0u;
    var top = 0.0;
    var at = program;
    while (chunk[at] & OPCODE) <= OP_INERTIALIZE {
        let head = chunk[at];
        if (head & OPCODE) == OP_INERTIALIZE {
            top += dot(record_quad(inertia), measure) * chunk_float(at + 1u + DECAY_OFFSET_WEIGHT);
            top += dot(record_quad(inertia + 4u), measure) * chunk_float(at + 1u + DECAY_RATE_WEIGHT);
            at += 1u + DECAY_WORDS;
            continue;
        }
        let source = head & SOURCE;
        var upper = 0.0;
        if source == FROM_SAMPLES {
            upper = dot(sample_strides(tables.x, at + 2u, count_of(head)), measure);
        } else if source == FROM_POP {
            depth--;
            upper = top;
            top = below[depth];
        } else if source == FROM_COPY {
            upper = top;
            if count_of(head) > 0u {
                upper = below[depth - count_of(head)];
            }
        }
        if (head & COMBINE) == COMBINE_PUSH {
            below[depth] = top;
            depth++;
            top = upper;
        } else if (head & COMBINE) == COMBINE_COVER {
            var weight = chunk_float(at + 1u);
            if target_of(head) != 0u {
                let index = (target_of(head) - 1u) * tables.w + tables.y;
                weight *= bitcast<f32>(geometry[tables.z + index / 4u][index % 4u]);
            }
            top = mix(top, upper, weight);
        }
        at += layer_words(head);
    }
    return top;
}

fn sample_strides(curves: u32, first: u32, count: u32) -> vec4<f32> {
    var sum = vec4(0.0);
    for (var at = first; at < first + count * SAMPLE_WORDS; at += SAMPLE_WORDS) {
        let curve = geometry[curves + chunk[at]];
        if curve.y >= 2u {
            let place = chunk_float(at + SAMPLE_POSITION) * bitcast<f32>(curve.z);
            let step = min(u32(place), curve.y - 2u);
            let earlier = bitcast<vec4<f32>>(geometry[curve.x + step]);
            let later = bitcast<vec4<f32>>(geometry[curve.x + step + 1u]);
            sum += mix(earlier, later, place - f32(step)) * chunk_float(at + SAMPLE_WEIGHT);
        }
    }
    return sum;
}
