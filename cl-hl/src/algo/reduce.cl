// Each work-group reduces `rounds` * ITEMS * GROUP elements to one, and the host repeats that.
// No chain of operations is longer than `rounds`, and the rest is a tree: so float sums are nearly
// pairwise, and their order depends on nothing but the length.
//
// T: an element. ACC: a partial result. LOAD: the ACC of the elements x and y at index i.
// COMBINE: the ACC of a and b. IDENTITY: its neutral value.
#include "common.cl"

INLINE ACC combine(ACC a, ACC b) { return (COMBINE); }
INLINE ACC load(T x, T y, ulong i) { return (LOAD); }

// A work-item on a GPU takes neighbours in fours, which are one load where they are aligned.
#define PIECE (GROUP == 1 ? 1u : 4u)
#define PLACE(k) (at + (id + (k) / PIECE * GROUP) * PIECE + (k) % PIECE)
#define FETCH(i) (is_first ? load(xs[i], ys[i], i) : partials[i])

#define PASTE(a, b) a##b
#define FOUR(scalar) PASTE(scalar, 4)

INLINE void reduce(bool is_first, global const T *xs, global const T *ys, global const ACC *partials,
                   ulong len, uint rounds, global ACC *out, local ACC *room) {
    const uint id = LOCAL_ID;
    const bool is_aligned = GROUP > 1 && is_first && ((size_t)xs | (size_t)ys) % sizeof(FOUR(T)) == 0;
    ulong at = get_group_id(0) * (ulong)rounds * (ITEMS * GROUP);
    ACC own[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++) own[k] = IDENTITY;

    for (uint round = 0; round < rounds && at < len; round++, at += ITEMS * GROUP) {
        if (len - at < ITEMS * GROUP) {
            UNROLL for (uint k = 0; k < ITEMS; k++)
                if (PLACE(k) < len) own[k] = combine(own[k], FETCH(PLACE(k)));
        } else if (is_aligned) {
            UNROLL for (uint k = 0; k < ITEMS; k += 4) {
                const FOUR(T) x = *(global const FOUR(T) *)(xs + PLACE(k)), y = *(global const FOUR(T) *)(ys + PLACE(k));
                own[k] = combine(own[k], load(x.s0, y.s0, PLACE(k)));
                own[k + 1] = combine(own[k + 1], load(x.s1, y.s1, PLACE(k) + 1));
                own[k + 2] = combine(own[k + 2], load(x.s2, y.s2, PLACE(k) + 2));
                own[k + 3] = combine(own[k + 3], load(x.s3, y.s3, PLACE(k) + 3));
            }
        } else {
            UNROLL for (uint k = 0; k < ITEMS; k++) own[k] = combine(own[k], FETCH(PLACE(k)));
        }
    }
    _Pragma("unroll") for (uint width = ITEMS / 2; width > 0; width /= 2) {
        UNROLL for (uint k = 0; k < width; k++) own[k] = combine(own[k], own[k + width]);
    }

    room[id] = own[0];
    for (uint width = GROUP / 2; width > 0; width /= 2) {
        SYNC();
        if (id < width) room[id] = combine(room[id], room[id + width]);
    }
    if (id == 0) out[get_group_id(0)] = room[0];
}

KERNEL reduce_elements(global const T *xs, ulong x_offset, global const T *ys, ulong y_offset, ulong len,
                       uint rounds, global void *out) {
    local ACC room[GROUP];
    reduce(true, xs + x_offset, ys + y_offset, 0, len, rounds, (global ACC *)out, room);
}

KERNEL reduce_partials(global const void *partials, ulong len, uint rounds, global void *out) {
    local ACC room[GROUP];
    reduce(false, 0, 0, (global const ACC *)partials, len, rounds, (global ACC *)out, room);
}
