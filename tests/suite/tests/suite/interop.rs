//! Other libraries on our queue and buffers, and other crates' types.

use crate::support::*;
use image::{GenericImageView, Luma, LumaA, Rgb, Rgba};
use ndarray::{Array, ShapeBuilder, s};
use std::ptr;

#[test]
fn clblast_multiplies_our_matrices() -> Test {
    use cl_hl::sys::{cl_command_queue, cl_event, cl_mem};
    type Sgemm = unsafe extern "C" fn(
        i32,
        i32,
        i32,
        usize,
        usize,
        usize,
        f32,
        cl_mem,
        usize,
        usize,
        cl_mem,
        usize,
        usize,
        f32,
        cl_mem,
        usize,
        usize,
        *mut cl_command_queue,
        *mut cl_event,
    ) -> i32;
    const N: usize = 8;
    const ROW_MAJOR: i32 = 101;
    const PLAIN: i32 = 111;
    // Intel's driver needs a newer C++ library than CLBlast would bring, so it is loaded first.
    let queue = queue();
    // SAFETY: CLBlast's initialisers are trusted, and it stays loaded, since it keeps programs.
    let library =
        unsafe { libloading::Library::new("libclblast.so.1") }.map(std::mem::ManuallyDrop::new);
    needs!(library.is_ok(), "CLBlast");
    needs!(!is_simulated() && !driver_is("rusticl"), "a driver that CLBlast runs on");
    let library = library?;
    let (other, numbers) =
        (queue.sibling()?, (0..2 * N * N).map(|index| (index % 7) as f32).collect::<Vec<_>>());
    let (inputs, c) = (other.zeros::<f32>(numbers.len())?, other.zeros::<f32>(N * N)?);
    other.write(&inputs, &numbers)?;
    // SAFETY: this is the function's signature, and each matrix has N × N elements.
    let status = queue.with_raw(
        [&inputs.slice(..N * N)?, &inputs.slice(N * N..)?, &c],
        |mut queue, [a, b, c]| unsafe {
            library.get::<Sgemm>(c"CLBlastSgemm").unwrap()(
                ROW_MAJOR,
                PLAIN,
                PLAIN,
                N,
                N,
                N,
                1.0,
                a.mem,
                a.offset / 4,
                N,
                b.mem,
                b.offset / 4,
                N,
                0.0,
                c.mem,
                0,
                N,
                &mut queue,
                ptr::null_mut(),
            )
        },
    )?;
    let expected: Vec<f32> = (0..N * N)
        .map(|at| (0..N).map(|k| numbers[at / N * N + k] * numbers[N * N + k * N + at % N]).sum())
        .collect();
    assert_eq!((status, other.download(&c)?), (0, expected));
    Ok(())
}

#[test]
fn cl3_works_on_our_queue_and_we_on_its() -> Test {
    let queue = queue();
    let buffer = queue.zeros::<u32>(4)?;
    // SAFETY: the fill is within the buffer, and its event is released.
    queue.with_raw([&buffer.slice(1..)?], |queue, [raw]| unsafe {
        let event = cl3::command_queue::enqueue_fill_buffer(
            queue.cast(),
            raw.mem.cast(),
            ptr::from_ref(&7u32).cast(),
            4,
            raw.offset,
            8,
            0,
            ptr::null(),
        );
        cl3::event::release_event(event.unwrap()).unwrap();
    })?;
    assert_eq!(queue.sibling()?.download(&buffer)?, [0, 7, 7, 0]);

    let device = queue.device().as_core().as_raw().cast();
    // SAFETY: each object is cl3's own, and its reference is handed over.
    let (adopted, buffer, filled) = unsafe {
        let context =
            cl3::context::create_context(&[device], ptr::null(), None, ptr::null_mut()).unwrap();
        let queue = cl3::command_queue::create_command_queue(context, device, 0).unwrap();
        let mem =
            cl3::memory::create_buffer(context, cl3::memory::CL_MEM_READ_WRITE, 8, ptr::null_mut())
                .unwrap();
        let event = cl3::command_queue::enqueue_fill_buffer(
            queue,
            mem,
            ptr::from_ref(&41u32).cast(),
            4,
            0,
            8,
            0,
            ptr::null(),
        )
        .unwrap();
        let adopted = Queue::from_core(cl_core::CommandQueue::from_raw(queue.cast()))?;
        cl3::context::release_context(context).unwrap();
        (
            adopted,
            Buffer::<u32>::from_core(cl_core::Mem::from_raw(mem.cast()))?,
            Event::from_core(cl_core::Event::from_raw(event.cast()))?,
        )
    };
    // SAFETY: the kernel is ours alone, and touches two elements.
    unsafe {
        let program = adopted.build(SPIN)?;
        let core = program.as_core().create_kernel("spin")?;
        adopted.sibling()?.after(&filled).launch(
            &Kernel::from_core(adopted.context(), core)?,
            1,
            (&buffer, 1u32),
        )?;
    }
    assert_eq!(
        (adopted.download(&buffer)?[0], buffer.context(), adopted.device()),
        (42, adopted.context(), queue.device())
    );
    Ok(())
}

#[test]
fn raw_flags_and_extension_functions_reach_the_driver() -> Test {
    let queue = queue();
    // SAFETY: these are standard flags, given the raw way.
    let (timed, buffer) = unsafe {
        let builder = queue
            .context()
            .queue_builder(queue.device())
            .raw_property(sys::CL_QUEUE_PROPERTIES.into(), sys::CL_QUEUE_PROFILING_ENABLE);
        (builder.build()?, queue.buffer().raw_flags(sys::CL_MEM_ALLOC_HOST_PTR).zeros::<u8>(4)?)
    };
    assert_eq!(
        timed.as_core().info(info::CL_QUEUE_PROPERTIES)?,
        cl_core::QueueProperties::PROFILING_ENABLE
    );
    assert!(
        // SAFETY: the handle is only asked a question.
        unsafe { buffer.as_core() }
            .unwrap()
            .info(info::CL_MEM_FLAGS)?
            .contains(MemFlags::ALLOC_HOST_PTR)
    );
    let platform = queue.device().platform();
    assert!(platform.extension_function("clNoSuchFunction")?.is_none());
    assert_eq!(
        platform.extension_function("clIcdGetPlatformIDsKHR")?.is_some(),
        platform.as_core().extensions()?.clIcdGetPlatformIDsKHR.is_some()
    );
    Ok(())
}

#[test]
fn arrays_of_any_layout_make_the_round_trip() -> Test {
    let queue = queue();
    let array = Array::from_shape_fn((4, 5, 6), |(x, y, z)| (x * 100 + y * 10 + z) as i32);
    for view in
        [array.view(), array.t(), array.slice(s![..;-1, 1..;2, 2..]), array.slice(s![..0, .., ..])]
    {
        let buffer = queue.upload_array(&view)?;
        assert!(queue.download(&buffer)?.iter().eq(view.iter()));
        assert_eq!(queue.download_array(&buffer, view.raw_dim())?, view);
        let mut columns = Array::zeros(view.raw_dim().f());
        queue.read_array(&buffer, &mut columns)?;
        assert_eq!(columns, view);
    }
    refused(queue.download_array(&queue.upload_array(&array)?, (7, 7)), &["120", "49"]);
    Ok(())
}

#[test]
fn pictures_of_any_pixel_make_the_round_trip() -> Test {
    macro_rules! check {
        ($queue:ident, $($pixel:expr),*) => {$(
            let picture = image::ImageBuffer::from_fn(7, 5, |x, y| $pixel(x * 30 + y));
            assert_eq!($queue.download_picture(&$queue.upload_picture(&picture)?)?, picture);
            let part = picture.view(1, 2, 4, 3);
            assert_eq!($queue.download_picture(&$queue.upload_picture_view(&*part)?)?, part.to_image());
        )*};
    }
    let queue = queue();
    check!(
        queue,
        |v| Luma([v as u8]),
        |v| LumaA([v as u16, 9]),
        |v| Rgb([v as u8, 1, 2]),
        |v| Rgba([1, 2, v as u8, 4]),
        |v| Rgb([v as f32, 0.5, -1.0])
    );
    Ok(())
}
