/* The engine's side of checkpoints across ranks, with threads for ranks. */
#include "codecs/error.h"
#include "src/hdf5/team.h"
#include "tests/hdf5/suite.h"

#include <pthread.h>
#include <stdio.h>

enum { MOST_RANKS = 4 };

typedef struct rank {
    txs_team team;
    txs_store *store;
    txs_share share;
    txs_status status;
    char message[TXS_MESSAGE_SIZE];
    void *posted;
} rank;

static rank ranks[MOST_RANKS];
static pthread_barrier_t barrier;

static void post(void *context, void *data) {
    ((rank *)context)->posted = data;
    pthread_barrier_wait(&barrier);
}

static txs_status broadcast(void *context, void *data, size_t size) {
    post(context, data);
    if (context != ranks) memcpy(data, ranks->posted, size);
    pthread_barrier_wait(&barrier);
    return TXS_OK;
}

static txs_status sum(void *context, uint64_t *values, size_t count) {
    post(context, values);
    for (int r = 1; r < ranks->team.size && context == ranks; r++)
        for (size_t i = 0; i < count; i++) values[i] += ((uint64_t *)ranks[r].posted)[i];
    pthread_barrier_wait(&barrier);
    return broadcast(context, values, count * sizeof *values);
}

static txs_status agree(void *context, txs_status status) {
    rank *self = context;
    self->status = status;
    snprintf(self->message, sizeof self->message, "%s", txs_error_message());
    pthread_barrier_wait(&barrier);
    for (int r = self->team.size; r--;)
        if (ranks[r].status != TXS_OK) status = TXS_FAIL(ranks[r].status, "%s", ranks[r].message);
    pthread_barrier_wait(&barrier);
    return status;
}

static void *save_as(void *context) {
    rank *r = context;
    r->status =
        txs_team_save(&r->team, FILE_NAME, &(txs_named_store){"s", r->store}, &r->share, 1, NULL);
    return NULL;
}

static void *start_as(void *context) {
    rank *r = context;
    txs_saving *saving = NULL;
    const txs_status status = txs_team_start(&r->team, FILE_NAME, &(txs_named_store){"s", r->store},
                                             &r->share, 1, NULL, &saving);
    r->status = status == TXS_OK ? txs_checkpoint_finish(saving) : status;
    return NULL;
}

static void *load_as(void *context) {
    rank *r = context;
    const txs_shape shape = txs_store_describe(r->store).shape;
    txs_checkpoint *checkpoint = NULL;
    txs_store_destroy(r->store);
    r->store = NULL;
    txs_status status = txs_team_open(&r->team, FILE_NAME, &checkpoint);
    if (status == TXS_OK)
        status = txs_team_load(&r->team, checkpoint, "s", NULL, shape, &r->share, runner_device(),
                               NULL, &r->store);
    txs_checkpoint_close(checkpoint);
    r->status = status;
    return NULL;
}

/* Returns the status, which every rank must share, and leaves the last message in ranks[0]. */
static txs_status run_ranks(int size, void *(*work)(void *)) {
    pthread_t threads[MOST_RANKS];
    pthread_barrier_init(&barrier, NULL, (unsigned)size);
    for (int r = 0; r < size; r++)
        ranks[r].team = (txs_team){r, size, &ranks[r], broadcast, sum, agree};
    for (int r = 0; r < size; r++) ck_assert(!pthread_create(&threads[r], NULL, work, &ranks[r]));
    for (int r = 0; r < size; r++) pthread_join(threads[r], NULL);
    pthread_barrier_destroy(&barrier);
    for (int r = 0; r < size; r++) ck_assert_int_eq(ranks[r].status, ranks->status);
    return ranks->status;
}

static void dismiss(void) {
    for (int r = 0; r < MOST_RANKS; r++) txs_store_destroy(ranks[r].store);
    memset(ranks, 0, sizeof ranks);
}

/* Cuts the whole at random along one axis, and gives each rank random records and a halo. */
static void split_whole(txs_shape whole, int size, rng *random) {
    const size_t axis = rng_between(random, 0, (size_t)whole.rank - 1), halo = rng_next(random) % 2;
    size_t low = 0;
    dismiss();
    for (int r = 0; r < size; r++) {
        txs_shape box = whole, shape = whole;
        size_t *extents[] = {&box.width, &box.height, &box.depth}, at[3] = {0};
        size_t *outer[] = {&shape.width, &shape.height, &shape.depth};
        const size_t rest = *extents[axis] - low;
        *extents[axis] = r == size - 1 ? rest : rng_between(random, 0, rest);
        for (int a = 0; a < whole.rank && a < 3; a++) {
            at[a] = halo || (whole.rank > 1 && !*extents[a]);
            *outer[a] = *extents[a] + 2 * at[a];
            ranks[r].share.origin[a] = -(int64_t)at[a];
        }
        ranks[r].share.origin[axis] += (int64_t)low;
        ranks[r].share.whole = whole;
        ranks[r].share.part = txs_part_box(at[0], at[1], at[2], 0, box);
        txs_schema schema = body_schema;
        schema.access = r % 2 ? TXS_GATHER : TXS_SWEEP;
        ranks[r].store = random_store(&schema, shape, rng_next(random));
        low += *extents[axis];
    }
}

static uint64_t shared_digest(int size) {
    uint64_t total = 0;
    for (const rank *r = ranks; r < ranks + size; r++) {
        txs_transfer transfer = {.part = r->share.part, .whole = r->share.whole};
        memcpy(transfer.origin, r->share.origin, sizeof transfer.origin);
        uint64_t digest = 0;
        const size_t *n = transfer.part.extent;
        if (n[0] && n[1] && n[2]) ASSERT_OK(txs_store_digest(r->store, &transfer, &digest));
        total += digest;
    }
    return total;
}

START_TEST(any_split_saves_and_any_other_loads) {
    rng random = {runner_setting("TEXELSTORE_TEST_SEED", 7)};
    for (int i = 0; i < 40; i++) {
        const txs_shape whole = i ? random_shape(&random, 24) : txs_shape_3d(90, 50, 40);
        const int saving = 1 + (i + 2) % MOST_RANKS, loading = 1 + i / 3 % MOST_RANKS;
        split_whole(whole, saving, &random);
        const uint64_t digest = shared_digest(saving);
        ck_assert_msg(!run_ranks(saving, i % 3 ? save_as : start_as), "%s", ranks->message);
        assert_file_holds(digest);
        split_whole(whole, loading, &random);
        ck_assert_msg(!run_ranks(loading, load_as), "%s", ranks->message);
        ck_assert_uint_eq(shared_digest(loading), digest);
    }
    dismiss();
}
END_TEST

static void halve_list(const txs_schema *second, int64_t second_origin) {
    dismiss();
    for (int r = 0; r < 2; r++) {
        ranks[r].store = random_store(r ? second : &point_schema, txs_shape_list(5), 1);
        ranks[r].share = (txs_share){.whole = txs_shape_list(10), .origin = {r * second_origin}};
    }
}

START_TEST(a_fault_of_one_rank_fails_them_all) {
    const uint64_t before = save_points(10, 1);
    void *(*const ways[])(void *) = {save_as, start_as};
    for (size_t i = 0; i < LENGTH(ways); i++) {
        halve_list(&body_schema, 5);
        ck_assert_int_eq(run_ranks(2, ways[i]), TXS_ERROR_ARGUMENT);
        halve_list(&point_schema, 4); /* as many records, with one twice and one never */
        ck_assert_int_eq(run_ranks(2, ways[i]), TXS_ERROR_ARGUMENT);
        halve_list(&point_schema, 6);
        ck_assert_int_eq(run_ranks(2, ways[i]), TXS_ERROR_ARGUMENT);
    }
    assert_file_holds(before);
    halve_list(&point_schema, 4);
    ck_assert_int_eq(run_ranks(2, load_as), TXS_ERROR_ARGUMENT);
    flip_bit(FILE_NAME, records_offset(FILE_NAME, "s") + 9 * sizeof(point), 0);
    halve_list(&point_schema, 5);
    ck_assert_int_eq(run_ranks(2, load_as), TXS_ERROR_MISMATCH);
    ck_assert(!ranks[0].store && !ranks[1].store);
}
END_TEST

void add_team_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "teams");
    tcase_set_tags(tests, "long");
    tcase_add_test(tests, any_split_saves_and_any_other_loads);
    tcase_add_test(tests, a_fault_of_one_rank_fails_them_all);
}
