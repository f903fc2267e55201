//! Everything that is decided differently from one driver to the next.

use crate::DeviceKind;
use cl_core::DeviceType;

const NVIDIA: u32 = 0x10DE;

/// Parts of the names of devices that only imitate a GPU.
const SOFTWARE: [&str; 5] = ["llvmpipe", "softpipe", "swiftshader", "basic render", "oclgrind"];

/// What the decisions are made from.
pub struct Clues<'a> {
    pub platform: &'a str,
    /// The platform's version, in its own words.
    pub version: &'a str,
    pub name: &'a str,
    pub device_version: &'a str,
    pub vendor_id: u32,
    pub kinds: DeviceType,
    pub unified_memory: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub kind: DeviceKind,
    /// A name that users know the platform by, and that its own name lacks.
    pub nickname: &'static str,
    /// Transfers cross a bus, and are fastest from pinned memory.
    pub behind_bus: bool,
    /// The driver's own waits burn a core.
    pub spins: bool,
    /// It is on another machine. If that goes away, commands in flight never end, and the driver's
    /// own waits with them.
    pub is_remote: bool,
    /// `clFinish` waits only for commands that were not flushed before.
    pub finish_skips_flushed: bool,
    /// It ends a small command sooner than a thread can go to sleep and wake up.
    pub answers_quickly: bool,
    /// Commands between two checkpoints of a queue, and the checkpoints that may be unfinished.
    /// NVIDIA's enqueue spins once 1,024 commands are in flight, so we wait before it does.
    pub window: (u32, usize),
    /// Memory is taken at a buffer's first use, and only then found to be lacking.
    pub allocates_late: bool,
    /// The stated limits on an allocation and on a kernel's work-group are below the real ones.
    pub understates_limits: bool,
    /// Asking for a binary costs less than it saves. PoCL compiles every kernel for it.
    pub cache_pays: bool,
    /// A link drops the kernels' signatures unless it is asked for them, which other drivers refuse.
    pub links_without_signatures: bool,
    /// It frees a sub-buffer on one thread while another walks the list of them, and crashes.
    pub races_on_sub_buffers: bool,
    /// It runs commands inside the enqueue call, and deadlocks on one that has to wait.
    pub cannot_defer: bool,
    /// What its compiler's messages call the source, if they ignore `#line`.
    pub source_name: Option<&'static str>,
    /// Asked for signatures, it writes PTX that it cannot read for a kernel without parameters.
    pub chokes_on_no_parameters: bool,
    /// It copies between a 1D image array and a buffer, as the specification says.
    pub copies_1d_arrays_to_buffers: bool,
    /// A fill must end below this many bytes into its buffer. NVIDIA counts a fill's offset and
    /// size in 32 bits, and beyond that fills the wrong place, or hangs.
    pub fill_reach: usize,
    /// A fill with one byte is a `memset`, which no wider pattern beats.
    pub sets_bytes_quickly: bool,
    /// Making a kernel compiles it, so none is made that the user has not asked for. Its binaries
    /// keep their signatures.
    pub compiles_each_kernel: bool,
    /// The widest fill pattern that is still faster than a narrower one, in bytes.
    pub fill_width: usize,
    /// Commands run in this process, so they must end before the process tears the driver down.
    pub runs_in_process: bool,
}

/// What NVIDIA's compiler says of every kernel.
pub const LOG_NOISE: &str = "is a kernel, so overriding noinline attribute";

/// The PTX of a build that failed for [`Traits::chokes_on_no_parameters`], without the signatures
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

/// Variables through which drivers take build options, by how their names start.
pub const BUILD_VARIABLES: [&str; 8] =
    ["POCL_", "AMD_OCL_", "CL_CONFIG_", "IGC_", "RUSTICL_", "OCLGRIND_", "CLOVER_", "CLVK_"];

impl Traits {
    pub fn of(clues: &Clues<'_>) -> Self {
        let name = clues.name.to_lowercase();
        let kind = match clues.kinds {
            _ if SOFTWARE.iter().any(|part| name.contains(part)) => DeviceKind::Software,
            kinds if kinds.contains(DeviceType::CPU) => DeviceKind::Cpu,
            kinds if !kinds.contains(DeviceType::GPU) => DeviceKind::Accelerator,
            _ if clues.unified_memory => DeviceKind::IntegratedGpu,
            _ => DeviceKind::DiscreteGpu,
        };
        let pocl = clues.platform == "Portable Computing Language";
        let nvidia = clues.vendor_id == NVIDIA && clues.platform.contains("NVIDIA");
        let pocl_release = clues
            .version
            .split_once("PoCL ")
            .and_then(|(_, release)| release.split('.').next()?.parse::<u32>().ok());
        Self {
            kind,
            nickname: if pocl { "pocl" } else { "" },
            behind_bus: kind == DeviceKind::DiscreteGpu,
            spins: nvidia,
            finish_skips_flushed: clues.platform == "rusticl",
            is_remote: pocl && clues.device_version.contains("pocl-remote"),
            answers_quickly: pocl && kind == DeviceKind::Cpu && clues.unified_memory,
            compiles_each_kernel: clues.platform == "rusticl",
            window: if nvidia { (480, 2) } else { (1024, 8) },
            allocates_late: nvidia,
            understates_limits: nvidia,
            cache_pays: !pocl,
            links_without_signatures: pocl,
            races_on_sub_buffers: pocl_release >= Some(7),
            cannot_defer: pocl && name.starts_with("basic"),
            source_name: if nvidia {
                Some("<kernel>")
            } else {
                name.contains("oclgrind").then_some("input.cl")
            },
            chokes_on_no_parameters: nvidia,
            copies_1d_arrays_to_buffers: !nvidia,
            sets_bytes_quickly: pocl,
            fill_reach: if nvidia { 1 << 31 } else { usize::MAX },
            fill_width: if nvidia { 16 } else { 128 },
            runs_in_process: matches!(kind, DeviceKind::Cpu | DeviceKind::Software),
        }
    }
}
