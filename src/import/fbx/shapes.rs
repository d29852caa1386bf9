//! Blend shapes become morph targets.
//!
//! A blend channel has one weight, and one shape or several: in-betweens show fully at weights on
//! the way to the last. Each shape gets a morph target, whose weight follows from the channel's.

use std::collections::HashMap;

use glam::Vec3;

use super::vector;
use crate::asset::{Interpolation, MorphTarget, Track, Values, within_limit};
use crate::import::budget::Budget;
use crate::limits;

/// A blend channel of the mesh under one node.
pub(super) struct Channel {
    /// ufbx's number for the channel.
    pub element: u32,
    node: usize,
    /// The channel's weight at which each morph target shows fully, rising. One is 0, for no shape.
    stops: Vec<(f32, Option<usize>)>,
}

impl Channel {
    /// The weight of the morph target at `stop` when the channel has `weight`.
    fn share(&self, stop: usize, weight: f32) -> f32 {
        // Past either end, the nearest two stops go on in a straight line.
        let next =
            self.stops.partition_point(|stop| stop.0 <= weight).clamp(1, self.stops.len() - 1);
        let (from, to) = (self.stops[next - 1].0, self.stops[next].0);
        let fraction = if to > from { (weight - from) / (to - from) } else { 1.0 };
        f32::from(stop == next) * fraction + f32::from(stop + 1 == next) * (1.0 - fraction)
    }

    /// A track for each morph target, given the channel's weight at each time.
    pub fn tracks(&self, keys: &[(f32, f32)], budget: &Budget) -> Result<Vec<Track>, String> {
        let keys = self.with_keys_at_stops(keys, budget)?;
        let times: Vec<f32> = keys.iter().map(|key| key.0).collect();
        let track = |(stop, target): (usize, usize)| {
            let weights = keys.iter().map(|key| self.share(stop, key.1)).collect();
            let values = Values::Morph(target, weights);
            budget.keep(Track::new(self.node, Interpolation::Linear, times.clone(), values))
        };
        let targets = self.stops.iter().enumerate().filter_map(|(at, stop)| Some((at, stop.1?)));
        targets.map(track).collect()
    }

    /// The targets' weights have a corner wherever the channel's passes an inner stop.
    fn with_keys_at_stops(
        &self,
        keys: &[(f32, f32)],
        budget: &Budget,
    ) -> Result<Vec<(f32, f32)>, String> {
        let inner = &self.stops[1..self.stops.len() - 1];
        budget.spend(keys.len() * inner.len(), size_of::<(f32, f32)>())?;
        let mut all = keys.to_vec();
        for (&(start, from), &(end, to)) in keys.iter().zip(keys.iter().skip(1)) {
            let passed = inner.iter().filter(|stop| from.min(to) < stop.0 && stop.0 < from.max(to));
            let time = |weight: f32| start + (end - start) * (weight - from) / (to - from);
            all.extend(passed.map(|stop| (time(stop.0), stop.0)));
        }
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(all)
    }
}

/// The blend shapes of the mesh under one node.
pub(super) struct Shapes<'a> {
    pub channels: Vec<Channel>,
    /// One for each morph target.
    shapes: Vec<Shape<'a>>,
}

struct Shape<'a> {
    name: String,
    rest_weight: f32,
    source: &'a ufbx::BlendShape,
    /// For each control point that it moves, the index of its offset.
    offsets: HashMap<u32, usize>,
}

impl<'a> Shapes<'a> {
    pub fn new(mesh: &'a ufbx::Mesh, node: usize, budget: &Budget) -> Result<Self, String> {
        let mut found = Self { channels: Vec::new(), shapes: Vec::new() };
        for deformer in &mesh.blend_deformers {
            for channel in (&deformer.channels).into_iter().filter(|own| !own.keyframes.is_empty())
            {
                // Maya puts the deformer's name before the channel's.
                let name: &str = &channel.element.name;
                let bare = name.strip_prefix(&*deformer.element.name);
                let name = bare.and_then(|bare| bare.strip_prefix('.')).unwrap_or(name);
                found.add(channel, name, node, budget)?;
            }
        }
        Ok(found)
    }

    fn add(
        &mut self,
        source: &'a ufbx::BlendChannel,
        name: &str,
        node: usize,
        budget: &Budget,
    ) -> Result<(), String> {
        let first = self.shapes.len();
        within_limit("morph targets", first + source.keyframes.len(), limits::MORPH_TARGETS)?;
        let mut stops = vec![(0.0, None)];
        for (number, key) in source.keyframes.iter().enumerate() {
            let is_last = number + 1 == source.keyframes.len();
            let percent = (key.target_weight * 100.0).round();
            budget.spend(key.shape.offset_vertices.len() + name.len(), 32)?;
            stops.push((key.target_weight as f32, Some(first + number)));
            self.shapes.push(Shape {
                name: if is_last { name.to_owned() } else { format!("{name} ({percent}%)") },
                rest_weight: key.effective_weight as f32,
                source: &key.shape,
                offsets: key.shape.offset_vertices.iter().copied().zip(0..).collect(),
            });
        }
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.channels.push(Channel { element: source.element.element_id, node, stops });
        Ok(())
    }

    /// The morph targets of the vertices that lie at these control points.
    pub fn targets(&self, points: &[u32], budget: &Budget) -> Result<Vec<MorphTarget>, String> {
        let target = |shape: &Shape| {
            budget.spend(1, size_of::<MorphTarget>() + shape.name.len())?;
            budget.spend(points.len(), 2 * size_of::<Vec3>())?;
            Ok(MorphTarget {
                name: shape.name.clone(),
                rest_weight: shape.rest_weight,
                positions: shape.at_points(&shape.source.position_offsets, points),
                normals: shape.at_points(&shape.source.normal_offsets, points),
            })
        };
        self.shapes.iter().map(target).collect()
    }
}

impl Shape<'_> {
    /// One of `offsets` for each point, or none if it moves none of them.
    fn at_points(&self, offsets: &[ufbx::Vec3], points: &[u32]) -> Vec<Vec3> {
        let offset = |point: &u32| {
            let index = *self.offsets.get(point)?;
            let weight = self.source.offset_weights.get(index).map_or(1.0, |&own| own as f32);
            Some(vector(*offsets.get(index)?) * weight)
        };
        let all: Vec<Vec3> = points.iter().map(|point| offset(point).unwrap_or_default()).collect();
        if all.iter().all(|&offset| offset == Vec3::ZERO) { Vec::new() } else { all }
    }
}
