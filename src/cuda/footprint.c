#include "src/cuda/footprint.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/shape.h"

enum {
    MIN_WIDTH_BITS = 6, /* so that 8 rows of a slab hold a tile with a grip of 4 */
    MIN_HEIGHT_BITS = 3,
    MAX_SLAB_BITS = 31,
    ROW_BYTES = 64,   /* the driver pads a row to a multiple of this, */
    BLOCK_ROWS = 128, /* and the height to a power of two, or beyond this to a multiple of it */
    WASTE_SHARE = 64  /* a folding that wastes less than one part in this many is good enough */
};

/* The first array stacks the most planes. */
static size_t stack_of(const txs_plan *plan) { return (size_t)plan->planes[0].rows; }

static txs_status check_limit(txs_shape shape, int axis, size_t limit, const char *arrays,
                              size_t stack) {
    const size_t extent = txs_shape_region(shape).extent[axis];
    const bool stacked = axis == 1 && stack > 1;
    if (stacked) limit /= stack;
    if (extent <= limit) return TXS_OK;
    char text[TXS_SHAPE_TEXT];
    return TXS_REFUSE("extent %s: %s %zu is over this GPU's limit of %zu for %s arrays%s",
                      txs_shape_text(shape, text), txs_axis_names[axis], extent, limit, arrays,
                      stacked ? " of this record with gather access" : "");
}

size_t txs_footprint_bytes(const txs_footprint *footprint, const txs_plan_plane *plane) {
    const size_t *extent = footprint->extent, height = extent[1] * (size_t)plane->rows;
    const size_t rows = height < BLOCK_ROWS ? txs_max((size_t)1 << txs_log2_up(height), 8)
                                            : txs_round_up(height, BLOCK_ROWS);
    return txs_round_up(extent[0] * (size_t)plane->width, ROW_BYTES) * rows * txs_max(extent[2], 1);
}

static size_t allocated_bytes(const txs_plan *plan, const txs_footprint *footprint) {
    size_t bytes = 0;
    for (const txs_plan_plane *p = plan->planes; p < plan->planes + plan->plane_count; p += p->rows)
        bytes += txs_footprint_bytes(footprint, p);
    return bytes;
}

/* A list that takes one slab has an array cut down to the part that it uses. */
static txs_footprint fold_into(txs_shape shape, txs_surface surface, unsigned width_bits,
                               unsigned height_bits) {
    const size_t count = txs_max(shape.width, 1), width = (size_t)1 << width_bits;
    const size_t slabs = txs_divide_up(count, width << height_bits);
    return (txs_footprint){surface,
                           {width_bits, (1U << width_bits) - 4, (1U << height_bits) - 8,
                            width_bits + height_bits, (unsigned)slabs, surface},
                           {txs_min(width, txs_divide_up(count, 32) * 4),
                            txs_min((size_t)1 << height_bits, txs_divide_up(count, 8 * width) * 8),
                            surface == TXS_SURFACE_2D ? 0 : slabs * shape.layers},
                           1};
}

/* Kernels reach a 2D array up to 15% faster than a layered one. The narrowest array
 * that will do wastes least on its last rows. */
static bool fold_flat(const txs_plan *plan, txs_shape shape, const size_t limit[2],
                      txs_footprint *footprint) {
    for (unsigned w = MIN_WIDTH_BITS + 1; shape.layers == 1 && (size_t)1 << w <= limit[0]; w++) {
        *footprint = fold_into(shape, TXS_SURFACE_2D, w, MAX_SLAB_BITS - w);
        if (footprint->fold.slabs == 1 && footprint->extent[1] * stack_of(plan) <= limit[1])
            return true;
    }
    return false;
}

/* Takes the first folding that wastes little, or else the one that wastes least. */
static bool fold_layered(const txs_plan *plan, txs_shape shape, const size_t limit[3],
                         txs_footprint *best) {
    const size_t needed = shape.width * shape.layers * plan->stored_size;
    size_t least = SIZE_MAX;
    for (unsigned h = MIN_HEIGHT_BITS; stack_of(plan) << h <= limit[1]; h++) {
        for (unsigned w = MIN_WIDTH_BITS; (size_t)1 << w <= limit[0] && w + h <= MAX_SLAB_BITS;
             w++) {
            const txs_footprint footprint = fold_into(shape, TXS_SURFACE_LAYERED, w, h);
            if (footprint.extent[2] > limit[2]) continue;
            const size_t bytes = allocated_bytes(plan, &footprint);
            if (bytes >= least) continue;
            least = bytes;
            *best = footprint;
            if (bytes - needed <= needed / WASTE_SHARE) return true;
        }
    }
    return least < SIZE_MAX;
}

static txs_status fold_list(const txs_plan *plan, txs_shape shape, const txs_device_info *gpu,
                            txs_footprint *footprint) {
    const size_t *limit = gpu->max_layered;
    if (fold_flat(plan, shape, gpu->max_2d, footprint) ||
        fold_layered(plan, shape, limit, footprint))
        return TXS_OK;
    char text[TXS_SHAPE_TEXT];
    return TXS_REFUSE(
        "extent %s: the list is over this GPU's limit of %zu layers of %zu x %zu texels",
        txs_shape_text(shape, text), limit[2], limit[0], limit[1]);
}

txs_status txs_footprint_choose(const txs_plan *plan, txs_shape shape, const txs_device_info *gpu,
                                txs_footprint *footprint) {
    TXS_TRY(check_limit(shape, 3, gpu->max_layered[2], "layered", 1));
    if (shape.rank == 1) return fold_list(plan, shape, gpu, footprint);
    const size_t *limit = gpu->max_2d;
    const char *arrays = "2D";
    *footprint = (txs_footprint){TXS_SURFACE_2D, {0}, {shape.width, shape.height, 0}, 1};
    if (shape.rank == 3) {
        *footprint = (txs_footprint){
            TXS_SURFACE_3D, {0}, {shape.width, shape.height, shape.depth}, shape.layers};
        limit = gpu->max_3d;
        arrays = "3D";
        TXS_TRY(check_limit(shape, 2, limit[2], arrays, 1));
    } else if (shape.layers > 1) {
        footprint->surface = TXS_SURFACE_LAYERED;
        footprint->extent[2] = shape.layers;
        limit = gpu->max_layered;
        arrays = "layered";
    }
    TXS_TRY(check_limit(shape, 0, limit[0], arrays, 1));
    return check_limit(shape, 1, limit[1], arrays, stack_of(plan));
}
