//! When the driver's objects are released, and when its calls count as done.

use crate::core_layer::start;
use crate::support::*;
use cl_core::Events;
use std::time::Duration;

fn releases_in(body: impl FnOnce()) -> Vec<&'static str> {
    let mut calls = test_driver::calls_in(body);
    calls.retain(|call| ["clReleaseMemObject", "clReleaseCommandQueue"].contains(call));
    calls.sort_unstable();
    calls.dedup();
    calls
}

#[test]
fn no_memory_or_queue_is_released_while_a_command_waits_for_a_user_event() {
    with_test_driver(|| {
        needs!(threads);
        let queue = queue();
        let (x, other) = (queue.zeros::<u32>(2)?, queue.sibling()?);
        let objects = (
            queue.buffer().flags(MemFlags::READ_ONLY).upload(&[1u8; 64])?,
            queue.image(Format::RGBA_UINT8, [4, 4]).zeros()?,
            other,
        );
        // SAFETY: only cl-hl's objects are dropped before the event is set.
        let gate = unsafe { queue.context().user_event() }?;
        queue.after(gate.event()).fill(&x, 5)?;
        assert_eq!(releases_in(|| drop(objects)), [""; 0]);
        let later = releases_in(|| {
            gate.complete().unwrap();
            queue.finish().unwrap();
        });
        assert!(later.contains(&"clReleaseMemObject"), "{later:?}");
        assert_eq!(queue.download(&x)?, [5, 5]);
        Ok(())
    });
}

/// PoCL's `basic` device does this with a command that has to wait.
#[test]
fn a_blocking_call_that_returns_early_is_waited_for() {
    with_test_driver(|| {
        needs!(threads);
        let (_, context, queue) = start()?;
        let buffer = context.create_buffer_from(MemFlags::READ_WRITE, &[7u8; 8])?;
        test_driver::intercept(|call| {
            let flag = ["blocking_read", "blocking_write"]
                .into_iter()
                .find(|it| call.get(it).is_some())?;
            call.set(flag, 0);
            None
        });
        let after_a_moment = |transfer: &mut dyn FnMut(Events<'_>) -> cl_core::Result<()>| -> Test {
            // SAFETY: nothing is released before the event is set.
            let gate = unsafe { context.create_user_event() }?;
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    std::thread::sleep(Duration::from_millis(100));
                    gate.set_user_status(ExecutionStatus::COMPLETE).unwrap();
                });
                transfer(Events::after([&gate]))?;
                assert!(
                    gate.status()?.has_ended(),
                    "the call returned before its command could run"
                );
                Ok(())
            })
        };
        let mut found = [0u8; 8];
        after_a_moment(&mut |events| queue.write_buffer(&buffer, 4, &[9u8; 4], events))?;
        after_a_moment(&mut |events| queue.read_buffer(&buffer, 0, &mut found, events))?;
        assert_eq!(found, [7, 7, 7, 7, 9, 9, 9, 9]);
        Ok(())
    });
}

#[test]
fn asking_an_event_for_its_queue_does_not_touch_a_queue_that_is_gone() {
    with_test_driver(|| {
        let (_, _, queue) = start()?;
        let (raw, mut event) = (queue.as_raw(), None);
        queue.enqueue_marker(Events::none().record(&mut event))?;
        queue.finish()?;
        drop(queue);
        let event = event.unwrap();
        let calls = test_driver::calls_in(|| {
            assert_eq!(event.info(info::CL_EVENT_COMMAND_QUEUE), Ok(raw.cast()))
        });
        assert!(
            !calls.is_empty() && calls.iter().all(|call| *call == "clGetEventInfo"),
            "{calls:?}"
        );
        Ok(())
    });
}

#[test]
fn a_queue_that_was_dropped_behind_a_user_event_still_orders_its_work_and_then_goes() {
    with_test_driver(|| {
        needs!(threads);
        let queue = queue();
        let (x, dropped) = (queue.zeros::<u32>(2)?, queue.sibling()?);
        // SAFETY: only cl-hl's objects are dropped before the event is set.
        let gate = unsafe { queue.context().user_event() }?;
        dropped.after(gate.event()).fill(&x, 5)?;
        drop(dropped);
        queue.fill(&x.slice(1..)?, 6)?;
        gate.complete()?;
        assert_eq!(queue.download(&x)?, [5, 6]);
        // The next new queue closes it.
        drop((x, queue.sibling()?, queue));
        assert_eq!(test_driver::live_handles(), [""; 0]);
        Ok(())
    });
}
