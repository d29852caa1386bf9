//! What flows down the graph in an update (weights), and what flows back up (occlusion).

use super::compiled::MaskCoverage;

/// A weight of at least this much hides the pose below.
pub(super) const OPAQUE: f32 = 1.0 - 1e-6;

/// A node's place in the final blend.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlendContext {
    /// The product of the weights of the layers and branches above the node.
    pub weight: f32,
    /// The node's share of root motion.
    pub root: f32,
    /// The joint classes where the node can show, by bit.
    pub shows: u64,
}

impl BlendContext {
    pub const WHOLE: Self = Self { weight: 1.0, root: 1.0, shows: u64::MAX };

    /// The context of a child that has weight `share` under a mask.
    #[inline]
    pub fn part(self, share: f32, coverage: MaskCoverage) -> Self {
        let weight = self.weight * share;
        let shows = if weight > 0.0 { self.shows & coverage.touches } else { 0 };
        Self { weight, root: self.root * share * coverage.root, shows }
    }
}

/// How much of the pose below a node the node hides.
#[derive(Clone, Copy, Debug)]
pub(super) struct Occlusion {
    /// The joint classes that are hidden entirely, by bit.
    pub fills: u64,
    /// How much of the root motion below is replaced, from 0 to 1.
    pub root: f32,
}

impl Occlusion {
    pub const NONE: Self = Self { fills: 0, root: 0.0 };
    pub const FULL: Self = Self { fills: u64::MAX, root: 1.0 };
    /// The starting value for [`mix`](Self::mix).
    pub const NO_PARTS: Self = Self { fills: u64::MAX, root: 0.0 };

    /// Adds a part to a mix. A mix hides only the joints that all its parts hide.
    #[inline]
    pub fn mix(&mut self, part: Self, share: f32, coverage: MaskCoverage) {
        self.fills &= if share > 0.0 { part.fills & coverage.fills } else { u64::MAX };
        self.root += part.root * share * coverage.root;
    }
}
