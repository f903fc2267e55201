//! Views of arrays.

use super::expr::check_contexts;
use super::layout::Layout;
use super::{Array, Element};
use crate::algo::Number;
use crate::{Error, MemFlags, Queue, Result, View};
use std::ops::RangeBounds;

/// Some of an array's elements, in any order. Making one calls no driver.
///
/// ```
/// # use cl_hl::array::Array;
/// # let queue = cl_hl::Queue::new()?;
/// let x = Array::new(&queue, [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(x.t().step_axis(0, -2)?.to_vec()?, [3, 6, 1, 4]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone)]
pub struct ArrayView<'a, T: Element> {
    pub(super) queue: &'a Queue,
    pub(super) memory: View<'a, T::Stored>,
    /// Its elements are within `memory`.
    pub(super) layout: Layout,
}

/// A view to assign to, from [`Array::view_mut`]. Each of its indices has an element of its own.
///
/// ```
/// # use cl_hl::array::Array;
/// # let queue = cl_hl::Queue::new()?;
/// let mut x = Array::<i32>::zeros(&queue, [2, 2])?;
/// x.view_mut().index_axis(1, 0)?.assign(7)?;
/// assert_eq!(x.to_vec()?, [7, 0, 7, 0]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Debug)]
pub struct ArrayViewMut<'a, T: Element>(pub(super) ArrayView<'a, T>);

impl<'a, T: Number> ArrayView<'a, T> {
    /// The elements of a buffer's `view` in `shape`, with no copy.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] if `shape` has another number of elements,
    /// [`Error::ContextMismatch`] if the buffer is of another context, and [`Error::Access`] if it
    /// is `WRITE_ONLY`.
    pub fn from_buffer(
        queue: &'a Queue,
        shape: impl AsRef<[usize]>,
        view: View<'a, T>,
    ) -> Result<Self> {
        check_contexts((queue.context(), shape.as_ref()), (view.context(), &[view.len()]))?;
        if view.flags().contains(MemFlags::WRITE_ONLY) {
            return Err(Error::Access {
                refusal: "an array cannot have",
                flags: MemFlags::WRITE_ONLY,
            });
        }
        Ok(Self { queue, memory: view, layout: Layout::new(shape.as_ref(), view.len())? })
    }
}

impl<'a, T: Element> ArrayView<'a, T> {
    /// Its elements as kernels and [`algo`](crate::algo) take them, with no copy. They are
    /// contiguous, and in row-major order.
    ///
    /// # Errors
    /// [`Error::Invalid`] if they are not. [`eval`](super::Ops::eval) makes a copy that is.
    pub fn as_slice(&self) -> Result<View<'a, T::Stored>> {
        self.memory.slice(self.layout.contiguous().ok_or_else(|| self.layout.not_contiguous())?)
    }

    /// A view that repeats its elements to fill `shape`.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] if its shape does not broadcast to `shape`.
    pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(self.with(self.layout.clone().broadcast(shape.as_ref())?))
    }

    pub(super) fn with(&self, layout: Layout) -> Self {
        Self { layout, ..*self }
    }
}

impl<T: Element> Array<T> {
    /// A view that repeats its elements to fill `shape`.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] if its shape does not broadcast to `shape`.
    pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> Result<ArrayView<'_, T>> {
        self.view().broadcast(shape)
    }
}

impl<T: Element> ArrayViewMut<'_, T> {
    /// A view to read it through.
    pub fn view(&self) -> ArrayView<'_, T> {
        self.0.clone()
    }

    /// A view to assign to, after which this one can be used again.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        ArrayViewMut(self.0.clone())
    }
}

impl<'a, T: Element> From<&'a mut Array<T>> for ArrayViewMut<'a, T> {
    fn from(array: &'a mut Array<T>) -> Self {
        array.view_mut()
    }
}

impl<'a, T: Element> From<&'a mut ArrayViewMut<'_, T>> for ArrayViewMut<'a, T> {
    fn from(view: &'a mut ArrayViewMut<'_, T>) -> Self {
        view.view_mut()
    }
}

macro_rules! getters {
    ($($ty:ty, |$own:ident| $parts:expr;)*) => {$(
        impl<T: Element> $ty {
            /// The length of each axis.
            pub fn shape(&self) -> &[usize] {
                let $own = self;
                &$parts.layout.shape
            }

            /// The number of its axes.
            pub fn ndim(&self) -> usize {
                self.shape().len()
            }

            /// The number of its elements.
            pub fn len(&self) -> usize {
                self.shape().iter().product()
            }

            /// Whether it has no element.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The queue on which it is computed with and read.
            pub fn queue(&self) -> &Queue {
                let $own = self;
                &$parts.queue
            }
        }
    )*};
}

getters! {
    Array<T>, |array| array;
    ArrayView<'_, T>, |view| view;
    ArrayViewMut<'_, T>, |view| view.0;
}

/// Gives arrays and both kinds of view the methods of [`Layout`] that repeat no element.
macro_rules! views {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $ty:ty),*);)*) => {
        impl<T: Element> Array<T> {
            /// A view with the axes reversed.
            pub fn t(&self) -> ArrayView<'_, T> {
                self.view().t()
            }

            $($(#[$doc])*
            pub fn $name(&self, $($argument: $ty),*) -> Result<ArrayView<'_, T>> {
                self.view().$name($($argument),*)
            })*
        }

        impl<T: Element> ArrayView<'_, T> {
            /// A view with the axes reversed.
            pub fn t(&self) -> Self {
                self.with(self.layout.clone().t())
            }

            $($(#[$doc])*
            pub fn $name(&self, $($argument: $ty),*) -> Result<Self> {
                Ok(self.with(self.layout.clone().$name($($argument),*)?))
            })*
        }

        impl<T: Element> ArrayViewMut<'_, T> {
            /// A view with the axes reversed.
            pub fn t(self) -> Self {
                Self(self.0.t())
            }

            $($(#[$doc])*
            pub fn $name(self, $($argument: $ty),*) -> Result<Self> {
                self.0.$name($($argument),*).map(Self)
            })*
        }
    };
}

views! {
    /// A view whose axis `k` is this one's `order[k]`.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless `order` names each axis once.
    permuted_axes(order: impl AsRef<[usize]>);
    /// A view with a new `axis` of length 1.
    ///
    /// # Errors
    /// [`Error::Invalid`] if `axis` is above the number of axes.
    insert_axis(axis: usize);
    /// A view of the indices in `range` along `axis`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such axis, or `range` is outside it.
    slice_axis(axis: usize, range: impl RangeBounds<usize>);
    /// A view of one `index` along `axis`, without that axis.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such axis, or `index` is outside it.
    index_axis(axis: usize, index: usize);
    /// A view of every `step`th index along `axis`: from the first, or backwards from the last.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such axis, or `step` is 0.
    step_axis(axis: usize, step: isize);
    /// A view of the same elements in another `shape`. They are contiguous, and in row-major order.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] if `shape` has another number of elements, and [`Error::Invalid`]
    /// if they are not contiguous in row-major order.
    reshape(shape: impl AsRef<[usize]>);
}
