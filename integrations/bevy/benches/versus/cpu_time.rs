//! The CPU time of chosen threads. A software driver executes commands on others, which are left out.

use std::sync::Mutex;

static CLOCKS: Mutex<Vec<libc::clockid_t>> = Mutex::new(Vec::new());

pub fn count_this_thread() {
    let mut clock = 0;
    // SAFETY: the thread is this one, and `clock` is a valid place for the result.
    assert_eq!(unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) }, 0);
    CLOCKS.lock().unwrap().push(clock);
}

/// The sum over the threads that are counted.
pub fn milliseconds() -> f64 {
    let read = |&clock: &libc::clockid_t| {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is a valid place for the result.
        assert_eq!(unsafe { libc::clock_gettime(clock, &mut time) }, 0);
        time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 * 1e-6
    };
    CLOCKS.lock().unwrap().iter().map(read).sum()
}
