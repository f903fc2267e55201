//! A worker's thread.

use super::Scope;
use super::board::{Board, Progress};
use crate::panics::{contain, shield};
use crate::sync::lock;
use crate::{Context, Device, Error, Queue, Result};
use std::sync::{Arc, mpsc};
use std::time::Instant;

/// What a job is given: its worker's queue and state, and its own scope.
pub struct Worker<'a, 'env, S: 'static> {
    queue: &'a Queue,
    state: &'a mut S,
    scope: &'a Scope<'env, S>,
    index: usize,
}

impl<'a, 'env, S> Worker<'a, 'env, S> {
    /// The worker's queue. The workers of one device share a context.
    pub fn queue(&self) -> &'a Queue {
        self.queue
    }

    /// The worker's device.
    pub fn device(&self) -> &'a Device {
        self.queue.device()
    }

    /// The worker's number within the pool, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The worker's state.
    pub fn state(&self) -> &S {
        self.state
    }

    /// The worker's state, to change or replace.
    pub fn state_mut(&mut self) -> &mut S {
        self.state
    }

    /// The job's scope, to split it into more jobs. It may not wait for them, but can return
    /// their handles.
    pub fn scope(&self) -> &'a Scope<'env, S> {
        self.scope
    }
}

/// A worker between jobs.
pub struct Post<'a, S: 'static> {
    pub board: &'a Arc<Board<S>>,
    index: usize,
    state: S,
    queue: Queue,
    job_failed: bool,
}

impl<'a, S> Post<'a, S> {
    /// `broken` is a context not to use again: a fault can take all of its queues with it.
    fn open(board: &'a Arc<Board<S>>, index: usize, broken: Option<&Context>) -> Result<Self> {
        let (device, shared) = &board.devices[board.device_of[index]];
        let mut shared = lock(shared);
        let queue = match shared.as_ref().filter(|context| Some(*context) != broken) {
            Some(context) => context.queue(device)?,
            None => Queue::on(device)?,
        };
        *shared = Some(queue.context().clone());
        drop(shared);
        let make_state = lock(&board.make_state).clone();
        Ok(Self { board, index, state: contain(|| make_state(&queue))?, queue, job_failed: false })
    }

    pub fn run<'env, T>(
        &mut self,
        scope: &Scope<'env, S>,
        job: impl FnOnce(&mut Worker<'_, 'env, S>) -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        let outcome = contain(|| {
            job(&mut Worker {
                queue: &self.queue,
                state: &mut self.state,
                scope,
                index: self.index,
            })
        });
        let (finished, submitted) = self.board.record(
            self.board.device_of[self.index],
            start.elapsed(),
            outcome.as_ref().err(),
        );
        self.job_failed = outcome.is_err();
        if let Some(listener) = &self.board.on_progress {
            shield(|| listener(Progress { device: self.queue.device(), finished, submitted }));
        }
        outcome
    }

    /// Whether the last job left the queue fit for the next.
    fn is_sound(&mut self) -> bool {
        if std::mem::take(&mut self.job_failed) {
            self.queue.finish()
        } else {
            self.queue.lane().check()
        }
        .is_ok()
    }
}

pub fn serve<S>(board: &Arc<Board<S>>, index: usize, ready: mpsc::Sender<()>) {
    board.id.enter();
    let open = |broken: Option<&Context>| {
        Post::open(board, index, broken)
            .map_err(|cause| board.retire(board.device_of[index], cause))
            .ok()
    };
    let (mut post, mut was_running) = (open(None), false);
    drop(ready);
    // Without a post the device is retired, and there is no next job.
    while let Some(task) = board.next(index, was_running) {
        was_running = true;
        task.run(post.as_mut().ok_or(Error::Cancelled));
        if let Some(broken) = post.take_if(|post| !post.is_sound()) {
            let context = broken.queue.context().clone();
            shield(|| drop(broken));
            post = open(Some(&context));
        }
    }
}
