/* What generated headers are made of. A header says where each member's bytes are; the macros here
 * turn that into typed views, and into accessors for every shape. Programs use the results. */
#ifndef TEXELSTORE_CODEC_H
#define TEXELSTORE_CODEC_H

#include <texelstore/view.h>

#define TXS_HOST_INLINE static inline __attribute__((unused))

/* ---- Aligned moves ---- */

/* Device code is compiled without type-based alias analysis, and rejects may_alias. */
#define TXS_MOVE_WORDS(word)                                                                       \
    case sizeof(word):                                                                             \
        for (size_t i = 0; i < size; i += sizeof(word))                                            \
            *(word *)((char *)to + to_offset + i) =                                                \
                *(const word *)((const char *)from + from_offset + i);                             \
        return;

/* txs_move_bytes, where both addresses and the size are multiples of `unit`. nvcc would copy to or
 * from global memory a byte at a time, and __builtin_assume_aligned only forces values out of
 * registers. */
TXS_INLINE void txs_move_words(void *to, size_t to_offset, const void *from, size_t from_offset,
                               size_t size, int unit) {
#ifdef __CUDA_ARCH__
    switch (unit) {
        TXS_MOVE_WORDS(uint16_t)
        TXS_MOVE_WORDS(uint32_t) TXS_MOVE_WORDS(uint64_t) TXS_MOVE_WORDS(uint4)
    }
#endif
    (void)unit;
    txs_move_bytes(to, to_offset, from, from_offset, size);
}

/* The widest such unit for a type. */
#define TXS_WORD_OF(type) (__alignof__(type) < 16 ? (int)__alignof__(type) : 16)

/* ---- Slots ---- */

/* A byte of a plane's texel. */
typedef struct txs_slot {
    txs_plane plane;
    int offset;
} txs_slot;

/* The byte at `place` in a run of like planes laid end to end, `rows` of them to an array. Planes
 * in one array use the first one's handle, so that a kernel keeps only that in a register. */
TXS_INLINE txs_slot txs_slot_at(const uint64_t *handles, unsigned place, unsigned width,
                                unsigned rows) {
    const unsigned row = place / width % rows;
#ifdef __CUDA_ARCH__
    const uint64_t handle = handles[place / width - row];
#else
    const uint64_t handle = handles[place / width];
#endif
    const txs_slot slot = {txs_plane_make(handle, (int)width, (int)row, (int)rows),
                           (int)(place % width)};
    return slot;
}

TXS_INLINE void txs_slot_load(void *to, size_t offset, txs_slot slot, txs_cell cell, int size) {
    txs_texel_load((unsigned char *)to + offset, slot.plane, cell, slot.offset, size);
}

TXS_INLINE void txs_slot_store(const void *from, size_t offset, txs_slot slot, txs_cell cell,
                               int size) {
    txs_texel_store((const unsigned char *)from + offset, slot.plane, cell, slot.offset, size);
}

/* ---- Bit-fields ---- */

/* Between a value of `size` bytes, at most 8, and the bytes that its bit-field touches. */
TXS_INLINE void txs_bits_get(void *value, size_t size, const uint64_t bits[2], unsigned offset,
                             unsigned count, bool is_signed) {
    const uint64_t top = (bits[0] >> offset | bits[1] << 1 << (63 - offset)) << (64 - count);
    const uint64_t number =
        is_signed ? (uint64_t)((int64_t)top >> (64 - count)) : top >> (64 - count);
    memcpy(value, &number, size);
}

TXS_INLINE void txs_bits_put(uint64_t bits[2], unsigned offset, const void *value, size_t size) {
    uint64_t number = 0;
    memcpy(&number, value, size);
    bits[0] = number << offset;
    bits[1] = number >> 1 >> (63 - offset);
}

/* The rest is macros whose arguments are types and names, which parentheses would break. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* ---- What differs between C and C++ ---- */

#define TXS_SPREAD(...) __VA_ARGS__

/* The type of a member, as in TXS_TYPE_OF(particle, .pos.x). */
#define TXS_TYPE_OF(record, member) __typeof__((*(record *)0)member)

#ifdef __cplusplus

extern "C++" {
#include <type_traits>
}

/* Room for a value that may have const members, or no default constructor. */
#define TXS_BLANK(type)                                                                            \
    struct {                                                                                       \
        alignas(type) unsigned char bytes[sizeof(type)];                                           \
    }
#define TXS_FILLED(type, blank)                                                                    \
    static_cast<type &&>(*static_cast<type *>(static_cast<void *>(blank.bytes)))
#define TXS_VALUE_OF(record, member) std::remove_cv<TXS_TYPE_OF(record, member)>::type
#define TXS_ADDRESS_OF(value) __builtin_addressof(value)
#define TXS_OVERLOAD(shape, name) name
#define TXS_VIEW_PARAMETER(r, type) const type &view
#define TXS_SOURCE view.source
#define TXS_CPP_ONLY(...) __VA_ARGS__

#else

#define TXS_BLANK(type)                                                                            \
    union {                                                                                        \
        unsigned char bytes[sizeof(type)];                                                         \
        type value;                                                                                \
    }
#define TXS_FILLED(type, blank) blank.value
#define TXS_VALUE_OF(record, member) __typeof__((void)0, (*(record *)0)member)
#define TXS_ADDRESS_OF(value) &value
#define TXS_OVERLOAD(shape, name) txs_##shape##_##name
#define TXS_VIEW_PARAMETER(r, type) const r##_source *source
#define TXS_SOURCE source
#define TXS_CPP_ONLY(...)

/* The associations of a _Generic, for writable views, for all views, and for fields. */
/* clang-format off */
#define TXS_WRITABLE(r, name) \
    r##_list: txs_list_##name, r##_grid2d: txs_grid2d_##name, r##_grid3d: txs_grid3d_##name
#define TXS_READABLE(r, name, tag) TXS_WRITABLE(r, name), r##_const_list: tag##list_##name, \
    r##_const_grid2d: tag##grid2d_##name, r##_const_grid3d: tag##grid3d_##name
#define TXS_FIELDS(r, name) \
    r##_field1d: txs_field1d_##name, r##_field2d: txs_field2d_##name, r##_field3d: txs_field3d_##name
/* clang-format on */

#define TXS_LOAD(r, name, view, ...)                                                               \
    _Generic((view), TXS_READABLE(r, name, txs_), TXS_FIELDS(r, name))((view).source, __VA_ARGS__)
#define TXS_STORE(r, name, view, ...)                                                              \
    _Generic((view), TXS_WRITABLE(r, name))((view).source, __VA_ARGS__)
#define TXS_DERIVE(r, name, view) _Generic((view), TXS_READABLE(r, name, txs_const_))
#define TXS_LAYER(r, name, view)                                                                   \
    _Generic((view), TXS_READABLE(r, name, txs_const_), TXS_FIELDS(r, name))

#endif

/* ---- Views ---- */

/* `source` is an array of one so that C can point into a view that a function has just returned.
 * The extents are the very words that accessors check, so a kernel's own check replaces theirs. */
#define TXS_DEFINE_VIEW_TYPE(r, type, extents)                                                     \
    typedef union type {                                                                           \
        r##_source source[1];                                                                      \
        __extension__ struct {                                                                     \
            unsigned char txs_before[offsetof(txs_view, shape.width)];                             \
            size_t TXS_SPREAD extents, layers;                                                     \
        };                                                                                         \
    } type;

#define TXS_EXTENTS_1 (count, txs_unused[2])
#define TXS_EXTENTS_2 (width, height, txs_unused)
#define TXS_EXTENTS_3 (width, height, depth)

#define TXS_TURN(source, rank, layer)                                                              \
    txs_view_turn(&(source)->view, (source)->handles, sizeof(source)->handles / sizeof(uint64_t),  \
                  rank, layer)

#define TXS_DEFINE_VIEW(r, shape, read_only, store_type, rank)                                     \
    TXS_HOST_INLINE txs_status r##_##shape##_view(store_type *store, txs_side side,                \
                                                  r##_##shape *view) {                             \
        if (!view) return txs_store_view(store, r##_fingerprint, rank, side, NULL, NULL);          \
        memset(view, 0, sizeof *view);                                                             \
        return txs_store_view(store, r##_fingerprint, rank, side, &view->source->view,             \
                              view->source->handles);                                              \
    }                                                                                              \
    TXS_INLINE r##_##shape TXS_OVERLOAD(shape, r##_layer)(r##_##shape view, size_t layer) {        \
        TXS_TURN(view.source, rank, layer);                                                        \
        return view;                                                                               \
    }                                                                                              \
    TXS_INLINE read_only TXS_OVERLOAD(shape, r##_const)(r##_##shape view) {                        \
        const read_only result = {{view.source[0]}};                                               \
        return result;                                                                             \
    }

#define TXS_DEFINE_SHAPE(r, shape, rank, extents)                                                  \
    TXS_DEFINE_VIEW_TYPE(r, r##_##shape, extents)                                                  \
    TXS_DEFINE_VIEW_TYPE(r, r##_const_##shape, extents)                                            \
    TXS_DEFINE_VIEW(r, shape, r##_const_##shape, txs_store, rank)                                  \
    TXS_DEFINE_VIEW(r, const_##shape, r##_const_##shape, const txs_store, rank)

#define TXS_DEFINE_VIEWS(r, planes)                                                                \
    typedef struct r##_source {                                                                    \
        txs_view view;                                                                             \
        uint64_t handles[planes];                                                                  \
    } r##_source;                                                                                  \
    TXS_DEFINE_SHAPE(r, list, 1, TXS_EXTENTS_1)                                                    \
    TXS_DEFINE_SHAPE(r, grid2d, 2, TXS_EXTENTS_2)                                                  \
    TXS_DEFINE_SHAPE(r, grid3d, 3, TXS_EXTENTS_3)

/* ---- Accessors ---- */

#define TXS_EACH_SHAPE(X, ...)                                                                     \
    X(list, (size_t i), (1, (int64_t)i, 0, 0), __VA_ARGS__)                                        \
    X(grid2d, (int64_t x, int64_t y), (2, x, y, 0), __VA_ARGS__)                                   \
    X(grid3d, (int64_t x, int64_t y, int64_t z), (3, x, y, z), __VA_ARGS__)

/* A list or a 2D grid may or may not be layered. A kernel asks once, and not for each plane. */
#ifdef __CUDA_ARCH__
#define TXS_ON_SURFACE(call)                                                                       \
    if (__builtin_expect(cell.surface != TXS_SURFACE_LAYERED, 1)) {                                \
        call;                                                                                      \
    } else {                                                                                       \
        cell.surface = TXS_SURFACE_LAYERED;                                                        \
        call;                                                                                      \
    }
#else
#define TXS_ON_SURFACE(call) call;
#endif

/* Runs a statement once for each group of a warp's threads that share arrays and subscripts. */
#ifdef TXS_TAKES_TURNS
extern "C++" {
TXS_INLINE bool txs_threads_agree(unsigned, int) { return true; }

template <class... Keys>
TXS_INLINE bool txs_threads_agree(unsigned lanes, int leader, uint64_t key, Keys... others) {
    const bool same = __shfl_sync(lanes, (unsigned)key, leader) == (unsigned)key;
    return txs_threads_agree(lanes, leader, others...) && same;
}
}

#define TXS_IN_TURNS(source, element, statement)                                                   \
    for (unsigned txs_all = __activemask(), txs_left = txs_all; txs_left;) {                       \
        const bool txs_now = txs_threads_agree(txs_all, __ffs((int)txs_left) - 1,                  \
                                               (source)->handles[0] TXS_SPREAD element);           \
        if (txs_now) {                                                                             \
            statement                                                                              \
        }                                                                                          \
        txs_left &= ~__ballot_sync(txs_all, txs_now);                                              \
    }
#else
#define TXS_IN_TURNS(source, element, statement)                                                   \
    { statement }
#endif

#define TXS_REACH(at, move, value, element)                                                        \
    const txs_view whole = TXS_SOURCE->view;                                                       \
    if (txs_view_has_record(&whole, TXS_SPREAD at)) {                                              \
        txs_cell cell = txs_view_cell(&whole, TXS_SPREAD at);                                      \
        TXS_ON_SURFACE(move(value, TXS_SOURCE, cell TXS_SPREAD element))                           \
    }

#define TXS_LOAD_FROM(view_type, shape, indices, at, r, name, type, get, subscripts, element)      \
    TXS_INLINE type TXS_OVERLOAD(shape, name)(TXS_VIEW_PARAMETER(r, view_type),                    \
                                              TXS_SPREAD indices TXS_SPREAD subscripts) {          \
        TXS_BLANK(type) blank = {{0}};                                                             \
        TXS_IN_TURNS(TXS_SOURCE, element, TXS_REACH(at, get, blank.bytes, element))                \
        return TXS_FILLED(type, blank);                                                            \
    }

#define TXS_LOAD_IN(shape, indices, at, r, ...)                                                    \
    TXS_LOAD_FROM(r##_##shape, shape, indices, at, r, __VA_ARGS__)                                 \
    TXS_CPP_ONLY(TXS_LOAD_FROM(r##_const_##shape, shape, indices, at, r, __VA_ARGS__))

#define TXS_STORE_IN(shape, indices, at, r, name, type, put, subscripts, element)                  \
    TXS_INLINE void TXS_OVERLOAD(shape, name)(TXS_VIEW_PARAMETER(r, r##_##shape),                  \
                                              TXS_SPREAD indices TXS_SPREAD subscripts,            \
                                              type value) {                                        \
        TXS_REACH(at, put, TXS_ADDRESS_OF(value), element)                                         \
    }

/* Each takes the codec's name, the accessor's, its type, the function that moves its bytes, and
 * its subscripts as parameters and as arguments: `(, int64_t k), (, k)`, or `(), ()`. */
#define TXS_DEFINE_LOAD(...) TXS_EACH_SHAPE(TXS_LOAD_IN, __VA_ARGS__)
#define TXS_DEFINE_STORE(...) TXS_EACH_SHAPE(TXS_STORE_IN, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
