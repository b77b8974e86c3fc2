/* The host back end, and the host's share of work on buffers. */
#ifndef TXS_HOST_H
#define TXS_HOST_H

#include "src/store.h"

extern const txs_backend txs_host_backend;

txs_status txs_host_digest_buffer(const txs_job *job, uint64_t *digest);

/* Packs one item of the job's buffer, taken to be its first record. */
txs_misfit txs_host_pack(const txs_job *job, const void *item, void *packed);

/* Copies a region of the job's buffer to or from a plain array: of packed records if `packed` is
 * set, and otherwise of the buffer's own. Up is towards the array. */
void txs_host_stage(const txs_job *job, const txs_region *region, void *array, bool packed,
                    txs_direction direction);

#endif
