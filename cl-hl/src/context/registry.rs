//! The process's live contexts.

use super::{Context, Shared};
use crate::sync::lock;
use std::sync::{Arc, Mutex, Weak};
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

/// Arranges for the queues that are never dropped to finish before the process ends. A CPU driver
/// crashes if it is torn down under a running command, and a trace would lack its end.
pub fn finish_at_exit() {
    struct AtThreadEnd;
    impl Drop for AtThreadEnd {
        fn drop(&mut self) {
            finish_all();
        }
    }
    // The main thread's locals are dropped before any exit handler, the drivers' included.
    thread_local!(static AT_THREAD_END: AtThreadEnd = const { AtThreadEnd });
    if std::thread::current().name() == Some("main") {
        let _ = AT_THREAD_END.try_with(|_| {});
    }
    #[cfg(unix)]
    {
        static REGISTERED: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler is a plain function that does not unwind.
        REGISTERED.call_once(|| _ = unsafe { libc::atexit(finish_all) });
    }
}

extern "C" fn finish_all() {
    /// A kernel that never ends must not keep the process alive.
    const PATIENCE: Duration = Duration::from_secs(5);
    static DEADLINE: std::sync::OnceLock<Instant> = std::sync::OnceLock::new();
    let deadline = *DEADLINE.get_or_init(|| Instant::now() + PATIENCE);
    all().iter().for_each(|context| context.0.schedule.finish_all(deadline));
}
