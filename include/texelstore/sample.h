/* Exact interpolation: between two values, between a field's cells, and between its layers. */
#ifndef TEXELSTORE_SAMPLE_H
#define TEXELSTORE_SAMPLE_H

#include <texelstore/coder.h>
#include <texelstore/field.h>

/* ---- Lanes ---- */

/* A value's floating scalars, in declaration order: its doubles, and the others as floats. */
typedef struct txs_lanes {
    float *f;
    double *d;
    unsigned floats, doubles;
} txs_lanes;

/* Only an unrolled loop leaves an array in registers, and no thread has more than this many. */
enum { TXS_MAX_LANES = 256 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a statement */
#ifdef __CUDA_ARCH__
#define TXS_EACH_LANE(count, statement)                                                            \
    if ((count) <= TXS_MAX_LANES) {                                                                \
        TXS_UNROLL for (unsigned i = 0; i < (count); i++) statement;                               \
    } else {                                                                                       \
        TXS_KEEP_LOOP for (unsigned i = 0; i < (count); i++) statement;                            \
    }
#else
#define TXS_EACH_LANE(count, statement)                                                            \
    for (unsigned i = 0; i < (count); i++) statement;
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* Spreads a scalar into the next lane, or collects it from there. */
TXS_INLINE void txs_lanes_move(txs_lanes *next, bool collect, void *value, size_t offset,
                               txs_format format) {
    if (format == TXS_F64) {
        if (collect) txs_scalar_put(value, offset, format, txs_bits_of(*next->d));
        if (!collect) *next->d = txs_double_of(txs_scalar_get(value, offset, format));
        next->d++;
        return;
    }
    uint64_t bits = collect ? txs_single_bits(*next->f) : txs_scalar_get(value, offset, format);
    if (format != TXS_F32)
        bits = txs_float_convert(bits, collect ? TXS_F32 : format, collect ? format : TXS_F32);
    if (collect) txs_scalar_put(value, offset, format, bits);
    if (!collect) *next->f = txs_single_of((uint32_t)bits);
    next->f++;
}

/* Moves `a` towards `b`. With no weight it keeps its very bits, whatever `b` holds. */
TXS_INLINE void txs_lanes_mix(txs_lanes a, txs_lanes b, txs_weight t) {
    TXS_EACH_LANE(a.floats,
                  a.f[i] = t.narrow == 0 ? a.f[i] : a.f[i] + t.narrow * (b.f[i] - a.f[i]));
    TXS_EACH_LANE(a.doubles, a.d[i] = t.wide == 0 ? a.d[i] : a.d[i] + t.wide * (b.d[i] - a.d[i]));
}

/* ---- Layers ---- */

/* Finds the layers on either side of a coordinate, which are one if it is whole. */
TXS_INLINE bool txs_layer_taps(const txs_view *view, txs_coordinate layer, txs_taps *taps) {
    if (!txs_coordinate_check(layer, view->fault)) return false;
    *taps = txs_coordinate_taps(layer);
    if (layer.single ? taps->weight.narrow == 0 : taps->weight.wide == 0) taps->cells[1]--;
    const int64_t farthest = taps->cells[0] < 0 ? taps->cells[0] : taps->cells[1];
    if ((size_t)farthest < view->shape.layers) return true;
    if (view->fault) txs_fault_raise(view->fault, TXS_FAULT_LAYER, farthest, 0, 0);
    return false;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* ---- Telling floats from other arguments ---- */

#ifdef __cplusplus

#ifdef __CUDACC__
#define TXS_METHOD __host__ __device__ __forceinline__
#else
#define TXS_METHOD
#endif

extern "C++" {
struct txs_number {
    txs_coordinate coordinate;
    TXS_METHOD txs_number(float value) : coordinate{static_cast<double>(value), true} {}
    template <class Type>
    TXS_METHOD txs_number(Type value) : coordinate{static_cast<double>(value), false} {}
};
}

#define TXS_SAMPLED_PARAMETER TXS_FIELD_PARAMETER
#define TXS_COORDINATE(number, bit) number.coordinate

#else

/* C passes doubles, after a bit for each that says whether it was a float: x, y, z, then layer. */
typedef double txs_number;

#define TXS_SAMPLED_PARAMETER(r, shape) TXS_FIELD_PARAMETER(r, shape), unsigned singles
#define TXS_COORDINATE(number, bit) txs_coordinate_make(number, singles >> bit & 1)

/* clang-format off */
#define TXS_SINGLE(number, bit) _Generic((number), float: 1U << bit, default: 0U)
/* clang-format on */
#define TXS_SINGLES(x, y, z, ...) (TXS_SINGLE(x, 0) | TXS_SINGLE(y, 1) | TXS_SINGLE(z, 2))
#define TXS_SAMPLE(r, name, view, ...)                                                             \
    _Generic((view), TXS_FIELDS(r, name))((view).source, TXS_SINGLES(__VA_ARGS__, 0, 0, 0),        \
                                          __VA_ARGS__)
#define TXS_BLEND(r, name, view, layer, ...)                                                       \
    _Generic((view), TXS_FIELDS(r, name))(                                                         \
        (view).source, TXS_SINGLES(__VA_ARGS__, 0, 0, 0) | TXS_SINGLE(layer, 3), layer,            \
        __VA_ARGS__)

#endif

/* ---- Accessors ---- */

#define TXS_POINT(rank, x, y, z)                                                                   \
    txs_point_make(rank, TXS_COORDINATE(x, 0), TXS_COORDINATE(y, (rank > 1)),                      \
                   TXS_COORDINATE(z, (rank - 1)))

#define TXS_EACH_POINT(X, ...)                                                                     \
    X(field1d, (txs_number x), TXS_POINT(1, x, x, x), __VA_ARGS__)                                 \
    X(field2d, (txs_number x, txs_number y), TXS_POINT(2, x, y, y), __VA_ARGS__)                   \
    X(field3d, (txs_number x, txs_number y, txs_number z), TXS_POINT(3, x, y, z), __VA_ARGS__)

/* An accessor whose `find` fills in a value's lanes, or leaves them zero. `before` is the
 * parameters that precede the coordinates, and `given` the arguments that they make. */
#define TXS_SAMPLE_IN(shape, numbers, point, r, name, type, find, before, given, subscripts,       \
                      element)                                                                     \
    TXS_INLINE type TXS_OVERLOAD(shape, name)(TXS_SAMPLED_PARAMETER(r, shape) TXS_SPREAD before,   \
                                              TXS_SPREAD numbers TXS_SPREAD subscripts) {          \
        txs_room_for_##type room = {{0}, {0}};                                                     \
        find(&room, TXS_SOURCE TXS_SPREAD given, point TXS_SPREAD element);                        \
        return txs_collect_for_##type(&room);                                                      \
    }

/* Follows txs_spread_for_TYPE, which calls txs_lanes_move for each of the type's scalars. */
#define TXS_DEFINE_MIX(name, type, floats, doubles)                                                \
    typedef struct txs_room_for_##type {                                                           \
        float f[floats + !floats];                                                                 \
        double d[doubles + !doubles];                                                              \
    } txs_room_for_##type;                                                                         \
    TXS_INLINE txs_lanes txs_lanes_for_##type(txs_room_for_##type *room) {                         \
        const txs_lanes lanes = {room->f, room->d, floats, doubles};                               \
        return lanes;                                                                              \
    }                                                                                              \
    TXS_INLINE type txs_collect_for_##type(txs_room_for_##type *room) {                            \
        TXS_BLANK(type) blank = {{0}};                                                             \
        txs_spread_for_##type(txs_lanes_for_##type(room), true, blank.bytes);                      \
        return TXS_FILLED(type, blank);                                                            \
    }                                                                                              \
    TXS_INLINE type name(type a, type b, double t) {                                               \
        txs_room_for_##type from, to;                                                              \
        txs_spread_for_##type(txs_lanes_for_##type(&from), false, (void *)TXS_ADDRESS_OF(a));      \
        txs_spread_for_##type(txs_lanes_for_##type(&to), false, (void *)TXS_ADDRESS_OF(b));        \
        if (t == 1) return txs_collect_for_##type(&to);                                            \
        txs_lanes_mix(txs_lanes_for_##type(&from), txs_lanes_for_##type(&to),                      \
                      txs_weight_make((float)t, t));                                               \
        return txs_collect_for_##type(&from);                                                      \
    }

/* Corners are numbered with x as bit 0. Each odd one completes an edge, and perhaps a face and the
 * cube, so at most four values wait to be mixed. No branch keeps the loads from starting together.
 */
#define TXS_DEFINE_SAMPLE(r, name, type, subscripts, element)                                      \
    TXS_INLINE void txs_corners_for_##type(txs_room_for_##type *room, const r##_source *source,    \
                                           txs_reader reader,                                      \
                                           const txs_taps *taps TXS_SPREAD subscripts) {           \
        txs_room_for_##type waiting[4] = {{{0}, {0}}};                                             \
        TXS_UNROLL for (int corner = 0; corner < 8; corner++) {                                    \
            if (corner >> reader.rank) continue;                                                   \
            const int x = corner & 1, y = corner >> 1 & 1, z = corner >> 2, top = x + y + z;       \
            TXS_BLANK(type) blank = {{0}};                                                         \
            txs_read_for_##type(blank.bytes, source, reader, taps[0].cells[x], taps[1].cells[y],   \
                                taps[2].cells[z] TXS_SPREAD element);                              \
            txs_spread_for_##type(txs_lanes_for_##type(&waiting[top]), false, blank.bytes);        \
            TXS_EACH_AXIS(a, x + x * y + x * y * z)                                                \
            txs_lanes_mix(txs_lanes_for_##type(&waiting[top - a - 1]),                             \
                          txs_lanes_for_##type(&waiting[top - a]), taps[a].weight);                \
        }                                                                                          \
        *room = waiting[0];                                                                        \
    }                                                                                              \
    TXS_INLINE void txs_sample_for_##type(txs_room_for_##type *room,                               \
                                          const r##_field_source *field,                           \
                                          txs_point point TXS_SPREAD subscripts) {                 \
        txs_taps taps[3] = {{{0, 0}, {0, 0}}};                                                     \
        if (txs_point_taps(point, &field->plain.view, field->axes, taps))                          \
            TXS_READ_IN_TURNS(                                                                     \
                &field->plain, point.rank, element,                                                \
                txs_corners_for_##type(room, &field->plain, TXS_READER, taps TXS_SPREAD element))  \
    }                                                                                              \
    TXS_EACH_POINT(TXS_SAMPLE_IN, r, name, type, txs_sample_for_##type, (), (), subscripts, element)

#define TXS_DEFINE_BLEND(r, name, type, subscripts, element)                                       \
    TXS_INLINE void txs_layer_for_##type(txs_room_for_##type *room, r##_source source, int rank,   \
                                         int64_t layer,                                            \
                                         const txs_taps *taps TXS_SPREAD subscripts) {             \
        TXS_TURN(&source, rank, (size_t)layer);                                                    \
        TXS_READ_IN_TURNS(                                                                         \
            &source, rank, element,                                                                \
            txs_corners_for_##type(room, &source, TXS_READER, taps TXS_SPREAD element))            \
    }                                                                                              \
    TXS_INLINE void txs_blend_for_##type(txs_room_for_##type *room, const r##_field_source *field, \
                                         txs_coordinate layer,                                     \
                                         txs_point point TXS_SPREAD subscripts) {                  \
        txs_taps layers, taps[3] = {{{0, 0}, {0, 0}}};                                             \
        txs_room_for_##type later;                                                                 \
        if (!txs_layer_taps(&field->plain.view, layer, &layers) ||                                 \
            !txs_point_taps(point, &field->plain.view, field->axes, taps))                         \
            return;                                                                                \
        txs_layer_for_##type(room, field->plain, point.rank, layers.cells[0],                      \
                             taps TXS_SPREAD element);                                             \
        if (layers.cells[1] == layers.cells[0]) return;                                            \
        txs_layer_for_##type(&later, field->plain, point.rank, layers.cells[1],                    \
                             taps TXS_SPREAD element);                                             \
        txs_lanes_mix(txs_lanes_for_##type(room), txs_lanes_for_##type(&later), layers.weight);    \
    }                                                                                              \
    TXS_EACH_POINT(TXS_SAMPLE_IN, r, name, type, txs_blend_for_##type, (, txs_number layer),       \
                   (, TXS_COORDINATE(layer, 3)), subscripts, element)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
