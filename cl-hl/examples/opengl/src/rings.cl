// Red grows to the right, green grows upwards, and blue has rings that move outwards with `time`.
kernel void rings(write_only image2d_t texture, float time) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 place = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(texture));
    float wave = 0.5f + 0.5f * cos(40.0f * length(place - 0.5f) - 4.0f * time);
    write_imagef(texture, at, (float4)(place, wave, 1.0f));
}
