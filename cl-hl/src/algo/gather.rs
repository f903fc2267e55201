//! Copying items by their indices.

use super::Integer;
use super::kernels::{Kernels, Recipe, is_serial};
use super::limits::{check_disjoint, count_in_u32};
use super::operand::{UnitView, Words, check_output, check_paired, locate, located};
use super::sort::sorted_with_positions;
use crate::{ArgList, AsView, Buffer, Error, Pod, Queue, Result, View, WorkSize};

/// A new buffer of `items[index]` for each of `indices`.
///
/// An index that is negative or past the end is an error. It waits to learn whether there is one.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (items, indices) = (queue.upload(&[0.5f32, 1.5, 2.5])?, queue.upload(&[2u32, 0, 2])?);
/// let picked = cl_hl::algo::gather(&queue, &items, &indices)?;
/// assert_eq!(queue.download(&picked)?, [2.5, 0.5, 2.5]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`] for a bad index, more than `u32::MAX` indices, or items of no size.
pub fn gather<T: Pod, I: Integer>(
    queue: &Queue,
    items: &impl AsView<Element = T>,
    indices: &impl AsView<Element = I>,
) -> Result<Buffer<T>> {
    let (items, indices, mover) = (items.view(), indices.view(), Mover::new::<T, I>(queue)?);
    if indices.is_empty() {
        return queue.zeros(0);
    }
    let (gathered, report) = queue.step(&[&items, &indices], &[], || {
        let report = mover.check(indices, items.len())?;
        let gathered =
            if items.is_empty() { queue.zeros(0) } else { mover.gather(items, indices) }?;
        Ok((gathered, report))
    })?;
    verdict::<I>(queue, &report, items.len()).map(|()| gathered)
}

/// Sets `output[indices[i]]` to `items[i]` for each `i`, as a loop would: where indices are equal,
/// the last item stays. `items` and `indices` have one length, and `output` overlaps neither.
///
/// An index that is negative or past the end is an error, and then nothing is written. It waits to
/// learn whether there is one.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (items, indices) = (queue.upload(&[7, 8, 9])?, queue.upload(&[3u32, 0, 3])?);
/// let output = queue.zeros(4)?;
/// cl_hl::algo::scatter(&queue, &items, &indices, &output)?;
/// assert_eq!(queue.download(&output)?, [8, 0, 0, 9]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// As [`gather`]. [`Error::Invalid`] if `items` and `indices` differ in length, and
/// [`Error::Overlap`] if `output` overlaps either.
pub fn scatter<T: Pod, I: Integer>(
    queue: &Queue,
    items: &impl AsView<Element = T>,
    indices: &impl AsView<Element = I>,
    output: &impl AsView<Element = T>,
) -> Result<()> {
    let (items, indices, output) = (items.view(), indices.view(), output.view());
    check_paired(("`items`", items.len()), ("`indices`", indices.len()))?;
    check_output(&output, false)?;
    check_disjoint(&items, &output, "a scatter's items and its output")?;
    check_disjoint(&indices, &output, "a scatter's indices and its output")?;
    let mover = Mover::new::<T, I>(queue)?;
    if indices.is_empty() {
        return Ok(());
    }
    let report = queue.step(&[&items, &indices], &[&output], || {
        let report = mover.check(indices, output.len())?;
        if !output.is_empty() {
            mover.scatter(items, indices, output, &report)?;
        }
        Ok(report)
    })?;
    verdict::<I>(queue, &report, output.len())
}

/// Like [`gather`] for views that are not empty, but a bad index gives zeros, and it does not wait.
pub fn gather_or_zero<T: Pod, I: Integer>(
    queue: &Queue,
    items: View<'_, T>,
    indices: View<'_, I>,
) -> Result<Buffer<T>> {
    Mover::new::<T, I>(queue)?.gather(items, indices)
}

/// Waits for a report from [`Mover::check`], and fails if it has a bad index.
fn verdict<I: Integer>(queue: &Queue, report: &Buffer<u32>, len: usize) -> Result<()> {
    let mut found = [0; 3];
    queue.read(report, &mut found)?;
    let [position, low, high] = found;
    if position == u32::MAX {
        return Ok(());
    }
    let index = I::TYPE.integer_from(u64::from(high) << 32 | u64::from(low));
    Err(Error::invalid(format_args!(
        "the index {index}, at position {position}, is out of bounds for a length of {len}"
    )))
}

/// The kernels for one size of item and one type of index. Their views are not empty.
struct Mover<'a> {
    queue: &'a Queue,
    kernels: Kernels,
    words: Words,
    per_work_item: usize,
}

impl<'a> Mover<'a> {
    fn new<T: Pod, I: Integer>(queue: &'a Queue) -> Result<Self> {
        let (words, is_serial) = (Words::of::<T>()?, is_serial(queue.device()));
        let per_work_item = if is_serial { 16 << 10 } else { 4 };
        let recipe = Recipe::new("gather.cl", include_str!("gather.cl"))
            .ty::<I>("INDEX")
            .define("SERIAL", u8::from(is_serial))
            .define("ITEMS", per_work_item);
        let kernels = words.define(recipe).kernels(queue, |_| size_of::<u32>())?;
        Ok(Self { queue, kernels, words, per_work_item })
    }

    /// The work size for `count` indices or words.
    fn size(&self, count: usize) -> WorkSize {
        self.kernels.groups(count.div_ceil(self.per_work_item * self.kernels.group))
    }

    /// A report on the first index that is not below `limit`: its position, or `u32::MAX` if there
    /// is none, and the two halves of its value.
    fn check<I: Integer>(&self, indices: View<'_, I>, limit: usize) -> Result<Buffer<u32>> {
        let (queue, kernels, at) = (self.queue, &self.kernels, located(indices)?);
        let len = u64::from(count_in_u32(indices.len(), "indices")?);
        // SAFETY: the fill writes all of the report. The first kernel reads below the length and
        // lowers the position atomically, and the second reads the index there.
        unsafe {
            let report = queue.uninit(3)?;
            queue.fill(&report, u32::MAX)?;
            let args = (at.bytes, at.offset, len, limit as u64, &report);
            queue.launch(&kernels.get("find_bad_index")?, self.size(indices.len()), args)?;
            let args = (at.bytes, at.offset, &report);
            queue.launch(&kernels.get("note_bad_index")?, kernels.groups(1), args)?;
            Ok(report)
        }
    }

    fn gather<T: Pod, I: Integer>(
        &self,
        items: View<'_, T>,
        indices: View<'_, I>,
    ) -> Result<Buffer<T>> {
        let [from, at] = locate([self.words.operand(items)?, UnitView::of(indices)?]);
        let (limit, len) = (items.len() as u64, indices.len());
        // SAFETY: each word of the new buffer is written once, from an item below the length or
        // with zero.
        unsafe {
            let gathered = self.queue.uninit::<T>(len)?;
            let out = gathered.cast::<u8>()?;
            self.queue.launch(
                &self.kernels.get("gather")?,
                self.size(len * self.words.count),
                (from.bytes, from.offset, limit, at.bytes, at.offset, len as u64, out),
            )?;
            Ok(gathered)
        }
    }

    fn scatter<T: Pod, I: Integer>(
        &self,
        items: View<'_, T>,
        indices: View<'_, I>,
        output: View<'_, T>,
        report: &Buffer<u32>,
    ) -> Result<()> {
        let (queue, words, len) = (self.queue, self.words, items.len());
        let sorted = (!is_serial(queue.device()))
            .then(|| sorted_with_positions(queue, indices))
            .transpose()?;
        let indices = sorted.as_ref().map_or(indices, |(indices, _)| indices.view());
        let [from, at, to] =
            locate([words.operand(items)?, UnitView::of(indices)?, words.operand(output)?]);
        let mut args = ArgList::new();
        args.push(from.bytes).push(from.offset).push(at.bytes).push(at.offset).push(len as u64);
        args.push(to.bytes).push(to.offset).push(output.len() as u64).push(report);
        let size = match &sorted {
            Some((_, positions)) => {
                args.push(positions);
                self.size(len * words.count)
            }
            None => {
                let cores = queue.device().compute_units().max(1) as usize;
                self.kernels.groups((len * words.count).div_ceil(self.per_work_item).min(cores))
            }
        };
        // SAFETY: the kernel reads items below the length, and checks each index itself. A place has
        // one writer: the group that has its part of the output, or the last of its sorted indices.
        unsafe { queue.launch(&self.kernels.get("scatter")?, size, &args) }
    }
}
