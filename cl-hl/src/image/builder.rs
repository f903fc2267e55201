//! Making images.

use super::{Color, Format, Image, Shape};
use crate::error::same_length;
use crate::memory::{Allocation, check_flags, eager_flag};
use crate::{
    Buffer, Context, Error, Feature, ImageFormat, MemFlags, MemObjectType, Pod, Queue, Result,
    Returned,
};
use cl_core::Mem;

/// Settings for a new [`Image`], from [`Queue::image`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ImageBuilder<'a, P> {
    pub(crate) queue: &'a Queue,
    pub(crate) format: Format<P>,
    pub(crate) shape: Shape,
    pub(crate) flags: MemFlags,
}

pub fn bytes_of<P>(shape: Shape) -> Result<usize> {
    let pixels = shape.size.iter().try_fold(1usize, |pixels, &size| pixels.checked_mul(size));
    crate::error::bytes_of::<P>(
        pixels
            .ok_or_else(|| Error::overflow(format_args!("an image of {:?} pixels", shape.size)))?,
    )
}

impl Context {
    /// The formats that images of `kind` can have with the access `flags`; none without images.
    ///
    /// # Errors
    /// [`Error::Driver`] if `kind` is no kind of image, or the driver refuses `flags`.
    #[doc(alias = "clGetSupportedImageFormats")]
    pub fn image_formats(&self, kind: MemObjectType, flags: MemFlags) -> Result<Vec<ImageFormat>> {
        Ok(self.as_core().supported_image_formats(flags, kind)?)
    }
}

/// # Images
impl Queue {
    /// Settings for an image of `format` and `shape`.
    #[doc(alias = "clCreateImage")]
    pub fn image<P: Pod>(&self, format: Format<P>, shape: impl Into<Shape>) -> ImageBuilder<'_, P> {
        ImageBuilder { queue: self, format, shape: shape.into(), flags: MemFlags::empty() }
    }
}

impl<P: Pod> ImageBuilder<'_, P> {
    /// Adds flags, as [`BufferBuilder::flags`](crate::BufferBuilder::flags) does.
    pub fn flags(self, flags: MemFlags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    /// Fails unless the device has such images.
    pub(crate) fn check(&self) -> Result<()> {
        let Self { queue, format, shape, flags } = *self;
        let (context, device) = (queue.context(), queue.device());
        device.require(Feature::Images)?;
        check_flags(flags)?;
        shape.check(device)?;
        let access = flags & (MemFlags::READ_ONLY | MemFlags::WRITE_ONLY);
        if !context
            .image_formats(
                shape.kind,
                if access.is_empty() { MemFlags::READ_WRITE } else { access },
            )?
            .contains(&format.raw())
        {
            return Err(device.lacks(format_args!(
                "{:?} for an {:?}; `Context::image_formats` lists those that it does",
                format.raw(),
                shape.kind
            )));
        }
        Ok(())
    }

    /// `over` is a buffer with its row pitch in bytes, and `data` is all the pixels.
    fn create(&self, over: Option<(&Mem, usize)>, data: Option<&[P]>) -> Result<Image<P>> {
        self.check()?;
        let Self { queue, format, shape, flags } = *self;
        let (context, bytes) = (queue.context(), bytes_of::<P>(shape)?);
        data.map_or(Ok(()), |data| same_length(data.len(), bytes / size_of::<P>()))?;
        let desc = shape.desc(over.map(|(mem, _)| mem), over.map_or(0, |(_, row)| row));
        let create = |how: MemFlags, host: *const P| {
            // SAFETY: the flags, the format and the shape are checked. `host` is null, or is the whole
            // image and is only read during the call.
            let create = || unsafe {
                context.as_core().create_image_with_properties(
                    &[],
                    flags | how,
                    format.raw(),
                    &desc,
                    host.cast_mut().cast(),
                )
            };
            Allocation::create(context, bytes, flags, create)
        };
        // Only an image can tell the size of its pixel, so one is made before any pixel is read.
        let eager = if over.is_none() { eager_flag(context) } else { MemFlags::empty() };
        let mut memory = create(eager, std::ptr::null())?;
        memory.mem().map(Format::<P>::of).transpose()?;
        if let Some(data) = data {
            drop(memory);
            memory = create(eager | MemFlags::COPY_HOST_PTR, data.as_ptr())?;
        }
        Ok(Image { memory, shape, format })
    }

    /// An image of zeros.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if the device lacks images, the format or the size.
    /// [`Error::Invalid`] if the flags conflict or are not allowed, or the driver's pixel has not
    /// `P`'s size.
    pub fn zeros(&self) -> Result<Image<P>> {
        let image = self.create(None, None)?;
        self.queue.fill_image(&image, Color::zero(self.format.raw().channel)).map(|()| image)
    }

    /// An image that holds a copy of `pixels`, which are in rows without gaps.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros), and [`Error::LengthMismatch`] unless `pixels` fill the shape.
    pub fn upload(&self, pixels: &[P]) -> Result<Image<P>> {
        if self.flags.intersects(MemFlags::HOST_NO_ACCESS | MemFlags::HOST_READ_ONLY) {
            return self.create(None, Some(pixels));
        }
        let image = self.create(None, None)?;
        self.queue.write_image(&image, pixels).map(|()| image)
    }

    /// An image with unspecified pixels.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros).
    ///
    /// # Safety
    /// As for [`Queue::uninit`].
    pub unsafe fn uninit(&self) -> Result<Image<P>> {
        self.create(None, None)
    }

    /// An image over `buffer`'s memory, which it takes over. A 1D shape gives an
    /// `image1d_buffer_t`. For a 2D shape the buffer is that many rows, each of which may be
    /// longer than the image is wide, to meet `CL_DEVICE_IMAGE_PITCH_ALIGNMENT`.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros). [`Error::Invalid`] for another shape, or a buffer that is not
    /// such rows or is SVM; [`Error::Misaligned`] for the rows' length; [`Error::Unsupported`]
    /// without 2D images over buffers. `buffer` comes back with the error.
    #[expect(clippy::result_large_err, reason = "it is the buffer, given back")]
    pub fn over(&self, buffer: Buffer<P>) -> Result<Image<P>, Returned<Buffer<P>>> {
        match self.create_over(&buffer) {
            Ok(mut image) => {
                // The image takes over the buffer's place in the order of commands.
                let mut buffer = buffer;
                std::mem::swap(&mut image.memory.usage, &mut buffer.memory.usage);
                Ok(image)
            }
            Err(error) => Err(Returned { error, host: buffer }),
        }
    }

    fn create_over(&self, buffer: &Buffer<P>) -> Result<Image<P>> {
        let (device, [width, height, _]) = (self.queue.device(), self.shape.size);
        device.require(Feature::Images)?;
        let row = buffer
            .len()
            .checked_div(height)
            .filter(|row| *row >= width && row * height == buffer.len());
        let (Some(row), Some(mem), None) =
            (row, buffer.memory.span().mem_for(self.queue)?, &buffer.memory.svm)
        else {
            return Err(Error::invalid(format_args!(
                "a buffer of {} pixels is not {height} rows of at least {width}, or is shared virtual memory",
                buffer.len()
            )));
        };
        let (kind, row) = match self.shape.kind {
            MemObjectType::IMAGE1D => (MemObjectType::IMAGE1D_BUFFER, 0),
            MemObjectType::IMAGE2D => match device.as_core().image_pitch_alignment()? {
                0 => {
                    return Err(device.lacks("2D images over buffers (cl_khr_image2d_from_buffer)"));
                }
                unit if !row.is_multiple_of(unit) => {
                    return Err(Error::Misaligned {
                        what: format!("on {device}, rows of {row} pixels"),
                        alignment: unit * size_of::<P>(),
                        remedy: "give the buffer longer rows",
                    });
                }
                _ => (MemObjectType::IMAGE2D, row * size_of::<P>()),
            },
            kind => {
                return Err(Error::invalid(format_args!(
                    "an {kind:?} cannot be made over a buffer"
                )));
            }
        };
        buffer.memory.export();
        let mut image =
            Self { shape: Shape { kind, ..self.shape }, ..*self }.create(Some((mem, row)), None)?;
        image.memory.flags |= buffer.flags();
        image.memory.parent = Some(mem.clone());
        Ok(image)
    }
}
