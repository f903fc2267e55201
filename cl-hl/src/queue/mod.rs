//! The queue. Its verbs are beside what they act on: in `memory`, `transfer`, `image` and `kernel`.

mod builder;
mod device_queue;
mod events;
mod submit;

pub use builder::QueueBuilder;
pub use device_queue::DeviceQueue;

use crate::order::{Order, Timeline, TrackedEvent};
use crate::staging::Ring;
use crate::{Context, Device, Event, Result};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A stream of commands for one device, and the place where every verb is.
///
/// Commands on one buffer take effect in the order that they were issued, on whatever queues and
/// from whatever threads. Most verbs return before the device has done the work; reads wait.
///
/// Clones are handles to the same queue. Dropping the last one finishes the work that was issued
/// through it, unless a timed wait for that work has run out. An async task calls
/// [`close`](Self::close) instead.
///
/// ```
/// let queue = cl_hl::Queue::new()?;
/// let numbers = queue.upload(&[1, 2, 3, 4])?;
/// queue.fill(&numbers.slice(2..)?, 9)?;
/// assert_eq!(queue.sibling()?.download(&numbers)?, [1, 2, 9, 9]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Methods by topic
/// | Topic | Methods |
/// |---|---|
#[doc = " | The queue itself | [`new`](Self::new), [`on`](Self::on), \
    [`sibling`](Self::sibling), [`device`](Self::device), [`context`](Self::context), \
    [`is_in_order`](Self::is_in_order), [`flush`](Self::flush), [`finish`](Self::finish), \
    [`finish_timeout`](Self::finish_timeout), [`close`](Self::close), [`check`](Self::check) |"]
#[doc = " | New buffers | [`upload`](Self::upload), [`zeros`](Self::zeros), \
    [`uninit`](Self::uninit), [`buffer`](Self::buffer) |"]
#[doc = " | Reading and writing | [`write`](Self::write), [`read`](Self::read), \
    [`download`](Self::download) |"]
#[doc = " | Copying and filling | [`copy`](Self::copy), [`copy_across`](Self::copy_across), \
    [`fill`](Self::fill) |"]
#[doc = " | Rectangles | [`write_rect`](Self::write_rect), [`read_rect`](Self::read_rect), \
    [`copy_rect`](Self::copy_rect) |"]
#[doc = " | Many small transfers | [`write_many`](Self::write_many), \
    [`read_many`](Self::read_many), [`upload_packed`](Self::upload_packed), \
    [`download_packed`](Self::download_packed) |"]
#[doc = " | Background transfers | [`write_owned`](Self::write_owned), \
    [`read_owned`](Self::read_owned), [`pinned`](Self::pinned) |"]
/// | Mapping | [`map`](Self::map), [`map_mut`](Self::map_mut), [`map_image`](Self::map_image) |
#[doc = " | Images | [`image`](Self::image), [`sampler`](Self::sampler), \
    [`write_image`](Self::write_image), [`write_image_rect`](Self::write_image_rect), \
    [`read_image`](Self::read_image), [`read_image_rect`](Self::read_image_rect), \
    [`download_image`](Self::download_image), [`fill_image`](Self::fill_image), \
    [`copy_image`](Self::copy_image), [`copy_image_to_buffer`](Self::copy_image_to_buffer), \
    [`copy_buffer_to_image`](Self::copy_buffer_to_image) |"]
#[doc = " | Programs and kernels | [`build`](Self::build), [`build_file`](Self::build_file), \
    [`launch`](Self::launch), [`tune`](Self::tune) |"]
#[doc = " | Pipes and device-side queues | [`pipe`](Self::pipe), \
    [`device_queue`](Self::device_queue), [`default_device_queue`](Self::default_device_queue) |"]
#[doc = " | Events | [`after`](Self::after), [`record`](Self::record), \
    [`marker`](Self::marker), [`barrier`](Self::barrier) |"]
#[doc = " | Steps and migration | [`step`](Self::step), [`migrate`](Self::migrate), \
    [`migrate_to_host`](Self::migrate_to_host) |"]
#[doc = " | Other libraries and APIs | [`from_core`](Self::from_core), \
    [`as_core`](Self::as_core), [`with_raw`](Self::with_raw), [`acquire`](Self::acquire), \
    [`import_semaphore`](Self::import_semaphore), [`wait_for`](Self::wait_for), \
    [`signal`](Self::signal) |"]
/// | The `image` crate | `upload_picture`, `upload_picture_view`, `download_picture` |
/// | The `ndarray` crate | `upload_array`, `write_array`, `download_array`, `read_array` |
///
/// The last two rows need the feature of their crate's name.
///
/// # Errors
/// A method lists only its own causes. Any verb can also fail with:
/// - [`Error::OtherContext`](crate::Error::OtherContext), if a buffer, an image, a kernel or an
///   event is of another context.
/// - [`Error::CommandFailed`](crate::Error::CommandFailed), if an earlier command on this queue has
///   failed, or one that this command depends on. The queue then takes no more.
/// - [`Error::Mapped`](crate::Error::Mapped), if the host has the memory mapped for writing, or for
///   reading while the command would write it.
/// - [`Error::OutOfMemory`](crate::Error::OutOfMemory), if the device or the host has no room, or
///   one object is larger than the device allows.
/// - [`Error::Deadlock`](crate::Error::Deadlock), if two threads each ask within a
///   [`step`](Self::step) or [`with_raw`](Self::with_raw) for memory that the other holds.
/// - [`Error::Invalid`](crate::Error::Invalid), in a forked child that uses its parent's queue.
/// - [`Error::Driver`](crate::Error::Driver), if the driver refuses a call.
///
/// A verb that does not wait returns before its command can fail. A later verb or wait reports
/// that.
#[derive(Clone)]
pub struct Queue {
    shared: Arc<Shared>,
    /// What `after` and `record` add to this handle.
    extras: Option<Arc<events::Extras>>,
}

struct Shared {
    timeline: Arc<Timeline>,
    ring: Ring,
    /// Its device's place among the context's.
    device_index: usize,
    settings: QueueBuilder,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.ring.clear(&self.timeline);
        self.settings.context.0.order.close(&self.timeline);
    }
}

/// # The queue itself
impl Queue {
    /// An in-order queue on the best device, or the one that `CL_HL_DEVICE` names, with a context
    /// of its own.
    ///
    /// # Errors
    /// As [`Device::best`], and then as [`on`](Self::on).
    pub fn new() -> Result<Self> {
        Self::on(&Device::best()?)
    }

    /// An in-order queue on `device`, with a context of its own.
    ///
    /// # Errors
    /// As [`Context::new`] and [`QueueBuilder::build`].
    pub fn on(device: &Device) -> Result<Self> {
        Context::new(std::slice::from_ref(device))?.queue(device)
    }

    /// Another queue with the same context, device and settings. Its commands can overlap with
    /// this one's.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    pub fn sibling(&self) -> Result<Self> {
        self.shared.settings.build()
    }

    /// Its device.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.shared.timeline.device
    }

    /// Its context.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.shared.settings.context
    }

    /// Whether its commands run one after the other.
    pub fn is_in_order(&self) -> bool {
        self.timeline().in_order
    }

    /// Starts everything that is queued, without waiting for it.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    #[doc(alias = "clFlush")]
    pub fn flush(&self) -> Result<()> {
        self.timeline().flush()
    }

    /// Waits for everything that is queued.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    #[doc(alias = "clFinish")]
    pub fn finish(&self) -> Result<()> {
        self.finish_within(None)
    }

    /// Like [`finish`](Self::finish), but waits at most `timeout`.
    ///
    /// # Errors
    /// [`Error::Timeout`](crate::Error::Timeout) if the work has not ended by then. It goes on.
    pub fn finish_timeout(&self, timeout: Duration) -> Result<()> {
        self.finish_within(Some(timeout))
    }

    /// Awaits the work that was issued through this queue, and drops this handle. So dropping the
    /// last one need not block an executor. If the future is cancelled, the work is not waited for.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    pub async fn close(self) -> Result<()> {
        struct GiveUpIfCancelled(TrackedEvent);
        impl Drop for GiveUpIfCancelled {
            fn drop(&mut self) {
                self.0.give_up();
            }
        }
        for event in self.order().last_events(self.timeline())? {
            let _guard = GiveUpIfCancelled(event.clone());
            Event::new(self.context(), event).await?;
        }
        Ok(())
    }

    /// Fails if one of its commands has been seen to fail, after which it takes no more. This
    /// neither waits nor asks the driver.
    ///
    /// # Errors
    /// [`Error::CommandFailed`](crate::Error::CommandFailed), or
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if that is why the command failed.
    pub fn check(&self) -> Result<()> {
        self.timeline().check()
    }

    fn finish_within(&self, timeout: Option<Duration>) -> Result<()> {
        if !self.wait_list().is_empty() {
            self.marker()?;
        }
        self.order().finish(self.timeline(), timeout)
    }

    #[inline]
    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.shared.timeline
    }

    #[inline]
    pub(crate) fn order(&self) -> &Order {
        self.context().order()
    }

    #[inline]
    pub(crate) fn ring(&self) -> &Ring {
        &self.shared.ring
    }

    #[inline]
    pub(crate) fn device_index(&self) -> usize {
        self.shared.device_index
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", self.device())
            .field("in_order", &self.is_in_order())
            .finish()
    }
}
