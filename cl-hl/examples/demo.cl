// A Gaussian blur in two passes. Colours are weighted by alpha, so that hidden ones do not bleed.

float weight(int offset, float sigma) { return exp(-0.5f * offset * offset / (sigma * sigma)); }

kernel void blur_rows(global const uchar4 *pixels, global float4 *blurred, float sigma) {
    const long x = get_global_id(0), width = get_global_size(0), row = get_global_id(1) * width;
    float4 sum = 0;
    float total = 0;
    for (int offset = -ceil(3 * sigma); offset <= ceil(3 * sigma); offset++) {
        const float4 pixel = convert_float4(pixels[row + clamp(x + offset, 0L, width - 1)]) / 255;
        sum += weight(offset, sigma) * (float4)(pixel.xyz * pixel.w, pixel.w);
        total += weight(offset, sigma);
    }
    blurred[row + x] = sum / total;
}

kernel void blur_columns_and_correct(global const float4 *blurred, global uchar4 *pixels, float sigma, float gamma) {
    const long x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    float4 sum = 0;
    float total = 0;
    for (int offset = -ceil(3 * sigma); offset <= ceil(3 * sigma); offset++) {
        sum += weight(offset, sigma) * blurred[clamp(y + offset, 0L, height - 1) * width + x];
        total += weight(offset, sigma);
    }
    const float3 colour = sum.w > 0 ? pow(sum.xyz / sum.w, 1 / gamma) : 0;
    pixels[y * width + x] = convert_uchar4_sat_rte((float4)(colour, sum.w / total) * 255);
}
