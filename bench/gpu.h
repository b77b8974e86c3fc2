/* What the GPU cases share. */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include "bench/bench.h"

#include <cuda_runtime_api.h>

/* Room for any shape that bench_shape gives for BENCH_BYTES. */
#define BENCH_ROOM (BENCH_BYTES + BENCH_BYTES / 16)

static inline void bench_cuda(cudaError_t result) {
    bench_require(result == cudaSuccess, cudaGetErrorString(result));
}

/* Both sides of a comparison are timed until the GPU has finished. */
static inline void bench_wait(void) {
    bench_cuda(cudaGetLastError());
    bench_cuda(cudaStreamSynchronize(NULL));
}

static inline void bench_copy(void *to, const void *from, size_t size) {
    bench_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, NULL));
    bench_wait();
}

static inline void *bench_device_bytes(size_t size) {
    void *data = NULL;
    bench_cuda(cudaMalloc(&data, size));
    return data;
}

static inline txs_store *filled_store(const txs_schema *schema, txs_shape shape, const void *data) {
    return bench_store(schema, shape, TXS_DEVICE_DEFAULT, data);
}

static inline bool bench_is_one_list(txs_shape shape) {
    return shape.rank == 1 && shape.layers == 1;
}

static inline const char *bench_rank_name(int rank) {
    return rank == 1 ? "list" : rank == 2 ? "2D grid" : "3D grid";
}

#ifdef __cplusplus
extern "C" {
#endif

/* Device memory of random words, each a float in [1, 2), and in pairs a double that is finite. */
void *bench_device_random(size_t size);

/* Reads linear memory, and does no more. */
void bench_read(const void *data, size_t size);

typedef enum bench_disorder {
    BENCH_RANDOM,
    BENCH_NEAR, /* no record moves more than 256 places */
    BENCH_MIXED /* the same, but 3% jump to anywhere, and shift those that they pass */
} bench_disorder;

/* A permutation, in device memory. */
uint32_t *bench_order(size_t count, bench_disorder disorder);

/* Sets about `percent` of the bytes of `removed` to 1, at random, and `kept` to the opposite. */
void bench_masks(uint8_t *removed, uint8_t *kept, size_t count, unsigned percent);

/* Plain arrays of `count` structs on the device: those of records.h that have this size. */
typedef struct bench_arrays {
    void *out;
    const void *in;
    size_t count, size;
} bench_arrays;

/* These time kernels on them, and give GB/s of records read and written. The first two have a
 * thread a record: out[i] = in[order[i]], and out[order[i]] = in[i]. */
double bench_plain_gather(bench_arrays arrays, const uint32_t *order);
double bench_plain_scatter(bench_arrays arrays, const uint32_t *order);
double bench_tuned_gather(bench_arrays arrays, const uint32_t *order);

/* Times cub::DeviceSelect::Flagged. Returns its seconds, and sets the count of records kept; or
 * returns 0 if the record is too large. */
double bench_select(bench_arrays arrays, const uint8_t *kept, size_t *count);

/* The indices at which `kept` is set, in device memory, and how many there are. */
uint32_t *bench_survivors(const uint8_t *kept, size_t count, size_t *left);

/* A store to time. Inputs other than those of the targets go under names with a suffix. */
typedef struct bench_input {
    const txs_schema *schema;
    txs_shape shape;
    const char *suffix;
    size_t records, bytes;
    bench_text label;
} bench_input;

/* The label gives the extents of a shape with `exact`, and otherwise only its rank. */
bench_input bench_input_shaped(const txs_schema *schema, txs_shape shape, const char *suffix,
                               bool exact);
/* In the shape that bench_shape gives. */
bench_input bench_input_sized(const txs_schema *schema, int rank, size_t bytes, const char *suffix);

bench_text bench_case(const char *name, const bench_input *input);
bool bench_input_wants(const bench_input *input, const char *name);

/* Reports GB/s under the name with the input's suffix, if that case is wanted. */
void bench_input_report(const bench_input *input, const char *name, double ours, double baseline);

/* Each times those of its cases that are wanted. The arrays have room for the input. */
void bench_time_imports(const bench_input *input, bench_arrays arrays);
void bench_time_bulk(const bench_input *input, bench_arrays arrays);
void bench_time_reorders(const bench_input *input, bench_arrays arrays);
void bench_time_uploads(const bench_input *inputs, size_t count);

#ifdef __cplusplus
}
#endif

#endif
