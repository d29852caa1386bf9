// The ground: square patches of one grid mesh, lifted by the height field and shaded from noise.

struct Field {
    origin: vec2<f32>,
    spacing: f32,
}

@group(1) @binding(0) var<uniform> field: Field;
@group(1) @binding(1) var heights: texture_2d<f32>;
// The normal's x and z, and how hollow the ground is, each mapped from -1..1 to 0..1.
@group(1) @binding(2) var normal_map: texture_2d<f32>;
@group(1) @binding(3) var normal_map_sampler: sampler;

struct GroundFragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) point: vec3<f32>,
    @location(1) world: vec2<f32>,
}

// The same as `HeightField::height_at`.
fn height_at(world: vec2<f32>) -> f32 {
    let last = textureDimensions(heights) - 1u;
    let cell = clamp((world - field.origin) / field.spacing, vec2(0.0), vec2<f32>(last));
    let low = vec2<u32>(cell);
    let high = min(low + 1u, last);
    let near = vec2(textureLoad(heights, low, 0).r, textureLoad(heights, vec2(high.x, low.y), 0).r);
    let far = vec2(textureLoad(heights, vec2(low.x, high.y), 0).r, textureLoad(heights, high, 0).r);
    let across = mix(near, far, cell.y - f32(low.y));
    return mix(across.x, across.y, cell.x - f32(low.x));
}

// `corner` is in cells, with a y of -1 on the skirt that hides the cracks between patches.
// `square` is the patch's lowest x and z, and the size of its cells.
@vertex
fn ground_vertex(@location(0) corner: vec3<f32>, @location(1) square: vec3<f32>) -> GroundFragment {
    let world = square.xy + corner.xz * square.z;
    let point = vec3(world.x, height_at(world) + corner.y * square.z, world.y) - globals.eye;
    return GroundFragment(globals.clip_from_point * vec4(point, 1.0), point, world);
}

const TURN = mat2x2(0.8, 0.6, -0.6, 0.8);

@fragment
fn ground_fragment(in: GroundFragment) -> @location(0) vec4<f32> {
    let cell = (in.world - field.origin) / field.spacing + 0.5;
    let at = cell / vec2<f32>(textureDimensions(normal_map));
    let shape = textureSampleLevel(normal_map, normal_map_sampler, at, 0.0).xyz * 2.0 - 1.0;
    let upright = sqrt(saturate(1.0 - dot(shape.xy, shape.xy)));

    // Three unrelated scales, so that the tiling does not show.
    let broad = textureSampleBias(noise, noise_sampler, in.world / 173.0, -1.0);
    let middle = textureSampleBias(noise, noise_sampler, TURN * in.world / 23.0, -1.0);
    let fine = textureSampleBias(noise, noise_sampler, in.world / 3.1, -0.75);

    let dryness = broad.r * 0.75 + middle.r * 0.25 - shape.z * 0.2;
    let grass = mix(vec3(0.062, 0.112, 0.03), vec3(0.2, 0.195, 0.068), smoothstep(0.3, 0.72, dryness));
    let wear = middle.r * 0.42 + broad.g * 0.3 + fine.r * 0.16 + fine.g * 0.12;
    let bare = smoothstep(0.55, 0.63, wear);
    let steep = smoothstep(0.1, 0.2, 1.0 - upright + (middle.r - 0.5) * 0.16);
    var albedo = mix(grass, vec3(0.175, 0.135, 0.075), bare * 0.8);
    albedo = mix(albedo, vec3(0.15, 0.14, 0.125), steep);
    albedo *= 1.0 + (fine.g - 0.5) * mix(0.9, 0.45, bare) + (middle.g - 0.5) * 0.4;

    let bumps = (fine.ba - 0.5) * 0.55 + (middle.ba - 0.5) * TURN * mix(0.25, 0.9, steep);
    let normal = normalize(vec3(shape.x - bumps.x, upright, shape.y - bumps.y));
    let lit = sunlight(in.point, vec3(0.0), in.clip.xy);
    let sun = globals.sun * max(dot(normal, globals.to_sun), 0.0) * lit;
    // Whatever hides the sun hides some of the sky as well.
    let sky = ambient(normal) * mix(0.85, 1.0, lit);
    return vec4(tone_map(add_haze(albedo * (sun + sky), in.point)), 1.0);
}
