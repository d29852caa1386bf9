//! Builds the far detail levels, which stand a few tetrahedra in for a mesh.
//!
//! Edge collapse shrinks a limb to nothing once the error is more than the limb is thick, so a far
//! crowd would thin out. Here the surface is cut into patches, and each becomes the tetrahedron of
//! its own vertices that covers about as many pixels. The vertices are skinned as usual.

use glam::Vec3;

use super::simplify::RestShape;

/// How far a patch's triangles may be from the one that it started from, in errors.
const PATCH_RADIUS: f32 = 1.25;
/// A patch with less area is left out, in errors squared. A convex shape's mean silhouette is a
/// quarter of its area (Cauchy), so this is an eighth of a pixel where the error is one pixel.
const LEAST_AREA: f32 = 0.5;
/// The most of its patch's area that a tetrahedron has. A mesh hides some of its own surface.
const LARGEST_SHARE: f32 = 0.5;
/// Bounds the time taken. A solid box as large as the model needs fewer at an eighth of its diagonal.
const MOST_PATCHES: usize = 256;
/// Rounds of k-means, which evens the patches out.
const ROUNDS: usize = 4;

struct Triangle {
    vertices: [u32; 3],
    center: Vec3,
    area: f32,
}

/// Triangles that stand in for `indices` where `error`, in model units, cannot show.
pub(super) fn build(shape: &RestShape, indices: &[u32], error: f32) -> Vec<u32> {
    let triangle = |&vertices: &[u32; 3]| Triangle {
        vertices,
        center: vertices.iter().map(|&vertex| shape.positions[vertex as usize]).sum::<Vec3>() / 3.0,
        area: shape.area(&vertices),
    };
    let triangles: Vec<Triangle> = indices.as_chunks().0.iter().map(triangle).collect();
    let mut centers = seeds(&triangles, error * PATCH_RADIUS);
    for _ in 0..ROUNDS {
        centers = patches(&triangles, &centers).iter().filter_map(|patch| center(patch)).collect();
    }
    let patches = patches(&triangles, &centers);
    let shown = patches.iter().filter(|patch| area(patch) >= LEAST_AREA * error * error);
    shown.filter_map(|patch| tetrahedron(shape, patch)).flatten().collect()
}

/// Points that every triangle is within `radius` of, by farthest-point sampling.
fn seeds(triangles: &[Triangle], radius: f32) -> Vec<Vec3> {
    let (mut seeds, mut gaps) = (Vec::new(), vec![f32::MAX; triangles.len()]);
    while let Some(farthest) = (0..gaps.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]))
        && gaps[farthest] > radius
        && seeds.len() < MOST_PATCHES
    {
        let seed = triangles[farthest].center;
        for (gap, triangle) in gaps.iter_mut().zip(triangles) {
            *gap = gap.min(triangle.center.distance(seed));
        }
        seeds.push(seed);
    }
    seeds
}

/// The triangles that are nearest to each of `centers`.
fn patches<'a>(triangles: &'a [Triangle], centers: &[Vec3]) -> Vec<Vec<&'a Triangle>> {
    let mut patches = vec![Vec::new(); centers.len()];
    for triangle in triangles {
        let gap = |&patch: &usize| centers[patch].distance_squared(triangle.center);
        if let Some(nearest) = (0..centers.len()).min_by(|a, b| gap(a).total_cmp(&gap(b))) {
            patches[nearest].push(triangle);
        }
    }
    patches
}

fn area(patch: &[&Triangle]) -> f32 {
    patch.iter().map(|triangle| triangle.area).sum()
}

fn center(patch: &[&Triangle]) -> Option<Vec3> {
    let weighted: Vec3 = patch.iter().map(|triangle| triangle.center * triangle.area).sum();
    Some(weighted / area(patch)).filter(|center| center.is_finite())
}

/// The faces of a large tetrahedron on a patch's vertices, wound to face outwards.
fn tetrahedron(shape: &RestShape, patch: &[&Triangle]) -> Option<[u32; 12]> {
    let (center, largest) = (center(patch)?, area(patch) * LARGEST_SHARE);
    let position = |vertex: u32| shape.positions[vertex as usize];
    let faces = |[a, b, c, d]: [u32; 4]| [a, c, b, a, b, d, b, c, d, c, a, d];
    let mut vertices: Vec<u32> = patch.iter().flat_map(|triangle| triangle.vertices).collect();
    vertices.sort_unstable();
    vertices.dedup();

    // It starts as the innermost triangle, and moves one corner at a time to come nearer to its size.
    let gap = |triangle: &&&Triangle| triangle.center.distance_squared(center);
    let [a, b, c] = patch.iter().min_by(|a, b| gap(a).total_cmp(&gap(b)))?.vertices;
    let mut corners = [a, b, c, a];
    for corner in (0..4).rev().cycle().take(12) {
        let misfit = |&vertex: &u32| {
            let mut moved = corners;
            moved[corner] = vertex;
            (shape.area(&faces(moved)) - largest).abs()
        };
        let misfits = vertices.iter().map(|vertex| (misfit(vertex), *vertex));
        corners[corner] = misfits.min_by(|a, b| a.0.total_cmp(&b.0))?.1;
    }
    let [a, b, c, d] = corners.map(position);
    if (b - a).cross(c - a).dot(d - a) < 0.0 {
        corners.swap(0, 1);
    }
    Some(faces(corners))
}
