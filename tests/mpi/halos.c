#include "config.h"

#include "tests/mpi/faults.h"
#include "tests/mpi/network.h"
#include "tests/mpi/suite.h"
#include "tests/mpi/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

static void model_exchange(grid *g, const char *members, txs_reach reach, size_t layer) {
    const size_t size = g->kind->packed_size, cells = records_in(g->shape) / g->shape.layers;
    model_mask mask;
    kind_choose_packed(g->kind, members, mask);
    for (size_t i = layer * cells; i < (layer + 1) * cells; i++) {
        int outside = 0;
        const unsigned char *source = grid_source(g, i, &outside);
        unsigned char *cell = g->mine + i * size;
        for (size_t b = 0; source && outside <= (int)reach && b < size; b++)
            cell[b] = (unsigned char)((cell[b] & ~mask[b]) | (source[b] & mask[b]));
    }
}

static void exchange_and_check(txs_halo *halo, grid *g, txs_store *store, const char *members,
                               txs_reach reach, size_t layer) {
    txs_stream stream = memory_stream(&world_pool);
    ASSERT_OK(txs_halo_exchange(halo, store, layer, stream));
    model_exchange(g, members, reach, layer);
    assert_holds(store, g->mine, records_in(g->shape));
}

static void random_exchanges(rng *r) {
    static kind k;
    grid g;
    kind_random(&k, r);
    grid_random(&g, &k, r);
    char path[TXS_MAX_PATH];
    schema_random_path(k.schema, r, path);
    const char *members = *path && rng_one_in(r, 2) ? path : NULL;
    const txs_reach reach = (txs_reach)rng_between(r, TXS_FACES, TXS_CORNERS);
    txs_store *store = store_of(&k, g.shape, g.mine, rng_one_in(r, 4));
    txs_halo *halo = NULL;
    ASSERT_OK(txs_halo_create(g.comm, store, &g.domain, members, reach, &halo));
    MPI_Comm_free(&g.comm);
    exchange_and_check(halo, &g, store, members, reach, rng_between(r, 0, g.shape.layers - 1));

    /* Again, after a swap with new records that may be on another device, and a rotation. */
    grid_fill(&g, &k, r);
    txs_store *other = store_of(&k, g.shape, g.mine, rng_one_in(r, 4));
    ASSERT_OK(txs_store_swap(store, other, NULL));
    txs_store_destroy(other);
    ASSERT_OK(txs_store_rotate(store, 1, NULL));
    ASSERT_OK(txs_halo_exchange(halo, store, 0, NULL));
    ASSERT_OK(txs_store_rotate(store, -1, NULL));
    model_exchange(&g, members, reach, g.shape.layers - 1);
    assert_holds(store, g.mine, records_in(g.shape));

    txs_halo_destroy(halo);
    txs_store_destroy(store);
    grid_free(&g);
}

START_TEST(halo_cells_come_from_the_whole_with_no_message_on_one_node) {
    rng r = {1};
    network_traffic();
    for (int i = 0; i < world_cases(60); i++) random_exchanges(&r);
    ck_assert_int_eq(network_traffic().within, 0);
}

START_TEST(halo_cells_are_messages_between_nodes_only) {
    rng r = {4};
    for (int size = 1; size < world_size; size++) {
        network_nodes(size);
        network_traffic();
        for (int i = 0; i < world_cases(30) / size; i++) random_exchanges(&r);
        const traffic sent = network_traffic();
        ck_assert_int_eq(sent.within, 0);
        ck_assert_int_gt(sent.between, 0);
    }
    network_nodes(0);
}

START_TEST(halo_messages_are_split_and_go_from_the_device) {
    rng r = {2};
    network_open(1001);
    for (int i = 0; i < 12; i++) random_exchanges(&r);
    network_close();
}

static txs_store *bodies(grid *g, txs_shape whole, size_t halo) {
    static kind k;
    rng r = {3};
    kind_of(&k, &body_schema);
    grid_split(g, &r, whole, halo);
    grid_fill(g, &k, &r);
    return store_of(&k, g->shape, g->mine, false);
}

/* Its faces take megabytes, which go another way through a GPU's staging. */
START_TEST(large_faces_in_a_store_of_another_plan) {
    grid g;
    txs_store *store = bodies(&g, txs_shape_3d(5, 150, 131), 2), *gathered = NULL;
    txs_schema schema = body_schema;
    schema.access = TXS_GATHER;
    txs_halo *halo = NULL;
    ASSERT_OK(txs_halo_create(g.comm, store, &g.domain, NULL, TXS_CORNERS, &halo));
    ASSERT_OK(txs_store_clone(store, &schema, runner_device(), NULL, &gathered));
    txs_store_destroy(store);
    exchange_and_check(halo, &g, gathered, NULL, TXS_CORNERS, 0);
    txs_halo_destroy(halo);
    txs_store_destroy(gathered);
    grid_free(&g);
}

enum { NO_FILES, NO_MAPPING, NO_PINNING };

static txs_halo *create_with(int lack, const grid *g, const txs_store *store) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    if (is_last_rank()) {
        if (lack == NO_FILES) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max});
        network_denies_mapping = lack == NO_MAPPING;
        network_denies_pinning = lack == NO_PINNING;
    }
    txs_halo *halo = NULL;
    const txs_status status = txs_halo_create(g->comm, store, &g->domain, NULL, TXS_CORNERS, &halo);
    setrlimit(RLIMIT_FSIZE, &usual);
    network_denies_mapping = network_denies_pinning = false;
    ASSERT_OK(status);
    return halo;
}

START_TEST(a_rank_that_cannot_share_memory_uses_messages) {
    for (int lack = NO_FILES; lack <= (runner_on_gpu() ? NO_PINNING : NO_MAPPING); lack++) {
        grid g;
        txs_store *store = bodies(&g, txs_shape_2d(9, 8), 9);
        txs_halo *halo = create_with(lack, &g, store);
        int owns = g.domain.extent[0] && g.domain.extent[1], owners = 0;
        MPI_Allreduce(&owns, &owners, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        MPI_Bcast(&owns, 1, MPI_INT, world_size - 1, MPI_COMM_WORLD);
        network_traffic();
        exchange_and_check(halo, &g, store, NULL, TXS_CORNERS, 0);
        /* The halo spans the whole, so each rank takes from every other that owns a cell. */
        const int from_last = owns * (world_size - 1), to_last = owners - owns;
        ck_assert_int_eq(network_traffic().within, from_last + (lack == NO_FILES ? 0 : to_last));
#ifdef HAVE_CUDA
        if (runner_on_gpu()) ck_assert_int_eq(cudaGetLastError(), cudaSuccess);
#endif
        txs_halo_destroy(halo);
        txs_store_destroy(store);
        grid_free(&g);
    }
}

static bool maps_a_tray(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    ck_assert_ptr_nonnull(maps);
    bool found = false;
    for (char line[512]; fgets(line, sizeof line, maps);)
        found |= !!strstr(line, "memfd:texelstore");
    (void)fclose(maps);
    return found;
}

static size_t host_working_memory(void) {
    txs_memory_use use;
    ASSERT_OK(txs_device_memory(TXS_DEVICE_HOST, &use));
    return use.working;
}

START_TEST(shared_memory_is_counted_and_given_back) {
    enum { WIDTH = 5000 };
    MPI_Comm comm;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){1, world_size}, (int[]){0, 1}, 0, &comm);
    txs_domain d;
    txs_store *store = NULL;
    txs_halo *halo = NULL;
    ASSERT_OK(txs_mpi_split(comm, txs_shape_2d(WIDTH, 16), 1, &d));
    ASSERT_OK(txs_store_create(&body_schema, txs_domain_shape(d), runner_device(), &store));
    const size_t before = host_working_memory();
    ASSERT_OK(txs_halo_create(comm, store, &d, NULL, TXS_FACES, &halo));
    ck_assert(maps_a_tray());
    ck_assert_uint_ge(host_working_memory() - before,
                      txs_store_describe(store).packed_size * 2 * WIDTH);
    txs_halo_destroy(halo);
    ck_assert(!maps_a_tray());
    ck_assert_uint_eq(host_working_memory(), before);
    txs_store_destroy(store);
    MPI_Comm_free(&comm);
}

START_TEST(the_callers_messages_are_left_alone) {
    grid g;
    txs_store *store = bodies(&g, txs_shape_2d(9, 8), 1);
    int got = -1;
    MPI_Request request;
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, g.comm, &request);
    txs_halo *halo = NULL;
    const txs_status status = txs_halo_create(g.comm, store, &g.domain, "pos", TXS_EDGES, &halo);
    if (status == TXS_OK) exchange_and_check(halo, &g, store, "pos", TXS_EDGES, 0);
    MPI_Send(&world_size, 1, MPI_INT, (world_rank + 1) % world_size, 0, g.comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ASSERT_OK(status);
    ck_assert_int_eq(got, world_size);
    txs_halo_destroy(halo);
    txs_store_destroy(store);
    grid_free(&g);
}

START_TEST(a_refused_exchange_changes_nothing_and_the_next_works) {
    grid g;
    txs_store *store = bodies(&g, txs_shape_2d(9, 8), 1), *wide = NULL, *points = NULL;
    ASSERT_OK(txs_store_create(&body_schema, txs_shape_2d(99, 3), runner_device(), &wide));
    ASSERT_OK(txs_store_create(&point_schema, g.shape, runner_device(), &points));
    txs_halo *halo = NULL;
    ASSERT_OK(txs_halo_create(g.comm, store, &g.domain, NULL, TXS_FACES, &halo));
    const struct {
        txs_store *store;
        size_t layer;
        const char *cause;
    } cases[] = {{NULL, 0, "store is NULL"},
                 {store, 1, "layer 1 is outside"},
                 {wide, 0, "the store is 99 x 3"},
                 {points, 0, "schema"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const bool bad = is_last_rank();
        ASSERT_LAST_FAILS(
            txs_halo_exchange(halo, bad ? cases[i].store : store, bad ? cases[i].layer : 0, NULL),
            TXS_ERROR_ARGUMENT, cases[i].cause);
        assert_holds(store, g.mine, records_in(g.shape));
    }
    exchange_and_check(halo, &g, store, NULL, TXS_FACES, 0);
    txs_halo_destroy(halo);
    txs_store_destroy(points);
    txs_store_destroy(wide);
    txs_store_destroy(store);
    grid_free(&g);
}

static struct {
    grid grid; /* as it should be afterwards */
    unsigned char *before;
    txs_store *store;
    txs_halo *halo;
} tried;

static txs_status try_exchange(void) {
    const grid *g = &tried.grid;
    const txs_status status =
        txs_halo_create(g->comm, tried.store, &g->domain, "id", TXS_CORNERS, &tried.halo);
    return status == TXS_OK ? txs_halo_exchange(tried.halo, tried.store, 0, NULL) : status;
}

/* A second exchange would not mend any cell but the halo's. */
static void check_tried(txs_status status, bool renamed) {
    (void)renamed;
    const size_t count = records_in(tried.grid.shape);
    if (tried.halo && status != TXS_OK)
        ASSERT_OK(txs_halo_exchange(tried.halo, tried.store, 0, NULL));
    assert_holds(tried.store, tried.halo ? tried.grid.mine : tried.before, count);
    ASSERT_OK(txs_store_upload(tried.store, tried.before, count * tried.grid.kind->packed_size,
                               &(txs_transfer){.packed = true}));
}

static void release_tried(void) { txs_halo_destroy(tried.halo); }

/* The halo reaches round the whole, so a rank takes cells both from the other and from itself. */
static void try_exchanges(int way, file_use files) {
    static kind k;
    grid *g = &tried.grid;
    rng r = {5};
    faults_choose(way);
    kind_of(&k, &body_schema);
    grid_share(g, &r, txs_shape_2d(9, 8), 9);
    ck_assert(g->periodic[0] || g->periodic[1]);
    grid_fill(g, &k, &r);
    const size_t size = records_in(g->shape) * k.packed_size;
    tried.before = memcpy(memory_zeroed(size), g->mine, size);
    tried.store = store_of(&k, g->shape, g->mine, false);
    model_exchange(g, "id", TXS_CORNERS, 0);
    faults_try(&(trial){try_exchange, check_tried, release_tried, files});
    ck_assert(!maps_a_tray());
    txs_store_destroy(tried.store);
    free(tried.before);
    grid_free(g);
}

START_TEST(one_rank_fails_at_each_step_of_an_exchange_on_one_node) {
    try_exchanges(_i, CAN_DO_WITHOUT_FILES);
}

START_TEST(one_rank_fails_at_each_step_of_an_exchange_between_nodes) {
    network_nodes(1);
    try_exchanges(_i, USES_NO_FILES);
    network_nodes(0);
}

#ifdef HAVE_CUDA
START_TEST(a_capture_on_one_rank_is_refused_by_all_and_goes_on) {
    grid g;
    txs_store *store = bodies(&g, txs_shape_2d(9, 8), 1), *list = NULL;
    ASSERT_OK(txs_store_create(&point_schema, txs_shape_list(1), runner_device(), &list));
    txs_halo *halo = NULL;
    ASSERT_OK(txs_halo_create(g.comm, store, &g.domain, NULL, TXS_FACES, &halo));
    const txs_transfer transfer = {.stream = memory_stream(&world_pool)};
    uint64_t digest = 0;
    cudaGraph_t graph = NULL;
    if (is_last_rank()) cudaStreamBeginCapture(transfer.stream, cudaStreamCaptureModeGlobal);
    ASSERT_LAST_FAILS(txs_halo_exchange(halo, store, 0, transfer.stream), TXS_ERROR_ARGUMENT,
                      "captur");
    ASSERT_LAST_FAILS(txs_mpi_migrate(g.comm, list, (int[]){0}, 1, transfer.stream),
                      TXS_ERROR_ARGUMENT, "captur");
    ASSERT_LAST_FAILS(txs_mpi_digest(g.comm, list, NULL, &transfer, &digest), TXS_ERROR_ARGUMENT,
                      "captur");
    if (is_last_rank()) {
        ck_assert_int_eq(cudaStreamEndCapture(transfer.stream, &graph), cudaSuccess);
        cudaGraphDestroy(graph);
    }
    exchange_and_check(halo, &g, store, NULL, TXS_FACES, 0);
    txs_halo_destroy(halo);
    txs_store_destroy(list);
    txs_store_destroy(store);
    grid_free(&g);
}
#endif

START_TEST(a_split_is_even) {
    MPI_Comm comm;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){1, world_size}, (int[]){0, 0}, 0, &comm);
    const size_t rank = (size_t)world_rank, rows = is_last_rank() ? 5 : 6;
    const txs_shape whole = txs_shape_layered(txs_shape_2d(7, 6 * (size_t)world_size - 1), 4);
    txs_domain d = {.halo = 0};
    ASSERT_OK(txs_mpi_split(comm, whole, 2, &d));
    ck_assert(memcmp(d.first, ((size_t[]){0, 6 * rank, 0}), sizeof d.first) == 0);
    ck_assert(memcmp(d.extent, ((size_t[]){7, rows, 1}), sizeof d.extent) == 0);
    const txs_shape shape = txs_domain_shape(d);
    ck_assert(shape.rank == 2 && shape.width == 11 && shape.height == rows + 4);
    ck_assert(shape.depth == 1 && shape.layers == 4);
    const txs_part part = txs_domain_interior(d, 3);
    ck_assert(memcmp(part.origin, ((size_t[]){2, 2, 0, 3}), sizeof part.origin) == 0);
    ck_assert(memcmp(part.extent, ((size_t[]){7, rows, 1, 1}), sizeof part.extent) == 0);

    ASSERT_OK(txs_mpi_split(comm, txs_shape_list(1), 0, &d));
    ck_assert_uint_eq(txs_domain_shape(d).width, rank == 0);
    MPI_Comm_free(&comm);
}

void add_halos(TCase *tests, TCase *faults) {
    tcase_add_test(tests, a_split_is_even);
    tcase_add_test(tests, halo_cells_come_from_the_whole_with_no_message_on_one_node);
    tcase_add_test(tests, halo_cells_are_messages_between_nodes_only);
    tcase_add_test(tests, a_rank_that_cannot_share_memory_uses_messages);
    if (world_size > 1) tcase_add_test(tests, shared_memory_is_counted_and_given_back);
    tcase_add_test(tests, halo_messages_are_split_and_go_from_the_device);
    tcase_add_test(tests, large_faces_in_a_store_of_another_plan);
    tcase_add_test(tests, the_callers_messages_are_left_alone);
    tcase_add_test(tests, a_refused_exchange_changes_nothing_and_the_next_works);
    faults_add(faults, one_rank_fails_at_each_step_of_an_exchange_on_one_node);
    faults_add(faults, one_rank_fails_at_each_step_of_an_exchange_between_nodes);
#ifdef HAVE_CUDA
    if (runner_on_gpu()) tcase_add_test(tests, a_capture_on_one_rank_is_refused_by_all_and_goes_on);
#endif
}
