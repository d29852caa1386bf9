//! Ties the memory that a file may decode into to the bytes that it really holds.
//!
//! Counts in a file are only claims, and one array can be referred to many times, so a few bytes
//! could otherwise ask for terabytes.

use std::cell::Cell;

use crate::limits;

pub(super) struct Budget {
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
        let left = self.left.get().checked_sub(bytes).ok_or_else(|| {
            format!(
                "its {count} items take the file over the limit of {} MiB plus {} times its size",
                limits::DECODED_BYTES >> 20,
                limits::EXPANSION
            )
        })?;
        self.left.set(left);
        Ok(())
    }
}
