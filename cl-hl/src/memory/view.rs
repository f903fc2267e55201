//! Views: borrowed parts of buffers.

use super::{Resource, Span};
use crate::{Error, MemFlags, Pod, Result};
use cl_core::Mem;
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

/// Anything that verbs and kernels take as a buffer: a [`Buffer`](crate::Buffer), a [`View`], a
/// [`Packed`](crate::Packed), or a pointer to one.
pub trait AsView {
    /// The type of its elements.
    type Element: Pod;

    /// A view of all of it.
    fn view(&self) -> View<'_, Self::Element>;
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<B: AsView + ?Sized> AsView for $pointer {
            type Element = B::Element;

            #[inline]
            fn view(&self) -> View<'_, B::Element> {
                (**self).view()
            }
        }
    )*};
}

pointers!(&B, &mut B, Box<B>, std::rc::Rc<B>, std::sync::Arc<B>);

/// A range of a buffer: what `&[T]` is on the host. Making one calls no driver.
///
/// A kernel gets it as a sub-buffer if it starts at a multiple of
/// [`Device::base_alignment`](crate::Device::base_alignment), and otherwise through a copy. Once
/// copies have cost much, a kernel that casts no pointer gets the view's own address.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let words = queue.upload(&[0u32, u32::MAX])?;
/// let bytes = words.slice(1..)?.cast::<u8>()?;
/// assert_eq!(queue.download(&bytes)?, [255; 4]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(crate) span: Span<'a>,
    len: usize,
    /// A sub-buffer of exactly this range, if one is kept.
    pub(crate) sub_buffer: Option<&'a Mem>,
    element: PhantomData<T>,
}

/// `range` as a start and an end within `len`.
#[inline]
pub fn checked_range(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let past = |index: &usize| index.checked_add(1);
    let start = match range.start_bound() {
        Bound::Included(&start) => Some(start),
        Bound::Excluded(start) => past(start),
        Bound::Unbounded => Some(0),
    };
    let end = match range.end_bound() {
        Bound::Included(end) => past(end),
        Bound::Excluded(&end) => Some(end),
        Bound::Unbounded => Some(len),
    };
    match (start, end) {
        (Some(start), Some(end)) if start <= end && end <= len => Ok(start..end),
        _ => Err(Error::OutOfBounds {
            start: start.unwrap_or(usize::MAX),
            end: end.unwrap_or(usize::MAX),
            len,
        }),
    }
}

impl<'a, T: Pod> View<'a, T> {
    #[inline]
    pub(crate) fn new(span: Span<'a>, len: usize) -> Self {
        Self { span, len, sub_buffer: None, element: PhantomData }
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A view of the elements in `range`, which counts from this view's start.
    ///
    /// # Errors
    /// [`Error::OutOfBounds`] if `range` is reversed, or ends past the view.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = checked_range(range, self.len)?;
        Ok(Self::new(
            self.span.part(range.start * size_of::<T>(), range.len() * size_of::<T>()),
            range.len(),
        ))
    }

    /// A view of its bytes as elements of `U`, of which they must be a whole number.
    ///
    /// # Errors
    /// [`Error::Cast`] if they are not, or `U` has no size.
    pub fn cast<U: Pod>(&self) -> Result<View<'a, U>> {
        let bytes = self.span.bytes;
        if bytes.checked_rem(size_of::<U>()) != Some(0) {
            return Err(Error::Cast { bytes, element: type_name::<U>(), size: size_of::<U>() });
        }
        Ok(View { sub_buffer: self.sub_buffer, ..View::new(self.span, bytes / size_of::<U>()) })
    }

    /// All the bytes of the buffer that this is a view of.
    ///
    /// A kernel that takes these and [`byte_offset`](Self::byte_offset) needs neither a sub-buffer
    /// nor a copy. Its launch is then ordered as a use of the whole buffer.
    pub fn whole(&self) -> View<'a, u8> {
        View::new(self.span.memory.span(), self.span.memory.bytes)
    }

    /// Where it starts within [`whole`](Self::whole).
    pub fn byte_offset(&self) -> usize {
        self.span.offset
    }

    /// Whether it shares a byte with `other`.
    pub fn overlaps<U>(&self, other: &View<'_, U>) -> bool {
        self.span.overlaps(&other.span)
    }

    /// The context of its buffer.
    pub fn context(&self) -> &'a crate::Context {
        &self.span.memory.context
    }

    /// The flags of its buffer.
    pub fn flags(&self) -> MemFlags {
        self.span.memory.flags
    }

    /// Keeps a sub-buffer for this view, so that launches need not make one each. The view is not
    /// empty, and starts at a multiple of [`Device::base_alignment`](crate::Device::base_alignment).
    ///
    /// Keep few: NVIDIA's time for each grows with the number that are alive.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the view is empty, and [`Error::Misaligned`] if it starts elsewhere.
    #[doc(alias = "clCreateSubBuffer")]
    pub fn sub_buffer(&self) -> Result<SubBuffer<'a, T>> {
        let Span { memory, offset, bytes } = self.span;
        let Some(parent) = memory.mem().filter(|_| bytes > 0 && self.span.is_aligned()) else {
            let alignment = memory
                .context
                .devices()
                .iter()
                .map(|device| device.base_alignment())
                .max()
                .unwrap_or(1);
            return Err(match bytes {
                0 => Error::invalid(
                    "a sub-buffer cannot be empty; the view itself works at any length",
                ),
                _ => Error::Misaligned {
                    what: format!("a sub-buffer's start, here {offset},"),
                    alignment,
                    remedy: "start it at a multiple of that, or use the view itself",
                },
            });
        };
        let mem = memory
            .has_sub_buffers()
            .then(|| parent.create_sub_buffer(MemFlags::empty(), self.span.range()));
        Ok(SubBuffer { view: *self, mem: mem.transpose()? })
    }
}

impl<T: Pod> AsView for View<'_, T> {
    type Element = T;

    #[inline]
    fn view(&self) -> View<'_, T> {
        *self
    }
}

impl<T> Resource for View<'_, T> {
    fn span(&self) -> Span<'_> {
        self.span
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View<{}>({} at byte {})", type_name::<T>(), self.len, self.span.offset)
    }
}

/// A view with a sub-buffer that is kept, from [`View::sub_buffer`].
#[derive(Debug)]
pub struct SubBuffer<'a, T> {
    view: View<'a, T>,
    /// `None` where launches do without sub-buffers.
    mem: Option<Mem>,
}

impl<T> SubBuffer<'_, T> {
    /// The sub-buffer in cl-core. From now on its buffer is never pooled.
    ///
    /// # Errors
    /// Only if the driver refuses: [`Error::Driver`] or [`Error::OutOfMemory`].
    ///
    /// # Safety
    /// As for [`Buffer::as_core`](crate::Buffer::as_core).
    pub unsafe fn to_core(&self) -> Result<Mem> {
        let span = self.view.span;
        let parent = span.memory.export().ok_or_else(|| Error::invalid("the buffer is empty"))?;
        Ok(self
            .mem
            .clone()
            .map_or_else(|| parent.create_sub_buffer(MemFlags::empty(), span.range()), Ok)?)
    }
}

impl<T: Pod> AsView for SubBuffer<'_, T> {
    type Element = T;

    fn view(&self) -> View<'_, T> {
        View { sub_buffer: self.mem.as_ref(), ..self.view }
    }
}

impl<T> Drop for SubBuffer<'_, T> {
    fn drop(&mut self) {
        self.view.span.memory.context.order().releases.release(self.mem.take());
    }
}
