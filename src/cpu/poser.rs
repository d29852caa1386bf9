//! Poses single characters, or just a few of their joints.

use glam::{Affine3A, Quat, Vec3, Vec4};

use super::reference::Machine;
use super::simd;
use super::steps::Locals;
use crate::asset::packed::read_slice;
use crate::asset::{Asset, JointId, PackedLeg, Rig};
use crate::error::{Error, Result};
use crate::math::{Placement, PoseBlock, Transform};
use crate::program::encoding::{Instruction, Step};
use crate::program::{Character, HeightField, InertialOffsets, Program, mixed_strides};

/// An offset that changes faster than this has met a step key, not a motion. In Rodrigues units (a
/// quarter of a radian), diagonals, or multiples of the rest scale, each a second.
const FASTEST_RATE: f32 = 40.0;

/// One source of poses, at a switch and a moment later.
#[derive(Clone, Copy, Debug)]
pub struct Moments<'a> {
    /// Its pose at the switch.
    pub now: &'a Program,
    /// Its pose [`Moments::AHEAD`] seconds later.
    pub ahead: &'a Program,
}

impl Moments<'_> {
    /// Seconds between the two moments.
    pub const AHEAD: f32 = 1e-3;
}

/// Finds where joints are with no evaluator and no read-back, with the same bits on every CPU.
///
/// It is for a host that writes its own programs: a [`Character`](crate::Character) has these
/// queries already. Keep one for each thread: it allocates only while it grows.
///
/// ```
/// # use throng::asset::{Asset, JointId};
/// # use throng::{Placement, cpu::Poser, program::Program};
/// # fn aim(asset: &Asset, program: &Program, placement: Placement, hand: JointId) -> throng::Result<()> {
/// let mut poser = Poser::new();
/// let in_model = poser.joints(asset, program, placement, None, &[hand])?[0];
/// let in_world = placement.to_affine() * in_model;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Poser {
    machine: Machine,
    wanted: Vec<bool>,
    joints: Vec<JointId>,
    matrices: Vec<Affine3A>,
    found: Vec<Affine3A>,
    whole_poses: simd::Machine,
    captured: [Vec<PoseBlock>; 4],
}

impl Poser {
    /// A poser with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The model-space matrix of each of `joints`, evaluating only the joints that they depend on.
    ///
    /// `placement` and `ground` matter only to a program that plants its feet.
    pub fn joints(
        &mut self,
        asset: &Asset,
        program: &Program,
        placement: Placement,
        ground: Option<&HeightField>,
        joints: &[JointId],
    ) -> Result<&[Affine3A]> {
        let (rig, character) = (asset.rig(), program.character(asset, placement, ground)?);
        if joints.iter().any(|joint| joint.index() >= rig.len()) {
            return Err(Error::WrongKind);
        }
        placement.check()?;
        self.choose_joints(&character, joints);
        let locals = self.machine.run(&character, &self.joints);
        self.matrices.resize(rig.len(), Affine3A::IDENTITY);
        for &joint in &self.joints {
            let local = locals[joint.index()].to_affine();
            self.matrices[joint.index()] =
                rig.parent(joint).map_or(local, |parent| self.matrices[parent.index()] * local);
        }
        self.found.clear();
        self.found.extend(joints.iter().map(|joint| self.matrices[joint.index()]));
        Ok(&self.found)
    }

    /// Measures into `offsets` how the `displayed` pose differs from the `incoming` one, to decay
    /// over `duration` seconds.
    ///
    /// The displayed programs include any live offsets, so that one set always suffices. Leave IK
    /// and the other steps that follow inertialization out of all four.
    pub fn capture(
        &mut self,
        asset: &Asset,
        displayed: Moments,
        incoming: Moments,
        duration: f32,
        offsets: &mut InertialOffsets,
    ) -> Result<()> {
        if !(duration.is_finite() && duration >= 0.0) {
            return Err(Error::Argument(format!("inertialization cannot last {duration} seconds")));
        }
        let rig = asset.rig();
        let programs = [displayed.now, incoming.now, displayed.ahead, incoming.ahead];
        for (pose, program) in self.captured.iter_mut().zip(programs) {
            let character = program.character(asset, Placement::IDENTITY, None)?;
            pose.clear();
            pose.extend_from_slice(&self.whole_poses.run_exactly(&character)[..rig.blocks()]);
        }
        let of_joint = |joint| {
            offset_and_rate(rig, joint, self.captured.each_ref().map(|pose| pose.local(joint)))
        };
        offsets.set(asset, duration, rig.joints().map(of_joint));
        for (leg, stride) in offsets.strides.iter_mut().enumerate() {
            *stride = stride_offset_and_rate(asset, leg, programs);
        }
        Ok(())
    }

    /// Lists `asked`, the joints that the program's steps read, and all their ancestors.
    fn choose_joints(&mut self, character: &Character, asked: &[JointId]) {
        let rig = character.asset.rig();
        self.wanted.clear();
        self.wanted.resize(rig.len(), false);
        let mut want = |joint: JointId| {
            for above in rig.lineage(Some(joint)) {
                if std::mem::replace(&mut self.wanted[above.index()], true) {
                    break;
                }
            }
        };
        asked.iter().copied().for_each(&mut want);
        for instruction in character.instructions.clone() {
            // Other steps change a joint from its ancestors alone, which is harmless if it is unwanted.
            if let Instruction::Step(Step::Feet(feet)) = instruction {
                let legs =
                    read_slice(&character.asset.words[feet.footing.legs as usize..], feet.legs);
                legs.iter().flat_map(PackedLeg::joints).for_each(&mut want);
            }
        }
        self.joints.clear();
        self.joints.extend(rig.joints().filter(|joint| self.wanted[joint.index()]));
    }
}

/// From the displayed and incoming transforms now, then from both ahead.
fn offset_and_rate(
    rig: &Rig,
    joint: JointId,
    [shown, incoming, shown_ahead, incoming_ahead]: [Transform; 4],
) -> [Vec3; 6] {
    let offset = |shown: Transform, incoming: Transform, side: Quat| {
        let turn = shown.rotation * incoming.rotation.conjugate();
        let turn = if turn.dot(side) < 0.0 { -turn } else { turn };
        let rodrigues = turn.xyz() / (1.0 + turn.w).max(0.25);
        (turn, [shown.translation - incoming.translation, rodrigues, shown.scale - incoming.scale])
    };
    let (turn, now) = offset(shown, incoming, Quat::IDENTITY);
    let (_, ahead) = offset(shown_ahead, incoming_ahead, turn);
    let units =
        [rig.diagonal / rig.parent_scale(joint), 1.0, rig.rest(joint).scale.abs().max_element()];
    let rates = [0, 1, 2].map(|channel| {
        let rate = (ahead[channel] - now[channel]) / Moments::AHEAD;
        if rate.length() <= FASTEST_RATE * units[channel] { rate } else { Vec3::ZERO }
    });
    [now[0], now[1], now[2], rates[0], rates[1], rates[2]]
}

/// The same for a leg's stride, from the programs in that order.
fn stride_offset_and_rate(asset: &Asset, leg: usize, programs: [&Program; 4]) -> [Vec4; 2] {
    let [shown, incoming, shown_ahead, incoming_ahead] = programs.map(|program| {
        let offsets = program.offsets.as_ref().map(|(_, offsets)| &**offsets);
        mixed_strides(asset, [leg], program.instructions(), offsets)[0].0
    });
    let offset = shown - incoming;
    let rate = (shown_ahead - incoming_ahead - offset) / Moments::AHEAD;
    [offset, if rate.length() <= FASTEST_RATE * asset.diagonal() { rate } else { Vec4::ZERO }]
}
