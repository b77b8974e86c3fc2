#include "src/cuda/copier.h"

#include "codecs/numbers.h"
#include "src/cuda/kernels.h"

#define PANE_BYTES(pieces, conversions, pattern)                                                   \
    (sizeof(txs_pane) + (pieces) * (sizeof(txs_piece) + sizeof(txs_lacing)) +                      \
     (conversions) * sizeof(txs_conversion) + (pattern) + 2 * sizeof(uint64_t))

_Static_assert(sizeof(txs_copy_args) +
                       PANE_BYTES(TXS_WINDOW_PIECES, TXS_WINDOW_CONVERSIONS, TXS_WINDOW_BYTES) <=
                   TXS_ARGUMENT_BYTES,
               "any one pane fits a launch");

txs_status txs_copier_prepare(txs_copier *copier, const txs_route *route) {
    copier->route = route;
    return txs_windows_create(&copier->store->plan, route, TXS_WINDOW_BYTES,
                              copier->keep ? TXS_TO_COPY_MEMBERS : TXS_TO_COPY, &copier->windows);
}

/* ---- One pane ---- */

/* A pane and its tables, as they will lie among a kernel's arguments. */
typedef struct draft {
    union {
        txs_pane pane;
        unsigned char bytes[TXS_ARGUMENT_BYTES];
    };
    size_t size;
    bool words; /* all that it moves is aligned words */
} draft;

static uint16_t add_table(draft *d, const void *table, size_t size) {
    const size_t at = d->size;
    memcpy(d->bytes + at, table, size);
    d->size += txs_round_up(size, sizeof(uint64_t));
    return (uint16_t)at;
}

static size_t piece_count(const txs_window *w) { return w->bounds[TXS_WIDTHS] - w->bounds[0]; }
static size_t conversion_count(const txs_window *w) {
    return (size_t)w->conversions[1] - w->conversions[0];
}

static txs_copy_mode mode_for(const txs_copier *c, const txs_window *w) {
    if (c->value) return TXS_COPY_FILL;
    for (size_t i = w->offset; c->direction == TXS_DOWN && i < w->offset + w->size; i++)
        if (c->windows.mask[i] != 0xFF) return c->keep ? TXS_COPY_MASKED : TXS_COPY_ZEROED;
    return TXS_COPY_PLAIN;
}

/* Kernels read no lacing of a piece that is a whole texel of aligned words. */
static bool are_whole_texels(const txs_window *w, const txs_piece *pieces) {
    for (int kind = 0; kind < TXS_WIDTHS; kind++) {
        const unsigned width = TXS_CHUNK >> kind;
        for (uint32_t n = w->bounds[kind]; n < w->bounds[kind + 1]; n++)
            if (pieces[n].owned != (1U << width) - 1 || pieces[n].aligned != (1U << width / 4) - 1)
                return false;
    }
    return true;
}

static bool values_are_aligned(const txs_conversion *runs, size_t count) {
    for (const txs_conversion *run = runs; run < runs + count; run++)
        if ((size_t)run->at % txs_min(txs_format_size(run->encoding.value), 4)) return false;
    return true;
}

/* A record lies in shared memory as it does in the buffer, so what is misaligned there is here. */
static void add_pieces(const txs_copier *c, const txs_tiling *t, const txs_window *w, size_t layer,
                       draft *d) {
    const size_t count = piece_count(w);
    const bool aligned = txs_tiling_alignment(t, d->pane.address, t->pitch[0]) >= 4;
    const bool doubles = txs_tiling_alignment(t, d->pane.address, t->pitch[0] | w->size) >= 8;
    txs_piece pieces[TXS_WINDOW_PIECES];
    txs_lacing lacings[TXS_WINDOW_PIECES];
    txs_pieces_bind(pieces, c->windows.pieces + w->bounds[0], count,
                    txs_arrays_handles(c->store, layer));
    memcpy(lacings, c->windows.lacings + w->bounds[0], count * sizeof *lacings);
    for (size_t n = 0; n < count; n++) {
        if (!aligned) lacings[n].halves = pieces[n].aligned = 0;
        if (!doubles) pieces[n].doubles = 0;
    }
    d->words = aligned && w->size % 4 == 0 && txs_pieces_are_words(pieces, lacings, count);
    add_table(d, pieces, count * sizeof *pieces);
    if (!are_whole_texels(&d->pane.window, pieces))
        d->pane.lacings = add_table(d, lacings, count * sizeof *lacings);
}

static txs_pane pane_for(const txs_copier *c, const txs_tiling *t, const txs_region *box,
                         size_t set, const txs_window *w) {
    const bool picks = c->job->indexing.picks;
    txs_pane pane = {.window = *w,
                     .mode = mode_for(c, w),
                     .prefetch = c->streaming && box->pitch[0] == w->size && !picks,
                     .address = c->value ? 0 : set * box->pitch[3] + w->offset,
                     .index = set * c->job->numbering.step[3]};
    for (int kind = 0; kind <= TXS_WIDTHS; kind++) pane.window.bounds[kind] -= w->bounds[0];
    for (int end = 0; end < 2; end++) pane.window.conversions[end] -= w->conversions[0];
    pane.runs = txs_tiling_runs(t, &pane, picks);
    return pane;
}

static void draft_pane(const txs_copier *c, const txs_tiling *t, const txs_region *box, size_t set,
                       const txs_window *w, draft *d) {
    txs_pane *pane = &d->pane;
    *pane = pane_for(c, t, box, set, w);
    d->size = sizeof *pane;
    add_pieces(c, t, w, box->origin[3] + set, d);

    const txs_conversion *runs = c->windows.conversions + w->conversions[0];
    pane->conversions = add_table(d, runs, conversion_count(w) * sizeof *runs);
    d->words &= pane->mode != TXS_COPY_MASKED && values_are_aligned(runs, conversion_count(w));
    const unsigned char *pattern = c->value ? c->value : c->windows.mask;
    if (pane->mode == TXS_COPY_FILL || pane->mode == TXS_COPY_MASKED)
        pane->pattern = add_table(d, pattern + w->offset, w->size);
}

/* ---- Launches ---- */

enum {
    TILE_BYTES = 32 << 10, /* so that a multiprocessor holds at least 6 blocks */
    SHORT_GRIP = 2 /* a kernel that is brief, or waits on the bus, gains more from more blocks */
};

typedef struct launch {
    txs_copy_room_1 room;
    size_t used;
    unsigned panes;
    txs_form form;
} launch;

static txs_verb verb_for(const txs_copier *c) {
    const bool up = c->direction == TXS_UP;
    if (c->job->indexing.picks) return TXS_VERB_pick;
    if (txs_job_is_indexed(c->job)) return up ? TXS_VERB_scatter : TXS_VERB_gather;
    if (c->route->coded) return up ? TXS_VERB_encode : TXS_VERB_decode;
    return up ? TXS_VERB_import : TXS_VERB_export;
}

static unsigned best_grip(const txs_copier *c, const txs_placing *placing, size_t sets) {
    const txs_window *w = c->windows.items;
    const size_t pane_bytes = PANE_BYTES(piece_count(w), conversion_count(w), w->size);
    if (sets * c->windows.count != 1 || txs_job_is_indexed(c->job) ||
        sizeof(txs_copy_args) + pane_bytes > TXS_COPY_BYTES(2))
        return 1;
    const unsigned grip = txs_tiling_grip(placing, w, c->windows.pieces);
    return c->streaming || c->value ? grip : (unsigned)txs_min(grip, SHORT_GRIP);
}

/* Records that lie apart in the buffer take more room in a tile, and so may need a narrower grip.
 */
static txs_tiling tile_box(const txs_copier *c, const txs_region *box, txs_form *form) {
    const int rank = c->store->shape.rank;
    const txs_placing placing = txs_arrays_placing(c->store);
    form->source = (int)placing.surface;
    for (form->grip = best_grip(c, &placing, txs_tiling_sets(rank, box));; form->grip /= 2) {
        const txs_tiling t = txs_tiling_copy(&placing, rank, box, form->grip);
        if (form->grip == 1 ||
            pane_for(c, &t, box, 0, c->windows.items).runs.tile_bytes <= TILE_BYTES)
            return t;
    }
}

static void empty(launch *l) {
    l->used = l->panes = l->form.shared_bytes = 0;
    l->room.args.pane_room = 0;
    l->form.grain = 4;
}

static txs_status send(const txs_copier *c, launch *l, txs_stream stream) {
    /* The order matters most on the side that is written. */
    l->form.grid = txs_tiling_grid(&l->room.args.tiling, l->panes, c->direction == TXS_UP);
    l->form.shared_bytes += l->room.args.pane_room;
    TXS_TRY(txs_kernel_launch(verb_for(c), l->form, &l->room, stream));
    empty(l);
    return TXS_OK;
}

static void add_pane(launch *l, const draft *d) {
    memcpy(l->room.panes + l->used, d->bytes, d->size);
    l->used += d->size;
    l->room.args.starts[++l->panes] = (uint16_t)(sizeof(txs_copy_args) + l->used);
    l->room.args.pane_room =
        (uint16_t)txs_max(l->room.args.pane_room, txs_round_up(d->size, TXS_BANK_BYTES));
    l->form.shared_bytes =
        (unsigned)txs_max(l->form.shared_bytes, d->pane.runs.tile_bytes + TXS_WINDOW_BYTES);
    if (!d->words) l->form.grain = 1;
}

static txs_status copy_box(const txs_copier *c, txs_region box, txs_stream stream) {
    const txs_shape shape = c->store->shape;
    const size_t sets = txs_tiling_sets(shape.rank, &box), windows = c->windows.count;
    if (c->value) box.address = 0;
    launch l = {.panes = 0};
    l.room.args = (txs_copy_args){.starts = {sizeof(txs_copy_args)},
                                  .reporting = txs_tiling_number(&c->job->numbering, shape.rank,
                                                                 &box, c->route->origin, c->misfit),
                                  .gate = c->job->indexing.gate,
                                  .indices = c->job->indexing.indices,
                                  .width = (uint32_t)shape.width,
                                  .height = (uint32_t)shape.height,
                                  .tiling = tile_box(c, &box, &l.form)};
    empty(&l);
    for (size_t n = 0; n < sets * windows; n++) {
        draft d;
        draft_pane(c, &l.room.args.tiling, &box, n / windows, &c->windows.items[n % windows], &d);
        if (l.panes == TXS_PANES || d.size > sizeof l.room.panes - l.used)
            TXS_TRY(send(c, &l, stream));
        add_pane(&l, &d);
    }
    return l.panes ? send(c, &l, stream) : TXS_OK;
}

txs_status txs_copier_launch(const txs_copier *copier, const txs_region *region,
                             txs_stream stream) {
    size_t at[TXS_AXES] = {0}, step[TXS_AXES];
    txs_tiling_limit(copier->store->shape.rank, region, copier->route->size, region->extent[3],
                     step);
    do TXS_TRY(copy_box(copier, txs_region_cut(region, at, step), stream));
    while (txs_region_advance(region, at, step));
    return TXS_OK;
}
