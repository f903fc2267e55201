//! Keeps the commands on one buffer in the order that they were issued, on whatever queues.
//!
//! One mutex per context covers setting arguments, enqueueing and recording. It is never held
//! across a wait, and no user code runs under it.
//!
//! | File | Job |
//! |---|---|
//! | `lane` | a queue as the ordering sees it, and events with their place on it |
//! | `usage` | what each allocation's next command must wait for |
//! | `issue` | putting commands on a queue |
//! | `hold` | keeping other threads off an allocation during a transfer in several steps |
//! | `watch` | finding failures, and passing them on to what depends on them |
//! | `wait` | blocking until a command has ended |

mod hold;
mod issue;
mod lane;
mod usage;
mod wait;
mod watch;

pub use hold::Hold;
pub use issue::{Command, Issue, Label};
pub use lane::{Lane, Mark};
pub use usage::{Slot, Use};
pub use wait::poll_interval;

use crate::context::Settings;
use crate::memory::Pool;
use crate::{Result, Waiting, sync};
use cl_core::Mem;
use lane::LaneState;
use slab::Slab;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};
use usage::Usage;
use watch::Watched;

pub struct Schedule {
    state: Mutex<State>,
    /// Signalled when a [`Hold`] ends.
    released: Condvar,
    waiting: Waiting,
}

pub struct State {
    lanes: Slab<LaneState>,
    usages: Slab<Usage>,
    /// Commands with an event that has not been seen to end, in the order of issue.
    watched: Vec<Watched>,
    sweep_at: usize,
    /// The number of the last command on any queue.
    issued: u64,
    unset_user_events: usize,
    /// The specification forbids releasing memory while a user event is unset.
    unreleased: Vec<Mem>,
    /// Dropped queues that allocations or events still refer to, and those kept for that same rule.
    closed: Vec<Weak<Lane>>,
    kept: Vec<Arc<Lane>>,
    /// Holds that last until the device has made progress.
    waiting_holds: usize,
    /// Threads that wait for a hold to end.
    sleepers: usize,
    /// A queue was dropped without word that its commands had ended.
    has_lost_commands: bool,
    pub pool: Pool,
}

impl Schedule {
    pub fn new(settings: &Settings) -> Self {
        let state = State {
            lanes: Slab::new(),
            usages: Slab::new(),
            watched: Vec::new(),
            sweep_at: 0,
            issued: 0,
            unset_user_events: 0,
            unreleased: Vec::new(),
            closed: Vec::new(),
            kept: Vec::new(),
            waiting_holds: 0,
            sleepers: 0,
            has_lost_commands: false,
            pool: Pool::new(settings.pool_cap),
        };
        Self { state: Mutex::new(state), released: Condvar::new(), waiting: settings.waiting }
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        sync::lock(&self.state)
    }

    /// Releases `mems` after giving up the lock, since a release can block; or later, if a user
    /// event is unset.
    pub fn release(mut state: MutexGuard<'_, State>, mems: impl IntoIterator<Item = Mem>) {
        if state.unset_user_events > 0 {
            state.unreleased.extend(mems);
        } else {
            drop(state);
            mems.into_iter().for_each(drop);
        }
    }

    pub fn trim(&self) {
        let mut state = self.lock();
        let idle = state.evict(0);
        Self::release(state, idle);
    }

    /// Notes a new user event. From now on every queue tracks, so what went before is fenced off:
    /// a later marker could sit behind a command that waits for the event.
    pub fn user_event_made(&self) -> Result<()> {
        let mut state = self.lock();
        while state.waiting_holds > 0 {
            state = self.sleep(state);
        }
        if state.unset_user_events == 0 {
            for lane in state.live_lanes() {
                if lane.in_order && !lane.is_idle() && lane.check().is_ok() {
                    state.lanes[lane.index].fence = Some(state.cover(&lane)?);
                }
            }
            state.kept = state.closed.iter().filter_map(Weak::upgrade).collect();
        }
        state.unset_user_events += 1;
        Ok(())
    }

    /// Runs `set` under the lock, so that no command is queued behind an event that has failed.
    pub fn user_event_set(&self, set: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut state = self.lock();
        set()?;
        state.unset_user_events -= 1;
        let swept = state.sweep();
        let _kept = (state.unset_user_events == 0).then(|| std::mem::take(&mut state.kept));
        let unreleased = std::mem::take(&mut state.unreleased);
        Self::release(state, unreleased);
        swept
    }
}

impl State {
    fn live_lanes(&self) -> Vec<Arc<Lane>> {
        self.lanes.iter().map(|(_, state)| state.lane.clone()).collect()
    }

    /// Whether a wait for the device might last until this very thread sets an event.
    pub fn has_unset_user_event(&self) -> bool {
        self.unset_user_events > 0
    }
}
