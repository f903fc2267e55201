//! Command queues. Their commands are in `enqueue`.

use crate::call::{self, call, create, first};
use crate::handle::handle;
use crate::info::{self, Key, query};
use crate::owner::Owned;
use crate::{Context, Device, Platform, QueueProperties, Result};
use cl_sys::*;

handle! {
    /// A queue of commands for one device.
    #[doc(alias("clRetainCommandQueue", "clReleaseCommandQueue"))]
    CommandQueue(cl_command_queue), clRetainCommandQueue, clReleaseCommandQueue
}

impl Context {
    /// A queue on the host for `device`. This form works on every version of OpenCL.
    #[doc(alias = "clCreateCommandQueue")]
    pub fn create_command_queue(
        &self,
        device: &Device,
        properties: QueueProperties,
    ) -> Result<CommandQueue> {
        self.check_platform("clCreateCommandQueue", [device])?;
        // SAFETY: both handles are valid, and of one driver.
        unsafe { create!(clCreateCommandQueue(self.as_raw(), device.as_raw(), properties.bits())) }
            .map(CommandQueue)
    }

    /// A queue with name-and-value pairs, such as a queue on the device. OpenCL 2.0.
    ///
    /// # Safety
    /// Each value is valid for its name. A queue on the device is given no command from the host.
    #[doc(alias = "clCreateCommandQueueWithProperties")]
    pub unsafe fn create_command_queue_with_properties(
        &self,
        device: &Device,
        properties: &[(cl_queue_properties, cl_queue_properties)],
    ) -> Result<CommandQueue> {
        const CALL: &str = "clCreateCommandQueueWithProperties";
        self.check_platform(CALL, [device])?.require(CALL, 2, 0)?;
        let properties = call::properties(properties.iter().copied());
        // SAFETY: the platform has the call, the list is terminated, and the caller vouches for it.
        unsafe {
            create!(clCreateCommandQueueWithProperties(
                self.as_raw(),
                device.as_raw(),
                first(&properties)
            ))
        }
        .map(CommandQueue)
    }

    /// Makes `queue`, a queue on `device`, the one that kernels get by default. OpenCL 2.1.
    #[doc(alias = "clSetDefaultDeviceCommandQueue")]
    pub fn set_default_device_command_queue(
        &self,
        device: &Device,
        queue: &CommandQueue,
    ) -> Result<()> {
        const CALL: &str = "clSetDefaultDeviceCommandQueue";
        self.check_platform(CALL, [device])?.require(CALL, 2, 1)?;
        self.check_owns(CALL, [queue])?;
        // SAFETY: the platform has the call, and the handles are its own.
        unsafe { call!(clSetDefaultDeviceCommandQueue(self.as_raw(), device.as_raw(), queue.0)) }
    }
}

impl CommandQueue {
    /// Answers `key`.
    #[doc(alias = "clGetCommandQueueInfo")]
    pub fn info<T>(&self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the queue is valid, and the key sizes the answer.
        unsafe { query!(key, clGetCommandQueueInfo(self.0)) }
    }

    /// The queue's platform.
    pub fn platform(&self) -> Result<Platform> {
        self.info(info::CL_QUEUE_DEVICE)?.platform()
    }

    /// Sends the queued commands to the device.
    #[doc(alias = "clFlush")]
    #[inline]
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is valid.
        unsafe { call!(clFlush(self.0)) }
    }

    /// Waits for every queued command. A command that failed is not reported here.
    #[doc(alias = "clFinish")]
    #[inline]
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is valid.
        unsafe { call!(clFinish(self.0)) }
    }
}
