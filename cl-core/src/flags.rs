//! OpenCL's bit fields. Bits that the specification does not name, such as a vendor's, are kept.

use crate::info::{Info, Plain, Query};
use cl_sys::*;

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident($raw:ty) { $($flag:ident = $value:ident,)* })*) => {$(
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
            pub struct $name: $raw {
                $(#[doc = concat!("`", stringify!($value), "`")] const $flag = $value;)*
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                if self.is_empty() { f.write_str("(none)") } else { bitflags::parser::to_writer(self, f) }
            }
        }

        impl Plain for $name {}
        impl Info for $name {
            fn read(query: &Query<'_>) -> crate::Result<Self> {
                query.wide().map(Self::from_bits_retain)
            }
        }
    )*};
}

flags! {
    /// Kinds of device.
    DeviceType(cl_device_type) {
        DEFAULT = CL_DEVICE_TYPE_DEFAULT,
        CPU = CL_DEVICE_TYPE_CPU,
        GPU = CL_DEVICE_TYPE_GPU,
        ACCELERATOR = CL_DEVICE_TYPE_ACCELERATOR,
        CUSTOM = CL_DEVICE_TYPE_CUSTOM,
        ALL = CL_DEVICE_TYPE_ALL,
    }
    /// What a device's floating-point arithmetic offers.
    FpConfig(cl_device_fp_config) {
        DENORM = CL_FP_DENORM,
        INF_NAN = CL_FP_INF_NAN,
        ROUND_TO_NEAREST = CL_FP_ROUND_TO_NEAREST,
        ROUND_TO_ZERO = CL_FP_ROUND_TO_ZERO,
        ROUND_TO_INF = CL_FP_ROUND_TO_INF,
        FMA = CL_FP_FMA,
        SOFT_FLOAT = CL_FP_SOFT_FLOAT,
        CORRECTLY_ROUNDED_DIVIDE_SQRT = CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
    }
    /// The kinds of kernel that a device runs.
    ExecCapabilities(cl_device_exec_capabilities) {
        KERNEL = CL_EXEC_KERNEL,
        NATIVE_KERNEL = CL_EXEC_NATIVE_KERNEL,
    }
    /// How a queue runs its commands.
    QueueProperties(cl_command_queue_properties) {
        OUT_OF_ORDER_EXEC_MODE_ENABLE = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        PROFILING_ENABLE = CL_QUEUE_PROFILING_ENABLE,
        ON_DEVICE = CL_QUEUE_ON_DEVICE,
        ON_DEVICE_DEFAULT = CL_QUEUE_ON_DEVICE_DEFAULT,
    }
    /// Levels of memory along which a device can be split.
    AffinityDomain(cl_device_affinity_domain) {
        NUMA = CL_DEVICE_AFFINITY_DOMAIN_NUMA,
        L4_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE,
        L3_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
        L2_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE,
        L1_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE,
        NEXT_PARTITIONABLE = CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE,
    }
    /// A device's kinds of shared virtual memory.
    SvmCapabilities(cl_device_svm_capabilities) {
        COARSE_GRAIN_BUFFER = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        FINE_GRAIN_BUFFER = CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        FINE_GRAIN_SYSTEM = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
        ATOMICS = CL_DEVICE_SVM_ATOMICS,
    }
    /// Who may access a memory object or shared virtual memory, and where it lives.
    MemFlags(cl_mem_flags) {
        READ_WRITE = CL_MEM_READ_WRITE,
        WRITE_ONLY = CL_MEM_WRITE_ONLY,
        READ_ONLY = CL_MEM_READ_ONLY,
        USE_HOST_PTR = CL_MEM_USE_HOST_PTR,
        ALLOC_HOST_PTR = CL_MEM_ALLOC_HOST_PTR,
        COPY_HOST_PTR = CL_MEM_COPY_HOST_PTR,
        HOST_WRITE_ONLY = CL_MEM_HOST_WRITE_ONLY,
        HOST_READ_ONLY = CL_MEM_HOST_READ_ONLY,
        HOST_NO_ACCESS = CL_MEM_HOST_NO_ACCESS,
        SVM_FINE_GRAIN_BUFFER = CL_MEM_SVM_FINE_GRAIN_BUFFER,
        SVM_ATOMICS = CL_MEM_SVM_ATOMICS,
        KERNEL_READ_AND_WRITE = CL_MEM_KERNEL_READ_AND_WRITE,
    }
    /// How memory is migrated.
    MigrationFlags(cl_mem_migration_flags) {
        HOST = CL_MIGRATE_MEM_OBJECT_HOST,
        CONTENT_UNDEFINED = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
    }
    /// What the host does with mapped memory.
    MapFlags(cl_map_flags) {
        READ = CL_MAP_READ,
        WRITE = CL_MAP_WRITE,
        WRITE_INVALIDATE_REGION = CL_MAP_WRITE_INVALIDATE_REGION,
    }
    /// The qualifiers of a kernel's parameter.
    TypeQualifier(cl_kernel_arg_type_qualifier) {
        CONST = CL_KERNEL_ARG_TYPE_CONST,
        RESTRICT = CL_KERNEL_ARG_TYPE_RESTRICT,
        VOLATILE = CL_KERNEL_ARG_TYPE_VOLATILE,
        PIPE = CL_KERNEL_ARG_TYPE_PIPE,
    }
    /// The memory orders and scopes that a device has.
    AtomicCapabilities(cl_device_atomic_capabilities) {
        ORDER_RELAXED = CL_DEVICE_ATOMIC_ORDER_RELAXED,
        ORDER_ACQ_REL = CL_DEVICE_ATOMIC_ORDER_ACQ_REL,
        ORDER_SEQ_CST = CL_DEVICE_ATOMIC_ORDER_SEQ_CST,
        SCOPE_WORK_ITEM = CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
        SCOPE_WORK_GROUP = CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
        SCOPE_DEVICE = CL_DEVICE_ATOMIC_SCOPE_DEVICE,
        SCOPE_ALL_DEVICES = CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
    }
    /// What a device offers for queues on the device.
    DeviceEnqueueCapabilities(cl_device_device_enqueue_capabilities) {
        SUPPORTED = CL_DEVICE_QUEUE_SUPPORTED,
        REPLACEABLE_DEFAULT = CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT,
    }
}
