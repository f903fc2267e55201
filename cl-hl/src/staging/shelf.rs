//! Blocks that transfers borrow and give back.

use super::HostBlock;
use crate::Result;
use crate::order::Timeline;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const SMALL_BLOCK: usize = 256 << 10;
pub const LARGE_BLOCK: usize = 4 << 20;

/// The most blocks of each size in a context.
const MAX_BLOCKS: usize = 16;

/// Blocks of one size that no transfer has at the moment, though a command may still use them.
pub struct Shelf {
    size: usize,
    idle: Mutex<VecDeque<HostBlock>>,
    made: AtomicUsize,
}

impl Shelf {
    pub fn new(size: usize) -> Self {
        Self { size, idle: Mutex::default(), made: AtomicUsize::new(0) }
    }

    /// Up to `count` idle blocks that `timeline` need not wait for another queue to use.
    pub fn lease(&self, timeline: &Arc<Timeline>, count: usize) -> Lease<'_> {
        let mut lease = Lease { blocks: SmallVec::new(), shelf: self };
        let mut busy = Lease { blocks: SmallVec::new(), shelf: self };
        // Each is taken out first, since asking after its command is a call to the driver.
        let next = || self.idle.lock().pop_front();
        while lease.len() < count
            && let Some(mut block) = next()
        {
            let is_ours =
                block.last_use().is_some_and(|event| timeline.in_order && event.is_on(timeline));
            if is_ours || block.is_free() {
                lease.blocks.push(block)
            } else {
                busy.blocks.push(block)
            }
        }
        lease
    }
}

/// The blocks of one transfer. They go back to their shelf when this is dropped.
pub struct Lease<'a> {
    blocks: SmallVec<HostBlock, 4>,
    shelf: &'a Shelf,
}

impl Lease<'_> {
    /// Adds a block that `make` makes of a given size. False if the shelf has made `most`, or it fails.
    pub(super) fn grow(
        &mut self,
        most: usize,
        make: impl FnOnce(usize) -> Result<HostBlock>,
    ) -> bool {
        let Shelf { made, size, .. } = self.shelf;
        if made
            .try_update(Relaxed, Relaxed, |made| (made < most.min(MAX_BLOCKS)).then_some(made + 1))
            .is_err()
        {
            return false;
        }
        let block = make(*size).inspect_err(|_| _ = made.fetch_sub(1, Relaxed));
        block.map(|block| self.blocks.push(block)).is_ok()
    }
}

impl Deref for Lease<'_> {
    type Target = [HostBlock];

    fn deref(&self) -> &[HostBlock] {
        &self.blocks
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut [HostBlock] {
        &mut self.blocks
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if !self.blocks.is_empty() {
            self.shelf.idle.lock().extend(self.blocks.drain(..));
        }
    }
}
