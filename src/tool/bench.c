/* Times the bulk calls on the user's record, each beside the plain way to move as many bytes. */
#include "codecs/error.h"
#include "src/shape.h"
#include "src/store.h"
#include "src/tool/baselines.h"
#include "src/tool/timer.h"
#include "src/tool/tool.h"

#include <inttypes.h>
#include <string.h>

#ifdef HAVE_CUDA
#include "src/cuda/driver.h"
#endif

/* The default sizes are past the caches, and hide the fixed cost of a call. */
enum { HOST_BYTES = 128 << 20, GPU_BYTES = 1 << 30, GPU_SHARE = 16, MOST_ROWS = 8 };

/* The rates are in GB/s. */
typedef struct row {
    const char *name, *against;
    double baseline, ours;
} row;

typedef struct trial {
    const txs_subject *subject;
    txs_shape shape;
    int device;
    size_t records, bytes, stored_bytes;
    txs_store *store, *copy;
    unsigned char *sent, *pageable; /* the records, and room for them */
    uint64_t digest;
    row rows[MOST_ROWS];
    size_t row_count;
} trial;

/* ---- Our side ---- */

static txs_status check_digest(const trial *t, const row *r, uint64_t found) {
    if (found == t->digest) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_MISMATCH,
                    "%s: records with digest %016" PRIx64 " arrived with digest %016" PRIx64,
                    r->name, t->digest, found);
}

static txs_status check_store(const trial *t, const row *r, const txs_store *store) {
    uint64_t found = 0;
    TXS_TRY(txs_store_digest(store, NULL, &found));
    return check_digest(t, r, found);
}

static row *add_row(trial *t, row r) {
    t->rows[t->row_count] = r;
    return &t->rows[t->row_count++];
}

/* In each of these, `counted` is the bytes that a call is credited with. An upload goes to a new
 * store, so that what an earlier one left cannot pass for its work. */
static txs_status time_upload(trial *t, row *r, size_t counted, const void *records) {
    txs_store_destroy(t->store);
    TXS_TRY(txs_store_create(&t->subject->schema, t->shape, t->device, &t->store));
    BENCH_RATE(r->ours, counted, TXS_TRY(txs_store_upload(t->store, records, t->bytes, NULL)));
    return check_store(t, r, t->store);
}

static txs_status time_download(const trial *t, row *r, size_t counted, void *cleared) {
    uint64_t found = 0;
    BENCH_RATE(r->ours, counted, TXS_TRY(txs_store_download(t->store, cleared, t->bytes, NULL)));
    TXS_TRY(txs_buffer_digest(&t->subject->schema, t->shape, cleared, t->bytes, NULL, &found));
    return check_digest(t, r, found);
}

static txs_status time_digest(const trial *t, row *r, size_t counted) {
    BENCH_RATE(r->ours, counted, TXS_TRY(check_store(t, r, t->store)));
    return TXS_OK;
}

static txs_status time_copy(trial *t, row *r, size_t counted) {
    TXS_TRY(txs_store_create(&t->subject->schema, t->shape, t->device, &t->copy));
    BENCH_RATE(r->ours, counted, TXS_TRY(txs_store_copy(t->copy, t->store, (txs_part){0}, NULL)));
    return check_store(t, r, t->copy);
}

static txs_status time_both_ways(trial *t, row up, row down, const void *records, void *back) {
    TXS_TRY(time_upload(t, add_row(t, up), t->bytes, records));
    return time_download(t, add_row(t, down), t->bytes, memset(back, 0, t->bytes));
}

/* ---- On the host ---- */

static txs_status time_host(trial *t) {
    static const char copying[] = "memcpy, one thread";
    volatile uint64_t kept = 0; /* or the hashing would be optimised away */
    double copy = 0, hash = 0;
    BENCH_RATE(copy, t->bytes, memcpy(t->pageable, t->sent, t->bytes));
    BENCH_RATE(hash, t->bytes,
               kept += bench_plain_digest(t->sent, t->records, t->subject->plan.size));
    (void)kept;
    TXS_TRY(time_both_ways(t, (row){"upload", copying, copy, 0},
                           (row){"download", copying, copy, 0}, t->sent, t->pageable));
    TXS_TRY(time_digest(t, add_row(t, (row){"digest", "XXH64, one thread", hash, 0}), t->bytes));
    return time_copy(t, add_row(t, (row){"copy", copying, copy, 0}), t->bytes);
}

/* ---- On a GPU ---- */

#ifdef HAVE_CUDA
typedef struct gpu_memory {
    bench_array array;
    void *pinned, *in, *out;
} gpu_memory;

static txs_status copy_and_wait(void *to, const void *from, size_t size) {
    TXS_TRY(TXS_CUDA(cudaMemcpyAsync, to, from, size, cudaMemcpyDefault, NULL));
    return TXS_CUDA(cudaStreamSynchronize, NULL);
}

static txs_status time_pageable(trial *t, bench_array *array) {
    row rows[] = {{"upload", "cudaMemcpy3D", 0, 0}, {"download", "cudaMemcpy3D", 0, 0}};
    const size_t bytes = bench_array_bytes(*array);
    unsigned char *larger = realloc(t->pageable, bytes);
    if (!larger) return TXS_NO_MEMORY("the records");
    t->pageable = memset(larger, 1, bytes);
    TXS_TRY(txs_cuda_status((int)bench_array_allocate(array), "cudaMalloc3DArray"));
    for (int down = 0; down < 2; down++)
        BENCH_RATE(rows[down].baseline, bytes,
                   TXS_TRY(txs_cuda_status((int)bench_array_copy(*array, t->pageable, down),
                                           "cudaMemcpy3D")));
    return time_both_ways(t, rows[0], rows[1], t->sent, t->pageable);
}

/* Leaves the records in m->in. */
static txs_status time_pinned(trial *t, gpu_memory *m) {
    row up = {"pinned-upload", "cudaMemcpy", 0, 0}, down = {"pinned-download", "cudaMemcpy", 0, 0};
    TXS_TRY(TXS_CUDA(cudaMallocHost, &m->pinned, t->bytes));
    TXS_TRY(TXS_CUDA(cudaMalloc, &m->in, t->bytes));
    memcpy(m->pinned, t->sent, t->bytes);
    BENCH_RATE(up.baseline, t->bytes, TXS_TRY(copy_and_wait(m->in, m->pinned, t->bytes)));
    BENCH_RATE(down.baseline, t->bytes, TXS_TRY(copy_and_wait(m->pinned, m->in, t->bytes)));
    return time_both_ways(t, up, down, m->pinned, m->pinned);
}

/* These count bytes read plus bytes written. */
static txs_status time_on_device(trial *t, gpu_memory *m) {
    static const char copying[] = "device copy";
    const size_t moved = t->bytes + t->stored_bytes;
    double copy = 0;
    TXS_TRY(TXS_CUDA(cudaMalloc, &m->out, t->bytes));
    BENCH_RATE(copy, 2 * t->bytes, TXS_TRY(copy_and_wait(m->out, m->in, t->bytes)));
    TXS_TRY(TXS_CUDA(cudaMemset, m->out, 0, t->bytes));
    TXS_TRY(time_upload(t, add_row(t, (row){"import", copying, copy, 0}), moved, m->in));
    TXS_TRY(time_download(t, add_row(t, (row){"export", copying, copy, 0}), moved, m->out));
    TXS_TRY(time_digest(t, add_row(t, (row){"digest", copying, copy, 0}), t->stored_bytes));
    return time_copy(t, add_row(t, (row){"copy", copying, copy, 0}), 2 * t->stored_bytes);
}

static txs_status time_device(trial *t) {
    if (t->device == TXS_DEVICE_HOST) return time_host(t);
    TXS_TRY(TXS_CUDA(cudaSetDevice, t->device));
    gpu_memory m = {.array = bench_array_of(t->bytes)};
    txs_status status = time_pageable(t, &m.array);
    cudaFreeArray(m.array.array);
    if (status == TXS_OK) status = time_pinned(t, &m);
    if (status == TXS_OK) status = time_on_device(t, &m);
    cudaFreeHost(m.pinned);
    cudaFree(m.in);
    cudaFree(m.out);
    return status;
}
#else
static txs_status time_device(trial *t) { return time_host(t); }
#endif

/* ---- The command ---- */

static txs_status choose_shape(trial *t) {
    const txs_plan *plan = &t->subject->plan;
    txs_device_info host, device;
    TXS_TRY(txs_device_describe(TXS_DEVICE_HOST, &host));
    TXS_TRY(txs_device_describe(t->device, &device));
    if (!t->shape.rank) {
        const size_t bytes =
            t->device == TXS_DEVICE_HOST
                ? HOST_BYTES
                : txs_min(GPU_BYTES, txs_min(device.memory, host.memory) / GPU_SHARE);
        const size_t count = bytes / txs_max(plan->size, plan->stored_size) / t->shape.layers;
        t->shape = txs_shape_layered(txs_shape_list(txs_max(count, 1)), t->shape.layers);
    }
    TXS_TRY(txs_shape_check(t->shape, txs_max(plan->size, plan->stored_size)));
    t->records = txs_shape_layer_records(t->shape) * t->shape.layers;
    t->bytes = t->records * plan->size;
    t->stored_bytes = t->records * plan->stored_size;
    /* Linux grants more memory than it has, and then kills the program that uses it. */
    if (txs_max(t->bytes, t->stored_bytes) <= host.memory / 4) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_MEMORY,
                    "%zu records are too many: bench needs room for four copies, and the host has "
                    "%zu MiB of memory",
                    t->records, host.memory >> 20);
}

static txs_status invent_records(trial *t) {
    t->sent = malloc(t->bytes + sizeof(uint64_t));
    t->pageable = malloc(t->bytes);
    if (!t->sent || !t->pageable) return TXS_NO_MEMORY("the records");
    txs_encoded_invent(&t->subject->plan, (txs_chunk){t->sent, 0, t->records, t->bytes, NULL});
    return txs_buffer_digest(&t->subject->schema, t->shape, t->sent, t->bytes, NULL, &t->digest);
}

static void show_json(const trial *t) {
    printf("{\"ok\": true, \"records\": %zu, \"digest\": \"%016" PRIx64
           "\", \"device\": \"%s\", \"rows\": [",
           t->records, t->digest, txs_show_device(t->device).text);
    for (const row *r = t->rows; r < t->rows + t->row_count; r++)
        printf("%s\n  {\"case\": \"%s\", \"ours\": %.4g, \"baseline\": %.4g, \"unit\": \"GB/s\", "
               "\"ratio\": %.3g, \"against\": \"%s\"}",
               r > t->rows ? "," : "", r->name, r->ours, r->baseline, r->ours / r->baseline,
               r->against);
    puts("\n]}");
}

static void show_table(const trial *t) {
    char extent[TXS_SHAPE_TEXT];
    printf("%s on %s: extent %s, %.1f MiB\n\n%-15s %9s %9s %6s  against\n", t->subject->schema.name,
           txs_show_device(t->device).text, txs_shape_text(t->shape, extent),
           (double)t->bytes / (1 << 20), "case", "GB/s", "baseline", "ratio");
    for (const row *r = t->rows; r < t->rows + t->row_count; r++)
        printf("%-15s %9.2f %9.2f %6.2f  %s\n", r->name, r->ours, r->baseline,
               r->ours / r->baseline, r->against);
    printf("\nevery result verified: digest %016" PRIx64 "\n", t->digest);
}

txs_status txs_tool_bench(const txs_options *options, const txs_subject *subject) {
    trial t = {.subject = subject, .shape = options->shape, .device = options->device};
    txs_status status = txs_device_resolve(&t.device);
    if (status == TXS_OK) status = choose_shape(&t);
    /* An extent that the device refuses is found before any work. */
    if (status == TXS_OK) status = txs_store_create(&subject->schema, t.shape, t.device, &t.store);
    if (status == TXS_OK) status = invent_records(&t);
    if (status == TXS_OK) status = time_device(&t);
    if (status == TXS_OK) (options->json ? show_json : show_table)(&t);
    txs_store_destroy(t.store);
    txs_store_destroy(t.copy);
    free(t.sent);
    free(t.pageable);
    return status;
}
