/* The primitives that generated codecs, the host loops and the bulk kernels share: moving bytes,
 * finding a record's cell, and loading and storing a texel. Programs do not call these themselves.
 */
#ifndef TEXELSTORE_TEXEL_H
#define TEXELSTORE_TEXEL_H

#include <string.h>
#include <texelstore.h>

/* Raised whenever generated code or the planner changes in a way that needs `gen` to run again. */
#define TXS_CODEC_VERSION 2

/* nvcc -G folds no constants, so inlining a sampler would copy every branch of every helper into
 * each of its callers, until the compiler ran out of memory. */
#if defined __CUDACC_DEBUG__
#define TXS_INLINE static __host__ __device__ inline __attribute__((unused))
#elif defined __CUDACC__
#define TXS_INLINE static __host__ __device__ __forceinline__
#else
#define TXS_INLINE static inline __attribute__((always_inline, unused))
#endif

#ifdef __CUDA_ARCH__
#define TXS_UNROLL _Pragma("unroll")
#define TXS_KEEP_LOOP _Pragma("unroll 4")
#define TXS_NO_UNROLL _Pragma("unroll 1")
#else
#define TXS_UNROLL
#define TXS_KEEP_LOOP
#define TXS_NO_UNROLL
#endif

/* ---- Moves ---- */

TXS_INLINE void txs_move_bytes(void *to, size_t to_offset, const void *from, size_t from_offset,
                               size_t size) {
    memcpy((unsigned char *)to + to_offset, (const unsigned char *)from + from_offset, size);
}

/* Moves the `mask` bits of one byte and keeps the others. */
TXS_INLINE void txs_move_bits(void *to, size_t to_offset, const void *from, size_t from_offset,
                              unsigned mask) {
    unsigned char *byte = (unsigned char *)to + to_offset;
    *byte = (unsigned char)((*byte & ~mask) | (((const unsigned char *)from)[from_offset] & mask));
}

/* ---- Cells ---- */

typedef enum txs_surface { TXS_SURFACE_2D, TXS_SURFACE_LAYERED, TXS_SURFACE_3D } txs_surface;

/* Where a record's texels are: (x, y, z) in the arrays of a GPU, `place` in the planes of the host.
 * Where `valid` is false, loads give zero and stores are dropped. */
typedef struct txs_cell {
    int x, y, z;
    txs_surface surface;
    size_t place, index; /* the second is in the whole, for reports */
    bool valid;
} txs_cell;

/* A list lies in slabs, in which each run of 32 records covers 4 x 8 texels, the shape that a warp
 * moves fastest. One slab is a 2D array, and several are the layers of an array. */
typedef struct txs_fold {
    unsigned width_bits, x_mask, y_mask; /* these take a run's corner from its index */
    unsigned slab_bits, slabs; /* records in a slab, as a power of two; slabs in a layer */
    txs_surface surface;
} txs_fold;

TXS_INLINE txs_cell txs_fold_cell(txs_fold fold, size_t i, size_t layer) {
    const unsigned low = (unsigned)i;
    const txs_cell cell = {(int)((low >> 3 & fold.x_mask) | (low & 3)),
                           (int)((low >> fold.width_bits & fold.y_mask) | (low >> 2 & 7)),
                           (int)((unsigned)layer * fold.slabs + (unsigned)(i >> fold.slab_bits)),
                           fold.surface == TXS_SURFACE_2D ? TXS_SURFACE_2D : TXS_SURFACE_LAYERED,
                           i,
                           i,
                           true};
    return cell;
}

/* Where a layer lies among the others, once they have been rotated. */
TXS_INLINE size_t txs_layer_slot(size_t layer, size_t rotation, size_t layers) {
    return layer + rotation - (layer + rotation < layers ? 0 : layers);
}

/* ---- Texels ---- */

typedef struct txs_plane {
    uint64_t handle; /* a surface object, or a host address */
    int width;       /* bytes in a texel: 4, 8 or 16 */
    int row, rows;   /* a record takes `rows` rows of the array, and this plane is one of them */
} txs_plane;

TXS_INLINE txs_plane txs_plane_make(uint64_t handle, int width, int row, int rows) {
    const txs_plane plane = {handle, width, row, rows};
    return plane;
}

#ifdef __CUDA_ARCH__

/* From Hopper on, a warp loads from one surface at a time, in a loop over its threads' handles.
 * CUDA 12's ptxas may set up each turn of that loop in registers that earlier turns have loaded.
 * So accessors have threads with different handles take turns first, and that loop has only one.
 * Code for an older GPU needs this too, since a driver may compile its PTX for a newer one. */
#if __CUDACC_VER_MAJOR__ == 12 && !defined TXS_WARPS_SHARE_ARRAYS
#define TXS_TAKES_TURNS
#endif

/* In the zero boundary mode the hardware ignores an access left of the array, with no branch. */
#define TXS_SURFACE_CALL(verb, value)                                                              \
    do {                                                                                           \
        const int x = (cell.valid ? cell.x : -1) * plane.width + offset;                           \
        const int y = cell.y * plane.rows + plane.row;                                             \
        if (cell.surface == TXS_SURFACE_2D)                                                        \
            surf2D##verb(value, plane.handle, x, y, cudaBoundaryModeZero);                         \
        else if (cell.surface == TXS_SURFACE_LAYERED)                                              \
            surf2DLayered##verb(value, plane.handle, x, y, cell.z, cudaBoundaryModeZero);          \
        else                                                                                       \
            surf3D##verb(value, plane.handle, x, y, cell.z, cudaBoundaryModeZero);                 \
    } while (0)

#define TXS_SURFACE_LOAD(type)                                                                     \
    case sizeof(type): {                                                                           \
        type value;                                                                                \
        TXS_SURFACE_CALL(read, &value);                                                            \
        memcpy(to, &value, sizeof value);                                                          \
    } break;

#define TXS_SURFACE_STORE(type)                                                                    \
    case sizeof(type): {                                                                           \
        type value;                                                                                \
        memcpy(&value, from, sizeof value);                                                        \
        TXS_SURFACE_CALL(write, value);                                                            \
    } break;

#define TXS_EACH_SIZE(X) X(unsigned char) X(unsigned short) X(unsigned) X(uint2) X(uint4)

#else

TXS_INLINE unsigned char *txs_texel_address(txs_plane plane, txs_cell cell) {
    return (unsigned char *)(uintptr_t)plane.handle + cell.place * (size_t)plane.width;
}

#endif

/* Loads `size` bytes from `offset` in a texel. `size` is a power of two that divides `offset`. */
TXS_INLINE void txs_texel_load(void *to, txs_plane plane, txs_cell cell, int offset, int size) {
#ifdef TXS_TAKES_TURNS
    offset +=
        !__activemask(); /* which is 0, but keeps ptxas from moving the load out of its turn */
#endif
#ifdef __CUDA_ARCH__
    switch (size) { TXS_EACH_SIZE(TXS_SURFACE_LOAD) }
#else
    if (cell.valid)
        memcpy(to, txs_texel_address(plane, cell) + offset, (size_t)size);
    else
        memset(to, 0, (size_t)size);
#endif
}

/* Stores such bytes, and neither reads nor changes the rest of the texel. */
TXS_INLINE void txs_texel_store(const void *from, txs_plane plane, txs_cell cell, int offset,
                                int size) {
#ifdef __CUDA_ARCH__
    switch (size) { TXS_EACH_SIZE(TXS_SURFACE_STORE) }
#else
    if (cell.valid) memcpy(txs_texel_address(plane, cell) + offset, from, (size_t)size);
#endif
}

#endif
