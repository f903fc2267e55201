//! Images and samplers.

mod builder;
mod format;
mod map;
mod sampler;
mod shape;
mod verbs;

pub use builder::ImageBuilder;
pub use format::{Color, Format};
pub use map::MappedImage;
pub use sampler::{Coordinates, Sampler};
pub use shape::Shape;

use crate::memory::{Allocation, Resource, Span, checked_range};
use crate::transfer::{DeviceRegion, Place};
use crate::{Context, Dims, Error, Pod, Queue, Result, info};
use cl_core::Mem;
use std::fmt;

/// Pixels on the device, which kernels read through a sampler. `P` is a pixel on the host.
///
/// ```
/// use cl_hl::Format;
///
/// # let queue = cl_hl::Queue::new()?;
/// let image = queue.image(Format::RGBA_UNORM8, [4, 2]).zeros()?;
/// queue.fill_image(&image.region([2, 0], [2, 2])?, [1.0, 0.0, 0.0, 1.0])?;
/// assert_eq!(queue.download_image(&image)?[1..3], [[0, 0, 0, 0], [255, 0, 0, 255]]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
pub struct Image<P> {
    pub(crate) memory: Allocation,
    pub(crate) shape: Shape,
    format: Format<P>,
}

/// A box of an image's pixels. Verbs take it wherever they take the image.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a, P> {
    image: &'a Image<P>,
    origin: [usize; 3],
    size: [usize; 3],
}

/// An [`Image`], or a [`Region`] of one.
pub trait AsRegion {
    /// A pixel on the host.
    type Pixel: Pod;

    /// All of it, as a region.
    fn as_region(&self) -> Region<'_, Self::Pixel>;
}

impl<P: Pod> AsRegion for Image<P> {
    type Pixel = P;

    fn as_region(&self) -> Region<'_, P> {
        Region { image: self, origin: [0; 3], size: self.shape.size }
    }
}

impl<P: Pod> AsRegion for Region<'_, P> {
    type Pixel = P;

    fn as_region(&self) -> Region<'_, P> {
        *self
    }
}

impl<P: Pod> Image<P> {
    /// Adopts another library's image, whose pixels have `P`'s size.
    ///
    /// # Errors
    /// [`Error::Invalid`] if its pixels have another size, and [`Error::Driver`] if it is no image;
    /// otherwise as [`Context::from_core`].
    ///
    /// # Safety
    /// As for [`Buffer::from_core`](crate::Buffer::from_core).
    pub unsafe fn from_core(mem: Mem) -> Result<Self> {
        let (shape, format) = (Shape::of(&mem)?, Format::of(&mem)?);
        let (context, flags) =
            (Context::from_core(mem.info(info::CL_MEM_CONTEXT)?)?, mem.info(info::CL_MEM_FLAGS)?);
        Ok(Self {
            memory: Allocation::new(&context, Some(mem), builder::bytes_of::<P>(shape)?, flags),
            shape,
            format,
        })
    }

    /// The handle in cl-core, which gives the raw one.
    ///
    /// # Safety
    /// As for [`Buffer::as_core`](crate::Buffer::as_core).
    pub unsafe fn as_core(&self) -> Option<&Mem> {
        self.memory.export()
    }

    /// Its kind and size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Its format.
    pub fn format(&self) -> Format<P> {
        self.format
    }

    /// The box of `size` pixels at `origin`. An array's layer is the dimension after its last.
    ///
    /// # Errors
    /// [`Error::OutOfBounds`] if the box ends past the image, and [`Error::Overflow`] if its end
    /// overflows.
    pub fn region(&self, origin: impl Into<Dims>, size: impl Into<Dims>) -> Result<Region<'_, P>> {
        let (origin, size) = (origin.into().padded(0), size.into().padded(1));
        for axis in 0..3 {
            let end = origin[axis].checked_add(size[axis]).ok_or_else(|| {
                Error::overflow(format_args!("a region of {size:?} at {origin:?}"))
            })?;
            checked_range(origin[axis]..end, self.shape.size[axis])?;
        }
        Ok(Region { image: self, origin, size })
    }

    /// Runs `callback` on the context's callback thread once the driver has freed the memory.
    ///
    /// # Errors
    /// [`Error::System`] if the callback thread cannot start.
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        self.memory.on_release(callback)
    }
}

impl<'a, P: Pod> Region<'a, P> {
    /// Its size in pixels. Unused dimensions are 1.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// Its image's format.
    pub fn format(&self) -> Format<P> {
        self.image.format
    }

    /// The number of its pixels.
    pub fn len(&self) -> usize {
        self.size.iter().product()
    }

    /// Whether it has no pixel.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where it is on the device, unless it is empty.
    fn on_device(&self, queue: &Queue) -> Result<Option<DeviceRegion<'a>>> {
        let (memory, [width, height, depth]) = (&self.image.memory, self.size);
        queue.context().check_owns(memory.context.0.id, "the image")?;
        let place = Place::Image {
            origin: self.origin,
            pixel: size_of::<P>(),
            kind: self.image.shape.kind,
        };
        Ok(memory.mem().filter(|_| !self.is_empty()).map(|mem| DeviceRegion {
            memory,
            mem,
            place,
            size: [width * size_of::<P>(), height, depth],
        }))
    }
}

impl<P> Resource for Image<P> {
    fn span(&self) -> Span<'_> {
        self.memory.span()
    }
}

impl<P> fmt::Debug for Image<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image<{}>({:?})", std::any::type_name::<P>(), self.shape)
    }
}
