//! Builds a mesh's detail levels (LODs), which are index lists over the full mesh's vertices.

use super::simplify::{RestShape, workspace};
use super::{morph_locks, proxy};
use crate::asset::Asset;

pub(crate) const LEVELS: usize = 7;
/// The error of each level after the first, as a share of the model's diagonal.
pub(crate) const ERRORS: [f32; LEVELS - 1] =
    [1.0 / 400.0, 1.0 / 160.0, 1.0 / 70.0, 1.0 / 30.0, 1.0 / 8.0, 1.0 / 4.0];
/// From this level on a character is a few pixels tall, and the error is more than a limb is thick.
const FIRST_FAR_LEVEL: usize = 5;

/// The triangles of each level, starting with all of `indices`, in vertex cache order.
pub(super) fn build(asset: &Asset, shape: &RestShape, indices: &[u32]) -> [Vec<u32>; LEVELS] {
    let can_simplify =
        asset.diagonal().is_normal() && indices.iter().all(|&vertex| shape.has_shape(vertex));
    if !can_simplify {
        let ordered = in_cache_order(asset, indices);
        return std::array::from_fn(|_| ordered.clone());
    }
    let errors = ERRORS.map(|share| share * asset.diagonal());
    let locks = morph_locks::find(shape, indices, errors);
    let mut levels = vec![indices.to_vec()];
    for (error, locked) in errors.into_iter().zip(&locks) {
        let previous = &levels[levels.len() - 1];
        levels.push(if levels.len() < FIRST_FAR_LEVEL {
            shape.simplify(indices, error, locked)
        } else if locked.is_empty() {
            // The first simplified level has the same shape, and far fewer triangles to go through.
            let proxy = proxy::build(shape, &levels[1], error);
            if proxy.len() < previous.len() { proxy } else { previous.clone() }
        } else {
            // A proxy knows only the rest shape, and a morph target changes that by too much.
            previous.clone()
        });
    }
    std::array::from_fn(|level| in_cache_order(asset, &levels[level]))
}

/// Orders each mesh's triangles for the vertex cache. The meshes keep their own order, so that a
/// decal still covers the surface that it lies in.
fn in_cache_order(asset: &Asset, indices: &[u32]) -> Vec<u32> {
    let mesh_of = |triangle: &[u32; 3]| {
        asset.meshes().partition_point(|mesh| mesh.first_vertex <= triangle[0] as usize)
    };
    let mut triangles = indices.as_chunks::<3>().0.to_vec();
    triangles.sort_by_cached_key(mesh_of);
    for run in triangles.chunk_by_mut(|a, b| mesh_of(a) == mesh_of(b)) {
        // The optimiser's time grows with the highest index, so indices count from the lowest.
        let run = run.as_flattened_mut();
        let lowest = run.iter().copied().min().unwrap_or(0);
        run.iter_mut().for_each(|index| *index -= lowest);
        let vertices = run.iter().max().map_or(0, |&highest| highest as usize + 1);
        // A failure leaves the triangles in their own order, which draws the same.
        if let Ok(ordered) =
            meshoptimizer_rs::optimize_vertex_cache(run, vertices, &mut workspace())
        {
            run.copy_from_slice(&ordered);
        }
        run.iter_mut().for_each(|index| *index += lowest);
    }
    triangles.into_flattened()
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::Transform;
    use crate::asset::{AssetBuilder, Mesh, Model, MorphTarget, Node};

    const SIDE: u32 = 41;

    fn grid(point: impl Fn(f32, f32) -> Vec3) -> Vec<Vec3> {
        (0..SIDE * SIDE).map(|i| point((i % SIDE) as f32, (i / SIDE) as f32)).collect()
    }

    fn ripples() -> Vec<Vec3> {
        grid(|x, z| Vec3::new(x, (x * 0.3).sin() * (z * 0.3).sin() * 3.0, z))
    }

    /// The levels of a sheet of 3,200 triangles, under a node at `scale`.
    fn sheet(positions: Vec<Vec3>, morphs: &[Vec<Vec3>], scale: f32) -> [Vec<u32>; LEVELS] {
        let cells = (0..40 * SIDE).filter(|cell| cell % SIDE < 40);
        let indices: Vec<u32> =
            cells.flat_map(|at| [0, 41, 1, 1, 41, 42].map(|step| at + step)).collect();
        let target = |positions: &Vec<Vec3>| MorphTarget {
            positions: positions.clone(),
            ..Default::default()
        };
        let morph_targets = morphs.iter().map(target).collect();
        let rest = Transform { scale: Vec3::splat(scale), ..Transform::IDENTITY };
        let model = Model {
            nodes: vec![Node::new("", None, rest)],
            meshes: vec![Mesh {
                positions,
                indices: indices.clone(),
                morph_targets,
                ..Mesh::default()
            }],
            ..Model::default()
        };
        let asset = AssetBuilder::new(model).unwrap().build().unwrap();
        build(&asset, &RestShape::new(&asset, &[Vec3::ONE; 41 * 41]), &indices)
    }

    fn triangles(scale: f32) -> [usize; LEVELS] {
        sheet(ripples(), &[], scale).map(|level| level.len() / 3)
    }

    #[test]
    fn each_level_has_fewer_triangles_whatever_the_units() {
        for counts in [1.0, 0.01, 100.0].map(triangles) {
            let near = &counts[..FIRST_FAR_LEVEL];
            assert!(counts[0] == 3200 && near.is_sorted_by(|a, b| a > b), "{counts:?}");
            assert!(counts.is_sorted_by(|a, b| a >= b), "{counts:?}");
            assert!((1..200).contains(&counts[LEVELS - 1]), "{counts:?}");
        }
    }

    #[test]
    fn a_mesh_that_is_scaled_to_nothing_at_rest_is_kept_whole() {
        assert_eq!(triangles(0.0), [3200; LEVELS]);
    }

    #[test]
    fn triangles_are_ordered_for_the_vertex_cache() {
        // Row by row, a cache of 16 transforms each vertex twice: once for each triangle.
        let [full, ..] = sheet(ripples(), &[], 1.0);
        assert!(meshopt::analyze_vertex_cache(&full, 41 * 41, 16, 0, 0).acmr < 0.75);
    }

    #[test]
    fn a_flat_sheet_keeps_the_spike_that_a_morph_raises_and_little_else() {
        let spike = |height: f32| grid(|x, z| Vec3::Y * height * f32::from(x == 9.0 && z == 20.0));
        let tip = 20 * SIDE + 9;
        let levels = sheet(grid(|x, z| Vec3::new(x, 0.0, z)), &[spike(20.0), spike(-20.0)], 1.0);
        for level in &levels[1..] {
            let around = level.chunks(3).filter(|triangle| triangle.contains(&tip)).flatten();
            let mut around: Vec<u32> = around.map(|vertex| vertex.abs_diff(tip)).collect();
            around.sort_unstable();
            around.dedup();
            assert_eq!(around, [0, 1, 40, 41], "only its own neighbours may join the tip");
            assert!(level.len() / 3 < 100, "{}", level.len() / 3);
        }
    }
}
