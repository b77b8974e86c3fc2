/* The bulk kernels' entry points. This file becomes the fatbin that the library embeds. */
#include "kernels/copy.cuh"
#include "kernels/digest.cuh"

/* 8 blocks to a multiprocessor leave each thread 64 registers. */
#define KERNEL(arguments, verb, source, grip, grain)                                               \
    extern "C" __global__ void __launch_bounds__(TXS_BLOCK, 8)                                     \
        txs_##verb##_##source##_##grip##_##grain(const __grid_constant__ arguments a) {            \
        const kernel_form form = {source, grip, grain};                                            \
        verb##_tile(&a, form);                                                                     \
    }
#define COPY_KERNEL(...) KERNEL(txs_copy_args, __VA_ARGS__)
#define DIGEST_KERNEL(...) KERNEL(txs_digest_args, __VA_ARGS__)

TXS_EACH_SURFACE(COPY_KERNEL, import)
TXS_EACH_SURFACE(COPY_KERNEL, export)
TXS_EACH_SOURCE(DIGEST_KERNEL, digest)
