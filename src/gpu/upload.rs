//! Writes a planned chunk's upload.
//!
//! ```text
//! ChunkHeader  padded to 256 bytes
//! instances    sorted by asset and detail, so that those of a workgroup are neighbours
//! groups       three words for each workgroup
//! programs     as the batches hold them
//! ```

use bytemuck::{Pod, Zeroable};
use wgpu::BufferViewMut;

use super::kernel::MOST_MEMBERS;
use super::memory::write_words;
use super::plan::{ChunkPlan, FIRST_INSTANCE, GROUP_WORDS, IN_CHUNK, Inputs, Piece};
use crate::asset::packed::words_in;
use crate::program::PackedInstance;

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
    pub fn write(&self, inputs: &Inputs, header: &ChunkHeader, view: &mut BufferViewMut) {
        write_words(view, 0, bytemuck::cast_slice(std::slice::from_ref(header)));
        self.write_groups(inputs, view);
        let (batches, first) = (inputs.frame.batches(), self.usage.first_program() as usize);
        self.pieces.iter().fold(first, |at, piece| {
            let words = match piece {
                Piece::Programs { batch, words } => &batches[*batch].words[words.clone()],
                Piece::Offsets { batch, index } => {
                    bytemuck::cast_slice(&batches[*batch].offsets[*index].offsets.planes)
                }
                Piece::Palette(number) => bytemuck::cast_slice(
                    inputs
                        .poses
                        .and_then(|poses| poses.get(*number))
                        .map_or(&[], |pose| pose.palette()),
                ),
            };
            write_words(view, at, words);
            at + words.len()
        });
        for &(word, address) in &self.patches {
            write_words(
                view,
                first + word as usize,
                &[if address >= IN_CHUNK { address + first as u32 } else { address }],
            );
        }
    }

    fn write_groups(&self, inputs: &Inputs, view: &mut BufferViewMut) {
        let (mut first, mut group, mut cells) = (0, self.usage.first_group() as usize, 0);
        let mut placed = [PackedInstance::zeroed(); MOST_MEMBERS as usize];
        for (instances, class) in self.instances.iter().zip(inputs.classes) {
            for members in instances.chunks(class.members) {
                let mut rounds = 0;
                for (placed, member) in placed.iter_mut().zip(members) {
                    *placed = PackedInstance {
                        program: member.program + self.usage.first_program() as u32,
                        ..*member
                    };
                    rounds = rounds.max(member.flags >> PackedInstance::ROUNDS_SHIFT);
                }
                write_words(
                    view,
                    FIRST_INSTANCE + first * words_in::<PackedInstance>(),
                    bytemuck::cast_slice(&placed[..members.len()]),
                );
                let sizes =
                    members.len() as u32 | class.lanes << 5 | rounds << 16 | class.hops << 24;
                write_words(
                    view,
                    group,
                    &[first as u32, sizes, if class.cells > 0 { cells as u32 } else { u32::MAX }],
                );
                (first, group, cells) =
                    (first + members.len(), group + GROUP_WORDS, cells + class.cells);
            }
        }
    }
}
