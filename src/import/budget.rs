//! Ties the memory that a file may decode into to the bytes that it really holds.
//!
//! Counts in a file are only claims, and one array can be referred to many times, so a few bytes
//! could otherwise ask for terabytes.

use std::cell::Cell;

use crate::asset::Track;
use crate::limits;

pub(crate) struct Budget {
    left: Cell<u64>,
}

impl Budget {
    /// The budget for an input of `bytes`.
    pub fn new(bytes: usize) -> Self {
        let budget = Self { left: Cell::new(limits::DECODED_BYTES as u64) };
        budget.grant(bytes);
        budget
    }

    /// Makes room for `bytes` more of input.
    pub fn grant(&self, bytes: usize) {
        self.left.set(self.left.get() + bytes as u64 * limits::EXPANSION as u64);
    }

    pub fn left(&self) -> u64 {
        self.left.get()
    }

    /// Takes `count` items of `size` bytes, before they are allocated.
    pub fn spend(&self, count: usize, size: usize) -> Result<(), String> {
        let bytes = (count as u64).saturating_mul(size as u64);
        let left = self.left.get().checked_sub(bytes);
        let over = || format!("its {count} items take the file over {}", Self::limit());
        self.left.set(left.ok_or_else(over)?);
        Ok(())
    }

    /// Takes the bytes of a track, which is made from others and so is no larger than they are.
    pub fn keep(&self, track: Track) -> Result<Track, String> {
        self.allows(1, track.bytes())?;
        self.spend(1, track.bytes()).map(|()| track)
    }

    /// Checks that `count` tracks of `bytes` would fit, without taking them.
    pub fn allows(&self, count: usize, bytes: usize) -> Result<(), String> {
        match (count as u64).saturating_mul(bytes as u64) <= self.left() {
            true => Ok(()),
            false => Err(format!("its keys take the file over {}", Self::limit())),
        }
    }

    /// The limit, in words.
    pub fn limit() -> String {
        let (base, expansion) = (limits::DECODED_BYTES >> 20, limits::EXPANSION);
        format!("the limit of {base} MiB plus {expansion} times its size")
    }
}
