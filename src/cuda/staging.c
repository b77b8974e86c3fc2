#include "src/cuda/staging.h"

#include "codecs/numbers.h"
#include "src/cuda/cuda.h"
#include "src/host/host.h"
#include "src/workers.h"

enum {
    CHUNKS_A_WORKER = 4,
    MIN_CHUNK_BYTES = 512 << 10,
    DOWNLOAD_CHUNK_BYTES = 1 << 20, /* so that the host finds it still in cache */
    TINY_BYTES = 256 << 10,
    SMALL_BYTES = 2 << 20 /* a transfer this small is over before a pipeline has filled */
};

typedef enum method {
    DIRECT, /* the kernel reaches the buffer */
    BY_DMA, /* the copy engine carries chunks to or from device memory, where the kernel is */
    BY_HOST /* threads carry chunks to or from pinned memory */
} method;

typedef struct pipeline {
    txs_copier copier;
    const txs_job *job;
    bool packed; /* the docks hold packed records, and not the buffer's own */
    size_t item; /* their size */
    txs_chunks chunks;
    txs_lane *lanes[TXS_HOST_LANES];
    unsigned lane_count;
    bool forked; /* work goes on the docks' own streams, and not the caller's */
} pipeline;

static const txs_dock *next_dock(txs_lane *lane) { return &lane->docks[lane->turn++ % 2]; }

static txs_stream stream_of(const pipeline *p, const txs_dock *dock) {
    return p->forked ? dock->stream : p->job->stream;
}

static txs_status launch_on(const pipeline *p, void *memory, txs_region chunk, txs_stream stream) {
    txs_region_pack(&chunk, memory, p->item);
    return txs_copier_launch(&p->copier, &chunk, stream);
}

/* Queues the move of a chunk between the store and host memory. A kernel writes pinned memory at
 * the bus's speed. It reads a grid's tiles from it at half that, but starts sooner than the copy
 * engine. */
static txs_status queue_chunk(const pipeline *p, const txs_dock *dock, txs_region chunk,
                              void *host) {
    const size_t bytes = txs_region_records(&chunk) * p->item;
    txs_stream stream = stream_of(p, dock);
    if (host == dock->pinned && (p->copier.direction == TXS_DOWN || bytes < TINY_BYTES))
        return launch_on(p, host, chunk, stream);
    if (p->copier.direction == TXS_UP) {
        TXS_TRY(
            TXS_CUDA(cudaMemcpyAsync, dock->device, host, bytes, cudaMemcpyHostToDevice, stream));
        return launch_on(p, dock->device, chunk, stream);
    }
    TXS_TRY(launch_on(p, dock->device, chunk, stream));
    return TXS_CUDA(cudaMemcpyAsync, host, dock->device, bytes, cudaMemcpyDeviceToHost, stream);
}

static txs_status move_chunk(const pipeline *p, const txs_dock *dock, txs_region chunk,
                             void *host) {
    TXS_TRY(TXS_CUDA(cudaStreamWaitEvent, stream_of(p, dock), dock->idle, 0));
    TXS_TRY(queue_chunk(p, dock, chunk, host));
    return TXS_CUDA(cudaEventRecord, dock->idle, stream_of(p, dock));
}

static txs_status upload_by_host(pipeline *p, txs_lane *lane) {
    for (txs_region chunk; txs_chunks_next(&p->chunks, &chunk);) {
        const txs_dock *dock = next_dock(lane);
        TXS_TRY(TXS_CUDA(cudaEventSynchronize, dock->idle));
        txs_host_stage(p->job, &chunk, dock->pinned, p->packed, TXS_UP);
        TXS_TRY(move_chunk(p, dock, chunk, dock->pinned));
    }
    return TXS_OK;
}

/* The GPU fills one dock while this thread empties the other. */
static txs_status download_by_host(pipeline *p, txs_lane *lane) {
    const txs_dock *full = NULL;
    txs_region chunk = {.address = 0};
    do {
        const txs_region arrived = chunk;
        const txs_dock *dock = txs_chunks_next(&p->chunks, &chunk) ? next_dock(lane) : NULL;
        if (dock) TXS_TRY(move_chunk(p, dock, chunk, dock->pinned));
        if (full) {
            TXS_TRY(TXS_CUDA(cudaEventSynchronize, full->idle));
            txs_host_stage(p->job, &arrived, full->pinned, p->packed, TXS_DOWN);
        }
        full = dock;
    } while (full);
    return TXS_OK;
}

static txs_status work_by_host(void *shared, unsigned worker) {
    pipeline *p = shared;
    TXS_TRY(txs_gpu_enter(txs_arrays_of(p->copier.store)->gpu));
    txs_lane *lane = p->lanes[worker];
    return txs_gpu_leave(p->copier.direction == TXS_UP ? upload_by_host(p, lane)
                                                       : download_by_host(p, lane));
}

/* One dock's kernel runs during the other's copy. */
static txs_status work_by_dma(pipeline *p) {
    for (txs_region chunk; txs_chunks_next(&p->chunks, &chunk);)
        TXS_TRY(move_chunk(p, next_dock(p->lanes[0]), chunk, txs_region_data(&chunk)));
    return TXS_OK;
}

/* Makes the docks' streams follow what is queued on the caller's; or, to join, the reverse. */
static txs_status link_streams(const pipeline *p, bool join) {
    if (!p->forked) return TXS_OK;
    cudaEvent_t start = p->lanes[0]->start;
    if (!join) TXS_TRY(TXS_CUDA(cudaEventRecord, start, p->job->stream));
    for (unsigned n = 0; n < 2 * p->lane_count; n++) {
        const txs_dock *dock = &p->lanes[n / 2]->docks[n % 2];
        TXS_TRY(TXS_CUDA(cudaStreamWaitEvent, join ? p->job->stream : dock->stream,
                         join ? dock->idle : start, 0));
    }
    return TXS_OK;
}

static size_t chunk_bytes(const pipeline *p, method how) {
    if (how == BY_DMA)
        return p->lanes[0]->docks->pinned ? TXS_HOST_DOCK_BYTES : TXS_DEVICE_DOCK_BYTES;
    const size_t share = p->job->count * p->item / p->lane_count / CHUNKS_A_WORKER;
    return txs_min(txs_max(share, MIN_CHUNK_BYTES),
                   p->copier.direction == TXS_UP ? TXS_HOST_DOCK_BYTES : DOWNLOAD_CHUNK_BYTES);
}

static txs_status run_on_lanes(pipeline *p, method how) {
    const size_t records = chunk_bytes(p, how) / p->item;
    p->chunks = txs_chunks_start(&p->job->regions, records);
    p->forked = how == BY_DMA ? p->job->count > records : p->lane_count > 1;
    TXS_TRY(link_streams(p, false));
    txs_status status =
        how == BY_DMA ? work_by_dma(p) : txs_workers_run(p->lane_count, work_by_host, p);
    if (status == TXS_OK) status = link_streams(p, true);
    /* Work that was queued before a failure may have no event after it. */
    for (unsigned n = 0; status != TXS_OK && n < 2 * p->lane_count; n++)
        txs_cuda_ignore(cudaStreamSynchronize(stream_of(p, &p->lanes[n / 2]->docks[n % 2])));
    return status;
}

static txs_status run_direct(const txs_copier *copier, const txs_job *job) {
    for (size_t i = 0; i < job->regions.count; i++) {
        txs_region region = job->regions.items[i];
        if (job->location.memory == TXS_PINNED) {
            void *alias = NULL;
            TXS_TRY(TXS_CUDA(cudaHostGetDevicePointer, &alias, txs_region_data(&region), 0));
            region.address = (uintptr_t)alias;
        }
        TXS_TRY(txs_copier_launch(copier, &region, job->stream));
    }
    return TXS_OK;
}

static txs_status run_pipeline(pipeline *p, method how) {
    const txs_job *job = p->job;
    p->lane_count = 1;
    if (how == BY_HOST) {
        if (job->location.ordered) TXS_TRY(txs_cuda_wait(job->stream));
        p->lane_count =
            (unsigned)txs_min(txs_workers_for(job->count * txs_job_item_size(job)), TXS_HOST_LANES);
    }
    const bool wide = how == BY_DMA && job->location.memory == TXS_PINNED;
    txs_status status =
        txs_lanes_take(txs_arrays_of(p->copier.store)->gpu, wide ? TXS_DEVICE_LANE : TXS_HOST_LANE,
                       job->stream, p->lanes, &p->lane_count);
    p->copier.streaming = p->lane_count && job->count * p->item >= SMALL_BYTES &&
                          (how == BY_DMA || p->copier.direction == TXS_UP);
    if (status == TXS_OK)
        status = p->lane_count ? run_on_lanes(p, how) : run_direct(&p->copier, job);
    txs_lanes_give(p->lanes, p->lane_count);
    return status;
}

/* Whether only some of each record's bits may be touched. */
static bool is_sparse(const txs_job *job) { return job->keep && job->selection.buffer_texels.gaps; }

static bool is_plain(const txs_job *job) {
    return !is_sparse(job) && txs_region_is_packed(&job->box, txs_job_item_size(job));
}

bool txs_staging_is_small(const txs_job *job) {
    return job->location.memory == TXS_PAGEABLE && !job->location.ordered && !job->async &&
           is_plain(job) && job->count * txs_job_item_size(job) < SMALL_BYTES;
}

static method choose_method(const txs_job *job, txs_direction direction) {
    const size_t item = txs_job_item_size(job);
    if (direction == TXS_UP && txs_staging_is_small(job) && job->count * item >= TINY_BYTES)
        return BY_DMA;
    if (job->location.memory == TXS_PAGEABLE) return BY_HOST;
    /* A graph cannot keep a dock, and the copy engine would not heed a gate. */
    if (job->location.memory != TXS_PINNED || job->captured || job->indexing.gate) return DIRECT;
    if (is_plain(job)) return job->count * item < SMALL_BYTES ? DIRECT : BY_DMA;
    /* Scattered bytes cross the bus slowly, but only a kernel can move them in stream order. */
    return job->async ? DIRECT : BY_HOST;
}

txs_status txs_staging_copy(txs_copier copier) {
    const txs_job *job = copier.job;
    const method how = choose_method(job, copier.direction);
    pipeline p = {.copier = copier, .job = job, .packed = how == BY_HOST && is_sparse(job)};
    /* The host does not have the indices, and so could not name the record of a misfit. */
    if (copier.direction == TXS_UP && txs_job_is_indexed(job)) p.packed = false;
    const txs_route *route =
        p.packed ? &job->selection.packed_texels : &job->selection.buffer_texels;
    p.copier.keep = how == DIRECT && job->keep;
    p.copier.streaming = job->location.memory == TXS_ON_DEVICE;
    p.item = route->size;
    txs_status status = txs_copier_prepare(&p.copier, route);
    if (status == TXS_OK)
        status = how == DIRECT ? run_direct(&p.copier, job) : run_pipeline(&p, how);
    txs_windows_free(&p.copier.windows);
    return status;
}
