/* A store's life, and its views. */
#include "src/store.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/cuda/cuda.h"
#include "src/host.h"

#include <stdlib.h>

static txs_status allocate(txs_store *store, txs_shape shape, int device) {
    store->shape = shape;
    store->device = device;
    store->backend = device == TXS_DEVICE_HOST ? &txs_host_backend : txs_cuda_backend;
    store->state = NULL;
    store->host_fault = (txs_fault){.kind = TXS_FAULT_NONE};
    store->pending = &store->host_fault;
    return store->backend->create(store);
}

static txs_status build(txs_store *store, const txs_schema *schema, txs_shape shape, int device) {
    TXS_TRY(txs_plan_create(schema, &store->plan));
    TXS_TRY(txs_selection_create(&store->plan, NULL, NULL, &store->whole));
    TXS_TRY(txs_shape_check(shape, txs_max(store->plan.size, store->plan.stored_size)));
    TXS_TRY(txs_device_resolve(&device));
    return allocate(store, shape, device);
}

txs_status txs_store_create(const txs_schema *schema, txs_shape shape, int device,
                            txs_store **store) {
    if (!store) return TXS_REFUSE("store is NULL");
    *store = calloc(1, sizeof **store);
    if (!*store) return TXS_NO_MEMORY("a store");
    const txs_status status = build(*store, schema, shape, device);
    if (status != TXS_OK) {
        txs_store_destroy(*store);
        *store = NULL;
    }
    return status;
}

txs_status txs_store_borrow(const txs_store *model, txs_shape shape, int device, txs_store *store) {
    *store = *model;
    return allocate(store, shape, device);
}

void txs_store_destroy(txs_store *store) {
    if (!store) return;
    if (store->backend) store->backend->destroy(store);
    txs_selection_free(&store->whole);
    txs_plan_free(&store->plan);
    free(store);
}

txs_store_info txs_store_describe(const txs_store *store) {
    if (!store) return (txs_store_info){.device = TXS_DEVICE_HOST};
    const txs_region whole = txs_shape_region(store->shape);
    return (txs_store_info){.shape = store->shape,
                            .device = store->device,
                            .records = txs_region_records(&whole),
                            .record_size = store->plan.size,
                            .packed_size = store->plan.packed_size,
                            .stored_size = store->plan.stored_size,
                            .plane_count = store->plan.plane_count};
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
    *view =
        (txs_view){.shape = store->shape, .fault = store->pending, .host_fault = store->pending};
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
