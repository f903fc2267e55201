//! Host memory and threads for transfers. All of it starts on first need, and goes with its context.

mod block;
mod copy_threads;
mod handshake;
pub mod nontemporal;
pub mod pages;
mod ring;
mod shelf;

pub use block::HostBlock;
pub use ring::{Ring, Room};
pub use shelf::{LARGE_BLOCK, Lease, SMALL_BLOCK};

use crate::order::{Releases, Timeline};
use crate::{Device, Result};
use cl_core::{CommandQueue, MemFlags, QueueProperties};
use copy_threads::CopyThreads;
use pages::HUGE_PAGE;
use parking_lot::Mutex;
use shelf::Shelf;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One more large block may be pinned each time that this much could have used it. Staging so much
/// saves about the time that the pinning takes.
const BYTES_PER_PINNING: usize = 12 << 20;

pub struct Staging {
    /// Whether transfers go through pinned memory. Without this, blocks are on the heap.
    pub is_on: bool,
    /// The most threads that copy for one transfer, the caller's included.
    pub threads: usize,
    /// The start and end of each block that the user has pinned.
    pub user_ranges: Arc<PinnedRanges>,
    small: Shelf,
    large: Shelf,
    stageable_bytes: AtomicUsize,
    copy_threads: Mutex<Option<CopyThreads>>,
    /// Pinning has a queue of its own, so that it never waits for the user's commands.
    pinning_queue: Mutex<Option<CommandQueue>>,
    context: cl_core::Context,
    releases: Arc<Releases>,
}

impl Staging {
    pub fn new(
        context: cl_core::Context,
        releases: Arc<Releases>,
        is_on: bool,
        threads: usize,
    ) -> Self {
        Self {
            is_on,
            threads,
            user_ranges: Arc::default(),
            small: Shelf::new(SMALL_BLOCK),
            large: Shelf::new(LARGE_BLOCK),
            stageable_bytes: AtomicUsize::new(0),
            copy_threads: Mutex::new(None),
            pinning_queue: Mutex::new(None),
            context,
            releases,
        }
    }

    /// A new block of pinned memory. `len` is not zero.
    pub fn pin(&self, device: &Device, len: usize) -> Result<HostBlock> {
        if device.quirks().pins_given_memory && len >= HUGE_PAGE {
            return self.pin_huge_pages(len);
        }
        let mut kept = self.pinning_queue.lock();
        let queue = match &*kept {
            Some(queue) => queue.clone(),
            None => {
                let queue = self
                    .context
                    .create_command_queue(device.as_core(), QueueProperties::empty())?;
                kept.insert(queue).clone()
            }
        };
        drop(kept);
        let mem =
            self.context.create_buffer(MemFlags::READ_WRITE | MemFlags::ALLOC_HOST_PTR, len)?;
        HostBlock::mapped(mem, queue, self.releases.clone(), len)
    }

    /// Pins memory of our own by making a buffer over it. That buffer is never mapped, which on
    /// NVIDIA would wait for every running kernel.
    fn pin_huge_pages(&self, len: usize) -> Result<HostBlock> {
        let mut heap = pages::with_capacity::<u8>(len.saturating_add(HUGE_PAGE))?;
        let skip = heap.as_ptr().align_offset(HUGE_PAGE);
        let start = heap.as_mut_ptr().wrapping_add(skip);
        pages::advise_huge_pages(start, len, true);
        let start = start.expose_provenance();
        let at = |offset| std::ptr::with_exposed_provenance_mut::<u8>(start + offset);
        // SAFETY: the parts are apart, and within the room of `heap`.
        self.fault_in(len, |offset| unsafe { at(offset).write(0) });
        let flags = MemFlags::READ_WRITE | MemFlags::USE_HOST_PTR;
        // SAFETY: the memory has `len` bytes, and no command ever names the buffer. The
        // closure, which calls no driver, frees it once the driver is done with it. If that cannot
        // be arranged, our own `Arc` keeps it until the buffer is gone.
        unsafe {
            let mem = self.context.create_buffer_with_properties(&[], flags, len, at(0).cast())?;
            let heap = Arc::new(heap);
            let kept = heap.clone();
            match mem.set_destructor_callback(move || drop(kept)) {
                Ok(()) => Ok(HostBlock::under(mem, at(0), len, self.releases.clone())),
                Err(error) => {
                    drop((mem, heap));
                    Err(error.into())
                }
            }
        }
    }

    /// Has the threads `touch` each page of `bytes` of new memory, by its offset.
    pub fn fault_in(&self, bytes: usize, touch: impl Fn(usize) + Sync) {
        // Threads that fault on one huge page each clear one of their own, so their parts are long.
        self.share(bytes, HUGE_PAGE, |part| part.step_by(pages::SMALL_PAGE).for_each(&touch));
    }

    /// A new block for transfers, which is pinned if staging is on.
    pub fn new_block(&self, device: &Device, len: usize) -> Result<HostBlock> {
        if self.is_on { self.pin(device, len) } else { HostBlock::on_heap(len) }
    }

    /// Counts `bytes` that a transfer could stage, and gives the number of large blocks that pay by
    /// now. So a short program pins none.
    pub fn blocks_worth_pinning(&self, bytes: usize) -> usize {
        let add = |sum: usize| Some(sum.saturating_add(bytes));
        let before = self.stageable_bytes.try_update(Relaxed, Relaxed, add).unwrap_or(usize::MAX);
        before.saturating_add(bytes) / BYTES_PER_PINNING
    }

    /// Up to `count` blocks for chunks of `bytes`, for commands on `timeline`. Those that are
    /// missing are made, while the context has fewer than `most`; there are fewer if the rest are
    /// busy, or memory is short.
    pub fn lease(
        &self,
        timeline: &Arc<Timeline>,
        bytes: usize,
        count: usize,
        most: usize,
    ) -> Lease<'_> {
        let shelf = if bytes <= SMALL_BLOCK { &self.small } else { &self.large };
        let mut lease = shelf.lease(timeline, count);
        while lease.len() < count && lease.grow(most, |len| self.new_block(&timeline.device, len)) {
        }
        lease
    }

    /// Cuts `0..bytes` into parts of at least `least`, and has the threads `work` on them.
    pub fn share(&self, bytes: usize, least: usize, work: impl Fn(Range<usize>) + Sync) {
        if self.threads == 1 || bytes <= least {
            return work(0..bytes);
        }
        let part = bytes.div_ceil(self.threads).max(least).next_multiple_of(4096);
        let mut threads = self.copy_threads.lock();
        threads
            .get_or_insert_with(|| CopyThreads::start(self.threads - 1))
            .run(bytes.div_ceil(part), &|index| work(index * part..bytes.min((index + 1) * part)));
    }
}

/// Ranges of addresses that are pinned, so that a plain slice is known to be within one.
#[derive(Default)]
pub struct PinnedRanges(Mutex<BTreeMap<usize, usize>>);

impl PinnedRanges {
    pub fn insert(&self, block: &HostBlock) {
        self.0.lock().insert(block.start().addr(), block.start().addr() + block.len());
    }

    pub fn remove(&self, block: &HostBlock) {
        self.0.lock().remove(&block.start().addr());
    }

    pub fn contains(&self, start: *const u8) -> bool {
        let ranges = self.0.lock();
        ranges.range(..=start.addr()).next_back().is_some_and(|(_, &end)| start.addr() < end)
    }
}
