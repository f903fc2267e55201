//! Buffers.

use super::{Allocation, Span};
use crate::error::bytes_of;
use crate::{AsView, Context, Error, MemFlags, Pod, Queue, Resource, Result, View};
use cl_core::{Mem, MemObjectType, info};
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// An array on the device: what `Vec<T>` is on the host.
///
/// Commands take `&Buffer`, so share it by reference or in an `Arc`. It may be dropped while
/// commands still use it.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let buffer = queue.zeros::<u32>(6)?;
/// queue.write(&buffer.slice(2..4)?, &[7, 8])?;
/// assert_eq!(queue.download(&buffer)?, [0, 0, 7, 8, 0, 0]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) memory: Allocation,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// `memory` has exactly `len` elements.
    pub(crate) fn new(memory: Allocation, len: usize) -> Self {
        Self { memory, len, element: PhantomData }
    }

    /// Adopts another library's buffer, whose size is a whole number of elements. For a raw handle,
    /// see [`cl_core::Mem::retain_raw`].
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is no buffer, or no whole number of elements; otherwise as
    /// [`Context::from_core`].
    ///
    /// # Safety
    /// Its contents are initialised. Other users of its memory, other `Buffer`s included, have
    /// finished with it, and touch it only within [`Queue::with_raw`] or while cl-hl does not.
    pub unsafe fn from_core(mem: Mem) -> Result<Self> {
        let (kind, bytes) = (mem.info(info::CL_MEM_TYPE)?, mem.info(info::CL_MEM_SIZE)?);
        if kind != MemObjectType::BUFFER || bytes.checked_rem(size_of::<T>()) != Some(0) {
            return Err(Error::invalid(format_args!(
                "a {kind:?} of {bytes} bytes is no buffer of {}, whose size is a multiple of {}",
                std::any::type_name::<T>(),
                size_of::<T>()
            )));
        }
        let (context, flags) =
            (Context::from_core(mem.info(info::CL_MEM_CONTEXT)?)?, mem.info(info::CL_MEM_FLAGS)?);
        let parent = mem.info(info::CL_MEM_ASSOCIATED_MEMOBJECT)?;
        let mut memory = Allocation::new(&context, Some(mem), bytes, flags);
        memory.parent = parent;
        Ok(Self::new(memory, bytes / size_of::<T>()))
    }

    /// The handle in cl-core, which gives the raw one; `None` if the buffer is empty. The object
    /// may be larger than the buffer. From now on it is never pooled.
    ///
    /// # Safety
    /// No command that is issued through the handle touches the buffer while it is mapped.
    pub unsafe fn as_core(&self) -> Option<&Mem> {
        self.memory.export()
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its context.
    pub fn context(&self) -> &Context {
        &self.memory.context
    }

    /// The flags that it was made with.
    pub fn flags(&self) -> MemFlags {
        self.memory.flags
    }

    /// A view of the elements in `range`.
    ///
    /// # Errors
    /// [`Error::OutOfBounds`] if `range` is reversed, or ends past the buffer.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.view().slice(range)
    }

    /// A view of its bytes as elements of `U`, of which they must be a whole number.
    ///
    /// # Errors
    /// [`Error::Cast`] if they are not, or `U` has no size.
    pub fn cast<U: Pod>(&self) -> Result<View<'_, U>> {
        self.view().cast()
    }

    /// Keeps only its first `len` elements; a longer `len` does nothing. It copies nothing, so it
    /// holds all its memory until it is dropped or becomes empty.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        match self.len * size_of::<T>() {
            0 => self.memory = Allocation::new(self.context(), None, 0, self.flags()),
            bytes => self.memory.truncate(bytes),
        }
    }

    /// Runs `callback` on the context's callback thread once the driver has freed the memory.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the buffer is empty, and [`Error::System`] if the callback thread
    /// cannot start.
    #[doc(alias = "clSetMemObjectDestructorCallback")]
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        self.memory.on_release(callback)
    }
}

impl<T: Pod> AsView for Buffer<T> {
    type Element = T;

    #[inline]
    fn view(&self) -> View<'_, T> {
        View::new(self.memory.span(), self.len)
    }
}

impl<T> Resource for Buffer<T> {
    fn span(&self) -> Span<'_> {
        self.memory.span()
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>({})", std::any::type_name::<T>(), self.len)
    }
}

/// # New buffers
impl Queue {
    /// A new buffer of `len` elements with whatever its memory last held.
    ///
    /// # Errors
    /// [`Error::Overflow`] if the size in bytes overflows.
    ///
    /// # Safety
    /// No element is read, by the host or by a kernel, before it is written.
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(Buffer::new(self.allocate(bytes_of::<T>(len)?)?, len))
    }
}
