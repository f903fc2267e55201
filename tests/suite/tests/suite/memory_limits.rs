//! Under a limit on the process's memory, running out is an error and never an abort.

use crate::support::*;

/// Leaves the process `mib` more address space than it has now. The driver has started by then.
fn limit_to(queue: &Queue, mib: usize) -> Result<()> {
    queue.download(&queue.zeros::<u8>(1 << 20)?)?;
    let bytes = ((process_mib("VmSize") + mib) << 20) as libc::rlim_t;
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: the call reads one `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    Ok(())
}

fn has_limits() -> Result<bool> {
    let is_in_process = Device::best()?.kind() <= DeviceKind::Cpu && !is_simulated();
    Ok(is_in_process && std::env::var_os("ASAN_OPTIONS").is_none())
}

fn last_byte(queue: &Queue, buffer: &Buffer<u8>) -> Result<u8> {
    Ok(queue.download(&buffer.slice(buffer.len() - 1..)?)?[0])
}

#[test]
fn idle_pools_leave_room_for_the_program() -> Test {
    let runs = child(|| {
        let queues = [queue(), queue()];
        limit_to(&queues[0], 900)?;
        for (index, mib) in (40..=130).step_by(3).enumerate() {
            let queue = &queues[index % 2];
            let buffer = queue.zeros::<u8>(mib << 20)?;
            assert_eq!(last_byte(queue, &buffer)?, 0);
            // The program's own allocations cannot empty the pools.
            assert!(Vec::<u8>::new().try_reserve_exact(200 << 20).is_ok());
        }
        Ok(())
    });
    needs!(has_limits()?, "buffers in the process's memory");
    runs.run(&[]);
    Ok(())
}

#[test]
fn running_out_is_an_error_and_leaves_the_queue_usable() -> Test {
    let runs = child(|| {
        let queue = queue();
        let data = vec![0u8; 15 << 20];
        limit_to(&queue, 500)?;
        type Make<'a> = &'a dyn Fn() -> Result<Box<dyn std::any::Any>>;
        let makers: [Make<'_>; 5] = [
            &|| Ok(Box::new(queue.zeros::<u8>(50 << 20)?)),
            &|| Ok(Box::new(queue.zeros::<u8>(1 << 20)?)),
            &|| Ok(Box::new(queue.upload(&data)?)),
            &|| Ok(Box::new(queue.buffer().flags(MemFlags::READ_ONLY).zeros::<u8>(50 << 20)?)),
            &|| Ok(Box::new(queue.image(Format::RGBA_UINT8, [2048, 2048]).zeros()?)),
        ];
        for make in makers {
            let mut held = Vec::new();
            let error = std::iter::repeat_with(make)
                .take(1000)
                .find_map(|made| made.map(|made| held.push(made)).err());
            assert!(
                matches!(error, Some(Error::OutOfMemory { .. })) && held.len() >= 3,
                "{error:?} after {}",
                held.len()
            );
            let source =
                format!("kernel void set(global int *x) {{ *x = {}; }}", fastrand::u16(..));
            let kernel = queue.build(&source).and_then(|program| program.kernel("set"));
            assert_matches!(kernel, Ok(_) | Err(Error::OutOfMemory { .. }));
            drop(held);
            assert_eq!(last_byte(&queue, &queue.zeros(12 << 20)?)?, 0);
        }
        Ok(())
    });
    needs!(has_limits()?, "buffers in the process's memory");
    // Otherwise glibc puts buffers of 15 MiB on its heaps, and by chance keeps those in pieces that
    // are too small for the next round's.
    runs.run(&[("MALLOC_MMAP_THRESHOLD_", "524288")]);
    Ok(())
}

#[test]
fn a_first_build_with_little_room_ends() -> Test {
    let runs = child(|| {
        let queue = queue();
        limit_to(&queue, 200)?;
        let source = format!(
            "kernel void wave(global float *x) {{ *x = pow(sin(*x), {}.0f); }}",
            fastrand::u32(..)
        );
        match queue.build(&source) {
            Ok(program) => assert_eq!(program.kernel_names().len(), 1),
            failed => refused(failed, &["out of memory", "to build a program"]),
        }
        Ok(())
    });
    needs!(has_limits()?, "buffers in the process's memory");
    runs.run(&[]);
    Ok(())
}

#[test]
fn a_fill_and_an_upload_of_any_layout_take_no_second_copy() -> Test {
    let runs = child(|| {
        let (queue, row) = (queue(), ndarray::Array::from_iter(0..4099u32));
        queue.download(&queue.zeros::<u8>(1 << 20)?)?;
        let before = process_mib("VmHWM");
        let buffer = queue.upload_array(&row.broadcast([4000, 4099]).unwrap())?;
        let last_row = buffer.slice(buffer.len() - row.len()..)?;
        assert_eq!(queue.download(&last_row)?, row.to_vec());
        queue.fill(&buffer, 0x0102_0304)?;
        assert_eq!(queue.download(&last_row)?, [0x0102_0304; 4099]);
        let grown = process_mib("VmHWM") - before;
        assert!(grown < 96, "a buffer of 63 MiB took {grown} MiB");
        Ok(())
    });
    needs!(has_limits()?, "buffers in the process's memory");
    runs.run(&[]);
    Ok(())
}
