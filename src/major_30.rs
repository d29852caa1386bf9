//! What `gpu` and `render` need that is particular to wgpu 30. `major_31` has the same for wgpu 31.

/// A 2D texture of one level, from which a descriptor takes the fields that it does not set.
#[cfg(feature = "render")]
pub(crate) const PLAIN_TEXTURE: wgpu::TextureDescriptor = wgpu::TextureDescriptor {
    label: None,
    size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: 1 },
    mip_level_count: 1,
    sample_count: 1,
    dimension: wgpu::TextureDimension::D2,
    format: wgpu::TextureFormat::Rgba8Unorm,
    usage: wgpu::TextureUsages::empty(),
    view_formats: &[],
};

/// Whether a shader translates to HLSL. No test runs on Direct3D 12, but wgpu 30 brings its
/// translator to every platform.
#[cfg(test)]
pub(crate) fn translates(
    module: &wgpu::naga::Module,
    info: &wgpu::naga::valid::ModuleInfo,
) -> bool {
    let (mut text, options, pipeline) = (String::new(), Default::default(), Default::default());
    let mut writer = wgpu::naga::back::hlsl::Writer::new(&mut text, &options, &pipeline);
    writer.write(module, info, None).unwrap().entry_point_names.iter().all(Result::is_ok)
}
