/* Sampling where the answer is known outright: whole coordinates, bad ones, and odd members. */
#include "tests/codec/reference.h"

#include "tests/codec/exact_txs.h"
#include "tests/codec/level_txs.h"
#include "tests/codec/ranged_txs.h"
#include "tests/codec/variant_txs.h"

#if defined __cplusplus && defined HAVE_CUDA
#include "tests/codec/halves_txs.h"
#define HAVE_HALVES
#endif

#include <math.h>

/* ---- A row, as a 2D grid so that the hardware can filter it ---- */

typedef struct query {
    double x, layer;
    float answer;
} query;

enum { IN_FLOATS, IN_DOUBLES, FILTERED, BLENDED, WAYS };

STEP(ask_row, exact_field2d, query) {
    if (at.i) return;
    const float x = (float)data->x;
    if (mode == IN_FLOATS) data->answer = exact_sample_vel_x(view, x, 0.0F);
    if (mode == IN_DOUBLES) data->answer = exact_sample_vel_x(view, data->x, 0.0F);
    if (mode == FILTERED) data->answer = exact_filter_vel_x(view, x, 0.0F);
    if (mode == BLENDED) data->answer = exact_blend_vel_x(view, data->layer, x, 0);
}

/* Its second layer is all NaN. */
static txs_store *row_new(const float *values, size_t count) {
    SHARED(flow, records, 2 * count);
    for (size_t i = 0; i < 2 * count; i++) records[i].vel.x = i < count ? values[i] : NAN;
    return store_new(&exact_schema, txs_shape_layered(txs_shape_2d(count, 1), 2), records);
}

static float ask(txs_store *store, txs_boundary boundary, int way, double layer, double x) {
    SHARED(query, q, 1);
    q->x = x;
    q->layer = layer;
    q->answer = -1;
    TAKE(exact_grid2d, view, store);
    ask_row(store, exact_field(view, boundary, TXS_CLAMP), q, way);
    return q->answer;
}

START_TEST(cell_i_is_at_i) {
    const float values[] = {0, 10, 20};
    ck_assert_float_eq(ask(row_new(values, 3), TXS_CLAMP, _i, 0, 1), 10);
}
END_TEST

START_TEST(each_boundary_just_past_the_ends) {
    const float values[] = {10, 20, 30, 40};
    const float before[] = {10, 40, 10, 0}, after[] = {40, 10, 40, 0}, beyond[] = {40, 20, 30, 0};
    txs_store *row = row_new(values, 4);
    for (int b = TXS_CLAMP; b <= TXS_ZERO; b++) {
        ck_assert_float_eq(ask(row, (txs_boundary)b, _i, 0, -1), before[b]);
        ck_assert_float_eq(ask(row, (txs_boundary)b, _i, 0, 4), after[b]);
        ck_assert_float_eq(ask(row, (txs_boundary)b, _i, 0, 5), beyond[b]);
        ck_assert_float_eq(ask(row, (txs_boundary)b, _i, 0, 3.5), (40 + after[b]) / 2);
    }
}
END_TEST

START_TEST(a_fraction_is_exact_unless_filtered) {
    const float values[] = {0, 1};
    const float found = ask(row_new(values, 2), TXS_CLAMP, _i, 0, 0.3);
    ck_assert_float_le(fabsf(found - 0.3F), _i == FILTERED ? 1.0F / 256 : 0);
}
END_TEST

START_TEST(a_whole_coordinate_gives_its_cell_and_ignores_the_next) {
    const float values[] = {7, NAN, -0.0F, INFINITY, 1e-42F};
    txs_store *row = row_new(values, 5);
    for (int way = 0; way < WAYS; way++) {
        if (way == FILTERED || _i == 1) continue;
        ck_assert_uint_eq(txs_single_bits(ask(row, TXS_PERIODIC, way, 0, _i)),
                          txs_single_bits(values[_i]));
        ck_assert_uint_eq(txs_single_bits(ask(row, TXS_PERIODIC, way, 0, _i - 10)),
                          txs_single_bits(values[_i]));
    }
    ck_assert_float_nan(ask(row, TXS_PERIODIC, IN_FLOATS, 0, 0.5));
}
END_TEST

START_TEST(a_constant_field_stays_constant) {
    const float values[] = {0.1F, 0.1F, 0.1F};
    txs_store *row = row_new(values, 3);
    for (int i = -20; i < 20; i++)
        ck_assert_float_eq(ask(row, TXS_MIRROR, _i, 0, i * 0.37), values[0]);
}
END_TEST

/* At these points the weight is so near 1 that it rounds to it. */
START_TEST(a_sample_stays_between_its_cells) {
    const float values[] = {0.1F, 40, 0.1F, 300};
    txs_store *row = row_new(values, 4);
    ck_assert_float_ge(ask(row, TXS_PERIODIC, _i, 0, 1.99999999), 0.1F);
    ck_assert_float_ge(ask(row, TXS_PERIODIC, _i, 0, -1e-20), 0.1F);
}
END_TEST

STEP(filter_around, ranged_field2d, wind) {
    data[at.i].speed = ranged_filter_speed(view, 0.37F * (float)at.i - 9, 5 - 0.11F * (float)at.i);
}

START_TEST(a_filtered_range_can_be_stored_again) {
    enum { SIDE_CELLS = 10, CELLS = SIDE_CELLS * SIDE_CELLS };
    SHARED(wind, cells, CELLS);
    for (int i = 0; i < CELLS; i++) cells[i].speed = 0.7F;
    txs_store *store = store_new(&ranged_schema, txs_shape_2d(SIDE_CELLS, SIDE_CELLS), cells);
    TAKE(ranged_grid2d, view, store);
    filter_around(store, ranged_field(view, TXS_PERIODIC, TXS_MIRROR), cells, 0);
    for (int i = 0; i < CELLS; i++) ck_assert_float_eq(cells[i].speed, 0.7F);
}
END_TEST

START_TEST(an_infinite_edge_extends_beyond_a_clamped_grid) {
    const float values[] = {INFINITY, 1};
    ck_assert_float_infinite(ask(row_new(values, 2), TXS_CLAMP, _i, 0, -0.5));
}
END_TEST

/* As floats, 2^24 + 1 and 2^24 are the same place. */
START_TEST(one_double_makes_the_point_double) {
    const float values[] = {1, 2};
    txs_store *row = row_new(values, 2);
    ck_assert_float_eq(ask(row, TXS_PERIODIC, IN_DOUBLES, 0, 16777217), 2);
    ck_assert_float_eq(ask(row, TXS_PERIODIC, IN_FLOATS, 0, 16777217), 1);
}
END_TEST

static const struct {
    int way;
    double layer, x;
    const char *report;
} strays[] = {{IN_FLOATS, 0, NAN, "coordinate nan"},
              {IN_DOUBLES, 0, -INFINITY, "coordinate -inf"},
              {IN_DOUBLES, 0, 4611686018427387904.0, "coordinate 4.61169e+18"},
              {IN_FLOATS, 0, -1e30, "coordinate -1e+30"},
              {FILTERED, 0, NAN, "coordinate nan"},
              {BLENDED, 0.5, INFINITY, "coordinate inf"},
              {BLENDED, NAN, 0, "coordinate nan"},
              {BLENDED, -0.25, 0, "layer -1 of 2"},
              {BLENDED, 1.25, 0, "layer 2 of 2"},
              {BLENDED, 7, 0, "layer 7 of 2"}};

START_TEST(a_bad_coordinate_gives_zero_and_is_reported_once) {
    const float values[] = {1, 2};
    txs_store *row = row_new(values, 2);
    ck_assert_float_eq(ask(row, TXS_CLAMP, strays[_i].way, strays[_i].layer, strays[_i].x), 0);
    ASSERT_STATUS(txs_store_wait(row, NULL), TXS_ERROR_INDEX);
    ASSERT_MESSAGE(strays[_i].report);
    ASSERT_OK(txs_store_wait(row, NULL));
}
END_TEST

/* ---- Fields with no cells ---- */

STEP(ask_nothing, level_list, float) {
    const level_field1d field = level_field(view, (txs_boundary)mode);
    data[at.i] = level_load(field, 0) + level_load(field, -5) + level_sample(field, 0.5F) +
                 level_blend(field, 0, 2.5) + (float)field.count;
}

START_TEST(an_empty_list_or_a_refused_view_gives_zero) {
    const txs_store *thread = store_new(&level_schema, txs_shape_list(1), NULL);
    txs_store *empty = store_new(&level_schema, txs_shape_list(0), NULL);
    TAKE(level_list, view, empty);
    if (_i / 4) ASSERT_REFUSED(level_list_view(NULL, SIDE, &view), "NULL");
    SHARED(float, sum, 1);
    *sum = 1;
    ask_nothing(thread, view, sum, _i % 4);
    ck_assert_float_eq(*sum, 0);
    ASSERT_OK(txs_store_wait(empty, NULL));
}
END_TEST

/* ---- Odd members ---- */

STEP(ask_variant, variant_field1d, variant) {
    if (at.i) return;
    data[0] = variant_sample(view, 0.25F);
    data[1] = variant_mix(variant_load(view, 0), variant_load(view, 1), 0.25);
    data[2].mixed.real = variant_sample_mixed_real(view, 0.25F);
    data[2].parts[0].sum = variant_sample_parts_at_sum(view, 0.25F, 4);
    data[2].parts[1].sum = variant_mix_parts_at_sum(1e20, 3, 1);
    data[2].parts[2].sum = variant_mix_parts_at_sum(1, 3, -2);
}

START_TEST(only_floating_members_are_interpolated) {
    SHARED(variant, cells, 2);
    SHARED(variant, found, 4);
    variant *expected = &found[3];
    cells[1].mixed.real = 16;
    for (int k = 0; k < 5; k++) {
        expected->same.all[k % 3] = (cells[1].same.all[k % 3] = (float)(k + 1)) / 4;
        expected->parts[k].weight = (cells[1].parts[k].weight = (float)(k + 10)) / 4;
        expected->parts[k].sum = (cells[1].parts[k].sum = 1e300 * k) / 4;
        cells[0].parts[k].tag = cells[1].parts[k].tag = 9;
    }
    txs_store *store = store_new(&variant_schema, txs_shape_list(2), cells);
    TAKE(variant_list, view, store);
    ask_variant(store, variant_field(view, TXS_ZERO), found, 0);
    ASSERT_SAME_BYTES(&found[0], expected, sizeof *expected);
    ASSERT_SAME_BYTES(&found[1], expected, sizeof *expected);
    ck_assert_float_eq(found[2].mixed.real, 4);
    ck_assert_double_eq(found[2].parts[0].sum, 1e300);
    ck_assert_double_eq(found[2].parts[1].sum, 3);
    ck_assert_double_eq(found[2].parts[2].sum, -3);
}
END_TEST

#ifdef HAVE_HALVES
STEP(ask_halves, halves_field2d, halves_value) {
    if (at.i) return;
    data[0] = halves_sample(view, 0.25F, 0.5F);
    data[1] = halves_filter(view, 0.25F, 0.5F);
}

/* The difference of the first two is too large for a half. */
START_TEST(halves_are_interpolated_in_float) {
    SHARED(halves_value, cells, 4);
    SHARED(halves_value, found, 2);
    for (int i = 0; i < 4; i++) {
        cells[i].along = __float2half(i % 2 ? 60000.0F : -60000.0F);
        cells[i].vertical = __float2half((float)i);
    }
    txs_store *store = store_new(&halves_schema, txs_shape_2d(2, 2), cells);
    TAKE(halves_grid2d, view, store);
    ask_halves(store, halves_field(view, TXS_CLAMP, TXS_CLAMP), found, 0);
    for (int i = 0; i < 2; i++) {
        ck_assert_float_eq(__half2float(found[i].along), -30000);
        ck_assert_float_eq(__half2float(found[i].across), 0);
        ck_assert_float_eq(__half2float(found[i].vertical), 1.25F);
    }
}
END_TEST
#endif

void add_corner_tests(TCase *tests) {
    tcase_add_loop_test(tests, cell_i_is_at_i, 0, WAYS);
    tcase_add_loop_test(tests, each_boundary_just_past_the_ends, 0, WAYS);
    tcase_add_loop_test(tests, a_fraction_is_exact_unless_filtered, 0, WAYS);
    tcase_add_loop_test(tests, a_whole_coordinate_gives_its_cell_and_ignores_the_next, 0, 5);
    tcase_add_loop_test(tests, a_constant_field_stays_constant, 0, FILTERED);
    tcase_add_loop_test(tests, a_sample_stays_between_its_cells, 0, WAYS);
    tcase_add_loop_test(tests, an_infinite_edge_extends_beyond_a_clamped_grid, 0, FILTERED);
    tcase_add_test(tests, a_filtered_range_can_be_stored_again);
    tcase_add_test(tests, one_double_makes_the_point_double);
    tcase_add_loop_test(tests, a_bad_coordinate_gives_zero_and_is_reported_once, 0,
                        sizeof strays / sizeof *strays);
    tcase_add_loop_test(tests, an_empty_list_or_a_refused_view_gives_zero, 0, 8);
    tcase_add_test(tests, only_floating_members_are_interpolated);
#ifdef HAVE_HALVES
    tcase_add_test(tests, halves_are_interpolated_in_float);
#endif
}
