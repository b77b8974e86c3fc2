#include "codecs/loops.h"

#include "codecs/digest.h"
#include "codecs/formats.h"
#include "codecs/numbers.h"
#include "codecs/xxh64.h"

#include <texelstore/texel.h>

/* Each move runs over a block of records, which stays in the first-level cache for the next. */
enum { BLOCK_BYTES = 4096 };

static txs_items skip(txs_items items, size_t count, size_t offset) {
    return (txs_items){items.data + count * items.stride + offset, items.stride};
}

static size_t block_records(size_t bytes) { return txs_max(BLOCK_BYTES / bytes, 8); }

/* One side of a move: items in order, or those at the given positions. */
typedef struct side {
    txs_items items;
    const size_t *at;
} side;

TXS_INLINE size_t offset_in(side s, size_t i) { return (s.at ? s.at[i] : i) * s.items.stride; }

TXS_INLINE void move_each(side to, side from, size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        txs_move_bytes(to.items.data, offset_in(to, i), from.items.data, offset_in(from, i), size);
}

TXS_INLINE void move_all(const txs_move *move, side to, side from, size_t count) {
    if (move->mask != 0xFF) {
        for (size_t i = 0; i < count; i++)
            txs_move_bits(to.items.data, offset_in(to, i), from.items.data, offset_in(from, i),
                          move->mask);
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

static void run_move(const txs_move *move, txs_items to, txs_items from, size_t count) {
    if (move->mask == 0xFF && to.stride == move->size && from.stride == move->size)
        memcpy(to.data, from.data, count * move->size);
    else
        move_all(move, (side){to, NULL}, (side){from, NULL}, count);
}

static void run_indexed_move(const txs_move *move, side to, side from, size_t count) {
    move_all(move, to, from, count);
}

/* A block's moves hop from plane to plane, too briefly for the hardware to learn to read ahead. So
 * each move fetches some of the next block, unless the route would skip most of that. */
static void prefetch(const txs_route *route, txs_items items, size_t first, size_t count) {
    if (items.stride > txs_max(2 * route->moved, TXS_CACHE_LINE)) return;
    for (size_t at = 0; at < count * items.stride; at += TXS_CACHE_LINE)
        __builtin_prefetch(skip(items, first, at).data);
}

/* A block of one member's values and codes. */
typedef struct column {
    txs_items values, codes;
    size_t count, index, offset;
    txs_misfit *misfit;
} column;

TXS_INLINE void convert_each(txs_encoding e, column c, bool encode) {
    const size_t code_size = txs_min(txs_format_size(e.code), sizeof(uint32_t));
    for (size_t i = 0; i < c.count; i++) {
        uint64_t value = 0;
        uint32_t code = 0;
        if (encode) {
            memcpy(&value, skip(c.values, i, 0).data, txs_format_size(e.value));
            if (!txs_encode(e, value, &code))
                txs_misfit_raise(c.misfit, c.index + i, c.offset, txs_float_value(value, e.value));
            memcpy(skip(c.codes, i, 0).data, &code, code_size);
        } else {
            memcpy(&code, skip(c.codes, i, 0).data, code_size);
            value = txs_decode(e, code);
            memcpy(skip(c.values, i, 0).data, &value, txs_format_size(e.value));
        }
    }
}

static void run_conversion(txs_encoding e, column c, bool encode) {
    TXS_WITH_FORMATS(e, convert_each(e, c, encode))
}

typedef enum way { FROM_IMAGE, INTO_IMAGE, INTO_ZEROED_IMAGE } way;

static void run_on_block(const txs_route *route, const txs_move *m, txs_items image,
                         txs_batch block, way how) {
    const txs_items here = skip(image, 0, m->image),
                    there = skip(block.source[m->plane], block.first, m->offset);
    if (!m->encoding) {
        run_move(m, how == FROM_IMAGE ? there : here, how == FROM_IMAGE ? here : there,
                 block.count);
        return;
    }
    const bool packs = route->from_buffer;
    const column c = {packs ? there : here,
                      packs ? here : there,
                      block.count,
                      block.index,
                      route->origin + (packs ? m->offset : m->image),
                      block.misfit};
    run_conversion(*m->encoding, c, packs != (how == FROM_IMAGE));
}

static txs_batch part_of(txs_batch batch, size_t first, size_t most) {
    return (txs_batch){batch.source,        batch.first + first, txs_min(most, batch.count - first),
                       batch.index + first, batch.misfit,        batch.order_free};
}

static void clear(txs_items image, size_t size, size_t count) {
    const size_t together = image.stride == size ? count : 1;
    for (size_t i = 0; i < count; i += together) memset(skip(image, i, 0).data, 0, together * size);
}

static bool is_one_copy(const txs_route *route) {
    return route->move_count == 1 && !route->gaps && !route->coded;
}

/* The source has `known` records from the batch's first, which may be more than the batch. */
static void run_route(const txs_route *route, txs_items image, txs_batch batch, size_t known,
                      way how) {
    const size_t count = batch.count;
    const size_t most =
        is_one_copy(route) ? count : block_records(txs_max(image.stride, route->size));
    for (size_t done = 0; done < count; done += most) {
        const txs_batch block = part_of(batch, done, most);
        const size_t next = done + block.count;
        const size_t share = txs_divide_up(txs_min(most, count - next), route->move_count);
        if (how == INTO_ZEROED_IMAGE) clear(skip(image, done, 0), route->size, block.count);
        for (size_t n = 0; n < route->move_count; n++) {
            const txs_move *m = &route->moves[n];
            const size_t ahead = next + n * share;
            if (ahead < count) prefetch(route, image, ahead, txs_min(share, count - ahead));
            if (n == 0 || m->plane != m[-1].plane)
                prefetch(route, batch.source[m->plane], batch.first + next,
                         txs_min(most, known - next));
            run_on_block(route, m, skip(image, done, 0), block, how);
        }
    }
}

void txs_route_write(const txs_route *route, txs_items image, txs_batch batch) {
    run_route(route, image, batch, batch.count, FROM_IMAGE);
}

void txs_route_read(const txs_route *route, txs_items image, txs_batch batch, bool keep) {
    run_route(route, image, batch, batch.count,
              route->gaps && !keep ? INTO_ZEROED_IMAGE : INTO_IMAGE);
}

static void run_indexed(const txs_route *route, txs_items image, txs_batch batch, const size_t *at,
                        way how) {
    for (const txs_move *m = route->moves; m < route->moves + route->move_count; m++) {
        const side here = {skip(image, 0, m->image), NULL},
                   there = {skip(batch.source[m->plane], batch.first, m->offset), at};
        if (!m->encoding)
            run_indexed_move(m, how == FROM_IMAGE ? there : here, how == FROM_IMAGE ? here : there,
                             batch.count);
        for (size_t i = 0; m->encoding && i < batch.count; i++) {
            txs_batch one = part_of(batch, at[i], 1);
            one.count = 1;
            run_on_block(route, m, skip(image, i, 0), one, how);
        }
    }
}

void txs_route_scatter(const txs_route *route, txs_items image, txs_batch batch, const size_t *at) {
    run_indexed(route, image, batch, at, FROM_IMAGE);
}

void txs_route_gather(const txs_route *route, txs_items image, txs_batch batch, const size_t *at,
                      bool keep) {
    if (route->gaps && !keep) clear(image, route->size, batch.count);
    run_indexed(route, image, batch, at, INTO_IMAGE);
}

void txs_route_pick(const txs_route *route, txs_items image, txs_batch batch, const size_t *at) {
    for (const txs_move *m = route->moves; m < route->moves + route->move_count; m++)
        run_indexed_move(m, (side){skip(batch.source[m->plane], batch.first, m->offset), NULL},
                         (side){skip(image, 0, m->image), at}, batch.count);
}

TXS_INLINE uint64_t hash_each(txs_items packed, size_t size, txs_batch batch) {
    const uint64_t step = txs_seed_step(batch.order_free);
    uint64_t sum = 0;
    for (size_t i = 0; i < batch.count; i++)
        sum += XXH64(skip(packed, i, 0).data, size, (batch.index + i) * step);
    return sum;
}

/* XXH64 spends most of a short record's time on finding its length. */
__attribute__((flatten)) uint64_t txs_items_digest(txs_items packed, size_t size, txs_batch batch) {
    switch (size) {
    case 4: return hash_each(packed, 4, batch);
    case 8: return hash_each(packed, 8, batch);
    case 12: return hash_each(packed, 12, batch);
    case 16: return hash_each(packed, 16, batch);
    case 24: return hash_each(packed, 24, batch);
    default: return hash_each(packed, size, batch);
    }
}

uint64_t txs_route_digest(const txs_route *route, txs_batch batch) {
    const txs_move *only = route->moves;
    if (is_one_copy(route))
        return txs_items_digest(skip(batch.source[only->plane], batch.first, only->offset),
                                route->size, batch);

    _Alignas(64) unsigned char scratch[TXS_MAX_RECORD_SIZE];
    const txs_items packed = {scratch, route->size};
    const size_t most = txs_min(block_records(route->size), sizeof scratch / route->size);
    uint64_t sum = 0;
    for (size_t done = 0; done < batch.count; done += most) {
        const txs_batch block = part_of(batch, done, most);
        run_route(route, packed, block, batch.count - done,
                  route->gaps ? INTO_ZEROED_IMAGE : INTO_IMAGE);
        sum += txs_items_digest(packed, route->size, block);
    }
    return sum;
}
