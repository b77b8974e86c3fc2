/* Values that do not fit their encodings: what is said, and what the store then holds. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "tests/store/suite.h"

enum { COUNT = 1000 };

static txs_schema schema;
static body bodies[COUNT], back[COUNT];
static txs_store *store;

/* The loops run over each kind of memory, with a store on the device and then on the host. */
static int variants(void) { return memory_kinds() * (runner_on_gpu() ? 2 : 1); }

static void begin(int variant) {
    schema = body_schema;
    schema.encode = "pos=unorm8:0:255,spin=f16";
    for (int i = 0; i < COUNT; i++)
        bodies[i] = (body){.pos = {1, 2, i % 256}, .spin = {4, 5, (float)i}, .id = (short)i};
    ASSERT_OK(txs_store_create(&schema, txs_shape_2d(100, COUNT / 100),
                               variant < memory_kinds() ? runner_device() : TXS_DEVICE_HOST,
                               &store));
}

static const body *load(int variant) {
    return (const body *)memory_load(&suite_pool, (memory_kind)(variant % memory_kinds()), bodies,
                                     sizeof bodies);
}

#define ASSERT_MISFIT(call, text)                                                                  \
    do {                                                                                           \
        ASSERT_STATUS(call, TXS_ERROR_VALUE);                                                      \
        ASSERT_MESSAGE(text);                                                                      \
    } while (0)

START_TEST(an_upload_names_the_lowest_record_and_keeps_the_nearest_codes) {
    begin(_i);
    bodies[412].pos[1] = 300.5;
    bodies[412].spin.x = -1e6F;
    bodies[700].pos[0] = NAN;
    bodies[999].pos[2] = -HUGE_VAL;
    ASSERT_MISFIT(txs_store_upload(store, load(_i), sizeof bodies, NULL),
                  "record 412, member pos[1]: 300.5 ");
    ASSERT_MESSAGE("the upload is complete");
    bodies[412].pos[1] = 255;
    bodies[412].spin.x = -65504;
    bodies[700].pos[0] = bodies[999].pos[2] = 0;
    ASSERT_OK(txs_store_download(store, back, sizeof back, NULL));
    for (int i = 0; i < COUNT; i++)
        ck_assert_msg(back[i].pos[0] == bodies[i].pos[0] && back[i].pos[1] == bodies[i].pos[1] &&
                          back[i].pos[2] == bodies[i].pos[2] &&
                          back[i].spin.x == bodies[i].spin.x && back[i].id == i,
                      "record %d", i);
    txs_store_destroy(store);
}
END_TEST

START_TEST(the_record_is_named_by_its_index_in_the_whole) {
    begin(_i);
    bodies[7].spin.z = 65520;
    txs_transfer box = {.part = txs_part_box(10, 3, 0, 0, txs_shape_2d(5, 4))};
    ASSERT_MISFIT(txs_store_upload(store, load(_i), sizeof bodies, &box),
                  "record 412, member spin.z: 65520 ");
    box.members = "pos,spin.x";
    ASSERT_OK(txs_store_upload(store, load(_i), sizeof bodies, &box));
    txs_store_destroy(store);
}
END_TEST

START_TEST(an_upload_reports_its_own_value_before_an_earlier_one) {
    begin(_i);
    bodies[3].pos[0] = bodies[50].pos[0] = -1;
    const txs_transfer earlier = {.part = txs_part_range(0, 10), .async = true};
    const body *data = load(_i);
    ASSERT_OK(txs_store_upload(store, data, sizeof bodies, &earlier));
    ASSERT_MISFIT(txs_store_upload(store, data + 10, 50 * sizeof *data,
                                   &(txs_transfer){.part = txs_part_range(10, 50)}),
                  "record 50,");
    ASSERT_MISFIT(txs_store_wait(store, NULL), "record 3,");
    ASSERT_OK(txs_store_wait(store, NULL));
    txs_store_destroy(store);
}
END_TEST

/* Record 0 does not fit, and record 1 does. Returns NULL unless an upload is told otherwise. */
static void *upload_one_often(void *record) {
    const size_t i = (size_t)((body *)record - bodies);
    const txs_transfer one = {.part = txs_part_range(i, 1)};
    for (int round = 0; round < (runner_leaves_out("huge") ? 20 : 2000); round++)
        if (txs_store_upload(store, record, sizeof(body), &one) != (i ? TXS_OK : TXS_ERROR_VALUE))
            return record;
    return NULL;
}

START_TEST(threads_hear_only_of_their_own_uploads) {
    begin(0);
    bodies[0].pos[0] = -1;
    pthread_t other;
    void *theirs = NULL;
    ck_assert_int_eq(pthread_create(&other, NULL, upload_one_often, &bodies[0]), 0);
    const void *ours = upload_one_often(&bodies[1]);
    pthread_join(other, &theirs);
    ck_assert(!ours && !theirs);
    txs_store_destroy(store);
}
END_TEST

START_TEST(the_next_wait_reports_asynchronous_uploads_once) {
    begin(_i);
    bodies[5].pos[0] = -1;
    const body *data = load(_i);
    txs_transfer half = {.stream = memory_stream(&suite_pool), .async = true};
    for (size_t n = 0; n < 2; n++) {
        half.part = txs_part_range(n ? 100 : 600, 400);
        ASSERT_OK(txs_store_upload(store, data, sizeof bodies, &half));
    }
    ASSERT_MISFIT(txs_store_wait(store, half.stream), "record 105, member pos[0]: -1 ");
    ASSERT_OK(txs_store_wait(store, half.stream));
    txs_store_destroy(store);
}
END_TEST

START_TEST(a_buffer_with_a_misfit_has_no_digest) {
    begin(_i);
    ASSERT_OK(txs_store_upload(store, bodies, sizeof bodies, NULL));
    /* The store holds this value's nearest code. */
    bodies[255].pos[2] = 255.25;
    bodies[900].pos[0] = HUGE_VAL;
    const body *data = load(_i);
    uint64_t digest = 0;
    ASSERT_MISFIT(
        txs_buffer_digest(&schema, txs_shape_list(COUNT), data, sizeof bodies, NULL, &digest),
        "record 255, member pos[2]: 255.25 ");
    ASSERT_MISFIT(txs_store_verify(store, data, sizeof bodies, NULL, NULL),
                  "record 255, member pos[2]: 255.25 ");
    const txs_transfer rest = {.part = txs_part_range(500, 500)};
    ASSERT_MISFIT(txs_store_verify(store, data + 500, sizeof bodies / 2, &rest, NULL),
                  "record 900, member pos[0]: inf ");
    ASSERT_OK(
        txs_store_verify(store, data, sizeof bodies, &(txs_transfer){.members = "spin"}, NULL));
    txs_store_destroy(store);
}
END_TEST

START_TEST(a_fill_that_does_not_fit_changes_nothing) {
    begin(0);
    ASSERT_OK(txs_store_upload(store, bodies, sizeof bodies, NULL));
    const body bad = {.pos = {1, 2, 3}, .spin = {0, 7e4F, 0}};
    const txs_transfer some = {.part = txs_part_range(30, 9), .array_of = "spin", .async = true};
    ASSERT_MISFIT(txs_store_fill(store, &bad, sizeof bad, NULL), "member spin.y: 70000 ");
    ASSERT_MISFIT(txs_store_fill(store, &bad.spin, sizeof bad.spin, &some),
                  "member spin.y: 70000 ");
    ASSERT_OK(txs_store_verify(store, bodies, sizeof bodies, NULL, NULL));
    txs_store_destroy(store);
}
END_TEST

/* Every thread of the call then has something to report. */
START_TEST(an_upload_in_which_nothing_fits) {
    const size_t count = (runner_on_gpu() ? 4000 : 400) * (size_t)COUNT,
                 size = count * sizeof(point);
    schema = point_schema;
    schema.encode = "=unorm16:-2:-1";
    point *points = malloc(size);
    for (size_t i = 0; i < count; i++) points[i] = (point){(float)i + 3, 1, 2};
    txs_threads_set(4);
    store = suite_store(&schema, txs_shape_list(count));
    const void *data = memory_load(&suite_pool, (memory_kind)_i, points, size);
    ASSERT_MISFIT(txs_store_upload(store, data, size, NULL), "record 0, member x: 3 ");
    ASSERT_MISFIT(txs_store_verify(store, data, size, NULL, NULL), "record 0, member x: 3 ");
    for (size_t i = 0; i < count; i++) points[i] = (point){-1, -1, -1};
    ASSERT_OK(txs_store_verify(store, points, size, NULL, NULL));
    txs_store_destroy(store);
    free(points);
}
END_TEST

START_TEST(the_float_after_an_end_of_the_range_does_not_fit) {
    schema = point_schema;
    schema.encode = "=unorm16:-0.1:0.1";
    store = suite_store(&schema, txs_shape_list(1));
    const point over = {0.1F, -0.1F, nextafterf(0.1F, 1)}, under = {0, nextafterf(-0.1F, -1), 0};
    ASSERT_MISFIT(txs_store_upload(store, &over, sizeof over, NULL), "member z: 0.100000009 ");
    ASSERT_MISFIT(txs_store_upload(store, &under, sizeof under, NULL), "member y: -0.100000009 ");
    txs_store_destroy(store);
}
END_TEST

void add_misfit_tests(Suite *suite) {
    TCase *tests = suite_case(suite, "misfits", false);
    tcase_add_loop_test(tests, an_upload_names_the_lowest_record_and_keeps_the_nearest_codes, 0,
                        variants());
    tcase_add_loop_test(tests, the_record_is_named_by_its_index_in_the_whole, 0, variants());
    tcase_add_loop_test(tests, an_upload_reports_its_own_value_before_an_earlier_one, 0,
                        variants());
    tcase_add_test(tests, threads_hear_only_of_their_own_uploads);
    tcase_add_loop_test(tests, the_next_wait_reports_asynchronous_uploads_once, 0, variants());
    tcase_add_loop_test(tests, a_buffer_with_a_misfit_has_no_digest, 0, variants());
    tcase_add_test(tests, a_fill_that_does_not_fit_changes_nothing);
    if (!runner_leaves_out("huge"))
        tcase_add_loop_test(tests, an_upload_in_which_nothing_fits, 0, runner_on_gpu() ? 2 : 1);
    tcase_add_test(tests, the_float_after_an_end_of_the_range_does_not_fit);
}
