//! The pass over the running nodes that finds out how long they can go without an update.

use crate::graph::active::ActivePlayer;
use crate::graph::compiled::{ClipVariants, Graph, MaskCoverage};
use crate::graph::cursor::Cursor;
use crate::graph::expression::{Reads, Scope};
use crate::graph::montage::ActiveMontage;
use crate::graph::nodes::NodeId;
use crate::graph::ramp::Ramp;

/// A weight this near to 0 or 1 can round to it, and so hide a clip or stop hiding one.
const NEAR_END: f32 = 1e-5;

/// How a node's [`BlendContext`](crate::graph::blend::BlendContext) will change.
#[derive(Clone, Copy, Debug)]
pub(in crate::graph) struct BlendRamps {
    pub weight: Ramp,
    pub root: Ramp,
}

impl BlendRamps {
    pub const WHOLE: Self = Self { weight: Ramp::ONE, root: Ramp::ONE };

    /// The ramps of a child that has weight `share` under a mask.
    #[inline(always)]
    pub fn part(&self, share: Ramp, coverage: MaskCoverage) -> Self {
        Self { weight: self.weight * share, root: self.root * share.scaled(coverage.root) }
    }
}

/// What is known of a character's coming updates, just after one.
pub(in crate::graph) struct Forecast<'a> {
    pub graph: &'a Graph,
    /// What expressions will see in the next update, if the host changes nothing.
    pub scope: Scope<'a>,
    pub stance: u16,
    /// The players and montages of the update that has just ended.
    pub players: &'a [ActivePlayer],
    pub montages: &'a [ActiveMontage],
    /// The rate of each player's samples, in seconds of the clip a second.
    pub rates: &'a [[f64; 3]],
    /// One for each player that the pass has reached.
    pub ramps: &'a mut Vec<BlendRamps>,
    /// The slots that have a montage showing, by bit.
    pub busy_slots: u64,
    /// The variables that may wait for the character's turn.
    pub waiting: Reads,
    /// Seconds of the character's own time until it needs an update. 0 is the next update.
    pub deadline: f64,
    /// What rules, selections and layer weights read.
    pub decisions: Reads,
    /// What is read by the players whose times affect events or root motion.
    pub timing: Reads,
    /// What is read by the players that show.
    pub shown: Reads,
    /// Whether a smoothed blend space position has still to reach its input.
    pub is_smoothing: bool,
    /// Whether any weight changes with time.
    pub has_fades: bool,
    /// Whether a visible weight is gliding to a value that waited for a turn.
    pub is_gliding: bool,
    /// Whether the pass is inside a state whose rules read `time_left`.
    pub in_timed_state: bool,
}

impl Forecast<'_> {
    /// Returns how much of the root motion below the node will replace.
    #[inline(always)]
    pub fn node(&mut self, id: NodeId, state: &mut Cursor, blend: &BlendRamps) -> Ramp {
        self.graph.node(id).forecast(self, state, blend)
    }

    #[inline]
    pub fn wake_within(&mut self, seconds: f64) {
        // Not `min`, so that NaN wakes at once.
        self.deadline = if seconds >= self.deadline { self.deadline } else { seconds.max(0.0) };
    }

    #[inline]
    pub fn wake_next_update(&mut self) {
        self.deadline = 0.0;
    }

    /// Notes a weight that may change, and wakes at its end, where visibility can change.
    #[inline]
    pub fn fade(&mut self, ramp: Ramp) -> Ramp {
        if !ramp.is_constant() {
            self.has_fades = true;
            // An eased weight rounds to its end value a little early.
            self.wake_within((0.998 * ramp.duration - ramp.elapsed).into());
            if !(NEAR_END..=1.0 - NEAR_END).contains(&ramp.at(0.0)) {
                self.wake_next_update();
            }
        }
        ramp
    }

    /// Notes the next player, which is a node's with these `variants` and inputs. Returns whether
    /// its time affects events or root motion.
    #[inline]
    pub fn player(&mut self, blend: &BlendRamps, variants: &ClipVariants, reads: Reads) -> bool {
        let player = &self.players[self.ramps.len()];
        self.ramps.push(*blend);
        if player.blend.shows != 0 {
            self.shown |= reads;
        }
        if self.in_timed_state {
            self.decisions |= reads;
        }
        let is_timed = variants.has_effects || self.in_timed_state || player.group.is_sync_group();
        if is_timed || reads.intersects(Reads::VOLATILE) {
            self.timing |= reads;
        }
        is_timed
    }
}
