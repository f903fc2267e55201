//! Scans.

use super::kernels::{Kernels, Recipe, group_scan_room, is_serial};
use super::operand::{check_output, located};
use super::operator::Operator;
use super::{Expression, Number};
use crate::{ArgList, AsView, Buffer, Queue, Result, View};

/// Replaces each element with the sum of those up to it and itself. Integers wrap.
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn inclusive_scan<T: Number>(queue: &Queue, buffer: &impl AsView<Element = T>) -> Result<()> {
    scan::<T, T::Sum>(queue, buffer.view(), &Operator::sum::<T>(), true)
}

/// Replaces each element with the sum of those before it. Integers wrap.
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn exclusive_scan<T: Number>(queue: &Queue, buffer: &impl AsView<Element = T>) -> Result<()> {
    scan::<T, T::Sum>(queue, buffer.view(), &Operator::sum::<T>(), false)
}

/// Like [`inclusive_scan`], with `combine`: an OpenCL C expression of `a` and then `b`, which is
/// associative but need not commute. `identity` is its neutral value. Both can use `combine`'s
/// [named scalars](Expression).
///
/// # Errors
/// As [`reduce`](super::reduce).
///
/// # Safety
/// As for [`reduce`](super::reduce).
pub unsafe fn inclusive_scan_by<'a, T: Number>(
    queue: &Queue,
    buffer: &impl AsView<Element = T>,
    identity: &str,
    combine: impl Into<Expression<'a>>,
) -> Result<()> {
    scan::<T, T>(queue, buffer.view(), &Operator::User { identity, combine: combine.into() }, true)
}

/// Like [`inclusive_scan_by`], but each element gets only those before it.
///
/// # Errors
/// As [`reduce`](super::reduce).
///
/// # Safety
/// As for [`reduce`](super::reduce).
pub unsafe fn exclusive_scan_by<'a, T: Number>(
    queue: &Queue,
    buffer: &impl AsView<Element = T>,
    identity: &str,
    combine: impl Into<Expression<'a>>,
) -> Result<()> {
    scan::<T, T>(queue, buffer.view(), &Operator::User { identity, combine: combine.into() }, false)
}

/// The kernels for one type and operator, and the elements in each of their tiles.
struct Tiles<'a> {
    queue: &'a Queue,
    kernels: Kernels,
    size: usize,
}

impl<'a> Tiles<'a> {
    fn new<T: Number, A: Number>(queue: &'a Queue, operator: &Operator<'_>) -> Result<Self> {
        let items = if is_serial(queue.device()) { 64 << 10 } else { 64 / size_of::<A>().max(4) };
        let local_memory = |group| {
            let tile_room = if group == 1 { 1 } else { (items + 1) * group };
            (tile_room + group_scan_room(group)) * size_of::<A>()
        };
        let recipe =
            Recipe::new("scan.cl", include_str!("scan.cl")).ty::<T>("T").define("ITEMS", items);
        let kernels = operator.define::<A>(recipe)?.kernels(queue, local_memory)?;
        Ok(Self { queue, size: items * kernels.group, kernels })
    }

    /// The inclusive scan of the totals of `view`'s tiles. It is not empty.
    fn totals<T: Number, A: Number>(
        &self,
        view: View<'_, T>,
        operator: &Operator<'_>,
    ) -> Result<Buffer<A>> {
        let (len, xs) = (view.len(), located(view)?);
        // SAFETY: each group reads only below the length, and writes its own total. A user's
        // expressions are vouched for.
        let totals = unsafe {
            let totals = self.queue.uninit::<A>(len.div_ceil(self.size))?;
            let mut args = ArgList::new();
            operator
                .push_scalars(args.push(xs.bytes).push(xs.offset).push(len as u64).push(&totals))?;
            let size = self.kernels.groups(totals.len());
            self.queue.launch(&self.kernels.get("tile_totals")?, size, &args)?;
            drop(args);
            totals
        };
        if totals.len() > 1 {
            scan::<A, A>(self.queue, totals.view(), operator, true)?;
        }
        Ok(totals)
    }
}

/// Scans `T`s with partial results of `A`.
fn scan<T: Number, A: Number>(
    queue: &Queue,
    view: View<'_, T>,
    operator: &Operator<'_>,
    is_inclusive: bool,
) -> Result<()> {
    check_output(&view, true)?;
    let tiles = Tiles::new::<T, A>(queue, operator)?;
    queue.step(&[], &[&view], || {
        let totals = match view.len() > tiles.size {
            true => tiles.totals::<T, A>(view, operator)?,
            // SAFETY: the first tile reads no total. This only keeps the pointer from being null.
            false => unsafe { queue.uninit::<A>(1) }?,
        };
        let (len, xs) = (view.len(), located(view)?);
        let mut args = ArgList::new();
        args.push(xs.bytes).push(xs.offset).push(len as u64).push(&totals);
        operator.push_scalars(args.push(u32::from(is_inclusive)))?;
        // SAFETY: each group touches only its own tile, below the length, and the total before it.
        unsafe {
            queue.launch(
                &tiles.kernels.get("scan_tiles")?,
                tiles.kernels.groups(len.div_ceil(tiles.size)),
                &args,
            )
        }
    })
}
