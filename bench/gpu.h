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

#ifdef __cplusplus
}
#endif

#endif
