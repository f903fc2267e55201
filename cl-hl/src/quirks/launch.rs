//! How drivers differ in the launches that they can run.

use super::{Clues, DeviceKind};

#[derive(Clone, Copy, Debug)]
pub struct LaunchQuirks {
    /// The stated limit on a kernel's work-group is below the real one.
    pub understates_work_groups: bool,
    /// It states twice the local memory that a kernel declares.
    pub doubles_local_memory: bool,
    /// The most work-items along one axis. Rusticl aborts on a size that does not fit 32 bits.
    pub max_global_size: usize,
    /// What a global offset stays below. NVIDIA keeps it in an `int`, so a larger one turns negative.
    pub offset_limit: usize,
    /// What `get_global_id` stays below. Intel's compiler for CPUs takes ids to fit an `int`, and
    /// skips work-items whose ids do not.
    pub id_limit: usize,
    /// The most work-items in a work-group whose size is left open, if the driver's own choice can
    /// be too large. PoCL keeps the private memory of a whole work-group on one thread's stack, and
    /// does not tell how much that is.
    pub max_open_work_group: Option<usize>,
    /// It knows a sampler by the name `sampler_t`, and crashes on one that has a typedef's name.
    pub needs_sampler_by_name: bool,
    /// A kernel that declares local variables works when another calls it. The specification leaves
    /// that open.
    pub calls_kernels_with_local_variables: bool,
    /// It may state no local memory for a kernel that declares some.
    pub hides_local_variables: bool,
}

impl LaunchQuirks {
    pub fn of(clues: &Clues<'_>) -> Self {
        let is_cpu = clues.kind() == DeviceKind::Cpu;
        let is_rusticl_22 = clues.is_rusticl() && clues.driver_version.starts_with("22.");
        Self {
            understates_work_groups: clues.is_nvidia() || is_rusticl_22,
            doubles_local_memory: is_rusticl_22,
            max_global_size: if clues.is_rusticl() { u32::MAX as usize } else { usize::MAX },
            offset_limit: if clues.is_nvidia() { 1 << 31 } else { usize::MAX },
            id_limit: if clues.is_intel() && is_cpu { 1 << 31 } else { usize::MAX },
            max_open_work_group: (clues.is_pocl() && is_cpu).then_some(256),
            calls_kernels_with_local_variables: clues.is_nvidia(),
            hides_local_variables: clues
                .pocl_release()
                .is_some_and(|release| (4..7).contains(&release)),
            needs_sampler_by_name: clues.is_pocl(),
        }
    }
}
