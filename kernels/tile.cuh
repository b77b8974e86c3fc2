/* Which records a block and a thread take. */
#ifndef TXS_TILE_CUH
#define TXS_TILE_CUH

#include "kernels/bulk.h"

#define DEVICE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll") for
#define ROLLED _Pragma("unroll 1") for

typedef enum indexed_side { NO_INDICES, INDEXED_STORE, INDEXED_BUFFER } indexed_side;

/* What a kernel is built for. These are literals, which inlining folds away. */
typedef struct kernel_form {
    int source, grip, grain;
    bool coded;
    indexed_side indexed;
} kernel_form;

typedef struct block_tile {
    uint64_t origin[3];
    uint32_t low[3], high[3]; /* the part of the tile that is in the box */
    uint64_t address;         /* of its origin, in the buffer */
    uint32_t pane;
} block_tile;

typedef struct thread_slot {
    uint32_t at[3];        /* its record in the first turn, within the tile */
    uint32_t first, turns; /* the turns in which its record is in the box */
    txs_cell cell;
    uint32_t cell_step; /* along x, at each turn */
} thread_slot;

/* Hides where a value came from. Otherwise nvcc works it out afresh in each branch that uses it. */
DEVICE uint32_t pinned(uint32_t value) {
    asm volatile("" : "+r"(value));
    return value;
}

DEVICE uint32_t low_bits(uint32_t value, uint32_t bits) { return value & ((1U << bits) - 1); }

DEVICE unsigned long long warp_sum(unsigned long long term) {
    UNROLLED (int lanes = 16; lanes; lanes /= 2) term += __shfl_xor_sync(~0U, term, lanes);
    return term;
}

/* Dividing would take the pane, and so every table's address, out of the uniform registers. */
DEVICE block_tile find_tile(const txs_tiling *t, int source, bool has_panes) {
    uint32_t block[3] = {blockIdx.x, blockIdx.y, blockIdx.z};
    block_tile tile;
    if (has_panes) block[0] = (uint32_t)(blockIdx.x * t->pane_inverse >> TXS_INVERSE_BITS);
    tile.pane = has_panes ? blockIdx.x - block[0] * t->panes : 0;
    if (source == TXS_SURFACE_3D) {
        block[2] = block[2] << t->deep_bits | low_bits(block[0], t->deep_bits);
        block[0] >>= t->deep_bits;
    }
    tile.address = t->address;
    UNROLLED (int a = 0; a < 3; a++) {
        const uint32_t bits = t->tile_bits[a];
        tile.origin[a] = ((t->first[a] >> bits) + block[a]) << bits;
        tile.low[a] = block[a] ? 0 : low_bits((uint32_t)t->first[a], bits);
        tile.high[a] =
            block[a] + 1 < t->tiles[a] ? 1U << bits : low_bits((uint32_t)t->end[a] - 1, bits) + 1;
        tile.address += tile.origin[a] * t->pitch[a];
    }
    if (source == TXS_SURFACE_3D && block[2] >= t->tiles[2]) tile.high[2] = 0;
    return tile;
}

DEVICE bool row_in_box(const block_tile *tile, uint32_t y, uint32_t z) {
    return y >= tile->low[1] && y < tile->high[1] && z >= tile->low[2] && z < tile->high[2];
}

/* The third coordinate is z or the layer. `surface` is the placing's, where possible a literal. */
DEVICE txs_cell place_cell(const txs_placing *p, int surface, uint64_t x, uint32_t y, uint32_t z) {
    if (surface == TXS_SURFACE_LAYERED) z = (uint32_t)txs_layer_slot(z, p->rotation, p->layers);
    txs_cell cell = {(int)x, (int)y, (int)z, TXS_SURFACE_3D, 0, 0, true};
    if (surface != TXS_SURFACE_3D && p->is_list) cell = txs_fold_cell(p->fold, x, z);
    cell.surface = (txs_surface)surface;
    return cell;
}

/* `n` is a thread's number in its block. */
DEVICE thread_slot find_slot(const txs_tiling *t, const block_tile *tile, int source, uint32_t n) {
    /* From the low bits up: 4 along x, 8 along y, then the rest of x, y and z. */
    const uint32_t x_bits = t->turn_bits;
    const uint32_t y_bits = t->tile_bits[1], warp_y_bits = min(y_bits, 3U);
    thread_slot s;
    s.at[0] = low_bits((n & 3) | (n >> (2 + warp_y_bits) << 2), x_bits);
    s.at[1] = low_bits(low_bits(n >> 2, warp_y_bits) | (n >> (x_bits + warp_y_bits) << 3), y_bits);
    s.at[2] = n >> (x_bits + y_bits);

    const uint32_t after = (1U << x_bits) - 1 - s.at[0];
    s.first = pinned((tile->low[0] + after) >> x_bits);
    s.turns = pinned(
        row_in_box(tile, s.at[1], s.at[2]) ? ((tile->high[0] + after) >> x_bits) - s.first : 0);

    s.cell = place_cell(&t->placing, source, tile->origin[0] + s.at[0],
                        (uint32_t)tile->origin[1] + s.at[1], (uint32_t)tile->origin[2] + s.at[2]);
    /* A list's tile lies within 8 rows of a slab, so a step along the list is a step along x. */
    s.cell_step = 1U << (source <= TXS_SURFACE_LAYERED && t->placing.is_list ? x_bits - 3 : x_bits);
    s.cell.x = (int)pinned(s.cell.x);
    s.cell.y = (int)pinned(s.cell.y);
    s.cell.z = (int)pinned(s.cell.z);
    return s;
}

DEVICE txs_cell cell_in_turn(const thread_slot *s, uint32_t turn) {
    txs_cell cell = s->cell;
    cell.x += (int)(turn * s->cell_step);
    cell.valid = turn - s->first < s->turns;
    return cell;
}

#endif
