// Sorts a chunk's characters into indirect draws: one for each view, submesh and detail level.
//
// `count` finds each draw's size, `place` gives it a run of `visible`, and `scatter` fills the runs.

const VIEWS = 4u;
const PLANES = 10u;
const LEVELS = 7u;

struct Volume {
    // Relative to the eye, facing inwards.
    planes: array<vec4<f32>, PLANES>,
    // How far a shadow travels as it drops by one unit. Zero for the camera's view.
    sweep: vec3<f32>,
    // The height where shadows end, relative to the eye.
    floor: f32,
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

struct AssetDraws {
    // The error of each level after the first, in model units.
    errors: array<f32, LEVELS - 1u>,
    first_draw: u32,
    submeshes: u32,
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
@group(0) @binding(1) var<storage> assets: array<AssetDraws>;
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
    let top = center.y + abs(axes[0].y) + abs(axes[1].y) + abs(axes[2].y);
    // From the origin, not the animated box, or levels would flicker with the animation.
    let by_distance = distance(character.position, culling.eye) * culling.tolerance;

    var chosen = 0u;
    for (var view = 0u; view < culling.views; view++) {
        // The box is swept along its shadow, since a caster matters only where that shadow falls.
        let sweep = culling.volumes[view].sweep * max(top - culling.volumes[view].floor, 0.0);
        var inside = true;
        for (var i = 0u; i < PLANES && inside; i++) {
            let plane = culling.volumes[view].planes[i];
            let reach = dot(abs(plane.xyz * axes), vec3(1.0)) + max(dot(plane.xyz, sweep), 0.0);
            inside = dot(plane, vec4(center, 1.0)) + reach >= 0.0;
        }
        let allowed = max(by_distance, culling.volumes[view].tolerance);
        var level = 0u;
        for (var i = 0u; i < LEVELS - 1u; i++) {
            level += u32(assets[character.asset].errors[i] * character.scale < allowed);
        }
        chosen |= select(UNSEEN, level, inside) << (view * 8u);
    }
    return chosen;
}

// Adds a character to the draws of its shown submeshes: counts it, or writes its index.
fn add_to_draws(index: u32, write_index: bool) {
    let asset = assets[characters[index].asset];
    let hidden = characters[index].hidden_parts;
    for (var view = 0u; view < culling.views; view++) {
        let level = extractBits(levels[index], view * 8u, 8u);
        for (var submesh = 0u; submesh < asset.submeshes && level != UNSEEN; submesh++) {
            let draw = asset.first_draw + (view * asset.submeshes + submesh) * LEVELS + level;
            let part = draws[draw].part;
            if extractBits(hidden[part / 32u], part % 32u, 1u) != 0u {
                continue;
            }
            if write_index {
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
        add_to_draws(index, false);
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
        add_to_draws(index, true);
    }
}
