//! How drivers differ in building programs.

use super::{Clues, is_behind_wine};
use std::ffi::OsString;

#[derive(Clone, Copy, Debug)]
pub struct CompilerQuirks {
    /// Asking for a binary costs less than it saves. PoCL compiles every kernel for it.
    pub cache_pays: bool,
    /// A link drops the kernels' signatures unless it is asked for them, which other drivers refuse.
    pub links_without_signatures: bool,
    /// What its compiler's messages call the source, if they ignore `#line`.
    pub source_name: Option<&'static str>,
    /// Asked for signatures, it writes PTX that it cannot read for a kernel without parameters.
    pub chokes_on_no_parameters: bool,
    /// Making a kernel compiles it, so none is made that the user has not asked for. Its binaries
    /// keep their signatures.
    pub compiles_each_kernel: bool,
    /// Its compiler can open this process's files by their paths. One on another machine cannot,
    /// nor one of Linux behind Wine.
    pub opens_our_files: bool,
    /// A thread of ours may build beside the program's own calls. Oclgrind crashes on threads.
    pub builds_in_background: bool,
}

impl CompilerQuirks {
    pub fn of(clues: &Clues<'_>) -> Self {
        Self {
            opens_our_files: !clues.is_remote() && !is_behind_wine(),
            builds_in_background: !clues.is_oclgrind(),
            cache_pays: !clues.is_pocl(),
            links_without_signatures: clues.is_pocl(),
            source_name: match () {
                () if clues.is_nvidia() => Some("<kernel>"),
                () if clues.is_oclgrind() => Some("input.cl"),
                () => None,
            },
            chokes_on_no_parameters: clues.is_nvidia(),
            compiles_each_kernel: clues.is_rusticl(),
        }
    }
}

/// What PoCL's macros make of a kernel's or a parameter's `name` that a built-in function has too.
pub fn as_pocl_renames(name: &str) -> String {
    format!("_cl_{name}")
}

/// Whether compilers write this `line` of a log for faultless sources too.
pub fn is_routine_remark(line: &str) -> bool {
    const NVIDIA: &str = "is a kernel, so overriding noinline attribute";
    const INTEL_STEPS: [&str; 3] = ["Compilation", "Linking", "Device build"];
    const INTEL_STARTS: [&str; 3] =
        ["Options used by backend compiler:", "remark: <unknown>:", "Reload Program Binary Object"];
    let step = line.strip_suffix(" started").or_else(|| line.strip_suffix(" done"));
    line.contains(NVIDIA)
        || step.is_some_and(|step| INTEL_STEPS.contains(&step))
        || INTEL_STARTS.iter().any(|start| line.starts_with(start))
        || (line.starts_with("Kernel ") && line.contains(" vectorized"))
        || line == "Done."
}

/// The PTX of a build that failed for [`CompilerQuirks::chokes_on_no_parameters`], without the signatures
/// of such kernels; `None` if it has none.
pub fn mend_ptx(binary: &[u8]) -> Option<Vec<u8>> {
    let text = std::str::from_utf8(binary).ok()?;
    // A list with no entry after its name, or the node that gathers those lists.
    let is_empty = |node: &str| {
        let body =
            node.strip_prefix(".metadata ").and_then(|node| node.split_once("\"cl_kernel_arg_"));
        body.is_some_and(|(_, body)| {
            !body.contains(',') || (body.starts_with("info") && body.contains(".b32 0,"))
        })
    };
    let mended: String = text.split_inclusive("\n\n").filter(|node| !is_empty(node)).collect();
    (mended != text).then(|| mended.into())
}

/// Whether every driver reads the folder `path` back from an option. PoCL 3.1 knows no quotes, and
/// splits at each space; drivers for Windows, where spaces are everywhere, all know them.
pub fn fits_in_option(path: &str) -> bool {
    let others = if cfg!(windows) { "/._-+~: ()" } else { "/._-+" };
    path.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

/// The option for an include folder whose `path` [fits](fits_in_option), after a space.
pub fn option_for_folder(path: &str) -> String {
    if path.contains(' ') { format!(" -I \"{path}\"") } else { format!(" -I {path}") }
}

/// How the names start of the variables that change what drivers' compilers make.
const BUILD_VARIABLES: [&str; 20] = [
    "POCL_",
    "OCLGRIND_",
    "CLVK_",
    // Intel's CPU runtime.
    "CL_CONFIG_",
    "OPENCL_PROGRAM_",
    // Intel's GPU runtime, and its compiler.
    "IGC_",
    "NEO",
    "InjectApiBuildOptions",
    "InjectInternalBuildOptions",
    "OverrideDefaultFP64Settings",
    // AMD's runtime, and its compiler.
    "AMD_OCL_",
    "AMD_COMGR_",
    "GPU_ENABLE_WAVE32_MODE",
    "GPU_ENABLE_WGP_MODE",
    // Mesa.
    "RUSTICL_",
    "CLOVER_",
    "CLC_DEBUG",
    // Clang, within any driver.
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
];

/// Those of the variables that are set, sorted, with their values.
pub fn build_variables() -> Vec<(OsString, OsString)> {
    let affects_builds = |name: &OsString| {
        BUILD_VARIABLES.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let mut variables: Vec<_> =
        std::env::vars_os().filter(|(name, _)| affects_builds(name)).collect();
    variables.sort();
    variables
}

/// The options that drivers add to a build from those variables, each after a space.
pub fn options_in_environment() -> String {
    let mut options = String::new();
    for (name, value) in build_variables() {
        let name = name.to_string_lossy().to_uppercase();
        if name.contains("OPTIONS") || name.ends_with("FLAGS") {
            options += &format!(" {}", value.to_string_lossy());
        }
    }
    options
}
