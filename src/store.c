/* A store's life, and its views. */
#include "src/store.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/call.h"
#include "src/cuda/cuda.h"
#include "src/host/host.h"

#include <stdlib.h>

txs_status txs_store_open(txs_store *store, int device, txs_start start) {
    store->rotation = store->memory = 0;
    store->device = store->home = device;
    store->backend = device == TXS_DEVICE_HOST ? &txs_host_backend : txs_cuda_backend;
    store->state = NULL;
    store->pending = calloc(1, sizeof *store->pending);
    return store->pending ? store->backend->create(store, start) : TXS_NO_MEMORY("a store");
}

void txs_store_close(txs_store *store) {
    if (store->state) store->backend->destroy(store);
    txs_store_count(store, -(ptrdiff_t)store->memory);
    free(store->pending);
}

void txs_store_count(txs_store *store, ptrdiff_t bytes) {
    store->memory += (size_t)bytes;
    txs_memory_count(store->device, bytes, 0);
}

static txs_status build(txs_store *store, const txs_schema *schema, txs_shape shape, int device,
                        txs_start start) {
    TXS_TRY(txs_plan_create(schema, &store->plan));
    TXS_TRY(txs_schema_copy(schema, &store->schema, NULL));
    TXS_TRY(txs_selection_create(&store->plan, NULL, NULL, &store->whole));
    TXS_TRY(txs_shape_check(shape, txs_max(store->plan.size, store->plan.stored_size)));
    TXS_TRY(txs_device_resolve(&device));
    store->shape = shape;
    store->capacity = txs_shape_layer_records(shape);
    return txs_store_open(store, device, start);
}

void txs_store_free(txs_store *store) {
    txs_store_close(store);
    txs_selection_free(&store->whole);
    txs_plan_free(&store->plan);
    free(store->schema);
    free(store);
}

txs_status txs_store_make(const txs_schema *schema, txs_shape shape, int device, txs_start start,
                          txs_store **store) {
    *store = calloc(1, sizeof **store);
    if (!*store) return TXS_NO_MEMORY("a store");
    const txs_status status = build(*store, schema, shape, device, start);
    if (status != TXS_OK) {
        txs_store_free(*store);
        *store = NULL;
    }
    return status;
}

txs_status txs_store_create(const txs_schema *schema, txs_shape shape, int device,
                            txs_store **store) {
    TXS_RANGE;
    if (!store) return TXS_REFUSE("store is NULL");
    return txs_store_make(schema, shape, device, TXS_ZEROS, store);
}

void txs_store_destroy(txs_store *store) {
    TXS_RANGE;
    if (!store) return;
    if (store->device != TXS_DEVICE_HOST) {
        txs_cuda_idle(store);
        txs_cuda_trim(store);
    }
    txs_store_free(store);
}

txs_status txs_store_check(const txs_store *store) {
    if (!store) return TXS_REFUSE("store is NULL");
    if (!store->torn) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_MEMORY,
                    "a change of this list's capacity could neither finish nor be undone. Its "
                    "records are safe: free some memory on cuda:%d, and call txs_store_reserve",
                    store->device);
}

txs_status txs_store_await(const txs_store *store, txs_stream stream, txs_status status) {
    TXS_TRY(store->backend->wait(store, stream, NULL));
    return status;
}

txs_status txs_store_settle(const txs_store *store, txs_stream stream) {
    TXS_TRY(store->backend->drain(store));
    return store->backend->wait(store, stream, NULL);
}

txs_store_info txs_store_describe(const txs_store *store) {
    if (!store) return (txs_store_info){.device = TXS_DEVICE_HOST};
    return (txs_store_info){.shape = store->shape,
                            .device = store->device,
                            .records = txs_shape_layer_records(store->shape) * store->shape.layers,
                            .record_size = store->plan.size,
                            .packed_size = store->plan.packed_size,
                            .stored_size = store->plan.stored_size,
                            .plane_count = store->plan.plane_count,
                            .capacity = store->capacity,
                            .memory = store->memory,
                            .schema = store->schema};
}

txs_status txs_store_packed_size(const txs_store *store, const char *members, size_t *size) {
    if (!store || !size) return TXS_REFUSE("the store or the size is NULL");
    txs_selection selection;
    const txs_status status = txs_selection_create(&store->plan, members, NULL, &selection);
    *size = selection.packed_texels.size;
    txs_selection_free(&selection);
    return status;
}

txs_status txs_store_view(const txs_store *store, uint64_t plan_fingerprint, int rank,
                          txs_side side, txs_view *view, uint64_t *handles) {
    static const char *const ranks[] = {"list", "2D grid", "3D grid"};
    static const char *const sides[] = {"host", "GPU"};
    if (!store || !view || !handles) return TXS_REFUSE("the store or the view is NULL");
    if (rank < 1 || rank > 3) return TXS_REFUSE("view: rank %d is not 1, 2 or 3", rank);
    if (side != TXS_ON_HOST && side != TXS_ON_GPU)
        return TXS_REFUSE("view: side %d is neither TXS_ON_HOST nor TXS_ON_GPU", (int)side);
    if (plan_fingerprint != store->plan.fingerprint)
        return TXS_REFUSE("the view's plan is not the store's: create the store from the schema in "
                          "the view's own generated header");
    if (rank != store->shape.rank)
        return TXS_REFUSE("the view is of a %s, but the store is a %s", ranks[rank - 1],
                          ranks[store->shape.rank - 1]);
    if ((side == TXS_ON_HOST) != (store->device == TXS_DEVICE_HOST))
        return TXS_REFUSE("the view is for the %s, but the store is on the %s", sides[side],
                          sides[!side]);
    TXS_TRY(txs_store_check(store));
    *view = (txs_view){.shape = store->shape,
                       .slot = store->rotation,
                       .rotation = store->rotation,
                       .capacity = store->capacity,
                       .fault = store->pending,
                       .host_fault = store->pending};
    store->backend->view(store, view, handles);
    return TXS_OK;
}

/* An array lies in memory in tiles of 64 bytes by 8 rows, and a block takes whole tiles of the
 * widest plane. A list's folding sees to that by itself. Narrow texels leave a thread little to
 * have in flight, and small blocks are replaced sooner. */
static txs_dim3 best_block(int rank, unsigned width) {
    const unsigned threads = width == TXS_MAX_TEXEL ? 256 : 128, x = 64 / width;
    if (rank == 1) return (txs_dim3){threads, 1, 1};
    return rank == 2 ? (txs_dim3){x, threads / x, 1} : (txs_dim3){x, 8, threads / x / 8};
}

txs_launch txs_store_launch(const txs_store *store) {
    if (!store) return (txs_launch){{0}, {0}};
    const txs_shape shape = store->shape;
    txs_dim3 block = best_block(shape.rank, (unsigned)store->plan.planes[0].width);
    if (shape.rank > 1) { /* a thin grid gives its share of the block to x */
        for (; block.z > 1 && block.z / 2 >= shape.depth; block.z /= 2) block.x *= 2;
        for (; block.y > 1 && block.y / 2 >= shape.height; block.y /= 2) block.x *= 2;
    }
    return (txs_launch){{(unsigned)txs_max(txs_divide_up(shape.width, block.x), 1),
                         (unsigned)txs_divide_up(shape.height, block.y),
                         (unsigned)txs_divide_up(shape.depth, block.z)},
                        block};
}
