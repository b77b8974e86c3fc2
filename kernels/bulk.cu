/* The bulk kernels' entry points. This file becomes the fatbin that the library embeds. */
#define TXS_WARPS_SHARE_ARRAYS

#include "kernels/compact.cuh"
#include "kernels/copy.cuh"
#include "kernels/digest.cuh"
#include "kernels/reorder.cuh"

/* 8 blocks to a multiprocessor leave each thread 64 registers. */
#define KERNEL(arguments, body, coded, indexed, verb, source, grip, grain)                         \
    extern "C" __global__ void __launch_bounds__(TXS_BLOCK, 8)                                     \
        txs_##verb##_##source##_##grip##_##grain(const __grid_constant__ arguments a) {            \
        const kernel_form form = {source, grip, grain, coded, indexed};                            \
        body;                                                                                      \
    }
#define COPY(move, coded, indexed, verb, source, grip, grain)                                      \
    KERNEL(txs_copy_room_##grip, move(&a.args, form), coded, indexed, verb, source, grip, grain)
#define IMPORT(...) COPY(import_tile, false, NO_INDICES, __VA_ARGS__)
#define EXPORT(...) COPY(export_tile, false, NO_INDICES, __VA_ARGS__)
#define ENCODE(...) COPY(import_tile, true, NO_INDICES, __VA_ARGS__)
#define DECODE(...) COPY(export_tile, true, NO_INDICES, __VA_ARGS__)
#define SCATTER(...) COPY(import_tile, true, INDEXED_STORE, __VA_ARGS__)
#define GATHER(...) COPY(export_tile, true, INDEXED_STORE, __VA_ARGS__)
#define PICK(...) COPY(import_tile, false, INDEXED_BUFFER, __VA_ARGS__)
#define DIGEST(...) KERNEL(txs_digest_args, digest_tile(&a, form), false, NO_INDICES, __VA_ARGS__)

TXS_EACH_COPY(IMPORT, import)
TXS_EACH_COPY(EXPORT, export)
TXS_EACH_COPY(ENCODE, encode)
TXS_EACH_COPY(DECODE, decode)
TXS_EACH_INDEXED(SCATTER, scatter)
TXS_EACH_INDEXED(GATHER, gather)
TXS_EACH_LIST(PICK, pick)
TXS_EACH_SOURCE(DIGEST, digest)

#define LIST_KERNEL(name, arguments, threads, blocks)                                              \
    extern "C" __global__ void __launch_bounds__(threads, blocks)                                  \
        txs_##name(const __grid_constant__ arguments a) {                                          \
        name##_tile(&a);                                                                           \
    }

/* A multiprocessor of these GPUs has 2048 threads; some others have only 1024. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define MOST_TILES 4
#else
#define MOST_TILES 2
#endif

LIST_KERNEL(mirror, txs_mirror_args, TXS_BLOCK, 7)
LIST_KERNEL(check, txs_check_args, TXS_TILE_THREADS, MOST_TILES)
LIST_KERNEL(shuffle, txs_shuffle_args, TXS_TILE_THREADS, 2)
LIST_KERNEL(tally, txs_compact_args, TXS_BLOCK, 8)
LIST_KERNEL(compact, txs_compact_args, TXS_TILE_THREADS, 2)
