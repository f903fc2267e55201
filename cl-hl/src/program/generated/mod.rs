//! The files that `kernels!` has embedded, and the check of what it read against the driver.
//!
//! The files are read again here, by the same code and with no disk, so this sees exactly the
//! declarations that the Rust types were made from.

mod check;
mod driver_macros;
mod remedy;

use super::unit::source_error;
use super::{Program, ProgramBuilder};
use crate::process::DriverCall;
use crate::{Context, Error, Kernel, Result};
use check::{Check, Difference};
use cl_hl_source::{Define, Embedded, Extent, Header, Interface};
use std::sync::OnceLock;

/// What one call of `kernels!` has embedded.
#[derive(Debug)]
pub struct KernelFiles {
    sources: &'static [&'static str],
    files: &'static [(&'static str, &'static [u8])],
    folders: &'static [&'static str],
    defines: &'static [(&'static str, &'static str)],
    options: &'static str,
    read: OnceLock<(Embedded, Result<Interface>)>,
    /// By the [`Extent`].
    checks: [OnceLock<Check>; 2],
}

impl KernelFiles {
    /// The arguments are the fields of [`Embedded`].
    pub const fn new(
        sources: &'static [&'static str],
        files: &'static [(&'static str, &'static [u8])],
        folders: &'static [&'static str],
        defines: &'static [(&'static str, &'static str)],
        options: &'static str,
    ) -> Self {
        let checks = [OnceLock::new(), OnceLock::new()];
        Self { sources, files, folders, defines, options, read: OnceLock::new(), checks }
    }

    fn read(&self) -> &(Embedded, Result<Interface>) {
        self.read.get_or_init(|| {
            let header =
                |&(name, text): &(&str, &[u8])| Header { name: name.into(), text: text.into() };
            let define =
                |&(name, value): &(&str, &str)| Define { name: name.into(), value: value.into() };
            let embedded = Embedded {
                sources: self.sources.iter().map(|name| name.to_string()).collect(),
                files: self.files.iter().map(header).collect(),
                folders: self.folders.iter().map(Into::into).collect(),
                defines: self.defines.iter().map(define).collect(),
                options: self.options.into(),
            };
            let interface = embedded.tree().and_then(|tree| tree.interface());
            (embedded, interface.map_err(source_error))
        })
    }

    fn interface(&self) -> Result<&Interface> {
        self.read().1.as_ref().map_err(Error::clone)
    }

    fn check(&self, extent: Extent) -> &Check {
        let new = || self.interface().map(|it| Check::new(it, extent)).unwrap_or_default();
        self.checks[extent as usize].get_or_init(new)
    }

    fn builder_for(&self, extent: Extent) -> ProgramBuilder {
        ProgramBuilder::of_embedded(&self.read().0, self.check(extent).first_probe.clone())
    }

    /// The recipe for the files.
    pub fn builder(&self) -> ProgramBuilder {
        self.builder_for(Extent::Signatures)
    }

    /// Builds the files, and fails unless every declaration is as it was read.
    ///
    /// # Errors
    /// As [`ProgramBuilder::build`], and [`Error::Declaration`] for the first difference.
    pub fn build(&self, context: &Context) -> Result<Program> {
        let program = self.builder_for(Extent::Everything).build(context)?;
        self.compare(&program, Extent::Everything).map(|()| program)
    }

    /// Fails unless the kernels of `program`, and the types in their signatures, are as they were read.
    ///
    /// # Errors
    /// [`Error::Declaration`] for the first difference.
    pub fn verify(&self, program: &Program) -> Result<()> {
        self.compare(program, Extent::Signatures)
    }

    /// The kernels of `program`, in the order of the source.
    ///
    /// # Errors
    /// [`Error::UnknownKernel`] if `program` lacks one.
    ///
    /// # Safety
    /// `K` is a `repr(C)` struct whose fields are all of the type `Kernel<_>`.
    pub unsafe fn kernels<K>(&self, program: &Program) -> Result<K> {
        let mut kernels = self.all_kernels(program)?;
        assert_eq!(size_of::<K>(), size_of_val(&kernels[..]));
        // SAFETY: a `Kernel` is transparent over the same pointer whatever its signature, so `K` is
        // laid out as this slice. The vector no longer owns what is read from it.
        unsafe {
            kernels.set_len(0);
            Ok(kernels.as_ptr().cast::<K>().read())
        }
    }

    fn all_kernels(&self, program: &Program) -> Result<Vec<Kernel>> {
        self.interface()?.kernels.iter().map(|kernel| program.kernel(&kernel.name)).collect()
    }

    fn compare(&self, program: &Program, extent: Extent) -> Result<()> {
        let _driver_call = DriverCall::begin();
        let (embedded, interface) = (&self.read().0, self.interface()?);
        let Some(difference) = self.check(extent).first_difference(embedded, interface, program)?
        else {
            return Ok(());
        };
        let Difference { place, claim, on_device, unit } = difference;
        let unit = unit.map(|index| &program.0.origin.units[index]);
        let mut remedy = remedy::find(embedded, interface, program, unit);
        if extent == Extent::Everything && self.verify(program).is_ok() {
            remedy += ". No signature needs that, so `builder()` and `from_program` work as it is";
        }
        let difference = format!("{place}: `kernels!` read that {claim}, but {on_device}");
        Err(Error::Declaration { difference, remedy })
    }
}
