/* Random records, shapes, parts and buffers, checked against a plain array.
 *
 * TEXELSTORE_TEST_CASES sets how many cases run, and TEXELSTORE_TEST_SEED the first one's seed. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "codecs/numbers.h"
#include "tests/model.h"
#include "tests/store/suite.h"

enum { BATCHES = 25, STEPS = 4, USER_THREADS = 4, MOST_MANAGED = 1 << 20 };

/* Favours the edges of warps, blocks and tiles. */
static size_t random_extent(rng *r, size_t most) {
    if (rng_one_in(r, 8)) return 1;
    if (rng_one_in(r, 2)) return rng_between(r, 1, most);
    const size_t power = (size_t)1 << rng_between(r, 1, txs_log2_up(most) + 1);
    return txs_min(most, power + rng_between(r, 0, 2) - 1);
}

static txs_shape random_shape(rng *r, size_t record_size) {
    const size_t bytes = rng_one_in(r, 12) ? 2 << 20 : rng_one_in(r, 3) ? 8 << 10 : 256 << 10;
    size_t room = txs_min(txs_max(bytes / record_size, 70), bytes / 16);
    const size_t rank = rng_between(r, 1, 3);
    const size_t layers = rng_one_in(r, 3) ? rng_between(r, 2, record_size > 1024 ? 2 : 5) : 1;
    const size_t most[3][3] = {{SIZE_MAX}, {3000, 600}, {300, 100, 70}};
    size_t extent[] = {1, 1, 1};
    room /= layers;
    for (size_t n = 0, first = rng_between(r, 0, 2); n < rank; n++) {
        const size_t axis = (first + n) % rank;
        /* Usually leave room for the other axes. */
        const size_t fair = (size_t)2 << txs_log2_up(room) / (rank - n);
        const size_t share = rng_one_in(r, 4) ? room : txs_min(room, fair);
        extent[axis] = random_extent(r, txs_min(share, most[rank - 1][axis]));
        room /= extent[axis];
    }
    if (rank == 1 && rng_one_in(r, 30)) extent[0] = 0;
    return (txs_shape){(int)rank, extent[0], extent[1], extent[2], layers};
}

static void random_interval(rng *r, size_t all, size_t *origin, size_t *extent) {
    *extent = rng_one_in(r, 4) ? all : random_extent(r, all);
    *origin = rng_one_in(r, 4) ? all - *extent : rng_between(r, 0, all - *extent);
}

static void random_part(rng *r, txs_shape shape, trip *how) {
    const size_t all[] = {shape.width, shape.height, shape.depth, shape.layers};
    const size_t count = all[0] * all[1] * all[2] * all[3];
    static const part_kind parts[] = {PART_WHOLE, PART_LAYER, PART_RANGE,
                                      PART_RANGE, PART_BOX,   PART_BOX};
    how->part = count ? RNG_PICK(r, parts) : PART_WHOLE;
    if (how->part == PART_LAYER) how->origin[3] = rng_between(r, 0, shape.layers - 1);
    if (how->part == PART_RANGE) random_interval(r, count, how->origin, how->extent);
    if (how->part == PART_RANGE && rng_one_in(r, 30)) how->extent[0] = 0;
    for (int axis = 0; how->part == PART_BOX && axis < 4; axis++)
        random_interval(r, all[axis], &how->origin[axis], &how->extent[axis]);
}

/* Returns the size of what the buffer holds of each record. */
static size_t random_members(rng *r, const txs_schema *schema, txs_transfer *x, char *paths) {
    if (!rng_one_in(r, 3)) return schema->size;
    const bool has_arrays = schema_random_path(schema, r, paths);
    if (has_arrays && rng_one_in(r, 2)) {
        model_mask mask;
        x->array_of = paths;
        return model_choose(schema, paths, mask).size;
    }
    if (!*paths) return schema->size;
    x->members = paths;
    for (size_t more = rng_between(r, 0, 2); more--;) {
        char *end = paths + strlen(paths);
        schema_random_path(schema, r, end + 1);
        if (end[1]) *end = ',';
    }
    return schema->size;
}

/* Returns a bound on the buffer's size. */
static size_t random_pitches(rng *r, txs_shape shape, size_t size, trip *how) {
    static const size_t units[] = {1, 4, 16};
    txs_transfer *x = &how->transfer;
    size_t *const pitches[] = {&x->stride, &x->row_pitch, &x->slice_pitch, &x->layer_pitch};
    const size_t unit = RNG_PICK(r, units);
    const bool tight = rng_one_in(r, 2);
    size_t extent[4];
    trip_extent(how, shape, extent);
    for (int axis = 0; axis < 4; axis++) {
        const bool exists = axis < shape.rank || (axis == 3 && shape.layers > 1);
        if (!tight && exists && (axis == 0 || how->part != PART_RANGE) && rng_one_in(r, 2))
            *pitches[axis] = size =
                txs_round_up(size, unit) + unit * rng_between(r, 0, axis ? 9 : 3);
        size *= extent[axis];
    }
    how->shift = rng_one_in(r, 2) ? 0 : unit * rng_between(r, 1, 15);
    return size;
}

typedef struct random_trip {
    trip how;
    char paths[3 * TXS_MAX_PATH];
} random_trip;

static const trip *next_trip(twin *t, random_trip *next, bool whole) {
    static const memory_kind kinds[] = {MEMORY_PAGEABLE,   MEMORY_PAGEABLE, MEMORY_DEVICE,
                                        MEMORY_DEVICE,     MEMORY_DEVICE,   MEMORY_PINNED,
                                        MEMORY_REGISTERED, MEMORY_MANAGED};
    rng *r = &t->random;
    trip *how = &next->how;
    *how = (trip){0};
    if (!whole) random_part(r, t->shape, how);
    const size_t size =
        whole ? t->schema->size : random_members(r, t->schema, &how->transfer, next->paths);
    const size_t bytes = random_pitches(r, t->shape, size, how);
    /* Drawn on the host too, so that a seed gives the same case there. */
    how->memory = RNG_PICK(r, kinds);
    if (how->memory == MEMORY_MANAGED && bytes > MOST_MANAGED) how->memory = MEMORY_DEVICE;
    if (!runner_on_gpu()) how->memory = MEMORY_PAGEABLE;
    if (rng_one_in(r, 2)) how->transfer.stream = memory_stream(t->pool);
    how->transfer.async = rng_one_in(r, 3);
    return how;
}

typedef struct batch {
    uint64_t seed, end, step;
    bool encoded;
    memory_pool *pool;
    twin last;
} batch;

static bool run_case(batch *b) {
    made_schema made;
    random_trip next;
    twin *t = &b->last;
    *t = (twin){.pool = b->pool, .random = {b->seed}};
    t->schema = (b->encoded ? schema_random_encoded : schema_random)(&made, &t->random);
    /* The model is slow to encode, so those stores have fewer records. */
    t->shape = random_shape(&t->random, t->schema->size * (b->encoded ? 4 : 1));
    t->device = rng_one_in(&t->random, 8) ? TXS_DEVICE_HOST : runner_device();
    twin_open(t);
    twin_download(t, next_trip(t, &next, true));
    twin_round_trip(t, next_trip(t, &next, true));
    for (int step = 0; step < STEPS; step++) {
        if (rng_one_in(&t->random, 3))
            twin_fill(t, next_trip(t, &next, false));
        else
            twin_upload(t, next_trip(t, &next, false));
        twin_download(t, &(trip){0});
        twin_download(t, next_trip(t, &next, false));
        twin_validate(t, next_trip(t, &next, false));
    }
    return twin_close(t);
}

static void *run_batch(void *argument) {
    batch *b = argument;
    while (b->seed < b->end && run_case(b)) b->seed += b->step;
    return NULL;
}

static void assert_passed(const batch *b) {
    ck_assert_msg(b->seed >= b->end, "TEXELSTORE_TEST_SEED=%" PRIu64 " %s", b->seed,
                  b->last.failure);
}

static batch share_of(uint64_t first, uint64_t cases, int index, int shares, memory_pool *pool) {
    return (batch){.seed = first + (uint64_t)index,
                   .end = first + cases,
                   .step = (uint64_t)shares,
                   .pool = pool};
}

static uint64_t first_seed(void) { return runner_setting("TEXELSTORE_TEST_SEED", 1); }

static uint64_t case_count(void) {
    return runner_setting("TEXELSTORE_TEST_CASES", runner_on_gpu() ? 600 : 500);
}

START_TEST(random_transfers_match_the_model) {
    batch b = share_of(first_seed(), case_count(), _i, BATCHES, &suite_pool);
    run_batch(&b);
    assert_passed(&b);
}
END_TEST

START_TEST(random_encoded_transfers_match_the_model) {
    batch b = share_of(first_seed(), case_count(), _i, BATCHES, &suite_pool);
    b.encoded = true;
    run_batch(&b);
    assert_passed(&b);
}
END_TEST

static void run_threads(void *(*work)(void *), void *arguments, size_t argument_size) {
    pthread_t threads[USER_THREADS];
    for (size_t i = 0; i < USER_THREADS; i++)
        ck_assert_int_eq(
            pthread_create(&threads[i], NULL, work, (char *)arguments + i * argument_size), 0);
    for (size_t i = 0; i < USER_THREADS; i++) pthread_join(threads[i], NULL);
}

START_TEST(threads_use_their_own_stores_at_once) {
    memory_pool pools[USER_THREADS] = {0};
    batch batches[USER_THREADS];
    for (int i = 0; i < USER_THREADS; i++)
        batches[i] =
            share_of(first_seed() + case_count(), case_count() / 10, i, USER_THREADS, &pools[i]);
    batches[0].encoded = batches[1].encoded = true;
    run_threads(run_batch, batches, sizeof *batches);
    for (int i = 0; i < USER_THREADS; i++) memory_release(&pools[i]);
    for (int i = 0; i < USER_THREADS; i++) assert_passed(&batches[i]);
}
END_TEST

typedef struct tenant {
    twin t;
    memory_pool pool;
    trip how;
} tenant;

static void *use_range(void *argument) {
    tenant *me = argument;
    me->how.transfer.stream = memory_stream(&me->pool);
    for (int round = 0; round < 3; round++) {
        me->how.memory = (memory_kind)(round % memory_kinds());
        twin_upload(&me->t, &me->how);
        twin_validate(&me->t, &me->how);
        twin_download(&me->t, &me->how);
    }
    return NULL;
}

START_TEST(threads_share_a_store_by_ranges) {
    const size_t each = 50001;
    twin whole = suite_twin(&body_schema, txs_shape_list(USER_THREADS * each));
    tenant tenants[USER_THREADS];
    for (size_t i = 0; i < USER_THREADS; i++) {
        tenants[i] = (tenant){.t = whole,
                              .how = {.part = PART_RANGE, .origin = {i * each}, .extent = {each}}};
        tenants[i].t.pool = &tenants[i].pool;
        tenants[i].t.random.state = i;
    }
    run_threads(use_range, tenants, sizeof *tenants);
    twin_download(&whole, &(trip){0});
    for (size_t i = 0; i < USER_THREADS; i++) {
        memory_release(&tenants[i].pool);
        if (*tenants[i].t.failure)
            memcpy(whole.failure, tenants[i].t.failure, sizeof whole.failure);
    }
    ASSERT_TWIN_CLOSES(&whole);
}
END_TEST

/* XXH64 takes 32 bytes at a time, then 8, 4 and 1, and the GPU has an implementation of its own. */
START_TEST(digests_agree_with_xxhash_at_every_length) {
    made_schema made;
    const trip how = {.memory = suite_near_memory()};
    for (size_t size = 1; size <= 200; size++)
        suite_round_trip(schema_array(&made, TXS_UINT, 1, size), txs_shape_list(67), how);
}
END_TEST

void add_property_tests(Suite *suite) {
    TCase *tests = suite_case(suite, "property", false);
    tcase_add_test(tests, digests_agree_with_xxhash_at_every_length);
    tcase_add_loop_test(tests, random_transfers_match_the_model, 0, BATCHES);
    tests = suite_case(suite, "encoded property", false);
    tcase_add_loop_test(tests, random_encoded_transfers_match_the_model, 0, BATCHES);
    tests = suite_case(suite, "threads", false);
    tcase_add_test(tests, threads_use_their_own_stores_at_once);
    tcase_add_test(tests, threads_share_a_store_by_ranges);
}
