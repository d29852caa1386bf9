// The instructions that read a joint's ancestors, as in `cpu/steps.rs`. Each thread works out its
// own joint from the cells, which hold the pose as it was before the instruction.

const TURN_ROTATION = 1u;
const TURN_WORDS = 5u;

const OVERRIDE_TRANSLATION = 1u;
const OVERRIDE_ROTATION = 4u;
const OVERRIDE_SCALE = 8u;
const OVERRIDE_WORDS = 11u;

const LAYER_ROW = 0u;
const POSE_ROW = 1u;

// The product of the rotations in one row of a joint's cell and its ancestors'.
fn mesh_rotation(joint: u32, row: u32) -> vec4<f32> {
    var product = NO_TURN;
    for (var above = joint; above != NO_JOINT;) {
        let cell = read_cell(above);
        product = times(select(cell.rows[1], cell.rows[0], row == LAYER_ROW), product);
        above = cell.link;
    }
    return product;
}

fn model_matrix(joint: u32) -> mat3x4<f32> {
    var product = to_rows(IDENTITY);
    for (var above = joint; above != NO_JOINT;) {
        let cell = read_cell(above);
        product = compose(to_rows(Transform(cell.rows[0].xyz, cell.rows[1], cell.rows[2].xyz)), product);
        above = cell.link;
    }
    return product;
}

// Turns this thread's joint by `turn` about the model's axes.
fn turn_own(joint: u32, turn: vec4<f32>) {
    let parent = mesh_rotation(parent_of(joint), POSE_ROW);
    state.top.rotation = normalize(times(times(times(conjugate(parent), turn), parent), state.top.rotation));
}

// A model-space vector in the axes of `space`, or zero if those have collapsed.
fn into_space(space: mat3x4<f32>, v: vec3<f32>) -> vec3<f32> {
    let axes = transpose(mat3x3(space[0].xyz, space[1].xyz, space[2].xyz));
    let cofactors = mat3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let volume = dot(axes[0], cofactors[0]);
    let longest = max(dot(axes[0], axes[0]), max(dot(axes[1], axes[1]), dot(axes[2], axes[2])));
    if abs(volume) <= 1e-6 * longest * sqrt(longest) + 1e-30 {
        return vec3(0.0);
    }
    return v * cofactors / volume;
}

// Each step returns where the next instruction starts.
fn turn_joint(turns: u32, count: u32, joint: u32) -> u32 {
    let end = turns + count * TURN_WORDS;
    for (var at = turns; at < end; at += TURN_WORDS) {
        if throng_programs[at] == joint {
            turn_own(joint, bitcast<vec4<f32>>(program_quad(at + TURN_ROTATION)));
        }
    }
    return end;
}

fn override_joint(head: u32, at: u32, joint: u32) -> u32 {
    if joint == target_of(head) {
        var goal = Transform(
            program_vector(at + OVERRIDE_TRANSLATION),
            bitcast<vec4<f32>>(program_quad(at + OVERRIDE_ROTATION)),
            program_vector(at + OVERRIDE_SCALE),
        );
        if (head & IN_MESH_SPACE) != 0u {
            let parent = model_matrix(parent_of(joint));
            goal = Transform(
                into_space(parent, goal.translation - vec3(parent[0].w, parent[1].w, parent[2].w)),
                times(conjugate(mesh_rotation(parent_of(joint), POSE_ROW)), goal.rotation),
                state.top.scale,
            );
        }
        state.top = cover(state.top, goal, program_float(at));
    }
    return at + OVERRIDE_WORDS;
}

fn blend_in_mesh_space(head: u32, weight: f32, joint: u32) {
    if mask_weight(head, joint) == 0.0 {
        return;
    }
    // Joints outside the mask keep their local rotations, under the nearest one inside it.
    var parent = NO_TURN;
    var above = parent_of(joint);
    while above != NO_JOINT && mask_weight(head, above) == 0.0 {
        let cell = read_cell(above);
        parent = times(cell.rows[POSE_ROW], parent);
        above = cell.link;
    }
    if above != NO_JOINT {
        parent = times(blended_mesh_rotation(head, weight, above), parent);
    }
    state.top.rotation = normalize(times(conjugate(parent), blended_mesh_rotation(head, weight, joint)));
}

fn blended_mesh_rotation(head: u32, weight: f32, joint: u32) -> vec4<f32> {
    let before = mesh_rotation(joint, POSE_ROW);
    let masked = weight * mask_weight(head, joint);
    if (head & COMBINE) == COMBINE_COVER {
        return nlerp(before, mesh_rotation(joint, LAYER_ROW), masked);
    }
    return times(nlerp(NO_TURN, read_cell(joint).rows[LAYER_ROW], masked), before);
}
