//! New arrays.

use super::layout::{Layout, count};
use super::{Array, Element, Expr, Operand, Ops};
use crate::algo::{Float, Number, Philox};
use crate::{Error, Queue, Result};

impl<T: Element> Array<T> {
    /// A copy of `elements`, which fill `shape` in row-major order.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] if `shape` has another number of elements.
    pub fn new(queue: &Queue, shape: impl AsRef<[usize]>, elements: &[T]) -> Result<Self> {
        let layout = Layout::new(shape.as_ref(), elements.len())?;
        Ok(Self { buffer: queue.upload(T::to_stored(elements))?, layout, queue: queue.clone() })
    }

    /// An array of zeros.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    pub fn zeros(queue: &Queue, shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::of(queue, shape.as_ref(), queue.zeros(count(shape.as_ref())?)?)
    }

    /// An array whose elements are all `value`.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    #[doc(alias = "from_elem")]
    pub fn full(queue: &Queue, shape: impl AsRef<[usize]>, value: T) -> Result<Self> {
        Self::filled(queue, shape.as_ref(), |array| queue.fill(array, T::to_stored(&[value])[0]))
    }

    /// `fill` writes every element, and reads none.
    fn filled(
        queue: &Queue,
        shape: &[usize],
        fill: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Self> {
        // SAFETY: it is given out only once it is filled.
        let array = unsafe { Self::uninit(queue, shape) }?;
        fill(&array).map(|()| array)
    }
}

impl<T: Number> Array<T> {
    /// The numbers `start + i * step` that come before `end`, along one axis. The step is finite,
    /// and not 0. Where floats lie further apart than the step, numbers are rounded to their
    /// neighbours, of which `end` can be one.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the step is 0 or not finite, or the numbers cannot be counted.
    #[doc(alias = "arange")]
    pub fn range(queue: &Queue, start: T, end: T, step: T) -> Result<Self> {
        let len = T::count_steps(start, end, step).ok_or_else(|| {
            Error::invalid(format_args!(
                "the range from {start:?} to {end:?} in steps of {step:?} cannot be counted; the step \
                 must not be 0, and it and the distance must be finite"
            ))
        })?;
        let steps = Expr::indices(queue, len).cast::<T::Sum>();
        (steps * widened(step) + widened(start)).cast().eval()
    }

    /// Random integers of the type's whole range, or floats from 0 to below 1.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    pub fn random_uniform(
        queue: &Queue,
        shape: impl AsRef<[usize]>,
        generator: &mut Philox,
    ) -> Result<Self> {
        Self::filled(queue, shape.as_ref(), |array| generator.uniform(queue, array))
    }
}

impl<T: Float> Array<T> {
    /// `len` evenly spaced numbers from `start` to `end`, both included, along one axis.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    pub fn linspace(queue: &Queue, start: T, end: T, len: usize) -> Result<Self> {
        let (index, last) = (Expr::indices(queue, len), len.saturating_sub(1).max(1) as i64);
        // In halves, since the distance between two floats can overflow.
        let half = |value: T| widened(value) * 0.5f32.into_expr().cast();
        let halves =
            index.cast() * ((half(end) - half(start)) / last.into_expr().cast()) + half(start);
        index.eq(0).select(start, index.eq(last).select(end, (&halves + &halves).cast())).eval()
    }

    /// Random normal numbers of mean 0 and standard deviation 1.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    pub fn random_normal(
        queue: &Queue,
        shape: impl AsRef<[usize]>,
        generator: &mut Philox,
    ) -> Result<Self> {
        Self::filled(queue, shape.as_ref(), |array| generator.normal(queue, array))
    }
}

/// `value` in the type of its sums, since a `f16` cannot count far.
fn widened<'a, T: Number>(value: T) -> Expr<'a, T::Sum> {
    value.into_expr().cast()
}
