/* For every test record under both kinds of access, the generated code agrees with the bulk calls,
 * with the compiler's own member accesses and with expected.tsv. */
#include "tests/codec/members.h"
#include "tests/codec/records.h"
#include "tests/codec/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1001, MAX_SIZE = 256 }; /* 7 x 11 x 13 */
enum { LOAD, STORE };                  /* a step's mode is one of these, plus 2 * a member */

/* What the tests need of one codec. */
typedef struct subject {
    const char *record;
    const txs_schema *schema;
    size_t texels_size;
    void (*whole)(txs_store *store, void *records, int mode);
    void (*member)(txs_store *store, void *records, int mode);
    bool (*assign)(void *to, const void *from, int mode);
    void (*packing)(txs_store *store, void *records, int mode);
} subject;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and paths */

/* Takes every other element, so that a store that is too wide shows. */
#define CHOSEN(n)                                                                                  \
    if (which-- == 0)                                                                              \
        for (int k = n > 1 ? (int)(i % 2) : 0; k < n; k += 2)

/* Assigning a number to a bit-field narrows it. */
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

#define ONE(r, name, path) MEMBER(r, name, path, 1, (i))
#define EACH(r, name, path, n, ...) MEMBER(r, name, path, n, (i, __VA_ARGS__))

/* By the compiler. Returns whether there is such a member. */
#define MEMBER(r, name, path, n, index) CHOSEN(n) to[i].path = from[i].path;
#define ALL(r, name, path) CHOSEN(1) memcpy(to[i].path, from[i].path, sizeof to[i].path);
#define BITS(r, name, path) CHOSEN(1) if (mode % 2 == LOAD) to[i].path = from[i].path;
#define DEFINE_ASSIGN(r)                                                                           \
    static bool r##_assign(void *into, const void *out_of, int mode) {                             \
        r##_value *to = (r##_value *)into;                                                         \
        const r##_value *from = (const r##_value *)out_of;                                         \
        int which = 0;                                                                             \
        for (size_t i = 0; i < COUNT; i++) {                                                       \
            which = mode / 2;                                                                      \
            r##_MEMBERS(r)                                                                         \
        }                                                                                          \
        return which < 0;                                                                          \
    }
EACH_RECORD(DEFINE_ASSIGN)
#undef MEMBER
#undef ALL
#undef BITS

/* By the accessors. */
#define CALL(accessor, ...) accessor(view, __VA_ARGS__)
#define MEMBER(r, name, path, n, index)                                                            \
    CHOSEN(n) {                                                                                    \
        if (mode % 2 == LOAD)                                                                      \
            data[i].path = CALL(r##_load_##name, TXS_SPREAD index);                                \
        else                                                                                       \
            CALL(r##_store_##name, TXS_SPREAD index, data[i].path);                                \
    }
#define ALL(r, name, path)                                                                         \
    CHOSEN(1) {                                                                                    \
        r##_value_##name *array = (r##_value_##name *)(void *)data[i].path;                        \
        if (mode % 2 == LOAD)                                                                      \
            *array = r##_load_##name(view, i);                                                     \
        else                                                                                       \
            r##_store_##name(view, i, *array);                                                     \
    }
#define BITS(r, name, path) CHOSEN(1) if (mode % 2 == LOAD) data[i].path = r##_load_##name(view, i);

#define DEFINE_WHOLE(r, shape, ...)                                                                \
    STEP(r##_whole_##shape, r##_##shape, r##_value) {                                              \
        if (mode == LOAD)                                                                          \
            data[at.i] = r##_load(r##_const(view), __VA_ARGS__);                                   \
        else                                                                                       \
            r##_store(view, __VA_ARGS__, data[at.i]);                                              \
    }

#define RUN(r, step, shape)                                                                        \
    do {                                                                                           \
        TAKE(r##_##shape, view, store);                                                            \
        step(store, view, (r##_value *)records, mode);                                             \
    } while (0)

#define DEFINE_STEPS(r, members)                                                                   \
    DEFINE_WHOLE(r, list, at.i)                                                                    \
    DEFINE_WHOLE(r, grid2d, at.x, at.y)                                                            \
    DEFINE_WHOLE(r, grid3d, at.x, at.y, at.z)                                                      \
    static void r##_whole(txs_store *store, void *records, int mode) {                             \
        const int rank = txs_store_describe(store).shape.rank;                                     \
        if (rank == 1) RUN(r, r##_whole_list, list);                                               \
        if (rank == 2) RUN(r, r##_whole_grid2d, grid2d);                                           \
        if (rank == 3) RUN(r, r##_whole_grid3d, grid3d);                                           \
    }                                                                                              \
    STEP(r##_one_member, r##_list, r##_value) {                                                    \
        const size_t i = at.i;                                                                     \
        int which = mode / 2;                                                                      \
        members(r)                                                                                 \
    }                                                                                              \
    static void r##_member(txs_store *store, void *records, int mode) {                            \
        RUN(r, r##_one_member, list);                                                              \
    }                                                                                              \
    /* The buffer holds records, room to unpack them, and then room for their texels. */           \
    STEP(r##_pack_and_unpack, r##_list, r##_value) {                                               \
        r##_texels *texels = (r##_texels *)(void *)(data + 2 * view.count) + at.i;                 \
        r##_pack((const r##_record *)(void *)&data[at.i], texels);                                 \
        r##_unpack(texels, (r##_record *)(void *)&data[view.count + at.i]);                        \
    }                                                                                              \
    static void r##_packing(txs_store *store, void *records, int mode) {                           \
        RUN(r, r##_pack_and_unpack, list);                                                         \
    }

#define DEFINE_BOTH(r) DEFINE_STEPS(r, r##_MEMBERS) DEFINE_STEPS(r##_gather, r##_MEMBERS)
EACH_RECORD(DEFINE_BOTH)

#define SUBJECT(record, r)                                                                         \
    {#record, &r##_schema, sizeof(r##_texels), r##_whole, r##_member, record##_assign, r##_packing},
#define BOTH_SUBJECTS(r) SUBJECT(r, r) SUBJECT(r, r##_gather)
static const subject subjects[] = {EACH_RECORD(BOTH_SUBJECTS)};
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct expectation {
    size_t size;
    uint64_t digest;
    unsigned char mask[MAX_SIZE];
} expectation;

static expectation expect(const subject *s) {
    char line[4096], name[64];
    const char *folder = getenv("srcdir");
    snprintf(line, sizeof line, "%s/tests/records/expected.tsv", folder ? folder : ".");
    snprintf(name, sizeof name, "%s.h\t", s->record);
    FILE *table = fopen(line, "r");
    ck_assert_msg(table != NULL, "cannot open %s", line);
    while (fgets(line, sizeof line, table) && strncmp(line, name, strlen(name)) != 0) continue;
    fclose(table);
    ck_assert_int_eq(strncmp(line, name, strlen(name)), 0);

    char *column = line + strlen(name);
    expectation e = {strtoul(column, &column, 10), 0, {0}};
    ck_assert_uint_eq(s->schema->size, e.size);
    ck_assert_uint_eq(s->schema->align, strtoul(column, &column, 10));
    column = strchr(column + 1, '\t');
    e.digest = strtoull(column, &column, 16);
    for (size_t i = 0; i < e.size; i++) {
        const char digits[3] = {column[1 + 2 * i], column[2 + 2 * i], 0};
        e.mask[i] = (unsigned char)strtoul(digits, NULL, 16);
    }
    return e;
}

/* The records whose digest the table lists. */
static void fill_as_listed(unsigned char *bytes, size_t size) {
    for (uint64_t k = 0; k < COUNT * size; k++) bytes[k] = (unsigned char)(k * 2654435761U >> 13);
}

/* Random records whose bool and enum hold values that may be read. */
static void fill_at_random(const subject *s, void *records, rng *r) {
    rng_fill(r, records, COUNT * s->schema->size);
    for (size_t i = 0; i < COUNT && strcmp(s->record, "wall_flags") == 0; i++) {
        ((wall_flags_t *)records)[i].wet = rng_one_in(r, 2);
        ((wall_flags_t *)records)[i].kind = (enum wall_kind)rng_between(r, 0, WALL_INFLOW);
    }
}

static void assert_same_members(const subject *s, const expectation *e, const void *found,
                                const void *wanted, int mode) {
    const unsigned char *a = (const unsigned char *)found, *b = (const unsigned char *)wanted;
    for (size_t k = 0; k < COUNT * e->size; k++)
        if ((a[k] ^ b[k]) & e->mask[k % e->size])
            ck_abort_msg("%s, %s of member %d: byte %zu of record %zu is %02x, not %02x", s->record,
                         mode % 2 == LOAD ? "load" : "store", mode / 2, k % e->size, k / e->size,
                         a[k], b[k]);
}

START_TEST(whole_records_in_every_shape) {
    const subject *s = &subjects[_i];
    const expectation e = expect(s);
    const txs_shape shapes[] = {txs_shape_list(COUNT), txs_shape_2d(77, 13),
                                txs_shape_3d(7, 11, 13)};
    SHARED(unsigned char, sent, COUNT *e.size);
    fill_as_listed(sent, e.size);
    for (size_t i = 0; i < 3; i++) {
        txs_store *store = store_new(s->schema, shapes[i], NULL);
        s->whole(store, sent, STORE);
        ck_assert_uint_eq(store_digest(store), e.digest);
        assert_same_members(s, &e, store_contents(store), sent, STORE);

        void *loaded = shared_new(COUNT * e.size);
        s->whole(store_new(s->schema, shapes[i], sent), loaded, LOAD);
        assert_same_members(s, &e, loaded, sent, LOAD);
    }
}
END_TEST

START_TEST(each_member_and_nothing_else) {
    const subject *s = &subjects[_i];
    const expectation e = expect(s);
    const size_t size = COUNT * e.size;
    void *stored = shared_new(size), *held = shared_new(size), *wanted = shared_new(size);
    txs_store *store = store_new(s->schema, txs_shape_list(COUNT), NULL);
    rng r = {3};
    for (int member = 0;; member++) {
        for (int mode = 2 * member + LOAD; mode <= 2 * member + STORE; mode++) {
            const bool load = mode % 2 == LOAD;
            fill_at_random(s, stored, &r);
            fill_at_random(s, held, &r);
            memcpy(wanted, load ? held : stored, size);
            if (!s->assign(wanted, load ? stored : held, mode)) {
                ck_assert_int_gt(member, 0);
                return;
            }
            ASSERT_OK(txs_store_upload(store, stored, size, NULL));
            s->member(store, held, mode);
            if (!load) ASSERT_OK(txs_store_download(store, held, size, NULL));
            assert_same_members(s, &e, held, wanted, mode);
        }
    }
}
END_TEST

static size_t count_ones(const unsigned char *bytes, size_t size) {
    size_t ones = 0;
    while (size--) ones += (size_t)__builtin_popcount(*bytes++);
    return ones;
}

START_TEST(packing_moves_the_members_bits_and_no_others) {
    const subject *s = &subjects[_i];
    const expectation e = expect(s);
    /* An even count keeps the texels aligned behind records of any size. */
    const size_t count = COUNT - 1, size = count * e.size;
    txs_store *store = store_new(s->schema, txs_shape_list(count), NULL);
    ck_assert_uint_eq(s->texels_size, txs_store_describe(store).stored_size);

    SHARED(unsigned char, before, 2 * size + count * s->texels_size);
    SHARED(unsigned char, after, 2 * size + count * s->texels_size);
    rng r = {5};
    rng_fill(&r, before, 2 * size + count * s->texels_size);
    memset(before, 0xFF, e.size);
    memcpy(after, before, 2 * size + count * s->texels_size);
    s->packing(store, after, 0);

    ck_assert_uint_eq(count_ones(after + 2 * size, s->texels_size), count_ones(e.mask, e.size));
    for (size_t k = 0; k < size; k++) {
        const unsigned mask = e.mask[k % e.size];
        if (after[size + k] != ((before[k] & mask) | (before[size + k] & ~mask)))
            ck_abort_msg("%s: byte %zu of record %zu", s->record, k % e.size, k / e.size);
    }
}
END_TEST

void add_agreement_tests(TCase *tests) {
    const int count = sizeof subjects / sizeof *subjects;
    tcase_add_loop_test(tests, whole_records_in_every_shape, 0, count);
    tcase_add_loop_test(tests, each_member_and_nothing_else, 0, count);
    tcase_add_loop_test(tests, packing_moves_the_members_bits_and_no_others, 0, count);
}
