//! Programs that are not from source: binaries, SPIR-V, built-in kernels, and other libraries'.

use super::driver::{self, ARG_INFO, Built};
use super::{Origin, Program, ProgramBuilder};
use crate::process::DriverCall;
use crate::{BuildStatus, Context, Device, Error, Feature, Kernel, Pod, Result, info};

/// The value of a SPIR-V specialisation constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecConstant {
    id: u32,
    bytes: Vec<u8>,
}

impl SpecConstant {
    /// `value` for the constant whose `SpecId` is `id`. A `bool` is a `u8`.
    pub fn new<T: Pod>(id: u32, value: T) -> Self {
        Self { id, bytes: bytemuck::bytes_of(&value).to_vec() }
    }
}

impl ProgramBuilder {
    /// Builds a SPIR-V module with this recipe's options and devices; its sources do not count.
    ///
    /// # Errors
    /// [`Error::Unsupported`] without SPIR-V, and [`Error::Build`] if the driver cannot build it.
    /// [`Error::Invalid`] if `module` does not start as SPIR-V or lacks a constant of that id and
    /// size, or the recipe's devices are not the context's.
    ///
    /// # Safety
    /// `module` is valid SPIR-V. A damaged one crashes drivers.
    #[doc(alias("clCreateProgramWithIL", "clSetProgramSpecializationConstant"))]
    pub unsafe fn build_spirv(
        &self,
        context: &Context,
        module: &[u8],
        constants: &[SpecConstant],
    ) -> Result<Program> {
        const MAGIC: u32 = 0x0723_0203;
        let devices = self.devices_of(context)?;
        devices.iter().try_for_each(|device| device.require(Feature::SpirV))?;
        if !module.len().is_multiple_of(4)
            || ![MAGIC.to_le_bytes(), MAGIC.to_be_bytes()]
                .iter()
                .any(|magic| module.starts_with(magic))
        {
            return Err(Error::invalid(
                "the module is not SPIR-V, which is whole words that start with 0x07230203",
            ));
        }
        // SAFETY: by the contract.
        let core = unsafe { context.as_core().create_program_with_il(module) }?;
        for SpecConstant { id, bytes } in constants {
            core.set_specialization_constant(*id, bytes).map_err(|error| {
                match error.status().map(|status| status.0) {
                    Some(cl_core::sys::CL_INVALID_SPEC_ID | cl_core::sys::CL_INVALID_VALUE) => {
                        Error::invalid(format_args!(
                            "the module has no specialisation constant {id} of {} bytes",
                            bytes.len()
                        ))
                    }
                    _ => error.into(),
                }
            })?;
        }
        self.finish(context, core, devices)
    }

    /// Builds one binary for each device, from [`Program::binary`], with this recipe's options.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is none, or a device is not one of the context's.
    /// [`Error::Driver`] or [`Error::Build`] if the driver refuses a binary.
    ///
    /// # Safety
    /// Each binary is whole, as a driver wrote it. A damaged one crashes drivers.
    #[doc(alias = "clCreateProgramWithBinary")]
    pub unsafe fn build_binaries(
        &self,
        context: &Context,
        binaries: &[(&Device, &[u8])],
    ) -> Result<Program> {
        let (devices, binaries): (Vec<_>, Vec<_>) =
            binaries.iter().map(|&(device, binary)| (device.clone(), binary)).unzip();
        self.clone().devices(&devices).devices_of(context)?;
        // SAFETY: by the contract.
        let core = unsafe {
            context.as_core().create_program_with_binary(&driver::cores(&devices), &binaries)
        }?;
        self.finish(context, core, devices)
    }

    /// A program of the built-in kernels `names`, which each of this recipe's devices has.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if a device lacks one of them, and [`Error::Invalid`] if the recipe's
    /// devices are not the context's.
    #[doc(alias = "clCreateProgramWithBuiltInKernels")]
    pub fn build_built_in(&self, context: &Context, names: &[&str]) -> Result<Program> {
        let devices = self.devices_of(context)?;
        for device in &devices {
            let offered = device.info(info::CL_DEVICE_BUILT_IN_KERNELS)?;
            if let Some(name) = names.iter().find(|name| {
                name.is_empty() || !offered.split(';').any(|offered| offered == **name)
            }) {
                return Err(
                    device.lacks(format_args!("the built-in kernel {name:?}; it has {offered:?}"))
                );
            }
        }
        let core = context
            .as_core()
            .create_program_with_built_in_kernels(&driver::cores(&devices), &names.join(";"))?;
        // The specification has such a program ready as it is, but PoCL wants it built.
        let is_ready = core.build_info(devices[0].as_core(), info::CL_PROGRAM_BUILD_STATUS)?
            == BuildStatus::SUCCESS;
        let core = if is_ready { core } else { driver::build(core, &devices, "")?.core };
        // PoCL's list of names is unreliable for such a program, and it respells them.
        let names = core
            .create_kernels()?
            .iter()
            .map(|kernel| kernel.info(info::CL_KERNEL_FUNCTION_NAME))
            .collect::<Result<Vec<_>, _>>()?;
        let built = Built { core, logs: vec![String::new(); devices.len()] };
        Ok(Program::with_names(context, built, devices, Origin::default(), names))
    }

    fn finish(
        &self,
        context: &Context,
        core: cl_core::Program,
        devices: Vec<Device>,
    ) -> Result<Program> {
        let _driver_call = DriverCall::begin();
        let built =
            driver::build(core, &devices, &format!("{ARG_INFO} {}", self.joined_options()))?;
        Program::new(context, built, devices, Origin::default())
    }
}

impl Program {
    /// Adopts another library's program, which is built and is of `context`.
    ///
    /// # Errors
    /// [`Error::OtherContext`] if it is not of `context`, and [`Error::Invalid`] if it is not
    /// built.
    ///
    /// # Safety
    /// The program is not built or compiled again.
    pub unsafe fn from_core(context: &Context, core: cl_core::Program) -> Result<Self> {
        if core.info(info::CL_PROGRAM_CONTEXT)? != *context.as_core() {
            return Err(Error::OtherContext { what: "the program" });
        }
        let (listed, mut devices) = (core.info(info::CL_PROGRAM_DEVICES)?, Vec::new());
        for device in context.devices().iter().filter(|device| listed.contains(device.as_core())) {
            if core.build_info(device.as_core(), info::CL_PROGRAM_BUILD_STATUS)?
                == BuildStatus::SUCCESS
            {
                devices.push(device.clone());
            }
        }
        if devices.is_empty() {
            Err(Error::invalid("the program is not built"))
        } else {
            Self::new(context, Built::with_logs(core, &devices)?, devices, Origin::default())
        }
    }
}

impl Kernel {
    /// Adopts another library's kernel. The driver gives its signature only if it was built with
    /// `-cl-kernel-arg-info`.
    ///
    /// # Errors
    /// [`Error::OtherContext`] if it is not of `context`.
    ///
    /// # Safety
    /// Nothing else sets or uses this object's arguments while cl-hl launches it; and its program
    /// is as [`Program::from_core`](crate::Program::from_core) says.
    pub unsafe fn from_core(context: &Context, core: cl_core::Kernel) -> Result<Self> {
        // SAFETY: by the contract.
        let program = unsafe { Program::from_core(context, core.info(info::CL_KERNEL_PROGRAM)?) }?;
        let kernel = program.adopt(&core.info(info::CL_KERNEL_FUNCTION_NAME)?, core)?;
        // Its owner may have given this object settings, so every launch has to use it.
        kernel.as_core();
        Ok(kernel)
    }
}
