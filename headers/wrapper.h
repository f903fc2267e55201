/* What cl-sys declares. The target version is left at the headers' default, their newest. */
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS

#include <CL/cl.h>
#include <CL/cl_gl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
