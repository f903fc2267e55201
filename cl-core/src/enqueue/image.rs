//! Commands on images. Origins and regions count pixels; an array's layer is the coordinate after
//! its last, and unused coordinates are 0 in an origin and 1 in a region.

use super::buffer::check_sum;
use super::enqueue;
use crate::{CommandQueue, Error, Events, MapFlags, Mem, Pitch, Result, info};
use bytemuck::NoUninit;
use std::ffi::c_void;

/// A mapped part of an image.
#[derive(Clone, Copy, Debug)]
pub struct MappedImage {
    /// Its first pixel.
    pub start: *mut c_void,
    /// Its layout.
    pub pitch: Pitch,
}

fn check_sums(call: &'static str, origin: [usize; 3], region: [usize; 3]) -> Result<()> {
    origin.into_iter().zip(region).try_for_each(|(origin, size)| check_sum(call, origin, size))
}

/// Fails unless `buffer` has room at `offset` for `region` of `image`, which drivers may not check.
fn check_packed(
    call: &'static str,
    image: &Mem,
    region: [usize; 3],
    buffer: &Mem,
    offset: usize,
) -> Result<()> {
    image.check_host_image(
        call,
        region,
        Pitch::default(),
        buffer.info(info::CL_MEM_SIZE)?.saturating_sub(offset),
    )
}

impl CommandQueue {
    /// Reads a region into `host`. [`read_image`](Self::read_image) is safe.
    ///
    /// # Safety
    /// As for [`enqueue_read_buffer`](Self::enqueue_read_buffer), for the region laid out with `pitch`.
    #[doc(alias = "clEnqueueReadImage")]
    #[expect(clippy::too_many_arguments, reason = "the C function's")]
    pub unsafe fn enqueue_read_image(
        &self,
        image: &Mem,
        blocking: bool,
        origin: [usize; 3],
        region: [usize; 3],
        pitch: Pitch,
        host: *mut c_void,
        events: Events<'_>,
    ) -> Result<()> {
        check_sums("clEnqueueReadImage", origin, region)?;
        // SAFETY: the arrays have three entries; the rest by the contract.
        unsafe {
            enqueue!(
                self,
                &[image],
                events,
                clEnqueueReadImage(
                    image.as_raw(),
                    blocking.into(),
                    origin.as_ptr(),
                    region.as_ptr(),
                    pitch.row,
                    pitch.slice,
                    host
                )
            )
        }
    }

    /// Writes a region from `host`. [`write_image`](Self::write_image) is safe.
    ///
    /// # Safety
    /// As for [`enqueue_write_buffer`](Self::enqueue_write_buffer), for the region laid out with `pitch`.
    #[doc(alias = "clEnqueueWriteImage")]
    #[expect(clippy::too_many_arguments, reason = "the C function's")]
    pub unsafe fn enqueue_write_image(
        &self,
        image: &Mem,
        blocking: bool,
        origin: [usize; 3],
        region: [usize; 3],
        pitch: Pitch,
        host: *const c_void,
        events: Events<'_>,
    ) -> Result<()> {
        check_sums("clEnqueueWriteImage", origin, region)?;
        // SAFETY: the arrays have three entries; the rest by the contract.
        unsafe {
            enqueue!(
                self,
                &[image],
                events,
                clEnqueueWriteImage(
                    image.as_raw(),
                    blocking.into(),
                    origin.as_ptr(),
                    region.as_ptr(),
                    pitch.row,
                    pitch.slice,
                    host
                )
            )
        }
    }

    /// Fills a region with an RGBA `color`: `i32` or `u32` for images of integers, else `f32`.
    #[doc(alias = "clEnqueueFillImage")]
    pub fn enqueue_fill_image<T: NoUninit>(
        &self,
        image: &Mem,
        color: [T; 4],
        origin: [usize; 3],
        region: [usize; 3],
        events: Events<'_>,
    ) -> Result<()> {
        check_sums("clEnqueueFillImage", origin, region)?;
        if size_of::<T>() != 4 {
            return Err(Error::invalid("clEnqueueFillImage", "a colour is four f32, i32 or u32"));
        }
        // SAFETY: the colour has 16 bytes, the arrays three entries, and the driver checks the region.
        unsafe {
            enqueue!(
                self,
                &[image],
                events,
                clEnqueueFillImage(
                    image.as_raw(),
                    color.as_ptr().cast(),
                    origin.as_ptr(),
                    region.as_ptr()
                )
            )
        }
    }

    /// Copies a region between images of one format.
    #[doc(alias = "clEnqueueCopyImage")]
    pub fn enqueue_copy_image(
        &self,
        from: &Mem,
        to: &Mem,
        from_origin: [usize; 3],
        to_origin: [usize; 3],
        region: [usize; 3],
        events: Events<'_>,
    ) -> Result<()> {
        [from_origin, to_origin]
            .into_iter()
            .try_for_each(|origin| check_sums("clEnqueueCopyImage", origin, region))?;
        // SAFETY: the arrays have three entries, and the driver checks the regions.
        unsafe {
            enqueue!(
                self,
                &[from, to],
                events,
                clEnqueueCopyImage(
                    from.as_raw(),
                    to.as_raw(),
                    from_origin.as_ptr(),
                    to_origin.as_ptr(),
                    region.as_ptr()
                )
            )
        }
    }

    /// Copies a region to `buffer` at byte `offset`, packed.
    #[doc(alias = "clEnqueueCopyImageToBuffer")]
    pub fn enqueue_copy_image_to_buffer(
        &self,
        image: &Mem,
        buffer: &Mem,
        origin: [usize; 3],
        region: [usize; 3],
        offset: usize,
        events: Events<'_>,
    ) -> Result<()> {
        check_sums("clEnqueueCopyImageToBuffer", origin, region)?;
        check_packed("clEnqueueCopyImageToBuffer", image, region, buffer, offset)?;
        // SAFETY: the arrays have three entries, the buffer has room, and the driver checks the region.
        unsafe {
            enqueue!(
                self,
                &[image, buffer],
                events,
                clEnqueueCopyImageToBuffer(
                    image.as_raw(),
                    buffer.as_raw(),
                    origin.as_ptr(),
                    region.as_ptr(),
                    offset
                )
            )
        }
    }

    /// Copies packed pixels from `buffer` at byte `offset` to a region.
    #[doc(alias = "clEnqueueCopyBufferToImage")]
    pub fn enqueue_copy_buffer_to_image(
        &self,
        buffer: &Mem,
        image: &Mem,
        offset: usize,
        origin: [usize; 3],
        region: [usize; 3],
        events: Events<'_>,
    ) -> Result<()> {
        check_sums("clEnqueueCopyBufferToImage", origin, region)?;
        check_packed("clEnqueueCopyBufferToImage", image, region, buffer, offset)?;
        // SAFETY: the arrays have three entries, the buffer has the pixels, and the driver checks the region.
        unsafe {
            enqueue!(
                self,
                &[buffer, image],
                events,
                clEnqueueCopyBufferToImage(
                    buffer.as_raw(),
                    image.as_raw(),
                    offset,
                    origin.as_ptr(),
                    region.as_ptr()
                )
            )
        }
    }

    /// Maps a region for the host.
    ///
    /// # Safety
    /// As for [`enqueue_map_buffer`](Self::enqueue_map_buffer).
    #[doc(alias = "clEnqueueMapImage")]
    pub unsafe fn enqueue_map_image(
        &self,
        image: &Mem,
        blocking: bool,
        flags: MapFlags,
        origin: [usize; 3],
        region: [usize; 3],
        events: Events<'_>,
    ) -> Result<MappedImage> {
        check_sums("clEnqueueMapImage", origin, region)?;
        let mut pitch = Pitch::default();
        // SAFETY: the arrays have three entries, and both outputs are valid; the rest by the contract.
        let start = unsafe {
            enqueue!(
                create,
                self,
                &[image],
                events,
                clEnqueueMapImage(
                    image.as_raw(),
                    blocking.into(),
                    flags.bits(),
                    origin.as_ptr(),
                    region.as_ptr(),
                    &mut pitch.row,
                    &mut pitch.slice
                )
            )
        }?;
        Ok(MappedImage { start, pitch })
    }
}
