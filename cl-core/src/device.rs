//! Devices and sub-devices.

use crate::call::{call, list};
use crate::handle::handle;
use crate::info::{self, Key, query};
use crate::{AffinityDomain, Error, Platform, Result};
use cl_sys::*;
use smallvec::{SmallVec, smallvec};
use std::ptr;

handle!(SubDevice(cl_device_id), clRetainDevice, clReleaseDevice);

/// A device or a sub-device.
#[derive(Clone, Debug)]
#[doc(alias("clRetainDevice", "clReleaseDevice"))]
pub struct Device {
    raw: cl_device_id,
    /// Only sub-devices are counted, and platforms before 1.2 lack the calls to do it.
    reference: Option<SubDevice>,
}

// SAFETY: every call on a device is thread-safe.
unsafe impl Send for Device {}
// SAFETY: as for `Send`.
unsafe impl Sync for Device {}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Device {}

/// How to split a device.
#[derive(Clone, Copy, Debug)]
pub enum Partition<'a> {
    /// As many parts as fit, each of this many compute units.
    Equally(u32),
    /// One part for each entry, of that many compute units.
    ByCounts(&'a [u32]),
    /// One part for each cache or memory node of this level.
    ByAffinity(AffinityDomain),
}

pub(crate) fn raw_devices(devices: &[Device]) -> SmallVec<[cl_device_id; 4]> {
    devices.iter().map(Device::as_raw).collect()
}

impl Device {
    pub(crate) fn root(raw: cl_device_id) -> Self {
        Self { raw, reference: None }
    }

    /// Takes a new reference to `raw`, and leaves the caller's alone.
    ///
    /// # Safety
    /// `raw` is a valid device of the library that `cl_sys` opened.
    pub unsafe fn retain_raw(raw: cl_device_id) -> Result<Self> {
        const PARENT: Key<Device, usize> = Key::device(CL_DEVICE_PARENT_DEVICE);
        let device = Self::root(raw);
        if device.platform()?.version()? < crate::Version::new(1, 2) || device.info(PARENT)? == 0 {
            return Ok(device);
        }
        // SAFETY: `raw` is valid, by the contract.
        Ok(Self { raw, reference: Some(unsafe { SubDevice::retain_raw(raw) }?) })
    }

    /// The raw handle, which is valid while `self` lives.
    pub fn as_raw(&self) -> cl_device_id {
        self.raw
    }

    /// The raw handle and, for a sub-device, its reference, which the caller must release.
    pub fn into_raw(self) -> cl_device_id {
        self.reference.map_or(self.raw, SubDevice::into_raw)
    }

    /// Answers `key`.
    #[doc(alias = "clGetDeviceInfo")]
    pub fn info<T>(&self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the device is valid, and the key sizes the answer.
        unsafe { query!(key, clGetDeviceInfo(self.raw)) }
    }

    /// The device's platform.
    pub fn platform(&self) -> Result<Platform> {
        self.info(info::CL_DEVICE_PLATFORM)
    }

    /// Splits the device.
    #[doc(alias = "clCreateSubDevices")]
    pub fn create_sub_devices(&self, partition: Partition<'_>) -> Result<Vec<Self>> {
        const CALL: &str = "clCreateSubDevices";
        self.platform()?.require(CALL, 1, 2)?;
        let mut properties: SmallVec<[cl_device_partition_property; 8]> = match partition {
            // A zero would end the list early.
            Partition::Equally(0) | Partition::ByCounts([]) => {
                return Err(Error::invalid(CALL, "a part needs a compute unit"));
            }
            Partition::ByCounts(counts) if counts.contains(&0) => {
                return Err(Error::invalid(CALL, "a part needs a compute unit"));
            }
            Partition::Equally(units) => smallvec![CL_DEVICE_PARTITION_EQUALLY, units as isize],
            Partition::ByAffinity(domain) => {
                smallvec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain.bits() as isize]
            }
            Partition::ByCounts(counts) => {
                let counts = counts.iter().map(|&count| count as isize);
                [CL_DEVICE_PARTITION_BY_COUNTS]
                    .into_iter()
                    .chain(counts)
                    .chain([CL_DEVICE_PARTITION_BY_COUNTS_LIST_END])
                    .collect()
            }
        };
        properties.push(0);
        // SAFETY: the list is terminated, and `list` gives an array with the room that it states.
        let made = list(ptr::null_mut(), |room, ids, count| unsafe {
            call!(clCreateSubDevices(self.raw, properties.as_ptr(), room, ids, count))
        })?;
        Ok(made.into_iter().map(|raw| Self { raw, reference: Some(SubDevice(raw)) }).collect())
    }

    /// The device's and the host's clocks at one moment, in nanoseconds. OpenCL 2.1.
    #[doc(alias = "clGetDeviceAndHostTimer")]
    pub fn device_and_host_timer(&self) -> Result<(u64, u64)> {
        self.require_timer("clGetDeviceAndHostTimer")?;
        let (mut device, mut host) = (0, 0);
        // SAFETY: the platform has the call, and both outputs are valid.
        unsafe { call!(clGetDeviceAndHostTimer(self.raw, &mut device, &mut host)) }
            .map(|()| (device, host))
    }

    /// The host's clock as the device sees it, in nanoseconds. OpenCL 2.1.
    #[doc(alias = "clGetHostTimer")]
    pub fn host_timer(&self) -> Result<u64> {
        self.require_timer("clGetHostTimer")?;
        let mut host = 0;
        // SAFETY: the platform has the call, and the output is valid.
        unsafe { call!(clGetHostTimer(self.raw, &mut host)) }.map(|()| host)
    }

    fn require_timer(&self, call: &'static str) -> Result<()> {
        let platform = self.platform()?;
        platform.require(call, 2, 1)?;
        if platform.info(info::CL_PLATFORM_HOST_TIMER_RESOLUTION)? == 0 {
            Err(Error::Missing { call })
        } else {
            Ok(())
        }
    }
}
