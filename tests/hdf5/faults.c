/* Each call meets a failure at each of its allocations, file operations and CUDA calls. */
#include "src/draft.h"
#include "tests/hdf5/disk.h"
#include "tests/hdf5/suite.h"
#include "tests/store/ledger.h"

#include <fcntl.h>
#include <hdf5.h>
#include <unistd.h>

/* The other causes are those of ledger_fault. */
enum { FILES = -1 };
enum { SAVE, START, LOAD, CONVERT, OPEN, VERIFY, CALLS };

/* Enough for threads to take part; and just over one lot, for which a GPU pins memory. */
enum { RECORDS = 180000, PINNED_RECORDS = 90000 };

typedef struct wider {
    double x, y, z;
} wider;

static const txs_member wider_members[] = {TXS_MEMBER(wider, x, TXS_FLOAT),
                                           TXS_MEMBER(wider, y, TXS_FLOAT),
                                           TXS_MEMBER(wider, z, TXS_FLOAT)};
static const txs_schema wider_schema = {
    .size = sizeof(wider), .align = 8, .members = wider_members, .member_count = 3};

typedef struct trial {
    int call, cause;
    const char *samples; /* a file with several stores and attributes */
    txs_store *store, *loaded;
    txs_checkpoint *checkpoint;
    ledger book;
    disk disk;
    bool has_litter; /* a killed save has left a draft, which a failure may leave too */
} trial;

static trial trial_number(int number) {
    return (trial){.call = number % CALLS, .cause = FILES + number / CALLS};
}

static size_t records_for(const trial *t) {
    return t->cause == FILES ? RECORDS : runner_on_gpu() ? PINNED_RECORDS : 100;
}

static txs_status call(trial *t) {
    const txs_attribute note = txs_attribute_text("note", "text");
    const txs_save_options options = {.attributes = &note, .attribute_count = 1};
    txs_checkpoint *opened = NULL;
    txs_saving *saving = NULL;
    txs_status status = TXS_OK;
    switch (t->call) {
    case SAVE: return save_one(t->store, &options);
    case START:
        status = start_one(t->store, &options, &saving);
        return status == TXS_OK ? txs_checkpoint_finish(saving) : status;
    case OPEN:
        status = txs_checkpoint_open(t->samples, &opened);
        if (status == TXS_OK) txs_checkpoint_close(opened);
        return status;
    case VERIFY: return txs_checkpoint_verify(t->checkpoint, NULL);
    default:
        return txs_checkpoint_load(t->checkpoint, "s", t->call == LOAD ? NULL : &wider_schema,
                                   runner_device(), NULL, &t->loaded);
    }
}

static void assert_outcome(const trial *t, txs_status status) {
    if (disk_failure_matters(t->disk)) {
        ASSERT_STATUS(status, TXS_ERROR_FILE);
        ASSERT_MESSAGE(".h5: No space left");
    } else if (!t->book.failed) {
        ASSERT_OK(status);
    } else if (status != TXS_OK || !runner_on_gpu()) { /* which can do without some requests */
        ASSERT_STATUS(status, t->cause == LEDGER_MEMORY ? TXS_ERROR_MEMORY : TXS_ERROR_DEVICE);
        ck_assert_msg(!strstr(txs_error_message(), "damaged"), "%s", txs_error_message());
    }
}

/* Returns whether the call got as far as that step. Step 0 is a rehearsal, in which a GPU makes the
 * working memory that it keeps. */
static bool try_step(trial *t, long step, txs_status *status) {
    disk_open(t->cause == FILES ? step : 0, false);
    ledger_open(0);
    if (t->cause != FILES) ledger_fail((ledger_fault)t->cause, step, step);
    *status = call(t);
    t->book = ledger_close();
    t->disk = disk_close();
    assert_outcome(t, *status);
    ck_assert_pstr_eq(ledger_disturbance(), NULL);
    if (!runner_on_gpu()) ck_assert_int_eq(t->disk.descriptors, 0); /* the driver has its own */
    const long objects = t->cause == LEDGER_CONTEXT ? 0 : t->book.cuda_objects;
    ck_assert_msg(!step || t->loaded || (!t->book.blocks && !objects),
                  "step %ld left %ld blocks and %ld CUDA objects", step, t->book.blocks, objects);
    ck_assert_uint_le(disk_count_drafts(), t->has_litter && t->disk.failed);
    ck_assert_int_eq(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    return !step || t->book.failed || t->disk.failed;
}

/* HDF5 complains as it closes if it has leaked. A GPU keeps working memory while anything uses it.
 */
static void assert_nothing_is_left(void) {
    const int devices[] = {runner_device(), TXS_DEVICE_HOST};
    for (size_t i = 0; i < LENGTH(devices); i++) {
        txs_memory_use use;
        ASSERT_OK(txs_device_memory(devices[i], &use));
        ck_assert_uint_eq(use.stores + use.working, 0);
    }
    const int usual = dup(STDERR_FILENO), file = creat("errors", 0600);
    ck_assert(dup2(file, STDERR_FILENO) >= 0 && H5close() >= 0 && dup2(usual, STDERR_FILENO) >= 0);
    ck_assert(close(usual) == 0 && close(file) == 0);
    ck_assert_str_eq(read_file("errors", NULL), "");
}

START_TEST(a_save_leaves_the_old_file_or_the_new) {
    trial t = trial_number(_i);
    t.store = random_store(&point_schema, txs_shape_list(records_for(&t)), 2);
    const uint64_t before = save_points(10, 1), after = digest_of(t.store);
    long step = 0;
    for (bool met = true; met;) {
        txs_status status = TXS_OK;
        met = try_step(&t, step++, &status);
        ck_assert(t.disk.renamed ? t.disk.flushed_draft : status != TXS_OK);
        if (status == TXS_OK) ck_assert(t.disk.flushed_folder);
        if (status != TXS_OK && t.disk.renamed) ASSERT_MESSAGE("now holds the new");
        assert_file_holds(t.disk.renamed ? after : before);
        if (t.disk.renamed) save_points(10, 1);
    }
    ck_assert_int_gt(step, 9);
    txs_store_destroy(t.store);
    assert_nothing_is_left();
}
END_TEST

static void abandon_draft(void) {
    txs_draft draft;
    ASSERT_OK(txs_draft_open(&draft, FILE_NAME));
    ck_assert(write(draft.descriptor, "x", 1) == 1 && close(draft.descriptor) == 0);
}

/* It follows one that was killed, on a file system that cannot reserve space. */
START_TEST(a_first_save_leaves_no_file_or_the_new) {
    trial t = {.call = _i, .cause = FILES, .has_litter = true};
    t.store = random_store(&point_schema, txs_shape_list(100), 2);
    disk_cannot_reserve = true;
    long step = 0;
    for (bool met = true; met;) {
        txs_status status = TXS_OK;
        if (!disk_count_drafts()) abandon_draft();
        met = try_step(&t, step++, &status);
        ck_assert(exists(FILE_NAME) == t.disk.renamed && (t.disk.renamed || status != TXS_OK));
        if (t.disk.renamed) assert_file_holds(digest_of(t.store));
        unlink(FILE_NAME);
    }
    disk_cannot_reserve = false;
    ck_assert_int_gt(step, 15);
    txs_store_destroy(t.store);
}
END_TEST

START_TEST(a_read_gives_an_error_or_the_records) {
    trial t = trial_number(_i);
    t.samples = source_path("tests/hdf5/version1.h5");
    txs_store *expected = NULL;
    save_points(records_for(&t), 1);
    ASSERT_OK(load_one(t.call == CONVERT ? &wider_schema : NULL, NULL, &expected));
    ASSERT_OK(txs_checkpoint_open(FILE_NAME, &t.checkpoint));
    long step = 0;
    for (bool met = true; met;) {
        txs_status status = TXS_OK;
        met = try_step(&t, step++, &status);
        ck_assert(!t.loaded == (status != TXS_OK || t.call == OPEN || t.call == VERIFY));
        if (t.loaded) assert_same_records(t.loaded, expected);
        txs_store_destroy(t.loaded);
        t.loaded = NULL;
    }
    ck_assert_int_gt(step, 3);
    txs_checkpoint_close(t.checkpoint);
    txs_store_destroy(expected);
    assert_nothing_is_left();
}
END_TEST

START_TEST(a_background_save_needs_a_thread_and_a_plain_one_does_not) {
    const uint64_t before = save_points(10, 1);
    txs_store *store = random_store(&point_schema, txs_shape_list(RECORDS), 2);
    txs_saving *saving = NULL;
    ledger_denies_threads = true;
    ASSERT_STATUS(start_one(store, NULL, &saving), TXS_ERROR_MEMORY);
    ck_assert(!saving && !disk_count_drafts());
    assert_file_holds(before);
    ASSERT_OK(save_one(store, NULL));
    assert_file_holds(digest_of(store));
    ledger_denies_threads = false;
    txs_store_destroy(store);
}
END_TEST

void add_fault_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "faults");
    tcase_set_tags(tests, "long");
    for (int cause = FILES; cause <= (runner_on_gpu() ? LEDGER_CONTEXT : LEDGER_MEMORY); cause++) {
        const int first = (cause - FILES) * CALLS;
        tcase_add_loop_test(tests, a_save_leaves_the_old_file_or_the_new, first, first + LOAD);
        tcase_add_loop_test(tests, a_read_gives_an_error_or_the_records, first + LOAD,
                            first + (runner_on_gpu() ? OPEN : CALLS));
    }
    if (!runner_on_gpu())
        tcase_add_loop_test(tests, a_first_save_leaves_no_file_or_the_new, SAVE, LOAD);
    tcase_add_test(tests, a_background_save_needs_a_thread_and_a_plain_one_does_not);
}
