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
