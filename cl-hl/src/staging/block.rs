//! Host memory of our own, which a driver may use after the call that gave it has returned.

use super::{nontemporal, pages};
use crate::order::{Releases, TrackedEvent};
use crate::{Error, Result};
use cl_core::{CommandQueue, Events, MapFlags, Mem};
use std::sync::Arc;

pub struct HostBlock {
    start: *mut u8,
    len: usize,
    /// `None` only while it is dropped.
    backing: Option<Backing>,
    /// The last command that uses it. The memory outlives that, even if the block is dropped.
    last_use: Option<TrackedEvent>,
}

// SAFETY: it owns its memory, like a `Vec<u8>`.
unsafe impl Send for HostBlock {}
// SAFETY: a shared reference reaches the memory only through `unsafe` code.
unsafe impl Sync for HostBlock {}

enum Backing {
    Heap(#[expect(dead_code, reason = "it owns the memory")] Vec<u8>),
    /// The driver's objects that keep it pinned.
    Pinned(Option<Box<dyn Send>>, Arc<Releases>),
}

impl Drop for Backing {
    fn drop(&mut self) {
        if let Self::Pinned(buffer, releases) = self {
            releases.release(buffer.take());
        }
    }
}

/// A buffer in host memory that stays mapped: OpenCL's way to pin.
struct MappedBuffer {
    mem: Mem,
    queue: CommandQueue,
    address: usize,
}

impl Drop for MappedBuffer {
    fn drop(&mut self) {
        let start = std::ptr::with_exposed_provenance_mut(self.address);
        // SAFETY: this is the buffer's one mapping, and nothing uses it any more.
        let _ = unsafe { self.queue.enqueue_unmap_mem_object(&self.mem, start, Events::none()) };
        // The queue has only maps and unmaps.
        let _ = self.queue.finish();
    }
}

impl HostBlock {
    pub fn on_heap(len: usize) -> Result<Self> {
        let mut heap = pages::with_capacity(len)?;
        let start = heap.as_mut_ptr();
        Ok(Self { start, len, backing: Some(Backing::Heap(heap)), last_use: None })
    }

    /// # Safety
    /// `mem` keeps the `len` bytes at `start` alive, and nothing else uses them or names `mem`.
    pub(super) unsafe fn under(
        mem: Mem,
        start: *mut u8,
        len: usize,
        releases: Arc<Releases>,
    ) -> Self {
        Self {
            start,
            len,
            backing: Some(Backing::Pinned(Some(Box::new(mem)), releases)),
            last_use: None,
        }
    }

    /// `mem` is a new buffer of `len` bytes in host memory.
    pub(super) fn mapped(
        mem: Mem,
        queue: CommandQueue,
        releases: Arc<Releases>,
        len: usize,
    ) -> Result<Self> {
        let (flags, mut mapped) = (MapFlags::WRITE_INVALIDATE_REGION, None);
        let events = Events::none().record(&mut mapped);
        // SAFETY: no command ever names this buffer, and it lives until it is unmapped.
        let start = unsafe { queue.enqueue_map_buffer(&mem, true, flags, 0, len, events) }?;
        let buffer = MappedBuffer { mem, queue, address: start.expose_provenance() };
        let backing = Some(Backing::Pinned(Some(Box::new(buffer)), releases));
        let status = mapped.map(|event| event.status()).transpose()?;
        match status.and_then(|status| status.error()) {
            Some(status) => Err(Error::command_failed(status)),
            None => Ok(Self { start: start.cast(), len, backing, last_use: None }),
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn last_use(&self) -> Option<&TrackedEvent> {
        self.last_use.as_ref()
    }

    /// Notes that the commands up to `event` use it.
    pub fn use_until(&mut self, event: TrackedEvent) -> &TrackedEvent {
        self.last_use.insert(event)
    }

    /// Has `wait` wait for its last command, after which it is free.
    pub fn reclaim<E>(
        &mut self,
        wait: impl FnOnce(&TrackedEvent) -> Result<(), E>,
    ) -> Result<(), E> {
        self.last_use.as_ref().map_or(Ok(()), wait)?;
        self.last_use = None;
        Ok(())
    }

    /// Whether no command uses it.
    pub fn is_free(&mut self) -> bool {
        self.last_use.take_if(|event| event.has_ended());
        self.last_use.is_none()
    }

    /// Copies `bytes`, which are a part of a transfer of `total` bytes, to offset `at`.
    ///
    /// # Safety
    /// Nothing else uses that part of the block meanwhile.
    #[inline]
    pub unsafe fn copy_in(&self, at: usize, bytes: &[u8], total: usize) {
        /// Shorter runs gain less than the fence after them costs.
        const WORTH_STREAMING: usize = 4096;
        /// NVIDIA copies a smaller transfer with the CPU, which wants it in the cache.
        const FOR_THE_BUS: usize = 24 << 10;
        assert!(at <= self.len && bytes.len() <= self.len - at);
        let is_pinned = matches!(self.backing, Some(Backing::Pinned(..)));
        // SAFETY: the bytes fit, and by the contract they are not in that part themselves.
        unsafe {
            let to = self.start.add(at);
            match is_pinned && total > FOR_THE_BUS && bytes.len() >= WORTH_STREAMING {
                true => nontemporal::copy(bytes, to),
                false => to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()),
            }
        }
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        if let Some(timeline) = self.last_use.as_ref().and_then(|event| event.timeline.as_ref()) {
            timeline.keep_until_ended(self.backing.take(), self.len);
        }
    }
}
