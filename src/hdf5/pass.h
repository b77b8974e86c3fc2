/* One rank's pass over its share of a store: threads take a chunk each, and copy, hash, and read or
 * write it, so that the three overlap. */
#ifndef TXS_PASS_H
#define TXS_PASS_H

#include "src/hdf5/cut.h"

typedef struct txs_meter {
    txs_progress progress;
    size_t done, total;
} txs_meter;

/* Some of a cut's records. Their packed forms lie in `data`, which has room for the file's. */
typedef struct txs_lot {
    txs_region box;
    size_t first, count; /* among the cut's */
    unsigned char *data;
    unsigned char *spare; /* the pass's `spare_size` bytes for each record */
    txs_stream stream;    /* the thread's own on the pass's device, so that it waits for no other */
} txs_lot;

typedef struct txs_pass {
    const txs_file *file;
    const txs_entry *entry;
    const txs_record *record;
    const txs_cut *cut;
    uint64_t *blocks; /* the pass adds its records' terms to these digests */
    txs_meter *meter;
    int device; /* which the buffers are pinned for, and the streams are on; or the host */
    unsigned most_threads;
    size_t spare_size;
    /* The pass writes what `fetch` gives. Without that it reads, and calls any `deliver`. */
    txs_status (*fetch)(void *context, const txs_lot *lot);
    txs_status (*deliver)(void *context, const txs_lot *lot);
    void *context;
} txs_pass;

txs_status txs_pass_run(const txs_pass *pass);

/* The index in the whole of one of a lot's records. */
size_t txs_lot_index(const txs_cut *cut, const txs_lot *lot, size_t record);

/* The digest that a lot's records would have if they were these packed ones. */
uint64_t txs_lot_digest(const txs_cut *cut, const txs_lot *lot, unsigned char *data, size_t size);

#endif
