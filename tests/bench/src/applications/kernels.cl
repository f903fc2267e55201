// Every kernel has the same parameters, so that each library launches all in one way.
kernel void mix_in(global uint *y, global const uint *x, uint n) {
    size_t i = get_global_id(0);
    y[i] = x[i] * 2654435761u + n;
}

// Each pixel's channels become their mean with those of its left neighbour.
kernel void soften(global uint *y, global const uint *x, uint n) {
    size_t i = get_global_id(0);
    y[i] = as_uint(hadd(as_uchar4(x[i]), as_uchar4(x[i > 0 ? i - 1 : 0])));
}

// One Jacobi step on a ring of n points.
kernel void relax(global uint *y, global const uint *x, uint n) {
    uint i = get_global_id(0);
    y[i] = hadd(x[i > 0 ? i - 1 : n - 1], x[i + 1 < n ? i + 1 : 0]);
}
