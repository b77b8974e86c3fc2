/* What the host back end's files share. */
#ifndef TXS_HOST_PARTS_H
#define TXS_HOST_PARTS_H

#include "codecs/loops.h"
#include "src/host/host.h"

/* ---- planes.c ---- */

txs_status txs_planes_create(txs_store *store, txs_start start);
void txs_planes_destroy(txs_store *store);
txs_status txs_planes_reallocate(txs_store *store, size_t capacity, txs_stream stream);
const txs_items *txs_planes_of(const txs_store *store);

/* Where in each plane a region's first record is. */
size_t txs_planes_place(const txs_store *store, const txs_region *region);

/* ---- lists.c ---- */

txs_status txs_host_check(const txs_store *store, txs_job *job, txs_index_rule rule,
                          txs_fault *fault);
txs_status txs_host_compact(const txs_store *store, const unsigned char *mask, txs_stream stream,
                            size_t *kept);

/* ---- runs.c ---- */

/* Records that are consecutive in the store and in their numbers, and evenly spaced in the buffer.
 */
typedef struct txs_runs_of {
    const txs_region *region;
    size_t at[TXS_AXES], step[TXS_AXES];
    bool more;
} txs_runs_of;

/* `store` is NULL for work on the buffer alone. */
txs_runs_of txs_runs_start(const txs_store *store, const txs_job *job, const txs_region *region);
bool txs_runs_next(txs_runs_of *runs, txs_region *run);

static inline txs_items txs_run_buffer(const txs_region *run) {
    return (txs_items){txs_region_data(run), run->pitch[0]};
}

/* A run as a batch whose source is one array, of its buffer. */
txs_batch txs_run_batch(const txs_job *job, const txs_region *run, const txs_items *buffer);

#endif
