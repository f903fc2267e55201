//! External memory and semaphores. No driver for CPUs has them, so the test driver pretends to.
//! `cl-hl/examples/vulkan` checks them on a GPU.

mod exporter;

use crate::support::*;
use cl_hl::external::Semaphore;
use cl_hl::sys::*;
use exporter::{LEN, Witness, export_memory, export_semaphore, memory, paint, state};
use std::time::Duration;

/// The kinds of handle that `exporter` makes, for memory and for a semaphore.
const KINDS: [u64; 2] = if cfg!(unix) { [0x2060, 0x2055] } else { [0x2061, 0x2056] };

/// Starts the pretence, or skips the test on a driver that is too old for it.
macro_rules! pretend {
    () => {
        exporter::pretend();
        needs!(Device::best()?.platform().version() >= Version::new(3, 0), "OpenCL 3.0");
    };
}

fn import_buffer(queue: &Queue) -> (Result<Shared<Buffer<u32>>>, Witness) {
    let (handle, witness) = export_memory();
    // SAFETY: the pretending driver makes a buffer of its own, or the handle is refused.
    (unsafe { queue.buffer().import(handle, LEN) }, witness)
}

fn import_semaphore(queue: &Queue) -> (Result<Semaphore>, Witness) {
    let (handle, witness) = export_semaphore();
    // SAFETY: the pretending driver takes waits and signals in any order, or the handle is refused.
    (unsafe { queue.import_semaphore(handle) }, witness)
}

/// The event that the next wait on a semaphore ends with.
fn exporters_signal(queue: &Queue) -> Result<cl_core::Event> {
    // SAFETY: the drivers that the tests run on allow releases before the event is set.
    let event = unsafe { queue.context().as_core().create_user_event() }?;
    state().exporters_signal = Some(event.clone());
    Ok(event)
}

#[test]
fn a_device_without_the_extension_is_named_and_the_handle_is_closed() {
    with_test_driver(|| {
        test_driver::intercept(|call| {
            call.asks("clGetDeviceInfo", CL_DEVICE_EXTENSIONS).then(|| call.answer(b""))
        });
        let queue = queue();
        let ((buffer, first), (semaphore, second)) =
            (import_buffer(&queue), import_semaphore(&queue));
        refused(buffer, &[queue.device().name(), "cl_khr_external_memory_"]);
        refused(semaphore, &[queue.device().name(), "cl_khr_external_semaphore_"]);
        assert!(
            !first.is_open()
                && !second.is_open()
                && !queue.device().supports(Feature::ExternalMemory)
        );
        // SAFETY: the handle is refused.
        let in_core = unsafe {
            queue
                .context()
                .as_core()
                .import_semaphore(queue.device().as_core(), export_semaphore().0)
        };
        refused(in_core, &["lacks cl_khr_external_semaphore_"]);
        Ok(())
    });
}

#[test]
fn a_handle_is_closed_once_by_whoever_owns_it_after_the_import() {
    with_test_driver(|| {
        pretend!();
        let queue = queue();
        let (buffer, first) = import_buffer(&queue);
        assert_matches!(state().properties[..], [kind, _] if kind == KINDS[0]);
        let (semaphore, second) = import_semaphore(&queue);
        assert_matches!(state().properties[..], [kind, _, 0x203D, 1] if kind == KINDS[1]);
        drop((buffer?, semaphore?));
        assert_eq!(state().calls, ["release the semaphore"]);
        // A descriptor is now the driver's, and a handle of Windows was ours to close.
        assert_eq!([first.is_open(), second.is_open()], [cfg!(unix); 2]);
        #[cfg(unix)]
        state().descriptors.clear();

        state().refusal = CL_INVALID_PROPERTY;
        let ((buffer, third), (semaphore, fourth)) =
            (import_buffer(&queue), import_semaphore(&queue));
        refused(buffer, &["CL_INVALID_PROPERTY"]);
        refused(semaphore, &["CL_INVALID_PROPERTY"]);
        assert!(![first, second, third, fourth].iter().any(Witness::is_open));
        Ok(())
    });
}

#[test]
fn semaphores_order_a_frame_on_any_queues_and_the_host_never_waits() {
    with_test_driver(|| {
        pretend!();
        let first = queue();
        let double =
            kernel(&first, "kernel void twice(global uint *x) { x[get_global_id(0)] *= 2; }");
        let mut frame = import_buffer(&first).0?;
        let (drawn, done) = (import_semaphore(&first).0?, import_semaphore(&first).0?);
        let mut pairs = vec![(first.clone(), first.clone()), (first.clone(), first.sibling()?)];
        if first.device().supports(Feature::OutOfOrderQueues) {
            let unordered = first.context().queue_builder(first.device()).out_of_order().build()?;
            pairs.extend([(unordered.clone(), unordered.clone()), (unordered, first.clone())]);
        }
        for (round, (queue, worker)) in (1..).zip(pairs) {
            let signal = exporters_signal(&queue)?;
            queue.wait_for(&drawn)?;
            let pixels = queue.acquire(&mut frame)?;
            // SAFETY: each work-item touches its own element.
            unsafe { worker.launch(&double, LEN, (&*pixels,)) }?;
            pixels.start_release()?;
            queue.signal(&done)?;

            // A command that does not wait would run now, before the frame is painted.
            std::thread::sleep(Duration::from_millis(50));
            paint(|index| 100 * round + index);
            signal.set_user_status(ExecutionStatus::COMPLETE)?;
            let signalled = state().our_signal.take().unwrap();
            signalled.wait()?;
            assert_eq!(memory(), std::array::from_fn(|index| 2 * (100 * round + index as u32)));
        }
        Ok(())
    });
}

#[test]
fn a_semaphore_that_is_dropped_stays_until_its_wait_has_ended() {
    with_test_driver(|| {
        pretend!();
        let queue = queue();
        let signal = exporters_signal(&queue)?;
        queue.wait_for(&import_semaphore(&queue).0?)?;
        let early = state().calls.clone();
        signal.set_user_status(ExecutionStatus::COMPLETE)?;
        queue.finish()?;
        assert_eq!((early, state().calls.clone()), (vec![], vec!["release the semaphore"]));
        Ok(())
    });
}

#[test]
fn an_image_has_the_exporters_pitch() {
    with_test_driver(|| {
        pretend!();
        let queue = queue();
        let builder = queue.image(Format::RGBA_UINT8, [3, 4]);
        // SAFETY: the pretending driver makes an image of its own.
        let import = |row| unsafe { builder.import(export_memory().0, Pitch { row, slice: 0 }) };
        refused(import(8), &["pitch of 8 bytes", "row of 12"]);
        let mut frame = import(16)?;
        paint(|index| index);
        let image = queue.acquire(&mut frame)?;
        let pixels =
            Vec::from_iter(queue.download_image(&*image)?.into_iter().map(u32::from_ne_bytes));
        assert_eq!(pixels, [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14]);
        queue.fill_image(&image.region([0, 3], [3, 1])?, [99u32, 0, 0, 0])?;
        drop(image);
        assert_eq!(memory()[10..], [10, 11, 99, 99, 99, 15]);
        Ok(())
    });
}

#[test]
fn a_forgotten_guard_is_not_acquired_twice_and_misuse_is_refused() {
    with_test_driver(|| {
        pretend!();
        let (queue, foreign) = (queue(), queue());
        let (mut frame, semaphore) = (import_buffer(&queue).0?, import_semaphore(&queue).0?);
        std::mem::forget(queue.acquire(&mut frame)?);
        refused(foreign.acquire(&mut frame), &["shared object", "context"]);
        refused(foreign.signal(&semaphore), &["semaphore", "context"]);
        queue.acquire(&mut frame)?.release()?;
        assert_eq!(state().calls, ["acquire", "release"]);
        // SAFETY: each is refused before the driver sees the handle.
        unsafe {
            refused(queue.buffer().import::<u8>(export_memory().0, 0), &["sizes run from 1"]);
            refused(queue.buffer().import::<u64>(export_memory().0, usize::MAX), &["overflows"]);
            refused(queue.buffer().svm(Svm::Coarse).import::<u8>(export_memory().0, 1), &["SVM"]);
        }
        Ok(())
    });
}

#[test]
fn memory_is_imported_for_all_devices_and_a_semaphore_for_one() -> Test {
    let runs = child(|| {
        test_driver::install();
        exporter::pretend();
        let devices = Device::all()?;
        let context = Context::builder(&devices[..2]).build()?;
        let (other, own) = (context.queue(&devices[0])?, context.queue(&devices[1])?);
        let mut frame = import_buffer(&own).0?;
        assert_eq!(state().properties.len(), 2);
        other.fill(&*own.acquire(&mut frame)?, 5)?;
        assert_eq!(memory(), [5; LEN]);
        let semaphore = import_semaphore(&own).0?;
        assert_eq!(state().properties[4..], [0x2053, devices[1].as_core().as_raw().addr() as u64]);
        refused(other.signal(&semaphore), &["imported for another device"]);
        Ok(())
    });
    needs!(several_devices);
    runs.run(&[three_devices()]);
    Ok(())
}
