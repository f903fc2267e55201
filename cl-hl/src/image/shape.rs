//! The kinds and sizes of images.

use crate::{Device, Dims, Result, info};
use cl_core::{ImageDesc, Mem, MemObjectType, Pitch};

/// An image's kind and size in pixels. Whatever makes a [`Dims`], such as `[640, 480]`, is a plain
/// image of that many dimensions.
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
        Ok(Self { kind: mem.info(info::CL_MEM_TYPE)?, size: mem.image_size()? })
    }

    /// Fails unless `device` has images of this size.
    pub(super) fn check(&self, device: &Device) -> Result<()> {
        let limits = device.as_core().max_image_size(self.kind)?;
        if self.size.iter().zip(limits).all(|(size, limit)| (1..=limit).contains(size)) {
            return Ok(());
        }
        let used = limits.iter().rposition(|&limit| limit != 1).map_or(3, |last| last + 1);
        Err(device.lacks(format_args!(
            "an {:?} of {:?} pixels; sizes run from 1 to {:?}",
            self.kind,
            Dims::first(used, self.size),
            &limits[..used]
        )))
    }

    pub(crate) fn desc<'a>(&self, over: Option<&'a Mem>, row: usize) -> ImageDesc<'a> {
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
