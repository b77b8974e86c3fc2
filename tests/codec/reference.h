/* What a field of flow records should give, worked out from a plain array in long double. */
#ifndef TESTS_CODEC_REFERENCE_H
#define TESTS_CODEC_REFERENCE_H

#include "tests/codec/flow.h"
#include "tests/codec/suite.h"

#include <texelstore/boundary.h>

/* A flow's floating scalars, in declaration order. */
enum { VEL, PRESSURE = 3, DYE, HEAT = 6, SCALARS = 9 };

double scalar_of(const flow *record, int scalar);

/* Values between -2 and 2, which fit every codec. */
flow random_flow(rng *r);

typedef struct reference {
    txs_store *store;
    txs_shape shape;
    txs_boundary boundaries[3];
    const flow *cells; /* as a download gives them */
} reference;

/* A store of random records. A codec with no encodings gets doubles beyond a float's range. */
reference reference_new(const txs_schema *schema, txs_shape shape, rng *r);

size_t reference_extent(const reference *field, int axis);

/* Sets the boundaries from the base-4 digits of `mix`. */
void reference_bound(reference *field, unsigned mix);

flow reference_load(const reference *field, size_t layer, const int64_t index[3]);

/* A scalar's interpolated value, and the least and most among the cells around the point. */
typedef struct estimate {
    double value, least, most;
} estimate;

estimate reference_sample(const reference *field, double layer, const double at[3], int scalar);

/* The shape and the boundaries, for a message. The next call changes the text. */
const char *reference_text(const reference *field);

#define BOUNDARIES_1(f) (f)->boundaries[0]
#define BOUNDARIES_2(f) BOUNDARIES_1(f), (f)->boundaries[1]
#define BOUNDARIES_3(f) BOUNDARIES_2(f), (f)->boundaries[2]
#define AXES_1(type, at) (type)(at)[0]
#define AXES_2(type, at) AXES_1(type, at), (type)(at)[1]
#define AXES_3(type, at) AXES_2(type, at), (type)(at)[2]

/* X(codec, view, field, rank) */
#define EACH_RANK(X, r) X(r, list, field1d, 1) X(r, grid2d, field2d, 2) X(r, grid3d, field3d, 3)

#endif
