//! Reductions and scans over each run of equal keys.

use super::kernels::{Kernels, Recipe, group_scan_room, is_serial};
use super::marks::Marks;
use super::operand::{check_output, check_paired, located};
use super::operator::Operator;
use super::select::{Rest, Selection, first_of};
use super::{Expression, Number};
use crate::{ArgList, AsView, Buffer, Queue, Result, View};

/// For each run of equal `keys`, its key and the sum of its `values`, in two new buffers. The runs
/// are those of [`unique`](super::unique), so sort by key first to get each key once.
///
/// Integers wrap, and float sums repeat exactly on one device. It waits to learn how many runs
/// there are.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (keys, values) = (queue.upload(&[4, 4, 9])?, queue.upload(&[0.5f32, 1.0, 2.0])?);
/// let (keys, sums) = cl_hl::algo::sum_by_key(&queue, &keys, &values)?;
/// assert_eq!((queue.download(&keys)?, queue.download(&sums)?), (vec![4, 9], vec![1.5, 2.0]));
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `keys` and `values` differ in length.
pub fn sum_by_key<K: Number, V: Number>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    values: &impl AsView<Element = V>,
) -> Result<(Buffer<K>, Buffer<V>)> {
    reduce::<K, V, V::Sum>(queue, keys.view(), values.view(), &Operator::sum::<V>())
}

/// Like [`sum_by_key`], with `combine`: an OpenCL C expression of `a` and then `b`, which is
/// associative but need not commute. `identity` is its neutral value. Both can use `combine`'s
/// [named scalars](Expression).
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `keys` and `values` differ in length; otherwise as
/// [`reduce`](super::reduce).
///
/// # Safety
/// As for [`reduce`](super::reduce).
pub unsafe fn reduce_by_key<'a, K: Number, V: Number>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    values: &impl AsView<Element = V>,
    identity: &str,
    combine: impl Into<Expression<'a>>,
) -> Result<(Buffer<K>, Buffer<V>)> {
    reduce::<K, V, V>(
        queue,
        keys.view(),
        values.view(),
        &Operator::User { identity, combine: combine.into() },
    )
}

/// Replaces each of `values` with the sum of those up to it and itself in its run of equal `keys`.
/// The runs are found first, so the two may overlap.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (keys, values) = (queue.upload(&[4, 4, 9, 9])?, queue.upload(&[1, 2, 3, 4])?);
/// cl_hl::algo::inclusive_scan_by_key(&queue, &keys, &values)?;
/// assert_eq!(queue.download(&values)?, [1, 3, 3, 7]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `keys` and `values` differ in length.
pub fn inclusive_scan_by_key<K: Number, V: Number>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    values: &impl AsView<Element = V>,
) -> Result<()> {
    let operator = Operator::sum::<V>();
    scan::<K, V, V::Sum>(queue, keys.view(), values.view(), &operator, Output::Inclusive)
}

/// Replaces each of `values` with the sum of those before it in its run of equal `keys`.
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `keys` and `values` differ in length.
pub fn exclusive_scan_by_key<K: Number, V: Number>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    values: &impl AsView<Element = V>,
) -> Result<()> {
    let operator = Operator::sum::<V>();
    scan::<K, V, V::Sum>(queue, keys.view(), values.view(), &operator, Output::Exclusive)
}

/// Like [`inclusive_scan_by_key`], with expressions as in [`reduce_by_key`].
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `keys` and `values` differ in length; otherwise as
/// [`reduce`](super::reduce).
///
/// # Safety
/// As for [`reduce`](super::reduce).
pub unsafe fn inclusive_scan_by_key_with<'a, K: Number, V: Number>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    values: &impl AsView<Element = V>,
    identity: &str,
    combine: impl Into<Expression<'a>>,
) -> Result<()> {
    let operator = Operator::User { identity, combine: combine.into() };
    scan::<K, V, V>(queue, keys.view(), values.view(), &operator, Output::Inclusive)
}

/// Like [`exclusive_scan_by_key`], with expressions as in [`reduce_by_key`].
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `keys` and `values` differ in length; otherwise as
/// [`reduce`](super::reduce).
///
/// # Safety
/// As for [`reduce`](super::reduce).
pub unsafe fn exclusive_scan_by_key_with<'a, K: Number, V: Number>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    values: &impl AsView<Element = V>,
    identity: &str,
    combine: impl Into<Expression<'a>>,
) -> Result<()> {
    let operator = Operator::User { identity, combine: combine.into() };
    scan::<K, V, V>(queue, keys.view(), values.view(), &operator, Output::Exclusive)
}

/// Reduces `V`s with partial results of `S`.
fn reduce<K: Number, V: Number, S: Number>(
    queue: &Queue,
    keys: View<'_, K>,
    values: View<'_, V>,
    operator: &Operator<'_>,
) -> Result<(Buffer<K>, Buffer<V>)> {
    check_paired(("`keys`", keys.len()), ("`values`", values.len()))?;
    let tiles = Tiles::new::<V, S>(queue, operator)?;
    if keys.is_empty() {
        return Ok((queue.zeros(0)?, queue.zeros(0)?));
    }
    // SAFETY: each run's total is written, and only those reach the user.
    let totals = unsafe { queue.uninit::<V>(values.len()) }?;
    let (run_keys, runs) = queue.step(&[&keys, &values], &[], || {
        let runs = Selection::new(queue, Marks::run_ends(queue, keys)?)?;
        let run_keys = runs.move_to_front(queue, keys, Rest::Dropped)?;
        tiles.run::<V, S>(values, &runs.bits, Output::RunTotals(&runs.ranks, totals.view()))?;
        Ok((run_keys, runs))
    })?;
    let count = runs.count(queue)?;
    Ok((first_of(queue, run_keys, count)?, first_of(queue, totals, count)?))
}

/// Scans `V`s with partial results of `S`.
fn scan<K: Number, V: Number, S: Number>(
    queue: &Queue,
    keys: View<'_, K>,
    values: View<'_, V>,
    operator: &Operator<'_>,
    output: Output<'_, V>,
) -> Result<()> {
    check_paired(("`keys`", keys.len()), ("`values`", values.len()))?;
    check_output(&values, true)?;
    let tiles = Tiles::new::<V, S>(queue, operator)?;
    if keys.is_empty() {
        return Ok(());
    }
    queue.step(&[&keys], &[&values], || {
        tiles.run::<V, S>(values, &Marks::run_ends(queue, keys)?.bits, output)
    })
}

/// What `scan_runs` writes.
#[derive(Clone, Copy)]
enum Output<'a, T> {
    /// A scan, in place.
    Exclusive,
    Inclusive,
    /// With a [`Selection`]'s ranks, each run's total into a buffer as long as the values.
    RunTotals(&'a Buffer<u64>, View<'a, T>),
}

/// The kernels for one type and operator, and the elements in each of their tiles.
struct Tiles<'a> {
    queue: &'a Queue,
    operator: &'a Operator<'a>,
    kernels: Kernels,
    size: usize,
}

impl<'a> Tiles<'a> {
    fn new<T: Number, S: Number>(queue: &'a Queue, operator: &'a Operator<'a>) -> Result<Self> {
        let items = if is_serial(queue.device()) { 16 << 10 } else { 16 };
        let local_memory = |group| match group {
            1 => 0,
            _ => ((items + 1) * group + 2 * group_scan_room(group)) * size_of::<S>(),
        };
        let recipe = Recipe::new("by_key.cl", include_str!("by_key.cl"))
            .ty::<T>("T")
            .define("PARTIAL2", format_args!("{}2", S::NAME))
            .define("ITEMS", items);
        let kernels = operator.define::<S>(recipe)?.kernels(queue, local_memory)?;
        Ok(Self { queue, operator, size: (items * kernels.group).max(32), kernels })
    }

    /// Scans the runs of `values`, which is not empty. `ends` has a bit for each value.
    fn run<T: Number, S: Number>(
        &self,
        values: View<'_, T>,
        ends: &Buffer<u32>,
        output: Output<'_, T>,
    ) -> Result<()> {
        let (queue, len, xs) = (self.queue, values.len() as u64, located(values)?);
        let tiles = values.len().div_ceil(self.size);
        let size = self.kernels.groups(tiles);
        // SAFETY: all of it is written next, unless there is only one tile, which does not read it.
        let carried = unsafe { queue.uninit::<S>(tiles) }?;
        let first_args = || {
            let mut args = ArgList::new();
            args.push(xs.bytes).push(xs.offset).push(len).push(ends).push(&carried);
            args
        };
        if tiles > 1 {
            let tile_ends = queue.zeros::<u32>(tiles.div_ceil(32))?;
            let mut args = first_args();
            self.operator.push_scalars(args.push(&tile_ends))?;
            // SAFETY: each group reads only below the length, writes its own total, and sets a bit
            // atomically. A user's expressions are vouched for.
            unsafe { queue.launch(&self.kernels.get("open_totals")?, size, &args) }?;
            let above = Self::new::<S, S>(queue, self.operator)?;
            above.run::<S, S>(carried.view(), &tile_ends, Output::Inclusive)?;
        }
        // A scan reads no ranks, so any buffer keeps that pointer from being null.
        let (output, ranks, out) = match output {
            Output::Exclusive => (0u32, ends.cast::<u8>()?, xs),
            Output::Inclusive => (1, ends.cast()?, xs),
            Output::RunTotals(ranks, totals) => (2, ranks.cast()?, located(totals)?),
        };
        let mut args = first_args();
        self.operator
            .push_scalars(args.push(output).push(ranks).push(out.bytes).push(out.offset))?;
        // SAFETY: each group reads its own tile, below the length. It writes that tile after reading
        // it, or else the totals of the runs that end in it, whose ranks are below the length.
        unsafe { queue.launch(&self.kernels.get("scan_runs")?, size, &args) }
    }
}
