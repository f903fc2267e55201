//! The untyped memory behind a buffer, an image or a pipe.

use super::shared::SharedMemory;
use crate::order::{Label, Usage, Use};
use crate::pool::{Block, HostShare, retry_after_trim};
use crate::process::DriverCall;
use crate::{Cause, Context, Error, MemFlags, Queue, Result};
use cl_core::sys::{CL_INVALID_BUFFER_SIZE, CL_OUT_OF_RESOURCES};
use cl_core::{Mem, MigrationFlags};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub struct Allocation {
    /// `None` if it is empty: OpenCL has no empty objects.
    mem: Option<Mem>,
    pub bytes: usize,
    /// What `truncate` has cut off, which the object still holds.
    hidden_bytes: usize,
    pub usage: Usage,
    pub flags: MemFlags,
    /// The alignment of the host memory that backs it; `usize::MAX` if the driver chose it.
    pub alignment: usize,
    pub svm: Option<SharedMemory>,
    /// The buffer under an image, which not every driver retains; or under an adopted sub-buffer,
    /// which can have none of its own.
    pub parent: Option<Mem>,
    /// Its size as a block of the pool, or 0 if it must not be reused.
    block_size: AtomicUsize,
    host_share: HostShare,
    pub context: Context,
}

impl Allocation {
    /// Memory that is never pooled.
    pub fn new(context: &Context, mem: Option<Mem>, bytes: usize, flags: MemFlags) -> Self {
        Self {
            mem,
            bytes,
            hidden_bytes: 0,
            usage: context.order().new_usage(),
            flags,
            alignment: usize::MAX,
            svm: None,
            parent: None,
            block_size: AtomicUsize::new(0),
            host_share: HostShare::NONE,
            context: context.clone(),
        }
    }

    /// Memory of exactly `bytes` from `create`, which is not called for none.
    pub fn create(
        context: &Context,
        bytes: usize,
        flags: MemFlags,
        create: impl Fn() -> cl_core::Result<Mem>,
    ) -> Result<Self> {
        check_size(context, bytes)?;
        let mut memory = Self::new(context, None, bytes, flags);
        if bytes > 0 {
            let new_bytes = if flags.contains(MemFlags::USE_HOST_PTR) { 0 } else { bytes };
            (memory.host_share, memory.mem) = retry_after_trim(|| {
                let host_share = context.0.pool.host_share(new_bytes)?;
                let _driver_call = DriverCall::begin();
                Ok((host_share, Some(create().map_err(creation_error)?)))
            })?;
        }
        Ok(memory)
    }

    /// Makes a plain buffer one of `bytes`, whose whole memory goes to the pool when it is dropped.
    pub fn into_pooled(mut self, bytes: usize) -> Self {
        self.block_size = std::mem::replace(&mut self.bytes, bytes).into();
        self
    }

    /// Hides all but the first `bytes`, which are some.
    pub fn truncate(&mut self, bytes: usize) {
        self.hidden_bytes += std::mem::replace(&mut self.bytes, bytes) - bytes;
    }

    /// Its object, if it is not empty.
    #[inline]
    pub fn mem(&self) -> Option<&Mem> {
        self.mem.as_ref()
    }

    /// Its object, for others to see. They may keep it, so it is never reused.
    pub fn export(&self) -> Option<&Mem> {
        self.block_size.store(0, Relaxed);
        self.mem()
    }

    #[inline]
    pub fn span(&self) -> Span<'_> {
        Span { memory: self, offset: 0, bytes: self.bytes }
    }

    #[inline]
    pub fn read(&self) -> Use<'_> {
        Use::new(&self.usage, false)
    }

    #[inline]
    pub fn written(&self) -> Use<'_> {
        Use::new(&self.usage, true)
    }

    /// Whether kernels may be given new sub-buffers of it. While nothing may be released, each
    /// launch would leave one behind.
    pub fn has_sub_buffers(&self) -> bool {
        self.svm.is_none()
            && self.parent.is_none()
            && !self.context.order().releases.has_awaited_user_event()
            && !self.context.devices().iter().any(|device| device.quirks().races_on_sub_buffers)
    }

    /// Fails if its flags forbid the host to write it, or else to read it.
    #[inline]
    pub fn check_host_access(&self, writes: bool) -> Result<()> {
        let forbidding = self.flags
            & (MemFlags::HOST_NO_ACCESS
                | if writes { MemFlags::HOST_READ_ONLY } else { MemFlags::HOST_WRITE_ONLY });
        if forbidding.is_empty() {
            return Ok(());
        }
        let refusal = if writes { "the host may not write" } else { "the host may not read" };
        Err(Error::Access { refusal, flags: forbidding })
    }

    /// Runs `callback` on the context's callback thread once the driver has destroyed the object.
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let mem = self
            .export()
            .ok_or_else(|| Error::invalid("an empty buffer has no memory to release"))?;
        let sender = self.context.0.callbacks.sender()?;
        // SAFETY: the closure only sends to a channel.
        Ok(unsafe { mem.set_destructor_callback(move || sender.run(callback)) }?)
    }
}

/// Drivers have more words for a lack of memory when they make an object.
fn creation_error(error: cl_core::Error) -> Error {
    match error.is(CL_OUT_OF_RESOURCES) || error.is(CL_INVALID_BUFFER_SIZE) {
        true => Error::OutOfMemory { status: error.status(), reason: Cause::new(error) },
        false => error.into(),
    }
}

/// The flag to add for a new object that is given no host pointer, so that a lack of memory is an
/// error at once.
pub fn eager_flag(context: &Context) -> MemFlags {
    match context.devices().iter().all(|device| device.quirks().needs_host_flag) {
        true => MemFlags::ALLOC_HOST_PTR,
        false => MemFlags::empty(),
    }
}

/// Fails if no device of `context` can hold `bytes` in one object.
pub fn check_size(context: &Context, bytes: usize) -> Result<()> {
    let limit = |device: &crate::Device| {
        if device.quirks().understates_allocations {
            device.global_memory()
        } else {
            device.max_allocation()
        }
    };
    match context.devices().iter().max_by_key(|device| limit(device)) {
        Some(device) if bytes as u64 > limit(device) => Err(Error::out_of_memory(format_args!(
            "{bytes} bytes are more than the {} that {device} allows in one object; split the data",
            limit(device)
        ))),
        _ => Ok(()),
    }
}

impl Queue {
    /// A plain buffer of `bytes`, from the pool where it can be, with whatever it last held.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Allocation> {
        let Some(size) = self.context().0.pool.block_size(bytes) else {
            return self.allocate_exactly(bytes);
        };
        if let Some(memory) = self.take_from_pool(size, bytes) {
            return Ok(memory);
        }
        match self.allocate_exactly(size) {
            Err(Error::OutOfMemory { .. }) if size > bytes => self.allocate_exactly(bytes),
            block => block.map(|block| block.into_pooled(bytes)),
        }
    }

    /// A plain buffer of `bytes` in a block of `size`, if the pool has one.
    pub(crate) fn take_from_pool(&self, size: usize, bytes: usize) -> Option<Allocation> {
        let Block { mem, usage, host_share, .. } =
            self.context().0.pool.take(size, self.timeline())?;
        let mut memory = Allocation::new(self.context(), Some(mem), size, MemFlags::READ_WRITE);
        (memory.usage, memory.host_share) = (usage, host_share);
        Some(memory.into_pooled(bytes))
    }

    fn allocate_exactly(&self, bytes: usize) -> Result<Allocation> {
        /// Below this, the command would cost more than the rounding that it might save.
        const WORTH_COMMITTING: usize = 4 << 20;
        let (context, flags) = (self.context(), MemFlags::READ_WRITE);
        let memory = Allocation::create(context, bytes, flags, || {
            context.as_core().create_buffer(flags | eager_flag(context), bytes)
        })?;
        if let Some(mem) = memory
            .mem()
            .filter(|_| self.device().quirks().allocates_late && bytes >= WORTH_COMMITTING)
        {
            self.submit(Label::Untraced, &[memory.written()], |queue, events| {
                queue.enqueue_migrate_mem_objects(&[mem], MigrationFlags::CONTENT_UNDEFINED, events)
            })?;
        }
        Ok(memory)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        const NEXT_TO_FREE: usize = 4 << 10;
        let (order, size) = (self.context.order(), *self.block_size.get_mut());
        let Some(mem) = self.mem.take() else { return };
        // A driver spends next to nothing on a small buffer until a command uses it.
        let is_worth_keeping = size > NEXT_TO_FREE
            || (size > 0
                && (self.usage.has_had_commands() || order.releases.has_awaited_user_event()));
        if is_worth_keeping && !self.usage.is_mapped() && !order.birth.is_inherited() {
            let usage = std::mem::replace(&mut self.usage, order.new_usage());
            let host_share = std::mem::replace(&mut self.host_share, HostShare::NONE);
            return self.context.0.pool.put(Block { mem, size, usage, host_share });
        }
        let last_uses = self.usage.last_uses();
        order.releases.release((mem, self.parent.take()));
        let held = self.bytes + self.hidden_bytes;
        match self.svm.take() {
            // A driver keeps a buffer for its commands, but frees shared memory at once.
            Some(svm) => last_uses.keep_until_ended(svm, held),
            None => last_uses.charge(held),
        }
    }
}

impl std::fmt::Debug for Allocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.span().fmt(f)
    }
}

impl std::fmt::Debug for Span<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.range().fmt(f)
    }
}

/// A range of an allocation's bytes.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub(crate) memory: &'a Allocation,
    pub(crate) offset: usize,
    pub(crate) bytes: usize,
}

impl<'a> Span<'a> {
    /// Its object, if it is not empty. Even then, it must be of `queue`'s context.
    #[inline]
    pub(crate) fn mem_for(&self, queue: &Queue) -> Result<Option<&'a Mem>> {
        queue.context().check_owns(self.memory.context.0.id, "the buffer")?;
        Ok(self.memory.mem().filter(|_| self.bytes > 0))
    }

    #[inline]
    pub(crate) fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.bytes
    }

    /// The part at `offset` within it.
    #[inline]
    pub(crate) fn part(&self, offset: usize, bytes: usize) -> Self {
        Self { memory: self.memory, offset: self.offset + offset, bytes }
    }

    #[inline]
    pub(crate) fn is_whole(&self) -> bool {
        self.bytes == self.memory.bytes
    }

    #[inline]
    pub(crate) fn shares_memory(&self, other: &Span<'_>) -> bool {
        std::ptr::eq(self.memory, other.memory)
    }

    #[inline]
    pub(crate) fn overlaps(&self, other: &Span<'_>) -> bool {
        self.shares_memory(other)
            && self.offset.max(other.offset) < self.range().end.min(other.range().end)
    }

    /// Whether every device of the context takes a sub-buffer that starts here.
    pub(crate) fn is_aligned(&self) -> bool {
        self.memory
            .context
            .devices()
            .iter()
            .all(|device| self.offset.is_multiple_of(device.base_alignment()))
    }
}
