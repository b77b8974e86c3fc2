#include "src/cuda/staging.h"

#include "codecs/numbers.h"
#include "src/host.h"
#include "src/workers.h"
#include "tune.h"

enum {
    MIN_CHUNK_BYTES = 256 << 10,
    CHUNKS_A_WORKER = 4,
    /* Below this, a kernel that reads pinned memory itself is done before a pipeline has filled. */
    MIN_DMA_BYTES = 32 << 20
};

typedef enum method {
    DIRECT, /* the kernel reaches the buffer */
    BY_DMA, /* the copy engine carries chunks to or from device memory, and the kernel meets those
             */
    BY_HOST /* threads carry chunks to or from pinned memory, and the kernel meets those */
} method;

typedef struct pipeline {
    txs_copier copier;
    const txs_job *job;
    bool packed; /* the slots hold packed records */
    size_t item; /* their size */
    txs_chunks chunks;
    txs_lane *lanes[TXS_LANES];
    unsigned lane_count;
    bool forked; /* work goes on the slots' own streams, and not the caller's */
} pipeline;

static txs_slot *next_slot(txs_lane *lane) { return &lane->slots[lane->turn++ % 2]; }

static txs_stream stream_of(const pipeline *p, const txs_slot *slot) {
    return p->forked ? slot->stream : p->job->stream;
}

static txs_status launch_on(const pipeline *p, const txs_slot *slot, txs_staging staging,
                            txs_region chunk) {
    txs_region_pack(&chunk, slot->memory[staging], p->item);
    return txs_copier_launch(&p->copier, &chunk, stream_of(p, slot));
}

/* The event is recorded after a failure too, for some of the work may have been queued. */
static txs_status release(const pipeline *p, const txs_slot *slot, txs_status status) {
    const cudaError_t recorded = cudaEventRecord(slot->idle, stream_of(p, slot));
    return status == TXS_OK ? txs_cuda_status((int)recorded, "cudaEventRecord") : status;
}

static txs_status upload_by_host(pipeline *p, txs_lane *lane) {
    for (txs_region chunk; txs_chunks_next(&p->chunks, &chunk);) {
        const txs_slot *slot = next_slot(lane);
        TXS_TRY(TXS_CUDA(cudaEventSynchronize, slot->idle));
        txs_host_stage(p->job, &chunk, slot->memory[TXS_STAGING_PINNED], p->packed, TXS_UP);
        TXS_TRY(release(p, slot, launch_on(p, slot, TXS_STAGING_PINNED, chunk)));
    }
    return TXS_OK;
}

/* The GPU fills one slot while this thread empties the other. */
static txs_status download_by_host(pipeline *p, txs_lane *lane) {
    const txs_slot *full = NULL;
    txs_region arrived, chunk = {.address = 0};
    do {
        arrived = chunk;
        const txs_slot *slot = txs_chunks_next(&p->chunks, &chunk) ? next_slot(lane) : NULL;
        if (slot) {
            TXS_TRY(TXS_CUDA(cudaStreamWaitEvent, stream_of(p, slot), slot->idle, 0));
            TXS_TRY(release(p, slot, launch_on(p, slot, TXS_STAGING_PINNED, chunk)));
        }
        if (full) {
            TXS_TRY(TXS_CUDA(cudaEventSynchronize, full->idle));
            txs_host_stage(p->job, &arrived, full->memory[TXS_STAGING_PINNED], p->packed, TXS_DOWN);
        }
        full = slot;
    } while (full);
    return TXS_OK;
}

static txs_status work_by_host(void *shared, unsigned worker) {
    pipeline *p = shared;
    TXS_TRY(txs_gpu_enter(p->copier.surfaces->gpu));
    txs_lane *lane = p->lanes[worker];
    return txs_gpu_leave(p->copier.direction == TXS_UP ? upload_by_host(p, lane)
                                                       : download_by_host(p, lane));
}

static txs_status move_by_dma(const pipeline *p, const txs_slot *slot, txs_region chunk) {
    void *user = txs_region_data(&chunk), *ours = slot->memory[TXS_STAGING_DEVICE];
    const size_t bytes = txs_region_records(&chunk) * p->item;
    txs_stream stream = stream_of(p, slot);
    TXS_TRY(TXS_CUDA(cudaStreamWaitEvent, stream, slot->idle, 0));
    if (p->copier.direction == TXS_DOWN) {
        TXS_TRY(launch_on(p, slot, TXS_STAGING_DEVICE, chunk));
        return TXS_CUDA(cudaMemcpyAsync, user, ours, bytes, cudaMemcpyDeviceToHost, stream);
    }
    TXS_TRY(TXS_CUDA(cudaMemcpyAsync, ours, user, bytes, cudaMemcpyHostToDevice, stream));
    return launch_on(p, slot, TXS_STAGING_DEVICE, chunk);
}

/* One slot's kernel runs during another's copy. */
static txs_status work_by_dma(pipeline *p) {
    txs_region chunk;
    for (unsigned n = 0; txs_chunks_next(&p->chunks, &chunk); n++) {
        const txs_slot *slot = next_slot(p->lanes[n % p->lane_count]);
        TXS_TRY(release(p, slot, move_by_dma(p, slot, chunk)));
    }
    return TXS_OK;
}

/* Makes the slots' streams follow what is queued on the caller's; or, to join, the reverse. */
static txs_status link_streams(const pipeline *p, bool join) {
    if (!p->forked) return TXS_OK;
    cudaEvent_t start = p->lanes[0]->start;
    if (!join) TXS_TRY(TXS_CUDA(cudaEventRecord, start, p->job->stream));
    for (unsigned n = 0; n < 2 * p->lane_count; n++) {
        const txs_slot *slot = &p->lanes[n / 2]->slots[n % 2];
        TXS_TRY(TXS_CUDA(cudaStreamWaitEvent, join ? p->job->stream : slot->stream,
                         join ? slot->idle : start, 0));
    }
    return TXS_OK;
}

static txs_status run_pipeline(pipeline *p, method how) {
    const txs_job *job = p->job;
    const size_t bytes = job->count * p->item;
    if (how == BY_HOST && job->location.ordered)
        TXS_TRY(TXS_CUDA(cudaStreamSynchronize, job->stream));
    p->lane_count = how == BY_DMA
                        ? tune("T_DL", 1)
                        : (unsigned)txs_min(txs_workers_for(job->count * txs_job_item_size(job)),
                                            tune("T_L", 12));
    txs_status status = txs_lanes_take(p->copier.surfaces->gpu,
                                       how == BY_DMA ? TXS_STAGING_DEVICE : TXS_STAGING_PINNED,
                                       p->lanes, &p->lane_count);
    if (status == TXS_OK) {
        const size_t share = txs_max(bytes / p->lane_count / CHUNKS_A_WORKER, MIN_CHUNK_BYTES);
        const size_t most = how == BY_DMA ? TXS_SLOT_BYTES : tune("T_C", 2048) << 10;
        p->chunks = txs_chunks_start(&job->regions, txs_min(share, most) / p->item);
        p->forked = how == BY_DMA || p->lane_count > 1;
        status = link_streams(p, false);
    }
    if (status == TXS_OK) {
        status = how == BY_DMA ? work_by_dma(p) : txs_workers_run(p->lane_count, work_by_host, p);
        const txs_status joined = link_streams(p, true);
        if (status == TXS_OK) status = joined;
    }
    txs_lanes_give(p->lanes, p->lane_count);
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

static method choose_method(const txs_job *job, bool sparse) {
    if (job->location.memory == TXS_PAGEABLE) return BY_HOST;
    if (job->location.memory != TXS_PINNED) return DIRECT;
    const size_t item = txs_job_item_size(job);
    /* Scattered bytes cross the bus slowly, but only a kernel can move them in stream order. */
    if (sparse || job->box.pitch[0] != item) return job->async ? DIRECT : BY_HOST;
    return txs_region_is_packed(&job->box, item) &&
                   job->count * item >= tune("T_DMA", MIN_DMA_BYTES)
               ? BY_DMA
               : DIRECT;
}

txs_status txs_staging_copy(txs_copier copier, const txs_job *job) {
    const txs_route *route = &job->selection->buffer_texels;
    const bool sparse = job->keep && route->gaps;
    const method how = choose_method(job, sparse);
    pipeline p = {.copier = copier, .job = job, .packed = how == BY_HOST && sparse};
    if (p.packed) route = &job->selection->packed_texels;
    p.copier.keep = how == DIRECT && job->keep;
    p.item = route->size;
    txs_status status = txs_copier_prepare(&p.copier, route);
    if (status == TXS_OK)
        status = how == DIRECT ? run_direct(&p.copier, job) : run_pipeline(&p, how);
    txs_windows_free(&p.copier.windows);
    return status;
}
