#include "tests/hdf5/disk.h"
#include "tests/mpi/faults.h"
#include "tests/mpi/suite.h"
#include "tests/mpi/world.h"
#include "tests/store/ledger.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <texelstore-hdf5.h>

#define WORLD MPI_COMM_WORLD

static const char path[] = "ranks.h5"; /* in the scratch folder that the ranks start in */

/* A grid and a list, and their stores on this rank. */
typedef struct state {
    kind kinds[2];
    grid grid;
    lists lists;
    txs_store *stores[2];
    txs_named_store named[2];
    txs_domain domains[2];
} state;

/* Pointers cannot be saved. */
static void savable_kind(kind *k, rng *r) {
    for (bool pointers = true; pointers;) {
        kind_random(k, r);
        pointers = false;
        for (size_t i = 0; i < k->made.used; i++) pointers |= k->made.pool[i].kind == TXS_POINTER;
    }
}

static void name_stores(state *s, rng *r, size_t longest) {
    s->stores[0] = store_of(&s->kinds[0], s->grid.shape, s->grid.mine, rng_one_in(r, 4));
    s->stores[1] = lists_random(&s->lists, &s->kinds[1], r, longest);
    s->named[0] = (txs_named_store){"grid", s->stores[0]};
    s->named[1] = (txs_named_store){"list", s->stores[1]};
    s->domains[0] = s->grid.domain;
}

static void random_state(state *s, rng *r) {
    savable_kind(&s->kinds[0], r);
    savable_kind(&s->kinds[1], r);
    grid_random(&s->grid, &s->kinds[0], r);
    name_stores(s, r, 200);
}

static void bodies(state *s, rng *r) {
    kind_of(&s->kinds[0], &body_schema);
    kind_of(&s->kinds[1], &point_schema);
    grid_split(&s->grid, r, txs_shape_3d(50, 41, 33), 1);
    grid_fill(&s->grid, &s->kinds[0], r);
    name_stores(s, r, 200);
}

static void free_state(state *s) {
    txs_store_destroy(s->stores[0]);
    txs_store_destroy(s->stores[1]);
    grid_free(&s->grid);
    free(s->lists.whole);
}

/* One process alone reads the file as the two plain wholes. */
static void assert_saved(const state *s) {
    const unsigned char *wholes[] = {s->grid.whole, s->lists.whole};
    const size_t counts[] = {records_in(s->grid.domain.whole), s->lists.layers * s->lists.total};
    txs_checkpoint *checkpoint = NULL;
    for (int i = 0; i < 2 && is_last_rank(); i++) {
        txs_store *store = NULL;
        if (!checkpoint) ASSERT_OK(txs_checkpoint_open(path, &checkpoint));
        ASSERT_OK(
            txs_checkpoint_load(checkpoint, s->named[i].name, NULL, TXS_DEVICE_HOST, NULL, &store));
        assert_holds(store, wholes[i], counts[i]);
        txs_store_destroy(store);
    }
    txs_checkpoint_close(checkpoint);
    MPI_Barrier(WORLD);
}

/* The ranks of `comm` load the list, evenly split. */
static void assert_list_loads(MPI_Comm comm, const state *s) {
    int rank = 0, size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    size_t first = 0, count = 0;
    for (size_t i = 0; i < s->lists.total; i++) { /* as cards are dealt */
        first += (int)(i % (size_t)size) < rank;
        count += (int)(i % (size_t)size) == rank;
    }
    txs_checkpoint *checkpoint = NULL;
    txs_store *store = NULL;
    ASSERT_OK(txs_mpi_checkpoint_open(comm, path, &checkpoint));
    ASSERT_OK(txs_mpi_checkpoint_load(comm, checkpoint, "list", s->kinds[1].schema, NULL,
                                      runner_device(), NULL, &store));
    assert_slice(store, &s->lists, first, count);
    txs_store_destroy(store);
    txs_checkpoint_close(checkpoint);
}

/* All ranks load the grid, split in another way and with another halo. */
static void assert_grid_loads(const state *s, const txs_checkpoint *checkpoint, rng *r) {
    grid g;
    grid_split(&g, r, s->grid.domain.whole, rng_between(r, 0, 2));
    g.kind = &s->kinds[0];
    g.whole = s->grid.whole;
    const size_t size = g.kind->packed_size;
    g.mine = memory_zeroed(records_in(g.shape) * size);
    grid_fill_interior(&g);
    txs_store *store = NULL;
    ASSERT_OK(txs_mpi_checkpoint_load(g.comm, checkpoint, "grid", NULL, &g.domain, runner_device(),
                                      NULL, &store));
    assert_holds(store, g.mine, records_in(g.shape));
    txs_store_destroy(store);
    g.whole = NULL;
    grid_free(&g);
}

START_TEST(one_file_restarts_on_other_splits_and_fewer_ranks) {
    static state s;
    rng r = {31};
    for (int i = 0; i < world_cases(15); i++) {
        (i ? random_state : bodies)(&s, &r);
        txs_attribute step = txs_attribute_integer("step", i + 1000 * world_rank);
        const txs_save_options options = {.attributes = &step, .attribute_count = 1};
        ASSERT_OK(txs_mpi_checkpoint_save(WORLD, path, s.named, s.domains, 2, &options));
        assert_saved(&s);

        txs_checkpoint *checkpoint = NULL;
        ASSERT_OK(txs_mpi_checkpoint_open(WORLD, path, &checkpoint));
        ASSERT_OK(txs_checkpoint_attribute(checkpoint, "step", TXS_ATTRIBUTE_INTEGER, &step));
        ck_assert_int_eq(step.integer, i);
        assert_grid_loads(&s, checkpoint, &r);
        txs_checkpoint_close(checkpoint);

        MPI_Comm some;
        MPI_Comm_split(WORLD, (size_t)world_rank < rng_between(&r, 0, 3), world_rank, &some);
        assert_list_loads(some, &s);
        MPI_Comm_free(&some);
        free_state(&s);
    }
}

START_TEST(a_background_save_has_the_records_of_its_start) {
    static state s;
    rng r = {32};
    bodies(&s, &r);
    txs_saving *saving = NULL;
    ASSERT_OK(txs_mpi_checkpoint_start(WORLD, path, s.named, s.domains, 2, NULL, &saving));
    ASSERT_OK(txs_store_fill(s.stores[0], &(body){.id = 7}, sizeof(body), NULL));
    uint64_t digest = 0;
    ASSERT_OK(txs_mpi_digest(WORLD, s.stores[0], s.domains, NULL, &digest));
    ASSERT_OK(txs_checkpoint_finish(saving));
    assert_saved(&s);
    free_state(&s);
}

static bool last_rank_has_cells(const txs_domain *domain) {
    int has = domain->extent[0] && domain->extent[1] && domain->extent[2];
    MPI_Bcast(&has, 1, MPI_INT, world_size - 1, WORLD);
    return has;
}

START_TEST(a_save_that_fails_on_one_rank_keeps_the_old_file) {
    static state s, next;
    rng r = {33};
    bodies(&s, &r);
    ASSERT_OK(txs_mpi_checkpoint_save(WORLD, path, s.named, s.domains, 2, NULL));
    do {
        if (next.stores[0]) free_state(&next);
        bodies(&next, &r);
    } while (!last_rank_has_cells(&next.grid.domain));

    txs_named_store named[] = {next.named[0], next.named[1]};
    if (is_last_rank()) named[1].store = NULL;
    ASSERT_LAST_FAILS(txs_mpi_checkpoint_save(WORLD, path, named, next.domains, 2, NULL),
                      TXS_ERROR_ARGUMENT, "NULL");
    if (world_size > 1) {
        if (is_last_rank()) named[1] = (txs_named_store){"other", next.stores[1]};
        ASSERT_STATUS(txs_mpi_checkpoint_save(WORLD, path, named, next.domains, 2, NULL),
                      TXS_ERROR_ARGUMENT);
        ASSERT_LAST_FAILS(txs_mpi_checkpoint_save(WORLD, path, next.named, next.domains,
                                                  is_last_rank() ? 1 : 2, NULL),
                          TXS_ERROR_ARGUMENT, "but rank 0 has 2");
    }

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    if (is_last_rank()) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    const txs_status status =
        txs_mpi_checkpoint_save(WORLD, path, next.named, next.domains, 2, NULL);
    setrlimit(RLIMIT_FSIZE, &usual);
    (void)signal(SIGXFSZ, handler);
    ASSERT_LAST_FAILS(status, TXS_ERROR_FILE, path);
    assert_saved(&s);
    free_state(&s);
    free_state(&next);
}

static void flip_a_bit(void) {
    FILE *file = fopen(path, "r+b");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_eq(fseek(file, -100000, SEEK_END), 0); /* among the grid's records */
    const int byte = fgetc(file);
    ck_assert_int_eq(fseek(file, -1, SEEK_CUR), 0);
    ck_assert(fputc(byte ^ 4, file) != EOF && fclose(file) == 0);
}

START_TEST(a_load_that_fails_on_one_rank_gives_none_a_store) {
    static state s;
    rng r = {34};
    bodies(&s, &r);
    ASSERT_OK(txs_mpi_checkpoint_save(WORLD, path, s.named, s.domains, 2, NULL));
    if (world_rank == 0) flip_a_bit();
    txs_checkpoint *checkpoint = NULL;
    ASSERT_REFUSED(txs_mpi_checkpoint_open(WORLD, "absent.h5", &checkpoint), "absent.h5");
    ASSERT_OK(txs_mpi_checkpoint_open(WORLD, path, &checkpoint));

    txs_store *store = NULL;
    const int device = runner_device();
    ASSERT_STATUS(
        txs_mpi_checkpoint_load(WORLD, checkpoint, "grid", NULL, s.domains, device, NULL, &store),
        TXS_ERROR_MISMATCH);
    ck_assert_ptr_null(store);
    ASSERT_LAST_FAILS(txs_mpi_checkpoint_load(WORLD, checkpoint, "grid", NULL,
                                              is_last_rank() ? NULL : s.domains, device, NULL,
                                              &store),
                      TXS_ERROR_ARGUMENT, "needs a domain");
    ASSERT_LAST_FAILS(txs_mpi_checkpoint_load(WORLD, checkpoint, "list",
                                              is_last_rank() ? &body_schema : NULL, NULL, device,
                                              NULL, &store),
                      TXS_ERROR_ARGUMENT, "");
    txs_schema flat = point_schema;
    flat.omit = "z";
    const txs_load_options any = {.dropped = "*"};
    if (world_size > 1)
        ASSERT_LAST_FAILS(txs_mpi_checkpoint_load(WORLD, checkpoint, "list",
                                                  is_last_rank() ? &flat : NULL, NULL, device, &any,
                                                  &store),
                          TXS_ERROR_ARGUMENT, "schema is not rank 0's");
    ck_assert_ptr_null(store);
    txs_checkpoint_close(checkpoint);
    free_state(&s);
}

/* Every rank has some of the grid and some of the list. */
static void points(state *s, rng *r) {
    for (int i = 0; i < 2; i++) kind_of(&s->kinds[i], &point_schema);
    for (;; free_state(s)) {
        grid_share(&s->grid, r, txs_shape_2d(9, 8), 1);
        grid_fill(&s->grid, &s->kinds[0], r);
        name_stores(s, r, 20);
        if (world_all(txs_store_describe(s->stores[1]).records)) return;
    }
}

static txs_status save(const state *s) {
    return txs_mpi_checkpoint_save(WORLD, path, s->named, s->domains, 2, NULL);
}

static struct {
    state old, next;
    txs_checkpoint *checkpoint;
    txs_store *loaded[2];
} tried;

static txs_status try_save(void) { return save(&tried.next); }

static txs_status try_start(void) {
    const state *s = &tried.next;
    txs_saving *saving = NULL;
    const txs_status status =
        txs_mpi_checkpoint_start(WORLD, path, s->named, s->domains, 2, NULL, &saving);
    return status == TXS_OK ? txs_checkpoint_finish(saving) : status;
}

static void check_file(txs_status status, bool renamed) {
    ck_assert(renamed || status != TXS_OK);
    if (renamed && status != TXS_OK) ASSERT_MESSAGE("now holds the new");
    assert_saved(renamed ? &tried.next : &tried.old);
    if (renamed) ASSERT_OK(save(&tried.old));
}

static txs_status try_restart(void) {
    const state *s = &tried.old;
    txs_status status = txs_mpi_checkpoint_open(WORLD, path, &tried.checkpoint);
    for (int i = 0; i < 2 && status == TXS_OK; i++)
        status =
            txs_mpi_checkpoint_load(WORLD, tried.checkpoint, s->named[i].name, NULL, &s->domains[i],
                                    world_device(false), NULL, &tried.loaded[i]);
    return status;
}

static void check_loaded(txs_status status, bool renamed) {
    const state *s = &tried.old;
    const unsigned char *wholes[] = {s->grid.whole, s->lists.whole};
    const size_t counts[] = {records_in(s->grid.domain.whole), s->lists.layers * s->lists.total};
    ck_assert(!renamed && !tried.loaded[1] == (status != TXS_OK));
    for (int i = 0; i < 2 && tried.loaded[i]; i++) {
        uint64_t digest = 0;
        ASSERT_OK(txs_mpi_digest(WORLD, tried.loaded[i], &s->domains[i], NULL, &digest));
        ck_assert_uint_eq(digest, kind_digest(&s->kinds[i], NULL, wholes[i], 0, counts[i], false));
    }
}

static void release_loaded(void) {
    txs_checkpoint_close(tried.checkpoint);
    for (int i = 0; i < 2; i++) {
        txs_store_destroy(tried.loaded[i]);
        tried.loaded[i] = NULL;
    }
}

static void try_with_a_file(int way, trial t) {
    rng r = {35};
    faults_choose(way);
    points(&tried.old, &r);
    points(&tried.next, &r);
    ASSERT_OK(save(&tried.old));
    faults_try(&t);
    free_state(&tried.old);
    free_state(&tried.next);
}

START_TEST(one_rank_fails_at_each_step_of_a_save) {
    try_with_a_file(_i, (trial){try_save, check_file, NULL, NEEDS_FILES});
}

START_TEST(one_rank_fails_at_each_step_of_a_background_save) {
    try_with_a_file(_i, (trial){try_start, check_file, NULL, NEEDS_FILES});
}

START_TEST(one_rank_fails_at_each_step_of_a_restart) {
    try_with_a_file(_i, (trial){try_restart, check_loaded, release_loaded, NEEDS_FILES});
}

START_TEST(one_rank_has_no_thread_for_a_background_save) {
    points(&tried.old, &(rng){37});
    points(&tried.next, &(rng){38});
    ASSERT_OK(save(&tried.old));
    ledger_denies_threads = is_last_rank();
    ASSERT_LAST_FAILS(try_start(), TXS_ERROR_MEMORY, "a thread");
    ledger_denies_threads = false;
    assert_saved(&tried.old);
    ck_assert_uint_eq(disk_count_drafts(), 0);
    free_state(&tried.old);
    free_state(&tried.next);
}

START_TEST(ranks_write_past_the_cache_on_nfs) {
    static state s;
    points(&s, &(rng){36});
    disk_is_remote = true;
    disk_open(0, false);
    ASSERT_OK(save(&s));
    const disk d = disk_close();
    disk_is_remote = false;
    ck_assert(d.direct == (world_size > 1));
    assert_saved(&s);
    free_state(&s);
}

void add_checkpoints(TCase *tests, TCase *faults) {
    tcase_add_test(tests, one_file_restarts_on_other_splits_and_fewer_ranks);
    tcase_add_test(tests, a_background_save_has_the_records_of_its_start);
    tcase_add_test(tests, a_save_that_fails_on_one_rank_keeps_the_old_file);
    tcase_add_test(tests, a_load_that_fails_on_one_rank_gives_none_a_store);
    tcase_add_test(tests, ranks_write_past_the_cache_on_nfs);
    tcase_add_test(tests, one_rank_has_no_thread_for_a_background_save);
    if (world_size != 2) return;
    faults_add(faults, one_rank_fails_at_each_step_of_a_save);
    faults_add(faults, one_rank_fails_at_each_step_of_a_background_save);
    faults_add(faults, one_rank_fails_at_each_step_of_a_restart);
}
