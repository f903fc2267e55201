//! To and from arrays of the `ndarray` crate.

use super::{Array, ArrayView, Element};
use crate::{Error, Queue, Result};
use ndarray::{ArrayD, ArrayRef, Dimension};

impl<T: Element> Array<T> {
    /// A copy of `array`, whatever its layout in memory.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    pub fn from_ndarray<D: Dimension>(queue: &Queue, array: &ArrayRef<T, D>) -> Result<Self> {
        // SAFETY: an element is stored as itself, or is a `bool`, which is a valid `u8`. The view
        // is only read, and only while `array` is borrowed.
        let stored = unsafe { array.raw_view().cast::<T::Stored>().deref_into_view() };
        Self::of(queue, array.shape(), queue.upload_array(&stored)?)
    }

    /// Waits for a copy on the host.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    pub fn to_ndarray(&self) -> Result<ArrayD<T>> {
        self.view().to_ndarray()
    }
}

impl<T: Element> ArrayView<'_, T> {
    /// Waits for a copy on the host.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    pub fn to_ndarray(&self) -> Result<ArrayD<T>> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()?).map_err(Error::other)
    }
}
