// How the threads of a character see each other's joints.
//
// Each joint has one cell, which only its own thread writes, and only between two barriers. A rig
// with more joints than the workgroup has threads keeps its cells in `scratch`, along with the
// state of each joint while its thread works on another.

// Between rounds of a program: rows of translation, rotation and scale, or for a mesh-space layer
// that layer's rotation in place of the translation. In the hierarchy: a matrix, up to `link`.
struct Cell {
    rows: mat3x4<f32>,
    link: u32,
}

// One joint's share of a running program.
struct JointState {
    top: Transform,
    // Nearest first. Only constants index it, so that it stays in registers.
    below: array<Transform, BELOW>,
    // What it will show the others next.
    cell: Cell,
    // The instruction that it has reached.
    at: u32,
}

struct Parked {
    state: JointState,
    shown: Cell,
}

var<workgroup> cell_rows: array<mat3x4<f32>, THREADS>;
var<workgroup> cell_links: array<u32, THREADS>;

var<private> state: JointState;
// The cell of the character's joint 0.
var<private> first_cell: u32;
var<private> in_scratch: bool;

// The next joint of a thread that has done `joint`.
fn next_joint(joint: u32) -> u32 {
    return select(NO_JOINT, joint + THREADS, LARGE_RIGS);
}

fn park(joint: u32) {
    if LARGE_RIGS && in_scratch {
        scratch[first_cell + joint].state = state;
    }
}

fn resume(joint: u32) {
    if LARGE_RIGS && in_scratch {
        state = scratch[first_cell + joint].state;
    }
}

fn read_cell(joint: u32) -> Cell {
    if LARGE_RIGS && in_scratch {
        return scratch[first_cell + joint].shown;
    }
    return Cell(cell_rows[first_cell + joint], cell_links[first_cell + joint]);
}

fn wait_for_cells() {
    if LARGE_RIGS {
        storageBarrier();
    }
    workgroupBarrier();
}

// Publishes the cells of this thread's joints, and waits for everyone's.
fn show_cells(lane: u32, joints: u32) {
    for (var joint = lane; joint < joints; joint = next_joint(joint)) {
        if LARGE_RIGS && in_scratch {
            scratch[first_cell + joint].shown = scratch[first_cell + joint].state.cell;
        } else {
            cell_rows[first_cell + joint] = state.cell.rows;
            cell_links[first_cell + joint] = state.cell.link;
        }
    }
    wait_for_cells();
}

const LAST_BELOW = BELOW - 1u;

fn push(local: Transform) {
    if DEPTH > 7u { state.below[min(6u, LAST_BELOW)] = state.below[min(5u, LAST_BELOW)]; }
    if DEPTH > 6u { state.below[min(5u, LAST_BELOW)] = state.below[min(4u, LAST_BELOW)]; }
    if DEPTH > 5u { state.below[min(4u, LAST_BELOW)] = state.below[min(3u, LAST_BELOW)]; }
    if DEPTH > 4u { state.below[min(3u, LAST_BELOW)] = state.below[min(2u, LAST_BELOW)]; }
    if DEPTH > 3u { state.below[min(2u, LAST_BELOW)] = state.below[min(1u, LAST_BELOW)]; }
    if DEPTH > 2u { state.below[min(1u, LAST_BELOW)] = state.below[0]; }
    if DEPTH > 1u { state.below[0] = state.top; }
    state.top = local;
}

fn pop() -> Transform {
    let popped = state.top;
    if DEPTH > 1u { state.top = state.below[0]; }
    if DEPTH > 2u { state.below[0] = state.below[min(1u, LAST_BELOW)]; }
    if DEPTH > 3u { state.below[min(1u, LAST_BELOW)] = state.below[min(2u, LAST_BELOW)]; }
    if DEPTH > 4u { state.below[min(2u, LAST_BELOW)] = state.below[min(3u, LAST_BELOW)]; }
    if DEPTH > 5u { state.below[min(3u, LAST_BELOW)] = state.below[min(4u, LAST_BELOW)]; }
    if DEPTH > 6u { state.below[min(4u, LAST_BELOW)] = state.below[min(5u, LAST_BELOW)]; }
    if DEPTH > 7u { state.below[min(5u, LAST_BELOW)] = state.below[min(6u, LAST_BELOW)]; }
    return popped;
}

fn peek(under: u32) -> Transform {
    if DEPTH > 1u && under == 1u { return state.below[0]; }
    if DEPTH > 2u && under == 2u { return state.below[min(1u, LAST_BELOW)]; }
    if DEPTH > 3u && under == 3u { return state.below[min(2u, LAST_BELOW)]; }
    if DEPTH > 4u && under == 4u { return state.below[min(3u, LAST_BELOW)]; }
    if DEPTH > 5u && under == 5u { return state.below[min(4u, LAST_BELOW)]; }
    if DEPTH > 6u && under == 6u { return state.below[min(5u, LAST_BELOW)]; }
    if DEPTH > 7u && under == 7u { return state.below[min(6u, LAST_BELOW)]; }
    return state.top;
}
