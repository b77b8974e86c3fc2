#include "tests/codec/reference.h"

#include <math.h>
#include <stdio.h>

double scalar_of(const flow *record, int scalar) {
    const double scalars[SCALARS] = {record->vel.x,    record->vel.y,   record->vel.z,
                                     record->pressure, record->dye[0],  record->dye[1],
                                     record->heat[0],  record->heat[1], record->heat[2]};
    return scalars[scalar];
}

static double random_value(rng *r) { return ldexp((double)(rng_next(r) >> 11), -51) - 2; }

flow random_flow(rng *r) {
    const flow record = {{(float)random_value(r), (float)random_value(r), (float)random_value(r)},
                         (int32_t)rng_between(r, 1, INT32_MAX),
                         random_value(r),
                         {(float)random_value(r), (float)random_value(r)},
                         {random_value(r), random_value(r), random_value(r)}};
    return record;
}

reference reference_new(const txs_schema *schema, txs_shape shape, rng *r) {
    const size_t count = shape.width * shape.height * shape.depth * shape.layers;
    SHARED(flow, records, count);
    for (size_t i = 0; i < count; i++) {
        records[i] = random_flow(r);
        if (!schema->encode) records[i].pressure *= 1e200;
    }
    reference field = {store_new(schema, shape, records), shape, {TXS_CLAMP}, records};
    if (schema->encode) field.cells = (const flow *)store_contents(field.store);
    return field;
}

size_t reference_extent(const reference *field, int axis) {
    return axis == 0 ? field->shape.width : axis == 1 ? field->shape.height : field->shape.depth;
}

void reference_bound(reference *field, unsigned mix) {
    for (int axis = 0; axis < 3; axis++, mix /= 4)
        field->boundaries[axis] = (txs_boundary)(mix % 4);
}

/* The cell that an index stands for, or -1. */
static int64_t bounded(txs_boundary boundary, int64_t extent, int64_t i) {
    const int64_t reflected = i < 0 ? -(i + 1) : i;
    switch (boundary) {
    case TXS_CLAMP: return i < 0 ? 0 : i >= extent ? extent - 1 : i;
    case TXS_PERIODIC: return (i % extent + extent) % extent;
    case TXS_MIRROR:
        return reflected / extent % 2 ? extent - 1 - reflected % extent : reflected % extent;
    default: return i >= 0 && i < extent ? i : -1;
    }
}

flow reference_load(const reference *field, size_t layer, const int64_t index[3]) {
    const flow zero = {{0, 0, 0}, 0, 0, {0, 0}, {0, 0, 0}};
    size_t whole = layer;
    for (int axis = field->shape.rank - 1; axis >= 0; axis--) {
        const size_t extent = reference_extent(field, axis);
        const int64_t i = bounded(field->boundaries[axis], (int64_t)extent, index[axis]);
        if (i < 0) return zero;
        whole = whole * extent + (size_t)i;
    }
    return field->cells[whole];
}

/* A sum of products, where the accessors take differences. The layer is a fourth axis. */
estimate reference_sample(const reference *field, double layer, const double at[3], int scalar) {
    const double point[4] = {layer, at[0], at[1], at[2]};
    estimate result = {0, INFINITY, -INFINITY};
    long double sum = 0;
    for (int corner = 0, corners = 2 << field->shape.rank; corner < corners; corner++) {
        int64_t index[4] = {0};
        long double weight = 1;
        if (corner & 1 && layer == floor(layer)) continue;
        for (int axis = 0; axis <= field->shape.rank; axis++) {
            const long double t = (long double)point[axis] - floor(point[axis]);
            index[axis] = (int64_t)floor(point[axis]) + (corner >> axis & 1);
            weight *= corner >> axis & 1 ? t : 1 - t;
        }
        const flow cell = reference_load(field, (size_t)index[0], index + 1);
        const double value = scalar_of(&cell, scalar);
        sum += weight * value;
        result.least = fmin(result.least, value);
        result.most = fmax(result.most, value);
    }
    result.value = (double)sum;
    return result;
}

const char *reference_text(const reference *field) {
    static const char *const names[] = {"clamp", "periodic", "mirror", "zero"};
    static char text[128];
    const txs_shape shape = field->shape;
    (void)snprintf(text, sizeof text, "%dD, %zu x %zu x %zu, %zu layers, %s %s %s", shape.rank,
                   shape.width, shape.height, shape.depth, shape.layers,
                   names[field->boundaries[0]], names[field->boundaries[1]],
                   names[field->boundaries[2]]);
    return text;
}
