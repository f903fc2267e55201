//! OpenCL versions.

use cl_sys::{
    CL_VERSION_MINOR_BITS, CL_VERSION_MINOR_MASK, CL_VERSION_PATCH_BITS, CL_VERSION_PATCH_MASK,
    cl_version,
};
use std::fmt;

/// A version of OpenCL, of OpenCL C or of an extension.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    /// The version `major.minor`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor, patch: 0 }
    }

    /// Unpacks a `cl_version`.
    pub const fn from_packed(packed: cl_version) -> Self {
        Self {
            major: packed >> (CL_VERSION_MINOR_BITS + CL_VERSION_PATCH_BITS),
            minor: (packed >> CL_VERSION_PATCH_BITS) & CL_VERSION_MINOR_MASK,
            patch: packed & CL_VERSION_PATCH_MASK,
        }
    }

    /// Reads a driver's `OpenCL 3.0 anything` or `OpenCL C 1.2 anything`.
    pub fn parse(text: &str) -> Option<Self> {
        let number = text
            .trim_start()
            .strip_prefix("OpenCL")?
            .split_whitespace()
            .find(|word| *word != "C")?;
        let (major, rest) = number.split_once('.')?;
        let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        if self.patch == 0 { Ok(()) } else { write!(f, ".{}", self.patch) }
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An extension, language, feature or built-in kernel, with its version.
#[derive(Clone, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct NameVersion {
    pub name: String,
    pub version: Version,
}

impl fmt::Debug for NameVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}
