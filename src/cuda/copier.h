/* Launching the kernels that import and export records. The GPU must be current. */
#ifndef TXS_COPIER_H
#define TXS_COPIER_H

#include "src/cuda/arrays.h"
#include "src/cuda/windows.h"

/* A copy between a store and images of its records, to be launched on one region after another. */
typedef struct txs_copier {
    const txs_store *store;
    const txs_job *job;
    txs_direction direction;
    bool keep;
    bool streaming;     /* the kernels reach device memory, and not for a small staged transfer */
    const void *value;  /* if set, an upload takes this image for every record */
    txs_misfit *misfit; /* in device memory */
    const txs_route *route;
    txs_windows windows;
} txs_copier;

/* Sets the copier's route and windows. Free those whatever the result. */
txs_status txs_copier_prepare(txs_copier *copier, const txs_route *route);

/* The region's buffer must be one that the GPU can reach. */
txs_status txs_copier_launch(const txs_copier *copier, const txs_region *region, txs_stream stream);

#endif
