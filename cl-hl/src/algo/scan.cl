// Scans in two steps. tile_totals gives one total for each tile of ITEMS * GROUP elements; the host
// scans those; and scan_tiles scans each tile from the total of those before it. No work-group
// waits for another, and the order of operations depends on nothing but the length.
//
// T: an element.
#include "common.cl"
#include "operator.cl"

#define ACC PARTIAL
#define IDENTITY neutral()
#define combine join
#include "group_scan.cl"

#define TILE (ITEMS * GROUP)

// Each work-item takes ITEMS neighbours. A GPU wants neighbouring work-items to touch neighbouring
// elements, so there the tile goes through local memory, with a gap after each work-item's part.
#if GROUP == 1
#define TILE_ROOM 1
#define OWN_COUNT count
#define STEP 8
// Vectors across steps would need gathers, which are slower than no vectors.
#define STEPWISE _Pragma("clang loop vectorize(disable)")
#define OWN(k) (ACC)xs[k]
#else
#define TILE_ROOM (TILE + GROUP)
#define OWN_COUNT ITEMS
#define STEP 1
#define STEPWISE UNROLL
#define SLOT(i) tile[(i) + (i) / ITEMS]
#define OWN(k) tile[LOCAL_ID * (ITEMS + 1) + (k)]
#endif

// A CPU would wait for each operation of one long chain. So STEP elements are combined among
// themselves first, which it can do for several steps at once.
#define FOR_EACH_STEP(BODY) \
    STEPWISE for (uint k = 0; k < OWN_COUNT / STEP * STEP; k += STEP) BODY(STEP) \
    for (uint k = OWN_COUNT / STEP * STEP; k < OWN_COUNT; k++) BODY(1)

// Loads the `count` elements at xs, and gives the total of this work-item's.
INLINE ACC load_tile(global const T *xs, uint count, local ACC *tile SCALAR_PARAMETERS) {
#if GROUP > 1
    ACC loaded[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        const uint i = LOCAL_ID + k * GROUP;
        loaded[k] = i < count ? (ACC)xs[i] : IDENTITY;
    }
    UNROLL for (uint k = 0; k < ITEMS; k++) SLOT(LOCAL_ID + k * GROUP) = loaded[k];
    SYNC();
#endif
    ACC total = IDENTITY;
#define ADD_UP(width) { \
        ACC step = OWN(k); \
        _Pragma("unroll") for (uint j = 1; j < width; j++) step = combine(step, OWN(k + j)); \
        total = combine(total, step); \
    }
    FOR_EACH_STEP(ADD_UP)
    return total;
}

KERNEL tile_totals(global const T *xs, ulong offset, ulong len, global ACC *totals SCALAR_PARAMETERS) {
    local ACC tile[TILE_ROOM], room[GROUP_SCAN_ROOM];
    const ulong start = get_group_id(0) * (ulong)TILE;
    const ACC own = load_tile(xs + offset + start, min(len - start, (ulong)TILE), tile SCALAR_ARGUMENTS);
    const ACC before = group_scan(own, room SCALAR_ARGUMENTS);
    if (LOCAL_ID == GROUP - 1) totals[get_group_id(0)] = combine(before, own);
}

// `totals` is the inclusive scan of the tiles' totals. The first tile does not read it.
KERNEL scan_tiles(global T *xs, ulong offset, ulong len, global const ACC *totals, uint is_inclusive SCALAR_PARAMETERS) {
    local ACC tile[TILE_ROOM], room[GROUP_SCAN_ROOM];
    const ulong start = get_group_id(0) * (ulong)TILE;
    const uint count = min(len - start, (ulong)TILE);
    const ACC earlier = start > 0 ? totals[GROUP_BEFORE] : IDENTITY;
    xs += offset + start;

    // The earlier tiles are kept apart, so that a float keeps the small terms of this one.
    ACC running = group_scan(load_tile(xs, count, tile SCALAR_ARGUMENTS), room SCALAR_ARGUMENTS);
#if GROUP == 1
#define PUT(k, result) xs[k] = (T)(result)
#else
#define PUT(k, result) OWN(k) = result
#endif
#define SCAN(width, is_inclusive) { \
        const ACC before = combine(earlier, running); \
        ACC step = IDENTITY; \
        _Pragma("unroll") for (uint j = 0; j < width; j++) { \
            const ACC next = j == 0 ? OWN(k) : combine(step, OWN(k + j)); \
            const ACC result = combine(before, is_inclusive ? next : step); \
            PUT(k + j, result); \
            step = next; \
        } \
        running = combine(running, step); \
    }
#define INCLUSIVE(width) SCAN(width, true)
#define EXCLUSIVE(width) SCAN(width, false)
    if (is_inclusive) { FOR_EACH_STEP(INCLUSIVE) } else { FOR_EACH_STEP(EXCLUSIVE) }
#if GROUP > 1
    SYNC();
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        const uint i = LOCAL_ID + k * GROUP;
        if (i < count) xs[i] = (T)SLOT(i);
    }
#endif
}
