//! A faster way to do some work, which needs a kernel to be built first.
//!
//! A build can take half a second. So it starts only once the slower way has cost a program a
//! noticeable time, and it runs on a thread of its own while the slower way goes on.

use crate::{Context, Result};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// The time that is lost before a build starts.
const WORTH_BUILDING: Duration = Duration::from_millis(50);

/// About what one command costs the host and the device, whatever its size.
pub const COMMAND_COST: Duration = Duration::from_micros(4);

pub struct Shortcut<T>(Arc<State<T>>);

struct State<T> {
    lost_nanos: AtomicU64,
    built: OnceLock<T>,
}

impl<T> Default for Shortcut<T> {
    fn default() -> Self {
        Self(Arc::new(State { lost_nanos: AtomicU64::new(0), built: OnceLock::new() }))
    }
}

impl<T> Clone for Shortcut<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + Sync + 'static> Shortcut<T> {
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.0.built.get()
    }

    /// Notes that the slower way has cost about `time`. When the sum makes a build worthwhile, what
    /// `prepare` gives runs on a new thread. If that fails, the slower way stays.
    pub fn note_loss<B>(&self, context: &Context, time: Duration, prepare: impl FnOnce() -> B)
    where
        B: FnOnce(&Context) -> Result<T> + Send + 'static,
    {
        let [time, enough] = [time, WORTH_BUILDING].map(|it| it.as_nanos() as u64);
        let before = self.0.lost_nanos.fetch_add(time, Relaxed);
        let is_due = before < enough && before + time >= enough;
        if is_due && context.devices()[0].quirks().compiler.builds_in_background {
            let (shortcut, context, build) = (self.clone(), context.clone(), prepare());
            let thread = std::thread::Builder::new().name("cl-hl build".into());
            drop(thread.spawn(move || shortcut.build_or_put_off(&context, build)));
        }
    }

    /// A context builds one at a time, which bounds the compiler's memory. It builds none while a
    /// user event is unset, since a build releases objects.
    fn build_or_put_off(self, context: &Context, build: impl FnOnce(&Context) -> Result<T>) {
        let turn = context.0.background_build.try_lock();
        if turn.is_none() || context.order().has_unset_user_event() {
            return self.0.lost_nanos.store(0, Relaxed);
        }
        match build(context) {
            Ok(made) => drop(self.0.built.set(made)),
            Err(error) => log::debug!("a faster way is not taken: {error}"),
        }
        // This may be the last handle to what was built.
        drop(self);
    }
}
