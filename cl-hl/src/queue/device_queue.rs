//! Queues that kernels enqueue to.

use crate::context::ContextId;
use crate::{Error, Feature, Queue, Result};
use cl_core::sys::{CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE};
use cl_core::{CommandQueue, QueueProperties, info};

/// A queue on the device, for `enqueue_kernel`. It is an argument for a `queue_t` parameter.
///
/// Keep it until the kernels that use it have ended. Build them with
/// [`language`](crate::ProgramBuilder::language) 2.0 or 3.0.
#[derive(Clone, Debug)]
pub struct DeviceQueue {
    pub(crate) core: CommandQueue,
    pub(crate) context: ContextId,
}

/// # Pipes and device-side queues
impl Queue {
    /// A queue on this queue's device, of `bytes` or else the device's preferred size.
    ///
    /// # Errors
    /// [`Error::Unsupported`] without device-side queues, and [`Error::Invalid`] if `bytes` is
    /// above the device's limit.
    pub fn device_queue(&self, bytes: Option<u32>) -> Result<DeviceQueue> {
        self.make_device_queue(bytes, QueueProperties::empty())
    }

    /// The device's default queue, which `get_default_queue()` gives. It is made if there is none.
    ///
    /// # Errors
    /// As [`device_queue`](Self::device_queue).
    pub fn default_device_queue(&self, bytes: Option<u32>) -> Result<DeviceQueue> {
        self.make_device_queue(bytes, QueueProperties::ON_DEVICE_DEFAULT)
    }

    fn make_device_queue(&self, bytes: Option<u32>, flags: QueueProperties) -> Result<DeviceQueue> {
        let device = self.device();
        device.require(Feature::DeviceQueues)?;
        let most = device.info(info::CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)?;
        if let Some(bytes) = bytes.filter(|&bytes| bytes > most) {
            return Err(Error::invalid(format_args!(
                "a device-side queue of {bytes} bytes is above the {most} that {device} allows"
            )));
        }
        let flags =
            flags | QueueProperties::ON_DEVICE | QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let size = bytes.map(|bytes| (CL_QUEUE_SIZE.into(), bytes.into()));
        let properties: Vec<_> =
            [(CL_QUEUE_PROPERTIES.into(), flags.bits())].into_iter().chain(size).collect();
        // SAFETY: the properties are plain numbers, and this type has no verbs.
        let core = unsafe {
            self.context()
                .as_core()
                .create_command_queue_with_properties(device.as_core(), &properties)
        }?;
        Ok(DeviceQueue { core, context: self.context().0.id })
    }
}

impl DeviceQueue {
    /// The raw handle, which is valid while `self` lives.
    pub fn as_raw(&self) -> cl_core::sys::cl_command_queue {
        self.core.as_raw()
    }
}
