//! Jobs over any devices of any platforms. An idle worker takes the next job, so fast devices do
//! more, and uneven jobs even out.
//!
//! ```
//! use cl_hl::{Device, DevicePool};
//!
//! // Each worker makes its state once: here, a kernel.
//! let pool = DevicePool::new(&Device::filter().all()?, |queue| {
//!     queue.build("kernel void square(global int *x) { x[0] *= x[0]; }")?.kernel("square")
//! })?;
//! let squares = pool.map(1..=4, |worker, number| {
//!     let x = worker.queue().upload(&[number])?;
//!     // SAFETY: one work-item touches the one element.
//!     unsafe { worker.queue().launch(worker.state(), 1, (&x,))? };
//!     Ok(worker.queue().download(&x)?[0])
//! });
//! assert_eq!(squares.collect::<Result<Vec<i32>, _>>()?, [1, 4, 9, 16]);
//! # Ok::<(), cl_hl::Error>(())
//! ```

mod job;
mod job_queue;
mod map;
mod scope;
mod task;
mod worker_state;
mod worker_thread;

pub use job::Job;
pub use job_queue::{DeviceStats, Progress};
pub use map::{Map, MapUnordered};
pub use scope::{Scope, Worker};

use crate::{Device, Error, Queue, Result};
use job_queue::{JobQueue, Listener};
use std::fmt;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use worker_state::MakeState;

/// Workers on a set of devices, each with a thread, a queue and a state `S` of its own.
///
/// It derefs to a [`Scope`], which has the verbs. Dropping it waits for every job, unless the
/// program has given up on one after [`Job::wait_timeout`].
///
/// A job's error or panic reaches only its caller; [`Error::other`] wraps an error of your own
/// type. If the job leaves the worker's queue failed, the
/// worker gets a new queue and state. A device is retired when they cannot be made, or when three
/// of its jobs in a row end in a driver's error while another device is left.
pub struct DevicePool<S: 'static> {
    scope: Scope<'static, S>,
    threads: Vec<JoinHandle<()>>,
    /// The process that has the threads. A forked child does not.
    process: u32,
}

/// Settings for a new [`DevicePool`].
#[must_use]
pub struct Builder {
    devices: Vec<(Device, usize)>,
    on_progress: Option<Listener>,
}

impl Builder {
    /// Settings for a pool with one worker on each of `devices`.
    pub fn new(devices: &[Device]) -> Self {
        Self {
            devices: devices.iter().map(|device| (device.clone(), 1)).collect(),
            on_progress: None,
        }
    }

    /// The number of workers for each device. With two, one can transfer while the other computes.
    pub fn workers(mut self, count: impl Fn(&Device) -> usize) -> Self {
        self.devices.iter_mut().for_each(|(device, workers)| *workers = count(device));
        self
    }

    /// Calls `listener` after each job, on its worker's thread, before its caller gets the result.
    pub fn on_progress(self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Box::new(listener)), ..self }
    }

    /// Starts the workers, each of which makes its state with `make_state`, and waits for that.
    /// A device on which it fails starts retired.
    ///
    /// # Errors
    /// The first device's error from [`Queue::on`] or `make_state`, if every device has one.
    /// [`Error::Invalid`] if there is no worker, and [`Error::System`] if a thread cannot start.
    pub fn build<S: 'static>(
        mut self,
        make_state: impl Fn(&Queue) -> Result<S> + Send + Sync + 'static,
    ) -> Result<DevicePool<S>> {
        self.devices.retain(|(_, workers)| *workers > 0);
        let jobs = Arc::new(JobQueue::new(&self.devices, self.on_progress));
        let make_state: MakeState<S> = Arc::new(make_state);
        let mut pool = DevicePool {
            scope: Scope::new(jobs.clone()),
            threads: Vec::new(),
            process: std::process::id(),
        };
        let (ready, readiness) = mpsc::channel::<()>();
        for index in 0..jobs.workers() {
            let (jobs, make_state, ready) = (jobs.clone(), make_state.clone(), ready.clone());
            let thread = thread::Builder::new()
                .name("cl-hl worker".into())
                .spawn(move || worker_thread::serve(&jobs, index, make_state, ready));
            pool.threads.push(thread.map_err(|error| Error::system("start a thread", error))?);
        }
        drop(ready);
        // This ends when each worker has dropped its sender.
        let _ = readiness.recv();
        match pool.stats().into_iter().map(|stats| stats.retired).collect::<Option<Vec<_>>>() {
            Some(causes) => Err(causes
                .into_iter()
                .next()
                .unwrap_or_else(|| Error::invalid("a pool needs a device with a worker"))),
            None => Ok(pool),
        }
    }
}

impl<S: 'static> DevicePool<S> {
    /// A pool with one worker on each of `devices`. [`Builder`] has the options.
    ///
    /// # Errors
    /// As [`Builder::build`].
    pub fn new(
        devices: &[Device],
        make_state: impl Fn(&Queue) -> Result<S> + Send + Sync + 'static,
    ) -> Result<Self> {
        Builder::new(devices).build(make_state)
    }

    /// Runs `body` with a scope whose jobs may borrow from the caller, and then waits for those
    /// jobs and for all that they split into.
    ///
    /// # Errors
    /// Whatever `body` returns, and [`Error::Deadlock`] within a job of this pool.
    pub fn scope<'env, R>(&self, body: impl FnOnce(&Scope<'env, S>) -> Result<R>) -> Result<R> {
        self.scope.nested(body)
    }

    /// Has each worker make a new state with `make_state` before its next job, and waits for that.
    /// A worker on which it fails keeps its old state.
    ///
    /// # Errors
    /// The first error from `make_state`, or as [`Job::wait`].
    pub fn replace_state(
        &self,
        make_state: impl Fn(&Queue) -> Result<S> + Send + Sync + 'static,
    ) -> Result<()> {
        self.scope.jobs.check_not_worker()?;
        let make_state: MakeState<S> = Arc::new(make_state);
        let replacements =
            self.on_every_worker(move |worker| worker.replace_state(make_state.clone()));
        replacements.into_iter().map(Job::wait).fold(Ok(()), Result::and)
    }

    /// What each device has done.
    pub fn stats(&self) -> Vec<DeviceStats> {
        self.scope.jobs.stats()
    }
}

impl<S> Deref for DevicePool<S> {
    type Target = Scope<'static, S>;

    fn deref(&self) -> &Scope<'static, S> {
        &self.scope
    }
}

impl<S> Drop for DevicePool<S> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            return std::mem::forget(std::mem::take(&mut self.threads));
        }
        self.scope.jobs.close();
        // A job can own the pool's last handle, and cannot wait for itself.
        if self.scope.jobs.check_not_worker().is_ok() && !self.scope.jobs.gave_up.load(Relaxed) {
            self.threads.drain(..).for_each(|thread| drop(thread.join()));
        }
    }
}

impl<S> fmt::Debug for DevicePool<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DevicePool").field(&self.stats()).finish()
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("devices", &self.devices).finish_non_exhaustive()
    }
}
