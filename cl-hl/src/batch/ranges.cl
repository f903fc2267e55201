// Copies `count` ranges of bytes, each by one work-group. For each range, the table has its start in
// `from`, its start in `to`, and its length.
kernel void copy_ranges(global const uchar *from, global uchar *to, global const ulong *table, ulong count) {
    for (ulong range = get_group_id(0); range < count; range += get_num_groups(0)) {
        // The index is always valid, since llvmpipe makes these loads once more after the last round.
        global const ulong *entry = table + 3 * min(range, count - 1);
        global const uchar *source = from + entry[0];
        global uchar *target = to + entry[1];
        const uint len = entry[2];
        for (uint i = get_local_id(0); i < len; i += get_local_size(0)) target[i] = source[i];
    }
}
