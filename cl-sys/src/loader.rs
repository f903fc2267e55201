//! Opens the OpenCL library at run time.

use crate::{Api, Extensions, cl_platform_id};
use libloading::Library;
use std::error::Error;
use std::ffi::{OsStr, c_void};
use std::ptr;
use std::sync::OnceLock;

const NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_vendor = "apple") {
    &["/System/Library/Frameworks/OpenCL.framework/OpenCL"]
} else if cfg!(target_os = "android") {
    &["libOpenCL.so", "libOpenCL-pixel.so", "libGLES_mali.so", "libPVROCL.so"]
} else {
    &["libOpenCL.so.1", "libOpenCL.so"]
};

static API: OnceLock<Result<Api, LoadError>> = OnceLock::new();

/// The OpenCL library could not be opened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The system has none.
    #[error(
        "no OpenCL library was found ({reason}); install your GPU's driver or PoCL \
         (Debian: apt install pocl-opencl-icd), or name a library in CL_HL_LIBRARY"
    )]
    NotInstalled {
        /// What the system said of each name that was tried.
        reason: String,
    },
    /// `CL_HL_LIBRARY` names a file that is missing, or is not an OpenCL library.
    #[error(
        "cannot use the OpenCL library that CL_HL_LIBRARY names ({reason}); correct or unset it"
    )]
    Named {
        /// What the system said.
        reason: String,
    },
}

/// The process's OpenCL functions. The first call opens the library, which then stays open.
#[inline]
pub fn api() -> Result<&'static Api, &'static LoadError> {
    API.get_or_init(load).as_ref()
}

/// Makes `table` the process's OpenCL functions: for a static link, or a layer of your own.
/// Gives `false`, and changes nothing, if [`api`] has been called already.
///
/// # Safety
/// Every function in `table` behaves as the OpenCL specification says, until the process ends.
#[must_use]
pub unsafe fn install(table: Api) -> bool {
    API.set(Ok(table)).is_ok()
}

/// The library's own functions, for a layer to forward to. Unlike [`api`], it leaves the process's
/// functions undecided, so [`install`] can follow.
pub fn load() -> Result<Api, LoadError> {
    if let Some(name) = std::env::var_os("CL_HL_LIBRARY").filter(|name| !name.is_empty()) {
        return open(&name).map_err(|reason| LoadError::Named { reason });
    }
    let mut reasons = Vec::new();
    let found = NAMES
        .iter()
        .find_map(|name| open(name.as_ref()).map_err(|reason| reasons.push(reason)).ok());
    found.ok_or_else(|| LoadError::NotInstalled { reason: reasons.join("; ") })
}

fn open(name: &OsStr) -> Result<Api, String> {
    // SAFETY: the system or the user offers this file as an OpenCL library, so its initialisers
    // are trusted like those of a linked one.
    let library = unsafe { Library::new(name) }
        .map_err(|error| format!("{}: {}", name.display(), error.source().unwrap_or(&error)))?;
    // Drivers keep threads and exit handlers, so the library is never closed.
    let library = std::mem::ManuallyDrop::new(library);
    // SAFETY: a symbol with an OpenCL function's name is that function, and stays loaded.
    let api = unsafe {
        Api::load(|symbol| {
            library.get::<*mut c_void>(symbol).map_or(ptr::null_mut(), |found| *found)
        })
    };
    match api.clGetPlatformIDs {
        Some(_) => Ok(api),
        None => Err(format!("{} does not export clGetPlatformIDs", name.display())),
    }
}

macro_rules! per_platform {
    ($table:ty) => {
        impl $table {
            /// The extension functions of `platform`. A function that is there may be called only
            /// if the platform or device also lists its extension.
            ///
            /// # Safety
            /// `platform` is a platform of `api`, of OpenCL 1.2 or newer.
            pub unsafe fn of_platform(api: &Api, platform: cl_platform_id) -> Self {
                let Some(find) = api.clGetExtensionFunctionAddressForPlatform else {
                    return Self::default();
                };
                // SAFETY: the platform is valid, and gives the named function's address or null.
                unsafe { Self::load(|name| find(platform, name.as_ptr())) }
            }
        }
    };
}

per_platform!(Extensions);
#[cfg(feature = "beta")]
per_platform!(crate::beta::Extensions);
