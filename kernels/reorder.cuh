/* Checking indices, and reordering a list whose records mostly stay in their tiles. */
#ifndef TXS_REORDER_CUH
#define TXS_REORDER_CUH

#include "codecs/indices.h"
#include "kernels/passes.cuh"

DEVICE uint64_t warp_number(void) {
    return ((uint64_t)blockIdx.x * TXS_TILE_THREADS + threadIdx.x) / TXS_WARP;
}

/* ---- The check ---- */

static __device__ __attribute__((noinline)) void
raise_fault(const txs_check_args *a, txs_fault_kind kind, uint64_t index, uint64_t position) {
    for (int n = 0; n < 2; n++)
        if (a->faults[n] && *(volatile unsigned *)&a->faults[n]->kind == TXS_FAULT_NONE)
            txs_index_raise(a->faults[n], kind, a->indices.size, index, position, a->limit);
}

/* Within a tile, neighbours have different words, so that a warp's atomics seldom collide. */
DEVICE uint32_t word_of(uint64_t index) { return (uint32_t)index % TXS_TILE_WORDS; }
DEVICE uint32_t bit_of(uint64_t index) { return 1U << (uint32_t)index % TXS_TILE / TXS_TILE_WORDS; }

DEVICE uint64_t position_at(int turn) { return (uint64_t)blockIdx.x * TXS_TILE + tile_slot(turn); }

DEVICE bool was_seen(const txs_check_args *a, uint64_t index) {
    if (a->table_bits)
        return txs_index_table_add((unsigned long long *)a->seen, a->table_bits, index);
    uint32_t *word = a->seen + index / TXS_TILE * TXS_TILE_WORDS + word_of(index);
    return atomicOr(word, bit_of(index)) & bit_of(index);
}

/* Marks an index that is in range and in the block's own tile in shared memory, and any other in
 * the bitmap. Returns a bit for each turn whose index strays. */
DEVICE uint32_t mark_indices(const txs_check_args *a, txs_indices indices, uint32_t *own) {
    const uint64_t first = (uint64_t)blockIdx.x * TXS_TILE;
    const uint32_t slots = (uint32_t)min(indices.count - first, (uint64_t)TXS_TILE);
    const uint32_t room = first < a->limit && !a->table_bits
                              ? (uint32_t)min(a->limit - first, (uint64_t)TXS_TILE)
                              : 0;
    uint32_t within[TXS_TILE_GRIP], others = 0, strays = 0;
    EACH_TURN (turn) {
        const uint64_t index = txs_index_at(indices, first + min(tile_slot(turn), slots - 1));
        within[turn] = (uint32_t)min(index - first, (uint64_t)TXS_TILE);
    }
    __syncthreads();
    EACH_TURN (turn) {
        const uint32_t i = within[turn];
        const bool fine = i < room && !(a->seen && tile_slot(turn) < slots &&
                                        atomicOr(&own[word_of(i)], bit_of(i)) & bit_of(i));
        others |= (uint32_t)(!fine && tile_slot(turn) < slots) << turn;
    }
    ROLLED (; others; others &= others - 1) {
        const int turn = __ffs((int)others) - 1;
        const uint64_t i = txs_index_at(indices, position_at(turn));
        if (i >= a->limit)
            raise_fault(a, TXS_FAULT_ENTRY, i, position_at(turn));
        else if (i - first < room || (a->seen && was_seen(a, i)))
            raise_fault(a, TXS_FAULT_REPEAT, i, 0);
        strays |= 1U << turn;
    }
    return strays;
}

/* A warp's strays are neighbours in the list, in the order of their turns and lanes. */
DEVICE void list_strays(const txs_check_args *a, uint32_t strays, uint32_t next) {
    if (threadIdx.x % TXS_WARP == 0) a->first_strays[warp_number()] = next;
    EACH_TURN (turn) {
        const uint32_t ballot = __ballot_sync(~0U, strays >> turn & 1);
        if (strays >> turn & 1)
            a->strays[next + lanes_before(ballot)] = txs_index_at(a->indices, position_at(turn));
        next += __popc(ballot);
    }
}

DEVICE void check_tile(const txs_check_args *a) {
    __shared__ uint32_t own[TXS_TILE_WORDS], block_count;
    __shared__ unsigned long long block_first;
    if (threadIdx.x < TXS_TILE_WORDS) own[threadIdx.x] = 0;
    if (!threadIdx.x) block_count = 0;
    uint32_t strays = 0;
    WITH_LITERAL(size, a->indices.size, 4, 8, {
        const txs_indices indices = {a->indices.data, a->indices.count, (size_t)size};
        strays = mark_indices(a, indices, own);
    })
    if (!a->seen) return;
    const uint32_t count = a->stray_count ? (uint32_t)warp_sum(__popc(strays)) : 0;
    uint32_t warp_first = count && threadIdx.x % TXS_WARP == 0 ? atomicAdd(&block_count, count) : 0;
    warp_first = __shfl_sync(~0U, warp_first, 0);
    __syncthreads();

    /* The first warps add the tile to the bitmap, while the last finds room for its strays. */
    const uint64_t first = (uint64_t)blockIdx.x * TXS_TILE;
    const uint32_t bits = threadIdx.x < TXS_TILE_WORDS ? own[threadIdx.x] : 0;
    const uint32_t twice = bits ? bits & atomicOr(&a->seen[first / 32 + threadIdx.x], bits) : 0;
    if (twice)
        raise_fault(a, TXS_FAULT_REPEAT,
                    first + (__ffs((int)twice) - 1) * TXS_TILE_WORDS + threadIdx.x, 0);
    if (!block_count) return;
    if (threadIdx.x == TXS_TILE_THREADS - 1) block_first = atomicAdd(a->stray_count, block_count);
    __syncthreads();
    if (count && block_first + block_count <= a->room)
        list_strays(a, strays, (uint32_t)block_first + warp_first);
}

/* ---- The shuffle ---- */

/* A slot's source is its place in the tile; or, from here up, its place among the strays. */
enum { FIRST_STRAY = TXS_TILE };

DEVICE pass_texels load_stray(const txs_shuffle_args *a, const txs_texel_pass *p, bool wide,
                              uint32_t stray) {
    const uint32_t *words =
        (const uint32_t *)(a->strays + p->offset +
                           (blockIdx.y * a->stray_count + stray) * a->stored_size);
    pass_texels t = {{0, 0, 0, 0}};
    UNROLLED (int n = 0; n < 4; n++) {
        if (wide || (n < 2 && p->has[1])) t.words[n] = __ldg(words + n);
        if (!wide && n == 2 && p->has[2]) t.words[n] = __ldg(words + (p->has[1] ? 2 : 0));
    }
    return t;
}

DEVICE void shuffle_pass(const txs_shuffle_args *a, const txs_texel_pass *p, int surface, bool wide,
                         const uint32_t source[TXS_TILE_GRIP], uint32_t slots) {
    const uint64_t first = (uint64_t)blockIdx.x * TXS_TILE;
    const uint32_t layer = (uint32_t)txs_layer_slot(blockIdx.y, a->placing.rotation, gridDim.y);
    pass_texels texels[TXS_TILE_GRIP];
    uint32_t farthest = 0;
    EACH_TURN (turn) {
        const uint32_t from = pinned(source[turn]);
        farthest = max(farthest, from);
        texels[turn] = load_pass(
            p, wide, list_cell(&a->placing, surface, first + from, layer, from < FIRST_STRAY),
            p->row);
    }
    if (farthest >= FIRST_STRAY)
        EACH_TURN (turn)
            if (source[turn] >= FIRST_STRAY)
                texels[turn] = load_stray(a, p, wide, pinned(source[turn]) - FIRST_STRAY);
    wait_for_block(texels);
    EACH_TURN (turn) {
        const uint32_t to = pinned(tile_slot(turn));
        store_pass(p, wide, list_cell(&a->placing, surface, first + to, layer, to < slots), p->row,
                   texels[turn]);
    }
}

DEVICE void shuffle_tile(const txs_shuffle_args *a) {
    const uint64_t first = (uint64_t)blockIdx.x * TXS_TILE;
    const uint32_t slots = (uint32_t)min(a->order.count - first, (uint64_t)TXS_TILE);
    uint32_t next = a->first_strays[warp_number()];
    uint64_t index[TXS_TILE_GRIP];
    EACH_TURN (turn) index[turn] = txs_index_at(a->order, first + min(tile_slot(turn), slots - 1));
    uint32_t source[TXS_TILE_GRIP];
    EACH_TURN (turn) {
        const bool strays = index[turn] - first >= TXS_TILE && tile_slot(turn) < slots;
        const uint32_t ballot = __ballot_sync(~0U, strays);
        source[turn] =
            strays ? FIRST_STRAY + next + lanes_before(ballot) : (uint32_t)index[turn] % TXS_TILE;
        next += __popc(ballot);
    }
    EACH_PASS (p, a->passes)
        WITH_LIST_SURFACE(a->placing,
                          WITH_WIDTH(p, shuffle_pass(a, p, surface, wide, source, slots)))
}

#endif
