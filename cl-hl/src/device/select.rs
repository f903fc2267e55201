//! Choosing devices: by filter, by rank, and by `CL_HL_DEVICE`.

use super::platform::Listing;
use crate::{Device, DeviceKind, Error, Feature, PciAddress, Result, Uuid, Version, env};
use std::cmp::Reverse;
use std::fmt::Write;

type Test<'a> = Box<dyn Fn(&Device) -> bool + 'a>;

/// A choice among the devices. `CL_HL_DEVICE`, if set, narrows it further.
///
/// ```no_run
/// use cl_hl::{Device, Feature};
///
/// let gpus = Device::filter().gpu().feature(Feature::Fp64).min_memory(4 << 30).all()?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct DeviceFilter<'a> {
    tests: Vec<(String, Test<'a>)>,
}

impl std::fmt::Debug for DeviceFilter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let wanted = Vec::from_iter(self.tests.iter().map(|(what, _)| what));
        f.debug_tuple("DeviceFilter").field(&wanted).finish()
    }
}

impl<'a> DeviceFilter<'a> {
    fn and(mut self, what: String, test: impl Fn(&Device) -> bool + 'a) -> Self {
        self.tests.push((what, Box::new(test)));
        self
    }

    /// Only devices of this kind.
    pub fn kind(self, kind: DeviceKind) -> Self {
        self.and(format!("the kind {kind:?}"), move |device| device.kind() == kind)
    }

    /// Only GPUs, discrete or integrated.
    pub fn gpu(self) -> Self {
        self.and("a GPU".into(), |device| device.kind() >= DeviceKind::IntegratedGpu)
    }

    /// Only devices of this OpenCL version or a newer one.
    pub fn min_version(self, version: Version) -> Self {
        self.and(format!("OpenCL {version}"), move |device| device.version() >= version)
    }

    /// Only devices with this extension.
    pub fn extension(self, name: &'a str) -> Self {
        self.and(name.into(), move |device| device.has_extension(name))
    }

    /// Only devices with this feature.
    pub fn feature(self, feature: Feature) -> Self {
        self.and(feature.to_string(), move |device| device.supports(feature))
    }

    /// Only devices with at least `bytes` of global memory.
    pub fn min_memory(self, bytes: u64) -> Self {
        self.and(format!("{bytes} bytes of memory"), move |device| device.global_memory() >= bytes)
    }

    /// Only devices that `test` accepts.
    pub fn matching(self, test: impl Fn(&Device) -> bool + 'a) -> Self {
        self.and("the program's own test".into(), test)
    }

    /// The usable devices that pass, best first: by [`DeviceKind`], then by an estimate of
    /// peak `float` speed. There is at least one, or an error that lists what there is.
    ///
    /// # Errors
    /// As [`Device::all`], and [`Error::NoDevice`] if none passes. If some pass but none is usable,
    /// the first one's reason, as [`Context::new`](crate::Context::new) gives it.
    pub fn all(&self) -> Result<Vec<Device>> {
        let Listing { platforms, devices, trouble } = Listing::get()?;
        let no_device = |reason| Err(Error::NoDevice { reason });
        if devices.is_empty() {
            let names: Vec<_> = platforms.iter().map(|platform| platform.name()).collect();
            let remedy = "install your GPU's driver or PoCL (Debian: apt install pocl-opencl-icd)";
            return no_device(match trouble {
                Some(trouble) => trouble.to_string(),
                None if names.is_empty() => {
                    format!("the OpenCL library found no platform; {remedy}")
                }
                None => format!("no OpenCL platform has a device ({}); {remedy}", names.join(", ")),
            });
        }
        let wanted = env::text("CL_HL_DEVICE");
        let mut chosen =
            wanted.as_ref().map_or_else(|| devices.clone(), |wanted| named(&devices, wanted));
        chosen.retain(|device| self.tests.iter().all(|(_, test)| test(device)));
        let Some(first) = chosen.first().cloned() else {
            let asked = wanted.map(|wanted| format!("CL_HL_DEVICE={wanted}"));
            let asked: Vec<_> =
                asked.into_iter().chain(self.tests.iter().map(|(what, _)| what.clone())).collect();
            return no_device(format!(
                "no device matches {}. The devices are:{}",
                asked.join(" and "),
                table(&devices)
            ));
        };
        chosen.retain(|device| device.check_usable().is_ok());
        if chosen.is_empty() {
            first.check_usable()?;
        }
        chosen.sort_by_key(|device| Reverse((device.kind(), device.0.speed)));
        Ok(chosen)
    }

    /// The first of [`all`](Self::all).
    ///
    /// # Errors
    /// As [`all`](Self::all).
    pub fn best(&self) -> Result<Device> {
        Ok(self.all()?.swap_remove(0))
    }
}

/// The devices that `wanted` names: as an index, a UUID, a PCI address, or a part of a name.
fn named(devices: &[Device], wanted: &str) -> Vec<Device> {
    if let Some(device) = wanted.parse().ok().and_then(|index: usize| devices.get(index)) {
        return vec![device.clone()];
    }
    let (uuid, pci, part) = (Uuid::parse(wanted), PciAddress::parse(wanted), wanted.to_lowercase());
    let is_named = |device: &&Device| {
        (uuid.is_some() && device.uuid() == uuid)
            || (pci.is_some() && device.pci_address() == pci)
            || part == device.quirks().nickname
            || [device.name(), device.platform().name()]
                .iter()
                .any(|name| name.to_lowercase().contains(&part))
    };
    devices.iter().filter(is_named).cloned().collect()
}

fn table(devices: &[Device]) -> String {
    let mut table = String::new();
    for (index, device) in devices.iter().enumerate() {
        let identities = [
            device.uuid().map(|uuid| uuid.to_string()),
            device.pci_address().map(|pci| pci.to_string()),
        ];
        let identities: String =
            identities.into_iter().flatten().map(|text| format!(", {text}")).collect();
        let _ = write!(table, "\n  {index}: {device}{identities}");
    }
    table
}
