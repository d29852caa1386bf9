//! Saves and rebuilds who is where in a crowd, and which ids and places newcomers will get, since
//! the order of events and frames follows from that.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;

use super::capture::capture;
use super::envelope::{damaged, refusal};
use super::fit::Fitted;
use super::saved::{self, Identity, Place};
use super::{fit_exactly, wire};
use crate::crowd::block::{Block, SEATS, Seat};
use crate::crowd::{Address, CharacterId, Crowd, Library, is_worth_sharing};
use crate::graph::{Fired, Header};
use crate::{Result, limits};

// With blocks of another size, groups would have to be cut up and joined.
const _: () = assert!(SEATS == saved::GROUP_PLACES);

/// A restored block.
struct Row {
    block: Block,
    /// Each free seat's turn to be taken.
    vacancies: Vec<(usize, u8)>,
    events: Vec<(CharacterId, Fired)>,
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
        self.entries.iter().map(|entry| entry.info.name.as_str())
    }

    fn restore_group(&self, bytes: &[u8]) -> Result<Row> {
        let saved::Group { kind, places } = wire::decode(bytes).map_err(damaged)?;
        let mut namesakes = self.kind_names().enumerate().filter(|(_, name)| *name == kind.0);
        let Some((kind, _)) = namesakes.nth(kind.1) else {
            let cause = format!("the crowd has no kind `{}`", kind.0);
            return Err(refusal(cause).with_mend("add it before restoring").into());
        };
        if places.len() > SEATS {
            return Err(damaged("a group is too large"));
        }
        let mut block = Block::new(kind, &self.entries[kind].graph);
        let (mut vacancies, mut events) = (Vec::new(), Vec::new());
        for (seat, place) in places.iter().enumerate() {
            block.add_vacancy();
            match place {
                Place::Vacant(turn) => vacancies.push((*turn, seat as u8)),
                Place::Taken(taken) => {
                    let (Identity { index, generation, epoch }, saved) = &**taken;
                    if generation % 2 == 0 {
                        return Err(damaged("a character has a retired id"));
                    }
                    let id = CharacterId { index: *index, generation: *generation };
                    block.install(seat, id, *epoch, fit_exactly(self, kind, saved)?, &mut events);
                }
            }
        }
        vacancies.extend((places.len()..SEATS).map(|seat| (usize::MAX, seat as u8)));
        Ok(Row { block, vacancies, events })
    }
}

impl Crowd {
    /// Each block, encoded.
    pub(super) fn save_groups(&self) -> Vec<Vec<u8>> {
        let mut turns = vec![0; self.blocks.len() * SEATS];
        for free in &self.free_seats {
            for (turn, &(block, seat)) in free.iter().rev().enumerate() {
                turns[block as usize * SEATS + usize::from(seat)] = turn;
            }
        }
        map_each(&self.blocks, |(number, block)| {
            let place = |(index, seat): (usize, &Seat)| match seat.is_taken() {
                false => Place::Vacant(turns[number * SEATS + index]),
                true => {
                    let CharacterId { index: slot, generation } = seat.id;
                    let identity = Identity { index: slot, generation, epoch: seat.epoch };
                    Place::Taken(Box::new((identity, capture(&self.library, block, index))))
                }
            };
            let kind = saved::nth(self.library.kind_names(), block.kind).unwrap_or_default();
            let places = block.seats.iter().enumerate().map(place).collect();
            wire::encode(&saved::Group { kind, places }, Vec::new())
        })
    }

    pub(super) fn save<'a>(&'a self, groups: &'a [Vec<u8>]) -> saved::Crowd<'a> {
        let retired = self.free_indices.iter().map(|&index| {
            let Address { generation, epoch, .. } = self.addresses[index as usize];
            Identity { index, generation, epoch }
        });
        let events = self.farewells.iter().map(|&(id, fired)| saved::Event {
            character: (id.index, id.generation),
            kind: fired.kind,
            name: self.library.symbols.name(fired.name),
            detail: self.library.symbols.name(fired.detail),
            weight: fired.weight,
            fading_out: fired.fading_out,
            request: fired.request,
            cause: fired.cause,
        });
        let groups = groups.iter().map(Vec::as_slice).collect();
        saved::Crowd { groups, retired: retired.collect(), events: events.collect() }
    }

    pub(super) fn rebuild(&mut self, saved: &saved::Crowd) -> Result<()> {
        // Only a kind's last group is short of places, so a few bytes cannot claim many blocks.
        let short = saved.groups.iter().filter(|group| group.len() < SEATS).count();
        let groups = match short > self.library.entries.len() + 1 {
            true => return Err(refusal("it has more kinds than the crowd, or is damaged").into()),
            false => map_each(&saved.groups, |(_, group)| self.library.restore_group(group)),
        };
        let rows = groups.into_iter().collect::<Result<Vec<Row>>>()?;
        let addresses = addresses(&rows, &saved.retired)?;
        if saved.events.iter().any(|event| event.character.1 % 2 == 0) {
            return Err(damaged("an event has a retired id"));
        }

        // Nothing can fail from here on.
        self.addresses = addresses;
        self.free_indices = saved.retired.iter().map(|identity| identity.index).collect();
        self.free_seats = free_seats(&rows, self.library.entries.len());
        self.farewells = saved.events.iter().map(|event| self.restore_event(event)).collect();
        self.blocks.clear();
        for Row { block, events, .. } in rows {
            self.blocks.push(block);
            self.farewells.extend(events);
        }
        Ok(())
    }

    /// It may tell of something that a reload took away, so its names may be new to this crowd.
    fn restore_event(&mut self, saved: &saved::Event) -> (CharacterId, Fired) {
        let saved::Event {
            character: (index, generation),
            kind,
            weight,
            fading_out,
            request,
            cause,
            ..
        } = *saved;
        let symbols = &mut self.library.symbols;
        let [name, detail] = [saved.name, saved.detail]
            .map(|name| symbols.find(name).unwrap_or_else(|| Arc::make_mut(symbols).intern(name)));
        (
            CharacterId { index, generation },
            Fired { kind, fading_out, name, detail, weight, request, cause },
        )
    }
}

/// Living and retired ids must together use each index from 0 up exactly once.
fn addresses(rows: &[Row], retired: &[Identity]) -> Result<Vec<Address>> {
    let living = rows.iter().zip(0..).flat_map(|(row, block)| {
        let taken = row.block.seats.iter().zip(0..).filter(|(seat, _)| seat.is_taken());
        taken.map(move |(&Seat { id, epoch, .. }, seat)| {
            (id.index, Address { generation: id.generation, epoch, block, seat })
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

/// For each kind, its free seats with the next to be taken last.
fn free_seats(rows: &[Row], kinds: usize) -> Vec<Vec<(u32, u8)>> {
    let mut by_kind = vec![Vec::new(); kinds];
    for (row, block) in rows.iter().zip(0..) {
        by_kind[row.block.kind]
            .extend(row.vacancies.iter().map(|&(turn, seat)| (turn, block, seat)));
    }
    let in_order = |mut vacancies: Vec<(usize, u32, u8)>| {
        vacancies.sort_unstable_by_key(|&vacancy| Reverse(vacancy));
        vacancies.into_iter().map(|(_, block, seat)| (block, seat)).collect()
    };
    by_kind.into_iter().map(in_order).collect()
}

impl Block {
    pub(super) fn add_vacancy(&mut self) {
        let (id, header) = (CharacterId { index: 0, generation: 0 }, Header::new(0, 0, 0));
        let placement = crate::Placement::IDENTITY;
        self.seats.push(Seat { placement, header, id, tape: 0..0, epoch: 0, tint: [0; 3] });
        self.words.resize(self.seats.len() * self.stride, 0);
    }

    /// Replaces whatever is in a seat, and passes on what fitting the character had to tell.
    pub(super) fn install(
        &mut self,
        index: usize,
        id: CharacterId,
        epoch: u32,
        fitted: Fitted,
        events: &mut Vec<(CharacterId, Fired)>,
    ) {
        let Fitted { placement, tint, header, .. } = fitted;
        let (words, start) = (self.words_of(index), self.tapes.len() as u32);
        self.words[words].copy_from_slice(&fitted.words);
        self.spheres.forget();
        self.tapes.extend(fitted.tape);
        let tape = start..self.tapes.len() as u32;
        self.seats[index] = Seat { placement, header, id, tape, epoch, tint };
        self.inertia.adopt(index, fitted.offsets);
        self.held.forget(index);
        self.inbox.retain(|letter| usize::from(letter.0) != index);
        self.inbox.extend(fitted.commands.into_iter().map(|command| (index as u8, command)));
        events.extend(fitted.events.into_iter().map(|event| (id, event)));
    }

    /// Drops the tapes that have been replaced, once they are the greater part. An update does the
    /// same, but a paused crowd can be restored any number of times without one.
    pub(super) fn shed_old_tapes(&mut self) {
        let taken = self.seats.iter_mut().filter(|seat| seat.is_taken());
        let tapes: Vec<_> = taken.map(|seat| &mut seat.tape).collect();
        if self.tapes.len() <= 2 * tapes.iter().map(|tape| tape.len()).sum::<usize>() {
            return;
        }
        let old = self.tapes.clone();
        self.tapes.clear();
        for tape in tapes {
            let start = self.tapes.len() as u32;
            self.tapes.extend_from_slice(&old[tape.start as usize..tape.end as usize]);
            *tape = start..self.tapes.len() as u32;
        }
    }
}
