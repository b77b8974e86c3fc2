/* The digest of a store, or of a buffer. Each thread has its own packed images in shared memory,
 * so the threads meet only to add up. */
#ifndef TXS_DIGEST_CUH
#define TXS_DIGEST_CUH

#include "kernels/convert.cuh"
#include "kernels/xxh64.cuh"

DEVICE uint64_t shared_pair(uint32_t offset) { return *(const uint64_t *)shared_at(offset); }

/* Adds to a window the codes of a buffer's record, or those bytes of them that lie in it. */
DEVICE void encode_window(const txs_digest_args *a, const txs_window *w, const held_records *held) {
    ROLLED (uint32_t n = w->conversions[0]; n < w->conversions[1] && held->cell->valid; n++) {
        const txs_conversion *run = &a->far_conversions[n];
        const uint32_t size = txs_format_size(run->encoding.code);
        ROLLED (uint32_t k = 0, at = run->at; k < run->count; k++) {
            const uint32_t code =
                encode_from_buffer(run, k, *held->address, held->index, &a->reporting);
            for (int byte = 0; byte < (int)size; byte++, at++)
                if (at < w->size)
                    *shared_at(*held->image + at) = (unsigned char)byte_of(code, byte);
        }
    }
}

/* Loads each window and hashes its stripes. Returns where the tail begins in the last window. */
DEVICE uint32_t hash_stripes(const txs_digest_args *a, uint32_t pane, const held_records *held,
                             uint64_t *hash, kernel_form form) {
    uint64_t lanes[TXS_MOST_GRIP][4];
    EACH_HELD (r) xxh_start_lanes(lanes[r], hash[r]);
    const piece_ref near = {a->pieces, a->lacings},
                    far = {a->far_pieces + pane * a->pane_pieces, a->far_lacings};
    uint32_t at = 0;
    ROLLED (uint32_t n = 0; n < a->window_count; n++) {
        const txs_window *w = form.grip == 1 ? &a->far_windows[n] : &a->windows[n];
        load_window(w, form.grip == 1 ? far : near, held, form);
        if (form.grip == 1 && form.source == TXS_SOURCE_BUFFER) encode_window(a, w, held);
        ROLLED (at = 0; at + TXS_STRIPE <= w->size; at += TXS_STRIPE)
            EACH_HELD (r)
                UNROLLED (int i = 0; i < 4; i++)
                    lanes[r][i] = xxh_round(lanes[r][i], shared_pair(held->image[r] + at + 8 * i));
    }
    EACH_HELD (r)
        hash[r] = form.grip == 1 && a->size < TXS_STRIPE ? xxh_start_short(hash[r])
                                                         : xxh_merge_lanes(lanes[r]);
    return at;
}

/* Turns the held records' seeds into their hashes. A thread holds TXS_LOADS records only if they
 * are shorter than a stripe, and 2 only if they are not. */
DEVICE void hash_records(const txs_digest_args *a, uint32_t pane, const held_records *held,
                         uint64_t *hash, kernel_form form) {
    const uint32_t *image = held->image;
    uint32_t at = 0;
    if (form.grip == TXS_LOADS) {
        load_window(a->windows, {a->pieces, a->lacings}, held, form);
        EACH_HELD (r) hash[r] = xxh_start_short(hash[r]);
    } else {
        at = hash_stripes(a, pane, held, hash, form);
    }
    EACH_HELD (r) hash[r] += a->size;

    const uint32_t end = at + a->size % TXS_STRIPE;
    ROLLED (; at + 8 <= end; at += 8)
        EACH_HELD (r) hash[r] = xxh_add_8(hash[r], shared_pair(image[r] + at));
    if (at + 4 <= end) {
        EACH_HELD (r) hash[r] = xxh_add_4(hash[r], *shared_word(image[r] + at));
        at += 4;
    }
    ROLLED (; at < end; at++)
        EACH_HELD (r) hash[r] = xxh_add_1(hash[r], *shared_at(image[r] + at));
    EACH_HELD (r) hash[r] = xxh_finish(hash[r]);
}

DEVICE void add_up(const txs_digest_args *a, unsigned long long sum) {
    __shared__ unsigned long long warp_sums[TXS_BLOCK / 32];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x) return;
    UNROLLED (int warp = 1; warp < TXS_BLOCK / 32; warp++) sum += warp_sums[warp];
    if (a->sums)
        a->sums[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] = sum;
    else
        atomicAdd(a->total, sum);
}

DEVICE void digest_tile(const txs_digest_args *a, kernel_form form) {
    const block_tile tile = find_tile(&a->tiling, form.source, form.grip == 1);
    const thread_slot s = find_slot(&a->tiling, &tile, form.source, threadIdx.x);
    const uint32_t turn_bits = a->tiling.turn_bits;
    size_t index = index_of(&a->reporting, &tile, &s) + tile.pane * a->pane_records;
    uint64_t seed = index * a->seed_step, address = tile.address + tile.pane * a->pane_pitch;
    UNROLLED (int axis = 0; axis < 3; axis++) address += s.at[axis] * a->tiling.pitch[axis];
    held_records held;
    held.alignment = a->alignment;
    EACH_HELD (r)
        held.image[r] = pinned(shared_start() + (r * TXS_BLOCK + threadIdx.x) * a->image_pitch);

    uint64_t sum = 0;
    ROLLED (uint32_t turn = 0; turn < 1U << (a->tiling.tile_bits[0] - turn_bits);
            turn += form.grip) {
        uint64_t hash[TXS_MOST_GRIP];
        bool any = false;
        EACH_HELD (r) {
            held.cell[r] = cell_in_turn(&s, turn + r);
            held.address[r] = address;
            hash[r] = seed;
            any |= held.cell[r].valid;
            held.index = index;
            index += 1U << turn_bits;
            seed += a->seed_step << turn_bits;
            address += a->tiling.pitch[0] << turn_bits;
        }

        if (!__any_sync(~0U, any)) continue;
        hash_records(a, tile.pane, &held, hash, form);
        EACH_HELD (r) sum += held.cell[r].valid ? hash[r] : 0;
    }
    add_up(a, sum);
}

#endif
