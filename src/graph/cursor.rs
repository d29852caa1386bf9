//! The typed cursor over node state.
//!
//! Records carry no node ids. They lie in depth-first order from the root, so the graph says which
//! record comes next. Each node has one `read` function that knows its own layout, and every pass
//! over node state goes through that function.

use bytemuck::Pod;

use super::words::{self, words_in};

/// The node state that is still to be read. A node that finds it empty starts afresh.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor<'a> {
    words: &'a [u32],
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(words: &'a [u32]) -> Self {
        Self { words }
    }

    #[inline]
    pub fn read<T: Pod>(&mut self) -> Option<T> {
        let record;
        (record, self.words) = self.words.split_at_checked(words_in::<T>())?;
        Some(words::read(record, 0))
    }

    #[inline(always)]
    pub fn read_slice<T: Pod>(&mut self, count: usize) -> &'a [T] {
        let records;
        (records, self.words) = self.words.split_at(count * words_in::<T>());
        bytemuck::cast_slice(records)
    }

    /// Reads a [`Section`], and returns a cursor over its contents.
    #[inline]
    pub fn read_section(&mut self) -> Option<Self> {
        let length = self.read::<u32>()?;
        let words;
        (words, self.words) = self.words.split_at_checked(length as usize)?;
        Some(Self { words })
    }
}

/// Records that are written after their total length, so that a reader can skip them.
#[must_use]
pub(super) struct Section {
    length_at: usize,
}

impl Section {
    #[inline]
    pub fn begin(nodes: &mut Vec<u32>) -> Self {
        nodes.push(0);
        Self { length_at: nodes.len() - 1 }
    }

    #[inline]
    pub fn end(self, nodes: &mut [u32]) {
        nodes[self.length_at] = (nodes.len() - self.length_at - 1) as u32;
    }
}
