// Two-bone IK for any limb. `cpu/reach.rs` is its twin, and explains the constants and the solve.
//
// The threads of the shoulder, the elbow and the wrist each solve the limb and keep their own
// joint's share, so it needs no barrier of its own.

const LOCKED_ELBOW = 0.25;
const STRAIGHTEST_ELBOW = 0.9994;
const NEAR_SHOULDER = 0.2;
const DIRECT_SWING = 0.25;
const FURTHEST_TARGET = 1e9;

const REACH_WRIST = 1u;
const REACH_ANCHOR = 2u;
const REACH_ABOVE_ALL = 3u;
const REACH_WEIGHT = 4u;
const REACH_ROTATION_WEIGHT = 5u;
const REACH_POSITION = 6u;
const REACH_ROTATION = 9u;
const REACH_FOLD = 13u;
const REACH_MIDDLE = 16u;
const REACH_WORDS = 19u;

// A joint's space, as seen from an ancestor's.
struct JointSpace {
    origin: vec3<f32>,
    rotation: vec4<f32>,
    // Only a kernel with scales needs more than the rotation.
    rows: mat3x4<f32>,
}

// From the cell `first` up to the cell `ancestor`. NO_JOINT stands for the model's space.
fn space_between(first: u32, ancestor: u32) -> JointSpace {
    var space = JointSpace(vec3(0.0), NO_TURN, to_rows(IDENTITY));
    for (var above = first; above != ancestor;) {
        let cell = read_cell(above);
        let local = pose_in(cell);
        space.rotation = times(local.rotation, space.rotation);
        if SCALES {
            space.rows = compose(to_rows(local), space.rows);
            space.origin = vec3(space.rows[0].w, space.rows[1].w, space.rows[2].w);
        } else {
            space.origin = local.translation + throng_rotate(local.rotation, space.origin);
        }
        above = cell.link;
    }
    return space;
}

fn vector_out(space: JointSpace, v: vec3<f32>) -> vec3<f32> {
    if SCALES {
        return vec4(v, 0.0) * space.rows;
    }
    return throng_rotate(space.rotation, v);
}

fn vector_in(space: JointSpace, v: vec3<f32>) -> vec3<f32> {
    if SCALES {
        return into_space(space.rows, v);
    }
    return throng_rotate(conjugate(space.rotation), v);
}

fn point_out(space: JointSpace, point: vec3<f32>) -> vec3<f32> {
    return space.origin + vector_out(space, point);
}

fn point_in(space: JointSpace, point: vec3<f32>) -> vec3<f32> {
    return vector_in(space, point - space.origin);
}

fn reach_joint(head: u32, at: u32, member: u32, joint: u32) {
    let joints = vec3(target_of(head), throng_programs[at], throng_programs[at + REACH_WRIST]);
    if all(joints != vec3(joint)) {
        return;
    }
    let is_loose = count_of(head) != 0u;
    let cells = first_cell + joints;
    let above_all = cell_of(throng_programs[at + REACH_ABOVE_ALL]);
    let aim = reach_goal(at, member, above_all).translation;
    let shoulder = read_cell(cells.x);
    let elbow = read_cell(cells.y);
    let wrist = read_cell(cells.z);
    var lower = point_out(space_between(wrist.link, select(elbow.link, above_all, is_loose)), wrist.rows[0].xyz);
    let trunk = space_between(shoulder.link, above_all);
    let goal = point_in(trunk, aim) - shoulder.rows[0].xyz;
    if is_loose {
        lower = point_in(trunk, lower);
    }
    let arm = space_between(elbow.link, shoulder.link);
    if is_loose {
        lower = point_in(arm, lower);
    }
    lower -= elbow.rows[0].xyz;
    let upper = point_out(arm, elbow.rows[0].xyz) - shoulder.rows[0].xyz;
    let bones = vec2(length(upper), length(vector_out(arm, lower)));
    if bones.x * bones.y < TINY {
        return;
    }

    let weight = program_float(at + REACH_WEIGHT);
    let cosine = (dot(goal, goal) - dot(bones, bones)) / (2.0 * bones.x * bones.y);
    var bend = bend_elbow(vector_in(arm, upper), lower, program_vector(at + REACH_FOLD), cosine);
    var swing = swing_shoulder(upper + vector_out(arm, throng_rotate(bend, lower)), goal, program_vector(at + REACH_MIDDLE));
    let clearance = min(length(goal) / (NEAR_SHOULDER * (bones.x + bones.y)), 1.0);
    bend = part_of(bend, weight);
    swing = part_of(swing, weight * clearance);
    if joint != joints.z {
        state.top.rotation = normalize(times(select(bend, swing, joint == joints.x), state.top.rotation));
        return;
    }

    // The wrist climbs to its spaces again. Keeping them through the solve would take registers
    // from the whole kernel.
    let bent = times(swing, times(arm.rotation, bend));
    if is_loose {
        let span = throng_rotate(swing, upper + vector_out(arm, throng_rotate(bend, lower)));
        carry_wrist(cells, above_all, span, times(bent, conjugate(arm.rotation)));
    }
    let rotation_weight = program_float(at + REACH_ROTATION_WEIGHT);
    if rotation_weight > 0.0 {
        var parent = space_between(read_cell(cells.z).link, select(read_cell(cells.y).link, above_all, is_loose)).rotation;
        if !is_loose {
            parent = times(times(space_between(read_cell(cells.x).link, above_all).rotation, bent), parent);
        }
        let wanted = times(conjugate(parent), reach_goal(at, member, above_all).rotation);
        state.top.rotation = nlerp(state.top.rotation, wanted, rotation_weight);
    }
}

// Moves a wrist that is outside its limb to the end of `span`, and turns it as the lower bone has
// turned. Both are in the space of the shoulder's parent.
fn carry_wrist(cells: vec3<u32>, above_all: u32, span: vec3<f32>, turn: vec4<f32>) {
    let shoulder = read_cell(cells.x);
    let trunk = space_between(shoulder.link, above_all);
    let reached = point_out(trunk, shoulder.rows[0].xyz + span);
    let seen_from_above = vec4(throng_rotate(trunk.rotation, turn.xyz), turn.w);
    let parent = space_between(read_cell(cells.z).link, above_all);
    state.top.translation += vector_in(parent, reached - point_out(parent, state.top.translation));
    state.top.rotation = turned(state.top.rotation, parent.rotation, seen_from_above);
}

// The wrist's goal, in the space of the cell `above_all`.
fn reach_goal(at: u32, member: u32, above_all: u32) -> Transform {
    let position = program_vector(at + REACH_POSITION);
    let rotation = bitcast<vec4<f32>>(program_quad(at + REACH_ROTATION));
    let anchor = throng_programs[at + REACH_ANCHOR];
    if anchor != NO_JOINT {
        let space = space_between(first_cell + anchor, above_all);
        let near = position / max(largest_part(position) / FURTHEST_TARGET, 1.0);
        return Transform(point_out(space, near), times(space.rotation, rotation), vec3(1.0));
    }
    let instance = load_member(member);
    let halved = position * 0.5 - instance.position * 0.5;
    let unit = max(max(instance.scale * 0.5, largest_part(halved) / FURTHEST_TARGET), 1e-30);
    let to_model = conjugate(instance.rotation);
    return Transform(throng_rotate(to_model, halved / unit), times(to_model, rotation), vec3(1.0));
}

fn largest_part(v: vec3<f32>) -> f32 {
    return max(abs(v.x), max(abs(v.y), abs(v.z)));
}

fn bend_elbow(upper_bone: vec3<f32>, lower_bone: vec3<f32>, usual: vec3<f32>, wanted: f32) -> vec4<f32> {
    let upper = direction(upper_bone, vec3(0.0));
    let lower = direction(lower_bone, vec3(0.0));
    let flex = lower - upper * dot(upper, lower);
    let fold = direction(usual - upper * dot(upper, usual), vec3(0.0));
    let side = direction(flex + fold * max(2.0 * LOCKED_ELBOW - length(flex), 0.0), fold);
    let cosine = clamp(wanted, -STRAIGHTEST_ELBOW, STRAIGHTEST_ELBOW);
    let bent = upper * cosine + side * sqrt(1.0 - cosine * cosine);
    return times(arc(upper + side, bent), arc(lower, upper + side));
}

fn swing_shoulder(span: vec3<f32>, goal: vec3<f32>, middle: vec3<f32>) -> vec4<f32> {
    let start = direction(span, vec3(0.0));
    let end = direction(goal, start);
    let nearness = dot(start, middle);
    let detour = (DIRECT_SWING - dot(start, end)) / (DIRECT_SWING + max(nearness, DIRECT_SWING));
    let aside = middle - start * min(nearness, 0.0);
    let by_way_of = direction(mix(start, aside, saturate(detour)), start);
    return times(arc(by_way_of, end), arc(start, by_way_of));
}

fn part_of(turn: vec4<f32>, share: f32) -> vec4<f32> {
    return normalize(mix(NO_TURN, turn, share));
}
