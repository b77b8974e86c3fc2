/* Staging: a block of threads, or one host thread, copies a box of a field into an array. */
#ifndef TEXELSTORE_STAGE_H
#define TEXELSTORE_STAGE_H

#include <texelstore/field.h>

/* The extents come from the array's type, so dividing by them is cheap. */
typedef struct txs_box {
    unsigned extent[3];
    int rank;
    int64_t corner[3];
} txs_box;

TXS_INLINE txs_box txs_box_make(size_t width, size_t height, size_t depth, int rank, int64_t x,
                                int64_t y, int64_t z) {
    const txs_box box = {{(unsigned)width, (unsigned)height, (unsigned)depth}, rank, {x, y, z}};
    return box;
}

TXS_INLINE unsigned txs_box_count(txs_box box) {
    return box.extent[0] * box.extent[1] * box.extent[2];
}

/* Whether a box is inside the grid, or with `near`, within one extent of it. */
TXS_INLINE bool txs_box_is_held(txs_box box, const txs_axis axes[3], bool near) {
    bool held = true;
    TXS_EACH_AXIS(a, box.rank) {
        held &= txs_axis_holds(axes[a], near ? axes[a].extent : 0, box.corner[a], box.extent[a]);
    }
    return held;
}

TXS_INLINE txs_box txs_box_approach(txs_box box, const txs_axis axes[3]) {
    TXS_EACH_AXIS(a, box.rank) box.corner[a] = txs_axis_approach(axes[a], box.corner[a]);
    return box;
}

/* Left to itself, nvcc sees that n is small and takes three times as long in 16 bits. */
TXS_INLINE unsigned txs_box_divide(txs_box box, int axis, unsigned n) {
    if (txs_box_count(box) > UINT16_MAX) return n / box.extent[axis];
    return (unsigned)(n * (((uint64_t)1 << 32) / box.extent[axis] + 1) >> 32);
}

/* The indices of the array's element n. With `near`, they go through the boundaries. */
TXS_INLINE void txs_box_index(txs_box box, const txs_axis axes[3], bool near, unsigned n,
                              int64_t index[3]) {
    TXS_EACH_AXIS(a, box.rank) {
        const unsigned rest = a == box.rank - 1 ? 0 : txs_box_divide(box, a, n);
        const int64_t i = box.corner[a] + (n - rest * box.extent[a]);
        index[a] = near ? txs_axis_cell(axes[a], i) : i;
        n = rest;
    }
}

/* ---- The threads that share the work ---- */

typedef struct txs_stagers {
    unsigned member, size;
} txs_stagers;

TXS_INLINE txs_stagers txs_stagers_here(void) {
#ifdef __CUDA_ARCH__
    const txs_stagers team = {(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
                              blockDim.x * blockDim.y * blockDim.z};
#else
    const txs_stagers team = {0, 1};
#endif
    return team;
}

TXS_INLINE void txs_stagers_wait(void) {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

/* How many loads a thread starts before it waits for one: about 128 bytes. */
#ifdef __CUDA_ARCH__
#define TXS_BATCH_OF(type) (sizeof(type) <= 16 ? 8 : sizeof(type) <= 128 ? 128 / sizeof(type) : 1)
#else
#define TXS_BATCH_OF(type) 1
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* ---- Reading an array's extents ---- */

#ifdef __cplusplus

#define TXS_TILE_TEMPLATE(shape) TXS_TILE_TEMPLATE_##shape
#define TXS_TILE_TEMPLATE_field1d template <size_t txs_w>
#define TXS_TILE_TEMPLATE_field2d template <size_t txs_h, size_t txs_w>
#define TXS_TILE_TEMPLATE_field3d template <size_t txs_d, size_t txs_h, size_t txs_w>
#define TXS_TILE_PARAMETER(shape, type) type(&tile) TXS_TILE_BOUNDS_##shape
#define TXS_TILE_BOUNDS_field1d [txs_w]
#define TXS_TILE_BOUNDS_field2d [txs_h][txs_w]
#define TXS_TILE_BOUNDS_field3d [txs_d][txs_h][txs_w]
#define TXS_TILE_EXTENTS_field1d txs_w, 1, 1
#define TXS_TILE_EXTENTS_field2d txs_w, txs_h, 1
#define TXS_TILE_EXTENTS_field3d txs_w, txs_h, txs_d

#else

/* C passes the elements in the array, in one of its parts, and in one of that part's. */
#define TXS_TILE_TEMPLATE(shape)
#define TXS_TILE_PARAMETER(shape, type) void *tile, const size_t counts[3]
#define TXS_TILE_EXTENTS_field1d counts[0], 1, 1
#define TXS_TILE_EXTENTS_field2d counts[1], counts[0] / counts[1], 1
#define TXS_TILE_EXTENTS_field3d counts[2], counts[1] / counts[2], counts[0] / counts[1]

/* clang-format off */
#define TXS_IF_ROW(type, array, yes, no) _Generic(&(array), type (*)[]: yes, default: no)
#define TXS_PART(type, array) _Generic(&(array)[0], type *: (array), default: (array)[0])
#define TXS_RANK_OF(r, view) _Generic((view), r##_field1d: 1, r##_field2d: 2, r##_field3d: 3)
/* clang-format on */

#define TXS_STAGE_PARTS(r, name, type, view, tile, part, row, ...)                                 \
    do {                                                                                           \
        _Static_assert(!__builtin_types_compatible_p(__typeof__(tile), __typeof__(&(tile)[0])) &&  \
                           TXS_IF_ROW(type, tile, 1,                                               \
                                      TXS_IF_ROW(type, part, 2, TXS_IF_ROW(type, row, 3, 0))) ==   \
                               TXS_RANK_OF(r, view),                                               \
                       "the tile must be an array of " #type " with the rank of the field");       \
        const size_t txs_size = sizeof(type);                                                      \
        const size_t txs_counts[] = {sizeof(tile) / txs_size, sizeof(part) / txs_size,             \
                                     sizeof(row) / txs_size};                                      \
        _Generic((view), TXS_FIELDS(r, name))((view).source, tile, txs_counts, __VA_ARGS__);       \
    } while (0)

#define TXS_STAGE(r, name, type, view, tile, ...)                                                  \
    TXS_STAGE_PARTS(r, name, type, view, tile, TXS_PART(type, tile),                               \
                    TXS_PART(type, TXS_PART(type, tile)), __VA_ARGS__)

#endif

/* ---- Accessors ---- */

#define TXS_STAGE_IN(shape, indices, at, r, name, type, subscripts, element)                       \
    TXS_TILE_TEMPLATE(shape)                                                                       \
    TXS_INLINE void TXS_OVERLOAD(shape, name)(TXS_FIELD_PARAMETER(r, shape),                       \
                                              TXS_TILE_PARAMETER(shape, type),                     \
                                              TXS_SPREAD indices TXS_SPREAD subscripts) {          \
        txs_stage_for_##type((void *)tile, TXS_SOURCE,                                             \
                             txs_box_make(TXS_TILE_EXTENTS_##shape, TXS_SPREAD at)                 \
                                 TXS_SPREAD element);                                              \
    }

/* Past the array's end a thread skips its load. If there are codes it loads TXS_NO_CELL instead,
 * since decoding inside a branch would wait for each load in turn. A box that is far from the grid,
 * or much larger, is rare, and goes a cell at a time. */
#define TXS_DEFINE_STAGE(r, name, type, subscripts, element)                                       \
    TXS_INLINE void txs_batches_for_##type(void *tile, const r##_field_source *field,              \
                                           txs_reader reader, txs_box box,                         \
                                           bool near TXS_SPREAD subscripts) {                      \
        const txs_stagers team = txs_stagers_here();                                               \
        const unsigned count = txs_box_count(box), batch = TXS_BATCH_OF(type);                     \
        TXS_NO_UNROLL                                                                              \
        for (unsigned first = team.member; first < count; first += batch * team.size) {            \
            TXS_BLANK(type) values[TXS_BATCH_OF(type)] = {{{0}}};                                  \
            TXS_UNROLL for (unsigned i = 0; i < batch; i++) {                                      \
                const unsigned n = first + i * team.size;                                          \
                int64_t at[3] = {0, 0, 0};                                                         \
                if (txs_codes_in_##r == 0 && n >= count) continue;                                 \
                txs_box_index(box, field->axes, near, n < count ? n : 0, at);                      \
                txs_read_for_##type(values[i].bytes, &field->plain, reader,                        \
                                    n < count ? at[0] : TXS_NO_CELL, at[1],                        \
                                    at[2] TXS_SPREAD element);                                     \
            }                                                                                      \
            void *to = (unsigned char *)tile + first * sizeof(type);                               \
            TXS_UNROLL for (unsigned i = 0; i < batch; i++) {                                      \
                if (first + i * team.size < count)                                                 \
                    txs_move_words(to, i *team.size * sizeof(type), values[i].bytes, 0,            \
                                   sizeof(type), TXS_WORD_OF(type));                               \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    TXS_INLINE void txs_singly_for_##type(void *tile, const r##_field_source *field,               \
                                          txs_box box TXS_SPREAD subscripts) {                     \
        const txs_stagers team = txs_stagers_here();                                               \
        box = txs_box_approach(box, field->axes);                                                  \
        TXS_NO_UNROLL                                                                              \
        for (unsigned n = team.member; n < txs_box_count(box); n += team.size) {                   \
            TXS_BLANK(type) blank = {{0}};                                                         \
            int64_t at[3] = {0, 0, 0};                                                             \
            txs_box_index(box, field->axes, false, n, at);                                         \
            txs_wrap_for_##type(blank.bytes, field, box.rank, at[0], at[1],                        \
                                at[2] TXS_SPREAD element);                                         \
            txs_move_words(tile, n * sizeof(type), blank.bytes, 0, sizeof(type),                   \
                           TXS_WORD_OF(type));                                                     \
        }                                                                                          \
    }                                                                                              \
    TXS_INLINE void txs_stage_for_##type(void *tile, const r##_field_source *field,                \
                                         txs_box box TXS_SPREAD subscripts) {                      \
        if (__builtin_expect(txs_box_is_held(box, field->axes, false), 1)) {                       \
            TXS_WITH_READER(                                                                       \
                &field->plain.view, box.rank,                                                      \
                txs_batches_for_##type(tile, field, TXS_READER, box, false TXS_SPREAD element))    \
        } else if (txs_box_is_held(box, field->axes, true)) {                                      \
            TXS_WITH_READER(                                                                       \
                &field->plain.view, box.rank,                                                      \
                txs_batches_for_##type(tile, field, TXS_READER, box, true TXS_SPREAD element))     \
        } else {                                                                                   \
            txs_singly_for_##type(tile, field, box TXS_SPREAD element);                            \
        }                                                                                          \
        txs_stagers_wait();                                                                        \
    }                                                                                              \
    TXS_CPP_ONLY(extern "C++" {)                                                                   \
    TXS_EACH_FIELD(TXS_STAGE_IN, r, name, type, subscripts, element)                               \
    TXS_CPP_ONLY(})

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
