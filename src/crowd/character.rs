//! What a host can read of one character, and what it can change.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use super::block::CharacterRecord;
use super::block::{Block, CharacterState};
use super::library::{KindEntry, NameKind};
use super::schedule::checked_period;
use super::{
    CharacterId, Curve, Kind, Library, Montage, Request, RequestId, Slot, Trigger, Value, Variable,
};
use crate::blueprint::VariableType;
use crate::graph::compiled::Variant;
use crate::graph::expression::Scope;
use crate::graph::{Command, MontageInstance, State, StateCopy, TimeScale, Updater, procedural};
use crate::program::InertialOffsets;
use crate::{Error, MontageProgress, Placement, Result, limits};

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
    pub(super) tint: [u8; 3],
    pub(super) period: u16,
}

thread_local! {
    pub(super) static COPY: RefCell<(StateCopy, Updater)> = RefCell::default();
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

    /// Where the host last put it, or where the socket that it is [attached](super::Crowd::attach) to is.
    #[inline]
    pub fn placement(&self) -> Placement {
        self.record.placement
    }

    /// The updates from one of its turns to the next. See [`CharacterMut::set_update_period`].
    #[inline]
    pub fn update_period(&self) -> u32 {
        self.period.into()
    }

    /// A variable's value.
    #[inline]
    pub fn get<T: Value>(&self, variable: Variable<T>) -> Result<T> {
        let storage = self.entry.storage(variable)?;
        let load = |state: State| T::load(&state.words[storage.at..], &storage.tags);
        let sleep = &self.state.header.sleep;
        if storage.is_derived
            && sleep.changing.intersects(storage.reads)
            && sleep.variables_at != self.state.now
        {
            return Ok(COPY.with_borrow_mut(|(copy, _)| {
                copy.copy(self.state);
                copy.catch_up_variables(&self.entry.graph, &self.record.placement);
                load(copy.state())
            }));
        }
        Ok(load(self.state))
    }

    /// Calls `read` with its state as it is now. For a sleeping character that is a copy.
    pub(super) fn with_current_state<T>(&self, read: impl FnOnce(State) -> T) -> T {
        if self.state.header.sleep.nodes_at == self.state.now {
            return read(self.state);
        }
        COPY.with_borrow_mut(|(copy, updater)| {
            copy.copy(self.state);
            copy.catch_up(&self.entry.graph, updater, &self.record.placement);
            read(copy.state())
        })
    }

    /// A curve's value after the last update, blended with the weights of the pose.
    #[doc(alias("GetCurveValue"))]
    pub fn curve(&self, curve: Curve) -> Result<f32> {
        let curve = self.entry.resolve(curve.0, NameKind::Curve)?;
        let word = self.entry.graph.vocabulary.curve_word(curve.into());
        Ok(self.with_current_state(|state| f32::from_bits(state.words[word])))
    }

    /// Whether a montage has started, and has neither ended nor been interrupted.
    #[doc(alias("Montage_IsPlaying"))]
    pub fn is_playing(&self, montage: Montage) -> Result<bool> {
        let montage = self.entry.resolve(montage.0, NameKind::Montage)?;
        Ok(self.playing().any(|instance| instance.montage == montage))
    }

    /// The time and the travel that a montage has left, if it is playing. It poses nothing, and
    /// does not run the graph of a character that is between turns.
    #[doc(alias("Montage_GetPosition", "normalizedTime", "time_left"))]
    pub fn progress(&self, montage: Montage) -> Result<Option<MontageProgress>> {
        let montage = self.entry.resolve(montage.0, NameKind::Montage)?;
        Ok(self.playing().find(|own| own.montage == montage).map(|own| self.progress_of(own)))
    }

    pub(super) fn progress_of(&self, instance: &MontageInstance) -> MontageProgress {
        MontageProgress::of(&self.entry.graph, self.state, &self.record.placement, *instance)
    }

    #[inline]
    pub(super) fn playing(&self) -> impl Iterator<Item = &'a MontageInstance> + use<'a> {
        self.state.montages().iter().filter(|own| own.status == MontageInstance::PLAYING)
    }

    /// The stance that is linked, if its kind has stances.
    pub fn stance(&self) -> Option<&'a str> {
        let stances = &self.entry.graph.linking.as_ref()?.stances;
        Some(self.entry.symbols.name(stances[usize::from(self.state.header.stance)]))
    }

    /// How much memory it takes now. That follows what is running, not the size of its graph.
    pub fn state_bytes(&self) -> usize {
        let offsets = self.offsets.map_or(0, |offsets| size_of_val(&offsets.planes[..]));
        offsets
            + size_of::<CharacterRecord>()
            + size_of::<CharacterState>()
            + size_of_val(self.state.words)
            + size_of_val(self.state.nodes)
    }

    pub(super) fn look(&self) -> &'a Variant {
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
/// Variables and requests take effect in the next update. Only a float or a vector may wait longer,
/// for the character's [turn](Self::set_update_period). Setting a value that it has is no change.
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
    pub(super) block: &'a mut Block,
    pub(super) place: usize,
}

impl CharacterMut<'_> {
    /// The same character, with everything that can be read of it.
    #[inline]
    pub fn as_ref(&self) -> Character<'_> {
        self.block.character(self.library, self.place)
    }

    /// Has its graph run only in every `period`th update, its *turn*, and in any update where
    /// something happens to it. The default is 1, and the most is [`limits::UPDATE_PERIOD`](crate::limits::UPDATE_PERIOD).
    ///
    /// Its pose still moves in every frame, it has root motion in every update, and requests and
    /// events keep their update. A float or a vector that is set may wait for its turn.
    #[doc(alias("UpdateRateOptimization", "URO", "tick_interval"))]
    pub fn set_update_period(&mut self, period: u32) -> Result<()> {
        self.change_period(checked_period(period)?);
        Ok(())
    }

    /// Sets a variable. A number must be finite.
    #[inline]
    #[doc(alias("SetFloat", "SetBool", "SetInteger"))]
    pub fn set<T: Value>(&mut self, variable: Variable<T>, value: T) -> Result<()> {
        let storage = self.entry.storage(variable)?;
        let length = if T::TYPE == VariableType::Vector { 3 } else { 1 };
        if let Some(other) = value.kind().filter(|&kind| kind != self.entry.kind) {
            return Err(self.entry.mismatch(other));
        }
        let mut new = [0; 3];
        value.store(&mut new, &storage.tags)?;
        if self.words()[storage.at..][..length] == new[..length] {
            return Ok(());
        }
        match T::TYPE {
            _ if self.is_always_stepped() => {}
            VariableType::Float | VariableType::Vector => self.wake_at_turn(storage.reads),
            _ => self.wake(),
        }
        self.words()[storage.at..][..length].copy_from_slice(&new[..length]);
        Ok(())
    }

    /// Makes a trigger true for the next update.
    #[doc(alias("SetTrigger"))]
    pub fn fire(&mut self, trigger: Variable<Trigger>) -> Result<()> {
        let bit = 1 << self.entry.storage(trigger)?.at;
        self.wake();
        self.header().triggers |= bit;
        Ok(())
    }

    /// Asks it to play a montage or a set. The next update grants or refuses that, with an event.
    ///
    /// Of one step's requests for a slot group, the highest priority wins, then the montage that
    /// is earlier in the blueprint, then the lower id. Identical requests are one, with one id.
    /// Past [`limits::REQUESTS`] calls for one character between two updates, it is an error.
    #[doc(alias("Montage_Play", "PlayMontage", "CrossFade"))]
    pub fn play(&mut self, request: impl Into<Request>) -> Result<RequestId> {
        let now = self.library.now;
        let instance = request.into().resolve(self.entry, self.header().rng(now))?;
        self.check_room_for_request()?;
        Ok(self.submit(instance))
    }

    #[inline]
    pub(super) fn check_room_for_request(&self) -> Result<()> {
        if usize::from(self.block.states[self.place].requests) >= limits::REQUESTS {
            let limit = limits::REQUESTS;
            return Err(Error::Argument(format!(
                "a character has a limit of {limit} requests a step"
            )));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn submit(&mut self, instance: MontageInstance) -> RequestId {
        self.block.states[self.place].requests += 1;
        self.command(Command::Play(instance));
        RequestId(instance.id)
    }

    /// Interrupts a montage, which fades over its blend out. Requests made since the last update
    /// are not affected, so stopping and playing in one step restarts it, in either order.
    #[doc(alias("Montage_Stop"))]
    pub fn stop(&mut self, montage: Montage) -> Result<()> {
        self.command(Command::Stop(self.entry.resolve(montage.0, NameKind::Montage)?));
        Ok(())
    }

    pub(super) fn command(&mut self, command: Command) {
        self.wake();
        self.block.commands.push((self.place as u8, command));
    }

    /// Moves it, as part of continuous motion.
    #[inline]
    pub fn set_placement(&mut self, placement: Placement) -> Result<()> {
        placement.check()?;
        self.move_to(placement);
        Ok(())
    }

    /// Moves it, and has evaluators forget its last pose, so that motion vectors do not streak.
    /// Its feet are on the new ground at once.
    pub fn teleport(&mut self, placement: Placement) -> Result<()> {
        placement.check()?;
        self.wake();
        let record = &mut self.block.records[self.place];
        record.placement = placement;
        record.epoch = record.epoch.wrapping_add(1);
        self.block.grounded &= !(1 << self.place);
        let (graph, ground) = (&self.entry.graph, self.library.ground.as_deref());
        let state = self.state().0;
        procedural::arrive(graph, state.header, state.words, &placement, ground);
        Ok(())
    }

    /// Linear RGB, clamped to between 0 and 1, which multiplies its variant's tint.
    pub fn set_tint(&mut self, tint: [f32; 3]) -> Result<()> {
        let tint = tint_bytes(tint)?;
        if std::mem::replace(&mut self.block.states[self.place].tint, tint) != tint {
            self.redraw();
        }
        Ok(())
    }

    /// Runs its time at `scale` for the next `seconds` of the crowd's, which may be infinite.
    ///
    /// A scale of 0 is hit-stop. This replaces any earlier call, so `slow(1.0, 0.0)` undoes one.
    #[doc(alias("CustomTimeDilation", "GlobalAnimRateScale", "set_speed", "hit_stop"))]
    pub fn slow(&mut self, scale: f32, seconds: f32) -> Result<()> {
        let scale = time_scale(scale, seconds)?;
        self.wake();
        self.header().time_scale = scale;
        Ok(())
    }

    /// Like [`slow`](Self::slow), for the montages of one slot and `seconds` of its own time.
    pub fn slow_slot(&mut self, slot: Slot, scale: f32, seconds: f32) -> Result<()> {
        let (slot, scale) =
            (self.entry.resolve(slot.0, NameKind::Slot)?, time_scale(scale, seconds)?);
        let graph = &self.entry.graph;
        self.wake();
        self.state().0.set_slot_time_scale(graph, slot.into(), scale);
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
