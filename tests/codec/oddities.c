/* Records whose names, qualifiers, options or sizes need something special of the emitter. */
#include "tests/codec/suite.h"

#include "tests/codec/clash_txs.h"
#include "tests/codec/extended_txs.h"
#include "tests/codec/sparse_txs.h"
#include "tests/codec/wide_txs.h"
#ifdef __cplusplus
#include "tests/codec/sealed_txs.h"
#include "tests/codec/standard_txs.h"
#endif

STEP(read_clash, clash_list, int64_t) {
    data[0] = clash_load_a_b(view, at.i);
    data[1] = clash_load_a_b_2(view, at.i);
    data[2] = clash_load_a_b_3(view, at.i);
    data[3] =
        clash_load_view(view, at.i) + clash_load_list(view, at.i) + clash_load_source(view, at.i);
    data[4] = clash_load(view, at.i).fixed;
    data[5] = clash_load_limits(view, at.i).v[1];
    data[6] = clash_load_grid_at(view, at.i, 1).v[2];
    data[7] = clash_load_lone(view, at.i);
    clash_store_fixed(view, at.i, 70);
    clash_store_lone(view, at.i, -(INT64_C(1) << 38));
}

START_TEST(colliding_names_and_const_members) {
    const clash sent = {{1}, 2, 3, 100, 20, 3, 7, {8, 9}, {{10, 11, 12}, {13, 14, 15}}, -16};
    const int64_t wanted[] = {2, 3, 1, 123, 7, 9, 15, -16};
    txs_store *store = store_new(&clash_schema, txs_shape_list(1), &sent);
    TAKE(clash_list, list, store);
    SHARED(int64_t, found, 8);
    read_clash(store, list, found, 0);
    for (size_t i = 0; i < 8; i++) ck_assert_int_eq(found[i], wanted[i]);
    const clash *back = (const clash *)store_contents(store);
    ck_assert_int_eq(back->fixed, 70);
    ck_assert_int_eq(back->lone, -(INT64_C(1) << 38));
}
END_TEST

STEP(read_sparse, sparse_list, sparse) {
    data[0] = sparse_load(view, at.i);
    data[1].pos = sparse_load_pos(view, at.i);
    for (int k = 0; k < 3; k++) data[1].history[k] = sparse_load_history_at(view, at.i, k);
    sparse_store_history_at(view, at.i, 1, 99);
}

START_TEST(omitted_members_load_as_zero) {
    const sparse sent = {{1, 2, 3}, 4, {5, 6, 7}}, wanted = {{1, 0, 3}, 0, {5, 0, 7}};
    txs_store *store = store_new(&sparse_schema, txs_shape_list(1), &sent);
    TAKE(sparse_list, list, store);
    SHARED(sparse, found, 2);
    found[0] = found[1] = sent;
    found[1].scratch = 0;
    read_sparse(store, list, found, 0);
    ASSERT_SAME_BYTES(&found[0], &wanted, sizeof wanted);
    ASSERT_SAME_BYTES(&found[1], &wanted, sizeof wanted);
    ASSERT_SAME_BYTES(store_contents(store), &wanted, sizeof wanted);
}
END_TEST

enum { WIDE_COUNT = 37 };

/* Mode 0 loads every element, and mode 1 stores them. */
STEP(wide_elements, wide_list, wide) {
    wide *w = &data[at.i];
    if (mode) {
        wide_store_tag(view, at.i, w->tag);
        for (int k = 0; k < 100; k++) wide_store_points_at(view, at.i, k, w->points[k]);
        for (int k = 0; k < 701; k++) wide_store_samples_at(view, at.i, k, w->samples[k]);
        for (int k = 0; k < 301; k++) wide_store_marks_at(view, at.i, k, w->marks[k]);
    } else {
        w->tag = wide_load_tag(view, at.i);
        for (int k = 0; k < 100; k++) w->points[k] = wide_load_points_at(view, at.i, k);
        for (int k = 0; k < 701; k++) w->samples[k] = wide_load_samples_at(view, at.i, k);
        for (int k = 0; k < 301; k++) w->marks[k] = wide_load_marks_at(view, at.i, k);
    }
}

static wide *random_wides(void) {
    SHARED(wide, records, WIDE_COUNT);
    rng r = {11};
    rng_fill(&r, records, WIDE_COUNT * sizeof *records);
    return records;
}

START_TEST(elements_of_long_arrays) {
    wide *sent = random_wides();
    SHARED(wide, loaded, WIDE_COUNT);
    txs_store *store = store_new(&wide_schema, txs_shape_list(WIDE_COUNT), NULL);
    TAKE(wide_list, list, store);
    wide_elements(store, list, sent, 1);
    ASSERT_OK(txs_store_verify(store, sent, WIDE_COUNT * sizeof *sent, NULL, NULL));
    wide_elements(store, list, loaded, 0);
    ASSERT_OK(txs_store_verify(store, loaded, WIDE_COUNT * sizeof *loaded, NULL, NULL));
}
END_TEST

/* These two use host views in every build: one record outgrows a thread's registers, which the
 * build makes an error, and the other cannot be in a kernel at all. */
START_TEST(whole_records_of_4_kib) {
    const wide *sent = random_wides();
    txs_store *store = NULL;
    wide_list list;
    ASSERT_OK(txs_store_create(&wide_schema, txs_shape_list(2), TXS_DEVICE_HOST, &store));
    ASSERT_OK(wide_list_view(store, TXS_ON_HOST, &list));
    wide_store(list, 0, sent[0]);
    wide_store(list, 1, sent[1]);
    ASSERT_OK(txs_store_verify(store, sent, 2 * sizeof *sent, NULL, NULL));
    wide_store_samples(list, 0, wide_load_samples(list, 1));
    const wide mixed = wide_load(list, 0);
    ASSERT_SAME_BYTES(mixed.samples, sent[1].samples, sizeof mixed.samples);
    ASSERT_SAME_BYTES(mixed.points, sent[0].points, sizeof mixed.points);
    ASSERT_SAME_BYTES(mixed.marks, sent[0].marks, sizeof mixed.marks);
    txs_store_destroy(store);
}
END_TEST

START_TEST(long_double_has_bulk_calls_and_host_accessors) {
    const extended sent = {'a', 1 + 1 / 3.0L};
    const txs_store *bulk = store_new(&extended_schema, txs_shape_list(1), &sent);
    ck_assert(((const extended *)store_contents(bulk))->sum == sent.sum);

    txs_store *store = NULL;
    extended_list list;
    ASSERT_OK(txs_store_create(&extended_schema, txs_shape_list(1), TXS_DEVICE_HOST, &store));
    ASSERT_OK(extended_list_view(store, TXS_ON_HOST, &list));
    extended_store(list, 0, sent);
    ck_assert(extended_load_sum(list, 0) == sent.sum);
    txs_store_destroy(store);
}
END_TEST

#ifdef __cplusplus
STEP(read_sealed, sealed_list, int64_t) {
    if (at.i) return;
    data[0] = sealed_load_key(view, 0);
    data[1] = sealed_load_keyed_key(view, 0);
    data[2] = sealed_load_secret(view, 0);
    sealed_store(view, 1, sealed_load(view, 0));
}

START_TEST(a_class_that_cannot_be_assigned) {
    const sealed sent[] = {{1, 2, 3}, {4, 5, 6}};
    txs_store *store = store_new(&sealed_schema, txs_shape_list(2), sent);
    TAKE(sealed_list, list, store);
    SHARED(int64_t, found, 3);
    read_sealed(store, list, found, 0);
    ck_assert(found[0] == 1 && found[1] == 2 && found[2] == 3);
    const sealed *back = (const sealed *)store_contents(store) + 1;
    ck_assert(back->key == 1 && back->keyed::key == 2 && back->reveal() == 3);
}
END_TEST

STEP(use_standard, standard_list, float) {
    data[0] = standard_load_grid_at_at(view, at.i, 2, 1);
    data[1] = standard_load_ends_at(view, at.i, 1).y;
    const std::array<int16_t, 2> row = standard_load_grid_at(view, at.i, 1);
    standard_store_grid_at(view, at.i, 0, row);
}

START_TEST(standard_containers_hide_their_own_member) {
    const standard sent = {{{{{1, 2}}, {{3, 4}}, {{5, 6}}}}, {{{7, 8, 9}, {10, 11, 12}}}};
    txs_store *store = store_new(&standard_schema, txs_shape_list(1), &sent);
    TAKE(standard_list, list, store);
    SHARED(float, found, 2);
    use_standard(store, list, found, 0);
    ck_assert(found[0] == 6 && found[1] == 11);
    ck_assert(((const standard *)store_contents(store))->grid[0] == sent.grid[1]);
}
END_TEST
#endif

void add_oddity_tests(TCase *tests) {
    tcase_add_test(tests, colliding_names_and_const_members);
    tcase_add_test(tests, omitted_members_load_as_zero);
    tcase_add_test(tests, elements_of_long_arrays);
    tcase_add_test(tests, whole_records_of_4_kib);
    tcase_add_test(tests, long_double_has_bulk_calls_and_host_accessors);
#ifdef __cplusplus
    tcase_add_test(tests, a_class_that_cannot_be_assigned);
    tcase_add_test(tests, standard_containers_hide_their_own_member);
#endif
}
