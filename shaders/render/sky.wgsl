// The sky, on one triangle behind everything else.

struct SkyFragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) ray: vec3<f32>,
}

@vertex
fn sky_vertex(@builtin(vertex_index) corner: u32) -> SkyFragment {
    let at = vec2(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0;
    let ray = globals.forward + at.x * globals.right + at.y * globals.up;
    return SkyFragment(vec4(at, 0.0, 1.0), ray);
}

@fragment
fn sky_fragment(in: SkyFragment) -> @location(0) vec4<f32> {
    let ray = normalize(in.ray);
    let height = max(ray.y, 0.0);
    var color = mix(globals.zenith, haze_color(ray), exp(-height * 6.0));

    let overhead = ray.xz / (height + 0.14);
    let billows = textureSample(noise, noise_sampler, overhead * 0.11).r;
    let wisps = textureSample(noise, noise_sampler, overhead * 0.43).r;
    let thickness = billows * 0.8 + wisps * 0.2 - mix(0.8, 0.2, globals.cloud_cover);
    let cloud = smoothstep(0.0, 0.16, thickness) * smoothstep(0.0, 0.14, height);
    let lit_cloud = globals.horizon * 0.7 + globals.sun * mix(0.3, 0.12, saturate(thickness * 3.5));

    let from_sun = 1.0 - dot(ray, globals.to_sun);
    color += globals.sun * (8.0 * exp(-from_sun * 6000.0) + 0.3 * exp(-from_sun * 60.0));
    color = mix(color, lit_cloud, cloud * 0.92);
    return vec4(tone_map(color * (1.0 + (dither(in.clip.xy) - 0.5) * 0.015)), 1.0);
}
