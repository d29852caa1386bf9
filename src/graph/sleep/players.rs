//! The rates of a sleeping character's clips, and the deadlines that its players set.

use super::Forecast;
use crate::graph::active::{ActivePlayer, ActiveSample, Group};
use crate::graph::compiled::{Graph, Timeline};
use crate::graph::montage::ActiveMontage;
use crate::graph::sync::following;

/// The soonest moments, in the character's own time, at which a clip's rate will change.
pub(super) struct RateChanges {
    pub visible: f64,
    /// Those of hidden followers at a sync marker, which a character at rest can ignore.
    pub hidden: f64,
}

/// Fills `rates` with the rate of each player's samples.
pub(super) fn find_rates(
    graph: &Graph,
    players: &[ActivePlayer],
    montages: &[ActiveMontage],
    rates: &mut Vec<[f64; 3]>,
) -> RateChanges {
    let mut changes = RateChanges { visible: f64::INFINITY, hidden: f64::INFINITY };
    rates.clear();
    for player in players {
        let mut own = [0.0; 3];
        if player.group == Group::MONTAGE {
            own[0] = montages[player.at].instance.rate(graph);
            rates.push(own);
            continue;
        }
        let leader = &players[player.leader];
        let lead = leader.lead();
        let clip = graph.timeline(lead.timeline);
        let ahead = clip.until_end(lead.range.to, leader.rate);
        let is_stopped = clip.duration <= 0.0 || (!lead.looping && ahead <= 0.0);
        for (rate, sample) in own.iter_mut().zip(player.samples()) {
            if is_stopped || leader.rate == 0.0 {
                break;
            }
            *rate = leader.rate;
            if !std::ptr::eq(sample, lead) {
                let follower = graph.timeline(sample.timeline);
                let reverse = leader.rate < 0.0;
                let (ratio, lasts) =
                    following(clip, lead.range.to, follower, sample.range.to, reverse);
                *rate *= ratio;
                let is_hidden = player.blend.shows == 0 && lasts > 0.0;
                let soonest = if is_hidden { &mut changes.hidden } else { &mut changes.visible };
                *soonest = soonest.min(lasts / leader.rate.abs());
            }
            if !sample.looping && *rate != 0.0 {
                let own = graph.timeline(sample.timeline);
                changes.visible = changes.visible.min(own.until_end(sample.range.to, *rate));
            }
        }
        rates.push(own);
    }
    changes
}

/// Seconds until a sample crosses a mark, or wraps and plays its sound.
#[inline]
fn until_mark(clip: &Timeline, sample: &ActiveSample, rate: f64) -> f64 {
    let time = sample.range.to;
    let distance = |mark: f64| {
        let ahead = if rate < 0.0 { time - mark } else { mark - time };
        if ahead > 0.0 { ahead } else { ahead + clip.duration }
    };
    let marks = clip.marks.iter().map(|mark| distance(mark.time) / rate.abs());
    let wrap = sample.has_sound().then(|| clip.until_end(time, rate));
    marks.chain(wrap).fold(f64::INFINITY, f64::min)
}

impl Forecast<'_> {
    /// Wakes for the next mark of each clip that can fire marks.
    pub(super) fn wake_for_marks(&mut self) {
        for (index, (player, rates)) in self.players.iter().zip(self.rates).enumerate() {
            let leads = player.leader == index || player.group == Group::MONTAGE;
            if !leads || player.blend.shows == 0 {
                continue;
            }
            let (lead, rate) = (player.lead(), rates[player.heaviest]);
            let clip = self.graph.timeline(lead.timeline);
            if rate != 0.0 && (!clip.marks.is_empty() || lead.has_sound()) {
                self.wake_within(until_mark(clip, lead, rate));
            }
            // A window also begins or ends when its clip's weight crosses the threshold of events.
            let time = lead.range.to;
            if clip.windows.iter().any(|window| (window.from..=window.to).contains(&time)) {
                let weight = self.ramps[index].weight.scaled(lead.weight);
                let threshold = self.graph.event_threshold;
                // A montage that blends out is heard at the weight that it had an update earlier.
                let is_heard = player.blend.weight * lead.weight >= threshold;
                self.wake_unless(|age| match weight.bounds(age) {
                    _ if weight.is_constant() => true,
                    (least, _) if is_heard => least > 1.01 * threshold,
                    (_, most) => most < 0.99 * threshold,
                });
            }
        }
    }

    /// Wakes before a fade can give a sync group another leader.
    pub(super) fn wake_for_leaders(&mut self) {
        for (index, player) in self.players.iter().enumerate() {
            if !player.group.is_sync_group() || player.leader == index {
                continue;
            }
            let leader = &self.players[player.leader];
            if player.leadership(self.graph) >> 32 == leader.leadership(self.graph) >> 32 {
                let weight = self.ramps[index].weight.scaled(player.lead().weight);
                let leading = self.ramps[player.leader].weight.scaled(leader.lead().weight);
                self.wake_unless(|age| {
                    (weight.is_constant() && leading.is_constant())
                        || weight.bounds(age).1 + 1e-5 < leading.bounds(age).0
                });
            }
        }
    }

    /// Wakes at about the last age for which `holds_until` is true. Once false, it must stay false.
    fn wake_unless(&mut self, holds_until: impl Fn(f32) -> bool) {
        let mut late = self.deadline.min(f32::MAX.into()) as f32;
        if holds_until(late) {
            return;
        }
        let mut early = 0.0;
        for _ in 0..8 {
            let middle = f32::midpoint(early, late);
            *(if holds_until(middle) { &mut early } else { &mut late }) = middle;
        }
        self.wake_within(early.into());
    }

    /// Wakes before the value of any curve can change.
    pub(super) fn wake_for_curves(&mut self, is_blending: bool) {
        for (player, rates) in self.players.iter().zip(self.rates) {
            for (sample, &rate) in player.samples().iter().zip(rates) {
                let clip = self.graph.timeline(sample.timeline);
                for (_, keys) in clip.curves.iter().filter(|_| player.blend.shows != 0) {
                    let time = sample.range.to;
                    let next = keys.partition_point(|key| f64::from(key[0]) <= time);
                    let before = keys[next.saturating_sub(1)];
                    let after = keys[next.min(keys.len() - 1)];
                    let is_sloped = before[1] != after[1] && rate != 0.0;
                    if is_sloped || (is_blending && [before[1], after[1]] != [0.0; 2]) {
                        return self.wake_next_update();
                    }
                    let key = if rate < 0.0 { before[0] } else { after[0] };
                    let until_key = (f64::from(key) - time) / rate;
                    if rate != 0.0 {
                        self.wake_within(clip.until_end(time, rate));
                        self.wake_within(if until_key >= 0.0 { until_key } else { f64::INFINITY });
                    }
                }
            }
        }
    }

    /// Whether any clip that shows is moving.
    pub(super) fn has_visible_motion(&self) -> bool {
        let mut all = self.players.iter().zip(self.rates);
        all.any(|(player, rates)| player.blend.shows != 0 && *rates != [0.0; 3])
    }
}
