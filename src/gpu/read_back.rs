//! Brings a frame's results to the CPU, without waiting.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use glam::Vec3;
use wgpu::{Buffer, BufferUsages, CommandEncoder};

use super::Output;
use super::pages::{MATRIX_BYTES, RECORD_BYTES};
use super::scopes::Scopes;
use super::wgpu;
use crate::cpu::{Poses, SkinnedVertex};
use crate::error::{Error, Result};
use crate::math::Bounds;
use crate::program::{Frame, Outputs};

/// Results on their way from the device.
#[derive(Debug)]
pub struct ReadBack {
    frame: Frame,
    outputs: Outputs,
    /// Where each slot's palette, record and vertices start, and in which copies.
    places: HashMap<u32, ([u32; 3], [usize; 3])>,
    copies: Vec<Buffer>,
    mapped: Receiver<bool>,
    waiting: usize,
    scopes: Scopes,
}

impl Output<'_> {
    /// Records copies of the results in `encoder`, to be collected once it has run.
    pub fn read_back(&self, encoder: &mut CommandEncoder) -> Result<ReadBack> {
        let (sender, mapped) = mpsc::channel();
        let (mut places, mut sources) = (HashMap::new(), Vec::<&Buffer>::new());
        for chunk in self.chunks() {
            let copies = [&chunk.buffers.palettes, &chunk.buffers.records, &chunk.buffers.vertices]
                .map(|buffer| {
                    sources.iter().position(|&source| source == buffer).unwrap_or_else(|| {
                        sources.push(buffer);
                        sources.len() - 1
                    })
                });
            for placed in &chunk.plan.runs {
                let (shape, batch) = (&self.shapes[placed.run.shape], placed.run.batch);
                for (member, vertices) in placed.members(self.layouts) {
                    let entry = &self.frame.batches()[batch].entries[member.index as usize];
                    let pose = if shape.is_shared { entry.age as u32 } else { 0 };
                    let own = member.allocation.after(pose, shape.matrices);
                    places.insert(member.slot, ([own.palette, own.record, vertices], copies));
                }
            }
        }
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let copies = sources
            .iter()
            .map(|source| self.memory.create("throng read-back", source.size(), usage, false));
        let copies: Vec<Buffer> = copies.collect::<Result<_>>()?;
        for (source, copy) in sources.iter().zip(&copies) {
            encoder.copy_buffer_to_buffer(source, 0, copy, 0, source.size());
            let sender = sender.clone();
            // Sending fails only if nobody wants the results any more.
            encoder.map_buffer_on_submit(copy, wgpu::MapMode::Read, .., move |result| {
                _ = sender.send(result.is_ok())
            });
        }
        Ok(ReadBack {
            frame: self.frame.clone(),
            outputs: self.variant.outputs,
            places,
            waiting: copies.len(),
            copies,
            mapped,
            scopes: self.memory.scopes.clone(),
        })
    }
}

impl ReadBack {
    /// The results in the frame's order, or `None` until the device has been polled past them.
    ///
    /// It fails if the encoder was discarded or the device was lost, and in a browser also with
    /// any error that the evaluator has yet to report.
    pub fn poses(&mut self) -> Result<Option<Poses>> {
        let failed = || {
            Error::Gpu(
                "a read-back will never arrive: its encoder was discarded, or the device is lost"
                    .into(),
            )
        };
        self.scopes.late_error().map_or(Ok(()), Err)?;
        while self.waiting > 0 {
            match self.mapped.try_recv() {
                Ok(true) => self.waiting -= 1,
                Err(TryRecvError::Empty) => return Ok(None),
                Ok(false) | Err(TryRecvError::Disconnected) => return Err(failed()),
            }
        }
        let views = self.copies.iter().map(|copy| copy.get_mapped_range(..).map_err(|_| failed()));
        let views: Vec<_> = views.collect::<Result<_>>()?;
        let mut poses = Poses::default();
        let (places, mut results) = poses.lay_out(&self.frame, self.outputs)?;
        for place in places {
            let batch = &self.frame.batches()[place.batch as usize];
            let (_, record) = batch.character(place.index as usize);
            let (starts, copies) = self.places[&record.header.slot];
            let own = results.split_off(std::slice::from_ref(place));
            let fill = |copy: usize, stride: u64, bytes: &mut [u8]| {
                bytes.copy_from_slice(
                    &views[copies[copy]][(u64::from(starts[copy]) * stride) as usize..]
                        [..bytes.len()],
                );
            };
            fill(0, MATRIX_BYTES, bytemuck::cast_slice_mut(own.palettes));
            fill(2, size_of::<SkinnedVertex>() as u64, bytemuck::cast_slice_mut(own.vertices));
            if let [bounds] = own.bounds {
                let mut record = [0.0_f32; 8];
                fill(1, RECORD_BYTES, bytemuck::cast_slice_mut(&mut record));
                *bounds =
                    Bounds { min: Vec3::from_slice(&record), max: Vec3::from_slice(&record[4..]) };
            }
        }
        Ok(Some(poses))
    }
}
