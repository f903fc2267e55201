//! Making images, and the rules for their descriptions.

use super::{ImageDesc, ImageFormat, axes, per_axis};
use crate::call::{self, call, ensure, first, list, make};
use crate::memory::{KERNEL_ACCESS, MemFacts, PLAIN_FLAGS, check_flags};
use crate::reference::Reference;
use crate::{
    ChannelOrder, ChannelType, Context, Device, Error, Mem, MemFlags, MemObjectType, Pitch, Result,
    info,
};
use cl_sys::*;
use std::ffi::c_void;
use std::ptr;

const CREATE: &str = "clCreateImage";

impl ImageDesc<'_> {
    /// This description with zeros for what its kind does not use. Drivers multiply by some of those.
    fn without_unused(self) -> Self {
        use MemObjectType as Kind;
        let kept_in = |kinds: &[Kind], size| if kinds.contains(&self.kind) { size } else { 0 };
        Self {
            height: kept_in(&[Kind::IMAGE2D, Kind::IMAGE2D_ARRAY, Kind::IMAGE3D], self.height),
            depth: kept_in(&[Kind::IMAGE3D], self.depth),
            array_size: kept_in(&[Kind::IMAGE1D_ARRAY, Kind::IMAGE2D_ARRAY], self.array_size),
            ..self
        }
    }
}

impl Context {
    pub(crate) fn require_images(&self, call: &'static str) -> Result<()> {
        self.require_device(call, |device| device.info(info::CL_DEVICE_IMAGE_SUPPORT))
    }

    /// An image whose contents are unspecified, or are those of `desc.over`. Its format is a
    /// standard one. Only an image over a buffer has a pitch.
    pub fn create_image(
        &self,
        flags: MemFlags,
        format: ImageFormat,
        desc: &ImageDesc<'_>,
    ) -> Result<Mem> {
        self.require_images(CREATE)?;
        check_flags(CREATE, flags, PLAIN_FLAGS)?;
        let size = self.checked_image_size(desc)?;
        let Some(pixel_size) = format.pixel_size() else {
            let reason = format!("{format:?} needs the `unsafe` form of this call");
            return Err(Error::refused(CREATE, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, reason));
        };
        self.check_image_memory(flags, desc, size, pixel_size)?;
        let access = Some(flags & KERNEL_ACCESS).filter(|access| !access.is_empty());
        let inherited =
            desc.over.map(Mem::facts).transpose()?.map(|over| over.flags & KERNEL_ACCESS);
        let formats =
            self.supported_image_formats(access.or(inherited).unwrap_or_default(), desc.kind)?;
        ensure!(
            formats.contains(&format),
            CREATE,
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "no device has {format:?} for an {:?}",
            desc.kind
        );
        // SAFETY: there is no property and no pointer, and the rest is checked.
        let image = unsafe {
            self.create_image_with_properties(&[], flags, format, desc, ptr::null_mut())
        }?;
        // Only now can the driver be asked what a pixel takes.
        let actual = image.as_image(CREATE)?.pixel_size;
        if actual > pixel_size {
            self.check_image_memory(flags, desc, size, actual)?;
        }
        Ok(image)
    }

    /// The size that `desc` gives, if a device has such images.
    fn checked_image_size(&self, desc: &ImageDesc<'_>) -> Result<[usize; 3]> {
        let kind = desc.kind;
        ensure!(
            !axes(kind).is_empty(),
            CREATE,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "{kind:?} is not a kind of image"
        );
        let size = per_axis(kind, |axis| Ok((axis.described)(desc)))?;
        let fits = |device: &Device| {
            let limits = device.max_image_size(kind)?;
            Ok(size.iter().zip(limits).all(|(size, limit)| (1..=limit).contains(size)))
        };
        ensure!(
            self.any_device(fits)?,
            CREATE,
            CL_INVALID_IMAGE_SIZE,
            "no device has an {kind:?} of {size:?} pixels"
        );
        Ok(size)
    }

    /// Fails unless the image can be allocated, or the object under it holds it. Drivers size the
    /// memory by a pitch that they have not checked, and multiply without a check for overflow.
    fn check_image_memory(
        &self,
        flags: MemFlags,
        desc: &ImageDesc<'_>,
        size: [usize; 3],
        pixel_size: usize,
    ) -> Result<()> {
        use MemObjectType as Kind;
        let Some(over) = desc.over else {
            ensure!(
                desc.kind != Kind::IMAGE1D_BUFFER,
                CREATE,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "an {:?} needs a buffer under it",
                desc.kind
            );
            ensure!(
                desc.pitch == Pitch::default(),
                CREATE,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "an image with no memory under it cannot have {:?}",
                desc.pitch
            );
            let bytes = size.into_iter().fold(pixel_size, usize::saturating_mul);
            return self.check_allocation(CREATE, bytes);
        };
        let over = over.facts()?;
        self.check_same(CREATE, &over.context)?;
        over.check_flags_over(CREATE, flags)?;
        ensure!(
            desc.pitch.slice == 0,
            CREATE,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image over other memory has no slice pitch"
        );
        match (desc.kind, over.kind, &over.image) {
            (Kind::IMAGE1D_BUFFER | Kind::IMAGE2D, Kind::BUFFER, _) => {
                self.check_image_in_buffer(desc, size, pixel_size, over)
            }
            (Kind::IMAGE2D, Kind::IMAGE2D, Some(image)) => {
                self.platform()?.require("an image over an image", 2, 0)?;
                ensure!(
                    image.size == size && image.pixel_size == pixel_size && desc.pitch.row == 0,
                    CREATE,
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "an image over an image has no pitch of its own, and that one's {:?} pixels of {} bytes",
                    image.size,
                    image.pixel_size
                );
                Ok(())
            }
            (kind, under, _) => {
                let reason =
                    format!("an {kind:?} cannot be made over an object of the kind {under:?}");
                Err(Error::refused(CREATE, CL_INVALID_IMAGE_DESCRIPTOR, reason))
            }
        }
    }

    fn check_image_in_buffer(
        &self,
        desc: &ImageDesc<'_>,
        [width, height, _]: [usize; 3],
        pixel_size: usize,
        buffer: &MemFacts,
    ) -> Result<()> {
        let packed_row = width.saturating_mul(pixel_size);
        let row = if desc.pitch.row == 0 { packed_row } else { desc.pitch.row };
        ensure!(
            row >= packed_row && row.saturating_mul(height) <= buffer.size,
            CREATE,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image of {height} rows of {packed_row} bytes, {row} apart, does not fit a buffer of {}",
            buffer.size
        );
        let suits =
            |device: &Device| Ok(row.is_multiple_of(device.image_pitch_alignment()? * pixel_size));
        ensure!(
            desc.kind != MemObjectType::IMAGE2D || self.any_device(suits)?,
            CREATE,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "no device has 2D images over buffers with rows of {row} bytes; see `Device::image_pitch_alignment`"
        );
        Ok(())
    }

    /// An image with any flags. Name-and-value pairs need OpenCL 3.0.
    ///
    /// # Safety
    /// As for [`create_buffer_with_properties`](Self::create_buffer_with_properties). `format` and
    /// `desc` are valid for a device, and `host` holds the whole image with `desc.pitch`.
    #[doc(alias("clCreateImage", "clCreateImageWithProperties"))]
    pub unsafe fn create_image_with_properties(
        &self,
        properties: &[(cl_mem_properties, cl_mem_properties)],
        flags: MemFlags,
        format: ImageFormat,
        desc: &ImageDesc<'_>,
        host: *mut c_void,
    ) -> Result<Mem> {
        desc.over.map_or(Ok(()), |over| self.check_same(CREATE, &over.facts()?.context))?;
        if !properties.is_empty() {
            self.platform()?.require("clCreateImageWithProperties", 3, 0)?;
        }
        let properties = call::properties(properties.iter().copied());
        // SAFETY: the platform has the call, and the list is terminated; the rest by the contract.
        let made = unsafe { self.make_image(&properties, flags, format, desc, host) }?;
        self.own_mem(made, desc.over)
    }

    /// The driver's call alone.
    ///
    /// # Safety
    /// As for `create_image_with_properties`. `properties` is empty, or is a terminated list for a
    /// platform of OpenCL 3.0.
    pub(crate) unsafe fn make_image(
        &self,
        properties: &[cl_mem_properties],
        flags: MemFlags,
        format: ImageFormat,
        desc: &ImageDesc<'_>,
        host: *mut c_void,
    ) -> Result<Reference<cl_mem>> {
        let desc = desc.without_unused();
        let format = cl_image_format {
            image_channel_order: format.order.0,
            image_channel_data_type: format.channel.0,
        };
        let desc = cl_image_desc {
            image_type: desc.kind.0,
            image_width: desc.width,
            image_height: desc.height,
            image_depth: desc.depth,
            image_array_size: desc.array_size,
            image_row_pitch: desc.pitch.row,
            image_slice_pitch: desc.pitch.slice,
            num_mip_levels: 0,
            num_samples: 0,
            __bindgen_anon_1: _cl_image_desc__bindgen_ty_1 {
                mem_object: desc.over.map_or(ptr::null_mut(), Mem::as_raw),
            },
        };
        let (context, flags, list) = (self.as_raw(), flags.bits(), first(properties));
        // SAFETY: the structs and the list outlive the call, whose result is ours; the rest by the
        // contract.
        unsafe {
            match properties.is_empty() {
                true => make!(clCreateImage(context, flags, &format, &desc, host)),
                false => {
                    make!(clCreateImageWithProperties(context, list, flags, &format, &desc, host))
                }
            }
        }
    }

    /// The formats that images of this kind and with these flags can have.
    #[doc(alias = "clGetSupportedImageFormats")]
    pub fn supported_image_formats(
        &self,
        flags: MemFlags,
        kind: MemObjectType,
    ) -> Result<Vec<ImageFormat>> {
        const CALL: &str = "clGetSupportedImageFormats";
        ensure!(!axes(kind).is_empty(), CALL, CL_INVALID_VALUE, "{kind:?} is not a kind of image");
        if !self.any_device(|device| device.info(info::CL_DEVICE_IMAGE_SUPPORT))? {
            return Ok(Vec::new());
        }
        let flags = if flags.is_empty() { MemFlags::READ_WRITE } else { flags };
        let blank = cl_image_format { image_channel_order: 0, image_channel_data_type: 0 };
        // SAFETY: `list` gives an array with the room that it states.
        let formats = list(blank, |room, formats, count| unsafe {
            call!(clGetSupportedImageFormats(
                self.as_raw(),
                flags.bits(),
                kind.0,
                room,
                formats,
                count
            ))
        })?;
        let typed = |raw: &cl_image_format| {
            ImageFormat::new(
                ChannelOrder(raw.image_channel_order),
                ChannelType(raw.image_channel_data_type),
            )
        };
        Ok(formats.iter().map(typed).collect())
    }
}
