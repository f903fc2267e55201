//! Another API's binary semaphores (`cl_khr_external_semaphore`).

use super::{SemaphoreHandle, extension};
use crate::call::{count, ensure, first, not_null};
use crate::{CommandQueue, Context, Device, Events, Result, Status, info};
use cl_sys::*;
use smallvec::SmallVec;
use std::ptr;
use std::sync::Arc;

/// An imported semaphore. The last of its clones releases it.
#[derive(Clone, Debug)]
#[doc(alias("clRetainSemaphoreKHR", "clReleaseSemaphoreKHR"))]
pub struct Semaphore(Arc<Owned>);

#[derive(Debug)]
struct Owned {
    raw: cl_semaphore_khr,
    release: unsafe extern "system" fn(cl_semaphore_khr) -> cl_int,
    device: Device,
    context: Context,
}

// SAFETY: the calls on semaphores are thread-safe, as OpenCL's are.
unsafe impl Send for Owned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this owns the reference, and is not used again.
        unsafe { (self.release)(self.raw) };
    }
}

impl Semaphore {
    /// The raw handle, which is valid while `self` lives.
    pub fn as_raw(&self) -> cl_semaphore_khr {
        self.0.raw
    }

    /// The device that it was imported for.
    pub fn device(&self) -> &Device {
        &self.0.device
    }
}

impl Context {
    /// An exported semaphore, for the queues of `device`.
    ///
    /// # Safety
    /// The handle is of the kind that it says, and is of a binary semaphore on that device. A
    /// `Win32Kmt`'s exporter outlives the result.
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    pub unsafe fn import_semaphore(
        &self,
        device: &Device,
        handle: SemaphoreHandle,
    ) -> Result<Semaphore> {
        const CALL: &str = "clCreateSemaphoreWithPropertiesKHR";
        self.check_has(CALL, [device])?;
        let mut others = vec![CL_SEMAPHORE_TYPE_KHR.into(), CL_SEMAPHORE_TYPE_BINARY_KHR.into()];
        // This property's number changed while the extension was provisional, so it is passed only
        // where the specification requires it.
        if self.facts()?.devices.len() > 1 {
            let raw = device.as_raw().expose_provenance() as cl_properties;
            others.extend([CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into(), raw, 0]);
        }
        handle.into_import().run(CALL, std::slice::from_ref(device), &others, |properties| {
            let create = extension!(self, clCreateSemaphoreWithPropertiesKHR)?;
            let release = extension!(self, clReleaseSemaphoreKHR)?;
            let mut status = CL_SUCCESS;
            // SAFETY: the device lists the extension, and the list is terminated; the rest by the contract.
            let made = unsafe { create(self.as_raw(), properties.as_ptr(), &mut status) };
            Status(status).check(CALL)?;
            let (raw, device, context) = (not_null(CALL, made)?, device.clone(), self.clone());
            Ok(Semaphore(Arc::new(Owned { raw, release, device, context })))
        })
    }
}

/// `clEnqueueWaitSemaphoresKHR` and `clEnqueueSignalSemaphoresKHR`.
type SemaphoreCommand = unsafe extern "system" fn(
    cl_command_queue,
    cl_uint,
    *const cl_semaphore_khr,
    *const cl_semaphore_payload_khr,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> cl_int;

impl CommandQueue {
    /// A command that ends once `semaphores` are signalled, and resets them. The call can block.
    ///
    /// # Safety
    /// Each has a signal, issued by either API, that no other wait is for.
    #[doc(alias = "clEnqueueWaitSemaphoresKHR")]
    pub unsafe fn enqueue_wait_semaphores(
        &self,
        semaphores: &[&Semaphore],
        events: Events<'_>,
    ) -> Result<()> {
        let wait = extension!(self.facts()?.context, clEnqueueWaitSemaphoresKHR)?;
        // SAFETY: by the contract.
        unsafe { self.on_semaphores("clEnqueueWaitSemaphoresKHR", wait, semaphores, events) }
    }

    /// A command that signals `semaphores`. The call can block.
    ///
    /// # Safety
    /// When it runs, each has been waited for since its last signal.
    #[doc(alias = "clEnqueueSignalSemaphoresKHR")]
    pub unsafe fn enqueue_signal_semaphores(
        &self,
        semaphores: &[&Semaphore],
        events: Events<'_>,
    ) -> Result<()> {
        let signal = extension!(self.facts()?.context, clEnqueueSignalSemaphoresKHR)?;
        // SAFETY: by the contract.
        unsafe { self.on_semaphores("clEnqueueSignalSemaphoresKHR", signal, semaphores, events) }
    }

    /// # Safety
    /// `function` is the platform's, and suits the state of `semaphores`.
    unsafe fn on_semaphores(
        &self,
        call: &'static str,
        function: SemaphoreCommand,
        semaphores: &[&Semaphore],
        events: Events<'_>,
    ) -> Result<()> {
        ensure!(!semaphores.is_empty(), call, CL_INVALID_VALUE, "there is no semaphore");
        let device = self.info(info::CL_QUEUE_DEVICE)?;
        for Semaphore(owned) in semaphores {
            self.facts()?.context.check_same(call, &owned.context)?;
            ensure!(
                owned.device == device,
                call,
                CL_INVALID_COMMAND_QUEUE,
                "the semaphore was imported for another device"
            );
        }
        let raw: SmallVec<_, 4> = semaphores.iter().map(|semaphore| semaphore.as_raw()).collect();
        let len = count(&raw)?;
        events.pass(call, self, &[], |waits, wait_list, own| {
            // SAFETY: the lists match their counts, and binary semaphores take no payload; the rest
            // by the contract.
            let status = unsafe {
                function(self.as_raw(), len, first(&raw), ptr::null(), waits, wait_list, own)
            };
            Status(status).check(call)
        })
    }
}
