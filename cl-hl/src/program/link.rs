//! Separate compiling and linking.

use super::driver::{self, Built};
use super::unit::TranslationUnit;
use super::{Origin, Program};
use crate::context::ContextId;
use crate::process::DriverCall;
use crate::{Context, Device, Error, Result};
use std::fmt;

/// Compiled code that is not yet linked, from [`ProgramBuilder::compile`](crate::ProgramBuilder::compile).
///
/// ```
/// use cl_hl::ProgramBuilder;
///
/// # let queue = cl_hl::Queue::new()?;
/// let context = queue.context();
/// let math = ProgramBuilder::new().source("int answer(void) { return 42; }").compile(context)?;
/// let main = ProgramBuilder::new().source("int answer(void); kernel void run(global int *x) { *x = answer(); }");
/// let program = context.link(&[&math, &main.compile(context)?])?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone)]
pub struct Object {
    pub(super) core: cl_core::Program,
    pub(super) context: ContextId,
    pub(super) devices: Vec<Device>,
    pub(super) origin: Origin,
}

impl Context {
    /// Links objects and libraries into a program, for the devices that they all share.
    ///
    /// # Errors
    /// [`Error::Build`] if the linker refuses them, [`Error::OtherContext`] if one is of another
    /// context, and [`Error::Invalid`] if there is none, or they share no device.
    #[doc(alias = "clLinkProgram")]
    pub fn link(&self, objects: &[&Object]) -> Result<Program> {
        self.link_with(objects, "")
    }

    /// Like [`link`](Self::link), with options that go to the driver as they are.
    ///
    /// # Errors
    /// As [`link`](Self::link).
    pub fn link_with(&self, objects: &[&Object], options: &str) -> Result<Program> {
        let Object { core, devices, origin, .. } = self.join(objects, options)?;
        let program = Program::new(self, Built::with_logs(core, &devices)?, devices, origin)?;
        driver::report(program.warnings());
        Ok(program)
    }

    /// Links objects into a library, to link with again.
    ///
    /// # Errors
    /// As [`link`](Self::link).
    pub fn link_library(&self, objects: &[&Object]) -> Result<Object> {
        self.join(objects, "-create-library")
    }

    fn join(&self, objects: &[&Object], options: &str) -> Result<Object> {
        let _driver_call = DriverCall::begin();
        objects
            .iter()
            .try_for_each(|object| self.check_owns(object.context, "the compiled object"))?;
        let devices: Vec<_> = self
            .devices()
            .iter()
            .filter(|device| objects.iter().all(|object| object.devices.contains(device)))
            .cloned()
            .collect();
        if objects.is_empty() || devices.is_empty() {
            return Err(Error::invalid(
                "linking needs objects that are compiled for a common device",
            ));
        }
        let inputs: Vec<_> = objects.iter().map(|object| object.core.clone()).collect();
        let origins = || objects.iter().map(|object| &object.origin);
        let origin = Origin {
            units: origins().flat_map(|origin| origin.units.clone()).collect(),
            objects: origins().flat_map(|origin| origin.objects.clone()).collect(),
            cache_folder: origins()
                .map(|origin| origin.cache_folder.clone())
                .reduce(Option::and)
                .flatten(),
        };
        let link = |inputs: &[_]| driver::link(self.as_core(), &devices, options, inputs);
        let core = match link(&inputs) {
            // Compiled objects are no text that could be mended, so their signatures are given up.
            Err(Error::Build { .. }) if devices[0].quirks().compiler.chokes_on_no_parameters => {
                let compile_again = |unit: &TranslationUnit| {
                    Ok(unit.without_signatures().make_again(self.as_core(), &devices, "")?.core)
                };
                link(&origin.units.iter().map(compile_again).collect::<Result<Vec<_>>>()?)?
            }
            outcome => outcome?,
        };
        Ok(Object { core, context: self.0.id, devices, origin })
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Object").field(&self.devices).finish()
    }
}
