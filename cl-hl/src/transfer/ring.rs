//! Small writes: copied to a bounded ring, and queued without waiting for the device.

use super::block::Block;
use super::{Area, Source};
use crate::order::{Command, Label};
use crate::{Context, Queue, Result};
use std::collections::VecDeque;

/// The largest write that goes through the ring.
const SMALL: usize = 64 << 10;
const BLOCK: usize = 256 << 10;
/// With this many blocks in flight, a write waits for the oldest.
const BLOCKS: usize = 16;
/// Neighbours share no cache line, which the device may be reading.
const ALIGN: usize = 64;

/// One queue's ring. It is freed only after the queue has finished.
#[derive(Default)]
pub struct Ring {
    filling: Option<Block>,
    filled: usize,
    /// Oldest first, each busy until a marker behind its writes.
    in_flight: VecDeque<Block>,
}

impl Queue {
    /// False if the write must take another path.
    #[inline]
    pub(super) fn write_through_ring(&self, area: &Area<'_>, source: &Source<'_>) -> Result<bool> {
        let (bytes, uses) = (area.bytes(), [area.memory.written()]);
        if bytes > SMALL {
            return Ok(false);
        }
        Context::with_memory(|| {
            loop {
                let mut issue = self.issue(&uses)?;
                let ring = issue.state.ring(self.lane());
                let is_idle = self.lane().is_idle();
                if is_idle {
                    // Every earlier write is complete, and the start is still in the cache.
                    ring.filled = 0;
                }
                let Some(block) = ring.filling.as_mut().filter(|_| ring.filled + bytes <= BLOCK)
                else {
                    drop(issue);
                    if self.turn_ring()? {
                        continue;
                    }
                    return Ok(false);
                };
                let start = block.fill_from(ring.filled, source, 0..bytes);
                ring.filled += bytes.next_multiple_of(ALIGN);
                let command = Command { label: Label::Bytes("write", bytes), uses: &uses };
                // SAFETY: these bytes are not reused until a later marker on this queue has ended.
                let write = |queue: &_, events: cl_core::Events<'_>| unsafe {
                    area.write(queue, false, start, area.packed(), events)
                };
                // A write to an idle queue is often waited for, and its own event is the quickest way.
                return if self.schedule().polls() && is_idle {
                    issue.run_marked(command, write).map(|_| true)
                } else {
                    issue.run(command, write).map(|()| true)
                };
            }
        })
    }

    /// Gives the ring an empty block. False if that would take a wait that might never end.
    #[cold]
    fn turn_ring(&self) -> Result<bool> {
        let (schedule, lane) = (self.schedule(), self.lane());
        let mut state = schedule.lock();
        lane.check()?;
        if state.ring(lane).filling.is_some() {
            let mark = state.cover(lane)?;
            mark.flush()?;
            let ring = state.ring(lane);
            ring.in_flight.extend(ring.filling.take().map(|block| block.busy_until(mark)));
        }
        let may_wait = !state.has_unset_user_event();
        let ring = state.ring(lane);
        let full = ring.in_flight.len() >= BLOCKS;
        let free = ring.in_flight.front_mut().is_some_and(Block::is_free);
        if !free && full {
            let oldest = ring.in_flight[0].busy.clone().filter(|_| may_wait);
            drop(state);
            return oldest.map_or(Ok(false), |oldest| schedule.wait(&oldest, None).map(|()| true));
        }
        let reused = if free { ring.in_flight.pop_front() } else { None };
        drop(state);
        let block = reused.map_or_else(|| Block::for_transfers(self, BLOCK), Ok)?;
        let mut state = schedule.lock();
        match state.ring(lane) {
            ring @ Ring { filling: None, .. } => (ring.filling, ring.filled) = (Some(block), 0),
            // Another thread was quicker.
            ring => ring.in_flight.push_front(block),
        }
        Ok(true)
    }
}
