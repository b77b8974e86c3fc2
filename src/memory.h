/* Working memory, on the host or a GPU, counted for txs_device_memory. */
#ifndef TXS_MEMORY_H
#define TXS_MEMORY_H

#include "codecs/private.h"

#include <texelstore.h>

typedef enum txs_memory { TXS_PAGEABLE, TXS_PINNED, TXS_MANAGED, TXS_ON_DEVICE } txs_memory;

typedef struct txs_location {
    txs_memory memory;
    int device;   /* of managed and device memory */
    bool ordered; /* work queued on a stream may be using it */
} txs_location;

typedef enum txs_block_kind {
    TXS_BLOCK_PAGEABLE,
    TXS_BLOCK_PINNED,
    TXS_BLOCK_DEVICE, /* from cudaMalloc, which CUDA-aware MPI can share between processes */
    TXS_BLOCK_SCRATCH /* device memory that is taken and given back in a stream's order, quickly */
} txs_block_kind;

typedef struct txs_block {
    void *data;
    size_t size;
    txs_block_kind kind;
    struct txs_gpu *gpu; /* which the block keeps open */
} txs_block;

/* On TXS_DEVICE_HOST every kind is pageable memory. Only scratch memory uses `stream`. After a
 * failure the block is empty, and an empty or zeroed block may be freed. */
TXS_PRIVATE txs_status txs_block_create(int device, txs_block_kind kind, size_t size,
                                        txs_stream stream, txs_block *block);
TXS_PRIVATE void txs_block_free(txs_block *block, txs_stream stream);

/* Where a block of scratch memory on a device is. */
txs_location txs_scratch_location(int device);

/* Points `*data` at memory that a device reads quickly, in the order of `stream`. If that takes a
 * copy, `copy` holds it. */
TXS_PRIVATE txs_status txs_memory_bring(int device, const void **data, size_t size,
                                        txs_stream stream, txs_block *copy);

/* Copies between any two kinds of memory, after the work on `stream`, and waits. */
TXS_PRIVATE txs_status txs_memory_copy(void *to, const void *from, size_t size, txs_stream stream);

/* Adds to the bytes that the library holds on a device. */
TXS_PRIVATE void txs_memory_count(int device, ptrdiff_t stores, ptrdiff_t working);

#endif
