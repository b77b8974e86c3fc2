#include "src/cuda/windows.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <stdlib.h>

/* Where one byte of the image comes from. A buffer's records count as 16-byte texels. */
typedef struct source_byte {
    uint16_t plane;
    uint8_t offset, mask; /* a mask of 0 means that no texel has this byte as it stands */
    const txs_move *code; /* if the byte is part of an encoded scalar, its move */
} source_byte;

typedef struct cutter {
    const txs_plan *plan;
    const txs_route *route;
    txs_window_use use;
    source_byte *sources;
    txs_windows *windows;
} cutter;

typedef struct draft {
    txs_piece head;
    txs_lacing lacing;
} draft;

static int by_plane(const void *a, const void *b) {
    return txs_compare(((const draft *)a)->head.handle, ((const draft *)b)->head.handle);
}

/* How many bytes of a channel, from byte k up, are whole and consecutive in the window. */
static uint32_t run_from(const draft *piece, int c, uint32_t k) {
    const uint32_t at = piece->lacing.at[c] >> (8 * k), mask = piece->lacing.mask[c] >> (8 * k);
    uint32_t n = 0;
    while (k + n < 4 && (mask >> (8 * n) & 0xFF) == 0xFF &&
           (at >> (8 * n) & 0xFF) == (at & 0xFF) + n)
        n++;
    return n;
}

static bool is_halves(const draft *piece, int c) {
    for (uint32_t k = 0; k < 4; k += 2)
        if ((uint16_t)(piece->lacing.mask[c] >> (8 * k)) &&
            (run_from(piece, c, k) < 2 || piece->lacing.at[c] >> (8 * k) & 1))
            return false;
    return piece->lacing.mask[c] && (piece->head.owned >> (4 * c) & 0xF) == 0xF;
}

/* Finds the widest accesses that move a channel. */
static void classify_channel(const cutter *cut, const txs_window *window, draft *piece, int c) {
    const uint32_t first = piece->lacing.at[c] & 0xFF, run = run_from(piece, c, 0);
    const uint8_t flag = (uint8_t)(1U << c);
    /* What lies past the end of a packed record is never hashed. */
    const bool is_tail = cut->use == TXS_TO_HASH && run && run < 4 && first + run == window->size &&
                         !(piece->lacing.mask[c] >> (8 * run));
    if ((run == 4 || is_tail) && first % 4 == 0)
        piece->head.aligned |= flag & 0xFU;
    else if (cut->plan && cut->route->coded && is_halves(piece, c)) {
        piece->lacing.halves |= flag;
        return;
    }
    if (run == 4) piece->lacing.whole |= flag;
    piece->head.first |= first << (8 * c);
}

static bool is_double(const txs_piece *piece, int c) {
    const uint32_t first = piece->first >> (8 * c);
    return (piece->aligned >> c & 3) == 3 && first % 8 == 0 &&
           (first >> 8 & 0xFF) == (first & 0xFF) + 4;
}

static void finish_piece(const cutter *cut, txs_window *window, draft *piece) {
    const txs_plan *plan = cut->plan;
    const txs_plan_plane of_buffer = {.width = TXS_CHUNK, .rows = 1};
    const txs_plan_plane *plane = plan ? &plan->planes[piece->head.handle] : &of_buffer;
    piece->head.row = (unsigned)plane->row & 0xFU;
    piece->head.rows = (unsigned)plane->rows & 0xFU;
    for (int kind = 0; kind < TXS_WIDTHS; kind++)
        window->bounds[kind + 1] += plane->width >= TXS_CHUNK >> kind;
    for (int k = 0; plan && k < plane->width; k++) {
        const uint32_t moved = piece->lacing.mask[k / 4] >> (k % 4 * 8);
        if (!(plan->held[plane->offset + (size_t)k] & ~moved))
            piece->head.owned |= (uint16_t)(1U << k);
    }
    for (int c = 0; c < 4; c++) classify_channel(cut, window, piece, c);
    piece->head.doubles =
        is_double(&piece->head, 0) && (plane->width == 8 || is_double(&piece->head, 2));
}

static bool share_a_sector(const txs_piece *upper, const txs_piece *lower) {
    return upper->row % 2 == 0 && lower->row == upper->row + 1 &&
           lower->handle == upper->handle + 1 && (upper->owned & lower->owned) == UINT16_MAX;
}

/* Writes a window's conversions after those that there are, and returns their new end. */
static size_t list_conversions(const cutter *cut, size_t offset, size_t size) {
    txs_conversion *const all = cut->windows->conversions;
    size_t end = cut->windows->conversion_count;
    const txs_move *last = NULL;
    for (size_t at = offset; at < offset + size; at++) {
        const txs_move *m = cut->sources[at].code;
        if (!m || m == last) continue;
        const size_t source = cut->plan ? m->image : m->offset;
        if (last && m == last + 1 && m->encoding == last->encoding &&
            source == all[end - 1].source +
                          (size_t)all[end - 1].count * txs_format_size(m->encoding->value))
            all[end - 1].count++;
        else
            all[end++] = (txs_conversion){*m->encoding, (int32_t)m->image - (int32_t)offset,
                                          (uint16_t)source, 1};
        last = m;
    }
    return end;
}

/* Fails if the bytes take too many texels or conversions, which a single stripe cannot. */
static bool add_window(const cutter *cut, size_t offset, size_t size) {
    txs_windows *windows = cut->windows;
    const size_t conversions = list_conversions(cut, offset, size);
    if (cut->plan && conversions - windows->conversion_count > TXS_WINDOW_CONVERSIONS) return false;
    draft pieces[TXS_WINDOW_PIECES] = {0};
    size_t count = 0;
    for (uint32_t at = 0; at < size; at++) {
        const source_byte source = cut->sources[offset + at];
        const uint32_t mask = source.mask;
        if (!mask) continue;
        size_t n = count;
        while (n && pieces[n - 1].head.handle != source.plane) n--;
        if (!n && count == TXS_WINDOW_PIECES) return false;
        draft *piece = &pieces[n ? n - 1 : count++];
        const int shift = source.offset % 4 * 8;
        piece->head.handle = source.plane;
        piece->lacing.at[source.offset / 4] |= at << shift;
        piece->lacing.mask[source.offset / 4] |= mask << shift;
    }

    const uint32_t first = (uint32_t)windows->piece_count;
    txs_window *window = &windows->items[windows->count++];
    *window = (txs_window){(uint32_t)offset,
                           (uint32_t)size,
                           {first, first, first, first},
                           {(uint16_t)windows->conversion_count, (uint16_t)conversions}};
    windows->conversion_count = conversions;
    qsort(pieces, count, sizeof *pieces, by_plane);
    for (size_t n = 0; n < count; n++) {
        finish_piece(cut, window, &pieces[n]);
        txs_piece *piece = &windows->pieces[first + n];
        *piece = pieces[n].head;
        windows->lacings[first + n] = pieces[n].lacing;
        if (n) piece[-1].paired = share_a_sector(piece - 1, piece);
    }
    windows->piece_count += count;
    return true;
}

/* Shortens a window that would end inside an encoded value. */
static size_t between_values(const cutter *cut, size_t offset, size_t size) {
    const txs_move *next =
        offset + size < cut->route->size ? cut->sources[offset + size].code : NULL;
    return next && cut->use != TXS_TO_HASH ? next->image - offset : size;
}

static void cut_windows(const cutter *cut, size_t limit) {
    const unsigned char *mask = cut->windows->mask;
    const size_t total = cut->route->size;
    const bool trim = cut->use == TXS_TO_COPY_MEMBERS;
    for (size_t offset = 0; offset < total;) {
        if (trim && !memcmp(mask + offset, "\0\0\0\0", 4)) {
            offset += 4;
            continue;
        }
        /* Windows of equal size keep the memory busier than large ones and a remnant. */
        const size_t left = total - offset;
        size_t size = txs_min(
            txs_round_up(txs_divide_up(left, txs_divide_up(left, limit)), TXS_STRIPE), left);
        while (trim && !mask[offset + size - 1]) size--;
        size = between_values(cut, offset, txs_min(txs_round_up(size, 4), left));
        while (!add_window(cut, offset, size))
            size = between_values(cut, offset, txs_round_up(size / 2, TXS_STRIPE));
        offset += size;
    }
}

/* A copy's image has a whole value where the texel has its code. A buffer has no code at all. */
static void trace_move(const cutter *cut, const txs_move *m) {
    const size_t span = m->encoding && cut->plan ? txs_format_size(m->encoding->value) : m->size;
    for (size_t k = 0; k < span; k++) {
        const size_t offset = m->offset + k;
        const bool in_texel = k < m->size && (cut->plan || !m->encoding);
        cut->windows->mask[m->image + k] = m->mask;
        cut->sources[m->image + k] =
            (source_byte){(uint16_t)(m->plane + offset / TXS_CHUNK), (uint8_t)(offset % TXS_CHUNK),
                          in_texel ? m->mask : 0, m->encoding ? m : NULL};
    }
}

txs_status txs_windows_create(const txs_plan *plan, const txs_route *route, size_t limit,
                              txs_window_use use, txs_windows *windows) {
    const size_t most = route->size / (TXS_STRIPE / 2) + 1;
    *windows = (txs_windows){.items = malloc(most * sizeof(txs_window)),
                             .pieces = malloc(route->size * sizeof(txs_piece)),
                             .lacings = malloc(route->size * sizeof(txs_lacing)),
                             .conversions = malloc((route->coded ? route->move_count + most : 1) *
                                                   sizeof(txs_conversion)),
                             .mask = calloc(route->size + 4, 1)};
    const cutter cut = {plan, route, use, calloc(route->size, sizeof(source_byte)), windows};
    const bool allocated = windows->items && windows->pieces && windows->lacings &&
                           windows->conversions && windows->mask && cut.sources;
    for (size_t n = 0; allocated && n < route->move_count; n++) trace_move(&cut, &route->moves[n]);
    if (allocated) cut_windows(&cut, limit);
    free(cut.sources);
    return allocated ? TXS_OK : TXS_NO_MEMORY("a kernel's tables");
}

void txs_windows_free(txs_windows *windows) {
    free(windows->items);
    free(windows->pieces);
    free(windows->lacings);
    free(windows->conversions);
    free(windows->mask);
}

void txs_pieces_bind(txs_piece *to, const txs_piece *from, size_t count, const uint64_t *handles) {
    for (size_t n = 0; n < count; n++) {
        to[n] = from[n];
        if (handles) to[n].handle = handles[from[n].handle];
    }
}

bool txs_pieces_are_words(const txs_piece *pieces, const txs_lacing *lacings, size_t count) {
    for (size_t n = 0; n < count; n++)
        for (int c = 0; c < 4; c++)
            if (lacings[n].mask[c] && !((pieces[n].aligned | lacings[n].halves) >> c & 1))
                return false;
    return true;
}
