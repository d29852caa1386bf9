// The stack of poses, of which each thread holds its own joint.

// One joint's share of a running program.
struct JointState {
    top: Transform,
    // Nearest first. Only constants index it, so that it stays in registers.
    below: array<Transform, BELOW>,
    // The address of the instruction that it has reached.
    at: u32,
}

var<private> state: JointState;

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
