/* Shapes and buffers that trip up programs written straight against CUDA arrays. */
#include "tests/store/square.h"
#include "tests/store/suite.h"

static const struct {
    const char *members;
    txs_shape shape;
    trip how;
} trips[] = {
    /* A pitch that is not a multiple of CUDA's texture alignment. */
    {"f", {2, 348, 48, 1, 1}, {.transfer = {.row_pitch = 1392}}},
    /* Wider in bytes than a limit that counts texels. */
    {"f", {2, 17000, 5, 1, 1}, {0}},
    {"f4", {2, 7500, 2, 1, 2}, {0}},
    /* Records that are no channel format. */
    {"l4", {3, 352, 288, 1, 1}, {0}},
    {"f7", {3, 4, 4, 4, 1}, {0}},
    /* Longer than a 1D array. */
    {"f f f", {1, 100003, 1, 1, 1}, {0}},
    /* CUDA counts x in bytes here and in texels there. */
    {"f4", {1, 8, 1, 1, 1}, {.part = PART_RANGE, .origin = {3}, .extent = {1}}},
    {"f4", {2, 8, 1, 1, 1}, {.part = PART_BOX, .origin = {3}, .extent = {1, 1, 1, 1}}},
    {"f", {1, 5, 1, 1, 3}, {0}},
    {"f", {1, 5, 1, 1, 3}, {.part = PART_LAYER, .origin = {0, 0, 0, 1}}},
    {"f f f", {2, 7, 3, 1, 1}, {.transfer = {.row_pitch = 84}}},
    {"f f f", {2, 7, 3, 1, 1}, {.transfer = {.row_pitch = 100}}},
    {"f4", {2, 33, 9, 1, 1}, {.shift = 4}},
    /* A box within a buffer of 4 x 5 x 6. */
    {"f",
     {3, 4, 5, 6, 1},
     {.part = PART_BOX,
      .origin = {1, 1, 1},
      .extent = {2, 2, 2, 1},
      .transfer = {.row_pitch = 16, .slice_pitch = 80},
      .shift = 4 + 16 + 80}},
    /* As far along each axis as every GPU allows; a launch's y and z stop at 65535. */
    {"f", {2, 131072, 2, 1, 1}, {0}},
    {"f f f", {2, 2, 65536, 1, 1}, {0}},
    {"f", {3, 2, 2, 16384, 1}, {0}},
    {"f", {3, 2, 16384, 2, 1}, {0}},
    {"f", {2, 3, 2, 1, 2048}, {0}},
    {"f", {1, 37, 1, 1, 2048}, {0}},
    {"f", {1, 0, 1, 1, 1}, {0}},
    /* Records whose windows take one launch, and several. */
    {"l d64", {1, 301, 1, 1, 1}, {0}},
    {"c d200 s333", {3, 5, 9, 7, 1}, {.shift = 2}},
    {"f4096", {2, 19, 9, 1, 1}, {0}},
};

START_TEST(awkward_shapes_come_back_exactly) {
    made_schema made;
    twin t = suite_twin(schema_parse(&made, trips[_i].members), trips[_i].shape);
    trip how = trips[_i].how;
    twin_download(&t, &(trip){0});
    if (how.part != PART_WHOLE) twin_upload(&t, &(trip){0});
    for (how.memory = 0; (int)how.memory < memory_kinds(); how.memory++) twin_round_trip(&t, &how);
    ASSERT_TWIN_CLOSES(&t);
}
END_TEST

/* Each layer of a 3D grid has arrays of its own, and a launch takes as many as it can. */
START_TEST(many_small_layers_keep_their_own_records) {
    static const struct {
        const char *members, *encode;
        size_t layers;
    } grids[] = {{"f f f", NULL, 300}, {"c s d", "m2=f16", 90}, {"i d70", NULL, 9}};
    made_schema made;
    schema_parse(&made, grids[_i].members)->encode = grids[_i].encode;
    const txs_shape shape = txs_shape_layered(txs_shape_3d(5, 3, 7), grids[_i].layers);
    const size_t records = layer_records(shape) * shape.layers;
    const trip all = {.memory = suite_near_memory()};
    trip spaced = all, range = all;
    spaced.transfer.layer_pitch = layer_records(shape) * made.schema.size + 3;
    range.part = PART_RANGE;
    range.origin[0] = 131;
    range.extent[0] = records - 200;

    twin t = suite_twin(&made.schema, shape), other = suite_twin(&made.schema, shape);
    twin_round_trip(&t, &all);
    twin_rotate(&t, 5, &all);
    twin_check(&t);
    twin_round_trip(&t, &spaced);
    twin_round_trip(&t, &range);
    twin_copy(&other, &t, &all, &all);
    twin_check(&other);
    twin_fill(&t, &range);
    twin_check(&t);
    ASSERT_TWIN_CLOSES(&other);
    ASSERT_TWIN_CLOSES(&t);
}
END_TEST

START_TEST(a_pitch_too_large_for_its_buffer_is_refused) {
    static const float zeros[48][348];
    made_schema made;
    const void *data = memory_load(&suite_pool, suite_near_memory(), zeros, sizeof zeros);
    txs_store *store = suite_store(schema_parse(&made, "f"), txs_shape_2d(348, 48));
    ASSERT_OK(txs_store_upload(store, data, sizeof zeros, &(txs_transfer){.row_pitch = 1392}));
    ASSERT_REFUSED(txs_store_upload(store, data, sizeof zeros, &(txs_transfer){.row_pitch = 1408}),
                   "66816");
    txs_store_destroy(store);
}
END_TEST

START_TEST(gather_access_gives_three_floats_one_texel) {
    txs_schema schema = point_schema;
    schema.access = TXS_GATHER;
    twin t = suite_twin(&schema, txs_shape_list(100003));
    const txs_store_info info = txs_store_describe(t.store);
    twin_round_trip(&t, &(trip){0});
    ASSERT_TWIN_CLOSES(&t);
    ck_assert_uint_eq(info.plane_count, 1);
    ck_assert_uint_eq(info.stored_size, 16);
}
END_TEST

START_TEST(the_same_calls_work_from_c_and_cxx) {
    static uint32_t sent[SQUARE_SIDE * SQUARE_SIDE];
    static uint32_t back[SQUARE_SIDE * SQUARE_SIDE];
    rng_fill(&(rng){(uint64_t)_i}, sent, sizeof sent);
    const void *data = memory_load(&suite_pool, suite_near_memory(), sent, sizeof sent);
    ASSERT_OK((_i ? square_round_trip_in_cxx : square_round_trip)(runner_device(), data, back));
    ck_assert(memcmp(back, sent, sizeof sent) == 0);
}
END_TEST

static void assert_launch_covers(txs_shape shape) {
    made_schema made;
    txs_store *store = suite_store(schema_parse(&made, "c"), shape);
    const txs_launch launch = txs_store_launch(store);
    txs_store_destroy(store);
    ck_assert_uint_ge((size_t)launch.grid.x * launch.block.x, shape.width);
    ck_assert_uint_ge((size_t)launch.grid.y * launch.block.y, shape.height);
    ck_assert_uint_ge((size_t)launch.grid.z * launch.block.z, shape.depth);
    /* CUDA's limits. */
    ck_assert(launch.grid.x > 0 && launch.grid.y <= 65535 && launch.grid.z <= 65535);
    ck_assert(launch.block.x * launch.block.y * launch.block.z <= 1024 && launch.block.z <= 64);
}

START_TEST(a_launch_covers_every_record) {
    for (size_t i = 0; i < LENGTH(trips); i++) assert_launch_covers(trips[i].shape);
}
END_TEST

START_TEST(the_default_device_is_a_gpu_if_there_is_one) {
    int count = -1;
    txs_store *store = NULL;
    txs_device_info info;
    ASSERT_OK(txs_device_count(&count));
    ASSERT_OK(txs_store_create(&point_schema, txs_shape_list(1), TXS_DEVICE_DEFAULT, &store));
    ck_assert_int_eq(txs_store_describe(store).device, count ? 0 : TXS_DEVICE_HOST);
    txs_store_destroy(store);
    ASSERT_OK(txs_device_describe(runner_device(), &info));
    ck_assert(*info.name && info.memory > 0 && info.max_3d[2] >= 2048);
}
END_TEST

void add_shape_tests(Suite *suite) {
    TCase *tests = suite_case(suite, "shapes", false);
    tcase_set_tags(tests, "long");
    tcase_add_loop_test(tests, awkward_shapes_come_back_exactly, 0, LENGTH(trips));
    tcase_add_loop_test(tests, many_small_layers_keep_their_own_records, 0, 3);
    tcase_add_test(tests, a_pitch_too_large_for_its_buffer_is_refused);
    tcase_add_test(tests, gather_access_gives_three_floats_one_texel);
    tcase_add_loop_test(tests, the_same_calls_work_from_c_and_cxx, 0, 2);
    tcase_add_test(tests, a_launch_covers_every_record);
    tcase_add_test(tests, the_default_device_is_a_gpu_if_there_is_one);
}
