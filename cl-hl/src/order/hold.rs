//! Keeps other threads off an allocation while one thread works on it outside the lock.

use super::{Schedule, Slot, State, Use};
use crate::{Queue, Result, sync};
use smallvec::SmallVec;
use std::sync::MutexGuard;
use std::thread::{self, ThreadId};

#[derive(Clone, Copy)]
pub struct Holder {
    thread: ThreadId,
    writes: bool,
}

/// While this lives, other threads' commands that conflict with `uses` wait. So a transfer in
/// several steps, or in a blocking call, takes effect as one command.
pub struct Hold<'a> {
    schedule: &'a Schedule,
    uses: &'a [Use<'a>],
    /// Those that this thread did not hold already.
    taken: SmallVec<[Slot; 2]>,
    waits_for_device: bool,
}

impl State {
    #[inline]
    pub(super) fn is_held_against(&self, using: Use<'_>) -> bool {
        let conflicts = |holder: Holder| {
            (holder.writes || using.writes) && holder.thread != thread::current().id()
        };
        self.usages[using.memory.slot.0].holder.is_some_and(conflicts)
    }
}

impl Schedule {
    /// Gives up the lock until some hold ends.
    #[cold]
    pub(super) fn sleep<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.sleepers += 1;
        state = sync::wait(&self.released, state, None);
        state.sleepers -= 1;
        state
    }
}

impl Queue {
    /// A hold for work that `waits_for_device`, or does not. The first kind is refused while a
    /// user event is unset: the thread that is to set it might be kept waiting for ever.
    pub(crate) fn hold<'a>(
        &'a self,
        uses: &'a [Use<'a>],
        waits_for_device: bool,
    ) -> Result<Option<Hold<'a>>> {
        let (schedule, thread) = (self.schedule(), thread::current().id());
        let mut state = self.issue(uses)?.state;
        let holder = |state: &State, using: &Use<'_>| state.usages[using.memory.slot.0].holder;
        while uses
            .iter()
            .any(|using| holder(&state, using).is_some_and(|holder| holder.thread != thread))
        {
            state = schedule.sleep(state);
        }
        if waits_for_device && state.unset_user_events > 0 {
            return Ok(None);
        }
        state.waiting_holds += usize::from(waits_for_device);
        let mut taken = SmallVec::new();
        for using in uses {
            if holder(&state, using).is_none() {
                state.usages[using.memory.slot.0].holder = Some(Holder {
                    thread,
                    writes: uses
                        .iter()
                        .any(|other| other.writes && other.memory.slot == using.memory.slot),
                });
                taken.push(using.memory.slot);
            }
        }
        Ok(Some(Hold { schedule, uses, taken, waits_for_device }))
    }

    /// Runs `verbs` with no other thread's command on `uses` between them; unless a user event is
    /// unset, when nothing may be held.
    pub(crate) fn as_one(
        &self,
        uses: &[Use<'_>],
        verbs: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let _hold = self.hold(uses, true)?;
        verbs()
    }
}

impl<'a> Hold<'a> {
    pub fn uses(&self) -> &'a [Use<'a>] {
        self.uses
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut state = self.schedule.lock();
        state.waiting_holds -= usize::from(self.waits_for_device);
        self.taken.iter().for_each(|slot| state.usages[slot.0].holder = None);
        if state.sleepers > 0 {
            self.schedule.released.notify_all();
        }
    }
}
