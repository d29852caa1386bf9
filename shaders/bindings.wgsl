// The kernel's buffers. `gpu/library` and `gpu/upload.rs` describe how each is filled.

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

// A ThrongVertex with no padding.
struct PackedVertex {
    x: f32,
    y: f32,
    z: f32,
    normal_x: f32,
    normal_y: f32,
    normal_z: f32,
}

// The keys of every clip, as four 16-bit numbers each.
@group(0) @binding(0) var<storage> keys: array<vec2<u32>>;
// Each asset's header, then its rig, masks, clip channels, vertices and morph targets.
@group(0) @binding(1) var<storage> throng_geometry: array<vec4<u32>>;
// The chunk's header, instances, groups and programs.
@group(0) @binding(2) var<storage> throng_programs: array<u32>;
// The ground's heights, then inertial offsets.
@group(0) @binding(3) var<storage> resident: array<f32>;
/* coherent */ @group(0) @binding(4) var<storage, read_write> throng_palettes: array<mat3x4<f32>>;
@group(0) @binding(5) var<storage, read_write> records: array<ThrongBounds>;
@group(0) @binding(6) var<storage, read_write> skinned: array<PackedVertex>;
/* coherent */ @group(0) @binding(7) var<storage, read_write> scratch: array<ScratchJoint>;
@group(0) @binding(8) var<uniform> chunk: ChunkHeader;

// A group is its first instance, then from these bits its members and its hops.
const MEMBERS_SHIFT = 22u;
const HOPS_SHIFT = 27u;
const DETAIL = 3u;
const INSTANCE_FLAGS = 18u;
const ROUNDS_SHIFT = 8u;
const NO_JOINT = 0xffffffffu;

// Where an asset's tables start in the geometry, and how large they are.
struct AssetHeader {
    legs: u32,
    masks: u32,
    // The joints, rounded up to whole blocks.
    padded_joints: u32,
    palette_len: u32,
    // At each level of detail.
    posed_joints: vec3<u32>,
    joints: u32,
    rest: u32,
    bindings: u32,
    hulls: u32,
    channels: u32,
    vertices: u32,
    vertex_count: u32,
    meshes: u32,
    // In any one set of legs.
    most_legs: u32,
}

// The characters of one workgroup, which share an asset and a level of detail.
struct Group {
    first_instance: u32,
    members: u32,
    // Threads to a character, as `gpu/group.rs` counts them.
    lanes: u32,
    // Hops up the hierarchy before the last one.
    hops: u32,
    // Its first cell in `scratch`, or NO_JOINT if its rig fits the workgroup.
    scratch: u32,
    detail: u32,
    // How many joints are posed.
    joints: u32,
}

// These two are the same for every thread, so a GPU keeps them in scalar registers.
var<private> group: Group;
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

fn geometry_floats(at: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(throng_geometry[at]);
}

// One of the floats that are packed four to a quad from the quad `first` on.
fn geometry_float(first: u32, index: u32) -> f32 {
    return bitcast<f32>(throng_geometry[first + index / 4u][index % 4u]);
}

// The product of two numbers under 2^24. The masks let a GPU use its fast, 24-bit multiplier.
fn small_product(a: u32, b: u32) -> u32 {
    return (a & 0xffffffu) * (b & 0xffffffu);
}

// The quotient of a thread's index. GPUs divide floats far faster than integers.
fn small_quotient(thread: u32, divisor: u32) -> u32 {
    return u32((f32(thread) + 0.5) / f32(divisor));
}

// One of the workgroup's characters.
fn load_member(member: u32) -> ThrongInstance {
    let at = FIRST_INSTANCE + group.first_instance * INSTANCE_WORDS + small_product(member, INSTANCE_WORDS);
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

// Sets `group` and `asset`, and returns the group. A browser's compiler takes any private variable
// to differ between threads, so whatever decides on a barrier must come from the returned value.
fn load_group(index: u32) -> Group {
    let at = chunk.groups + index * select(1u, 2u, LARGE_RIGS);
    let word = throng_programs[at];
    var first_scratch = NO_JOINT;
    if LARGE_RIGS {
        first_scratch = throng_programs[at + 1u];
    }
    let loaded = Group(extractBits(word, 0u, MEMBERS_SHIFT), extractBits(word, MEMBERS_SHIFT, HOPS_SHIFT - MEMBERS_SHIFT), 0u, word >> HOPS_SHIFT, first_scratch, 0u, 0u);
    group = loaded;

    let first = load_member(0u);
    let header = first.asset * THRONG_PRIVATE_ASSET_QUADS;
    let a = throng_geometry[header];
    let b = throng_geometry[header + 1u];
    let c = throng_geometry[header + 2u];
    let d = throng_geometry[header + 3u];
    asset = AssetHeader(a.x, a.y, a.z, a.w, b.xyz, b.w, c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w);
    group.detail = first.private_flags & DETAIL;
    group.joints = select(select(b.z, b.y, group.detail == 1u), b.x, group.detail == 0u);
    group.lanes = clamp(max(group.joints, select(0u, asset.palette_len, VERTICES)), (THREADS + MOST_MEMBERS - 1u) / MOST_MEMBERS, THREADS);
    return loaded;
}

fn parent_of(joint: u32) -> u32 {
    return throng_geometry[asset.rest + joint].w;
}

fn rest_of(joint: u32) -> Transform {
    let at = asset.rest + joint;
    return Transform(geometry_floats(at).xyz, geometry_floats(at + asset.joints), geometry_floats(at + 2u * asset.joints).xyz);
}
