//! Measures characters, so that any model can be stood on the ground and framed.

use std::sync::Arc;

use throng::asset::Asset;
use throng::glam::Vec3;
use throng::program::{Frame, HeightField, Instance, Outputs, Program};
use throng::{Bounds, Placement, cpu};

use crate::failure::Outcome;

/// Diagonals that are believable in metres. A model of any other size is in some other unit.
const METRE_DIAGONALS: std::ops::Range<f32> = 0.7..40.0;
const USUAL_DIAGONAL: f32 = 2.5;

/// A model's size, and the scale and height that stand it on the ground of a world in metres.
#[derive(Clone, Copy)]
pub struct ModelBounds {
    scale: f32,
    /// From the ground up to the model's origin.
    lift: f32,
    /// At rest, once scaled.
    pub size: Vec3,
}

impl ModelBounds {
    pub fn of(asset: &Arc<Asset>) -> Outcome<Self> {
        let (mut program, mut frame) = (Program::new(), Frame::new());
        let mut pose = program.begin(asset);
        pose.rest();
        pose.finish()?;
        frame.begin(std::slice::from_ref(asset), 1)[0].push(&Instance::new(0, 0), &program)?;
        let Some(bounds) = shown_bounds(&frame)?.filter(|bounds| bounds.diagonal().is_normal())
        else {
            return Ok(Self { scale: 1.0, lift: 0.0, size: Vec3::ONE });
        };
        let diagonal = bounds.diagonal();
        let scale =
            if METRE_DIAGONALS.contains(&diagonal) { 1.0 } else { USUAL_DIAGONAL / diagonal };
        let size = (bounds.max - bounds.min) * scale;
        // A model whose origin is not at its feet would be half buried, or out of sight overhead.
        let buried = -bounds.min.y * scale;
        let stands = (-size.y..=size.y * 0.2).contains(&buried);
        Ok(Self { scale, lift: if stands { 0.0 } else { buried }, size })
    }

    /// `placement`, scaled and moved up or down to stand on the ground.
    pub fn stand(&self, placement: Placement, ground: &HeightField) -> Placement {
        let at = placement.position;
        let position = at.with_y(ground.height_at(at.x, at.z) + self.lift);
        Placement { position, scale: self.scale, ..placement }
    }
}

/// The world-space box around the vertices that a frame shows, if it shows any.
pub fn shown_bounds(frame: &Frame) -> Outcome<Option<Bounds>> {
    let mut evaluator = cpu::Evaluator::new();
    let poses = evaluator.evaluate(frame, Outputs::default().with_vertices())?;
    let (mut min, mut max) = (Vec3::MAX, Vec3::MIN);
    for (instance, pose) in frame.instances().zip(poses.iter()) {
        let meshes = frame.assets()[instance.asset].meshes().iter();
        let shown = meshes.filter(|mesh| instance.hidden_parts >> mesh.part & 1 == 0);
        let to_world = instance.placement.to_affine();
        for vertex in shown
            .flat_map(|mesh| &pose.vertices()[mesh.first_vertex..][..mesh.source.positions.len()])
        {
            let at = to_world.transform_point3(vertex.position);
            (min, max) = (min.min(at), max.max(at));
        }
    }
    Ok((min.x <= max.x).then_some(Bounds { min, max }))
}
