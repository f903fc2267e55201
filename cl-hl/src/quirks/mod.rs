//! Everything that is decided differently from one driver to the next.

mod clues;
pub mod compiler;
mod launch;

pub use clues::{Clues, DeviceKind, is_behind_wine};

use compiler::CompilerQuirks;
use launch::LaunchQuirks;

#[derive(Clone, Copy, Debug)]
pub struct Quirks {
    pub kind: DeviceKind,
    pub compiler: CompilerQuirks,
    pub launch: LaunchQuirks,
    /// A name that users know the platform by, and that its own name lacks.
    pub nickname: &'static str,
    /// Transfers cross a bus, and are fastest from pinned memory.
    pub behind_bus: bool,
    /// It pins the memory that a buffer is made over, which for huge pages takes a fraction of the
    /// time of pinning its own.
    pub pins_given_memory: bool,
    /// The driver's own waits burn a core.
    pub spins: bool,
    /// It is on another machine. If that goes away, commands in flight never end, and the driver's
    /// own waits with them.
    pub is_remote: bool,
    /// `clFinish` waits only for commands that were not flushed before.
    pub finish_skips_flushed: bool,
    /// It ends a small command sooner than a thread can go to sleep and wake up.
    pub answers_quickly: bool,
    /// `clFinish` keeps other threads from enqueueing, and asking for the status of a running
    /// command waits for its end. A marker and `clWaitForEvents` do neither.
    pub locks_running_commands: bool,
    /// Threads that block in it on out-of-order queues run each other's waits, and can deadlock.
    pub tangles_unordered_waits: bool,
    /// The longest chain of commands that may each wait for the one before. Rusticl's events keep
    /// their wait lists for ever, and free them by recursion.
    pub max_chain: u32,
    /// Commands between two checkpoints of a queue, and the checkpoints that may be unfinished.
    /// NVIDIA's enqueue spins once 1,024 commands are in flight, so we wait before it does.
    pub commands_per_checkpoint: u64,
    pub max_checkpoints: usize,
    /// Its memory objects count against the process's limits.
    pub uses_host_memory: bool,
    /// It aborts if memory is lacking at an object's first use. With `ALLOC_HOST_PTR` it takes the
    /// memory when the object is made, and returns an error.
    pub needs_host_flag: bool,
    /// Memory is taken at a buffer's first use, and only then found to be lacking.
    pub allocates_late: bool,
    /// It lets go of a command's memory some time after the command has ended, but before it runs
    /// one that is queued later.
    pub frees_late: bool,
    /// Releasing memory or a program waits for every kernel that is running in the context.
    pub releases_wait: bool,
    /// The stated limit on an allocation is below the real one.
    pub understates_allocations: bool,
    /// It frees a sub-buffer on one thread while another walks the list of them, and crashes.
    pub races_on_sub_buffers: bool,
    /// It crashes if a command fails while another that it waits for is still running.
    pub crashes_on_early_failure: bool,
    /// It runs commands inside the enqueue call, and deadlocks on one that has to wait. It can also
    /// abort if a larger launch of a running kernel starts, so launches take turns.
    pub cannot_defer: bool,
    /// It copies between a 1D image array and a buffer, as the specification says.
    pub copies_1d_arrays_to_buffers: bool,
    /// A fill must end below this many bytes into its buffer. NVIDIA counts a fill's offset and
    /// size in 32 bits, and beyond that fills the wrong place, or hangs.
    pub fill_reach: usize,
    /// The most bytes that one command should fill. Intel's CPU runtime first builds them in memory
    /// of its own, which is slow, and aborts the process if there is none.
    pub longest_fill: usize,
    /// The memory that a small build takes. PoCL 7 loads a large library of built-in functions.
    pub compiler_bytes: usize,
    /// A fill without an event can be lost.
    pub fill_needs_event: bool,
    /// A fill with one byte is a `memset`, which no wider pattern beats.
    pub sets_bytes_quickly: bool,
    /// The widest fill pattern that is still faster than a narrower one, in bytes.
    pub fill_width: usize,
    /// Commands run in this process, so they must end before the process tears the driver down.
    #[cfg_attr(windows, expect(dead_code, reason = "Windows stops the driver's threads first"))]
    pub runs_in_process: bool,
}

impl Quirks {
    pub fn of(clues: &Clues<'_>) -> Self {
        let (kind, pocl, nvidia) = (clues.kind(), clues.is_pocl(), clues.is_nvidia());
        let pocl_release = clues.pocl_release();
        let is_remote = clues.is_remote();
        let is_intel_cpu = clues.is_intel() && kind == DeviceKind::Cpu;
        let runs_in_process = matches!(kind, DeviceKind::Cpu | DeviceKind::Software);
        Self {
            kind,
            compiler: CompilerQuirks::of(clues),
            launch: LaunchQuirks::of(clues),
            nickname: if pocl { "pocl" } else { "" },
            behind_bus: kind == DeviceKind::DiscreteGpu,
            pins_given_memory: cfg!(target_os = "linux") && (nvidia || (pocl && !is_remote)),
            spins: nvidia || (clues.is_intel() && kind == DeviceKind::IntegratedGpu),
            fill_needs_event: clues.is_apple(),
            finish_skips_flushed: clues.is_rusticl(),
            is_remote,
            answers_quickly: pocl && kind == DeviceKind::Cpu && clues.unified_memory,
            locks_running_commands: clues.is_rusticl(),
            tangles_unordered_waits: is_intel_cpu,
            max_chain: if clues.is_rusticl() { 256 } else { u32::MAX },
            commands_per_checkpoint: if nvidia { 480 } else { 1024 },
            max_checkpoints: if nvidia { 2 } else { 8 },
            uses_host_memory: !is_remote && (runs_in_process || kind == DeviceKind::IntegratedGpu),
            needs_host_flag: pocl && runs_in_process && !is_remote,
            allocates_late: nvidia,
            frees_late: clues.is_rusticl(),
            releases_wait: nvidia,
            understates_allocations: nvidia,
            races_on_sub_buffers: pocl_release >= Some(7),
            crashes_on_early_failure: pocl,
            cannot_defer: pocl && clues.name.starts_with("basic"),
            copies_1d_arrays_to_buffers: !nvidia,
            sets_bytes_quickly: pocl,
            fill_reach: if nvidia { 1 << 31 } else { usize::MAX },
            longest_fill: if is_intel_cpu { 1 << 20 } else { usize::MAX },
            compiler_bytes: if pocl_release >= Some(7) { 288 << 20 } else { 96 << 20 },
            fill_width: if nvidia { 16 } else { 128 },
            runs_in_process,
        }
    }
}
