//! One character of a frame: as a host describes it, and as the CPU poses it.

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
    pub(crate) slot_table: bool,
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

    /// Also a table from slot to instance, which `throng_find_instance` reads in a shader. Only the
    /// GPU evaluator makes it.
    #[must_use]
    pub fn with_slot_table(self) -> Self {
        Self { slot_table: true, ..self }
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
    /// Whether a query leaves out the steps that plant feet.
    pub skips_feet: bool,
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
            skips_feet: false,
        })
    }
}
