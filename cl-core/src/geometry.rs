//! Boxes within linear memory. Every number here counts bytes across, and rows and slices down.

use crate::{Error, Result};

/// The distance in bytes from one row to the next, and from one slice to the next.
/// Zero means that they are packed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Pitch {
    pub row: usize,
    pub slice: usize,
}

/// Where a box starts in linear memory, and how that memory is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// The first byte of a row, the row, and the slice.
    pub origin: [usize; 3],
    /// The memory's layout.
    pub pitch: Pitch,
}

impl Placement {
    /// One past the last byte of a box of `region` placed here. `None` if the box is empty, if its
    /// rows or slices would overlap, or on overflow.
    pub fn end(&self, region: [usize; 3]) -> Option<usize> {
        let [width, height, depth] = region;
        let row = if self.pitch.row == 0 { width } else { self.pitch.row };
        let packed_slice = row.checked_mul(height)?;
        let slice = if self.pitch.slice == 0 { packed_slice } else { self.pitch.slice };
        if width == 0 || row < width || slice < packed_slice {
            return None;
        }
        let [x, y, z] = self.origin;
        let rows = y.checked_add(height.checked_sub(1)?)?.checked_mul(row)?;
        let slices = z.checked_add(depth.checked_sub(1)?)?.checked_mul(slice)?;
        x.checked_add(width)?.checked_add(rows)?.checked_add(slices)
    }

    /// Fails unless a box of `region` placed here lies within `len` bytes.
    pub(crate) fn check(&self, call: &'static str, region: [usize; 3], len: usize) -> Result<()> {
        match self.end(region) {
            Some(end) if end <= len => Ok(()),
            Some(end) => {
                Err(Error::invalid(call, format_args!("the region ends at byte {end} of {len}")))
            }
            None => Err(Error::invalid(
                call,
                format_args!("the region {region:?} does not fit {self:?}"),
            )),
        }
    }
}
