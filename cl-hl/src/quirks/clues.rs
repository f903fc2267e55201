//! Telling which driver and what sort of hardware a device is.

use cl_core::DeviceType;

const NVIDIA: u32 = 0x10DE;

/// Parts of the names of devices that only imitate a GPU.
const SOFTWARE: [&str; 5] = ["llvmpipe", "softpipe", "swiftshader", "basic render", "oclgrind"];

/// What sort of hardware a device is, from the least wanted to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DeviceKind {
    /// A software renderer or a simulator.
    Software,
    /// The host's processor.
    Cpu,
    /// Neither a CPU nor a GPU, such as an FPGA.
    Accelerator,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// A GPU with memory of its own.
    DiscreteGpu,
}

/// Whether this is a program for Windows that Wine runs, whose drivers are those of another system.
#[cfg(windows)]
pub fn is_behind_wine() -> bool {
    use std::ffi::{c_char, c_void};
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleA(name: *const c_char) -> *mut c_void;
        fn GetProcAddress(module: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    // SAFETY: the names end with a NUL, and every process has that library.
    !unsafe {
        GetProcAddress(GetModuleHandleA(c"ntdll.dll".as_ptr()), c"wine_get_version".as_ptr())
    }
    .is_null()
}

#[cfg(not(windows))]
pub fn is_behind_wine() -> bool {
    false
}

/// What the decisions are made from.
pub struct Clues<'a> {
    pub platform: &'a str,
    /// The platform's version, in its own words.
    pub version: &'a str,
    pub name: &'a str,
    pub device_version: &'a str,
    pub driver_version: &'a str,
    pub vendor_id: u32,
    pub kinds: DeviceType,
    pub unified_memory: bool,
}

impl Clues<'_> {
    pub fn kind(&self) -> DeviceKind {
        let name = self.name.to_lowercase();
        match self.kinds {
            _ if SOFTWARE.iter().any(|part| name.contains(part)) => DeviceKind::Software,
            kinds if kinds.contains(DeviceType::CPU) => DeviceKind::Cpu,
            kinds if !kinds.contains(DeviceType::GPU) => DeviceKind::Accelerator,
            _ if self.unified_memory => DeviceKind::IntegratedGpu,
            _ => DeviceKind::DiscreteGpu,
        }
    }

    pub fn is_nvidia(&self) -> bool {
        self.vendor_id == NVIDIA && self.platform.contains("NVIDIA")
    }

    pub fn is_pocl(&self) -> bool {
        self.platform == "Portable Computing Language"
    }

    /// PoCL's major version.
    pub fn pocl_release(&self) -> Option<u32> {
        self.version.split_once("PoCL ")?.1.split('.').next()?.parse().ok()
    }

    /// Whether the device is on another machine.
    pub fn is_remote(&self) -> bool {
        self.is_pocl() && self.device_version.contains("pocl-remote")
    }

    pub fn is_rusticl(&self) -> bool {
        self.platform == "rusticl"
    }

    pub fn is_oclgrind(&self) -> bool {
        self.platform == "Oclgrind"
    }

    /// Whether it is one of Intel's own drivers, for a CPU or a GPU.
    pub fn is_intel(&self) -> bool {
        self.platform.starts_with("Intel")
    }

    pub fn is_apple(&self) -> bool {
        self.platform == "Apple"
    }
}
