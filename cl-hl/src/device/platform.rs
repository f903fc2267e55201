//! Platforms, and the one listing of what the machine has.

use crate::{Device, Error, Result, Version};
use cl_core::sys::LoadError;
use cl_core::{DeviceType, info};
use parking_lot::Mutex;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

/// One vendor's driver. Its facts are read once.
///
/// ```
/// for platform in cl_hl::Platform::all()? {
///     println!("{}: {} devices", platform.name(), platform.devices()?.len());
/// }
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Platform(Arc<Facts>);

#[derive(Debug)]
struct Facts {
    core: cl_core::Platform,
    name: String,
    vendor: String,
    version: Version,
    version_text: String,
}

#[derive(Clone, Default)]
pub(super) struct Listing {
    pub platforms: Vec<Platform>,
    pub devices: Vec<Device>,
    /// Why a platform, a device or the library itself is missing from the lists.
    pub trouble: Option<Error>,
}

impl Listing {
    /// One broken driver does not hide the others; but then the listing is made again next time.
    pub fn get() -> Result<Self> {
        static COMPLETE: Mutex<Option<Listing>> = Mutex::new(None);
        let mut complete = COMPLETE.lock();
        if let Some(listing) = &*complete {
            return Ok(listing.clone());
        }
        let mut listing = Self::default();
        let platforms = match cl_core::Platform::all() {
            Err(error @ cl_core::Error::Load(LoadError::NotInstalled { .. })) => {
                return Ok(Self { trouble: Some(error.into()), ..listing });
            }
            platforms => platforms?,
        };
        for platform in platforms {
            listing.trouble = listing.add(platform).err().or(listing.trouble.take());
        }
        let Some(trouble) = &listing.trouble else { return Ok(complete.insert(listing).clone()) };
        drop(complete);
        log::warn!("an OpenCL platform cannot be listed: {trouble}");
        if listing.devices.is_empty() { Err(trouble.clone()) } else { Ok(listing) }
    }

    fn add(&mut self, core: cl_core::Platform) -> Result<()> {
        let platform = Platform::from_core(core)?;
        self.platforms.push(platform.clone());
        for device in core.devices(DeviceType::ALL)? {
            self.devices.push(Device::new(device, platform.clone())?);
        }
        Ok(())
    }
}

impl Platform {
    /// Every platform; empty where there is none, or no OpenCL library.
    ///
    /// # Errors
    /// As [`Device::all`].
    pub fn all() -> Result<Vec<Self>> {
        Ok(Listing::get()?.platforms)
    }

    /// The platform that `core` is.
    ///
    /// # Errors
    /// Only if the driver refuses: [`Error::Driver`] or [`Error::OutOfMemory`].
    pub fn from_core(core: cl_core::Platform) -> Result<Self> {
        let text = |key| core.info(key).map(|text: String| text.trim().to_owned());
        Ok(Self(Arc::new(Facts {
            core,
            name: text(info::CL_PLATFORM_NAME)?,
            vendor: text(info::CL_PLATFORM_VENDOR)?,
            version: core.version()?,
            version_text: text(info::CL_PLATFORM_VERSION)?,
        })))
    }

    /// The handle in cl-core, for any other query and for the raw handle.
    pub fn as_core(&self) -> cl_core::Platform {
        self.0.core
    }

    /// Its devices; empty if it has none.
    ///
    /// # Errors
    /// As [`Device::all`].
    pub fn devices(&self) -> Result<Vec<Device>> {
        Ok(Device::all()?.into_iter().filter(|device| device.platform() == self).collect())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its vendor's name.
    pub fn vendor(&self) -> &str {
        &self.0.vendor
    }

    /// Its OpenCL version.
    pub fn version(&self) -> Version {
        self.0.version
    }

    /// Its version as the driver words it.
    pub fn version_text(&self) -> &str {
        &self.0.version_text
    }

    /// The address of an extension's function. It may be called only if the extension is listed.
    ///
    /// # Errors
    /// [`Error::Driver`] if the call cannot be made. An unknown `name` is no error.
    pub fn extension_function(&self, name: &str) -> Result<Option<NonNull<c_void>>> {
        Ok(self.0.core.extension_function(name)?)
    }
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        self.0.core == other.0.core
    }
}

impl Eq for Platform {}
