//! What stride warping adds to each foot's place, over the time of each clip that steps.
//!
//! Scaling a foot's own travel would scale its slide too. So in a steady gait the added travel goes
//! back at exactly the ground's speed while the foot is down, and returns while it swings.

mod foot;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use foot::{Foot, Trail};
pub(crate) use foot::{GAIT_STEPS, LOW, body_velocity};

use super::cooked::MeasuredLegs;
use super::packed::read_slice;
use super::{Clip, JointId, Legs, PackedLeg, Rig};

/// A long clip is cut into more steps, to keep one for each frame, up to this many.
const MOST_STEPS: usize = 32 * GAIT_STEPS;
/// A clip that travels less than this many legs a second stays where it is.
const SLOWEST: f32 = 0.1;
/// A foot swings for at least this share of the way that the body goes.
const LEAST_SWING: f32 = 0.4;
/// The stride's scale, less 1, at which feet are best kept in reach.
const USUAL_STRETCH: f32 = 0.5;

/// One foot's stride at one moment, on the model's ground plane. It mixes as poses do.
///
/// X and Y are its travel: how far it moves for each 1 that the stride's scale is above 1. Z and W
/// are its slip: how far the clip has let it slide from where it would best stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Stride(pub Vec4);

impl Stride {
    fn new(travel: Vec2, slip: Vec2) -> Self {
        Self((travel, slip).into())
    }

    /// How far the foot moves when the stride's scale is `1 + stretch`. The further that is from 1,
    /// the more of the slip is taken out, which leaves room for a speed that is not quite the clip's.
    #[inline]
    pub fn shift(self, stretch: f32) -> Vec2 {
        self.0.xy() * stretch - self.0.zw() * stretch.abs().min(1.0)
    }
}

/// The strides of one leg.
#[derive(Clone, Debug)]
pub(crate) struct LegStrides {
    pub ankle: JointId,
    /// The joint whose weight in a mask says whose stride the foot takes.
    pub driver: JointId,
    /// One for each of the asset's clips. That of a clip that does not step has no keys.
    pub curves: Vec<StrideCurve>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct StrideCurve {
    pub steps_a_frame: f32,
    /// At even steps, from the clip's start to its end.
    pub keys: Vec<Stride>,
}

/// A place on one clip's curve. It is the same for every leg of a set.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    clip: usize,
    step: usize,
    fraction: f32,
}

impl LegStrides {
    /// Where `position`, in frames, of the clip with this index is. None if the clip does not step.
    #[inline]
    pub fn find(&self, clip: u32, position: f32) -> Option<Moment> {
        let StrideCurve { steps_a_frame, keys } = &self.curves[clip as usize];
        let place = position * steps_a_frame;
        let step = (place as u32).min((keys.len() as u32).checked_sub(2)?);
        Some(Moment { clip: clip as usize, step: step as usize, fraction: place - step as f32 })
    }

    #[inline]
    pub fn at(&self, Moment { clip, step, fraction }: Moment) -> Stride {
        let keys = &self.curves[clip].keys;
        Stride(keys[step].0.lerp(keys[step + 1].0, fraction))
    }
}

/// Measures the `sets` of legs that ask for it and are not `known`, and tells each where its own strides start.
pub(super) fn measure(
    rig: &Rig,
    sets: &mut [Legs],
    clips: &[Clip],
    known: &[MeasuredLegs],
    words: &[u32],
) -> Vec<LegStrides> {
    let mut all = Vec::new();
    for set in sets.iter_mut().filter(|set| set.strides.is_some()) {
        set.strides = Some(all.len());
        all.extend(of_set(
            rig,
            read_slice(&words[set.address as usize..], set.count),
            clips,
            known,
        ));
    }
    all
}

fn of_set(
    rig: &Rig,
    legs: &[PackedLeg],
    clips: &[Clip],
    known: &[MeasuredLegs],
) -> Vec<LegStrides> {
    let feet: Vec<Foot> = legs.iter().map(|leg| Foot::new(rig, leg.joints())).collect();
    let of_clip = |clip: &Clip| match clip.additive().is_none() && clip.duration() > 0.0 {
        true => curves(rig, &feet, clip),
        false => Vec::new(),
    };
    let by_clip = match known.iter().find(|own| own.are(legs) && !own.strides.is_empty()) {
        Some(known) => known.strides.clone(),
        None => clips.par_iter().map(of_clip).collect(),
    };
    let of_leg = |leg: &PackedLeg| {
        let [hip, _, ankle] = leg.joints();
        let driver = if leg.ankle_mount == PackedLeg::ANKLE_ON_KNEE { hip } else { ankle };
        LegStrides { ankle, driver, curves: Vec::new() }
    };
    let mut strides: Vec<_> = legs.iter().map(of_leg).collect();
    for mut curves in by_clip {
        curves.resize_with(legs.len(), StrideCurve::default);
        strides.iter_mut().zip(curves).for_each(|(leg, curve)| leg.curves.push(curve));
    }
    strides
}

/// A curve for each foot, or none if the clip does not step.
fn curves(rig: &Rig, feet: &[Foot], clip: &Clip) -> Vec<StrideCurve> {
    let packed = clip.packed(rig);
    let frames = packed.header.last_interval as usize + 1;
    let steps = frames.next_multiple_of(GAIT_STEPS).min(MOST_STEPS);
    let (steps_a_frame, seconds) =
        (steps as f32 / (clip.duration() * clip.rate), clip.duration() / steps as f32);
    let trails = Trail::of_all(rig, feet, packed, (0..=steps).map(|at| at as f32 / steps_a_frame));

    // How far the body goes in one step.
    let pace = body_velocity(trails.iter().flat_map(Trail::steps));
    let length = feet.iter().map(|foot| foot.length).fold(0.0, f32::max);
    if pace.length() <= SLOWEST * length * seconds {
        return Vec::new();
    }
    let is_steady = Trail::are_steady(&trails, pace);
    let keys = |trail: &Trail| if is_steady { steady(trail, pace) } else { scaled(trail) };
    let curves: Vec<_> =
        (trails.iter()).map(|trail| StrideCurve { steps_a_frame, keys: keys(trail) }).collect();
    let is_finite = |curve: &StrideCurve| {
        curve.steps_a_frame.is_finite() && curve.keys.iter().all(|key| key.0.is_finite())
    };
    if curves.iter().all(is_finite) { curves } else { Vec::new() }
}

/// The stride of a foot under a body that goes `pace` each step. It ends where it began.
fn steady(trail: &Trail, pace: Vec2) -> Vec<Stride> {
    // A shuffling foot can only return along the ground, and one that is dragged never does.
    returning(trail, pace, |step| trail.down(step))
        .or_else(|| returning(trail, pace, |step| trail.planted(step, pace)))
        .unwrap_or_else(|| vec![Stride::default(); trail.len() + 1])
}

/// Keeps to the ground while there is `contact`, if that leaves enough of a swing to return in.
fn returning(trail: &Trail, pace: Vec2, contact: impl Fn(usize) -> f32) -> Option<Vec<Stride>> {
    let steps = 0..trail.len();
    let swing = |step: usize| (1.0 - contact(step)) * trail.advance(step, pace).max(0.0);
    let gain = |step: usize| Stride::new(-pace, trail.slip(step, pace) * contact(step)).0;
    let (whole_swing, whole_gain): (f32, Vec4) =
        (steps.clone().map(swing).sum(), steps.clone().map(gain).sum());
    if whole_swing < LEAST_SWING * trail.len() as f32 {
        return None;
    }
    let mut keys = vec![Vec4::ZERO];
    for step in steps.clone() {
        keys.push(keys[step] + gain(step) - whole_gain * (swing(step) / whole_swing));
    }
    // Halfway through its stay on the ground, a foot is where the clip has it.
    let weighted = |step: usize| keys[step].midpoint(keys[step + 1]) * contact(step);
    let middle =
        steps.clone().map(weighted).sum::<Vec4>() / steps.map(&contact).sum::<f32>().max(1.0);
    // But a longer stride is moved back under its hip, so that the pelvis need not sink for it.
    let shifts = keys.iter().map(|&key| Stride(key - middle).shift(USUAL_STRETCH));
    let back = trail.move_into_reach(pace.normalize(), shifts) / USUAL_STRETCH;
    let origin = middle + Stride::new(Vec2::ZERO, back).0;
    Some(keys.into_iter().map(|key| Stride(key - origin)).collect())
}

/// In a clip with no one speed, such as a start or a stop, only the foot's own travel can serve.
fn scaled(trail: &Trail) -> Vec<Stride> {
    let middle = trail.places().sum::<Vec2>() / (trail.len() + 1) as f32;
    trail.places().map(|place| Stride::new(place - middle, Vec2::ZERO)).collect()
}
