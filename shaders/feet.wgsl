// Leg IK and stride warping. `cpu/feet.rs` is its twin, and explains the constants and the solve.

const STRAIGHTEST = 0.985;
const DEEPEST_SINK = 0.6;
const NEARLY_STRAIGHT = 0.05;
const KNEE_SOFTNESS = 0.003;
const TINY = 1e-24;

const FOOTING_GROUND = 1u;
const FOOTING_WEIGHT = 2u;
const FOOTING_STRETCH = 3u;
const FOOTING_WORDS = 4u;
const ON_FIELD = 1u;
const ON_PLANES = 2u;
const PLANE_NORMAL = 3u;
const PLANE_WORDS = 6u;
const SHIFT_WORDS = 2u;

const LEG_MOUNT = 3u;
const LEG_POLE = 4u;
const LEG_FOOT_HEIGHT = 7u;
const LEG_WORDS = 8u;
const ANKLE_ON_KNEE = 0u;
const ANKLE_ON_PELVIS = 1u;

struct Stance {
    hip: vec3<f32>,
    knee: vec3<f32>,
    ankle: vec3<f32>,
    goal: vec3<f32>,
    tilt: vec4<f32>,
}

struct LegTurns {
    hip: vec4<f32>,
    knee: vec4<f32>,
}

// Returns where the next instruction starts.
fn plant_feet(footing: u32, count: u32, pelvis: u32, joint: u32) -> u32 {
    let legs = asset.words + throng_programs[footing];
    let shifts = footing + FOOTING_WORDS + select(0u, count * PLANE_WORDS, throng_programs[footing + FOOTING_GROUND] == ON_PLANES);
    let warps = program_float(footing + FOOTING_STRETCH) != 0.0;
    var own = count;
    for (var index = 0u; index < count; index++) {
        own = select(own, index, any(leg_joints(legs + index * LEG_WORDS) == vec3(joint)));
    }
    if own < count || joint == pelvis {
        var sink = 0.0;
        var stance: Stance;
        for (var index = 0u; index < count; index++) {
            var shift = vec3(0.0);
            if warps {
                let at = shifts + index * SHIFT_WORDS;
                shift = vec3(program_float(at), 0.0, program_float(at + 1u));
            }
            let other = find_stance(footing, index, legs + index * LEG_WORDS, shift);
            sink = max(sink, sink_for(other));
            if index == own {
                stance = other;
            }
        }
        if joint == pelvis {
            shift_own(joint, -UP * sink);
        } else {
            bend_leg(legs + own * LEG_WORDS, stance, sink, joint);
        }
    }
    return shifts + select(0u, count * SHIFT_WORDS, warps);
}

fn leg_joints(leg: u32) -> vec3<u32> {
    return vec3(words[leg], words[leg + 1u], words[leg + 2u]);
}

fn shift_own(joint: u32, by: vec3<f32>) {
    state.top.translation += into_space(model_matrix(parent_of(joint)), by);
}

fn bend_leg(leg: u32, stance: Stance, sink: f32, joint: u32) {
    let joints = leg_joints(leg);
    let turns = solve_leg(stance, sink, throng_rotate(mesh_rotation(joints.x, POSE_ROW), word_vector(leg + LEG_POLE)));
    let mount = words[leg + LEG_MOUNT];
    var turn = stance.tilt;
    if joint == joints.x {
        turn = turns.hip;
    } else if joint == joints.y {
        turn = times(conjugate(turns.hip), turns.knee);
    } else if mount == ANKLE_ON_KNEE {
        turn = times(conjugate(turns.knee), stance.tilt);
    } else {
        let reached = stance.hip + throng_rotate(turns.hip, stance.knee - stance.hip) + throng_rotate(turns.knee, stance.ankle - stance.knee);
        shift_own(joint, reached - stance.ankle - UP * select(sink, 0.0, mount == ANKLE_ON_PELVIS));
    }
    turn_own(joint, turn);
}

fn reach_of(stance: Stance) -> f32 {
    return max(distance(stance.ankle, stance.hip), STRAIGHTEST * (distance(stance.knee, stance.hip) + distance(stance.ankle, stance.knee)));
}

fn sink_for(stance: Stance) -> f32 {
    let span = stance.hip - stance.goal;
    let reach = reach_of(stance);
    let height = sqrt(max(reach * reach - dot(span.xz, span.xz), 0.0));
    return min(span.y - height, min(4.0 * distance(stance.goal, stance.ankle), DEEPEST_SINK * reach));
}

fn solve_leg(stance: Stance, sink: f32, pole: vec3<f32>) -> LegTurns {
    let upper = stance.knee - stance.hip;
    let thigh = length(upper);
    let shin = distance(stance.ankle, stance.knee);
    let old_distance = distance(stance.ankle, stance.hip);
    if thigh * shin < TINY || old_distance * old_distance < 1e-6 * thigh * shin {
        return LegTurns(NO_TURN, NO_TURN);
    }
    let new_span = stance.goal - stance.hip + UP * sink;
    let old_axis = (stance.ankle - stance.hip) / old_distance;
    let new_axis = direction(new_span, old_axis);
    let folded = min(abs(thigh - shin) + 0.02 * (thigh + shin), old_distance);
    let new_distance = max(min(length(new_span), reach_of(stance)), folded);

    let old_along = dot(upper, old_axis);
    let bend = upper - old_axis * old_along;
    let advance = (new_distance - old_distance) * (1.0 - (thigh * thigh - shin * shin) / (new_distance * old_distance)) / 2.0;
    let soft = KNEE_SOFTNESS * thigh;
    let old_off = length(bend) + soft;
    let off = sqrt(max(old_off * old_off - advance * (2.0 * old_along + advance), soft * soft)) - soft;
    let lean = max(NEARLY_STRAIGHT * thigh - length(bend), 0.0);
    let side = direction(bend + (pole - old_axis * dot(pole, old_axis)) * lean, vec3(0.0));

    let swing = arc(old_axis, new_axis);
    let new_upper = new_axis * (old_along + advance) + throng_rotate(swing, side) * off;
    let hip = times(arc(throng_rotate(swing, upper), new_upper), swing);
    let lower = throng_rotate(hip, stance.ankle - stance.knee);
    return LegTurns(hip, times(arc(lower, new_axis * new_distance - throng_rotate(hip, upper)), hip));
}

fn model_position(joint: u32) -> vec3<f32> {
    var point = vec3(0.0);
    for (var above = joint; above != NO_JOINT;) {
        let cell = read_cell(above);
        point = cell.rows[0].xyz + throng_rotate(cell.rows[1], cell.rows[2].xyz * point);
        above = cell.link;
    }
    return point;
}

fn find_stance(footing: u32, index: u32, leg: u32, shift: vec3<f32>) -> Stance {
    let joints = leg_joints(leg);
    let ankle = model_position(joints.z);
    let weight = program_float(footing + FOOTING_WEIGHT);
    let stepped = ankle + shift;
    let ground = ground_under(footing, index, vec3(stepped.x, 0.0, stepped.z));

    let slope = vec3(ground.x, 0.0, ground.z) / max(max(ground.y, length(ground.xz)), 1e-6);
    let foot_height = max(min(ankle.y, bitcast<f32>(words[leg + LEG_FOOT_HEIGHT])), 0.0);
    let rise = ground.w + foot_height * (sqrt(1.0 + dot(slope, slope)) - 1.0);
    let tilt = nlerp(NO_TURN, arc(UP, slope + UP), weight);
    return Stance(model_position(joints.x), model_position(joints.y), ankle, stepped + UP * (rise * weight), tilt);
}

// The ground's normal and then its height, in model space.
fn ground_under(footing: u32, leg: u32, point: vec3<f32>) -> vec4<f32> {
    let offset = throng_rotate(instance.rotation, point) * instance.scale;
    let kind = throng_programs[footing + FOOTING_GROUND];
    var to_ground: vec3<f32>;
    var normal: vec3<f32>;
    if kind == ON_PLANES {
        let plane = footing + FOOTING_WORDS + leg * PLANE_WORDS;
        to_ground = program_vector(plane) - instance.position - offset;
        normal = program_vector(plane + PLANE_NORMAL);
    } else if kind == ON_FIELD && chunk.has_ground != 0u {
        let at = instance.position + offset;
        let across = vec2(chunk.ground_spacing / 2.0, 0.0);
        to_ground = UP * (height_at(at.xz) - at.y);
        normal = vec3(height_at(at.xz - across) - height_at(at.xz + across), chunk.ground_spacing, height_at(at.xz - across.yx) - height_at(at.xz + across.yx));
    } else {
        return vec4(UP, 0.0);
    }
    let to_model = conjugate(instance.rotation);
    let up = direction(throng_rotate(to_model, normal), UP);
    return vec4(up, dot(throng_rotate(to_model, to_ground), up) / (max(up.y, 0.05) * instance.scale));
}

fn height_at(at: vec2<f32>) -> f32 {
    let last = vec2<f32>(chunk.ground_size - 1u);
    let place = clamp((at - chunk.ground_origin) / chunk.ground_spacing, vec2(0.0), last);
    let cell = min(floor(place), last - 1.0);
    let along = place - cell;
    let near = u32(cell.y) * chunk.ground_size.x + u32(cell.x);
    let far = near + chunk.ground_size.x;
    return mix(mix(lasting[near], lasting[near + 1u], along.x), mix(lasting[far], lasting[far + 1u], along.x), along.y);
}

fn direction(v: vec3<f32>, otherwise: vec3<f32>) -> vec3<f32> {
    let squared = dot(v, v);
    return select(otherwise, v * inverseSqrt(max(squared, TINY)), squared > TINY);
}

fn arc(start: vec3<f32>, end: vec3<f32>) -> vec4<f32> {
    let a = direction(start, vec3(0.0));
    let b = direction(end, vec3(0.0));
    let turn = vec4(cross(a, b), 1.0 + dot(a, b));
    let squared = dot(turn, turn);
    return select(NO_TURN, turn * inverseSqrt(max(squared, 1e-8)), squared > 1e-8);
}
