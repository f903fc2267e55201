//! Names for a device that stay the same from run to run.

use std::fmt;

/// A device's UUID. It prints in the usual five groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uuid(pub [u8; 16]);

impl Uuid {
    /// Reads 32 hexadecimal digits, with or without dashes and `nvidia-smi`'s `GPU-`.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.to_lowercase().trim_start_matches("gpu-").replace('-', "");
        let number = u128::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 32)?;
        Some(Self(number.to_be_bytes()))
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hex = format!("{:032x}", u128::from_be_bytes(self.0));
        write!(f, "{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
    }
}

/// Where a device sits on the PCI bus. It prints as `lspci -D` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

impl PciAddress {
    /// Reads `0000:3b:00.0`, or `3b:00.0` for domain 0.
    pub fn parse(text: &str) -> Option<Self> {
        let (path, function) = text.split_once('.')?;
        let hex = |digits| u32::from_str_radix(digits, 16).ok();
        let (domain, bus, device) = match path.split(':').map(hex).collect::<Option<Vec<_>>>()?[..]
        {
            [bus, device] => (0, bus, device),
            [domain, bus, device] => (domain, bus, device),
            _ => return None,
        };
        Some(Self { domain, bus, device, function: hex(function)? })
    }
}

impl fmt::Display for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04x}:{:02x}:{:02x}.{:x}", self.domain, self.bus, self.device, self.function)
    }
}
