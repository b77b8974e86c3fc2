/* Launching the digest kernels. The GPU must be current. */
#ifndef TXS_CUDA_DIGEST_H
#define TXS_CUDA_DIGEST_H

#include "src/cuda/arrays.h"

/* Computes the digest of a job's records in a store, and waits for it. If `store` is NULL, the
 * records are those in the job's buffer. */
txs_status txs_gpu_digest(txs_gpu *gpu, const txs_store *store, const txs_job *job,
                          uint64_t *result);

#endif
