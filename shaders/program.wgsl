// Runs one joint's share of a program, whose words `program/encoding.rs` describes.
//
// An instruction that reads other joints splits a program into rounds. A thread runs up to one,
// shows its joint, and finishes the instruction at the start of the next round. So no barrier is
// inside the interpreter, and characters with different programs can share a workgroup.

const OPCODE = 7u;
const OP_LAYER = 0u;
const OP_INERTIALIZE = 1u;
const OP_TURN = 2u;
const OP_OVERRIDE = 3u;
const OP_FEET = 4u;

const COMBINE = 24u;
const COMBINE_PUSH = 0u;
const COMBINE_COVER = 8u;
const IN_MESH_SPACE = 32u;

const SOURCE = 448u;
const FROM_SAMPLES = 0u;
const FROM_REST = 64u;
const FROM_IDENTITY = 128u;
const FROM_POP = 192u;

const COUNT_SHIFT = 9u;
const MOST_COUNT = 1023u;
const TARGET_SHIFT = 19u;

const DECAY_OFFSET_WEIGHT = 1u;
const DECAY_RATE_WEIGHT = 2u;
const DECAY_WORDS = 3u;
// Marks the address of offsets that came with the chunk because `lasting` is full.
const IN_CHUNK = 0x80000000u;

fn count_of(head: u32) -> u32 {
    return (head >> COUNT_SHIFT) & MOST_COUNT;
}

fn target_of(head: u32) -> u32 {
    return head >> TARGET_SHIFT;
}

fn mask_weight(head: u32, joint: u32) -> f32 {
    if target_of(head) == 0u {
        return 1.0;
    }
    return bitcast<f32>(words[asset.masks + (target_of(head) - 1u) * asset.blocks * 8u + joint]);
}

fn layer_words(head: u32) -> u32 {
    return 2u + select(0u, count_of(head) * SAMPLE_WORDS, (head & SOURCE) == FROM_SAMPLES);
}

// Runs up to the next instruction that reads other joints, or to the end, and prepares the cell.
fn run_round(joint: u32, first: bool, last: bool) {
    let end = instance.private_program + (instance.private_lengths & 0xffffu);
    if first {
        state.at = instance.private_program;
    } else if state.at < end {
        finish_instruction(joint);
    }
    while state.at < end {
        let head = throng_programs[state.at];
        if (head & OPCODE) == OP_LAYER {
            if run_layer(head, joint) {
                return;
            }
            state.at += layer_words(head);
        } else if INERTIA && (head & OPCODE) == OP_INERTIALIZE {
            inertialize(state.at + 1u, joint);
            state.at += 1u + DECAY_WORDS;
        } else {
            state.cell = Cell(mat3x4(vec4(state.top.translation, 0.0), state.top.rotation, vec4(state.top.scale, 0.0)), parent_of(joint));
            return;
        }
    }
    if last {
        state.cell = Cell(to_rows(state.top), parent_of(joint));
    }
}

// Returns whether the layer is in mesh space, and so still has its rotations to blend.
fn run_layer(head: u32, joint: u32) -> bool {
    let weight = program_float(state.at + 1u) * mask_weight(head, joint);
    let in_mesh_space = MESH_SPACE && (head & IN_MESH_SPACE) != 0u;
    var upper = IDENTITY;
    switch head & SOURCE {
        case FROM_SAMPLES: {
            if weight > 0.0 || in_mesh_space {
                upper = mix_samples(state.at + 2u, count_of(head), joint);
            }
        }
        case FROM_REST: { upper = rest_of(joint); }
        case FROM_IDENTITY: {}
        case FROM_POP: { upper = pop(); }
        default: { upper = peek(count_of(head)); }
    }
    let before = state.top.rotation;
    switch head & COMBINE {
        case COMBINE_PUSH: { push(upper); }
        case COMBINE_COVER: { state.top = cover(state.top, upper, weight); }
        default: { state.top = add(state.top, upper, weight); }
    }
    if in_mesh_space {
        state.top.rotation = before;
        state.cell = Cell(mat3x4(upper.rotation, before, vec4(0.0)), parent_of(joint));
    }
    return in_mesh_space;
}

fn finish_instruction(joint: u32) {
    let head = throng_programs[state.at];
    let operands = state.at + 1u;
    let opcode = head & OPCODE;
    if MESH_SPACE && opcode == OP_LAYER {
        blend_in_mesh_space(head, program_float(operands), joint);
        state.at += layer_words(head);
    } else if JOINT_STEPS && opcode == OP_TURN {
        state.at = turn_joint(operands, count_of(head), joint);
    } else if JOINT_STEPS && opcode == OP_OVERRIDE {
        state.at = override_joint(head, operands, joint);
    } else if FEET && opcode == OP_FEET {
        state.at = plant_feet(operands, count_of(head), target_of(head), joint);
    }
}

fn inertialize(decay: u32, joint: u32) {
    let weights = vec2(program_float(decay + DECAY_OFFSET_WEIGHT), program_float(decay + DECAY_RATE_WEIGHT));
    let first = throng_programs[decay] + joint;
    state.top.translation += offset_left(first, 0u, weights);
    state.top.rotation = times(from_rodrigues(offset_left(first, 3u, weights)), state.top.rotation);
    state.top.scale += offset_left(first, 6u, weights);
}

fn offset_left(first: u32, plane: u32, weights: vec2<f32>) -> vec3<f32> {
    return offset_vector(first, plane) * weights.x + offset_vector(first, plane + 9u) * weights.y;
}

fn offset_vector(first: u32, plane: u32) -> vec3<f32> {
    let at = (first & ~IN_CHUNK) + (plane + vec3(0u, 1u, 2u)) * asset.blocks * 8u;
    if first >= IN_CHUNK {
        return vec3(program_float(at.x), program_float(at.y), program_float(at.z));
    }
    return vec3(lasting[at.x], lasting[at.y], lasting[at.z]);
}
