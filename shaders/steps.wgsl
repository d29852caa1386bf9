// The instructions that read a joint's ancestors, as in `cpu/steps.rs`. Each thread works out its
// own joint from the cells, which hold the pose as it was before the instruction.

const TURN_ROTATION = 1u;
const TURN_WORDS = 5u;

const OVERRIDE_TRANSLATION = 1u;
const OVERRIDE_ROTATION = 4u;
const OVERRIDE_SCALE = 8u;
const OVERRIDE_WORDS = 11u;

const CARRIER_FREEDOM = 1u;
const CARRIER_TRANSLATION = 2u;
const CARRIER_ROTATION = 5u;
const CARRIER_WORDS = 9u;

// The product of the rotations in the cell `first` and in its ancestors'.
fn mesh_rotation(first: u32) -> vec4<f32> {
    var product = NO_TURN;
    for (var above = first; above != NO_JOINT;) {
        let cell = read_cell(above);
        product = times(cell.rows[1], product);
        above = cell.link;
    }
    return product;
}

fn model_matrix(first: u32) -> mat3x4<f32> {
    var product = to_rows(IDENTITY);
    for (var above = first; above != NO_JOINT;) {
        let cell = read_cell(above);
        product = compose(to_rows(pose_in(cell)), product);
        above = cell.link;
    }
    return product;
}

// A joint's model-space position, and its parent's mesh rotation.
struct Placed {
    position: vec3<f32>,
    parent: vec4<f32>,
}

fn place_joint(index: u32) -> Placed {
    let own = read_cell(index);
    var placed = Placed(own.rows[0].xyz, NO_TURN);
    for (var above = own.link; above != NO_JOINT;) {
        let cell = read_cell(above);
        let local = pose_in(cell);
        placed = Placed(local.translation + throng_rotate(local.rotation, local.scale * placed.position), times(local.rotation, placed.parent));
        above = cell.link;
    }
    return placed;
}

// A local rotation after `turn` about the model's axes, given its parent's mesh rotation.
fn turned(local: vec4<f32>, parent: vec4<f32>, turn: vec4<f32>) -> vec4<f32> {
    return normalize(times(vec4(throng_rotate(conjugate(parent), turn.xyz), turn.w), local));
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

fn turn_joint(turns: u32, count: u32, joint: u32) {
    var turn = NO_TURN;
    var is_named = false;
    for (var at = turns; at < turns + count * TURN_WORDS; at += TURN_WORDS) {
        if throng_programs[at] == joint {
            let next = bitcast<vec4<f32>>(program_quad(at + TURN_ROTATION));
            // A joint is seldom named twice, so this product is seldom worked out.
            if is_named {
                turn = times(next, turn);
            } else {
                turn = next;
            }
            is_named = true;
        }
    }
    if is_named {
        state.top.rotation = turned(state.top.rotation, mesh_rotation(parent_cell(joint)), turn);
    }
}

fn override_joint(head: u32, at: u32, joint: u32) {
    if joint != target_of(head) {
        return;
    }
    var goal = Transform(
        program_vector(at + OVERRIDE_TRANSLATION),
        bitcast<vec4<f32>>(program_quad(at + OVERRIDE_ROTATION)),
        program_vector(at + OVERRIDE_SCALE),
    );
    let is_carried = count_of(head) != 0u;
    if is_carried {
        goal = cover(carried(at + OVERRIDE_WORDS), goal, program_float(at + OVERRIDE_WORDS + CARRIER_FREEDOM));
    }
    if (head & IN_MESH_SPACE) != 0u {
        let parent = model_matrix(parent_cell(joint));
        goal = Transform(
            into_space(parent, goal.translation - vec3(parent[0].w, parent[1].w, parent[2].w)),
            times(conjugate(mesh_rotation(parent_cell(joint))), goal.rotation),
            state.top.scale,
        );
    }
    let bone = mix(length(state.top.translation), length(goal.translation), program_float(at));
    state.top = cover(state.top, goal, program_float(at));
    if is_carried {
        let blended = length(state.top.translation);
        state.top.translation *= select(2.0, bone / blended, bone < 2.0 * blended);
    }
}

// Where an override's target is in model space, if it goes with the carrier at `at`.
fn carried(at: u32) -> Transform {
    let carrier = first_cell + throng_programs[at];
    let placed = place_joint(carrier);
    let rotation = times(placed.parent, read_cell(carrier).rows[1]);
    return Transform(
        placed.position + throng_rotate(rotation, program_vector(at + CARRIER_TRANSLATION)),
        times(rotation, bitcast<vec4<f32>>(program_quad(at + CARRIER_ROTATION))),
        vec3(1.0),
    );
}

// A joint's rotations in the pose and in a mesh-space layer.
struct RotationPair {
    pose: vec4<f32>,
    // An additive layer's are in mesh space already, so they are never multiplied.
    layer: vec4<f32>,
}

fn pair_in(cell: Cell) -> RotationPair {
    return RotationPair(cell.rows[1], cell.rows[0]);
}

fn blend_pair(pair: RotationPair, covers: bool, weight: f32) -> vec4<f32> {
    if covers {
        return nlerp(pair.pose, pair.layer, weight);
    }
    return times(nlerp(NO_TURN, pair.layer, weight), pair.pose);
}

fn blend_in_mesh_space(head: u32, weight: f32, joint: u32) {
    let own = read_cell(first_cell + joint);
    state.top.rotation = own.rows[1];
    if own.rows[2].x == 0.0 {
        return;
    }
    let covers = (head & COMBINE) == COMBINE_COVER;

    // Ancestors outside the mask keep their local rotations, up to the nearest one inside it.
    var kept = NO_TURN;
    var layer = own.rows[0];
    var nearest = Cell(mat3x4(NO_TURN, NO_TURN, vec4(0.0)), own.link);
    while nearest.link != NO_JOINT {
        let cell = read_cell(nearest.link);
        if cell.rows[2].x != 0.0 {
            nearest = cell;
            break;
        }
        kept = times(cell.rows[1], kept);
        if covers {
            layer = times(cell.rows[0], layer);
        }
        nearest.link = cell.link;
    }

    // The mesh rotations of that nearest ancestor, or none if there is no such ancestor.
    var above = pair_in(nearest);
    for (var link = nearest.link; link != NO_JOINT;) {
        let cell = read_cell(link);
        above.pose = times(cell.rows[1], above.pose);
        if covers {
            above.layer = times(cell.rows[0], above.layer);
        }
        link = cell.link;
    }

    if covers {
        layer = times(above.layer, layer);
    }
    let before = times(times(above.pose, kept), own.rows[1]);
    let after = blend_pair(RotationPair(before, layer), covers, weight * own.rows[2].x);
    let parent_after = times(blend_pair(above, covers, weight * nearest.rows[2].x), kept);
    state.top.rotation = normalize(times(conjugate(parent_after), after));
}
