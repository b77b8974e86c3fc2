/* Copy, fill, growth, remove, clone and evict on a GPU. On the device, rates count the bytes that
 * have to be read and written, whatever else a call moves. */
#include "bench/gpu.h"

#include "codecs/numbers.h"

#include <stdlib.h>
#include <string.h>

#define EVICTED_BYTES (BENCH_BYTES / 4)

/* A store that holds the first records of `plain.in`. */
typedef struct subject {
    const bench_input *input;
    txs_store *store;
    bench_arrays plain;
    double copy_rate; /* of cudaMemcpy, for as many bytes */
} subject;

static void report(const subject *s, const char *name, double ours, double baseline) {
    bench_report(bench_case(name, s->input).text, ours, baseline, "GB/s", "%s",
                 s->input->label.text);
}

/* ---- Copy and fill ---- */

/* `first` is where the source's part begins, as an index in the whole. */
static double copy_rate(const subject *s, txs_part from, size_t first, size_t count,
                        txs_transfer to) {
    txs_store *copy = NULL;
    bench_check(txs_store_create(s->input->schema, s->input->shape, TXS_DEVICE_DEFAULT, &copy));
    double rate = 0;
    BENCH_BRIEF_RATE(
        rate, 2 * count * s->plain.size,
        bench_check(txs_store_copy(copy, s->store, from, &(txs_transfer){.part = to.part})));
    const size_t skipped = first * s->plain.size;
    bench_check(txs_store_verify(copy, (const char *)s->plain.in + skipped,
                                 s->input->bytes - skipped, &to, NULL));
    txs_store_destroy(copy);
    return rate;
}

static void time_copy(const subject *s) {
    const txs_transfer all = {0};
    report(s, "copy", copy_rate(s, all.part, 0, s->plain.count, all), s->copy_rate);
}

/* Neither end of the copy is aligned with its store, or with the other end. */
static void time_copy_part(const subject *s) {
    const size_t width = s->input->shape.width, height = s->input->shape.height,
                 row = width * s->plain.size;
    double ours = 0;
    if (s->input->shape.rank == 1) {
        ours = copy_rate(s, txs_part_range(1001, width - 1001), 1001, width - 1001,
                         (txs_transfer){.part = txs_part_range(3, width - 1001)});
    } else {
        const txs_shape box = txs_shape_3d(width - 5, height - 5, s->input->shape.depth - 5);
        const txs_transfer to = {
            .part = txs_part_box(3, 1, 2, 0, box), .row_pitch = row, .slice_pitch = row * height};
        ours = copy_rate(s, txs_part_box(1, 2, 3, 0, box), (3 * height + 2) * width + 1,
                         box.width * box.height * box.depth, to);
    }
    report(s, "copy-part", ours, s->copy_rate);
}

static void time_fill(const subject *s) {
    const size_t size = s->plain.size;
    const txs_transfer anywhere = {.order_free = true};
    void *value = bench_random_bytes(size);
    double ours = 0;
    BENCH_BRIEF_RATE(ours, s->input->bytes,
                     bench_check(txs_store_fill(s->store, value, size, NULL)));
    uint64_t one = 0, all = 0;
    bench_check(
        txs_buffer_digest(s->input->schema, txs_shape_list(1), value, size, &anywhere, &one));
    bench_check(txs_store_digest(s->store, &anywhere, &all));
    bench_require(all == one * s->plain.count, "the filled store is wrong");
    report(s, "fill", ours, s->copy_rate);
    free(value);
}

/* ---- Growth and clones, which allocate ---- */

static void reallocate(void **array, size_t size) {
    bench_cuda(cudaFree(*array));
    *array = size ? bench_device_bytes(size) : NULL;
}

static void grow_array(void **array, size_t size) {
    void *larger = bench_device_bytes(size + size / 2);
    bench_copy(larger, *array, size);
    bench_cuda(cudaFree(*array));
    *array = larger;
}

static void time_growth(const subject *s) {
    const size_t capacity = s->plain.count + s->plain.count / 2;
    void *array = NULL;
    double ours = 0, plain = 0;
    BENCH_RATE_AFTER(bench_check(txs_store_shrink(s->store, NULL)), ours, 2 * s->input->bytes,
                     bench_check(txs_store_reserve(s->store, capacity, NULL)));
    bench_require(txs_store_describe(s->store).capacity >= capacity, "the list did not grow");
    bench_verify(s->store, s->plain.in, s->plain.count);
    BENCH_RATE_AFTER(reallocate(&array, s->input->bytes), plain, 2 * s->input->bytes,
                     grow_array(&array, s->input->bytes));
    bench_cuda(cudaFree(array));
    report(s, "growth", ours, s->copy_rate);
    report(s, "growth-malloc", ours, plain);
}

static void time_clone(const subject *s) {
    txs_schema stacked = *s->input->schema;
    stacked.access = TXS_GATHER;
    txs_store *clone = NULL;
    void *array = NULL;
    double ours = 0, plain = 0;
    BENCH_RATE_AFTER(
        txs_store_destroy(clone), ours, 2 * s->input->bytes,
        bench_check(txs_store_clone(s->store, &stacked, TXS_DEVICE_DEFAULT, NULL, &clone)));
    bench_verify(clone, s->plain.in, s->plain.count);
    txs_store_destroy(clone);
    BENCH_RATE_AFTER(reallocate(&array, 0), plain, 2 * s->input->bytes,
                     array = bench_device_bytes(s->input->bytes);
                     bench_copy(array, s->plain.in, s->input->bytes));
    bench_cuda(cudaFree(array));
    bench_report("clone", ours, plain, "GB/s", "%zu B, list, to gather access", s->plain.size);
}

/* ---- Remove ---- */

static void refill(const subject *s) {
    bench_check(txs_store_resize(s->store, s->plain.count, NULL));
    bench_check(txs_store_upload(s->store, s->plain.in, s->input->bytes, NULL));
}

/* The records before the first that is removed. */
static size_t unmoved(const uint8_t *removed, size_t count) {
    uint8_t start[4096];
    const size_t size = txs_min(count, sizeof start);
    bench_cuda(cudaMemcpy(start, removed, size, cudaMemcpyDeviceToHost));
    const uint8_t *first = memchr(start, 1, size);
    bench_require(first, "the mask starts with too few removals");
    return (size_t)(first - start);
}

/* CUB takes only small records. Without it, a gather gives the records that should be left. */
static void remove_share(const subject *s, unsigned percent, bool with_cub) {
    const size_t count = s->plain.count, size = s->plain.size;
    uint8_t *removed = bench_device_bytes(count), *kept = bench_device_bytes(count);
    bench_masks(removed, kept, count, percent);
    bench_arrays left = s->plain;
    const double cub_seconds = with_cub ? bench_select(s->plain, kept, &left.count) : 0;
    if (cub_seconds == 0) {
        uint32_t *survivors = bench_survivors(kept, count, &left.count);
        bench_plain_gather(left, survivors);
        bench_cuda(cudaFree(survivors));
    }
    const size_t moved = count + 2 * (left.count - unmoved(removed, count)) * size;
    double ours = 0;
    BENCH_RATE_AFTER(refill(s), ours, moved,
                     bench_check(txs_store_remove(s->store, removed, count, NULL)));
    bench_verify(s->store, left.out, left.count);
    const char *label = s->input->label.text;
    bench_report(bench_case("remove", s->input).text, ours, s->copy_rate, "GB/s", "%s, %u%%", label,
                 percent);
    if (cub_seconds > 0)
        bench_report(bench_case("remove-cub", s->input).text, ours,
                     (double)moved / cub_seconds * 1e-9, "GB/s", "%s, %u%%", label, percent);
    bench_cuda(cudaFree(removed));
    bench_cuda(cudaFree(kept));
}

static void time_remove(const subject *s) {
    static const unsigned percents[] = {1, 10, 50};
    for (size_t i = 0; i < TXS_LENGTH(percents); i++) remove_share(s, percents[i], true);
}

static void time_remove_tenth(const subject *s) { remove_share(s, 10, false); }

/* ---- Evict and restore, by the bytes that cross the bus ---- */

/* A plain array, which is in one place or the other. */
typedef struct movable {
    void *device, *host;
} movable;

static void evict_array(movable *m, size_t size) {
    if (m->host) return;
    m->host = malloc(size);
    bench_require(m->host, "out of memory");
    bench_cuda(cudaMemcpy(m->host, m->device, size, cudaMemcpyDeviceToHost));
    reallocate(&m->device, 0);
}

static void restore_array(movable *m, size_t size) {
    if (m->device) return;
    m->device = bench_device_bytes(size);
    bench_cuda(cudaMemcpy(m->device, m->host, size, cudaMemcpyHostToDevice));
    bench_wait();
    free(m->host);
    m->host = NULL;
}

static void time_evict(const subject *s) {
    movable array = {bench_device_bytes(s->input->bytes), NULL};
    double ours = 0, plain = 0;
    BENCH_RATE_AFTER(bench_check(txs_store_restore(s->store, NULL)), ours, s->input->bytes,
                     bench_check(txs_store_evict(s->store, NULL)));
    BENCH_RATE_AFTER(restore_array(&array, s->input->bytes), plain, s->input->bytes,
                     evict_array(&array, s->input->bytes));
    bench_report("evict", ours, plain, "GB/s", "%zu B, %zu MiB", s->plain.size,
                 s->input->bytes >> 20);
    BENCH_RATE_AFTER(bench_check(txs_store_evict(s->store, NULL)), ours, s->input->bytes,
                     bench_check(txs_store_restore(s->store, NULL)));
    BENCH_RATE_AFTER(evict_array(&array, s->input->bytes), plain, s->input->bytes,
                     restore_array(&array, s->input->bytes));
    bench_verify(s->store, s->plain.in, s->plain.count);
    bench_report("restore", ours, plain, "GB/s", "%zu B, %zu MiB", s->plain.size,
                 s->input->bytes >> 20);
    bench_cuda(cudaFree(array.device));
}

/* ---- The cases ---- */

typedef void timing(const subject *s);

static void time_input(timing *time, const bench_input *input, bench_arrays a) {
    subject s = {input,
                 filled_store(input->schema, input->shape, a.in),
                 {a.out, a.in, input->records, input->schema->size},
                 0};
    BENCH_BRIEF_RATE(s.copy_rate, 2 * input->bytes, bench_copy(a.out, a.in, input->bytes));
    time(&s);
    txs_store_destroy(s.store);
}

void bench_time_bulk(const bench_input *input, bench_arrays a) {
    if (bench_input_wants(input, "copy")) time_input(time_copy, input, a);
    if (bench_input_wants(input, "fill")) time_input(time_fill, input, a);
    if (bench_input_wants(input, "remove") && bench_is_one_list(input->shape))
        time_input(time_remove_tenth, input, a);
}

static void time_one(timing *time, const txs_schema *schema, int rank, size_t bytes,
                     bench_arrays a) {
    const bench_input input =
        bench_input_sized(schema, rank, bytes, schema->access == TXS_GATHER ? "-gather" : "");
    time_input(time, &input, a);
}

void bench_bulk(void) {
    static const struct {
        const char *name;
        timing *time;
        int highest_rank;
    } cases[] = {{"copy", time_copy, 3},     {"copy-part", time_copy_part, 3},
                 {"fill", time_fill, 3},     {"growth", time_growth, 1},
                 {"remove", time_remove, 1}, {"clone", time_clone, 1}};
    void *in = bench_device_random(BENCH_ROOM);
    const bench_arrays a = {bench_device_bytes(BENCH_ROOM), in, 0, 0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (!bench_wants(cases[i].name)) continue;
        for (int rank = 1; rank <= cases[i].highest_rank; rank += 2)
            for (const txs_schema *const *schema = bench_targets; *schema; schema++)
                time_one(cases[i].time, *schema, rank, BENCH_BYTES, a);
        for (const txs_schema *const *schema = bench_stacked; *schema; schema++)
            if (cases[i].time != time_clone) time_one(cases[i].time, *schema, 1, BENCH_BYTES, a);
    }
    if (bench_wants("evict") || bench_wants("restore"))
        time_one(time_evict, bench_target(76), 1, EVICTED_BYTES, a);
    bench_cuda(cudaFree(in));
    bench_cuda(cudaFree(a.out));
}
