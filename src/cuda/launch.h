/* Launching the bulk kernels. The GPU must be current. */
#ifndef TXS_LAUNCH_H
#define TXS_LAUNCH_H

#include "src/cuda/gpu.h"
#include "src/cuda/layout.h"
#include "src/cuda/windows.h"
#include "src/store.h"

/* A store's arrays, as the kernels see them. */
typedef struct txs_surfaces {
    txs_gpu *gpu;
    txs_layout layout;
    uint64_t *handles; /* a view's, for each set of arrays */
} txs_surfaces;

/* A copy between a store and images of its records, to be launched on one region after another. */
typedef struct txs_copier {
    const txs_store *store;
    const txs_surfaces *surfaces;
    txs_direction direction;
    bool keep;
    bool on_device;     /* an upload reads device memory */
    const void *value;  /* if set, an upload takes this image for every record */
    txs_misfit *misfit; /* in device memory */
    const txs_route *route;
    txs_windows windows;
} txs_copier;

/* Sets the copier's route and windows. Free those whatever the result. */
txs_status txs_copier_prepare(txs_copier *copier, const txs_route *route);

/* The region's buffer must be one that the GPU can reach. */
txs_status txs_copier_launch(const txs_copier *copier, const txs_region *region, txs_stream stream);

/* Computes the digest of a job's records in a store, and waits for it. If `plan` is NULL, the
 * records are those in the job's buffer, and only the surfaces' GPU is used. */
txs_status txs_launch_digest(const txs_plan *plan, const txs_surfaces *surfaces, const txs_job *job,
                             uint64_t *result);

#endif
