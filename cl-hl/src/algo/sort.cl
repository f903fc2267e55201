// One pass of a stable radix sort, by the digit of BITS bits at `shift`.
//
// Each work-group has a run of whole tiles. count_digits counts the run's digits, the host scans
// the counts, and move_keys sorts each tile in local memory and writes it out, digit by digit.
//
// The first count also finds how far the keys spread, and from that plan_passes decides which passes
// have work. The host queues them all, so it need not wait to learn that.
//
// KEY: the keys' bits. ORDERED: the bits x, changed so that they compare as unsigned numbers.
// INDEX: holds the length.
// With WORD defined, each key has a value of WORDS of WORD. SPARE: the wider of KEY and WORD.
#include "common.cl"

#define ACC uint
#define IDENTITY 0
INLINE uint combine(uint a, uint b) { return a + b; }
#include "group_scan.cl"

#define RADIX (1 << BITS)
#define TILE (ITEMS * GROUP)

#define PASSES (8 * (uint)sizeof(KEY) / BITS)

INLINE KEY rank_of(KEY x) { return (KEY)(ORDERED); }
INLINE KEY key_of(KEY rank) { return ~rank_of(~rank); }
INLINE uint digit_of(KEY rank, uint shift) { return (uint)(rank >> shift) & (RADIX - 1); }

// The least and greatest of some ranks, and the bits in which any differs from the first key's.
// WIDE_KEY has at least 32 bits, since Rusticl 22 miscopies a struct of bytes.
typedef struct {
    WIDE_KEY least, greatest, varying;
} Spread;

INLINE Spread spread_of(KEY rank, KEY first_rank) {
    const Spread spread = {rank, rank, (KEY)(rank ^ first_rank)};
    return spread;
}

INLINE Spread widen(Spread a, Spread b) {
    const Spread both = {min(a.least, b.least), max(a.greatest, b.greatest), a.varying | b.varying};
    return both;
}

// Gives the first work-item the spread of the whole work-group.
INLINE Spread group_spread(Spread own, local Spread *room) {
    room[LOCAL_ID] = own;
    for (uint width = GROUP / 2; width > 0; width /= 2) {
        SYNC();
        if (LOCAL_ID < width) room[LOCAL_ID] = own = widen(own, room[LOCAL_ID + width]);
    }
    return own;
}

// The digits are those of each rank less `base`. A pass with its bit in `sorts` sorts by its digit,
// one with its bit in `copies` only copies, and the others do nothing.
typedef struct {
    ulong base;
    uint sorts, copies;
} Plan;

// The passes in whose digit any of `bits` lies.
INLINE uint passes_with(KEY bits) {
    uint passes = 0;
    for (uint pass = 0; pass < PASSES; pass++) passes |= (uint)(digit_of(bits, pass * BITS) != 0) << pass;
    return passes;
}

KERNEL plan_passes(global const Spread *spreads, uint count, global Plan *plan) {
    local Spread room[GROUP];
    Spread all = spreads[0];
    for (uint i = LOCAL_ID; i < count; i += GROUP) all = widen(all, spreads[i]);
    all = group_spread(all, room);
    if (LOCAL_ID != 0) return;

    // Close keys can differ in every bit, as -1 and 0 do, but not once the least is taken from them.
    // The base leaves the lowest digit as it is, since that has been counted.
    const KEY base = all.least & ~(KEY)(RADIX - 1), reach = all.greatest - base;
    const KEY below_reach = reach == 0 ? 0 : (KEY)~(KEY)0 >> clz(reach), from_lowest_varying = all.varying | -all.varying;
    const uint plain = passes_with(all.varying), lowered = passes_with(below_reach & from_lowest_varying);
    const bool lowers = popcount(lowered) < popcount(plain);
    const uint sorts = lowers ? lowered : plain;

    // Each pass moves the keys to the other buffer, so only pairs of neighbouring passes can do nothing.
    uint copies = ~sorts;
    for (uint pass = 0; pass + 1 < PASSES; pass++)
        if ((copies >> pass & 3) == 3) copies &= ~(3u << pass);
    plan->base = lowers ? base : 0;
    plan->sorts = sorts;
    plan->copies = copies;
}

// A team is LANES work-items that rank their keys together, with one set of counters. peers_of gives
// the lanes of the team whose digit is the same. On a GPU without PTX they find each other through
// local memory, where `marks` is zero between the calls.
#if !HAS_TEAMS || GROUP < 32
#define LANES 1
#define MARKS 1
#define SYNC_TEAM()
INLINE uint peers_of(uint digit, uint lane, local uint *marks) { return 1; }
#elif WARPS
#define LANES 32
#define MARKS 1
#define SYNC_TEAM() asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
INLINE uint peers_of(uint digit, uint lane, local uint *marks) {
    uint peers = ~0u;
    UNROLL for (uint bit = 0; bit < BITS; bit++) {
        uint agreeing;
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
                     : "=r"(agreeing) : "r"(digit & (1u << bit)));
        peers &= agreeing;
    }
    return peers;
}
#else
#define LANES 32
#define MARKS (GROUP / LANES * RADIX)
#define SYNC_TEAM() SYNC()
INLINE uint peers_of(uint digit, uint lane, local uint *marks) {
    local uint *mark = marks + LOCAL_ID / LANES * RADIX + digit;
    atomic_or(mark, 1u << lane);
    SYNC();
    return *mark;
}
#endif

#define TEAMS (GROUP / LANES)
#define COUNTER(digit, team) counters[(team) * (RADIX + 1) + (digit)]
// The counters that each work-item scans, in the order of digit and then team.
#define SHARE (RADIX / LANES)

// The vectoriser takes this loop only if it has no struct in it.
INLINE Spread spread_of_tile(global const KEY *tile, uint count, KEY first_rank) {
    KEY least = first_rank, greatest = first_rank, varying = 0;
    for (uint i = 0; i < count; i++) {
        const KEY rank = rank_of(tile[i]);
        least = min(least, rank);
        greatest = max(greatest, rank);
        varying |= rank ^ first_rank;
    }
    const Spread spread = {least, greatest, varying};
    return spread;
}

// Counting needs only enough loads in flight. More would lengthen the build.
#define COUNT_ITEMS (GROUP == 1 || ITEMS < 8 ? ITEMS : 8)

// The first pass has no plan yet, and writes each work-group's spread.
KERNEL count_digits(global const KEY *keys, ulong offset, ulong len, ulong run, uint shift, global const Plan *plan,
                    global INDEX *counts, global Spread *spreads) {
    local uint seen[RADIX];
    local Spread room[GROUP];
    const bool is_first = shift == 0;
    if (!is_first && !(plan->sorts >> shift / BITS & 1)) return;
    const KEY base = is_first ? 0 : plan->base, first_key = keys[offset], first_rank = rank_of(first_key);
    Spread spread = spread_of(first_rank, first_rank);

    for (uint digit = LOCAL_ID; digit < RADIX; digit += GROUP) seen[digit] = 0;
    SYNC();
    const ulong first = get_group_id(0) * run, end = min(first + run, len);
    for (ulong start = first; start < end; start += COUNT_ITEMS * GROUP) {
        global const KEY *tile = keys + offset + start;
        const uint count = min(end - start, (ulong)(COUNT_ITEMS * GROUP));
#if GROUP == 1
        for (uint i = 0; i < count; i++) seen[digit_of(rank_of(tile[i]) - base, shift)]++;
        if (is_first) spread = widen(spread, spread_of_tile(tile, count, first_rank));
#else
        KEY own[COUNT_ITEMS];
        UNROLL for (uint k = 0; k < COUNT_ITEMS; k++) own[k] = LOCAL_ID + k * GROUP < count ? tile[LOCAL_ID + k * GROUP] : first_key;
        UNROLL for (uint k = 0; k < COUNT_ITEMS; k++) {
            const KEY rank = rank_of(own[k]);
            if (LOCAL_ID + k * GROUP < count) atomic_inc(&seen[digit_of(rank - base, shift)]);
            if (is_first) spread = widen(spread, spread_of(rank, first_rank));
        }
#endif
    }
    SYNC();
    for (uint digit = LOCAL_ID; digit < RADIX; digit += GROUP) counts[digit * get_num_groups(0) + get_group_id(0)] = seen[digit];
    if (!is_first) return;
    spread = group_spread(spread, room);
    if (LOCAL_ID == 0) spreads[get_group_id(0)] = spread;
}

#if GROUP == 1
#define OWN_COUNT count
#else
#define OWN_COUNT ITEMS
#endif

// `starts` is the exclusive scan of the counts. If there is only one tile, every pass sorts, and
// neither `starts` nor the plan is read.
KERNEL move_keys(global const KEY *keys, ulong offset, global KEY *keys_out, ulong out_offset, ulong len, ulong run,
                 uint shift, global const Plan *plan, global const INDEX *starts
#ifdef WORD
                 , global const WORD *values, ulong values_offset, global WORD *values_out, ulong values_out_offset
#endif
) {
    local SPARE sorted[TILE];
    local ushort counters[TEAMS * (RADIX + 1)];
    local uint room[GROUP_SCAN_ROOM], marks[MARKS];
    // Where each digit's next key goes; and that, less the digit's place in the sorted tile.
    local INDEX next[RADIX], shifted[RADIX];

    const bool is_one_tile = len <= TILE;
    const uint id = LOCAL_ID, team = id / LANES, lane = id % LANES;
    // A team takes neighbouring keys, a row of LANES at a time, so that ranks keep their order.
    const uint own_first = team * LANES * ITEMS + lane;
    const ulong first = get_group_id(0) * run, end = min(first + run, len);
    keys_out += out_offset;

    if (!is_one_tile && !(plan->sorts >> shift / BITS & 1)) {
        if (!(plan->copies >> shift / BITS & 1)) return;
        for (ulong i = first + id; i < end; i += GROUP) keys_out[i] = keys[offset + i];
#ifdef WORD
        for (ulong i = first * WORDS + id; i < end * WORDS; i += GROUP) values_out[values_out_offset + i] = values[values_offset + i];
#endif
        return;
    }

    // Past the end stands the key whose digits are the greatest, so it stays last.
    const KEY base = is_one_tile ? 0 : plan->base, last_key = key_of(base - 1);
    for (uint digit = id; digit < RADIX; digit += GROUP) next[digit] = is_one_tile ? 0 : starts[digit * get_num_groups(0) + get_group_id(0)];
    for (uint i = id; i < MARKS; i += GROUP) marks[i] = 0;
    for (ulong start = first; start < end; start += TILE) {
        const uint count = min(end - start, (ulong)TILE);
        global const KEY *tile = keys + offset + start;
        KEY own[ITEMS];
        uint place[ITEMS];
        // The loads have a loop of their own, so that a GPU starts all before it waits for one.
        UNROLL for (uint k = 0; k < OWN_COUNT; k++) own[k] = own_first + k * LANES < count ? tile[own_first + k * LANES] : last_key;
        UNROLL for (uint k = 0; k < OWN_COUNT; k++) own[k] = rank_of(own[k]) - base;

        UNROLL for (uint k = 0; k < SHARE; k++) COUNTER(lane + k * LANES, team) = 0;
        SYNC_TEAM();
        UNROLL for (uint k = 0; k < OWN_COUNT; k++) {
            const uint digit = digit_of(own[k], shift), peers = peers_of(digit, lane, marks);
            const uint before = COUNTER(digit, team);
            place[k] = before + popcount(peers & ((1u << lane) - 1));
            SYNC_TEAM();
            if (peers >> lane == 1) {
                COUNTER(digit, team) = place[k] + 1;
                if (MARKS > 1) marks[team * RADIX + digit] = 0;
            }
            SYNC_TEAM();
        }
        SYNC();

        uint total = 0;
        UNROLL for (uint k = 0; k < SHARE; k++) total += COUNTER((id * SHARE + k) / TEAMS, (id * SHARE + k) % TEAMS);
        total = group_scan(total, room);
        UNROLL for (uint k = 0; k < SHARE; k++) {
            local ushort *counter = &COUNTER((id * SHARE + k) / TEAMS, (id * SHARE + k) % TEAMS);
            const uint here = *counter;
            *counter = total;
            total += here;
        }
        SYNC();

        UNROLL for (uint k = 0; k < OWN_COUNT; k++) {
            place[k] += COUNTER(digit_of(own[k], shift), team);
            sorted[place[k]] = own[k];
        }
        for (uint digit = id; digit < RADIX; digit += GROUP) {
            const uint from = COUNTER(digit, 0), to = digit + 1 < RADIX ? COUNTER(digit + 1, 0) : TILE;
            shifted[digit] = is_one_tile ? 0 : next[digit] - from;
            next[digit] += to - from;
        }
        SYNC();

        // The padding past the end gets no place. Checking each place also keeps writes in bounds if
        // foreign work has changed the keys since they were counted.
        INDEX target[ITEMS];
        UNROLL for (uint k = 0; k < OWN_COUNT; k++) {
            const uint i = id + k * GROUP;
            const KEY rank = sorted[i];
            target[k] = i < count ? shifted[digit_of(rank, shift)] + i : (INDEX)len;
            if (target[k] < (INDEX)len) keys_out[target[k]] = key_of(rank + base);
        }
#ifdef WORD
        for (uint w = 0; w < WORDS; w++) {
            SYNC();
            UNROLL for (uint k = 0; k < OWN_COUNT; k++)
                if (own_first + k * LANES < count) sorted[place[k]] = values[values_offset + (start + own_first + k * LANES) * WORDS + w];
            SYNC();
            UNROLL for (uint k = 0; k < OWN_COUNT; k++)
                if (target[k] < (INDEX)len) values_out[values_out_offset + (ulong)target[k] * WORDS + w] = sorted[id + k * GROUP];
        }
#endif
        // The next tile has three barriers before it writes what this one still reads.
    }
}
