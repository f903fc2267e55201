//! Lets the process end with its own exit code, whatever is in flight.
//!
//! A driver that runs commands in the process crashes or hangs if it is torn down under one, and a
//! trace would lack its end. So an exit handler stops the other threads and waits for such work.
//! Where it cannot wait, it ends the process before the driver's own handlers run.
//!
//! Handlers run newest first, and a driver's compiler keeps adding its own. Ours must come before
//! all of those, so it is added again from a thread-local's destructor: `exit` runs those of its
//! thread first. The main thread has that thread-local, and so has each thread that made a queue.
//!
//! Windows needs none of this, since it stops all other threads before it tears anything down.
//! Nothing can be waited for after that, so a trace gets its last commands without their times.

#[cfg(unix)]
pub use unix::{prepare, stay_ahead_of_compiler};

#[cfg(windows)]
pub use windows::prepare;

#[cfg(not(unix))]
pub fn stay_ahead_of_compiler() {}

/// `std::process::exit` runs no exit handler here, but it does drop the thread-locals of its thread.
#[cfg(windows)]
mod windows {
    #[link(name = "ntdll")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }

    struct AtThreadEnd;

    impl Drop for AtThreadEnd {
        fn drop(&mut self) {
            if RtlDllShutdownInProgress() != 0 {
                // A thread that holds a lock now has been killed.
                crate::trace::write_unfinished(std::time::Duration::ZERO);
            }
        }
    }

    /// Called for each new queue, and on the main thread before `main`.
    pub extern "C" fn prepare() {
        thread_local!(static AT_THREAD_END: AtThreadEnd = const { AtThreadEnd });
        let _ = AT_THREAD_END.try_with(|_| {});
    }

    #[used]
    // SAFETY: the section lists functions without arguments, and this one only touches a thread-local.
    #[unsafe(link_section = ".CRT$XCU")]
    static WATCH_MAIN_THREAD: extern "C" fn() = prepare;
}

#[cfg(unix)]
mod unix {
    use crate::order::{Order, Timeline};
    use crate::process::{self, Birth};
    use std::cell::Cell;
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
    use std::sync::{Arc, OnceLock};
    use std::time::{Duration, Instant};

    /// A kernel that never ends must not keep the process alive.
    const PATIENCE: Duration = Duration::from_secs(5);

    /// A thread cannot tell its own end from the process's, so each adds a handler, which stays.
    const MAX_HANDLERS: usize = 4096;

    /// The process that made the first queue.
    static FIRST_USE: OnceLock<Birth> = OnceLock::new();

    struct AtThreadEnd;

    thread_local! {
        static AT_THREAD_END: AtThreadEnd = const { AtThreadEnd };
        static IS_MAIN_THREAD: Cell<bool> = const { Cell::new(false) };
        /// Whether our handler runs before all others if this thread ends the process.
        static RUNS_FIRST: Cell<bool> = const { Cell::new(false) };
    }

    impl Drop for AtThreadEnd {
        fn drop(&mut self) {
            static ADDED: AtomicUsize = AtomicUsize::new(0);
            let may_add = || IS_MAIN_THREAD.get() || ADDED.fetch_add(1, Relaxed) < MAX_HANDLERS;
            if FIRST_USE.get().is_some() && may_add() {
                RUNS_FIRST.set(true);
                add_handler();
            }
        }
    }

    fn watch_this_thread() {
        let _ = AT_THREAD_END.try_with(|_| {});
    }

    #[cfg(target_os = "linux")]
    extern "C" fn watch_main_thread() {
        IS_MAIN_THREAD.set(true);
        watch_this_thread();
    }

    /// The loader calls this on the main thread, which may never use OpenCL itself.
    #[used]
    #[cfg(target_os = "linux")]
    // SAFETY: the function takes no argument, and only touches thread-locals.
    #[unsafe(link_section = ".init_array")]
    static WATCH_MAIN_THREAD: extern "C" fn() = watch_main_thread;

    /// Called for each new queue, after the driver has started.
    pub fn prepare() {
        watch_this_thread();
        FIRST_USE.get_or_init(|| {
            add_handler();
            // SAFETY: the function only changes atomics, which a forked child may do.
            unsafe { libc::pthread_atfork(None, None, Some(process::note_fork)) };
            Birth::now()
        });
    }

    /// Called for each new kernel. A compiler adds its handlers as it first uses its parts, so ours
    /// is added again, for a thread without the thread-local that may end the process.
    pub fn stay_ahead_of_compiler() {
        static KERNELS: AtomicUsize = AtomicUsize::new(0);
        if FIRST_USE.get().is_some() && KERNELS.fetch_add(1, Relaxed) < MAX_HANDLERS {
            add_handler();
        }
    }

    fn add_handler() {
        extern "C" fn handler() {
            static HAS_RUN: AtomicBool = AtomicBool::new(false);
            if !HAS_RUN.swap(true, Relaxed) && !make_teardown_safe() {
                skip_other_handlers();
            }
        }
        // SAFETY: the handler is a plain function that does not unwind.
        unsafe { libc::atexit(handler) };
    }

    /// Whether the drivers can now be torn down.
    fn make_teardown_safe() -> bool {
        if FIRST_USE.get().is_some_and(|birth| birth.is_inherited()) {
            // The driver's handlers would wait for threads that this child does not have.
            return false;
        }
        process::stop_other_threads();
        // If other handlers have run, the compiler is half gone, and must not get time to notice.
        let may_wait_for_compiler =
            RUNS_FIRST.get() || !cfg!(all(target_os = "linux", target_env = "gnu"));
        let start = Instant::now();
        let left = |is_in_process: bool| match may_wait_for_compiler || !is_in_process {
            true => PATIENCE.saturating_sub(start.elapsed()),
            false => Duration::ZERO,
        };
        let mut is_quiet = true;
        for order in Order::all() {
            for timeline in order.timelines() {
                let is_in_process = timeline.device.quirks().runs_in_process;
                if order.is_given_up(&timeline)
                    || !timeline.is_between_commands(left(is_in_process))
                {
                    is_quiet = false;
                } else if is_in_process || timeline.is_traced() {
                    is_quiet &= finish(&order, &timeline, || left(is_in_process));
                }
            }
        }
        while is_quiet && process::has_driver_calls() {
            is_quiet = !left(true).is_zero();
            std::thread::sleep(Duration::from_micros(200));
        }
        crate::trace::write_unfinished(Duration::from_millis(100));
        is_quiet
    }

    /// Whether all that can run on `timeline` has ended within the time that is `left`.
    fn finish(order: &Order, timeline: &Arc<Timeline>, left: impl Fn() -> Duration) -> bool {
        let Ok(events) = order.last_events(timeline) else {
            return timeline.has_ended(timeline.issued());
        };
        events
            .iter()
            .all(|event| !order.awaits_user_event(event) && order.wait(event, Some(left())).is_ok())
    }

    /// Ends the process with its exit code once this handler has returned. Only glibc tells a
    /// handler that code.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn skip_other_handlers() {
        use std::ffi::{c_int, c_void};
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
        }
        extern "C" fn end_now(code: c_int, _: *mut c_void) {
            // SAFETY: a null stream means all of C's streams. Rust's have been flushed already.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(code)
            }
        }
        // SAFETY: the handler is a plain function that does not unwind, and ignores its data.
        unsafe { on_exit(end_now, std::ptr::null_mut()) };
    }

    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    fn skip_other_handlers() {}
}
