#include "tests/mpi/world.h"

#include <stdio.h>
#include <stdlib.h>

int world_rank, world_size, world_victim = NO_VICTIM;
memory_pool world_pool;

int world_cases(int on_host) {
    return (int)runner_setting("TEXELSTORE_MPI_CASES",
                               (uint64_t)on_host / (runner_on_gpu() ? 3 : 1));
}

const char *rank_text(int rank) {
    static char text[32];
    (void)snprintf(text, sizeof text, "on rank %d: ", rank);
    return text;
}

bool world_any(bool fact) {
    int any = fact;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return any;
}

int world_device(bool mixed) {
    const bool on_host =
        world_victim == NO_VICTIM ? mixed && world_rank % 2 : world_rank != world_victim;
    return on_host ? TXS_DEVICE_HOST : runner_device();
}

/* ---- Records ---- */

void kind_choose(const kind *k, const char *members, unsigned char *mask) {
    static coding codings[TXS_MAX_RECORD_SIZE / 2];
    model_choose(k->schema, members, mask);
    model_shorten(codings, model_codings(k->schema, codings), mask);
}

void kind_of(kind *k, const txs_schema *schema) {
    k->schema = schema;
    kind_choose(k, NULL, k->stored);
    k->packed_size = model_packed_size(k->stored, schema->size);
}

void kind_random(kind *k, rng *r) {
    txs_schema *schema = NULL;
    do schema = rng_one_in(r, 3) ? schema_random_encoded(&k->made, r) : schema_random(&k->made, r);
    while (schema->size > 600);
    kind_of(k, schema);
    if (world_rank % 2 == 0) return;
    schema->groups = schema->filter = NULL;
    schema->access = schema->access == TXS_SWEEP ? TXS_GATHER : TXS_SWEEP;
}

void kind_choose_packed(const kind *k, const char *members, unsigned char *packed_mask) {
    model_mask mask;
    kind_choose(k, members, mask);
    for (size_t i = 0; i < k->schema->size; i++)
        if (k->stored[i]) *packed_mask++ = mask[i];
}

unsigned char *kind_records(const kind *k, rng *r, size_t count) {
    model_mask mask = {0};
    kind_choose_packed(k, NULL, mask);
    unsigned char *records = memory_zeroed(count * k->packed_size);
    rng_fill(r, records, count * k->packed_size);
    for (size_t i = 0; i < count * k->packed_size; i++) records[i] &= mask[i % k->packed_size];
    return records;
}

uint64_t kind_digest(const kind *k, const char *members, const unsigned char *records, size_t first,
                     size_t count, bool order_free) {
    model_mask mask;
    kind_choose_packed(k, members, mask);
    uint64_t sum = 0;
    for (size_t i = first; i < first + count; i++)
        sum += model_hash(records + i * k->packed_size, mask, k->packed_size, order_free ? 0 : i);
    return sum;
}

size_t records_in(txs_shape shape) {
    return shape.width * shape.height * shape.depth * shape.layers;
}

static const txs_transfer packed = {.packed = true};

txs_store *store_of(const kind *k, txs_shape shape, const unsigned char *records, bool mixed) {
    txs_store *store = NULL;
    ASSERT_OK(txs_store_create(k->schema, shape, world_device(mixed), &store));
    ASSERT_OK(txs_store_upload(store, records, records_in(shape) * k->packed_size, &packed));
    return store;
}

void assert_holds(const txs_store *store, const unsigned char *records, size_t count) {
    const txs_store_info info = txs_store_describe(store);
    ck_assert_uint_eq(info.records, count);
    const size_t bytes = count * info.packed_size;
    unsigned char *held = memory_zeroed(bytes);
    ASSERT_OK(txs_store_download(store, held, bytes, &packed));
    size_t same = 0;
    while (same < bytes && held[same] == records[same]) same++;
    free(held);
    ck_assert_msg(same == bytes, "record %zu of %zu is wrong on rank %d", same / info.packed_size,
                  count, world_rank);
}

/* ---- Grids ---- */

static void cut_at_random(txs_domain *domain, rng *r, int axis, size_t whole, int ranks,
                          int place) {
    size_t cut = 0;
    for (int i = 0; i < ranks; i++) {
        const size_t next = i == ranks - 1 ? whole : rng_between(r, cut, whole);
        if (i == place) {
            domain->first[axis] = cut;
            domain->extent[axis] = next - cut;
        }
        cut = next;
    }
}

void grid_split(grid *g, rng *r, txs_shape whole, size_t halo) {
    *g = (grid){.kind = NULL};
    int ranks[3] = {1, 1, 1}, place[3] = {0};
    for (int left = world_size, factor = 2; left > 1; factor++)
        for (; left % factor == 0; left /= factor)
            ranks[rng_between(r, 0, (size_t)whole.rank - 1)] *= factor;
    for (int axis = 0; axis < whole.rank; axis++) g->periodic[axis] = !rng_one_in(r, 3);
    MPI_Cart_create(MPI_COMM_WORLD, whole.rank, ranks, g->periodic, 0, &g->comm);
    MPI_Cart_coords(g->comm, world_rank, whole.rank, place);
    ASSERT_OK(txs_mpi_split(g->comm, whole, halo, &g->domain));
    const size_t extent[] = {whole.width, whole.height, whole.depth};
    for (int axis = 0; axis < 3; axis++)
        if (rng_one_in(r, 3))
            cut_at_random(&g->domain, r, axis, extent[axis], ranks[axis], place[axis]);
    g->shape = txs_domain_shape(g->domain);
}

void grid_share(grid *g, rng *r, txs_shape whole, size_t halo) {
    for (;; grid_free(g)) {
        grid_split(g, r, whole, halo);
        if (world_all(g->domain.extent[0] && g->domain.extent[1] && g->domain.extent[2])) return;
    }
}

const unsigned char *grid_source(const grid *g, size_t index, int *outside) {
    const txs_domain *d = &g->domain;
    const size_t local[] = {g->shape.width, g->shape.height, g->shape.depth};
    const size_t whole[] = {d->whole.width, d->whole.height, d->whole.depth};
    size_t source = 0, step = 1;
    *outside = 0;
    for (int axis = 0; axis < 3; index /= local[axis], step *= whole[axis], axis++) {
        const long halo = axis < d->whole.rank ? (long)d->halo : 0, size = (long)whole[axis];
        const long own = (long)(index % local[axis]) - halo, at = own + (long)d->first[axis];
        if (own >= (long)d->extent[axis] + halo) return NULL; /* the cell of an empty domain */
        if (!g->periodic[axis] && (at < 0 || at >= size)) return NULL;
        *outside += own < 0 || own >= (long)d->extent[axis];
        source += step * (size_t)((at % size + size) % size);
    }
    return g->whole + (source + index * step) * g->kind->packed_size;
}

void grid_fill_interior(const grid *g) {
    const kind *k = g->kind;
    for (size_t i = 0; i < records_in(g->shape); i++) {
        int outside = 0;
        const unsigned char *source = grid_source(g, i, &outside);
        if (source && !outside) memcpy(g->mine + i * k->packed_size, source, k->packed_size);
    }
}

void grid_fill(grid *g, const kind *k, rng *r) {
    free(g->whole);
    free(g->mine);
    g->kind = k;
    g->whole = kind_records(k, r, records_in(g->domain.whole));
    rng own = {rng_next(r) + (uint64_t)world_rank};
    g->mine = kind_records(k, &own, records_in(g->shape));
    grid_fill_interior(g);
}

void grid_random(grid *g, const kind *k, rng *r) {
    static const size_t longest[] = {40, 13, 7}, halos[] = {0, 1, 1, 1, 2, 2, 3, 5};
    const size_t rank = rng_between(r, 1, 3);
    size_t extent[] = {1, 1, 1};
    for (size_t axis = 0; axis < rank; axis++) extent[axis] = rng_between(r, 1, longest[rank - 1]);
    const txs_shape whole = {(int)rank, extent[0], extent[1], extent[2], rng_between(r, 1, 3)};
    grid_split(g, r, whole, RNG_PICK(r, halos));
    grid_fill(g, k, r);
}

void grid_free(grid *g) {
    if (g->comm != MPI_COMM_NULL) MPI_Comm_free(&g->comm);
    free(g->whole);
    free(g->mine);
}

/* ---- Lists ---- */

static unsigned char *pick(const lists *l, size_t size, const size_t *indices, size_t first,
                           size_t count) {
    unsigned char *records = memory_zeroed(l->layers * count * size);
    for (size_t layer = 0; layer < l->layers; layer++)
        for (size_t i = 0; i < count; i++)
            memcpy(records + (layer * count + i) * size,
                   l->whole + (layer * l->total + (indices ? indices[i] : first + i)) * size, size);
    return records;
}

txs_store *lists_random(lists *l, const kind *k, rng *r, size_t longest) {
    *l = (lists){.layers = rng_between(r, 1, 3)};
    ck_assert_uint_lt((size_t)world_size, LENGTH(l->first));
    for (int rank = 0; rank < world_size; rank++)
        l->first[rank + 1] = l->total += rng_one_in(r, 4) ? 0 : rng_between(r, 1, longest);
    l->whole = kind_records(k, r, l->layers * l->total);
    const size_t count = l->first[world_rank + 1] - l->first[world_rank];
    unsigned char *mine = pick(l, k->packed_size, NULL, l->first[world_rank], count);
    txs_store *store =
        store_of(k, txs_shape_layered(txs_shape_list(count), l->layers), mine, rng_one_in(r, 4));
    free(mine);
    return store;
}

static void assert_picked(const txs_store *store, const lists *l, const size_t *indices,
                          size_t first, size_t count) {
    unsigned char *records = pick(l, txs_store_describe(store).packed_size, indices, first, count);
    assert_holds(store, records, l->layers * count);
    free(records);
}

void assert_list(const txs_store *store, const lists *l, const size_t *indices, size_t count) {
    assert_picked(store, l, indices, 0, count);
}

void assert_slice(const txs_store *store, const lists *l, size_t first, size_t count) {
    assert_picked(store, l, NULL, first, count);
}
