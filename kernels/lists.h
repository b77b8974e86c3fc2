/* The arguments of the kernels that move texels as they are, and of those that survey indices and
 * masks for them. */
#ifndef TXS_LISTS_H
#define TXS_LISTS_H

#include "kernels/bulk.h"

enum {
    TXS_WARP = 32,
    TXS_PASSES = 16,   /* in a launch */
    TXS_COPY_GRIP = 4, /* records that a thread of a copy holds */
    /* A list is rearranged in tiles, each of which one block holds in its registers. */
    TXS_TILE_THREADS = 512,
    TXS_TILE_GRIP = 8,
    TXS_TILE = TXS_TILE_THREADS * TXS_TILE_GRIP,
    TXS_TILE_WORDS = TXS_TILE / 32,   /* of a bitmap */
    TXS_MASK_GROUP = TXS_TILE_THREADS /* tiles whose counts are added up */
};

/* What a thread moves at once of a record: a 16-byte texel, or else one of 8 bytes, one of 4, or
 * both. The arrays are in that order. */
typedef struct txs_texel_pass {
    uint64_t to[TXS_WIDTHS], from[TXS_WIDTHS];
    uint32_t offset; /* of the first, among a record's texels */
    uint8_t row, rows;
    bool has[TXS_WIDTHS];
} txs_texel_pass;

typedef struct txs_passes {
    uint32_t count;
    txs_texel_pass items[TXS_PASSES];
} txs_passes;

typedef struct txs_mirror_args {
    txs_tiling tiling; /* of the target */
    txs_placing source;
    bool paired;       /* a pass takes two rows of a stack, and a thread has half the turns */
    uint64_t shift[3]; /* from a target's coordinates to its source's; the arithmetic wraps */
    txs_passes passes;
} txs_mirror_args;

/* What a check finds, at the start of its zeroed memory. */
typedef struct txs_findings {
    txs_fault fault;
    unsigned long long strays;
} txs_findings;

typedef struct txs_check_args {
    txs_indices indices;
    uint64_t limit;
    txs_fault *faults[2]; /* the second may be NULL */
    uint32_t *seen;       /* a bitmap of whole tiles; or NULL, if an index may be repeated */
    unsigned table_bits;  /* if not 0, that is a table instead */
    /* Unless the count is NULL, the first `room` strays are listed. */
    unsigned long long *stray_count;
    uint64_t room;
    uint64_t *strays;
    uint32_t *first_strays;
} txs_check_args;

typedef struct txs_shuffle_args {
    txs_placing placing;
    txs_indices order;
    const uint32_t *first_strays;
    const unsigned char *strays; /* their texels, for each layer in turn */
    uint64_t stray_count;
    uint32_t stored_size;
    txs_passes passes;
} txs_shuffle_args;

typedef struct txs_compact_args {
    txs_placing placing;
    const unsigned char *mask;
    uint64_t count;
    /* A block holds all the rows of a stack at once, and they take this many bits of a slot's
     * number. A tile leaves room to move its records up to the start of a warp. */
    uint32_t row_bits, tile_records, tiles;
    uint32_t *tile_counts;                   /* of the records that are kept */
    unsigned long long *group_counts, *kept; /* the same for each group, and in all */
    /* Zero at each launch: the tiles begun, and the passes that each tile of each layer has read.
     */
    uint32_t *started, *progress;
    txs_passes passes;
} txs_compact_args;

/* Each of these is built once. */
#define TXS_EACH_LIST_KERNEL(X) X(mirror) X(check) X(shuffle) X(tally) X(compact)

#endif
