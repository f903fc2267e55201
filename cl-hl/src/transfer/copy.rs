//! Copies between buffers.

use crate::error::same_length;
use crate::order::Label;
use crate::{AsView, Error, Pod, Queue, Result};
use cl_core::CommandQueue;

/// # Copying and filling
impl Queue {
    /// Copies `from` to `to`, on the device. They have one length, and do not overlap.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if the lengths differ, and [`Error::Overlap`] if the two share a
    /// byte.
    #[doc(alias("clEnqueueCopyBuffer", "clEnqueueSVMMemcpy"))]
    pub fn copy<T: Pod>(
        &self,
        from: &impl AsView<Element = T>,
        to: &impl AsView<Element = T>,
    ) -> Result<()> {
        let (from, to) = (from.view(), to.view());
        same_length(from.len(), to.len())?;
        let (from, to) = (from.span, to.span);
        let (Some(source), Some(target)) = (from.mem_for(self)?, to.mem_for(self)?) else {
            return Ok(());
        };
        if from.overlaps(&to) {
            return Err(Error::overlap(format_args!(
                "a copy's bytes {:?} and {:?} of one buffer",
                from.range(),
                to.range()
            )));
        }
        self.submit(
            Label::Bytes("copy", from.bytes),
            &[from.memory.read(), to.memory.written()],
            |queue, events| {
                queue.enqueue_copy_buffer(
                    source,
                    target,
                    from.offset,
                    to.offset,
                    from.bytes,
                    events,
                )
            },
        )
    }

    /// Copies `from`, of this queue's context, to `to`, of `other`'s. Between two contexts the data
    /// goes through the host in pieces of 32 MiB, and the call waits for the reads.
    ///
    /// # Errors
    /// As [`copy`](Self::copy). Between two contexts, [`Error::Access`] if the host may not read
    /// `from` or write `to`.
    pub fn copy_across<T: Pod>(
        &self,
        from: &impl AsView<Element = T>,
        other: &Self,
        to: &impl AsView<Element = T>,
    ) -> Result<()> {
        const PIECE: usize = 32 << 20;
        let (from, to) = (from.view(), to.view());
        if self.context() == other.context() {
            return other.after_tracked(self.wait_list()).copy(&from, &to);
        }
        same_length(from.len(), to.len())?;
        from.span.mem_for(self).and(to.span.mem_for(other))?;
        let (from, to) = (from.cast::<u8>()?, to.cast::<u8>()?);
        // One piece is one step in each context. While a user event is unset nothing may be held
        // across a wait, so then all of it is one piece.
        if from.len() <= PIECE
            || [self, other].iter().any(|queue| queue.order().has_unset_user_event())
        {
            return other.write(&to, &self.download(&from)?);
        }
        let mut sides = [(self, from.span.memory.read()), (other, to.span.memory.written())];
        // The earlier commands are waited for before other threads are kept off the memory.
        for (queue, using) in &sides {
            let marker = queue.submit_tracked(
                Label::Marker,
                std::slice::from_ref(using),
                CommandQueue::enqueue_marker,
            )?;
            queue.order().wait(&marker, None)?;
        }
        // Copies in opposite directions reserve in the same order.
        sides.sort_by_key(|(queue, _)| queue.order().id);
        let steps = sides.into_iter().map(|(queue, using)| queue.order().reserve(&[using]));
        let _steps = steps.collect::<Result<Vec<_>>>()?;
        let mut host = self.download(&from.slice(..PIECE)?)?;
        for start in (0..from.len()).step_by(PIECE) {
            let range = start..from.len().min(start + PIECE);
            if start > 0 {
                self.read(&from.slice(range.clone())?, &mut host[..range.len()])?;
            }
            other.write(&to.slice(range.clone())?, &host[..range.len()])?;
        }
        Ok(())
    }
}
