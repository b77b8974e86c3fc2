/* Half-precision flow vector: __half under C++/nvcc, a same-size stand-in under C. */
#ifndef CORPUS_HALF_FLOW_H
#define CORPUS_HALF_FLOW_H

#ifdef __cplusplus
#include <cuda_fp16.h>
typedef __half flow_half;
#else
typedef struct {
    unsigned short bits;
} flow_half; /* cuda_fp16.h gives C no __half */
#endif
typedef struct {
    flow_half along, across, vertical;
} record_t;

#endif
