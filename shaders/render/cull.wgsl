// Sorts a chunk's characters into indirect draws: one for each view, piece and detail level.
//
// `count` finds each draw's size, `place` gives it a run of `visible`, and `scatter` fills the runs.

const VIEWS = 4u;
const PLANES = 10u;
const LEVELS = 5u;

struct Volume {
    // Relative to the eye, facing inwards.
    planes: array<vec4<f32>, PLANES>,
    // An error that this view cannot show however near the eye it is, in world units.
    tolerance: f32,
}

struct Culling {
    volumes: array<Volume, VIEWS>,
    eye: vec3<f32>,
    // The error allowed for each unit of distance from the eye.
    tolerance: f32,
    views: u32,
    characters: u32,
    draws: u32,
}

struct Kind {
    // The error of each level after the first, in model units.
    errors: vec4<f32>,
    first_draw: u32,
    pieces: u32,
}

// Starts with the arguments of an indexed indirect draw.
struct Draw {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
    first_visible: u32,
    filled: atomic<u32>,
    part: u32,
}

struct Visible {
    placed: atomic<u32>,
    characters: array<u32>,
}

@group(0) @binding(0) var<uniform> culling: Culling;
@group(0) @binding(1) var<storage> kinds: array<Kind>;
@group(0) @binding(2) var<storage> characters: array<ThrongInstance>;
@group(0) @binding(3) var<storage> boxes: array<ThrongBounds>;
@group(0) @binding(4) var<storage, read_write> draws: array<Draw>;
@group(0) @binding(5) var<storage, read_write> visible: Visible;
// Each character's level in each view, a byte a view, so that both passes act on one decision.
@group(0) @binding(6) var<storage, read_write> levels: array<u32>;

// The skinning include asks for these. Only its structs and its rotation are used here.
@group(1) @binding(0) var<storage> throng_geometry: array<vec4<u32>>;
@group(1) @binding(1) var<storage> throng_programs: array<u32>;
@group(1) @binding(2) var<storage> throng_palettes: array<mat3x4<f32>>;

const UNSEEN = 255u;
const GROUP = 64u;

fn index_of(group: vec3<u32>, groups: vec3<u32>, lane: u32) -> u32 {
    return (group.y * groups.x + group.x) * GROUP + lane;
}

fn choose_levels(character: ThrongInstance) -> u32 {
    let box = boxes[character.bounds];
    let middle = (box.low + box.high) * 0.5 * character.scale;
    let half = (box.high - box.low) * 0.5 * character.scale;
    let center = character.position - culling.eye + throng_rotate(character.rotation, middle);
    let axes = mat3x3(
        throng_rotate(character.rotation, vec3(half.x, 0.0, 0.0)),
        throng_rotate(character.rotation, vec3(0.0, half.y, 0.0)),
        throng_rotate(character.rotation, vec3(0.0, 0.0, half.z)),
    );
    let errors = kinds[character.asset].errors * character.scale;
    // From the origin, not the animated box, or levels would flicker with the animation.
    let by_distance = distance(character.position, culling.eye) * culling.tolerance;

    var chosen = 0u;
    for (var view = 0u; view < culling.views; view++) {
        var inside = true;
        for (var i = 0u; i < PLANES && inside; i++) {
            let plane = culling.volumes[view].planes[i];
            inside = dot(plane, vec4(center, 1.0)) + dot(abs(plane.xyz * axes), vec3(1.0)) >= 0.0;
        }
        let allowed = max(by_distance, culling.volumes[view].tolerance);
        let level = dot(vec4<u32>(errors < vec4(allowed)), vec4(1u));
        chosen |= select(UNSEEN, level, inside) << (view * 8u);
    }
    return chosen;
}

// Adds a character to the draws of its shown pieces: to their counts, or else to their runs.
fn join_draws(index: u32, listing: bool) {
    let kind = kinds[characters[index].asset];
    let hidden = characters[index].hidden_parts;
    for (var view = 0u; view < culling.views; view++) {
        let level = extractBits(levels[index], view * 8u, 8u);
        for (var piece = 0u; piece < kind.pieces && level != UNSEEN; piece++) {
            let draw = kind.first_draw + (view * kind.pieces + piece) * LEVELS + level;
            let part = draws[draw].part;
            if extractBits(hidden[part / 32u], part % 32u, 1u) != 0u {
                continue;
            }
            if listing {
                let slot = draws[draw].first_visible + atomicAdd(&draws[draw].filled, 1u);
                visible.characters[slot] = index;
            } else {
                atomicAdd(&draws[draw].instance_count, 1u);
            }
        }
    }
}

struct Thread {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
}

@compute @workgroup_size(GROUP)
fn count(thread: Thread) {
    let index = index_of(thread.group, thread.groups, thread.lane);
    if index < culling.characters {
        levels[index] = choose_levels(characters[index]);
        join_draws(index, false);
    }
}

@compute @workgroup_size(GROUP)
fn place(thread: Thread) {
    let draw = index_of(thread.group, thread.groups, thread.lane);
    if draw < culling.draws {
        let length = atomicLoad(&draws[draw].instance_count);
        draws[draw].first_visible = atomicAdd(&visible.placed, length);
    }
}

@compute @workgroup_size(GROUP)
fn scatter(thread: Thread) {
    let index = index_of(thread.group, thread.groups, thread.lane);
    if index < culling.characters {
        join_draws(index, true);
    }
}
