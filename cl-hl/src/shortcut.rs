//! A faster way to do some work, which needs a kernel to be built first.
//!
//! A build can take half a second. So it starts only once the slower way has cost a program a
//! noticeable time, and it runs on a thread of its own while the slower way goes on.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// The time that is lost before a build starts.
const WORTH_BUILDING: Duration = Duration::from_millis(50);

/// About what one command costs the host and the device, whatever its size.
pub const COMMAND_COST: Duration = Duration::from_micros(4);

pub struct Shortcut<T> {
    lost_nanos: AtomicU64,
    built: Arc<OnceLock<T>>,
}

impl<T> Default for Shortcut<T> {
    fn default() -> Self {
        Self { lost_nanos: AtomicU64::new(0), built: Arc::default() }
    }
}

impl<T: Send + Sync + 'static> Shortcut<T> {
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.built.get()
    }

    /// Notes that the slower way has cost about `time`. When the sum first makes a build worthwhile,
    /// what `prepare` gives runs on a new thread. If that fails, the slower way stays.
    pub fn note_loss<B>(&self, time: Duration, prepare: impl FnOnce() -> B)
    where
        B: FnOnce() -> crate::Result<T> + Send + 'static,
    {
        let [time, enough] = [time, WORTH_BUILDING].map(|it| it.as_nanos() as u64);
        let before = self.lost_nanos.fetch_add(time, Relaxed);
        if before < enough && before + time >= enough {
            let (build, built) = (prepare(), self.built.clone());
            let finish = move || match build() {
                Ok(made) => drop(built.set(made)),
                Err(error) => log::debug!("a faster way is not taken: {error}"),
            };
            drop(std::thread::Builder::new().name("cl-hl build".into()).spawn(finish));
        }
    }
}
