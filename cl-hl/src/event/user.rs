//! Events that the host completes.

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
    /// A new user event.
    ///
    /// OpenCL forbids releasing objects while a command waits for an unset event. Meanwhile cl-hl
    /// reuses the plain buffers that you drop, and keeps other memory and queues until it is set.
    ///
    /// # Errors
    /// Only if the driver refuses: [`Error::Driver`](crate::Error::Driver) or
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    ///
    /// # Safety
    /// While a command waits for the event and it is not set, the caller:
    /// 1. drops no program, kernel or sampler of this context;
    /// 2. builds no program and makes no new kernel in it, as the first use of an
    ///    [`algo`](crate::algo) does.
    #[doc(alias = "clCreateUserEvent")]
    pub unsafe fn user_event(&self) -> Result<UserEvent> {
        // A build of our own ends first, and no other starts until the event is set.
        let _no_build = self.0.background_build.lock();
        // SAFETY: the order puts off the release of memory and queues, and the caller the rest.
        let core = unsafe { self.as_core().create_user_event() }?;
        Ok(UserEvent { event: Event::new(self, self.order().add_user_event(core)?), is_set: false })
    }
}

impl UserEvent {
    /// The event, for [`Queue::after`](crate::Queue::after).
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Lets the commands that wait for it run.
    ///
    /// # Errors
    /// Only if the driver refuses: [`Error::Driver`](crate::Error::Driver) or
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    #[doc(alias = "clSetUserEventStatus")]
    pub fn complete(mut self) -> Result<()> {
        self.set(ExecutionStatus::COMPLETE)
    }

    /// Fails the commands that wait for it, and with them their queues.
    ///
    /// # Errors
    /// Only if the driver refuses: [`Error::Driver`](crate::Error::Driver) or
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn fail(mut self) -> Result<()> {
        self.set(FAILED)
    }

    fn set(&mut self, status: ExecutionStatus) -> Result<()> {
        let context = &self.event.context;
        context.order().set_user_event(&self.event.tracked, status)?;
        self.is_set = true;
        context.0.pool.keep_within_budget();
        Ok(())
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
