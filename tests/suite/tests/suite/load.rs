//! Long runs keep memory flat.

use crate::support::*;
use std::alloc::{GlobalAlloc, System};
use std::cell::Cell;

/// Counts each thread's allocations.
struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: it forwards to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: std::alloc::Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const COUNT: &str = "kernel void count(global uint *x, global const uint *y, uint by, float unused) { x[0] += y[0] * by; }";

fn count_once(queue: &Queue, count: &Kernel, x: &Buffer<u32>, one: &Buffer<u32>) -> Result<()> {
    // SAFETY: one work-item touches one element of each.
    unsafe { queue.launch(count, 1, (x, one, 1u32, 0.0f32)) }
}

#[test]
fn a_launch_and_a_cached_fact_allocate_nothing() -> Test {
    let queue = queue();
    let (count, x, one) = (kernel(&queue, COUNT), queue.zeros::<u32>(1)?, queue.upload(&[1u32])?);
    count_once(&queue, &count, &x, &one)?;
    let before = ALLOCATIONS.get();
    (0..100).try_for_each(|_| count_once(&queue, &count, &x, &one))?;
    std::hint::black_box(queue.device().name());
    assert_eq!((ALLOCATIONS.get() - before, queue.download(&x)?[0]), (0, 101));
    Ok(())
}

/// Runs `cycle` `times` over, and fails if memory grows after the first fifth.
#[track_caller]
fn stays_flat(what: &str, times: usize, mut cycle: impl FnMut() -> Result<()>) -> Result<()> {
    (0..times / 5).try_for_each(|_| cycle())?;
    let before = process_mib("VmRSS");
    (times / 5..times).try_for_each(|_| cycle())?;
    let after = process_mib("VmRSS");
    assert!(after < before + 24, "{what}: from {before} MiB to {after}");
    Ok(())
}

/// The long runs are for drivers that are quick, and that keep their own memory flat.
fn takes_load() -> bool {
    let can_measure = cfg!(target_os = "linux") && std::env::var_os("ASAN_OPTIONS").is_none();
    can_measure && (driver_is("PoCL") || driver_is("NVIDIA"))
}

#[test]
fn a_million_launches_and_writes_without_a_wait_keep_memory_flat() -> Test {
    let runs = child(|| {
        let queue = queue();
        let (count, x, one) =
            (kernel(&queue, COUNT), queue.zeros::<u32>(1)?, queue.upload(&[1u32])?);
        stays_flat("launches", 1_000_000, || count_once(&queue, &count, &x, &one))?;
        assert_eq!(queue.download(&x)?, [1_000_000]);
        let (other, large) = (queue.sibling()?, queue.zeros::<u8>(4096)?);
        stays_flat("writes", 200_000, || queue.write(&large, &[1; 4096]))?;
        stays_flat("owned writes", 50_000, || {
            Ok(queue.write_owned(&large, vec![2; 4096]).map(drop)?)
        })?;
        stays_flat("two queues", 50_000, || {
            [&queue, &other].iter().try_for_each(|queue| count_once(queue, &count, &x, &one))
        })?;
        queue.record(|queue| {
            stays_flat("a record", 300_000, || count_once(queue, &count, &x, &one))
        })?;
        assert_eq!(queue.download(&x)?, [1_400_000]);
        Ok(())
    });
    needs!(takes_load(), "a driver that takes load");
    runs.run(&[]);
    Ok(())
}

#[test]
fn objects_are_made_and_dropped_a_hundred_thousand_times() {
    with_test_driver(|| {
        needs!(takes_load(), "a driver that takes load");
        let queue = queue();
        let (context, program) = (queue.context(), queue.build(SPIN)?);
        // SAFETY: the program is not built again, and each kernel is ours alone.
        let new_kernel =
            || unsafe { Kernel::from_core(context, program.as_core().create_kernel("spin")?) };
        type Cycle<'a> = &'a dyn Fn() -> Result<()>;
        let cycles: [(&str, usize, Cycle<'_>); 11] = [
            ("pooled buffers", 100_000, &|| queue.zeros::<u8>(1000).map(drop)),
            ("exact buffers", 100_000, &|| queue.buffer().upload(&[0u8; 1000]).map(drop)),
            ("images", 100_000, &|| {
                queue.image(Format::RGBA_UINT8, [4, 4]).upload(&[[0; 4]; 16]).map(drop)
            }),
            ("samplers", 100_000, &|| {
                queue
                    .sampler(Coordinates::Pixels, AddressingMode::CLAMP, FilterMode::NEAREST)
                    .map(drop)
            }),
            ("events", 100_000, &|| queue.record(|queue| queue.barrier()).map(drop)),
            // SAFETY: nothing waits for it.
            ("user events", 100_000, &|| unsafe { context.user_event() }?.complete()),
            ("queues", 100_000, &|| queue.sibling().map(drop)),
            ("kernels", 100_000, &|| new_kernel().map(drop)),
            ("pinned memory", 100_000, &|| queue.pinned::<u8>(1000).map(drop)),
            // The driver takes milliseconds for each of these, or much longer.
            ("programs", 50, &|| queue.build(SPIN).map(drop)),
            ("contexts", if driver_is("NVIDIA") { 10 } else { 100_000 }, &|| {
                Queue::on(queue.device()).map(drop)
            }),
        ];
        cycles.iter().try_for_each(|(what, times, cycle)| stays_flat(what, *times, cycle))?;
        drop((program, queue));
        assert_eq!((test_driver::live_handles(), test_driver::faults_seen()), (vec![], vec![]));
        Ok(())
    });
}

#[test]
fn sixteen_threads_share_a_kernel_and_a_queue() -> Test {
    needs!(threads);
    let queue = queue();
    let (count, shared) = (kernel(&queue, COUNT), queue.zeros::<u32>(1)?);
    let work = |own: u32| {
        let (total, step) = (queue.zeros::<u32>(1)?, queue.upload(&[own])?);
        (0..500).try_for_each(|_| {
            [&total, &shared].iter().try_for_each(|x| count_once(&queue, &count, x, &step))
        })?;
        queue.download(&total)
    };
    std::thread::scope(|scope| {
        (0..16)
            .for_each(|own| drop(scope.spawn(move || assert_eq!(work(own), Ok(vec![500 * own])))))
    });
    assert_eq!(queue.download(&shared)?, [500 * 120]);
    Ok(())
}
