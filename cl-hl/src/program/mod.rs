//! Programs: from source, through the cache, or from elsewhere.

mod builder;
mod cache;
mod define;
mod delivery;
mod driver;
mod foreign;
mod generated;
mod kept;
mod layout;
mod link;
mod probe;
mod rebuild;
mod resolve;
mod stored;
mod unit;

pub use builder::{BuildOption, ProgramBuilder};
pub use foreign::SpecConstant;
pub use generated::KernelFiles;
pub use link::Object;

use crate::context::ContextId;
use crate::kernel::{Declared, Resolved};
use crate::order::ProgramHold;
use crate::process::DriverCall;
use crate::quirks::compiler::as_pocl_renames;
use crate::{BuildStatus, Context, Device, Error, Kernel, Param, Result, info};
use driver::Built;
use parking_lot::Mutex;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use unit::TranslationUnit;

/// Built kernels. Clones are handles to the same program.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let program = queue.build("kernel void first() {} kernel void second() {}")?;
/// assert_eq!(program.kernel_names(), ["first", "second"]);
/// let first = program.kernel("first")?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone)]
pub struct Program(Arc<Shared>);

/// It does not keep its [`Context`] alive, so that the context can keep it.
struct Shared {
    known: Mutex<Known>,
    core: cl_core::Program,
    core_context: cl_core::Context,
    context: ContextId,
    context_devices: Vec<Device>,
    devices: Vec<Device>,
    names: Vec<String>,
    /// The kernels that only answer questions about types.
    probe_names: Vec<String>,
    /// The kernels that each unit seems to define.
    likely_names: OnceLock<Vec<HashSet<String>>>,
    /// For each of `devices`.
    logs: Vec<String>,
    warnings: String,
    origin: Origin,
    /// Last, so that it is dropped after every other handle to the program.
    hold: Arc<ProgramHold>,
}

/// What a program was made from, so that the compiler can be asked more about it.
#[derive(Clone, Default)]
struct Origin {
    units: Vec<TranslationUnit>,
    /// Each unit as compiled, if they were linked.
    objects: Vec<cl_core::Program>,
    cache_folder: Option<PathBuf>,
}

/// What has been found out so far.
#[derive(Default)]
struct Known {
    kernels: HashMap<String, Kernel>,
    declared: HashMap<String, Vec<Option<Declared>>>,
    /// By the unit's index.
    resolved: HashMap<usize, Resolved>,
}

impl Program {
    fn new(context: &Context, built: Built, devices: Vec<Device>, origin: Origin) -> Result<Self> {
        let names = driver::kernel_names(&built.core)?;
        Ok(Self::with_names(context, built, devices, origin, names))
    }

    fn with_names(
        context: &Context,
        built: Built,
        devices: Vec<Device>,
        origin: Origin,
        mut names: Vec<String>,
    ) -> Self {
        names.sort();
        let (probe_names, names) =
            names.into_iter().partition(|name| name.starts_with(probe::KERNEL_PREFIX));
        Self(Arc::new(Shared {
            hold: Arc::new(ProgramHold::new(&context.0.order, built.core.clone())),
            known: Mutex::default(),
            core: built.core,
            core_context: context.as_core().clone(),
            context: context.0.id,
            context_devices: context.devices().to_vec(),
            devices,
            names,
            probe_names,
            likely_names: OnceLock::new(),
            warnings: driver::join_logs(&built.logs),
            logs: built.logs,
            origin,
        }))
    }

    /// The kernel `name`. Asking again calls no driver.
    ///
    /// # Errors
    /// [`Error::UnknownKernel`] if there is none of that name. The message lists those there are.
    #[doc(alias = "clCreateKernel")]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        if let Some(kernel) = self.0.known.lock().kernels.get(name) {
            return Ok(kernel.clone());
        }
        let named = |wanted: &str| self.0.names.iter().find(|known| *known == wanted);
        let Some(own_name) = named(name).or_else(|| named(&as_pocl_renames(name))) else {
            return Err(Error::UnknownKernel {
                name: name.into(),
                available: self.0.names.clone(),
            });
        };
        let _driver_call = DriverCall::begin();
        let kernel = self.adopt(own_name, self.0.core.create_kernel(own_name)?)?;
        crate::exit::stay_ahead_of_compiler();
        Ok(self.0.known.lock().kernels.entry(name.into()).or_insert(kernel).clone())
    }

    /// `core` is this program's kernel `name`.
    fn adopt(&self, name: &str, core: cl_core::Kernel) -> Result<Kernel> {
        let declared = self.declared(name, Some(&core))?;
        let resolved = self.resolve(name, &declared)?;
        let params: Vec<_> =
            declared.into_iter().map(|declared| Param::new(declared, &resolved)).collect();
        let unchecked: Vec<_> = (0..params.len()).filter(|&at| !params[at].is_checked()).collect();
        if !unchecked.is_empty() {
            log::warn!(
                "the types of the arguments {unchecked:?} of the kernel {name} are not checked, \
                 since the driver does not report them and there is no source to ask"
            );
        }
        let Shared { context, context_devices, devices, hold, .. } = &*self.0;
        Kernel::new(
            core,
            (hold.clone(), self.rebuild()),
            name,
            params,
            *context,
            context_devices,
            devices,
        )
    }

    fn may_make_all_kernels(&self) -> bool {
        !self.0.devices[0].quirks().compiler.compiles_each_kernel
    }

    fn declared(
        &self,
        name: &str,
        core: Option<&cl_core::Kernel>,
    ) -> Result<Vec<Option<Declared>>> {
        if let Some(declared) = self.0.known.lock().declared.get(name) {
            return Ok(declared.clone());
        }
        let declared = match core {
            Some(core) => Declared::all(core),
            None => Declared::all(&self.0.core.create_kernel(name)?),
        }?;
        self.0.known.lock().declared.insert(name.into(), declared.clone());
        Ok(declared)
    }

    /// The names of its kernels, sorted.
    pub fn kernel_names(&self) -> &[String] {
        &self.0.names
    }

    /// The devices that it is built for.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// What the compiler said when it was built from source, for all its devices.
    pub fn warnings(&self) -> &str {
        &self.0.warnings
    }

    /// How the build went for `device`; `NONE` for one that it is not built for.
    ///
    /// # Errors
    /// Only if the driver refuses: [`Error::Driver`] or [`Error::OutOfMemory`].
    pub fn status(&self, device: &Device) -> Result<BuildStatus> {
        match self.0.devices.contains(device) {
            true => Ok(self.0.core.build_info(device.as_core(), info::CL_PROGRAM_BUILD_STATUS)?),
            false => Ok(BuildStatus::NONE),
        }
    }

    /// The driver's log for `device`.
    ///
    /// # Errors
    /// [`Error::NotBuilt`] if it is not built for `device`.
    #[doc(alias = "clGetProgramBuildInfo")]
    pub fn log(&self, device: &Device) -> Result<String> {
        Ok(self.0.logs[self.index_of(device)?].clone())
    }

    /// The binary for `device`. PoCL takes seconds to make one.
    ///
    /// # Errors
    /// [`Error::NotBuilt`] if it is not built for `device`, and [`Error::Unsupported`] if the
    /// driver gives no binary.
    pub fn binary(&self, device: &Device) -> Result<Vec<u8>> {
        self.index_of(device)?;
        Ok(self.binaries(std::slice::from_ref(device))?.swap_remove(0))
    }

    /// One binary for each of `devices`.
    fn binaries(&self, devices: &[Device]) -> Result<Vec<Vec<u8>>> {
        let _driver_call = DriverCall::begin();
        // SAFETY: cl-hl builds a program only before it is shared, and so says `as_core`.
        unsafe { driver::binaries(&self.0.core, devices) }
    }

    fn index_of(&self, device: &Device) -> Result<usize> {
        let not_built =
            || Error::NotBuilt { what: "the program".into(), device: device.to_string() };
        self.0.devices.iter().position(|own| own == device).ok_or_else(not_built)
    }

    /// The handle in cl-core, which gives the raw one. It may have more kernels than
    /// [`kernel_names`](Self::kernel_names): empty ones, whose names start with `cl_hl_probe_`.
    ///
    /// # Safety
    /// The program is not built or compiled again through it.
    pub unsafe fn as_core(&self) -> &cl_core::Program {
        &self.0.core
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.0.names).finish()
    }
}
