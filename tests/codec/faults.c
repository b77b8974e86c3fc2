/* Views cannot be misused: a bad index does no harm and is reported, and a bad view is refused. */
#include "tests/codec/suite.h"

#include "tests/codec/records.h"

/* One thread loads, stores and loads a member, at an index and in a layer that the test chooses. */
typedef struct attempt {
    int64_t x, y, z, layer, k;
    tracer_t record;
    float element;
} attempt;

enum { WHOLE, ELEMENT };

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_ATTEMPT(shape, ...)                                                                 \
    STEP(try_##shape, tracer_##shape, attempt) {                                                   \
        if (at.i) return;                                                                          \
        const tracer_t stray = {{9, 9, 9}, 9};                                                     \
        if (data->layer) view = tracer_layer(view, (size_t)data->layer);                           \
        if (mode == WHOLE) data->record = tracer_load(view, __VA_ARGS__);                          \
        data->element = tracer_load_where_at(view, __VA_ARGS__, data->k);                          \
        if (mode == WHOLE) tracer_store(view, __VA_ARGS__, stray);                                 \
        tracer_store_where_at(view, __VA_ARGS__, data->k, 9);                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ATTEMPT(list, (size_t)data->x)
DEFINE_ATTEMPT(grid2d, data->x, data->y)
DEFINE_ATTEMPT(grid3d, data->x, data->y, data->z)

#define FAR (INT64_C(1) << 32) /* is 0 in 32 bits */

static const struct {
    int rank;
    int64_t x, y, z, layer, k;
    const char *report;
} strays[] = {{1, 5, 0, 0, 0, 0, "index (5)"},
              {1, -1, 0, 0, 0, 0, "index (-1)"},
              {1, FAR, 0, 0, 0, 0, "index (4294967296)"},
              {2, 5, 0, 0, 0, 0, "index (5, 0)"},
              {2, -1, 1, 0, 1, 0, "index (-1, 1)"},
              {2, 0, 4, 0, 0, 0, "index (0, 4)"},
              {2, 0, FAR, 0, 0, 0, "index (0, 4294967296)"},
              {3, 0, -1, 1, 0, 0, "index (0, -1, 1)"},
              {3, 0, 0, 3, 0, 0, "index (0, 0, 3)"},
              {3, 0, 0, -FAR, 1, 0, "index (0, 0, -4294967296)"},
              {1, 0, 0, 0, 2, 0, "layer 2 of 2"},
              {2, 0, 0, 0, -1, 0, "layer -1 of 2"},
              {3, 0, 0, 0, 2, 0, "layer 2 of 2"},
              {1, 0, 0, 0, 0, 3, "subscript 3 of an array of 3"},
              {2, 0, 0, 0, 0, -1, "subscript -1 of an array of 3"},
              {3, 0, 0, 0, 0, FAR, "subscript 4294967296 of an array of 3"}};

static txs_store *full_store(int rank) {
    const txs_shape shapes[] = {txs_shape_list(5), txs_shape_2d(5, 4), txs_shape_3d(5, 4, 3)};
    const tracer_t value = {{1, 2, 3}, 4};
    txs_store *store = store_new(&tracer_schema, txs_shape_layered(shapes[rank - 1], 2), NULL);
    ASSERT_OK(txs_store_fill(store, &value, sizeof value, NULL));
    return store;
}

static attempt *attempt_new(void) {
    SHARED(attempt, a, 1);
    a->record.label = 7;
    a->element = 7;
    return a;
}

static void assert_loaded_zero(const attempt *a, int mode) {
    const tracer_t zero = {{0, 0, 0}, 0};
    ck_assert(a->element == 0);
    if (mode == WHOLE) ASSERT_SAME_BYTES(&a->record, &zero, sizeof zero);
}

/* The next call that waits reports the fault, and the one after that finds the store unchanged. */
static void assert_reported_once(const txs_store *store, const char *report, uint64_t before) {
    ASSERT_STATUS(txs_store_wait(store, NULL), TXS_ERROR_INDEX);
    ASSERT_MESSAGE(report);
    ck_assert_uint_eq(store_digest(store), before);
}

START_TEST(a_stray_index_is_harmless_and_reported_once) {
    txs_store *store = full_store(strays[_i].rank);
    const uint64_t before = store_digest(store);
    const int mode = strays[_i].k ? ELEMENT : WHOLE;
    attempt *a = attempt_new();
    a->x = strays[_i].x;
    a->y = strays[_i].y;
    a->z = strays[_i].z;
    a->layer = strays[_i].layer;
    a->k = strays[_i].k;
    if (strays[_i].rank == 1) {
        TAKE(tracer_list, view, store);
        try_list(store, view, a, mode);
    } else if (strays[_i].rank == 2) {
        TAKE(tracer_grid2d, view, store);
        try_grid2d(store, view, a, mode);
    } else {
        TAKE(tracer_grid3d, view, store);
        try_grid3d(store, view, a, mode);
    }
    assert_loaded_zero(a, mode);
    assert_reported_once(store, strays[_i].report, before);
}
END_TEST

START_TEST(a_bad_layer_chosen_before_the_launch) {
    txs_store *store = full_store(3);
    const uint64_t before = store_digest(store);
    TAKE(tracer_grid3d, view, store);
    attempt *a = attempt_new();
    try_grid3d(store, tracer_layer(tracer_layer(view, 5), 1), a, WHOLE);
    assert_loaded_zero(a, WHOLE);
    assert_reported_once(store, "layer 5 of 2", before);
}
END_TEST

START_TEST(a_download_reports_a_fault_too) {
    txs_store *store = full_store(1);
    TAKE(tracer_list, view, store);
    attempt *a = attempt_new();
    a->x = 77;
    try_list(store, view, a, WHOLE);
    SHARED(tracer_t, records, 10);
    ASSERT_STATUS(txs_store_download(store, records, 10 * sizeof *records, NULL), TXS_ERROR_INDEX);
    ASSERT_MESSAGE("index (77)");
    ASSERT_OK(txs_store_wait(store, NULL));
}
END_TEST

START_TEST(a_view_must_match_its_store) {
    txs_store *store = store_new(&wind_sample_schema, txs_shape_list(5), NULL);
    tracer_list other_record;
    wind_sample_gather_list other_access;
    wind_sample_const_grid2d other_rank;
    wind_sample_list list;
    ASSERT_REFUSED(tracer_list_view(store, SIDE, &other_record), "plan");
    ASSERT_REFUSED(wind_sample_gather_list_view(store, SIDE, &other_access), "plan");
    ASSERT_REFUSED(wind_sample_const_grid2d_view(store, SIDE, &other_rank), "2D grid");
    ASSERT_REFUSED(wind_sample_list_view(store, runner_on_gpu() ? TXS_ON_HOST : TXS_ON_GPU, &list),
                   "host");
    ASSERT_REFUSED(wind_sample_list_view(NULL, SIDE, &list), "NULL");
    ASSERT_REFUSED(wind_sample_list_view(store, SIDE, NULL), "NULL");
}
END_TEST

START_TEST(a_refused_view_is_empty_and_harmless) {
    txs_store *store = full_store(1);
    const uint64_t before = store_digest(store);
    TAKE(tracer_list, view, store);
    ASSERT_REFUSED(tracer_list_view(full_store(2), SIDE, &view), "2D grid");
    ck_assert_uint_eq(view.count, 0);
    attempt *a = attempt_new();
    a->layer = _i;
    try_list(store, view, a, WHOLE);
    assert_loaded_zero(a, WHOLE);
    ck_assert_uint_eq(store_digest(store), before);
}
END_TEST

void add_fault_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_stray_index_is_harmless_and_reported_once, 0,
                        sizeof strays / sizeof *strays);
    tcase_add_test(tests, a_download_reports_a_fault_too);
    tcase_add_test(tests, a_view_must_match_its_store);
    tcase_add_loop_test(tests, a_refused_view_is_empty_and_harmless, 0, 2);
    tcase_add_test(tests, a_bad_layer_chosen_before_the_launch);
}
