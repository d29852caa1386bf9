// Glowing capsules that face the eye and add their light to the picture.

struct Streak {
    @location(0) start: vec3<f32>,
    @location(1) radius: f32,
    @location(2) end: vec3<f32>,
    @location(3) color: vec3<f32>,
}

struct StreakFragment {
    @builtin(position) clip: vec4<f32>,
    // How far past the nearer end and how far off the axis, in radii.
    @location(0) offset: vec2<f32>,
    @location(1) color: vec3<f32>,
}

// A strip of eight corners: the cap before the start, the start, the end, and the cap after it.
@vertex
fn streak_vertex(@builtin(vertex_index) corner: u32, streak: Streak) -> StreakFragment {
    let ring = corner >> 1u;
    let offset = vec2(f32(ring == 3u) - f32(ring == 0u), f32(corner & 1u) * 2.0 - 1.0);
    let point = select(streak.start, streak.end, ring >= 2u) - globals.eye;
    let ray = normalize(point + globals.forward * 1e-6);
    let sideways = cross(streak.end - streak.start, ray);
    let across = normalize(select(sideways, globals.right, dot(sideways, sideways) < 1e-10));
    let along = cross(ray, across);

    // Thinner than a pixel it would flicker, so it grows dimmer instead.
    let radius = max(streak.radius, length(point) * globals.pixel);
    let color = streak.color * transmittance(point) * streak.radius / radius;
    let at = point + (along * offset.x + across * offset.y) * radius;
    return StreakFragment(globals.clip_from_point * vec4(at, 1.0), offset, color);
}

@fragment
fn streak_fragment(in: StreakFragment) -> @location(0) vec4<f32> {
    let core = saturate(1.0 - dot(in.offset, in.offset));
    return vec4(tone_map(in.color * core * core) * core, 0.0);
}
