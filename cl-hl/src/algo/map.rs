//! Element-wise maps.

use super::generator::{Job, Place};
use super::{Expression, Number};
use crate::{AsView, Error, Queue, Result, View};

/// Sets each element of `output` to `expression`: OpenCL C of the element `x` of `input` and its
/// index `i`, a signed `long`. The two have one length. They may be the same view, but do not overlap
/// otherwise. An [`Expression`] can have named scalars too.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (bytes, levels) = (queue.upload(&[0u8, 64])?, queue.zeros::<f32>(2)?);
/// // SAFETY: the expression touches no memory.
/// unsafe { cl_hl::algo::map(&queue, &bytes, &levels, "x * 0.5f + i") }?;
/// assert_eq!(queue.download(&levels)?, [0.0, 33.0]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::LengthMismatch`] if the lengths differ, and [`Error::Overlap`] if the two overlap but
/// are not the same elements. For the expression, as [`reduce`](super::reduce).
///
/// # Safety
/// As for [`reduce`](super::reduce).
pub unsafe fn map<'a, X: Number, T: Number>(
    queue: &Queue,
    input: &impl AsView<Element = X>,
    output: &impl AsView<Element = T>,
    expression: impl Into<Expression<'a>>,
) -> Result<()> {
    // SAFETY: by the contract.
    unsafe { run::<X, X, T>(queue, input.view(), None, output.view(), &expression.into()) }
}

/// Like [`map`], with the elements `x` of `xs` and `y` of `ys`.
///
/// # Errors
/// As [`map`], for each input.
///
/// # Safety
/// As for [`reduce`](super::reduce).
pub unsafe fn zip_map<'a, X: Number, Y: Number, T: Number>(
    queue: &Queue,
    xs: &impl AsView<Element = X>,
    ys: &impl AsView<Element = Y>,
    output: &impl AsView<Element = T>,
    expression: impl Into<Expression<'a>>,
) -> Result<()> {
    // SAFETY: by the contract.
    unsafe { run(queue, xs.view(), Some(ys.view()), output.view(), &expression.into()) }
}

/// # Safety
/// As for [`reduce`](super::reduce).
unsafe fn run<X: Number, Y: Number, T: Number>(
    queue: &Queue,
    xs: View<'_, X>,
    ys: Option<View<'_, Y>>,
    output: View<'_, T>,
    expression: &Expression<'_>,
) -> Result<()> {
    check_input(&xs, &output)?;
    let mut job = Job::new(&[output.len()]);
    let (x, i) = (job.load(Place::flat(xs)?), job.position(&[1]));
    let (names, values): (&[_], &[_]) = match ys {
        Some(ys) => {
            check_input(&ys, &output)?;
            (&["x", "i", "y"], &[x, i, job.load(Place::flat(ys)?)])
        }
        None => (&["x", "i"], &[x, i]),
    };
    job.name_scalars(expression.scalars_beside(names)?);
    let result = job.text(expression.text(), T::TYPE, names, values);
    // SAFETY: the views have the job's length, and an input that overlaps the output is the same
    // elements; the expression by the contract.
    unsafe { job.map(queue, &[(Place::flat(output)?, result)]) }
}

fn check_input<X: Number, T: Number>(input: &View<'_, X>, output: &View<'_, T>) -> Result<()> {
    if input.len() != output.len() {
        return Err(Error::LengthMismatch { from: input.len(), to: output.len() });
    }
    match input.overlaps(output)
        && (input.byte_offset(), size_of::<X>()) != (output.byte_offset(), size_of::<T>())
    {
        true => Err(Error::Overlap {
            what: "a map's output and its input are not the same elements, but".into(),
        }),
        false => Ok(()),
    }
}
