//! The system's handles for exported objects, and who closes them.

use crate::call::ensure;
use crate::{Device, Result, info};
use cl_sys::*;
#[cfg(unix)]
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
#[cfg(windows)]
use std::os::windows::{
    ffi::OsStrExt,
    io::{AsRawHandle, OwnedHandle, RawHandle},
};

/// Memory that another API has exported.
///
/// An import consumes it, and nothing is left to close, whether it succeeds or fails. To keep a
/// descriptor, import its `try_clone`.
#[derive(Debug)]
#[non_exhaustive]
pub enum MemoryHandle {
    /// Vulkan's `OPAQUE_FD`.
    #[cfg(unix)]
    OpaqueFd(OwnedFd),
    /// A dma-buf of Linux, such as a video decoder's or a camera's.
    #[cfg(unix)]
    DmaBuf(OwnedFd),
    /// Vulkan's `OPAQUE_WIN32`.
    #[cfg(windows)]
    Win32(OwnedHandle),
    /// The name under which such a handle was exported.
    #[cfg(windows)]
    Win32Name(std::ffi::OsString),
    /// Vulkan's `OPAQUE_WIN32_KMT`. It owns nothing, so the exporter's memory must outlive the import.
    #[cfg(windows)]
    Win32Kmt(RawHandle),
}

/// A binary semaphore that another API has exported. It is consumed as a [`MemoryHandle`] is.
///
/// The extension for Windows is provisional, so its handles need the feature `beta`.
#[derive(Debug)]
#[non_exhaustive]
pub enum SemaphoreHandle {
    /// Vulkan's `OPAQUE_FD`.
    #[cfg(unix)]
    OpaqueFd(OwnedFd),
    /// A sync file of Linux. It stands for one signal, so it is waited for once.
    #[cfg(unix)]
    SyncFd(OwnedFd),
    /// Vulkan's `OPAQUE_WIN32`.
    #[cfg(all(windows, feature = "beta"))]
    Win32(OwnedHandle),
    /// The name under which such a handle was exported.
    #[cfg(all(windows, feature = "beta"))]
    Win32Name(std::ffi::OsString),
    /// Vulkan's `OPAQUE_WIN32_KMT`. It owns nothing, so the exporter's semaphore must outlive the import.
    #[cfg(all(windows, feature = "beta"))]
    Win32Kmt(RawHandle),
}

impl MemoryHandle {
    /// The extension that a device needs to import it.
    pub fn extension(&self) -> &'static str {
        match *self {
            #[cfg(unix)]
            Self::OpaqueFd(_) => "cl_khr_external_memory_opaque_fd",
            #[cfg(unix)]
            Self::DmaBuf(_) => "cl_khr_external_memory_dma_buf",
            #[cfg(windows)]
            _ => "cl_khr_external_memory_win32",
        }
    }

    pub(super) fn into_import(self) -> Import {
        let extension = self.extension();
        let (property, value) = match self {
            #[cfg(unix)]
            Self::OpaqueFd(fd) => (CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, Value::Fd(fd)),
            #[cfg(unix)]
            Self::DmaBuf(fd) => (CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, Value::Fd(fd)),
            #[cfg(windows)]
            Self::Win32(handle) => {
                (CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KHR, Value::Owned(handle))
            }
            #[cfg(windows)]
            Self::Win32Name(name) => {
                (CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_NAME_KHR, Value::name(&name))
            }
            #[cfg(windows)]
            Self::Win32Kmt(handle) => {
                (CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KMT_KHR, Value::Raw(handle))
            }
        };
        Import { extension, property, value }
    }
}

impl SemaphoreHandle {
    /// The extension that a device needs to import it.
    pub fn extension(&self) -> &'static str {
        match *self {
            #[cfg(unix)]
            Self::OpaqueFd(_) => "cl_khr_external_semaphore_opaque_fd",
            #[cfg(unix)]
            Self::SyncFd(_) => "cl_khr_external_semaphore_sync_fd",
            #[cfg(all(windows, feature = "beta"))]
            _ => "cl_khr_external_semaphore_win32",
        }
    }

    pub(super) fn into_import(self) -> Import {
        let extension = self.extension();
        let import = |property, value| Import { extension, property, value };
        // On Windows without `beta`, there is no handle to call it for.
        let _ = &import;
        match self {
            #[cfg(unix)]
            Self::OpaqueFd(fd) => import(CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, Value::Fd(fd)),
            #[cfg(unix)]
            Self::SyncFd(fd) => import(CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, Value::Fd(fd)),
            #[cfg(all(windows, feature = "beta"))]
            Self::Win32(handle) => {
                import(beta::CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KHR, Value::Owned(handle))
            }
            #[cfg(all(windows, feature = "beta"))]
            Self::Win32Name(name) => {
                import(beta::CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_NAME_KHR, Value::name(&name))
            }
            #[cfg(all(windows, feature = "beta"))]
            Self::Win32Kmt(handle) => {
                import(beta::CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KMT_KHR, Value::Raw(handle))
            }
        }
    }
}

/// What a handle's property stands for.
enum Value {
    #[cfg(unix)]
    Fd(OwnedFd),
    #[cfg(windows)]
    Owned(OwnedHandle),
    #[cfg(windows)]
    Raw(RawHandle),
    /// In UTF-16, with a zero at its end.
    #[cfg(windows)]
    Name(Vec<u16>),
}

impl Value {
    #[cfg(windows)]
    fn name(name: &std::ffi::OsStr) -> Self {
        Self::Name(name.encode_wide().chain([0]).collect())
    }

    fn as_property(&self) -> cl_properties {
        match self {
            #[cfg(unix)]
            Self::Fd(fd) => fd.as_raw_fd() as cl_properties,
            #[cfg(windows)]
            Self::Owned(handle) => handle.as_raw_handle().expose_provenance() as cl_properties,
            #[cfg(windows)]
            Self::Raw(handle) => handle.expose_provenance() as cl_properties,
            #[cfg(windows)]
            Self::Name(name) => name.as_ptr().expose_provenance() as cl_properties,
        }
    }

    /// After an import, a descriptor is the driver's. For a handle of Windows, the driver has
    /// taken a reference of its own, so ours is closed.
    fn leave_to_driver(self) {
        #[cfg(unix)]
        let Self::Fd(fd) = self;
        #[cfg(unix)]
        let _ = fd.into_raw_fd();
    }
}

/// A handle of either kind, as the driver takes it.
pub(super) struct Import {
    extension: &'static str,
    property: cl_uint,
    value: Value,
}

impl Import {
    /// Gives `create` the terminated list of properties: the handle's, and then `others`. It must
    /// fail if, and only if, the driver made no object. The object is for `devices`.
    pub fn run<T>(
        self,
        call: &'static str,
        devices: &[Device],
        others: &[cl_properties],
        create: impl FnOnce(&[cl_properties]) -> Result<T>,
    ) -> Result<T> {
        let extension = self.extension;
        for device in devices {
            ensure!(
                device
                    .info(info::CL_DEVICE_EXTENSIONS)?
                    .split_whitespace()
                    .any(|it| it == extension),
                call,
                CL_INVALID_PROPERTY,
                "the device {} lacks {extension}",
                device.info(info::CL_DEVICE_NAME)?
            );
        }
        let list = [&[self.property.into(), self.value.as_property()], others, &[0]].concat();
        let made = create(&list)?;
        self.value.leave_to_driver();
        Ok(made)
    }
}
