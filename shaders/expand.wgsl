// The pass before the kernel. A thread takes one character's record, from this frame's upload or
// from the heap, and writes its instance and its program at this frame's age.
//
// `gpu/upload.rs` describes the words that it reads.

@group(0) @binding(0) var<storage> geometry: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> chunk: array<u32>;
@group(0) @binding(2) var<storage, read_write> heap: array<u32>;

const RUN_THREADS = 32u;

const HEADER_RUNS = 9u;
const HEADER_STAMP_SALT = 10u;
const HEADER_SLOT_TABLE = 12u;
const HEADER_SLOTS = 13u;

const RUN_FIRST_INSTANCE = 0u;
const RUN_MEMBERS = 1u;
const RUN_ASSET = 2u;
const RUN_STRIDES = 3u;
const RUN_SHARED_MATRICES = 4u;
const RUN_FIRST_VERTEX = 5u;
const RUN_VERTICES = 6u;
const RUN_FIRST_PROGRAM = 7u;
const RUN_SOURCES = 8u;
const RUN_WORDS = 9u;

const SOURCE_ADDRESS = 0x1fffffffu;
const SOURCE_UPLOADED = 0x20000000u;
const SOURCE_CONTINUES = 0x40000000u;
const SOURCE_TILTED = 0x80000000u;

const RECORD_HIDDEN_PARTS = 0u;
const RECORD_TINT = 2u;
const RECORD_SLOT = 3u;
const RECORD_LENGTHS = 4u;
const RECORD_FLAGS = 5u;
const RECORD_STAMP = 6u;
const RECORD_SCALE = 7u;
const RECORD_MOTION_WORDS = 8u;
const RECORD_PALETTE = 9u;
const RECORD_BOUNDS = 10u;
const RECORD_KEEP_AT = 11u;
const RECORD_WORDS = 12u;
const AT_REST = 16u;
const PALETTE_GIVEN = 32u;
const NOT_KEPT = 0xffffffffu;

const UPRIGHT_WORDS = 6u;
const TILTED_WORDS = 9u;

// For each member, the words of its placement in the upload and of its program in the chunk.
var<workgroup> sizes: array<vec2<u32>, RUN_THREADS>;

// Where this thread's record is, under the SOURCE_ flags.
var<private> source: u32;

struct Entry {
    position: vec3<u32>,
    age: f32,
    rotation: vec4<u32>,
    scale: u32,
}

fn record_word(at: u32) -> u32 {
    if (source & SOURCE_UPLOADED) != 0u {
        return chunk[(source & SOURCE_ADDRESS) + at];
    }
    return heap[(source & SOURCE_ADDRESS) + at];
}

fn record_float(at: u32) -> f32 {
    return bitcast<f32>(record_word(at));
}

fn record_quad(at: u32) -> vec4<f32> {
    return vec4(record_float(at), record_float(at + 1u), record_float(at + 2u), record_float(at + 3u));
}

fn chunk_quad(at: u32) -> vec4<u32> {
    return vec4(chunk[at], chunk[at + 1u], chunk[at + 2u], chunk[at + 3u]);
}

fn chunk_float(at: u32) -> f32 {
    return bitcast<f32>(chunk[at]);
}

fn set_float(at: u32, value: f32) {
    chunk[at] = bitcast<u32>(value);
}

fn set_quad(at: u32, quad: vec4<u32>) {
    chunk[at] = quad.x;
    chunk[at + 1u] = quad.y;
    chunk[at + 2u] = quad.z;
    chunk[at + 3u] = quad.w;
}

@compute @workgroup_size(RUN_THREADS)
fn expand(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(local_invocation_index) member: u32) {
    let run = chunk[HEADER_RUNS] + group_id.x * RUN_WORDS;
    let members = chunk[run + RUN_MEMBERS];
    let sources = chunk[run + RUN_SOURCES];
    source = chunk[sources + min(member, members - 1u)];
    let lengths = record_word(RECORD_LENGTHS);
    let flags = record_word(RECORD_FLAGS);
    let at_rest = (flags & AT_REST) != 0u;
    let program_words = (lengths & 0xffffu) + (lengths >> 16u);
    let entry_words = select(UPRIGHT_WORDS, TILTED_WORDS, (source & SOURCE_TILTED) != 0u);
    let before = sum_before(member, vec2(select(entry_words, 0u, at_rest), program_words));
    if member >= members {
        return;
    }

    let first_motion = RECORD_WORDS + program_words;
    let end = first_motion + record_word(RECORD_MOTION_WORDS);
    var entry: Entry;
    if at_rest {
        entry = resting_entry(end);
    } else {
        entry = uploaded_entry(sources + members + before.x);
    }
    if (source & SOURCE_UPLOADED) != 0u {
        keep_record(end + select(0u, TILTED_WORDS, at_rest));
    }

    let program = chunk[run + RUN_FIRST_PROGRAM] + before.y;
    // A clip's shared poses are side by side, and the age of a program that shows one is its number.
    let shared_matrices = chunk[run + RUN_SHARED_MATRICES];
    let pose = select(0u, u32(entry.age), shared_matrices != 0u);
    let stamp = record_word(RECORD_STAMP);
    let instance = chunk[run + RUN_FIRST_INSTANCE] + member;
    let slot = record_word(RECORD_SLOT);
    if slot < chunk[HEADER_SLOTS] {
        chunk[chunk[HEADER_SLOT_TABLE] + slot] = instance;
    }
    let at = FIRST_INSTANCE + instance * INSTANCE_WORDS;
    set_quad(at, vec4(entry.position, entry.scale));
    set_quad(at + 4u, entry.rotation);
    set_quad(at + 8u, vec4(record_word(RECORD_HIDDEN_PARTS), record_word(RECORD_HIDDEN_PARTS + 1u), record_word(RECORD_TINT), chunk[run + RUN_ASSET]));
    set_quad(at + 12u, vec4(
        record_word(RECORD_PALETTE) + pose * shared_matrices,
        record_word(RECORD_BOUNDS) + pose,
        chunk[run + RUN_FIRST_VERTEX] + member * chunk[run + RUN_VERTICES],
        slot,
    ));
    set_quad(at + 16u, vec4(
        program,
        lengths,
        flags | select(0u, CONTINUES, (source & SOURCE_CONTINUES) != 0u),
        select(0u, stamp ^ chunk[HEADER_STAMP_SALT], stamp != 0u),
    ));

    for (var word = 0u; word < program_words; word++) {
        chunk[program + word] = record_word(RECORD_WORDS + word);
    }
    if (flags & PALETTE_GIVEN) == 0u {
        apply_motions(first_motion, end, program, entry.age, chunk[run + RUN_STRIDES]);
    }
}

// The sum of the sizes of the members before this one (Hillis and Steele, "Data Parallel Algorithms").
fn sum_before(member: u32, own: vec2<u32>) -> vec2<u32> {
    var sum = own;
    for (var distance = 1u; distance < RUN_THREADS; distance *= 2u) {
        sizes[member] = sum;
        workgroupBarrier();
        if member >= distance {
            sum += sizes[member - distance];
        }
        workgroupBarrier();
    }
    return sum - own;
}

// An upright entry has only the y and w of its rotation, and the scale of its record.
fn uploaded_entry(at: u32) -> Entry {
    let first = chunk_quad(at);
    if (source & SOURCE_TILTED) != 0u {
        return Entry(first.xyz, bitcast<f32>(first.w), chunk_quad(at + 4u), chunk[at + 8u]);
    }
    return Entry(first.xyz, bitcast<f32>(first.w), vec4(0u, chunk[at + 4u], 0u, chunk[at + 5u]), record_word(RECORD_SCALE));
}

fn resting_entry(at: u32) -> Entry {
    let position = vec3(record_word(at), record_word(at + 1u), record_word(at + 2u));
    let rotation = vec4(record_word(at + 4u), record_word(at + 5u), record_word(at + 6u), record_word(at + 7u));
    return Entry(position, record_float(at + 3u), rotation, record_word(at + 8u));
}

// Copies an uploaded record to the heap, if later frames will want it.
fn keep_record(words: u32) {
    let keep_at = record_word(RECORD_KEEP_AT);
    for (var word = select(0u, words, keep_at == NOT_KEPT); word < words; word++) {
        heap[keep_at + word] = chunk[(source & SOURCE_ADDRESS) + word];
    }
}
