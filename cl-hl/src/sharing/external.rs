//! Memory and semaphores that another API has exported: Vulkan, Direct3D, or a video decoder.
//!
//! The two APIs work on the same device memory in turn, and with semaphores the host need not
//! wait for either. `docs/sharing.md` has an example, and `cl-hl/examples/vulkan` a whole program.
//!
//! | To | Call |
//! |---|---|
//! | import memory | [`BufferBuilder::import`], [`ImageBuilder::import`] |
//! | use it | [`Queue::acquire`], then [`Acquired::start_release`](crate::Acquired::start_release) |
//! | take turns | [`Queue::import_semaphore`], [`Queue::wait_for`], [`Queue::signal`] |

use super::Shared;
use super::shared::Owner;
use crate::error::bytes_of;
use crate::memory::{Allocation, check_flags};
use crate::order::{TrackedEvent, Usage, Use, require_event};
use crate::process::DriverCall;
use crate::{
    Buffer, BufferBuilder, Context, Device, Error, Image, ImageBuilder, Pitch, Pod, Queue, Result,
};
use cl_core::{CommandQueue, Events};

pub use cl_core::{MemoryHandle, SemaphoreHandle};

/// cl-core checks this too, but its refusal is no [`Error::Unsupported`].
fn require_extension(devices: &[Device], name: &str) -> Result<()> {
    let lacking = devices.iter().find(|device| !device.has_extension(name));
    lacking.map_or(Ok(()), |device| Err(device.lacks(name)))
}

impl BufferBuilder<'_> {
    /// A buffer of `len` elements at the start of exported memory.
    ///
    /// # Errors
    /// If a device lacks the handle's [extension](MemoryHandle::extension), `len` is 0, or the
    /// builder has other settings than `flags`. The handle is closed then.
    ///
    /// # Safety
    /// 1. The handle is of the kind that it says, and the context's devices can reach it: compare
    ///    [`Device::uuid`]. That memory has `len` elements, and is imported only once.
    /// 2. No element is read before one of the APIs has written it.
    /// 3. The other API has finished with it at each [`acquire`](Queue::acquire), or when a
    ///    semaphore is signalled that the queue [waits for](Queue::wait_for) first. It then leaves
    ///    the memory alone until the release is complete.
    /// 4. A `Win32Kmt`'s exporter outlives the result.
    pub unsafe fn import<T: Pod>(
        &self,
        handle: MemoryHandle,
        len: usize,
    ) -> Result<Shared<Buffer<T>>> {
        let (context, bytes) = (self.queue.context(), bytes_of::<T>(len)?);
        require_extension(context.devices(), handle.extension())?;
        check_flags(self.flags)?;
        if !self.has_only_flags() {
            return Err(Error::invalid(
                "imported memory takes no raw flags or properties, and is no SVM",
            ));
        }
        let _driver_call = DriverCall::begin();
        // SAFETY: by the contract, and a `Shared` lets commands have it only while it is acquired.
        let mem = unsafe { context.as_core().import_buffer(handle, self.flags, bytes) }?;
        let buffer = Buffer::new(Allocation::new(context, Some(mem), bytes, self.flags), len);
        Ok(Shared::new(buffer, Owner::External))
    }
}

impl<P: Pod> ImageBuilder<'_, P> {
    /// An image over exported memory. `pitch` is in bytes, for memory with
    /// a linear layout; `Pitch::default()` leaves the layout to the driver, as Vulkan's optimal
    /// tiling needs.
    ///
    /// # Errors
    /// If a device lacks the handle's [extension](MemoryHandle::extension), the format or the
    /// size, or if rows would overlap. The handle is closed then.
    ///
    /// # Safety
    /// As for [`BufferBuilder::import`]. The memory holds an image of this format, shape and layout.
    pub unsafe fn import(&self, handle: MemoryHandle, pitch: Pitch) -> Result<Shared<Image<P>>> {
        let context = self.queue.context();
        require_extension(context.devices(), handle.extension())?;
        self.check()?;
        let row = bytes_of::<P>(self.shape.size[0])?;
        if (1..row).contains(&pitch.row) {
            return Err(Error::invalid(format_args!(
                "a pitch of {} bytes is less than a row of {row}",
                pitch.row
            )));
        }
        let (format, desc) =
            (self.format.raw(), cl_core::ImageDesc { pitch, ..self.shape.desc(None, 0) });
        let _driver_call = DriverCall::begin();
        // SAFETY: the device has the format and the shape, and a `Shared` lets commands have the
        // image only while it is acquired; the rest by the contract.
        let image = unsafe {
            Image::from_core(context.as_core().import_image(handle, self.flags, format, &desc)?)
        }?;
        Ok(Shared::new(image, Owner::External))
    }
}

/// Another API's binary semaphore. Waits and signals on it happen in the order that they were
/// issued, on whatever queues. It may be dropped while they are in flight.
pub struct Semaphore {
    core: cl_core::Semaphore,
    usage: Usage,
    context: Context,
}

impl Semaphore {
    /// The handle in cl-core, which gives the raw one.
    pub fn as_core(&self) -> &cl_core::Semaphore {
        &self.core
    }
}

impl std::fmt::Debug for Semaphore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Semaphore").field(&self.core.as_raw()).finish()
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // Clones keep it for its commands in flight, and while nothing may be released.
        self.usage.last_uses().keep_until_ended(self.core.clone(), 0);
        self.context.order().releases.release(self.core.clone());
    }
}

/// # Other libraries and APIs
impl Queue {
    /// An exported semaphore, for the queues on this context and device.
    ///
    /// # Errors
    /// If the device lacks the handle's [extension](SemaphoreHandle::extension). The handle is
    /// closed then.
    ///
    /// # Safety
    /// 1. The handle is of the kind that it says, and is of a binary semaphore on this device.
    /// 2. Its signals and waits alternate, those of both APIs counted. Each wait is issued after its
    ///    signal, and each signal runs after the last wait.
    /// 3. A `Win32Kmt`'s exporter outlives the result.
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    pub unsafe fn import_semaphore(&self, handle: SemaphoreHandle) -> Result<Semaphore> {
        let (context, device) = (self.context().clone(), self.device());
        require_extension(std::slice::from_ref(device), handle.extension())?;
        let _driver_call = DriverCall::begin();
        // SAFETY: by the contract.
        let core = unsafe { context.as_core().import_semaphore(device.as_core(), handle) }?;
        Ok(Semaphore { core, usage: self.order().new_usage(), context })
    }

    /// Makes this queue's later commands wait until `semaphore` is signalled. cl-hl does not wait
    /// for that, though the specification lets a driver block here.
    ///
    /// # Errors
    /// If it is of another context or device.
    #[doc(alias = "clEnqueueWaitSemaphoresKHR")]
    pub fn wait_for(&self, semaphore: &Semaphore) -> Result<()> {
        // SAFETY: whoever imported it promised that signals and waits alternate.
        self.on_semaphore(semaphore, |queue, events| unsafe {
            queue.enqueue_wait_semaphores(&[&semaphore.core], events)
        })
    }

    /// Signals `semaphore` after all that is queued here so far, and starts that work.
    ///
    /// # Errors
    /// If it is of another context or device, or the queue has failed. After the last, the signal
    /// may or may not come: use the semaphore no more, in either API.
    #[doc(alias = "clEnqueueSignalSemaphoresKHR")]
    pub fn signal(&self, semaphore: &Semaphore) -> Result<()> {
        if !self.is_in_order() {
            self.barrier()?;
        }
        // SAFETY: whoever imported it promised that signals and waits alternate.
        self.on_semaphore(semaphore, |queue, events| unsafe {
            queue.enqueue_signal_semaphores(&[&semaphore.core], events)
        })?;
        self.flush()
    }

    /// Issues a wait or a signal. A driver may block in those calls, so they cannot go through
    /// `submit`, which holds a lock.
    fn on_semaphore(
        &self,
        semaphore: &Semaphore,
        enqueue: impl FnOnce(&CommandQueue, Events<'_>) -> cl_core::Result<()>,
    ) -> Result<()> {
        self.context().check_owns(semaphore.context.0.id, "the semaphore")?;
        let command = |queue: &CommandQueue| {
            let (_driver_call, mut event) = (DriverCall::begin(), None);
            enqueue(queue, Events::none().record(&mut event))?;
            require_event(event)
        };
        let event = self.between_barriers(&[Use::new(&semaphore.usage, true)], command)??;
        // If the command fails, this makes the queue's later commands fail too.
        self.after_tracked([&TrackedEvent::foreign(event, self.context().0.id)]).barrier()
    }
}
