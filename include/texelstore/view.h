/* What every generated view holds, and how an index into one becomes a cell. Programs use the typed
 * views and accessors of a generated header, which are built on these. */
#ifndef TEXELSTORE_VIEW_H
#define TEXELSTORE_VIEW_H

#include <texelstore/texel.h>

/* Where a view's accessors will run. It must be where the store is. */
typedef enum txs_side { TXS_ON_HOST, TXS_ON_GPU } txs_side;

typedef enum txs_fault_kind {
    TXS_FAULT_NONE,
    TXS_FAULT_RECORD, /* `index` is x, y and z */
    TXS_FAULT_LAYER,  /* `index[0]` is the layer */
    TXS_FAULT_ELEMENT /* `index[0]` is a subscript of an array member, `index[1]` its length */
} txs_fault_kind;

/* The first index out of range that a store has not yet reported. */
typedef struct txs_fault {
    unsigned kind;
    int64_t index[3];
} txs_fault;

typedef struct txs_view {
    txs_shape shape;
    size_t layer;
    txs_fold fold;
    txs_fault *fault;
    /* CUDA has no layered 3D arrays, so on a GPU each layer of a 3D grid has handles of its own,
     * at layer_handles[layer * plane_count + plane]. For every other store this is NULL. */
    const uint64_t *layer_handles;
} txs_view;

#ifdef __cplusplus
extern "C" {
#endif

/* Fills in a view of layer 0 and a handle for each plane, once the store has proved to have this
 * plan, rank and side. */
TXS_API txs_status txs_store_view(const txs_store *store, uint64_t plan_fingerprint, int rank,
                                  txs_side side, txs_view *view, uint64_t *handles);

#ifdef __cplusplus
}
#endif

TXS_INLINE void txs_fault_raise(txs_fault *fault, txs_fault_kind kind, int64_t x, int64_t y,
                                int64_t z) {
#ifdef __CUDA_ARCH__
    if (atomicCAS(&fault->kind, TXS_FAULT_NONE, kind) != TXS_FAULT_NONE) return;
#else
    if (!__sync_bool_compare_and_swap(&fault->kind, TXS_FAULT_NONE, kind)) return;
#endif
    fault->index[0] = x;
    fault->index[1] = y;
    fault->index[2] = z;
}

TXS_INLINE txs_cell txs_view_cell_list(const txs_view *view, size_t i) {
    txs_cell cell = txs_fold_cell(view->fold, i, view->layer);
    cell.index = view->layer * view->shape.width + i;
    cell.valid = i < view->shape.width;
    if (!cell.valid) txs_fault_raise(view->fault, TXS_FAULT_RECORD, (int64_t)i, 0, 0);
    return cell;
}

TXS_INLINE txs_cell txs_view_cell_3d(const txs_view *view, int64_t x, int64_t y, int64_t z) {
    const txs_shape shape = view->shape;
    const size_t slice = view->layer * shape.depth + (size_t)z;
    const txs_cell cell = {(int)x,
                           (int)y,
                           (int)z,
                           TXS_SURFACE_3D,
                           (slice * shape.height + (size_t)y) * shape.width + (size_t)x,
                           (size_t)x < shape.width && (size_t)y < shape.height &&
                               (size_t)z < shape.depth};
    if (!cell.valid) txs_fault_raise(view->fault, TXS_FAULT_RECORD, x, y, z);
    return cell;
}

TXS_INLINE txs_cell txs_view_cell_2d(const txs_view *view, int64_t x, int64_t y) {
    txs_cell cell = txs_view_cell_3d(view, x, y, 0);
    cell.z = (int)view->layer;
    cell.surface = view->shape.layers > 1 ? TXS_SURFACE_LAYERED : TXS_SURFACE_2D;
    return cell;
}

#endif
