#include "src/cuda/windows.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <stdlib.h>

/* Where one byte of the image comes from. A buffer's records count as 16-byte texels. */
typedef struct source_byte {
    uint16_t plane;
    uint8_t offset;
} source_byte;

static uint32_t consecutive_bytes(uint32_t first) { return first * 0x01010101U + 0x03020100U; }

static int by_plane(const void *a, const void *b) {
    return ((const txs_piece *)a)->plane - ((const txs_piece *)b)->plane;
}

static void finish_piece(const txs_plan *plan, txs_window *window, txs_piece *piece) {
    const txs_plan_plane of_buffer = {.width = TXS_CHUNK, .rows = 1};
    const txs_plan_plane *plane = plan ? &plan->planes[piece->plane] : &of_buffer;
    piece->handle = plan ? 0 : (uint64_t)piece->plane * TXS_CHUNK;
    piece->row = (uint8_t)plane->row;
    piece->rows = (uint8_t)plane->rows;
    for (int kind = 0; kind < TXS_WIDTHS; kind++)
        window->ends[kind] += plane->width >= TXS_CHUNK >> kind;

    for (int c = 0; c < 4; c++) {
        const uint32_t first = piece->at[c] & 0xFC;
        if (piece->mask[c] != UINT32_MAX || piece->at[c] != consecutive_bytes(first)) continue;
        piece->direct |= (uint8_t)(1U << c);
        piece->at[c] = first;
    }
    for (int k = 0; plan && k < plane->width; k++) {
        const uint32_t moved = piece->mask[k / 4] >> (k % 4 * 8);
        if (!(plan->held[plane->offset + (size_t)k] & ~moved)) piece->owned |= (uint16_t)(1U << k);
    }
}

/* Fails if the bytes come from too many texels, which a single stripe cannot. */
static bool build_window(const txs_plan *plan, const unsigned char *mask,
                         const source_byte *sources, size_t offset, size_t size,
                         txs_window *window) {
    *window = (txs_window){.offset = (uint32_t)offset, .size = (uint32_t)size};
    size_t count = 0;
    for (uint32_t at = 0; at < size; at++) {
        if (!mask[offset + at]) continue;
        const source_byte source = sources[offset + at];
        size_t n = count;
        while (n && window->pieces[n - 1].plane != source.plane) n--;
        if (!n && count == TXS_WINDOW_PIECES) return false;
        txs_piece *piece = &window->pieces[n ? n - 1 : count++];
        const int shift = source.offset % 4 * 8;
        piece->plane = source.plane;
        piece->at[source.offset / 4] |= at << shift;
        piece->mask[source.offset / 4] |= (uint32_t)mask[offset + at] << shift;
    }
    qsort(window->pieces, count, sizeof *window->pieces, by_plane);
    for (size_t n = 0; n < count; n++) finish_piece(plan, window, &window->pieces[n]);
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
        while (!build_window(plan, mask, sources, offset, size, &windows->items[windows->count]))
            size = txs_round_up(size / 2, TXS_STRIPE);
        windows->count++;
        offset += size;
    }
}

txs_status txs_windows_create(const txs_plan *plan, const txs_route *route, size_t limit, bool trim,
                              txs_windows *windows) {
    *windows =
        (txs_windows){.items = malloc(txs_divide_up(route->size, TXS_STRIPE) * sizeof(txs_window)),
                      .mask = calloc(txs_round_up(route->size, 4), 1)};
    source_byte *sources = calloc(route->size, sizeof *sources);
    const bool allocated = windows->items && windows->mask && sources;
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
    free(windows->mask);
}

bool txs_window_is_words(const txs_window *window) {
    for (const txs_piece *p = window->pieces; p < window->pieces + txs_window_pieces(window); p++)
        for (int c = 0; c < 4; c++)
            if (p->mask[c] && !(p->direct >> c & 1)) return false;
    return window->size % 4 == 0;
}

void txs_window_use_bytes(txs_window *window) {
    for (txs_piece *p = window->pieces; p < window->pieces + txs_window_pieces(window); p++) {
        for (int c = 0; c < 4; c++)
            if (p->direct >> c & 1) p->at[c] = consecutive_bytes(p->at[c]);
        p->direct = 0;
    }
}
