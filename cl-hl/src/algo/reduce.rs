//! Reductions. Each waits for its result.

use super::generator::{Extreme, Job, Operation, Place, Reduction, Value};
use super::number::Primitive;
use super::operand::check_paired;
use super::{Expression, Number};
use crate::{AsView, Queue, Result, View};

/// The sum of `buffer`'s elements; 0 if it has none.
///
/// Integers wrap. Floats are summed in a tree whose order depends only on the length and the
/// device, so the result repeats exactly, and is about as accurate as pairwise summation.
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn sum<T: Number>(queue: &Queue, buffer: &impl AsView<Element = T>) -> Result<T> {
    let (job, x) = elements(buffer.view())?;
    total(queue, job, x)
}

/// The product of `buffer`'s elements; 1 if it has none. Integers wrap.
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn product<T: Number>(queue: &Queue, buffer: &impl AsView<Element = T>) -> Result<T> {
    let (mut job, x) = elements(buffer.view())?;
    let factor = job.cast(x, T::Sum::TYPE);
    result(queue, &job, factor, Reduction::PRODUCT)
}

/// The [`sum`] of the products of `a`'s and `b`'s elements. They have one length.
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if the lengths differ.
pub fn dot<T: Number>(
    queue: &Queue,
    a: &impl AsView<Element = T>,
    b: &impl AsView<Element = T>,
) -> Result<T> {
    let (a, b) = (a.view(), b.view());
    check_paired(("`a`", a.len()), ("`b`", b.len()))?;
    let (mut job, x) = elements(a)?;
    let y = job.load(Place::flat(b)?);
    let factors = [x, y].map(|factor| job.cast(factor, T::Sum::TYPE));
    let term = job.apply(Operation::Wrapping(b'*'), T::Sum::TYPE, &factors);
    total(queue, job, term)
}

/// The least element, unless there is none. As with `f32::min`, it is a NaN only if all are.
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn min<T: Number>(queue: &Queue, buffer: &impl AsView<Element = T>) -> Result<Option<T>> {
    extreme(queue, buffer.view(), Extreme::Least)
}

/// The greatest element, unless there is none. It is a NaN only if all are.
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn max<T: Number>(queue: &Queue, buffer: &impl AsView<Element = T>) -> Result<Option<T>> {
    extreme(queue, buffer.view(), Extreme::Greatest)
}

/// The index of the first element that equals the [`min`].
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn min_index<T: Number>(
    queue: &Queue,
    buffer: &impl AsView<Element = T>,
) -> Result<Option<usize>> {
    index_of(queue, buffer.view(), Extreme::Least)
}

/// The index of the first element that equals the [`max`].
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn max_index<T: Number>(
    queue: &Queue,
    buffer: &impl AsView<Element = T>,
) -> Result<Option<usize>> {
    index_of(queue, buffer.view(), Extreme::Greatest)
}

/// Reduces with `combine`, an OpenCL C expression of `a` and `b` that is associative and
/// commutative. `identity` is its neutral value. Both can use `combine`'s
/// [named scalars](Expression).
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let masks = queue.upload(&[1u32, 4, 5])?;
/// // SAFETY: the expressions touch no memory.
/// assert_eq!(unsafe { cl_hl::algo::reduce(&queue, &masks, "0", "a | b") }?, 5);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Build`](crate::Error::Build) if an expression does not compile.
/// [`Error::Invalid`](crate::Error::Invalid) if a scalar's name is no identifier, is an operand's,
/// or has three or more characters and no lower case.
///
/// # Safety
/// The expressions are a kernel's code, so they are free of undefined behaviour for these elements.
pub unsafe fn reduce<'a, T: Number>(
    queue: &Queue,
    buffer: &impl AsView<Element = T>,
    identity: &str,
    combine: impl Into<Expression<'a>>,
) -> Result<T> {
    let ((mut job, x), combine) = (elements(buffer.view())?, combine.into());
    job.name_scalars(combine.scalars_beside(&["a", "b"])?);
    // SAFETY: by the contract.
    result(queue, &job, x, unsafe { Reduction::of_text(identity, combine.text()) })
}

/// A job over `view`, and the value of its element.
fn elements<T: Number>(view: View<'_, T>) -> Result<(Job<'_>, Value)> {
    let mut job = Job::new(&[view.len()]);
    let element = job.load(Place::flat(view)?);
    Ok((job, element))
}

/// `job` is made of whole views of its length.
fn result<T: Number>(
    queue: &Queue,
    job: &Job<'_>,
    value: Value,
    reduction: Reduction<'_>,
) -> Result<T> {
    // SAFETY: the job stays within its views.
    let result = unsafe { job.reduce::<T>(queue, value, reduction, None) }?;
    Ok(queue.download(&result)?[0])
}

/// The last few terms are added here, which is quicker than one more launch.
fn total<T: Number>(queue: &Queue, mut job: Job<'_>, term: Value) -> Result<T> {
    let term = job.cast(term, T::Sum::TYPE);
    // SAFETY: the job is made of whole views of its length.
    let partials = unsafe { job.reduce_partly::<T::Sum>(queue, term, Reduction::SUM, 4096) }?;
    let mut terms = queue.download(&partials)?;
    while terms.len() > 1 {
        let kept = terms.len().div_ceil(2);
        let (low, high) = terms.split_at_mut(kept);
        low.iter_mut().zip(high).for_each(|(low, high)| *low = low.plus(*high));
        terms.truncate(kept);
    }
    Ok(T::from_sum(terms[0]))
}

fn extreme<T: Number>(queue: &Queue, view: View<'_, T>, wanted: Extreme) -> Result<Option<T>> {
    let (job, x) = elements(view)?;
    result(queue, &job, x, Reduction::extreme::<T>(wanted))
        .map(|extreme| (!view.is_empty()).then_some(extreme))
}

fn index_of<T: Number>(queue: &Queue, view: View<'_, T>, wanted: Extreme) -> Result<Option<usize>> {
    let (mut job, x) = elements(view)?;
    let (ranked, reduction) = job.ranked(x, wanted, None);
    result(queue, &job, ranked, reduction)
        .map(|index: u64| (!view.is_empty()).then_some(index as usize))
}
