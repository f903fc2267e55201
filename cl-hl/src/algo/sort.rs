//! Stable radix sort.

use super::gather::gather_or_zero;
use super::kernels::{Recipe, group_scan_room, is_serial};
use super::limits::{check_disjoint, count_in_u32, run_length};
use super::number::Primitive;
use super::operand::{Located, UnitView, Words, check_output, check_paired, locate};
use super::select::copy_of;
use super::{Number, exclusive_scan};
use crate::{ArgList, AsView, Buffer, Device, Pod, Queue, Resource, Result, View, info};

/// Sorts `buffer` in ascending order; floats in the order of `total_cmp`. It takes as much memory
/// again while it runs. Keys in a small range take fewer passes.
///
/// # Errors
/// Only the [shared ones](crate::algo#errors).
pub fn sort<K: Number>(queue: &Queue, buffer: &impl AsView<Element = K>) -> Result<()> {
    start::<K, u8>(queue, buffer.view(), None)
}

/// Sorts `keys` as [`sort`] does, and moves `values` with them. Equal keys keep their order. The
/// two have one length, and do not overlap.
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if the lengths differ or the values have no size, and
/// [`Error::Overlap`](crate::Error::Overlap).
pub fn sort_by_key<K: Number, V: Pod>(
    queue: &Queue,
    keys: &impl AsView<Element = K>,
    values: &impl AsView<Element = V>,
) -> Result<()> {
    let (keys, values) = (keys.view(), values.view());
    check_paired(("`keys`", keys.len()), ("`values`", values.len()))?;
    check_output(&values, true)?;
    check_disjoint(&keys, &values, "the keys and the values")?;
    if !Words::of::<V>()?.is_long() || keys.is_empty() {
        return start(queue, keys, Some(values));
    }
    // Long values are copied once, by their sorted positions.
    queue.step(&[], &[&keys, &values], || {
        let order = positions::<u64>(queue, keys.len())?;
        start(queue, keys, Some(order.view()))?;
        queue.copy(&gather_or_zero(queue, values, order.view())?, &values)
    })
}

/// A new buffer of the positions of `keys`, in the order in which [`sort_by_key`] would leave them.
/// The keys stay as they are.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let order = cl_hl::algo::argsort(&queue, &queue.upload(&[30, 10, 30, 20])?)?;
/// assert_eq!(queue.download(&order)?, [1, 3, 0, 2]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) for more than `u32::MAX` keys.
pub fn argsort<K: Number>(queue: &Queue, keys: &impl AsView<Element = K>) -> Result<Buffer<u32>> {
    sorted_with_positions(queue, keys.view()).map(|(_, positions)| positions)
}

/// A sorted copy of `keys`, and the position that each had.
pub fn sorted_with_positions<K: Number>(
    queue: &Queue,
    keys: View<'_, K>,
) -> Result<(Buffer<K>, Buffer<u32>)> {
    count_in_u32(keys.len(), "keys")?;
    let (keys, positions) = (copy_of(queue, keys)?, positions(queue, keys.len())?);
    sort_by_key(queue, &keys, &positions).map(|()| (keys, positions))
}

/// A new buffer of the numbers from 0 to below `len`.
fn positions<I: Number>(queue: &Queue, len: usize) -> Result<Buffer<I>> {
    let positions = queue.zeros(len)?;
    if len > 1 {
        // SAFETY: the expression touches no memory.
        unsafe { super::map(queue, &positions, &positions, "i") }?;
    }
    Ok(positions)
}

/// Defines `KEY` as the bits of a `K`, and `ORDERED` as the bits `x` in the order of [`sort`].
pub fn define_keys<K: Number>(recipe: Recipe) -> Recipe {
    recipe.ty::<K::Bits>("KEY").define("ORDERED", K::TYPE.ordered("x"))
}

/// Whether the device has NVIDIA's warp votes in PTX, as it has from compute capability 7.
fn has_warps(device: &Device) -> Result<bool> {
    const MAJOR: info::Key<crate::cl_core::Device, u32> =
        info::Key::device(crate::sys::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    let is_nvidia = device.platform().name().contains("NVIDIA")
        && device.has_extension("cl_nv_device_attribute_query");
    Ok(is_nvidia && device.info(MAJOR)? >= 7)
}

fn start<K: Number, V: Pod>(
    queue: &Queue,
    keys: View<'_, K>,
    values: Option<View<'_, V>>,
) -> Result<()> {
    check_output(&keys, true)?;
    if u32::try_from(keys.len()).is_ok() {
        passes::<K, V, u32>(queue, keys.cast()?, values)
    } else {
        passes::<K, V, u64>(queue, keys.cast()?, values)
    }
}

/// Locates keys and their values, which may share a buffer. Without values, the keys stand in.
fn locate_side<'a, K: Pod, V: Pod>(
    keys: View<'a, K>,
    values: Option<(Words, View<'a, V>)>,
) -> Result<[Located<'a>; 2]> {
    let keys = UnitView::of(keys)?;
    Ok(locate([keys, values.map_or(Ok(keys), |(words, values)| words.operand(values))?]))
}

/// How many keys each work-item of a team takes, in a sort of `len` keys of `key_bytes` each. A
/// build takes time in proportion to that, so the tile is large only where it pays: for a long
/// input, or for one that it holds whole.
fn keys_per_work_item(len: usize, key_bytes: usize, warps: bool) -> usize {
    const LONG: usize = 4 << 20;
    const GROUP: usize = 256;
    let most_bytes = if warps { 128 } else { 64 };
    let (few, many) = ((16 / key_bytes).max(1), most_bytes / key_bytes);
    if len > LONG || (few * GROUP + 1..=many * GROUP).contains(&len) { many } else { few }
}

/// `I` holds the length.
fn passes<K: Number, V: Pod, I: Number>(
    queue: &Queue,
    keys: View<'_, K::Bits>,
    values: Option<View<'_, V>>,
) -> Result<()> {
    let (device, len, width) = (queue.device(), keys.len(), 8 * size_of::<K>());
    let words = values.map(|_| Words::of::<V>()).transpose()?;
    let spare = size_of::<K>().max(words.map_or(0, |words| words.size));
    let has_teams = device.local_memory() >= 16 << 10 && device.max_work_group_size() >= 32;
    let warps = has_warps(device)?;
    // Without teams each work-item has counters of its own, so local memory allows few digits.
    let (bits, items) = match is_serial(device) {
        true => {
            // A tile takes up to half of the local memory, and the counters fit in the rest.
            let tile_bytes = 1 << (device.local_memory() / 2).clamp(16, 16 << 10).ilog2();
            (if tile_bytes >= 8 << 10 { 8 } else { 4 }, tile_bytes / spare.max(2))
        }
        false if has_teams => (8, keys_per_work_item(len, spare.max(4), warps)),
        false => (4, 64 / spare.max(4)),
    };
    let recipe = define_keys::<K>(Recipe::new("sort.cl", include_str!("sort.cl")))
        .define("WIDE_KEY", if size_of::<K>() > 4 { "ulong" } else { "uint" })
        .ty::<I>("INDEX")
        .define("BITS", bits)
        .define("ITEMS", items)
        .define("HAS_TEAMS", u8::from(has_teams))
        .define("WARPS", u8::from(warps))
        .define("SPARE", if spare > size_of::<K>() { "WORD" } else { K::Bits::NAME });
    // What `move_keys` declares, which is more than the other kernels do.
    let local_memory = |group: usize| {
        let in_teams = has_teams && group >= 32;
        let (radix, teams) = (1 << bits, if in_teams { group / 32 } else { group });
        let counters = teams * (radix + 1) * size_of::<u16>();
        let marks = if in_teams && !warps { teams * radix } else { 1 };
        items * group * spare
            + marks * size_of::<u32>()
            + counters
            + group_scan_room(group) * size_of::<u32>()
            + 2 * radix * size_of::<I>()
    };
    let recipe = words.into_iter().fold(recipe, |recipe, words| words.define(recipe));
    let kernels = recipe.kernels(queue, local_memory)?;
    if len < 2 {
        return Ok(());
    }

    // Enough groups to fill the device several times.
    let run = run_length(device, len, items * kernels.group, 16);
    let groups = len.div_ceil(run);
    let (count_digits, move_keys, size) =
        (kernels.get("count_digits")?, kernels.get("move_keys")?, kernels.groups(groups));
    // SAFETY: each pass writes all the counts before they are scanned, and every key and value
    // before the next pass reads them, unless the plan leaves out both of the two. The first pass
    // writes the spreads, and the plan is made from them before anything reads it.
    let (other_keys, other_values, starts, spreads, plan) = unsafe {
        (
            queue.uninit::<K::Bits>(len)?,
            queue.uninit::<V>(words.map_or(0, |_| len))?,
            queue.uninit::<I>(groups << bits)?,
            queue.uninit::<u8>(groups * 3 * size_of::<K>().max(4))?,
            queue.uninit::<u8>(16)?,
        )
    };
    let (mut from, mut to) =
        ((keys, values), (other_keys.view(), values.map(|_| other_values.view())));

    let written: &[&dyn Resource] = match &values {
        Some(values) => &[&keys, values],
        None => &[&keys],
    };
    queue.step(&[], written, || {
        for shift in (0..width as u32).step_by(bits) {
            let [source, source_values] = locate_side(from.0, words.zip(from.1))?;
            let [target, target_values] = locate_side(to.0, words.zip(to.1))?;
            if groups > 1 {
                let (len, run) = (len as u64, run as u64);
                let args = (source.bytes, source.offset, len, run, shift, &plan, &starts, &spreads);
                // SAFETY: each group reads its run, below the length, and writes its own counts and
                // spread. One group reads the spreads, and writes the plan.
                unsafe {
                    queue.launch(&count_digits, size, args)?;
                    if shift == 0 {
                        let args = (&spreads, groups as u32, &plan);
                        queue.launch(&kernels.get("plan_passes")?, kernels.groups(1), args)?;
                    }
                }
                exclusive_scan(queue, &starts)?;
            }
            let mut args = ArgList::new();
            args.push(source.bytes)
                .push(source.offset)
                .push(target.bytes)
                .push(target.offset)
                .push(len as u64)
                .push(run as u64)
                .push(shift)
                .push(&plan)
                .push(&starts);
            if words.is_some() {
                args.push(source_values.bytes).push(source_values.offset);
                args.push(target_values.bytes).push(target_values.offset);
            }
            // SAFETY: each group reads its run, and the counts give each key a place of its own, which
            // is checked against the length. A lone group has a lone tile, and reads no counts or plan.
            unsafe { queue.launch(&move_keys, size, &args) }?;
            drop(args);
            std::mem::swap(&mut from, &mut to);
        }
        if (width / bits) % 2 == 1 {
            queue.copy(&from.0, &to.0)?;
            from.1.zip(to.1).map_or(Ok(()), |(from, to)| queue.copy(&from, &to))?;
        }
        Ok(())
    })
}
