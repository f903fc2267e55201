//! Giving any verb events to wait for, and taking its own.

use crate::order::{Label, TrackedEvent};
use crate::{Event, Queue, Result};
use cl_core::CommandQueue;
use parking_lot::Mutex;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(super) struct Extras {
    wait_list: Vec<TrackedEvent>,
    /// One for each `record` that this handle is within.
    recordings: Vec<Arc<Mutex<Recording>>>,
}

/// What one `record` needs of its commands, however many there are.
#[derive(Default)]
struct Recording {
    first: Option<TrackedEvent>,
    /// Events after which all of the commands have ended.
    last: Vec<TrackedEvent>,
}

impl Recording {
    /// Adds `event`, and gives the events that are no longer needed.
    fn add(&mut self, event: &TrackedEvent, in_order: bool) -> Vec<TrackedEvent> {
        self.first.get_or_insert_with(|| event.clone());
        if in_order && self.last.first().is_some_and(|last| last.number > event.number) {
            return Vec::new();
        }
        // Only a full list is searched, so that a long one costs no more than its length in all.
        let mut unneeded = Vec::new();
        if in_order || self.last.len() == self.last.capacity() {
            unneeded.extend(self.last.extract_if(.., |last| in_order || last.is_settled()));
            self.last.reserve(self.last.len());
        }
        self.last.push(event.clone());
        unneeded
    }
}

/// # Events
impl Queue {
    fn with(&self, change: impl FnOnce(&mut Extras)) -> Self {
        let mut extras = self.extras.as_deref().cloned().unwrap_or_default();
        change(&mut extras);
        Self { shared: self.shared.clone(), extras: Some(Arc::new(extras)) }
    }

    /// A handle to this queue whose commands also wait for `events`: one event, an
    /// [`EventList`](crate::EventList), or any list of references. Commands on the same buffer
    /// need none.
    ///
    /// ```
    /// # let queue = cl_hl::Queue::new()?;
    /// # let (other, a, b) = (queue.sibling()?, queue.zeros::<u8>(4)?, queue.zeros::<u8>(4)?);
    /// let ((), filled) = other.record(|other| other.fill(&a, 1))?;
    /// queue.after(&filled).fill(&b, 2)?;
    /// # Ok::<(), cl_hl::Error>(())
    /// ```
    #[must_use = "only the commands of the returned handle wait"]
    pub fn after<'a>(&self, events: impl IntoIterator<Item = &'a Event>) -> Self {
        self.after_tracked(events.into_iter().map(|event| &event.tracked))
    }

    pub(crate) fn after_tracked<'a>(
        &self,
        events: impl IntoIterator<Item = &'a TrackedEvent>,
    ) -> Self {
        self.with(|extras| extras.wait_list.extend(events.into_iter().cloned()))
    }

    /// Runs `verbs`, and also gives an event that completes with the commands that they issued
    /// through the handle that they are given.
    ///
    /// # Errors
    /// Whatever `verbs` returns.
    pub fn record<R>(&self, verbs: impl FnOnce(&Self) -> Result<R>) -> Result<(R, Event)> {
        let recording = Arc::<Mutex<Recording>>::default();
        let result = verbs(&self.with(|extras| extras.recordings.push(recording.clone())))?;
        let Recording { first, last } = std::mem::take(&mut *recording.lock());
        let event = match &last[..] {
            [] => self.marker()?,
            [only] if !only.status_may_block() => Event::new(self.context(), only.clone()),
            _ => self.after_tracked(&last).submit_marker()?,
        };
        Ok((result, event.starting_with(first)))
    }

    /// An event that completes after everything that is queued so far.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    #[doc(alias = "clEnqueueMarkerWithWaitList")]
    pub fn marker(&self) -> Result<Event> {
        let marker = self.submit_marker()?;
        if self.is_in_order() || self.wait_list().is_empty() {
            return Ok(marker);
        }
        // Out of order, a marker with a wait list waits for that alone.
        self.with(|extras| extras.wait_list.clear()).submit_marker()
    }

    fn submit_marker(&self) -> Result<Event> {
        let marker = self.submit_tracked(Label::Marker, &[], CommandQueue::enqueue_marker)?;
        Ok(Event::new(self.context(), marker))
    }

    /// Makes later commands wait for all earlier ones, as they do anyway on an in-order queue.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    #[doc(alias = "clEnqueueBarrierWithWaitList")]
    pub fn barrier(&self) -> Result<()> {
        self.submit(Label::Barrier, &[], CommandQueue::enqueue_barrier)?;
        if self.is_in_order() || self.wait_list().is_empty() {
            return Ok(());
        }
        // Out of order, a barrier with a wait list waits for that alone.
        self.with(|extras| extras.wait_list.clear()).barrier()
    }

    #[inline]
    pub(crate) fn wait_list(&self) -> &[TrackedEvent] {
        self.extras.as_ref().map_or(&[], |extras| &extras.wait_list)
    }

    #[inline]
    pub(super) fn is_recording(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| !extras.recordings.is_empty())
    }

    /// Whether every verb must be a command, since events or a trace are to show it.
    pub(crate) fn is_observed(&self) -> bool {
        self.extras.is_some() || self.timeline().is_traced()
    }

    pub(super) fn note_recorded(&self, event: &TrackedEvent) {
        for recording in self.extras.iter().flat_map(|extras| &extras.recordings) {
            // They are released after the lock is given up.
            let _unneeded = recording.lock().add(event, self.is_in_order());
        }
    }
}
