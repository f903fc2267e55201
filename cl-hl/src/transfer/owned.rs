//! Transfers that outlive their call, and so own their host memory.

use super::DeviceRegion;
use crate::error::same_length;
use crate::memory::checked_range;
use crate::order::Label;
use crate::{AsView, Error, Event, Pinned, Pod, Queue, Result, Returned};
use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::pin::Pin;
use std::task::{self, Poll, ready};
use std::time::Duration;

mod sealed {
    /// The elements stay where they are when the owner moves, and dropping it runs no user code.
    pub trait Sealed<T> {
        fn elements(&mut self) -> crate::Result<&mut [T]>;
    }
}

/// Host memory that a [`Transfer`] can own: a `Vec`, a [`Pinned`], or a [`Part`] of either.
/// Behind a bus, only `Pinned` moves at full speed and beside other work.
pub trait HostMemory<T>: sealed::Sealed<T> + Send + Sized + 'static {
    /// Only the elements in `range` are transferred.
    fn part(self, range: impl RangeBounds<usize>) -> Part<Self> {
        Part { whole: self, range: (range.start_bound().cloned(), range.end_bound().cloned()) }
    }
}

/// Host memory of which a transfer uses only a range, from [`HostMemory::part`].
#[derive(Debug)]
pub struct Part<H> {
    /// All of the memory.
    pub whole: H,
    range: (Bound<usize>, Bound<usize>),
}

macro_rules! host_memory {
    ($($ty:ty),*) => {$(
        impl<T: Pod + Send> HostMemory<T> for $ty {}
        impl<T: Pod> sealed::Sealed<T> for $ty {
            fn elements(&mut self) -> Result<&mut [T]> {
                Ok(self)
            }
        }
    )*};
}

host_memory!(Vec<T>, Pinned<T>);

impl<T, H: HostMemory<T>> HostMemory<T> for Part<H> {}
impl<T, H: HostMemory<T>> sealed::Sealed<T> for Part<H> {
    fn elements(&mut self) -> Result<&mut [T]> {
        let whole = self.whole.elements()?;
        let range = checked_range(self.range, whole.len())?;
        Ok(&mut whole[range])
    }
}

/// A transfer in flight, which gives its host memory back when it is waited for or awaited.
///
/// It may be dropped or forgotten: the transfer goes on, and the memory is freed after it, or
/// leaked. After a failure, [`into_host`](Self::into_host) recovers the memory.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let buffer = queue.zeros::<u32>(3)?;
/// let sent = queue.write_owned(&buffer, vec![1, 2, 3])?;
/// let received = queue.read_owned(&buffer, vec![0; 3])?;
/// assert_eq!(received.wait()?, sent.wait()?); // or `.await?`
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[must_use = "dropping a transfer gives up its host memory"]
pub struct Transfer<H: Send + 'static> {
    host: Option<H>,
    bytes: usize,
    event: Event,
}

/// # Background transfers
impl Queue {
    /// Starts copying `host` into `buffer`, which has the same length, and returns at once.
    ///
    /// # Errors
    /// As [`write`](Self::write), and [`Error::OutOfBounds`] if a [`Part`] lies outside its whole.
    /// `host` comes back with the error.
    pub fn write_owned<T: Pod, H: HostMemory<T>>(
        &self,
        buffer: &impl AsView<Element = T>,
        host: H,
    ) -> Result<Transfer<H>, Returned<H>> {
        self.start_owned(buffer.view(), host, true)
    }

    /// Starts copying `buffer` into `host`, which has the same length, and returns at once.
    ///
    /// # Errors
    /// As [`read`](Self::read), and [`Error::OutOfBounds`] if a [`Part`] lies outside its whole.
    /// `host` comes back with the error.
    pub fn read_owned<T: Pod, H: HostMemory<T>>(
        &self,
        buffer: &impl AsView<Element = T>,
        host: H,
    ) -> Result<Transfer<H>, Returned<H>> {
        self.start_owned(buffer.view(), host, false)
    }

    fn start_owned<T: Pod, H: HostMemory<T>>(
        &self,
        view: crate::View<'_, T>,
        mut host: H,
        writes: bool,
    ) -> Result<Transfer<H>, Returned<H>> {
        let started = host.elements().and_then(|elements| {
            if writes {
                same_length(elements.len(), view.len())
            } else {
                same_length(view.len(), elements.len())
            }?;
            view.span.memory.check_host_access(writes)?;
            let Some(region) = DeviceRegion::of(view.span, self)? else { return self.marker() };
            let (start, uses) = (
                elements.as_mut_ptr().cast::<u8>(),
                [crate::order::Use::new(&region.memory.usage, writes)],
            );
            // SAFETY: the elements are the region's size, and `Transfer` keeps everyone from them
            // until the command has ended.
            let event = self.submit_tracked(
                Label::Bytes(if writes { "write" } else { "read" }, region.bytes()),
                &uses,
                |queue, events| unsafe {
                    if writes {
                        region.write(queue, false, start, region.packed(), events)
                    } else {
                        region.read(queue, false, start, region.packed(), events)
                    }
                },
            )?;
            // The command is queued, so the memory cannot go back. Waiting flushes again.
            let _ = event.flush();
            Ok(Event::new(self.context(), event))
        });
        match started {
            Ok(event) => Ok(Transfer { host: Some(host), bytes: view.span.bytes, event }),
            Err(error) => Err(Returned { error, host }),
        }
    }
}

impl<H: Send + 'static> Transfer<H> {
    /// The transfer's event: for its status, a wait that keeps the memory, or other commands.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits for the transfer, and gives the memory back.
    ///
    /// # Errors
    /// As [`Event::wait`], and [`Error::Invalid`] if an `await` has taken the memory already.
    pub fn wait(mut self) -> Result<H> {
        self.event.wait().and_then(|()| self.take())
    }

    /// Like [`wait`](Self::wait), but after [`Error::Timeout`] or a failure the transfer is
    /// returned with the error.
    ///
    /// # Errors
    /// As [`wait`](Self::wait), and [`Error::Timeout`] if the transfer has not ended by then.
    pub fn wait_timeout(mut self, timeout: Duration) -> Result<H, Returned<Self>> {
        self.event
            .wait_timeout(timeout)
            .and_then(|()| self.take())
            .map_err(|error| Returned { error, host: self })
    }

    /// The memory, if the driver is done with it: whether the transfer succeeded or not.
    ///
    /// # Errors
    /// The transfer itself, if it has not ended, or an `await` has taken the memory already.
    pub fn into_host(mut self) -> Result<H, Self> {
        if self.event.tracked.has_ended() { self.take().map_err(|_| self) } else { Err(self) }
    }

    /// The command has ended.
    fn take(&mut self) -> Result<H> {
        self.host
            .take()
            .ok_or_else(|| Error::invalid("the transfer has given its memory back already"))
    }
}

/// The memory is not shown: the driver may be writing it.
impl<H: Send + 'static> fmt::Debug for Transfer<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transfer").field(&self.event).finish()
    }
}

/// Nothing in it is pinned: the elements are elsewhere.
impl<H: Send + 'static> Unpin for Transfer<H> {}

impl<H: Send + 'static> Future for Transfer<H> {
    type Output = Result<H>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<H>> {
        Poll::Ready(ready!(Pin::new(&mut self.event).poll(task)).and_then(|()| self.take()))
    }
}

impl<H: Send + 'static> Drop for Transfer<H> {
    fn drop(&mut self) {
        let event = &self.event.tracked;
        if let (Some(host), Some(timeline)) = (self.host.take(), &event.timeline)
            && !event.has_ended()
        {
            timeline.keep_until_ended(host, self.bytes);
        }
    }
}
