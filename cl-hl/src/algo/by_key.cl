// Scans that start again after each run of elements. The last element of a run has its bit set in
// `ends`, as marks.cl writes them.
//
// open_totals gives, for each tile, the total of the run that is still open at its end; the host
// scans those by the same means; and scan_runs scans each tile from the total that is carried in.
//
// T: an element.
#include "common.cl"
#include "operator.cl"

// Some neighbouring elements: the total of those after the last end, and whether there is an end.
// It is a vector of two PARTIALs, since Rusticl 22 miscopies a struct that has padding.
typedef PARTIAL2 Stretch;

INLINE Stretch stretch(PARTIAL total, bool is_ended) { return (Stretch)(total, (PARTIAL)(is_ended ? 1 : 0)); }
INLINE PARTIAL total_of(Stretch some) { return some.x; }
INLINE bool has_end(Stretch some) { return some.y != 0; }

INLINE Stretch extend(Stretch a, Stretch b SCALAR_PARAMETERS) { return has_end(b) ? b : (Stretch)(join(a.x, b.x), a.y); }

#define ACC Stretch
#define combine(a, b) extend(a, b SCALAR_ARGUMENTS)
#define IDENTITY stretch(neutral(), 0)
#include "group_scan.cl"

// What scan_runs writes.
#define EXCLUSIVE 0
#define INCLUSIVE 1
#define RUN_TOTALS 2

// A piece is the neighbours that a work-item takes at once. A lone work-item takes each word of
// `ends` in turn. In a larger work-group each has one piece, and the tile goes through local memory.
#if GROUP == 1
#define TILE (ITEMS < 32 ? 32 : ITEMS)
#define TILE_ROOM 1
typedef global const T *Piece;
#else
#define TILE (ITEMS * GROUP)
#define TILE_ROOM (TILE + GROUP)
#define SLOT(i) tile[(i) + (i) / ITEMS]
typedef local const PARTIAL *Piece;

// Loads the tile's `count` elements, and gives the ends in this work-item's piece.
INLINE uint load_tile(global const T *xs, global const uint *ends, uint count, local PARTIAL *tile SCALAR_PARAMETERS) {
    const uint first = LOCAL_ID * ITEMS;
    const uint own_ends = first < count ? ends[first / 32] >> first % 32 & ~0u >> (32 - ITEMS) : 0;
    PARTIAL loaded[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++) loaded[k] = LOCAL_ID + k * GROUP < count ? (PARTIAL)xs[LOCAL_ID + k * GROUP] : neutral();
    UNROLL for (uint k = 0; k < ITEMS; k++) SLOT(LOCAL_ID + k * GROUP) = loaded[k];
    SYNC();
    return own_ends;
}
#endif

INLINE Stretch stretch_of(Piece piece, uint count, uint ends SCALAR_PARAMETERS) {
    const uint open_from = 32 - clz(ends);
    PARTIAL total = neutral();
#if GROUP == 1
    for (uint k = open_from; k < count; k++) total = join(total, piece[k]);
#else
    UNROLL for (uint k = 0; k < ITEMS; k++) total = k < open_from ? total : join(total, piece[k]);
#endif
    return stretch(total, ends != 0);
}

// `tile_ends` is zero at first. It gets a mark on the tile before each tile that has an end.
KERNEL open_totals(global const T *xs, ulong offset, ulong len, global const uint *ends,
                   global PARTIAL *totals, global uint *tile_ends SCALAR_PARAMETERS) {
    const ulong index = get_group_id(0), start = index * TILE;
    const uint count = min(len - start, (ulong)TILE);
    xs += offset + start;
    ends += start / 32;
#if GROUP == 1
    Stretch whole = IDENTITY;
    for (uint w = (count + 31) / 32; w > 0 && !has_end(whole); w--)
        whole = combine(stretch_of(xs + 32 * (w - 1), min(count - 32 * (w - 1), 32u), ends[w - 1] SCALAR_ARGUMENTS), whole);
#else
    local PARTIAL tile[TILE_ROOM];
    local Stretch room[GROUP_SCAN_ROOM];
    const uint own_ends = load_tile(xs, ends, count, tile SCALAR_ARGUMENTS);
    const Stretch own = stretch_of(&SLOT(LOCAL_ID * ITEMS), ITEMS, own_ends SCALAR_ARGUMENTS);
    const Stretch whole = combine(group_scan(own, room SCALAR_ARGUMENTS), own);
#endif
    if (LOCAL_ID == GROUP - 1) {
        totals[index] = total_of(whole);
        if (has_end(whole) && index > 0) atomic_or(&tile_ends[(index - 1) / 32], 1u << (index - 1) % 32);
    }
}

// Scans a piece from `before`, and leaves in `total` its part of the run that is open at its end.
// `before` is kept apart from the piece's own elements, so that a float keeps their small terms.
// With `?:` in place of the `if`, Rusticl 22's compiler crashes on bytes.
#define SCAN_PIECE(count, PUT) \
    UNROLL for (uint k = 0; k < count; k++) { \
        const PARTIAL next = join(total, piece[k]); \
        const bool is_end = own_ends >> k & 1; \
        PUT(join(before, output == EXCLUSIVE ? total : next)); \
        total = next; \
        if (is_end) total = before = neutral(); \
    }

// A scan goes to the element's own place in `out`, which may be `xs`. A run's total goes to the
// run's number, from `ranks` as in select.cl. The first tile does not read `carried`.
KERNEL scan_runs(global const T *xs, ulong offset, ulong len, global const uint *ends, global const PARTIAL *carried,
                 uint output, global const ulong *ranks, global T *out, ulong out_offset SCALAR_PARAMETERS) {
    const ulong start = get_group_id(0) * (ulong)TILE;
    const uint count = min(len - start, (ulong)TILE);
    const Stretch earlier = stretch(start > 0 ? carried[GROUP_BEFORE] : neutral(), 0);
    xs += offset + start;
    ends += start / 32;
    out += out_offset;
#if GROUP == 1
    Stretch running = IDENTITY;
    if (output == RUN_TOTALS) out += ranks[start / 32] - popcount(ends[0]);
    for (uint first = 0; first < count; first += 32) {
        const Piece piece = xs + first;
        const uint own_ends = ends[first / 32], own_count = min(count - first, 32u);
        PARTIAL before = total_of(combine(earlier, running)), total = neutral();
#define PUT_TOTAL(result) if (is_end) *out++ = (T)(result)
#define PUT_SCAN(result) out[start + first + k] = (T)(result)
        if (output != RUN_TOTALS) {
            SCAN_PIECE(own_count, PUT_SCAN)
        } else if (own_ends != 0) {
            SCAN_PIECE(own_count, PUT_TOTAL)
        } else {
            total = total_of(stretch_of(piece, own_count, 0 SCALAR_ARGUMENTS));
        }
        running = combine(running, stretch(total, own_ends != 0));
    }
#else
    local PARTIAL tile[TILE_ROOM];
    local Stretch room[GROUP_SCAN_ROOM];
    const uint own_ends = load_tile(xs, ends, count, tile SCALAR_ARGUMENTS);
    local PARTIAL *piece = &SLOT(LOCAL_ID * ITEMS);
    const Stretch own = stretch_of(piece, ITEMS, own_ends SCALAR_ARGUMENTS);
    PARTIAL before = total_of(combine(earlier, group_scan(own, room SCALAR_ARGUMENTS))), total = neutral();
#define PUT_LOCAL(result) piece[k] = (result)
    SCAN_PIECE(ITEMS, PUT_LOCAL)
    SYNC();
    if (output == RUN_TOTALS) {
        uint from_here[ITEMS];
        ulong rank[ITEMS];
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            const uint i = LOCAL_ID + k * GROUP;
            from_here[k] = i < count ? ends[i / 32] >> i % 32 : 0;
            rank[k] = i < count ? ranks[start / 32 + i / 32] : 0;
        }
        UNROLL for (uint k = 0; k < ITEMS; k++)
            if (from_here[k] & 1) out[rank[k] - popcount(from_here[k])] = (T)SLOT(LOCAL_ID + k * GROUP);
    } else {
        UNROLL for (uint k = 0; k < ITEMS; k++)
            if (LOCAL_ID + k * GROUP < count) out[start + LOCAL_ID + k * GROUP] = (T)SLOT(LOCAL_ID + k * GROUP);
    }
#endif
}
