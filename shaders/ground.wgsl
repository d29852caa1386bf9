// The ground that feet are planted on, as in `program/ground.rs`.

const PLANE_NORMAL = 3u;

// The ground's normal and then its height, in model space.
fn ground_under(instance: ThrongInstance, footing: u32, leg: u32, point: vec3<f32>) -> vec4<f32> {
    let offset = throng_rotate(instance.rotation, point) * instance.scale;
    let kind = throng_programs[footing + FOOTING_GROUND];
    var to_ground: vec3<f32>;
    var normal: vec3<f32>;
    if kind == ON_PLANES {
        let plane = footing + FOOTING_WORDS + leg * PLANE_WORDS;
        to_ground = program_vector(plane) - instance.position - offset;
        normal = program_vector(plane + PLANE_NORMAL);
    } else if kind == ON_FIELD && chunk.has_ground != 0u {
        let at = instance.position + offset;
        let across = vec2(chunk.ground_spacing / 2.0, 0.0);
        to_ground = UP * (height_at(at.xz) - at.y);
        normal = vec3(height_at(at.xz - across) - height_at(at.xz + across), chunk.ground_spacing, height_at(at.xz - across.yx) - height_at(at.xz + across.yx));
    } else {
        return vec4(UP, 0.0);
    }
    let to_model = conjugate(instance.rotation);
    let up = direction(throng_rotate(to_model, normal), UP);
    let height = dot(throng_rotate(to_model, to_ground), up) / (max(up.y, 0.05) * instance.scale);
    return vec4(up, select(0.0, height, abs(height) <= FURTHEST_GROUND));
}

fn height_at(at: vec2<f32>) -> f32 {
    let last = vec2<f32>(chunk.ground_size - 1u);
    let place = clamp((at - chunk.ground_origin) / chunk.ground_spacing, vec2(0.0), last);
    let cell = min(floor(place), last - 1.0);
    let along = place - cell;
    let near = u32(cell.y) * chunk.ground_size.x + u32(cell.x);
    let far = near + chunk.ground_size.x;
    return mix(mix(resident[near], resident[near + 1u], along.x), mix(resident[far], resident[far + 1u], along.x), along.y);
}
