// Leg IK and stride warping. `cpu/feet.rs` is its twin, and explains the constants and the solve.
//
// The workgroup's first threads take a leg each, whichever character it is of. Solving on the
// threads of the legs' own joints would make every wave run the solver for a few of its lanes.

const STRAIGHTEST_LEG = 0.985;
const DEEPEST_SINK = 0.6;
const NEARLY_STRAIGHT = 0.05;
const LOCKED_KNEE = 0.13;
const FURTHEST_GROUND = 1e9;
const KNEE_SOFTNESS = 0.003;

const FOOTING_GROUND = 1u;
const FOOTING_WEIGHT = 2u;
const FOOTING_STRETCH = 3u;
const FOOTING_WORDS = 4u;
const ON_FIELD = 1u;
const ON_PLANES = 2u;
const PLANE_WORDS = 6u;
const SHIFT_WORDS = 2u;

// A leg is its hip, knee, ankle and the ankle's mount, then its pole and its foot's height.
const LEG_QUADS = 2u;
const ANKLE_ON_KNEE = 0u;
const ANKLE_ON_PELVIS = 1u;

// For each member, the address of the feet instruction that it waits at, or 0.
var<workgroup> feet_instructions: array<u32, MOST_MEMBERS>;
// How far each member's pelvis sinks. The bits of floats that are not negative order as integers.
var<workgroup> sinks: array<atomic<u32>, MOST_MEMBERS>;

// One leg as it was animated, and where its ankle should go.
struct Stance {
    hip: Placed,
    knee: Placed,
    ankle: Placed,
    goal: vec3<f32>,
    tilt: vec4<f32>,
}

struct LegTurns {
    hip: vec4<f32>,
    knee: vec4<f32>,
}

// The new local rotations of a leg's joints, and what is added to its ankle's translation.
struct LegPose {
    hip: vec4<f32>,
    knee: vec4<f32>,
    ankle: vec4<f32>,
    ankle_shift: vec3<f32>,
}

// Solves every leg of every member that waits at feet, and changes their cells. Every thread calls it.
fn plant_feet(worker: Worker, waiting_at: u32) {
    if worker.lane == 0u && worker.member < group.members {
        feet_instructions[worker.member] = waiting_at;
        atomicStore(&sinks[worker.member], 0u);
    }
    cell_barrier();

    let legs_each = clamp(asset.most_legs, 1u, group.lanes);
    let member = small_quotient(worker.thread, legs_each);
    let index = worker.thread - small_product(member, legs_each);
    var at = 0u;
    var head = 0u;
    if member < group.members {
        at = feet_instructions[member];
        head = select(0u, throng_programs[at], at != 0u);
    }
    let has_leg = index < count_of(head);
    var leg = 0u;
    var cells = vec3(0u);
    var stance: Stance;
    if has_leg {
        leg = asset.legs + throng_programs[at + 1u] / 4u + index * LEG_QUADS;
        cells = first_cell_of(member) + throng_geometry[leg].xyz;
        stance = find_stance(member, at, index, cells, geometry_floats(leg + 1u).w);
        let sink = sink_for(stance);
        if sink > 0.0 {
            atomicMax(&sinks[member], bitcast<u32>(sink));
        }
    }
    workgroupBarrier();

    let pelvis = first_cell_of(member) + target_of(head);
    var solved: LegPose;
    var pelvis_shift = vec3(0.0);
    if has_leg {
        let sink = bitcast<f32>(atomicLoad(&sinks[member]));
        solved = bend_leg(leg, cells, stance, sink);
        pelvis_shift = local_shift(pelvis, -UP * sink);
    }
    cell_barrier();

    if has_leg {
        change_cell(cells.x, vec3(0.0), solved.hip);
        change_cell(cells.y, vec3(0.0), solved.knee);
        change_cell(cells.z, solved.ankle_shift, solved.ankle);
        if index == 0u {
            change_cell(pelvis, pelvis_shift, read_cell(pelvis).rows[1]);
        }
    }
    cell_barrier();
}

// Takes a joint's pose back from its cell, and moves on past the feet instruction.
fn finish_feet(joint: u32) {
    let pose = pose_in(read_cell(first_cell + joint));
    state.top = Transform(pose.translation, pose.rotation, state.top.scale);
    let count = count_of(throng_programs[state.at]);
    state.at = first_shift(state.at) + select(0u, count * SHIFT_WORDS, warps_stride(state.at));
}

// The address of the shifts of the feet instruction at `at`.
fn first_shift(at: u32) -> u32 {
    let has_planes = throng_programs[at + 1u + FOOTING_GROUND] == ON_PLANES;
    return at + 1u + FOOTING_WORDS + select(0u, count_of(throng_programs[at]) * PLANE_WORDS, has_planes);
}

fn warps_stride(at: u32) -> bool {
    return program_float(at + 1u + FOOTING_STRETCH) != 0.0;
}

fn change_cell(index: u32, shift: vec3<f32>, rotation: vec4<f32>) {
    let cell = read_cell(index);
    write_cell(index, Cell(mat3x4(cell.rows[0] + vec4(shift, 0.0), rotation, cell.rows[2]), cell.link));
}

// What to add to the translation in a cell, to move its joint by a model-space vector.
fn local_shift(index: u32, by: vec3<f32>) -> vec3<f32> {
    if SCALES {
        return into_space(model_matrix(read_cell(index).link), by);
    }
    return throng_rotate(conjugate(mesh_rotation(read_cell(index).link)), by);
}

fn find_stance(member: u32, at: u32, index: u32, cells: vec3<u32>, rest_height: f32) -> Stance {
    let ankle = place_joint(cells.z);
    var stepped = ankle.position;
    if warps_stride(at) {
        let shift = first_shift(at) + index * SHIFT_WORDS;
        stepped += vec3(program_float(shift), 0.0, program_float(shift + 1u));
    }
    let ground = ground_under(load_member(member), at + 1u, index, vec3(stepped.x, 0.0, stepped.z));

    let weight = program_float(at + 1u + FOOTING_WEIGHT);
    let slope = vec3(ground.x, 0.0, ground.z) / max(max(ground.y, length(ground.xz)), 1e-6);
    let foot_height = max(min(ankle.position.y, rest_height), 0.0);
    let rise = ground.w + foot_height * (sqrt(1.0 + dot(slope, slope)) - 1.0);
    let tilt = nlerp(NO_TURN, arc(UP, slope + UP), weight);
    return Stance(place_joint(cells.x), place_joint(cells.y), ankle, stepped + UP * (rise * weight), tilt);
}

fn bend_leg(leg: u32, cells: vec3<u32>, stance: Stance, sink: f32) -> LegPose {
    let hip = read_cell(cells.x).rows[1];
    let turns = solve_leg(stance, sink, throng_rotate(times(stance.hip.parent, hip), geometry_floats(leg + 1u).xyz));
    let mount = throng_geometry[leg].w;
    var ankle_turn = stance.tilt;
    var ankle_shift = vec3(0.0);
    if mount == ANKLE_ON_KNEE {
        ankle_turn = times(conjugate(turns.knee), stance.tilt);
    } else {
        let thigh = throng_rotate(turns.hip, stance.knee.position - stance.hip.position);
        let reached = stance.hip.position + thigh + throng_rotate(turns.knee, stance.ankle.position - stance.knee.position);
        ankle_shift = local_shift(cells.z, reached - stance.ankle.position - UP * select(sink, 0.0, mount == ANKLE_ON_PELVIS));
    }
    return LegPose(
        turned(hip, stance.hip.parent, turns.hip),
        turned(read_cell(cells.y).rows[1], stance.knee.parent, times(conjugate(turns.hip), turns.knee)),
        turned(read_cell(cells.z).rows[1], stance.ankle.parent, ankle_turn),
        ankle_shift,
    );
}

fn reach_of(stance: Stance) -> f32 {
    return max(distance(stance.ankle.position, stance.hip.position), STRAIGHTEST_LEG * (distance(stance.knee.position, stance.hip.position) + distance(stance.ankle.position, stance.knee.position)));
}

fn sink_for(stance: Stance) -> f32 {
    let span = stance.hip.position - stance.goal;
    let reach = reach_of(stance);
    let height = sqrt(max(reach * reach - dot(span.xz, span.xz), 0.0));
    return min(span.y - height, min(4.0 * distance(stance.goal, stance.ankle.position), DEEPEST_SINK * reach));
}

fn solve_leg(stance: Stance, sink: f32, pole: vec3<f32>) -> LegTurns {
    let upper = stance.knee.position - stance.hip.position;
    let thigh = length(upper);
    let shin = distance(stance.ankle.position, stance.knee.position);
    let old_distance = distance(stance.ankle.position, stance.hip.position);
    if thigh * shin < TINY || old_distance * old_distance < 1e-6 * thigh * shin {
        return LegTurns(NO_TURN, NO_TURN);
    }
    let new_span = stance.goal - stance.hip.position + UP * sink;
    let old_axis = (stance.ankle.position - stance.hip.position) / old_distance;
    let new_axis = direction(new_span, old_axis);
    let folded = min(abs(thigh - shin) + 0.02 * (thigh + shin), old_distance);
    let new_distance = max(min(length(new_span), reach_of(stance)), folded);

    let old_along = dot(upper, old_axis);
    let bend = upper - old_axis * old_along;
    let advance = (new_distance - old_distance) * (1.0 - (thigh * thigh - shin * shin) / (new_distance * old_distance)) / 2.0;
    let soft = KNEE_SOFTNESS * thigh;
    let old_off = length(bend) + soft;
    let off = sqrt(max(old_off * old_off - advance * (2.0 * old_along + advance), soft * soft)) - soft;
    let forwards = direction(pole - old_axis * dot(pole, old_axis), vec3(0.0));
    let behind = -dot(bend, forwards);
    let unlock = select(0.0, 2.0 * max(behind, 0.0), behind < LOCKED_KNEE * thigh);
    let lean = max(NEARLY_STRAIGHT * thigh - length(bend), 0.0);
    let kept = min(old_off / (off + soft), 1.0);
    let folded_side = direction(bend + forwards * (unlock + lean), vec3(0.0));
    let side = mix(folded_side, direction(bend, folded_side), kept * kept * kept * kept);

    let swing = arc(old_axis, new_axis);
    let new_upper = new_axis * (old_along + advance) + throng_rotate(swing, side) * off;
    let hip = times(arc(throng_rotate(swing, upper), new_upper), swing);
    let lower = throng_rotate(hip, stance.ankle.position - stance.knee.position);
    return LegTurns(hip, times(arc(lower, new_axis * new_distance - throng_rotate(hip, upper)), hip));
}
