//! Attempts to break the safe API. `src/forbidden.rs` has those that do not compile.

use crate::support::*;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn a_forgotten_guard_leaves_its_memory_refusing_commands() -> Test {
    let queue = queue();
    let mut buffer = queue.zeros::<u8>(8)?;
    std::mem::forget(queue.map_mut(&mut buffer, ..)?);
    refused(queue.fill(&buffer, 1), &["still mapped"]);
    refused(queue.sibling()?.download(&buffer), &["still mapped"]);
    refused(queue.map(&buffer, ..), &["still mapped"]);
    Ok(())
}

#[test]
fn a_map_for_reading_lets_others_read_and_nobody_write() -> Test {
    let queue = queue();
    let (other, copy) = (queue.sibling()?, queue.zeros::<u8>(4)?);
    let mut buffers = vec![queue.upload(&[1u8, 2, 3, 4])?];
    if queue.device().supports(Feature::CoarseSvm) {
        buffers.push(queue.buffer().svm(Svm::Coarse).upload(&[1, 2, 3, 4])?);
    }
    for buffer in &buffers {
        let (all, end) = (queue.map(buffer, ..)?, other.map(buffer, 2..)?);
        other.copy(buffer, &copy)?;
        assert_eq!([queue.download(&copy)?, all.to_vec()], [[1, 2, 3, 4]; 2]);
        drop(all);
        assert_eq!(
            [queue.fill(buffer, 0), algo::sort(&other, buffer)],
            [Err(Error::Mapped), Err(Error::Mapped)]
        );
        assert_eq!(queue.with_raw([buffer], |_, _| ()), Err(Error::Mapped));
        assert_eq!(*end, [3, 4]);
        drop(end);
        queue.fill(buffer, 0)?;
        assert_eq!(other.download(buffer)?, [0; 4]);
    }
    Ok(())
}

#[test]
fn errors_keep_their_causes() -> Test {
    use std::error::Error as _;
    let missing = queue().build_file("no such file.cl").unwrap_err();
    assert!(missing.source().is_some_and(|cause| missing.to_string().contains(&cause.to_string())));
    let status = Status(sys::CL_OUT_OF_HOST_MEMORY);
    let lack = Error::from(cl_core::Error::Call { call: "clCreateBuffer", status });
    assert!(matches!(lack, Error::OutOfMemory { .. }) && lack.status() == Some(status));
    assert!(lack.downcast_ref::<cl_core::Error>().is_some_and(|cause| cause.is(status.0)));
    Ok(())
}

#[test]
fn a_panic_leaves_the_queue_usable() -> Test {
    let queue = queue();
    let mut buffer = queue.zeros::<u8>(2)?;
    let panics = |body: &mut dyn FnMut()| assert!(catch_unwind(AssertUnwindSafe(body)).is_err());
    panics(&mut || {
        let mut mapped = queue.map_mut(&mut buffer, ..).unwrap();
        mapped[0] = 5;
        mapped[2] = 5;
    });
    panics(&mut || drop(queue.with_raw([&buffer], |_, _| panic!("expected"))));
    panics(&mut || drop(queue.record(|_| -> Result<()> { panic!("expected") })));
    assert_eq!(queue.with_raw([&buffer], |_, _| queue.download(&buffer))??, [5, 0]);
    Ok(())
}

#[test]
fn elements_of_no_size_move_no_byte() -> Test {
    let queue = queue();
    let units = queue.upload(&[(); 5])?;
    queue.fill(&units.slice(1..)?, ())?;
    queue.write_many([(units.view(), &[(); 5][..])])?;
    queue.read_rect(&units, Layout::rows(2), &mut [(); 4], Layout::rows(2), [2, 2])?;
    assert_eq!(
        [
            queue.download(&units)?.len(),
            queue.map(&units, 1..)?.len(),
            queue.pinned::<()>(3)?.len()
        ],
        [5, 4, 3]
    );
    assert_eq!(
        queue.download_packed(&queue.upload_packed(&[vec![(); 2], vec![]])?)?,
        [vec![(); 2], vec![]]
    );
    assert_eq!(queue.zeros::<()>(usize::MAX)?.len(), usize::MAX);
    refused(queue.zeros::<u8>(4)?.cast::<()>(), &["no whole number"]);
    Ok(())
}

#[test]
fn over_aligned_elements_are_never_given_out_misaligned() -> Test {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C, align(65536))]
    struct Page([u8; 65536]);
    let queue = queue();
    let buffer = queue.upload(&queue.pinned::<Page>(2)?)?;
    let (pinned, downloaded) = (queue.pinned::<Page>(1)?, queue.download(&buffer)?);
    assert!(pinned.as_ptr().is_aligned() && downloaded.as_ptr().is_aligned());
    match queue.map(&buffer, ..) {
        Ok(mapped) => assert!(mapped.as_ptr().is_aligned()),
        error => refused(error, &["aligned to 65536"]),
    }
    queue.fill(&buffer, Page([1; 65536]))?;
    assert_eq!(queue.download(&buffer)?[1].0, [1; 65536]);
    Ok(())
}

#[test]
fn huge_lengths_are_errors() {
    let queue = queue();
    for len in [usize::MAX, usize::MAX / 4, usize::MAX / 8 - 1, 1 << 48] {
        let attempts = [
            queue.zeros::<u32>(len).map(drop),
            queue.pinned::<u32>(len).map(drop),
            queue.buffer().zeros::<u32>(len).map(drop),
        ];
        assert!(
            attempts.iter().all(|attempt| matches!(
                attempt,
                Err(Error::Overflow { .. } | Error::OutOfMemory { .. })
            )),
            "{attempts:?}"
        );
    }
}

#[test]
fn trait_impls_that_change_their_answer_are_asked_once() -> Test {
    struct Fickle<T>([T; 2], Cell<usize>);
    impl<T> Fickle<T> {
        fn next(&self) -> &T {
            &self.0[self.1.replace(1)]
        }
    }
    impl AsView for Fickle<Buffer<u8>> {
        type Element = u8;
        fn view(&self) -> View<'_, u8> {
            self.next().view()
        }
    }
    impl AsRef<[u8]> for Fickle<Vec<u8>> {
        fn as_ref(&self) -> &[u8] {
            self.next()
        }
    }
    let queue = queue();
    let buffers = Fickle([queue.upload(&[1])?, queue.zeros(1 << 20)?], Cell::new(0));
    assert_eq!(queue.download(&buffers)?, [1]);
    buffers.1.set(0);
    queue.read(&buffers, &mut [0])?;
    assert_eq!(
        queue.download(
            &queue.upload_packed(&[Fickle([vec![2], vec![3; 1 << 20]], Cell::new(0))])?
        )?,
        [2]
    );
    Ok(())
}

#[test]
fn the_main_types_cross_threads() {
    fn shared<T: Send + Sync + 'static>() -> &'static str {
        std::any::type_name::<T>()
    }
    fn error<E: std::error::Error + Send + Sync + 'static>(error: E) -> String {
        error.to_string()
    }
    let names = [
        shared::<Queue>(),
        shared::<Kernel>(),
        shared::<Program>(),
        shared::<Buffer<u8>>(),
        shared::<Image<u8>>(),
        shared::<Event>(),
        shared::<Transfer<Pinned<u8>>>(),
        shared::<DevicePool<std::rc::Rc<u8>>>(),
    ];
    assert!(
        names.iter().all(|name| name.starts_with("cl_hl"))
            && error(Error::Cancelled).contains("cancelled")
    );
}

#[test]
fn an_image_cannot_reach_beyond_the_buffer_under_it() -> Test {
    use cl_core::{ImageDesc, MemObjectType, Pitch};
    let queue = queue();
    let context = queue.context().as_core();
    let buffer = context.create_buffer(MemFlags::READ_WRITE, 4096)?;
    let desc = ImageDesc {
        kind: MemObjectType::IMAGE2D,
        width: 4,
        height: 2,
        depth: 0,
        array_size: 0,
        pitch: Pitch { row: 1 << (usize::BITS - 1), slice: 0 },
        over: Some(&buffer),
    };
    let image = context.create_image(MemFlags::READ_WRITE, Format::RGBA_UINT8.raw(), &desc);
    refused(image, &["does not fit"]);
    Ok(())
}

struct PanicsWhenDropped;

impl Drop for PanicsWhenDropped {
    fn drop(&mut self) {
        panic!("expected");
    }
}

#[test]
fn a_panic_in_a_drop_stops_neither_callbacks_nor_a_pool() -> Test {
    needs!(threads);
    let (queue, (send, receive)) = (queue(), std::sync::mpsc::channel());
    let event = queue.marker()?;
    event.on_complete(|_| std::panic::panic_any(PanicsWhenDropped))?;
    event.on_complete(move |outcome| send.send(outcome).unwrap())?;
    receive.recv()??;

    let (pool, captured) =
        (DevicePool::new(&[queue.device().clone()], |_| Ok(()))?, PanicsWhenDropped);
    let (release, released) = std::sync::mpsc::channel::<()>();
    let _busy = pool.submit(move |_| Ok(released.recv().is_ok()));
    let waiting = pool.submit(move |_| Ok(captured));
    pool.cancel_waiting();
    drop(release);
    refused(waiting.wait().map(std::mem::forget), &["expected"]);
    Ok(())
}

#[test]
fn a_blocking_read_does_not_hide_a_reader_that_was_queued_meanwhile() {
    use std::sync::{Mutex, mpsc};
    with_test_driver(|| {
        needs!(threads);
        let (device, len) = (Device::best()?, 200_000);
        let first = Context::builder(std::slice::from_ref(&device))
            .staging(false)
            .build()?
            .queue(&device)?;
        let second = first.sibling()?;
        let slow = kernel(
            &first,
            "kernel void slow() { for (volatile uint i = 0; i < 30000000; i++) {} }",
        );
        let (from, to) = (second.zeros::<u32>(len)?, first.zeros::<u32>(len)?);
        second.fill(&from, 1)?;
        let ((entered, has_entered), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel::<()>());
        let may_go_on = Mutex::new(may_go_on);
        test_driver::intercept(move |call| {
            (call.name == "clEnqueueReadBuffer").then(|| {
                let status = call.forward();
                let _ = (entered.send(()), may_go_on.lock().unwrap().recv());
                status
            })
        });
        std::thread::scope(|scope| -> Test {
            let reader = scope.spawn(|| first.read(&from, &mut vec![0; len]));
            has_entered.recv()?;
            // SAFETY: the kernel touches no memory.
            unsafe { first.launch(&slow, 1, ())? };
            first.copy(&from, &to)?;
            drop(go_on);
            Ok(reader.join().unwrap()?)
        })?;
        second.fill(&from, 2)?;
        second.finish()?;
        same(&first.download(&to)?, &vec![1; len]);
        Ok(())
    });
}
