//! The crowd: every character, the kinds that they are of, and the frame that poses them.

mod attach;
mod block;
mod body;
mod bulk;
mod character;
mod checkpoint;
mod compiled;
mod detail;
mod frame;
mod handles;
mod held;
mod hit;
mod kinds;
mod library;
mod pairs;
mod pending;
mod query;
#[cfg(feature = "inspector")]
mod recompile;
mod request;
mod schedule;
mod snapshot;
mod spawn;
#[cfg(feature = "inspector")]
mod stand_in;
mod step;
mod targets;
mod tiles;
mod trace;
mod update;
mod variant;
mod wake;
mod wiring;

use rayon::prelude::*;

pub use attach::Attach;
use block::Block;
pub use character::{Character, CharacterMut};
pub use checkpoint::Checkpoint;
pub use compiled::CompiledKind;
pub use detail::{Detail, DetailLevel};
pub use handles::{
    CharacterId, Curve, Expression, Kind, Mask, Montage, OverrideStep, Part, Profile, RequestId,
    Slot, Socket, Tag, Trigger, Value, Variable, VariableValue, Variant,
};
use hit::Blocks;
pub use hit::{Hit, Ray};
pub use library::Library;
use pending::PendingEvent;
pub use query::{HitCapsule, Velocity};
#[cfg(feature = "inspector")]
pub(crate) use recompile::Recompiled;
pub use request::Request;
pub use spawn::Spawn;
#[cfg(feature = "inspector")]
pub(crate) use stand_in::StandIn;
pub use step::{Event, Step};
pub use targets::Target;
pub use trace::{Trace, TracedClip, TracedLayer, TracedRequest, TracedState, TracedStep};
pub use wiring::{Wire, WiredSample, Wiring};

use crate::{Error, Result};

/// Characters of any kinds, animated together.
///
/// The host sets variables and makes requests, calls [`update`](Self::update), acts on the events
/// and root motion, and has [`write_frame`](Self::write_frame) describe the poses to an evaluator.
/// The crowd reads no clock, and moves no character unless it is told to.
///
/// ```no_run
/// use throng::program::Frame;
/// use throng::{Crowd, Detail, EventKind, Placement, Spawn, Step};
///
/// let mut crowd = Crowd::new();
/// let knight = crowd.load("knight.toml")?;
/// let speed = crowd.library().variable::<f32>(knight, "speed")?;
/// let chop = crowd.library().montage(knight, "chop")?;
/// let id = crowd.spawn(knight, Spawn::at(Placement::IDENTITY).seed(7))?;
///
/// let (mut step, mut frame) = (Step::new(), Frame::new());
/// crowd.character_mut(id)?.set(speed, 3.2)?;
/// crowd.character_mut(id)?.play(chop)?;
/// crowd.update(1.0 / 60.0, &mut step)?;
/// for event in step.events().filter(|event| event.kind == EventKind::WindowBegin) {
///     println!("{:?} opens its {} window", event.character, event.name);
/// }
/// crowd.write_frame(&Detail::default(), &mut frame)?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("AnimationPlayer", "Animator"))]
pub struct Crowd {
    library: Library,
    blocks: Blocks,
    /// Where each character is, by the index in its id.
    addresses: Vec<Address>,
    free_indices: Vec<u32>,
    /// For each kind, the places that nobody has: a block, and a place in it.
    free_places: Vec<Vec<(u32, u8)>>,
    /// Events from despawns, restores and reloads, which the next update reports.
    pending_events: Vec<PendingEvent>,
    pairs: pairs::Pairs,
    /// What frames show in place of one character, for as long as an inspector keeps it.
    #[cfg(feature = "inspector")]
    pub(crate) stand_in: std::sync::Weak<StandIn>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Address {
    /// Odd while the index is in use.
    generation: u32,
    /// The last epoch that a character with this index had.
    epoch: u32,
    block: u32,
    place: u8,
}

impl Default for Crowd {
    fn default() -> Self {
        Self::new()
    }
}

impl Crowd {
    /// A crowd with no kinds and no characters.
    pub fn new() -> Self {
        Self {
            library: Library::new(),
            blocks: Blocks::default(),
            addresses: Vec::new(),
            free_indices: Vec::new(),
            free_places: Vec::new(),
            pending_events: Vec::new(),
            pairs: pairs::Pairs::default(),
            #[cfg(feature = "inspector")]
            stand_in: Default::default(),
        }
    }

    /// Its kinds, which turn names into handles.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// How many characters it has.
    pub fn len(&self) -> usize {
        self.addresses.len() - self.free_indices.len()
    }

    /// Whether it has no characters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn address(&self, id: CharacterId) -> Result<(usize, usize)> {
        match self.addresses.get(id.index as usize) {
            Some(address) if address.generation == id.generation => {
                Ok((address.block as usize, address.place.into()))
            }
            _ => Err(Error::StaleHandle),
        }
    }

    /// One character, unless it has been despawned.
    #[inline]
    pub fn character(&self, id: CharacterId) -> Result<Character<'_>> {
        Ok(self.blocks.placed(&self.library, self.address(id)?))
    }

    /// One character to change, unless it has been despawned.
    #[inline]
    pub fn character_mut(&mut self, id: CharacterId) -> Result<CharacterMut<'_>> {
        let (block, place) = self.address(id)?;
        self.follow_socket((block, place));
        Ok(self.blocks.one_mut(block, place).character_mut(&self.library, place))
    }

    /// Every character, in the order of events and of a frame's instances.
    pub fn characters(&self) -> impl Iterator<Item = Character<'_>> {
        self.blocks.iter().enumerate().flat_map(move |(index, block)| {
            let places = schedule::each(block.schedule.occupied);
            places.map(move |place| self.blocks.placed(&self.library, (index, place)))
        })
    }

    /// Calls `change` with every character, from all of rayon's threads.
    ///
    /// An error stops nothing, so the outcome is the same on any number of threads. The first in the
    /// order of [`characters`](Self::characters) is returned, and the changes that succeeded stay.
    ///
    /// ```
    /// # use throng::{Crowd, Variable};
    /// # fn steer(crowd: &mut Crowd, speed: Variable<f32>, speeds: &[f32]) -> throng::Result<()> {
    /// crowd.par_characters_mut(|mut grunt| grunt.set(speed, speeds[grunt.as_ref().id().index()]))
    /// # }
    /// ```
    pub fn par_characters_mut(
        &mut self,
        change: impl Fn(CharacterMut) -> Result<()> + Sync,
    ) -> Result<()> {
        self.follow_sockets();
        let library = &self.library;
        let each = |block: &mut Block| {
            let mut outcome = Ok(());
            for place in schedule::each(block.schedule.occupied) {
                outcome = outcome.and(change(block.character_mut(library, place)));
            }
            outcome
        };
        match is_worth_sharing(self.blocks.len()) {
            true => self.blocks.par_iter_mut().map(each).reduce(|| Ok(()), Result::and),
            false => self.blocks.iter_mut().map(each).reduce(Result::and).unwrap_or(Ok(())),
        }
    }
}

/// Whether work on this many blocks should go to rayon's threads, or stay on the caller's.
fn is_worth_sharing(blocks: usize) -> bool {
    blocks > 1 && rayon::current_num_threads() > 1
}
