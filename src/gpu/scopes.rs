//! Turns what wgpu's error scopes catch into this crate's errors.
//!
//! A native backend answers when a scope is popped. A browser answers after the call has returned,
//! and hides what the scope caught from the device's own handler. Such an answer waits here, and a
//! later call reports it.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use wgpu::{Device, ErrorFilter, ErrorScopeGuard, WasmNotSend};

use super::wgpu;
use crate::error::Error;

const IN_BROWSER: bool = cfg!(target_arch = "wasm32");

/// What one scope caught, once the device has said.
trait Answer: Future<Output = Option<Error>> + WasmNotSend {}

impl<T: Future<Output = Option<Error>> + WasmNotSend> Answer for T {}

#[derive(Default)]
struct Late {
    /// Oldest first, because a later error may only be the effect of an earlier one.
    awaited: VecDeque<Pin<Box<dyn Answer>>>,
    first_error: Option<Error>,
    has_failed_to_map: bool,
    has_dropped_frames: bool,
}

/// The error scopes of one evaluator or renderer. Clones share their late errors.
#[derive(Clone, Default)]
pub(crate) struct Scopes(Arc<Mutex<Late>>);

impl std::fmt::Debug for Scopes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scopes").finish_non_exhaustive()
    }
}

impl Scopes {
    /// Ends `scope`, and gives what it caught if that is known yet.
    pub fn pop(
        &self,
        scope: ErrorScopeGuard,
        describe: impl FnOnce(wgpu::Error) -> Error + Send + 'static,
    ) -> Option<Error> {
        let caught = scope.pop();
        self.now_or_later(Box::pin(async { caught.await.map(describe) }))
    }

    /// Runs `work`, and gives any error that the device is known to have raised meanwhile. Running
    /// out of memory for `what` is [`Error::OutOfMemory`], and `refused` makes the other errors.
    pub fn catch<T>(
        &self,
        device: &Device,
        what: &'static str,
        refused: impl Fn(wgpu::Error) -> Error + Copy + Send + 'static,
        work: impl FnOnce() -> T,
    ) -> (T, Option<Error>) {
        let validation = device.push_error_scope(ErrorFilter::Validation);
        // wgpu panics on reading a browser's internal error, so those are left to the host.
        let internal = (!IN_BROWSER).then(|| device.push_error_scope(ErrorFilter::Internal));
        let memory = device.push_error_scope(ErrorFilter::OutOfMemory);
        let result = work();
        // Scopes pop in reverse. A validation error may only be the effect of one of the others.
        let memory = self.pop(memory, move |_| Error::OutOfMemory(format!("{what} on the GPU")));
        let internal = internal.and_then(|scope| self.pop(scope, refused));
        (result, memory.or(internal).or(self.pop(validation, refused)))
    }

    /// Notes that a staging buffer did not come back. A browser gives no other sign of a lost device.
    pub fn note_failed_mapping(&self) {
        self.late().has_failed_to_map |= IN_BROWSER;
    }

    /// Notes that the browser has refused encoders that seemed to have run.
    #[allow(dead_code, reason = "only the renderer calls it")]
    pub fn note_dropped_frames(&self) {
        self.late().has_dropped_frames = true;
    }

    pub fn has_dropped_frames(&self) -> bool {
        self.late().has_dropped_frames
    }

    /// The first error that was answered late. It stays, since what it made invalid stays so.
    pub fn late_error(&self) -> Option<Error> {
        let mut late = self.late();
        while late.first_error.is_none()
            && let Some(Poll::Ready(error)) =
                late.awaited.front_mut().map(|answer| poll(answer.as_mut()))
        {
            late.awaited.pop_front();
            late.first_error = error;
        }
        // A buffer that there was no memory for fails to map too, and its scope says so.
        let is_lost = late.has_failed_to_map && late.awaited.is_empty();
        late.first_error.clone().or(is_lost.then_some(Error::DeviceLost))
    }

    fn now_or_later(&self, mut answer: Pin<Box<dyn Answer>>) -> Option<Error> {
        if let Poll::Ready(error) = poll(answer.as_mut()) {
            return error;
        }
        self.late().awaited.push_back(answer);
        None
    }

    fn late(&self) -> MutexGuard<'_, Late> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The browser's event loop settles an answer, so nothing needs waking.
pub(super) fn poll<T: Future + ?Sized>(answer: Pin<&mut T>) -> Poll<T::Output> {
    answer.poll(&mut Context::from_waker(Waker::noop()))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;

    /// Pops a scope whose answer is whatever is sent.
    fn pop_unanswered(scopes: &Scopes) -> Sender<Option<Error>> {
        let (sender, receiver) = channel();
        let answer =
            std::future::poll_fn(move |_| receiver.try_recv().map_or(Poll::Pending, Poll::Ready));
        assert!(scopes.now_or_later(Box::pin(answer)).is_none());
        sender
    }

    #[test]
    fn the_earliest_scopes_error_is_reported_whatever_order_the_answers_come_in() {
        let scopes = Scopes::default();
        let [harmless, cause, effect] = [(); 3].map(|()| pop_unanswered(&scopes));
        effect.send(Some(Error::Gpu("an invalid buffer".into()))).unwrap();
        harmless.send(None).unwrap();
        assert!(scopes.late_error().is_none());
        cause.send(Some(Error::OutOfMemory("palettes".into()))).unwrap();
        for asker in [scopes.clone(), scopes] {
            assert!(matches!(asker.late_error(), Some(Error::OutOfMemory(_))));
        }
    }
}
