//! Picking elements by their indices, or by a mask.

use super::layout::axis_len;
use super::lower::Lowering;
use super::{Array, ArrayView, Element, Expr, Integer, Operand, Ops, eval_together};
use crate::algo::generator::{Place, Shape, row_major};
use crate::{AsView, Error, Queue, Result, algo};

impl<T: Element> ArrayView<'_, T> {
    /// A new array of the elements at `indices` along `axis`, whose place the axes of `indices` take.
    ///
    /// An index that is negative or past the end is an error. It waits to learn whether there is one.
    ///
    /// ```
    /// # use cl_hl::array::Array;
    /// # let queue = cl_hl::Queue::new()?;
    /// let table = Array::new(&queue, [3, 2], &[0, 1, 10, 11, 20, 21])?;
    /// let rows = table.take(0, &Array::new(&queue, [2], &[2u32, 0])?)?;
    /// assert_eq!(rows.to_vec()?, [20, 21, 0, 1]);
    /// # Ok::<(), cl_hl::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such axis, or an index is negative or past its end.
    pub fn take<'i, I: Integer>(
        &self,
        axis: usize,
        indices: impl Operand<'i, I>,
    ) -> Result<Array<T>> {
        let (len, indices) = (axis_len(self.shape(), axis)?, indices.into_expr());
        // Another thread can write the indices after their check, so they are clamped too.
        let clamped = indices.cast::<u64>().minimum(len.saturating_sub(1) as u64);
        let distance = (clamped.cast::<i64>() * self.layout.strides[axis] as i64).into_node()?;
        distance.check_context(self.queue, self.shape())?;
        if !distance.shape.contains(&0) {
            check_indices(self.queue, indices, len)?;
        }

        let (before, after) = (&self.shape()[..axis], &self.shape()[axis + 1..]);
        let shape: Shape =
            [before, &distance.shape, after].into_iter().flatten().copied().collect();
        // SAFETY: it is given out only once the job has written all its elements.
        let taken = unsafe { Array::<T>::uninit(self.queue, &shape) }?;
        let mut strides = self.layout.strides.clone();
        strides.splice(axis..=axis, distance.shape.iter().map(|_| 0));
        let source = Place { offset: self.layout.offset, strides, ..Place::flat(self.memory)? };
        let target = Place { strides: row_major(&shape), ..Place::flat(taken.buffer.view())? };
        let mut lowering = Lowering::within(&shape, axis + distance.shape.len());
        let distance = lowering.value(&distance)?;
        let element = lowering.job.gather(source, distance);
        // SAFETY: if there is an index, the axis is not empty, and the distance stays within it. The
        // other places are views that are broadcast to the shape, and the target is new.
        unsafe { lowering.job.map(self.queue, &[(target, element)]) }?;
        drop(lowering);
        Ok(taken)
    }
}

impl<T: Element> Array<T> {
    /// As [`ArrayView::take`].
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such axis, or an index is negative or past its end.
    pub fn take<'i, I: Integer>(&self, axis: usize, indices: impl Operand<'i, I>) -> Result<Self> {
        self.view().take(axis, indices)
    }
}

/// `indices` has some elements.
fn check_indices<'a, I: Integer>(queue: &'a Queue, indices: Expr<'a, I>, len: usize) -> Result<()> {
    // A negative index becomes larger than any length. The zero gives a lone scalar a queue.
    let zero = Expr::indices(queue, 1).cast::<u64>();
    let worst = (zero + indices.cast::<u64>()).max()?.item()?;
    if worst < len as u64 {
        return Ok(());
    }
    let index = I::TYPE.integer_from(worst);
    Err(Error::invalid(format_args!(
        "the index {index} is out of bounds for an axis of length {len}"
    )))
}

pub fn filter<'a, T: Element>(values: Expr<'a, T>, mask: Expr<'a, bool>) -> Result<Array<T>> {
    let (values, mask): (Array<T>, Array<bool>) = eval_together((values, mask))?;
    let kept = algo::compact(values.queue(), &values, &mask)?;
    Array::of(values.queue(), &[kept.len()], kept)
}
