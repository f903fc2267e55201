//! The faster ways that a kernel of ours opens, once the slower ones have cost enough.

use crate::support::*;
use std::time::{Duration, Instant};
use test_driver::calls_in;

fn count(calls: &[&str], name: &str) -> usize {
    calls.iter().filter(|call| **call == name).count()
}

/// Repeats `work` until its calls are those of the faster way.
#[track_caller]
fn until(is_fast: impl Fn(&[&str]) -> bool, mut work: impl FnMut() -> Result<()>) {
    let start = Instant::now();
    while !is_fast(&calls_in(|| work().unwrap())) {
        assert!(start.elapsed() < Duration::from_secs(120), "the faster way was never taken");
    }
}

/// Whether a launch on a view of a kernel without local variables can do without copies.
fn has_twins() -> bool {
    !is_simulated() && !driver_is("PoCL 6")
}

/// Long enough for a few launches to make a build worthwhile on a CPU.
const LONG: usize = 4 << 20;

const BLEND: &str = "
    typedef struct { int scale; int shift; } Setting;
    __attribute__((reqd_work_group_size(4, 1, 1)))
    kernel void blend(global int *y, global const int *x, Setting setting, constant int *table,
                      local int *room, global const int *absent, uint n) {
        uint i = get_global_id(0);
        room[get_local_id(0)] = i < n ? x[i] * setting.scale : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < n) y[i] += room[get_local_id(0) ^ 1] + setting.shift + table[1] + (absent ? 1000 : 0);
    }";

#[test]
fn views_at_any_offset_are_copied_only_until_the_kernels_twin_is_built() {
    with_test_driver(|| {
        needs!(has_twins(), "a driver that states its kernels' local variables");
        let queue = queue();
        let (blend, table) = (kernel(&queue, BLEND), queue.upload(&[0, 5])?);
        let launch = |y: &View<'_, i32>, x: &View<'_, i32>, n: usize| {
            let setting = Unchecked([3i32, 7]);
            let args = (y, x, setting, &table, Local::<i32>::new(4), Null, n as u32);
            // SAFETY: the setting has the struct's layout, and each work-item below `n` touches its
            // own elements.
            unsafe { queue.launch(&blend, WorkSize::new(n.next_multiple_of(4)).local(4), args) }
        };
        let (long, mut model) = (queue.zeros::<i32>(LONG)?, Vec::from_iter(0..64));
        let (first, second) = (long.slice(1..LONG / 2)?, long.slice(LONG / 2 + 1..)?);
        let short = calls_in(|| launch(&first, &second, 4).unwrap());
        assert_eq!([count(&short, "clEnqueueCopyBuffer"), count(&short, "clBuildProgram")], [3, 0]);
        until(
            |calls| count(calls, "clEnqueueCopyBuffer") == 0,
            || launch(&first, &second, 4).and_then(|()| queue.finish()),
        );

        let buffer = queue.upload(&model)?;
        // Two views of one buffer, a view at its start, and one view for both parameters.
        for (to, from) in [(1, 33), (0, 19), (50, 3), (7, 7)] {
            let (y, x) = (buffer.slice(to..to + 10)?, buffer.slice(from..from + 10)?);
            assert_eq!(count(&calls_in(|| launch(&y, &x, 10).unwrap()), "clEnqueueCopyBuffer"), 0);
            let before = model.clone();
            (0..10).for_each(|i| model[to + i] += 3 * before[from + (i ^ 1)] + 12);
            assert_eq!(queue.download(&buffer)?, model);
        }
        refused(launch(&buffer.slice(1..9)?, &buffer.slice(2..10)?, 8), &["overlap"]);
        Ok(())
    });
}

#[test]
fn a_kernel_whose_twin_could_differ_keeps_its_results() -> Test {
    needs!(threads);
    let queue = queue();
    let with_local = "kernel void count(global int *x) { local int own[2]; own[x[1] & 1] = *x; barrier(CLK_LOCAL_MEM_FENCE); *x = own[0] + 1; }";
    let retyped =
        "kernel void count(global int *x) { *x += 1; }\n#define count absent\n#define char int";
    let with_cast = "kernel void count(global int *x) { *(global int4 *)x += (int4)((size_t)x % 16 == 0, 0, 0, 0); }";
    let mut recipes = [with_local, retyped, with_cast]
        .map(|source| ProgramBuilder::new().source(source))
        .to_vec();
    if driver_is("Intel") || driver_is("PoCL 7") {
        let with_variable = "global int calls; kernel void count(global int *x) { *x = ++calls; }";
        recipes.push(
            ProgramBuilder::new().source(with_variable).language(Version::new(3, 0)).cache(false),
        );
    }
    for recipe in recipes {
        let (count, buffer) =
            (recipe.build(queue.context())?.kernel("count")?, queue.zeros::<i32>(LONG)?);
        let (view, start, mut launches) = (buffer.slice(1..)?, Instant::now(), 0);
        while launches < 100 || start.elapsed() < Duration::from_secs(1) {
            // SAFETY: one work-item touches at most four elements.
            unsafe { queue.launch(&count, 1, (&view,)) }?;
            queue.finish()?;
            launches += 1;
        }
        assert_eq!(queue.download(&buffer.slice(..5)?)?, [0, launches, 0, 0, 0]);
    }
    Ok(())
}

#[test]
fn many_ranges_go_through_a_kernel_once_it_is_built() {
    with_test_driver(|| {
        needs!(threads);
        const APART: usize = 20_011;
        let (queue, mut model) = (queue(), random::<u8>(300 * APART, 1));
        let (buffer, mut random_numbers) = (queue.upload(&model)?, fastrand::Rng::with_seed(2));
        let write = |writes: &[(usize, Vec<u8>)]| {
            let view = |at: usize, len: usize| buffer.slice(at..at + len).unwrap();
            queue.write_many(writes.iter().map(|(at, data)| (view(*at, data.len()), &data[..])))
        };
        let same_again =
            Vec::from_iter((0..300).map(|i| (i * APART, model[i * APART..][..9].to_vec())));
        let short = calls_in(|| write(&same_again).unwrap());
        assert_eq!(
            [count(&short, "clEnqueueWriteBuffer"), count(&short, "clBuildProgram")],
            [300, 0]
        );
        until(|calls| count(calls, "clEnqueueNDRangeKernel") == 1, || write(&same_again));

        for overlaps in [false, true] {
            // Each range is followed by one that joins it, or that overwrites its end.
            let mut writes = Vec::new();
            for i in (0..300).rev() {
                let (at, len) =
                    (i * APART + random_numbers.usize(..99), random_numbers.usize(1..700));
                writes.push((at, random(len, random_numbers.u64(..))));
                writes.push((at + len - usize::from(overlaps), random(5, random_numbers.u64(..))));
            }
            let calls = calls_in(|| write(&writes).unwrap());
            assert_eq!(count(&calls, "clEnqueueNDRangeKernel"), usize::from(!overlaps));
            writes.iter().for_each(|(at, data)| model[*at..][..data.len()].copy_from_slice(data));
            same(&queue.download(&buffer)?, &model);

            let mut reads =
                Vec::from_iter(writes.iter().map(|(at, data)| (*at + 2, vec![0; data.len()])));
            let views = reads
                .iter_mut()
                .map(|(at, into)| (buffer.slice(*at..*at + into.len()).unwrap(), &mut into[..]));
            let calls = calls_in(|| queue.read_many(views).unwrap());
            assert_eq!(count(&calls, "clEnqueueReadBuffer"), 1);
            reads.iter().for_each(|(at, got)| same(got, &model[*at..][..got.len()]));
        }
        Ok(())
    });
}
