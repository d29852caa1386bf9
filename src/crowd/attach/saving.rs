//! Carries links into snapshots and out of them, and over to blocks that have been renumbered.

use glam::Quat;

use super::links::{Link, number_of, split};
use super::{Attach, Attachments};
use crate::crowd::snapshot::{damaged, refusal};
use crate::crowd::{Address, CharacterId, Crowd, Socket};
use crate::graph::snapshot::saved;
use crate::{Error, Result};

impl Crowd {
    pub(in crate::crowd) fn save_attachments(&self) -> Vec<saved::Attachment<'_>> {
        let name = |socket: Socket| {
            self.library.entries[socket.0.kind.index()].symbols.name(socket.0.name)
        };
        let save = |(_, Link { id, attach, .. }): (u32, &Link)| saved::Attachment {
            character: id.index,
            parent: attach.parent.index,
            socket: name(attach.socket),
            position: attach.position,
            rotation: attach.rotation.to_array(),
            handle: attach.handle.map(name),
        };
        self.blocks.attachments.sorted().map(save).collect()
    }

    /// The links of a crowd that is being restored. `kind_of` gives the index of a block's kind.
    pub(in crate::crowd) fn restore_attachments(
        &self,
        saved: &[saved::Attachment],
        addresses: &[Address],
        kind_of: impl Fn(usize) -> usize,
    ) -> Result<Attachments> {
        let living = |index: u32| match addresses.get(index as usize) {
            Some(&Address { generation, block, place, .. }) if generation % 2 == 1 => {
                Ok((CharacterId { index, generation }, number_of(block as usize, place.into())))
            }
            _ => Err(damaged("an attachment has a retired id")),
        };
        let socket = |number: u32, name: &str| {
            let entry = &self.library.entries[kind_of(split(number).0)];
            self.library.socket(entry.kind, name).map_err(|_| {
                let mistake = refusal(format!("`{}` has no socket `{name}`", entry.info.name));
                Error::from(mistake.with_mend("restore it with its own blueprint, then reload"))
            })
        };
        let restore = |saved: &saved::Attachment| {
            let ((id, own), (parent, above)) = (living(saved.character)?, living(saved.parent)?);
            let attach = Attach {
                parent,
                socket: socket(above, saved.socket)?,
                position: saved.position,
                rotation: Quat::from_array(saved.rotation),
                handle: saved.handle.map(|name| socket(own, name)).transpose()?,
            };
            Ok((own, Link::new(id, attach, above)))
        };
        let links = saved.iter().map(restore).collect::<Result<Vec<_>>>()?;
        Attachments::of(links).ok_or_else(|| damaged("its attachments make no chains"))
    }

    /// Finds each attached character and its parent again, after blocks have changed places.
    pub(in crate::crowd) fn renumber_attachments(&mut self) {
        let links = self.blocks.attachments.sorted().filter_map(|(_, link)| {
            let parent = self.number_of(link.attach.parent).ok()?;
            Some((self.number_of(link.id).ok()?, Link::new(link.id, link.attach, parent)))
        });
        self.blocks.attachments = Attachments::of(links).unwrap_or_default();
    }
}
