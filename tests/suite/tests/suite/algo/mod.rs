//! The algorithms against the standard library.

mod histograms;
mod indices;
mod orders;
mod runs;

use crate::support::*;
use cl_hl::algo::{self, Number, Philox};
use cl_hl::types::f16;
use proptest::prelude::*;
use std::cmp::Ordering;
use std::fmt::Debug;

/// Empty, one, primes, and one past a work-group, a tile, and a level of tiles.
fn lengths() -> &'static [usize] {
    if is_simulated() {
        &[0, 1, 257, 4099]
    } else {
        &[0, 1, 2, 31, 257, 4096, 4097, 32_769, 65_537, 300_007]
    }
}

/// What the host needs to do the same sums and sorts.
trait Model: Number + PartialOrd + Debug {
    const IS_FLOAT: bool;
    fn small(number: u8) -> Self;
    fn add(self, other: Self) -> Self;
    fn multiply(self, other: Self) -> Self;
    fn order(&self, other: &Self) -> Ordering;
}

macro_rules! models {
    ($is_float:literal, $add:ident, $multiply:ident, $order:ident: $($name:ident $ty:ty $(, $feature:expr)?;)*) => {$(
        impl Model for $ty {
            const IS_FLOAT: bool = $is_float;
            fn small(number: u8) -> Self {
                Self::try_from(number).unwrap()
            }
            fn add(self, other: Self) -> Self {
                models!(@apply $add, self, other)
            }
            fn multiply(self, other: Self) -> Self {
                models!(@apply $multiply, self, other)
            }
            fn order(&self, other: &Self) -> Ordering {
                self.$order(other)
            }
        }

        #[test]
        fn $name() -> Test {
            $(needs!($feature);)?
            let queue = queue();
            for &len in lengths() {
                check_all::<$ty>(&queue, len, len % 3, len as u64)?;
            }
            check_keyed::<$ty>(&queue, if is_simulated() { 301 } else { 70_001 }, 1, 1)
        }
    )*};
    (@apply plus, $a:expr, $b:expr) => { $a + $b };
    (@apply times, $a:expr, $b:expr) => { $a * $b };
    (@apply $method:ident, $a:expr, $b:expr) => { $a.$method($b) };
}

models!(false, wrapping_add, wrapping_mul, cmp: on_u8 u8; on_i8 i8; on_u16 u16; on_i16 i16; on_u32 u32; on_i32 i32; on_u64 u64; on_i64 i64;);
models!(true, plus, times, total_cmp: on_f32 f32; on_f64 f64, Feature::Fp64; on_f16 f16, Feature::Fp16;);

fn bits<T: Pod>(data: &[T]) -> Vec<&[u8]> {
    data.iter().map(bytemuck::bytes_of).collect()
}

/// Runs `work` on a view of `data` that starts `skip` into its buffer, and gives the view's
/// elements afterwards. The elements around it must stay as they are.
fn on_view<T: Model>(
    queue: &Queue,
    data: &[T],
    skip: usize,
    work: impl FnOnce(View<'_, T>) -> Result<()>,
) -> Result<Vec<T>> {
    let buffer = queue.upload(&[&vec![T::small(9); skip], data, &[T::small(9)]].concat())?;
    work(buffer.slice(skip..skip + data.len())?)?;
    let mut all = queue.download(&buffer)?;
    let inside = all.drain(skip..skip + data.len()).collect();
    same(&all, &vec![T::small(9); skip + 1]);
    Ok(inside)
}

/// A buffer that holds some data `skip` elements in, between elements of other bits.
struct Padded<T: Pod> {
    buffer: Buffer<T>,
    skip: usize,
}

impl<T: Pod> Padded<T> {
    fn new(queue: &Queue, data: &[T], skip: usize) -> Result<Self> {
        let buffer = queue.upload(&[&random(skip, 98), data, &random(1, 99)].concat())?;
        Ok(Self { buffer, skip })
    }

    fn view(&self) -> View<'_, T> {
        self.buffer.slice(self.skip..self.buffer.len() - 1).unwrap()
    }
}

/// Fails unless `buffer` has the bits of `expected`.
#[track_caller]
fn holds<T: Pod>(queue: &Queue, buffer: &impl AsView<Element = T>, expected: &[T]) {
    same(&bits(&queue.download(buffer).unwrap()), &bits(expected));
}

/// `len` random keys, in runs of random lengths up to `longest`.
fn in_runs<T: Pod>(len: usize, longest: usize, seed: u64) -> Vec<T> {
    let mut lengths = fastrand::Rng::with_seed(seed);
    let runs = random(len, seed).into_iter();
    runs.flat_map(|key| std::iter::repeat_n(key, lengths.usize(1..=longest))).take(len).collect()
}

/// Checks each algorithm that counts, finds, groups or orders keys of the type `T`.
fn check_keyed<T: Model>(queue: &Queue, len: usize, skip: usize, seed: u64) -> Test {
    let keys = in_runs::<T>(len, 9, seed);
    histograms::check_small_keys::<T>(queue, len, skip, seed)?;
    orders::check(queue, &keys, skip)?;
    runs::check::<T, T>(queue, &keys, skip)
}

fn check_all<T: Model>(queue: &Queue, len: usize, skip: usize, seed: u64) -> Test {
    // Any bits for what only compares or moves; for floats' arithmetic, numbers that stay exact.
    let any = random::<T>(len, seed);
    let sparse = |seed| {
        random::<u32>(len, seed)
            .into_iter()
            .map(|word| T::small(u8::from(word % (len as u32 / 500 + 1) == 0)))
            .collect::<Vec<_>>()
    };
    let [terms, weights] = if T::IS_FLOAT {
        [sparse(seed), sparse(seed + 1)]
    } else {
        [any.clone(), random(len, seed + 1)]
    };
    let (zero, one) = (T::small(0), T::small(1));
    let sums: Vec<T> = [zero]
        .into_iter()
        .chain(terms.iter().scan(zero, |sum, &term| Some(sum.add(term)).inspect(|new| *sum = *new)))
        .collect();

    let scanned = on_view(queue, &terms, skip, |view| {
        assert_eq!(algo::sum(queue, &view)?, sums[len]);
        assert_eq!(
            algo::dot(queue, &view, &queue.upload(&weights)?)?,
            terms.iter().zip(&weights).fold(zero, |sum, (a, b)| sum.add(a.multiply(*b)))
        );
        algo::inclusive_scan(queue, &view)
    });
    same(&scanned?, &sums[1..]);
    same(&on_view(queue, &terms, skip, |view| algo::exclusive_scan(queue, &view))?, &sums[..len]);
    let factors: Vec<_> =
        (0..len).map(|index| if index % (len / 5 + 1) == 0 { T::small(3) } else { one }).collect();
    assert_eq!(
        algo::product(queue, &queue.upload(&factors)?)?,
        factors.iter().fold(one, |product, factor| product.multiply(*factor))
    );

    // Some devices flush tiny floats to zero, but among many none of those is an extreme.
    let first = |wanted: Ordering| {
        (0..len).filter(|&at| any[at].partial_cmp(&any[at]).is_some()).reduce(|best, at| {
            if any[at].partial_cmp(&any[best]) == Some(wanted) { at } else { best }
        })
    };
    let (least, greatest) = (first(Ordering::Less), first(Ordering::Greater));
    let sorted = on_view(queue, &any, skip, |view| {
        if least.is_some() || len == 0 {
            assert_eq!(
                [algo::min_index(queue, &view)?, algo::max_index(queue, &view)?],
                [least, greatest]
            );
            assert_eq!(
                [algo::min(queue, &view)?, algo::max(queue, &view)?],
                [least, greatest].map(|at| at.map(|at| any[at]))
            );
        }
        algo::sort(queue, &view)
    });
    let mut expected = any.clone();
    expected.sort_by(T::order);
    same(&bits(&sorted?), &bits(&expected));
    Ok(())
}

#[test]
fn random_lengths_and_offsets_match_too() {
    let (queue, most) = (queue(), if is_simulated() { 3000 } else { 100_000usize });
    proptest!(seeded(if is_simulated() { 2 } else { 20 }), |(len in 0..most, skip in 0..70usize, seed: u32)| {
        check_all::<u32>(&queue, len, skip, seed.into()).unwrap();
        check_all::<f32>(&queue, len, skip, seed.into()).unwrap();
        check_keyed::<u32>(&queue, len, skip, seed.into()).unwrap();
    });
}

fn sort_by_key_matches<K: Model, V: Pod + PartialEq + Debug>(queue: &Queue, len: usize) -> Test {
    let keys: Vec<K> = random::<u8>(len, 1).into_iter().map(|byte| K::small(byte % 50)).collect();
    let values = random::<V>(len + 1, 2);
    let (on_device, mut pairs) = (
        (queue.upload(&keys)?, queue.upload(&values)?),
        keys.into_iter().zip(values[1..].iter().copied()).collect::<Vec<_>>(),
    );
    algo::sort_by_key(queue, &on_device.0, &on_device.1.slice(1..)?)?;
    pairs.sort_by(|a, b| a.0.order(&b.0));
    same(
        &queue
            .download(&on_device.0)?
            .into_iter()
            .zip(queue.download(&on_device.1.slice(1..)?)?)
            .collect::<Vec<_>>(),
        &pairs,
    );
    Ok(())
}

#[test]
fn sorting_by_key_is_stable_for_values_of_any_size() -> Test {
    let queue = queue();
    let checks = [
        sort_by_key_matches::<u32, u32>,
        sort_by_key_matches::<u8, u64>,
        sort_by_key_matches::<f32, [u16; 3]>,
    ];
    lengths().iter().try_for_each(|&len| checks.iter().try_for_each(|check| check(&queue, len)))
}

/// Compacts and partitions random items by random flags, of which only the bits of `mask` can be set.
fn compaction_matches<T: Pod>(queue: &Queue, len: usize, mask: u8) -> Test {
    let items = random::<T>(len, 1);
    let flags: Vec<_> = random::<u8>(len, 2).into_iter().map(|flag| flag & mask).collect();
    let (kept, rest): (Vec<_>, Vec<_>) = (0..len).partition(|&at| flags[at] != 0);
    let expected: Vec<_> = kept.iter().chain(&rest).map(|&at| items[at]).collect();
    let (items, flags) = (Padded::new(queue, &items, 1)?, Padded::new(queue, &flags, 3)?);
    holds(queue, &algo::compact(queue, &items.view(), &flags.view())?, &expected[..kept.len()]);
    let (parts, flagged) = algo::partition(queue, &items.view(), &flags.view())?;
    holds(queue, &parts, &expected);
    assert_eq!(flagged, kept.len());
    Ok(())
}

#[test]
fn compactions_and_partitions_keep_the_items_in_order() -> Test {
    let queue = queue();
    let mut cases = lengths().iter().zip([255, 1, 0, 3].into_iter().cycle());
    cases.try_for_each(|(&len, mask)| compaction_matches::<[u32; 3]>(&queue, len, mask))
}

#[test]
fn large_inputs_take_several_levels() -> Test {
    needs!(!is_simulated() && !driver_is("rusticl"), "a quick driver");
    let queue = queue();
    check_all::<u32>(&queue, 17_000_023, 1, 1)?;
    runs::check::<u8, u32>(&queue, &in_runs(17_000_023, 9_000_000, 1), 1)
}

#[test]
fn a_long_sort_stays_within_llvmpipes_limit_on_loops() {
    with_test_driver(|| {
        needs!(driver_is("rusticl"), "llvmpipe");
        // Work-groups of one have the smallest tiles, and so the longest loops.
        let queue = queue_with(cl_hl::sys::CL_DEVICE_MAX_WORK_GROUP_SIZE, 1usize.to_ne_bytes())?;
        sort_by_key_matches::<u8, [u8; 31]>(&queue, 200_003)
    });
}

#[test]
fn items_of_any_length_are_sorted_and_compacted() -> Test {
    let queue = queue();
    for len in [0, 1, 301] {
        sort_by_key_matches::<u32, [u16; 33]>(&queue, len)?;
        compaction_matches::<[u16; 33]>(&queue, len, 1)?;
    }
    compaction_matches::<[u16; 33]>(&queue, 5, 0)?;
    if !is_simulated() {
        // It has more words than llvmpipe allows a loop rounds.
        sort_by_key_matches::<u8, [u8; 70_001]>(&queue, 5)?;
        compaction_matches::<[u8; 70_001]>(&queue, 5, 3)?;
    }
    Ok(())
}

/// A queue on the best device, which from now on answers `key` with `answer`.
fn queue_with<const N: usize>(key: u32, answer: [u8; N]) -> Result<Queue> {
    test_driver::intercept(move |call| {
        call.asks("clGetDeviceInfo", key).then(|| call.answer(&answer))
    });
    Queue::on(&Device::from_core(Device::best()?.as_core().clone())?)
}

#[test]
fn every_algorithm_fits_the_least_local_memory_that_a_device_may_have() {
    with_test_driver(|| {
        // A launch is refused if its kernel declares more than the device says that it has.
        for bytes in [16u64 << 10, 1 << 10] {
            let queue = queue_with(cl_hl::sys::CL_DEVICE_LOCAL_MEM_SIZE, bytes.to_ne_bytes())?;
            assert_eq!(queue.device().local_memory(), bytes);
            let len = if is_simulated() { 1031 } else { 70_001 };
            check_all::<u64>(&queue, len, 1, 1)?;
            check_keyed::<u64>(&queue, len, 1, 1)?;
            indices::check::<u64, u32>(&queue, len, 100)?;
            sort_by_key_matches::<u8, u64>(&queue, len)?;
            compaction_matches::<u32>(&queue, len, 1)?;
        }
        // This has room for a large work-group, but not for wide digits.
        let queue = queue_with(cl_hl::sys::CL_DEVICE_LOCAL_MEM_SIZE, (8u64 << 10).to_ne_bytes())?;
        sort_by_key_matches::<u32, u32>(&queue, 1031)?;
        Ok(())
    });
}

#[test]
fn no_kernel_is_given_a_null_buffer() {
    with_test_driver(|| {
        use cl_hl::sys::*;
        needs!(driver_is("PoCL"), "a driver that always keeps signatures");
        static BUFFERS: std::sync::Mutex<Vec<usize>> = std::sync::Mutex::new(Vec::new());
        test_driver::intercept(|call| {
            (call.name == "clSetKernelArg").then_some(())?;
            let kernel = std::ptr::with_exposed_provenance_mut(call.get("kernel")?);
            let (ask, mut space) = (api().ok()?.clGetKernelArgInfo?, 0u32);
            // SAFETY: the kernel is the call's, the answer has four bytes, and a buffer's argument is one handle.
            unsafe {
                let index = call.get("arg_index")? as u32;
                ask(
                    kernel,
                    index,
                    CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                    4,
                    (&raw mut space).cast(),
                    std::ptr::null_mut(),
                );
                if space == CL_KERNEL_ARG_ADDRESS_GLOBAL {
                    BUFFERS.lock().unwrap().extend(call.list::<usize>("arg_value", 1));
                }
            }
            None
        });
        let queue = queue();
        for len in [0, 1, 100] {
            check_all::<u32>(&queue, len, 0, 1)?;
            check_keyed::<u32>(&queue, len, 0, 1)?;
            compaction_matches::<u32>(&queue, len, 0)?;
            indices::check::<u32, u32>(&queue, len, 100)?;
        }
        let buffers = BUFFERS.lock().unwrap();
        assert!(buffers.len() > 50 && !buffers.contains(&0), "{buffers:?}");
        Ok(())
    });
}

#[test]
fn a_maps_index_is_signed() -> Test {
    let queue = queue();
    let x = queue.zeros::<f32>(8)?;
    // SAFETY: the expression touches no memory.
    unsafe { algo::map(&queue, &x, &x, "(i - 5) * 0.5f") }?;
    assert_eq!(queue.download(&x)?, [-2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0]);
    Ok(())
}

#[test]
fn disjoint_views_of_one_buffer_work_at_any_byte_offset() -> Test {
    type Work<'a> = &'a dyn Fn(View<'_, u32>, View<'_, u32>) -> Result<()>;
    let queue = queue();
    let original = random::<u8>(65, 1);
    for (a_start, b_start) in [(0, 32), (0, 33), (1, 32), (3, 19), (49, 0), (20, 2), (34, 18)] {
        let (a_bytes, b_bytes) = (a_start..a_start + 16, b_start..b_start + 16);
        let words = |bytes: &[u8]| bytemuck::pod_read_unaligned::<[u32; 4]>(bytes);
        let (a, b) = (words(&original[a_bytes.clone()]), words(&original[b_bytes.clone()]));
        // Runs `work` on the views, and checks that they then hold `expected`, and the rest is unchanged.
        let check = |expected: [[u32; 4]; 2], work: Work<'_>| {
            let (buffer, mut model) = (queue.upload(&original)?, original.clone());
            work(buffer.slice(a_bytes.clone())?.cast()?, buffer.slice(b_bytes.clone())?.cast()?)?;
            model[a_bytes.clone()].copy_from_slice(bytemuck::bytes_of(&expected[0]));
            model[b_bytes.clone()].copy_from_slice(bytemuck::bytes_of(&expected[1]));
            queue
                .download(&buffer)
                .map(|found| assert_eq!(found, model, "at {a_start} and {b_start}"))
        };
        let mixed = std::array::from_fn(|i| a[i] ^ b[i]);
        // SAFETY: the expressions touch no memory.
        unsafe {
            check([a, a.map(|x| !x)], &|a, b| algo::map(&queue, &a, &b, "~x"))?;
            check([a, mixed], &|a, b| algo::zip_map(&queue, &a, &b, &b, "x ^ y"))?;
        }
        let mut order = [0, 1, 2, 3];
        order.sort_by_key(|&i| a[i]);
        check([order.map(|i| a[i]), order.map(|i| b[i])], &|a, b| {
            algo::sort_by_key(&queue, &a, &b)
        })?;
        let dot = (0..4).fold(0u32, |sum, i| sum.wrapping_add(a[i].wrapping_mul(b[i])));
        check([a, b], &|items, flags| {
            assert_eq!(algo::dot(&queue, &items, &flags)?, dot);
            assert_eq!(queue.download(&algo::compact(&queue, &items, &flags)?)?, a);
            Ok(())
        })?;
        // The keys are random, so each is a run of its own, and none is small.
        check([a, [0; 4]], &|keys, values| algo::exclusive_scan_by_key(&queue, &keys, &values))?;
        check([a, [0; 4]], &|keys, counts| algo::histogram(&queue, &keys, &counts))?;
        check([a, [a[3], a[2], a[1], a[0]]], &|items, output| {
            algo::scatter(&queue, &items, &queue.upload(&[3, 2, 1, 0])?, &output)
        })?;
        let mut merged = [a, b].concat();
        merged.sort_unstable();
        let sorted = |mut keys: [u32; 4]| {
            keys.sort_unstable();
            keys
        };
        check([sorted(a), sorted(b)], &|keys, values| {
            let (run_keys, sums) = algo::sum_by_key(&queue, &keys, &values)?;
            assert_eq!([queue.download(&run_keys)?, queue.download(&sums)?], [a, b]);
            assert_eq!(queue.download(&algo::top_k(&queue, &keys, 1)?.0)?, sorted(a)[3..]);
            algo::sort(&queue, &keys).and(algo::sort(&queue, &values))?;
            algo::merge(&queue, &keys, &values).map(|both| holds(&queue, &both, &merged))
        })?;
    }
    Ok(())
}

#[test]
fn lengths_beyond_32_bits_are_right() -> Test {
    const LEN: usize = (1 << 32) + 1001;
    let queue = queue();
    needs!(
        queue.device().max_allocation() > LEN as u64
            && queue.device().global_memory() > 3 * LEN as u64,
        "buffers above 4 GiB"
    );
    let bytes = queue.zeros::<u8>(LEN)?;
    queue.fill(&bytes, 1)?;
    queue.write(&bytes.slice(LEN - 2..)?, &[9, 0])?;
    assert_eq!(
        (algo::sum(&queue, &bytes)?, algo::max_index(&queue, &bytes)?),
        ((LEN + 7) as u8, Some(LEN - 2))
    );
    holds(&queue, &algo::unique(&queue, &bytes)?, &[1, 9, 0]);
    refused(algo::top_k(&queue, &bytes, 1), &[&LEN.to_string(), "split the data"]);
    algo::sort(&queue, &bytes)?;
    assert_eq!(
        [queue.download(&bytes.slice(..2)?)?, queue.download(&bytes.slice(LEN - 2..)?)?],
        [[0, 1], [1, 9]]
    );
    algo::inclusive_scan(&queue, &bytes)?;
    assert_eq!(queue.download(&bytes.slice(LEN - 2..)?)?, [(LEN - 2) as u8, (LEN + 7) as u8]);
    Ok(())
}

#[test]
fn float_sums_are_as_accurate_as_pairwise_and_repeat() -> Test {
    fn pairwise(terms: &[f32]) -> f32 {
        if let [only] = terms {
            *only
        } else {
            pairwise(&terms[..terms.len() / 2]) + pairwise(&terms[terms.len() / 2..])
        }
    }
    let (queue, len) = (queue(), if is_simulated() { 50_000 } else { 10_000_019 });
    for terms in [
        vec![0.1; len],
        random::<u16>(len, 1).into_iter().map(|term| f32::from(term) / 7.0).collect(),
    ] {
        let (buffer, exact) =
            (queue.upload(&terms)?, terms.iter().map(|&term| f64::from(term)).sum::<f64>());
        let (sum, error) =
            (algo::sum(&queue, &buffer)?, |sum: f32| (f64::from(sum) - exact).abs() / exact);
        assert!(
            error(sum) <= 3.0 * error(pairwise(&terms)).max(f32::EPSILON.into()),
            "{}",
            error(sum)
        );
        assert_eq!(algo::sum(&queue, &buffer)?.to_bits(), sum.to_bits());
    }
    Ok(())
}

#[test]
fn special_floats_sort_and_lose_as_the_standard_library_has_it() -> Test {
    let queue = queue();
    let mut specials =
        [f32::NAN, 0.0, f32::INFINITY, -0.0, -f32::NAN, -1.0, f32::NEG_INFINITY, 1e-45];
    let buffer = queue.upload(&specials)?;
    assert_eq!(
        (algo::max(&queue, &buffer)?, algo::min_index(&queue, &buffer)?),
        (Some(f32::INFINITY), Some(6))
    );
    assert!(
        algo::min(&queue, &buffer.slice(..1)?)?.unwrap().is_nan()
            && algo::max_index(&queue, &buffer.slice(..1)?)? == Some(0)
    );
    algo::sort(&queue, &buffer)?;
    specials.sort_by(f32::total_cmp);
    same(&bits(&queue.download(&buffer)?), &bits(&specials));
    Ok(())
}

#[test]
fn philox_gives_the_published_vectors() -> Test {
    let (queue, vectors) = (
        queue(),
        // The counter, the key and the output, from the known-answer tests of Random123.
        [
            (0, 0, [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
            (u128::MAX, u64::MAX, [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
            (
                0x03707344_13198a2e_85a308d3_243f6a88,
                0x299f31d0_a4093822,
                [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1u32],
            ),
        ],
    );
    for (counter, seed, expected) in vectors {
        // The vector is the block at index 300 of the output, so the counter's carry is used.
        let (mut philox, buffer) =
            (Philox { seed, counter: counter.wrapping_sub(300) }, queue.zeros::<u32>(1204)?);
        philox.clone().uniform(&queue, &buffer.cast::<u8>()?)?;
        let from_bytes = queue.download(&buffer)?;
        philox.clone().uniform(&queue, &buffer.cast::<u64>()?)?;
        same(&queue.download(&buffer)?, &from_bytes);
        philox.uniform(&queue, &buffer)?;
        same(&queue.download(&buffer)?, &from_bytes);
        assert_eq!((&from_bytes[1200..], philox.counter), (&expected[..], counter.wrapping_add(1)));
    }
    Ok(())
}

#[test]
fn random_floats_have_their_distributions() -> Test {
    fn check<T: algo::Float + Into<f64>>(queue: &Queue) -> Test {
        let (buffer, mut philox) =
            (queue.zeros::<T>(if is_simulated() { 4001 } else { 200_001 })?, Philox::new(1));
        let sample =
            || queue.download(&buffer).unwrap().into_iter().map(T::into).collect::<Vec<f64>>();
        // Five standard errors of the widest of these moments.
        let near = |sample: &[f64], power: i32, expected: f64, spread: f64| {
            let moment = sample.iter().map(|x| x.powi(power)).sum::<f64>() / sample.len() as f64;
            assert!(
                (moment - expected).abs() < 5.0 * spread / (sample.len() as f64).sqrt(),
                "moment {power} is {moment}"
            );
        };
        philox.uniform(queue, &buffer)?;
        assert!(sample().iter().all(|x| (0.0..1.0).contains(x)));
        [(1, 0.5), (2, 1.0 / 3.0)]
            .iter()
            .for_each(|&(power, expected)| near(&sample(), power, expected, 0.3));
        philox.normal(queue, &buffer)?;
        [(1, 0.0, 1.0), (2, 1.0, 1.5), (4, 3.0, 10.0)]
            .iter()
            .for_each(|&(power, expected, spread)| near(&sample(), power, expected, spread));
        Ok(())
    }
    let queue = queue();
    let checks = [
        (check::<f32> as fn(&Queue) -> Test, true),
        (check::<f64>, queue.device().supports(Feature::Fp64)),
        (check::<f16>, queue.device().supports(Feature::Fp16)),
    ];
    checks.iter().filter(|(_, has)| *has).try_for_each(|(check, _)| check(&queue))
}

#[test]
fn expressions_map_reduce_and_scan() -> Test {
    let (queue, len) = (queue(), if is_simulated() { 5000 } else { 70_001 });
    let data = random::<u32>(len, 1);
    let (input, output) = (queue.upload(&data)?, queue.zeros::<u64>(len)?);
    let marks: Vec<u32> =
        data.iter().map(|word| if word % 3000 == 0 { *word } else { 0 }).collect();
    // SAFETY: the expressions are plain unsigned arithmetic.
    unsafe {
        assert_eq!(
            algo::reduce(&queue, &input, "0", "a ^ b // a comment")?,
            data.iter().fold(0, |a, b| a ^ b)
        );
        algo::map(&queue, &input, &output, "x + i")?;
        algo::zip_map(&queue, &input, &output, &output, "y * 2 - x")?;
        same(
            &queue.download(&output)?,
            &data.iter().zip(0..).map(|(&x, i)| u64::from(x) + 2 * i).collect::<Vec<_>>(),
        );
        // The last mark so far: associative, but not commutative.
        let latest: Vec<u32> = marks
            .iter()
            .scan(0, |last, &mark| {
                Some(if mark != 0 { mark } else { *last }).inspect(|new| *last = *new)
            })
            .collect();
        same(
            &on_view(&queue, &marks, 1, |view| {
                algo::inclusive_scan_by(&queue, &view, "0", "b ? b : a")
            })?,
            &latest,
        );
        same(
            &on_view(&queue, &marks, 1, |view| {
                algo::exclusive_scan_by(&queue, &view, "0", "b ? b : a")
            })?[1..],
            &latest[..len - 1],
        );
        refused(algo::map(&queue, &input, &input, "nonsense"), &["nonsense"]);
        refused(algo::map(&queue, &input, &input, "x +* 2"), &["`x +* 2`", "error"]);
        refused(algo::reduce(&queue, &input, "0", "a +"), &["`0` or `a +`"]);
        refused(algo::inclusive_scan_by(&queue, &input, "0", "a b"), &["`a b`"]);
        refused(
            algo::map(&queue, &input.slice(1..)?, &input.slice(..len - 1)?, "x"),
            &["not the same elements", "overlap"],
        );
    }
    Ok(())
}

#[test]
fn unfit_buffers_are_refused_and_odd_views_work() -> Test {
    let queue = queue();
    let (buffer, fixed) = (
        queue.upload(&[0u8, 3, 0, 0, 0, 1, 0, 0, 0, 0])?,
        queue.buffer().flags(MemFlags::READ_ONLY).upload(&[2u32, 1])?,
    );
    algo::sort(&queue, &buffer.slice(1..9)?.cast::<u32>()?)?;
    assert_eq!(
        (queue.download(&buffer)?, algo::sum(&queue, &fixed)?),
        (vec![0, 1, 0, 0, 0, 3, 0, 0, 0, 0], 3)
    );
    refused(algo::sort(&queue, &fixed), &["READ_ONLY"]);
    refused(algo::inclusive_scan(&queue, &fixed), &["READ_ONLY"]);
    refused(algo::sort_by_key(&queue, &buffer, &buffer), &["overlap"]);
    refused(algo::dot(&queue, &buffer, &buffer.slice(1..)?), &["10", "9"]);
    refused(algo::sum(&crate::support::queue(), &buffer), &["sibling"]);
    Ok(())
}

#[test]
fn a_map_of_one_input_knows_no_y() -> Test {
    let queue = queue();
    let numbers = queue.zeros::<u32>(4)?;
    // SAFETY: the expression touches no memory.
    refused(unsafe { algo::map(&queue, &numbers, &numbers, "y + 1") }, &["y + 1"]);
    Ok(())
}
