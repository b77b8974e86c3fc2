/* How a launch of a bulk kernel divides up its box. This calls no CUDA function. */
#ifndef TXS_TILING_H
#define TXS_TILING_H

#include "kernels/lists.h"
#include "src/cuda/footprint.h"
#include "src/shape.h"

/* Which build of a kernel to launch, and how. */
typedef struct txs_form {
    int source;
    unsigned grip, grain;
    txs_dim3 grid;
    unsigned shared_bytes;
} txs_form;

/* Whether a box is of many layers of a 3D grid, each too small for a launch of its own. */
bool txs_tiling_has_small_layers(int rank, const txs_region *box, size_t record_size);

/* The most of a box to give a launch that can reach `most_sets` sets of arrays. */
void txs_tiling_limit(int rank, const txs_region *box, size_t record_size, size_t most_sets,
                      size_t extent[TXS_AXES]);

/* The sets of arrays that a box lies in. */
static inline size_t txs_tiling_sets(int rank, const txs_region *box) {
    return rank == 3 ? box->extent[3] : 1;
}

/* The axis of a region that is a kernel's third. */
static inline int txs_tiling_third_axis(int rank) { return rank == 3 ? 2 : 3; }

txs_placing txs_tiling_place(const txs_footprint *footprint, txs_shape shape, size_t rotation);

/* How a kernel numbers the records of a box. */
txs_reporting txs_tiling_number(const txs_numbering *numbering, int rank, const txs_region *box,
                                size_t origin, txs_misfit *misfit);

/* The best grip for a window with these pieces, and a box's tiling for a copy with that grip. */
unsigned txs_tiling_grip(const txs_placing *placing, const txs_window *w, const txs_piece *pieces);
txs_tiling txs_tiling_copy(const txs_placing *placing, int rank, const txs_region *box,
                           unsigned grip);

/* Completes a tiling whose tiles have this many panes, and returns the grid. Blocks go in the order
 * of a 3D array's memory if `by_bricks` is set, and otherwise in that of the buffer. */
txs_dim3 txs_tiling_grid(txs_tiling *t, unsigned panes, bool by_bricks);

/* The largest power of two, up to a chunk, that divides the address of every `step` bytes from
 * `offset` in the buffer. */
unsigned txs_tiling_alignment(const txs_tiling *t, uint64_t offset, uint64_t step);

/* A pane's runs, given its window, mode and address. With `picks`, the indices are the buffer's. */
txs_runs txs_tiling_runs(const txs_tiling *t, const txs_pane *pane, bool picks);

/* Tiles the target of a copy of texels, given whether it is paired, and returns the grid. */
txs_dim3 txs_tiling_mirror(const txs_placing *placing, int rank, const txs_region *box,
                           txs_mirror_args *args);

/* The most bytes in a window, for a packed record of this size. */
size_t txs_tiling_digest_window(size_t size);

/* Completes the arguments for one box, given their size. A NULL placing means the box's buffer,
 * which holds items of `item_size`. The caller sets the form's grain. */
txs_form txs_tiling_digest(const txs_placing *placing, int rank, const txs_region *box,
                           size_t item_size, txs_digest_args *args);

#endif
