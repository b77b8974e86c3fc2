#include "src/cuda/launch.h"

#include "codecs/numbers.h"
#include "src/cuda/cuda.h"
#include "src/cuda/tiling.h"

enum { LINE_BYTES = 128 };

typedef enum verb { import, export, encode, decode, digest, VERBS } verb;

extern const unsigned long long txs_bulk_fatbin[];

static CUkernel kernels[VERBS][TXS_SOURCES][TXS_LOADS + 1][2];
static CUresult load_result;

static CUkernel *kernel_for(verb what, int source, unsigned grip, unsigned grain) {
    return &kernels[what][source][grip][grain == 4];
}

static void find_kernel(CUlibrary library, const char *name, CUkernel *kernel) {
    if (load_result == CUDA_SUCCESS)
        load_result = txs_driver.cuLibraryGetKernel(kernel, library, name);
}

/* A library belongs to no context, so this serves every GPU, and outlasts a reset. */
static void load_kernels(void) {
    CUlibrary library = NULL;
    load_result =
        txs_driver.cuLibraryLoadData(&library, txs_bulk_fatbin, NULL, NULL, 0, NULL, NULL, 0);
#define FIND(what, source, grip, grain)                                                            \
    find_kernel(library, "txs_" #what "_" #source "_" #grip "_" #grain,                            \
                kernel_for(what, source, grip, grain));
    TXS_EACH_SURFACE(FIND, import)
    TXS_EACH_SURFACE(FIND, export)
    TXS_EACH_SURFACE(FIND, encode)
    TXS_EACH_SURFACE(FIND, decode)
    TXS_EACH_SOURCE(FIND, digest)
}

static txs_status launch(verb what, txs_form form, void *args, txs_stream stream) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_kernels);
    TXS_TRY(txs_cuda_status((int)load_result, "loading the bulk kernels"));
    return TXS_DRIVER(cuLaunchKernel,
                      (CUfunction)*kernel_for(what, form.source, form.grip, form.grain),
                      form.grid.x, form.grid.y, form.grid.z, TXS_BLOCK, 1, 1, form.shared_bytes,
                      stream, &args, NULL);
}

/* Copies pieces, putting surfaces in place of their planes if there is a plan. */
static void bind_pieces(const txs_plan *plan, const txs_surfaces *surfaces, const txs_region *box,
                        const txs_piece *pieces, size_t count, txs_piece *bound) {
    const size_t set = surfaces->layout.sets > 1 ? box->origin[3] : 0;
    for (size_t i = 0; i < count; i++) {
        bound[i] = pieces[i];
        if (plan) bound[i].handle = surfaces->handles[set * plan->handle_count + pieces[i].handle];
    }
}

/* ---- Import and export ---- */

/* A launch that visits 16 planes can lose a fifth of its speed. Narrower windows avoid that, but
 * pay only if they cut records at cache lines. */
txs_status txs_copier_prepare(txs_copier *copier, const txs_route *route) {
    const size_t limit = route->size % LINE_BYTES ? TXS_WINDOW_BYTES : LINE_BYTES;
    copier->route = route;
    return txs_windows_create(&copier->store->plan, route, limit,
                              copier->keep ? TXS_TO_COPY_MEMBERS : TXS_TO_COPY, &copier->windows);
}

static void set_mode(const txs_copier *c, txs_copy_args *args) {
    const size_t offset = args->window.offset, size = args->window.size;
    const unsigned char *pattern = c->windows.mask + offset;
    bool gaps = false;
    for (size_t i = 0; i < size; i++) gaps |= pattern[i] != 0xFF;
    args->mode = TXS_COPY_PLAIN;
    if (c->direction == TXS_DOWN && gaps) args->mode = c->keep ? TXS_COPY_MASKED : TXS_COPY_ZEROED;
    if (c->value) {
        args->mode = TXS_COPY_FILL;
        pattern = (const unsigned char *)c->value + offset;
    }
    memcpy(args->pattern, pattern, size);
}

/* Takes one window out of the copier's tables, with its bounds counted from 0. */
static void set_tables(const txs_copier *c, const txs_region *box, txs_window window,
                       txs_coded_args *args) {
    const uint32_t piece = window.bounds[0];
    const uint16_t conversion = window.conversions[0];
    for (int kind = 0; kind <= TXS_WIDTHS; kind++) window.bounds[kind] -= piece;
    for (int end = 0; end < 2; end++) window.conversions[end] -= conversion;
    args->copy.window = window;
    bind_pieces(&c->store->plan, c->surfaces, box, c->windows.pieces + piece,
                window.bounds[TXS_WIDTHS], args->copy.pieces);
    memcpy(args->conversions, c->windows.conversions + conversion,
           window.conversions[1] * sizeof *args->conversions);
}

static txs_status copy_box(const txs_copier *c, txs_region box, txs_stream stream) {
    static const verb verbs[2][2] = {{import, export}, {encode, decode}};
    const uintptr_t address = box.address;
    txs_coded_args args = {
        .reporting = txs_tiling_number(c->store->shape, &box, c->route->origin, c->misfit)};
    for (const txs_window *w = c->windows.items; w < c->windows.items + c->windows.count; w++) {
        set_tables(c, &box, *w, &args);
        set_mode(c, &args.copy);
        args.copy.prefetch = c->on_device && box.pitch[0] == w->size;
        box.address = c->value ? 0 : address + w->offset;
        const txs_form form =
            txs_tiling_copy(&c->surfaces->layout, c->store->shape.rank, &box, &args);
        TXS_TRY(launch(verbs[c->route->coded][c->direction], form, &args, stream));
    }
    return TXS_OK;
}

txs_status txs_copier_launch(const txs_copier *copier, const txs_region *region,
                             txs_stream stream) {
    size_t at[TXS_AXES] = {0}, step[TXS_AXES];
    txs_tiling_limit(copier->store->shape.rank, step);
    do TXS_TRY(copy_box(copier, txs_region_cut(region, at, step), stream));
    while (txs_region_advance(region, at, step));
    return TXS_OK;
}

/* ---- The digest ---- */

/* The start of a dock's memory. Tables too large for a kernel's arguments follow it. */
typedef struct results {
    unsigned long long sum;
    txs_misfit misfit;
} results;

typedef struct digester {
    const txs_plan *plan;
    const txs_surfaces *surfaces;
    const txs_job *job;
    const txs_dock *dock;
    txs_windows windows;
    txs_digest_args args;
} digester;

static txs_status send_tables(digester *d, const txs_region *box) {
    const txs_windows *w = &d->windows;
    const size_t window_bytes = w->count * sizeof *w->items,
                 piece_bytes = w->piece_count * sizeof *w->pieces;
    const size_t conversion_bytes = w->conversion_count * sizeof *w->conversions;
    if (!d->args.far_pieces) {
        memcpy(d->args.windows, w->items, window_bytes);
        bind_pieces(d->plan, d->surfaces, box, w->pieces, w->piece_count, d->args.pieces);
        return TXS_OK;
    }
    unsigned char *tables = d->dock->pinned;
    TXS_TRY(txs_cuda_wait(d->job->stream)); /* the last box may still need its tables */
    bind_pieces(d->plan, d->surfaces, box, w->pieces, w->piece_count, (txs_piece *)tables);
    memcpy(tables + piece_bytes, w->conversions, conversion_bytes);
    memcpy(tables + piece_bytes + conversion_bytes, w->items, window_bytes);
    return TXS_CUDA(cudaMemcpyAsync, (void *)d->args.far_pieces, tables,
                    piece_bytes + conversion_bytes + window_bytes, cudaMemcpyHostToDevice,
                    d->job->stream);
}

static txs_status digest_box(digester *d, const txs_region *box) {
    const txs_windows *w = &d->windows;
    txs_form form = txs_tiling_digest(d->plan ? &d->surfaces->layout : NULL, d->job->shape, box,
                                      txs_job_item_size(d->job), &d->args);
    const bool aligned = d->plan || d->args.alignment >= 4;
    form.grain = aligned && txs_pieces_are_words(w->pieces, w->piece_count) ? 4 : 1;
    d->args.reporting =
        txs_tiling_number(d->job->shape, box, d->job->selection->packed_buffer.origin,
                          &((results *)d->dock->device)->misfit);
    TXS_TRY(send_tables(d, box));
    return launch(digest, form, &d->args, d->job->stream);
}

static txs_status digest_job(digester *d) {
    const txs_dock *dock = d->dock;
    const txs_job *job = d->job;
    d->args.sum = dock->device;
    d->args.window_count = (uint32_t)d->windows.count;
    const txs_windows *w = &d->windows;
    if (w->count > TXS_TABLE_WINDOWS || w->piece_count > TXS_TABLE_PIECES || w->conversion_count) {
        d->args.far_pieces = (const txs_piece *)((results *)dock->device + 1);
        d->args.far_conversions = (const txs_conversion *)(d->args.far_pieces + w->piece_count);
        d->args.far_windows = (const txs_window *)(d->args.far_conversions + w->conversion_count);
    }
    TXS_TRY(TXS_CUDA(cudaStreamWaitEvent, job->stream, dock->idle, 0));
    TXS_TRY(TXS_CUDA(cudaMemsetAsync, dock->device, 0, sizeof(results), job->stream));

    size_t step[TXS_AXES];
    txs_tiling_limit(job->shape.rank, step);
    for (const txs_region *r = job->regions.items; r < job->regions.items + job->regions.count;
         r++) {
        size_t at[TXS_AXES] = {0};
        do {
            const txs_region box = txs_region_cut(r, at, step);
            TXS_TRY(digest_box(d, &box));
        } while (txs_region_advance(r, at, step));
    }
    return TXS_CUDA(cudaMemcpyAsync, dock->pinned, dock->device, sizeof(results),
                    cudaMemcpyDeviceToHost, job->stream);
}

txs_status txs_launch_digest(const txs_plan *plan, const txs_surfaces *surfaces, const txs_job *job,
                             uint64_t *result) {
    const txs_route *route = plan ? &job->selection->packed_texels : &job->selection->packed_buffer;
    digester d = {plan, surfaces, job, .args.size = (uint32_t)route->size};
    txs_lane *lane = NULL;
    unsigned lanes = 1;
    txs_status status = txs_windows_create(plan, route, txs_tiling_digest_window(route->size),
                                           TXS_TO_HASH, &d.windows);
    if (status == TXS_OK)
        status = txs_lanes_take(surfaces->gpu, TXS_HOST_LANE, job->stream, &lane, &lanes);
    if (status == TXS_OK) {
        d.dock = lane->docks;
        status = digest_job(&d);
        const txs_status waited = TXS_CUDA(cudaStreamSynchronize, job->stream);
        if (status == TXS_OK) status = waited;
        const results *found = d.dock->pinned;
        *result = found->sum;
        if (!plan) *job->misfit = found->misfit;
        txs_lanes_give(&lane, 1);
    }
    txs_windows_free(&d.windows);
    return status;
}
