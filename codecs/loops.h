/* The host codec: a route, run over many records. */
#ifndef TXS_LOOPS_H
#define TXS_LOOPS_H

#include "codecs/private.h"
#include "codecs/route.h"

enum { TXS_CACHE_LINE = 64 };

/* An item for each record. A stride of 0 repeats one item. */
typedef struct txs_items {
    unsigned char *data;
    size_t stride;
} txs_items;

/* Some records: `count` of them, from item `first` of the source and item 0 of the image. */
typedef struct txs_batch {
    const txs_items *source; /* an entry for each plane of the route */
    size_t first, count;
    size_t index;       /* of the first, in the whole */
    txs_misfit *misfit; /* where to report a value that has no code */
    bool order_free;    /* for a digest */
} txs_batch;

void txs_route_write(const txs_route *route, txs_items image, txs_batch batch);

/* Bits of the image that no move covers become zero, unless `keep` is set. */
void txs_route_read(const txs_route *route, txs_items image, txs_batch batch, bool keep);

/* The same two, where record i of the batch is item at[i] past the first of the source. */
void txs_route_scatter(const txs_route *route, txs_items image, txs_batch batch, const size_t *at);
void txs_route_gather(const txs_route *route, txs_items image, txs_batch batch, const size_t *at,
                      bool keep);

/* A write whose record i is item at[i] of the image. The route must have no encodings. */
void txs_route_pick(const txs_route *route, txs_items image, txs_batch batch, const size_t *at);

/* The digest of a batch whose packed records, of `size` bytes, are these items. */
TXS_PRIVATE uint64_t txs_items_digest(txs_items packed, size_t size, txs_batch batch);

/* The digest of the records' packed images. */
uint64_t txs_route_digest(const txs_route *route, txs_batch batch);

#endif
