//! The kinds and sizes of images.

use crate::{Device, Dims, Error, Result, info};
use cl_core::{ImageDesc, Mem, MemObjectType, Pitch};

/// An image's kind and size in pixels. A `usize`, `[usize; 2]` or `[usize; 3]` is a plain image of
/// that many dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub(crate) kind: MemObjectType,
    /// An array's layers are its last dimension.
    pub(crate) size: [usize; 3],
}

impl<D: Into<Dims>> From<D> for Shape {
    fn from(size: D) -> Self {
        let size = size.into();
        Self {
            kind: [MemObjectType::IMAGE1D, MemObjectType::IMAGE2D, MemObjectType::IMAGE3D]
                [size.len() - 1],
            size: size.padded(1),
        }
    }
}

impl Shape {
    /// An `image1d_array_t`.
    pub fn array_1d(width: usize, layers: usize) -> Self {
        Self { kind: MemObjectType::IMAGE1D_ARRAY, size: [width, layers, 1] }
    }

    /// An `image2d_array_t`.
    pub fn array_2d([width, height]: [usize; 2], layers: usize) -> Self {
        Self { kind: MemObjectType::IMAGE2D_ARRAY, size: [width, height, layers] }
    }

    /// Its kind.
    pub fn kind(&self) -> MemObjectType {
        self.kind
    }

    /// Its size. An array's layers are the dimension after its last, and unused ones are 1.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The shape of an existing image.
    pub(super) fn of(mem: &Mem) -> Result<Self> {
        let kind = mem.info(info::CL_MEM_TYPE)?;
        let keys: &[_] = match kind {
            MemObjectType::IMAGE1D | MemObjectType::IMAGE1D_BUFFER => &[info::CL_IMAGE_WIDTH],
            MemObjectType::IMAGE1D_ARRAY => &[info::CL_IMAGE_WIDTH, info::CL_IMAGE_ARRAY_SIZE],
            MemObjectType::IMAGE2D => &[info::CL_IMAGE_WIDTH, info::CL_IMAGE_HEIGHT],
            MemObjectType::IMAGE2D_ARRAY => {
                &[info::CL_IMAGE_WIDTH, info::CL_IMAGE_HEIGHT, info::CL_IMAGE_ARRAY_SIZE]
            }
            MemObjectType::IMAGE3D => {
                &[info::CL_IMAGE_WIDTH, info::CL_IMAGE_HEIGHT, info::CL_IMAGE_DEPTH]
            }
            _ => return Err(Error::invalid(format_args!("a {kind:?} is no image"))),
        };
        let mut size = [1; 3];
        for (axis, key) in keys.iter().enumerate() {
            size[axis] = mem.image_info(*key)?;
        }
        Ok(Self { kind, size })
    }

    /// Fails unless `device` has images of this size.
    pub(super) fn check(&self, device: &Device) -> Result<()> {
        use info::*;
        let keys: &[_] = match self.kind {
            MemObjectType::IMAGE1D => &[CL_DEVICE_IMAGE2D_MAX_WIDTH],
            MemObjectType::IMAGE1D_BUFFER => &[CL_DEVICE_IMAGE_MAX_BUFFER_SIZE],
            MemObjectType::IMAGE1D_ARRAY => {
                &[CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE]
            }
            MemObjectType::IMAGE2D => &[CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT],
            MemObjectType::IMAGE2D_ARRAY => &[
                CL_DEVICE_IMAGE2D_MAX_WIDTH,
                CL_DEVICE_IMAGE2D_MAX_HEIGHT,
                CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
            ],
            _ => &[
                CL_DEVICE_IMAGE3D_MAX_WIDTH,
                CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                CL_DEVICE_IMAGE3D_MAX_DEPTH,
            ],
        };
        let limits = keys.iter().map(|key| device.info(*key)).collect::<Result<Vec<_>>>()?;
        let size = &self.size[..limits.len()];
        match size.iter().zip(&limits).all(|(size, limit)| (1..=*limit).contains(size)) {
            true => Ok(()),
            false => Err(device.lacks(format_args!(
                "an {:?} of {size:?} pixels; sizes run from 1 to {limits:?}",
                self.kind
            ))),
        }
    }

    pub(super) fn desc<'a>(&self, over: Option<&'a Mem>, row: usize) -> ImageDesc<'a> {
        let [width, y, z] = self.size;
        let (height, depth, array_size) = match self.kind {
            MemObjectType::IMAGE1D_ARRAY => (0, 0, y),
            MemObjectType::IMAGE2D => (y, 0, 0),
            MemObjectType::IMAGE2D_ARRAY => (y, 0, z),
            MemObjectType::IMAGE3D => (y, z, 0),
            _ => (0, 0, 0),
        };
        ImageDesc {
            kind: self.kind,
            width,
            height,
            depth,
            array_size,
            pitch: Pitch { row, slice: 0 },
            over,
        }
    }
}
