//! A queue as the order sees it: commands that are numbered from 1.
//!
//! A timeline knows up to which number its commands are complete, and from which number they count
//! as failed. Most commands have no event, and are known only by their number.

use super::TrackedEvent;
use crate::{Device, Error, Result};
use cl_core::{CommandQueue, Status};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize};
use std::time::Instant;

/// What a trace shows of a command.
#[derive(Clone)]
pub struct TraceEntry {
    pub name: Arc<str>,
    /// The bytes that it moves; `None` for a kernel.
    pub bytes: Option<usize>,
    pub issued: Instant,
}

/// Is told of each of a timeline's commands.
pub trait Observer: Send + Sync {
    /// It runs under a lock, so it must not block. `entry` has the same address when it ends.
    fn command_issued(&self, entry: &TraceEntry);

    fn command_ended(&self, entry: &TraceEntry, event: &cl_core::Event);

    /// Follows each batch of calls to `command_ended`.
    fn flush(&self);
}

pub struct TimelineSettings {
    pub in_order: bool,
    /// The queue is a host application's. Every command of ours then has an event, since a marker
    /// would wait for the application's commands too. Checkpoints and `finish` still do.
    pub is_adopted: bool,
    pub has_times: bool,
    pub observer: Option<Box<dyn Observer>>,
}

pub struct Timeline {
    pub core: CommandQueue,
    pub device: Device,
    pub in_order: bool,
    pub has_times: bool,
    pub(super) id: u64,
    pub(super) is_adopted: bool,
    pub(super) observer: Option<Box<dyn Observer>>,
    pub(super) turn: Mutex<Turn>,
    pub(super) in_flight: Mutex<InFlight>,
    /// The number of the last command. It changes only under `turn`.
    pub(super) issued: AtomicU64,
    /// The bytes of memory that were dropped since the last checkpoint, though commands use them.
    pub(super) dropped_bytes: AtomicUsize,
    /// The last command that the program has stopped waiting for, as when a timed wait ran out.
    pub(super) given_up: AtomicU64,
    /// How many others have the raw queue, and may add commands that we know nothing of.
    sharers: AtomicUsize,
    flushed: AtomicU64,
    /// Commands up to this number have ended, well or not. It changes only under `in_flight`.
    ended: AtomicU64,
    failed_from: AtomicU64,
    failure: AtomicI32,
}

/// What only the thread that is enqueueing needs.
#[derive(Default)]
pub struct Turn {
    /// The value of `issued` at the last checkpoint.
    pub last_checkpoint: u64,
    /// On an out-of-order queue, the number of the last barrier.
    pub last_barrier: u64,
    /// Oldest first: each checkpoint's event, and whether it holds dropped memory.
    pub checkpoints: VecDeque<(TrackedEvent, bool)>,
    /// The ids of some other timelines, each with a number that this one has waited for already.
    pub waited_for: SmallVec<(u64, u64), 4>,
}

#[derive(Default)]
pub struct InFlight {
    /// The events that are not settled, by number.
    pub events: VecDeque<TrackedEvent>,
    /// What must live until the command of each number has ended, by number.
    kept: VecDeque<(u64, Box<dyn Send>)>,
}

impl Drop for InFlight {
    fn drop(&mut self) {
        // The commands were never seen to end, so the driver may still use this memory.
        self.kept.drain(..).for_each(std::mem::forget);
    }
}

/// How to wait for a command of which only the number is known.
pub enum Progress {
    Ended,
    Awaits(TrackedEvent),
    /// Neither it nor a later command has an event, or it is being enqueued just now.
    NeedsMarker,
}

impl Timeline {
    pub(super) fn new(core: CommandQueue, device: Device, settings: TimelineSettings) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            core,
            device,
            in_order: settings.in_order,
            has_times: settings.has_times,
            id: NEXT.fetch_add(1, Relaxed),
            is_adopted: settings.is_adopted,
            observer: settings.observer,
            turn: Mutex::default(),
            in_flight: Mutex::default(),
            issued: AtomicU64::new(0),
            dropped_bytes: AtomicUsize::new(0),
            given_up: AtomicU64::new(0),
            sharers: AtomicUsize::new(settings.is_adopted.into()),
            flushed: AtomicU64::new(0),
            ended: AtomicU64::new(0),
            failed_from: AtomicU64::new(u64::MAX),
            failure: AtomicI32::new(0),
        }
    }

    /// The number of the last command.
    #[inline]
    pub fn issued(&self) -> u64 {
        self.issued.load(Acquire)
    }

    /// Whether a thread may block in the driver for one of its commands.
    #[inline]
    pub(super) fn allows_blocking(&self) -> bool {
        self.in_order || !self.device.quirks().tangles_unordered_waits
    }

    pub fn is_traced(&self) -> bool {
        self.observer.is_some()
    }

    /// Notes that others have the raw queue.
    pub fn share(&self) {
        self.sharers.fetch_add(1, Relaxed);
    }

    /// Undoes a call to [`share`](Self::share). A command of ours has to follow the others' last.
    pub fn unshare(&self) {
        self.sharers.fetch_sub(1, Relaxed);
    }

    /// Whether no thread is enqueueing, or is done with that within `limit`.
    #[cfg(unix)]
    pub fn is_between_commands(&self, limit: std::time::Duration) -> bool {
        self.turn.try_lock_for(limit).is_some()
    }

    pub(super) fn is_shared(&self) -> bool {
        self.sharers.load(Relaxed) > 0
    }

    /// Whether the commands up to `number` are known to have ended.
    #[inline]
    pub fn has_ended(&self, number: u64) -> bool {
        self.ended.load(Acquire) >= number
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.has_ended(self.issued()) && !self.is_shared()
    }

    /// Notes that the commands up to `number` have ended, and drops what was kept for them.
    pub(super) fn note_ended(&self, number: u64) {
        let mut in_flight = self.in_flight.lock();
        self.ended.fetch_max(number, Release);
        let count = in_flight.kept.partition_point(|(until, _)| *until <= number);
        let unused: Vec<_> = in_flight.kept.drain(..count).collect();
        drop(in_flight);
        drop(unused);
    }

    /// Keeps `memory` until the commands issued so far have ended, and leaks it if that is never
    /// seen. Its `bytes` count against the budget for dropped memory.
    pub fn keep_until_ended(&self, memory: impl Send + 'static, bytes: usize) {
        let mut in_flight = self.in_flight.lock();
        let issued = self.issued();
        if !self.has_ended(issued) {
            in_flight.kept.push_back((issued, Box::new(memory)));
            self.dropped_bytes.fetch_add(bytes, Relaxed);
        }
    }

    /// How to wait for command `number` alone.
    pub(super) fn progress_of(&self, number: u64) -> Progress {
        if self.in_order || self.has_ended(number) || self.issued() < number {
            return self.progress_up_to(number);
        }
        // Out of order, every command has an event until it is settled.
        let events = &self.in_flight.lock().events;
        let found = events.binary_search_by_key(&number, |event| event.number);
        found.map_or(Progress::Ended, |index| Progress::Awaits(events[index].clone()))
    }

    /// How to wait for all the commands up to `number`.
    pub(super) fn progress_up_to(&self, number: u64) -> Progress {
        let events = &self.in_flight.lock().events;
        if self.has_ended(number) {
            return Progress::Ended;
        }
        let first = events.partition_point(|event| event.number < number);
        let covering = events.range(first..).find(|event| event.covers_earlier);
        covering.cloned().map_or(Progress::NeedsMarker, Progress::Awaits)
    }

    /// Fails if a command has been seen to fail.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.check_up_to(u64::MAX - 1)
    }

    #[inline]
    pub(super) fn check_up_to(&self, number: u64) -> Result<()> {
        self.failure_up_to(number).map_or(Ok(()), |status| Err(Error::command_failed(status)))
    }

    #[inline]
    pub(super) fn failure_up_to(&self, number: u64) -> Option<Status> {
        (self.failed_from.load(Acquire) <= number).then(|| Status(self.failure.load(Relaxed)))
    }

    /// Makes the commands from `number` on count as failed: the specification leaves a queue's
    /// state open after a failure.
    pub(super) fn fail(&self, number: u64, status: Status) {
        if number < self.failed_from.load(Relaxed) {
            self.failure.store(status.0, Relaxed);
            self.failed_from.fetch_min(number, Release);
        }
    }

    /// Makes the commands that were not seen to end count as failed.
    pub(super) fn fail_unfinished(&self, cause: &Error) {
        let status = cause.status().unwrap_or(Status(cl_core::sys::CL_OUT_OF_RESOURCES));
        self.fail(self.ended.load(Acquire) + 1, status);
    }

    pub(super) fn is_flushed(&self, number: u64) -> bool {
        self.flushed.load(Acquire) >= number
    }

    pub fn flush(&self) -> Result<()> {
        let issued = self.issued();
        self.core.flush()?;
        self.flushed.fetch_max(issued, Release);
        Ok(())
    }
}
