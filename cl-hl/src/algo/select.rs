//! Choosing items by their marks: `compact`, `partition` and `unique`.

use super::kernels::{Recipe, is_serial};
use super::marks::Marks;
use super::operand::{Words, check_paired, locate};
use super::{Number, inclusive_scan};
use crate::{AsView, Buffer, Pod, Queue, Result, View};

/// A new buffer of the `items` whose entry in `flags` is not zero, in their order. The two have
/// one length. It waits to learn how many there are.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (items, flags) = (queue.upload(&[1.5f32, 2.5, 3.5])?, queue.upload(&[1u8, 0, 1])?);
/// let kept = cl_hl::algo::compact(&queue, &items, &flags)?;
/// assert_eq!(queue.download(&kept)?, [1.5, 3.5]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `items` and `flags` differ in length, or the items
/// have no size.
pub fn compact<T: Pod, F: Number>(
    queue: &Queue,
    items: &impl AsView<Element = T>,
    flags: &impl AsView<Element = F>,
) -> Result<Buffer<T>> {
    let (moved, count) = by_flags(queue, items.view(), flags.view(), Rest::Dropped)?;
    first_of(queue, moved, count)
}

/// A new buffer of all the `items`, and the number of them whose entry in `flags` is not zero.
/// Those come first, and both parts keep their order. It waits to learn the number.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (items, flags) = (queue.upload(&[1, 2, 3, 4])?, queue.upload(&[0u8, 1, 0, 1])?);
/// let (parts, flagged) = cl_hl::algo::partition(&queue, &items, &flags)?;
/// assert_eq!((queue.download(&parts)?, flagged), (vec![2, 4, 1, 3], 2));
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if `items` and `flags` differ in length, or the items
/// have no size.
pub fn partition<T: Pod, F: Number>(
    queue: &Queue,
    items: &impl AsView<Element = T>,
    flags: &impl AsView<Element = F>,
) -> Result<(Buffer<T>, usize)> {
    by_flags(queue, items.view(), flags.view(), Rest::Kept)
}

/// A new buffer with one key for each run of equal `keys`, as `Vec::dedup` leaves. Floats are equal
/// if `total_cmp` says so. It waits to learn how many runs there are.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let keys = cl_hl::algo::unique(&queue, &queue.upload(&[7, 7, 2, 2, 7])?)?;
/// assert_eq!(queue.download(&keys)?, [7, 2, 7]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn unique<K: Number>(queue: &Queue, keys: &impl AsView<Element = K>) -> Result<Buffer<K>> {
    let keys = keys.view();
    if keys.is_empty() {
        return queue.zeros(0);
    }
    let (moved, selection) = queue.step(&[&keys], &[], || {
        let selection = Selection::new(queue, Marks::run_ends(queue, keys)?)?;
        Ok((selection.move_to_front(queue, keys, Rest::Dropped)?, selection))
    })?;
    first_of(queue, moved, selection.count(queue)?)
}

/// What [`Selection::move_to_front`] gives for the nonzero `flags`, and their number.
fn by_flags<T: Pod, F: Number>(
    queue: &Queue,
    items: View<'_, T>,
    flags: View<'_, F>,
    rest: Rest,
) -> Result<(Buffer<T>, usize)> {
    Words::of::<T>().and(check_paired(("`items`", items.len()), ("`flags`", flags.len())))?;
    if items.is_empty() {
        return Ok((queue.zeros(0)?, 0));
    }
    let (moved, selection) = queue.step(&[&items, &flags], &[], || {
        let selection = Selection::new(queue, Marks::nonzero(queue, flags)?)?;
        Ok((selection.move_to_front(queue, items, rest)?, selection))
    })?;
    Ok((moved, selection.count(queue)?))
}

/// What becomes of the items that have no mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Dropped,
    /// They follow the marked ones.
    Kept,
}

/// Marks, with the ranks that give each marked item its place.
pub struct Selection {
    /// As in [`Marks`].
    pub bits: Buffer<u32>,
    /// The number of marks in each word and those before it.
    pub ranks: Buffer<u64>,
}

impl Selection {
    pub fn new(queue: &Queue, Marks { bits, counts }: Marks) -> Result<Self> {
        inclusive_scan(queue, &counts).map(|()| Self { bits, ranks: counts })
    }

    /// The number of marks. It waits, so it is called after the step: other threads' writes would
    /// wait as long as the step lasts. That is why results are first made as long as the input.
    pub fn count(&self, queue: &Queue) -> Result<usize> {
        Ok(queue.download(&self.ranks.slice(self.ranks.len() - 1..)?)?[0] as usize)
    }

    /// A buffer as long as `items` that starts with the marked ones. There is a mark or none for
    /// each item. If the others are dropped, the rest of the buffer is uninitialised.
    pub fn move_to_front<T: Pod>(
        &self,
        queue: &Queue,
        items: View<'_, T>,
        rest: Rest,
    ) -> Result<Buffer<T>> {
        let (words, len, is_serial) = (Words::of::<T>()?, items.len(), is_serial(queue.device()));
        let (per_work_item, units) =
            if is_serial { (32 << 10, len) } else { (8, len * words.count) };
        let recipe = Recipe::new("select.cl", include_str!("select.cl"))
            .define("SERIAL", u8::from(is_serial))
            .define("KEEPS_REST", u8::from(rest == Rest::Kept))
            .define("ITEMS", per_work_item);
        let kernels = words.define(recipe).kernels(queue, |_| 0)?;
        let [from] = locate([words.operand(items)?]);
        // SAFETY: the kernel reads only below the length, and the ranks give each item a place of
        // its own below the length. Callers show only what it writes.
        unsafe {
            let moved = queue.uninit::<T>(len)?;
            queue.launch(
                &kernels.get("move_marked")?,
                kernels.groups(units.div_ceil(per_work_item * kernels.group)),
                (from.bytes, from.offset, len as u64, &self.bits, &self.ranks, moved.cast::<u8>()?),
            )?;
            Ok(moved)
        }
    }
}

/// The first `count` elements of `buffer`, in a buffer that takes at most twice their memory.
pub fn first_of<T: Pod>(queue: &Queue, mut buffer: Buffer<T>, count: usize) -> Result<Buffer<T>> {
    /// Below this many bytes a copy costs little, and an exact size may matter: the buffer could go
    /// to a kernel as `constant` memory.
    const WORTH_SAVING: usize = 1 << 20;
    let is_most = count >= buffer.len().div_ceil(2) && count * size_of::<T>() >= WORTH_SAVING;
    if is_most || count == buffer.len() {
        buffer.truncate(count);
        return Ok(buffer);
    }
    copy_of(queue, buffer.slice(..count)?)
}

/// A new buffer with `view`'s elements.
pub fn copy_of<T: Pod>(queue: &Queue, view: View<'_, T>) -> Result<Buffer<T>> {
    // SAFETY: the copy writes all of it.
    let copy = unsafe { queue.uninit(view.len()) }?;
    queue.copy(&view, &copy).map(|()| copy)
}
