//! Commands on buffers, and on memory objects of any kind.

use super::enqueue;
use crate::call::{count, first};
use crate::{CommandQueue, Error, Events, MapFlags, Mem, MigrationFlags, Placement, Result};
use bytemuck::NoUninit;
use smallvec::SmallVec;
use std::ffi::c_void;

/// Drivers check bounds with sums that can wrap.
#[inline]
pub(super) fn check_sum(call: &'static str, offset: usize, size: usize) -> Result<()> {
    match offset.checked_add(size) {
        Some(_) => Ok(()),
        None => Err(Error::invalid(
            call,
            format_args!("the offset {offset} plus the size {size} overflows"),
        )),
    }
}

impl CommandQueue {
    /// Reads `size` bytes at `offset` into `host`. [`read_buffer`](Self::read_buffer) is safe.
    ///
    /// # Safety
    /// `host` has room for `size` bytes, and nothing else touches it until the command has ended.
    #[doc(alias = "clEnqueueReadBuffer")]
    #[inline]
    pub unsafe fn enqueue_read_buffer(
        &self,
        buffer: &Mem,
        blocking: bool,
        offset: usize,
        size: usize,
        host: *mut c_void,
        events: Events<'_>,
    ) -> Result<()> {
        check_sum("clEnqueueReadBuffer", offset, size)?;
        // SAFETY: by the contract.
        unsafe {
            enqueue!(
                self,
                &[buffer],
                events,
                clEnqueueReadBuffer(buffer.as_raw(), blocking.into(), offset, size, host)
            )
        }
    }

    /// Writes `size` bytes from `host` at `offset`. [`write_buffer`](Self::write_buffer) is safe.
    ///
    /// # Safety
    /// `host` holds `size` bytes, which stay as they are until the command has ended or, if it is
    /// blocking, returned.
    #[doc(alias = "clEnqueueWriteBuffer")]
    #[inline]
    pub unsafe fn enqueue_write_buffer(
        &self,
        buffer: &Mem,
        blocking: bool,
        offset: usize,
        size: usize,
        host: *const c_void,
        events: Events<'_>,
    ) -> Result<()> {
        check_sum("clEnqueueWriteBuffer", offset, size)?;
        // SAFETY: by the contract.
        unsafe {
            enqueue!(
                self,
                &[buffer],
                events,
                clEnqueueWriteBuffer(buffer.as_raw(), blocking.into(), offset, size, host)
            )
        }
    }

    /// Reads a box. [`read_buffer_rect`](Self::read_buffer_rect) is safe.
    ///
    /// # Safety
    /// As for [`enqueue_read_buffer`](Self::enqueue_read_buffer), for the box at `in_host`.
    #[doc(alias = "clEnqueueReadBufferRect")]
    #[expect(clippy::too_many_arguments, reason = "the C function's")]
    pub unsafe fn enqueue_read_buffer_rect(
        &self,
        buffer: &Mem,
        blocking: bool,
        at: Placement,
        in_host: Placement,
        region: [usize; 3],
        host: *mut c_void,
        events: Events<'_>,
    ) -> Result<()> {
        at.check("clEnqueueReadBufferRect", region, usize::MAX)?;
        // SAFETY: the arrays have three entries; the rest by the contract.
        unsafe {
            enqueue!(
                self,
                &[buffer],
                events,
                clEnqueueReadBufferRect(
                    buffer.as_raw(),
                    blocking.into(),
                    at.origin.as_ptr(),
                    in_host.origin.as_ptr(),
                    region.as_ptr(),
                    at.pitch.row,
                    at.pitch.slice,
                    in_host.pitch.row,
                    in_host.pitch.slice,
                    host
                )
            )
        }
    }

    /// Writes a box. [`write_buffer_rect`](Self::write_buffer_rect) is safe.
    ///
    /// # Safety
    /// As for [`enqueue_write_buffer`](Self::enqueue_write_buffer), for the box at `in_host`.
    #[doc(alias = "clEnqueueWriteBufferRect")]
    #[expect(clippy::too_many_arguments, reason = "the C function's")]
    pub unsafe fn enqueue_write_buffer_rect(
        &self,
        buffer: &Mem,
        blocking: bool,
        at: Placement,
        in_host: Placement,
        region: [usize; 3],
        host: *const c_void,
        events: Events<'_>,
    ) -> Result<()> {
        at.check("clEnqueueWriteBufferRect", region, usize::MAX)?;
        // SAFETY: the arrays have three entries; the rest by the contract.
        unsafe {
            enqueue!(
                self,
                &[buffer],
                events,
                clEnqueueWriteBufferRect(
                    buffer.as_raw(),
                    blocking.into(),
                    at.origin.as_ptr(),
                    in_host.origin.as_ptr(),
                    region.as_ptr(),
                    at.pitch.row,
                    at.pitch.slice,
                    in_host.pitch.row,
                    in_host.pitch.slice,
                    host
                )
            )
        }
    }

    /// Repeats `pattern` over `size` bytes at `offset`. The pattern's size is a power of two up to
    /// 128, and divides both. NVIDIA's driver can fill wrongly, or hang, beyond a buffer's first 2 GiB.
    #[doc(alias = "clEnqueueFillBuffer")]
    pub fn enqueue_fill_buffer<T: NoUninit>(
        &self,
        buffer: &Mem,
        pattern: &[T],
        offset: usize,
        size: usize,
        events: Events<'_>,
    ) -> Result<()> {
        check_sum("clEnqueueFillBuffer", offset, size)?;
        // SAFETY: the driver copies the pattern, and checks the range.
        unsafe {
            enqueue!(
                self,
                &[buffer],
                events,
                clEnqueueFillBuffer(
                    buffer.as_raw(),
                    first(pattern).cast(),
                    size_of_val(pattern),
                    offset,
                    size
                )
            )
        }
    }

    /// Copies `size` bytes between ranges that do not overlap.
    #[doc(alias = "clEnqueueCopyBuffer")]
    pub fn enqueue_copy_buffer(
        &self,
        from: &Mem,
        to: &Mem,
        from_offset: usize,
        to_offset: usize,
        size: usize,
        events: Events<'_>,
    ) -> Result<()> {
        check_sum("clEnqueueCopyBuffer", from_offset.max(to_offset), size)?;
        // SAFETY: the driver checks the ranges.
        unsafe {
            enqueue!(
                self,
                &[from, to],
                events,
                clEnqueueCopyBuffer(from.as_raw(), to.as_raw(), from_offset, to_offset, size)
            )
        }
    }

    /// Copies a box between places that do not overlap.
    #[doc(alias = "clEnqueueCopyBufferRect")]
    pub fn enqueue_copy_buffer_rect(
        &self,
        from: &Mem,
        to: &Mem,
        from_at: Placement,
        to_at: Placement,
        region: [usize; 3],
        events: Events<'_>,
    ) -> Result<()> {
        [from_at, to_at]
            .iter()
            .try_for_each(|at| at.check("clEnqueueCopyBufferRect", region, usize::MAX))?;
        // SAFETY: the arrays have three entries, and the driver checks the boxes.
        unsafe {
            enqueue!(
                self,
                &[from, to],
                events,
                clEnqueueCopyBufferRect(
                    from.as_raw(),
                    to.as_raw(),
                    from_at.origin.as_ptr(),
                    to_at.origin.as_ptr(),
                    region.as_ptr(),
                    from_at.pitch.row,
                    from_at.pitch.slice,
                    to_at.pitch.row,
                    to_at.pitch.slice
                )
            )
        }
    }

    /// Maps `size` bytes at `offset` for the host, which may use them once the command is complete.
    ///
    /// # Safety
    /// Until it is unmapped, the buffer lives and no command writes the range; nor reads it, if it
    /// is mapped for writing.
    #[doc(alias = "clEnqueueMapBuffer")]
    pub unsafe fn enqueue_map_buffer(
        &self,
        buffer: &Mem,
        blocking: bool,
        flags: MapFlags,
        offset: usize,
        size: usize,
        events: Events<'_>,
    ) -> Result<*mut c_void> {
        check_sum("clEnqueueMapBuffer", offset, size)?;
        // SAFETY: by the contract.
        unsafe {
            enqueue!(
                create,
                self,
                &[buffer],
                events,
                clEnqueueMapBuffer(buffer.as_raw(), blocking.into(), flags.bits(), offset, size)
            )
        }
    }

    /// Ends a mapping.
    ///
    /// # Safety
    /// `mapped` is from a map of `mem` that is not yet ended, and is not used again.
    #[doc(alias = "clEnqueueUnmapMemObject")]
    pub unsafe fn enqueue_unmap_mem_object(
        &self,
        mem: &Mem,
        mapped: *mut c_void,
        events: Events<'_>,
    ) -> Result<()> {
        // SAFETY: by the contract.
        unsafe { enqueue!(self, &[mem], events, clEnqueueUnmapMemObject(mem.as_raw(), mapped)) }
    }

    /// Moves `mems` to this queue's device, or to the host.
    #[doc(alias = "clEnqueueMigrateMemObjects")]
    pub fn enqueue_migrate_mem_objects(
        &self,
        mems: &[&Mem],
        flags: MigrationFlags,
        events: Events<'_>,
    ) -> Result<()> {
        let raw: SmallVec<[_; 4]> = mems.iter().map(|mem| mem.as_raw()).collect();
        // SAFETY: the list matches its count.
        unsafe {
            enqueue!(
                self,
                mems,
                events,
                clEnqueueMigrateMemObjects(count(&raw)?, first(&raw), flags.bits())
            )
        }
    }
}
