// Runs one joint's share of a program.
//
// An instruction that reads other joints splits a program into rounds. A thread runs up to one,
// writes its cell, and finishes the instruction after a barrier. So no barrier is inside the
// interpreter, and characters with different programs can share a workgroup.

const STEPS = JOINT_STEPS || FEET || REACH;

fn mask_weight(head: u32, joint: u32) -> f32 {
    if target_of(head) == 0u {
        return 1.0;
    }
    return geometry_float(asset.masks, small_product(target_of(head) - 1u, asset.padded_joints) + joint);
}

// Runs up to the next instruction that reads other joints, or else to `end`.
fn run_round(joint: u32, end: u32) {
    while state.at < end {
        let head = throng_programs[state.at];
        if INERTIA && (head & OPCODE) == OP_INERTIALIZE {
            inertialize(state.at + 1u, joint);
            state.at += 1u + DECAY_WORDS;
        } else if STEPS && (head & OPCODE) != OP_LAYER {
            write_cell(first_cell + joint, pose_cell(state.top, parent_cell(joint)));
            return;
        } else {
            run_layer(head, joint);
            if MESH_SPACE && (head & IN_MESH_SPACE) != 0u {
                return;
            }
            state.at += layer_words(head);
        }
    }
}

// A layer in mesh space leaves its rotations in the cell, to be blended in `finish_round`.
fn run_layer(head: u32, joint: u32) {
    let masked = mask_weight(head, joint);
    let weight = program_float(state.at + 1u) * masked;
    let in_mesh_space = MESH_SPACE && (head & IN_MESH_SPACE) != 0u;
    let source = head & SOURCE;
    if weight == 0.0 && source == FROM_SAMPLES && !in_mesh_space {
        return;
    }
    var upper: Transform;
    if source == FROM_SAMPLES {
        upper = mix_samples(state.at + 2u, count_of(head), joint);
    } else if source == FROM_REST {
        upper = rest_of(joint);
    } else if source == FROM_IDENTITY {
        upper = IDENTITY;
    } else if source == FROM_POP {
        upper = pop();
    } else {
        upper = peek(count_of(head));
    }
    if in_mesh_space {
        write_cell(first_cell + joint, Cell(mat3x4(upper.rotation, state.top.rotation, vec4(masked, 0.0, 0.0, 0.0)), parent_cell(joint)));
    }
    if (head & COMBINE) == COMBINE_PUSH {
        push(upper);
    } else if (head & COMBINE) == COMBINE_COVER {
        state.top = cover(state.top, upper, weight);
    } else {
        state.top = add(state.top, upper, weight);
    }
}

// Finishes the instruction that `run_round` stopped at, unless it is feet, which have their own round.
fn finish_round(member: u32, joint: u32) {
    let head = throng_programs[state.at];
    let operands = state.at + 1u;
    let opcode = head & OPCODE;
    if MESH_SPACE && opcode == OP_LAYER {
        blend_in_mesh_space(head, program_float(operands), joint);
        state.at += layer_words(head);
    } else if JOINT_STEPS && opcode == OP_TURN {
        turn_joint(operands, count_of(head), joint);
        state.at = operands + count_of(head) * TURN_WORDS;
    } else if JOINT_STEPS && opcode == OP_OVERRIDE {
        override_joint(head, operands, joint);
        state.at = operands + OVERRIDE_WORDS + count_of(head) * CARRIER_WORDS;
    } else if REACH && opcode == OP_REACH {
        reach_joint(head, operands, member, joint);
        state.at = operands + REACH_WORDS;
    }
}
