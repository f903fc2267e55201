//! Other libraries' work on our queue and memory.

use crate::order::{Label, Use};
use crate::{Queue, Resource, Result};
use cl_core::sys::{cl_command_queue, cl_mem};
use cl_core::{CommandQueue, Mem};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// What foreign code is given for a [`Resource`].
#[derive(Clone, Copy, Debug)]
pub struct RawMemory {
    /// The whole memory object, which may be larger than the buffer; null for an empty buffer.
    pub mem: cl_mem,
    /// Where a view starts within it, in bytes.
    pub offset: usize,
}

/// # Other libraries and APIs
impl Queue {
    /// Runs `work` with the raw queue and one raw handle for each of `resources`. The commands
    /// that it enqueues are ordered as one write of them all.
    ///
    /// The handles are lent: `work` does not release them, or keep them without a retain. Other
    /// threads' commands on the resources wait until it returns.
    ///
    /// Two threads can each ask, within `work`, for what the other has. A read or a download then
    /// sees what the other has queued so far, and any other command is an
    /// [`Error::Deadlock`](crate::Error::Deadlock).
    ///
    /// ```
    /// # let queue = cl_hl::Queue::new()?;
    /// # let (a, b) = (queue.zeros::<f32>(4)?, queue.zeros::<f32>(4)?);
    /// # fn library_call(_: cl_hl::sys::cl_command_queue, _: cl_hl::sys::cl_mem, _: cl_hl::sys::cl_mem) {}
    /// queue.with_raw([&a, &b], |queue, [a, b]| library_call(queue, a.mem, b.mem))?;
    /// # Ok::<(), cl_hl::Error>(())
    /// ```
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    pub fn with_raw<R, const N: usize>(
        &self,
        resources: [&dyn Resource; N],
        work: impl FnOnce(cl_command_queue, [RawMemory; N]) -> R,
    ) -> Result<R> {
        let spans = resources.map(Resource::span);
        let uses = spans.map(|span| span.memory.written());
        self.between_barriers(&uses, |queue| {
            let raw = spans.map(|span| RawMemory {
                mem: span.memory.export().map_or(std::ptr::null_mut(), Mem::as_raw),
                offset: span.offset,
            });
            work(queue.as_raw(), raw)
        })
    }

    /// Runs `work`, which enqueues commands that the order does not see, as one step on `uses`.
    pub(super) fn between_barriers<R>(
        &self,
        uses: &[Use<'_>],
        work: impl FnOnce(&CommandQueue) -> R,
    ) -> Result<R> {
        let _step = self.order().reserve_for_foreign(self.timeline(), uses)?;
        let barrier = || self.submit(Label::Barrier, uses, CommandQueue::enqueue_barrier);
        barrier()?;
        self.timeline().share();
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&self.timeline().core)));
        // Out of order, only a barrier without a wait list comes after commands that we don't know.
        let fenced = if self.is_in_order() { Ok(()) } else { self.barrier() };
        let recorded = barrier();
        self.timeline().unshare();
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        fenced?;
        recorded.map(|()| result)
    }
}
