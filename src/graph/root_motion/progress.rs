//! What is left of a playing montage, read from its instance alone.

use glam::Vec3;

use super::warp::Warping;
use super::{RootMotion, Travel};
use crate::Placement;
use crate::graph::compiled::Graph;
use crate::graph::procedural::sized;
use crate::graph::time_range::TimeRange;
use crate::graph::{MontageInstance, State, words};

/// How far a playing montage has got, and what is left of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MontageProgress {
    /// Seconds into its clip.
    pub time: f32,
    /// Seconds until it ends, at its own speed and with no time scale. Infinite if it loops or holds
    /// until something ends it.
    pub time_left: f32,
    /// The root motion from now until it ends, if it alone moves the character. For one that warps,
    /// that leads to where its target is now. For one that loops for ever, it is the rest of this loop.
    pub travel_left: RootMotion,
}

impl MontageProgress {
    /// `instance` is one of the state's, and is playing.
    pub(crate) fn of(
        graph: &Graph,
        state: State,
        placement: &Placement,
        mut instance: MontageInstance,
    ) -> Self {
        let sleep = &state.header.sleep;
        if sleep.nodes_at != state.now {
            instance.catch_up(graph, state.now.since(sleep.nodes_at).scaled(sleep.time_scale));
        }
        let (timeline, left) = (instance.variant(graph).timeline, instance.range_left(graph));
        let travel = match Warping::of(graph, &instance).zip(left) {
            Some((warping, left)) => {
                let word = instance.warp_word(graph);
                let mut moved = word.map_or(Vec3::ZERO, |word| words::read(state.words, word));
                let scope = state.header.scope(state.words, placement);
                warping.travel(
                    left,
                    left,
                    &scope,
                    sized(graph, state.header, placement),
                    &mut moved,
                )
            }
            None => {
                let to = if instance.speed < 0.0 { 0.0 } else { graph.timeline(timeline).duration };
                Travel::over(
                    graph,
                    timeline,
                    left.unwrap_or(TimeRange { to, ..TimeRange::at(instance.time) }),
                )
            }
        };
        let size = graph.variants[usize::from(state.header.variant)].scale;
        Self {
            time: instance.time as f32,
            time_left: instance.until_end(graph),
            travel_left: Travel {
                offset: travel.offset * size,
                rise: travel.rise * size,
                ..travel
            }
            .into(),
        }
    }
}
