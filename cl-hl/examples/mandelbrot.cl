// REAL is double where the device has it.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// One band of rows. `view` is the left edge, the top edge and a pixel's size.
kernel void band(global uchar *rgb, constant REAL *view, uint top, uint limit) {
    const size_t x = get_global_id(0), y = get_global_id(1);
    const REAL real = view[0] + x * view[2], imaginary = view[1] + (top + y) * view[2];
    REAL a = 0, b = 0;
    uint steps = 0;
    for (; steps < limit && a * a + b * b < 256; steps++) {
        const REAL next = a * a - b * b + real;
        b = 2 * a * b + imaginary;
        a = next;
    }
    const float shade = sqrt(max(steps + 4 - log2(log2((float)(a * a + b * b))), 0.0f));
    const float3 colour = steps == limit ? 0 : 127.5f * (1 + cos(0.6f * shade + (float3)(2.4f, 3.0f, 3.6f)));
    vstore3(convert_uchar3_sat(colour), y * get_global_size(0) + x, rgb);
}
