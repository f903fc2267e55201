//! Host access to an image's pixels.

use crate::memory::HostMapping;
use crate::{Dims, Error, Image, MemFlags, MemObjectType, Pod, Queue, Result};
use cl_core::{MapFlags, Pitch};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// A region of an image as rows for the host. The driver chooses the gaps between them. Dropping
/// it unmaps them.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let mut image = queue.image(cl_hl::Format::RGBA_UINT8, [8, 8]).zeros()?;
/// let mut mapped = queue.map_image(&mut image, [2, 2], [4, 4])?;
/// mapped.row_mut(1, 0)?.fill([9; 4]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
pub struct MappedImage<'a, P> {
    mapping: Option<HostMapping<'a>>,
    start: NonNull<P>,
    pitch: Pitch,
    size: [usize; 3],
    writable: bool,
    borrow: PhantomData<&'a mut [P]>,
}

/// # Mapping
impl Queue {
    /// Waits for the commands on `image`, and lets the host read and change the region of `size`
    /// at `origin`; or only read it, if the image is `HOST_READ_ONLY`.
    ///
    /// # Errors
    /// As [`Image::region`]. [`Error::Access`] if the image is `HOST_NO_ACCESS`, and
    /// [`Error::Misaligned`] if the driver's address or pitch does not suit `P`.
    #[doc(alias = "clEnqueueMapImage")]
    pub fn map_image<'a, P: Pod>(
        &'a self,
        image: &'a mut Image<P>,
        origin: impl Into<Dims>,
        size: impl Into<Dims>,
    ) -> Result<MappedImage<'a, P>> {
        let region = image.region(origin, size)?;
        let writable = !region.image.memory.flags.contains(MemFlags::HOST_READ_ONLY);
        let mut mapped = MappedImage {
            mapping: None,
            start: NonNull::dangling(),
            pitch: Pitch::default(),
            size: region.size,
            writable,
            borrow: PhantomData,
        };
        let Some(on_device) = region.on_device(self)? else { return Ok(mapped) };
        // Rusticl ignores a 1D array's first layer, so such a map starts at layer 0.
        let is_1d_array = region.image.shape.kind == MemObjectType::IMAGE1D_ARRAY;
        let ([x, y, z], [width, height, depth]) = (region.origin, region.size);
        let extra = if is_1d_array { y } else { 0 };
        let flags = if writable { MapFlags::WRITE } else { MapFlags::READ };
        let mapping = self.mapping(
            on_device.memory,
            on_device.mem,
            on_device.bytes(),
            flags,
            |queue, events| {
                // SAFETY: the image is borrowed exclusively, and refuses commands until it is unmapped.
                let made = unsafe {
                    queue.enqueue_map_image(
                        on_device.mem,
                        false,
                        flags,
                        [x, y - extra, z],
                        [width, height + extra, depth],
                        events,
                    )
                }?;
                mapped.pitch = made.pitch;
                Ok(made.start)
            },
        )?;
        if is_1d_array {
            // Its layers are our rows.
            mapped.pitch.row = mapped.pitch.slice;
        }
        if !(mapped.pitch.row | mapped.pitch.slice).is_multiple_of(align_of::<P>()) {
            return Err(Error::Misaligned {
                what: format!("the driver mapped the image with {:?}, but its rows", mapped.pitch),
                alignment: align_of::<P>(),
                remedy: "use `read_image`",
            });
        }
        // SAFETY: the extra layers are part of the mapping.
        mapped.start = unsafe { mapping.start_of::<P>()?.byte_add(extra * mapped.pitch.row) };
        mapped.mapping = Some(mapping);
        Ok(mapped)
    }
}

impl<P> MappedImage<'_, P> {
    fn locate(&self, y: usize, z: usize) -> Result<*mut [P]> {
        crate::memory::checked_range(y..=y, self.size[1])?;
        crate::memory::checked_range(z..=z, self.size[2])?;
        Ok(std::ptr::slice_from_raw_parts_mut(
            self.start.as_ptr().wrapping_byte_add(y * self.pitch.row + z * self.pitch.slice),
            self.size[0],
        ))
    }

    /// Row `y` of slice `z`, both counted from the region's origin.
    ///
    /// # Errors
    /// [`Error::OutOfBounds`] if the region has no such row.
    pub fn row(&self, y: usize, z: usize) -> Result<&[P]> {
        // SAFETY: the row is mapped and aligned, or empty; and the image is borrowed exclusively.
        Ok(unsafe { &*self.locate(y, z)? })
    }

    /// Like [`row`](Self::row), to change.
    ///
    /// # Errors
    /// As [`row`](Self::row), and [`Error::Access`] if the image is `HOST_READ_ONLY`.
    pub fn row_mut(&mut self, y: usize, z: usize) -> Result<&mut [P]> {
        if !self.writable {
            return Err(Error::Access {
                refusal: "the host may not write",
                flags: MemFlags::HOST_READ_ONLY,
            });
        }
        // SAFETY: as for `row`, and it is mapped for writing.
        Ok(unsafe { &mut *self.locate(y, z)? })
    }

    /// The distances in bytes between rows and between slices.
    pub fn pitch(&self) -> Pitch {
        self.pitch
    }

    /// Like dropping it, but reports a failure at once.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors). The image then stays mapped.
    pub fn unmap(mut self) -> Result<()> {
        self.mapping.as_mut().map_or(Ok(()), HostMapping::end)
    }
}

impl<P> std::fmt::Debug for MappedImage<'_, P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "MappedImage<{}>({:?})", std::any::type_name::<P>(), self.size)
    }
}
