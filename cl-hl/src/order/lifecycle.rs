//! Opening and closing timelines.

use super::event::EventSet;
use super::settle::{mark_settled, with_dependencies};
use super::timeline::Progress;
use super::{Order, Timeline, TimelineSettings, TrackedEvent};
use crate::{Device, Result};
use cl_core::CommandQueue;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The timelines of queues that were dropped without a wait. They stay open until their work ends.
static ABANDONED: Mutex<Vec<(Arc<Order>, Arc<Timeline>)>> = Mutex::new(Vec::new());

impl Order {
    pub fn open(
        &self,
        core: CommandQueue,
        device: Device,
        settings: TimelineSettings,
    ) -> Arc<Timeline> {
        close_abandoned();
        let timeline = Arc::new(Timeline::new(core, device, settings));
        self.ledger.lock().open.push(timeline.clone());
        self.open_timelines.fetch_add(1, Relaxed);
        timeline
    }

    /// Finishes the work that was issued through `timeline`, unless the program has given up on it
    /// or it waits for a user event.
    pub fn close(self: &Arc<Self>, timeline: &Arc<Timeline>) {
        if self.birth.is_inherited() {
            return;
        }
        self.open_timelines.fetch_sub(1, Relaxed);
        let last_events = self.last_events(timeline);
        let dependencies = with_dependencies(timeline.events());
        if dependencies.iter().any(|event| event.is_unset_user_event() || event.is_given_up()) {
            return ABANDONED.lock().push((self.clone(), timeline.clone()));
        }
        drop(dependencies);
        self.finish_and_close(timeline, last_events);
    }

    /// Flushed events, newest first, after which the work issued through `timeline` has ended.
    pub fn last_events(&self, timeline: &Arc<Timeline>) -> Result<Vec<TrackedEvent>> {
        timeline.check()?;
        if !timeline.is_adopted && !timeline.is_idle() {
            self.fence(timeline)?;
        }
        let events: Vec<_> = timeline.events().into_iter().rev().collect();
        events.first().map_or(Ok(()), TrackedEvent::flush)?;
        Ok(events)
    }

    /// Whether `timeline` has work that a timed wait ran out on, or that waits for such work.
    #[cfg(unix)]
    pub fn is_given_up(&self, timeline: &Timeline) -> bool {
        with_dependencies(timeline.events()).iter().any(TrackedEvent::is_given_up)
    }

    fn finish_and_close(&self, timeline: &Arc<Timeline>, last_events: Result<Vec<TrackedEvent>>) {
        let waited = last_events
            .and_then(|events| events.iter().try_for_each(|event| self.wait(event, None)));
        match waited.or_else(|_| self.finish_in_driver(timeline)) {
            Ok(()) => timeline.note_ended(timeline.issued()),
            // What the timeline keeps for its commands is then leaked.
            Err(error) => timeline.fail_unfinished(&error),
        }
        // Events refer to their timeline, so it lets go of those that it still has.
        let checkpoints = std::mem::take(&mut timeline.turn.lock().checkpoints);
        let events: EventSet = timeline.events();
        mark_settled(&events);
        drop((checkpoints, events));

        let mut ledger = self.ledger.lock();
        ledger.open.retain(|open| !Arc::ptr_eq(open, timeline));
        // Only a full list is searched, so that a long one costs no more than its length in all.
        let mut unused = Vec::new();
        if ledger.closed.len() == ledger.closed.capacity() {
            unused.extend(ledger.closed.extract_if(.., |closed| Arc::strong_count(closed) == 1));
            let len = ledger.closed.len();
            ledger.closed.reserve(len);
        }
        // If the caller has the last reference, the queue is released when it drops that.
        if Arc::strong_count(timeline) > 1 || self.releases.has_awaited_user_event() {
            ledger.closed.push(timeline.clone());
        }
        drop(ledger);
        self.releases.release(unused);
    }
}

impl TrackedEvent {
    /// Whether it is, or comes before, an unfinished command that the program has given up on.
    fn is_given_up(&self) -> bool {
        let Some(timeline) = &self.timeline else { return false };
        let number = timeline.given_up.load(Relaxed);
        number >= self.number
            && matches!(timeline.progress_of(number), Progress::Awaits(last) if !last.has_ended())
    }
}

/// Whether a timeline's `events` have ended. Where the last stands for the others, only it is asked.
fn have_all_ended(events: &[TrackedEvent]) -> bool {
    let Some(last) = events.last() else { return true };
    let covers_others = || last.covers_earlier && last.seen().error().is_none();
    last.has_ended() && (covers_others() || events.iter().all(TrackedEvent::has_ended))
}

/// Closes the abandoned timelines whose work has ended by now.
fn close_abandoned() {
    let abandoned = std::mem::take(&mut *ABANDONED.lock());
    for (order, timeline) in abandoned {
        if !order.birth.is_inherited() && have_all_ended(&timeline.events()) {
            order.finish_and_close(&timeline, order.last_events(&timeline));
        } else {
            ABANDONED.lock().push((order, timeline));
        }
    }
}
