//! Giving any verb events to wait for, and taking its own.

use crate::order::{Command, Label, Mark};
use crate::sync::lock;
use crate::{Event, Queue, Result};
use std::sync::{Arc, Mutex};

#[derive(Clone, Default)]
pub(super) struct Extras {
    wait_list: Vec<Event>,
    /// One list for each `record` that this handle is within.
    recorders: Vec<Arc<Mutex<Vec<Mark>>>>,
}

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
        self.with(|extras| extras.wait_list.extend(events.into_iter().cloned()))
    }

    /// Runs `verbs`, and also gives an event that completes with the commands that they issued
    /// through the handle that they are given.
    pub fn record<R>(&self, verbs: impl FnOnce(&Self) -> Result<R>) -> Result<(R, Event)> {
        let recorder = Arc::default();
        let result = verbs(&self.with(|extras| extras.recorders.push(Arc::clone(&recorder))))?;
        let marks: Vec<Mark> = std::mem::take(&mut *lock(&recorder));
        let event = |mark: &Mark| Event::new(self.context(), mark.clone());
        let last = match &marks[..] {
            [] => self.marker()?,
            [only] => event(only),
            [.., last] if self.is_in_order() => event(last),
            _ => {
                self.after(&marks.iter().map(event).collect::<Vec<_>>()).marker_after_wait_list()?
            }
        };
        Ok((result, last.starting_with(marks.into_iter().next())))
    }

    /// An event that completes after everything that is queued so far.
    #[doc(alias = "clEnqueueMarkerWithWaitList")]
    pub fn marker(&self) -> Result<Event> {
        if !self.wait_list().is_empty() || self.is_recording() {
            // With a wait list, a marker waits for that alone.
            self.marker_after_wait_list()?;
        }
        let mut issue = self.issue(&[])?;
        self.lane().check()?;
        Ok(Event::new(self.context(), issue.state.cover(self.lane())?))
    }

    fn marker_after_wait_list(&self) -> Result<Event> {
        let mark =
            self.submit_marked(Label::None, &[], |queue, events| queue.enqueue_marker(events))?;
        Ok(Event::new(self.context(), mark))
    }

    /// Makes later commands wait for all earlier ones, as they do anyway on an in-order queue.
    #[doc(alias = "clEnqueueBarrierWithWaitList")]
    pub fn barrier(&self) -> Result<()> {
        let command = Command { label: Label::None, uses: &[] };
        let mut issue = self.issue(&[])?;
        issue.run(command, |queue, events| queue.enqueue_barrier(events))?;
        // With a wait list, a barrier waits for that alone.
        if !self.wait_list().is_empty() && !self.is_in_order() {
            self.lane().core.enqueue_barrier(cl_core::Events::none())?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn wait_list(&self) -> &[Event] {
        self.extras.as_ref().map_or(&[], |extras| &extras.wait_list)
    }

    #[inline]
    pub(crate) fn is_recording(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| !extras.recorders.is_empty())
    }

    /// Whether every verb must be a command, since events or a trace are to show it.
    pub(crate) fn is_observed(&self) -> bool {
        self.extras.is_some() || self.lane().track.is_some()
    }

    pub(crate) fn note_recorded(&self, mark: &Mark) {
        // A handle that escaped from its `record` is alone with the list, and need not fill it.
        let recorders = self.extras.iter().flat_map(|extras| &extras.recorders);
        recorders
            .filter(|list| Arc::strong_count(list) > 1)
            .for_each(|list| lock(list).push(mark.clone()));
    }
}
