/* Removing masked records from a list, in place and in one sweep.
 *
 * A tile's records go down over those of earlier tiles, so it waits until those have read theirs.
 * Tiles are numbered in the order in which their blocks start, so those are running or done. */
#ifndef TXS_COMPACT_CUH
#define TXS_COMPACT_CUH

#include "kernels/passes.cuh"

enum { TILE_WARPS = TXS_TILE_THREADS / TXS_WARP, TALLY_LOADS = 16 };

DEVICE uint32_t records_in(const txs_compact_args *a, uint32_t tile) {
    return (uint32_t)min(a->count - (uint64_t)tile * a->tile_records, (uint64_t)a->tile_records);
}

DEVICE bool is_kept(const txs_compact_args *a, uint32_t tile, uint32_t records, uint32_t at) {
    return !__ldg(a->mask + (uint64_t)tile * a->tile_records + min(at, records - 1)) &
           (at < records);
}

/* A warp counts a tile. */
DEVICE void tally_tile(const txs_compact_args *a) {
    const uint32_t tile = blockIdx.x * (TXS_BLOCK / TXS_WARP) + threadIdx.x / TXS_WARP;
    if (tile >= a->tiles) return;
    const uint32_t records = records_in(a, tile), lane = threadIdx.x % TXS_WARP;
    uint32_t count = 0;
    ROLLED (uint32_t first = 0; first < records; first += TALLY_LOADS * TXS_WARP)
        UNROLLED (int n = 0; n < TALLY_LOADS; n++)
            count += is_kept(a, tile, records, first + n * TXS_WARP + lane);
    const unsigned long long total = warp_sum(count);
    if (lane) return;
    a->tile_counts[tile] = (uint32_t)total;
    atomicAdd(&a->group_counts[tile / TXS_MASK_GROUP], total);
}

typedef struct compaction {
    uint32_t tile, layer;
    uint64_t target;   /* the index that the tile's first kept record takes */
    uint32_t count;    /* of those */
    uint32_t *awaited; /* the progress of an earlier tile that this thread watches, or NULL */
} compaction;

/* Adds up the records kept before a tile: this thread's share, and then its warp's. */
DEVICE uint64_t count_before(const txs_compact_args *a, uint32_t tile) {
    const uint32_t group = tile / TXS_MASK_GROUP, earlier = group * TXS_MASK_GROUP + threadIdx.x;
    unsigned long long sum = earlier < tile ? a->tile_counts[earlier] : 0;
    ROLLED (uint32_t n = threadIdx.x; n < group; n += TXS_TILE_THREADS) sum += a->group_counts[n];
    return warp_sum(sum);
}

/* Lists the tile's kept records, each at the slot that will store it. Slots begin at the multiple
 * of a warp below the target, so that a warp's stores fill whole sectors. */
DEVICE compaction plan_tile(const txs_compact_args *a, uint16_t *sources) {
    __shared__ uint32_t ticket, counts[TXS_TILE_GRIP * TILE_WARPS];
    __shared__ uint64_t sums[TILE_WARPS];
    if (!threadIdx.x) ticket = atomicAdd(a->started, 1);
    __syncthreads();
    compaction c = {ticket % a->tiles, ticket / a->tiles, 0, 0, NULL};
    const uint32_t warp = threadIdx.x / TXS_WARP, lane = threadIdx.x % TXS_WARP;
    uint32_t kept[TXS_TILE_GRIP];
    EACH_TURN (turn) kept[turn] = is_kept(a, c.tile, records_in(a, c.tile), tile_slot(turn));
    const uint64_t sum = count_before(a, c.tile);
    EACH_TURN (turn) kept[turn] = __ballot_sync(~0U, kept[turn]);
    if (!lane) sums[warp] = sum;
    EACH_TURN (turn)
        if (!lane) counts[turn * TILE_WARPS + warp] = __popc(kept[turn]);
    __syncthreads();

    UNROLLED (int n = 0; n < TILE_WARPS; n++) c.target += sums[n];
    /* Each half of a warp scans the counts of one turn. */
    UNROLLED (int pair = 0; pair < TXS_TILE_GRIP; pair += 2) {
        const uint32_t own = counts[pair * TILE_WARPS + lane];
        uint32_t upto = own;
        UNROLLED (uint32_t step = 1; step < TXS_WARP; step *= 2) {
            const uint32_t lower = __shfl_up_sync(~0U, upto, step);
            upto += lane >= step ? lower : 0;
        }
        UNROLLED (int turn = pair; turn < pair + 2; turn++) {
            const uint32_t before =
                __shfl_sync(~0U, upto - own, (turn - pair) * TILE_WARPS + (int)warp);
            if (kept[turn] >> lane & 1)
                sources[c.target % TXS_WARP + c.count + before + lanes_before(kept[turn])] =
                    (uint16_t)tile_slot(turn);
        }
        c.count += __shfl_sync(~0U, upto, TXS_WARP - 1);
    }
    __syncthreads();

    const uint64_t overwritten = (c.target + threadIdx.x * (c.count - 1)) / a->tile_records;
    if (threadIdx.x < 2 && overwritten < c.tile)
        c.awaited = a->progress + (uint64_t)c.layer * a->tiles + overwritten;
    return c;
}

DEVICE void announce(const txs_compact_args *a, const compaction *c, uint32_t passes) {
    if (!threadIdx.x)
        *(volatile uint32_t *)(a->progress + (uint64_t)c->layer * a->tiles + c->tile) = passes;
}

DEVICE bool must_wait(const compaction *c, uint32_t pass) {
    return c->awaited && *(volatile uint32_t *)c->awaited <= pass;
}

DEVICE void compact_pass(const txs_compact_args *a, const compaction *c, uint32_t pass, int surface,
                         bool wide, const uint16_t *sources) {
    const txs_texel_pass *p = &a->passes.items[pass];
    /* A warp takes 4 records across and a stack's rows down, as they lie in memory. The pass's row
     * is 0, but adding it keeps the compiler from holding every turn's cell through all passes. */
    const uint32_t down = (threadIdx.x >> 2) + p->row, step = TXS_TILE_THREADS >> a->row_bits;
    const uint32_t record = down >> a->row_bits << 2 | (threadIdx.x & 3);
    const int row = (int)low_bits(down, a->row_bits);
    const uint32_t lead = c->target % TXS_WARP, count = row < p->rows ? c->count : 0;
    const uint64_t first = (uint64_t)c->tile * a->tile_records;
    pass_texels texels[TXS_TILE_GRIP];
    EACH_TURN (turn) {
        const uint32_t to = record + turn * step;
        const bool valid = to - lead < count;
        const uint32_t from = valid ? sources[to] : 0;
        texels[turn] =
            load_pass(p, wide, list_cell(&a->placing, surface, first + from, c->layer, valid), row);
    }
    /* The earlier tiles are usually done, and a look while the loads are under way costs nothing.
     */
    const bool blocked = must_wait(c, pass);
    wait_for_block(texels);
    announce(a, c, pass + 1);
    while (blocked && must_wait(c, pass)) continue;
    __syncthreads();
    EACH_TURN (turn) {
        const uint32_t to = record + turn * step;
        const txs_cell cell =
            list_cell(&a->placing, surface, c->target - lead + to, c->layer, to - lead < count);
        store_pass(p, wide, cell, row, texels[turn]);
    }
}

DEVICE void compact_tile(const txs_compact_args *a) {
    __shared__ uint16_t sources[TXS_TILE];
    const compaction c = plan_tile(a, sources);
    if (c.tile == a->tiles - 1 && !threadIdx.x) *a->kept = c.target + c.count;
    const bool stays = c.count == a->tile_records && c.target == (uint64_t)c.tile * a->tile_records;
    if (stays || !c.count) {
        announce(a, &c, TXS_PASSES);
        return;
    }
    ROLLED (uint32_t n = 0; n < a->passes.count; n++)
        WITH_LIST_SURFACE(a->placing, WITH_WIDTH(&a->passes.items[n],
                                                 compact_pass(a, &c, n, surface, wide, sources)))
}

#endif
