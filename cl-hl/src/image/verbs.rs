//! Moving pixels. Transfers take the same paths as those of buffers.

use super::{AsRegion, Color, Region};
use crate::error::same_length;
use crate::order::Label;
use crate::transfer::{Sink, Source};
use crate::{AsView, Error, Layout, Pod, Queue, Result};

/// # Images
impl Queue {
    /// Copies `pixels`, in rows without gaps, into `image`.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if the numbers of pixels differ, and [`Error::Access`] if the host
    /// may not write the image.
    #[doc(alias = "clEnqueueWriteImage")]
    pub fn write_image<P: Pod>(
        &self,
        image: &impl AsRegion<Pixel = P>,
        pixels: &[P],
    ) -> Result<()> {
        let region = image.as_region();
        same_length(pixels.len(), region.len())?;
        region.on_device(self)?.map_or(Ok(()), |on_device| {
            self.write_region(&on_device, &Source::solid(pixels, on_device.size))
        })
    }

    /// Like [`write_image`](Self::write_image), from the box at `from` in `pixels`.
    ///
    /// # Errors
    /// As [`write_rect`](Self::write_rect) for the box, and [`Error::Access`] if the host may not
    /// write the image.
    pub fn write_image_rect<P: Pod>(
        &self,
        image: &impl AsRegion<Pixel = P>,
        pixels: &[P],
        from: Layout,
    ) -> Result<()> {
        let region = image.as_region();
        region
            .on_device(self)?
            .zip(Source::boxed(pixels, from, region.size)?)
            .map_or(Ok(()), |(on_device, source)| self.write_region(&on_device, &source))
    }

    /// Waits for the commands on `image`, and copies it to `into`, in rows without gaps.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if the numbers of pixels differ, and [`Error::Access`] if the host
    /// may not read the image.
    #[doc(alias = "clEnqueueReadImage")]
    pub fn read_image<P: Pod>(
        &self,
        image: &impl AsRegion<Pixel = P>,
        into: &mut [P],
    ) -> Result<()> {
        let region = image.as_region();
        same_length(region.len(), into.len())?;
        region.on_device(self)?.map_or(Ok(()), |on_device| {
            self.read_region(&on_device, Sink::solid(into, on_device.size))
        })
    }

    /// Like [`read_image`](Self::read_image), to the box at `to` in `into`.
    ///
    /// # Errors
    /// As [`write_rect`](Self::write_rect) for the box, and [`Error::Access`] if the host may not
    /// read the image.
    pub fn read_image_rect<P: Pod>(
        &self,
        image: &impl AsRegion<Pixel = P>,
        into: &mut [P],
        to: Layout,
    ) -> Result<()> {
        let region = image.as_region();
        region
            .on_device(self)?
            .zip(Sink::boxed(into, to, region.size)?)
            .map_or(Ok(()), |(on_device, sink)| self.read_region(&on_device, sink))
    }

    /// Like [`read_image`](Self::read_image), to a new `Vec`.
    ///
    /// # Errors
    /// [`Error::Access`] if the host may not read the image.
    pub fn download_image<P: Pod>(&self, image: &impl AsRegion<Pixel = P>) -> Result<Vec<P>> {
        let region = image.as_region();
        self.download_region(region.on_device(self)?, region.len())
    }

    /// Sets every pixel of `image` to `color`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the kind of [`Color`] is not the image's.
    #[doc(alias = "clEnqueueFillImage")]
    pub fn fill_image(&self, image: &impl AsRegion, color: impl Into<Color>) -> Result<()> {
        let region = image.as_region();
        let bits = color.into().bits(region.image.format.raw().channel)?;
        let Some(on_device) = region.on_device(self)? else { return Ok(()) };
        self.submit(
            Label::Bytes("fill image", on_device.bytes()),
            &[on_device.memory.written()],
            |queue, events| {
                queue.enqueue_fill_image(on_device.mem, bits, region.origin, region.size, events)
            },
        )
    }

    /// Copies `from` to `to`, on the device. They have one size and format, and do not overlap.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the sizes or formats differ, and [`Error::Overlap`] if the two share a
    /// pixel.
    #[doc(alias = "clEnqueueCopyImage")]
    pub fn copy_image<P: Pod>(
        &self,
        from: &impl AsRegion<Pixel = P>,
        to: &impl AsRegion<Pixel = P>,
    ) -> Result<()> {
        let (from, to) = (from.as_region(), to.as_region());
        let describe = |region: &Region<'_, P>| (region.size, region.image.format.raw());
        if describe(&from) != describe(&to) {
            return Err(Error::invalid(format_args!(
                "a copy needs one size and format, not {:?} and {:?}",
                describe(&from),
                describe(&to)
            )));
        }
        let Some((source, target)) = from.on_device(self)?.zip(to.on_device(self)?) else {
            return Ok(());
        };
        if source.mem == target.mem
            && (0..3).all(|axis| from.origin[axis].abs_diff(to.origin[axis]) < from.size[axis])
        {
            return Err(Error::overlap(format_args!(
                "a copy's regions of {:?} at {:?} and {:?} of one image",
                from.size, from.origin, to.origin
            )));
        }
        self.submit(
            Label::Bytes("copy image", source.bytes()),
            &[source.memory.read(), target.memory.written()],
            |queue, events| {
                queue.enqueue_copy_image(
                    source.mem,
                    target.mem,
                    from.origin,
                    to.origin,
                    from.size,
                    events,
                )
            },
        )
    }

    /// Where the driver does not, the pixels go through the host.
    fn copies_with_buffers<P>(&self, region: &Region<'_, P>) -> bool {
        region.image.shape.kind != crate::MemObjectType::IMAGE1D_ARRAY
            || self.device().quirks().copies_1d_arrays_to_buffers
    }

    /// Copies `from` to `to`, which has one element for each pixel, on the device.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if the lengths differ. On some drivers a 1D array goes through the
    /// host, and flags that forbid that give [`Error::Access`].
    #[doc(alias = "clEnqueueCopyImageToBuffer")]
    pub fn copy_image_to_buffer<P: Pod>(
        &self,
        from: &impl AsRegion<Pixel = P>,
        to: &impl AsView<Element = P>,
    ) -> Result<()> {
        let (from, to) = (from.as_region(), to.view());
        same_length(from.len(), to.len())?;
        if !self.copies_with_buffers(&from) {
            return self
                .step(&[from.image], &[&to], || self.write(&to, &self.download_image(&from)?));
        }
        let Some((on_device, buffer)) = from.on_device(self)?.zip(to.span.mem_for(self)?) else {
            return Ok(());
        };
        self.submit(
            Label::Bytes("copy image", on_device.bytes()),
            &[on_device.memory.read(), to.span.memory.written()],
            |queue, events| {
                queue.enqueue_copy_image_to_buffer(
                    on_device.mem,
                    buffer,
                    from.origin,
                    from.size,
                    to.span.offset,
                    events,
                )
            },
        )
    }

    /// Copies `from`, which has one element for each pixel, to `to`, on the device.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if the lengths differ. On some drivers a 1D array goes through the
    /// host, and flags that forbid that give [`Error::Access`].
    #[doc(alias = "clEnqueueCopyBufferToImage")]
    pub fn copy_buffer_to_image<P: Pod>(
        &self,
        from: &impl AsView<Element = P>,
        to: &impl AsRegion<Pixel = P>,
    ) -> Result<()> {
        let (from, to) = (from.view(), to.as_region());
        same_length(from.len(), to.len())?;
        if !self.copies_with_buffers(&to) {
            return self
                .step(&[&from], &[to.image], || self.write_image(&to, &self.download(&from)?));
        }
        let Some((buffer, on_device)) = from.span.mem_for(self)?.zip(to.on_device(self)?) else {
            return Ok(());
        };
        self.submit(
            Label::Bytes("copy image", on_device.bytes()),
            &[from.span.memory.read(), on_device.memory.written()],
            |queue, events| {
                queue.enqueue_copy_buffer_to_image(
                    buffer,
                    on_device.mem,
                    from.span.offset,
                    to.origin,
                    to.size,
                    events,
                )
            },
        )
    }
}
