#include "src/cuda/arrays.h"

#include "codecs/numbers.h"
#include "src/cuda/cuda.h"
#include "src/cuda/moves.h"

#include <stdlib.h>

/* ---- One array ---- */

static bool is_normalised(const txs_plan_plane *plane) { return plane->channels >= TXS_UNORM16S; }

/* Takes the array's footprint, and sets the rest. Free the array whatever the result. */
static txs_status create_array(txs_store *store, const txs_plan_plane *plane, txs_array *made) {
    const txs_footprint *footprint = &made->footprint;
    const int size = txs_channel_size(plane->channels), count = plane->width / size,
              bits = 8 * size;
    const struct cudaChannelFormatDesc format = {
        bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0,
        plane->channels == TXS_INTS ? cudaChannelFormatKindSigned
        : is_normalised(plane)      ? cudaChannelFormatKindUnsigned
                                    : cudaChannelFormatKindFloat};
    const struct cudaExtent extent = {
        footprint->extent[0], footprint->extent[1] * (size_t)plane->rows, footprint->extent[2]};
    const unsigned flags = cudaArraySurfaceLoadStore |
                           (footprint->surface == TXS_SURFACE_LAYERED ? cudaArrayLayered : 0);
    txs_status status = TXS_CUDA(cudaMalloc3DArray, &made->array, &format, extent, flags);
    if (status == TXS_ERROR_MEMORY && txs_gpu_trim(txs_arrays_of(store)->gpu))
        status = TXS_CUDA(cudaMalloc3DArray, &made->array, &format, extent, flags);
    TXS_TRY(status);
    txs_store_count(store, (ptrdiff_t)txs_footprint_bytes(footprint, plane));
    const struct cudaResourceDesc resource = {.resType = cudaResourceTypeArray,
                                              .res.array.array = made->array};
    cudaSurfaceObject_t surface = 0;
    TXS_TRY(TXS_CUDA(cudaCreateSurfaceObject, &surface, &resource));
    made->surface = surface;
    if (!plane->texture) return TXS_OK;

    /* Samplers apply boundaries themselves: wrap and mirror need normalised coordinates, which
     * lose precision on a large grid. */
    const struct cudaTextureDesc filter = {
        .addressMode = {cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp},
        .filterMode = cudaFilterModeLinear,
        .readMode = is_normalised(plane) ? cudaReadModeNormalizedFloat : cudaReadModeElementType};
    cudaTextureObject_t texture = 0;
    TXS_TRY(TXS_CUDA(cudaCreateTextureObject, &texture, &resource, &filter, NULL));
    made->texture = texture;
    return TXS_OK;
}

static void free_array(txs_store *store, const txs_plan_plane *plane, const txs_array *array) {
    if (array->texture) txs_cuda_ignore(cudaDestroyTextureObject(array->texture));
    if (array->surface) txs_cuda_ignore(cudaDestroySurfaceObject(array->surface));
    if (!array->array) return;
    txs_cuda_ignore(cudaFreeArray(array->array));
    txs_store_count(store, -(ptrdiff_t)txs_footprint_bytes(&array->footprint, plane));
}

/* Gives the planes that an array holds their handles, in a set's table. */
static void set_handles(const txs_plan *plan, size_t first, const txs_array *array,
                        uint64_t *handles) {
    const txs_plan_plane *plane = &plan->planes[first];
    for (int row = 0; row < plane->rows; row++) handles[first + (size_t)row] = array->surface;
    if (plane->texture) handles[plane->texture] = array->texture;
}

/* ---- A store's ---- */

const uint64_t *txs_arrays_handles(const txs_store *store, size_t layer) {
    const txs_arrays *arrays = txs_arrays_of(store);
    const size_t sets = arrays->footprint.sets;
    const size_t set = sets > 1 ? txs_layer_slot(layer, store->rotation, sets) : 0;
    return arrays->handles + set * store->plan.handle_count;
}

static txs_status out_of_memory(const txs_store *store, size_t capacity) {
    return TXS_FAIL(TXS_ERROR_MEMORY,
                    "out of memory on cuda:%d, which has %zu bytes in all, for a store of %zu",
                    store->device, txs_arrays_of(store)->gpu->info.memory,
                    txs_store_texel_bytes(store, capacity));
}

static txs_status choose_footprint(const txs_store *store, size_t capacity,
                                   txs_footprint *footprint) {
    const txs_device_info *gpu = &txs_arrays_of(store)->gpu->info;
    txs_shape room = store->shape;
    if (room.rank == 1) room.width = capacity;
    TXS_TRY(txs_footprint_choose(&store->plan, room, gpu, footprint));
    return txs_store_texel_bytes(store, capacity) <= gpu->memory ? TXS_OK
                                                                 : out_of_memory(store, capacity);
}

static txs_status create_arrays(txs_store *store, txs_arrays *arrays, txs_start start) {
    const txs_plan *plan = &store->plan;
    const size_t sets = arrays->footprint.sets;
    for (size_t n = 0; n < sets * plan->plane_count; n++) {
        const size_t set = n / plan->plane_count, plane = n % plan->plane_count;
        if (plan->planes[plane].row) continue;
        arrays->items[n].footprint = arrays->footprint;
        TXS_TRY(create_array(store, &plan->planes[plane], &arrays->items[n]));
        set_handles(plan, plane, &arrays->items[n], arrays->handles + set * plan->handle_count);
    }

    txs_stream stream = NULL;
    const size_t table = sets > 1 ? sets * plan->handle_count * sizeof *arrays->handles : 0;
    TXS_TRY(txs_gpu_stream(arrays->gpu, &stream));
    TXS_TRY(TXS_CUDA(cudaMalloc, (void **)&arrays->view_data, sizeof(txs_view_data) + table));
    txs_status status =
        TXS_CUDA(cudaMemsetAsync, arrays->view_data, 0, sizeof(txs_view_data), stream);
    if (status == TXS_OK && table)
        status = TXS_CUDA(cudaMemcpyAsync, arrays->view_data->handles, arrays->handles, table,
                          cudaMemcpyHostToDevice, stream);
    if (status == TXS_OK && start == TXS_ZEROS)
        status = txs_store_clear(store, txs_shape_region(store->shape), stream);
    const txs_status waited = txs_cuda_wait(stream);
    return status == TXS_OK ? waited : status;
}

txs_status txs_arrays_create(txs_store *store, txs_start start) {
    txs_arrays *arrays = calloc(1, sizeof *arrays);
    if (!arrays) return TXS_NO_MEMORY("a store");
    store->state = arrays;
    pthread_mutex_init(&arrays->queue.lock, NULL);
    TXS_TRY(txs_gpu_open(store->device, &arrays->gpu));
    TXS_TRY(choose_footprint(store, store->capacity, &arrays->footprint));
    arrays->handles = calloc(arrays->footprint.sets * store->plan.handle_count, sizeof(uint64_t));
    arrays->items = calloc(arrays->footprint.sets * store->plan.plane_count, sizeof(txs_array));
    if (!arrays->handles || !arrays->items) return TXS_NO_MEMORY("a store");
    TXS_TRY(txs_gpu_enter(arrays->gpu));
    const txs_status status = txs_gpu_leave(create_arrays(store, arrays, start));
    return status == TXS_ERROR_MEMORY ? out_of_memory(store, store->capacity) : status;
}

void txs_arrays_destroy(txs_store *store) {
    txs_arrays *arrays = txs_arrays_of(store);
    const txs_plan *plan = &store->plan;
    const bool alive = arrays->items && txs_gpu_enter(arrays->gpu) == TXS_OK;
    txs_queue_free(&arrays->queue, alive);
    if (alive) {
        for (size_t n = arrays->footprint.sets * plan->plane_count; n--;)
            free_array(store, &plan->planes[n % plan->plane_count], &arrays->items[n]);
        if (arrays->view_data) txs_cuda_ignore(cudaFree(arrays->view_data));
        txs_gpu_leave(TXS_OK);
    }
    if (arrays->gpu) txs_gpu_close(arrays->gpu);
    free(arrays->handles);
    free(arrays->items);
    free(arrays);
}

/* cudaFreeArray does not promise to wait, and a view has no stream. */
void txs_cuda_idle(const txs_store *store) {
    txs_gpu *gpu = txs_arrays_of(store)->gpu;
    if (!gpu || txs_gpu_enter(gpu) != TXS_OK) return;
    txs_cuda_ignore(cudaDeviceSynchronize());
    txs_gpu_leave(TXS_OK);
}

txs_stream txs_cuda_own_stream(const txs_store *store) { return txs_arrays_of(store)->gpu->stream; }

void txs_cuda_trim(const txs_store *store) {
    txs_gpu *gpu = txs_arrays_of(store)->gpu;
    if (txs_gpu_enter(gpu) != TXS_OK) return;
    txs_gpu_trim(gpu);
    txs_gpu_leave(TXS_OK);
}

/* ---- A list's capacity ---- */

static bool fold_alike(const txs_footprint *a, const txs_footprint *b) {
    return memcmp(&a->fold, &b->fold, sizeof a->fold) == 0;
}

static txs_status fill_array(const txs_store *store, size_t plane, const txs_array *to,
                             const txs_array *from, txs_stream stream) {
    if (!store->shape.width) return TXS_OK;
    const txs_region all = txs_shape_region(store->shape);
    const txs_mirror_side target = {txs_tiling_place(&to->footprint, store->shape, 0), 1, all, NULL,
                                    to->surface};
    const txs_mirror_side source = {txs_tiling_place(&from->footprint, store->shape, 0), 1, all,
                                    NULL, from->surface};
    const txs_status status = txs_moves_mirror(
        &store->plan, plane, (size_t)store->plan.planes[plane].rows, target, source, stream);
    const txs_status waited = txs_cuda_wait(stream);
    return status == TXS_OK ? waited : status;
}

/* Makes the array that a plane begins anew, unless it has this footprint already. */
static txs_status remake_array(txs_store *store, size_t plane, const txs_footprint *footprint,
                               txs_stream stream) {
    txs_arrays *arrays = txs_arrays_of(store);
    const txs_plan_plane *first = &store->plan.planes[plane];
    const txs_array old = arrays->items[plane];
    if (first->row || (fold_alike(&old.footprint, footprint) &&
                       !memcmp(old.footprint.extent, footprint->extent, sizeof footprint->extent)))
        return TXS_OK;
    txs_array fresh = {.footprint = *footprint};
    txs_status status = create_array(store, first, &fresh);
    if (status == TXS_OK) status = fill_array(store, plane, &fresh, &old, stream);
    if (status == TXS_OK) {
        arrays->items[plane] = fresh;
        set_handles(&store->plan, plane, &fresh, arrays->handles);
    }
    free_array(store, first, status == TXS_OK ? &old : &fresh);
    return status;
}

/* Going back in the reverse order needs at each step just the memory that going forward freed. If
 * something else has taken that, the arrays stay mixed, which matters only if they fold unalike. */
static void go_back(txs_store *store, size_t capacity, txs_stream stream) {
    const txs_arrays *arrays = txs_arrays_of(store);
    store->torn = false;
    for (size_t plane = store->plan.plane_count; plane--;) {
        if (remake_array(store, plane, &arrays->footprint, stream) == TXS_OK) continue;
        store->torn |= !fold_alike(&arrays->items[plane].footprint, &arrays->footprint);
        store->capacity = txs_min(store->capacity, capacity);
    }
}

txs_status txs_arrays_reallocate(txs_store *store, size_t capacity, txs_stream stream) {
    txs_arrays *arrays = txs_arrays_of(store);
    txs_footprint footprint;
    TXS_TRY(choose_footprint(store, capacity, &footprint));
    TXS_TRY(txs_gpu_enter(arrays->gpu));
    txs_status status = TXS_OK;
    for (size_t plane = 0; plane < store->plan.plane_count && status == TXS_OK; plane++)
        status = remake_array(store, plane, &footprint, stream);
    if (status == TXS_OK) {
        arrays->footprint = footprint;
        store->capacity = capacity;
        store->torn = false;
    } else {
        go_back(store, capacity, stream);
    }
    return txs_gpu_leave(status == TXS_ERROR_MEMORY ? out_of_memory(store, capacity) : status);
}
