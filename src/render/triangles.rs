//! Reads back the indirect draws, to count the triangles in them.

use std::sync::mpsc::{self, Receiver, TryRecvError};

use wgpu::BufferUsages;

use super::cull::{Draw, DrawList};
use super::gpu::Memory;
use super::wgpu;
use crate::{Error, Result};

/// The number of characters' triangles in a picture, on its way from the device.
#[derive(Debug)]
pub struct TriangleCount {
    /// Every chunk's draws, after one empty draw that keeps the buffer from being empty.
    draws: wgpu::Buffer,
    mapped: Receiver<bool>,
    is_mapped: bool,
}

impl TriangleCount {
    pub(super) fn record(
        memory: &Memory,
        encoder: &mut wgpu::CommandEncoder,
        lists: &[DrawList],
    ) -> Result<Self> {
        let mut offset = size_of::<Draw>() as u64;
        let size = offset + lists.iter().map(DrawList::draw_bytes).sum::<u64>();
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let draws = memory.create("throng triangle count", size, usage, false)?;
        encoder.clear_buffer(&draws, 0, Some(offset));
        for list in lists {
            encoder.copy_buffer_to_buffer(&list.draws.buffer, 0, &draws, offset, list.draw_bytes());
            offset += list.draw_bytes();
        }
        let (sender, mapped) = mpsc::channel();
        // Sending fails only if nobody wants the count any more.
        let arrived = move |result: Result<(), _>| _ = sender.send(result.is_ok());
        encoder.map_buffer_on_submit(&draws, wgpu::MapMode::Read, .., arrived);
        Ok(Self { draws, mapped, is_mapped: false })
    }

    /// The triangles of the picture and its shadow maps together, or `None` until the device has
    /// been polled past them.
    ///
    /// It fails if the encoder was discarded or the device was lost.
    pub fn total(&mut self) -> Result<Option<u64>> {
        if !self.is_mapped {
            match self.mapped.try_recv() {
                Ok(true) => self.is_mapped = true,
                Err(TryRecvError::Empty) => return Ok(None),
                _ => return Err(Error::Gpu("the triangle count will never arrive".into())),
            }
        }
        let bytes = self.draws.get_mapped_range(..).map_err(|_| Error::DeviceLost)?;
        let draws = bytes.chunks_exact(size_of::<Draw>()).map(bytemuck::pod_read_unaligned::<Draw>);
        Ok(Some(
            draws
                .map(|draw| u64::from(draw.index_count / 3) * u64::from(draw.instance_count))
                .sum(),
        ))
    }
}
