//! Slow work that must not stall a frame.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

/// Work on a thread of its own, which leaves rayon's global pool to the crowd. Dropping it lets
/// the thread finish unheeded.
pub enum Job<T> {
    Running(JoinHandle<Option<T>>),
    /// Where there are no threads, as in a browser, the work is done at once.
    Done(Option<T>),
}

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let work = Arc::new(Mutex::new(Some(work)));
        let take = move || work.lock().unwrap_or_else(PoisonError::into_inner).take();
        let take_here = take.clone();
        let in_own_pool = move || {
            let work = take()?;
            Some(match rayon::ThreadPoolBuilder::new().num_threads(1).build() {
                Ok(pool) => pool.install(work),
                Err(_) => work(),
            })
        };
        match thread::Builder::new().name("throng inspector".into()).spawn(in_own_pool) {
            Ok(thread) => Self::Running(thread),
            Err(_) => Self::Done(take_here().map(|work| work())),
        }
    }

    /// Takes a job out of `slot` once it has finished, and gives its result.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<T> {
        match slot.take_if(|job| !matches!(job, Self::Running(thread) if !thread.is_finished()))? {
            Self::Running(thread) => {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
            Self::Done(result) => result,
        }
    }
}
