//! The tiling noise that the ground and the clouds are textured with.

use glam::Vec2;

/// The texture's width and height.
pub(super) const SIZE: u32 = 256;

/// RGBA texels: broad noise in red, fine noise in green, and the latter's slope in blue and alpha.
pub(super) fn texels() -> Vec<[u8; 4]> {
    let places = || (0..SIZE * SIZE).map(|i| (i % SIZE, i / SIZE));
    let fine: Vec<f32> = places().map(|at| octaves(at, &[16, 32, 64, 128], 0.9)).collect();
    let fine_at = |x: u32, y: u32| fine[(y % SIZE * SIZE + x % SIZE) as usize];
    places()
        .map(|(x, y)| {
            let broad = octaves((x, y), &[4, 8, 16, 32, 64], 0.55);
            let here = fine_at(x, y);
            let slope = Vec2::new(fine_at(x + 1, y), fine_at(x, y + 1)) - here;
            [broad, here, slope.x, slope.y].map(|value| (127.5 + value * 140.0) as u8)
        })
        .collect()
}

/// A sum of noise with these numbers of cells across the tile, each `gain` times the last.
fn octaves((x, y): (u32, u32), cells: &[u32], gain: f32) -> f32 {
    let at = (Vec2::new(x as f32, y as f32) + 0.5) / SIZE as f32;
    cells.iter().rev().fold(0.0, |sum, &cells| sum * gain + gradient_noise(at, cells))
}

/// Perlin's noise, repeating over the unit square.
fn gradient_noise(at: Vec2, cells: u32) -> f32 {
    let at = at * cells as f32;
    let within = at.fract();
    let ramp = |x: u32, y: u32| {
        let (column, row) = ((at.x as u32 + x) % cells, (at.y as u32 + y) % cells);
        let mut hash = (column + (row << 10) + (cells << 20)).wrapping_mul(0x9e37_79b1);
        hash = (hash ^ (hash >> 15)).wrapping_mul(0x85eb_ca6b);
        hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
        let gradient = Vec2::new((hash >> 24) as f32, (hash >> 16 & 255) as f32) / 127.5 - 1.0;
        gradient.dot(within - Vec2::new(x as f32, y as f32))
    };
    let ease = within * within * (3.0 - 2.0 * within);
    let row = |y| ramp(0, y) + (ramp(1, y) - ramp(0, y)) * ease.x;
    row(0) + (row(1) - row(0)) * ease.y
}
