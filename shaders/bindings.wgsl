// What the kernel is given. `gpu/library.rs` and `gpu/upload.rs` describe how each buffer is filled.

struct ChunkHeader {
    // Matrices from a palette to last frame's.
    previous: u32,
    // Counts the evaluator's frames.
    serial: u32,
    groups: u32,
    has_ground: u32,
    ground_origin: vec2<f32>,
    ground_size: vec2<u32>,
    ground_spacing: f32,
}

// Legs, masks and clips.
@group(0) @binding(0) var<storage> words: array<u32>;
// Each asset's header, then rest poses, palette entries, vertices and morph targets.
@group(0) @binding(1) var<storage> throng_geometry: array<vec4<u32>>;
// The chunk's header, instances, groups and programs.
@group(0) @binding(2) var<storage> throng_programs: array<u32>;
// The ground's heights, then inertial offsets.
@group(0) @binding(3) var<storage> lasting: array<f32>;
@group(0) @binding(4) var<storage, read_write> throng_palettes: array<mat3x4<f32>>;
@group(0) @binding(5) var<storage, read_write> records: array<ThrongBounds>;
@group(0) @binding(6) var<storage, read_write> skinned: array<f32>;
@group(0) @binding(7) var<storage, read_write> scratch: array<Parked>;
@group(0) @binding(8) var<uniform> chunk: ChunkHeader;

const FIRST_INSTANCE = 64u;
const INSTANCE_WORDS = 20u;
const DETAIL = 3u;
// The character was posed, where it is now, in the evaluator's last frame.
const CONTINUES = 8u;
const ROUNDS_SHIFT = 8u;
const NO_JOINT = 0xffffffffu;

// The first three quads of an asset's header. The fourth is for skinning.
struct AssetHeader {
    words: u32,
    masks: u32,
    blocks: u32,
    palette_len: u32,
    // At each level of detail.
    posed_joints: vec3<u32>,
    joints: u32,
    rest: u32,
    bindings: u32,
    hulls: u32,
}

// The character that this thread helps to pose.
var<private> instance: ThrongInstance;
var<private> asset: AssetHeader;

fn program_quad(at: u32) -> vec4<u32> {
    return vec4(throng_programs[at], throng_programs[at + 1u], throng_programs[at + 2u], throng_programs[at + 3u]);
}

fn program_float(at: u32) -> f32 {
    return bitcast<f32>(throng_programs[at]);
}

fn program_vector(at: u32) -> vec3<f32> {
    return vec3(program_float(at), program_float(at + 1u), program_float(at + 2u));
}

fn word_vector(at: u32) -> vec3<f32> {
    return bitcast<vec3<f32>>(vec3(words[at], words[at + 1u], words[at + 2u]));
}

fn geometry_floats(at: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(throng_geometry[at]);
}

fn load_instance(index: u32) -> ThrongInstance {
    let at = FIRST_INSTANCE + index * INSTANCE_WORDS;
    let look = program_quad(at + 8u);
    let places = program_quad(at + 12u);
    let program = program_quad(at + 16u);
    return ThrongInstance(
        program_vector(at), program_float(at + 3u), bitcast<vec4<f32>>(program_quad(at + 4u)),
        look.xy, look.z, look.w,
        places.x, places.y, places.z, places.w,
        program.x, program.y, program.z, program.w,
    );
}

fn load_asset(index: u32) -> AssetHeader {
    let at = index * THRONG_PRIVATE_ASSET_QUADS;
    let sizes = throng_geometry[at];
    let joints = throng_geometry[at + 1u];
    let tables = throng_geometry[at + 2u];
    return AssetHeader(sizes.x, sizes.y, sizes.z, sizes.w, joints.xyz, joints.w, tables.x, tables.y, tables.z);
}

// One of three numbers, by the character's level of detail.
fn at_detail(choices: vec3<u32>) -> u32 {
    let detail = instance.private_flags & DETAIL;
    return select(select(choices.z, choices.y, detail == 1u), choices.x, detail == 0u);
}

fn parent_of(joint: u32) -> u32 {
    return throng_geometry[asset.rest + joint].w;
}

fn rest_of(joint: u32) -> Transform {
    let at = asset.rest + joint;
    return Transform(geometry_floats(at).xyz, geometry_floats(at + asset.joints), geometry_floats(at + 2u * asset.joints).xyz);
}
