/* What arrays a shape takes on a GPU. This calls no CUDA function. */
#ifndef TXS_FOOTPRINT_H
#define TXS_FOOTPRINT_H

#include "codecs/plan.h"

#include <texelstore/texel.h>

typedef struct txs_footprint {
    txs_surface surface;
    txs_fold fold;    /* of a list */
    size_t extent[3]; /* of each array, as cudaMalloc3DArray takes it, before planes are stacked */
    size_t sets;      /* of arrays: one for each layer of a 3D grid, and otherwise 1 */
} txs_footprint;

/* Refuses a shape that is past the GPU's limits. */
txs_status txs_footprint_choose(const txs_plan *plan, txs_shape shape, const txs_device_info *gpu,
                                txs_footprint *footprint);

/* The bytes that the driver takes for the array that a plane begins, before its last rounding. */
size_t txs_footprint_bytes(const txs_footprint *footprint, const txs_plan_plane *plane);

#endif
