//! The array that owns its memory.

use super::layout::Layout;
use super::{ArrayView, ArrayViewMut, Element};
use crate::algo::Number;
use crate::{AsView, Buffer, Queue, Result, View};

/// Elements on a device, in row-major order, with a shape and a queue.
///
/// `&array` goes wherever `&buffer` does: to kernels, to [`algo`](crate::algo) and to the queue's
/// verbs. [`Ops`](super::Ops) has its arithmetic and its reductions.
pub struct Array<T: Element> {
    pub(super) buffer: Buffer<T::Stored>,
    pub(super) layout: Layout,
    /// After the buffer, since dropping the last handle to a queue waits for its work.
    pub(super) queue: Queue,
}

impl<T: Element> Array<T> {
    pub(super) fn of(queue: &Queue, shape: &[usize], buffer: Buffer<T::Stored>) -> Result<Self> {
        Ok(Self { layout: Layout::new(shape, buffer.len())?, buffer, queue: queue.clone() })
    }

    /// A view of all of it.
    pub fn view(&self) -> ArrayView<'_, T> {
        ArrayView { queue: &self.queue, memory: self.buffer.view(), layout: self.layout.clone() }
    }

    /// A view of all of it, to assign to.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        ArrayViewMut(Self::view(self))
    }

    /// The same elements in another `shape`.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`](crate::Error::ShapeMismatch) if `shape` has another number of
    /// elements.
    pub fn into_shape(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(Self { layout: self.layout.reshape(shape)?, ..self })
    }

    /// Its buffer, with no copy.
    pub fn into_buffer(self) -> Buffer<T::Stored> {
        self.buffer
    }
}

impl<T: Number> Array<T> {
    /// The elements of `buffer` in `shape`, with no copy.
    ///
    /// # Errors
    /// As [`ArrayView::from_buffer`].
    pub fn from_buffer(
        queue: &Queue,
        shape: impl AsRef<[usize]>,
        buffer: Buffer<T>,
    ) -> Result<Self> {
        let shape = shape.as_ref();
        ArrayView::from_buffer(queue, shape, buffer.view())?;
        Self::of(queue, shape, buffer)
    }
}

impl<T: Element> AsView for Array<T> {
    type Element = T::Stored;

    fn view(&self) -> View<'_, T::Stored> {
        self.buffer.view()
    }
}
