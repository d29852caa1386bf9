//! Writes a planned chunk's upload.
//!
//! ```text
//! ChunkHeader  padded to 256 bytes
//! instances    sorted by asset and detail, so that those of a workgroup are neighbours
//! groups       three words for each workgroup
//! programs     in the same order, each after the palette or inertial offsets that come with it
//! ```

use bytemuck::{Pod, Zeroable};

use super::batch_layout::BatchLayout;
use super::inputs::{Inputs, is_worth_sharing};
use super::memory::Staged;
use super::plan::{ChunkPlan, FIRST_INSTANCE, GROUP_WORDS, PlacedRun};
use crate::asset::packed::words_in;
use crate::program::PackedInstance;

/// Marks the address of inertial offsets that come with the chunk.
pub(super) const IN_CHUNK: u32 = 1 << 31;
/// The instance was posed, where it is now, in the evaluator's last frame.
pub(super) const CONTINUES: u32 = 8;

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
}

impl ChunkPlan {
    /// Writes the upload, which is `usage.upload_bytes()` long.
    pub fn write(
        &self,
        inputs: &Inputs,
        layouts: &[BatchLayout],
        header: ChunkHeader,
        mut out: Staged,
    ) {
        out.split_off(FIRST_INSTANCE).put(&[header]);
        let instances = out.split_off(self.usage.first_group() as usize - FIRST_INSTANCE);
        self.write_groups(inputs, out.split_off(self.usage.groups as usize * GROUP_WORDS));
        let writer = Writer { inputs, layouts, first_program: self.usage.first_program() as u32 };
        writer.share_out(&self.runs, instances, out);
    }

    fn write_groups(&self, inputs: &Inputs, mut out: Staged) {
        let (mut first, mut cells) = (0, 0);
        for (&count, shape) in self.counts.iter().zip(inputs.shapes) {
            let end = first + count;
            while first < end {
                let members = shape.members.min(end - first);
                let sizes = members as u32 | shape.lanes << 5 | shape.hops << 16;
                let scratch = if shape.cells > 0 { cells as u32 } else { u32::MAX };
                out.put(&[first as u32, sizes, scratch]);
                (first, cells) = (first + members, cells + shape.cells);
            }
        }
    }
}

/// Copies characters from their batches straight into a chunk's upload.
struct Writer<'a> {
    inputs: &'a Inputs<'a>,
    layouts: &'a [BatchLayout],
    first_program: u32,
}

impl Writer<'_> {
    fn share_out(&self, runs: &[PlacedRun], mut instances: Staged, mut programs: Staged) {
        let (first, last) = (runs[0].before, runs[runs.len() - 1].before);
        if !is_worth_sharing(last.characters - first.characters) {
            return runs.iter().for_each(|run| self.write(run, &mut instances, &mut programs));
        }
        let (left, right) = runs.split_at(runs.len() / 2);
        let characters = (right[0].before.characters - first.characters) as usize;
        let left_instances = instances.split_off(characters * words_in::<PackedInstance>());
        let left_programs =
            programs.split_off((right[0].before.program_words - first.program_words) as usize);
        rayon::join(
            || self.share_out(left, left_instances, left_programs),
            || self.share_out(right, instances, programs),
        );
    }

    fn write(&self, placed: &PlacedRun, instances: &mut Staged, programs: &mut Staged) {
        let (inputs, layout) = (self.inputs, &self.layouts[placed.run.batch]);
        let batch = &inputs.frame.batches()[placed.run.batch];
        let mut at = self.first_program + placed.before.program_words as u32;
        for (member, vertices) in placed.members(self.layouts) {
            let instance = &batch.instances[member.index as usize];
            let words = &batch.words[instance.words()];
            if let Some((used, address)) = inputs.offsets(batch, instance) {
                let address = address.unwrap_or_else(|| {
                    let address = IN_CHUNK | at;
                    at += programs.put(&used.offsets.planes);
                    address
                });
                let word = used.word - instance.program as usize;
                for part in [&words[..word], &[address], &words[word + 1..]] {
                    programs.put(part);
                }
            } else {
                let number = layout.first + member.index as usize;
                if let Some(pose) = inputs.poses.and_then(|poses| poses.get(number)) {
                    at += programs.put(pose.palette());
                }
                programs.put(words);
            }
            instances.put(&[PackedInstance {
                palette: member.allocation.palette,
                bounds: member.allocation.record,
                vertices,
                program: at,
                flags: instance.flags | (u32::from(member.continues) * CONTINUES),
                stamp: self.stamp(instance),
                ..*instance
            }]);
            at += words.len() as u32;
        }
    }

    fn stamp(&self, instance: &PackedInstance) -> u32 {
        match instance.stamp {
            _ if self.inputs.poses.is_some() => 0,
            // A palette that was held without bounds must not vouch for them.
            stamp if stamp != 0 && self.inputs.variant.outputs.bounds => stamp ^ 0x9e37_79b8,
            stamp => stamp,
        }
    }
}
