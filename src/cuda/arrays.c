/* The CUDA back end: a store's planes as arrays from cudaMalloc3DArray. */
#include "codecs/numbers.h"
#include "src/cuda/cuda.h"
#include "src/cuda/staging.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { UPLOADS = 64 };

/* What kernels report to, and views point to, in device memory. */
typedef struct view_data {
    txs_fault fault;
    txs_misfit uploads[UPLOADS]; /* one for each upload that is waiting to hear of its own */
    uint64_t handles[];
} view_data;

typedef struct cuda_store {
    txs_surfaces surfaces;
    cudaArray_t *arrays; /* beside the handles; NULL where a handle is not the first of its array */
    size_t count;
    view_data *view_data;
    _Atomic uint64_t uploading; /* a bit for each of those in use */
    atomic_bool viewed;         /* until then only an encoding can fault */
} cuda_store;

static const txs_surfaces *surfaces_of(const txs_store *store) {
    return &((const cuda_store *)store->state)->surfaces;
}

static bool is_normalised(const txs_plan_plane *plane) { return plane->channels >= TXS_UNORM16S; }

static txs_status create_array(const txs_layout *layout, const txs_plan_plane *plane,
                               cudaArray_t *array, uint64_t *handle, uint64_t *texture_handle) {
    const int size = txs_channel_size(plane->channels), count = plane->width / size,
              bits = 8 * size;
    const struct cudaChannelFormatDesc format = {
        bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0,
        plane->channels == TXS_INTS ? cudaChannelFormatKindSigned
        : is_normalised(plane)      ? cudaChannelFormatKindUnsigned
                                    : cudaChannelFormatKindFloat};
    const struct cudaExtent extent = {layout->extent[0], layout->extent[1] * (size_t)plane->rows,
                                      layout->extent[2]};
    const unsigned flags =
        cudaArraySurfaceLoadStore | (layout->surface == TXS_SURFACE_LAYERED ? cudaArrayLayered : 0);
    TXS_TRY(TXS_CUDA(cudaMalloc3DArray, array, &format, extent, flags));
    const struct cudaResourceDesc resource = {.resType = cudaResourceTypeArray,
                                              .res.array.array = *array};
    cudaSurfaceObject_t surface = 0;
    TXS_TRY(TXS_CUDA(cudaCreateSurfaceObject, &surface, &resource));
    *handle = surface;
    if (!plane->texture) return TXS_OK;

    /* Samplers apply boundaries themselves: wrap and mirror need normalised coordinates, which
     * lose precision on a large grid. */
    const struct cudaTextureDesc filter = {
        .addressMode = {cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp},
        .filterMode = cudaFilterModeLinear,
        .readMode = is_normalised(plane) ? cudaReadModeNormalizedFloat : cudaReadModeElementType};
    cudaTextureObject_t texture = 0;
    TXS_TRY(TXS_CUDA(cudaCreateTextureObject, &texture, &resource, &filter, NULL));
    *texture_handle = texture;
    return TXS_OK;
}

static txs_status fill_regions(const txs_store *store, const txs_route *route, const void *value,
                               const txs_regions *regions, txs_stream stream) {
    txs_copier copier = {store, surfaces_of(store), TXS_UP, .keep = true, .value = value};
    txs_status status = txs_copier_prepare(&copier, route);
    for (size_t i = 0; i < regions->count && status == TXS_OK; i++)
        status = txs_copier_launch(&copier, &regions->items[i], stream);
    txs_windows_free(&copier.windows);
    return status;
}

static txs_status create_arrays(const txs_store *store, cuda_store *cuda) {
    uint64_t *handles = cuda->surfaces.handles;
    for (size_t set = 0; set < cuda->count; set += store->plan.handle_count) {
        for (size_t i = set; i < set + store->plan.plane_count; i++) {
            const txs_plan_plane *plane = &store->plan.planes[i - set];
            if (plane->row)
                handles[i] = handles[i - 1];
            else
                TXS_TRY(create_array(&cuda->surfaces.layout, plane, &cuda->arrays[i], &handles[i],
                                     &handles[set + plane->texture]));
        }
    }

    txs_stream stream = cudaStreamPerThread;
    const size_t table = cuda->surfaces.layout.sets > 1 ? cuda->count * sizeof *handles : 0;
    TXS_TRY(TXS_CUDA(cudaMalloc, (void **)&cuda->view_data, sizeof(view_data) + table));
    TXS_TRY(TXS_CUDA(cudaMemsetAsync, cuda->view_data, 0, sizeof(view_data), stream));
    if (table)
        TXS_TRY(TXS_CUDA(cudaMemcpyAsync, cuda->view_data->handles, handles, table,
                         cudaMemcpyHostToDevice, stream));

    static const unsigned char zeros[TXS_MAX_RECORD_SIZE];
    const txs_region whole = txs_shape_region(store->shape);
    const txs_regions all = txs_region_range(&whole, 0, txs_region_records(&whole));
    TXS_TRY(fill_regions(store, &store->whole.packed_texels, zeros, &all, stream));
    return TXS_CUDA(cudaStreamSynchronize, stream);
}

static txs_status create(txs_store *store) {
    cuda_store *cuda = calloc(1, sizeof *cuda);
    if (!cuda) return TXS_NO_MEMORY("a store");
    store->state = cuda;
    txs_surfaces *s = &cuda->surfaces;
    TXS_TRY(txs_gpu_open(store->device, &s->gpu));
    TXS_TRY(txs_layout_choose(&store->plan, store->shape, &s->gpu->info, &s->layout));

    const size_t bytes = txs_store_describe(store).records * store->plan.stored_size;
    txs_status status = TXS_ERROR_MEMORY;
    if (bytes <= s->gpu->info.memory) {
        const size_t count = s->layout.sets * store->plan.handle_count;
        s->handles = calloc(count, sizeof *s->handles);
        cuda->arrays = calloc(count, sizeof(cudaArray_t));
        if (!s->handles || !cuda->arrays) return TXS_NO_MEMORY("a store");
        cuda->count = count;
        TXS_TRY(txs_gpu_enter(s->gpu));
        status = txs_gpu_leave(create_arrays(store, cuda));
    }
    if (status != TXS_ERROR_MEMORY) return status;
    return TXS_FAIL(status,
                    "out of memory on cuda:%d, which has %zu bytes in all, for a store of %zu",
                    store->device, s->gpu->info.memory, bytes);
}

static void destroy(txs_store *store) {
    cuda_store *cuda = store->state;
    if (!cuda) return;
    txs_surfaces *s = &cuda->surfaces;
    if (cuda->count && txs_gpu_enter(s->gpu) == TXS_OK) {
        cudaDeviceSynchronize(); /* cudaFreeArray does not promise to, and a view has no stream */
        for (size_t i = cuda->count; i--;) {
            if (i % store->plan.handle_count >= store->plan.plane_count && s->handles[i])
                cudaDestroyTextureObject(s->handles[i]);
            if (!cuda->arrays[i]) continue;
            if (s->handles[i]) cudaDestroySurfaceObject(s->handles[i]);
            cudaFreeArray(cuda->arrays[i]);
        }
        if (cuda->view_data) cudaFree(cuda->view_data);
        txs_gpu_leave(TXS_OK);
    }
    if (s->gpu) txs_gpu_close(s->gpu);
    free(s->handles);
    free((void *)cuda->arrays);
    free(cuda);
}

/* Where a record is exactly one texel of a grid, the driver's own copy needs no kernel after it. */
static bool is_texel_upload(const txs_store *store, const txs_job *job) {
    const txs_route *route = &job->selection->buffer_texels;
    return txs_staging_is_small(job) && store->shape.rank > 1 &&
           surfaces_of(store)->layout.sets == 1 && job->regions.count == 1 &&
           route->move_count == 1 && route->moves->size == route->size && !route->gaps &&
           !route->coded && route->size == store->plan.stored_size;
}

static txs_status upload_texels(const txs_store *store, const txs_region *box, txs_stream stream) {
    const int third = store->shape.rank == 3 ? 2 : 3;
    const struct cudaMemcpy3DParms parameters = {
        .srcPtr = {txs_region_data(box), box->extent[0] * store->plan.stored_size, box->extent[0],
                   box->extent[1]},
        .dstArray = ((const cuda_store *)store->state)->arrays[0],
        .dstPos = {box->origin[0], box->origin[1], box->origin[third]},
        .extent = {box->extent[0], box->extent[1], box->extent[third]},
        .kind = cudaMemcpyHostToDevice};
    return TXS_CUDA(cudaMemcpy3DAsync, &parameters, stream);
}

/* Clears a misfit that has been read, but not its lock, which another stream's kernel may hold. */
static txs_status clear_misfit(txs_misfit *misfit, txs_stream stream) {
    TXS_TRY(TXS_CUDA(cudaMemsetAsync, &misfit->rank, 0, sizeof misfit->rank, stream));
    return txs_cuda_wait(stream);
}

static txs_status upload_and_listen(txs_copier copier, const txs_job *job) {
    txs_misfit found;
    TXS_TRY(txs_staging_copy(copier, job));
    TXS_TRY(TXS_CUDA(cudaMemcpyAsync, &found, copier.misfit, sizeof found, cudaMemcpyDeviceToHost,
                     job->stream));
    TXS_TRY(txs_cuda_wait(job->stream));
    if (!found.rank) return TXS_OK;
    *job->misfit = found;
    return clear_misfit(copier.misfit, job->stream);
}

/* An upload that waits reports its own values, whatever other threads are uploading. */
static txs_status upload_coded(txs_copier copier, const txs_job *job) {
    cuda_store *cuda = copier.store->state;
    unsigned n = 0;
    while (atomic_fetch_or(&cuda->uploading, (uint64_t)1 << n) >> n & 1) {
        n = (n + 1) % UPLOADS;
        if (!n) sched_yield();
    }
    copier.misfit = &cuda->view_data->uploads[n];
    const txs_status status = upload_and_listen(copier, job);
    cuda->uploading &= ~((uint64_t)1 << n);
    return status;
}

static txs_status copy(const txs_store *store, const txs_job *job, txs_direction direction) {
    const cuda_store *cuda = store->state;
    const txs_copier copier = {store, &cuda->surfaces, .direction = direction,
                               .misfit = &cuda->view_data->fault.misfit};
    TXS_TRY(txs_gpu_enter(cuda->surfaces.gpu));
    if (direction == TXS_UP && is_texel_upload(store, job))
        return txs_gpu_leave(upload_texels(store, job->regions.items, job->stream));
    if (direction == TXS_UP && job->selection->buffer_texels.coded && !job->async)
        return txs_gpu_leave(upload_coded(copier, job));
    return txs_gpu_leave(txs_staging_copy(copier, job));
}

static txs_status fill(const txs_store *store, const txs_job *job) {
    TXS_TRY(txs_gpu_enter(surfaces_of(store)->gpu));
    return txs_gpu_leave(fill_regions(store, &job->selection->packed_texels,
                                      txs_region_data(job->regions.items), &job->regions,
                                      job->stream));
}

static txs_status digest_on(const txs_plan *plan, const txs_surfaces *surfaces, const txs_job *job,
                            uint64_t *result) {
    TXS_TRY(txs_gpu_enter(surfaces->gpu));
    return txs_gpu_leave(txs_launch_digest(plan, surfaces, job, result));
}

static txs_status digest(const txs_store *store, const txs_job *job, uint64_t *result) {
    return digest_on(&store->plan, surfaces_of(store), job, result);
}

txs_status txs_cuda_digest_buffer(const txs_job *job, uint64_t *result) {
    txs_surfaces none = {.gpu = NULL};
    TXS_TRY(txs_gpu_open(job->location.device, &none.gpu));
    const txs_status status = digest_on(NULL, &none, job, result);
    txs_gpu_close(none.gpu);
    return status;
}

static void view(const txs_store *store, txs_view *result, uint64_t *handles) {
    cuda_store *cuda = store->state;
    cuda->viewed = true;
    result->fold = cuda->surfaces.layout.fold;
    result->fault = &cuda->view_data->fault;
    if (cuda->surfaces.layout.sets > 1) {
        result->layer_handles = cuda->view_data->handles;
        result->host_layer_handles = cuda->surfaces.handles;
    }
    memcpy(handles, cuda->surfaces.handles, store->plan.handle_count * sizeof *handles);
}

static txs_status take_fault(const txs_store *store, txs_stream stream, txs_fault *fault) {
    const cuda_store *cuda = store->state;
    txs_fault *pending = &cuda->view_data->fault;
    if (cuda->viewed || store->plan.encodings)
        TXS_TRY(TXS_CUDA(cudaMemcpyAsync, fault, pending, sizeof *fault, cudaMemcpyDeviceToHost,
                         stream));
    TXS_TRY(txs_cuda_wait(stream));
    if (fault->misfit.rank) TXS_TRY(clear_misfit(&pending->misfit, stream));
    if (fault->kind == TXS_FAULT_NONE) return TXS_OK;
    TXS_TRY(TXS_CUDA(cudaMemsetAsync, &pending->kind, 0, sizeof pending->kind, stream));
    return txs_cuda_wait(stream);
}

static txs_status wait(const txs_store *store, txs_stream stream, txs_fault *fault) {
    TXS_TRY(txs_gpu_enter(surfaces_of(store)->gpu));
    return txs_gpu_leave(take_fault(store, stream, fault));
}

static const txs_backend backend = {create, destroy, copy, fill, digest, view, wait};
const txs_backend *const txs_cuda_backend = &backend;
