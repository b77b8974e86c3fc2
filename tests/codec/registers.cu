/* Turns every accessor of every test record into a kernel, with indices and subscripts that the
 * compiler cannot know. It is only compiled. */
#include <texelstore/codec.h>

#define LOAD_FROM(shape, indices, at, r, name, element)                                            \
    out[RANK_OF at] = name(shape, INDEX_##shape TXS_SPREAD element);
#define STORE_TO(shape, indices, at, r, name, element)                                             \
    name(shape, INDEX_##shape TXS_SPREAD element, in[RANK_OF at]);
#define RANK_OF(rank, ...) rank
#define INDEX_list threadIdx.x
#define INDEX_grid2d threadIdx.x, threadIdx.y
#define INDEX_grid3d threadIdx.x, threadIdx.y, threadIdx.z

#define VIEWS(r) r##_list list, r##_grid2d grid2d, r##_grid3d grid3d

#undef TXS_DEFINE_LOAD
#define TXS_DEFINE_LOAD(r, name, type, get, subscripts, element)                                   \
    TXS_EACH_SHAPE(TXS_LOAD_IN, r, name, type, get, subscripts, element)                           \
    __global__ void name##_kernel(VIEWS(r), void *to TXS_SPREAD subscripts) {                      \
        auto *out = (type *)to;                                                                    \
        TXS_EACH_SHAPE(LOAD_FROM, r, name, element)                                                \
    }

#undef TXS_DEFINE_STORE
#define TXS_DEFINE_STORE(r, name, type, put, subscripts, element)                                  \
    TXS_EACH_SHAPE(TXS_STORE_IN, r, name, type, put, subscripts, element)                          \
    __global__ void name##_kernel(VIEWS(r), const void *from TXS_SPREAD subscripts) {              \
        const type *in = (const type *)from;                                                       \
        TXS_EACH_SHAPE(STORE_TO, r, name, element)                                                 \
    }

#include "tests/codec/records.h"

#include "tests/codec/coarse_txs.h"
#include "tests/codec/exact_txs.h"
#include "tests/codec/packed_txs.h"

/* These are large, so only some accessors of fields have kernels. Subscripts come last. */
#define ON_FIELDS(r, name, type, ...)                                                              \
    __global__ void r##_##name##_kernel(r##_field2d flat, r##_field3d solid, type x, type y,       \
                                        type z, int k, void *to) {                                 \
        (void)k;                                                                                   \
        auto *out = (decltype(r##_##name(flat, x, y, ##__VA_ARGS__)) *)to;                         \
        out[0] = r##_##name(flat, x, y, ##__VA_ARGS__);                                            \
        out[1] = r##_##name(solid, x, y, z, ##__VA_ARGS__);                                        \
    }

#define BLEND(r, m)                                                                                \
    __global__ void r##_blend##m##_kernel(r##_field3d field, float4 at, r##_value##m *out) {       \
        *out = r##_blend##m(field, at.w, at.x, at.y, at.z);                                        \
    }

#define STAGE(r)                                                                                   \
    __global__ void r##_stage_kernel(r##_field3d field, int3 at, r##_value *out) {                 \
        __shared__ r##_value tile[6][6][10];                                                       \
        r##_stage(field, tile, at.x, at.y, at.z);                                                  \
        *out = tile[threadIdx.z][threadIdx.y][threadIdx.x];                                        \
    }

ON_FIELDS(wind_sample, sample, float)
ON_FIELDS(lattice19, sample, float)
ON_FIELDS(exact, filter_vel, float)
ON_FIELDS(coarse, sample, double)
ON_FIELDS(packed, sample_vel, float)
ON_FIELDS(packed, sample_heat_at, double, k)
ON_FIELDS(packed, filter, double)
ON_FIELDS(packed, filter_vel, float)
ON_FIELDS(packed, filter_dye_at, float, k)
BLEND(exact, _vel)
BLEND(packed, )
STAGE(tracer)
STAGE(lattice19)
STAGE(packed)
