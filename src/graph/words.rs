//! Reads and writes plain records in a slice of 32-bit words.

use bytemuck::Pod;

pub(crate) const fn words_in<T>() -> usize {
    size_of::<T>() / 4
}

#[inline]
pub(crate) fn push<T: Pod>(words: &mut Vec<u32>, record: T) {
    words.extend_from_slice(bytemuck::cast_slice(&[record]));
}

/// Appends a zeroed `A` and `N` zeroed `B`s, for the caller to fill in.
#[inline(always)]
pub(super) fn grow<A: Pod, B: Pod, const N: usize>(words: &mut Vec<u32>) -> (&mut A, &mut [B; N]) {
    let start = words.len();
    words.extend(std::iter::repeat_n(0, words_in::<A>() + N * words_in::<B>()));
    let (first, rest) = words[start..].split_at_mut(words_in::<A>());
    let (first, rest) = (bytemuck::cast_slice_mut(first), bytemuck::cast_slice_mut(rest));
    (bytemuck::from_bytes_mut(first), bytemuck::from_bytes_mut(rest))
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
