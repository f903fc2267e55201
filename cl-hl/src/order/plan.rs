//! What a new command must wait for. This is bookkeeping only, under the ledger's lock.

use super::event::EventSet;
use super::timeline::{Progress, Turn};
use super::usage::{Access, History};
use super::{Command, Label, Ledger, Timeline, TrackedEvent, Use};
use crate::Error;
use std::sync::Arc;

/// Why a command cannot be enqueued yet. Each is dealt with outside the locks, before another try.
pub enum Obstacle {
    /// It never can.
    Refused(Error),
    ProcessIsEnding,
    /// The queue has run far enough for a checkpoint.
    CheckpointDue,
    /// Another thread is in the middle of a step on its memory.
    Reserved,
    /// It must wait for this timeline's command of this number, which has no event to wait for.
    NeedsMarker(Arc<Timeline>, u64),
    /// It must wait for a command of this timeline, which has failed, and so takes no marker.
    FailedTimeline(Arc<Timeline>),
    /// The driver must first be asked about the events in the plan's `waits`.
    UncheckedWaits,
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

#[derive(Default)]
pub struct Plan {
    pub waits: EventSet,
    pub needs_event: bool,
}

impl Plan {
    /// Fills in the plan for `command` on `timeline`.
    #[inline]
    pub fn make(
        &mut self,
        ledger: &mut Ledger,
        timeline: &Arc<Timeline>,
        turn: &Turn,
        command: &Command<'_>,
    ) -> Result<(), Obstacle> {
        timeline.check()?;
        if ledger.claims.keeps_out(command.uses) {
            return Err(Obstacle::Reserved);
        }
        // A marker that was added later could sit behind a command that waits for a user event.
        self.needs_event = command.wants_event
            || !timeline.in_order
            || timeline.is_adopted
            || timeline.is_traced()
            || ledger.unset_user_events > 0;
        for event in command.after {
            // A failure is noted before its event is settled, so the two are read the other way round.
            let is_settled = event.is_settled();
            event.check()?;
            // Out of order, a marker whose wait list became empty would wait for everything.
            if !timeline.in_order || !(is_settled || event.is_on(timeline)) {
                self.add_wait(event.clone());
            }
        }
        for using in command.uses {
            let history = using.usage.history.rw(&mut ledger.key);
            history.check_not_mapped(using.writes)?;
            if !using.is_whole() || !history.precedes(timeline) {
                self.add_waits_for(history, using, timeline, turn)?;
            }
            self.needs_event |= history.events_left > 0;
        }
        // PoCL makes a command wait only for the newest barrier, and a barrier only for its wait
        // list. So that list gets the barrier before, which on other drivers changes nothing.
        if !timeline.in_order
            && matches!(command.label, Label::Barrier)
            && !self.waits.is_empty()
            && let Progress::Awaits(barrier) = timeline.progress_of(turn.last_barrier)
        {
            self.add_wait(barrier);
        }
        self.needs_event |= !self.waits.is_empty();
        Ok(())
    }

    fn add_wait(&mut self, event: TrackedEvent) {
        // Only the last few are searched, so that a long list costs no more than its length.
        if self.waits.iter().rev().take(8).all(|listed| listed.address() != event.address()) {
            self.waits.push(event);
        }
    }

    fn add_waits_for(
        &mut self,
        history: &mut History,
        using: &Use<'_>,
        timeline: &Arc<Timeline>,
        turn: &Turn,
    ) -> Result<(), Obstacle> {
        if !using.is_whole() {
            let is_first = history.events_left == 0;
            history.expect_other_queues();
            // Queues with other sub-buffers must be able to wait for what came before this command
            // without waiting for the command itself.
            if is_first && timeline.in_order {
                return Err(Obstacle::NeedsMarker(timeline.clone(), timeline.issued()));
            }
        }
        let reads = if using.writes { &history.reads[..] } else { &[] };
        let accesses = history.writes.iter().map(|write| (write, true));
        let accesses = accesses.chain(reads.iter().map(|read| (read, false)));
        let mut has_met = false;
        let outcome = accesses
            .filter(|(access, _)| access.overlaps(using, timeline) && !access.precedes(timeline))
            .try_for_each(|(access, is_write)| {
                let is_waited_for = turn.has_waited_for(access);
                has_met |= !is_waited_for;
                self.add_wait_for(access, is_write, is_waited_for)
            });
        if has_met {
            history.expect_other_queues();
        }
        history.writes.retain(|write| !write.has_succeeded());
        outcome
    }

    fn add_wait_for(
        &mut self,
        access: &Access,
        is_write: bool,
        is_waited_for: bool,
    ) -> Result<(), Obstacle> {
        let Access { timeline, number, .. } = access;
        let progress = if is_waited_for { Progress::Ended } else { timeline.progress_of(*number) };
        // A failed command spoils what it writes, but not what it only reads.
        if is_write {
            timeline.check_up_to(*number)?;
        }
        match progress {
            Progress::Ended => {}
            Progress::Awaits(event) if event.failure().is_none() => self.add_wait(event),
            _ if timeline.check().is_err() => {
                return Err(Obstacle::FailedTimeline(timeline.clone()));
            }
            Progress::Awaits(event) => event.check()?,
            Progress::NeedsMarker => return Err(Obstacle::NeedsMarker(timeline.clone(), *number)),
        }
        Ok(())
    }
}

impl Turn {
    fn has_waited_for(&self, access: &Access) -> bool {
        let covers =
            |&(id, number): &(u64, u64)| id == access.timeline.id && number >= access.number;
        self.waited_for.iter().any(covers)
    }

    /// Notes that an in-order timeline waits for `event`, so that its later commands need not.
    pub fn note_wait(&mut self, event: &TrackedEvent) {
        /// Forgetting a timeline costs only a needless wait.
        const MOST: usize = 8;
        let Some(other) = event.timeline.as_ref().filter(|_| event.covers_earlier) else { return };
        self.waited_for.retain(|(id, _)| *id != other.id);
        self.waited_for.truncate(MOST - 1);
        self.waited_for.insert(0, (other.id, event.number));
    }
}
