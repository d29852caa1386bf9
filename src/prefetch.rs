//! Asks the CPU to fetch memory that is about to be read, without waiting for it.

use std::ops::Range;

const LINE_BYTES: usize = 64;

/// Starts to load every cache line of `value`.
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    prefetch_lines(start, start.wrapping_add(size_of_val(value)));
}

/// The same for `items[range]`, with no check that it exists.
#[inline(always)]
pub(crate) fn prefetch_range<T>(items: &[T], range: Range<usize>) {
    let address = |index| items.as_ptr().wrapping_add(index).cast();
    prefetch_lines(address(range.start), address(range.end));
}

/// The same for `items[index]`. Its size is a constant, so this has no branch.
#[inline(always)]
pub(crate) fn prefetch_at<T>(items: &[T], index: usize) {
    let start = items.as_ptr().wrapping_add(index).cast::<u8>();
    for line in 0..size_of::<T>().div_ceil(LINE_BYTES) {
        prefetch_line(start.wrapping_add(line * LINE_BYTES));
    }
    if align_of::<T>() < LINE_BYTES {
        prefetch_line(start.wrapping_add(size_of::<T>() - 1));
    }
}

#[inline(always)]
fn prefetch_lines(start: *const u8, end: *const u8) {
    // The count of the loop depends on the length alone, which a CPU predicts better than alignment.
    let mut line = start;
    while line < end {
        prefetch_line(line);
        line = line.wrapping_add(LINE_BYTES);
    }
    prefetch_line(end.wrapping_sub(1));
}

/// Starts to load the cache line at `address`, which may be any address at all.
#[inline(always)]
pub(crate) fn prefetch_line(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
