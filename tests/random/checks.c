/* The plan, the library and the codec, each against what the compiler sees. */
#include "codecs/xxh64.h"
#include "tests/random/trial.h"

#include <float.h>
#include <stdlib.h>

enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double), WHOLE_RECORDS = 8 };

typedef unsigned char byte;

/* There is a record for each item, whose accessor is tried on it, and some for the whole. */
typedef struct bench {
    const trial *t;
    const item *items;
    size_t item_count, size, count;
    byte *masks; /* for each item, the stored bits of a record that it holds */
    byte *sent, *kept;
    rng r;
} bench;

static byte *row(const bench *b, byte *table, size_t i) { return table + i * b->size; }
static size_t item_of(const bench *b, size_t record) { return record < b->item_count ? record : 0; }

byte *trial_aligned(size_t size) {
    byte *memory = allocate(size + DATA_ALIGNMENT);
    return memory + -(uintptr_t)memory % DATA_ALIGNMENT;
}

static byte *noise(bench *b, size_t size) {
    byte *made = trial_aligned(size);
    rng_fill(&b->r, made, size);
    return made;
}

static byte *copy_of(const void *bytes, size_t size) {
    return memcpy(trial_aligned(size), bytes, size);
}

static void blend(byte *to, const byte *from, const byte *mask, size_t size) {
    for (size_t i = 0; i < size; i++) to[i] = (byte)((to[i] & ~mask[i]) | (from[i] & mask[i]));
}

static void expect_number(const bench *b, const char *what, uint64_t found, uint64_t expected) {
    if (found != expected)
        trial_fail(b->t, text("%s is %#jx, not %#jx", what, (uintmax_t)found, (uintmax_t)expected));
}

/* `mask` may be NULL. */
static void expect_bits(const bench *b, const char *what, const byte *found, const byte *expected,
                        const byte *mask, size_t size) {
    for (size_t i = 0; i < size; i++)
        if ((found[i] ^ expected[i]) & (mask ? mask[i] : 0xFF))
            expect_number(b, text("byte %zu of %s", i, what), found[i], expected[i]);
}

static void expect_ok(const bench *b, txs_status status) {
    if (status != TXS_OK) trial_fail(b->t, txs_error_message());
}

/* ---- The model ---- */

static void find_masks(bench *b) {
    const witness *w = b->t->witness;
    byte *record = trial_aligned(b->size);
    b->masks = allocate(b->item_count * b->size);
    for (size_t i = b->item_count; i--;) {
        const item *it = &b->items[i];
        byte *mask = row(b, b->masks, i);
        if (it->omitted) continue;
        if (it->meaning != COMPOUND)
            memset(mask + w->spans[i].offset, 0xFF,
                   it->meaning == EXTENDED ? LONG_DOUBLE_BYTES : w->spans[i].size);
        for (size_t bit = 0; it->bit_field && bit < 8 * b->size; bit++) {
            record[bit / 8] = (byte)(1 << bit % 8);
            if (w->read_bit_field(record, i)) mask[bit / 8] |= record[bit / 8];
            record[bit / 8] = 0;
        }
        for (size_t inner = i + 1; inner < it->end; inner = b->items[inner].end)
            blend(mask, row(b, b->masks, inner), row(b, b->masks, inner), b->size);
    }
}

/* Any bits, but that a bool is 0 or 1 and an encoded value fits. */
static byte *draw_records(bench *b) {
    byte *records = noise(b, b->count * b->size);
    for (size_t i = 0; i < b->item_count; i++) {
        const item *it = &b->items[i];
        for (size_t n = 0; n < b->count; n++) {
            byte *value = row(b, records, n) + b->t->witness->spans[i].offset;
            if (it->meaning == BOOLEAN && !it->bit_field) *value &= 1;
            if (it->coding.code)
                number_store(it->coding.value, value, coding_random(&it->coding, &b->r));
        }
    }
    return records;
}

/* The stored bits of records, with each encoded value as its code or as what that stands for. */
static byte *reduce(const bench *b, byte *records, bool to_codes) {
    byte *reduced = trial_aligned(b->count * b->size);
    for (size_t n = 0; n < b->count; n++) {
        blend(row(b, reduced, n), row(b, records, n), b->masks, b->size);
        for (size_t i = 0; i < b->item_count; i++) {
            const coding *c = &b->items[i].coding;
            if (!c->code) continue;
            byte *value = row(b, reduced, n) + b->t->witness->spans[i].offset;
            uint64_t code = 0;
            coding_encode(c, number_load(c->value, value), &code);
            number_store(c->value, value, to_codes ? code : coding_decode(c, code));
        }
    }
    return reduced;
}

static byte *mask_of_codes(const bench *b) {
    byte *mask = copy_of(b->masks, b->size);
    for (size_t i = 0; i < b->item_count; i++) {
        const coding *c = &b->items[i].coding;
        if (c->code)
            memset(mask + b->t->witness->spans[i].offset + c->code->size, 0,
                   c->value->size - c->code->size);
    }
    return mask;
}

/* ---- The tool and the library ---- */

static size_t planned(const bench *b, const char *key) {
    return strtoul(json(b->t->plan, key), NULL, 10);
}

static void check_plan(const bench *b) {
    const byte *mask = mask_of_codes(b);
    char *hex = allocate(2 * b->size + 1);
    size_t packed = 0;
    for (size_t i = 0; i < b->size; i++) {
        sprintf(hex + 2 * i, "%02x", mask[i]);
        packed += mask[i] != 0;
    }
    expect_number(b, "size", planned(b, "size"), b->size);
    expect_number(b, "align", planned(b, "align"), b->t->witness->align);
    if (strcmp(json(b->t->plan, "mask"), hex) != 0)
        trial_fail(b->t, text("the mask is\n%s, not\n%s", json(b->t->plan, "mask"), hex));
    expect_number(b, "packed_size", planned(b, "packed_size"), packed);
    const size_t stored = planned(b, "stored_size");
    expect_number(b, "the size of the texels", b->t->witness->texels_size, stored);
    if (!b->t->type.filters)
        expect_number(b, "stored_size", stored,
                      txs_round_up(packed, b->t->type.gathers && packed > 8 ? 16 : 4));
}

static void check_packed(const bench *b, const txs_store *store) {
    const byte *mask = mask_of_codes(b), *codes = reduce(b, b->sent, true);
    byte *packed = allocate(b->count * b->size), *found = allocate(b->count * b->size);
    uint64_t digest = 0, computed = 0;
    size_t size = 0;
    for (size_t n = 0; n < b->count; n++) {
        const size_t start = size;
        for (size_t i = 0; i < b->size; i++)
            if (mask[i]) packed[size++] = codes[n * b->size + i];
        digest += XXH64(packed + start, size - start, n * 0x9E3779B97F4A7C15U);
    }
    expect_ok(b, txs_store_download(store, found, size, &(txs_transfer){.packed = true}));
    expect_bits(b, "the packed download", found, packed, NULL, size);
    expect_ok(b, txs_store_digest(store, NULL, &computed));
    expect_number(b, "the store's digest", computed, digest);
    expect_ok(b, txs_buffer_digest(b->t->witness->schema, txs_shape_list(b->count), b->sent,
                                   b->count * b->size, NULL, &computed));
    expect_number(b, "the buffer's digest", computed, digest);
}

static void check_download(bench *b, const txs_store *store, size_t member) {
    const size_t size = b->count * b->size;
    const char *path = b->items[member].path;
    byte *found = noise(b, size);
    byte *expected = member || b->t->type.omits ? copy_of(found, size) : allocate(size);
    for (size_t n = 0; n < b->count; n++)
        blend(row(b, expected, n), row(b, b->kept, n), row(b, b->masks, member), b->size);
    expect_ok(b, txs_store_download(store, found, size,
                                    &(txs_transfer){.members = member ? path : NULL}));
    expect_bits(b, text("the download of \"%s\"", path), found, expected, NULL, size);
}

/* ---- The codec ---- */

static void check_accessors_exist(const bench *b) {
    bool *stored = allocate(b->item_count), *shares = allocate(b->item_count);
    for (size_t i = 0; i < b->item_count; i++) {
        const size_t first = trial_accessor(b->t, &b->items[i]);
        const byte *mask = row(b, b->masks, i);
        for (size_t at = 0; at < b->size; at++) {
            stored[first] |= mask[at] && !(b->items[i].bit_field && b->items[i].wide);
            shares[first] |= mask[at] && mask[at] != b->masks[at] && b->items[i].bit_field;
        }
    }
    for (size_t i = 0; i < b->item_count; i++) {
        const item *it = &b->items[i];
        if (trial_accessor(b->t, it) != i) continue;
        expect_number(b, text("whether \"%s\" has a load", it->path),
                      trial_has_accessor(b->t, it, "load"), stored[i]);
        expect_number(b, text("whether \"%s\" has a store", it->path),
                      trial_has_accessor(b->t, it, "store"), stored[i] && !shares[i]);
    }
}

static errand new_errand(bench *b) {
    const size_t stride = 2 * txs_round_up(2 * b->size + 16, DATA_ALIGNMENT);
    return (errand){.data = noise(b, b->count * stride), .count = b->count, .stride = stride};
}

static void perform(const bench *b, txs_store *store, errand work, task_verb verb) {
    task *tasks = allocate(b->count * sizeof *tasks);
    for (size_t n = 0; n < b->count; n++) {
        const item *it = &b->items[item_of(b, n)];
        tasks[n] = (task){.verb = verb, .accessor = trial_accessor(b->t, it)};
        memcpy(tasks[n].k, it->subscripts, sizeof it->subscripts);
    }
    work.tasks = tasks;
    const char *problem = b->t->witness->perform(store, work);
    if (problem) trial_fail(b->t, problem);
    expect_ok(b, txs_store_wait(store, NULL));
}

static void check_packing(bench *b, txs_store *store) {
    const errand work = new_errand(b), clean = new_errand(b);
    for (size_t n = 0; n < b->count; n++) {
        memcpy(work.data + n * work.stride, row(b, b->sent, n), b->size);
        memcpy(clean.data + n * work.stride, row(b, b->kept, n), b->size);
    }
    perform(b, store, work, TASK_PACK);
    perform(b, store, clean, TASK_PACK);
    for (size_t at = work.stride / 2; at < b->count * work.stride; at += work.stride)
        expect_bits(b, "the texels", work.data + at, clean.data + at, NULL,
                    b->t->witness->texels_size);

    for (size_t n = 0; n < b->count; n++) rng_fill(&b->r, work.data + n * work.stride, b->size);
    byte *expected = copy_of(work.data, b->count * work.stride);
    for (size_t n = 0; n < b->count; n++)
        blend(expected + n * work.stride, row(b, b->kept, n), b->masks, b->size);
    perform(b, store, work, TASK_UNPACK);
    expect_bits(b, "what was unpacked", work.data, expected, NULL, b->count * work.stride);
}

/* Puts an item's value where a task has it, and returns which bits of that matter. */
static const byte *take_value(const bench *b, size_t i, const byte *record, byte *value,
                              size_t *size) {
    const span place = b->t->witness->spans[i];
    if (b->items[i].bit_field) {
        const uint64_t number =
            (uint64_t)b->t->witness->read_bit_field(copy_of(record, b->size), i);
        memcpy(value, &number, *size = sizeof number);
        return NULL;
    }
    memcpy(value, record + place.offset, *size = place.size);
    return row(b, b->masks, i) + place.offset;
}

static void check_loads(bench *b, txs_store *store) {
    const errand work = new_errand(b);
    byte *expected = allocate(work.stride);
    perform(b, store, work, TASK_LOAD);
    for (size_t n = 0; n < b->count; n++) {
        const item *it = &b->items[item_of(b, n)];
        if (!trial_calls(b->t, it, "load")) continue;
        size_t size = 0;
        const byte *mask = take_value(b, item_of(b, n), row(b, b->kept, n), expected, &size);
        expect_bits(b, text("the load of \"%s\"", it->path), work.data + n * work.stride, expected,
                    it->meaning == COMPOUND || it->meaning == EXTENDED ? mask : NULL, size);
    }
}

static void check_stores(bench *b, txs_store *store) {
    const errand work = new_errand(b);
    byte *fresh = draw_records(b), *kept = reduce(b, fresh, false);
    byte *found = allocate(b->count * b->size), *certain = allocate(b->size);
    for (size_t n = 0, size = 0; n < b->count; n++)
        take_value(b, item_of(b, n), row(b, fresh, n), work.data + n * work.stride, &size);
    perform(b, store, work, TASK_STORE);
    expect_ok(b, txs_store_download(store, found, b->count * b->size, NULL));
    for (size_t n = 0; n < b->count; n++) {
        const item *it = &b->items[item_of(b, n)];
        const byte *mask = row(b, b->masks, item_of(b, n));
        if (trial_calls(b->t, it, "store"))
            blend(row(b, b->kept, n), row(b, kept, n), mask, b->size);
        /* As in C, a struct in a union need not keep what other members have in its padding. */
        for (size_t at = 0; at < b->size; at++)
            certain[at] = it->in_union && it->meaning == COMPOUND && mask[at] ? mask[at] : 0xFF;
        expect_bits(b, text("the record after the store of \"%s\"", it->path), row(b, found, n),
                    row(b, b->kept, n), certain, b->size);
    }
}

static txs_store *check_library(bench *b, int device) {
    txs_store *store = NULL;
    expect_ok(b, txs_store_create(b->t->witness->schema, txs_shape_list(b->count), device, &store));
    expect_ok(b, txs_store_upload(store, b->sent, b->count * b->size, NULL));
    check_packed(b, store);
    check_download(b, store, 0);
    const size_t member = rng_between(&b->r, 0, b->item_count - 1);
    if (b->items[member].meaning != COMPOUND && !b->items[member].omitted)
        check_download(b, store, member);
    return store;
}

void trial_check(const trial *t) {
    bench b = {.t = t,
               .items = t->type.items,
               .item_count = t->type.count,
               .size = t->witness->size,
               .count = t->type.count + WHOLE_RECORDS,
               .r = {t->seed}};
    find_masks(&b);
    check_plan(&b);
    check_accessors_exist(&b);
    b.sent = draw_records(&b);
    b.kept = reduce(&b, b.sent, false);

    if (runner_on_gpu() && !trial_on_gpu(t)) txs_store_destroy(check_library(&b, runner_device()));
    txs_store *store = check_library(&b, trial_on_gpu(t) ? runner_device() : TXS_DEVICE_HOST);
    if (!t->scalars_only) check_packing(&b, store);
    check_loads(&b, store);
    check_stores(&b, store);
    txs_store_destroy(store);
}
