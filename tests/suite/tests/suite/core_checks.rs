//! Safe calls of cl-core that crash real drivers unless they are checked. `random_calls` has the rest.

use crate::core_layer::start;
use crate::support::{self, Feature, SPIN, Test, driver_is, needs, note_skip, refused, test_name};
use cl_core::*;

const RGBA: ImageFormat = ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNSIGNED_INT8);

fn image_of(kind: MemObjectType, [width, height, depth]: [usize; 3]) -> ImageDesc<'static> {
    ImageDesc { kind, width, height, depth, array_size: 0, pitch: Pitch::default(), over: None }
}

#[test]
fn sizes_that_a_driver_would_allocate_too_little_for_are_refused() -> Test {
    let (device, context, _) = start()?;
    let narrow = ImageDesc {
        pitch: Pitch { row: 4, slice: 0 },
        ..image_of(MemObjectType::IMAGE3D, [256, 256, 64])
    };
    let error = context.create_image(MemFlags::READ_WRITE, RGBA, &narrow).unwrap_err();
    assert!(
        error.is(sys::CL_INVALID_IMAGE_DESCRIPTOR) && error.to_string().contains("row: 4"),
        "{error}"
    );
    refused(context.create_buffer(MemFlags::READ_WRITE, usize::MAX), &["sizes run from 1"]);
    if support::Device::from_core(device)?.supports(Feature::Pipes) {
        refused(context.create_pipe(16, 1 << 28), &["268435456 packets of 16"]);
        refused(context.create_pipe(1, u32::MAX), &["CL_INVALID_PIPE_SIZE"]);
        assert_eq!(context.create_pipe(16, 8)?.pipe_info(info::CL_PIPE_MAX_PACKETS)?, 8);
    }
    Ok(())
}

#[test]
fn a_queue_keeps_its_sub_device() -> Test {
    needs!(support::Device::best()?.supports(Feature::SubDevices), "sub-devices");
    let part = start()?.0.create_sub_devices(Partition::Equally(1))?.remove(0);
    let context = Context::create(std::slice::from_ref(&part), None)?;
    let queue = context.create_command_queue(&part, QueueProperties::empty())?;
    let buffer = context.create_buffer(MemFlags::READ_WRITE, 1 << 24)?;
    drop((part, context));
    assert_eq!(queue.info(info::CL_QUEUE_DEVICE)?.info(info::CL_DEVICE_MAX_COMPUTE_UNITS)?, 1);
    let mut filled = None;
    queue.enqueue_fill_buffer(&buffer, &[7u8], 0, 1 << 24, Events::none().record(&mut filled))?;
    drop((queue, buffer));
    assert_eq!(filled.unwrap().status()?, ExecutionStatus::COMPLETE);
    Ok(())
}

#[test]
fn each_object_keeps_its_context() -> Test {
    let device_count = |context: Context| context.info(info::CL_CONTEXT_NUM_DEVICES);
    let sampler = start()?.1.create_sampler(false, AddressingMode::NONE, FilterMode::NEAREST)?;
    let program = start()?.1.create_program_with_source(&[SPIN])?;
    let mut event = None;
    start()?.2.enqueue_marker(Events::none().record(&mut event))?;
    let event = event.unwrap();
    event.wait()?;
    program.build(&[], "")?;
    let kernel = program.create_kernel("spin")?;
    drop(program);
    let contexts = [
        sampler.info(info::CL_SAMPLER_CONTEXT)?,
        event.info(info::CL_EVENT_CONTEXT)?,
        kernel.info(info::CL_KERNEL_PROGRAM)?.info(info::CL_PROGRAM_CONTEXT)?,
    ];
    assert_eq!(contexts.map(device_count), [Ok(1), Ok(1), Ok(1)]);
    Ok(())
}

#[test]
fn a_program_takes_only_the_calls_that_suit_its_state() -> Test {
    needs!(support::Device::best()?.supports(Feature::Linker), "a linker");
    let (device, context, _) = start()?;
    let source = || context.create_program_with_source(&[SPIN]);
    let program = source()?;
    refused(program.create_kernel("spin"), &["not built"]);
    refused(context.link_program(&[], "", std::slice::from_ref(&program)), &["not compiled"]);
    program.build(&[], "")?;
    refused(context.link_program(&[], "", std::slice::from_ref(&program)), &["not compiled"]);
    let kernel = program.create_kernel("spin")?;
    refused(kernel.info(info::CL_KERNEL_PROGRAM)?.build(&[], ""), &["has kernels"]);
    refused(kernel.arg_info(2, info::CL_KERNEL_ARG_NAME), &["parameter 2 among 2"]);
    drop(kernel);
    program.compile(&[], "", &[])?;
    refused(program.create_kernels(), &["not built"]);
    refused(context.link_program(&[], "", &[program.clone(), program.clone()]), &["twice"]);
    let linked = context.link_program(&[device], "", &[program])?;
    refused(source()?.compile(&[], "", &[("a.h", &linked)]), &["a.h", "not made from source"]);
    refused(linked.build(&[], ""), &["Link"]);
    assert_eq!(linked.info(info::CL_PROGRAM_KERNEL_NAMES)?, "spin");
    Ok(())
}

#[test]
fn a_source_is_bytes_and_need_not_have_a_kernel() -> Test {
    let (_, context, _) = start()?;
    let program = context
        .create_program_with_source(&[&b"// caf\xe9\n"[..], b"int f(void) { return 1; }"])?;
    program.build(&[], "")?;
    match program.info(info::CL_PROGRAM_KERNEL_NAMES) {
        Err(error) => {
            assert!(driver_is("Intel") && error.is(sys::CL_INVALID_PROGRAM_EXECUTABLE), "{error}")
        }
        Ok(names) => assert_eq!(names, ""),
    }
    Ok(())
}

#[test]
fn sub_buffers_are_copied_as_boxes_and_to_images() -> Test {
    let (device, context, queue) = start()?;
    let start = device.info(info::CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8;
    let mut model: Vec<u8> = support::random(3 * start, 1);
    let buffer = context.create_buffer_from(MemFlags::READ_WRITE, &model)?;
    let part = |index: usize| {
        buffer.create_sub_buffer(MemFlags::empty(), index * start..(index + 1) * start)
    };
    let (from, to) = (part(1)?, part(2)?);
    let at = |x| Placement { origin: [x, 0, 0], pitch: Pitch { row: 8, slice: 0 } };
    refused(
        queue.enqueue_copy_buffer(&buffer, &from, start + 3, 0, 4, Events::none()),
        &["overlap"],
    );
    refused(
        queue.enqueue_copy_buffer_rect(
            &buffer,
            &from,
            at(start + 3),
            at(0),
            [4, 2, 1],
            Events::none(),
        ),
        &["overlap"],
    );

    queue.enqueue_copy_buffer_rect(&from, &to, at(0), at(4), [4, 2, 1], Events::none())?;
    for row in [0, 8] {
        model.copy_within(start + row..start + row + 4, 2 * start + row + 4);
    }
    let image = context.create_image(
        MemFlags::READ_WRITE,
        RGBA,
        &image_of(MemObjectType::IMAGE2D, [2, 2, 0]),
    )?;
    refused(queue.read_buffer(&image, 0, &mut [0u8], Events::none()), &["needs a buffer"]);
    refused(
        queue.enqueue_fill_image(&buffer, [0u32; 4], [0; 3], [1; 3], Events::none()),
        &["needs an image"],
    );
    queue.enqueue_copy_buffer_to_image(&from, &image, 16, [0; 3], [2, 2, 1], Events::none())?;
    queue.enqueue_copy_image_to_buffer(&image, &to, [0; 3], [2, 2, 1], 32, Events::none())?;
    model.copy_within(start + 16..start + 32, 2 * start + 32);

    let mut found = vec![0u8; model.len()];
    queue.read_buffer(&buffer, 0, &mut found, Events::none())?;
    assert_eq!(found, model);
    Ok(())
}

#[test]
fn an_image_over_a_buffer_is_copied_to_and_from_another() -> Test {
    let (_, context, queue) = start()?;
    let under = context.create_buffer_from(MemFlags::READ_WRITE, &[1u32, 2, 3, 4])?;
    let other = context.create_buffer_from(MemFlags::READ_WRITE, &[5u32, 6, 7, 8])?;
    let desc =
        ImageDesc { over: Some(&under), ..image_of(MemObjectType::IMAGE1D_BUFFER, [4, 0, 0]) };
    let image = context.create_image(MemFlags::READ_WRITE, RGBA, &desc)?;
    refused(
        queue.enqueue_copy_image_to_buffer(&image, &under, [0; 3], [1; 3], 8, Events::none()),
        &["overlap"],
    );
    queue.enqueue_copy_buffer_to_image(&other, &image, 12, [1, 0, 0], [1; 3], Events::none())?;
    queue.enqueue_copy_image_to_buffer(&image, &other, [1, 0, 0], [2, 1, 1], 4, Events::none())?;
    let mut found = [0u32; 4];
    queue.read_buffer(&other, 0, &mut found, Events::none())?;
    assert_eq!(found, [5, 8, 3, 8]);
    queue.write_image(&image, [3, 0, 0], [1; 3], Pitch::default(), &[9u32], Events::none())?;
    queue.read_image(&image, [2, 0, 0], [2, 1, 1], Pitch::default(), &mut found, Events::none())?;
    assert_eq!(found[..2], [3, 9]);
    queue.read_buffer(&under, 0, &mut found, Events::none())?;
    assert_eq!(found, [1, 8, 3, 9]);
    let filled = queue.enqueue_fill_image(&image, [0u32; 4], [0; 3], [1; 3], Events::none());
    if driver_is("PoCL 3") {
        refused(filled, &["write the pixels instead"])
    } else {
        filled?
    }
    queue.read_buffer(&under, 0, &mut found, Events::none())?;
    assert_eq!(found, [u32::from(driver_is("PoCL 3")), 8, 3, 9]);
    Ok(())
}
