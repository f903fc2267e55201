//! Device memory of any kind, and the verbs that take it.

use super::allocation::Span;
use crate::order::Label;
use crate::{Queue, Result};
use cl_core::MigrationFlags;
use smallvec::SmallVec;

/// Device memory of any kind: a buffer, a view, an image or a pipe.
pub trait Resource {
    #[doc(hidden)]
    fn span(&self) -> Span<'_>;
}

/// # Steps and migration
impl Queue {
    /// Runs `verbs` as one step in the order of commands: until they return, other threads neither
    /// write what is in `reads`, nor use what is in `writes`. A view stands for its whole buffer.
    ///
    /// The verbs need only be issued, on any queue of this context. Don't wait within the step for
    /// another thread that uses the same memory. If two threads each ask within their steps for
    /// what the other has, one gets [`Error::Deadlock`](crate::Error::Deadlock).
    ///
    /// ```
    /// # let queue = cl_hl::Queue::new()?;
    /// let (a, b, spare) = (queue.upload(&[1])?, queue.upload(&[2])?, queue.zeros(1)?);
    /// // No other thread sees the two equal.
    /// queue.step(&[], &[&a, &b], || {
    ///     queue.copy(&a, &spare)?;
    ///     queue.copy(&b, &a)?;
    ///     queue.copy(&spare, &b)
    /// })?;
    /// # Ok::<(), cl_hl::Error>(())
    /// ```
    ///
    /// # Errors
    /// Whatever `verbs` returns.
    pub fn step<R>(
        &self,
        reads: &[&dyn Resource],
        writes: &[&dyn Resource],
        verbs: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let reads = reads.iter().map(|resource| resource.span().memory.read());
        let writes = writes.iter().map(|resource| resource.span().memory.written());
        let uses: SmallVec<_, 4> = reads.chain(writes).collect();
        let _step = self.order().reserve(&uses)?;
        verbs()
    }

    /// Moves all of `resource`'s memory to this queue's device, ahead of its use.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    #[doc(alias = "clEnqueueMigrateMemObjects")]
    pub fn migrate(&self, resource: &impl Resource) -> Result<()> {
        self.migrate_with(resource.span().memory.span(), MigrationFlags::empty())
    }

    /// Moves all of `resource`'s memory to the host.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    pub fn migrate_to_host(&self, resource: &impl Resource) -> Result<()> {
        self.migrate_with(resource.span().memory.span(), MigrationFlags::HOST)
    }

    fn migrate_with(&self, span: Span<'_>, flags: MigrationFlags) -> Result<()> {
        let Some(mem) = span.mem_for(self)? else { return Ok(()) };
        self.submit(
            Label::Bytes("migrate", span.bytes),
            &[span.memory.written()],
            |queue, events| queue.enqueue_migrate_mem_objects(&[mem], flags, events),
        )
    }
}
