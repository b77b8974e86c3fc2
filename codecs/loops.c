#include "codecs/loops.h"

#include "codecs/digest.h"
#include "codecs/numbers.h"
#include "codecs/xxh64.h"

#include <texelstore/texel.h>

/* Each move runs over a block of records, which stays in the first-level cache for the next. */
enum { BLOCK_BYTES = 4096, CACHE_LINE = 64 };

static txs_items skip(txs_items items, size_t count, size_t offset) {
    return (txs_items){items.data + count * items.stride + offset, items.stride};
}

static size_t block_records(size_t bytes) { return txs_max(BLOCK_BYTES / bytes, 8); }

TXS_INLINE void move_each(txs_items to, txs_items from, size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        txs_move_bytes(to.data, i * to.stride, from.data, i * from.stride, size);
}

static void run_move(const txs_move *move, txs_items to, txs_items from, size_t count) {
    if (move->mask != 0xFF) {
        for (size_t i = 0; i < count; i++)
            txs_move_bits(to.data, i * to.stride, from.data, i * from.stride, move->mask);
        return;
    }
    if (to.stride == move->size && from.stride == move->size) {
        memcpy(to.data, from.data, count * move->size);
        return;
    }
    switch (move->size) { /* with a literal size, a move is an instruction or two */
    case 1: move_each(to, from, count, 1); break;
    case 2: move_each(to, from, count, 2); break;
    case 3: move_each(to, from, count, 3); break;
    case 4: move_each(to, from, count, 4); break;
    case 6: move_each(to, from, count, 6); break;
    case 8: move_each(to, from, count, 8); break;
    case 12: move_each(to, from, count, 12); break;
    case 16: move_each(to, from, count, 16); break;
    default: move_each(to, from, count, move->size);
    }
}

/* A block's moves hop from plane to plane, too briefly for the hardware to learn to read ahead. So
 * each move fetches some of the next block, unless the route would skip most of that. */
static void prefetch(const txs_route *route, txs_items items, size_t first, size_t count) {
    if (items.stride > txs_max(2 * route->moved, CACHE_LINE)) return;
    for (size_t at = 0; at < count * items.stride; at += CACHE_LINE)
        __builtin_prefetch(skip(items, first, at).data);
}

typedef enum way { FROM_IMAGE, INTO_IMAGE, INTO_ZEROED_IMAGE } way;

/* The source has `known` records from `first`, which may be more than `count`. */
static void run_route(const txs_route *route, txs_items image, const txs_items *source,
                      size_t first, size_t count, size_t known, way how) {
    const bool one_pass = route->move_count == 1 && !route->gaps;
    const size_t block = one_pass ? count : block_records(txs_max(image.stride, route->size));
    for (size_t done = 0; done < count; done += block) {
        const size_t records = txs_min(block, count - done), next = done + records;
        const size_t share = txs_divide_up(txs_min(block, count - next), route->move_count);
        if (how == INTO_ZEROED_IMAGE) memset(skip(image, done, 0).data, 0, records * route->size);
        for (size_t n = 0; n < route->move_count; n++) {
            const txs_move *m = &route->moves[n];
            if (next + n * share < count)
                prefetch(route, image, next + n * share, txs_min(share, count - next - n * share));
            if (n == 0 || m->plane != m[-1].plane)
                prefetch(route, source[m->plane], first + next, txs_min(block, known - next));
            const txs_items here = skip(image, done, m->image);
            const txs_items there = skip(source[m->plane], first + done, m->offset);
            run_move(m, how == FROM_IMAGE ? there : here, how == FROM_IMAGE ? here : there,
                     records);
        }
    }
}

void txs_route_write(const txs_route *route, txs_items image, const txs_items *source, size_t first,
                     size_t count) {
    run_route(route, image, source, first, count, count, FROM_IMAGE);
}

/* An image with a stride of its own is always kept, so one that is zeroed is contiguous. */
void txs_route_read(const txs_route *route, txs_items image, const txs_items *source, size_t first,
                    size_t count, bool keep) {
    run_route(route, image, source, first, count, count,
              route->gaps && !keep ? INTO_ZEROED_IMAGE : INTO_IMAGE);
}

__attribute__((flatten)) static uint64_t hash_each(txs_items packed, size_t size, size_t index,
                                                   size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += XXH64(skip(packed, i, 0).data, size, (index + i) * TXS_SEED_STEP);
    return sum;
}

uint64_t txs_route_digest(const txs_route *route, size_t index, const txs_items *source,
                          size_t first, size_t count) {
    const txs_move *only = route->moves;
    if (route->move_count == 1 && !route->gaps)
        return hash_each(skip(source[only->plane], first, only->offset), route->size, index, count);

    _Alignas(64) unsigned char scratch[TXS_MAX_RECORD_SIZE];
    const txs_items packed = {scratch, route->size};
    const size_t block = txs_min(block_records(route->size), sizeof scratch / route->size);
    uint64_t sum = 0;
    for (size_t done = 0; done < count; done += block) {
        const size_t records = txs_min(block, count - done);
        run_route(route, packed, source, first + done, records, count - done,
                  route->gaps ? INTO_ZEROED_IMAGE : INTO_IMAGE);
        sum += hash_each(packed, route->size, index + done, records);
    }
    return sum;
}
