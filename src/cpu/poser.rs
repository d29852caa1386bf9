//! Poses single characters, or just a few of their joints.

use glam::{Affine3A, Vec4};

use super::simd::{self, FASTEST_RATE};
use crate::asset::packed::read_slice;
use crate::asset::{Asset, JointId, PackedLeg};
use crate::error::{Error, Result};
use crate::math::{Placement, PoseBlock};
use crate::program::encoding::{Instruction, Step};
use crate::program::{
    Character, HeightField, InertialOffsets, Program, WeightOffset, mixed_strides,
};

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
    machine: simd::Machine,
    /// Whether each of the rig's first joints is asked for, or is above one that is.
    wanted: Vec<bool>,
    matrices: Vec<Affine3A>,
    found: Vec<Affine3A>,
    captured: [Vec<PoseBlock>; 4],
}

impl Poser {
    /// A poser with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The model-space matrix of each of `joints`, leaving out the work that only other joints need.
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
        self.wanted.clear();
        joints.iter().for_each(|&joint| self.want(asset, joint));
        self.pose(character, &Affine3A::IDENTITY);
        self.found.clear();
        self.found.extend(joints.iter().map(|joint| self.matrices[joint.index()]));
        Ok(&self.found)
    }

    /// The matrices of at least the rig's first `count` joints, in the space that `root` leads to.
    pub(crate) fn first_joints(
        &mut self,
        character: Character,
        count: usize,
        root: &Affine3A,
    ) -> &[Affine3A] {
        self.wanted.clear();
        self.wanted.resize(count, true);
        self.pose(character, root);
        &self.matrices
    }

    /// A joint's model-space matrix as an evaluator draws it. One that the character's detail drops
    /// follows its parent as it does at rest.
    pub(crate) fn drawn_joint(&mut self, character: Character, joint: JointId) -> Affine3A {
        let (rig, mut posed, mut offset) = (character.asset.rig(), joint, Affine3A::IDENTITY);
        while posed.index() >= rig.posed_joints(character.detail)
            && let Some(parent) = rig.parent(posed)
        {
            offset = rig.rest(posed).to_affine() * offset;
            posed = parent;
        }
        self.wanted.clear();
        self.want(character.asset, posed);
        self.pose(character, &Affine3A::IDENTITY);
        self.matrices[posed.index()] * offset
    }

    /// Measures into `offsets` how the `displayed` pose differs from the `incoming` one, to decay
    /// over `duration` seconds. That includes the morph weights that clips key.
    ///
    /// The displayed programs include any live offsets, so that one set always suffices. Leave IK
    /// and the other steps that follow inertialization out of all four. To blend from a ragdoll that is
    /// let go, keep its overrides in the displayed two.
    pub fn capture(
        &mut self,
        asset: &Asset,
        displayed: Moments,
        incoming: Moments,
        duration: f32,
        offsets: &mut InertialOffsets,
    ) -> Result<()> {
        self.capture_at(asset, [displayed, incoming], Placement::IDENTITY, None, duration, offsets)
    }

    /// The same for programs with steps, which may read where the character stands.
    pub(crate) fn capture_at(
        &mut self,
        asset: &Asset,
        [displayed, incoming]: [Moments; 2],
        placement: Placement,
        ground: Option<&HeightField>,
        duration: f32,
        offsets: &mut InertialOffsets,
    ) -> Result<()> {
        if !(duration.is_finite() && duration >= 0.0) {
            return Err(Error::Argument(format!("inertialization cannot last {duration} seconds")));
        }
        crate::prefetch::prefetch(&offsets.planes[..]);
        let programs = [displayed.now, incoming.now, displayed.ahead, incoming.ahead];
        for (pose, program) in self.captured.iter_mut().zip(programs) {
            let character = program.character(asset, placement, ground)?;
            std::mem::swap(pose, self.machine.run_exactly(&character));
        }
        let poses = self.captured.each_ref().map(Vec::as_slice);
        offsets.fill(asset, duration, |planes| simd::measure_offsets(asset, poses, planes));
        for (leg, stride) in offsets.strides.iter_mut().enumerate() {
            *stride = stride_offset_and_rate(asset, leg, programs);
        }
        let [mut a, mut b, mut c, mut d] = programs.map(Program::keyed_weights);
        let weights = std::iter::from_fn(|| Some([a.next()?, b.next()?, c.next()?, d.next()?]));
        WeightOffset::measure(weights, Moments::AHEAD, &mut offsets.weights);
        Ok(())
    }

    /// Wants a joint and its ancestors.
    fn want(&mut self, asset: &Asset, joint: JointId) {
        self.include(joint);
        for above in asset.rig().lineage(Some(joint)) {
            if std::mem::replace(&mut self.wanted[above.index()], true) {
                break;
            }
        }
    }

    /// Has the program run on a joint, wanted or not.
    fn include(&mut self, joint: JointId) {
        if self.wanted.len() <= joint.index() {
            self.wanted.resize(joint.index() + 1, false);
        }
    }

    /// Finds the matrices of the wanted joints.
    fn pose(&mut self, character: Character, root: &Affine3A) {
        let asset = character.asset;
        self.include_step_joints(&character);
        let character = Character { wanted: Some(&self.wanted), ..character };
        let pose = self.machine.run_exactly(&character);
        self.matrices.resize(self.matrices.len().max(self.wanted.len()), Affine3A::IDENTITY);
        simd::joint_matrices(asset.rig(), pose, &self.wanted, root, &mut self.matrices);
    }

    fn include_step_joints(&mut self, character: &Character) {
        let (asset, mut has_planted) = (character.asset, false);
        self.include(JointId(0));
        for instruction in character.instructions.clone() {
            match instruction {
                Instruction::Step(Step::Turn(turns)) => {
                    turns.iter().for_each(|turn| self.include(JointId(turn.joint as u16)));
                }
                Instruction::Step(Step::Override(joint, ..)) => self.include(joint),
                // The limb or its anchor may hang from a leg, which is solved only if it is wanted.
                Instruction::Step(Step::Reach(step)) => {
                    let joints = step.joints().into_iter().chain(step.reach.anchor());
                    joints.for_each(|joint| self.want(asset, joint));
                }
                Instruction::Step(Step::Feet(feet)) => {
                    let legs = read_slice(&asset.words[feet.footing.legs as usize..], feet.legs);
                    for joint in legs.iter().flat_map(PackedLeg::joints) {
                        // Only wanted legs are solved, and these may hang from an earlier step's.
                        if has_planted { self.want(asset, joint) } else { self.include(joint) }
                    }
                    has_planted = true;
                }
                _ => {}
            }
        }
    }
}

/// A leg's stride offset and its rate, from the displayed and incoming programs now and then ahead.
fn stride_offset_and_rate(asset: &Asset, leg: usize, programs: [&Program; 4]) -> [Vec4; 2] {
    let [shown, incoming, shown_ahead, incoming_ahead] = programs.map(|program| {
        let offsets = program.offsets.as_ref().map(|(_, offsets)| &**offsets);
        mixed_strides(asset, [leg], program.instructions(), offsets)[0].0
    });
    let offset = shown - incoming;
    let rate = (shown_ahead - incoming_ahead - offset) / Moments::AHEAD;
    [offset, if rate.length() <= FASTEST_RATE * asset.diagonal() { rate } else { Vec4::ZERO }]
}
