//! Asks the CPU to fetch memory that is about to be read, without waiting for it.

const LINE_BYTES: usize = 64;

/// Starts to load every cache line of `value`.
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    let before = start.addr() % LINE_BYTES;
    let (mut line, end) = (start.wrapping_sub(before), start.wrapping_add(size_of_val(value)));
    while line < end {
        prefetch_line(line);
        line = line.wrapping_add(LINE_BYTES);
    }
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
