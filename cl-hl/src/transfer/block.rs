//! Host memory of our own, which a driver may use after the call that gave it has returned.

use super::{Source, pages};
use crate::order::Mark;
use crate::sync::lock;
use crate::{Context, MemFlags, Queue, Result};
use cl_core::{CommandQueue, Events, MapFlags, Mem, QueueProperties};
use std::ops::Range;

pub struct Block {
    start: *mut u8,
    len: usize,
    backing: Option<Backing>,
    /// The last command that uses it. Unless that has ended, the memory is leaked, not freed.
    pub busy: Option<Mark>,
}

enum Backing {
    Heap(#[expect(dead_code, reason = "it owns the memory")] Vec<u8>),
    /// A buffer in host memory that stays mapped: OpenCL's way to pin.
    Pinned {
        mem: Mem,
        queue: CommandQueue,
    },
}

// SAFETY: it owns its memory, like a `Vec<u8>`.
unsafe impl Send for Block {}
// SAFETY: a shared reference gives only the address.
unsafe impl Sync for Block {}

impl Block {
    pub fn on_heap(len: usize) -> Result<Self> {
        let mut heap = pages::with_capacity(len)?;
        Ok(Self { start: heap.as_mut_ptr(), len, backing: Some(Backing::Heap(heap)), busy: None })
    }

    /// `len` is not zero.
    pub fn pinned(queue: &Queue, len: usize) -> Result<Self> {
        let context = queue.context();
        // A queue of its own, so that pinning never waits for the user's commands.
        let mut kept = lock(&context.0.staging.pinning_queue);
        let queue = match &*kept {
            Some(own) => own.clone(),
            None => kept
                .insert(
                    context
                        .as_core()
                        .create_command_queue(queue.device().as_core(), QueueProperties::empty())?,
                )
                .clone(),
        };
        drop(kept);
        Context::with_memory(|| {
            let mem = context
                .as_core()
                .create_buffer(MemFlags::READ_WRITE | MemFlags::ALLOC_HOST_PTR, len)?;
            let mut mapped = None;
            // SAFETY: no command ever names this buffer, and it lives until it is unmapped.
            let start = unsafe {
                queue.enqueue_map_buffer(
                    &mem,
                    true,
                    MapFlags::WRITE_INVALIDATE_REGION,
                    0,
                    len,
                    Events::none().record(&mut mapped),
                )
            }?;
            let block = Self {
                start: start.cast(),
                len,
                backing: Some(Backing::Pinned { mem, queue: queue.clone() }),
                busy: None,
            };
            match mapped.map(|event| event.status()).transpose()?.and_then(|status| status.error())
            {
                Some(status) => Err(crate::Error::command_failed(status)),
                None => Ok(block),
            }
        })
    }

    /// Pinned if the context stages its transfers.
    pub fn for_transfers(queue: &Queue, len: usize) -> Result<Self> {
        if queue.context().0.settings.staging {
            Self::pinned(queue, len)
        } else {
            Self::on_heap(len)
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_pinned(&self) -> bool {
        matches!(self.backing, Some(Backing::Pinned { .. }))
    }

    pub fn busy_until(mut self, mark: Mark) -> Self {
        self.busy = Some(mark);
        self
    }

    /// Whether no command uses it.
    pub fn is_free(&mut self) -> bool {
        self.busy.take_if(|mark| mark.has_ended());
        self.busy.is_none()
    }

    /// Copies `source`'s bytes `range` to offset `at`, which no command uses, and gives their address.
    #[inline]
    pub fn fill_from(&mut self, at: usize, source: &Source<'_>, range: Range<usize>) -> *const u8 {
        assert!(self.busy.is_none());
        // SAFETY: the block is ours, and no command uses this part.
        unsafe { source.gather(range, self, at) };
        self.start.wrapping_add(at)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match (self.is_free(), self.backing.take()) {
            (false, backing) => std::mem::forget(backing),
            (true, Some(Backing::Pinned { mem, queue })) => {
                // SAFETY: this is the buffer's one mapping, and nothing uses it any more.
                let _ = unsafe {
                    queue.enqueue_unmap_mem_object(&mem, self.start.cast(), Events::none())
                };
                // Only this queue's own maps and unmaps are waited for.
                let _ = queue.finish();
            }
            (true, _) => {}
        }
    }
}
