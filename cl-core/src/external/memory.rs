//! Buffers and images over another API's memory (`cl_khr_external_memory`).

use super::{MemoryHandle, extension};
use crate::call::{count, ensure, first, make};
use crate::memory::{PLAIN_FLAGS, check_flags};
use crate::{CommandQueue, Context, Events, ImageDesc, ImageFormat, Mem, MemFlags, Result, Status};
use cl_sys::*;
use smallvec::SmallVec;
use std::ptr;

impl Context {
    fn check_import(&self, call: &'static str, flags: MemFlags) -> Result<()> {
        self.platform()?.require(call, 3, 0)?;
        check_flags(call, flags, PLAIN_FLAGS - MemFlags::ALLOC_HOST_PTR)
    }

    /// A buffer over the first `size` bytes of exported memory, for all the context's devices.
    ///
    /// # Safety
    /// 1. The handle is of the kind that it says. The memory has `size` bytes, and they can reach it.
    /// 2. Commands are given the result only while it is acquired.
    /// 3. A `Win32Kmt`'s exporter outlives the result.
    pub unsafe fn import_buffer(
        &self,
        handle: MemoryHandle,
        flags: MemFlags,
        size: usize,
    ) -> Result<Mem> {
        const CALL: &str = "clCreateBufferWithProperties";
        self.check_import(CALL, flags)?;
        self.check_allocation(CALL, size)?;
        // SAFETY: the platform has the call, and the list is terminated; the rest by the contract.
        let made =
            handle.into_import().run(CALL, &self.facts()?.devices, &[], |properties| unsafe {
                make!(clCreateBufferWithProperties(
                    self.as_raw(),
                    properties.as_ptr(),
                    flags.bits(),
                    size,
                    ptr::null_mut()
                ))
            })?;
        self.own_mem(made, None)
    }

    /// An image over exported memory, for all the context's devices. A pitch of 0 leaves the layout to the driver.
    ///
    /// # Safety
    /// As for [`import_buffer`](Self::import_buffer). The memory holds an image of this format, size
    /// and pitch, which the device supports.
    pub unsafe fn import_image(
        &self,
        handle: MemoryHandle,
        flags: MemFlags,
        format: ImageFormat,
        desc: &ImageDesc<'_>,
    ) -> Result<Mem> {
        const CALL: &str = "clCreateImageWithProperties";
        self.check_import(CALL, flags)?;
        self.require_images(CALL)?;
        ensure!(
            desc.over.is_none(),
            CALL,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an imported image is over no other object"
        );
        // SAFETY: the platform has the call, and the list is terminated; the rest by the contract.
        let made =
            handle.into_import().run(CALL, &self.facts()?.devices, &[], |properties| unsafe {
                self.make_image(properties, flags, format, desc, ptr::null_mut())
            })?;
        self.own_mem(made, None)
    }
}

/// `clEnqueueAcquireExternalMemObjectsKHR` and its counterpart.
type HandOver = unsafe extern "system" fn(
    cl_command_queue,
    cl_uint,
    *const cl_mem,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> cl_int;

impl CommandQueue {
    /// Takes imported objects from the API that exported them.
    ///
    /// # Safety
    /// They were imported, and are not acquired. When the command runs, the
    /// other API has finished with them, and it leaves them alone until their release is complete.
    #[doc(alias = "clEnqueueAcquireExternalMemObjectsKHR")]
    pub unsafe fn enqueue_acquire_external(
        &self,
        objects: &[&Mem],
        events: Events<'_>,
    ) -> Result<()> {
        let acquire = extension!(self.facts()?.context, clEnqueueAcquireExternalMemObjectsKHR)?;
        // SAFETY: by the contract.
        unsafe { self.hand_over("clEnqueueAcquireExternalMemObjectsKHR", acquire, objects, events) }
    }

    /// Gives imported objects back.
    ///
    /// # Safety
    /// They were imported, and are acquired.
    #[doc(alias = "clEnqueueReleaseExternalMemObjectsKHR")]
    pub unsafe fn enqueue_release_external(
        &self,
        objects: &[&Mem],
        events: Events<'_>,
    ) -> Result<()> {
        let release = extension!(self.facts()?.context, clEnqueueReleaseExternalMemObjectsKHR)?;
        // SAFETY: by the contract.
        unsafe { self.hand_over("clEnqueueReleaseExternalMemObjectsKHR", release, objects, events) }
    }

    /// # Safety
    /// `function` is the platform's, and may be given `objects`.
    unsafe fn hand_over(
        &self,
        call: &'static str,
        function: HandOver,
        objects: &[&Mem],
        events: Events<'_>,
    ) -> Result<()> {
        // The specification allows an empty list. But a driver without the extension may have a stub
        // for the call, and only an import has checked for the extension.
        ensure!(!objects.is_empty(), call, CL_INVALID_VALUE, "there is no object");
        let raw: SmallVec<_, 4> = objects.iter().map(|mem| mem.as_raw()).collect();
        let len = count(&raw)?;
        events.pass(call, self, objects, |waits, wait_list, own| {
            // SAFETY: the lists match their counts; the rest by the contract.
            Status(unsafe { function(self.as_raw(), len, first(&raw), waits, wait_list, own) })
                .check(call)
        })
    }
}
