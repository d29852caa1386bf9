//! Writes a planned chunk's upload, from which `shaders/expand.wgsl` makes what the kernel reads.
//!
//! A chunk's buffer is:
//!
//! ```text
//! ChunkHeader  uploaded, padded to 256 bytes
//! instances    expanded; sorted by asset and group shape, so that those of a workgroup are neighbours
//! programs     expanded, in the same order
//! groups       uploaded: a word or two for each workgroup of the kernel
//! RunHeader    uploaded: one for each workgroup of the expansion
//! streams      uploaded: one for each run
//! slot table   expanded, if it was asked for: each slot's instance, and any number for other slots
//! ```
//!
//! A run's stream is:
//!
//! ```text
//! sources      a word for each member: where its record is, under the SOURCE_ flags
//! entries      of the members that are not at rest: position, age, then rotation and scale
//! records      those that the device lacks: an UploadedRecord, the program, its motions, the
//!              entry if it is at rest, and any palette or inertial offsets that come with it
//! ```

use bytemuck::{Pod, Zeroable};

use super::batch_layout::{BatchLayout, Member};
use super::group::SHAPES_AN_ASSET;
use super::inputs::{Inputs, is_worth_sharing, join};
use super::memory::Staged;
use super::plan::{ChunkPlan, FIRST_INSTANCE, PlacedRun, Usage};
use crate::asset::packed::words_in;
use crate::program::{Batch, Entry, RecordHeader};

/// Marks the address of inertial offsets that come with the chunk.
pub(super) const IN_CHUNK: u32 = 1 << 31;

/// A group's word is its first instance, then from these bits its members and its hops.
pub(super) const MEMBERS_SHIFT: u32 = 22;
pub(super) const HOPS_SHIFT: u32 = 27;
const _: () = assert!(crate::limits::CHARACTERS <= 1 << MEMBERS_SHIFT);

/// The record is in this upload, and not in the heap.
pub(super) const SOURCE_UPLOADED: u32 = 1 << 29;
/// The character was posed, where it is now, in the evaluator's last frame.
pub(super) const SOURCE_CONTINUES: u32 = 1 << 30;
/// The entry has [`TILTED_WORDS`], and not [`UPRIGHT_WORDS`].
pub(super) const SOURCE_TILTED: u32 = 1 << 31;

/// In a record's flags: its palette comes with it, so its instructions are neither moved nor run.
pub(super) const PALETTE_GIVEN: u32 = 32;

/// An entry that only turns about Y, and has the scale of its record.
pub(super) const UPRIGHT_WORDS: usize = 6;
pub(super) const TILTED_WORDS: usize = 9;
pub(super) const RECORD_WORDS: usize = words_in::<UploadedRecord>();
pub(super) const NOT_KEPT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ChunkHeader {
    pub previous: u32,
    pub serial: u32,
    pub groups: u32,
    pub has_ground: u32,
    pub ground_origin: [f32; 2],
    pub ground_size: [u32; 2],
    pub ground_spacing: f32,
    pub runs: u32,
    /// An even number that changes with whatever a held pose depends on besides its own stamp.
    pub stamp_salt: u32,
    pub instances: u32,
    /// Where the slot table starts, and its length.
    pub slot_table: u32,
    pub slots: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RunHeader {
    pub first_instance: u32,
    pub members: u32,
    pub asset: u32,
    /// Where the asset's strides are in the geometry.
    pub strides: u32,
    /// The matrices of one shared palette, or 0 if the members have their own.
    pub shared_matrices: u32,
    pub first_vertex: u32,
    /// Skinned for each member.
    pub vertices: u32,
    pub first_program: u32,
    pub sources: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct UploadedRecord {
    pub header: RecordHeader,
    pub palette: u32,
    pub bounds: u32,
    /// Its address in the heap, or [`NOT_KEPT`].
    pub keep_at: u32,
}

impl ChunkPlan {
    /// Writes the header and then all from the groups on, which is `usage.upload_bytes()` in all.
    pub fn write(
        &self,
        inputs: &Inputs,
        layouts: &[BatchLayout],
        header: ChunkHeader,
        mut out: Staged,
    ) {
        out.split_off(FIRST_INSTANCE).put(&[header]);
        self.write_groups(inputs, out.split_off(self.usage.group_words as usize));
        self.runs.iter().for_each(|placed| _ = out.put(&[self.run_header(inputs, placed)]));
        Writer { inputs, layouts, usage: self.usage }.share_out(&self.runs, out);
    }

    fn write_groups(&self, inputs: &Inputs, mut out: Staged) {
        let (mut first, mut cells) = (0, 0);
        for (&count, shape) in self.counts.iter().zip(inputs.shapes) {
            let end = first + count;
            while first < end && !shape.is_shared {
                let members = shape.members.min(end - first);
                let word =
                    first as u32 | (members as u32) << MEMBERS_SHIFT | shape.hops << HOPS_SHIFT;
                let scratch = if shape.cells > 0 { cells as u32 } else { u32::MAX };
                out.put(&[word, scratch][..shape.group_words]);
                first += members;
                cells += shape.cells;
            }
            first = end;
        }
    }

    fn run_header(&self, inputs: &Inputs, PlacedRun { run, before, .. }: &PlacedRun) -> RunHeader {
        let (shape, asset) = (&inputs.shapes[run.shape], run.shape / SHAPES_AN_ASSET);
        RunHeader {
            first_instance: before.characters as u32,
            members: run.members.len() as u32,
            asset: asset as u32,
            strides: inputs.library.assets[asset].strides,
            shared_matrices: if shape.is_shared { shape.matrices } else { 0 },
            first_vertex: before.vertices as u32,
            vertices: shape.vertices as u32,
            first_program: (self.usage.first_program() + before.program_words) as u32,
            sources: (self.usage.first_stream() + before.stream_words) as u32,
        }
    }
}

/// Copies characters from their batches straight into a chunk's upload.
struct Writer<'a> {
    inputs: &'a Inputs<'a>,
    layouts: &'a [BatchLayout],
    usage: Usage,
}

impl Writer<'_> {
    fn share_out(&self, runs: &[PlacedRun], mut streams: Staged) {
        let (first, last) = (runs[0].before, runs[runs.len() - 1].before);
        if !is_worth_sharing(last.characters - first.characters) {
            return runs.iter().for_each(|run| self.write_run(run, &mut streams));
        }
        let (left, right) = runs.split_at(runs.len() / 2);
        let left_streams =
            streams.split_off((right[0].before.stream_words - first.stream_words) as usize);
        join(|| self.share_out(left, left_streams), || self.share_out(right, streams));
    }

    fn write_run(&self, PlacedRun { run, before, .. }: &PlacedRun, stream: &mut Staged) {
        let (layout, batch) = (&self.layouts[run.batch], &self.inputs.frame.batches()[run.batch]);
        let mut sources = stream.split_off(run.members.len());
        let mut entries = stream.split_off(run.entry_words as usize);
        let first_source = self.usage.first_stream() + before.stream_words;
        let mut at = (first_source + run.members.len() as u64 + run.entry_words) as u32;
        for member in &layout.members[run.members.clone()] {
            let entry = &batch.entries[member.index as usize];
            let mut source = u32::from(member.continues) * SOURCE_CONTINUES;
            match member.entry_words as usize {
                UPRIGHT_WORDS => {
                    let ([x, y, z], [_, turn, _, w]) = (entry.position.to_array(), entry.rotation);
                    entries.put(&[x, y, z, entry.age, turn, w]);
                }
                TILTED_WORDS => {
                    entries.put(tilted_words(entry));
                    source |= SOURCE_TILTED;
                }
                _ => {}
            }
            if member.record_words == 0 {
                source |= layout.kept[entry.record as usize].address;
            } else {
                source |= SOURCE_UPLOADED | at;
                at += member.record_words;
                self.write_record(layout, batch, member, at, stream);
            }
            sources.put(&[source]);
        }
    }

    /// Writes a record and what comes with it, which together end at the word `end` of the chunk.
    fn write_record(
        &self,
        layout: &BatchLayout,
        batch: &Batch,
        member: &Member,
        end: u32,
        out: &mut Staged,
    ) {
        let (entry, record) = batch.character(member.index as usize);
        let kept = member.is_kept.then(|| &layout.kept[entry.record as usize]);
        let pose = self.inputs.poses.and_then(|all| all.get(layout.first + member.index as usize));
        let mut header = record.header;
        if pose.is_some() {
            header.stamp = 0;
            header.flags |= PALETTE_GIVEN;
        }
        out.put(&[UploadedRecord {
            header,
            palette: member.allocation.palette,
            bounds: member.allocation.record,
            keep_at: kept.filter(|kept| kept.capacity > 0).map_or(NOT_KEPT, |kept| kept.address),
        }]);

        // One word of the program may be replaced with the address of offsets or of a palette.
        let offsets_word = record.offsets.as_ref().map_or(0, |(word, _)| *word);
        let (replaced, attached): (_, &[f32]) = match (pose, self.inputs.offsets(record)) {
            (Some(pose), _) => {
                let palette = bytemuck::cast_slice(pose.palette());
                (Some((0, end - palette.len() as u32)), palette)
            }
            (_, Some((_, Some(address)))) => (Some((offsets_word, address)), &[]),
            (_, Some((offsets, None))) => {
                let address = IN_CHUNK | (end - offsets.planes.len() as u32);
                (Some((offsets_word, address)), &offsets.planes)
            }
            (None, None) => (None, &[]),
        };
        let words = &batch.words[record.words()];
        match replaced {
            Some((word, address)) => {
                for part in [&words[..word], &[address], &words[word + 1..]] {
                    out.put(part);
                }
            }
            None => _ = out.put(words),
        }
        if record.is_at_rest() {
            out.put(tilted_words(entry));
        }
        out.put(attached);
    }
}

#[inline]
fn tilted_words(entry: &Entry) -> &[u32] {
    &bytemuck::cast_slice(std::slice::from_ref(entry))[..TILTED_WORDS]
}
