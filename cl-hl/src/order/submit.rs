//! Putting commands on a queue.

use super::event::{EventSet, EventState, Origin};
use super::plan::{Obstacle, Plan};
use super::timeline::{Progress, Turn};
use super::{Ledger, Order, Reservation, Timeline, TraceEntry, TrackedEvent, Use};
use crate::{Error, Result, process};
use cl_core::{CommandQueue, Events};
use parking_lot::MutexGuard;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::time::Instant;

/// What sort of command it is, and what a trace calls it.
#[derive(Clone, Copy)]
pub enum Label<'a> {
    Marker,
    /// A marker that later commands wait for, even on an out-of-order queue.
    Barrier,
    /// A command that a trace leaves out.
    Untraced,
    Kernel(&'a Arc<str>),
    /// A verb, and the bytes that it moves.
    Bytes(&'static str, usize),
}

impl Label<'_> {
    fn trace_entry(self) -> Option<Box<TraceEntry>> {
        let (name, bytes) = match self {
            Self::Marker | Self::Barrier | Self::Untraced => return None,
            Self::Kernel(name) => (name.clone(), None),
            Self::Bytes(verb, bytes) => (verb.into(), Some(bytes)),
        };
        Some(Box::new(TraceEntry { name, bytes, issued: Instant::now() }))
    }
}

/// All that the order needs to know of a command.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub label: Label<'a>,
    pub uses: &'a [Use<'a>],
    /// Events that it waits for, besides those of the commands on its memory.
    pub after: &'a [TrackedEvent],
    /// Without this, it gets an event only if the order needs one.
    pub wants_event: bool,
}

/// A command whose way is clear, with the locks that keep it so.
pub struct Admitted<'a> {
    pub turn: MutexGuard<'a, Turn>,
    pub ledger: MutexGuard<'a, Ledger>,
}

pub fn require_event(event: Option<cl_core::Event>) -> Result<cl_core::Event> {
    let missing = || cl_core::Error::BadAnswer { call: "a command", reason: "no event".into() };
    Ok(event.ok_or_else(missing)?)
}

impl Order {
    /// Has `enqueue` put `command` on the timeline's queue, after the commands that it depends on.
    /// Gives its event, if it has one. `enqueue` runs under a lock, so it must not block.
    #[inline]
    pub fn submit<E: Into<Error>>(
        &self,
        timeline: &Arc<Timeline>,
        command: &Command<'_>,
        enqueue: impl FnOnce(&CommandQueue, Events<'_>) -> Result<(), E>,
    ) -> Result<Option<TrackedEvent>> {
        let (mut plan, mut reservation) = (Plan::default(), None);
        let Admitted { mut turn, mut ledger } =
            self.admit(timeline, command, &mut plan, &mut reservation)?;
        let number = timeline.issued() + 1;
        for using in command.uses {
            using.usage.history.rw(&mut ledger.key).record(using, timeline, number);
        }
        drop(ledger);
        if plan.needs_event {
            return self.enqueue_with_event(timeline, &mut turn, command, &plan, enqueue).map(Some);
        }
        // A refused command keeps its number, which then stands for the commands before it.
        let outcome = enqueue(&timeline.core, Events::none());
        timeline.issued.store(number, Release);
        outcome.map(|()| None).map_err(Into::into)
    }

    /// Makes the `plan` for `command`, and deals with its obstacles until there is none.
    #[inline]
    pub(super) fn admit<'a>(
        &'a self,
        timeline: &'a Arc<Timeline>,
        command: &Command<'a>,
        plan: &mut Plan,
        reservation: &mut Option<Reservation<'a>>,
    ) -> Result<Admitted<'a>> {
        self.check_owns(command)?;
        let (mut has_checked_waits, mut obstacles) = (false, 0);
        loop {
            let obstacle = match self.try_admit(timeline, command, plan, has_checked_waits) {
                Ok(admitted) => return Ok(admitted),
                Err(obstacle) => obstacle,
            };
            has_checked_waits |= matches!(obstacle, Obstacle::UncheckedWaits);
            // Other threads can go on making new obstacles, unless they are kept off the memory.
            obstacles += 1;
            if reservation.is_none() && (obstacles > 3 || matches!(obstacle, Obstacle::Reserved)) {
                *reservation = Some(self.reserve(command.uses)?);
            }
            self.overcome(obstacle, timeline, &std::mem::take(&mut plan.waits))?;
        }
    }

    #[inline]
    fn check_owns(&self, command: &Command<'_>) -> Result<()> {
        self.check_not_inherited()?;
        self.check_owns_memory(command.uses)?;
        command.after.iter().try_for_each(|event| self.id.check_owns(event.context, "the event"))
    }

    #[inline]
    pub(super) fn check_owns_memory(&self, uses: &[Use<'_>]) -> Result<()> {
        uses.iter()
            .try_for_each(|using| self.id.check_owns(using.usage.context, "the buffer or image"))
    }

    #[inline]
    pub(super) fn check_not_inherited(&self) -> Result<()> {
        match self.birth.is_inherited() {
            true => Err(Error::invalid("a forked child cannot use its parent's OpenCL objects")),
            false => Ok(()),
        }
    }

    #[inline]
    fn try_admit<'a>(
        &'a self,
        timeline: &'a Arc<Timeline>,
        command: &Command<'_>,
        plan: &mut Plan,
        has_checked_waits: bool,
    ) -> Result<Admitted<'a>, Obstacle> {
        let turn = timeline.turn.lock();
        if process::must_stop() {
            return Err(Obstacle::ProcessIsEnding);
        }
        if timeline.is_checkpoint_due(&turn) {
            return Err(Obstacle::CheckpointDue);
        }
        let mut ledger = self.ledger.lock();
        plan.make(&mut ledger, timeline, &turn, command)?;
        let is_ready = |event: &TrackedEvent| {
            has_checked_waits
                && (event.is_on(timeline) || event.is_flushed())
                && (!timeline.device.quirks().cannot_defer || event.seen().has_ended())
        };
        match plan.waits.iter().all(is_ready) {
            true => Ok(Admitted { turn, ledger }),
            false => Err(Obstacle::UncheckedWaits),
        }
    }

    #[cold]
    fn overcome(
        &self,
        obstacle: Obstacle,
        timeline: &Arc<Timeline>,
        waits: &[TrackedEvent],
    ) -> Result<()> {
        match obstacle {
            Obstacle::Refused(error) => return Err(error),
            Obstacle::ProcessIsEnding => process::stop_if_ending(),
            Obstacle::CheckpointDue => self.checkpoint(timeline)?,
            Obstacle::Reserved => {}
            Obstacle::NeedsMarker(other, number) => {
                let mut turn = other.turn.lock();
                if matches!(other.progress_of(number), Progress::NeedsMarker)
                    && other.check().is_ok()
                {
                    self.enqueue_marker(&other, &mut turn, &[])?;
                }
            }
            Obstacle::FailedTimeline(other) => self.drain_failed(&other)?,
            Obstacle::UncheckedWaits => {
                waits.iter().try_for_each(|event| self.make_waitable(event, timeline))?;
            }
        }
        Ok(())
    }

    /// Makes it safe for a command on `timeline` to have `event` in its wait list.
    fn make_waitable(&self, event: &TrackedEvent, timeline: &Arc<Timeline>) -> Result<()> {
        // PoCL 3.1 hangs behind an event that has failed. The next plan sees what is found here.
        if !event.status_may_block() && event.status()?.error().is_some() {
            return self.settle(event);
        }
        // Rusticl hangs behind one that is not flushed.
        if !event.is_on(timeline) {
            event.flush()?;
        }
        if event.chain > timeline.device.quirks().max_chain && !self.awaits_user_event(event) {
            // The next plan leaves out an event that has ended, and reports one that has failed.
            let _ = self.wait(event, None);
        }
        if timeline.device.quirks().cannot_defer {
            if self.awaits_user_event(event) {
                return Err(timeline.device.lacks("commands that wait for an unset user event"));
            }
            self.wait(event, None)?;
            event.note_status(cl_core::ExecutionStatus::COMPLETE);
        }
        Ok(())
    }

    fn enqueue_with_event<E: Into<Error>>(
        &self,
        timeline: &Arc<Timeline>,
        turn: &mut Turn,
        command: &Command<'_>,
        Plan { waits, .. }: &Plan,
        enqueue: impl FnOnce(&CommandQueue, Events<'_>) -> Result<(), E>,
    ) -> Result<TrackedEvent> {
        waits.iter().for_each(|event| self.releases.defer_until_set(event));
        let mut event = None;
        let events = Events::after(waits.iter().map(|event| &event.core)).record(&mut event);
        match enqueue(&timeline.core, events)
            .map_err(Into::into)
            .and_then(|()| require_event(event))
        {
            Ok(event) => Ok(self.add_event(timeline, turn, event, command.label, waits)),
            Err(error) => {
                self.stand_in_for_refused(timeline, turn, waits);
                Err(error)
            }
        }
    }

    /// A command that the driver refused is on record already, in place of those that it was to
    /// wait for. So a marker takes its number, and waits for them.
    #[cold]
    fn stand_in_for_refused(
        &self,
        timeline: &Arc<Timeline>,
        turn: &mut Turn,
        waits: &[TrackedEvent],
    ) {
        if !waits.is_empty() {
            match self.enqueue_marker(timeline, turn, waits) {
                Ok(_) => return,
                Err(error) => timeline.fail_unfinished(&error),
            }
        }
        timeline.issued.fetch_add(1, Release);
    }

    /// A marker after `waits`; with none, after everything on `timeline`.
    pub(super) fn enqueue_marker(
        &self,
        timeline: &Arc<Timeline>,
        turn: &mut Turn,
        waits: &[TrackedEvent],
    ) -> Result<TrackedEvent> {
        let mut event = None;
        let events = Events::after(waits.iter().map(|event| &event.core)).record(&mut event);
        timeline.core.enqueue_marker(events)?;
        Ok(self.add_event(timeline, turn, require_event(event)?, Label::Marker, waits))
    }

    /// Numbers the command that was just enqueued.
    fn add_event(
        &self,
        timeline: &Arc<Timeline>,
        turn: &mut Turn,
        event: cl_core::Event,
        label: Label<'_>,
        waits: &[TrackedEvent],
    ) -> TrackedEvent {
        if timeline.in_order {
            waits.iter().for_each(|event| turn.note_wait(event));
        }
        let mut state = self.next_event_state(timeline, event, label);
        state.covers_earlier =
            timeline.in_order || (state.origin == Origin::Marker && waits.is_empty());
        state.chain = waits.iter().map(|event| event.chain.saturating_add(1)).max().unwrap_or(0);
        *state.waits.get_mut() = EventSet::from(waits);
        if !timeline.in_order {
            if let Progress::Awaits(barrier) = timeline.progress_of(turn.last_barrier) {
                state.waits.get_mut().push(barrier);
            }
            if matches!(label, Label::Barrier) {
                turn.last_barrier = state.number;
            }
        }
        timeline.push(state.into())
    }

    /// The state for the event of `timeline`'s next command. The caller has the turn.
    pub(super) fn next_event_state(
        &self,
        timeline: &Arc<Timeline>,
        event: cl_core::Event,
        label: Label<'_>,
    ) -> EventState {
        let origin = match label {
            Label::Marker | Label::Barrier => Origin::Marker,
            _ => Origin::Command,
        };
        let mut state = EventState::new(event, self.id, origin);
        state.timeline = Some(timeline.clone());
        state.number = timeline.issued() + 1;
        if let Some(observer) = &timeline.observer {
            state.trace_entry = label.trace_entry().inspect(|entry| observer.command_issued(entry));
        }
        state
    }

    /// An event that completes after everything on `timeline`.
    pub fn fence(&self, timeline: &Arc<Timeline>) -> Result<TrackedEvent> {
        self.fence_in_turn(timeline, &mut timeline.turn.lock())
    }

    pub(super) fn fence_in_turn(
        &self,
        timeline: &Arc<Timeline>,
        turn: &mut Turn,
    ) -> Result<TrackedEvent> {
        timeline.check()?;
        match timeline.progress_up_to(timeline.issued()) {
            Progress::Awaits(last) if !timeline.is_shared() && !last.status_may_block() => Ok(last),
            _ => self.enqueue_marker(timeline, turn, &[]),
        }
    }
}

impl Timeline {
    /// Adds the event of the next command. The caller has the turn.
    pub(super) fn push(&self, event: TrackedEvent) -> TrackedEvent {
        let mut in_flight = self.in_flight.lock();
        in_flight.events.push_back(event.clone());
        self.issued.store(event.number, Release);
        event
    }
}
