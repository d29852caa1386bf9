//! The root motion of a sleeping character, which is still published in every update.

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use super::{Mix, RootMotion, Travel, displacement_owner, pieces};
use crate::graph::active::Group;
use crate::graph::compiled::{Graph, TimelineId};
use crate::graph::context::Scratch;
use crate::graph::fade::Fade;
use crate::graph::options::RootMotionMode;
use crate::graph::ramp::Ramp;
use crate::graph::sleep::BlendRamps;
use crate::graph::state::{State, scaled};
use crate::graph::time_range::TimeRange;

/// A clip that moves a sleeping character.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(in crate::graph) struct Mover {
    /// Seconds into the clip at the last update.
    pub time: f64,
    /// Seconds of the clip a second.
    pub rate: f64,
    /// The clip's share of the motion goes from `fade.from` to this.
    pub share: f32,
    pub fade: Fade,
    pub timeline: TimelineId,
    pub looping: u16,
}

impl Mover {
    fn new(timeline: TimelineId, time: f64, rate: f64, looping: bool, share: Ramp) -> Self {
        // Sums of weights can round to just outside what a snapshot accepts.
        let [from, to] = [share.from, share.to].map(|end| end.clamp(0.0, 1.0));
        let mut fade = Fade::new(from, share.duration, share.curve, 0);
        fade.elapsed = share.elapsed;
        Self { time, rate, share: to, fade, timeline, looping: looping.into() }
    }

    #[inline]
    fn share(&self) -> Ramp {
        Ramp { to: self.share, ..{ self.fade }.ramp() }
    }

    /// The clip's travel over `seconds` from `age` on.
    #[inline]
    fn travel(&self, graph: &Graph, age: f64, seconds: f64) -> Travel {
        let (duration, looping) = (graph.timeline(self.timeline).duration, self.looping != 0);
        let from = TimeRange::new(self.time, self.rate * age, duration, looping).to;
        let range = TimeRange::new(from, self.rate * seconds, duration, looping);
        Travel::over(graph, self.timeline, range)
    }
}

/// Returns the character's velocity if that is steady. Otherwise it fills `movers` and returns
/// zero, or returns `None` if the motion cannot be known in advance.
pub(in crate::graph) fn plan(
    graph: &Graph,
    work: &Scratch,
    rates: &[[f64; 3]],
    ramps: &[BlendRamps],
    movers: &mut Vec<Mover>,
) -> Option<Vec2> {
    movers.clear();
    if !graph.travels || graph.root_motion == RootMotionMode::None {
        return Some(Vec2::ZERO);
    }
    let mut add = |timeline, time, rate, looping, share| {
        if rate != 0.0 && graph.timeline(timeline).travels {
            movers.push(Mover::new(timeline, time, rate, looping, share));
        }
    };
    if let Some(owner) = displacement_owner(work.montages.iter().map(|active| active.instance)) {
        let timeline = owner.variant(graph).timeline;
        add(timeline, owner.time, owner.rate(graph), owner.loops_for_ever(), Ramp::ONE);
    } else {
        let everything = graph.root_motion == RootMotionMode::Everything;
        for ((player, rates), ramps) in work.players.iter().zip(rates).zip(ramps) {
            if !ramps.root.is_zero() && (everything || player.group == Group::MONTAGE) {
                for (sample, &rate) in player.samples().iter().zip(rates) {
                    let share = ramps.root.scaled(sample.weight);
                    add(sample.timeline, sample.range.to, rate, sample.looping, share);
                }
            }
        }
    }
    let steady = |mover: &Mover| {
        let velocity = graph.timeline(mover.timeline).velocity?;
        mover.share().is_constant().then(|| velocity * (mover.rate as f32 * mover.share))
    };
    if let Some(velocity) = movers.iter().map(steady).sum::<Option<Vec2>>() {
        movers.clear();
        return Some(velocity);
    }
    let is_known = movers.iter().all(|mover| mover.share().is_known());
    (is_known && movers.len() <= usize::from(u16::MAX)).then_some(Vec2::ZERO)
}

/// The motion, in the model's units, of a character that has movers and sleeps through the `dt`
/// seconds after `state.now`.
pub(crate) fn while_asleep(graph: &Graph, state: State, dt: f32) -> RootMotion {
    let (age, dt) = (state.age(), scaled(dt, state.header.sleep.time_scale));
    // An update mixes by the weights at its end.
    let share = |mover: &Mover| mover.share().at(age as f32 + dt);
    let mix = |age: f64, seconds: f64| {
        let mut mix = Mix::default();
        for mover in state.movers() {
            mix.add(mover.travel(graph, age, seconds), share(mover));
        }
        mix.travel()
    };
    let travel = match (state.movers(), pieces(dt)) {
        (_, ..=1) => mix(age, dt.into()),
        ([only], _) if share(only) == 1.0 => only.travel(graph, age, dt.into()),
        (_, pieces) => {
            let length = f64::from(dt) / f64::from(pieces);
            let all = (0..pieces).map(|piece| mix(age + length * f64::from(piece), length));
            all.fold(Travel::default(), Travel::then)
        }
    };
    travel.into()
}
