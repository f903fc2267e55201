//! Merging and searching sorted keys.

use super::Number;
use super::kernels::{Kernels, Recipe, is_serial};
use super::limits::count_in_u32;
use super::operand::{UnitView, locate};
use super::select::copy_of;
use super::sort::define_keys;
use crate::{ArgList, AsView, Buffer, Queue, Result, View};

/// A new buffer of the keys of `a` and `b`, sorted. Both are in the order of [`sort`](super::sort);
/// if not, the result has some of their keys in some order.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let merged = cl_hl::algo::merge(&queue, &queue.upload(&[1, 4])?, &queue.upload(&[2, 4, 5])?)?;
/// assert_eq!(queue.download(&merged)?, [1, 2, 4, 4, 5]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn merge<K: Number>(
    queue: &Queue,
    a: &impl AsView<Element = K>,
    b: &impl AsView<Element = K>,
) -> Result<Buffer<K>> {
    let (a, b) = (a.view(), b.view());
    if a.is_empty() || b.is_empty() {
        return copy_of(queue, if a.is_empty() { b } else { a });
    }
    let Sorted { kernels, merged_by_group, .. } = Sorted::new::<K>(queue)?;
    let len = a.len() + b.len();
    let tiles = len.div_ceil(merged_by_group);
    // SAFETY: the first kernel writes each split, and the second each key.
    let (splits, merged) = unsafe { (queue.uninit::<u64>(tiles + 1)?, queue.uninit::<K>(len)?) };
    queue.step(&[&a, &b], &[], || {
        let (mut splitting, mut merging) = (both_inputs(a, b)?, both_inputs(a, b)?);
        splitting.push(tiles as u64).push(&splits);
        merging.push(&splits).push(merged.cast::<K::Bits>()?);
        // SAFETY: whatever the keys, a split takes no more of either input than it has. Each group
        // reads between its splits, and writes its own tile.
        unsafe {
            let size = kernels.groups(splits.len().div_ceil(kernels.group));
            queue.launch(&kernels.get("split_tiles")?, size, &splitting)?;
            queue.launch(&kernels.get("merge_tiles")?, kernels.groups(tiles), &merging)
        }
    })?;
    Ok(merged)
}

/// A new buffer with, for each of `keys`, how many of `sorted` are less: the first position at which
/// it could be inserted. `sorted` is in the order of [`sort`](super::sort); if not, each result is
/// some number up to its length.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (sorted, keys) = (queue.upload(&[1, 3, 3, 8])?, queue.upload(&[3, 0, 9])?);
/// let positions = cl_hl::algo::lower_bound(&queue, &sorted, &keys)?;
/// assert_eq!(queue.download(&positions)?, [1, 0, 4]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `sorted` has more than `u32::MAX` keys.
pub fn lower_bound<K: Number>(
    queue: &Queue,
    sorted: &impl AsView<Element = K>,
    keys: &impl AsView<Element = K>,
) -> Result<Buffer<u32>> {
    let (sorted, keys) = (sorted.view(), keys.view());
    count_in_u32(sorted.len(), "sorted keys")?;
    if sorted.is_empty() || keys.is_empty() {
        return queue.zeros(keys.len());
    }
    let Sorted { kernels, searched_by_group, .. } = Sorted::new::<K>(queue)?;
    // SAFETY: whatever the keys, each search stays below the length. Each position is written once.
    unsafe {
        let positions = queue.uninit(keys.len())?;
        let size = kernels.groups(keys.len().div_ceil(searched_by_group));
        queue.launch(
            &kernels.get("lower_bound")?,
            size,
            &*both_inputs(sorted, keys)?.push(&positions),
        )?;
        Ok(positions)
    }
}

/// The kernels for one type of key, and how many results a work-group of each writes.
struct Sorted {
    kernels: Kernels,
    merged_by_group: usize,
    searched_by_group: usize,
}

impl Sorted {
    fn new<K: Number>(queue: &Queue) -> Result<Self> {
        let (items, searches) = match is_serial(queue.device()) {
            true => (32 << 10, 128),
            false => (64 / size_of::<K>().max(4) - 1, 4),
        };
        let recipe = Recipe::new("sorted.cl", include_str!("sorted.cl"))
            .define("ITEMS", items)
            .define("SEARCHES", searches);
        let local_memory = |group| if group == 1 { 0 } else { items * group * size_of::<K>() };
        let kernels = define_keys::<K>(recipe).kernels(queue, local_memory)?;
        let group = kernels.group;
        Ok(Self { kernels, merged_by_group: items * group, searched_by_group: searches * group })
    }
}

/// The arguments that each of the kernels starts with.
fn both_inputs<'a, K: Number>(a: View<'a, K>, b: View<'a, K>) -> Result<ArgList<'a>> {
    let mut args = ArgList::new();
    for (at, view) in locate([UnitView::of(a)?, UnitView::of(b)?]).into_iter().zip([a, b]) {
        args.push(at.bytes).push(at.offset).push(view.len() as u64);
    }
    Ok(args)
}
