#include "src/host.h"

#include "codecs/error.h"
#include "codecs/loops.h"
#include "codecs/numbers.h"
#include "src/cuda/cuda.h"
#include "src/workers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    CACHE_LINE = 64,
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    MIN_CHUNK_BYTES = 256 << 10,
    CHUNKS_A_WORKER = 8
};

typedef struct host_store {
    void *memory;
    txs_items planes[];
} host_store;

/* ---- Runs: records that are consecutive in the store and evenly spaced in the buffer ---- */

typedef struct run {
    txs_items buffer;
    size_t index, count;
} run;

typedef struct runs {
    txs_shape shape;
    const txs_region *region;
    size_t at[TXS_AXES], step[TXS_AXES];
    bool more;
} runs;

static runs runs_of(txs_shape shape, const txs_region *region) {
    const txs_region whole = txs_shape_region(shape);
    runs r = {shape, region, {0}, {region->extent[0], 1, 1, 1}, true};
    size_t records = region->extent[0];
    for (int axis = 1; axis < TXS_AXES; records *= region->extent[axis++]) {
        if (region->extent[axis - 1] != whole.extent[axis - 1]) break;
        if (region->extent[axis] > 1 && region->pitch[axis] != records * region->pitch[0]) break;
        r.step[axis] = region->extent[axis];
    }
    return r;
}

static bool next_run(runs *r, run *next) {
    if (!r->more) return false;
    const txs_region box = txs_region_cut(r->region, r->at, r->step);
    *next = (run){{txs_region_data(&box), box.pitch[0]},
                  txs_shape_index(r->shape, &box),
                  txs_region_records(&box)};
    r->more = txs_region_advance(r->region, r->at, r->step);
    return true;
}

/* A run as a batch whose source is a store's planes; or, with none, its buffer. */
static txs_batch batch_of(const txs_job *job, const txs_items *planes, const run *r) {
    return (txs_batch){planes ? planes : &r->buffer, planes ? r->index : 0, r->count, r->index,
                       job->misfit};
}

txs_misfit txs_host_pack(const txs_job *job, const void *item, void *packed) {
    const txs_route *route = &job->selection->packed_buffer;
    const txs_items source = {(unsigned char *)item, 0};
    txs_misfit misfit = {0};
    txs_route_read(
        route, (txs_items){packed, route->size},
        (txs_batch){&source, 0, 1, txs_shape_index(job->shape, job->regions.items), &misfit},
        false);
    return misfit;
}

/* An ordinary store would first fetch its line, and the GPU would then have to take it back. */
static void copy_past_cache(unsigned char *to, const unsigned char *from, size_t size) {
    size_t done = 0;
#ifdef __SSE2__
    if (size >= PAGE) {
        done = -(uintptr_t)to % CACHE_LINE;
        memcpy(to, from, done);
        for (; done + CACHE_LINE <= size; done += CACHE_LINE) {
            for (size_t k = done; k < done + CACHE_LINE; k += sizeof(__m128i))
                _mm_stream_si128((__m128i *)(to + k), _mm_loadu_si128((const __m128i *)(from + k)));
        }
        _mm_sfence();
    }
#endif
    memcpy(to + done, from + done, size - done);
}

void txs_host_stage(const txs_job *job, const txs_region *region, void *array, bool packed,
                    txs_direction direction) {
    txs_move all = {.size = txs_job_item_size(job), .mask = 0xFF};
    const txs_route verbatim = {
        .size = all.size, .moved = all.size, .moves = &all, .move_count = 1};
    const txs_route *route = packed ? &job->selection->packed_buffer : &verbatim;
    txs_items image = {array, route->size};
    runs rows = runs_of(job->shape, region);
    for (run r; next_run(&rows, &r); image.data += r.count * image.stride) {
        if (direction == TXS_DOWN)
            txs_route_write(route, image, batch_of(job, NULL, &r));
        else if (packed || r.buffer.stride != image.stride)
            txs_route_read(route, image, batch_of(job, NULL, &r), false);
        else
            copy_past_cache(image.data, r.buffer.data, r.count * image.stride);
    }
}

/* ---- Tasks: an action on every run of a job, on several threads ---- */

typedef struct task {
    const txs_job *job;
    const txs_items *planes;
    uint64_t (*action)(const struct task *task, run r); /* returns a term of the sum */
    txs_chunks chunks;
    _Atomic uint64_t sum;
} task;

static uint64_t upload_run(const task *t, run r) {
    txs_route_write(&t->job->selection->buffer_texels, r.buffer, batch_of(t->job, t->planes, &r));
    return 0;
}

/* The job's pitches are all zero, so every record comes from the one value. */
static uint64_t fill_run(const task *t, run r) {
    txs_route_write(&t->job->selection->packed_texels, r.buffer, batch_of(t->job, t->planes, &r));
    return 0;
}

static uint64_t download_run(const task *t, run r) {
    txs_route_read(&t->job->selection->buffer_texels, r.buffer, batch_of(t->job, t->planes, &r),
                   t->job->keep);
    return 0;
}

static uint64_t digest_store_run(const task *t, run r) {
    return txs_route_digest(&t->job->selection->packed_texels, batch_of(t->job, t->planes, &r));
}

static uint64_t digest_buffer_run(const task *t, run r) {
    return txs_route_digest(&t->job->selection->packed_buffer, batch_of(t->job, NULL, &r));
}

static txs_status work(void *shared, unsigned worker) {
    (void)worker;
    task *t = shared;
    uint64_t sum = 0;
    for (txs_region chunk; txs_chunks_next(&t->chunks, &chunk);) {
        runs rows = runs_of(t->job->shape, &chunk);
        for (run r; next_run(&rows, &r);) sum += t->action(t, r);
    }
    t->sum += sum;
    return TXS_OK;
}

static txs_status run_task(task *t) {
    const txs_job *job = t->job;
    if (job->location.ordered) TXS_TRY(txs_cuda_wait(job->stream));
    const size_t item = txs_job_item_size(job);
    const unsigned workers = txs_workers_for(job->count * item);
    const size_t share = workers > 1 ? job->count / workers / CHUNKS_A_WORKER : job->count;
    t->chunks = txs_chunks_start(&job->regions, txs_max(share, MIN_CHUNK_BYTES / item));
    return txs_workers_run(workers, work, t);
}

static txs_status run_digest(task *t, uint64_t *digest) {
    TXS_TRY(run_task(t));
    *digest = t->sum;
    return TXS_OK;
}

txs_status txs_host_digest_buffer(const txs_job *job, uint64_t *digest) {
    return run_digest(&(task){.job = job, .action = digest_buffer_run}, digest);
}

/* ---- The back end ---- */

static const txs_items *planes_of(const txs_store *store) {
    return ((const host_store *)store->state)->planes;
}

/* An odd number of cache lines, so that the planes of one record fall in different cache sets. */
static size_t plane_bytes(size_t records, const txs_plan_plane *plane) {
    return (txs_divide_up(records * (size_t)plane->width, CACHE_LINE) | 1) * CACHE_LINE;
}

static txs_status create(txs_store *store) {
    const txs_plan *plan = &store->plan;
    host_store *host = calloc(1, sizeof *host + plan->plane_count * sizeof *host->planes);
    if (!host) return TXS_NO_MEMORY("a store");
    store->state = host;

    const size_t records = txs_store_describe(store).records;
    size_t bytes = 0;
    for (size_t i = 0; i < plan->plane_count; i++) bytes += plane_bytes(records, &plan->planes[i]);
    const size_t align = bytes < HUGE_PAGE ? CACHE_LINE : PAGE;
    host->memory = calloc(bytes + align, 1);
    if (!host->memory)
        return TXS_FAIL(TXS_ERROR_MEMORY, "out of host memory for a store of %zu bytes", bytes);
    unsigned char *next = host->memory;
    next += -(uintptr_t)next % align;
    if (bytes >= HUGE_PAGE) (void)madvise(next, bytes, MADV_HUGEPAGE);
    for (size_t i = 0; i < plan->plane_count; i++) {
        host->planes[i] = (txs_items){next, (size_t)plan->planes[i].width};
        next += plane_bytes(records, &plan->planes[i]);
    }
    return TXS_OK;
}

static void destroy(txs_store *store) {
    host_store *host = store->state;
    if (host) free(host->memory);
    free(host);
}

static txs_status copy(const txs_store *store, const txs_job *job, txs_direction direction) {
    return run_task(&(task){.job = job,
                            .planes = planes_of(store),
                            .action = direction == TXS_UP ? upload_run : download_run});
}

static txs_status fill(const txs_store *store, const txs_job *job) {
    return run_task(&(task){.job = job, .planes = planes_of(store), .action = fill_run});
}

static txs_status digest(const txs_store *store, const txs_job *job, uint64_t *result) {
    return run_digest(&(task){.job = job, .planes = planes_of(store), .action = digest_store_run},
                      result);
}

static void view(const txs_store *store, txs_view *result, uint64_t *handles) {
    (void)result;
    for (size_t i = 0; i < store->plan.plane_count; i++)
        handles[i] = (uintptr_t)planes_of(store)[i].data;
}

static txs_status wait(const txs_store *store, txs_stream stream, txs_fault *fault) {
    (void)store, (void)stream, (void)fault;
    return TXS_OK;
}

const txs_backend txs_host_backend = {create, destroy, copy, fill, digest, view, wait};
