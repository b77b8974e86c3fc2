/* The host codec: a route, run over many records. */
#ifndef TXS_LOOPS_H
#define TXS_LOOPS_H

#include "codecs/route.h"

/* An item for each record. A stride of 0 repeats one item. */
typedef struct txs_items {
    unsigned char *data;
    size_t stride;
} txs_items;

/* In each of these, `source` has an entry for each plane of the route, and the `count` records
 * start at item `first` of the source and item 0 of the image. */

void txs_route_write(const txs_route *route, txs_items image, const txs_items *source, size_t first,
                     size_t count);

/* Bits of the image that no move covers become zero, unless `keep` is set. */
void txs_route_read(const txs_route *route, txs_items image, const txs_items *source, size_t first,
                    size_t count, bool keep);

/* The digest of the records' packed images, given the first one's index in the whole. */
uint64_t txs_route_digest(const txs_route *route, size_t index, const txs_items *source,
                          size_t first, size_t count);

#endif
