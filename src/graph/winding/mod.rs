//! Keeps a blend going the way round that it began with.
//!
//! Evaluators blend rotations along the shorter arc. When two poses pass half a turn apart, as when
//! a spin fades out, that arc changes sides and the joint would snap. So the few [`joints`] that can
//! wind so far are also blended here, while clips that can oppose them are mixed. Once such a blend
//! has passed half a turn, an override after it gives the joint its rotation by the longer way.

mod joints;

use std::f32::consts::{PI, TAU};

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3, Vec4};

use joints::{MOST_JOINTS, Spread};

use super::active::ActivePlayer;
use super::compiled::Graph;
use super::emit::{Below, Playhead, PoseStack, emit};
use super::state::State;
use crate::asset::cooked::MeasuredWinding;
use crate::asset::{Asset, JointId, Space};
use crate::math::{nlerp, rotation_about};
use crate::program::{Blend, BlendMode, ProgramBuilder};
use crate::{Transform, limits};

/// How many blends of single joints a character follows at once.
pub(crate) const MOST_ARCS: usize = 4;
/// A blend is followed once its two rotations are 60 degrees apart. This is their dot product.
const FOLLOWED_BELOW: f32 = 0.866;
/// Two updates see the same blend if its relative rotation has changed by under 120 degrees.
const SAME_BLEND: f32 = 0.5;
/// A blend that never ends is let go after this many radians, or its end would unwind them all.
const LONGEST_ARC: f32 = 8.0 * TAU;

#[derive(Debug)]
pub(crate) struct Winding {
    joints: joints::WindingJoints,
}

/// The way from the lower pose of a blend to the upper, at one joint.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BlendArc {
    /// The upper rotation in the lower's space, by the shorter arc. Zero if the record is unused.
    pub relative: [f32; 4],
    /// What it passed half a turn about. Zero until it has.
    pub axis: Vec3,
    /// Radians about that, running on past a full turn.
    pub angle: f32,
    pub joint: u32,
}

/// The used records come first.
pub(crate) type Arcs = [BlendArc; MOST_ARCS];

impl BlendArc {
    pub fn is_used(&self) -> bool {
        self.relative != [0.0; 4]
    }

    fn has_passed_half_a_turn(&self) -> bool {
        self.axis != Vec3::ZERO
    }

    /// The same arc once the relative rotation has moved on to `relative`.
    fn moved_to(self, relative: Quat) -> Self {
        let changed_sides = relative.dot(Quat::from_array(self.relative)) < 0.0;
        let (axis, before) = match self.has_passed_half_a_turn() {
            true => (self.axis, self.angle),
            false if changed_sides => (-relative.xyz().normalize_or_zero(), PI),
            false => return Self { relative: relative.to_array(), ..self },
        };
        let twist = 2.0 * libm::atan2f(relative.xyz().dot(axis), relative.w);
        let angle = twist + TAU * ((before - twist) / TAU).round();
        let axis = if angle.abs() < LONGEST_ARC { axis } else { Vec3::ZERO };
        Self { relative: relative.to_array(), axis, angle, ..self }
    }

    /// The rotation `weight` of the way along it.
    fn part(&self, weight: f32) -> Quat {
        let swing = rotation_about(self.axis, -self.angle) * Quat::from_array(self.relative);
        // At half a turn this is how far nlerp gets, so taking over from it makes no jump.
        let share = 2.0 * libm::atan2f(weight, 1.0 - weight) / PI;
        rotation_about(self.axis, self.angle * share) * nlerp(Quat::IDENTITY, swing, weight)
    }

    /// How much would be lost by forgetting it.
    fn importance(&self) -> f32 {
        match self.is_used() {
            true => 2.0 - self.relative[3] + f32::from(self.has_passed_half_a_turn()),
            false => 0.0,
        }
    }
}

impl Winding {
    /// None for a kind whose clips cannot wind any joint so far.
    pub fn new(asset: &Asset) -> Option<Self> {
        Some(Self { joints: joints::WindingJoints::find(asset)? })
    }

    /// What [`new`](Self::new) found, for a cooked file. With no joints, it found none.
    pub fn measured(winding: Option<&Self>) -> MeasuredWinding {
        winding.map(|own| own.joints.measured()).unwrap_or_default()
    }

    /// Undoes [`measured`](Self::measured), for the same rig and clips.
    pub fn of_measured(measured: &MeasuredWinding) -> Option<Self> {
        (!measured.0.is_empty())
            .then(|| Self { joints: joints::WindingJoints::of_measured(measured) })
    }

    /// The bits of the joints that two of `players` may hold half a turn apart, if any is fading.
    #[inline]
    fn opposed(&self, asset: &Asset, players: &[ActivePlayer]) -> u8 {
        let poses = &self.joints.poses;
        let visible = players.iter().filter(|player| player.blend.shows != 0);
        let spread = |player: &ActivePlayer| {
            let clips = player.samples().iter().map(|own| poses[own.clip().index()]);
            clips.fold(Spread::default(), Spread::union)
        };
        let rest = poses[poses.len() - 1];
        let all = visible.clone().map(spread).fold(rest, Spread::union);
        if all.opposed_to(all) == 0 || visible.clone().all(|player| player.blend.weight >= 1.0) {
            return 0;
        }
        let (mut earlier, mut opposed) = (Spread::default(), 0);
        let (mut total, mut is_partial) = (0.0, false);
        for player in visible.filter(|own| asset.own_clip(own.lead().clip()).additive().is_none()) {
            let own = spread(player);
            opposed |= own.opposed_to(earlier);
            earlier = earlier.union(own);
            total += player.blend.weight;
            is_partial |= player.blend.weight < 1.0;
        }
        if total < 0.999 {
            opposed |= earlier.opposed_to(rest);
        }
        if is_partial { opposed } else { 0 }
    }

    /// Moves a character's arcs on, after an update that left `state`. None if it can have none now,
    /// and otherwise they need the next update too.
    #[inline]
    pub(super) fn follow(
        &self,
        graph: &Graph,
        players: &[ActivePlayer],
        state: State,
        before: Option<Arcs>,
    ) -> Option<Arcs> {
        let opposed = self.opposed(&graph.asset, players);
        (opposed != 0)
            .then(|| self.blend(graph, state, opposed, before.unwrap_or(Arcs::zeroed()), None))
    }

    /// Blends the joints with these bits, and returns their arcs. It also writes `pose`, if given.
    #[cold]
    fn blend(
        &self,
        graph: &Graph,
        state: State,
        bits: u8,
        before: Arcs,
        pose: Option<&mut ProgramBuilder>,
    ) -> Arcs {
        let mut joints = [None; MOST_JOINTS];
        for (bit, &joint) in self.joints.joints.iter().enumerate() {
            joints[bit] = (bits >> bit & 1 == 1).then_some(joint);
        }
        let stack = [[None; MOST_JOINTS]; limits::POSE_STACK + 2];
        let (asset, after) = (&*graph.asset, Arcs::zeroed());
        let mut blender = JointBlender { asset, joints, stack, depth: 0, before, after, pose };
        emit(graph, state, &mut blender);
        blender.after
    }
}

/// Like [`emit`], with an override after each blend that has passed half a turn.
#[inline(always)]
pub(super) fn emit_unwound(graph: &Graph, state: State, pose: &mut ProgramBuilder) {
    match graph.procedural.winding.as_ref().filter(|_| state.header.arcs > 0) {
        None => emit(graph, state, pose),
        Some(winding) => emit_with_arcs(winding, graph, state, pose),
    }
}

#[cold]
fn emit_with_arcs(winding: &Winding, graph: &Graph, state: State, pose: &mut ProgramBuilder) {
    let arcs = state.header.arcs_in(state.nodes);
    let has_arc = |joint: &JointId| arcs.iter().any(|arc| arc.joint == u32::from(joint.0));
    let joints = winding.joints.joints.iter().enumerate();
    let bits = joints.fold(0, |bits, (bit, joint)| bits | u8::from(has_arc(joint)) << bit);
    winding.blend(graph, state, bits, arcs, Some(pose));
}

/// Evaluates a few joints as a program is written.
struct JointBlender<'a, 'p> {
    asset: &'a Asset,
    joints: [Option<JointId>; MOST_JOINTS],
    /// Each joint's local transform in each pose. None once a mesh-space blend has changed it.
    stack: [[Option<Transform>; MOST_JOINTS]; limits::POSE_STACK + 2],
    depth: usize,
    /// The last update's arcs that no blend has claimed yet.
    before: Arcs,
    after: Arcs,
    pose: Option<&'a mut ProgramBuilder<'p>>,
}

impl JointBlender<'_, '_> {
    fn push(&mut self, local: impl Fn(usize, JointId) -> Option<Transform>) {
        let pose = std::array::from_fn(|index| local(index, self.joints[index]?));
        self.stack[self.depth] = pose;
        self.depth += 1;
    }

    /// An override blend of one joint, by a `weight` between 0 and 1.
    fn cover(
        &mut self,
        joint: JointId,
        lower: Transform,
        upper: Transform,
        weight: f32,
    ) -> Transform {
        let relative = (lower.rotation.conjugate() * upper.rotation).normalize();
        let relative = if relative.w < 0.0 { -relative } else { relative };
        let arc = self.claim(joint, relative);
        if relative.w < FOLLOWED_BELOW || arc.has_passed_half_a_turn() {
            let least =
                self.after.iter_mut().min_by(|a, b| a.importance().total_cmp(&b.importance()));
            if let Some(least) = least.filter(|least| least.importance() < arc.importance()) {
                *least = arc;
            }
        }
        let mut blended = lower.lerp(upper, weight);
        if arc.has_passed_half_a_turn() {
            blended.rotation = (lower.rotation * arc.part(weight)).normalize();
            if let Some(pose) = &mut self.pose {
                pose.override_joint(joint, blended, Space::Local, 1.0);
            }
        }
        blended
    }

    /// The arc of a blend, which goes on from the last update's that is most like it.
    fn claim(&mut self, joint: JointId, relative: Quat) -> BlendArc {
        let joint = u32::from(joint.0);
        let likeness = |arc: &BlendArc| relative.dot(Quat::from_array(arc.relative)).abs();
        let alike =
            self.before.iter_mut().filter(|arc| arc.joint == joint && likeness(arc) > SAME_BLEND);
        match alike.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(arc) => std::mem::replace(arc, BlendArc::zeroed()).moved_to(relative),
            None => BlendArc { relative: relative.to_array(), joint, ..BlendArc::zeroed() },
        }
    }
}

/// A joint in the mix of `samples`, as evaluators find it.
fn mix(asset: &Asset, samples: &[Playhead<f32>], joint: JointId) -> Transform {
    let (mut translation, mut rotation, mut scale) = (Vec3::ZERO, Vec4::ZERO, Vec3::ZERO);
    let total: f32 = samples.iter().map(|sample| sample.weight).sum();
    for sample in samples {
        let (clip, packed) = (asset.own_clip(sample.clip), asset.packed_clip(sample.clip.0.into()));
        let at = packed.interval(sample.time.max(0.0).min(clip.duration()) * clip.rate);
        let (local, weight) = (packed.sample(asset.rig(), joint, at), sample.weight / total);
        let side = if rotation.dot(local.rotation.into()) < 0.0 { -weight } else { weight };
        translation += local.translation * weight;
        rotation += Vec4::from(local.rotation) * side;
        scale += local.scale * weight;
    }
    Transform { translation, rotation: Quat::from_vec4(rotation.normalize()), scale }
}

impl PoseStack for JointBlender<'_, '_> {
    type Weight = f32;

    fn depth(&self) -> usize {
        self.depth
    }

    fn push_below(&mut self, below: Below) {
        let rig = self.asset.rig();
        match below {
            Below::Rest => self.push(|_, joint| Some(rig.rest(joint))),
            Below::Identity => self.push(|_, _| Some(Transform::IDENTITY)),
            Below::Pose(index) => {
                let copied = self.stack[index];
                self.push(|joint, _| copied[joint]);
            }
        }
        self.pose.iter_mut().for_each(|pose| pose.push_below(below));
    }

    fn sample<const N: usize>(&mut self, samples: [Playhead<f32>; N]) {
        let asset = self.asset;
        self.push(|_, joint| Some(mix(asset, &samples, joint)));
        self.pose.iter_mut().for_each(|pose| PoseStack::sample(*pose, samples));
    }

    fn blend(&mut self, blend: Blend, weight: f32) {
        self.pose.iter_mut().for_each(|pose| PoseStack::blend(*pose, blend, weight));
        self.depth -= 1;
        for (index, joint) in self.joints.into_iter().enumerate() {
            let Some(joint) = joint else { continue };
            let masked = blend.mask.map_or(1.0, |mask| self.asset.mask(mask)[joint.index()]);
            let weight = weight.clamp(0.0, 1.0) * masked;
            let [lower, upper] = [self.depth - 1, self.depth].map(|pose| self.stack[pose][index]);
            self.stack[self.depth - 1][index] = match (blend.mode, lower.zip(upper)) {
                _ if weight <= 0.0 => lower,
                _ if blend.space == Space::Mesh => None,
                (BlendMode::Override, _) if weight >= 1.0 => upper,
                (BlendMode::Override, Some((lower, upper))) => {
                    Some(self.cover(joint, lower, upper, weight))
                }
                (BlendMode::Additive, Some((lower, upper))) => Some(lower.add(upper, weight)),
                (_, None) => None,
            };
        }
    }
}
