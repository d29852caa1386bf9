//! Active players: the clip nodes, blend spaces and montages that play in the current update.

use std::ops::{Deref, DerefMut};

use super::blend::BlendContext;
use super::compiled::{ClipVariant, Graph, NONE, Symbol, TimelineId};
use super::nodes::SampleState;
use super::sync::{SyncLeader, same_place};
use super::time_range::TimeRange;
use crate::asset::ClipId;

/// One clip of an [`ActivePlayer`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ActiveSample {
    /// The time range covered in this update. It is empty until the player advances.
    pub range: TimeRange,
    /// The sample's weight within its player.
    pub weight: f32,
    pub sound: Symbol,
    pub timeline: TimelineId,
    pub looping: bool,
}

impl ActiveSample {
    #[inline(always)]
    pub fn new(variant: &ClipVariant, range: TimeRange, weight: f32) -> Self {
        let ClipVariant { sound, timeline, looping, .. } = *variant;
        Self { range, weight, sound, timeline, looping }
    }

    /// Clips and timelines are numbered alike.
    #[inline(always)]
    pub fn clip(&self) -> ClipId {
        ClipId(self.timeline)
    }

    /// Whether the clip plays a sound each time it loops.
    #[inline(always)]
    pub fn has_sound(&self) -> bool {
        self.sound != Symbol::EMPTY
    }

    #[inline(always)]
    fn follow(&mut self, graph: &Graph, leader: &SyncLeader) {
        leader.follow(graph.timeline(self.timeline), &mut self.range, self.looping);
    }
}

/// A clip node, a blend space or a montage. Its samples play in step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ActivePlayer {
    pub blend: BlendContext,
    pub samples: [ActiveSample; 3],
    pub count: usize,
    /// The index of the lead sample: the heaviest that is not a single pose.
    pub heaviest: usize,
    /// The lead sample's rate when this player leads, in seconds of its clip a second.
    pub rate: f64,
    pub group: Group,
    /// Where the samples are in the new node state, or for a montage its index.
    pub at: usize,
    /// The index of the player that this one follows, which may be itself.
    pub leader: usize,
    pub fading_out: bool,
    /// The weight that it will have once it has faded in, or 0 if it is fading down.
    pub full_weight: f32,
    /// Whether the player starts in this update.
    pub fresh: bool,
    /// Whether the player starts part-way, at the position of a sync group that was running.
    pub joins: bool,
    pub has_open_window: bool,
    /// Whether any clip of its node has a mark, a window or a sound. A montage fires its own.
    pub has_marks: bool,
}

/// A player's sync group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Group(u32);

impl Group {
    /// No group: the player's node advances it.
    pub const OWN: Self = Self(NONE as u32);
    /// No group: the player is a montage, which advances before the nodes update.
    pub const MONTAGE: Self = Self(u32::MAX);

    /// The sync group with this index, or [`Self::OWN`] for `NONE`.
    pub fn new(index: u16) -> Self {
        Self(index.into())
    }

    #[inline]
    pub fn is_sync_group(self) -> bool {
        self.0 < Self::OWN.0
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl ActivePlayer {
    /// The `leader` of a player that has not advanced yet, and of a montage.
    pub const NO_LEADER: usize = usize::MAX;

    #[inline(always)]
    pub fn samples(&self) -> &[ActiveSample] {
        &self.samples[..self.count]
    }

    #[inline(always)]
    pub fn lead(&self) -> &ActiveSample {
        &self.samples[self.heaviest]
    }

    /// The player with the highest of this number leads its sync group. The low half is its weight.
    #[inline(always)]
    pub fn leadership(&self, graph: &Graph) -> u64 {
        // A single pose has no rate to set, and a hidden leader would fire no marks.
        u64::from(graph.timeline(self.lead().timeline).duration > 0.0) << 33
            | u64::from(self.blend.shows != 0) << 32
            | u64::from((self.blend.weight * self.lead().weight).to_bits())
    }

    /// The weight that is held against the threshold of events, or 0 if the player is hidden.
    ///
    /// A player that fades in counts with its full weight from the start. Otherwise the length of
    /// the first updates would decide which of its marks fire.
    pub fn weight_for_events(&self) -> f32 {
        let is_hidden = self.blend.shows == 0 && self.blend.weight > 0.0;
        if is_hidden { 0.0 } else { self.blend.weight.max(self.full_weight) }
    }

    /// Advances the player at its own rate. `index` is its index among the active players.
    #[inline(always)]
    pub fn advance(&mut self, graph: &Graph, dt: f32, index: usize) {
        self.advance_samples(self.count, graph, dt, index);
    }

    /// The same, for a caller to which the `count` of its samples is a constant.
    #[inline(always)]
    pub fn advance_samples(&mut self, count: usize, graph: &Graph, dt: f32, index: usize) {
        let lead = &mut self.samples[self.heaviest];
        let clip = graph.timeline(lead.timeline);
        lead.range.go_to(lead.range.from + self.rate * f64::from(dt), clip.duration, lead.looping);
        self.leader = index;
        if count > 1 {
            let leader = SyncLeader::new(clip, lead.range);
            // Skips the lead sample without a branch, which would be unpredictable.
            for other in 0..count - 1 {
                self.samples[other + usize::from(other >= self.heaviest)].follow(graph, &leader);
            }
        }
    }

    /// Advances the player in step with the player at `index`.
    #[inline(always)]
    pub fn follow(&mut self, graph: &Graph, leader: &SyncLeader, index: usize) {
        self.leader = index;
        for sample in &mut self.samples[..self.count] {
            sample.follow(graph, leader);
        }
    }

    /// Starts the samples in step with a time in some clip. If `leads`, that clip is the player's
    /// own lead sample, which stays where it is.
    #[cold]
    pub fn align(&mut self, graph: &Graph, (clip, time): (TimelineId, f64), leads: bool) {
        for (index, sample) in self.samples[..self.count].iter_mut().enumerate() {
            if !(leads && index == self.heaviest) {
                let own = graph.timeline(sample.timeline);
                let time = same_place(graph.timeline(clip), time, own, sample.looping);
                sample.range = TimeRange::at(time);
            }
        }
    }

    /// Writes where its samples have got to, and whether they show, into their `states`.
    #[inline(always)]
    pub fn store_times(&self, states: &mut [SampleState]) {
        for (state, sample) in states.iter_mut().zip(&self.samples) {
            state.time = sample.range.to;
            state.visible = (self.blend.shows != 0).into();
        }
    }

    /// Seconds until a sample's clip ends. For a loop, 0 in the update in which it wraps.
    pub fn time_left(&self, graph: &Graph, sample: &ActiveSample) -> f32 {
        let duration = graph.timeline(sample.timeline).duration;
        let ahead = if self.rate < 0.0 { sample.range.to } else { duration - sample.range.to };
        if ahead <= 0.0 || sample.range.wraps != 0 {
            return 0.0;
        }
        ((ahead / self.rate.abs()) as f32).min(f32::MAX)
    }
}

/// One update's players, in the order of the nodes. They are large, so each is filled in place.
#[derive(Default)]
pub(super) struct ActivePlayers {
    all: Vec<ActivePlayer>,
    used: usize,
}

impl ActivePlayers {
    pub fn clear(&mut self) {
        self.used = 0;
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.used
    }

    /// Adds a player of one sample. The caller sets that sample, the rate, and any more samples.
    #[inline(always)]
    pub fn add(
        &mut self,
        blend: BlendContext,
        group: Group,
        at: usize,
        fresh: bool,
        fading_out: bool,
        full_weight: f32,
    ) -> &mut ActivePlayer {
        if self.used >= self.all.len() {
            self.grow();
        }
        self.used += 1;
        let player = &mut self.all[self.used - 1];
        // The caller has just stored these one by one, so loading them as one would stall a CPU.
        (player.blend.weight, player.blend.root) = (blend.weight, blend.root);
        player.blend.shows = blend.shows;
        player.group = group;
        player.at = at;
        player.leader = ActivePlayer::NO_LEADER;
        player.count = 1;
        player.heaviest = 0;
        player.fading_out = fading_out;
        player.full_weight = if fading_out { 0.0 } else { full_weight };
        player.fresh = fresh;
        player.joins = false;
        player.has_open_window = false;
        player.has_marks = false;
        player
    }

    #[cold]
    fn grow(&mut self) {
        self.all.push(ActivePlayer::default());
    }
}

impl Deref for ActivePlayers {
    type Target = [ActivePlayer];

    #[inline(always)]
    fn deref(&self) -> &[ActivePlayer] {
        &self.all[..self.used]
    }
}

impl DerefMut for ActivePlayers {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [ActivePlayer] {
        &mut self.all[..self.used]
    }
}

/// The index of the player, and of its sample, whose clip gives a state's `time_left`.
pub(super) fn heaviest_sample(players: &[ActivePlayer]) -> Option<(usize, usize)> {
    let mut best = (false, 0);
    let mut heaviest = None;
    for (index, player) in players.iter().enumerate().filter(|own| own.1.group != Group::MONTAGE) {
        // Only a single pose can outweigh the lead, and it has no time left.
        let outweighs = |own: &ActiveSample| own.weight > player.lead().weight;
        let sample = player.samples().iter().position(outweighs).unwrap_or(player.heaviest);
        let weight = player.blend.weight * player.samples[sample].weight;
        let rank = (!player.fading_out, weight.to_bits());
        if rank >= best {
            best = rank;
            heaviest = Some((index, sample));
        }
    }
    heaviest
}
