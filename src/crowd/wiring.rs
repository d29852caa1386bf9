//! How weight flows through a character's graph, for debuggers. Like a trace, it is read from the
//! character's state when it is asked for, so nothing is recorded and nothing is spent until then.

use glam::Vec2;

use super::library::NameKind;
use super::{Character, Kind, Library, Mask};
use crate::Result;
use crate::graph::compiled::Graph;
use crate::graph::nodes::{BlendSpaceNode, Node, NodeId};
use crate::graph::{Seen, Site, visit};

/// The running connections of one character's graph. [`Trace`](super::Trace) has the rest: its
/// states, clips, requests and variables.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Wiring<'a> {
    /// Every layer of a running stack, and each state, case or stance that has weight. Each comes
    /// before those inside it.
    pub wires: Vec<Wire<'a>>,
    /// The samples that have weight in each running blend space.
    pub samples: Vec<WiredSample<'a>>,
}

/// One input of a running node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Wire<'a> {
    /// The node, or `""` for the top stack of layers. A linked pose is `"@name"`.
    pub node: &'a str,
    /// How many nodes that one is inside.
    pub depth: usize,
    /// Which of the node's inputs this is, in the blueprint's order.
    pub index: usize,
    /// The layer, state, case or stance.
    pub input: &'a str,
    /// The node, clip or slot that feeds it. May be empty.
    pub source: &'a str,
    /// Its weight within its node.
    pub share: f32,
    /// Its share times those of all the wires that it is inside.
    pub weight: f32,
    /// If it is being left, how much of its crossfade has passed, from 0 to 1.
    pub leaving: Option<f32>,
}

/// One sample of a running blend space.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WiredSample<'a> {
    /// The blend space.
    pub node: &'a str,
    /// The sample's clip.
    pub clip: &'a str,
    /// The sample's position, in the axes' own units. On an axis that wraps it is below the top end.
    pub at: Vec2,
    /// Its weight within the blend space.
    pub share: f32,
}

impl<'a> Character<'a> {
    /// Which connections of its graph make its pose, and how strongly.
    ///
    /// ```no_run
    /// # fn print(character: throng::Character) {
    /// for wire in character.wiring().wires {
    ///     println!("{}{} <- {} x{:.2}", "  ".repeat(wire.depth), wire.input, wire.source, wire.weight);
    /// }
    /// # }
    /// ```
    pub fn wiring(&self) -> Wiring<'a> {
        let (graph, symbols) = (&self.entry.graph, &self.entry.symbols);
        let name_of = |node: NodeId| symbols.name(graph.node_names[usize::from(node)]);
        let mut wiring = Wiring::default();
        let (mut layers_seen, mut share_left) = (Vec::new(), Vec::new());
        let mut see = |site: Site, seen: Seen<'a>| {
            let (node, depth) = (name_of(site.node), site.depth);
            // What is kept for each depth starts afresh with each node that is entered there.
            layers_seen.resize(depth + 1, 0);
            share_left.resize(depth + 1, 1.0_f32);
            let (index, input, source, share, leaving) = match seen {
                Seen::Layer(layer, share) => {
                    layers_seen[depth] += 1;
                    (layers_seen[depth] - 1, layer.name, layer.node, share, None)
                }
                Seen::Branch(switch, index, fade, _) => {
                    let branch = &switch.branches[usize::from(index)];
                    let share = fade.map_or(share_left[depth].max(0.0), |fade| fade.weight());
                    share_left[depth] -= share;
                    let leaving = fade.map(|fade| (fade.elapsed / fade.duration).min(1.0));
                    (index.into(), branch.name, branch.node, share, leaving)
                }
                Seen::Sample(timeline, sample) => {
                    if let Node::Space(space) = graph.node(site.node) {
                        let (clip, at) =
                            (symbols.name(timeline.name), place_of(space, sample.variant));
                        wiring.samples.push(WiredSample { node, clip, at, share: sample.weight });
                    }
                    return;
                }
                _ => return,
            };
            let (input, source, weight) = (symbols.name(input), name_of(source), site.weight);
            wiring.wires.push(Wire { node, depth, index, input, source, share, weight, leaving });
        };
        self.with_current_state(|state| visit(graph, state, &mut see));
        wiring
    }
}

impl Library {
    /// The triangles of a blend space, in its axes' own units. Those on the seam of an axis that
    /// wraps appear at both ends, and reach past them.
    ///
    /// There are none if the samples lie on a line, or if the kind runs no such blend space.
    pub fn triangles(&self, kind: Kind, blend_space: &str) -> Result<Vec<[Vec2; 3]>> {
        let entry = self.entry(kind)?;
        let Graph { nodes, node_names, .. } = &*entry.graph;
        let triangles = nodes.iter().zip(node_names).find_map(|(node, &name)| match node {
            Node::Space(space) if entry.symbols.name(name) == blend_space => {
                let triangles = space.simplices.triangles.iter();
                Some(
                    triangles
                        .map(|triangle| triangle.corners.map(|at| in_units(space, at)))
                        .collect(),
                )
            }
            _ => None,
        });
        Ok(triangles.unwrap_or_default())
    }

    /// A mask's weight at each joint of its kind's rig.
    pub fn mask_weights(&self, mask: Mask) -> Result<&[f32]> {
        let entry = self.entry(mask.0.kind)?;
        let index = usize::from(entry.resolve(mask.0, NameKind::Mask)?);
        Ok(entry.graph.asset.mask(entry.graph.masks[index].id))
    }
}

fn in_units(space: &BlendSpaceNode, mut normalised: Vec2) -> Vec2 {
    for (index, axis) in space.axes.iter().enumerate() {
        normalised[index] = axis.least + normalised[index] * axis.span;
    }
    normalised
}

/// Only the triangles and edges keep the samples' places, and they repeat them along an axis that wraps.
fn place_of(space: &BlendSpaceNode, sample: u8) -> Vec2 {
    let corners =
        space.simplices.triangles.iter().flat_map(|it| it.samples.into_iter().zip(it.corners));
    let ends = space.simplices.edges.iter().flat_map(|it| it.samples.into_iter().zip(it.ends));
    let mut at =
        corners.chain(ends).find(|corner| corner.0 == sample).map_or(Vec2::ZERO, |corner| corner.1);
    for (index, _) in space.axes.iter().enumerate().filter(|(_, axis)| axis.wraps) {
        at[index] = at[index].rem_euclid(1.0);
    }
    in_units(space, at)
}
