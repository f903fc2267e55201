//! The largest keys.
//!
//! The keys are cut into chunks. The `k` largest keys lie in the `k` chunks whose own largest keys
//! come first, since each of those has a key that comes before every key of the other chunks. So
//! one pass over the keys and two short sorts find them, whatever their values.

use super::gather::gather_or_zero;
use super::kernels::{Kernels, Recipe};
use super::limits::count_in_u32;
use super::operand::located;
use super::select::first_of;
use super::sort::define_keys;
use super::{Number, sort, sort_by_key};
use crate::{AsView, Buffer, Queue, Result, View};

/// The keys that a work-item takes at once, and so the fewest in a chunk.
const ITEMS: usize = 16;

/// New buffers of the `k` largest `keys`, or of all if there are fewer, and of their positions.
/// The largest comes first, and equal keys are in the order of their positions. Floats compare as in
/// [`sort`]. It does not wait.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (keys, positions) = cl_hl::algo::top_k(&queue, &queue.upload(&[5, 9, 1, 5])?, 2)?;
/// assert_eq!((queue.download(&keys)?, queue.download(&positions)?), (vec![9, 5], vec![1, 0]));
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) for more than `u32::MAX` keys.
pub fn top_k<K: Number>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    k: usize,
) -> Result<(Buffer<K>, Buffer<u32>)> {
    let keys = keys.view();
    let (len, k) = (keys.len(), k.min(keys.len()));
    count_in_u32(len, "keys")?;
    if k == 0 {
        return Ok((queue.zeros(0)?, queue.zeros(0)?));
    }
    let recipe = Recipe::new("top_k.cl", include_str!("top_k.cl")).define("ITEMS", ITEMS);
    let kernels = define_keys::<K>(recipe).kernels(queue, |group| group * size_of::<K>())?;
    queue.step(&[&keys], &[], || {
        let (chunks, chunk_bits, count) = match chunk_bits(len, k) {
            Some(bits) => (best_chunks(queue, &kernels, keys, bits, k)?, bits, k << bits),
            // One chunk has all the keys.
            None => (queue.zeros(1)?, 32, len),
        };
        let from = located(keys)?;
        // SAFETY: the kernel reads a chunk's number for each of `count` places, and keys only below
        // the length. It writes each rank and position once.
        let (ranks, positions) = unsafe {
            let (ranks, positions) = (queue.uninit::<K::Bits>(count)?, queue.uninit(count)?);
            let (len, size) = (len as u64, count.div_ceil(ITEMS * kernels.group));
            let args = (
                from.bytes,
                from.offset,
                len,
                chunk_bits,
                &chunks,
                count as u64,
                &ranks,
                &positions,
            );
            queue.launch(&kernels.get("list_keys")?, kernels.groups(size), args)?;
            (ranks, positions)
        };
        // The sort is stable, so the places past the last key stay behind every key.
        sort_by_key(queue, &ranks, &positions)?;
        let positions = first_of(queue, positions, k)?;
        Ok((gather_or_zero(queue, keys, positions.view())?, positions))
    })
}

/// The logarithm of the size of a chunk, if chunks save work. There are then more than `k` of them.
fn chunk_bits(len: usize, k: usize) -> Option<u32> {
    // One sort has a key for each chunk and the other has `k` chunks, so this makes them about equal.
    // The upper limit keeps a work-item's loops short.
    let bits = ((len / k).ilog2() / 2).clamp(ITEMS.ilog2(), 14);
    (len > 4096 && len / k >= 2 * ITEMS).then_some(bits)
}

/// A buffer that starts with the numbers of the `k` chunks that have the largest keys, in
/// ascending order.
fn best_chunks<K: Number>(
    queue: &Queue,
    kernels: &Kernels,
    keys: View<'_, K>,
    chunk_bits: u32,
    k: usize,
) -> Result<Buffer<u32>> {
    let (from, count) = (located(keys)?, keys.len().div_ceil(1 << chunk_bits));
    let team_bits = (chunk_bits - ITEMS.ilog2()).min(kernels.group.ilog2());
    // SAFETY: the kernel reads only below the length, and writes each chunk's rank and number once.
    let (ranks, numbers) = unsafe {
        let (ranks, numbers) = (queue.uninit::<K::Bits>(count)?, queue.uninit::<u32>(count)?);
        queue.launch(
            &kernels.get("best_of_chunks")?,
            kernels.groups((count << team_bits).div_ceil(kernels.group)),
            (from.bytes, from.offset, keys.len() as u64, chunk_bits, team_bits, &ranks, &numbers),
        )?;
        (ranks, numbers)
    };
    sort_by_key(queue, &ranks, &numbers)?;
    sort(queue, &numbers.slice(..k)?)?;
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::chunk_bits;

    #[test]
    fn chunks_are_used_where_they_outnumber_the_keys_wanted() {
        for (len, k, bits) in [
            (4096, 1, None),
            (4097, 1, Some(6)),
            (6400, 200, Some(4)),
            (6399, 200, None),
            (64 << 20, 100, Some(9)),
            (u32::MAX as usize, 1, Some(14)),
        ] {
            assert_eq!(chunk_bits(len, k), bits, "{k} of {len}");
        }
    }
}
