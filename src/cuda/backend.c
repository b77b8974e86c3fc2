/* The CUDA back end's table, and its transfers, digests, views and waits. */
#include "src/cuda/cuda.h"
#include "src/cuda/digest.h"
#include "src/cuda/moves.h"
#include "src/cuda/staging.h"

#include <sched.h>
#include <stdlib.h>

/* Runs a call with the store's GPU current. */
#define RETURN_ON_GPU(store, call)                                                                 \
    TXS_TRY(txs_gpu_enter(txs_arrays_of(store)->gpu));                                             \
    return txs_gpu_leave(call)

/* Where a record is exactly one texel of a grid, the driver's own copy needs no kernel after it. */
static bool is_texel_upload(const txs_store *store, const txs_job *job) {
    const txs_route *route = &job->selection.buffer_texels;
    return txs_staging_is_small(job) && store->shape.rank > 1 &&
           txs_arrays_of(store)->footprint.sets == 1 && !store->rotation &&
           !txs_job_is_indexed(job) && job->regions.count == 1 && route->move_count == 1 &&
           route->moves->size == route->size && !route->gaps && !route->coded &&
           route->size == store->plan.stored_size;
}

static txs_status upload_texels(const txs_store *store, const txs_region *box, txs_stream stream) {
    const int third = txs_tiling_third_axis(store->shape.rank);
    const struct cudaMemcpy3DParms parameters = {
        .srcPtr = {txs_region_data(box), box->extent[0] * store->plan.stored_size, box->extent[0],
                   box->extent[1]},
        .dstArray = txs_arrays_of(store)->items->array,
        .dstPos = {box->origin[0], box->origin[1], box->origin[third]},
        .extent = {box->extent[0], box->extent[1], box->extent[third]},
        .kind = cudaMemcpyHostToDevice};
    return TXS_CUDA(cudaMemcpy3DAsync, &parameters, stream);
}

static txs_status upload_and_listen(txs_copier copier) {
    const txs_job *job = copier.job;
    txs_misfit found;
    TXS_TRY(TXS_CUDA(cudaMemsetAsync, copier.misfit, 0, sizeof found, job->stream));
    txs_status status = txs_staging_copy(copier);
    if (status == TXS_OK)
        status = TXS_CUDA(cudaMemcpyAsync, &found, copier.misfit, sizeof found,
                          cudaMemcpyDeviceToHost, job->stream);
    TXS_TRY(txs_cuda_wait(job->stream));
    if (status == TXS_OK && found.rank) *job->misfit = found;
    return status;
}

/* An upload that waits reports its own values, whatever other threads are uploading. */
static txs_status upload_coded(txs_copier copier) {
    txs_arrays *arrays = txs_arrays_of(copier.store);
    unsigned n = 0;
    while (atomic_fetch_or(&arrays->uploading, (uint64_t)1 << n) >> n & 1) {
        n = (n + 1) % TXS_UPLOADS;
        if (!n) sched_yield();
    }
    copier.misfit = &arrays->view_data->uploads[n];
    const txs_status status = upload_and_listen(copier);
    arrays->uploading &= ~((uint64_t)1 << n);
    return status;
}

static txs_status run_transfer(const txs_store *store, const txs_job *job,
                               txs_direction direction) {
    const txs_copier copier = {store, job, .direction = direction,
                               .misfit = &txs_arrays_of(store)->view_data->fault.misfit};
    if (direction == TXS_UP && is_texel_upload(store, job))
        return upload_texels(store, job->regions.items, job->stream);
    if (direction == TXS_UP && job->selection.buffer_texels.coded && !job->async)
        return upload_coded(copier);
    return txs_staging_copy(copier);
}

static txs_status transfer(const txs_store *store, const txs_job *job, txs_direction direction) {
    RETURN_ON_GPU(store, run_transfer(store, job, direction));
}

/* The value goes in as an image of the texels, so that no window ends inside one. */
static txs_status run_fill(const txs_store *store, const txs_job *job) {
    txs_route route = job->selection.packed_texels;
    route.size = store->plan.stored_size;
    txs_move *moves = calloc(1, route.move_count * sizeof *moves + route.size);
    if (!moves) return TXS_NO_MEMORY("a fill");
    unsigned char *image = (unsigned char *)(moves + route.move_count);
    for (size_t n = 0; n < route.move_count; n++) {
        const txs_move *m = &route.moves[n];
        moves[n] = *m;
        moves[n].image = store->plan.planes[m->plane].offset + m->offset;
        memcpy(image + moves[n].image, txs_region_data(job->regions.items) + m->image, m->size);
    }
    route.moves = moves;

    txs_copier copier = {store, job, TXS_UP, .keep = true, .value = image};
    txs_status status = txs_copier_prepare(&copier, &route);
    for (size_t i = 0; i < job->regions.count && status == TXS_OK; i++)
        status = txs_copier_launch(&copier, &job->regions.items[i], job->stream);
    txs_windows_free(&copier.windows);
    free(moves);
    return status;
}

static txs_status fill(const txs_store *store, const txs_job *job) {
    RETURN_ON_GPU(store, run_fill(store, job));
}

static txs_status digest(const txs_store *store, const txs_job *job, uint64_t *result) {
    RETURN_ON_GPU(store, txs_gpu_digest(txs_arrays_of(store)->gpu, store, job, result));
}

txs_status txs_cuda_digest_buffer(const txs_job *job, uint64_t *result) {
    txs_gpu *gpu = NULL;
    TXS_TRY(txs_gpu_open(job->location.device, &gpu));
    txs_status status = txs_gpu_enter(gpu);
    if (status == TXS_OK) status = txs_gpu_leave(txs_gpu_digest(gpu, NULL, job, result));
    txs_gpu_close(gpu);
    return status;
}

static txs_status check(const txs_store *store, txs_job *job, txs_index_rule rule,
                        txs_fault *fault) {
    RETURN_ON_GPU(store, txs_moves_check(store, job, rule, fault));
}

static txs_status compact(const txs_store *store, const unsigned char *mask, txs_stream stream,
                          size_t *kept) {
    RETURN_ON_GPU(store, txs_moves_compact(store, mask, stream, kept));
}

txs_status txs_cuda_shuffle(const txs_store *store, const txs_job *order, const void *strays) {
    RETURN_ON_GPU(store, txs_moves_shuffle(store, order, strays));
}

txs_status txs_cuda_copy_texels(const txs_store *to, const txs_region *target,
                                const txs_store *from, const txs_region *source,
                                txs_stream stream) {
    const txs_mirror_side in = {txs_arrays_placing(to), to->shape.rank, *target, to, 0};
    const txs_mirror_side out = {txs_arrays_placing(from), from->shape.rank, *source, from, 0};
    RETURN_ON_GPU(to, txs_moves_mirror(&to->plan, 0, to->plan.plane_count, in, out, stream));
}

static void view(const txs_store *store, txs_view *result, uint64_t *handles) {
    txs_arrays *arrays = txs_arrays_of(store);
    arrays->may_fault = true;
    result->fold = arrays->footprint.fold;
    result->fault = &arrays->view_data->fault;
    if (arrays->footprint.sets > 1) {
        result->layer_handles = arrays->view_data->handles;
        result->host_layer_handles = arrays->handles;
    }
    memcpy(handles, txs_arrays_handles(store, 0), store->plan.handle_count * sizeof *handles);
}

static txs_status take_fault(const txs_store *store, txs_stream stream, txs_fault *fault) {
    const txs_arrays *arrays = txs_arrays_of(store);
    txs_fault *pending = &arrays->view_data->fault;
    if (arrays->may_fault || store->plan.encodings)
        TXS_TRY(TXS_CUDA(cudaMemcpyAsync, fault, pending, sizeof *fault, cudaMemcpyDeviceToHost,
                         stream));
    TXS_TRY(txs_cuda_wait(stream));
    /* The misfit's lock is not cleared, for another stream's kernel may hold it. */
    if (fault->misfit.rank)
        TXS_TRY(TXS_CUDA(cudaMemsetAsync, &pending->misfit.rank, 0, sizeof(uint64_t), stream));
    if (fault->kind != TXS_FAULT_NONE)
        TXS_TRY(TXS_CUDA(cudaMemsetAsync, &pending->kind, 0, sizeof pending->kind, stream));
    return fault->misfit.rank || fault->kind != TXS_FAULT_NONE ? txs_cuda_wait(stream) : TXS_OK;
}

static txs_status wait(const txs_store *store, txs_stream stream, txs_fault *fault) {
    RETURN_ON_GPU(store, fault ? take_fault(store, stream, fault) : txs_cuda_wait(stream));
}

static txs_status note(const txs_store *store, txs_stream stream) {
    RETURN_ON_GPU(store, txs_queue_note(&txs_arrays_of(store)->queue, stream));
}

static txs_status drain(const txs_store *store) {
    RETURN_ON_GPU(store, txs_queue_drain(&txs_arrays_of(store)->queue));
}

static const txs_backend backend = {.create = txs_arrays_create,
                                    .destroy = txs_arrays_destroy,
                                    .reallocate = txs_arrays_reallocate,
                                    .view = view,
                                    .transfer = transfer,
                                    .fill = fill,
                                    .digest = digest,
                                    .check = check,
                                    .compact = compact,
                                    .wait = wait,
                                    .note = note,
                                    .drain = drain};
const txs_backend *const txs_cuda_backend = &backend;
