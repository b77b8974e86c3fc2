/* A route, as the tables that the bulk kernels read. This calls no CUDA function. */
#ifndef TXS_WINDOWS_H
#define TXS_WINDOWS_H

#include "codecs/route.h"
#include "kernels/bulk.h"

typedef struct txs_windows {
    txs_window *items;
    txs_piece *pieces;
    txs_lacing *lacings;
    txs_conversion *conversions;
    size_t count, piece_count, conversion_count;
    unsigned char *mask; /* for each byte of the image, the bits that move */
} txs_windows;

typedef enum txs_window_use {
    TXS_TO_COPY,         /* windows cover the image, and cut no encoded value */
    TXS_TO_COPY_MEMBERS, /* the same, less the words at their ends where nothing moves */
    TXS_TO_HASH          /* all but the last are whole stripes */
} txs_window_use;

/* Cuts a route's image into windows of at most `limit` bytes. `plan` is NULL if the route's source
 * is a buffer. Free `windows` whatever the result. */
txs_status txs_windows_create(const txs_plan *plan, const txs_route *route, size_t limit,
                              txs_window_use use, txs_windows *windows);
void txs_windows_free(txs_windows *windows);

/* Copies pieces, putting surfaces in place of their planes unless `handles` is NULL. */
void txs_pieces_bind(txs_piece *to, const txs_piece *from, size_t count, const uint64_t *handles);

/* Whether all that these pieces move is aligned words, or halves of them. */
bool txs_pieces_are_words(const txs_piece *pieces, const txs_lacing *lacings, size_t count);

#endif
