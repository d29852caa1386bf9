//! Reads and writes plain records in a slice of 32-bit words.

use bytemuck::Pod;

pub(crate) const fn words_in<T>() -> usize {
    size_of::<T>() / 4
}

#[inline]
pub(crate) fn push<T: Pod>(words: &mut Vec<u32>, record: T) {
    words.extend_from_slice(bytemuck::cast_slice(&[record]));
}

#[inline(always)]
pub(super) fn records_mut<T: Pod>(words: &mut [u32], at: usize, count: usize) -> &mut [T] {
    bytemuck::cast_slice_mut(&mut words[at..][..count * words_in::<T>()])
}

#[inline]
pub(crate) fn read<T: Pod>(words: &[u32], at: usize) -> T {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[at..at + words_in::<T>()]))
}

#[inline]
pub(crate) fn write<T: Pod>(words: &mut [u32], at: usize, record: T) {
    words[at..at + words_in::<T>()].copy_from_slice(bytemuck::cast_slice(&[record]));
}
