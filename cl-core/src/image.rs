//! Images.

use crate::call::{self, call, create, first, list};
use crate::info::{self, Key, OfImage, query};
use crate::memory::check_plain;
use crate::owner::Owned;
use crate::{
    ChannelOrder, ChannelType, Context, Error, Mem, MemFlags, MemObjectType, Pitch, Placement,
    Result,
};
use cl_sys::*;
use std::ffi::c_void;
use std::ptr;

/// How an image stores a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub channel: ChannelType,
}

impl ImageFormat {
    /// The format with these channels, each stored as `channel`.
    pub const fn new(order: ChannelOrder, channel: ChannelType) -> Self {
        Self { order, channel }
    }

    /// A pixel's size in bytes, unless the format is a vendor's own.
    pub fn pixel_size(self) -> Option<usize> {
        use {ChannelOrder as O, ChannelType as T};
        let size = match self.channel {
            T::UNORM_SHORT_565 | T::UNORM_SHORT_555 => return Some(2),
            T::UNORM_INT_101010 | T::UNORM_INT_101010_2 => return Some(4),
            T::SNORM_INT8 | T::UNORM_INT8 | T::SIGNED_INT8 | T::UNSIGNED_INT8 => 1,
            T::SNORM_INT16
            | T::UNORM_INT16
            | T::SIGNED_INT16
            | T::UNSIGNED_INT16
            | T::HALF_FLOAT => 2,
            T::SIGNED_INT32 | T::UNSIGNED_INT32 | T::FLOAT => 4,
            _ => return None,
        };
        let channels = match self.order {
            O::R | O::A | O::INTENSITY | O::LUMINANCE | O::DEPTH => 1,
            O::RG | O::RA | O::RX => 2,
            O::RGB | O::SRGB | O::RGX => 3,
            O::RGBA | O::BGRA | O::ARGB | O::ABGR | O::SRGBA | O::SBGRA | O::RGBX | O::SRGBX => 4,
            _ => return None,
        };
        Some(size * channels)
    }
}

/// An image's kind and size, in pixels. What the kind does not use is ignored.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct ImageDesc<'a> {
    pub kind: MemObjectType,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub array_size: usize,
    /// The layout of the host memory or buffer that backs the image.
    pub pitch: Pitch,
    /// The buffer or image whose memory this one shares.
    pub over: Option<&'a Mem>,
}

impl Context {
    /// An image whose contents are unspecified, or are those of `desc.over`.
    pub fn create_image(
        &self,
        flags: MemFlags,
        format: ImageFormat,
        desc: &ImageDesc<'_>,
    ) -> Result<Mem> {
        const CALL: &str = "clCreateImage";
        check_plain(CALL, flags)?;
        // Drivers multiply these without a check for overflow.
        if let Some(over) = desc.over
            && over.info(info::CL_MEM_TYPE)? == MemObjectType::BUFFER
        {
            let rows = if desc.kind == MemObjectType::IMAGE2D { desc.height } else { 1 };
            let width = desc.width.saturating_mul(format.pixel_size().unwrap_or(1));
            let pitch = Pitch { row: desc.pitch.row, slice: 0 };
            Placement { origin: [0; 3], pitch }.check(
                CALL,
                [width, rows, 1],
                over.info(info::CL_MEM_SIZE)?,
            )?;
        }
        // SAFETY: there is no property and no pointer.
        unsafe { self.create_image_with_properties(&[], flags, format, desc, ptr::null_mut()) }
    }

    /// An image with any flags. Name-and-value pairs need OpenCL 3.0.
    ///
    /// # Safety
    /// As for [`create_buffer_with_properties`](Self::create_buffer_with_properties); `host` holds
    /// the whole image with `desc.pitch`.
    #[doc(alias("clCreateImage", "clCreateImageWithProperties"))]
    pub unsafe fn create_image_with_properties(
        &self,
        properties: &[(cl_mem_properties, cl_mem_properties)],
        flags: MemFlags,
        format: ImageFormat,
        desc: &ImageDesc<'_>,
        host: *mut c_void,
    ) -> Result<Mem> {
        self.check_owns("clCreateImage", desc.over)?;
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
        if !properties.is_empty() {
            self.platform()?.require("clCreateImageWithProperties", 3, 0)?;
        }
        let (context, flags, properties) =
            (self.as_raw(), flags.bits(), call::properties(properties.iter().copied()));
        // SAFETY: the structs and the terminated list outlive the call, whose result is ours; the
        // rest by the contract.
        unsafe {
            let made = match properties.is_empty() {
                true => create!(clCreateImage(context, flags, &format, &desc, host)),
                false => create!(clCreateImageWithProperties(
                    context,
                    first(&properties),
                    flags,
                    &format,
                    &desc,
                    host
                )),
            };
            Ok(Mem::from_raw(made?))
        }
    }

    /// The formats that images of this kind and with these flags can have.
    #[doc(alias = "clGetSupportedImageFormats")]
    pub fn supported_image_formats(
        &self,
        flags: MemFlags,
        kind: MemObjectType,
    ) -> Result<Vec<ImageFormat>> {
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

impl Mem {
    /// Answers `key` for an image.
    #[doc(alias = "clGetImageInfo")]
    pub fn image_info<T>(&self, key: Key<OfImage, T>) -> Result<T> {
        // SAFETY: the object is valid, and the key sizes the answer.
        unsafe { query!(key, clGetImageInfo(self.as_raw())) }
    }

    /// Fails unless `len` bytes laid out with `pitch` hold `region` of this image.
    pub(crate) fn check_host_image(
        &self,
        call: &'static str,
        region: [usize; 3],
        pitch: Pitch,
        len: usize,
    ) -> Result<()> {
        let [pixels, height, depth] = region;
        let width = pixels
            .checked_mul(self.image_info(info::CL_IMAGE_ELEMENT_SIZE)?)
            .ok_or_else(|| Error::invalid(call, "the region overflows"))?;
        let pitch = match self.info(info::CL_MEM_TYPE)? {
            // The specification steps between layers by the slice pitch, and some drivers by the row's.
            MemObjectType::IMAGE1D_ARRAY => Pitch { row: pitch.row.max(pitch.slice), slice: 0 },
            _ => pitch,
        };
        Placement { origin: [0; 3], pitch }.check(call, [width, height, depth], len)
    }
}
