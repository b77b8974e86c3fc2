/* The bulk kernels' entry points. This file becomes the fatbin that the library embeds. */
#include "kernels/copy.cuh"
#include "kernels/digest.cuh"

/* 8 blocks to a multiprocessor leave each thread 64 registers. */
#define KERNEL(arguments, body, coded, verb, source, grip, grain)                                  \
    extern "C" __global__ void __launch_bounds__(TXS_BLOCK, 8)                                     \
        txs_##verb##_##source##_##grip##_##grain(const __grid_constant__ arguments a) {            \
        const kernel_form form = {source, grip, grain, coded};                                     \
        body;                                                                                      \
    }
#define IMPORT(...) KERNEL(txs_copy_args, import_tile(&a, form), false, __VA_ARGS__)
#define EXPORT(...) KERNEL(txs_copy_args, export_tile(&a, form), false, __VA_ARGS__)
#define ENCODE(...) KERNEL(txs_coded_args, import_tile(&a.copy, form), true, __VA_ARGS__)
#define DECODE(...) KERNEL(txs_coded_args, export_tile(&a.copy, form), true, __VA_ARGS__)
#define DIGEST(...) KERNEL(txs_digest_args, digest_tile(&a, form), false, __VA_ARGS__)

TXS_EACH_SURFACE(IMPORT, import)
TXS_EACH_SURFACE(EXPORT, export)
TXS_EACH_SURFACE(ENCODE, encode)
TXS_EACH_SURFACE(DECODE, decode)
TXS_EACH_SOURCE(DIGEST, digest)
