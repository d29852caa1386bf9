// Adds what is left of a switch's offsets, as `program/inertia.rs` does.

// Marks the address of offsets that came with the chunk because `resident` is full.
const IN_CHUNK = 0x80000000u;

fn inertialize(decay: u32, joint: u32) {
    let weights = vec2(program_float(decay + DECAY_OFFSET_WEIGHT), program_float(decay + DECAY_RATE_WEIGHT));
    let first = throng_programs[decay] + joint;
    state.top.translation += offset_left(first, 0u, weights);
    state.top.rotation = times(from_rodrigues(offset_left(first, 3u, weights)), state.top.rotation);
    if SCALES {
        state.top.scale += offset_left(first, 6u, weights);
    }
}

// Three planes hold a vector's offsets, and those nine further on hold its rates.
fn offset_left(first: u32, plane: u32, weights: vec2<f32>) -> vec3<f32> {
    return offset_vector(first, plane) * weights.x + offset_vector(first, plane + 9u) * weights.y;
}

fn offset_vector(first: u32, plane: u32) -> vec3<f32> {
    let at = (first & ~IN_CHUNK) + (plane + vec3(0u, 1u, 2u)) * asset.padded_joints;
    if first >= IN_CHUNK {
        return vec3(program_float(at.x), program_float(at.y), program_float(at.z));
    }
    return vec3(resident[at.x], resident[at.y], resident[at.z]);
}
