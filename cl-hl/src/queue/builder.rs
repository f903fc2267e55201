//! Making queues.

use super::Shared;
use crate::order::{Observer, TimelineSettings};
use crate::pool::retry_after_trim;
use crate::process::DriverCall;
use crate::staging::Ring;
use crate::trace::{self, Track};
use crate::{Context, Device, Error, Feature, Queue, Result, exit};
use cl_core::sys::{CL_QUEUE_PROPERTIES, cl_queue_properties};
use cl_core::{CommandQueue, QueueProperties, info};
use std::sync::Arc;

/// Rusticl starts threads for a queue, and aborts if there is no room for their stacks.
const QUEUE_BYTES: usize = 8 << 20;

/// Settings for a new [`Queue`], from [`Context::queue_builder`].
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let timed = queue.context().queue_builder(queue.device()).profiling().build()?;
/// let (_, event) = timed.record(|queue| queue.zeros::<u8>(1 << 20))?;
/// println!("the fill took {:?}", event.times()?.duration());
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct QueueBuilder {
    pub(super) context: Context,
    device: Device,
    flags: QueueProperties,
    properties: Vec<(cl_queue_properties, cl_queue_properties)>,
}

impl Context {
    /// An in-order queue on `device`, which is one of this context's.
    ///
    /// # Errors
    /// As [`QueueBuilder::build`].
    pub fn queue(&self, device: &Device) -> Result<Queue> {
        self.queue_builder(device).build()
    }

    /// Settings for a queue on `device`.
    pub fn queue_builder(&self, device: &Device) -> QueueBuilder {
        QueueBuilder {
            context: self.clone(),
            device: device.clone(),
            flags: QueueProperties::empty(),
            properties: Vec::new(),
        }
    }
}

impl QueueBuilder {
    /// Lets commands on different buffers run in any order, and at once.
    pub fn out_of_order(self) -> Self {
        Self { flags: self.flags | QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE, ..self }
    }

    /// Gives events their [`times`](crate::Event::times).
    pub fn profiling(self) -> Self {
        Self { flags: self.flags | QueueProperties::PROFILING_ENABLE, ..self }
    }

    /// Adds a raw property, such as a priority; or raw flags, if `name` is `CL_QUEUE_PROPERTIES`.
    /// Properties other than flags need OpenCL 2.0.
    ///
    /// # Safety
    /// `value` is valid for `name`, and the queue stays an ordinary one on the host.
    pub unsafe fn raw_property(
        mut self,
        name: cl_queue_properties,
        value: cl_queue_properties,
    ) -> Self {
        match name == CL_QUEUE_PROPERTIES.into() {
            true => self.flags |= QueueProperties::from_bits_retain(value),
            false => self.properties.push((name, value)),
        }
        self
    }

    /// Makes the queue.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the device is not one of the context's, [`Error::Unsupported`] if it
    /// lacks the out-of-order queue asked for, and [`Error::Setting`] if the file that
    /// `CL_HL_TRACE` names cannot be written.
    #[doc(alias("clCreateCommandQueue", "clCreateCommandQueueWithProperties"))]
    pub fn build(&self) -> Result<Queue> {
        self.context.device_index(&self.device)?;
        if self.flags.contains(QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE) {
            self.device.require(Feature::OutOfOrderQueues)?;
        }
        let mut builder = self.clone();
        builder.flags.set(
            QueueProperties::PROFILING_ENABLE,
            trace::is_on()? || self.flags.contains(QueueProperties::PROFILING_ENABLE),
        );
        retry_after_trim(|| self.context.0.pool.host_share(QUEUE_BYTES).map(drop))?;
        let _driver_call = DriverCall::begin();
        let (context, device) = (self.context.as_core(), self.device.as_core());
        let core = if self.properties.is_empty() {
            context.create_command_queue(device, builder.flags)?
        } else {
            let properties =
                [&[(CL_QUEUE_PROPERTIES.into(), builder.flags.bits())], &self.properties[..]]
                    .concat();
            // SAFETY: whoever added a property vouched for it.
            unsafe { context.create_command_queue_with_properties(device, &properties) }?
        };
        builder.wrap(core, false)
    }

    fn wrap(self, core: CommandQueue, is_adopted: bool) -> Result<Queue> {
        let device_index = self.context.device_index(&self.device)?;
        let has_times = self.flags.contains(QueueProperties::PROFILING_ENABLE);
        let track = has_times.then(|| Track::new(&self.device)).flatten();
        let settings = TimelineSettings {
            in_order: !self.flags.contains(QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE),
            is_adopted,
            has_times,
            observer: track.map(|track| Box::new(track) as Box<dyn Observer>),
        };
        let timeline = self.context.order().open(core, self.device.clone(), settings);
        exit::prepare();
        let shared = Shared { timeline, ring: Ring::default(), device_index, settings: self };
        Ok(Queue { shared: Arc::new(shared), extras: None })
    }
}

/// # Other libraries and APIs
impl Queue {
    /// Starts from a host application's queue: its context and device come with it. For a raw
    /// handle, see [`cl_core::CommandQueue::retain_raw`].
    ///
    /// Dropping it waits for your commands only, not for those that the application adds later. So
    /// each of yours has an event, which costs about a third of a launch; a
    /// [`sibling`](Self::sibling) does without.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is a device-side queue; otherwise as [`Context::from_core`].
    pub fn from_core(core: CommandQueue) -> Result<Self> {
        let flags = core.info(info::CL_QUEUE_PROPERTIES)?;
        if flags.contains(QueueProperties::ON_DEVICE) {
            return Err(Error::invalid("a device-side queue takes no commands from the host"));
        }
        let context = Context::from_core(core.info(info::CL_QUEUE_CONTEXT)?)?;
        let device = Device::from_core(core.info(info::CL_QUEUE_DEVICE)?)?;
        QueueBuilder { flags, ..context.queue_builder(&device) }.wrap(core, true)
    }

    /// The handle in cl-core, which gives the raw one. Commands that you put on it are not
    /// ordered against other queues; [`with_raw`](Self::with_raw) does that.
    pub fn as_core(&self) -> &CommandQueue {
        self.timeline().share();
        &self.timeline().core
    }
}
