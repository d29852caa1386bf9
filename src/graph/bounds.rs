//! Spheres that hold a character in whatever pose it has, found without posing it.
//!
//! What the blueprint can do is measured once for each kind. What only some characters have at a
//! time is added for each: inertial offsets, overridden joints and the face.

use glam::{Vec3, Vec4};

use super::compiled::Graph;
use super::compiled::procedural::Action;
use super::nodes::{Node, NodeId};
use super::procedural::{self, Subject};
use crate::asset::{DEEPEST_SINK, Extent, Extents, JointId, most};
use crate::program::BlendMode;

/// Covers the error of stored clips, and rounding.
const SLACK: f32 = 1.01;
/// A larger radius has no finite square.
const LARGEST_RADIUS: f32 = 1e18;

/// What holds every pose of a kind's layers and steps. Lengths are in the model's units.
#[derive(Debug)]
pub(crate) struct KindBounds {
    /// With every additive layer at once, before any pelvis sinks.
    pub extents: Extents,
    /// The radius about the origin that holds the meshes in those extents.
    meshes: f32,
    /// What each unit of the face's morph reach adds to that.
    per_morph_reach: f32,
    /// How far planting the feet can move a pelvis.
    sink: f32,
    /// Whether that is straight down, as it is unless a step turns a joint above a pelvis.
    sinks_down: bool,
    /// The most that additive layers scale any joint in model space.
    added_scale: f32,
    has_overrides: bool,
}

impl Graph {
    #[inline]
    pub(crate) fn bounds(&self) -> &KindBounds {
        self.procedural.bounds.get_or_init(|| KindBounds::new(self))
    }
}

impl KindBounds {
    fn new(graph: &Graph) -> Self {
        let (asset, rig) = (&graph.asset, graph.asset.rig());
        let additives = additive_layers(graph, graph.root, &mut vec![None; graph.nodes.len()]);
        let limbs = graph.procedural.reaches().map(|reach| &reach.limb);
        let loose = limbs.filter(|limb| limb.is_loose);
        let extents = Extents::planted(asset, additives, loose.map(|limb| limb.joints));
        let plain = Extents::new(rig, &asset.ranges, 0);
        let added_scales = extents.0.iter().zip(&plain.0).map(|(all, own)| all.scale / own.scale);
        let longest_leg =
            |set| asset.legs_of(set).iter().map(|leg| extents.leg_length(leg)).fold(0.0, most);
        let is_above_pelvis = |joint| {
            asset.legs.iter().any(|set| set.pelvis != joint && rig.is_under(set.pelvis, joint))
        };
        let sinks_down = graph.procedural.steps.iter().all(|step| match &step.action {
            Action::Turn(turn) => !turn.joints.iter().any(|own| is_above_pelvis(own.joint)),
            Action::Reach(reach) => !reach.limb.joints.into_iter().any(is_above_pelvis),
            _ => true,
        });
        let morph_reach = asset.morph_reach[0] + asset.morph_reach[1] * additives as f32;
        Self {
            meshes: extents.of_meshes(&asset.bindings[0], &asset.hulls, morph_reach),
            per_morph_reach: extents.per_morph_reach(&asset.bindings[0], &asset.hulls),
            sink: DEEPEST_SINK * asset.legs.iter().map(longest_leg).sum::<f32>(),
            sinks_down: sinks_down && asset.legs.len() <= 1,
            added_scale: added_scales.fold(1.0, f32::max),
            has_overrides: graph.procedural.overrides().next().is_some(),
            extents,
        }
    }

    /// How far a character's inertial offsets and overrides take it beyond these bounds, as a
    /// distance to add and then a factor. None if it has neither.
    #[inline]
    fn overshoot(&self, subject: &Subject) -> Option<Extent> {
        let decaying = subject.offsets.map(|offsets| Extent {
            distance: offsets.overshoot.distance * self.added_scale,
            scale: offsets.overshoot.scale,
        });
        if !self.has_overrides {
            return decaying;
        }
        procedural::override_overshoot(subject, &self.extents, decaying)
    }

    /// The radius about the origin of what otherwise stays within `radius`.
    #[inline]
    fn grown(&self, radius: f32, overshoot: Option<Extent>) -> f32 {
        let Extent { distance, scale } = overshoot.unwrap_or_default();
        // A longer leg also lets the pelvis sink further.
        let distance = if self.sink > 0.0 { distance * (1.0 + DEEPEST_SINK) } else { distance };
        (radius + self.sink + distance) * scale
    }
}

/// The most additive layers that a node's pose can have on top of each other.
fn additive_layers(graph: &Graph, node: NodeId, known: &mut [Option<u32>]) -> u32 {
    if let Some(count) = known[usize::from(node)] {
        return count;
    }
    let mut inside = |child| additive_layers(graph, child, known);
    let count = match graph.node(node) {
        Node::Layers(layers) => (layers.iter())
            .map(|layer| inside(layer.node) + u32::from(layer.mode == BlendMode::Additive))
            .sum(),
        other => other.children().into_iter().map(inside).max().unwrap_or(0),
    };
    known[usize::from(node)] = Some(count);
    count
}

impl Subject<'_> {
    /// Whether `sees` accepts the radius of a sphere about its position that holds its meshes.
    #[inline]
    pub(crate) fn may_be_seen(&self, sees: impl Fn(f32) -> bool) -> bool {
        let (graph, bounds) = (self.graph, self.graph.bounds());
        let scale = procedural::sized(graph, self.state.header, self.placement).scale * SLACK;
        let overshoot = bounds.overshoot(self);
        // The NaN of an overflow becomes infinite.
        let sees = |radius| sees(most(0.0, bounds.grown(radius, overshoot) * scale));
        // The face is worked out only for a character that would be culled without it.
        sees(bounds.meshes)
            || (bounds.per_morph_reach > 0.0
                && sees(bounds.meshes + bounds.per_morph_reach * procedural::morph_reach(self)))
    }

    /// The radius of a sphere about its position that holds its meshes, in world units.
    #[inline]
    pub(crate) fn mesh_radius(&self) -> f32 {
        let bounds = self.graph.bounds();
        let scale = procedural::sized(self.graph, self.state.header, self.placement).scale * SLACK;
        let face = if bounds.per_morph_reach > 0.0 { procedural::morph_reach(self) } else { 0.0 };
        let radius = bounds.meshes + bounds.per_morph_reach * face;
        most(0.0, bounds.grown(radius, bounds.overshoot(self)) * scale).min(LARGEST_RADIUS)
    }

    /// How far from its position a `point` in the space of `joint` can be, in world units.
    pub(crate) fn furthest(&self, joint: JointId, point: Vec3) -> f32 {
        let bounds = self.graph.bounds();
        let scale = procedural::sized(self.graph, self.state.header, self.placement).scale * SLACK;
        let radius = bounds.extents.of_ball(joint, point, 0.0);
        most(0.0, bounds.grown(radius, bounds.overshoot(self)) * scale)
    }

    /// The finite center and radius, in world space, of a sphere that holds its hit capsules.
    #[inline]
    pub(crate) fn sphere_around_capsules(&self) -> Vec4 {
        let (bounds, radius) = (self.graph.bounds(), self.graph.capsules().radius);
        let drawn = procedural::drawn(self.graph, self.state, self.placement);
        let (drop, radius) = match bounds.overshoot(self) {
            // Lowering the sphere by half of the sink keeps it from growing upwards.
            None if bounds.sinks_down => (bounds.sink / 2.0, radius + bounds.sink / 2.0),
            overshoot => (0.0, bounds.grown(radius, overshoot)),
        };
        // A host's rotation is only nearly of unit length, and scales the model by its square.
        let stretch = 1.0 + 2.0 * (drawn.rotation.length_squared() - 1.0).max(0.0);
        let radius = radius * drawn.scale * SLACK * stretch;
        let drop = (drop * drawn.scale).min(LARGEST_RADIUS);
        let center = drawn.position - drawn.rotation * Vec3::Y * drop;
        let rounding = center.abs().max_element() * f32::EPSILON;
        center.extend((radius + rounding).min(LARGEST_RADIUS))
    }
}
