/* Records and values that are easy to get wrong. */
#include "tests/store/suite.h"

static uint64_t digest_of_list(const txs_schema *schema, const void *records, size_t count) {
    txs_store *store = suite_store(schema, txs_shape_list(count));
    ASSERT_OK(txs_store_upload(store, records, count * schema->size, NULL));
    const uint64_t digest = suite_digest(store, NULL);
    txs_store_destroy(store);
    return digest;
}

START_TEST(the_documented_digest) {
    const point points[] = {{1, 2, 3}, {4, 5, 6}};
    ck_assert_uint_eq(digest_of_list(&point_schema, points, 2), 0x74c952e5baf1b694);
}
END_TEST

static void assert_same_bits_return(const char *members, const void *record) {
    made_schema made;
    const txs_schema *schema = schema_parse(&made, members);
    unsigned char back[16] = {0};
    txs_store *store = suite_store(schema, txs_shape_list(1));
    ASSERT_OK(txs_store_upload(store, record, schema->size, NULL));
    ASSERT_OK(txs_store_download(store, back, schema->size, NULL));
    txs_store_destroy(store);
    ck_assert_msg(memcmp(back, record, schema->size) == 0, "the bits of %s changed", members);
}

START_TEST(special_values_keep_their_bits) {
    const struct {
        double real;
        int64_t whole;
    } wide = {-0.0, ((int64_t)1 << 53) + 1};
    assert_same_bits_return("d l", &wide);
    /* A signalling NaN, a denormal, a NaN with a payload, and -0. */
    const uint32_t floats[] = {0x7F800001, 0x00000001, 0xFFC12345, 0x80000000};
    assert_same_bits_return("f", floats);
    assert_same_bits_return("f2", floats);
    assert_same_bits_return("f4", floats);
}
END_TEST

START_TEST(padding_is_not_hashed) {
    made_schema made;
    const txs_schema *schema = schema_parse(&made, "c d");
    unsigned char record[16] = {1, 0, 0, 0, 0, 0, 0, 0, 2, 3, 4, 5, 6, 7, 8, 9};
    const uint64_t clean = digest_of_list(schema, record, 1);
    memset(record + 1, 0xFF, 7);
    ck_assert_uint_eq(digest_of_list(schema, record, 1), clean);
    record[0]++;
    ck_assert_uint_ne(digest_of_list(schema, record, 1), clean);
}
END_TEST

START_TEST(equal_changes_to_equal_records_do_not_cancel) {
    static point points[40000];
    const uint64_t zeros = digest_of_list(&point_schema, points, LENGTH(points));
    points[37178].z = points[37194].z = -0.0F;
    ck_assert_uint_ne(digest_of_list(&point_schema, points, LENGTH(points)), zeros);
}
END_TEST

static void assert_mismatch(const txs_store *store, const body *bodies, size_t count, size_t record,
                            const char *member) {
    txs_verdict verdict;
    ASSERT_STATUS(txs_store_verify(store, bodies, count * sizeof *bodies, NULL, &verdict),
                  TXS_ERROR_MISMATCH);
    ASSERT_MESSAGE(member);
    ck_assert_uint_ne(verdict.store_digest, verdict.buffer_digest);
    ck_assert_uint_eq(verdict.record, record);
    ck_assert_str_eq(verdict.member, member);
}

START_TEST(verify_names_the_record_and_the_member) {
    enum { COUNT = 100 };
    body bodies[COUNT] = {{0}};
    for (int i = 0; i < COUNT; i++) bodies[i].id = (short)i;
    txs_store *store = suite_store(&body_schema, txs_shape_2d(10, 10));
    ASSERT_OK(txs_store_upload(store, bodies, sizeof bodies, NULL));

    bodies[99].alive ^= 1;
    assert_mismatch(store, bodies, COUNT, 99, "alive");
    bodies[99].spin.y = -0.0F;
    assert_mismatch(store, bodies, COUNT, 99, "spin.y");
    bodies[41].id = 70;
    bodies[70].id = 41;
    assert_mismatch(store, bodies, COUNT, 41, "id");
    bodies[0].pos[2] = -0.0;
    assert_mismatch(store, bodies, COUNT, 0, "pos[2]");
    txs_store_destroy(store);
}
END_TEST

/* C++ may put a derived class's member in its base's tail padding, so the two have one size. */
START_TEST(a_stride_spares_tail_padding) {
    made_schema made;
    const txs_schema *base = schema_parse(&made, "d c");
    struct {
        double weight;
        char tag, derived;
    } items[] = {{1, 'a', 'x'}, {2, 'b', 'y'}};
    txs_store *store = suite_store(base, txs_shape_list(2));
    ASSERT_OK(
        txs_store_download(store, items, sizeof items, &(txs_transfer){.stride = sizeof *items}));
    ck_assert(items[0].tag == 0 && items[0].derived == 'x');
    ck_assert(items[1].tag == 0 && items[1].derived == 'y');
    ASSERT_OK(txs_store_download(store, items, sizeof items, NULL));
    ck_assert(items[0].derived == 0 && items[1].derived == 0);
    txs_store_destroy(store);
}
END_TEST

START_TEST(members_move_to_and_from_plain_arrays) {
    const float masses[] = {1, 2, 3};
    const point spin = {4, 5, 6};
    txs_store *store = suite_store(&body_schema, txs_shape_list(3));
    ASSERT_OK(txs_store_upload(store, masses, sizeof masses, &(txs_transfer){.array_of = "mass"}));
    ASSERT_OK(txs_store_fill(store, &spin, sizeof spin,
                             &(txs_transfer){.part = txs_part_range(1, 2), .array_of = "spin"}));

    float y[3];
    ASSERT_OK(txs_store_download(store, y, sizeof y, &(txs_transfer){.array_of = "spin.y"}));
    ck_assert(y[0] == 0 && y[1] == 5 && y[2] == 5);
    body bodies[3] = {{.id = 7}, {.id = 8}, {.id = 9}};
    ASSERT_OK(txs_store_download(store, bodies, sizeof bodies,
                                 &(txs_transfer){.members = "mass,spin.z"}));
    ck_assert(bodies[2].mass == 3 && bodies[2].spin.z == 6 && bodies[2].spin.y == 0);
    ck_assert_int_eq(bodies[2].id, 9);
    txs_store_destroy(store);
}
END_TEST

START_TEST(a_store_outlives_its_schema) {
    made_schema made;
    const int records[] = {1, 2, 3, 4};
    txs_store *store = suite_store(schema_parse(&made, "i i"), txs_shape_list(2));
    explicit_bzero(&made, sizeof made);
    int second[2];
    ASSERT_OK(txs_store_upload(store, records, sizeof records, NULL));
    ASSERT_OK(txs_store_download(store, second, sizeof second, &(txs_transfer){.array_of = "m1"}));
    txs_store_destroy(store);
    ck_assert(second[0] == 2 && second[1] == 4);
}
END_TEST

START_TEST(a_store_describes_itself) {
    const txs_shape shape = txs_shape_layered(txs_shape_3d(2, 3, 4), 5);
    txs_store *store = suite_store(&body_schema, shape);
    const txs_store_info info = txs_store_describe(store);
    txs_store_destroy(store);
    ck_assert_int_eq(info.device, runner_device());
    ck_assert(info.shape.rank == 3 && info.shape.width == 2 && info.shape.height == 3);
    ck_assert(info.shape.depth == 4 && info.shape.layers == 5);
    ck_assert_uint_eq(info.records, 120);
    ck_assert_uint_eq(info.record_size, sizeof(body));
    ck_assert_uint_eq(info.packed_size, 1 + 24 + 12 + 2 + 4 + 1);
    ck_assert_uint_eq(info.stored_size, 44);
}
END_TEST

void add_record_tests(Suite *suite) {
    TCase *tests = suite_case(suite, "records", false);
    tcase_add_test(tests, the_documented_digest);
    tcase_add_test(tests, special_values_keep_their_bits);
    tcase_add_test(tests, padding_is_not_hashed);
    tcase_add_test(tests, equal_changes_to_equal_records_do_not_cancel);
    tcase_add_test(tests, verify_names_the_record_and_the_member);
    tcase_add_test(tests, a_stride_spares_tail_padding);
    tcase_add_test(tests, members_move_to_and_from_plain_arrays);
    tcase_add_test(tests, a_store_outlives_its_schema);
    tcase_add_test(tests, a_store_describes_itself);
}
