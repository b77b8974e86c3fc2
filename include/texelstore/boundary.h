/* Boundaries: how any index or coordinate along an axis becomes cells of the grid. */
#ifndef TEXELSTORE_BOUNDARY_H
#define TEXELSTORE_BOUNDARY_H

#include <float.h>
#include <texelstore/view.h>

/* What lies beyond the ends of a row a, b, c. */
typedef enum txs_boundary {
    TXS_CLAMP,    /* a a | a b c | c c */
    TXS_PERIODIC, /* b c | a b c | a b */
    TXS_MIRROR,   /* b a | a b c | c b */
    TXS_ZERO      /* 0 0 | a b c | 0 0 */
} txs_boundary;

#define TXS_NO_CELL INT64_C(-1)

enum {
    TXS_MAX_WHOLE_FLOAT = 1 << 24,
    TXS_MAX_FILTERED = 32768 /* beyond it, a float has too few fraction bits for the hardware */
};

typedef struct txs_axis {
    int64_t extent, period; /* the distance at which cells repeat, or 0 */
    /* An index up to one extent outside stands for the cell slope * index + before, or + after. */
    int64_t before, after;
    int slope;
    /* The bits of floats. A coordinate whose bits are less is neither negative nor a NaN, and has
     * both its cells in the grid, or suits the hardware's filter. */
    uint32_t inner, filtered;
} txs_axis;

TXS_INLINE txs_axis txs_axis_make(size_t extent, txs_boundary boundary) {
    const int64_t n = (int64_t)extent;
    txs_axis axis = {n, 0, TXS_NO_CELL, TXS_NO_CELL, 0, 0, 0};
    if (!n) return axis;
    const txs_axis clamp = {n, 0, 0, n - 1, 0, 0, 0}, periodic = {n, n, n, -n, 1, 0, 0};
    const txs_axis mirror = {n, 2 * n, -1, 2 * n - 1, -1, 0, 0};
    if (boundary == TXS_CLAMP) axis = clamp;
    if (boundary == TXS_PERIODIC) axis = periodic;
    if (boundary == TXS_MIRROR) axis = mirror;
    const int last = n <= TXS_MAX_WHOLE_FLOAT ? (int)n - 1 : (int)TXS_MAX_WHOLE_FLOAT;
    axis.inner = txs_single_bits((float)last);
    if (n <= TXS_MAX_FILTERED) axis.filtered = axis.inner + 1;
    return axis;
}

/* ---- Indices ---- */

/* Whether `count` indices from i are all within `margin` of the grid. */
TXS_INLINE bool txs_axis_holds(txs_axis axis, int64_t margin, int64_t i, int64_t count) {
    return i >= -margin && i <= axis.extent + margin - count;
}

/* The cell for an index within one extent of the grid, or for any if there is no period. */
TXS_INLINE int64_t txs_axis_cell(txs_axis axis, int64_t i) {
    const int64_t outside = axis.slope * i + (i < 0 ? axis.before : axis.after);
    return (uint64_t)i < (uint64_t)axis.extent ? i : outside;
}

/* An index from which the same cells follow, and which suits txs_axis_cell, as does the next. A GPU
 * divides slowly. */
TXS_INLINE int64_t txs_axis_approach(txs_axis axis, int64_t i) {
    if (__builtin_expect(txs_axis_holds(axis, axis.extent, i, 2), 1)) return i;
    if (!axis.period) return i < 0 ? i : axis.extent;
    i %= axis.period;
    return i < -axis.extent ? i + axis.period : i < axis.extent ? i : i - axis.period;
}

TXS_INLINE int64_t txs_axis_wrap(txs_axis axis, int64_t i) {
    if (__builtin_expect((uint64_t)i < (uint64_t)axis.extent, 1)) return i;
    return txs_axis_cell(axis, txs_axis_approach(axis, i));
}

/* ---- Coordinates ---- */

/* If `single`, the value was given as a float, and the compiler drops the conversions. */
typedef struct txs_coordinate {
    double value;
    bool single;
} txs_coordinate;

TXS_INLINE txs_coordinate txs_coordinate_make(double value, bool single) {
    const txs_coordinate coordinate = {value, single};
    return coordinate;
}

/* For floats and for doubles. Only what a value needs is computed. */
typedef struct txs_weight {
    float narrow;
    double wide;
} txs_weight;

TXS_INLINE txs_weight txs_weight_make(float narrow, double wide) {
    const txs_weight weight = {narrow, wide};
    return weight;
}

/* A share that has rounded up to 1 would let a + t * (b - a) pass b. */
TXS_INLINE txs_weight txs_weight_below_one(float narrow, double wide) {
    return txs_weight_make(narrow < 1 ? narrow : 1 - FLT_EPSILON / 2,
                           wide < 1 ? wide : 1 - DBL_EPSILON / 2);
}

/* The cells on either side of a coordinate, and the share of the second. */
typedef struct txs_taps {
    int64_t cells[2];
    txs_weight weight;
} txs_taps;

/* Whether it is a number below 2^62 in magnitude. Bits tell that under -ffast-math too. */
TXS_INLINE bool txs_coordinate_is_sound(txs_coordinate c) {
    const float limit = (float)((int64_t)1 << 62);
    if (c.single) return txs_single_bits((float)c.value) << 1 < txs_single_bits(limit) << 1;
    return txs_bits_of(c.value) << 1 < txs_bits_of((double)limit) << 1;
}

TXS_INLINE bool txs_coordinate_check(txs_coordinate c, txs_fault *fault) {
    if (__builtin_expect(txs_coordinate_is_sound(c), 1)) return true;
    if (fault) txs_fault_raise(fault, TXS_FAULT_POSITION, (int64_t)txs_bits_of(c.value), 0, 0);
    return false;
}

TXS_INLINE txs_taps txs_taps_make(txs_coordinate c, int64_t cell, float narrow, double wide) {
    const txs_taps taps = {
        {cell, cell + 1},
        txs_weight_below_one(c.single ? (float)c.value - narrow : (float)(c.value - wide),
                             c.value - wide)};
    return taps;
}

/* The taps of a sound coordinate, before any boundary. floor() would need the maths library. */
TXS_INLINE txs_taps txs_coordinate_taps(txs_coordinate c) {
    int64_t cell = c.single ? (int64_t)(float)c.value : (int64_t)c.value;
    cell -= c.single ? (float)cell > (float)c.value : (double)cell > c.value;
    return txs_taps_make(c, cell, (float)cell, (double)cell);
}

TXS_INLINE bool txs_axis_is_inner(txs_axis axis, txs_coordinate c) {
    if (c.single) return txs_single_bits((float)c.value) < axis.inner;
    return txs_bits_of(c.value) < txs_bits_of((double)txs_single_of(axis.inner));
}

/* The taps of an inner coordinate take only 32 bits. */
TXS_INLINE txs_taps txs_inner_taps(txs_coordinate c) {
    const int cell = c.single ? (int)(float)c.value : (int)c.value;
    return txs_taps_make(c, cell, (float)cell, (double)cell);
}

TXS_INLINE txs_taps txs_axis_taps(txs_axis axis, txs_coordinate c) {
    txs_taps taps = txs_coordinate_taps(c);
    const int64_t first = txs_axis_approach(axis, taps.cells[0]);
    taps.cells[0] = txs_axis_cell(axis, first);
    taps.cells[1] = txs_axis_cell(axis, first + 1);
    if (taps.cells[0] == taps.cells[1])
        taps.weight = txs_weight_make(0, 0); /* it may be infinite */
    return taps;
}

/* ---- Points ---- */

typedef struct txs_point {
    int rank;
    txs_coordinate at[3];
} txs_point;

/* A loop over the axes of a rank, whose count the compiler knows before it knows the rank. */
#define TXS_EACH_AXIS(a, rank)                                                                     \
    TXS_UNROLL for (int a = 0; (a) < 3; (a)++) if ((a) < (rank)) /* NOLINT(*-parentheses) */

/* A point is in floats only if all its coordinates are. Those past its rank repeat x. */
TXS_INLINE txs_point txs_point_make(int rank, txs_coordinate x, txs_coordinate y,
                                    txs_coordinate z) {
    const bool single = x.single && y.single && z.single;
    const txs_point point = {rank, {{x.value, single}, {y.value, single}, {z.value, single}}};
    return point;
}

/* Finds the taps on each axis. There are none in an empty field, or at a point that is a fault. */
TXS_INLINE bool txs_point_taps(txs_point point, const txs_view *view, const txs_axis axes[3],
                               txs_taps taps[3]) {
    bool inner = true;
    TXS_EACH_AXIS(a, point.rank) inner &= txs_axis_is_inner(axes[a], point.at[a]);
    if (__builtin_expect(inner, 1)) {
        TXS_EACH_AXIS(a, point.rank) taps[a] = txs_inner_taps(point.at[a]);
        return true;
    }
    TXS_EACH_AXIS(a, point.rank) {
        if (!txs_coordinate_check(point.at[a], view->fault)) return false;
    }
    if (!axes[0].extent) return false;
    TXS_EACH_AXIS(a, point.rank) taps[a] = txs_axis_taps(axes[a], point.at[a]);
    return true;
}

#endif
