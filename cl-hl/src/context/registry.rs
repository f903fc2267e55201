//! The process's live contexts.

use super::{Context, Shared};
use crate::sync::lock;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread::{self, Thread, ThreadId};
use std::time::{Duration, Instant};

static LIVE: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

pub fn add(context: &Context) {
    let mut live = lock(&LIVE);
    live.retain(|context| context.strong_count() > 0);
    live.push(Arc::downgrade(&context.0));
}

pub fn all() -> Vec<Context> {
    lock(&LIVE).iter().filter_map(Weak::upgrade).map(Context).collect()
}

/// A kernel that never ends must not keep a thread or the process alive.
const PATIENCE: Duration = Duration::from_secs(5);

/// Arranges for the queues that are never dropped to finish before the process ends. A CPU driver
/// crashes if it is torn down under a running command, and a trace would lack its end.
///
/// An exit handler comes too late for that, after those of the driver's compiler. A thread's locals
/// go first, so each thread finishes the queues that it made, and the main thread all of them.
pub fn finish_at_exit() {
    struct AtThreadEnd(Thread);
    impl Drop for AtThreadEnd {
        fn drop(&mut self) {
            match self.0.name() {
                Some("main") => finish_all(),
                _ => finish(Some(self.0.id()), Instant::now() + PATIENCE),
            }
        }
    }
    thread_local!(static AT_THREAD_END: AtThreadEnd = AtThreadEnd(thread::current()));
    let _ = AT_THREAD_END.try_with(|_| {});
    #[cfg(unix)]
    {
        static REGISTERED: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler is a plain function that does not unwind.
        REGISTERED.call_once(|| _ = unsafe { libc::atexit(finish_all) });
    }
}

extern "C" fn finish_all() {
    static DEADLINE: OnceLock<Instant> = OnceLock::new();
    finish(None, *DEADLINE.get_or_init(|| Instant::now() + PATIENCE));
}

fn finish(maker: Option<ThreadId>, deadline: Instant) {
    all().iter().for_each(|context| context.0.schedule.finish_before_exit(maker, deadline));
}
