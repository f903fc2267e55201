// What every algorithm starts with. GROUP, the size of a work-group, is a power of two.
//
// The kernels take no null pointer and cast none, which drivers on Vulkan cannot do. Outside CPUs,
// a work-item's loops have fewer than 65,535 rounds in all, as llvmpipe ends them there.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))

// The work-group before this one, or 0 for the first. llvmpipe makes a load whose address is the same
// for all work-items even in a branch that none takes, so such an address must always be valid.
#define GROUP_BEFORE (max((ulong)get_group_id(0), 1ul) - 1)

// On a CPU a work-group is one work-item, which needs no barrier, and loops that are left to the
// vectoriser. Elsewhere loops are unrolled, so that private arrays stay in registers.
#if GROUP == 1
#define LOCAL_ID 0u
#define SYNC()
#define UNROLL
#else
#define LOCAL_ID ((uint)get_local_id(0))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL _Pragma("unroll")
#endif
