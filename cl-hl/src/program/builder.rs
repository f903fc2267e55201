//! The recipe for a program.

use super::cache::{self, Entry};
use super::define::macro_value;
use super::unit::{Product, TranslationUnit};
use super::{Object, Origin, Program, driver};
use crate::pool::retry_after_trim;
use crate::process::DriverCall;
use crate::{Context, Device, Error, Feature, Queue, Result, Version, env};
use cl_hl_source::{Define, Embedded, Header, Recipe, Source, quoted};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A standard option of the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildOption {
    /// `-cl-fast-relaxed-math`
    FastRelaxedMath,
    /// `-cl-mad-enable`
    MadEnable,
    /// `-cl-finite-math-only`
    FiniteMathOnly,
    /// `-cl-no-signed-zeros`
    NoSignedZeros,
    /// `-cl-unsafe-math-optimizations`
    UnsafeMathOptimizations,
    /// `-cl-denorms-are-zero`
    DenormsAreZero,
    /// `-cl-single-precision-constant`
    SinglePrecisionConstant,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`
    CorrectlyRoundedDivideSqrt,
    /// `-cl-opt-disable`
    NoOptimization,
    /// `-w`
    NoWarnings,
    /// `-Werror`
    WarningsAsErrors,
}

impl BuildOption {
    fn flag(self) -> &'static str {
        match self {
            Self::FastRelaxedMath => "-cl-fast-relaxed-math",
            Self::MadEnable => "-cl-mad-enable",
            Self::FiniteMathOnly => "-cl-finite-math-only",
            Self::NoSignedZeros => "-cl-no-signed-zeros",
            Self::UnsafeMathOptimizations => "-cl-unsafe-math-optimizations",
            Self::DenormsAreZero => "-cl-denorms-are-zero",
            Self::SinglePrecisionConstant => "-cl-single-precision-constant",
            Self::CorrectlyRoundedDivideSqrt => "-cl-fp32-correctly-rounded-divide-sqrt",
            Self::NoOptimization => "-cl-opt-disable",
            Self::NoWarnings => "-w",
            Self::WarningsAsErrors => "-Werror",
        }
    }
}

/// The recipe for a [`Program`]. It belongs to no context, so it can be kept, cloned and varied.
///
/// Files are read at each build, and the driver's preprocessor decides what is included.
/// `#include "…"` is looked for beside the including file, among the headers from memory, in the
/// include folders, and for text from memory in the working folder. The files may have 64 MiB
/// together.
///
/// ```
/// use cl_hl::{BuildOption, ProgramBuilder};
///
/// # let queue = cl_hl::Queue::new()?;
/// let recipe = ProgramBuilder::new()
///     .header("twice.h", "T twice(T x) { return x + x; }")
///     .source("#include \"twice.h\"\nkernel void run(global T *x) { x[0] = twice(x[0]); }")
///     .option(BuildOption::FastRelaxedMath);
/// let floats = recipe.clone().define("T", "float").build(queue.context())?;
/// let ints = recipe.define("T", "int").build(queue.context())?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ProgramBuilder {
    sources: Vec<Source>,
    headers: Vec<Header>,
    memory_folders: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    defines: Vec<Define>,
    options: Vec<String>,
    devices: Option<Vec<Device>>,
    cache: Option<bool>,
    cache_folder: Option<PathBuf>,
    /// From `kernels!`: a probe that follows the source, so that no further build is needed.
    probe: Arc<str>,
}

/// # Programs and kernels
impl Queue {
    /// Builds `source` for the devices of this queue's context. [`ProgramBuilder`] has the options.
    ///
    /// # Errors
    /// [`Error::Build`], with the log, if the compiler refuses it; otherwise as
    /// [`ProgramBuilder::build`].
    pub fn build(&self, source: &str) -> Result<Program> {
        ProgramBuilder::new().source(source).build(self.context())
    }

    /// Builds the file at `path`. Its `#include "…"` is looked for beside it.
    ///
    /// # Errors
    /// [`Error::Source`] if the file cannot be read; otherwise as [`build`](Self::build).
    pub fn build_file(&self, path: impl AsRef<Path>) -> Result<Program> {
        ProgramBuilder::new().file(path).build(self.context())
    }
}

impl ProgramBuilder {
    /// An empty recipe.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn of_embedded(embedded: &Embedded, probe: Arc<str>) -> Self {
        let Embedded { files: headers, folders: memory_folders, defines, options, .. } =
            embedded.clone();
        let (sources, options) = (embedded.memory_sources().collect(), vec![options]);
        Self { sources, headers, memory_folders, defines, options, probe, ..Self::default() }
    }

    /// Adds source text. Sources are joined in the order given.
    pub fn source(self, text: impl Into<String>) -> Self {
        let name = if self.sources.is_empty() {
            "source".into()
        } else {
            format!("source{}", self.sources.len() + 1)
        };
        self.named_source(name, text)
    }

    /// Like [`source`](Self::source), with a name for the compiler's messages.
    pub fn named_source(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into().into_bytes().into();
        self.sources.push(Source::Memory { name: name.into(), text });
        self
    }

    /// Adds a source file. The compiler gets its bytes as they are.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.sources.push(Source::File(path.as_ref().into()));
        self
    }

    /// Adds a header from memory, as from `include_str!`, that `#include` finds under `name`.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.headers.push(Header { name: name.into(), text: text.into().into_bytes().into() });
        self
    }

    /// Adds a folder to look for includes in.
    pub fn include_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.folders.push(folder.as_ref().into());
        self
    }

    /// Defines the macro `name`, or `name(parameters)`, as the OpenCL C `value`. A later define of
    /// the same name replaces it. Line breaks in `value` count as spaces.
    ///
    /// An `f32`, `f64` or `f16` becomes a constant of exactly its type and value, such as `2.0f`.
    /// Anything else is written as it prints, so an integer works in `#if` and `float##N`.
    pub fn define(mut self, name: impl Into<String>, value: impl Display) -> Self {
        let define = Define { name: name.into(), value: macro_value(value) };
        self.defines.retain(|known| known.identifier() != define.identifier());
        self.defines.push(define);
        self
    }

    /// Defines the macro `name` as a string literal of `text`, whatever that holds.
    pub fn define_str(self, name: impl Into<String>, text: &str) -> Self {
        self.define(name, quoted(text))
    }

    /// Adds a standard option.
    pub fn option(self, option: BuildOption) -> Self {
        self.raw_options(option.flag())
    }

    /// The version of OpenCL C. Without it, drivers compile 1.2.
    pub fn language(self, version: Version) -> Self {
        self.raw_options(format!("-cl-std=CL{}.{}", version.major, version.minor))
    }

    /// Adds options that go to the driver as they are.
    pub fn raw_options(mut self, options: impl Into<String>) -> Self {
        self.options.push(options.into());
        self
    }

    /// Builds only for these of the context's devices.
    pub fn devices(self, devices: &[Device]) -> Self {
        Self { devices: Some(devices.to_vec()), ..self }
    }

    /// Turns the disk cache on or off (`CL_HL_CACHE`). By default binaries are kept for every
    /// driver but PoCL, which takes seconds to give one and has a cache of its own.
    pub fn cache(self, on: bool) -> Self {
        Self { cache: Some(on), ..self }
    }

    /// Moves the disk cache (`CL_HL_CACHE_DIR`).
    pub fn cache_dir(self, folder: impl AsRef<Path>) -> Self {
        Self { cache_folder: Some(folder.as_ref().into()), ..self }
    }

    /// Builds the program. The compiler's warnings go to the `log` crate.
    ///
    /// # Errors
    /// [`Error::Build`], with the log, if the compiler refuses it. [`Error::Source`] if a file
    /// cannot be read. [`Error::Invalid`] for no source, no device, a device outside `context` or a
    /// malformed define; [`Error::Setting`] for a bad `CL_HL_CACHE`.
    #[doc(alias("clBuildProgram", "clCreateProgramWithSource"))]
    pub fn build(&self, context: &Context) -> Result<Program> {
        let _driver_call = DriverCall::begin();
        let devices = self.devices_of(context)?;
        let unit = self.unit(Product::Program)?;
        make_room_for_compiler(context)?;
        let cache_folder = self.cache_folder()?;
        let cache_pays = devices.iter().all(|device| device.quirks().compiler.cache_pays);
        let keeps_binary = self.cache_switch()?.unwrap_or(cache_pays);
        let folder_for_binary = cache_folder.as_deref().filter(|_| keeps_binary);
        let entry =
            Entry::new(folder_for_binary, &format!("binary{}", self.probe), &unit, &devices);
        let origin = Origin { units: vec![unit.clone()], objects: Vec::new(), cache_folder };
        let cached = entry.as_ref().and_then(|it| Program::load(context, &devices, &origin, it));
        let program = match cached {
            Some(program) => program,
            None => {
                let built = unit.make_with_probe(context.as_core(), &devices, &self.probe)?;
                let program = Program::new(context, built, devices, origin)?;
                // If a file has changed meanwhile, the driver may have read either version.
                entry.filter(|_| unit.is_current()).inspect(|entry| program.store(entry));
                program
            }
        };
        driver::report(program.warnings());
        Ok(program)
    }

    /// Compiles without linking, for [`Context::link`].
    ///
    /// # Errors
    /// As [`build`](Self::build), and [`Error::Unsupported`] if a device has no linker.
    #[doc(alias = "clCompileProgram")]
    pub fn compile(&self, context: &Context) -> Result<Object> {
        let _driver_call = DriverCall::begin();
        let devices = self.devices_of(context)?;
        let unit = self.unit(Product::Object)?;
        make_room_for_compiler(context)?;
        devices.iter().try_for_each(|device| device.require(Feature::Linker))?;
        let driver::Built { core, logs } = unit.make_with_probe(context.as_core(), &devices, "")?;
        driver::report(&driver::join_logs(&logs));
        let cache_folder = self.cache_folder()?;
        let origin = Origin { units: vec![unit], objects: vec![core.clone()], cache_folder };
        Ok(Object { core, context: context.0.id, devices, origin })
    }

    /// Whether the cache was turned on or off.
    fn cache_switch(&self) -> Result<Option<bool>> {
        Ok(self.cache.or(env::switch("CL_HL_CACHE")?))
    }

    /// The cache's folder, unless it was turned off.
    fn cache_folder(&self) -> Result<Option<PathBuf>> {
        let is_off = self.cache_switch()? == Some(false);
        Ok(self.cache_folder.clone().or_else(cache::default_folder).filter(|_| !is_off))
    }

    pub(super) fn devices_of(&self, context: &Context) -> Result<Vec<Device>> {
        let Some(chosen) = &self.devices else { return Ok(context.devices().to_vec()) };
        chosen.iter().try_for_each(|device| context.device_index(device).map(drop))?;
        let devices: Vec<_> =
            context.devices().iter().filter(|device| chosen.contains(device)).cloned().collect();
        if devices.is_empty() {
            Err(Error::invalid("a program needs a device"))
        } else {
            Ok(devices)
        }
    }

    pub(super) fn joined_options(&self) -> String {
        self.options.join(" ")
    }

    fn unit(&self, product: Product) -> Result<TranslationUnit> {
        if self.sources.is_empty() {
            return Err(Error::invalid("a program needs a source"));
        }
        let recipe = Recipe {
            sources: self.sources.clone(),
            headers: self.headers.clone(),
            memory_folders: self.memory_folders.clone(),
            folders: self.folders.clone(),
            skips_working_folder: false,
            options: self.joined_options(),
        };
        TranslationUnit::read(recipe, &self.defines, product)
    }
}

/// Fails if the process's limits leave too little memory for a compiler, which would abort or hang.
pub(super) fn make_room_for_compiler(context: &Context) -> Result<()> {
    let each = context.devices().iter().map(|device| device.quirks().compiler_bytes);
    let bytes = each.max().unwrap_or(0);
    retry_after_trim(|| context.0.pool.host_share(bytes).map(drop)).map_err(|error| match error {
        Error::OutOfMemory { reason, .. } => {
            Error::out_of_memory(format_args!("no room to build a program: {reason}"))
        }
        other => other,
    })
}
