//! Buffers, views, and the verbs that stay on the device.

use crate::support::*;
use std::sync::mpsc;
use std::time::Duration;

#[test]
fn views_read_and_write_only_their_range() -> Test {
    let queue = queue();
    let buffer = queue.upload(&[0u16, 1, 2, 3, 4, 5])?;
    queue.write(&buffer.slice(1..=4)?.slice(1..3)?, &[8, 9])?;
    let mut tail = [0; 3];
    queue.read(&buffer.slice(3..)?, &mut tail)?;
    assert_eq!((queue.download(&buffer)?, tail), (vec![0, 1, 8, 9, 4, 5], [9, 4, 5]));
    Ok(())
}

#[test]
#[expect(clippy::reversed_empty_ranges, reason = "it is the bad input")]
fn bad_ranges_and_lengths_are_refused_with_their_numbers() -> Test {
    let queue = queue();
    let buffer = queue.zeros::<u32>(10)?;
    refused(buffer.slice(4..11), &["4..11", "10"]);
    refused(buffer.slice(6..5), &["6..5"]);
    refused(buffer.slice(..=usize::MAX), &["out of bounds"]);
    refused(queue.write(&buffer, &[1; 9]), &["9", "10"]);
    refused(queue.read(&buffer, &mut [1; 11]), &["10", "11"]);
    refused(queue.copy(&buffer, &queue.zeros(3)?), &["10", "3"]);
    refused(queue.copy(&buffer.slice(..6)?, &buffer.slice(4..)?), &["overlap"]);
    refused(buffer.slice(..3)?.cast::<u64>(), &["12 bytes", "u64"]);
    refused(queue.zeros::<u64>(usize::MAX / 4), &["overflows"]);
    assert_matches!(queue.zeros::<u8>(1 << 50), Err(Error::OutOfMemory { .. }));
    assert_eq!(queue.download(&buffer)?, [0; 10]);
    Ok(())
}

#[test]
fn objects_of_another_context_point_to_sibling() -> Test {
    let (ours, theirs) = (queue(), queue());
    let (own, foreign) = (ours.zeros::<u32>(2)?, theirs.zeros::<u32>(2)?);
    refused(ours.download(&foreign), &["another context", "sibling"]);
    refused(ours.fill(&foreign.slice(..0)?, 1), &["sibling"]);
    refused(ours.copy(&own, &foreign), &["sibling"]);
    refused(ours.after(&theirs.marker()?).fill(&own, 1), &["the event", "sibling"]);
    // SAFETY: both launches are refused.
    unsafe {
        refused(ours.launch(&kernel(&theirs, SPIN), 1, (&own, 1u32)), &["the kernel", "sibling"]);
        refused(ours.launch(&kernel(&ours, SPIN), 1, (&foreign, 1u32)), &["sibling"]);
    }
    Ok(())
}

#[test]
fn empty_buffers_and_ranges_do_nothing() -> Test {
    let queue = queue();
    let (empty, full) = (queue.upload::<f32>(&[])?, queue.upload(&[1.0f32])?);
    queue.fill(&empty, 2.0)?;
    queue.fill(&full.slice(1..)?, 2.0)?;
    queue.copy(&empty, &full.slice(..0)?)?;
    queue.write(&empty, &[])?;
    assert!(queue.download(&empty)?.is_empty() && queue.map(&empty, ..)?.is_empty());
    assert_eq!(queue.download(&full)?, [1.0]);
    Ok(())
}

#[test]
fn fill_takes_any_element_at_any_offset() -> Test {
    fn check<const N: usize>(queue: &Queue) -> Test {
        let value: [u8; N] = std::array::from_fn(|index| index as u8 + 1);
        for (skip, len) in [(0, 1), (3, 7), (N, 1000), (1, 300_000 / N + 3), (N, 300_000 / N + 1)] {
            let buffer = queue.zeros::<u8>(skip + len * N + 5)?;
            queue.fill(&buffer.slice(skip..skip + len * N)?.cast::<[u8; N]>()?, value)?;
            same(
                &queue.download(&buffer)?,
                &[vec![0; skip], value.repeat(len), vec![0; 5]].concat(),
            );
        }
        Ok(())
    }
    let queue = queue();
    [
        check::<1>,
        check::<2>,
        check::<3>,
        check::<4>,
        check::<12>,
        check::<16>,
        check::<128>,
        check::<200>,
    ]
    .iter()
    .try_for_each(|check| check(&queue))
}

#[test]
fn buffers_beyond_four_gibibytes_are_filled_and_moved_whole() -> Test {
    const LEN: usize = (1 << 30) + (64 << 20) + 3;
    let queue = queue();
    needs!(
        queue.device().max_allocation() >= 4 * LEN as u64
            && queue.device().global_memory() >= 12 * LEN as u64,
        "buffers above 4 GiB"
    );
    let buffer = queue.zeros::<u32>(LEN)?;
    queue.fill(&buffer.slice(1..)?, 0x0102_0304)?;
    let mut host = queue.download(&buffer)?;
    assert!(host[0] == 0 && host[1..].iter().all(|&word| word == 0x0102_0304));
    host.iter_mut().zip(0..).for_each(|(word, index)| *word = index);
    queue.write(&buffer, &host)?;
    queue.fill(&buffer.slice(LEN - 9..LEN - 7)?, 7)?;
    host.fill(1);
    queue.read(&buffer, &mut host)?;
    assert!(
        host.iter().enumerate().all(|(index, &word)| word
            == if (LEN - 9..LEN - 7).contains(&index) { 7 } else { index as u32 })
    );
    drop(buffer);
    queue.read(&queue.zeros(LEN)?, &mut host)?;
    assert!(host.iter().all(|&word| word == 0));
    Ok(())
}

#[test]
#[ignore = "it needs a GPU with more than 10 GiB"]
fn fills_of_any_width_land_in_their_place_far_into_a_buffer() -> Test {
    let queue = queue();
    let len = (queue.device().global_memory() / 2).min(40 << 30) as usize & !15;
    let buffer = queue.zeros::<u8>(len)?;
    for start in [(2 << 30) - 16, 3 << 30, 4 << 30, len - 32] {
        let view = buffer.slice(start..start + 32)?;
        queue.fill(&view.slice(..3)?, 1)?;
        queue.fill(&view.slice(4..8)?.cast::<[u8; 2]>()?, [2, 3])?;
        queue.fill(&view.slice(16..)?.cast::<u128>()?, 4u128.to_le())?;
        assert_eq!(
            queue.download(&view)?,
            [&[1, 1, 1, 0, 2, 3, 2, 3][..], &[0; 8], &[4], &[0; 15]].concat()
        );
    }
    assert_eq!(algo::sum(&queue, &buffer)?, 4 * 17);
    Ok(())
}

#[test]
fn no_fill_reaches_where_nvidia_gets_it_wrong() {
    with_test_driver(|| {
        test_driver::intercept(|call| match call.name {
            _ if call.asks("clGetPlatformInfo", sys::CL_PLATFORM_NAME) => {
                Some(call.answer(b"NVIDIA CUDA"))
            }
            _ if call.asks("clGetDeviceInfo", sys::CL_DEVICE_VENDOR_ID) => {
                Some(call.answer(&0x10DEu32.to_ne_bytes()))
            }
            "clEnqueueFillBuffer" if call.get("offset")? + call.get("size")? >= 1 << 31 => {
                Some(call.fail(sys::CL_INVALID_VALUE))
            }
            _ => None,
        });
        let queue = queue();
        needs!(queue.device().max_allocation() >= 3 << 30 && !is_simulated(), "buffers of 3 GiB");
        // SAFETY: only the part that is filled is read.
        let buffer = unsafe { queue.uninit::<u8>(3 << 30) }?;
        let view = buffer.slice((2 << 30) - 100_000..(2 << 30) + 100_001)?;
        queue.fill(&view, 7)?;
        same(&queue.download(&view)?, &[7; 200_001]);
        Ok(())
    });
}

#[test]
fn copies_go_within_and_across_contexts() -> Test {
    let (queue, other, data) =
        (queue(), queue(), random::<u32>(if is_simulated() { 1000 } else { 9_000_001 }, 1));
    let (source, target) = (queue.upload(&data)?, other.zeros::<u32>(data.len())?);
    queue.copy(&source.slice(..10)?, &source.slice(10..20)?)?;
    queue.migrate_to_host(&source)?;
    queue.migrate(&source)?;
    queue.copy_across(&source, &other, &target)?;
    same(&other.download(&target)?, &[&data[..10], &data[..10], &data[20..]].concat());
    Ok(())
}

#[test]
fn access_flags_are_kept_and_enforced() -> Test {
    let queue = queue();
    let hidden =
        queue.buffer().flags(MemFlags::READ_ONLY | MemFlags::HOST_NO_ACCESS).upload(&[5u8; 4])?;
    refused(queue.download(&hidden), &["may not read", "HOST_NO_ACCESS"]);
    let mut visible = queue.buffer().flags(MemFlags::HOST_READ_ONLY).zeros::<u8>(4)?;
    refused(queue.write(&visible, &[1; 4]), &["may not write"]);
    refused(queue.map_mut(&mut visible, ..), &["may not write"]);
    queue.copy(&hidden, &visible)?;
    assert_eq!(*queue.map(&visible, ..)?, [5; 4]);
    refused(queue.buffer().flags(MemFlags::USE_HOST_PTR).zeros::<u8>(4), &["USE_HOST_PTR"]);
    refused(
        queue.buffer().flags(MemFlags::READ_ONLY | MemFlags::WRITE_ONLY).zeros::<u8>(4),
        &["not one of"],
    );
    Ok(())
}

#[test]
fn a_map_sees_earlier_commands_and_later_ones_see_it() -> Test {
    let queue = queue();
    let (other, mut buffer) = (queue.sibling()?, queue.zeros::<u32>(1000)?);
    other.fill(&buffer, 3)?;
    queue.map_mut(&mut buffer, 1..999)?.iter_mut().for_each(|word| *word += 1);
    assert_eq!(other.download(&buffer)?, [&[3][..], &[4; 998], &[3]].concat());
    Ok(())
}

#[test]
fn a_wrapped_vec_is_the_buffers_memory() -> Test {
    needs!(no_wine);
    let (queue, data) = (queue(), vec![1.0f32; 4096]);
    let address = data.as_ptr();
    let buffer = queue.buffer().wrap(data)?;
    // `float16` needs more alignment than a `Vec` promises.
    let double =
        kernel(&queue, "kernel void double_all(global float16 *x) { x[get_global_id(0)] *= 2; }");
    // SAFETY: each work-item touches its own 16 elements.
    unsafe { queue.launch(&double, 256, (&buffer,))? };
    let mapped = queue.map(&buffer, ..)?;
    assert!(mapped.as_ptr() == address && *mapped == [2.0; 4096]);
    let returned = queue.buffer().flags(MemFlags::COPY_HOST_PTR).wrap(vec![7u8]).unwrap_err();
    assert_eq!(returned.host, [7]);
    Ok(())
}

#[test]
fn a_destructor_callback_runs_once_after_the_drop() -> Test {
    needs!(no_wine);
    let queue = queue();
    let (buffer, (send, released)) = (queue.zeros::<u8>(64)?, mpsc::channel());
    buffer
        .on_release(move || send.send(std::thread::current().name().map(String::from)).unwrap())?;
    queue.finish()?;
    assert!(released.try_recv().is_err());
    drop((buffer, queue));
    assert_eq!(released.recv_timeout(Duration::from_secs(20))?.as_deref(), Some("cl-hl callbacks"));
    assert!(released.recv().is_err());
    Ok(())
}

#[test]
fn objects_drop_in_any_order() -> Test {
    for first in 0..4 {
        let queue = queue();
        let (reader, buffer, program) =
            (queue.sibling()?, std::sync::Arc::new(queue.zeros::<u32>(2)?), queue.build(SPIN)?);
        let spin = program.kernel("spin")?;
        // SAFETY: the kernel touches two elements.
        let ((), event) =
            queue.record(|queue| unsafe { queue.launch(&spin, 1, (&buffer, 100u32)) })?;
        let mut objects: Vec<Box<dyn std::any::Any>> =
            vec![Box::new(queue), Box::new(program), Box::new(spin), Box::new(event)];
        objects.rotate_left(first);
        drop(objects);
        assert_eq!(reader.download(&buffer)?[0], 1);
    }
    Ok(())
}

#[test]
fn vectors_have_the_devices_size_and_alignment() -> Test {
    macro_rules! check {
        ($queue:ident, $($rust:ident $c:literal),*) => {
            let body: String = [$($c),*].iter().map(|c| format!("*x++ = sizeof({c}); *x++ = __alignof__({c});")).collect();
            let expected = [$([size_of::<types::$rust>() as u32, align_of::<types::$rust>() as u32]),*].concat();
            let sizes = $queue.zeros::<u32>(expected.len())?;
            // SAFETY: the kernel writes two words for each type.
            unsafe { $queue.launch(&kernel(&$queue, &format!("kernel void sizes(global uint *x) {{ {body} }}")), 1, (&sizes,))? };
            // PoCL for AArch64 aligns no vector to more than 16 bytes, against the specification.
            let most = if cfg!(target_arch = "aarch64") && driver_is("PoCL") { 16 } else { u32::MAX };
            let expected = expected.chunks(2).flat_map(|pair| [pair[0], pair[1].min(most)]);
            assert_eq!($queue.download(&sizes)?, Vec::from_iter(expected));
        };
    }
    let queue = queue();
    check!(queue, Char2 "char2", Uchar3 "uchar3", Short3 "short3", Ushort8 "ushort8", Int4 "int4", Uint16 "uint16", Long3 "long3", Ulong16 "ulong16", Float2 "float2", Float3 "float3", Half3 "short3", Double8 "long8");
    let (points, halves) =
        (queue.upload(&[types::Float3::new([1.0, 2.0, 3.0]); 2])?, queue.zeros::<types::f16>(2)?);
    let shift = kernel(
        &queue,
        "kernel void shift(global float3 *p, float3 by, global half *h) { size_t i = get_global_id(0); p[i] += by; vstore_half(p[i].z, i, h); }",
    );
    // SAFETY: each work-item touches its own elements.
    unsafe { queue.launch(&shift, 2, (&points, types::Float3::splat(0.5), &halves))? };
    assert_eq!(
        (*queue.download(&points)?[1], queue.download(&halves)?[1].to_f32()),
        ([1.5, 2.5, 3.5], 3.5)
    );
    Ok(())
}
