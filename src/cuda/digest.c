#include "src/cuda/digest.h"

#include "codecs/digest.h"
#include "codecs/numbers.h"
#include "src/cuda/cuda.h"
#include "src/cuda/kernels.h"
#include "src/cuda/windows.h"

enum { MOST_SUMS = 2048, MOST_SETS = 256, PIECE_BYTES = TXS_HOST_DOCK_BYTES / 4 };

_Static_assert(sizeof(txs_digest_args) <= TXS_ARGUMENT_BYTES, "a digest fits a launch");

typedef struct results {
    unsigned long long total;
    txs_misfit misfit;
} results;

/* What both halves of a dock hold. Results in device memory have to be zeroed and fetched, which
 * takes longer than a small digest. So a few blocks write their sums straight to pinned memory. */
typedef struct dock_memory {
    results results;
    unsigned long long sums[MOST_SUMS];
    uint64_t tables[]; /* those that do not go among a kernel's arguments */
} dock_memory;

typedef struct digester {
    const txs_store *store;
    const txs_job *job;
    dock_memory *pinned, *device;
    txs_windows windows;
    size_t sum_count;
    bool has_results;
} digester;

static void bind_pieces(const digester *d, size_t layer, txs_piece *pieces) {
    txs_pieces_bind(pieces, d->windows.pieces, d->windows.piece_count,
                    d->store ? txs_arrays_handles(d->store, layer) : NULL);
}

static void set_near_tables(const digester *d, const txs_region *box, txs_digest_args *args) {
    const txs_windows *w = &d->windows;
    memcpy(args->windows, w->items, w->count * sizeof *w->items);
    bind_pieces(d, box->origin[3], args->pieces);
    memcpy(args->lacings, w->lacings, w->piece_count * sizeof *w->lacings);
}

/* Adds a table after the `used` bytes that there are, and returns where the GPU will have it. */
static const void *add_table(const digester *d, size_t *used, const void *table, size_t size) {
    const size_t at = *used;
    memcpy((char *)d->pinned->tables + at, table, size);
    *used += size;
    return (char *)d->device->tables + at;
}

static txs_status send_far_tables(const digester *d, const txs_region *box, size_t sets,
                                  txs_digest_args *args) {
    const txs_windows *w = &d->windows;
    TXS_TRY(txs_cuda_wait(d->job->stream)); /* the last box may still need its tables */
    for (size_t set = 0; set < sets; set++)
        bind_pieces(d, box->origin[3] + set, (txs_piece *)d->pinned->tables + set * w->piece_count);
    size_t used = sets * w->piece_count * sizeof *w->pieces;
    args->far_pieces = (const txs_piece *)d->device->tables;
    args->pane_pieces = w->piece_count;
    args->far_conversions =
        add_table(d, &used, w->conversions, w->conversion_count * sizeof *w->conversions);
    args->far_lacings = add_table(d, &used, w->lacings, w->piece_count * sizeof *w->lacings);
    args->far_windows = add_table(d, &used, w->items, w->count * sizeof *w->items);
    return TXS_CUDA(cudaMemcpyAsync, d->device->tables, d->pinned->tables, used,
                    cudaMemcpyHostToDevice, d->job->stream);
}

static txs_status place_sums(digester *d, txs_dim3 grid, txs_digest_args *args) {
    const size_t blocks = (size_t)grid.x * grid.y * grid.z;
    if (d->sum_count + blocks <= MOST_SUMS && !d->windows.conversion_count) {
        args->sums = d->pinned->sums + d->sum_count;
        d->sum_count += blocks;
        return TXS_OK;
    }
    args->total = &d->device->results.total;
    if (d->has_results) return TXS_OK;
    d->has_results = true;
    return TXS_CUDA(cudaMemsetAsync, &d->device->results, 0, sizeof(results), d->job->stream);
}

static txs_status digest_box(digester *d, size_t size, const txs_region *box) {
    const txs_job *job = d->job;
    const txs_windows *w = &d->windows;
    const int rank = job->shape.rank;
    const size_t sets = txs_tiling_sets(rank, box);
    txs_digest_args args = {.reporting = txs_tiling_number(&job->numbering, rank, box,
                                                           job->selection.packed_buffer.origin,
                                                           &d->device->results.misfit),
                            .seed_step = txs_seed_step(job->order_free),
                            .size = (uint32_t)size,
                            .window_count = (uint32_t)w->count,
                            .pane_records = job->numbering.step[3]};
    if (sets > 1 || w->count > TXS_TABLE_WINDOWS || w->piece_count > TXS_TABLE_PIECES ||
        w->conversion_count)
        TXS_TRY(send_far_tables(d, box, sets, &args));
    else
        set_near_tables(d, box, &args);

    const txs_placing placing =
        d->store ? txs_arrays_placing(d->store) : (txs_placing){.layers = 0};
    txs_form form =
        txs_tiling_digest(d->store ? &placing : NULL, rank, box, txs_job_item_size(job), &args);
    const bool aligned = d->store || args.alignment >= 4;
    form.grain = aligned && txs_pieces_are_words(w->pieces, w->lacings, w->piece_count) ? 4 : 1;
    TXS_TRY(place_sums(d, form.grid, &args));
    return txs_kernel_launch(TXS_VERB_digest, form, &args, job->stream);
}

static txs_status digest_region(digester *d, size_t size, const txs_region *region) {
    const int rank = d->job->shape.rank;
    const size_t sets =
        txs_min(PIECE_BYTES / sizeof(txs_piece) / txs_max(d->windows.piece_count, 1), MOST_SETS);
    size_t at[TXS_AXES] = {0}, step[TXS_AXES];
    txs_tiling_limit(rank, region, size, sets, step);
    do {
        const txs_region box = txs_region_cut(region, at, step);
        TXS_TRY(digest_box(d, size, &box));
    } while (txs_region_advance(region, at, step));
    return TXS_OK;
}

static txs_status digest_job(digester *d, size_t size, const txs_dock *dock) {
    const txs_job *job = d->job;
    d->pinned = dock->pinned;
    d->device = dock->device;
    TXS_TRY(TXS_CUDA(cudaStreamWaitEvent, job->stream, dock->idle, 0));
    for (size_t n = 0; n < job->regions.count; n++)
        TXS_TRY(digest_region(d, size, &job->regions.items[n]));
    if (!d->has_results) return TXS_OK;
    return TXS_CUDA(cudaMemcpyAsync, &d->pinned->results, &d->device->results, sizeof(results),
                    cudaMemcpyDeviceToHost, job->stream);
}

static uint64_t take_results(const digester *d) {
    const results found = d->has_results ? d->pinned->results : (results){.total = 0};
    if (!d->store) *d->job->misfit = found.misfit;
    uint64_t total = found.total;
    for (size_t n = 0; n < d->sum_count; n++) total += d->pinned->sums[n];
    return total;
}

txs_status txs_gpu_digest(txs_gpu *gpu, const txs_store *store, const txs_job *job,
                          uint64_t *result) {
    if (!store) TXS_TRY(txs_stream_check(job->stream));
    const txs_plan *plan = store ? &store->plan : NULL;
    const txs_route *route = plan ? &job->selection.packed_texels : &job->selection.packed_buffer;
    digester d = {.store = store, .job = job};
    txs_lane *lane = NULL;
    unsigned lanes = 1;
    txs_status status = txs_windows_create(plan, route, txs_tiling_digest_window(route->size),
                                           TXS_TO_HASH, &d.windows);
    if (status == TXS_OK) status = txs_lanes_take(gpu, TXS_HOST_LANE, job->stream, &lane, &lanes);
    if (status == TXS_OK) {
        status = digest_job(&d, route->size, lane->docks);
        const txs_status waited = TXS_CUDA(cudaStreamSynchronize, job->stream);
        if (status == TXS_OK) status = waited;
        if (status == TXS_OK) *result = take_results(&d);
        txs_lanes_give(&lane, 1);
    }
    txs_windows_free(&d.windows);
    return status;
}
