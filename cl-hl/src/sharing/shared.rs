//! Memory that OpenCL and another API take turns to use.

use crate::order::{Label, TrackedEvent};
use crate::{Event, Queue, Resource, Result};
use std::ops::Deref;

/// The API that a [`Shared`] object belongs to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Owner {
    #[cfg(feature = "gl")]
    OpenGl,
    /// Whichever exported it.
    External,
}

/// A buffer or an image that another API owns. Commands reach it only through [`Queue::acquire`].
#[derive(Debug)]
pub struct Shared<R> {
    resource: R,
    owner: Owner,
    /// It stays set if a guard is forgotten, or its release fails.
    is_acquired: bool,
}

impl<R> Shared<R> {
    pub(super) fn new(resource: R, owner: Owner) -> Self {
        Self { resource, owner, is_acquired: false }
    }
}

/// A shared object while OpenCL has it. Dropping it gives it back, and waits for that. If a
/// command on it has failed it stays acquired, which only [`release`](Self::release) can report.
#[derive(Debug)]
pub struct Acquired<'a, R: Resource> {
    queue: &'a Queue,
    shared: &'a mut Shared<R>,
}

/// # Other libraries and APIs
impl Queue {
    /// Takes `shared` from its owner until the guard is dropped. Any queue of the context can use
    /// it meanwhile: taking it and giving it back are ordered as writes.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    #[doc(alias("clEnqueueAcquireGLObjects", "clEnqueueAcquireExternalMemObjectsKHR"))]
    pub fn acquire<'a, R: Resource>(
        &'a self,
        shared: &'a mut Shared<R>,
    ) -> Result<Acquired<'a, R>> {
        let memory = shared.resource.span().memory;
        self.context().check_owns(memory.context.0.id, "the shared object")?;
        if !shared.is_acquired {
            // SAFETY: it is this owner's, and not acquired. Whoever made the `Shared` promised that
            // the owner has finished with it.
            self.submit(Label::Untraced, &[memory.written()], |queue, events| unsafe {
                let objects = memory.mem();
                match shared.owner {
                    #[cfg(feature = "gl")]
                    Owner::OpenGl => queue.enqueue_acquire_gl_objects(objects.as_slice(), events),
                    Owner::External => queue.enqueue_acquire_external(objects.as_slice(), events),
                }
            })?;
        }
        shared.is_acquired = true;
        Ok(Acquired { queue: self, shared })
    }
}

impl<R: Resource> Acquired<'_, R> {
    /// Gives it back after the commands that use it, and waits for that, as dropping it does.
    ///
    /// # Errors
    /// If one of those commands failed.
    #[doc(alias("clEnqueueReleaseGLObjects", "clEnqueueReleaseExternalMemObjectsKHR"))]
    pub fn release(self) -> Result<()> {
        self.start_release()?.wait()
    }

    /// Like [`release`](Self::release), without the wait. The owner may use the object once the
    /// event is complete, or after a [`signal`](Queue::signal) that follows on the guard's queue.
    ///
    /// # Errors
    /// If a command that uses it is known to have failed.
    pub fn start_release(self) -> Result<Event> {
        // The guard holds only references, so this skips nothing but a second release.
        let mut guard = std::mem::ManuallyDrop::new(self);
        let released = guard.enqueue_release()?;
        Ok(Event::new(guard.queue.context(), released))
    }

    fn enqueue_release(&mut self) -> Result<TrackedEvent> {
        let Shared { resource, owner, is_acquired } = self.shared;
        let memory = resource.span().memory;
        let released =
            self.queue.submit_tracked(Label::Untraced, &[memory.written()], |queue, events| {
                let objects = memory.mem();
                match owner {
                    #[cfg(feature = "gl")]
                    Owner::OpenGl => queue.enqueue_release_gl_objects(objects.as_slice(), events),
                    // SAFETY: it is acquired while a guard lives, and a guard releases it once.
                    Owner::External => unsafe {
                        queue.enqueue_release_external(objects.as_slice(), events)
                    },
                }
            })?;
        *is_acquired = false;
        released.flush().map(|()| released)
    }
}

/// There is no `DerefMut`: the object could be swapped out and used after its release.
impl<R: Resource> Deref for Acquired<'_, R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.shared.resource
    }
}

impl<R: Resource> Drop for Acquired<'_, R> {
    fn drop(&mut self) {
        let order = self.queue.order();
        if let Err(error) = self.enqueue_release().and_then(|released| order.wait(&released, None))
        {
            log::error!("cannot give a shared object back: {error}");
        }
    }
}
