#include "tests/mpi/faults.h"
#include "tests/mpi/suite.h"
#include "tests/mpi/world.h"

#include <stdlib.h>

/* Takes a digest with random options, and compares it with that of the plain whole. */
static void check_digest(MPI_Comm comm, const txs_store *store, const txs_domain *domain,
                         const kind *k, const unsigned char *whole, size_t cells, rng *r) {
    char path[TXS_MAX_PATH];
    schema_random_path(k->schema, r, path);
    txs_transfer transfer = {.stream = memory_stream(&world_pool)};
    transfer.members = *path && rng_one_in(r, 2) ? path : NULL;
    transfer.order_free = rng_one_in(r, 3);
    size_t layer = 0, layers = txs_store_describe(store).shape.layers;
    if (rng_one_in(r, 2)) {
        layer = rng_between(r, 0, layers - 1);
        layers = 1;
        transfer.part = txs_part_layer(layer);
    }
    uint64_t digest = 1;
    ASSERT_OK(txs_mpi_digest(comm, store, domain, &transfer, &digest));
    ck_assert_uint_eq(digest, kind_digest(k, transfer.members, whole, layer * cells, layers * cells,
                                          transfer.order_free));
}

START_TEST(a_grids_digest_is_the_wholes) {
    static kind k;
    rng r = {21};
    for (int i = 0; i < world_cases(45); i++) {
        grid g;
        kind_random(&k, &r);
        grid_random(&g, &k, &r);
        txs_store *store = store_of(&k, g.shape, g.mine, rng_one_in(&r, 4));
        check_digest(g.comm, store, &g.domain, &k, g.whole,
                     records_in(g.domain.whole) / g.shape.layers, &r);
        txs_store_destroy(store);
        grid_free(&g);
    }
}

START_TEST(the_digest_of_lists_is_that_of_one_after_another) {
    static kind k;
    rng r = {22};
    for (int i = 0; i < world_cases(45); i++) {
        lists l;
        kind_random(&k, &r);
        txs_store *store = lists_random(&l, &k, &r, 300);
        check_digest(MPI_COMM_WORLD, store, NULL, &k, l.whole, l.total, &r);
        txs_store_destroy(store);
        free(l.whole);
    }
}

static struct {
    txs_domain domain;
    txs_store *store;
    uint64_t digest;
} tried;

static txs_status try_digest(void) {
    tried.digest = 0;
    return txs_mpi_digest(MPI_COMM_WORLD, tried.store, &tried.domain, NULL, &tried.digest);
}

static void check_tried(txs_status status, bool renamed) {
    (void)renamed;
    ck_assert_uint_eq(tried.digest, status == TXS_OK ? 0x74c952e5baf1b694 : 0);
}

START_TEST(the_documented_digest_or_an_error_at_each_step) {
    static const point points[] = {{1, 2, 3}, {4, 5, 6}};
    static kind k;
    faults_choose(_i);
    kind_of(&k, &point_schema);
    ASSERT_OK(txs_mpi_split(MPI_COMM_WORLD, txs_shape_list(2), 0, &tried.domain));
    tried.store = store_of(&k, txs_domain_shape(tried.domain),
                           (const unsigned char *)(points + tried.domain.first[0]), false);
    faults_try(&(trial){try_digest, check_tried, NULL, USES_NO_FILES});
    txs_store_destroy(tried.store);
}

void add_digests(TCase *tests, TCase *faults) {
    faults_add(faults, the_documented_digest_or_an_error_at_each_step);
    tcase_add_test(tests, a_grids_digest_is_the_wholes);
    tcase_add_test(tests, the_digest_of_lists_is_that_of_one_after_another);
}
