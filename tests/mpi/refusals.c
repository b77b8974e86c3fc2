/* The last rank alone passes something wrong, and every rank must hear what. */
#include "tests/mpi/suite.h"
#include "tests/mpi/world.h"

#include <stdlib.h>

#define LAST(bad, good) (is_last_rank() ? (bad) : (good))
#define ALL_REFUSE(call, text) ASSERT_LAST_FAILS(call, TXS_ERROR_ARGUMENT, text)
#define WORLD MPI_COMM_WORLD

static uint64_t digest;
static txs_halo *halo;
static const int to_first[4];

static txs_store *make(const txs_schema *schema, txs_shape shape) {
    txs_store *store = NULL;
    ASSERT_OK(txs_store_create(schema, shape, runner_device(), &store));
    return store;
}

/* Each rank has 2 cells of a line, in a store of 4. */
static txs_domain line(void) {
    return (txs_domain){
        txs_shape_list(2 * (size_t)world_size), {2 * (size_t)world_rank}, {2, 1, 1}, 1};
}

START_TEST(null_arguments) {
    txs_store *store = make(&body_schema, txs_shape_list(4));
    txs_domain d = line();
    ALL_REFUSE(txs_mpi_split(WORLD, d.whole, 1, LAST(NULL, &d)), "domain is NULL");
    ALL_REFUSE(txs_mpi_digest(WORLD, LAST(NULL, store), NULL, NULL, &digest), "store is NULL");
    ALL_REFUSE(txs_mpi_digest(WORLD, store, NULL, NULL, LAST(NULL, &digest)), "digest is NULL");
    ALL_REFUSE(txs_mpi_migrate(WORLD, LAST(NULL, store), to_first, 4, NULL), "list is NULL");
    ALL_REFUSE(txs_mpi_migrate(WORLD, store, LAST(NULL, to_first), 4, NULL),
               "destinations is NULL");
    ALL_REFUSE(txs_halo_create(WORLD, LAST(NULL, store), &d, NULL, TXS_FACES, &halo),
               "store is NULL");
    ALL_REFUSE(txs_halo_create(WORLD, store, LAST(NULL, &d), NULL, TXS_FACES, &halo), "a domain");
    ALL_REFUSE(txs_halo_create(WORLD, store, &d, NULL, TXS_FACES, LAST(NULL, &halo)),
               "halo is NULL");
    ck_assert_ptr_null(halo);
    ASSERT_REFUSED(txs_mpi_digest(MPI_COMM_NULL, store, NULL, NULL, &digest), "MPI_COMM_NULL");
    ASSERT_REFUSED(txs_halo_exchange(NULL, store, 0, NULL), "halo is NULL");
    txs_halo_destroy(NULL);
    txs_store_destroy(store);
}

START_TEST(bad_options) {
    txs_store *store = make(&body_schema, txs_shape_list(4));
    txs_domain d = line();
    const txs_transfer member = {.members = "poss"}, layer = {.part = txs_part_layer(1)},
                       range = {.part = txs_part_range(0, 1)};
    ALL_REFUSE(txs_mpi_digest(WORLD, store, &d, LAST(&member, NULL), &digest), "poss");
    ALL_REFUSE(txs_mpi_digest(WORLD, store, &d, LAST(&layer, NULL), &digest), "layer 1 is outside");
    ALL_REFUSE(txs_mpi_digest(WORLD, store, &d, LAST(&range, NULL), &digest), "all layers, or one");
    ALL_REFUSE(txs_halo_create(WORLD, store, &d, LAST("poss", "pos"), TXS_FACES, &halo), "poss");
    ALL_REFUSE(txs_halo_create(WORLD, store, &d, NULL, LAST((txs_reach)0, TXS_FACES), &halo),
               "reach 0");
    ALL_REFUSE(txs_mpi_migrate(WORLD, store, to_first, LAST(3, 4), NULL),
               "3 destinations for a list of 4");
    ALL_REFUSE(txs_mpi_split(WORLD, d.whole, LAST(SIZE_MAX, 1), &d), "halo -1");
    if (is_last_rank()) setenv("TEXELSTORE_MPI_CUDA", "maybe", 1);
    ALL_REFUSE(txs_mpi_migrate(WORLD, store, to_first, 4, NULL), "\"maybe\"");
    unsetenv("TEXELSTORE_MPI_CUDA");
    txs_store_destroy(store);
}

START_TEST(bad_shapes_and_domains) {
    txs_store *store = make(&body_schema, LAST(txs_shape_2d(4, 5), txs_shape_list(4)));
    txs_domain d = line();
    ALL_REFUSE(txs_mpi_digest(WORLD, store, NULL, NULL, &digest), "4 x 5, so it needs a domain");
    ALL_REFUSE(txs_mpi_digest(WORLD, store, &d, NULL, &digest), "its domain and halo take 4");
    ALL_REFUSE(txs_mpi_migrate(WORLD, store, to_first, 4, NULL), "this call is for lists");
    d.first[0] += is_last_rank();
    ALL_REFUSE(txs_mpi_digest(WORLD, store, &d, NULL, &digest), "do not fit the whole's");
    txs_store_destroy(store);

    store = make(&body_schema, txs_shape_list(4));
    d = line();
    d.whole.width++;
    ASSERT_REFUSED(txs_mpi_digest(WORLD, store, &d, NULL, &digest), "domains have");
    txs_store_destroy(store);

    MPI_Comm comm;
    MPI_Cart_create(WORLD, 2, (int[]){world_size, 1}, (int[]){0, 0}, 0, &comm);
    ASSERT_REFUSED(txs_mpi_split(WORLD, txs_shape_2d(9, 9), 1, &d), "MPI_Cart_create");
    ASSERT_REFUSED(txs_mpi_split(comm, txs_shape_3d(9, 9, 9), 1, &d), "has 2 dimensions");
    ALL_REFUSE(txs_mpi_split(comm, txs_shape_2d(9, LAST(0, 9)), 1, &d), "height 0");
    MPI_Comm_free(&comm);
}

START_TEST(ranks_with_other_schemas) {
    txs_schema others[] = {point_schema, body_schema, body_schema, body_schema};
    others[1].omit = "mass";
    others[2].encode = "mass=unorm16:0:2";
    others[3].encode = "mass=f16";
    txs_schema usual = body_schema;
    if (_i > 1) usual.encode = "mass=unorm16:0:1";
    txs_store *store = make(LAST(&others[_i], &usual), txs_shape_list(4));
    const txs_domain d = line();
    ALL_REFUSE(txs_mpi_digest(WORLD, store, NULL, NULL, &digest), "schema is not rank 0's");
    ALL_REFUSE(txs_mpi_migrate(WORLD, store, to_first, 4, NULL), "schema is not rank 0's");
    ALL_REFUSE(txs_halo_create(WORLD, store, &d, NULL, TXS_FACES, &halo), "schema is not rank 0's");
    txs_store_destroy(store);
}

START_TEST(ranks_that_ask_for_different_things) {
    txs_store *store = make(&body_schema, txs_shape_list(4));
    txs_domain d = line();
    const txs_transfer unordered = {.order_free = true}, layer = {.part = txs_part_layer(0)};
    ALL_REFUSE(txs_mpi_digest(WORLD, store, &d, LAST(&unordered, NULL), &digest), "order_free");
    ALL_REFUSE(txs_mpi_digest(WORLD, store, &d, LAST(&layer, NULL), &digest), "choice of layers");
    ALL_REFUSE(txs_mpi_digest(WORLD, store, LAST(NULL, &d), NULL, &digest), "the whole is");
    ALL_REFUSE(txs_mpi_split(WORLD, txs_shape_list(LAST(8, 9)), 1, &d), "is 8, but rank 0's is 9");
    ALL_REFUSE(txs_halo_create(WORLD, store, &d, NULL, LAST(TXS_EDGES, TXS_FACES), &halo), "reach");
    ALL_REFUSE(txs_halo_create(WORLD, store, &d, LAST("spin.x", "mass"), TXS_FACES, &halo),
               "members");
    ASSERT_OK(txs_halo_create(WORLD, store, &d, LAST("id,mass", "mass,id"), TXS_FACES, &halo));
    txs_halo_destroy(halo);
    halo = NULL;

    d.first[0] -= is_last_rank();
    ASSERT_REFUSED(txs_mpi_digest(WORLD, store, &d, NULL, &digest), "1 cells in common with rank");
    txs_store_destroy(store);

    store = make(&body_schema, txs_shape_layered(txs_shape_list(4), LAST(2, 3)));
    ALL_REFUSE(txs_mpi_migrate(WORLD, store, to_first, 4, NULL), "lists of 2 layers");
    txs_store_destroy(store);
}

void add_refusals(TCase *tests) {
    tcase_add_test(tests, null_arguments);
    tcase_add_test(tests, bad_options);
    tcase_add_test(tests, bad_shapes_and_domains);
    if (world_size == 1) return;
    tcase_add_loop_test(tests, ranks_with_other_schemas, 0, 4);
    tcase_add_test(tests, ranks_that_ask_for_different_things);
}
