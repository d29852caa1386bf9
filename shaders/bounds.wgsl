// A box around each posed character, as `cpu/reference.rs` defines it.

// The low corner and then the high of each character in the workgroup, as ordered integers.
var<workgroup> corners: array<atomic<i32>, 6u * MOST_MEMBERS>;

// Maps floats to integers of the same order, and back.
fn ordered(bits: vec3<i32>) -> vec3<i32> {
    return bits ^ ((bits >> vec3(31u)) & vec3(0x7fffffff));
}

fn clear_bounds(member: u32) {
    for (var axis = 0u; axis < 3u; axis++) {
        atomicStore(&corners[6u * member + axis], 0x7f7fffff);
        atomicStore(&corners[6u * member + 3u + axis], -0x7f800000);
    }
}

fn grow_bounds(instance: ThrongInstance, member: u32, entry: u32, rows: mat3x4<f32>) {
    // The w of the centre is 1 if morph targets move the entry's vertices.
    let center = geometry_floats(asset.hulls + entry);
    var half_size = geometry_floats(asset.hulls + asset.palette_len + entry).xyz;
    if half_size.x < 0.0 {
        return;
    }
    if instance.private_lengths > 0xffffu {
        half_size += center.w * program_float(instance.private_program + (instance.private_lengths & 0xffffu));
    }
    let middle = vec4(center.xyz, 1.0) * rows;
    let spread = half_size * mat3x3(abs(rows[0].xyz), abs(rows[1].xyz), abs(rows[2].xyz));
    let low = ordered(bitcast<vec3<i32>>(middle - spread));
    let high = ordered(bitcast<vec3<i32>>(middle + spread));
    let at = 6u * member;
    atomicMin(&corners[at], low.x);
    atomicMin(&corners[at + 1u], low.y);
    atomicMin(&corners[at + 2u], low.z);
    atomicMax(&corners[at + 3u], high.x);
    atomicMax(&corners[at + 4u], high.y);
    atomicMax(&corners[at + 5u], high.z);
}

fn corner(at: u32) -> vec3<f32> {
    return bitcast<vec3<f32>>(ordered(vec3(atomicLoad(&corners[at]), atomicLoad(&corners[at + 1u]), atomicLoad(&corners[at + 2u]))));
}
