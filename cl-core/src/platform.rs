//! Platforms.

use crate::call::{c_string, call, function, list};
use crate::info::{self, Key, query};
use crate::{Device, DeviceType, Error, Result, Version};
use cl_sys::*;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Drivers start up inside the calls that list things, and PoCL crashes if two threads do that.
pub(crate) fn start_up_lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The list, or an empty one if the driver answered with the code `none`.
pub(crate) fn or_empty<T>(list: Result<Vec<T>>, none: cl_int) -> Result<Vec<T>> {
    list.or_else(|error| if error.is(none) { Ok(Vec::new()) } else { Err(error) })
}

/// One vendor's driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Platform(cl_platform_id);

// SAFETY: a platform is valid for the whole process, and its calls are thread-safe.
unsafe impl Send for Platform {}
// SAFETY: as for `Send`.
unsafe impl Sync for Platform {}

impl Platform {
    /// Every platform; empty where the loader finds no driver.
    #[doc(alias = "clGetPlatformIDs")]
    pub fn all() -> Result<Vec<Self>> {
        let _lock = start_up_lock();
        // SAFETY: `list` gives an array with the room that it states.
        let found = list(ptr::null_mut(), |room, ids, count| unsafe {
            call!(clGetPlatformIDs(room, ids, count))
        });
        Ok(or_empty(found, CL_PLATFORM_NOT_FOUND_KHR)?.into_iter().map(Self).collect())
    }

    /// Wraps `raw`.
    ///
    /// # Safety
    /// `raw` is a platform of the library that `cl_sys` opened.
    pub unsafe fn from_raw(raw: cl_platform_id) -> Self {
        Self(raw)
    }

    /// The raw handle.
    pub fn as_raw(self) -> cl_platform_id {
        self.0
    }

    /// Answers `key`.
    #[doc(alias = "clGetPlatformInfo")]
    pub fn info<T>(self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the platform is valid, and the key sizes the answer.
        unsafe { query!(key, clGetPlatformInfo(self.0)) }
    }

    /// The platform's OpenCL version; 1.0 if its version text has no number.
    pub fn version(self) -> Result<Version> {
        static KNOWN: Mutex<Vec<(Platform, Version)>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, version)) = known.iter().find(|(platform, _)| *platform == self) {
            return Ok(*version);
        }
        let version =
            Version::parse(&self.info(info::CL_PLATFORM_VERSION)?).unwrap_or(Version::new(1, 0));
        known.push((self, version));
        Ok(version)
    }

    /// The loader may export `call` while an older driver's slot for it is null.
    pub(crate) fn require(self, call: &'static str, major: u32, minor: u32) -> Result<()> {
        let (needs, has) = (Version::new(major, minor), self.version()?);
        if has >= needs { Ok(()) } else { Err(Error::TooOld { call, needs, has }) }
    }

    /// The platform's devices of the kinds `kinds`; empty if it has none.
    #[doc(alias = "clGetDeviceIDs")]
    pub fn devices(self, kinds: DeviceType) -> Result<Vec<Device>> {
        let _lock = start_up_lock();
        // SAFETY: `list` gives an array with the room that it states.
        let found = list(ptr::null_mut(), |room, ids, count| unsafe {
            call!(clGetDeviceIDs(self.0, kinds.bits(), room, ids, count))
        });
        Ok(or_empty(found, CL_DEVICE_NOT_FOUND)?.into_iter().map(Device::root).collect())
    }

    /// Hints that the platform may free its compiler.
    #[doc(alias = "clUnloadPlatformCompiler")]
    pub fn unload_compiler(self) -> Result<()> {
        self.require("clUnloadPlatformCompiler", 1, 2)?;
        // SAFETY: the platform is valid and has the call.
        unsafe { call!(clUnloadPlatformCompiler(self.0)) }
    }

    /// The address of an extension's function. It may be called only if the extension is listed.
    #[doc(alias = "clGetExtensionFunctionAddressForPlatform")]
    pub fn extension_function(self, name: &str) -> Result<Option<NonNull<c_void>>> {
        const CALL: &str = "clGetExtensionFunctionAddressForPlatform";
        self.require(CALL, 1, 2)?;
        let (find, name) =
            (function!(clGetExtensionFunctionAddressForPlatform)?, c_string(CALL, name)?);
        // SAFETY: the platform is valid and has the call, and `name` ends with a NUL.
        Ok(NonNull::new(unsafe { find(self.0, name.as_ptr()) }))
    }

    /// The functions of every extension that the Khronos headers know, as this platform has them.
    pub fn extensions(self) -> Result<Extensions> {
        self.require("clGetExtensionFunctionAddressForPlatform", 1, 2)?;
        // SAFETY: the platform is the library's, and new enough.
        Ok(unsafe { Extensions::of_platform(api().map_err(Error::Load)?, self.0) })
    }
}
