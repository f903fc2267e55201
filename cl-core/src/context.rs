//! Contexts.

use crate::call::{self, call, count, create, first};
use crate::callback::{self, ErrorCallback};
use crate::device::raw_devices;
use crate::handle::handle;
use crate::info::{self, Key, query};
use crate::platform::start_up_lock;
use crate::{Device, DeviceType, Error, Platform, Result};
use cl_sys::*;
use smallvec::SmallVec;

handle! {
    /// Devices of one platform that share memory objects, programs and events.
    #[doc(alias("clRetainContext", "clReleaseContext"))]
    Context(cl_context), clRetainContext, clReleaseContext
}

pub(crate) type Properties = [(cl_context_properties, cl_context_properties)];

pub(crate) fn with_platform(
    platform: Platform,
    more: &Properties,
) -> SmallVec<[cl_context_properties; 9]> {
    let platform = (CL_CONTEXT_PLATFORM, platform.as_raw().expose_provenance() as isize);
    call::properties([platform].into_iter().chain(more.iter().copied()))
}

impl Context {
    /// A context of `devices`, which are of one platform of OpenCL 1.2 or newer.
    pub fn create(devices: &[Device], on_error: Option<&ErrorCallback>) -> Result<Self> {
        // SAFETY: there are no properties.
        unsafe { Self::create_with_properties(devices, &[], on_error) }
    }

    /// Like [`create`](Self::create), with name-and-value pairs. `CL_CONTEXT_PLATFORM` is added.
    ///
    /// # Safety
    /// Each value is valid for its name: the driver follows those that are pointers.
    #[doc(alias = "clCreateContext")]
    pub unsafe fn create_with_properties(
        devices: &[Device],
        properties: &Properties,
        on_error: Option<&ErrorCallback>,
    ) -> Result<Self> {
        const CALL: &str = "clCreateContext";
        let platform = devices
            .first()
            .ok_or_else(|| Error::invalid(CALL, "a context needs a device"))?
            .platform()?;
        for device in &devices[1..] {
            if device.platform()? != platform {
                return Err(Error::invalid(
                    CALL,
                    "the devices of a context must be of one platform",
                ));
            }
        }
        platform.require("a context", 1, 2)?;
        let (properties, devices) = (with_platform(platform, properties), raw_devices(devices));
        let (notify, data) = ErrorCallback::as_raw(on_error);
        // SAFETY: the lists match their counts and terminators; the caller vouches for the values.
        unsafe {
            create!(clCreateContext(
                properties.as_ptr(),
                count(&devices)?,
                first(&devices),
                notify,
                data
            ))
        }
        .map(Self)
    }

    /// A context of the platform's devices of the kinds `kinds`.
    #[doc(alias = "clCreateContextFromType")]
    pub fn create_from_type(
        platform: Platform,
        kinds: DeviceType,
        on_error: Option<&ErrorCallback>,
    ) -> Result<Self> {
        platform.require("a context", 1, 2)?;
        let (properties, (notify, data)) =
            (with_platform(platform, &[]), ErrorCallback::as_raw(on_error));
        let _lock = start_up_lock();
        // SAFETY: the list is terminated, and holds a valid platform.
        unsafe { create!(clCreateContextFromType(properties.as_ptr(), kinds.bits(), notify, data)) }
            .map(Self)
    }

    /// Answers `key`.
    #[doc(alias = "clGetContextInfo")]
    pub fn info<T>(&self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the context is valid, and the key sizes the answer.
        unsafe { query!(key, clGetContextInfo(self.0)) }
    }

    /// The context's platform.
    pub fn platform(&self) -> Result<Platform> {
        let devices = self.info(info::CL_CONTEXT_DEVICES)?;
        devices
            .first()
            .ok_or_else(|| Error::BadAnswer {
                call: "clGetContextInfo",
                reason: "no device".into(),
            })?
            .platform()
    }

    /// Fails unless a device `has` the optional feature that `call` belongs to. Drivers without
    /// it may leave the call's slot null.
    pub(crate) fn require_device(
        &self,
        call: &'static str,
        has: impl Fn(&Device) -> Result<bool>,
    ) -> Result<()> {
        for device in self.info(info::CL_CONTEXT_DEVICES)? {
            if has(&device)? {
                return Ok(());
            }
        }
        Err(Error::Missing { call })
    }

    /// Runs `closure` when the context is destroyed. OpenCL 3.0.
    ///
    /// # Safety
    /// `closure` may run on a driver's thread. It makes no OpenCL call that blocks, builds, or
    /// creates a context or a queue.
    #[doc(alias = "clSetContextDestructorCallback")]
    pub unsafe fn set_destructor_callback<F: FnOnce() + Send + 'static>(
        &self,
        closure: F,
    ) -> Result<()> {
        self.platform()?.require("clSetContextDestructorCallback", 3, 0)?;
        // SAFETY: the driver calls `destructor` once, with the box that it is given here.
        callback::hand_over(closure, |data| unsafe {
            call!(clSetContextDestructorCallback(self.0, Some(callback::destructor::<_, F>), data))
        })
    }
}
