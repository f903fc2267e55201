//! Host access through guards.

use super::{Allocation, checked_range};
use crate::order::{Label, Mapping, Use};
use crate::{Buffer, Error, Pod, Queue, Result};
use cl_core::{CommandQueue, Events, MapFlags, Mem};
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, RangeBounds};
use std::ptr::NonNull;

/// Memory that is mapped until this is ended or dropped. Meanwhile, and for ever if this is
/// forgotten, it refuses the commands that may not run beside the map.
pub struct HostMapping<'a> {
    queue: &'a Queue,
    memory: &'a Allocation,
    mem: &'a Mem,
    kind: Mapping,
    /// Null once it is unmapped.
    pub start: *mut c_void,
}

fn uses_of(memory: &Allocation, kind: Mapping) -> [Use<'_>; 1] {
    [Use::new(&memory.usage, kind == Mapping::Exclusive)]
}

/// # Mapping
impl Queue {
    /// Issues `map`, which does not block, and waits for it. Unless it is only for reading, the
    /// caller has `memory` to itself.
    pub(crate) fn mapping<'a>(
        &'a self,
        memory: &'a Allocation,
        mem: &'a Mem,
        bytes: usize,
        flags: MapFlags,
        mut map: impl FnMut(&CommandQueue, Events<'_>) -> cl_core::Result<*mut c_void>,
    ) -> Result<HostMapping<'a>> {
        if flags.contains(MapFlags::READ) {
            memory.check_host_access(false)?;
        }
        if flags != MapFlags::READ {
            memory.check_host_access(true)?;
        }
        let kind = if flags == MapFlags::READ { Mapping::Shared } else { Mapping::Exclusive };
        let (uses, mut start) = (uses_of(memory, kind), std::ptr::null_mut());
        // No other thread's write may come between the command and the note that it is mapped.
        let step = self.order().reserve(&uses)?;
        let event = self.submit_tracked(Label::Bytes("map", bytes), &uses, |queue, events| {
            map(queue, events).map(|mapped| start = mapped)
        })?;
        self.order().mapped(&memory.usage, kind);
        drop(step);
        let mapping = HostMapping { queue: self, memory, mem, kind, start };
        self.order().wait(&event, None).map(|()| mapping)
    }

    /// Waits for the commands on `buffer`, and lets the host read the elements in `range`.
    ///
    /// Until the guard is dropped, commands and other maps may read the buffer too. A command that
    /// would write it, from any thread, is refused with [`Error::Mapped`].
    ///
    /// # Errors
    /// [`Error::OutOfBounds`] if `range` is outside the buffer, [`Error::Access`] if the host may
    /// not read it, and [`Error::Misaligned`] if the driver's address does not suit `T`.
    #[doc(alias = "clEnqueueMapBuffer")]
    pub fn map<'a, T: Pod>(
        &'a self,
        buffer: &'a Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<'a, T>> {
        self.map_with(buffer, range, MapFlags::READ)
    }

    /// Like [`map`](Self::map), but the host has the buffer to itself, and may change it.
    ///
    /// # Errors
    /// As [`map`](Self::map), but [`Error::Access`] if the host may not write it.
    #[doc(alias = "clEnqueueSVMMap")]
    pub fn map_mut<'a, T: Pod>(
        &'a self,
        buffer: &'a mut Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<MappedMut<'a, T>> {
        self.map_with(buffer, range, MapFlags::WRITE).map(MappedMut)
    }

    fn map_with<'a, T: Pod>(
        &'a self,
        buffer: &'a Buffer<T>,
        range: impl RangeBounds<usize>,
        flags: MapFlags,
    ) -> Result<Mapped<'a, T>> {
        let (range, memory) = (checked_range(range, buffer.len())?, &buffer.memory);
        let span = memory.span().part(range.start * size_of::<T>(), range.len() * size_of::<T>());
        let Some(mem) = span.mem_for(self)? else {
            return Ok(Mapped {
                elements: NonNull::slice_from_raw_parts(NonNull::dangling(), range.len()),
                mapping: None,
                borrow: PhantomData,
            });
        };
        // SAFETY: the range is the buffer's, which refuses writing commands until it is unmapped;
        // for a map that is written, `map_mut` has borrowed it exclusively.
        let mapping = self.mapping(memory, mem, span.bytes, flags, |queue, events| unsafe {
            // Only a buffer's maps are counted, and so may overlap.
            let svm = memory.svm.as_ref().filter(|_| flags != MapFlags::READ);
            match svm.map(|svm| svm.at(span.offset)) {
                Some(start) => {
                    queue.enqueue_svm_map(false, flags, start, span.bytes, events).map(|()| start)
                }
                None => {
                    queue.enqueue_map_buffer(mem, false, flags, span.offset, span.bytes, events)
                }
            }
        })?;
        Ok(Mapped {
            elements: NonNull::slice_from_raw_parts(mapping.start_of()?, range.len()),
            mapping: Some(mapping),
            borrow: PhantomData,
        })
    }
}

impl HostMapping<'_> {
    /// Its start, if that suits a `T`.
    pub fn start_of<T>(&self) -> Result<NonNull<T>> {
        NonNull::new(self.start.cast::<T>()).filter(|start| start.is_aligned()).ok_or_else(|| {
            Error::Misaligned {
                what: format!(
                    "the driver mapped the memory at {:p}, but {}",
                    self.start,
                    std::any::type_name::<T>()
                ),
                alignment: align_of::<T>(),
                remedy: "use `read` and `write`",
            }
        })
    }

    /// Unmaps. If that fails, the memory stays mapped, since the host's changes may be lost.
    pub fn end(&mut self) -> Result<()> {
        let (start, memory) =
            (std::mem::replace(&mut self.start, std::ptr::null_mut()), self.memory);
        if start.is_null() {
            return Ok(());
        }
        let (order, uses) = (self.queue.order(), uses_of(memory, self.kind));
        let is_svm = memory.svm.is_some() && self.kind == Mapping::Exclusive;
        // SAFETY: `start` is from this memory's map, and the guard that lent it out is ending.
        let unmap = |queue: &CommandQueue, events: Events<'_>| unsafe {
            match is_svm {
                true => queue.enqueue_svm_unmap(start, events),
                false => queue.enqueue_unmap_mem_object(self.mem, start, events),
            }
        };
        let _step = order.reserve(&uses)?;
        order.unmapped(&memory.usage);
        let unmapped = self.queue.submit(Label::Untraced, &uses, unmap);
        unmapped.inspect_err(|_| order.mapped(&memory.usage, self.kind))
    }
}

impl Drop for HostMapping<'_> {
    fn drop(&mut self) {
        // The memory's next command reports a failure.
        let _ = self.end();
    }
}

/// A buffer's elements as a slice for the host to read. Dropping it unmaps them.
pub struct Mapped<'a, T> {
    elements: NonNull<[T]>,
    mapping: Option<HostMapping<'a>>,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it is a slice of plain bytes, and the queue and memory that unmap it, which are `Sync`.
unsafe impl<T: Send> Send for Mapped<'_, T> {}
// SAFETY: a shared reference gives only `&[T]`.
unsafe impl<T: Sync> Sync for Mapped<'_, T> {}

/// A buffer's elements as a slice for the host to change. Dropping it unmaps them.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let mut buffer = queue.upload(&[3, 1, 2])?;
/// queue.map_mut(&mut buffer, ..)?.sort();
/// assert_eq!(queue.download(&buffer)?, [1, 2, 3]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Debug)]
pub struct MappedMut<'a, T>(Mapped<'a, T>);

impl<T> Mapped<'_, T> {
    /// Like dropping it, but reports a failure at once.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors). The buffer then stays mapped.
    #[doc(alias("clEnqueueUnmapMemObject", "clEnqueueSVMUnmap"))]
    pub fn unmap(mut self) -> Result<()> {
        self.mapping.as_mut().map_or(Ok(()), HostMapping::end)
    }
}

impl<T> MappedMut<'_, T> {
    /// Like dropping it, but reports a failure at once.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors). The buffer then stays mapped.
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<T> Deref for Mapped<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are mapped and aligned, any bytes make a `Pod`, and no command or
        // other guard writes them meanwhile.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> Deref for MappedMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MappedMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and they are mapped for writing.
        unsafe { self.0.elements.as_mut() }
    }
}

impl<T> fmt::Debug for Mapped<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mapped<{}>({})", std::any::type_name::<T>(), self.len())
    }
}
