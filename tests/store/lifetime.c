/* Whichever allocation fails, the call says so and nothing is left over. */
#include "tests/store/ledger.h"
#include "tests/store/suite.h"

static void assert_balanced(ledger book, long step) {
    ck_assert_msg(!book.blocks && !book.cuda_objects,
                  "failing request %ld left %ld blocks and %ld CUDA objects", step, book.blocks,
                  book.cuda_objects);
}

START_TEST(ten_thousand_stores_fail_at_each_step) {
    long step = 1;
    long steps = 0;
    for (int i = 0; i < 10000; i++) {
        txs_store *store = NULL;
        ledger_open(step);
        const txs_status status =
            txs_store_create(&point_schema, txs_shape_2d(9, 9), runner_device(), &store);
        const bool made = store != NULL;
        txs_store_destroy(store);
        const ledger book = ledger_close();
        assert_balanced(book, step);
        ck_assert_msg(status == (book.failed ? TXS_ERROR_MEMORY : TXS_OK) && made == !book.failed,
                      "failing request %ld gave status %d: %s", step, (int)status,
                      txs_error_message());
        if (!book.failed) steps = book.requests;
        step = book.failed ? step + 1 : 1;
    }
    ck_assert_int_gt(steps, 0);
}
END_TEST

/* A call that runs out of memory must work when it is made again. */
#define PERSIST(call)                                                                              \
    do {                                                                                           \
        txs_status status = (call);                                                                \
        if (status == TXS_ERROR_MEMORY) status = (call);                                           \
        if (status != TXS_OK) return #call;                                                        \
    } while (0)

enum { COUNT = 3 * 2 * 2 * 2 };

/* Returns the text of the step that went wrong, or NULL. */
static const char *use_every_call(const txs_schema *schema, int device, const point *sent,
                                  const void *near, txs_store **store) {
    const txs_shape shape = txs_shape_layered(txs_shape_3d(3, 2, 2), 2);
    const size_t size = COUNT * sizeof(point);
    const txs_transfer z = {.members = "z"};
    point back[COUNT];
    uint64_t stored;
    uint64_t given;
    PERSIST(txs_store_create(schema, shape, device, store));
    PERSIST(txs_store_upload(*store, sent, size, NULL));
    PERSIST(txs_store_fill(*store, sent, sizeof *sent, &z));
    PERSIST(txs_store_upload(*store, near, size, &z));
    PERSIST(txs_store_verify(*store, near, size, NULL, NULL));
    PERSIST(txs_store_digest(*store, &z, &stored));
    PERSIST(txs_buffer_digest(schema, shape, near, size, &z, &given));
    PERSIST(txs_store_download(*store, back, size, NULL));
    return stored == given && memcmp((void *)back, (const void *)sent, size) == 0
               ? NULL
               : "the comparison";
}

START_TEST(every_call_survives_each_failure) {
    point sent[COUNT];
    rng_fill(&(rng){1}, sent, sizeof sent);
    const int device = _i / 2 ? TXS_DEVICE_HOST : runner_device();
    txs_schema schema = point_schema;
    if (_i % 2) {
        schema.encode = "y=f16,z=unorm8:0:255";
        schema.filter = "x;z";
        for (int i = 0; i < COUNT; i++) sent[i].y = sent[i].z = (float)i;
    }
    const void *near = memory_load(&suite_pool, suite_near_memory(), sent, sizeof sent);
    ledger book = {.failed = true};
    for (long step = 1; book.failed; step++) {
        txs_store *store = NULL;
        ledger_open(step);
        const char *wrong = use_every_call(&schema, device, sent, near, &store);
        txs_store_destroy(store);
        book = ledger_close();
        ck_assert_msg(!wrong, "failing request %ld broke %s: %s", step, wrong, txs_error_message());
        assert_balanced(book, step);
    }
    ck_assert_int_gt(book.requests, 0);
    /* Each layer of a 3D grid has arrays of its own. */
    if (device != TXS_DEVICE_HOST) ck_assert_int_eq(book.textures, schema.filter ? 2 * 2 : 0);
}
END_TEST

START_TEST(a_transfer_finishes_when_no_thread_will_start) {
    txs_threads_set(4);
    twin t = suite_twin(&body_schema, txs_shape_list(200000));
    ledger_denies_threads = true;
    twin_round_trip(&t, &(trip){0});
    ledger_denies_threads = false;
    ASSERT_TWIN_CLOSES(&t);
}
END_TEST

void add_lifetime_tests(Suite *suite) {
    /* With no other store alive, the library's staging memory is made and freed each time. */
    TCase *tests = suite_case(suite, "lifetime alone", true);
    tcase_add_loop_test(tests, every_call_survives_each_failure, 0, runner_on_gpu() ? 4 : 2);
    tests = suite_case(suite, "lifetime", false);
    tcase_add_test(tests, ten_thousand_stores_fail_at_each_step);
    tcase_add_test(tests, a_transfer_finishes_when_no_thread_will_start);
}
