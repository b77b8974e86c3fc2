/* A GPU store's state: its planes as arrays from cudaMalloc3DArray. */
#ifndef TXS_ARRAYS_H
#define TXS_ARRAYS_H

#include "src/cuda/gpu.h"
#include "src/cuda/queue.h"
#include "src/cuda/tiling.h"
#include "src/store.h"

#include <stdatomic.h>

enum { TXS_UPLOADS = 64 };

/* What kernels report to, and views point to, in device memory. */
typedef struct txs_view_data {
    txs_fault fault;
    txs_misfit uploads[TXS_UPLOADS]; /* one for each upload that is waiting to hear of its own */
    uint64_t handles[];
} txs_view_data;

typedef struct txs_array {
    cudaArray_t array;
    uint64_t surface, texture;
    txs_footprint footprint;
} txs_array;

typedef struct txs_arrays {
    txs_gpu *gpu;
    txs_footprint footprint;
    txs_array *items;  /* for each plane of each set; empty where a plane begins no array */
    uint64_t *handles; /* a view's, for each set */
    txs_view_data *view_data;
    txs_queue queue;
    _Atomic uint64_t uploading; /* a bit for each of the view data's uploads that is in use */
    atomic_bool may_fault;      /* even with no encodings */
} txs_arrays;

static inline txs_arrays *txs_arrays_of(const txs_store *store) { return store->state; }

static inline txs_placing txs_arrays_placing(const txs_store *store) {
    return txs_tiling_place(&txs_arrays_of(store)->footprint, store->shape, store->rotation);
}

/* The handles of the set that holds a layer. */
const uint64_t *txs_arrays_handles(const txs_store *store, size_t layer);

txs_status txs_arrays_create(txs_store *store, txs_start start);
void txs_arrays_destroy(txs_store *store);
txs_status txs_arrays_reallocate(txs_store *store, size_t capacity, txs_stream stream);

#endif
