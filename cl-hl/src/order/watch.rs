//! Finding failures, and passing them on to what depends on them.
//!
//! Drivers disagree on what a command behind a failed one reports, and some call it a success.
//! So a command counts only if its own event and each event that it waited for succeeded.

use super::usage::Waits;
use super::{Label, Mark, State};
use crate::Result;
use crate::trace::{self, Span};
use std::sync::atomic::Ordering::Release;

pub struct Watched {
    mark: Mark,
    waits: Waits,
    span: Option<Span>,
    /// Host memory that the driver uses until the command ends.
    memory: Option<Box<dyn Send>>,
}

impl Drop for Watched {
    fn drop(&mut self) {
        if self.memory.is_some() && !self.mark.has_ended() {
            std::mem::forget(self.memory.take());
        }
    }
}

impl State {
    pub(super) fn watch(&mut self, mark: &Mark, waits: Waits, label: Label<'_>) {
        let Some(lane) = &mark.lane else { return };
        if mark.covers > 0 {
            self.lanes[lane.index].last = Some(mark.clone());
        }
        let span = lane.track.as_ref().and_then(|_| Span::new(label));
        self.watched.push(Watched { mark: mark.clone(), waits, span, memory: None });
        if self.watched.len() > self.sweep_at.max(64) {
            // The command is queued whatever happens here, and the next wait sweeps again.
            let _ = self.sweep();
        }
    }

    /// Keeps `memory` until the command of `mark` has ended, and leaks it if that is never seen.
    /// Dropping `memory` must not take the context's lock.
    pub fn keep_until(&mut self, mark: &Mark, memory: Box<dyn Send>) {
        self.watched.push(Watched {
            mark: mark.clone(),
            waits: Waits::new(),
            span: None,
            memory: Some(memory),
        });
        if self.unset_user_events == 0 {
            let _ = self.sweep();
        }
    }

    /// Asks after every watched command, fails the queues that must, and forgets what has ended.
    pub(super) fn sweep(&mut self) -> Result<()> {
        // Newest first: whatever an ended command depends on is then seen to have ended too.
        let mut ended = smallvec::SmallVec::<[bool; 128]>::with_capacity(self.watched.len());
        for watched in self.watched.iter().rev() {
            ended.push(watched.mark.status()?.has_ended());
            watched.waits.iter().try_for_each(|mark| mark.status().map(drop))?;
        }
        let (mut traced, may_release) = (false, self.unset_user_events == 0);
        self.watched.retain(|Watched { mark, waits, span, memory }| {
            let (Some(lane), Some(ended)) = (&mark.lane, ended.pop()) else { return false };
            match waits.iter().chain([mark]).find_map(Mark::failure) {
                Some(status) => lane.fail(mark.number, status),
                None if ended => _ = lane.complete.fetch_max(mark.covers, Release),
                None => {}
            }
            if let (true, Some(span), Some(track)) = (ended, span, &lane.track) {
                track.add(span, &mark.event);
                traced = true;
            }
            !ended || (memory.is_some() && !may_release)
        });
        self.sweep_at = 2 * self.watched.len();
        if traced {
            trace::flush();
        }
        Ok(())
    }
}
