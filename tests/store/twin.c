#include "tests/store/twin.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "codecs/numbers.h"
#include "tests/model.h"
#include "tests/schemas.h"

enum { GUARD = 256 };

/* A trip worked out: which bits of which records lie where in a buffer. */
typedef struct layout {
    twin *t;
    const trip *how;
    const char *verb;
    txs_transfer transfer;
    model_span span; /* of a record, that the buffer holds */
    model_mask mask, code_mask;
    const coding *codings, *codings_end; /* those within the span, chosen or not */
    size_t extent[4], pitch[4], count;
    size_t start, size;   /* the library's share of the image */
    unsigned char *image; /* the buffer with a guard on each side; starts as noise */
    size_t image_size;
} layout;

static const char *or_dash(const char *text) { return text ? text : "-"; }

__attribute__((format(printf, 2, 3))) static bool report(const layout *l, const char *format, ...) {
    static const char *const parts[] = {"whole", "layer", "range", "box"};
    twin *t = l->t;
    if (*t->failure) return false;
    char what[640];
    char record[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    schema_describe(t->schema, record, sizeof record);
    const trip *h = l->how;
    const txs_transfer *x = &h->transfer;
    snprintf(t->failure, sizeof t->failure,
             "%s: %s | device %d, rank %d, %zux%zux%zu, %zu layers, %u threads | %s at "
             "%zu,%zu,%zu,%zu of %zux%zux%zux%zu, members %s, array_of %s | %s+%zu, stride %zu, "
             "pitches %zu %zu %zu, %s stream%s | %s",
             l->verb, what, t->device, t->shape.rank, t->shape.width, t->shape.height,
             t->shape.depth, t->shape.layers, txs_threads_get(), parts[h->part], h->origin[0],
             h->origin[1], h->origin[2], h->origin[3], l->extent[0], l->extent[1], l->extent[2],
             l->extent[3], or_dash(x->members), or_dash(x->array_of), memory_names[h->memory],
             h->shift, x->stride, x->row_pitch, x->slice_pitch, x->layer_pitch,
             x->stream ? "own" : "default", x->async ? ", async" : "", record);
    return false;
}

static bool succeeded(const layout *l, txs_status status) {
    const char *left = memory_take_cuda_error();
    if (status != TXS_OK) return report(l, "status %d, %s", (int)status, txs_error_message());
    return !left || report(l, "left %s behind", left);
}

static void *allocate(size_t size) {
    void *data = calloc(txs_max(size, 1), 1);
    if (!data) abort();
    return data;
}

void trip_extent(const trip *how, txs_shape shape, size_t extent[4]) {
    const size_t all[] = {shape.width, shape.height, shape.depth, shape.layers};
    for (int axis = 0; axis < 4; axis++) {
        const bool given = how->part == PART_BOX || (how->part == PART_RANGE && axis == 0);
        const bool flat = how->part == PART_RANGE || (how->part == PART_LAYER && axis == 3);
        extent[axis] = given ? how->extent[axis] : flat ? 1 : all[axis];
    }
}

static txs_part part_of(const trip *how, txs_shape shape) {
    const size_t *o = how->origin;
    const size_t *e = how->extent;
    switch (how->part) {
    case PART_LAYER: return txs_part_layer(o[3]);
    case PART_RANGE: return txs_part_range(o[0], e[0]);
    case PART_BOX:
        return txs_part_box(o[0], o[1], o[2], o[3],
                            (txs_shape){shape.rank, e[0], e[1], e[2], e[3]});
    default: return (txs_part){0};
    }
}

static void lay_out(layout *l, twin *t, const trip *how, const char *verb) {
    const txs_transfer *x = &how->transfer;
    const size_t pitches[] = {x->stride, x->row_pitch, x->slice_pitch, x->layer_pitch};
    l->t = t;
    l->how = how;
    l->verb = verb;
    l->transfer = *x;
    l->transfer.part = part_of(how, t->shape);
    l->span = model_choose(t->schema, x->array_of ? x->array_of : x->members, l->mask);
    if (!x->array_of) l->span = (model_span){0, t->schema->size};
    memcpy(l->code_mask, l->mask, t->schema->size);
    model_shorten(t->codings, t->coding_count, l->code_mask);
    l->codings = l->codings_end = t->codings;
    for (const coding *c = t->codings; c < t->codings + t->coding_count; c++) {
        l->codings += c->offset < l->span.offset;
        l->codings_end += c->offset < l->span.offset + l->span.size;
    }
    trip_extent(how, t->shape, l->extent);
    l->count = 1;
    l->size = l->span.size;
    for (size_t axis = 0, tight = l->span.size; axis < 4; axis++) {
        l->pitch[axis] = pitches[axis] ? pitches[axis] : tight;
        tight = l->pitch[axis] * l->extent[axis];
        l->count *= l->extent[axis];
        l->size = l->count ? l->size + tight - l->pitch[axis] : 0;
    }
    l->start = GUARD + how->shift;
    l->image_size = l->start + l->size + GUARD;
    l->image = allocate(l->image_size);
    rng_fill(&t->random, l->image, l->image_size);
}

/* One record of a trip. Its bytes are those of the span. */
typedef struct spot {
    size_t index;
    unsigned char *in_image, *in_model;
} spot;

static spot spot_at(const layout *l, size_t n) {
    const txs_shape shape = l->t->shape;
    const size_t steps[] = {1, shape.width, shape.width * shape.height,
                            shape.width * shape.height * shape.depth};
    spot s = {0, l->image + l->start, NULL};
    for (int axis = 0; axis < 4; axis++) {
        const size_t extent = txs_max(l->extent[axis], 1);
        const size_t along = n % extent;
        n /= extent;
        s.index += (l->how->origin[axis] + along) * steps[axis];
        s.in_image += along * l->pitch[axis];
    }
    s.in_model = l->t->records + s.index * l->t->schema->size + l->span.offset;
    return s;
}

static void merge(const layout *l, unsigned char *to, const unsigned char *from) {
    const unsigned char *mask = l->mask + l->span.offset;
    for (size_t i = 0, size = l->span.size; i < size; i++) to[i] ^= (to[i] ^ from[i]) & mask[i];
}

/* ---- Encoded members. An item is the span of one record. ---- */

#define EACH_CODING(c, l)                                                                          \
    for (const coding *(c) = (l)->codings; (c) < (l)->codings_end; (c)++)                          \
        if ((l)->mask[(c)->offset])

static unsigned char *scalar_in(const layout *l, unsigned char *item, const coding *c) {
    return item + c->offset - l->span.offset;
}

/* Members that the trip does not choose stay as noise, which must not matter. */
static void invent(const layout *l, unsigned char *item, bool wild) {
    EACH_CODING(c, l) {
        number_store(c->value, scalar_in(l, item, c),
                     (wild ? coding_random_wild : coding_random)(c, &l->t->random));
    }
}

/* These two work in place. Returns the first scalar that does not fit, or NULL. */
static const coding *encode(const layout *l, unsigned char *item) {
    const coding *misfit = NULL;
    EACH_CODING(c, l) {
        uint64_t code = 0;
        if (!coding_encode(c, number_load(c->value, scalar_in(l, item, c)), &code) && !misfit)
            misfit = c;
        number_store(c->value, scalar_in(l, item, c), code);
    }
    return misfit;
}

static void decode(const layout *l, unsigned char *item) {
    EACH_CODING(c, l) {
        unsigned char *scalar = scalar_in(l, item, c);
        number_store(c->value, scalar, coding_decode(c, number_load(c->code, scalar)));
    }
}

static bool is_in_member(const layout *l, const char *path, size_t bit) {
    model_mask named;
    model_choose(l->t->schema, path, named);
    return named[bit / 8] >> bit % 8 & 1;
}

static void expect_misfit(const layout *l, txs_status status, size_t record, const coding *c) {
    char start[64], path[TXS_MAX_PATH] = "";
    snprintf(start, sizeof start, "record %zu, member ", record);
    const char *named = strstr(txs_error_message(), start);
    if (named) sscanf(named + strlen(start), "%511[^:]", path);
    if (status != TXS_ERROR_VALUE || !*path || !is_in_member(l, path, 8 * c->offset))
        report(l, "byte %zu of record %zu does not fit, but status %d, %s", c->offset, record,
               (int)status, txs_error_message());
}

/* ---- Calls ---- */

/* Puts the image in the trip's memory. A buffer that is only read ends with no guard. */
static unsigned char *load(const layout *l, size_t guard) {
    unsigned char *base =
        memory_load(l->t->pool, l->how->memory, l->image, l->start + l->size + guard);
    if (!base)
        report(l, "the test could not fill its buffer: %s", or_dash(memory_take_cuda_error()));
    return base ? base + l->start : NULL;
}

static bool settle(const layout *l) {
    return !l->transfer.async || succeeded(l, txs_store_wait(l->t->store, l->transfer.stream));
}

void twin_open(twin *t) {
    const layout l = {.t = t, .how = &(const trip){0}, .verb = "create"};
    t->records = allocate(t->shape.width * t->shape.height * t->shape.depth * t->shape.layers *
                          t->schema->size);
    t->codings = allocate(t->schema->size / 2 * sizeof *t->codings);
    t->coding_count = model_codings(t->schema, t->codings);
    succeeded(&l, txs_store_create(t->schema, t->shape, t->device, &t->store));
}

bool twin_close(twin *t) {
    txs_store_destroy(t->store);
    free(t->records);
    free(t->codings);
    return !*t->failure;
}

void twin_upload(twin *t, const trip *how) {
    if (*t->failure) return;
    layout l;
    lay_out(&l, t, how, "upload");
    const bool wild = t->coding_count && rng_one_in(&t->random, 4);
    for (size_t n = 0; n < l.count && t->coding_count; n++)
        invent(&l, spot_at(&l, n).in_image, wild && rng_one_in(&t->random, l.count / 40 + 1));
    unsigned char *data = load(&l, 0);
    const coding *misfit = NULL;
    size_t record = 0;
    for (size_t n = l.count; n--;) {
        const spot s = spot_at(&l, n);
        const coding *found = encode(&l, s.in_image);
        merge(&l, s.in_model, s.in_image);
        misfit = found ? found : misfit;
        record = found ? s.index : record;
    }
    txs_status status = txs_store_upload(t->store, data, l.size, &l.transfer);
    if (data && how->memory == MEMORY_PAGEABLE) memset(data, 0xA5, l.size);
    if (l.transfer.async && succeeded(&l, status))
        status = txs_store_wait(t->store, l.transfer.stream);
    if (misfit)
        expect_misfit(&l, status, record, misfit);
    else
        succeeded(&l, status);
    free(l.image);
}

void twin_fill(twin *t, const trip *how) {
    if (*t->failure) return;
    trip plain = *how;
    plain.transfer.stride = plain.transfer.row_pitch = 0;
    plain.transfer.slice_pitch = plain.transfer.layer_pitch = 0;
    layout l;
    lay_out(&l, t, &plain, "fill");
    unsigned char *value = allocate(l.span.size);
    rng_fill(&t->random, value, l.span.size);
    invent(&l, value, false);
    const txs_status status = txs_store_fill(t->store, value, l.span.size, &l.transfer);
    encode(&l, value);
    for (size_t n = 0; n < l.count; n++) merge(&l, spot_at(&l, n).in_model, value);
    memset(value, 0xA5, l.span.size);
    if (succeeded(&l, status)) settle(&l);
    free(value);
    free(l.image);
}

static void compare(const layout *l, const unsigned char *got) {
    if (memcmp(got, l->image, l->image_size) == 0) return;
    size_t first = 0;
    size_t wrong = 0;
    for (size_t i = l->image_size; i--;) {
        if (got[i] == l->image[i]) continue;
        first = i;
        wrong++;
    }
    size_t n = 0;
    while (n + 1 < l->count && spot_at(l, n + 1).in_image <= l->image + first) n++;
    const unsigned char *record = l->count ? spot_at(l, n).in_image : l->image + l->start;
    report(l, "%zu of %zu bytes differ; byte %td of the part's record %zu is %02x, not %02x", wrong,
           l->size, l->image + first - record, n, got[first], l->image[first]);
}

void twin_download(twin *t, const trip *how) {
    if (*t->failure) return;
    layout l;
    lay_out(&l, t, how, "download");
    const txs_transfer *x = &l.transfer;
    const bool zeroes_padding = !x->stride && !x->members && !x->array_of && !t->schema->omit;
    unsigned char *data = load(&l, GUARD);
    unsigned char *got = allocate(l.image_size);
    for (size_t n = 0; n < l.count; n++) {
        const spot s = spot_at(&l, n);
        if (zeroes_padding) memset(s.in_image, 0, l.span.size);
        merge(&l, s.in_image, s.in_model);
        decode(&l, s.in_image);
    }
    /* The size may cover more than the part needs. */
    const size_t size = l.size + (rng_one_in(&t->random, 2) ? GUARD - GUARD % l.span.size : 0);
    if (data && succeeded(&l, txs_store_download(t->store, data, size, x))) {
        if (how->memory != MEMORY_PAGEABLE) settle(&l);
        if (!memory_read(t->pool, how->memory, got, l.image_size))
            report(&l, "cannot read it back");
        compare(&l, got);
        settle(&l);
    }
    free(got);
    free(l.image);
}

static bool same_digest(const layout *l, uint64_t got, uint64_t expected) {
    return got == expected || report(l, "%016" PRIx64 ", not %016" PRIx64, got, expected);
}

/* Of a record in the image that is encoded just now. */
static uint64_t hash_at(const layout *l, spot s) {
    return model_hash(s.in_image, l->code_mask + l->span.offset, l->span.size, s.index);
}

/* Flips a stored bit in the image and brings `digest` up to date. Returns its place in a record. */
static size_t damage(const layout *l, spot s, uint64_t *digest) {
    size_t bit = 0;
    encode(l, s.in_image);
    const uint64_t before = hash_at(l, s);
    /* A NaN with a bit flipped may still be a NaN. */
    while (hash_at(l, s) == before) {
        do bit = 8 * l->span.offset + rng_between(&l->t->random, 0, 8 * l->span.size - 1);
        while (!(l->code_mask[bit / 8] >> bit % 8 & 1));
        s.in_image[bit / 8 - l->span.offset] ^= (unsigned char)(1U << bit % 8);
        decode(l, s.in_image);
        encode(l, s.in_image);
    }
    *digest += hash_at(l, s) - before;
    decode(l, s.in_image);
    return bit;
}

static void verify_damaged(layout *l, uint64_t digest) {
    twin *t = l->t;
    const size_t n = rng_between(&t->random, 0, l->count - 1);
    const spot first = spot_at(l, n);
    uint64_t damaged = digest;
    const size_t bit = damage(l, first, &damaged);
    if (n + 1 < l->count)
        damage(l, spot_at(l, rng_between(&t->random, n + 1, l->count - 1)), &damaged);

    l->verb = "verify of a damaged buffer";
    txs_verdict verdict = {0};
    const unsigned char *data = load(l, 0);
    const txs_status status = txs_store_verify(t->store, data, l->size, &l->transfer, &verdict);
    if (status != TXS_ERROR_MISMATCH) report(l, "status %d, %s", (int)status, txs_error_message());
    same_digest(l, verdict.store_digest, digest);
    same_digest(l, verdict.buffer_digest, damaged);
    if (verdict.record != first.index || !is_in_member(l, verdict.member, bit))
        report(l, "names record %zu, member %s, for bit %zu of byte %zu of record %zu",
               verdict.record, verdict.member, bit % 8, bit / 8, first.index);
}

void twin_validate(twin *t, const trip *how) {
    if (*t->failure) return;
    layout l;
    lay_out(&l, t, how, "store digest");
    const txs_transfer *x = &l.transfer;
    uint64_t expected = 0;
    for (size_t n = 0; n < l.count; n++) {
        const spot s = spot_at(&l, n);
        merge(&l, s.in_image, s.in_model);
        expected += hash_at(&l, s);
        decode(&l, s.in_image);
    }
    const unsigned char *data = load(&l, 0);
    uint64_t got = ~expected;
    if (succeeded(&l, txs_store_digest(t->store, x, &got))) same_digest(&l, got, expected);

    l.verb = "buffer digest";
    got = ~expected;
    if (succeeded(&l, txs_buffer_digest(t->schema, t->shape, data, l.size, x, &got)))
        same_digest(&l, got, expected);

    l.verb = "verify";
    if (succeeded(&l, txs_store_verify(t->store, data, l.size, x, NULL)) && l.count)
        verify_damaged(&l, expected);
    free(l.image);
}

void twin_round_trip(twin *t, const trip *how) {
    twin_upload(t, how);
    twin_download(t, how);
    twin_validate(t, how);
    if (how->part != PART_WHOLE || how->transfer.members || how->transfer.array_of)
        twin_download(t, &(trip){0});
}
