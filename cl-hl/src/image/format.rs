//! Image formats, tied to the Rust type of a pixel.

use crate::{ChannelOrder, ChannelType, Error, ImageFormat, Pod, Result, info};
use cl_core::Mem;
use std::marker::PhantomData;

/// An image format whose pixels are `P` on the host.
///
/// The constants name the common ones. Kernels read `UNORM` and `FLOAT` formats with
/// `read_imagef`, `UINT` with `read_imageui`, and `INT` with `read_imagei`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format<P> {
    raw: ImageFormat,
    pixel: PhantomData<P>,
}

impl<P: Pod> Format<P> {
    /// Any standard format whose pixel has `P`'s size. Drivers differ on whether the padding of `RX`,
    /// `RGX` and `RGBX` takes room, so for those the size is checked when an image is made.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is no standard format, or its pixel has another size.
    pub fn new(order: ChannelOrder, channel: ChannelType) -> Result<Self> {
        use ChannelOrder as Order;
        let format = Self { raw: ImageFormat::new(order, channel), pixel: PhantomData };
        let Some(size) = format.raw.pixel_size() else {
            return Err(Error::invalid(format_args!("{:?} is no standard format", format.raw)));
        };
        let is_padded = matches!(order, Order::RX | Order::RGX | Order::RGBX | Order::SRGBX);
        if is_padded { Ok(format) } else { format.with_pixel_size(size) }
    }

    /// The format of `image`, if the driver says that its pixel has `P`'s size.
    pub(super) fn of(image: &Mem) -> Result<Self> {
        let format = Self { raw: image.image_info(info::CL_IMAGE_FORMAT)?, pixel: PhantomData };
        format.with_pixel_size(image.image_info(info::CL_IMAGE_ELEMENT_SIZE)?)
    }

    fn with_pixel_size(self, size: usize) -> Result<Self> {
        if size == size_of::<P>() {
            return Ok(self);
        }
        Err(Error::invalid(format_args!(
            "a pixel of {:?} has {size} bytes, but {} has {}",
            self.raw,
            std::any::type_name::<P>(),
            size_of::<P>()
        )))
    }

    /// Its channels and their type.
    pub fn raw(self) -> ImageFormat {
        self.raw
    }
}

macro_rules! formats {
    ($($pixel:ty { $($name:ident = $order:ident $channel:ident,)* })*) => {$(
        impl Format<$pixel> {$(
            #[doc = concat!("`CL_", stringify!($order), "` with `CL_", stringify!($channel), "`.")]
            pub const $name: Self = Self { raw: ImageFormat::new(ChannelOrder::$order, ChannelType::$channel), pixel: PhantomData };
        )*}
    )*};
}

formats! {
    u8 { R_UNORM8 = R UNORM_INT8, R_UINT8 = R UNSIGNED_INT8, }
    u16 { R_UNORM16 = R UNORM_INT16, R_UINT16 = R UNSIGNED_INT16, }
    u32 { R_UINT32 = R UNSIGNED_INT32, }
    i32 { R_INT32 = R SIGNED_INT32, }
    f32 { R_FLOAT = R FLOAT, }
    [u8; 2] { RG_UNORM8 = RG UNORM_INT8, }
    [f32; 2] { RG_FLOAT = RG FLOAT, }
    [u8; 4] { RGBA_UNORM8 = RGBA UNORM_INT8, BGRA_UNORM8 = BGRA UNORM_INT8, RGBA_UINT8 = RGBA UNSIGNED_INT8, }
    [i8; 4] { RGBA_INT8 = RGBA SIGNED_INT8, }
    [u16; 4] { RGBA_UNORM16 = RGBA UNORM_INT16, RGBA_UINT16 = RGBA UNSIGNED_INT16, RGBA_HALF = RGBA HALF_FLOAT, }
    [i16; 4] { RGBA_INT16 = RGBA SIGNED_INT16, }
    [u32; 4] { RGBA_UINT32 = RGBA UNSIGNED_INT32, }
    [i32; 4] { RGBA_INT32 = RGBA SIGNED_INT32, }
    [f32; 4] { RGBA_FLOAT = RGBA FLOAT, }
}

/// A colour to fill with, as red, green, blue and alpha. Its kind must be the image's: `[f32; 4]`,
/// `[u32; 4]` or `[i32; 4]`, as kernels read it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Color {
    Float([f32; 4]),
    Uint([u32; 4]),
    Int([i32; 4]),
}

impl Color {
    /// Transparent black, for an image of `channel`.
    pub(super) fn zero(channel: ChannelType) -> Self {
        match channel {
            ChannelType::UNSIGNED_INT8
            | ChannelType::UNSIGNED_INT16
            | ChannelType::UNSIGNED_INT32 => Self::Uint([0; 4]),
            ChannelType::SIGNED_INT8 | ChannelType::SIGNED_INT16 | ChannelType::SIGNED_INT32 => {
                Self::Int([0; 4])
            }
            _ => Self::Float([0.0; 4]),
        }
    }

    /// Its bits, if it suits an image of `channel`.
    pub(super) fn bits(self, channel: ChannelType) -> Result<[u32; 4]> {
        match (self, Self::zero(channel)) {
            (Self::Float(color), Self::Float(_)) => Ok(bytemuck::cast(color)),
            (Self::Uint(color), Self::Uint(_)) => Ok(color),
            (Self::Int(color), Self::Int(_)) => Ok(bytemuck::cast(color)),
            (_, example) => Err(Error::invalid(format_args!(
                "an image of {channel:?} is filled with a colour like {example:?}, not {self:?}"
            ))),
        }
    }
}

macro_rules! colors {
    ($($lane:ty => $kind:ident),*) => {$(
        impl From<[$lane; 4]> for Color {
            fn from(color: [$lane; 4]) -> Self {
                Self::$kind(color)
            }
        }
    )*};
}

colors!(f32 => Float, u32 => Uint, i32 => Int);
