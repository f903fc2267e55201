// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
// (2011). Block n of the output is a keyed permutation of the counter plus n.
//
// T: an element, of SIZE bytes. PER_BLOCK: the elements that one block makes. IS_FLOAT, IS_NORMAL.
#include "common.cl"

INLINE uint4 philox(uint4 block, uint2 key) {
    _Pragma("unroll") for (uint round = 0; round < 10; round++) {
        const ulong low = (ulong)0xD2511F53u * block.x, high = (ulong)0xCD9E8D57u * block.z;
        block = (uint4)((uint)(high >> 32) ^ block.y ^ key.x, (uint)high, (uint)(low >> 32) ^ block.w ^ key.y, (uint)low);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return block;
}

// Part k of a block that is cut into parts of `size` bytes, from its least significant end.
INLINE ulong part(uint4 block, uint k, uint size) {
    const ulong bits = k * size < 8 ? upsample(block.y, block.x) : upsample(block.w, block.z);
    return size == 8 ? bits : (bits >> (k * size % 8 * 8)) & ((1UL << (8 * size % 64)) - 1);
}

#if IS_FLOAT && SIZE == 8
#define REAL double
#define UNIT(block, k) ((double)(part(block, k, 8) >> 11) * 0x1p-53)
#else
#define REAL float
#define UNIT(block, k) ((float)(uint)(part(block, k, 4) >> 8) * 0x1p-24f)
#endif

INLINE T element(uint4 block, uint k) {
#if IS_NORMAL
    // Box and Muller: two uniform numbers make two normal ones. The logarithm gets (0, 1].
    const REAL radius = sqrt((REAL)-2 * log((REAL)1 - UNIT(block, k & ~1u))), turn = (REAL)2 * UNIT(block, k | 1u);
    return (T)(radius * (k & 1 ? sinpi(turn) : cospi(turn)));
#elif IS_FLOAT && SIZE == 2
    return (T)((float)(uint)(part(block, k, 2) >> 5) * 0x1p-11f);
#elif IS_FLOAT
    return UNIT(block, k);
#else
    return (T)part(block, k, SIZE);
#endif
}

// Each work-item makes ITEMS blocks.
KERNEL generate(global T *out, ulong offset, ulong len, ulong seed, ulong counter_low, ulong counter_high) {
    for (uint item = 0; item < ITEMS; item++) {
        const ulong index = get_global_id(0) * (ulong)ITEMS + item, low = counter_low + index;
        const ulong high = counter_high + (low < index);
        const uint4 counter = (uint4)((uint)low, (uint)(low >> 32), (uint)high, (uint)(high >> 32));
        const uint4 block = philox(counter, (uint2)((uint)seed, (uint)(seed >> 32)));
        _Pragma("unroll") for (uint k = 0; k < PER_BLOCK; k++)
            if (index * PER_BLOCK + k < len) out[offset + index * PER_BLOCK + k] = element(block, k);
    }
}
