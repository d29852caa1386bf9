//! Shares a frame's characters out among chunks and workgroups.

use std::ops::Range;

use super::class::Class;
use super::kernel::Variant;
use super::lasting::Lasting;
use super::pages::Pages;
use crate::asset::JointDetail;
use crate::asset::packed::words_in;
use crate::cpu::{Poses, SkinnedVertex};
use crate::error::{Error, Result};
use crate::program::{Batch, Frame, PackedInstance};

/// The word at which a chunk's instances start, so that they can be bound alone.
pub(super) const FIRST_INSTANCE: usize = 64;
pub(super) const GROUP_WORDS: usize = 3;
/// Marks the address of inertial offsets that come with the chunk.
pub(super) const IN_CHUNK: u32 = 1 << 31;
/// The instance was posed, where it is now, in the evaluator's last frame.
pub(super) const CONTINUES: u32 = 8;

/// Words that go into a chunk's programs.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Programs {
        batch: usize,
        words: Range<usize>,
    },
    /// One of a batch's inertial offsets, for which there is no lasting room.
    Offsets {
        batch: usize,
        index: usize,
    },
    /// The palette of the frame's character with this index, from the CPU.
    Palette(usize),
}

/// How much of each limited thing a chunk uses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub characters: u64,
    pub groups: u64,
    program_words: u64,
    pub vertices: u64,
    pub cells: u64,
}

impl Usage {
    /// The word at which its groups start.
    pub fn first_group(&self) -> u64 {
        FIRST_INSTANCE as u64 + self.characters * words_in::<PackedInstance>() as u64
    }

    pub fn first_program(&self) -> u64 {
        self.first_group() + self.groups * GROUP_WORDS as u64
    }

    pub fn upload_bytes(&self) -> u64 {
        4 * (self.first_program() + self.program_words)
    }

    pub fn vertex_bytes(&self) -> u64 {
        self.vertices * size_of::<SkinnedVertex>() as u64
    }
}

/// The characters of one dispatch.
#[derive(Debug, Default)]
pub(super) struct ChunkPlan {
    pub page: usize,
    pub usage: Usage,
    /// For each class. Their programs' addresses count from the first program.
    pub instances: Vec<Vec<PackedInstance>>,
    pub pieces: Vec<Piece>,
    /// Words of the programs that name inertial offsets, each with their address.
    pub patches: Vec<(u64, u32)>,
}

/// What a plan is made from.
pub(super) struct Inputs<'a> {
    pub frame: &'a Frame,
    pub poses: Option<&'a Poses>,
    pub classes: &'a [Class],
    pub lasting: &'a Lasting,
    pub variant: Variant,
    pub serial: u32,
    pub binding_bytes: u64,
    pub most_groups: u64,
}

impl Inputs<'_> {
    #[inline]
    fn allows(&self, usage: &Usage) -> bool {
        let largest = usage
            .upload_bytes()
            .max(usage.vertex_bytes())
            .max(usage.cells * self.variant.parked_bytes());
        largest <= self.binding_bytes && usage.groups <= self.most_groups
    }
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// Those past `used` wait, with their memory, for a larger frame.
    chunks: Vec<ChunkPlan>,
    used: usize,
    /// For each page, the chunk that its characters are joining.
    filling: Vec<Option<usize>>,
}

impl Plan {
    pub fn chunks(&self) -> &[ChunkPlan] {
        &self.chunks[..self.used]
    }

    pub fn make(&mut self, inputs: &Inputs, pages: &mut Pages) -> Result<()> {
        self.used = 0;
        self.filling.clear();
        let mut number = 0;
        for (index, batch) in inputs.frame.batches().iter().enumerate() {
            for (instance, &epoch) in batch.instances.iter().zip(&batch.epochs) {
                let (page, housed) = house(inputs, pages, instance, epoch)?;
                self.add(inputs, page, housed, (index, batch), number)?;
                number += 1;
            }
        }
        Ok(())
    }

    #[inline]
    fn add(
        &mut self,
        inputs: &Inputs,
        page: usize,
        mut instance: PackedInstance,
        (index, batch): (usize, &Batch),
        number: usize,
    ) -> Result<()> {
        let class = class_of(&instance);
        let words = instance.words();
        let offsets = batch.offsets_in(words.clone()).filter(|_| inputs.poses.is_none());
        let address = offsets.map(|used| inputs.lasting.address(&batch.offsets[used].offsets));
        let extra = match (inputs.poses, offsets, address) {
            (Some(_), ..) => {
                Some((Piece::Palette(number), 12 * inputs.classes[class].matrices as usize))
            }
            (_, Some(used), Some(None)) => Some((
                Piece::Offsets { batch: index, index: used },
                batch.offsets[used].offsets.planes.len(),
            )),
            _ => None,
        };
        let (chunk, before) = self.admit(
            inputs,
            page,
            class,
            words.len() + extra.as_ref().map_or(0, |(_, words)| *words),
        )?;

        let program = chunk.usage.program_words - words.len() as u64;
        chunk.pieces.extend(extra.map(|(piece, _)| piece));
        if let (Some(used), Some(address)) = (offsets, address) {
            let word = program + (batch.offsets[used].word - words.start) as u64;
            chunk.patches.push((word, address.unwrap_or(IN_CHUNK | before.program_words as u32)));
        }
        match chunk.pieces.last_mut() {
            Some(Piece::Programs { batch, words: run })
                if *batch == index && run.end == words.start =>
            {
                run.end = words.end
            }
            _ => chunk.pieces.push(Piece::Programs { batch: index, words }),
        }
        (instance.program, instance.vertices) = (program as u32, before.vertices as u32);
        chunk.instances[class].push(instance);
        Ok(())
    }

    /// Counts a character into its page's chunk, or into a new one if that is full. Returns the
    /// chunk, and what it used before.
    #[inline]
    fn admit(
        &mut self,
        inputs: &Inputs,
        page: usize,
        class: usize,
        words: usize,
    ) -> Result<(&mut ChunkPlan, Usage)> {
        let mut index =
            self.filling.get(page).copied().flatten().unwrap_or_else(|| self.open(inputs, page));
        loop {
            let (chunk, Class { members, vertices, cells, .. }) =
                (&self.chunks[index], inputs.classes[class]);
            let before = chunk.usage;
            let after = Usage {
                characters: before.characters + 1,
                groups: before.groups
                    + u64::from(chunk.instances[class].len().is_multiple_of(members)),
                program_words: before.program_words + words as u64,
                vertices: before.vertices + vertices,
                cells: before.cells + cells,
            };
            if inputs.allows(&after) {
                self.chunks[index].usage = after;
                return Ok((&mut self.chunks[index], before));
            }
            if before.characters == 0 {
                return Err(Error::Gpu(
                    "one character alone is over the device's limit for a binding".into(),
                ));
            }
            index = self.open(inputs, page);
        }
    }

    #[cold]
    fn open(&mut self, inputs: &Inputs, page: usize) -> usize {
        let index = self.used;
        self.used += 1;
        self.chunks.resize_with(self.chunks.len().max(self.used), ChunkPlan::default);
        let chunk = &mut self.chunks[index];
        (chunk.page, chunk.usage) = (page, Usage::default());
        chunk.instances.resize_with(inputs.classes.len(), Vec::new);
        chunk.instances.iter_mut().for_each(Vec::clear);
        chunk.pieces.clear();
        chunk.patches.clear();
        self.filling.resize(self.filling.len().max(page + 1), None);
        self.filling[page] = Some(index);
        index
    }
}

fn class_of(instance: &PackedInstance) -> usize {
    instance.asset as usize * JointDetail::ALL.len() + instance.detail() as usize
}

/// The page of the instance's slot, and the instance with its home filled in.
#[inline]
fn house(
    inputs: &Inputs,
    pages: &mut Pages,
    instance: &PackedInstance,
    epoch: u32,
) -> Result<(usize, PackedInstance)> {
    let class = &inputs.classes[class_of(instance)];
    let tenant = pages.tenant(instance.slot, class.matrices)?;
    if tenant.serial == inputs.serial {
        return Err(Error::Argument(format!("slot {} is in the frame twice", instance.slot)));
    }
    let continues = (tenant.epoch, tenant.asset, tenant.serial.wrapping_add(1))
        == (epoch, class.asset, inputs.serial);
    (tenant.epoch, tenant.asset, tenant.serial) = (epoch, class.asset, inputs.serial);
    let stamp = match instance.stamp {
        _ if inputs.poses.is_some() => 0,
        // A palette that was held without bounds must not vouch for them.
        stamp if stamp != 0 && inputs.variant.outputs.bounds => stamp ^ 0x9e37_79b8,
        stamp => stamp,
    };
    let (home, flags) = (tenant.home, instance.flags | (u32::from(continues) * CONTINUES));
    Ok((
        home.page as usize,
        PackedInstance { palette: home.palette, bounds: home.record, flags, stamp, ..*instance },
    ))
}
