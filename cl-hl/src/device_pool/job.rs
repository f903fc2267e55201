//! The handle to one job's result.

use crate::{Error, Result, Returned};
use parking_lot::Mutex;
use std::cell::Cell;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::{self, Poll, Wake, Waker, ready};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Tells a pool's own threads from others, which alone may wait for its jobs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PoolId(u64);

thread_local!(static WORKS_FOR: Cell<Option<PoolId>> = const { Cell::new(None) });

impl PoolId {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }

    /// Makes this thread one of the pool's.
    pub fn enter(self) {
        WORKS_FOR.set(Some(self));
    }

    pub fn check_not_worker(self) -> Result<()> {
        const REASON: &str = "a job may not wait for jobs of its own pool, as all its workers could \
                              end up waiting; return their handles";
        if WORKS_FOR.get() == Some(self) { Err(Error::Deadlock { reason: REASON }) } else { Ok(()) }
    }
}

/// The right to end a job. A worker takes it to run the job, and the handle to cancel it.
pub struct Ticket<T>(Mutex<Option<oneshot::Sender<Result<T>>>>);

impl<T> Ticket<T> {
    /// Ends the job with what `outcome` gives, unless that right is taken. Tells whether it did.
    pub fn end_with(&self, outcome: impl FnOnce() -> Result<T>) -> bool {
        let sender = self.0.lock().take();
        // If the handle was dropped, nobody wants the outcome.
        sender.map(|sender| drop(sender.send(outcome()))).is_some()
    }
}

/// A submitted job. Wait for it or await it; if it is dropped, the job still runs.
pub struct Job<T> {
    pub(super) ticket: Arc<Ticket<T>>,
    /// `None` once the outcome is taken. The lock makes the handle `Sync`.
    outcome: Mutex<Option<oneshot::AsyncReceiver<Result<T>>>>,
    pool: PoolId,
    /// Tells the pool that the program has given up on a job.
    pool_gave_up: Arc<AtomicBool>,
    has_timed_out: bool,
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl<T> Job<T> {
    pub(super) fn new(pool: PoolId, pool_gave_up: Arc<AtomicBool>) -> Self {
        let (sender, receiver) = oneshot::async_channel();
        let ticket = Arc::new(Ticket(Mutex::new(Some(sender))));
        Self {
            ticket,
            outcome: Mutex::new(Some(receiver)),
            pool,
            pool_gave_up,
            has_timed_out: false,
        }
    }

    /// Waits for the job, and gives its result. A job may not wait for one of its own pool.
    ///
    /// # Errors
    /// The job's own error, [`Error::Panicked`] or [`Error::Cancelled`]. [`Error::NoDevice`] if no
    /// device is left for it, [`Error::Deadlock`] within a job of the same pool, and
    /// [`Error::Invalid`] if its result has been taken already.
    pub fn wait(mut self) -> Result<T> {
        self.wait_until(None).unwrap_or(Err(Error::Cancelled))
    }

    /// Like [`wait`](Self::wait), but after `timeout` the handle is returned with [`Error::Timeout`].
    /// If it is then dropped with the job unfinished, dropping the pool no longer waits.
    ///
    /// # Errors
    /// As [`wait`](Self::wait), and [`Error::Timeout`] if the job has not ended by then.
    pub fn wait_timeout(mut self, timeout: Duration) -> Result<T, Returned<Self>> {
        let outcome = self.wait_until(Instant::now().checked_add(timeout));
        self.has_timed_out = outcome.is_none();
        outcome
            .unwrap_or(Err(Error::Timeout(timeout)))
            .map_err(|error| Returned { error, host: self })
    }

    /// It polls, as a receiver that may have been awaited cannot block.
    fn wait_until(&mut self, deadline: Option<Instant>) -> Option<Result<T>> {
        if let Err(error) = self.pool.check_not_worker() {
            return Some(Err(error));
        }
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        loop {
            if let Poll::Ready(outcome) =
                Pin::new(&mut *self).poll(&mut task::Context::from_waker(&waker))
            {
                return Some(outcome);
            }
            match deadline {
                Some(deadline) => {
                    thread::park_timeout(deadline.checked_duration_since(Instant::now())?)
                }
                None => thread::park(),
            }
        }
    }

    /// Whether the job has ended.
    pub fn is_finished(&self) -> bool {
        self.outcome
            .lock()
            .as_ref()
            .is_none_or(|outcome| outcome.has_message() || outcome.is_closed())
    }

    /// Cancels the job unless it has started, and tells whether it did. The job's result is then
    /// [`Error::Cancelled`].
    pub fn cancel(&self) -> bool {
        self.ticket.end_with(|| Err(Error::Cancelled))
    }
}

/// Nothing in it is pinned: the result is elsewhere.
impl<T> Unpin for Job<T> {}

impl<T> Future for Job<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<T>> {
        let receiver = self.outcome.get_mut();
        let Some(waiting) = receiver else {
            return Poll::Ready(Err(Error::invalid("the job's result has been taken already")));
        };
        let outcome = ready!(Pin::new(waiting).poll(task));
        *receiver = None;
        Poll::Ready(outcome.unwrap_or(Err(Error::Cancelled)))
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        if self.has_timed_out && !self.is_finished() {
            self.pool_gave_up.store(true, Relaxed);
        }
    }
}

impl<T> fmt::Debug for Job<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("is_finished", &self.is_finished()).finish()
    }
}
