//! Work sizes, and views as arguments.

use crate::support::*;

const IDS: &str = "kernel void ids(global uint *x) {
    size_t at = 0;
    for (int d = 2; d >= 0; d--) at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    x[at] = get_global_id(0) + 100 * get_global_id(1) + 10000 * get_global_id(2);
}";

#[test]
fn launches_cover_one_to_three_dimensions() -> Test {
    let queue = queue();
    let (ids, out) = (kernel(&queue, IDS), queue.zeros::<u32>(8)?);
    let run = |size: WorkSize| {
        // SAFETY: no size has more than eight work-items.
        unsafe { queue.launch(&ids, size, (&out,)) }.and_then(|()| queue.download(&out))
    };
    assert_eq!(run(0.into())?, [0; 8]);
    assert_eq!(run([4, 0].into())?, [0; 8]);
    assert_eq!(run(8.into())?, [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(run([4, 2].into())?, [0, 1, 2, 3, 100, 101, 102, 103]);
    assert_eq!(
        run(WorkSize::new([2, 2, 2]).local([2, 1, 1]).offset([1, 0, 1]))?,
        [10001, 10002, 10101, 10102, 20001, 20002, 20101, 20102]
    );

    refused(run(WorkSize::new(8).local(3)), &["ids", "does not divide", "rounded_to"]);
    refused(run(WorkSize::new(8).local(0)), &["must run from 1"]);
    refused(run(WorkSize::new([4, 2]).local(2)), &["dimensions"]);
    refused(run(WorkSize::new(8).offset(usize::MAX)), &["overflows"]);
    refused(run([usize::MAX, 2].into()), &["overflows"]);
    let [x, y, _] = queue.device().max_work_item_sizes();
    refused(run(WorkSize::new([x, y]).local([x, y])), &["above the limit"]);
    Ok(())
}

#[test]
fn a_required_size_is_used_and_enforced() -> Test {
    let queue = queue();
    let source = "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed(global uint *x) { x[get_global_id(0)] = get_local_size(0); }";
    let (fixed, out) = (kernel(&queue, source), queue.zeros::<u32>(8)?);
    assert_eq!(fixed.round_up(queue.device(), 5)?, WorkSize::new(8).local(4));
    // SAFETY: each work-item writes its own element.
    unsafe {
        queue.launch(&fixed, 8, (&out,))?;
        refused(
            queue.launch(&fixed, WorkSize::new(8).local(2), (&out,)),
            &["requires", "[4, 1, 1]"],
        );
    }
    assert_eq!(queue.download(&out)?, [4; 8]);
    Ok(())
}

#[test]
fn rounding_up_and_tuning_give_sizes_that_launch() -> Test {
    let queue = queue();
    let mark = kernel(
        &queue,
        "kernel void mark(global uchar *x, uint w, uint h) { if (get_global_id(0) < w && get_global_id(1) < h) x[get_global_id(1) * w + get_global_id(0)] = 1; }",
    );
    for [width, height] in [[1, 1], [1001, 1], [3, 500], [67, 35]] {
        let (out, size) =
            (queue.zeros::<u8>(width * height)?, mark.round_up(queue.device(), [width, height])?);
        // SAFETY: the kernel ignores the extra work-items.
        unsafe { queue.launch(&mark, size, (&out, width as u32, height as u32))? };
        assert!(
            queue.download(&out)?.iter().all(|&byte| byte == 1)
                && size.global_size()[0] < 2 * width.max(1) + 1
        );
    }
    let out = queue.zeros::<u8>(100)?;
    // SAFETY: the kernel ignores the extra work-items.
    let tune = |candidates: &[usize]| unsafe {
        queue.tune(&mark, 100, candidates.iter().copied(), (&out, 100u32, 1u32))
    };
    let best = tune(&[0, 8, 16, 1 << 30])?;
    assert!(
        [WorkSize::new(104).local(8), WorkSize::new(112).local(16)].contains(&best),
        "{best:?}"
    );
    refused(tune(&[0]), &["must run from 1"]);
    Ok(())
}

#[test]
fn local_memory_is_counted_in_elements() -> Test {
    let queue = queue();
    let source = "kernel void reverse(global int *x, local int *room) {
        size_t i = get_local_id(0);
        room[i] = x[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[i] = room[get_local_size(0) - 1 - i];
    }";
    let (reverse, x) = (kernel(&queue, source), queue.upload(&[1, 2, 3, 4])?);
    // SAFETY: one work-group touches four elements of each; the others are refused.
    let run = |len| unsafe {
        queue.launch(&reverse, WorkSize::new(4).local(4), (&x, Local::<i32>::new(len)))
    };
    run(4)?;
    assert_eq!(queue.download(&x)?, [4, 3, 2, 1]);
    refused(run(queue.device().local_memory() as usize), &["local memory"]);
    refused(run(usize::MAX), &["local memory"]);
    Ok(())
}

#[test]
fn views_reach_a_kernel_aligned_or_not() -> Test {
    let queue = queue();
    let add = kernel(
        &queue,
        "kernel void add(global const int *from, global int *to) { to[get_global_id(0)] += from[get_global_id(0)]; }",
    );
    let unit = queue.device().base_alignment() / 4;
    let mut model: Vec<i32> = (0..4 * unit as i32 + 20).collect();
    let buffer = queue.upload(&model)?;
    for (from, to) in
        [(0, unit), (unit, 2 * unit + 9), (unit + 9, 0), (1, 11), (3, 3), (unit, unit)]
    {
        // SAFETY: each work-item touches its own elements.
        unsafe {
            queue.launch(&add, 8, (&buffer.slice(from..from + 8)?, &buffer.slice(to..to + 8)?))?
        };
        (0..8).for_each(|index| model[to + index] += model[from + index]);
    }
    let kept = buffer.slice(unit..unit + 8)?.sub_buffer()?;
    // SAFETY: as above; the last launch is refused.
    unsafe {
        queue.launch(&add, 8, (&buffer.slice(..8)?, &kept))?;
        queue.launch(&add, 8, (&kept, &buffer.slice(unit..unit + 8)?))?;
        refused(
            queue.launch(&add, 8, (&buffer, &buffer.slice(4..12)?)),
            &["argument 0", "overlap", "argument 1"],
        );
    }
    (0..8).for_each(|index| model[unit + index] = 2 * (model[unit + index] + model[index]));
    same(&queue.download(&buffer)?, &model);
    refused(buffer.slice(1..)?.sub_buffer(), &["multiple of"]);
    Ok(())
}

#[test]
fn a_plain_launch_makes_no_event_and_no_spare_call() {
    with_test_driver(|| {
        let queue = queue();
        let (program, x) = (queue.build(SPIN)?, queue.zeros::<u32>(2)?);
        let spin = program.kernel("spin")?;
        test_driver::intercept(|call| {
            assert!(call.name != "clEnqueueNDRangeKernel" || call.get("event") == Some(0));
            None
        });
        // SAFETY: the kernel touches two elements.
        let calls =
            test_driver::calls_in(|| unsafe { queue.launch(&spin, 1, (&x, 1u32)) }.unwrap());
        assert_eq!(calls, ["clSetKernelArg", "clSetKernelArg", "clEnqueueNDRangeKernel"]);
        assert_eq!(
            test_driver::calls_in(|| drop((program.kernel("spin"), queue.device().name()))),
            [""; 0]
        );
        Ok(())
    });
}

#[test]
fn sizes_are_numbers_arrays_pairs_and_triples_of_any_usual_type() -> Test {
    let (width, height, depth) = (4u32, 2usize, 3);
    assert_eq!(WorkSize::new(width), WorkSize::new(4usize));
    assert_eq!(
        WorkSize::new([width, 2]).local((2, height)),
        WorkSize::new([4usize, 2]).local([2, 2])
    );
    assert_eq!(WorkSize::new((width, height, depth)).global_size(), [4, 2, 3]);
    let queue = queue();
    let (ids, out) = (kernel(&queue, IDS), queue.zeros::<u32>(8)?);
    // SAFETY: the first has eight work-items, and the others are refused.
    unsafe {
        queue.launch(&ids, (width, height), (&out,))?;
        refused(queue.launch(&ids, -8, (&out,)), &["[-8]", "negative"]);
        refused(queue.launch(&ids, (0, -1), (&out,)), &["negative"]);
        refused(queue.launch(&ids, WorkSize::new(8).offset(-8), (&out,)), &["negative"]);
        refused(
            queue.launch(&ids, WorkSize::new(8).local(-8), (&out,)),
            &["[-8]", "must run from 1"],
        );
    }
    assert_eq!(queue.download(&out)?, [0, 1, 2, 3, 100, 101, 102, 103]);
    refused(queue.image(Format::R_FLOAT, (4, -2)).zeros(), &["[4, -2]"]);
    Ok(())
}

#[test]
fn a_plain_launch_fits_a_kernel_with_much_private_memory() -> Test {
    needs!(!is_simulated(), "a quick driver");
    let queue = queue();
    for (len, barrier) in [(1024, "barrier(CLK_LOCAL_MEM_FENCE)"), (4096, "")] {
        let source = format!(
            "kernel void pick(global const int *table, global int *out) {{
                int own[{len}];
                for (int k = 0; k < {len}; k++) own[k] = table[k];
                {barrier};
                size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
                out[i] = own[i % {len}];
            }}"
        );
        let (pick, table) = (kernel(&queue, &source), random::<i32>(len, 1));
        for size in [Dims::from(32_768), (8, 4096).into()] {
            let out = queue.zeros::<i32>(32_768)?;
            // SAFETY: each work-item reads the table, and writes its own element.
            unsafe { queue.launch(&pick, size, (&queue.upload(&table)?, &out)) }?;
            same(&queue.download(&out)?, &table.repeat(32_768 / len));
        }
    }
    Ok(())
}

#[test]
fn ids_that_a_driver_mishandles_are_refused_and_others_run() -> Test {
    let queue = queue();
    // Comparing a narrowed id is what loses work-items on Intel's driver.
    let mark = kernel(
        &queue,
        "kernel void mark(global ulong *x, ulong first) {
            int i = get_global_id(0) - first;
            if (get_global_id(0) >= first && i < 256) x[i] = get_global_id(0);
        }",
    );
    for first in [(1usize << 31) - 256, (1 << 31) - 128, 1 << 31, 1 << 32] {
        let out = queue.zeros::<u64>(256)?;
        // SAFETY: each of the 256 work-items writes its own element.
        let launched =
            unsafe { queue.launch(&mark, WorkSize::new(256).offset(first), (&out, first as u64)) };
        if driver_is("Intel") && first + 256 > 1 << 31 {
            refused(launched, &["mark", "ids from 2147483648"]);
        } else if driver_is("NVIDIA") && first >= 1 << 31 {
            refused(launched, &["mark", "offsets from 2147483648"]);
        } else {
            launched?;
            same(&queue.download(&out)?, &Vec::from_iter(first as u64..first as u64 + 256));
        }
    }
    if driver_is("rusticl") {
        // SAFETY: it is refused.
        let launched =
            unsafe { queue.launch(&mark, 1usize << 32, (&queue.zeros::<u64>(256)?, 0u64)) };
        refused(launched, &["at most 4294967295", "offset"]);
    }
    Ok(())
}

#[test]
fn a_work_group_of_256_with_24_kib_of_local_memory_runs() -> Test {
    let queue = queue();
    let reverse = kernel(
        &queue,
        "kernel void reverse(global int *x) {
            local int room[6144];
            for (uint i = get_local_id(0); i < 6144; i += get_local_size(0)) room[i] = x[i];
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            for (uint i = get_local_id(0); i < 6144; i += get_local_size(0)) x[i] = room[6143 - i];
        }",
    );
    let declared = reverse.limits(queue.device())?.local_memory;
    // PoCL 6 leaves out what a kernel declares.
    assert!((24 << 10..25 << 10).contains(&declared) || driver_is("PoCL 6"), "{declared}");
    let mut data = random::<i32>(6144, 1);
    let x = queue.upload(&data)?;
    // SAFETY: one work-group reads all the elements, and after a barrier writes them.
    unsafe { queue.launch(&reverse, WorkSize::new(256).local(256), (&x,)) }?;
    data.reverse();
    same(&queue.download(&x)?, &data);
    Ok(())
}

#[test]
fn a_struct_derives_pod_through_our_own_bytemuck() -> Test {
    #[derive(Clone, Copy, Debug, PartialEq, cl_hl::Pod, cl_hl::Zeroable)]
    #[bytemuck(crate = "cl_hl::bytemuck")]
    #[repr(C)]
    struct Point {
        x: f32,
        y: f32,
    }
    let (queue, points) = (queue(), [Point { x: 1.0, y: 2.0 }]);
    assert_eq!(queue.download(&queue.upload(&points)?)?, points);
    Ok(())
}
