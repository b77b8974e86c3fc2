/* Fields: read-only views with a boundary on each axis, and loads from them at any index. */
#ifndef TEXELSTORE_FIELD_H
#define TEXELSTORE_FIELD_H

#include <texelstore/boundary.h>
#include <texelstore/codec.h>

/* Where a field's cells are read from. Once inlined, `rank` and `surface` are constants. */
typedef struct txs_reader {
    int rank;
    txs_surface surface;
} txs_reader;

TXS_INLINE txs_reader txs_reader_make(int rank, txs_surface surface) {
    const txs_reader reader = {rank, surface};
    return reader;
}

/* Any index may be TXS_NO_CELL. A GPU reads zero outside an array, so a grid needs no test. */
TXS_INLINE txs_cell txs_reader_cell(txs_reader reader, const txs_view *view, int64_t x, int64_t y,
                                    int64_t z) {
    txs_cell cell = txs_view_cell(view, reader.rank, x, y, z);
    cell.surface = reader.surface;
    cell.valid = (x | y | z) >= 0;
#ifdef __CUDA_ARCH__
    cell.valid |= reader.rank > 1;
#endif
    return cell;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* Runs a call that uses TXS_READER, and asks only once whether the arrays are layered. */
#define TXS_WITH_READER(view, rank, call)                                                          \
    {                                                                                              \
        const int reader_rank = rank;                                                              \
        txs_cell cell = txs_view_cell(view, reader_rank, 0, 0, 0);                                 \
        TXS_ON_SURFACE(call)                                                                       \
    }
#define TXS_READ_IN_TURNS(source, rank, element, call)                                             \
    TXS_IN_TURNS(source, element, TXS_WITH_READER(&(source)->view, rank, call))
#define TXS_READER txs_reader_make(reader_rank, cell.surface)

/* ---- What differs between C and C++ ---- */

#ifdef __cplusplus
#define TXS_FIELD_PARAMETER(r, shape) const r##_##shape &view
#else
#define TXS_FIELD_PARAMETER(r, shape) const r##_field_source *source
#define TXS_FIELD(r, name, view, ...)                                                              \
    _Generic((view), TXS_READABLE(r, name, txs_))((view).source, __VA_ARGS__)
#endif

/* ---- Fields ---- */

#define TXS_FIELD_FROM(view_type, kind, r, field, boundaries, bx, by, bz)                          \
    TXS_INLINE field TXS_OVERLOAD(kind, r##_field)(TXS_VIEW_PARAMETER(r, view_type),               \
                                                   TXS_SPREAD boundaries) {                        \
        const txs_shape whole = TXS_SOURCE->view.shape;                                            \
        const field made = {{{*TXS_SOURCE,                                                         \
                              {txs_axis_make(whole.width, bx), txs_axis_make(whole.height, by),    \
                               txs_axis_make(whole.depth, bz)}}}};                                 \
        return made;                                                                               \
    }

#define TXS_DEFINE_FIELD(r, kind, field, rank, extents, ...)                                       \
    TXS_DEFINE_VIEW_TYPE(r##_field, r##_##field, extents)                                          \
    TXS_FIELD_FROM(r##_##kind, kind, r, r##_##field, __VA_ARGS__)                                  \
    TXS_CPP_ONLY(TXS_FIELD_FROM(r##_const_##kind, kind, r, r##_##field, __VA_ARGS__))              \
    TXS_INLINE r##_##field TXS_OVERLOAD(field, r##_layer)(r##_##field view, size_t layer) {        \
        r##_source *plain = &view.source->plain;                                                   \
        TXS_TURN(plain, rank, layer);                                                              \
        if (!plain->view.shape.width) view.source->axes[0] = txs_axis_make(0, TXS_ZERO);           \
        return view;                                                                               \
    }

/* `codes` and `ranges` say whether the codec has any encodings, and any of a range. */
#define TXS_DEFINE_FIELDS(r, codes, ranges)                                                        \
    enum { txs_codes_in_##r = codes, txs_ranges_in_##r = ranges };                                 \
    typedef struct r##_field_source {                                                              \
        r##_source plain;                                                                          \
        txs_axis axes[3];                                                                          \
    } r##_field_source;                                                                            \
    TXS_DEFINE_FIELD(r, list, field1d, 1, TXS_EXTENTS_1, (txs_boundary bx), bx, bx, bx)            \
    TXS_DEFINE_FIELD(r, grid2d, field2d, 2, TXS_EXTENTS_2, (txs_boundary bx, txs_boundary by), bx, \
                     by, by)                                                                       \
    TXS_DEFINE_FIELD(r, grid3d, field3d, 3, TXS_EXTENTS_3,                                         \
                     (txs_boundary bx, txs_boundary by, txs_boundary bz), bx, by, bz)

/* ---- Loads ---- */

#define TXS_EACH_FIELD(X, ...)                                                                     \
    X(field1d, (int64_t x), (1, x, 0, 0), __VA_ARGS__)                                             \
    X(field2d, (int64_t x, int64_t y), (2, x, y, 0), __VA_ARGS__)                                  \
    X(field3d, (int64_t x, int64_t y, int64_t z), (3, x, y, z), __VA_ARGS__)

#define TXS_FIELD_LOAD_IN(shape, indices, at, r, name, type, subscripts, element)                  \
    TXS_INLINE type TXS_OVERLOAD(shape, name)(TXS_FIELD_PARAMETER(r, shape),                       \
                                              TXS_SPREAD indices TXS_SPREAD subscripts) {          \
        TXS_BLANK(type) blank = {{0}};                                                             \
        txs_wrap_for_##type(blank.bytes, TXS_SOURCE, TXS_SPREAD at TXS_SPREAD element);            \
        return TXS_FILLED(type, blank);                                                            \
    }

/* txs_read_for_TYPE loads a cell, or TXS_NO_CELL, into zeroed bytes. In a range, the code 0 is not
 * the value 0. */
#define TXS_DEFINE_FIELD_LOAD(r, name, type, get, subscripts, element)                             \
    TXS_INLINE void txs_read_for_##type(void *value, const r##_source *source, txs_reader reader,  \
                                        int64_t x, int64_t y, int64_t z TXS_SPREAD subscripts) {   \
        get(value, source, txs_reader_cell(reader, &source->view, x, y, z) TXS_SPREAD element);    \
        if (txs_ranges_in_##r != 0 && (x | y | z) < 0) memset(value, 0, sizeof(type));             \
    }                                                                                              \
    TXS_INLINE void txs_wrap_for_##type(void *value, const r##_field_source *field, int rank,      \
                                        int64_t x, int64_t y, int64_t z TXS_SPREAD subscripts) {   \
        if (!field->axes[0].extent) return;                                                        \
        x = txs_axis_wrap(field->axes[0], x);                                                      \
        if (rank > 1) y = txs_axis_wrap(field->axes[1], y);                                        \
        if (rank > 2) z = txs_axis_wrap(field->axes[2], z);                                        \
        TXS_READ_IN_TURNS(                                                                         \
            &field->plain, rank, element,                                                          \
            txs_read_for_##type(value, &field->plain, TXS_READER, x, y, z TXS_SPREAD element))     \
    }                                                                                              \
    TXS_EACH_FIELD(TXS_FIELD_LOAD_IN, r, name, type, subscripts, element)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
