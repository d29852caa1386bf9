//! Adding characters and taking them away.

use super::block::{Arrival, BLOCK_SIZE, Block};
use super::character::tint_bytes;
use super::library::{KindEntry, NameKind};
use super::schedule::checked_period;
use super::update::{WORKSPACE, Workspace};
use super::{Address, CharacterId, Crowd, Kind, PendingEvent, Profile, Variant};
use crate::graph::compiled::Symbol;
use crate::graph::procedural::{self, TickContext};
use crate::graph::{Command, EventKind, Header, StateMut, end_all};
use crate::{Error, Placement, Result, limits};

/// How a new character starts out.
///
/// ```
/// # use throng::{Crowd, Kind, Placement, Spawn, glam::Vec3};
/// # fn enlist(crowd: &mut Crowd, grunt: Kind) -> throng::Result<()> {
/// let veteran = crowd.library().variant(grunt, "veteran")?;
/// let placement = Placement::new(Vec3::new(4.0, 0.0, -2.0), 1.5);
/// let id = crowd.spawn(grunt, Spawn::at(placement).seed(7).variant(veteran))?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Spawn {
    placement: Placement,
    seed: u64,
    variant: Option<Variant>,
    profile: Option<Profile>,
    tint: Option<[f32; 3]>,
    update_period: Option<u32>,
}

impl Spawn {
    /// At `placement`, with seed 0 and its kind's first variant.
    pub fn at(placement: Placement) -> Self {
        Self { placement, ..Self::default() }
    }

    /// Decides all its random picks and timings. Give each character its own.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Its meshes, tint and size.
    pub fn variant(self, variant: Variant) -> Self {
        Self { variant: Some(variant), ..self }
    }

    /// Its own clips, in place of its variant's profile.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile: Some(profile), ..self }
    }

    /// Linear RGB, clamped to between 0 and 1, which multiplies its variant's tint.
    pub fn tint(self, tint: [f32; 3]) -> Self {
        Self { tint: Some(tint), ..self }
    }

    /// As [`set_update_period`](super::CharacterMut::set_update_period) sets it.
    pub fn update_period(self, period: u32) -> Self {
        Self { update_period: Some(period), ..self }
    }
}

impl Crowd {
    /// Adds a character. It has a pose at once, and its graph starts with the next update, from
    /// whatever its variables are by then.
    pub fn spawn(&mut self, kind: Kind, spawn: Spawn) -> Result<CharacterId> {
        let entry = self.library.entry(kind)?;
        spawn.placement.check()?;
        let variant = spawn.variant.map_or(Ok(0), |own| entry.resolve(own.0, NameKind::Variant))?;
        let look = &entry.graph.variants[usize::from(variant)];
        let profile = spawn
            .profile
            .map_or(Ok(look.profile), |own| entry.resolve(own.0, NameKind::Profile))?;
        let tint = tint_bytes(spawn.tint.unwrap_or([1.0; 3]))?;
        let period = checked_period(spawn.update_period.unwrap_or(1))?;
        if self.len() >= limits::CHARACTERS {
            return Err(Error::Argument(format!(
                "a crowd has a limit of {} characters",
                limits::CHARACTERS
            )));
        }
        let (id, Address { block, place, epoch, .. }) = self.allocate(kind);
        let (library, place, placement) = (&self.library, usize::from(place), spawn.placement);
        let graph = &library.entries[kind.index as usize].graph;
        let block = self.blocks.one_mut(block as usize, place);
        let mut header = Header::new(spawn.seed, variant, profile, library.now);
        WORKSPACE.with_borrow_mut(|Workspace { updater, words, nodes, .. }| {
            words.resize(graph.words(), 0);
            graph.first_words(variant, words);
            nodes.clear();
            updater.spawn(
                graph,
                StateMut { header: &mut header, words, nodes: &[] },
                &placement,
                nodes,
            );
            let ground = library.ground.as_deref();
            let tick = TickContext { dt: 0.0, fresh: true, placement: &placement, ground };
            procedural::advance(graph, &header, words, tick);
            block.insert(
                graph,
                place,
                Arrival { id, epoch, placement, tint, header, words, nodes },
            );
        });
        block.schedule.insert(place, id.index, period);
        Ok(id)
    }

    /// Finds an id and a place for a new character.
    fn allocate(&mut self, kind: Kind) -> (CharacterId, Address) {
        let (kind, blocks) = (kind.index as usize, &mut self.blocks);
        let free = &mut self.free_places[kind];
        let (block, place) = free.pop().unwrap_or_else(|| {
            let block = blocks.len() as u32;
            blocks.push(Block::new(kind, &self.library.entries[kind].graph));
            free.extend((1..BLOCK_SIZE as u8).rev().map(|place| (block, place)));
            (block, 0)
        });
        let index = self.free_indices.pop().unwrap_or_else(|| {
            self.addresses.push(Address::default());
            self.addresses.len() as u32 - 1
        });
        let address = &mut self.addresses[index as usize];
        let (generation, epoch) =
            (address.generation.wrapping_add(1), address.epoch.wrapping_add(1));
        *address = Address { generation, epoch, block, place };
        (CharacterId { index, generation }, *address)
    }

    /// Removes a character. The next update tells of the windows, montages and states that this
    /// ended, under its old id. Those that were [attached](Self::attach) to it stay where they are.
    pub fn despawn(&mut self, id: CharacterId) -> Result<()> {
        let (block_index, index) = self.address(id)?;
        self.drop_attachments(block_index, index);
        let block = self.blocks.one_mut(block_index, index);
        let KindEntry { graph, symbols, .. } = &self.library.entries[block.kind];
        WORKSPACE.with_borrow_mut(|work| {
            let events = work.updater.events();
            events.clear();
            let character = block.character(&self.library, index);
            character.with_current_state(|state| end_all(graph, state, events));
            for (_, command) in block.commands.extract_if(.., |entry| usize::from(entry.0) == index)
            {
                if let Command::Play(instance) = command {
                    events.push(instance.event(graph, EventKind::RequestRefused, Symbol::STOPPED));
                }
            }
            let events = events.iter().map(|&event| (id, event));
            self.pending_events.extend(PendingEvent::all(symbols, events));
        });
        let (record, address) = (&mut block.records[index], &mut self.addresses[id.index()]);
        record.id.generation = id.generation.wrapping_add(1);
        (address.generation, address.epoch) = (record.id.generation, record.epoch);
        block.schedule.remove(index);
        block.inertia.set(index, None);
        self.free_indices.push(id.index);
        self.free_places[block.kind].push((block_index as u32, index as u8));
        Ok(())
    }
}
