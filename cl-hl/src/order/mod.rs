//! Keeps the commands on one buffer in the order that they were issued, on whatever queues.
//!
//! A verb describes a [`Command`], and [`Order::submit`] finds what it must wait for and enqueues
//! it. This module knows nothing of buffers, pools or transfers, and its locks are its own.
//!
//! | File | Job |
//! |---|---|
//! | `timeline`, `event` | a queue's numbered commands, and events with their place among them |
//! | `usage` | which commands use an allocation |
//! | `plan` | what a new command must wait for |
//! | `submit`, `blocking` | putting it on its queue |
//! | `reservation`, `handover` | making several commands one step |
//! | `wait`, `settle` | waiting for a command, and finding out whether it succeeded |
//! | `throttle` | making a producer wait when it is too far ahead of the device |
//! | `last_uses` | waiting until memory is no longer in use |
//! | `user_events`, `releases` | the rules that hold while a user event is unset |
//! | `program_hold` | when a dropped program is destroyed |
//! | `lifecycle` | opening and closing timelines |
//!
//! # Locks
//!
//! They are taken in this order. Only under the first does anything wait or release memory.
//!
//! 1. A claim's `offer` covers taking over another thread's transfer.
//! 2. A timeline's `turn` covers one enqueue, so queues do not hold each other up. Failing a user
//!    event takes every turn, in the order in which the timelines were opened.
//! 3. The context's `ledger` covers bookkeeping, and never a call to the driver.
//! 4. The list of threads that wait for claims, the state of [`Releases`], or a timeline's
//!    `in_flight`; and then an event's `waits`.

mod blocking;
mod event;
mod handover;
mod last_uses;
mod lifecycle;
mod plan;
mod program_hold;
mod releases;
mod reservation;
mod settle;
mod submit;
mod throttle;
mod timeline;
mod usage;
mod user_events;
mod wait;

pub use event::TrackedEvent;
pub use handover::{InPlace, Interruption};
pub use program_hold::ProgramHold;
pub use releases::Releases;
pub use reservation::Reservation;
pub use submit::{Command, Label, require_event};
pub use throttle::DROPPED_BYTES;
pub use timeline::{Observer, Timeline, TimelineSettings, TraceEntry};
pub use usage::{LastUses, Mapping, Usage, Use};
pub use wait::{Waiting, poll_interval};

use crate::process::Birth;
use crate::{Error, Result};
use parking_lot::Mutex;
use qcell::{QCellOwner, QCellOwnerID};
use reservation::Claims;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Weak};

/// Tells contexts apart without keeping them alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ContextId(u64);

impl ContextId {
    /// Fails unless `what`, which belongs to `owner`, is of this context.
    #[inline]
    pub fn check_owns(self, owner: Self, what: &'static str) -> Result<()> {
        if self == owner { Ok(()) } else { Err(Error::OtherContext { what }) }
    }
}

/// The order of one context's commands.
pub struct Order {
    pub id: ContextId,
    pub birth: Birth,
    pub releases: Arc<Releases>,
    waiting: Waiting,
    ledger: Mutex<Ledger>,
    /// Makes the cells that the ledger's `key` opens.
    cells: QCellOwnerID,
    open_timelines: AtomicUsize,
    /// The bytes of dropped memory that unfinished checkpoints still hold.
    dropped_bytes: Arc<AtomicUsize>,
}

/// What the context's queues must agree on.
struct Ledger {
    /// Opens every [`Usage`] of the context, so that one lock covers all of a command's memory.
    key: QCellOwner,
    claims: Claims,
    unset_user_events: usize,
    open: Vec<Arc<Timeline>>,
    /// Closed timelines that allocations or events still refer to. They are kept here so that the
    /// last reference, whose drop releases the queue, never goes under a lock.
    closed: Vec<Arc<Timeline>>,
}

static ORDERS: Mutex<Vec<Weak<Order>>> = Mutex::new(Vec::new());

impl Order {
    pub fn new(waiting: Waiting) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let key = QCellOwner::new();
        let order = Arc::new(Self {
            id: ContextId(NEXT.fetch_add(1, Relaxed)),
            birth: Birth::now(),
            releases: Arc::new(Releases::new()),
            waiting,
            cells: key.id(),
            ledger: Mutex::new(Ledger {
                key,
                claims: Claims::default(),
                unset_user_events: 0,
                open: Vec::new(),
                closed: Vec::new(),
            }),
            open_timelines: AtomicUsize::new(0),
            dropped_bytes: Arc::default(),
        });
        let mut orders = ORDERS.lock();
        orders.retain(|order| order.strong_count() > 0);
        orders.push(Arc::downgrade(&order));
        order
    }

    /// The orders of all of this process's contexts.
    #[cfg(unix)]
    pub fn all() -> Vec<Arc<Self>> {
        let mut all: Vec<_> = ORDERS.lock().iter().filter_map(Weak::upgrade).collect();
        all.retain(|order| !order.birth.is_inherited());
        all
    }

    /// The timelines that may have unfinished commands.
    pub fn timelines(&self) -> Vec<Arc<Timeline>> {
        self.ledger.lock().open.clone()
    }

    /// Whether a command on `timeline` could run beside another of this context.
    #[inline]
    pub fn allows_overlap(&self, timeline: &Timeline) -> bool {
        !timeline.in_order || self.open_timelines.load(Relaxed) > 1
    }
}
