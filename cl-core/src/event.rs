//! Events.

use crate::call::{call, count, create};
use crate::callback;
use crate::handle::handle;
use crate::info::{self, Key, OfProfiling, query};
use crate::owner::Owned;
use crate::{Context, ExecutionStatus, Result};
use cl_sys::*;
use std::ffi::c_void;

handle! {
    /// The progress of one command.
    #[doc(alias("clRetainEvent", "clReleaseEvent"))]
    Event(cl_event), clRetainEvent, clReleaseEvent
}

impl Context {
    /// An event that the host completes with [`Event::set_user_status`].
    ///
    /// # Safety
    /// While a command waits for the event and it is not set, no OpenCL object but events is
    /// released.
    #[doc(alias = "clCreateUserEvent")]
    pub unsafe fn create_user_event(&self) -> Result<Event> {
        // SAFETY: the context is valid.
        unsafe { create!(clCreateUserEvent(self.as_raw())) }.map(Event)
    }
}

impl Event {
    /// Answers `key`.
    #[doc(alias = "clGetEventInfo")]
    #[inline]
    pub fn info<T>(&self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the event is valid, and the key sizes the answer.
        unsafe { query!(key, clGetEventInfo(self.0)) }
    }

    /// One of the command's times, in nanoseconds of the device's clock.
    #[doc(alias = "clGetEventProfilingInfo")]
    pub fn profiling_info<T>(&self, key: Key<OfProfiling, T>) -> Result<T> {
        // SAFETY: the event is valid, and the key sizes the answer.
        unsafe { query!(key, clGetEventProfilingInfo(self.0)) }
    }

    /// How far the command has come.
    #[inline]
    pub fn status(&self) -> Result<ExecutionStatus> {
        self.info(info::CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    /// Waits for the command to end.
    pub fn wait(&self) -> Result<()> {
        Self::wait_for_events(std::slice::from_ref(self))
    }

    /// Waits for all `events`, which are of one context.
    #[doc(alias = "clWaitForEvents")]
    pub fn wait_for_events(events: &[Self]) -> Result<()> {
        let Some((head, rest)) = events.split_first() else { return Ok(()) };
        head.check_owns("clWaitForEvents", rest)?;
        // SAFETY: an `Event` is a transparent `cl_event`, and all are of one context.
        unsafe { call!(clWaitForEvents(count(events)?, events.as_ptr().cast())) }
    }

    /// Ends a user event, with `COMPLETE` or a negative error. It can be set once.
    #[doc(alias = "clSetUserEventStatus")]
    pub fn set_user_status(&self, status: ExecutionStatus) -> Result<()> {
        // SAFETY: the event is valid.
        unsafe { call!(clSetUserEventStatus(self.0, status.0)) }
    }

    /// Runs `closure` once the command has reached `when`, or failed. Some drivers never call it
    /// for a failed command, and some tell it of success.
    ///
    /// # Safety
    /// `closure` may run on a driver's thread. It makes no OpenCL call that blocks, builds, or
    /// creates a context or a queue.
    #[doc(alias = "clSetEventCallback")]
    pub unsafe fn set_callback<F: FnOnce(ExecutionStatus) + Send + 'static>(
        &self,
        when: ExecutionStatus,
        closure: F,
    ) -> Result<()> {
        unsafe extern "system" fn notify<F: FnOnce(ExecutionStatus)>(
            _: cl_event,
            status: cl_int,
            data: *mut c_void,
        ) {
            // SAFETY: the driver calls this once, with the box that it was given.
            callback::contain(|| unsafe { callback::take::<F>(data) }(ExecutionStatus(status)));
        }
        // SAFETY: the event is valid, and `notify` matches the box.
        callback::hand_over(closure, |data| unsafe {
            call!(clSetEventCallback(self.0, when.0, Some(notify::<F>), data))
        })
    }
}
