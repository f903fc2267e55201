//! Events that the host completes.

use crate::order::Mark;
use crate::{Context, Event, ExecutionStatus, Result};
use cl_core::sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

/// An event that the host completes. Dropped unset, it fails, so that nothing waits for ever.
///
/// ```no_run
/// # let queue = cl_hl::Queue::new()?;
/// # let buffer = queue.zeros::<u8>(4)?;
/// // SAFETY: nothing is dropped or built before the event is set.
/// let gate = unsafe { queue.context().user_event() }?;
/// queue.after(gate.event()).fill(&buffer, 1)?;
/// gate.complete()?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Debug)]
pub struct UserEvent {
    event: Event,
    is_set: bool,
}

impl Context {
    /// A new user event. This waits for other threads' blocking transfers on the context.
    ///
    /// # Safety
    /// OpenCL forbids releasing objects while a command waits for an unset event. cl-hl puts off
    /// the release of buffers and images. Until the event is set, the caller:
    /// 1. drops no queue, program, kernel, sampler, pinned memory or SVM of this context;
    /// 2. builds no program and makes no new kernel in it, as the first use of an
    ///    [`algo`](crate::algo) does.
    #[doc(alias = "clCreateUserEvent")]
    pub unsafe fn user_event(&self) -> Result<UserEvent> {
        // SAFETY: memory objects are kept by the schedule, and the rest by the contract.
        let event = Event::new(self, Mark::foreign(unsafe { self.as_core().create_user_event() }?));
        self.0.schedule.user_event_made()?;
        Ok(UserEvent { event, is_set: false })
    }
}

impl UserEvent {
    /// The event, for [`Queue::after`](crate::Queue::after).
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Lets the commands that wait for it run.
    #[doc(alias = "clSetUserEventStatus")]
    pub fn complete(mut self) -> Result<()> {
        self.set(ExecutionStatus::COMPLETE)
    }

    /// Fails the commands that wait for it, and with them their queues.
    pub fn fail(mut self) -> Result<()> {
        self.set(FAILED)
    }

    fn set(&mut self, status: ExecutionStatus) -> Result<()> {
        self.event.context.0.schedule.user_event_set(|| {
            self.event.mark.event.set_user_status(status)?;
            self.is_set = true;
            Ok(())
        })
    }
}

const FAILED: ExecutionStatus = ExecutionStatus(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);

impl Drop for UserEvent {
    fn drop(&mut self) {
        if !self.is_set
            && let Err(error) = self.set(FAILED)
        {
            log::error!("a dropped user event cannot be set: {error}");
        }
    }
}
