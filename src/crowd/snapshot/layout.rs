//! Saves and rebuilds who is where in a crowd, and which ids and places newcomers will get, since
//! the order of events and frames follows from that.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;

use super::envelope::{damaged, refusal};
use super::restore_exactly;
use crate::crowd::block::{Arrival, BLOCK_SIZE, Block, CharacterRecord};
use crate::crowd::pairs::Pairs;
use crate::crowd::{Address, CharacterId, Crowd, Library, PendingEvent, is_worth_sharing};
use crate::graph::Command;
use crate::graph::compiled::{Graph, Symbols};
use crate::graph::snapshot::saved::{self, Identity, Place};
use crate::graph::snapshot::{Restored, wire};
use crate::graph::{GraphEvent, Instant};
use crate::{Result, limits};

// With blocks of another size, groups would have to be cut up and joined.
const _: () = assert!(BLOCK_SIZE == saved::GROUP_PLACES);

/// A restored block.
struct RestoredBlock {
    block: Block,
    /// Each free place's turn to be taken.
    vacancies: Vec<(usize, u8)>,
    events: Vec<(CharacterId, GraphEvent)>,
}

/// Calls `work` with each item and its index, on all of rayon's threads if that pays.
pub(super) fn map_each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn((usize, &T)) -> R + Sync + Send,
) -> Vec<R> {
    match is_worth_sharing(items.len()) {
        true => items.par_iter().enumerate().map(work).collect(),
        false => items.iter().enumerate().map(work).collect(),
    }
}

impl Library {
    fn kind_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.order.iter().map(|kind| self.entries[kind.index()].info.name.as_str())
    }

    fn restore_group(&self, bytes: &[u8]) -> Result<RestoredBlock> {
        let saved::Group { kind, places } = wire::decode(bytes).map_err(damaged)?;
        let mut namesakes = self.kinds().zip(self.kind_names()).filter(|(_, name)| *name == kind.0);
        let Some(kind) = namesakes.nth(kind.1).map(|(kind, _)| kind.index()) else {
            let cause = format!("the crowd has no kind `{}`", kind.0);
            return Err(refusal(cause).with_mend("add it before restoring").into());
        };
        if places.len() > BLOCK_SIZE {
            return Err(damaged("a group is too large"));
        }
        let graph = &self.entries[kind].graph;
        let mut block = Block { places: places.len(), ..Block::new(kind, graph) };
        let (mut vacancies, mut events) = (Vec::new(), Vec::new());
        for (place, saved_place) in places.iter().enumerate() {
            match saved_place {
                Place::Vacant(turn) => vacancies.push((*turn, place as u8)),
                Place::Taken(taken) => {
                    let (Identity { index, generation, epoch }, saved) = &**taken;
                    if generation % 2 == 0 {
                        return Err(damaged("a character has a retired id"));
                    }
                    let id = CharacterId { index: *index, generation: *generation };
                    let restored = restore_exactly(self, kind, saved)?;
                    block.install(graph, place, (id, *epoch), restored, self.now, &mut events);
                }
            }
        }
        vacancies.extend((places.len()..BLOCK_SIZE).map(|place| (usize::MAX, place as u8)));
        Ok(RestoredBlock { block, vacancies, events })
    }
}

impl Crowd {
    /// Each block, encoded.
    pub(super) fn save_groups(&self) -> Vec<Vec<u8>> {
        let mut turns = vec![0; self.blocks.len() * BLOCK_SIZE];
        for free in &self.free_places {
            for (turn, &(block, place)) in free.iter().rev().enumerate() {
                turns[block as usize * BLOCK_SIZE + usize::from(place)] = turn;
            }
        }
        map_each(&self.blocks, |(number, block)| {
            let save = |place: usize| match block.records.get(place).filter(|own| own.is_taken()) {
                None => Place::Vacant(turns[number * BLOCK_SIZE + place]),
                Some(&CharacterRecord { id: CharacterId { index, generation }, epoch, .. }) => {
                    let identity = Identity { index, generation, epoch };
                    Place::Taken(Box::new((identity, block.save(&self.library, place))))
                }
            };
            let kind = self.library.kinds().position(|kind| kind.index() == block.kind);
            let kind =
                kind.and_then(|own| saved::nth(self.library.kind_names(), own)).unwrap_or_default();
            let places = (0..block.places).map(save).collect();
            wire::encode(&saved::Group { kind, places }, Vec::new())
        })
    }

    pub(super) fn save<'a>(&'a self, groups: &'a [Vec<u8>]) -> saved::Crowd<'a> {
        let retired = self.free_indices.iter().map(|&index| {
            let Address { generation, epoch, .. } = self.addresses[index as usize];
            Identity { index, generation, epoch }
        });
        let events =
            self.pending_events.iter().map(|PendingEvent { character: id, fired, symbols }| {
                saved::Event {
                    character: (id.index, id.generation),
                    kind: fired.kind,
                    name: symbols.name(fired.name),
                    detail: symbols.name(fired.detail),
                    weight: fired.weight,
                    fading_out: fired.fading_out,
                    request: fired.request,
                    cause: fired.cause,
                }
            });
        let groups = groups.iter().map(Vec::as_slice).collect();
        saved::Crowd {
            groups,
            retired: retired.collect(),
            events: events.collect(),
            attachments: self.save_attachments(),
            pairs: self.pairs.save(),
        }
    }

    pub(super) fn rebuild(&mut self, saved: &saved::Crowd) -> Result<()> {
        // Only a kind's last group is short of places, so a few bytes cannot claim many blocks.
        let short = saved.groups.iter().filter(|group| group.len() < BLOCK_SIZE).count();
        let groups = match short > self.library.entries.len() + 1 {
            true => return Err(refusal("it has more kinds than the crowd, or is damaged").into()),
            false => map_each(&saved.groups, |(_, group)| self.library.restore_group(group)),
        };
        let rows = groups.into_iter().collect::<Result<Vec<RestoredBlock>>>()?;
        let addresses = addresses(&rows, &saved.retired)?;
        if saved.events.iter().any(|event| event.character.1 % 2 == 0) {
            return Err(damaged("an event has a retired id"));
        }
        let kind_of = |block: usize| rows[block].block.kind;
        let attachments = self.restore_attachments(&saved.attachments, &addresses, kind_of)?;
        let pairs =
            Pairs::restore(&saved.pairs).ok_or_else(|| damaged("a pair has a retired id"))?;

        // Nothing can fail from here on.
        self.pairs = pairs;
        self.blocks.attachments = attachments;
        self.addresses = addresses;
        self.free_indices = saved.retired.iter().map(|identity| identity.index).collect();
        self.free_places = free_places(&rows, self.library.entries.len());
        self.pending_events = restore_events(&saved.events);
        self.blocks.clear();
        for RestoredBlock { block, events, .. } in rows {
            let symbols = &self.library.entries[block.kind].symbols;
            self.pending_events.extend(PendingEvent::all(symbols, events));
            self.blocks.push(block);
        }
        Ok(())
    }
}

/// They may tell of kinds and names that the crowd no longer has, so they get names of their own.
fn restore_events(saved: &[saved::Event]) -> Vec<PendingEvent> {
    let mut symbols = Symbols::default();
    let restore = |saved: &saved::Event| {
        let saved::Event {
            character: (index, generation),
            kind,
            weight,
            fading_out,
            request,
            cause,
            ..
        } = *saved;
        let [name, detail] = [saved.name, saved.detail].map(|name| symbols.intern(name));
        (
            CharacterId { index, generation },
            GraphEvent { kind, fading_out, name, detail, weight, request, cause },
        )
    };
    let events: Vec<_> = saved.iter().map(restore).collect();
    PendingEvent::all(&Arc::new(symbols), events).collect()
}

/// Living and retired ids must together use each index from 0 up exactly once.
fn addresses(rows: &[RestoredBlock], retired: &[Identity]) -> Result<Vec<Address>> {
    let living = rows.iter().zip(0..).flat_map(|(row, block)| {
        let taken = row.block.records.iter().zip(0..).filter(|(record, _)| record.is_taken());
        taken.map(move |(&CharacterRecord { id, epoch, .. }, place)| {
            (id.index, Address { generation: id.generation, epoch, block, place })
        })
    });
    let count = living.clone().count() + retired.len();
    if count > limits::CHARACTERS {
        return Err(
            refusal(format!("a crowd has a limit of {} characters", limits::CHARACTERS)).into()
        );
    }
    if retired.iter().any(|identity| identity.generation % 2 == 1) {
        return Err(damaged("a retired id is in use"));
    }
    let retired = retired.iter().map(|&Identity { index, generation, epoch }| {
        (index, Address { generation, epoch, ..Address::default() })
    });
    let mut addresses = vec![None; count];
    for (index, address) in living.chain(retired) {
        match addresses.get_mut(index as usize) {
            Some(unused @ None) => *unused = Some(address),
            _ => return Err(damaged("its ids have a gap or a repeat")),
        }
    }
    Ok(addresses.into_iter().flatten().collect())
}

/// For each kind, its free places with the next to be taken last.
fn free_places(rows: &[RestoredBlock], kinds: usize) -> Vec<Vec<(u32, u8)>> {
    let mut by_kind = vec![Vec::new(); kinds];
    for (row, block) in rows.iter().zip(0..) {
        by_kind[row.block.kind]
            .extend(row.vacancies.iter().map(|&(turn, place)| (turn, block, place)));
    }
    let in_order = |mut vacancies: Vec<(usize, u32, u8)>| {
        vacancies.sort_unstable_by_key(|&vacancy| Reverse(vacancy));
        vacancies.into_iter().map(|(_, block, place)| (block, place)).collect()
    };
    by_kind.into_iter().map(in_order).collect()
}

impl Block {
    /// Replaces whatever is at a place, and passes on the events of its restore.
    pub(super) fn install(
        &mut self,
        graph: &Graph,
        place: usize,
        (id, epoch): (CharacterId, u32),
        restored: Restored,
        now: Instant,
        events: &mut Vec<(CharacterId, GraphEvent)>,
    ) {
        let Restored { placement, tint, header, ref words, ref nodes, .. } = restored;
        self.insert(graph, place, Arrival { id, epoch, placement, tint, header, words, nodes });
        let may_sleep = restored.may_sleep && restored.commands.is_empty();
        let sleeps = may_sleep.then_some(header.sleep.movers > 0);
        self.schedule.restore(place, id.index, &restored.schedule, sleeps, now);
        self.inertia.adopt(place, restored.offsets);
        self.commands.retain(|entry| usize::from(entry.0) != place);
        let requests = restored.commands.iter().filter(|own| matches!(own, Command::Play(_)));
        self.states[place].requests = requests.count() as u16;
        self.commands.extend(restored.commands.into_iter().map(|command| (place as u8, command)));
        events.extend(restored.events.into_iter().map(|event| (id, event)));
    }
}
