
// A host's shader finds matrices in the palette buffer.
fn throng_private_matrix(index: u32) -> mat3x4<f32> {
    return throng_palettes[index];
}
