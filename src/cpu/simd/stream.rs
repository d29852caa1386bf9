//! Writes large results past the cache.
//!
//! An ordinary store first reads the line that it changes. Results too large to stay cached gain
//! nothing from that, and it doubles their traffic.

use std::marker::PhantomData;

/// Results of fewer bytes than this are written as usual, since their reader may find them cached.
pub(super) const LEAST_STREAMED: usize = 16 << 20;

/// Skinning on this many threads or fewer leaves memory time to spare, and is faster if it reads
/// lines ahead than if it streams.
pub(super) const FEW_THREADS: usize = 2;

/// How many quads ahead of an ordinary store its line is fetched.
const AHEAD: usize = 128;

/// Fills a slice from the front, four numbers at a time.
pub(super) struct Stream<'a> {
    quads: &'a mut [[f32; 4]],
    past_cache: bool,
    /// False for a part of another stream, which fences for it.
    fences: bool,
    /// The fence must run on the thread that stored.
    not_send: PhantomData<*const ()>,
}

impl<'a> Stream<'a> {
    #[inline(always)]
    pub fn new(numbers: &'a mut [f32], past_cache: bool) -> Self {
        let past_cache = past_cache && numbers.as_ptr().addr().is_multiple_of(16);
        Self {
            quads: numbers.as_chunks_mut().0,
            past_cache,
            fences: past_cache,
            not_send: PhantomData,
        }
    }

    /// Hands over the next `numbers`, a multiple of four. A fence waits for memory, so parts share one.
    #[inline(always)]
    pub fn split_off(&mut self, numbers: usize) -> Stream<'_> {
        let (quads, rest) = std::mem::take(&mut self.quads).split_at_mut(numbers / 4);
        self.quads = rest;
        Stream { quads, past_cache: self.past_cache, fences: false, not_send: PhantomData }
    }

    /// Writes nothing unless there is room for all of `values`.
    #[inline(always)]
    pub fn write<const N: usize>(&mut self, values: [[f32; 4]; N]) {
        let Some((quads, rest)) = std::mem::take(&mut self.quads).split_first_chunk_mut::<N>()
        else {
            return;
        };
        self.quads = rest;
        #[cfg(target_arch = "x86_64")]
        if self.past_cache {
            for (quad, value) in quads.iter_mut().zip(values) {
                // SAFETY: SSE is part of x86-64, and `new` checked the alignment. The stream that it
                // made borrows the memory until it is dropped, which fences before anything else can touch it.
                unsafe {
                    std::arch::x86_64::_mm_stream_ps(quad.as_mut_ptr(), bytemuck::cast(value))
                };
            }
            return;
        }
        for quad in (0..N).step_by(4) {
            crate::prefetch::prefetch_line(quads.as_ptr().wrapping_add(quad + AHEAD).cast());
        }
        *quads = values;
    }
}

impl Drop for Stream<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.fences {
            // SAFETY: SSE is part of x86-64.
            #[cfg(target_arch = "x86_64")]
            unsafe {
                std::arch::x86_64::_mm_sfence();
            }
        }
    }
}
