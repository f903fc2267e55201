//! Very many small arrays in one buffer.

use super::{DeviceRegion, Source};
use crate::{AsView, Buffer, Error, Pod, Queue, Result, View};

/// Many arrays, one after the other in one buffer, with a table of where each starts.
///
/// Used as a buffer, it is all their elements. A kernel that also takes
/// [`offsets`](Self::offsets) finds array `i` at `offsets[i]..offsets[i + 1]`.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let packed = queue.upload_packed(&[vec![1, 2], vec![], vec![3, 4, 5]])?;
/// queue.fill(&packed.item(0)?, 9)?;
/// assert_eq!(queue.download_packed(&packed)?, [vec![9, 9], vec![], vec![3, 4, 5]]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Debug)]
pub struct Packed<T> {
    elements: Buffer<T>,
    offsets: Buffer<u64>,
    host_offsets: Vec<u64>,
}

impl<T: Pod> Packed<T> {
    /// The number of arrays.
    pub fn len(&self) -> usize {
        self.host_offsets.len() - 1
    }

    /// Whether there is no array.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A view of array `index`.
    ///
    /// # Errors
    /// [`Error::OutOfBounds`] if there is no such array.
    pub fn item(&self, index: usize) -> Result<View<'_, T>> {
        crate::memory::checked_range(index..=index, self.len())?;
        self.elements
            .slice(self.host_offsets[index] as usize..self.host_offsets[index + 1] as usize)
    }

    /// Where each array starts, in elements, and then where the last ends: a `global const ulong *`.
    pub fn offsets(&self) -> &Buffer<u64> {
        &self.offsets
    }
}

impl<T: Pod> AsView for Packed<T> {
    type Element = T;

    fn view(&self) -> View<'_, T> {
        self.elements.view()
    }
}

/// # Many small transfers
impl Queue {
    /// Copies `arrays` to the device, as one transfer.
    ///
    /// # Errors
    /// [`Error::Overflow`] if the arrays' total size overflows.
    pub fn upload_packed<T: Pod>(&self, arrays: &[impl AsRef<[T]>]) -> Result<Packed<T>> {
        // `as_ref` is the caller's code: it is asked once, and may answer differently next time.
        let mut pieces = Vec::with_capacity(arrays.len());
        let mut host_offsets = Vec::with_capacity(arrays.len() + 1);
        let mut len = 0usize;
        for array in arrays.iter().map(AsRef::as_ref) {
            host_offsets.push(len as u64);
            pieces.push((
                len.wrapping_mul(size_of::<T>()),
                if size_of::<T>() == 0 { &[] } else { bytemuck::cast_slice(array) },
            ));
            len = len
                .checked_add(array.len())
                .ok_or_else(|| Error::overflow("the arrays' total length"))?;
        }
        host_offsets.push(len as u64);
        // SAFETY: all of it is written before it is given out.
        let elements = unsafe { self.uninit(len) }?;
        if let Some(region) = DeviceRegion::of(elements.memory.span(), self)? {
            self.write_region(&region, &Source::Pieces(&pieces))?;
        }
        Ok(Packed { elements, offsets: self.upload(&host_offsets)?, host_offsets })
    }

    /// Copies every array of `packed` to the host, as one transfer. For all the elements in one
    /// `Vec`, use [`download`](Self::download).
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    pub fn download_packed<T: Pod>(&self, packed: &Packed<T>) -> Result<Vec<Vec<T>>> {
        let elements = self.download(packed)?;
        Ok(packed
            .host_offsets
            .windows(2)
            .map(|ends| elements[ends[0] as usize..ends[1] as usize].to_vec())
            .collect())
    }
}
