//! Submitting jobs, which may borrow for as long as their scope waits for them.

use super::Job;
use super::board::Board;
use super::worker::{Post, Worker};
use crate::panics::{contain, shield};
use crate::sync::{lock, wait};
use crate::{Error, Result};
use std::marker::PhantomData;
use std::sync::{Arc, Condvar, Mutex};

/// Where jobs are submitted. They may borrow whatever lives for `'env`.
///
/// ```
/// # let pool = cl_hl::DevicePool::new(&[cl_hl::Device::best()?], |_| Ok(()))?;
/// let mut rows = [[0u8; 4]; 3];
/// pool.scope(|scope| {
///     let jobs = scope.map(&mut rows, |worker, row| worker.queue().read(&worker.queue().upload(&[7; 4])?, row));
///     jobs.collect::<cl_hl::Result<()>>()
/// })?;
/// assert_eq!(rows, [[7; 4]; 3]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
pub struct Scope<'env, S: 'static> {
    pub(super) board: Arc<Board<S>>,
    group: Arc<Group>,
    /// Invariant, so that a scope cannot pass for one that waits sooner.
    env: PhantomData<fn(&'env ()) -> &'env ()>,
}

/// Counts a scope's jobs that have not been dropped.
#[derive(Default)]
struct Group {
    count: Mutex<usize>,
    emptied: Condvar,
}

struct Membership(Arc<Group>);

impl Drop for Membership {
    fn drop(&mut self) {
        let mut count = lock(&self.0.count);
        *count -= 1;
        if *count == 0 {
            self.0.emptied.notify_all();
        }
    }
}

type Body<'env, S> = Box<dyn FnOnce(Result<&mut Post<'_, S>>) + Send + 'env>;

/// A job with its lifetime erased. Its scope waits until it is dropped.
pub struct Task<S: 'static> {
    body: Body<'static, S>,
    membership: Membership,
}

impl<S> Task<S> {
    /// Runs the job at a post, or ends it with an error.
    pub fn run(self, post: Result<&mut Post<'_, S>>) {
        let Self { body, membership } = self;
        // Dropping the job or its result is the user's code too.
        shield(|| body(post));
        drop(membership);
    }

    pub fn refuse(self, error: Error) {
        self.run(Err(error));
    }
}

impl<'env, S> Scope<'env, S> {
    /// Only the pool's own scope, which is `'static`, is never waited for.
    pub(super) fn new(board: Arc<Board<S>>) -> Self {
        Self { board, group: Arc::default(), env: PhantomData }
    }

    pub(super) fn nested<'inner, R>(
        &self,
        body: impl FnOnce(&Scope<'inner, S>) -> Result<R>,
    ) -> Result<R> {
        struct WaitForAll<'a>(&'a Group);
        impl Drop for WaitForAll<'_> {
            fn drop(&mut self) {
                let mut count = lock(&self.0.count);
                while *count > 0 {
                    count = wait(&self.0.emptied, count, None);
                }
            }
        }
        self.board.check_not_worker()?;
        let scope = Scope::new(self.board.clone());
        let _wait = WaitForAll(&scope.group);
        body(&scope)
    }

    /// Queues `job` for the next idle worker. A job can split into more through [`Worker::scope`].
    pub fn submit<T: Send + 'env>(
        &self,
        job: impl FnOnce(&mut Worker<'_, 'env, S>) -> Result<T> + Send + 'env,
    ) -> Job<T> {
        self.post(None, job, || {})
    }

    /// Queues `job` once for each worker that is not retired, ahead of the waiting jobs.
    pub fn on_every_worker<T: Send + 'env>(
        &self,
        job: impl Fn(&mut Worker<'_, 'env, S>) -> Result<T> + Send + Sync + 'env,
    ) -> Vec<Job<T>> {
        let job = Arc::new(job);
        let post = |worker| {
            let job = job.clone();
            self.post(Some(worker), move |worker| job(worker), || {})
        };
        self.board.live_workers().into_iter().map(post).collect()
    }

    /// Cancels the jobs that were submitted to this scope, and wait for any worker.
    pub fn cancel_waiting(&self) {
        let cancelled = self.board.withdraw(|task| Arc::ptr_eq(&task.membership.0, &self.group));
        cancelled.into_iter().for_each(|task| task.refuse(Error::Cancelled));
    }

    /// Queues `job` for `worker`, or for any. `ended` is called once its handle has the result.
    pub(super) fn post<T: Send + 'env>(
        &self,
        worker: Option<usize>,
        job: impl FnOnce(&mut Worker<'_, 'env, S>) -> Result<T> + Send + 'env,
        ended: impl FnOnce() + Send + 'env,
    ) -> Job<T> {
        let handle = Job::new(self.board.id);
        let (slot, group) = (handle.slot.clone(), self.group.clone());
        let body: Body<'env, S> = Box::new(move |post| {
            if slot.start() {
                // A refused job is dropped here, which runs the user's code too.
                slot.end(contain(|| {
                    post.and_then(|post| {
                        post.run(&Scope { board: post.board.clone(), group, env: PhantomData }, job)
                    })
                }));
            }
            ended();
        });
        *lock(&self.group.count) += 1;
        // SAFETY: `'env` is `'static`, or this scope is within `nested`, which does not return
        // or unwind until the membership is dropped; and that is after the body.
        let body = unsafe { std::mem::transmute::<Body<'env, S>, Body<'static, S>>(body) };
        self.board.post(Task { body, membership: Membership(self.group.clone()) }, worker);
        handle
    }
}
