
// A host's shader finds matrices in the palette buffer.
fn throng_private_matrix(index: u32) -> mat3x4<f32> {
    return throng_palettes[index];
}

const THRONG_NOT_POSED = 0xffffffffu;

const THRONG_PRIVATE_HEADER_INSTANCES = 11u;
const THRONG_PRIVATE_HEADER_SLOT_TABLE = 12u;
const THRONG_PRIVATE_HEADER_SLOTS = 13u;
const THRONG_PRIVATE_FIRST_INSTANCE = 64u;
const THRONG_PRIVATE_INSTANCE_WORDS = 20u;

// The index of a slot's instance in this chunk, or THRONG_NOT_POSED. It needs the slot table.
fn throng_find_instance(slot: u32) -> u32 {
    if slot >= throng_programs[THRONG_PRIVATE_HEADER_SLOTS] {
        return THRONG_NOT_POSED;
    }
    // The table is never cleared, so an entry counts only if its instance names the slot in turn.
    let index = throng_programs[throng_programs[THRONG_PRIVATE_HEADER_SLOT_TABLE] + slot];
    if index >= throng_programs[THRONG_PRIVATE_HEADER_INSTANCES] {
        return THRONG_NOT_POSED;
    }
    return select(THRONG_NOT_POSED, index, throng_instance(index).slot == slot);
}

// One of Chunk::instances, for a shader that does not bind them.
fn throng_instance(index: u32) -> ThrongInstance {
    let at = THRONG_PRIVATE_FIRST_INSTANCE + index * THRONG_PRIVATE_INSTANCE_WORDS;
    let place = bitcast<vec4<f32>>(throng_private_quad(at));
    let rotation = bitcast<vec4<f32>>(throng_private_quad(at + 4u));
    let look = throng_private_quad(at + 8u);
    let results = throng_private_quad(at + 12u);
    let program = throng_private_quad(at + 16u);
    return ThrongInstance(
        place.xyz, place.w, rotation,
        look.xy, look.z, look.w,
        results.x, results.y, results.z, results.w,
        program.x, program.y, program.z, program.w,
    );
}

fn throng_private_quad(at: u32) -> vec4<u32> {
    return vec4(throng_programs[at], throng_programs[at + 1u], throng_programs[at + 2u], throng_programs[at + 3u]);
}
