//! Failing the nth call, or the nth command after it was queued.

use crate::{Call, FAULT, without_faults};
use cl_sys::*;
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// How calls fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// One call returns this status.
    Once(cl_int),
    /// That call and all later ones do.
    FromThenOn(cl_int),
    /// One command is queued, does nothing, and says so only in its event. Commands without an
    /// event are spared, since nothing could report them.
    AfterQueueing,
}

/// Makes the call numbered `target`, from 0, fail. Gives a function that tells whether it came.
pub fn inject(fault: Fault, target: usize) -> impl Fn() -> bool {
    let count = Arc::new(AtomicUsize::new(0));
    let (counted, failed) = (count.clone(), Mutex::new(HashSet::new()));
    *FAULT.lock().unwrap() = Some(Arc::new(move |call| match fault {
        // Nothing can be done about a release that fails, or a user event that can never be set.
        _ if call.name.starts_with("clRelease") || call.name == "clSVMFree" => None,
        Fault::FromThenOn(_) if call.name == "clSetUserEventStatus" => None,
        Fault::Once(status) => (counted.fetch_add(1, SeqCst) == target).then(|| call.fail(status)),
        Fault::FromThenOn(status) => {
            (counted.fetch_add(1, SeqCst) >= target).then(|| call.fail(status))
        }
        Fault::AfterQueueing => {
            fail_later(call, &failed, || counted.fetch_add(1, SeqCst) == target)
        }
    }));
    move || count.load(SeqCst) > target
}

/// Ends the last [`inject`].
pub fn inject_nothing() {
    *FAULT.lock().unwrap() = None;
}

fn fail_later(
    call: &mut Call<'_>,
    failed: &Mutex<HashSet<usize>>,
    is_next: impl Fn() -> bool,
) -> Option<usize> {
    if call.asks("clGetEventInfo", CL_EVENT_COMMAND_EXECUTION_STATUS)
        && failed.lock().unwrap().contains(&call.words[0])
    {
        // SAFETY: the event is the caller's, and the list is that one event.
        unsafe { crate::REAL.clWaitForEvents.unwrap()(1, call.words.as_ptr().cast()) };
        return Some(call.answer(&CL_OUT_OF_RESOURCES.to_ne_bytes()));
    }
    call.get("event").filter(|&event| event != 0 && call.name.starts_with("clEnqueue"))?;
    let fails = is_next();
    // A map must still give its pointer, and an unmap must still end it.
    let result = if fails && !call.name.to_lowercase().contains("map") {
        call.enqueue_nothing()
    } else {
        without_faults(call)
    };
    // A new event can have the address of a failed one that was released.
    call.made_event().map(|event| {
        if fails {
            failed.lock().unwrap().insert(event)
        } else {
            failed.lock().unwrap().remove(&event)
        }
    });
    Some(result)
}
