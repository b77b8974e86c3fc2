#include "codecs/loops.h"

#include "codecs/digest.h"
#include "codecs/numbers.h"
#include "codecs/xxh64.h"

#include <texelstore/texel.h>

/* Each move runs over a block of records, which stays in the first-level cache for the next. */
enum { BLOCK_BYTES = 8192 };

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

static size_t route_block(const txs_route *route, txs_items image, size_t count) {
    const bool one_pass = route->move_count == 1 && !route->gaps;
    return one_pass ? count : block_records(txs_max(image.stride, route->size));
}

void txs_route_write(const txs_route *route, txs_items image, const txs_items *source, size_t first,
                     size_t count) {
    const size_t block = route_block(route, image, count);
    for (size_t done = 0; done < count; done += block)
        for (const txs_move *m = route->moves; m < route->moves + route->move_count; m++)
            run_move(m, skip(source[m->plane], first + done, m->offset),
                     skip(image, done, m->image), txs_min(block, count - done));
}

void txs_route_read(const txs_route *route, txs_items image, const txs_items *source, size_t first,
                    size_t count, bool keep) {
    const size_t block = route_block(route, image, count);
    for (size_t done = 0; done < count; done += block) {
        const size_t records = txs_min(block, count - done);
        /* An image with a stride of its own is always kept. */
        if (route->gaps && !keep) memset(skip(image, done, 0).data, 0, records * route->size);
        for (const txs_move *m = route->moves; m < route->moves + route->move_count; m++)
            run_move(m, skip(image, done, m->image),
                     skip(source[m->plane], first + done, m->offset), records);
    }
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
        txs_route_read(route, packed, source, first + done, records, false);
        sum += hash_each(packed, route->size, index + done, records);
    }
    return sum;
}
