//! What a host can read of one character, and what it can change.

use std::fmt;
use std::sync::Arc;

use super::block::CharacterRecord;
use super::library::{KindEntry, NameKind};
use super::{
    CharacterId, Curve, Kind, Library, Montage, Request, RequestId, Slot, Trigger, Value, Variable,
};
use crate::graph::compiled::Variant;
use crate::graph::expression::Scope;
use crate::graph::{Command, MontageInstance, State, StateMut, TimeScale, procedural};
use crate::program::InertialOffsets;
use crate::{Error, Placement, Result};

/// One character of a [`Crowd`](super::Crowd), to read.
///
/// A handle of another kind gives [`Error::WrongKind`], and one whose name a reload has taken away
/// gives [`Error::StaleHandle`].
#[derive(Clone, Copy)]
#[doc(alias("AnimInstance", "Animator"))]
pub struct Character<'a> {
    pub(super) library: &'a Library,
    pub(super) entry: &'a KindEntry,
    pub(super) record: &'a CharacterRecord,
    pub(super) state: State<'a>,
    pub(super) offsets: Option<&'a Arc<InertialOffsets>>,
}

impl<'a> Character<'a> {
    /// Its handle.
    #[inline]
    pub fn id(&self) -> CharacterId {
        self.record.id
    }

    /// What it is.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.entry.kind
    }

    /// Where the host last put it.
    #[inline]
    pub fn placement(&self) -> Placement {
        self.record.placement
    }

    /// A variable's value.
    #[inline]
    pub fn get<T: Value>(&self, variable: Variable<T>) -> Result<T> {
        let storage = self.entry.storage(variable)?;
        Ok(T::load(&self.state.words[storage.at..], &storage.tags))
    }

    /// A curve's value after the last update, blended with the weights of the pose.
    #[doc(alias("GetCurveValue"))]
    pub fn curve(&self, curve: Curve) -> Result<f32> {
        let curve = self.entry.resolve(curve.0, NameKind::Curve)?;
        Ok(f32::from_bits(self.state.words[self.entry.graph.vocabulary.curve_word(curve.into())]))
    }

    /// Whether a montage has started, and has neither ended nor been interrupted.
    #[doc(alias("Montage_IsPlaying"))]
    pub fn is_playing(&self, montage: Montage) -> Result<bool> {
        let montage = self.entry.resolve(montage.0, NameKind::Montage)?;
        Ok(self.state.montages().iter().any(|instance| {
            instance.montage == montage && instance.status == MontageInstance::PLAYING
        }))
    }

    /// The stance that is linked, if its kind has stances.
    pub fn stance(&self) -> Option<&'a str> {
        let stances = &self.entry.graph.linking.as_ref()?.stances;
        Some(self.library.symbols.name(stances[usize::from(self.state.header.stance)]))
    }

    /// How much memory it takes now. That follows what is running, not the size of its graph.
    pub fn state_bytes(&self) -> usize {
        let offsets = self.offsets.map_or(0, |offsets| size_of_val(&offsets.planes[..]));
        offsets
            + size_of::<CharacterRecord>()
            + size_of_val(self.state.words)
            + size_of_val(self.state.nodes)
    }

    pub(super) fn variant(&self) -> &'a Variant {
        &self.entry.graph.variants[usize::from(self.state.header.variant)]
    }

    /// Where it is drawn: its placement, with its variant's size and its lean on a slope.
    #[inline]
    pub fn drawn_placement(&self) -> Placement {
        procedural::drawn(&self.entry.graph, self.state, &self.record.placement)
    }

    #[inline]
    pub(super) fn subject(&self) -> procedural::Subject<'a> {
        let (graph, placement) = (&self.entry.graph, &self.record.placement);
        procedural::Subject { graph, state: self.state, placement, offsets: self.offsets }
    }

    /// What its expressions see between steps.
    #[inline]
    pub(super) fn scope(&self) -> Scope<'a> {
        self.state.header.scope(self.state.words, &self.record.placement)
    }
}

/// One character of a [`Crowd`](super::Crowd), to change. [`as_ref`](Self::as_ref) reads it.
///
/// Variables and requests take effect in the next update.
///
/// ```
/// # use throng::{CharacterMut, Montage, Variable, glam::Vec3};
/// # fn charge(mut grunt: CharacterMut, speed: Variable<f32>, roar: Montage) -> throng::Result<()> {
/// if grunt.as_ref().get(speed)? == 0.0 {
///     grunt.play(roar)?;
/// }
/// grunt.set(speed, 6.0)?;
/// let mut placement = grunt.as_ref().placement();
/// placement.position += placement.rotation * Vec3::Z * 0.1;
/// grunt.set_placement(placement)
/// # }
/// ```
#[doc(alias("AnimInstance", "Animator"))]
pub struct CharacterMut<'a> {
    pub(super) library: &'a Library,
    pub(super) entry: &'a KindEntry,
    pub(super) record: &'a mut CharacterRecord,
    pub(super) words: &'a mut [u32],
    pub(super) nodes: &'a [u32],
    pub(super) commands: &'a mut Vec<(u8, Command)>,
    pub(super) offsets: Option<&'a Arc<InertialOffsets>>,
    /// Its place in its block.
    pub(super) index: u8,
}

impl CharacterMut<'_> {
    /// The same character, with everything that can be read of it.
    #[inline]
    pub fn as_ref(&self) -> Character<'_> {
        let state = State { header: &self.record.header, words: self.words, nodes: self.nodes };
        Character {
            library: self.library,
            entry: self.entry,
            record: self.record,
            state,
            offsets: self.offsets,
        }
    }

    /// Sets a variable. A number must be finite.
    #[inline]
    #[doc(alias("SetFloat", "SetBool", "SetInteger"))]
    pub fn set<T: Value>(&mut self, variable: Variable<T>, value: T) -> Result<()> {
        let storage = self.entry.storage(variable)?;
        value.store(&mut self.words[storage.at..], &storage.tags)
    }

    /// Makes a trigger true for the next update.
    #[doc(alias("SetTrigger"))]
    pub fn fire(&mut self, trigger: Variable<Trigger>) -> Result<()> {
        self.record.header.triggers |= 1 << self.entry.storage(trigger)?.at;
        Ok(())
    }

    /// Asks it to play a montage or a set. The next update grants or refuses that, with an event.
    ///
    /// Of one step's requests for a slot group, the highest priority wins, then the montage that
    /// is earlier in the blueprint, then the lower id. Identical requests are one, with one id.
    #[doc(alias("Montage_Play", "PlayMontage", "CrossFade"))]
    pub fn play(&mut self, request: impl Into<Request>) -> Result<RequestId> {
        let instance = request.into().resolve(self.entry, self.record.header.rng())?;
        self.commands.push((self.index, Command::Play(instance)));
        Ok(RequestId(instance.id))
    }

    /// Interrupts a montage, which fades over its blend out. Requests made since the last update
    /// are not affected, so stopping and playing in one step restarts it, in either order.
    #[doc(alias("Montage_Stop"))]
    pub fn stop(&mut self, montage: Montage) -> Result<()> {
        self.commands
            .push((self.index, Command::Stop(self.entry.resolve(montage.0, NameKind::Montage)?)));
        Ok(())
    }

    /// Moves it, as part of continuous motion.
    #[inline]
    pub fn set_placement(&mut self, placement: Placement) -> Result<()> {
        placement.check()?;
        self.record.placement = placement;
        Ok(())
    }

    /// Moves it, and has evaluators forget its last pose, so that motion vectors do not streak.
    /// Its feet are on the new ground at once.
    pub fn teleport(&mut self, placement: Placement) -> Result<()> {
        self.set_placement(placement)?;
        self.record.epoch = self.record.epoch.wrapping_add(1);
        let (graph, ground) = (&self.entry.graph, self.library.ground.as_deref());
        procedural::arrive(graph, &self.record.header, self.words, &placement, ground);
        Ok(())
    }

    /// Linear RGB, clamped to between 0 and 1, which multiplies its variant's tint.
    pub fn set_tint(&mut self, tint: [f32; 3]) -> Result<()> {
        self.record.tint = tint_bytes(tint)?;
        Ok(())
    }

    /// Runs its time at `scale` for the next `seconds` of the crowd's, which may be infinite.
    ///
    /// A scale of 0 is hit-stop. This replaces any earlier call, so `slow(1.0, 0.0)` undoes one.
    #[doc(alias("CustomTimeDilation", "GlobalAnimRateScale", "set_speed", "hit_stop"))]
    pub fn slow(&mut self, scale: f32, seconds: f32) -> Result<()> {
        self.record.header.time_scale = time_scale(scale, seconds)?;
        Ok(())
    }

    /// Like [`slow`](Self::slow), for the montages of one slot and `seconds` of its own time.
    pub fn slow_slot(&mut self, slot: Slot, scale: f32, seconds: f32) -> Result<()> {
        let (slot, scale) =
            (self.entry.resolve(slot.0, NameKind::Slot)?, time_scale(scale, seconds)?);
        let mut state =
            StateMut { header: &mut self.record.header, words: self.words, nodes: self.nodes };
        state.set_slot_time_scale(&self.entry.graph, slot.into(), scale);
        Ok(())
    }
}

impl fmt::Debug for Character<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Character");
        fields.field("id", &self.id()).field("kind", &self.entry.info.name);
        fields.field("placement", &self.placement()).finish_non_exhaustive()
    }
}

impl fmt::Debug for CharacterMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

fn time_scale(scale: f32, seconds: f32) -> Result<TimeScale> {
    if scale.is_finite() && scale >= 0.0 && seconds >= 0.0 {
        return Ok(TimeScale { scale, left: seconds });
    }
    Err(Error::Argument("slowing needs a finite scale and a time, neither negative".into()))
}

pub(super) fn tint_bytes(tint: [f32; 3]) -> Result<[u8; 3]> {
    if !tint.iter().all(|channel| channel.is_finite()) {
        return Err(Error::Argument("a tint must be finite".into()));
    }
    Ok(tint.map(|channel| (channel * 255.0).round() as u8))
}
