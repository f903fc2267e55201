// Added to a program's source to ask the compiler about its types.

// Each enum is compatible with its integer type, but not with another enum.
enum cl_hl_unsigned { CL_HL_UNSIGNED };
enum cl_hl_signed { CL_HL_SIGNED = -1 };

#define CL_HL_IS(T, U) __builtin_types_compatible_p(T, U)
#define CL_HL_IS_ENUM(T) ((CL_HL_IS(T, uint) && !CL_HL_IS(T, enum cl_hl_unsigned)) || \
                          (CL_HL_IS(T, int) && !CL_HL_IS(T, enum cl_hl_signed)))
#define CL_HL_LANES(T, S) (CL_HL_IS(T, S) + 2 * CL_HL_IS(T, S##2) + 3 * CL_HL_IS(T, S##3) + \
                           4 * CL_HL_IS(T, S##4) + 8 * CL_HL_IS(T, S##8) + 16 * CL_HL_IS(T, S##16))
#define CL_HL_CODE(T, S, index) (CL_HL_LANES(T, S) ? 32 * index + CL_HL_LANES(T, S) : 0)

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define CL_HL_HALF(T) CL_HL_CODE(T, half, 8)
#else
#define CL_HL_HALF(T) (CL_HL_IS(T, half) ? 32 * 8 + 1 : 0)
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CL_HL_DOUBLE(T) CL_HL_CODE(T, double, 10)
#else
#define CL_HL_DOUBLE(T) 0
#endif

// 32 times the scalar's place in `Scalar::ALL`, plus the lanes; 0 for any other type.
#define CL_HL_KIND(T) (CL_HL_IS_ENUM(T) ? 0 : \
    CL_HL_CODE(T, char, 0) + CL_HL_IS(T, signed char) + CL_HL_CODE(T, uchar, 1) + \
    CL_HL_CODE(T, short, 2) + CL_HL_CODE(T, ushort, 3) + CL_HL_CODE(T, int, 4) + \
    CL_HL_CODE(T, uint, 5) + CL_HL_CODE(T, long, 6) + CL_HL_CODE(T, ulong, 7) + \
    CL_HL_HALF(T) + CL_HL_CODE(T, float, 9) + CL_HL_DOUBLE(T))

// Handles have a size too, but not one that an argument must have.
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_device_enqueue)
#define CL_HL_SIZE(T) (CL_HL_IS(T, sampler_t) || CL_HL_IS(T, queue_t) || CL_HL_IS(T, void) ? 0 : sizeof(T))
#else
#define CL_HL_SIZE(T) (CL_HL_IS(T, sampler_t) || CL_HL_IS(T, void) ? 0 : sizeof(T))
#endif
