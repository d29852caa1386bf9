//! Characters that follow other characters' sockets.
//!
//! An attached character's placement is a function of its parent's pose, so it is worked out when
//! it is asked for and cached until either changes. The placement in its record is only a copy, which
//! is brought up to date before its graph or a [`CharacterMut`](super::CharacterMut) reads it. A
//! [`frame`] works it out afresh, from the pose that the parent is drawn in.

mod frame;
mod links;
mod placing;
mod saving;

use glam::{Quat, Vec3};
pub(super) use links::Attachments;
use links::{Link, number_of, split};

use super::{CharacterId, Crowd, PendingEvent, Socket};
use crate::graph::compiled::Symbol;
use crate::graph::{EventKind, GraphEvent};
use crate::math::is_rotation;
use crate::{Error, Result, limits};

/// Where one character sits on another. See [`Crowd::attach`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Attach {
    /// The character that carries it.
    pub parent: CharacterId,
    /// One of the parent's sockets or joints.
    pub socket: Socket,
    /// From the socket and along its axes, in the units of the parent's model.
    pub position: Vec3,
    /// Against the socket's axes.
    pub rotation: Quat,
    /// The character's own socket that goes there, taken as it is at rest. With none, its origin.
    pub handle: Option<Socket>,
}

impl Attach {
    /// With its origin on `socket`, and its axes along the socket's.
    pub fn to(parent: CharacterId, socket: Socket) -> Self {
        Self { parent, socket, position: Vec3::ZERO, rotation: Quat::IDENTITY, handle: None }
    }

    /// The same, moved and turned from the socket.
    pub fn offset(self, position: Vec3, rotation: Quat) -> Self {
        Self { position, rotation, ..self }
    }

    /// The same, held by one of its own sockets, such as a sword's grip.
    pub fn by(self, handle: Socket) -> Self {
        Self { handle: Some(handle), ..self }
    }
}

impl Crowd {
    /// Has a character follow another's socket from now on, in place of any that it followed.
    ///
    /// Its position and rotation are then the socket's, in queries, hit tests and frames, and calls
    /// that move it change only its scale. It keeps its own size, graph and update period.
    ///
    /// A cycle is an error, and so is a chain longer than [`limits::ATTACHED_DEPTH`]. If the parent
    /// is despawned, or a reload takes a socket away, the character stays where it was and the next
    /// update reports [`EventKind::Detached`].
    ///
    /// ```
    /// # use throng::{Attach, CharacterId, Crowd};
    /// # fn mount(crowd: &mut Crowd, knight: CharacterId, horse: CharacterId) -> throng::Result<()> {
    /// let saddle = crowd.library().socket(crowd.character(horse)?.kind(), "saddle")?;
    /// crowd.attach(knight, Attach::to(horse, saddle))?;
    /// # Ok(()) }
    /// ```
    #[doc(alias("AttachToComponent", "SetParent", "mount"))]
    pub fn attach(&mut self, id: CharacterId, attach: Attach) -> Result<()> {
        let (own, parent) = (self.number_of(id)?, self.number_of(attach.parent)?);
        let entry = |number| &self.library.entries[self.blocks[split(number).0].kind];
        entry(parent).socket(attach.socket)?;
        attach.handle.map(|handle| entry(own).socket(handle)).transpose()?;
        let refuse = |cause: &str| Err(Error::Argument(cause.into()));
        if !(attach.position.is_finite() && is_rotation(attach.rotation)) {
            return refuse("an attachment's offset must be finite, with a unit rotation");
        }
        let attachments = &self.blocks.attachments;
        if attachments.lineage(parent).any(|above| above == own) {
            return refuse("a character cannot be attached to itself, or to one that it carries");
        }
        let limit = limits::ATTACHED_DEPTH;
        if attachments.lineage(parent).count() + attachments.height(own) > limit {
            return refuse(&format!("a chain of attachments has a limit of {limit} links"));
        }
        // It jumps, so evaluators must forget its last pose.
        let epoch = self.blocks.drawn_epoch(own).wrapping_add(1);
        self.set_epoch(own, epoch);
        self.blocks.attachments.insert(own, Link::new(id, attach, parent));
        Ok(())
    }

    /// Leaves an attached character where it is now, for the host to move again. It keeps those
    /// that it carries. One that is not attached stays as it is.
    pub fn detach(&mut self, id: CharacterId) -> Result<()> {
        let own = self.number_of(id)?;
        if self.blocks.attachments.link(own).is_some() {
            self.follow_socket(split(own));
            self.unlink(own);
        }
        Ok(())
    }

    /// What a character is attached to, if anything.
    pub fn attachment(&self, id: CharacterId) -> Result<Option<Attach>> {
        Ok(self.blocks.attachments.link(self.number_of(id)?).map(|link| link.attach))
    }

    /// The characters that are attached directly to `parent`, in the order of
    /// [`characters`](Self::characters).
    pub fn attached_to(&self, parent: CharacterId) -> Result<impl Iterator<Item = CharacterId>> {
        let attachments = &self.blocks.attachments;
        let followers = attachments.followers(self.number_of(parent)?);
        Ok(followers.filter_map(|own| Some(attachments.link(own)?.id)))
    }

    /// Detaches a character that is about to be despawned, and those that it carries.
    pub(super) fn drop_attachments(&mut self, block: usize, place: usize) {
        if self.blocks.attachments.is_empty() {
            return;
        }
        let own = number_of(block, place);
        for follower in self.blocks.attachments.followers(own).collect::<Vec<_>>() {
            self.follow_socket(split(follower));
            self.unlink_with_event(follower);
        }
        if self.blocks.attachments.link(own).is_some() {
            self.unlink(own);
        }
    }

    /// Detaches those whose sockets a reload has taken away. Their records must hold where they were.
    pub(super) fn drop_lost_attachments(&mut self) {
        let entry = |number| &self.library.entries[self.blocks[split(number).0].kind];
        let is_lost = |&(own, link): &(u32, &Link)| {
            entry(link.parent).socket(link.attach.socket).is_err()
                || link.attach.handle.is_some_and(|handle| entry(own).socket(handle).is_err())
        };
        let lost = self.blocks.attachments.sorted().filter(is_lost).map(|(own, _)| own);
        for own in lost.collect::<Vec<_>>() {
            self.unlink_with_event(own);
        }
    }

    fn unlink_with_event(&mut self, own: u32) {
        let Some(link) = self.blocks.attachments.link(own) else { return };
        let symbols = &self.library.entries[self.blocks[split(link.parent).0].kind].symbols;
        let event = GraphEvent::new(EventKind::Detached, link.attach.socket.0.name, Symbol::EMPTY);
        self.pending_events.extend(PendingEvent::all(symbols, [(link.id, event)]));
        self.unlink(own);
    }

    /// It keeps the epoch that it has been drawn with, since it does not jump.
    fn unlink(&mut self, own: u32) {
        let epoch = self.blocks.drawn_epoch(own);
        self.set_epoch(own, epoch);
        self.blocks.attachments.remove(own);
    }

    /// Also has frames write its program again, and queries forget it and those that it carries.
    fn set_epoch(&mut self, own: u32, epoch: u32) {
        let (block, place) = split(own);
        let block = self.blocks.one_mut(block, place);
        block.records[place].epoch = epoch;
        block.records[place].touch();
        block.grounded &= !(1 << place);
    }

    fn number_of(&self, id: CharacterId) -> Result<u32> {
        self.address(id).map(|(block, place)| number_of(block, place))
    }
}
