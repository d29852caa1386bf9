//! Which of an evaluator's frames are known to have run.
//!
//! The host may discard any encoder, so whatever the device should keep goes up with every frame
//! until one of those frames is known to have run. Any one will do, since a host that keeps frames
//! in flight never waits for the latest.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use wgpu::CommandEncoder;

use super::wgpu;

/// Counts an evaluator's frames.
#[derive(Debug, Default)]
pub(super) struct FrameCounter {
    serial: u32,
    latest_run: Arc<AtomicU32>,
}

impl FrameCounter {
    /// Starts a frame. None once the serial numbers have run out.
    pub fn next(&mut self) -> Option<Progress> {
        self.serial = self.serial.checked_add(1)?;
        Some(Progress { serial: self.serial, latest_run: self.latest_run.load(Ordering::Relaxed) })
    }

    /// Says that all of the frame has been recorded in `encoder`.
    pub fn finish(&self, encoder: &CommandEncoder) {
        let (serial, latest_run) = (self.serial, Arc::clone(&self.latest_run));
        encoder.on_submitted_work_done(move || _ = latest_run.fetch_max(serial, Ordering::Relaxed));
    }
}

/// The frame that is being recorded, counted from 1, and the latest that has run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    pub serial: u32,
    latest_run: u32,
}

/// The frames that have carried one thing to the device. The default is that none has.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delivery {
    /// Every frame from the first to the last carried it.
    first: u32,
    last: u32,
    has_arrived: bool,
}

impl Delivery {
    /// One that this frame is the first to carry.
    pub fn starting(progress: Progress) -> Self {
        Self { first: progress.serial, last: progress.serial, has_arrived: false }
    }

    /// Whether the device has it. If not, this frame must carry it.
    #[inline]
    pub fn has_arrived(&mut self, progress: Progress) -> bool {
        self.has_arrived |=
            self.first > 0 && (self.first..=self.last).contains(&progress.latest_run);
        if !self.has_arrived {
            if self.first == 0 || self.last < progress.serial - 1 {
                self.first = progress.serial;
            }
            self.last = progress.serial;
        }
        self.has_arrived
    }
}
