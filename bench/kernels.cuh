/* What the cases that time users' kernels share. */
#ifndef BENCH_KERNELS_CUH
#define BENCH_KERNELS_CUH

#include "bench/gpu.h"

#include <math.h>

enum { THREADS = 256 };

static inline __device__ size_t thread_index() {
    return blockIdx.x * (size_t)blockDim.x + threadIdx.x;
}

static inline txs_store *filled_store(const txs_schema *schema, txs_shape shape, const void *data) {
    txs_store *store = NULL;
    bench_check(txs_store_create(schema, shape, TXS_DEVICE_DEFAULT, &store));
    bench_check(
        txs_store_upload(store, data, txs_store_describe(store).records * schema->size, NULL));
    return store;
}

template <class Launch> static double kernel_rate(size_t amount, Launch launch) {
    double rate = 0;
    BENCH_RATE(rate, amount, launch(); bench_wait());
    return rate;
}

/* A thread a record, in the better of two block sizes. */
template <class... Parameters, class... Arguments>
static double plain_rate(size_t amount, size_t count, void (*kernel)(Parameters...),
                         Arguments... arguments) {
    double best = 0;
    for (unsigned threads = THREADS / 2; threads <= THREADS; threads *= 2)
        best = fmax(best, kernel_rate(amount, [&] {
                        kernel<<<(count + threads - 1) / threads, threads>>>(arguments...);
                    }));
    return best;
}

#endif
