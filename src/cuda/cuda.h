/* All that the rest of the library asks of CUDA. A build without CUDA answers from absent.c. */
#ifndef TXS_CUDA_H
#define TXS_CUDA_H

#include "src/store.h"

extern const txs_backend *const txs_cuda_backend; /* or NULL */

txs_status txs_cuda_count(int *count);
txs_status txs_cuda_current(int *device);
txs_status txs_cuda_describe(int device, txs_device_info *info);

/* Finds what memory a buffer is, without starting CUDA in a program that does not use it. */
txs_status txs_cuda_locate(const void *data, size_t size, txs_location *location);

/* These are for buffers that txs_cuda_locate found to be CUDA's. */
txs_status txs_cuda_wait(txs_stream stream);
txs_status txs_cuda_fetch(void *host, const void *device, size_t size);
txs_status txs_cuda_digest_buffer(const txs_job *job, uint64_t *result);

#endif
