//! Devices and their facts.

mod feature;
mod identity;
mod platform;
mod rank;
mod select;

pub use crate::quirks::DeviceKind;
pub use feature::Feature;
pub use identity::{PciAddress, Uuid};
pub use platform::Platform;
pub use select::DeviceFilter;

use crate::quirks::{Clues, Quirks};
use crate::{Error, Partition, Result, Version};
use cl_core::info::{self, Key};
use feature::{features, lists, optional};
use std::fmt;
use std::sync::Arc;

/// A GPU, CPU or accelerator. Its facts are read once, so the getters cost nothing.
///
/// ```
/// use cl_hl::{Device, Queue};
///
/// let device = Device::filter().min_memory(64 << 20).best()?;
/// println!("{} has {} compute units", device.name(), device.compute_units());
/// let queue = Queue::on(&device)?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Facts>);

struct Facts {
    core: cl_core::Device,
    platform: Platform,
    name: String,
    vendor: String,
    driver_version: String,
    version: Version,
    extensions: String,
    features: Vec<Feature>,
    quirks: Quirks,
    uuid: Option<Uuid>,
    pci_address: Option<PciAddress>,
    compute_units: u32,
    clock_mhz: u32,
    /// What devices of one kind are ranked by.
    speed: u64,
    global_memory: u64,
    local_memory: u64,
    max_constant_buffer: u64,
    max_allocation: u64,
    max_work_group_size: usize,
    max_work_item_sizes: [usize; 3],
    base_alignment: usize,
    address_bits: u32,
    available: bool,
    little_endian: bool,
}

impl Device {
    /// Every device of every platform; empty where there is none, or no OpenCL library.
    ///
    /// # Errors
    /// [`Error::Driver`] if the OpenCL library cannot be used, or a driver fails and no device is
    /// found. One broken driver does not hide the others.
    #[doc(alias = "clGetDeviceIDs")]
    pub fn all() -> Result<Vec<Self>> {
        Ok(platform::Listing::get()?.devices)
    }

    /// The best device, or the one that `CL_HL_DEVICE` names.
    ///
    /// # Errors
    /// As [`DeviceFilter::all`].
    pub fn best() -> Result<Self> {
        Self::filter().best()
    }

    /// Starts a choice among the devices.
    pub fn filter<'a>() -> DeviceFilter<'a> {
        DeviceFilter::default()
    }

    /// The device that `core` is.
    ///
    /// # Errors
    /// Only if the driver refuses: [`Error::Driver`] or [`Error::OutOfMemory`].
    pub fn from_core(core: cl_core::Device) -> Result<Self> {
        let platform = Platform::from_core(core.platform()?)?;
        Self::new(core, platform)
    }

    fn new(core: cl_core::Device, platform: Platform) -> Result<Self> {
        let text = |key| core.info(key).map(|text: String| text.trim().to_owned());
        let (name, extensions) = (text(info::CL_DEVICE_NAME)?, text(info::CL_DEVICE_EXTENSIONS)?);
        let device_version = text(info::CL_DEVICE_VERSION)?;
        let driver_version = text(info::CL_DRIVER_VERSION)?;
        let version = Version::parse(&device_version).unwrap_or(platform.version());
        let has_uuid = lists(&extensions, "cl_khr_device_uuid") || version >= Version::new(3, 1);
        let uuid = if has_uuid { optional(&core, info::CL_DEVICE_UUID_KHR)? } else { None };
        let pci = if lists(&extensions, "cl_khr_pci_bus_info") {
            optional(&core, info::CL_DEVICE_PCI_BUS_INFO_KHR)?
        } else {
            None
        };
        let item_sizes = core.info(info::CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
        let facts = Facts {
            speed: 0,
            quirks: Quirks::of(&Clues {
                platform: platform.name(),
                version: platform.version_text(),
                name: &name,
                device_version: &device_version,
                driver_version: &driver_version,
                vendor_id: core.info(info::CL_DEVICE_VENDOR_ID)?,
                kinds: core.info(info::CL_DEVICE_TYPE)?,
                unified_memory: optional(&core, info::CL_DEVICE_HOST_UNIFIED_MEMORY)? == Some(true),
            }),
            features: features(&core, version.min(platform.version()), &extensions)?,
            uuid: uuid.filter(|bytes| *bytes != [0; 16]).map(Uuid),
            pci_address: pci.map(|[domain, bus, device, function]| PciAddress {
                domain,
                bus,
                device,
                function,
            }),
            vendor: text(info::CL_DEVICE_VENDOR)?,
            driver_version,
            compute_units: core.info(info::CL_DEVICE_MAX_COMPUTE_UNITS)?,
            clock_mhz: core.info(info::CL_DEVICE_MAX_CLOCK_FREQUENCY)?,
            global_memory: core.info(info::CL_DEVICE_GLOBAL_MEM_SIZE)?,
            local_memory: core.info(info::CL_DEVICE_LOCAL_MEM_SIZE)?,
            max_constant_buffer: core.info(info::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?,
            max_allocation: core.info(info::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            max_work_group_size: core.info(info::CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
            max_work_item_sizes: std::array::from_fn(|axis| {
                item_sizes.get(axis).copied().unwrap_or(1)
            }),
            base_alignment: (core.info(info::CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8).max(1),
            address_bits: core.info(info::CL_DEVICE_ADDRESS_BITS)?,
            available: core.info(info::CL_DEVICE_AVAILABLE)?,
            little_endian: core.info(info::CL_DEVICE_ENDIAN_LITTLE)?,
            name,
            extensions,
            version,
            platform,
            core,
        };
        Ok(Self(Arc::new(Facts { speed: rank::speed(&facts)?, ..facts })))
    }

    /// Splits the device into sub-devices.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if the device has no sub-devices, or refuses this partition.
    #[doc(alias = "clCreateSubDevices")]
    pub fn partition(&self, partition: Partition<'_>) -> Result<Vec<Self>> {
        self.require(Feature::SubDevices)?;
        let parts =
            self.0.core.create_sub_devices(partition).map_err(|error| match error.status() {
                Some(status)
                    if !crate::error::is_out_of_memory(status)
                        && status.0 != cl_core::sys::CL_OUT_OF_RESOURCES =>
                {
                    self.lacks(format_args!(
                        "the partition {partition:?} of its {} compute units ({status})",
                        self.compute_units()
                    ))
                }
                _ => error.into(),
            })?;
        parts.into_iter().map(|part| Self::new(part, self.platform().clone())).collect()
    }

    /// Asks the driver for any other fact, by a key of [`info`](crate::info).
    ///
    /// # Errors
    /// [`Error::Driver`] if the driver does not know `key`, or its answer is malformed.
    #[doc(alias = "clGetDeviceInfo")]
    pub fn info<T>(&self, key: Key<cl_core::Device, T>) -> Result<T> {
        Ok(self.0.core.info(key)?)
    }

    /// The names of its extensions.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.0.extensions.split_whitespace()
    }

    /// Whether it has the extension `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        lists(&self.0.extensions, name)
    }

    /// Whether it has `feature`.
    pub fn supports(&self, feature: Feature) -> bool {
        self.0.features.contains(&feature)
    }

    /// Fails, naming the feature and the device, unless it has `feature`.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if it lacks `feature`.
    pub fn require(&self, feature: Feature) -> Result<()> {
        if self.supports(feature) { Ok(()) } else { Err(self.lacks(feature)) }
    }

    /// What sort of hardware it is.
    pub fn kind(&self) -> DeviceKind {
        self.0.quirks.kind
    }

    #[cold]
    pub(crate) fn lacks(&self, feature: impl fmt::Display) -> Error {
        Error::Unsupported { feature: feature.to_string(), device: self.name().into() }
    }

    /// Fails if no context can be made for it.
    pub(crate) fn check_usable(&self) -> Result<()> {
        if self.0.little_endian != cfg!(target_endian = "little") {
            return Err(self.lacks("the host's byte order, so every number would arrive reversed; choose another device"));
        }
        if self.version() < Version::new(1, 2) {
            return Err(self
                .lacks(format_args!("OpenCL 1.2 (it has {}); update its driver", self.version())));
        }
        if !self.0.available {
            return Err(Error::NoDevice {
                reason: format!("the driver says that \"{}\" is not available", self.name()),
            });
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn quirks(&self) -> &Quirks {
        &self.0.quirks
    }
}

macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident: $ty:ty = |$facts:ident| $value:expr;)*) => {
        impl Device {$(
            $(#[$doc])*
            #[inline]
            pub fn $name(&self) -> $ty {
                let $facts = &*self.0;
                $value
            }
        )*}
    };
}

getters! {
    /// The handle in cl-core, which gives the raw one.
    as_core: &cl_core::Device = |facts| &facts.core;
    /// Its platform.
    platform: &Platform = |facts| &facts.platform;
    /// Its name.
    name: &str = |facts| &facts.name;
    /// Its vendor's name.
    vendor: &str = |facts| &facts.vendor;
    /// Its driver's version, as the driver words it.
    driver_version: &str = |facts| &facts.driver_version;
    /// Its OpenCL version.
    version: Version = |facts| facts.version;
    /// Its UUID, where the driver gives one.
    uuid: Option<Uuid> = |facts| facts.uuid;
    /// Its PCI address, where the driver gives one.
    pci_address: Option<PciAddress> = |facts| facts.pci_address;
    /// The number of its compute units.
    compute_units: u32 = |facts| facts.compute_units;
    /// Its highest clock rate, in MHz.
    clock_mhz: u32 = |facts| facts.clock_mhz;
    /// Its global memory, in bytes.
    global_memory: u64 = |facts| facts.global_memory;
    /// One work-group's local memory, in bytes.
    local_memory: u64 = |facts| facts.local_memory;
    /// The largest buffer for a `constant` parameter, in bytes.
    max_constant_buffer: u64 = |facts| facts.max_constant_buffer;
    /// The largest buffer that the driver promises, in bytes.
    max_allocation: u64 = |facts| facts.max_allocation;
    /// The most work-items in one work-group.
    max_work_group_size: usize = |facts| facts.max_work_group_size;
    /// The most work-items of one work-group along each axis.
    max_work_item_sizes: [usize; 3] = |facts| facts.max_work_item_sizes;
    /// A view that starts at a multiple of this many bytes goes to a kernel without a copy.
    base_alignment: usize = |facts| facts.base_alignment;
    /// The width of its pointers and of its `size_t`, in bits.
    address_bits: u32 = |facts| facts.address_bits;
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.0.core == other.0.core
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.platform().name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
