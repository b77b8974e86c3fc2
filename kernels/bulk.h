/* The arguments of the bulk kernels, shared with the C code that launches them.
 *
 * A block takes a tile of records. It holds their images in shared memory, where a thread can
 * rearrange a record by table, and where linear memory can be met in whole 16-byte chunks. */
#ifndef TXS_BULK_H
#define TXS_BULK_H

#include <texelstore/view.h>

enum {
    TXS_BLOCK_BITS = 7,
    TXS_BLOCK = 1 << TXS_BLOCK_BITS, /* threads */
    TXS_CHUNK = 16,                  /* bytes */
    TXS_STRIPE = 32,                 /* bytes that XXH64 takes at a time */
    TXS_BANK_BYTES = 128,            /* across all the banks of shared memory */
    TXS_WINDOW_BYTES = 256,
    TXS_WINDOW_PIECES = 32,
    TXS_WINDOW_CONVERSIONS = 16,
    TXS_TABLE_WINDOWS = 16, /* with this many pieces, they fit a digest's arguments */
    TXS_TABLE_PIECES = 64,
    TXS_ARGUMENT_BYTES = 4096, /* the most that CUDA 12.0 gives a kernel */
    TXS_PANES = 40,            /* in one launch of a copy */
    TXS_INVERSE_BITS = 38,
    TXS_WIDTHS = 3, /* 16, 8 and 4 */
    /* A thread keeps this many loads in flight: of several small records, or of one large one. */
    TXS_LOADS = 4,
    TXS_MOST_GRIP = 8 /* which is only for windows with no 16-byte texel */
};

/* One texel's share of a window. The cache that serves a kernel's arguments holds only a few
 * hundred bytes, so this has just what aligned words need. */
typedef struct txs_piece {
    uint64_t handle; /* the plane, until a launch puts its surface here; or a buffer's chunk */
    uint32_t first;  /* a byte for each channel: where in the window it begins, if it is whole */
    uint32_t
        owned : 16; /* a bit for each byte that holds nothing else, and so may be overwritten */
    uint32_t aligned : 4; /* a bit for each channel that is a word of shared memory */
    uint32_t doubles : 1; /* each two of its channels are an aligned 8 bytes there */
    uint32_t row : 4, rows : 4;
    uint32_t paired : 1; /* this and the next piece are whole texels, in one sector of a stack */
} txs_piece;

/* The rest of a piece. Byte k of each word speaks of byte k of the same channel. */
typedef struct txs_lacing {
    uint32_t at[4];   /* where in the window the byte belongs */
    uint32_t mask[4]; /* which of its bits move */
    uint8_t whole;    /* a bit for each channel that is four consecutive bytes of the window */
    uint8_t halves;   /* and for each that is made of one or two aligned pairs of bytes */
} txs_lacing;

/* Consecutive scalars with one encoding. */
typedef struct txs_conversion {
    txs_encoding encoding;
    int32_t at;      /* the first one's place in the window; a packed code may begin before it */
    uint16_t source; /* and its offset in the buffer's record */
    uint16_t count;
} txs_conversion;

/* As much of a record's image as a kernel takes at once. */
typedef struct txs_window {
    uint32_t offset, size;
    uint32_t bounds[TXS_WIDTHS + 1]; /* of its pieces of 16-byte texels, then of 8, then of 4 */
    uint16_t conversions[2];         /* and of its conversions */
} txs_window;

/* Where a store's records lie in its arrays. */
typedef struct txs_placing {
    txs_surface surface;
    bool is_list;
    txs_fold fold;
    uint32_t rotation, layers;
} txs_placing;

/* A box of records, cut into tiles. The third axis is z, or the layer.
 *
 * Blocks start roughly in order, and those that run together should share sectors and pages. So the
 * blocks of one tile's panes come first, and then those of tiles that are neighbours along z. */
typedef struct txs_tiling {
    uint64_t first[3], end[3];
    uint32_t tile_bits[3]; /* a tile's extents, as powers of two; tiles are aligned to them */
    uint32_t turn_bits;    /* the threads cover this much of its width at a turn */
    uint32_t tiles[3];
    uint32_t deep_bits;    /* neighbours along z that run together, as a power of two */
    uint32_t panes;        /* blocks to a tile, */
    uint64_t pane_inverse; /* and 2^TXS_INVERSE_BITS over that, rounded up */
    txs_placing placing;
    uint64_t address, pitch[3]; /* of the buffer, as if it began at record (0, 0, 0) */
} txs_tiling;

/* How a tile lies in shared memory: rows, made of runs that are contiguous in the buffer. A run
 * keeps its position within a chunk, so that aligned chunks there are aligned chunks here. */
typedef struct txs_runs {
    uint32_t run_bits;  /* records in a run, as a power of two */
    uint32_t team_bits; /* threads that share a run, */
    uint32_t crew_bits; /* and a row */
    uint32_t rows;
    uint32_t run_pitch, row_pitch, tile_bytes;
} txs_runs;

typedef enum txs_copy_mode {
    TXS_COPY_PLAIN,
    TXS_COPY_FILL,   /* import `pattern` into every record */
    TXS_COPY_ZEROED, /* export the gaps between members as zero */
    TXS_COPY_MASKED  /* export only the bits that are set in `pattern` */
} txs_copy_mode;

/* What one block does with its tile: a window, and in a 3D grid a layer. Its pieces follow it. */
typedef struct txs_pane {
    txs_window window; /* whose bounds count from 0 */
    txs_runs runs;
    txs_copy_mode mode;
    /* Bytes from the pane to its other tables, each of which is there only if it will be read. */
    uint16_t lacings, conversions, pattern;
    bool prefetch;           /* what lies around a run is device memory that nearby blocks read */
    uint64_t address, index; /* to add to the tiling's and the reporting's */
} txs_pane;

/* What a kernel needs to name a record, or a member. */
typedef struct txs_reporting {
    uint64_t index, index_step[3]; /* in the whole: of record (0, 0, 0), and along each axis */
    uint32_t origin;               /* of what the buffer holds, within a record */
    txs_misfit *misfit;
} txs_reporting;

/* The panes follow this. */
typedef struct txs_copy_args {
    uint16_t starts[TXS_PANES + 1]; /* bytes from here to each pane, and to their end */
    uint16_t pane_room;             /* in shared memory */
    txs_reporting reporting;
    const txs_fault *gate; /* if set, nothing moves once it holds a fault */
    txs_indices indices;   /* for each x of the box: its record in a layer, or else in the buffer */
    uint32_t width, height; /* of a grid that has such indices */
    txs_tiling tiling;
} txs_copy_args;

/* A kernel with a grip of 1 takes as many panes as fit. The others take one, and are the quicker to
 * launch for having less room. */
#define TXS_COPY_BYTES(grip) ((grip) == 1 ? TXS_ARGUMENT_BYTES : TXS_ARGUMENT_BYTES / 4)
#define TXS_COPY_ROOM(grip)                                                                        \
    struct {                                                                                       \
        txs_copy_args args;                                                                        \
        unsigned char panes[TXS_COPY_BYTES(grip) - sizeof(txs_copy_args)];                         \
    }
typedef TXS_COPY_ROOM(1) txs_copy_room_1;
typedef TXS_COPY_ROOM(2) txs_copy_room_2;
typedef TXS_COPY_ROOM(4) txs_copy_room_4;
typedef TXS_COPY_ROOM(8) txs_copy_room_8;

typedef struct txs_digest_args {
    txs_tiling tiling;
    txs_reporting reporting;
    uint64_t seed_step;
    uint32_t size;        /* of a packed record */
    uint32_t image_pitch; /* in shared memory */
    uint32_t alignment;   /* of the records, when they are in a buffer */
    uint32_t window_count;
    /* Each block has a sum of its own if there are `sums`, and otherwise adds to the total. */
    unsigned long long *sums, *total;
    txs_window windows[TXS_TABLE_WINDOWS];
    txs_piece pieces[TXS_TABLE_PIECES];
    txs_lacing lacings[TXS_TABLE_PIECES];
    /* Tables that outgrow those, or have conversions, are in device memory, for a kernel with a
     * grip of 1. There the panes are layers of a 3D grid, and each has pieces of its own. */
    const txs_window *far_windows;
    const txs_piece *far_pieces;
    const txs_lacing *far_lacings;
    const txs_conversion *far_conversions;
    uint64_t pane_pieces, pane_pitch, pane_records;
} txs_digest_args;

/* A digest kernel's source is a txs_surface, or this. */
enum { TXS_SOURCE_BUFFER = TXS_SURFACE_3D + 1, TXS_SOURCES };

/* Each kernel is built for each source; for each grip, the records that a thread holds at once; and
 * for each grain, 4 bytes if all that moves is aligned words, or else 1. */
#define TXS_EACH_GRAIN(X, verb, source, grip) X(verb, source, grip, 1) X(verb, source, grip, 4)
#define TXS_GRIPS_TO_1(X, verb, source) TXS_EACH_GRAIN(X, verb, source, 1)
#define TXS_GRIPS_TO_4(X, verb, source)                                                            \
    TXS_GRIPS_TO_1(X, verb, source)                                                                \
    TXS_EACH_GRAIN(X, verb, source, 2) TXS_EACH_GRAIN(X, verb, source, 4)
#define TXS_GRIPS_TO_8(X, verb, source)                                                            \
    TXS_GRIPS_TO_4(X, verb, source) TXS_EACH_GRAIN(X, verb, source, 8)
#define TXS_EACH_SURFACE(GRIPS, X, verb)                                                           \
    GRIPS(X, verb, TXS_SURFACE_2D)                                                                 \
    GRIPS(X, verb, TXS_SURFACE_LAYERED) GRIPS(X, verb, TXS_SURFACE_3D)

#define TXS_EACH_COPY(X, verb) TXS_EACH_SURFACE(TXS_GRIPS_TO_8, X, verb)
/* Kernels with indices wait on memory at random, and a wider grip would not help them. */
#define TXS_EACH_INDEXED(X, verb) TXS_EACH_SURFACE(TXS_GRIPS_TO_1, X, verb)
#define TXS_EACH_LIST(X, verb) X(verb, TXS_SURFACE_2D, 1, 4) X(verb, TXS_SURFACE_LAYERED, 1, 4)
#define TXS_EACH_SOURCE(X, verb)                                                                   \
    TXS_EACH_SURFACE(TXS_GRIPS_TO_4, X, verb) TXS_GRIPS_TO_4(X, verb, TXS_SOURCE_BUFFER)

#endif
