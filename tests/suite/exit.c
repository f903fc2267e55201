/* Shows, with no binding, that a driver crashes when a process ends just after a finished launch.
 *
 *     cc tests/suite/exit.c -lOpenCL -o exit && for i in $(seq 100); do ./exit || echo crashed; done
 *
 * With any argument it releases its objects first. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return puts("no device"), 0;

    /* A new source in each run, so that no cache has it. */
    char text[100];
    const char *source = text;
    snprintf(text, sizeof text, "kernel void set(global int *x) { *x = %d; }", getpid());
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "set", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_int), NULL, NULL);
    size_t one = 1;
    if (clSetKernelArg(kernel, 0, sizeof buffer, &buffer) ||
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL) || clFinish(queue))
        return puts("the launch failed"), 0;

    if (argc > 1) {
        clReleaseMemObject(buffer);
        clReleaseKernel(kernel);
        clReleaseProgram(program);
        clReleaseCommandQueue(queue);
        clReleaseContext(context);
    }
    return 0;
}
