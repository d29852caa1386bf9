//! Counts heap allocations, for each thread apart so that tests can run side by side.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

struct Counting;

/// The bytes in use by the whole process, and the most that there have been.
static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static COUNT: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every call goes to the system allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        let live = LIVE.fetch_add(layout.size(), Relaxed) + layout.size();
        if live > PEAK.load(Relaxed) {
            PEAK.store(live, Relaxed);
        }
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// How many times `work` allocates on this thread.
pub fn allocations(work: impl FnOnce()) -> usize {
    let before = COUNT.get();
    work();
    COUNT.get() - before
}

/// The heap bytes in use by all threads, which means something only in a test that runs alone.
pub fn live_bytes() -> usize {
    LIVE.load(Relaxed)
}

/// The most that `work` adds to [`live_bytes`] at any moment.
pub fn peak_bytes(work: impl FnOnce()) -> usize {
    let before = live_bytes();
    PEAK.store(before, Relaxed);
    work();
    PEAK.load(Relaxed) - before
}
