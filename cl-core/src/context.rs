//! Contexts.

use crate::call::{self, call, count, ensure, first, make};
use crate::callback::{self, ErrorCallback};
use crate::device::raw_devices;
use crate::handle::handle;
use crate::info::{self, Key, query};
use crate::platform::start_up_lock;
use crate::quirks::Quirks;
use crate::reference::Reference;
use crate::{Device, DeviceType, Error, Platform, Result};
use cl_sys::*;
use smallvec::SmallVec;
use std::sync::OnceLock;

handle! {
    /// Devices of one platform that share memory objects, programs and events.
    ///
    /// It keeps its devices alive, and every object that is made in it keeps it alive.
    #[doc(alias("clRetainContext", "clReleaseContext"))]
    Context(cl_context), ContextFacts
}

pub(crate) struct ContextFacts {
    pub platform: Platform,
    /// Those that it was made of, and those that the driver lists: for a sub-device, PoCL lists the
    /// parent instead.
    pub devices: Vec<Device>,
    /// The most bytes that one of its devices can allocate at once.
    pub largest_allocation: u64,
    /// The least of its devices' alignments for a sub-buffer, in bytes.
    pub base_alignment: usize,
    pub quirks: Quirks,
    /// They are looked up when one is first needed.
    extensions: OnceLock<Box<Extensions>>,
}

impl ContextFacts {
    /// # Safety
    /// `raw` is valid.
    unsafe fn ask(raw: cl_context) -> Result<Self> {
        const CALL: &str = "clGetContextInfo";
        // SAFETY: by the contract, and the key sizes the answer.
        let devices = unsafe { query!(info::CL_CONTEXT_DEVICES, clGetContextInfo(raw)) }?;
        let no_device = || Error::BadAnswer { call: CALL, reason: "no device".into() };
        let first = devices.first().ok_or_else(no_device)?;
        let (platform, quirks) = (first.platform()?, Quirks::of(first)?);
        let limit = match quirks.understates_allocations {
            true => info::CL_DEVICE_GLOBAL_MEM_SIZE,
            false => info::CL_DEVICE_MAX_MEM_ALLOC_SIZE,
        };
        let (mut largest_allocation, mut base_alignment) = (0, usize::MAX);
        for device in &devices {
            largest_allocation = device.info(limit)?.max(largest_allocation);
            base_alignment = device.base_alignment()?.min(base_alignment);
        }
        Ok(Self {
            platform,
            devices,
            largest_allocation,
            base_alignment,
            quirks,
            extensions: OnceLock::new(),
        })
    }
}

/// Fails unless each of `devices` is among `own`, those of `owner`. A driver would follow another
/// driver's device as its own, or look for it past the end of a list.
pub(crate) fn check_devices<'a>(
    call: &'static str,
    owner: &str,
    own: &[Device],
    devices: impl IntoIterator<Item = &'a Device>,
) -> Result<()> {
    let are_own = devices.into_iter().all(|device| own.contains(device));
    ensure!(are_own, call, CL_INVALID_DEVICE, "the device is not one of the {owner}'s");
    Ok(())
}

pub(crate) type Properties = [(cl_context_properties, cl_context_properties)];

pub(crate) fn with_platform(
    platform: Platform,
    more: &Properties,
) -> SmallVec<cl_context_properties, 9> {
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
        for device in devices {
            let is_available = device.info(info::CL_DEVICE_AVAILABLE)?;
            ensure!(is_available, CALL, CL_DEVICE_NOT_AVAILABLE, "a device is not available");
        }
        let (properties, raw) = (with_platform(platform, properties), raw_devices(devices));
        let (notify, data) = ErrorCallback::as_raw(on_error);
        // SAFETY: the lists match their counts and terminators; the caller vouches for the values.
        let made = unsafe {
            make!(clCreateContext(properties.as_ptr(), count(&raw)?, first(&raw), notify, data))
        }?;
        Self::made_of(made, devices)
    }

    fn made_of(reference: Reference<cl_context>, devices: &[Device]) -> Result<Self> {
        // SAFETY: the reference keeps the context valid.
        let mut facts = unsafe { ContextFacts::ask(reference.as_raw()) }?;
        for device in devices {
            if !facts.devices.contains(device) {
                facts.devices.push(device.clone());
            }
        }
        Ok(Self::new(reference, facts))
    }

    /// A context of the platform's devices of the kinds `kinds`.
    #[doc(alias = "clCreateContextFromType")]
    pub fn create_from_type(
        platform: Platform,
        kinds: DeviceType,
        on_error: Option<&ErrorCallback>,
    ) -> Result<Self> {
        platform.require("a context", 1, 2)?;
        ensure!(
            !platform.devices(kinds)?.is_empty(),
            "clCreateContextFromType",
            CL_DEVICE_NOT_FOUND,
            "the platform has no device of {kinds:?}"
        );
        let (properties, (notify, data)) =
            (with_platform(platform, &[]), ErrorCallback::as_raw(on_error));
        let _lock = start_up_lock();
        // SAFETY: the list is terminated, and holds a valid platform.
        let made = unsafe {
            make!(clCreateContextFromType(properties.as_ptr(), kinds.bits(), notify, data))
        }?;
        Self::made_of(made, &[])
    }

    /// Answers `key`.
    #[doc(alias = "clGetContextInfo")]
    pub fn info<T>(&self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the context is valid, and the key sizes the answer.
        unsafe { query!(key, clGetContextInfo(self.as_raw())) }
    }

    /// The context's platform.
    pub fn platform(&self) -> Result<Platform> {
        Ok(self.facts()?.platform)
    }

    /// Fails unless `other`, the context of another object of the same call, is this one. The loader
    /// picks the driver by a call's first handle, and that driver follows the others as its own.
    #[inline]
    pub(crate) fn check_same(&self, call: &'static str, other: &Self) -> Result<()> {
        ensure!(self == other, call, CL_INVALID_CONTEXT, "the objects are of different contexts");
        Ok(())
    }

    /// Fails unless `devices` are this context's.
    pub(crate) fn check_has<'a>(
        &self,
        call: &'static str,
        devices: impl IntoIterator<Item = &'a Device>,
    ) -> Result<()> {
        check_devices(call, "context", &self.facts()?.devices, devices)
    }

    /// Its platform's extension functions.
    pub(crate) fn extensions(&self) -> Result<&Extensions> {
        let ContextFacts { platform, extensions, .. } = self.facts()?;
        if let Some(found) = extensions.get() {
            return Ok(found);
        }
        let found = platform.extensions()?;
        Ok(extensions.get_or_init(|| found.into()))
    }

    /// Whether one of its devices passes `test`.
    pub(crate) fn any_device(&self, test: impl Fn(&Device) -> Result<bool>) -> Result<bool> {
        for device in &self.facts()?.devices {
            if test(device)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Fails unless a device `has` the optional feature that `call` belongs to. Drivers without
    /// it may leave the call's slot null.
    pub(crate) fn require_device(
        &self,
        call: &'static str,
        has: impl Fn(&Device) -> Result<bool>,
    ) -> Result<()> {
        if self.any_device(has)? { Ok(()) } else { Err(Error::Missing { call }) }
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
            call!(clSetContextDestructorCallback(
                self.as_raw(),
                Some(callback::destructor::<_, F>),
                data
            ))
        })
    }
}
