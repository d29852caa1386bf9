//! A request to play a montage, on terms other than its blueprint's.

use super::library::{KindEntry, NameKind};
use super::{Mask, Montage, Slot, Variable};
use crate::blueprint::RootMotionPolicy;
use crate::graph::MontageInstance;
use crate::graph::compiled::{MontageParams, NONE};
use crate::graph::expression::Rng;
use crate::{Error, Result};

/// A montage to [play](super::CharacterMut::play), with whatever is to differ from its blueprint.
///
/// ```
/// # fn swing(mut knight: throng::CharacterMut, chop: throng::Montage) -> throng::Result<()> {
/// let id = knight.play(throng::Request::new(chop).speed(1.5).repeat(2).priority(10))?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Request {
    montage: Montage,
    slot: Option<Slot>,
    mask: Option<Mask>,
    weight: Option<f32>,
    speed: Option<f32>,
    start: Option<f32>,
    repeat: Option<u32>,
    blend_in: Option<f32>,
    blend_out: Option<f32>,
    duration: Option<f32>,
    during: Option<Variable<bool>>,
    priority: Option<i16>,
    root_motion: Option<RootMotionPolicy>,
    cause: Option<u32>,
}

macro_rules! params {
    ($($(#[$doc:meta])* $term:ident: $ty:ty,)*) => {
        /// Plays `montage` as its blueprint says.
        pub fn new(montage: Montage) -> Self {
            Self { montage, $($term: None,)* }
        }

        $(
            $(#[$doc])*
            pub fn $term(self, $term: $ty) -> Self {
                Self { $term: Some($term), ..self }
            }
        )*
    };
}

impl Request {
    params! {
        /// Where it plays. The slot must blend as the montage's own does.
        slot: Slot,
        /// Narrows the mask of its slot's layer.
        mask: Mask,
        /// How strongly it shows, from 0 to 1.
        weight: f32,
        /// Its rate. Negative plays backwards.
        speed: f32,
        /// How many seconds into its clip it starts.
        start: f32,
        /// How many times it plays. `u32::MAX` is until something ends it.
        repeat: u32,
        /// How long it fades in for, and whatever it interrupts fades out.
        blend_in: f32,
        /// How long it fades out for.
        blend_out: f32,
        /// It ends after this long, if its clip has not ended first.
        duration: f32,
        /// It ends when this variable is false.
        during: Variable<bool>,
        /// Of the requests for one slot group, the highest wins.
        priority: i16,
        /// What it does with root motion.
        root_motion: RootMotionPolicy,
        /// The host's own number for the gameplay state or event that it stems from. Its events
        /// carry this.
        cause: u32,
    }

    pub(super) fn resolve(self, entry: &KindEntry, rng: Rng) -> Result<MontageInstance> {
        let montage = entry.resolve(self.montage.0, NameKind::Montage)?;
        let own = entry.graph.montages[usize::from(montage)].params;
        let params = MontageParams {
            slot: self
                .slot
                .map_or(Ok(own.slot.into()), |slot| entry.resolve(slot.0, NameKind::Slot))?
                as u8,
            mask: self.mask.map_or(Ok(own.mask), |mask| entry.resolve(mask.0, NameKind::Mask))?,
            weight: self.weight.unwrap_or(own.weight),
            speed: self.speed.unwrap_or(own.speed),
            start: self.start.unwrap_or(own.start),
            repeat: self.repeat.or(own.repeat),
            blend_in: self.blend_in.or(own.blend_in),
            blend_out: self.blend_out.or(own.blend_out),
            duration: self.duration.unwrap_or(own.duration),
            priority: self.priority.unwrap_or(own.priority),
            root_motion: self.root_motion.unwrap_or(own.root_motion),
        };
        let additive = |slot: u8| entry.graph.slots[usize::from(slot)].additive;
        let times = [Some(params.start), params.blend_in, params.blend_out];
        let rules = [
            (
                additive(params.slot) == additive(own.slot),
                "slot must blend as its montage's own does",
            ),
            ((0.0..=1.0).contains(&params.weight), "weight must be from 0 to 1"),
            (params.speed.is_finite(), "speed must be finite"),
            (
                times.iter().flatten().all(|time| (0.0..=f32::MAX).contains(time)),
                "times must be finite and not negative",
            ),
            (
                params.repeat != Some(0) && params.duration > 0.0,
                "repeat and duration must be positive",
            ),
        ];
        if let Some((_, broken)) = rules.iter().find(|(holds, _)| !holds) {
            return Err(Error::Argument(format!("a request's {broken}")));
        }
        let during = self
            .during
            .map_or(Ok(NONE), |flag| entry.storage(flag).map(|storage| storage.at as u16))?;
        Ok(MontageInstance::request(montage, params, during, self.cause.unwrap_or(0), rng))
    }
}

impl From<Montage> for Request {
    fn from(montage: Montage) -> Self {
        Self::new(montage)
    }
}
