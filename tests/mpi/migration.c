#include "tests/mpi/faults.h"
#include "tests/mpi/network.h"
#include "tests/mpi/suite.h"
#include "tests/mpi/world.h"

#include <stdlib.h>

typedef struct move {
    kind kind;
    lists lists;
    txs_store *store;
    int *destinations, *mine; /* of the whole, and from this rank's first record */
    size_t count;
} move;

static void choose_destinations(move *m, rng *r) {
    const size_t pattern = rng_between(r, 0, 4), last = (size_t)world_size - 1;
    const size_t sink = rng_between(r, 0, last);
    m->destinations = memory_zeroed(m->lists.total * sizeof *m->destinations);
    for (size_t rank = 0; rank <= last; rank++)
        for (size_t i = m->lists.first[rank]; i < m->lists.first[rank + 1]; i++) {
            const size_t any = rng_between(r, 0, last), few = rng_one_in(r, 20) ? any : rank;
            m->destinations[i] = (int)(size_t[]){any, any, few, sink, last - rank}[pattern];
        }
    m->mine = m->destinations + m->lists.first[world_rank];
    m->count = txs_store_describe(m->store).shape.width;
}

static void assert_moved(const move *m) {
    const size_t first = m->lists.first[world_rank];
    size_t *indices = memory_zeroed(m->lists.total * sizeof *indices), count = 0;
    for (int own = 1; own >= 0; own--)
        for (size_t i = 0; i < m->lists.total; i++)
            if (m->destinations[i] == world_rank && (i >= first && i < first + m->count) == own)
                indices[count++] = i;
    assert_list(m->store, &m->lists, indices, count);
    free(indices);
}

static void assert_unmoved(const move *m) {
    assert_slice(m->store, &m->lists, m->lists.first[world_rank], m->count);
}

static void free_move(move *m) {
    txs_store_destroy(m->store);
    free(m->lists.whole);
    free(m->destinations);
    m->lists.whole = NULL;
    m->destinations = NULL;
}

static void random_migration(rng *r, size_t longest) {
    static move m;
    kind_random(&m.kind, r);
    m.store = lists_random(&m.lists, &m.kind, r, longest);
    choose_destinations(&m, r);
    const size_t capacity = m.count + rng_between(r, 0, 50);
    ASSERT_OK(txs_store_reserve(m.store, capacity, NULL));
    const memory_kind where = (memory_kind)rng_between(r, 0, (size_t)memory_kinds() - 1);
    const void *destinations = memory_load(&world_pool, where, m.mine, m.count * sizeof *m.mine);
    ASSERT_OK(txs_mpi_migrate(MPI_COMM_WORLD, m.store, destinations, m.count,
                              memory_stream(&world_pool)));
    assert_moved(&m);
    ck_assert_uint_ge(txs_store_describe(m.store).capacity, capacity);

    uint64_t digest = 0;
    const txs_transfer order_free = {.order_free = true};
    ASSERT_OK(txs_mpi_digest(MPI_COMM_WORLD, m.store, NULL, &order_free, &digest));
    ck_assert_uint_eq(
        digest, kind_digest(&m.kind, NULL, m.lists.whole, 0, m.lists.layers * m.lists.total, true));
    free_move(&m);
}

START_TEST(records_reach_their_ranks_in_order) {
    rng r = {11};
    for (int i = 0; i < world_cases(60); i++) random_migration(&r, i % 20 ? 70 : 9000);
}

START_TEST(migration_messages_are_split_and_go_from_the_device) {
    rng r = {12};
    network_open(601);
    for (int i = 0; i < 6; i++) random_migration(&r, 70);
    network_close();
}

/* Every rank has some bodies in several layers, and sends a half of them on. */
static void bodies(move *m) {
    kind_of(&m->kind, &body_schema);
    for (rng r = {13};; free_move(m)) {
        m->store = lists_random(&m->lists, &m->kind, &r, 40);
        choose_destinations(m, &r);
        bool suits = m->lists.layers > 1;
        for (int rank = 0; rank < world_size; rank++)
            suits &= m->lists.first[rank + 1] - m->lists.first[rank] > 5;
        if (suits) break;
    }
    for (int rank = 0; rank < world_size; rank++)
        for (size_t i = m->lists.first[rank]; i < m->lists.first[rank + 1]; i++)
            m->destinations[i] = (rank + (int)(i % 2)) % world_size;
}

START_TEST(a_bad_destination_is_named_and_nothing_moves) {
    static move m;
    bodies(&m);
    const int bad[] = {world_size, -1};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        if (is_last_rank()) m.mine[4] = bad[i];
        ASSERT_LAST_FAILS(txs_mpi_migrate(MPI_COMM_WORLD, m.store, m.mine, m.count, NULL),
                          TXS_ERROR_INDEX, i ? "record 4 is bound for rank -1" : "record 4 is");
        assert_unmoved(&m);
    }
    free_move(&m);
}

START_TEST(an_evicted_list_migrates_and_is_restored) {
    static move m;
    bodies(&m);
    const int device = txs_store_describe(m.store).device;
    ASSERT_OK(txs_store_evict(m.store, NULL));
    ASSERT_OK(txs_mpi_migrate(MPI_COMM_WORLD, m.store, m.mine, m.count, NULL));
    ASSERT_OK(txs_store_restore(m.store, NULL));
    ck_assert_int_eq(txs_store_describe(m.store).device, device);
    assert_moved(&m);
    free_move(&m);
}

static move tried;
static const int *tried_destinations;

static void ready_trial(void) {
    bodies(&tried);
    tried_destinations =
        (const void *)memory_load(&world_pool, runner_on_gpu() ? MEMORY_DEVICE : MEMORY_PAGEABLE,
                                  tried.mine, tried.count * sizeof *tried.mine);
}

static txs_status try_migration(void) {
    return txs_mpi_migrate(MPI_COMM_WORLD, tried.store, tried_destinations, tried.count, NULL);
}

static void check_tried(txs_status status, bool renamed) {
    (void)renamed;
    (status == TXS_OK ? assert_moved : assert_unmoved)(&tried);
    if (status != TXS_OK) return;
    free_move(&tried);
    ready_trial();
}

START_TEST(one_rank_fails_at_each_step_of_a_migration) {
    faults_choose(_i);
    ready_trial();
    faults_try(&(trial){try_migration, check_tried, NULL, USES_NO_FILES});
    free_move(&tried);
}

/* This takes about 9 GB, so it runs only with TEXELSTORE_MPI_LARGE=1. */
START_TEST(more_than_2_to_the_31_bytes_go_to_one_rank) {
    enum { WORDS = 32, COUNT = (1U << 31) / (WORDS * 8) + 1001, BATCH = 1 << 16 };
    static made_schema made;
    static uint64_t batch[BATCH][WORDS];
    static model_mask all;
    memset(all, 0xFF, sizeof *batch);
    const size_t count = world_rank ? 0 : COUNT;
    txs_store *store = NULL;
    ASSERT_OK(txs_store_create(schema_array(&made, TXS_UINT, 8, WORDS), txs_shape_list(count),
                               runner_device(), &store));
    int *destinations = memory_zeroed(count * sizeof *destinations);
    uint64_t expected = 0, digest = 0;
    rng r = {14};
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t some = count - first < BATCH ? count - first : BATCH;
        const txs_transfer range = {.part = txs_part_range(first, some)};
        rng_fill(&r, batch, sizeof batch);
        for (size_t i = 0; i < some; i++) {
            expected += model_hash((unsigned char *)batch[i], all, sizeof *batch, first + i);
            destinations[first + i] = world_size - 1;
        }
        ASSERT_OK(txs_store_upload(store, batch, some * sizeof *batch, &range));
    }
    MPI_Bcast(&expected, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    ASSERT_OK(txs_mpi_migrate(MPI_COMM_WORLD, store, destinations, count, NULL));
    ck_assert_uint_eq(txs_store_describe(store).records, is_last_rank() ? COUNT : 0);
    ASSERT_OK(txs_mpi_digest(MPI_COMM_WORLD, store, NULL, NULL, &digest));
    ck_assert_uint_eq(digest, expected);
    free(destinations);
    txs_store_destroy(store);
}

void add_migration(TCase *tests, TCase *faults) {
    tcase_add_test(tests, records_reach_their_ranks_in_order);
    tcase_add_test(tests, migration_messages_are_split_and_go_from_the_device);
    tcase_add_test(tests, a_bad_destination_is_named_and_nothing_moves);
    tcase_add_test(tests, an_evicted_list_migrates_and_is_restored);
    faults_add(faults, one_rank_fails_at_each_step_of_a_migration);
    if (runner_setting("TEXELSTORE_MPI_LARGE", 0))
        tcase_add_test(tests, more_than_2_to_the_31_bytes_go_to_one_rank);
}
