/* The steps of XXH64, as its specification gives them. */
#ifndef TXS_XXH64_CUH
#define TXS_XXH64_CUH

#include "kernels/tile.cuh"

#define PRIME_1 0x9E3779B185EBCA87ULL
#define PRIME_2 0xC2B2AE3D27D4EB4FULL
#define PRIME_3 0x165667B19E3779F9ULL
#define PRIME_4 0x85EBCA77C2B2AE63ULL
#define PRIME_5 0x27D4EB2F165667C5ULL

/* By less than 32 bits, which is two funnel shifts. */
DEVICE uint64_t rotate_left(uint64_t x, unsigned bits) {
    const uint32_t low = (uint32_t)x, high = (uint32_t)(x >> 32);
    return (uint64_t)__funnelshift_l(low, high, bits) << 32 | __funnelshift_l(high, low, bits);
}

DEVICE uint64_t xxh_round(uint64_t lane, uint64_t input) {
    return rotate_left(lane + input * PRIME_2, 31) * PRIME_1;
}

/* An input of 32 bytes or more runs through four lanes, a stripe at a time. */
DEVICE void xxh_start_lanes(uint64_t lanes[4], uint64_t seed) {
    lanes[0] = seed + PRIME_1 + PRIME_2;
    lanes[1] = seed + PRIME_2;
    lanes[2] = seed;
    lanes[3] = seed - PRIME_1;
}

DEVICE uint64_t xxh_merge_lanes(const uint64_t lanes[4]) {
    uint64_t hash = rotate_left(lanes[0], 1) + rotate_left(lanes[1], 7) +
                    rotate_left(lanes[2], 12) + rotate_left(lanes[3], 18);
    UNROLLED (int i = 0; i < 4; i++) hash = (hash ^ xxh_round(0, lanes[i])) * PRIME_1 + PRIME_4;
    return hash;
}

DEVICE uint64_t xxh_start_short(uint64_t seed) { return seed + PRIME_5; }

/* What is left after the stripes goes in by 8 bytes, then 4, then 1. */
DEVICE uint64_t xxh_add_8(uint64_t hash, uint64_t input) {
    return rotate_left(hash ^ xxh_round(0, input), 27) * PRIME_1 + PRIME_4;
}

DEVICE uint64_t xxh_add_4(uint64_t hash, uint32_t input) {
    return rotate_left(hash ^ input * PRIME_1, 23) * PRIME_2 + PRIME_3;
}

DEVICE uint64_t xxh_add_1(uint64_t hash, unsigned char input) {
    return rotate_left(hash ^ input * PRIME_5, 11) * PRIME_1;
}

DEVICE uint64_t xxh_finish(uint64_t hash) {
    hash = (hash ^ hash >> 33) * PRIME_2;
    hash = (hash ^ hash >> 29) * PRIME_3;
    return hash ^ hash >> 32;
}

#endif
