// Skins a vertex from an evaluator's output. Join it to a shader that declares these three:
//
//   var<storage> throng_geometry: array<vec4<u32>>;     Output::geometry
//   var<storage> throng_programs: array<u32>;           Chunk::programs
//   var<storage> throng_palettes: array<mat3x4<f32>>;   Chunk::palettes
//
// Names that start with `throng_private`, and fields that start with `private`, may change.

// One posed character, as in Chunk::instances.
struct ThrongInstance {
    position: vec3<f32>,
    scale: f32,
    rotation: vec4<f32>,
    // A bit for each hidden part: parts 0 to 31, then 32 to 63.
    hidden_parts: vec2<u32>,
    // For unpack4x8unorm.
    tint: u32,
    // An index into the frame's assets.
    asset: u32,
    // Its first matrix, its box and its first skinned vertex in the chunk's buffers.
    palette: u32,
    bounds: u32,
    vertices: u32,
    slot: u32,
    private_program: u32,
    private_lengths: u32,
    private_flags: u32,
    private_stamp: u32,
}

// A model-space box around one posed character, as in Chunk::bounds.
struct ThrongBounds {
    low: vec3<f32>,
    private_stamp: u32,
    high: vec3<f32>,
    private_serial: u32,
}

struct ThrongVertex {
    position: vec3<f32>,
    normal: vec3<f32>,
}

// A morphed and skinned vertex in model space. `vertex` counts through all the asset's meshes.
fn throng_skin(instance: ThrongInstance, vertex: u32) -> ThrongVertex {
    return throng_private_skin(instance, vertex, instance.palette);
}

// The same by last frame's palette, if the evaluator was asked to keep it.
fn throng_skin_previous(instance: ThrongInstance, vertex: u32) -> ThrongVertex {
    return throng_private_skin(instance, vertex, instance.palette + throng_programs[0]);
}

// A vertex's tangent in model space, given the mesh's own. The sign in `w` flips under a mirror.
// Morph targets do not move it.
fn throng_skin_tangent(instance: ThrongInstance, vertex: u32, tangent: vec4<f32>) -> vec4<f32> {
    let table = throng_geometry[instance.asset * THRONG_PRIVATE_ASSET_QUADS + 3u];
    var rows = throng_private_blend(throng_geometry[table.x + 2u * table.y + vertex], instance.palette);
    let more = throng_geometry[table.x + table.y + vertex].w;
    if more != 0u {
        rows += throng_private_blend(throng_geometry[more], instance.palette);
    }
    let turned = vec4(tangent.xyz, 0.0) * rows;
    let squared = dot(turned, turned);
    let unit = select(vec3(1.0, 0.0, 0.0), turned * inverseSqrt(max(squared, 1e-30)), squared > 1e-30);
    let is_mirrored = dot(rows[0].xyz, cross(rows[1].xyz, rows[2].xyz)) < 0.0;
    return vec4(unit, select(tangent.w, -tangent.w, is_mirrored));
}

fn throng_rotate(rotation: vec4<f32>, v: vec3<f32>) -> vec3<f32> {
    return v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) + rotation.w * v);
}

fn throng_to_world(instance: ThrongInstance, position: vec3<f32>) -> vec3<f32> {
    return instance.position + throng_rotate(instance.rotation, position * instance.scale);
}

const THRONG_PRIVATE_SHEARS = 4u;
const THRONG_PRIVATE_ASSET_QUADS = 4u;

fn throng_private_skin(instance: ThrongInstance, vertex: u32, palette: u32) -> ThrongVertex {
    // Where the vertices start, how many there are, and where the meshes start.
    let table = throng_geometry[instance.asset * THRONG_PRIVATE_ASSET_QUADS + 3u];
    let position_and_mesh = throng_geometry[table.x + vertex];
    let normal_and_more = throng_geometry[table.x + table.y + vertex];
    var bound = ThrongVertex(bitcast<vec3<f32>>(position_and_mesh.xyz), bitcast<vec3<f32>>(normal_and_more.xyz));
    // The mesh is counted from 1, and is 0 for a vertex that no morph target moves.
    if instance.private_lengths > 0xffffu && position_and_mesh.w != 0u {
        bound = throng_private_morph(instance, throng_geometry[table.z + position_and_mesh.w - 1u], vertex, bound);
    }

    var rows = throng_private_blend(throng_geometry[table.x + 2u * table.y + vertex], palette);
    if normal_and_more.w != 0u {
        rows += throng_private_blend(throng_geometry[normal_and_more.w], palette);
    }
    let turn = mat3x3(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    var normal: vec3<f32>;
    if (instance.private_flags & THRONG_PRIVATE_SHEARS) != 0u {
        let cofactors = mat3x3(cross(turn[1], turn[2]), cross(turn[2], turn[0]), cross(turn[0], turn[1]));
        normal = bound.normal * cofactors * select(1.0, -1.0, dot(turn[0], cofactors[0]) < 0.0);
    } else {
        normal = bound.normal * turn;
    }
    let squared = dot(normal, normal);
    let unit = select(vec3(0.0, 1.0, 0.0), normal * inverseSqrt(max(squared, 1e-30)), squared > 1e-30);
    return ThrongVertex(vec4(bound.position, 1.0) * rows, unit);
}

// Each influence is a palette entry in the low half and a weight in the high. The heaviest are first.
fn throng_private_blend(influences: vec4<u32>, palette: u32) -> mat3x4<f32> {
    let entries = palette + (influences & vec4(0xffffu));
    let weights = vec4<f32>(influences >> vec4(16u)) / 65535.0;
    var rows = throng_private_matrix(entries.x) * weights.x;
    if influences.y > 0xffffu {
        rows += throng_private_matrix(entries.y) * weights.y;
        if influences.z > 0xffffu {
            rows = rows + throng_private_matrix(entries.z) * weights.z + throng_private_matrix(entries.w) * weights.w;
        }
    }
    return rows;
}

// `mesh` is its first morph target, their count, the address of its index, and its first vertex.
// `gpu/library/morphs.rs` describes the index and the offsets.
fn throng_private_morph(instance: ThrongInstance, mesh: vec4<u32>, vertex: u32, bound: ThrongVertex) -> ThrongVertex {
    var morphed = bound;
    let block = mesh.z + (vertex - mesh.w) / 32u * mesh.y;
    let bit = 1u << ((vertex - mesh.w) % 32u);
    let list = instance.private_program + (instance.private_lengths & 0xffffu);
    for (var at = list + 1u; at < list + (instance.private_lengths >> 16u); at += 2u) {
        let own = throng_programs[at] - mesh.x;
        if own >= mesh.y {
            continue;
        }
        let index = throng_geometry[block + own];
        if (index.x & bit) != 0u {
            let offset = throng_geometry[index.y + countOneBits(index.x & (bit - 1u))];
            let normal = vec3<f32>(bitcast<vec3<i32>>(vec3(offset.w) << vec3(22u, 12u, 2u)) >> vec3(22u));
            let weight = bitcast<f32>(throng_programs[at + 1u]);
            morphed.position += bitcast<vec3<f32>>(offset.xyz) * weight;
            morphed.normal += normal * (bitcast<f32>(index.z) * weight);
        }
    }
    return morphed;
}
