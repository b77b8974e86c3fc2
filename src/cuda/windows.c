#include "src/cuda/windows.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <stdlib.h>

/* Where one byte of the image comes from. A buffer's records count as 16-byte texels. */
typedef struct source_byte {
    uint16_t plane;
    uint8_t offset;
} source_byte;

static int by_plane(const void *a, const void *b) {
    return (int)((const txs_piece *)a)->handle - (int)((const txs_piece *)b)->handle;
}

static void finish_piece(const txs_plan *plan, txs_window *window, txs_piece *piece) {
    const txs_plan_plane of_buffer = {.width = TXS_CHUNK, .rows = 1};
    const txs_plan_plane *plane = plan ? &plan->planes[piece->handle] : &of_buffer;
    piece->row = (uint8_t)plane->row;
    piece->rows = (uint8_t)plane->rows;
    for (int kind = 0; kind < TXS_WIDTHS; kind++)
        window->bounds[kind + 1] += plane->width >= TXS_CHUNK >> kind;

    for (int c = 0; c < 4; c++) {
        const uint32_t first = piece->at[c] & 0xFF;
        if (piece->mask[c] != UINT32_MAX || piece->at[c] != first * 0x01010101U + 0x03020100U)
            continue;
        piece->at[c] = first;
        piece->whole |= (uint8_t)(1U << c);
        if (first % 4 == 0) piece->aligned |= (uint8_t)(1U << c);
    }
    for (int k = 0; plan && k < plane->width; k++) {
        const uint32_t moved = piece->mask[k / 4] >> (k % 4 * 8);
        if (!(plan->held[plane->offset + (size_t)k] & ~moved)) piece->owned |= (uint16_t)(1U << k);
    }
}

static bool share_a_sector(const txs_piece *upper, const txs_piece *lower) {
    return upper->row % 2 == 0 && lower->row == upper->row + 1 &&
           lower->handle == upper->handle + 1 && (upper->owned & lower->owned) == UINT16_MAX;
}

/* Fails if the bytes come from too many texels, which a single stripe cannot. */
static bool add_window(const txs_plan *plan, const source_byte *sources, size_t offset, size_t size,
                       txs_windows *windows) {
    txs_piece pieces[TXS_WINDOW_PIECES] = {0};
    size_t count = 0;
    for (uint32_t at = 0; at < size; at++) {
        const uint32_t mask = windows->mask[offset + at];
        if (!mask) continue;
        const source_byte source = sources[offset + at];
        size_t n = count;
        while (n && pieces[n - 1].handle != source.plane) n--;
        if (!n && count == TXS_WINDOW_PIECES) return false;
        txs_piece *piece = &pieces[n ? n - 1 : count++];
        const int shift = source.offset % 4 * 8;
        piece->handle = source.plane;
        piece->at[source.offset / 4] |= at << shift;
        piece->mask[source.offset / 4] |= mask << shift;
    }

    const uint32_t first = (uint32_t)windows->piece_count;
    txs_window *window = &windows->items[windows->count++];
    *window = (txs_window){(uint32_t)offset, (uint32_t)size, {first, first, first, first}};
    qsort(pieces, count, sizeof *pieces, by_plane);
    for (size_t n = 0; n < count; n++) {
        finish_piece(plan, window, &pieces[n]);
        if (n) pieces[n - 1].paired = share_a_sector(&pieces[n - 1], &pieces[n]);
    }
    memcpy(windows->pieces + first, pieces, count * sizeof *pieces);
    windows->piece_count += count;
    return true;
}

static void cut_windows(const txs_plan *plan, const source_byte *sources, size_t total,
                        size_t limit, bool trim, txs_windows *windows) {
    const unsigned char *mask = windows->mask;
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
        size = txs_min(txs_round_up(size, 4), left);
        while (!add_window(plan, sources, offset, size, windows))
            size = txs_round_up(size / 2, TXS_STRIPE);
        offset += size;
    }
}

txs_status txs_windows_create(const txs_plan *plan, const txs_route *route, size_t limit, bool trim,
                              txs_windows *windows) {
    *windows =
        (txs_windows){.items = malloc(txs_divide_up(route->size, TXS_STRIPE) * sizeof(txs_window)),
                      .pieces = malloc(route->size * sizeof(txs_piece)),
                      .mask = calloc(txs_round_up(route->size, 4), 1)};
    source_byte *sources = calloc(route->size, sizeof *sources);
    const bool allocated = windows->items && windows->pieces && windows->mask && sources;
    for (const txs_move *m = route->moves; allocated && m < route->moves + route->move_count; m++) {
        for (size_t k = 0; k < m->size; k++) {
            const size_t offset = m->offset + k;
            windows->mask[m->image + k] = m->mask;
            sources[m->image + k] = (source_byte){(uint16_t)(m->plane + offset / TXS_CHUNK),
                                                  (uint8_t)(offset % TXS_CHUNK)};
        }
    }
    if (allocated) cut_windows(plan, sources, route->size, limit, trim, windows);
    free(sources);
    return allocated ? TXS_OK : TXS_NO_MEMORY("a kernel's tables");
}

void txs_windows_free(txs_windows *windows) {
    free(windows->items);
    free(windows->pieces);
    free(windows->mask);
}

bool txs_pieces_are_words(const txs_piece *pieces, size_t count) {
    for (const txs_piece *p = pieces; p < pieces + count; p++)
        for (int c = 0; c < 4; c++)
            if (p->mask[c] && !(p->aligned >> c & 1)) return false;
    return true;
}
