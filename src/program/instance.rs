//! One character of a frame: as a host describes it, as shaders read it, and as the CPU does.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use super::encoding::{ActiveMorphs, Instructions};
use super::{HeightField, InertialOffsets, Program};
use crate::asset::{Asset, JointDetail};
use crate::error::Result;
use crate::math::Placement;

/// What an evaluator computes besides palettes. The default is nothing more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outputs {
    pub(crate) bounds: bool,
    pub(crate) vertices: bool,
    pub(crate) previous_palettes: bool,
}

impl Outputs {
    /// Also a model-space box around each posed, morphed character.
    #[must_use]
    pub fn with_bounds(self) -> Self {
        Self { bounds: true, ..self }
    }

    /// Also skinned positions and normals, in model space.
    #[must_use]
    pub fn with_vertices(self) -> Self {
        Self { vertices: true, ..self }
    }

    /// Also last frame's palettes, for motion vectors. Only the GPU evaluator keeps them.
    #[must_use]
    pub fn with_previous_palettes(self) -> Self {
        Self { previous_palettes: true, ..self }
    }
}

/// Who a program poses, and how that character is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// Names the character from frame to frame. Evaluators keep something for every slot up to the
    /// highest, so keep them dense, and use each once a frame.
    pub slot: u32,
    /// Changes when the slot is reused or its character teleports, so that last frame is forgotten.
    pub epoch: u32,
    /// An index into the frame's assets.
    pub asset: usize,
    /// Where it stands. Poses are in model space, and only IK reads this.
    pub placement: Placement,
    /// RGBA for the renderer.
    pub tint: [u8; 4],
    /// A bit for each part that the renderer leaves out.
    pub hidden_parts: u64,
    /// How many joints to pose. A program gets more if its steps name a dropped one.
    pub detail: JointDetail,
    /// Whether the program is likely to be last frame's, so that an evaluator should check and skip.
    pub held: bool,
}

impl Instance {
    /// An untinted character at the origin, in full detail.
    pub fn new(slot: u32, asset: usize) -> Self {
        Self {
            slot,
            epoch: 0,
            asset,
            placement: Placement::IDENTITY,
            tint: [u8::MAX; 4],
            hidden_parts: 0,
            detail: JointDetail::Full,
            held: false,
        }
    }
}

/// An instance as shaders read it. A GPU evaluator fills in where its results go.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedInstance {
    pub position: Vec3,
    pub scale: f32,
    pub rotation: [f32; 4],
    pub hidden_parts: [u32; 2],
    pub tint: u32,
    pub asset: u32,
    pub palette: u32,
    pub bounds: u32,
    pub vertices: u32,
    pub slot: u32,
    /// Where its program starts: in its batch, and on the GPU in its chunk.
    pub program: u32,
    /// The words of its instructions in the low half, and those of its morph targets in the high.
    pub lengths: u32,
    /// A [`JointDetail`] in the low bits, then the constants below.
    pub flags: u32,
    /// A digest of a held program, and otherwise 0.
    pub stamp: u32,
}

impl PackedInstance {
    pub const DETAIL: u32 = 3;
    /// Its normals need cofactors.
    pub const SHEARS: u32 = 4;
    /// The packed [`Rounds`](super::Rounds) of its program are in the bits from here up.
    pub const ROUNDS_SHIFT: u32 = 8;

    pub fn detail(&self) -> JointDetail {
        JointDetail::ALL[(self.flags & Self::DETAIL) as usize]
    }

    pub fn placement(&self) -> Placement {
        Placement {
            position: self.position,
            rotation: Quat::from_array(self.rotation),
            scale: self.scale,
        }
    }

    pub fn instruction_words(&self) -> usize {
        (self.lengths & 0xffff) as usize
    }

    /// Its program's words in its batch.
    pub fn words(&self) -> std::ops::Range<usize> {
        let start = self.program as usize;
        start..start + self.instruction_words() + (self.lengths >> 16) as usize
    }

    pub fn unpack(&self, epoch: u32) -> Instance {
        Instance {
            slot: self.slot,
            epoch,
            asset: self.asset as usize,
            placement: self.placement(),
            tint: self.tint.to_le_bytes(),
            hidden_parts: u64::from(self.hidden_parts[0]) | u64::from(self.hidden_parts[1]) << 32,
            detail: self.detail(),
            held: self.stamp != 0,
        }
    }
}

/// Everything that one character's pose depends on.
#[derive(Clone)]
pub(crate) struct Character<'a> {
    pub asset: &'a Asset,
    pub instructions: Instructions<'a>,
    pub morphs: ActiveMorphs<'a>,
    pub offsets: Option<&'a InertialOffsets>,
    pub placement: Placement,
    pub ground: Option<&'a HeightField>,
    pub detail: JointDetail,
    pub shears: bool,
    /// For a query, whether it reads each joint. This ends after the last joint that it or a step
    /// reads, and takes the place of `detail`.
    pub wanted: Option<&'a [bool]>,
}

impl Character<'_> {
    /// How many of the rig's first joints are posed.
    #[inline(always)]
    pub fn posed_joints(&self) -> usize {
        self.wanted.map_or(self.asset.rig().posed_joints(self.detail), <[bool]>::len)
    }
}

impl Program {
    /// The character that it poses, in full detail.
    pub(crate) fn character<'a>(
        &'a self,
        asset: &'a Asset,
        placement: Placement,
        ground: Option<&'a HeightField>,
    ) -> Result<Character<'a>> {
        if self.asset != asset.id {
            return Err(Self::unfit());
        }
        Ok(Character {
            asset,
            instructions: self.instructions(),
            morphs: ActiveMorphs::new(&self.words[self.length..]),
            offsets: self.offsets.as_ref().map(|(_, offsets)| &**offsets),
            placement,
            ground,
            detail: JointDetail::Full,
            shears: self.shears,
            wanted: None,
        })
    }
}
