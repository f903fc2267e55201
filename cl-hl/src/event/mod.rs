//! Events.

mod list;
mod user;

pub use list::EventList;
pub use user::UserEvent;

use crate::notify::{Action, WakerSlot};
use crate::order::TrackedEvent;
use crate::{Context, Error, ExecutionStatus, Result};
use cl_core::info;
use std::fmt;
use std::pin::Pin;
use std::task::{self, Poll};
use std::time::Duration;

/// The progress of queued work, from [`Queue::record`](crate::Queue::record) or
/// [`Queue::marker`](crate::Queue::marker). It is a future too, for any executor.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let (zeros, filled) = queue.record(|queue| queue.zeros::<f32>(1024))?;
/// filled.on_complete(|outcome| println!("filled: {outcome:?}"))?;
/// filled.wait()?; // or `filled.await?`
/// # Ok::<(), cl_hl::Error>(())
/// ```
pub struct Event {
    pub(crate) tracked: TrackedEvent,
    /// The first command, where the event stands for several.
    first: Option<TrackedEvent>,
    waker: Option<WakerSlot>,
    pub(crate) context: Context,
}

/// When work passed each stage, in nanoseconds of the device's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

impl Times {
    /// How long the device worked.
    pub fn duration(&self) -> Duration {
        Duration::from_nanos(self.ended.saturating_sub(self.started))
    }
}

impl Event {
    pub(crate) fn new(context: &Context, tracked: TrackedEvent) -> Self {
        Self { tracked, first: None, waker: None, context: context.clone() }
    }

    pub(crate) fn starting_with(self, first: Option<TrackedEvent>) -> Self {
        Self { first, ..self }
    }

    /// Adopts another library's event, and flushes its queue.
    ///
    /// # Errors
    /// As [`Context::from_core`].
    ///
    /// # Safety
    /// 1. Its queue is not released before this call returns.
    /// 2. It will end without help from a thread that uses its context through cl-hl.
    /// 3. If it depends on a user event, the rules of [`Context::user_event`] are kept.
    pub unsafe fn from_core(core: cl_core::Event) -> Result<Self> {
        let queue = core.info(info::CL_EVENT_COMMAND_QUEUE)?;
        if !queue.is_null() {
            // SAFETY: by the contract the queue is alive.
            unsafe { cl_core::CommandQueue::retain_raw(queue.cast()) }?.flush()?;
        }
        let context = Context::from_core(core.info(info::CL_EVENT_CONTEXT)?)?;
        Ok(Self::new(&context, TrackedEvent::foreign(core, context.0.id)))
    }

    /// The handle in cl-core, which gives the raw one.
    pub fn as_core(&self) -> &cl_core::Event {
        // Another library may now make a command wait for it.
        self.context.order().releases.defer_until_set(&self.tracked);
        &self.tracked.core
    }

    /// How far the work has come; an error if it failed, or work that it depends on did.
    ///
    /// # Errors
    /// As [`wait`](Self::wait).
    pub fn status(&self) -> Result<ExecutionStatus> {
        let status = self.tracked.status()?;
        Ok(if self.is_complete()? { ExecutionStatus::COMPLETE } else { status })
    }

    /// Whether the work is complete; an error if it failed. It starts the work, but never waits.
    ///
    /// # Errors
    /// As [`wait`](Self::wait).
    pub fn is_complete(&self) -> Result<bool> {
        self.tracked.flush()?;
        self.context.0.order.poll(&self.tracked)
    }

    /// Waits for the work.
    ///
    /// # Errors
    /// [`Error::CommandFailed`] if the work failed, or work that it depends on did;
    /// [`Error::OutOfMemory`] if that was for lack of memory.
    #[doc(alias = "clWaitForEvents")]
    pub fn wait(&self) -> Result<()> {
        self.context.0.order.wait(&self.tracked, None)
    }

    /// Like [`wait`](Self::wait), but waits at most `timeout`.
    ///
    /// # Errors
    /// As [`wait`](Self::wait), and [`Error::Timeout`] if the work has not ended by then. It goes
    /// on.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        self.context.0.order.wait(&self.tracked, Some(timeout))
    }

    /// Waits for the work, and gives its times. Its queue needs
    /// [`profiling`](crate::QueueBuilder::profiling).
    ///
    /// # Errors
    /// As [`wait`](Self::wait), and [`Error::NoProfiling`] if its queue does not measure times.
    #[doc(alias = "clGetEventProfilingInfo")]
    pub fn times(&self) -> Result<Times> {
        // Some drivers answer with zeros.
        if self.tracked.timeline.as_ref().is_some_and(|timeline| !timeline.has_times) {
            return Err(Error::NoProfiling);
        }
        self.wait()?;
        let time = |tracked: &TrackedEvent, key| tracked.core.profiling_info(key);
        let first = self.first.as_ref().unwrap_or(&self.tracked);
        Ok(Times {
            queued: time(first, info::CL_PROFILING_COMMAND_QUEUED)?,
            submitted: time(first, info::CL_PROFILING_COMMAND_SUBMIT)?,
            started: time(first, info::CL_PROFILING_COMMAND_START)?,
            ended: time(&self.tracked, info::CL_PROFILING_COMMAND_END)?,
        })
    }

    /// Gives `callback` the outcome once the work has ended, well or not. A context's callbacks
    /// run one at a time on a thread of cl-hl's own, and may call anything.
    ///
    /// # Errors
    /// [`Error::System`] if a thread cannot start. A failure of the work goes to `callback`.
    #[doc(alias = "clSetEventCallback")]
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let sender = self.context.0.callbacks.sender()?;
        let call = move |outcome| sender.run(move || callback(outcome));
        match self.is_complete() {
            Ok(false) => {
                return self.context.0.reactor.add(
                    &self.context.0.order,
                    &self.tracked,
                    Action::Call(Box::new(call)),
                );
            }
            outcome => call(outcome.map(drop)),
        }
        Ok(())
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<()>> {
        // The waker is stored before the status is read, so that no wake-up falls between them.
        let waker = task.waker().clone();
        let watched = self.waker.as_ref().and_then(|slot| slot.lock().replace(waker)).is_some();
        if self.is_complete()? {
            return Poll::Ready(Ok(()));
        }
        if !watched {
            let slot = WakerSlot::new(Some(task.waker().clone()).into());
            self.context.0.reactor.add(
                &self.context.0.order,
                &self.tracked,
                Action::Wake(WakerSlot::downgrade(&slot)),
            )?;
            self.waker = Some(slot);
        }
        Poll::Pending
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self::new(&self.context, self.tracked.clone()).starting_with(self.first.clone())
    }
}

/// One event is a wait list.
impl<'a> IntoIterator for &'a Event {
    type Item = &'a Event;
    type IntoIter = std::iter::Once<&'a Event>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::once(self)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.tracked.status()).finish()
    }
}
