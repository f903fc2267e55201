//! Other crates' types, to the device and back. Each is behind the feature of its name.

#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;

#[cfg(feature = "image")]
pub use image::ImagePixel;
