//! The ways in which particular drivers change what is safe to ask of them.

use crate::{Device, Result, info};

pub struct Quirks {
    /// It can allocate all of a device's memory at once, though it states a quarter of that.
    pub understates_allocations: bool,
    /// The byte of a buffer at which a fill must have ended. NVIDIA counts a fill's offset and size
    /// in 32 bits, and beyond that fills the wrong place, or hangs.
    pub fill_reach: usize,
    /// It crashes on a sub-buffer, or misplaces it, in a copy of a box or of pixels.
    pub copies_need_parents: bool,
    /// A 1D image buffer crashes it in a fill, and in a copy to or from a buffer.
    pub crashes_on_image_buffers: bool,
    /// It takes the origin in a 1D image buffer to count bytes, not pixels.
    pub misplaces_image_buffers: bool,
}

impl Quirks {
    /// The quirks of `device`'s driver.
    pub fn of(device: &Device) -> Result<Self> {
        let platform = device.platform()?;
        let name = platform.info(info::CL_PLATFORM_NAME)?;
        let is_nvidia = name.contains("NVIDIA");
        let is_rusticl = name == "rusticl";
        let is_rusticl_22 = is_rusticl && device.info(info::CL_DRIVER_VERSION)?.starts_with("22.");
        let version = platform.info(info::CL_PLATFORM_VERSION)?.to_lowercase();
        let pocl_release = version
            .split_once("pocl ")
            .and_then(|(_, release)| release.split('.').next()?.parse::<u32>().ok());
        Ok(Self {
            understates_allocations: is_nvidia,
            fill_reach: if is_nvidia { 1 << 31 } else { usize::MAX },
            copies_need_parents: is_rusticl || pocl_release.is_some_and(|release| release < 7),
            crashes_on_image_buffers: pocl_release.is_some_and(|release| release < 6),
            misplaces_image_buffers: is_rusticl_22,
        })
    }
}
