#include "src/cuda/tiling.h"

#include "codecs/numbers.h"

enum {
    WARP_BITS = 5,
    WARP_X_BITS = 2,
    WARP_Y_BITS = 3,
    DIGEST_MIN_BLOCKS = 1024,    /* enough to fill a GPU */
    BRICK_BITS = 4,              /* a 3D array lies in memory in bricks of 16 slices */
    SMALL_LAYER_BYTES = 4 << 20, /* these take less time to move than a launch does */
    MANY_LAYERS = 4
};

static unsigned least(unsigned a, unsigned b) { return a < b ? a : b; }

bool txs_tiling_has_small_layers(int rank, const txs_region *box, size_t record_size) {
    return rank == 3 && box->extent[3] >= MANY_LAYERS &&
           txs_region_records(box) / box->extent[3] * record_size < SMALL_LAYER_BYTES;
}

void txs_tiling_limit(int rank, const txs_region *box, size_t record_size, size_t most_sets,
                      size_t extent[TXS_AXES]) {
    extent[0] = (size_t)1 << 32;
    extent[1] = extent[2] = extent[3] = 1 << 15; /* a grid's y and z stop at 65535 */
    if (rank == 3) extent[3] = txs_tiling_has_small_layers(rank, box, record_size) ? most_sets : 1;
}

txs_placing txs_tiling_place(const txs_footprint *footprint, txs_shape shape, size_t rotation) {
    return (txs_placing){footprint->surface, shape.rank == 1, footprint->fold, (uint32_t)rotation,
                         (uint32_t)shape.layers};
}

static txs_tiling place_box(const txs_placing *placing, int rank, const txs_region *box) {
    txs_tiling t = {.address = box->address};
    if (placing) t.placing = *placing;
    for (int a = 0; a < 3; a++) {
        const int axis = a < 2 ? a : txs_tiling_third_axis(rank);
        t.first[a] = box->origin[axis];
        t.end[a] = box->origin[axis] + box->extent[axis];
        /* A pitch that is never stepped over must not spoil the alignment. */
        t.pitch[a] = a == 0 || box->extent[axis] > 1 ? box->pitch[axis] : 0;
        t.address -= t.first[a] * t.pitch[a];
    }
    return t;
}

static unsigned extent_bits(const txs_tiling *t, int axis) {
    return txs_log2_up(t->end[axis] - t->first[axis]);
}

/* Shapes the tile. A warp covers 4 x 8 texels of a grid, or 32 records of anything else, and the
 * other warps go along x, y and z as far as the box does. */
static void shape_tile(txs_tiling *t, bool is_grid, unsigned grip_bits) {
    unsigned y = is_grid ? least(extent_bits(t, 1), WARP_Y_BITS) : 0;
    const unsigned min_x = t->placing.is_list ? WARP_BITS : WARP_X_BITS;
    unsigned x = (unsigned)txs_max(extent_bits(t, 0), min_x + grip_bits) - grip_bits;
    x = least(x, TXS_BLOCK_BITS - y);
    y = least(extent_bits(t, 1), TXS_BLOCK_BITS - x);
    const unsigned z = least(extent_bits(t, 2), TXS_BLOCK_BITS - x - y);
    t->turn_bits = TXS_BLOCK_BITS - y - z;
    t->tile_bits[0] = t->turn_bits + grip_bits;
    t->tile_bits[1] = y;
    t->tile_bits[2] = z;
}

txs_dim3 txs_tiling_grid(txs_tiling *t, unsigned panes, bool by_bricks) {
    for (int a = 0; a < 3; a++)
        t->tiles[a] =
            (unsigned)(((t->end[a] - 1) >> t->tile_bits[a]) - (t->first[a] >> t->tile_bits[a]) + 1);
    by_bricks &= t->placing.surface == TXS_SURFACE_3D;
    t->deep_bits = by_bricks ? least(txs_log2_up(t->tiles[2]), BRICK_BITS) : 0;
    t->panes = panes;
    t->pane_inverse = txs_divide_up((size_t)1 << TXS_INVERSE_BITS, panes);
    return (txs_dim3){(t->tiles[0] << t->deep_bits) * panes, t->tiles[1],
                      (unsigned)txs_divide_up(t->tiles[2], (size_t)1 << t->deep_bits)};
}

unsigned txs_tiling_alignment(const txs_tiling *t, uint64_t offset, uint64_t step) {
    return 1U << __builtin_ctzll((t->address + offset) | step | t->pitch[1] | t->pitch[2] |
                                 TXS_CHUNK);
}

/* Odd pitches, in chunks, spread a warp's records over the banks of shared memory. Within a run
 * that happens by itself unless records are a multiple of 32 bytes, so those have short runs. */
txs_runs txs_tiling_runs(const txs_tiling *t, const txs_pane *pane, bool picks) {
    const size_t size = pane->window.size;
    txs_runs runs = {0};
    if (pane->mode == TXS_COPY_FILL) return runs;
    if (t->pitch[0] == size && pane->mode != TXS_COPY_MASKED && !picks)
        while (runs.run_bits < t->tile_bits[0] &&
               (size % 32 || (size << runs.run_bits) % TXS_BANK_BYTES))
            runs.run_bits++;
    const size_t lead =
        TXS_CHUNK - txs_tiling_alignment(t, pane->address, t->pitch[0] << runs.run_bits);
    const size_t chunks = txs_divide_up(lead + (size << runs.run_bits), TXS_CHUNK);
    const unsigned row_bits = t->tile_bits[1] + t->tile_bits[2],
                   along_bits = t->tile_bits[0] - runs.run_bits;
    /* A team moves at least a cache line at a time, if a run is that long. */
    runs.team_bits = least(
        txs_log2_up(txs_max(TXS_BLOCK >> (row_bits + along_bits), TXS_BANK_BYTES / TXS_CHUNK)),
        txs_log2_up(chunks));
    runs.crew_bits = least((unsigned)txs_max(TXS_BLOCK_BITS - row_bits, runs.team_bits),
                           runs.team_bits + along_bits);
    runs.rows = 1U << row_bits;
    runs.run_pitch = (uint32_t)(chunks | 1) * TXS_CHUNK;
    runs.row_pitch = runs.run_pitch << along_bits | TXS_CHUNK;
    runs.tile_bytes = runs.row_pitch << row_bits;
    return runs;
}

txs_reporting txs_tiling_number(const txs_numbering *numbering, int rank, const txs_region *box,
                                size_t origin, txs_misfit *misfit) {
    const size_t *step = numbering->step;
    return (txs_reporting){numbering->first + (rank == 3 ? box->origin[3] * step[3] : 0),
                           {step[0], step[1], step[txs_tiling_third_axis(rank)]},
                           (uint32_t)origin,
                           misfit};
}

/* A thread finds its tile and reads its tables once for all the records that it holds, and that is
 * most of its work. Registers and shared memory set the limits. The rows of a stack share sectors,
 * so they must all be in flight together. */
unsigned txs_tiling_grip(const txs_placing *placing, const txs_window *w, const txs_piece *pieces) {
    if (pieces->paired) return w->size <= 2 * TXS_CHUNK ? 2 : 1;
    const bool has_wide_texels = w->bounds[1] > w->bounds[0];
    const bool is_narrow_list = placing->is_list && placing->fold.width_bits < TXS_BLOCK_BITS;
    if (w->size <= 16 && !has_wide_texels && !is_narrow_list) return TXS_MOST_GRIP;
    return w->size <= 32 ? 4 : w->size < 128 ? 2 : 1;
}

txs_tiling txs_tiling_copy(const txs_placing *placing, int rank, const txs_region *box,
                           unsigned grip) {
    txs_tiling t = place_box(placing, rank, box);
    shape_tile(&t, rank > 1, txs_log2_up(grip));
    return t;
}

txs_dim3 txs_tiling_mirror(const txs_placing *placing, int rank, const txs_region *box,
                           txs_mirror_args *args) {
    args->tiling = place_box(placing, rank, box);
    shape_tile(&args->tiling, rank > 1, txs_log2_up(TXS_COPY_GRIP) - args->paired);
    return txs_tiling_grid(&args->tiling, 1, true);
}

static unsigned digest_grip(const txs_digest_args *args) {
    return args->far_windows ? 1 : args->size < TXS_STRIPE ? TXS_LOADS : 2;
}

/* Small windows let more blocks run at once. With more than 8 planes, fewer and longer blocks
 * are faster. A block reads enough to hide its start and its one atomic addition. */
static bool is_large(size_t size) { return size > 128; }
static size_t digest_block_bytes(size_t size) { return is_large(size) ? 128 << 10 : 64 << 10; }

size_t txs_tiling_digest_window(size_t size) { return txs_min(size, is_large(size) ? 128 : 96); }

txs_form txs_tiling_digest(const txs_placing *placing, int rank, const txs_region *box,
                           size_t item_size, txs_digest_args *args) {
    txs_form form = {.source = placing ? (int)placing->surface : TXS_SOURCE_BUFFER,
                     .grip = digest_grip(args)};
    txs_tiling *t = &args->tiling;
    *t = place_box(placing, rank, box);
    shape_tile(t, placing && rank > 1, txs_log2_up(form.grip));
    const unsigned widest = least(
        extent_bits(t, 0), t->placing.is_list ? t->placing.fold.width_bits + WARP_Y_BITS : 31);
    for (size_t records = (size_t)TXS_BLOCK * form.grip; t->tile_bits[0] < widest; records *= 2) {
        if (records * args->size >= digest_block_bytes(args->size) ||
            records * 2 * DIGEST_MIN_BLOCKS > txs_region_records(box))
            break;
        t->tile_bits[0]++;
    }
    const size_t sets = txs_tiling_sets(rank, box);
    form.grid = txs_tiling_grid(t, (unsigned)sets, true);
    args->pane_pitch = sets > 1 ? box->pitch[3] : 0;

    args->alignment = txs_tiling_alignment(t, 0, t->pitch[0] | args->pane_pitch | item_size);
    args->image_pitch = (uint32_t)txs_round_up(txs_tiling_digest_window(args->size), 8) | 8;
    form.shared_bytes = args->image_pitch * TXS_BLOCK * form.grip;
    return form;
}
