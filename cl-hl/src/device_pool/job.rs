//! The handle to one job's result.

use super::board::PoolId;
use crate::sync::{lock, wait};
use crate::{Error, Result, Returned};
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex};
use std::task::{self, Poll, Waker};
use std::time::{Duration, Instant};

/// A submitted job. Wait for it or await it; if it is dropped, the job still runs.
pub struct Job<T> {
    pub(super) slot: Arc<Slot<T>>,
    pool: PoolId,
}

pub struct Slot<T> {
    state: Mutex<State<T>>,
    ended: Condvar,
}

struct State<T> {
    stage: Stage<T>,
    waker: Option<Waker>,
    has_sleeper: bool,
}

enum Stage<T> {
    Waiting,
    Running,
    /// `None` once the outcome is taken.
    Ended(Option<Result<T>>),
}

impl<T> State<T> {
    fn take(&mut self) -> Option<Result<T>> {
        let Stage::Ended(outcome) = &mut self.stage else { return None };
        Some(
            outcome
                .take()
                .unwrap_or_else(|| Err(Error::invalid("the job's result has been taken already"))),
        )
    }
}

impl<T> Slot<T> {
    /// Claims the job, unless it has been claimed to run or to be cancelled.
    pub fn start(&self) -> bool {
        let mut state = lock(&self.state);
        let is_waiting = matches!(state.stage, Stage::Waiting);
        if is_waiting {
            state.stage = Stage::Running;
        }
        is_waiting
    }

    /// Ends a job that the caller has claimed.
    pub fn end(&self, outcome: Result<T>) {
        let mut state = lock(&self.state);
        state.stage = Stage::Ended(Some(outcome));
        let (waker, has_sleeper) = (state.waker.take(), state.has_sleeper);
        drop(state);
        if has_sleeper {
            self.ended.notify_all();
        }
        waker.into_iter().for_each(Waker::wake);
    }
}

impl<T> Job<T> {
    pub(super) fn new(pool: PoolId) -> Self {
        let state = State { stage: Stage::Waiting, waker: None, has_sleeper: false };
        Self { slot: Arc::new(Slot { state: Mutex::new(state), ended: Condvar::new() }), pool }
    }

    /// Waits for the job, and gives its result. A job may not wait for one of its own pool.
    pub fn wait(self) -> Result<T> {
        self.wait_until(None).unwrap_or(Err(Error::Cancelled))
    }

    /// Like [`wait`](Self::wait), but after `timeout` the handle is returned with [`Error::Timeout`].
    pub fn wait_timeout(self, timeout: Duration) -> Result<T, Returned<Self>> {
        let outcome = self.wait_until(Instant::now().checked_add(timeout));
        outcome
            .unwrap_or(Err(Error::Timeout(timeout)))
            .map_err(|error| Returned { error, host: self })
    }

    fn wait_until(&self, deadline: Option<Instant>) -> Option<Result<T>> {
        if let Err(error) = self.pool.check_not_worker() {
            return Some(Err(error));
        }
        let mut state = lock(&self.slot.state);
        loop {
            match state.take() {
                None if deadline.is_none_or(|deadline| Instant::now() < deadline) => {
                    state.has_sleeper = true
                }
                outcome => return outcome,
            }
            state = wait(&self.slot.ended, state, deadline);
        }
    }

    /// Whether the job has ended.
    pub fn is_finished(&self) -> bool {
        matches!(lock(&self.slot.state).stage, Stage::Ended(_))
    }

    /// Cancels the job unless it has started, and tells whether it did. The job's result is then
    /// [`Error::Cancelled`].
    pub fn cancel(&self) -> bool {
        self.slot.start().then(|| self.slot.end(Err(Error::Cancelled))).is_some()
    }
}

impl<T> Future for Job<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<T>> {
        let waker = task.waker().clone();
        let mut state = lock(&self.slot.state);
        let (outcome, _old_waker) = (state.take(), state.waker.replace(waker));
        drop(state);
        outcome.map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> fmt::Debug for Job<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("is_finished", &self.is_finished()).finish()
    }
}
