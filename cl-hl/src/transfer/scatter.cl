// Copies ranges of bytes, each with `lanes` work-items. For each range, the table has its start in
// `from`, its start in `to`, and its length.
kernel void copy_ranges(global const uchar *from, global uchar *to, global const ulong *table, uint lanes) {
    global const ulong *range = table + 3 * (get_global_id(0) / lanes);
    from += range[0];
    to += range[1];
    const uint len = range[2];
    for (uint i = get_global_id(0) % lanes; i < len; i += lanes) to[i] = from[i];
}
