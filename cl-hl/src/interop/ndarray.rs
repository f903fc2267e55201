//! Arrays of the `ndarray` crate.

use crate::error::same_length;
use crate::{AsView, Buffer, Error, Pod, Queue, Result};
use ndarray::{Array, ArrayRef, Dimension, IntoDimension};

/// How much of an array is put in row-major order at a time.
const PIECE_BYTES: usize = 4 << 20;

/// # The `ndarray` crate
impl Queue {
    /// A new buffer of `array`'s elements in row-major order, whatever its layout in memory.
    ///
    /// ```
    /// # let queue = cl_hl::Queue::new()?;
    /// let matrix = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let transposed = queue.upload_array(&matrix.t())?;
    /// assert_eq!(queue.download_array(&transposed, (3, 2))?, matrix.t());
    /// # Ok::<(), cl_hl::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Overflow`] if the size in bytes overflows.
    pub fn upload_array<T: Pod, D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<Buffer<T>> {
        // SAFETY: all of it is written before it is given out.
        let buffer = unsafe { self.uninit(array.len()) }?;
        self.write_array(&buffer, array).map(|()| buffer)
    }

    /// Like [`upload_array`](Self::upload_array), into a buffer of as many elements.
    ///
    /// # Errors
    /// As [`write`](Self::write).
    pub fn write_array<T: Pod, D: Dimension>(
        &self,
        buffer: &impl AsView<Element = T>,
        array: &ArrayRef<T, D>,
    ) -> Result<()> {
        let view = buffer.view();
        same_length(array.len(), view.len())?;
        if let Some(elements) = array.as_slice() {
            return self.write(&view, elements);
        }
        // In pieces, since the host may have no room for a whole copy.
        let piece_len = (PIECE_BYTES / size_of::<T>().max(1)).max(1);
        let (mut elements, mut piece) = (array.iter(), Vec::new());
        self.step(&[], &[&view], || {
            (0..view.len()).step_by(piece_len).try_for_each(|start| {
                piece.clear();
                piece.extend(elements.by_ref().take(piece_len));
                self.write(&view.slice(start..start + piece.len())?, &piece)
            })
        })
    }

    /// A new array of `shape`, from a buffer of as many elements in row-major order.
    ///
    /// # Errors
    /// As [`read`](Self::read), and [`Error::Overflow`] if the shape's size overflows.
    pub fn download_array<T: Pod, S: IntoDimension>(
        &self,
        buffer: &impl AsView<Element = T>,
        shape: S,
    ) -> Result<Array<T, S::Dim>> {
        let (view, shape) = (buffer.view(), shape.into_dimension());
        same_length(
            view.len(),
            shape
                .size_checked()
                .ok_or_else(|| Error::overflow(format_args!("the shape {shape:?}")))?,
        )?;
        Array::from_shape_vec(shape, self.download(&view)?).map_err(Error::other)
    }

    /// Like [`download_array`](Self::download_array), into an array of any layout.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_array<T: Pod, D: Dimension>(
        &self,
        buffer: &impl AsView<Element = T>,
        into: &mut ArrayRef<T, D>,
    ) -> Result<()> {
        match into.as_slice_mut() {
            Some(elements) => self.read(buffer, elements),
            None => self.download_array(buffer, into.raw_dim()).map(|array| into.assign(&array)),
        }
    }
}
