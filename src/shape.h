/* Shapes, and the boxes that a part of one comes to. */
#ifndef TXS_SHAPE_H
#define TXS_SHAPE_H

#include "codecs/private.h"

#include <texelstore.h>

enum {
    TXS_AXES = 4,                       /* x, y, z and layer */
    TXS_MAX_REGIONS = 2 * TXS_AXES - 1, /* the most boxes that make up a range */
    TXS_SHAPE_TEXT = 112
};

/* A box of a store's records, and where a buffer holds them. */
typedef struct txs_region {
    size_t origin[TXS_AXES], extent[TXS_AXES];
    uintptr_t address; /* of the box's first record */
    size_t pitch[TXS_AXES];
} txs_region;

typedef struct txs_regions {
    txs_region items[TXS_MAX_REGIONS]; /* in index order, and none empty */
    size_t count;
} txs_regions;

extern const char *const txs_axis_names[TXS_AXES];

/* Refuses a shape that is malformed, or whose bytes cannot be counted. */
TXS_PRIVATE txs_status txs_shape_check(txs_shape shape, size_t record_size);

/* "4 x 5 x 6", or "7500 x 2 in 2 layers"; and just the numbers of an index. Both return `text`. */
TXS_PRIVATE const char *txs_shape_text(txs_shape shape, char text[TXS_SHAPE_TEXT]);
const char *txs_index_text(const int64_t index[3], int rank, const char *separator,
                           char text[TXS_SHAPE_TEXT]);

/* The region of every record, with no buffer. */
TXS_PRIVATE txs_region txs_shape_region(txs_shape shape);

/* How records are counted: the number of record (0, 0, 0, 0), and the step along each axis. The
 * arithmetic wraps, so the first may lie before 0. */
typedef struct txs_numbering {
    size_t first, step[TXS_AXES];
} txs_numbering;

/* Counts by index in the whole. */
txs_numbering txs_shape_numbering(txs_shape shape);
size_t txs_region_number(const txs_region *region, const txs_numbering *numbering);

static inline size_t txs_shape_layer_records(txs_shape shape) {
    return shape.width * shape.height * shape.depth;
}

/* The index in the whole of a region's first record. */
TXS_PRIVATE size_t txs_shape_index(txs_shape shape, const txs_region *region);

/* Finds the box that a part lies in, and the range of that box's records that it is. The box of
 * a part made of indices is one row, of their positions, in its layer. */
TXS_PRIVATE txs_status txs_part_resolve(txs_shape shape, txs_part part, txs_region *box,
                                        size_t *first, size_t *count);
bool txs_part_is_indexed(txs_part part);
bool txs_part_has_rows(txs_part part);
TXS_PRIVATE bool txs_part_is_layers(txs_part part); /* one, or all */

TXS_PRIVATE size_t txs_region_records(const txs_region *region);

static inline unsigned char *txs_region_data(const txs_region *region) {
    return (unsigned char *)region->address;
}

/* Gives a region a buffer with no gaps between its rows. */
void txs_region_pack(txs_region *region, const void *data, size_t stride);
bool txs_region_is_packed(const txs_region *region, size_t stride);

bool txs_regions_overlap(const txs_region *a, const txs_region *b);

/* The box at `at` within a region, cut short at the region's far edges. */
txs_region txs_region_cut(const txs_region *region, const size_t at[TXS_AXES],
                          const size_t extent[TXS_AXES]);

/* Moves `at` to the next box of `step` within a region. Returns false after the last. */
bool txs_region_advance(const txs_region *region, size_t at[TXS_AXES], const size_t step[TXS_AXES]);

/* The boxes that make up a range of a region's records. */
txs_regions txs_region_range(const txs_region *region, size_t first, size_t count);

#endif
