//! Lists of events.

use crate::{Error, Event, Result};
use std::ops::Deref;
use std::time::{Duration, Instant};

/// A list of events that grows. They may be of any queues, and for waiting, of any contexts.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let mut events = cl_hl::EventList::new();
/// for len in 1..100 {
///     events.push(queue.record(|queue| queue.zeros::<u32>(len))?.1);
/// }
/// events.wait()?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct EventList(Vec<Event>);

impl EventList {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `event`.
    pub fn push(&mut self, event: Event) {
        self.0.push(event);
    }

    /// Removes every event.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Removes the events that are complete. Failed ones stay, for a wait to report.
    pub fn prune(&mut self) {
        self.0.retain(|event| event.is_complete() != Ok(true));
    }

    /// Waits for every event, and then reports the first failure.
    ///
    /// # Errors
    /// As [`Event::wait`], for the first event in the list that fails.
    pub fn wait(&self) -> Result<()> {
        self.wait_for_each(Event::wait)
    }

    /// Like [`wait`](Self::wait), but gives [`Error::Timeout`] after `timeout` in all.
    ///
    /// # Errors
    /// As [`Event::wait_timeout`], for the first event in the list that fails or is late.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        let start = Instant::now();
        let outcome =
            self.wait_for_each(|event| event.wait_timeout(timeout.saturating_sub(start.elapsed())));
        outcome.map_err(|error| {
            if matches!(error, Error::Timeout(_)) { Error::Timeout(timeout) } else { error }
        })
    }

    fn wait_for_each(&self, wait: impl Fn(&Event) -> Result<()>) -> Result<()> {
        // Every queue starts before any is waited for.
        self.iter().try_for_each(|event| event.tracked.flush())?;
        // Newest first: on one queue, the first wait then settles all the rest.
        let mut outcome = Ok(());
        self.iter().rev().for_each(|event| outcome = wait(event).and(outcome.clone()));
        outcome
    }
}

impl Deref for EventList {
    type Target = [Event];

    fn deref(&self) -> &[Event] {
        &self.0
    }
}

impl Extend<Event> for EventList {
    fn extend<I: IntoIterator<Item = Event>>(&mut self, events: I) {
        self.0.extend(events);
    }
}

impl FromIterator<Event> for EventList {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        Self(Vec::from_iter(events))
    }
}

impl<'a> IntoIterator for &'a EventList {
    type Item = &'a Event;
    type IntoIter = std::slice::Iter<'a, Event>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
