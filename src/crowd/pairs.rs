//! Paired moves: montages of two characters that start together, and are interrupted together.
//!
//! Blocks update apart from each other, so what one character decides cannot reach another in the
//! same update. Each half of a pair is therefore tried first on a copy of its character, on one
//! thread. The real update then gets only the requests that both will grant, and an order to end
//! for each half whose partner is about to be interrupted.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::character::COPY;
use super::schedule::has;
use super::{CharacterId, Crowd, PendingEvent, Request, RequestId};
use crate::graph::compiled::{NONE, Symbol};
use crate::graph::snapshot::saved;
use crate::graph::{Command, EventKind, MontageInstance, Updater};
use crate::{Error, Result};

/// One character's request in a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Half {
    character: CharacterId,
    request: u32,
}

/// In order, so that it does not matter which the host named first.
type Pair = [Half; 2];

/// The paired moves of a crowd.
#[derive(Debug, Default)]
pub(super) struct Pairs {
    /// Their requests wait among their blocks' commands, like any others.
    requested: Vec<Pair>,
    playing: Vec<Pair>,
    /// Scratch: the requested pairs with their requests, the halves granted so far, and the
    /// commands of one character.
    candidates: Vec<(Pair, [MontageInstance; 2])>,
    granted: FxHashSet<Half>,
    commands: Vec<Command>,
}

impl Pairs {
    pub fn copy_from(&mut self, other: &Self) {
        self.requested.clone_from(&other.requested);
        self.playing.clone_from(&other.playing);
    }

    pub fn save(&self) -> Vec<saved::Pair> {
        let save = |has_started| {
            move |pair: &Pair| saved::Pair {
                characters: pair.map(|half| half.character.to_bits()),
                requests: pair.map(|half| half.request),
                has_started,
            }
        };
        self.requested.iter().map(save(false)).chain(self.playing.iter().map(save(true))).collect()
    }

    /// None if a character's id is impossible. One that has been despawned is not.
    pub fn restore(saved: &[saved::Pair]) -> Option<Self> {
        let mut pairs = Self::default();
        for saved::Pair { characters, requests, has_started } in saved {
            let half = |side: usize| {
                Some(Half {
                    character: CharacterId::from_bits(characters[side])?,
                    request: requests[side],
                })
            };
            let list = if *has_started { &mut pairs.playing } else { &mut pairs.requested };
            list.push([half(0)?, half(1)?]);
        }
        Some(pairs)
    }
}

impl Crowd {
    /// Asks two characters to play a montage each, as the halves of one move.
    ///
    /// The next update starts both or refuses both. If one is then cut short, by a stop, another
    /// montage, its condition, a despawn, a reload or a restore, the other is interrupted in the
    /// update that tells of that. Its event has the detail `partner`, as has a refusal for the other's
    /// sake. Once either has played to its own end, the other plays on alone.
    ///
    /// Of pairs that want the same character, the one with the higher priorities is tried first. On an
    /// error, neither is asked.
    ///
    /// ```
    /// # use throng::{CharacterId, Crowd, Montage, Request};
    /// # fn grab(crowd: &mut Crowd, [ogre, knight]: [CharacterId; 2], [throw, thrown]: [Montage; 2]) -> throng::Result<()> {
    /// crowd.play_paired((ogre, throw), (knight, Request::new(thrown).priority(5)))?;
    /// # Ok(()) }
    /// ```
    #[doc(alias("ContextualAnimation", "synced_montage", "finisher"))]
    pub fn play_paired(
        &mut self,
        first: (CharacterId, impl Into<Request>),
        second: (CharacterId, impl Into<Request>),
    ) -> Result<[RequestId; 2]> {
        let (ids, requests) = ([first.0, second.0], [first.1.into(), second.1.into()]);
        let resolve = |side: usize, salt: [u64; 2]| {
            let character = self.character(ids[side])?;
            let rng = character.state.header.rng(self.library.now);
            requests[side].resolve(character.entry, rng.with(salt[0]).with(salt[1]))
        };
        // An id also follows from the partner, so that no other request is taken for the same one.
        let alone = [resolve(0, [0; 2])?.id, resolve(1, [0; 2])?.id];
        let salt = |other: usize| [ids[other].to_bits(), alone[other].into()];
        let instances = [resolve(0, salt(1))?, resolve(1, salt(0))?];
        if ids[0] == ids[1] {
            return Err(Error::Argument("a paired move needs two characters".into()));
        }
        for id in ids {
            self.character_mut(id)?.check_room_for_request()?;
        }
        for (id, instance) in ids.into_iter().zip(instances) {
            self.character_mut(id)?.submit(instance);
        }
        let mut pair =
            [0, 1].map(|side| Half { character: ids[side], request: instances[side].id });
        pair.sort_unstable();
        self.pairs.requested.push(pair);
        Ok(instances.map(|instance| RequestId(instance.id)))
    }

    /// Changes the commands of the update of `dt` that is about to run, so that pairs stay whole.
    #[inline]
    pub(super) fn decide_pairs(&mut self, dt: f32) {
        if self.pairs.requested.is_empty() && self.pairs.playing.is_empty() {
            return;
        }
        let mut pairs = std::mem::take(&mut self.pairs);
        self.grant(&mut pairs, dt);
        // A partner that is woken may decide something that it would have left for its turn.
        while self.interrupt(&mut pairs, dt) {}
        pairs.playing.extend(pairs.candidates.drain(..).map(|(pair, _)| pair));
        self.pairs = pairs;
    }

    /// Drops the pairs of which a half has ended, after an update.
    #[inline]
    pub(super) fn forget_ended_pairs(&mut self) {
        let mut playing = std::mem::take(&mut self.pairs.playing);
        playing.retain(|pair| pair.iter().all(|&half| self.instance_of(half).is_some()));
        self.pairs.playing = playing;
    }

    fn instance_of(&self, half: Half) -> Option<&MontageInstance> {
        self.character(half.character).ok()?.playing().find(|own| own.id == half.request)
    }

    /// Leaves the requested pairs that will start in `candidates`, and refuses the others.
    fn grant(&mut self, pairs: &mut Pairs, dt: f32) {
        let Pairs { requested, candidates, granted, commands, .. } = pairs;
        requested.sort_unstable();
        for pair in requested.drain(..) {
            match pair.map(|half| self.withdraw(half)) {
                [Some(first), Some(second)] => candidates.push((pair, [first, second])),
                [Some(only), None] => self.refuse(pair[0], only, Symbol::PARTNER),
                [None, Some(only)] => self.refuse(pair[1], only, Symbol::PARTNER),
                [None, None] => {}
            }
        }
        candidates.sort_unstable_by_key(|&(pair, instances)| {
            let priorities = instances.map(|own| i32::from(own.priority));
            (Reverse(priorities[0] + priorities[1]), pair)
        });
        granted.clear();
        candidates.retain(|&(pair, instances)| {
            let outcomes = [0, 1]
                .map(|side| self.try_request(pair[side], instances[side], granted, commands, dt));
            let is_granted = outcomes.iter().all(Result::is_ok);
            for ((half, instance), outcome) in pair.into_iter().zip(instances).zip(outcomes) {
                if is_granted {
                    granted.insert(half);
                    self.send(half.character, Command::Play(instance));
                } else {
                    self.refuse(half, instance, outcome.err().unwrap_or(Symbol::PARTNER));
                }
            }
            is_granted
        });
    }

    /// Whether a character would start one more request, along with the halves already `granted`.
    fn try_request(
        &self,
        half: Half,
        instance: MontageInstance,
        granted: &FxHashSet<Half>,
        commands: &mut Vec<Command>,
        dt: f32,
    ) -> Result<(), Symbol> {
        self.gather(half.character, commands);
        commands.push(Command::Play(instance));
        let outcome = self.try_update(half.character, commands, dt, |updater| {
            updater.outcome_of(half.request)?;
            let displaces = |command: &Command| {
                matches!(command, Command::Play(other)
                    if granted.contains(&Half { request: other.id, ..half }) && updater.outcome_of(other.id).is_err())
            };
            if commands.iter().any(displaces) { Err(Symbol::OUTRANKED) } else { Ok(()) }
        });
        outcome.unwrap_or(Err(Symbol::STOPPED))
    }

    /// Ends the playing pairs of which a half is cut short. Returns whether that woke anyone.
    fn interrupt(&mut self, pairs: &mut Pairs, dt: f32) -> bool {
        let (Pairs { playing, commands, .. }, mut has_woken) = (pairs, false);
        playing.retain(|pair| {
            let goes_on = pair.iter().all(|&half| self.goes_on(half, commands, dt));
            for half in pair.iter().filter(|_| !goes_on) {
                has_woken |= self.is_due(half.character, dt) == Some(false);
                self.send(half.character, Command::EndPair(half.request));
            }
            goes_on
        });
        has_woken
    }

    /// Whether a half is playing, and the next update will not cut it short.
    fn goes_on(&self, half: Half, commands: &mut Vec<Command>, dt: f32) -> bool {
        let Some((instance, character)) =
            self.instance_of(half).zip(self.character(half.character).ok())
        else {
            return false;
        };
        let graph = &character.entry.graph;
        self.gather(half.character, commands);
        let has_rules = !graph.automatic.is_empty()
            || instance.during != NONE
            || instance.montage(graph).during.is_some();
        let may_decide =
            !commands.is_empty() || (has_rules && self.is_due(half.character, dt) == Some(true));
        !may_decide
            || self.try_update(half.character, commands, dt, |updater| {
                updater.outcome_of(half.request)
            }) == Some(Ok(()))
    }

    /// Whether the next update steps a character, unless it has been despawned.
    fn is_due(&self, id: CharacterId, dt: f32) -> Option<bool> {
        let (block, place) = self.address(id).ok()?;
        Some(has(self.blocks[block].schedule.due(self.library.now.next(dt)), place))
    }

    /// Runs the next update on a copy of a character, and lets `read` see what that decided.
    fn try_update<T>(
        &self,
        id: CharacterId,
        commands: &[Command],
        dt: f32,
        read: impl FnOnce(&Updater) -> T,
    ) -> Option<T> {
        let character = self.character(id).ok()?;
        Some(COPY.with_borrow_mut(|(copy, updater)| {
            copy.copy(character.state);
            copy.try_update(
                &character.entry.graph,
                updater,
                &character.record.placement,
                dt,
                commands,
            );
            read(updater)
        }))
    }

    /// Replaces `commands` with those that wait for a character.
    fn gather(&self, id: CharacterId, commands: &mut Vec<Command>) {
        commands.clear();
        if let Ok((block, place)) = self.address(id) {
            let own = self.blocks[block].commands.iter().filter(|own| usize::from(own.0) == place);
            commands.extend(own.map(|own| own.1));
        }
    }

    fn send(&mut self, id: CharacterId, command: Command) {
        if let Ok(mut character) = self.character_mut(id) {
            character.command(command);
        }
    }

    /// Takes a half's request, with any repeats of it, out of its character's commands.
    fn withdraw(&mut self, half: Half) -> Option<MontageInstance> {
        let character = self.character_mut(half.character).ok()?;
        let mut found = None;
        character.block.commands.retain(|&(place, command)| match command {
            Command::Play(own)
                if usize::from(place) == character.place && own.id == half.request =>
            {
                found = Some(own);
                false
            }
            _ => true,
        });
        found
    }

    fn refuse(&mut self, half: Half, instance: MontageInstance, reason: Symbol) {
        let Ok(character) = self.character(half.character) else { return };
        let event = instance.event(&character.entry.graph, EventKind::RequestRefused, reason);
        let symbols = character.entry.symbols.clone();
        self.pending_events.extend(PendingEvent::all(&symbols, [(half.character, event)]));
    }
}
