//! Makes sure that a character's program always fits the limits of one.

use std::iter::Sum;
use std::ops::Add;

use super::Compiler;
use crate::asset::Space;
use crate::graph::compiled::procedural::{Action, Procedural};
use crate::graph::nodes::{Driver, Exits, Node, NodeId, Switch, TransitionBlend};
use crate::graph::winding::MOST_ARCS;
use crate::limits;

/// The most that something adds to a program: its mesh-space blends and steps, and then its words.
#[derive(Clone, Copy, Default)]
struct Size([usize; 2]);

const LIMITS: [usize; 2] = [limits::PROGRAM_STEPS, limits::PROGRAM_WORDS];
const NAMES: [&str; 2] = ["mesh-space blends and steps", "words of program"];

/// A blend, with a copy of the pose below and the blend of that.
const BLEND: Size = Size([0, 6]);
const ONE_SAMPLE: Size = Size([0, 5]);
const THREE_SAMPLES: Size = Size([0, 11]);
const MESH_SPACE: Size = Size([1, 0]);
const OVERRIDE: Size = Size([1, 12]);
const CARRIER: Size = Size([0, 9]);

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([0, 1].map(|part| self.0[part] + other.0[part]))
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Self::add)
    }
}

impl Size {
    fn max(self, other: Self) -> Self {
        Self([0, 1].map(|part| self.0[part].max(other.0[part])))
    }

    fn min(self, other: Self) -> Self {
        Self([0, 1].map(|part| self.0[part].min(other.0[part])))
    }

    fn times(self, count: usize) -> Self {
        Self(self.0.map(|part| part * count))
    }
}

/// What a node adds to a program.
#[derive(Clone, Copy, Default)]
struct NodeSize {
    /// With nothing fading out.
    settled: Size,
    /// What the first pose or montage to fade out adds to that.
    first_fade: Size,
    /// What each one after it adds.
    later_fade: Size,
}

impl Compiler<'_> {
    /// Refuses a graph whose program can overflow with one crossfade or none. Otherwise returns how
    /// many of `max_blends` always fit, so that any more wait.
    pub(super) fn blends_that_fit(
        &mut self,
        root: NodeId,
        procedural: &Procedural,
        max_blends: u16,
    ) -> u16 {
        // Children are compiled before their parents.
        let mut sizes: Vec<NodeSize> = Vec::with_capacity(self.nodes.all.len());
        for node in &self.nodes.all {
            sizes.push(node_size(node, &sizes));
        }
        let NodeSize { settled, first_fade, later_fade } = sizes[usize::from(root)];
        let morphs = Size([0, 1 + 2 * self.asset.morph_targets().len()]);
        let with_one_fade = settled + first_fade + steps_size(procedural) + morphs + BLEND;
        let mut fit = usize::from(max_blends);
        for part in 0..LIMITS.len() {
            let (needed, limit, name) = (with_one_fade.0[part], LIMITS[part], NAMES[part]);
            if needed > limit {
                let cause = format!("a pose can need {needed} {name}, over the limit of {limit}");
                self.report.error(
                    "layers",
                    cause,
                    "use fewer layers at once, or fewer in mesh space",
                );
                break;
            }
            let spare = (limit - needed).saturating_sub(OVERRIDE.0[part] * MOST_ARCS);
            fit = fit.min(spare.checked_div(later_fade.0[part]).map_or(fit, |more| more + 1));
        }
        if fit < usize::from(max_blends) {
            let cause =
                format!("a program has room for only {fit} of its largest fades, so any more wait");
            self.report.warn("settings.max_blends", cause, format!("set it to {fit}"));
        }
        fit as u16
    }
}

fn node_size(node: &Node, sizes: &[NodeSize]) -> NodeSize {
    let of = |id: NodeId| sizes[usize::from(id)];
    let fades_of_children =
        node.children().into_iter().map(of).fold(NodeSize::default(), |all, own| NodeSize {
            first_fade: all.first_fade.max(own.first_fade),
            later_fade: all.later_fade.max(own.later_fade),
            ..all
        });
    match node {
        Node::Empty => NodeSize::default(),
        Node::Clip(_) => NodeSize { settled: ONE_SAMPLE, ..NodeSize::default() },
        Node::Space(_) => NodeSize { settled: THREE_SAMPLES, ..NodeSize::default() },
        // A montage that is stopped fades out without waiting for room.
        Node::Slot(_) => {
            let montage = ONE_SAMPLE + BLEND;
            NodeSize { settled: montage.times(2), first_fade: montage, later_fade: montage }
        }
        Node::Layers(layers) => {
            let sizes = layers.iter().map(|layer| {
                let space = if layer.space == Space::Mesh { MESH_SPACE } else { Size::default() };
                of(layer.node).settled + BLEND + space
            });
            NodeSize { settled: sizes.sum(), ..fades_of_children }
        }
        Node::Switch(switch) => {
            let branches = switch.branches.iter().map(|branch| of(branch.node).settled + BLEND);
            let (largest, second) =
                branches.fold(Default::default(), |(largest, second): (Size, Size), own| {
                    (largest.max(own), second.max(largest.min(own)))
                });
            let (fades, restarts) = changes(switch);
            let first = if restarts { largest } else { second };
            let [first, later] = [first, largest].map(|size| size.times(fades.into()));
            NodeSize {
                settled: largest,
                first_fade: fades_of_children.first_fade.max(first),
                later_fade: fades_of_children.later_fade.max(later),
            }
        }
    }
}

/// Whether a switch can crossfade at all, and whether from a branch to itself.
fn changes(switch: &Switch) -> (bool, bool) {
    // A change with no crossfade of its own takes that of the clip that it leads to.
    let fades = |change: &TransitionBlend| change.crossfade.is_none_or(|seconds| seconds > 0.0);
    match &switch.driver {
        Driver::Choice(_, change) => (fades(change), change.restart),
        Driver::Machine(machine) => {
            let leads_back = |(state, exits): (usize, &Exits)| {
                exits
                    .own
                    .iter()
                    .any(|&exit| usize::from(machine.transitions[usize::from(exit)].to) == state)
            };
            let restarts = machine.transitions.iter().any(|own| own.change.restart)
                || machine.exits.iter().enumerate().any(leads_back);
            (machine.transitions.iter().any(|own| fades(&own.change)), restarts)
        }
    }
}

fn steps_size(procedural: &Procedural) -> Size {
    let steps = procedural.steps.iter().map(|step| match &step.action {
        Action::Legs(legs) => Size([1, 5 + 8 * legs.feet.len()]),
        Action::Turn(turn) => Size([1, 1 + 5 * turn.joints.len()]),
        Action::Reach(_) => Size([1, 20]),
        Action::Override(overrides) => (OVERRIDE + CARRIER).times(overrides.joints.len()),
    });
    steps.sum::<Size>() + Size([0, 4])
}
