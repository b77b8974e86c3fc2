/* Moving texels as they are, a pass at a time: the steps, and a copy between boxes. */
#ifndef TXS_PASSES_CUH
#define TXS_PASSES_CUH

#include "kernels/lists.h"
#include "kernels/tile.cuh"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and statements */

/* Runs a statement with `name` as a literal copy of a value, so that the branch is taken once. */
#define WITH_LITERAL(name, value, first, second, ...)                                              \
    if ((value) == (first)) {                                                                      \
        const int name = first;                                                                    \
        __VA_ARGS__;                                                                               \
    } else {                                                                                       \
        const int name = second;                                                                   \
        __VA_ARGS__;                                                                               \
    }
#define WITH_LIST_SURFACE(placing, ...)                                                            \
    WITH_LITERAL(surface, (placing).surface, TXS_SURFACE_2D, TXS_SURFACE_LAYERED, __VA_ARGS__)
#define WITH_WIDTH(pass, ...) WITH_LITERAL(wide, (pass)->has[0], true, false, __VA_ARGS__)

#define EACH_PASS(p, passes)                                                                       \
    ROLLED (const txs_texel_pass *p = (passes).items; p < (passes).items + (passes).count; p++)
#define EACH_TURN(turn) UNROLLED (int turn = 0; (turn) < TXS_TILE_GRIP; turn++)

/* NOLINTEND(bugprone-macro-parentheses) */

/* A pass's texels: the 4-byte one is the third word. */
typedef struct pass_texels {
    uint32_t words[4];
} pass_texels;

DEVICE pass_texels load_pass(const txs_texel_pass *p, bool wide, txs_cell cell, int row) {
    pass_texels t = {{0, 0, 0, 0}};
    if (wide) txs_texel_load(t.words, txs_plane_make(p->from[0], 16, row, p->rows), cell, 0, 16);
    if (!wide && p->has[1])
        txs_texel_load(t.words, txs_plane_make(p->from[1], 8, 0, 1), cell, 0, 8);
    if (!wide && p->has[2])
        txs_texel_load(t.words + 2, txs_plane_make(p->from[2], 4, 0, 1), cell, 0, 4);
    return t;
}

DEVICE void store_pass(const txs_texel_pass *p, bool wide, txs_cell cell, int row, pass_texels t) {
    if (wide) txs_texel_store(t.words, txs_plane_make(p->to[0], 16, row, p->rows), cell, 0, 16);
    if (!wide && p->has[1]) txs_texel_store(t.words, txs_plane_make(p->to[1], 8, 0, 1), cell, 0, 8);
    if (!wide && p->has[2])
        txs_texel_store(t.words + 2, txs_plane_make(p->to[2], 4, 0, 1), cell, 0, 4);
}

/* ---- Tiles that are rearranged in place ---- */

/* A thread's place in the tile, at one turn. */
DEVICE uint32_t tile_slot(int turn) { return turn * TXS_TILE_THREADS + threadIdx.x; }

DEVICE uint32_t lanes_before(uint32_t ballot) {
    return __popc(low_bits(ballot, threadIdx.x % TXS_WARP));
}

DEVICE txs_cell list_cell(const txs_placing *p, int surface, uint64_t index, uint32_t slot,
                          bool valid) {
    txs_cell cell = txs_fold_cell(p->fold, index, slot);
    cell.surface = (txs_surface)surface;
    cell.valid = valid;
    return cell;
}

/* A barrier does not promise to wait for surface loads, unless it uses what they bring. */
DEVICE void wait_for_block(const pass_texels texels[TXS_TILE_GRIP]) {
    uint32_t any = 0;
    EACH_TURN (turn) any |= texels[turn].words[0] | texels[turn].words[2];
    (void)__syncthreads_or((int)any);
}

/* ---- Copies ---- */

/* Or the coordinates for every width would be kept in registers. */
DEVICE txs_cell afresh(txs_cell cell) {
    cell.x = (int)pinned(cell.x);
    cell.y = (int)pinned(cell.y);
    cell.z = (int)pinned(cell.z);
    return cell;
}

DEVICE void mirror_pass(const txs_texel_pass *p, bool wide, int row, const txs_cell *to,
                        const txs_cell *from) {
    pass_texels texels[TXS_COPY_GRIP];
    UNROLLED (int r = 0; r < TXS_COPY_GRIP; r++)
        texels[r] = load_pass(p, wide, afresh(from[r]), row);
    UNROLLED (int r = 0; r < TXS_COPY_GRIP; r++) store_pass(p, wide, afresh(to[r]), row, texels[r]);
}

/* Two rows of a stack share a sector. So there two lanes share their records, and each takes one
 * row of a pair. Past an odd stack's end, both take its last. */
DEVICE void mirror_between(const txs_mirror_args *a, int target, int source) {
    const block_tile tile = find_tile(&a->tiling, target, false);
    const uint32_t n = threadIdx.x, partner = a->paired ? 4 : 0;
    txs_cell to[TXS_COPY_GRIP], from[TXS_COPY_GRIP];
    UNROLLED (int r = 0; r < TXS_COPY_GRIP; r++) {
        const thread_slot s =
            find_slot(&a->tiling, &tile, target, r % 2 ? n | partner : n & ~partner);
        const uint32_t turn = a->paired ? r / 2 : r;
        uint64_t at[3];
        UNROLLED (int axis = 0; axis < 3; axis++)
            at[axis] = tile.origin[axis] + s.at[axis] + a->shift[axis];
        to[r] = cell_in_turn(&s, turn);
        from[r] = place_cell(&a->source, source, at[0] + (turn << a->tiling.turn_bits),
                             (uint32_t)at[1], (uint32_t)at[2]);
        /* The hardware drops an access left of the array. */
        if (!to[r].valid) to[r].x = from[r].x = -1;
        to[r].valid = true;
    }
    EACH_PASS (p, a->passes) {
        const int row = min(p->row + (n & partner ? 1 : 0), p->rows - 1);
        WITH_WIDTH(p, mirror_pass(p, wide, row, to, from))
    }
}

DEVICE void mirror_tile(const txs_mirror_args *a) {
    const int target = a->tiling.placing.surface;
    if (target == TXS_SURFACE_3D) {
        mirror_between(a, TXS_SURFACE_3D, TXS_SURFACE_3D);
        return;
    }
    WITH_LITERAL(to, target, TXS_SURFACE_2D, TXS_SURFACE_LAYERED,
                 WITH_LIST_SURFACE(a->source, mirror_between(a, to, surface)))
}

#endif
