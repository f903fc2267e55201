//! Histograms.

use super::kernels::{Recipe, is_serial};
use super::limits::{check_disjoint, count_in_u32, run_length};
use super::number::{Class, Primitive};
use super::operand::{UnitView, check_output, locate};
use super::{Float, Number};
use crate::{ArgList, AsView, Device, Error, Queue, Result, View};
use std::ops::{Bound, RangeBounds};

/// Sets `counts[k]` to how many of `keys` equal `k`. Other keys are ignored: those that are
/// negative, too large, or not whole.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (keys, counts) = (queue.upload(&[2, 0, 2, -1, 3])?, queue.zeros(3)?);
/// cl_hl::algo::histogram(&queue, &keys, &counts)?;
/// assert_eq!(queue.download(&counts)?, [1, 0, 2]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Overlap`] if the input and `counts` overlap, and [`Error::Invalid`] if either has more
/// than `u32::MAX` elements.
pub fn histogram<K: Number>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    counts: &impl AsView<Element = u32>,
) -> Result<()> {
    count(queue, keys.view(), None, counts.view())
}

/// Divides `range`, which is `low..high` or `low..=high`, into `counts.len()` bins of one width, and
/// sets each count to how many of `values` are in its bin. NaNs and values outside are ignored.
///
/// Bin `k` starts at `low + k * width`, computed in `T`, or in `f32` for `f16`. Bins so
/// narrow that rounding would blur their edges are an error.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (values, counts) = (queue.upload(&[0.1f32, 0.5, 1.0, 1.5])?, queue.zeros(2)?);
/// cl_hl::algo::histogram_range(&queue, &values, 0.0..=1.0, &counts)?;
/// assert_eq!(queue.download(&counts)?, [1, 2]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// As [`histogram`]. [`Error::Invalid`] if `range` lacks an end, does not rise or is not finite, or
/// its bins are too narrow.
pub fn histogram_range<T: Float + Into<f64>>(
    queue: &Queue,
    values: &impl AsView<Element = T>,
    range: impl RangeBounds<T>,
    counts: &impl AsView<Element = u32>,
) -> Result<()> {
    let counts = counts.view();
    count(queue, values.view(), Some(Edges::new(range, counts.len())?), counts)
}

/// Where the bins of a range lie.
struct Edges {
    /// The range's two ends, a bin's width, and the reciprocal of that.
    numbers: [f64; 4],
    includes_high: bool,
}

impl Edges {
    fn new<T: Float + Into<f64>>(range: impl RangeBounds<T>, bins: usize) -> Result<Self> {
        let (Bound::Included(&low), Bound::Included(&high) | Bound::Excluded(&high)) =
            (range.start_bound(), range.end_bound())
        else {
            return Err(Error::invalid("a histogram's range must be `low..high` or `low..=high`"));
        };
        let given = (low, high);
        let (low, high): (f64, f64) = (low.into(), high.into());
        let width = (high - low) / bins.max(1) as f64;
        let (is_normal, epsilon): (fn(f64) -> bool, f64) = match size_of::<T::Sum>() {
            8 => (f64::is_normal, f64::EPSILON),
            _ => (|number| (number as f32).is_normal(), f32::EPSILON.into()),
        };
        let refuse = |reason: &str| {
            Err(Error::invalid(format_args!(
                "the range from {:?} to {:?} cannot be divided into {bins} bins of {}: {reason}",
                given.0,
                given.1,
                std::any::type_name::<T::Sum>()
            )))
        };
        if high <= low {
            return refuse("it does not rise");
        }
        // A device may flush subnormal numbers to zero.
        if ![high - low, width, width.recip()].into_iter().all(is_normal) {
            return refuse("its length or a bin's width is not finite, or is too near 0");
        }
        // The kernel's first guess is at most one bin out only if bins are several roundings wide.
        if width < 4.0 * epsilon * low.abs().max(high.abs()) {
            return refuse("rounding would blur the edges of bins so narrow");
        }
        let includes_high = matches!(range.end_bound(), Bound::Included(_));
        Ok(Self { numbers: [low, high, width, width.recip()], includes_high })
    }
}

/// Where a work-group keeps its own counters. `histogram.cl` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Counters {
    /// In a row of global memory.
    Row,
    /// In local memory, for one of `bands` parts of the bins.
    Local { room: usize, bands: usize },
    /// In local memory, for only `tags` of the bins.
    Tagged { room: usize, tags: usize },
}

impl Counters {
    /// The place for `bins` counters, and the logarithm of how many copies each has.
    fn choose(device: &Device, bins: usize) -> (Self, u32) {
        if is_serial(device) {
            // Copies are worth having while they fit in the nearest cache.
            return (Self::Row, if bins <= 2048 { 2 } else { 0 });
        }
        let room = 1 << (device.local_memory() as usize / 4 * 3 / 4).clamp(16, 8192).ilog2();
        match bins.div_ceil(room) {
            bands @ ..=4 => (Self::Local { room, bands }, (room / bins).clamp(1, 32).ilog2()),
            _ => (Self::Tagged { room: room / 2, tags: room / 8 }, 2),
        }
    }
}

fn count<T: Number>(
    queue: &Queue,
    keys: View<'_, T>,
    edges: Option<Edges>,
    counts: View<'_, u32>,
) -> Result<()> {
    check_output(&counts, true)?;
    check_disjoint(&keys, &counts, "a histogram's input and its counts")?;
    count_in_u32(keys.len(), "keys")?;
    let (device, len, bins) = (queue.device(), keys.len(), count_in_u32(counts.len(), "bins")?);
    if len == 0 || bins == 0 {
        return queue.fill(&counts, 0);
    }

    let (counters, copy_bits) = Counters::choose(device, counts.len());
    let items = if counters == Counters::Row { 256 } else { 16 };
    let mut recipe = Recipe::new("histogram.cl", include_str!("histogram.cl"))
        .ty::<T>("T")
        .define("ITEMS", items);
    if T::CLASS == Class::Float {
        recipe = recipe.define("REAL", T::Sum::NAME);
    }
    if let Some(edges) = &edges {
        recipe = recipe.define("HIGH_TEST", if edges.includes_high { "<=" } else { "<" });
    }
    // A gap after each row keeps two cores from sharing a line of the cache.
    let row_len = ((counts.len() + 1) << copy_bits) + 32;
    let (recipe, local_counters, shortest_run) = match counters {
        Counters::Row => (recipe, 0, (4 * row_len).max(16 << 10)),
        Counters::Local { room, .. } => (recipe.define("ROOM", room), room, room),
        Counters::Tagged { room, tags } => {
            (recipe.define("ROOM", room).define("TAG_BITS", tags.ilog2()), room + tags, 4 * room)
        }
    };
    let kernels = recipe.kernels(queue, |_| local_counters * size_of::<u32>())?;
    // Each group clears and adds all its counters, so its run is at least as long as they are many.
    let tile = items * kernels.group;
    let bands = if let Counters::Local { bands, .. } = counters { bands } else { 1 };
    let run = run_length(device, len * bands, tile, 6).max(shortest_run.next_multiple_of(tile));
    let groups = len.div_ceil(run) * bands;

    // SAFETY: each group clears its row before it counts there.
    let rows = unsafe {
        queue.uninit::<u32>(if counters == Counters::Row { groups * row_len } else { 0 })
    }?;
    let [xs, out] = locate([UnitView::of(keys)?, UnitView::of(counts)?]);
    let mut args = ArgList::new();
    args.push(xs.bytes).push(xs.offset).push(len as u64).push(run as u64);
    args.push(out.bytes).push(out.offset).push(bins).push(copy_bits);
    if counters == Counters::Row {
        args.push(&rows).push(row_len as u64);
    }
    for number in edges.into_iter().flat_map(|edges| edges.numbers) {
        match size_of::<T::Sum>() {
            8 => args.push(number),
            _ => args.push(number as f32),
        };
    }
    queue.step(&[&keys], &[&counts], || {
        queue.fill(&counts, 0)?;
        // SAFETY: each group reads its run, below the length. `bin_of` gives at most `bins`, which
        // has counters only in a row. Counters that are shared are changed atomically.
        unsafe { queue.launch(&kernels.get("count")?, kernels.groups(groups), &args) }
    })
}
