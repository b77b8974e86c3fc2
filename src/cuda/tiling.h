/* How a launch of a bulk kernel divides up its box. This calls no CUDA function. */
#ifndef TXS_TILING_H
#define TXS_TILING_H

#include "kernels/bulk.h"
#include "src/cuda/layout.h"
#include "src/shape.h"

/* Which build of a kernel to launch, and how. */
typedef struct txs_form {
    int source;
    unsigned grip, grain;
    txs_dim3 grid;
    unsigned shared_bytes;
} txs_form;

/* The largest box that one launch can take. */
void txs_tiling_limit(int rank, size_t extent[TXS_AXES]);

/* How a kernel numbers the records of a box. */
txs_reporting txs_tiling_number(txs_shape shape, const txs_region *box, size_t origin,
                                txs_misfit *misfit);

/* Completes the arguments for one box, given their mode and tables. */
txs_form txs_tiling_copy(const txs_layout *layout, int rank, const txs_region *box,
                         txs_coded_args *coded);

/* The most bytes in a window, for a packed record of this size. */
size_t txs_tiling_digest_window(size_t size);

/* Completes the arguments for one box, given their size. A NULL layout means the box's buffer,
 * which holds items of `item_size`. The caller sets the form's grain. */
txs_form txs_tiling_digest(const txs_layout *layout, txs_shape shape, const txs_region *box,
                           size_t item_size, txs_digest_args *args);

#endif
