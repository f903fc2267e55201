//! Pictures of the `image` crate.

use crate::{AsRegion, Error, Format, Image, Pod, Queue, Result};
use image::{GenericImageView, ImageBuffer, Luma, LumaA, Pixel, Rgb, Rgba};
use std::ops::Deref;

/// A pixel of the `image` crate: grey, grey with alpha, RGB or RGBA, of `u8`, `u16` or `f32`.
///
/// On the device each is RGBA, the one order that every driver has, and `read_imagef` reads it.
pub trait ImagePixel: Pixel<Subpixel: Pod> {
    /// The format of such a picture on the device.
    const FORMAT: Format<[Self::Subpixel; 4]>;

    /// The pixel of an RGBA one. Grey is taken from red, as it was spread on the way up.
    fn from_rgba(rgba: [Self::Subpixel; 4]) -> Self;
}

macro_rules! pixels {
    ($($channel:ty => $format:ident),*) => {$(
        pixels!($channel, $format: Luma [0], LumaA [0, 3], Rgb [0, 1, 2], Rgba [0, 1, 2, 3]);
    )*};
    ($channel:ty, $format:ident: $($pixel:ident [$($index:literal),*]),*) => {$(
        impl ImagePixel for $pixel<$channel> {
            const FORMAT: Format<[$channel; 4]> = Format::$format;

            fn from_rgba(rgba: [$channel; 4]) -> Self {
                Self([$(rgba[$index]),*])
            }
        }
    )*};
}

pixels!(u8 => RGBA_UNORM8, u16 => RGBA_UNORM16, f32 => RGBA_FLOAT);

/// # The `image` crate
impl Queue {
    /// A new 2D image of `picture`.
    ///
    /// ```
    /// # let queue = cl_hl::Queue::new()?;
    /// let picture = image::RgbImage::from_fn(5, 3, |x, y| image::Rgb([x as u8, y as u8, 9]));
    /// let on_device = queue.upload_picture(&picture)?;
    /// assert_eq!(queue.download_picture::<image::Rgb<u8>>(&on_device)?, picture);
    /// # Ok::<(), cl_hl::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Unsupported`] if the device lacks images, the format or the size. No device has an
    /// empty image.
    pub fn upload_picture<P: ImagePixel>(
        &self,
        picture: &ImageBuffer<P, impl Deref<Target = [P::Subpixel]>>,
    ) -> Result<Image<[P::Subpixel; 4]>> {
        let size = [picture.width() as usize, picture.height() as usize];
        match P::CHANNEL_COUNT {
            4 => self
                .image(P::FORMAT, size)
                .upload(&picture.as_raw().as_chunks().0[..size[0] * size[1]]),
            _ => self.upload_picture_view(picture),
        }
    }

    /// Like [`upload_picture`](Self::upload_picture), for any view: a part of a picture, flat
    /// samples in any layout, or a `DynamicImage` (as 8-bit RGBA).
    ///
    /// # Errors
    /// [`Error::Unsupported`] if the device lacks images, the format or the size. No device has an
    /// empty image.
    pub fn upload_picture_view<P: ImagePixel>(
        &self,
        picture: &impl GenericImageView<Pixel = P>,
    ) -> Result<Image<[P::Subpixel; 4]>> {
        let (width, height) = picture.dimensions();
        // SAFETY: all of it is written before it is given out.
        let image = unsafe { self.image(P::FORMAT, [width as usize, height as usize]).uninit() }?;
        let pixels: Vec<_> = picture.pixels().map(|(_, _, pixel)| pixel.to_rgba().0).collect();
        self.write_image(&image, &pixels).map(|()| image)
    }

    /// A new picture of a 2D RGBA image, or of a region of one.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless it is one slice of RGBA, and [`Error::Access`] if the host may not
    /// read it.
    pub fn download_picture<P: ImagePixel>(
        &self,
        image: &impl AsRegion<Pixel = [P::Subpixel; 4]>,
    ) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
        let region = image.as_region();
        let ([width, height, depth], order) = (region.size(), region.format().raw().order);
        let (Ok(width), Ok(height), 1, crate::ChannelOrder::RGBA | crate::ChannelOrder::SRGBA) =
            (width.try_into(), height.try_into(), depth, order)
        else {
            return Err(Error::invalid(format_args!(
                "a picture is one slice of RGBA, not {:?} of {order:?}",
                region.size()
            )));
        };
        let pixels = self.download_image(&region)?;
        if P::CHANNEL_COUNT == 4 {
            return ImageBuffer::from_raw(width, height, pixels.into_flattened())
                .ok_or_else(|| Error::overflow("the picture's size"));
        }
        Ok(ImageBuffer::from_fn(width, height, |x, y| {
            P::from_rgba(pixels[y as usize * width as usize + x as usize])
        }))
    }
}
