/* Accessors of encoded members give the codes and values that the bulk calls give. */
#include "tests/codec/reference.h"

#include "tests/codec/coarse_txs.h"
#include "tests/codec/packed_txs.h"
#include "tests/codec/thin_txs.h"

#include <math.h>

enum { WIDTH = 11, HEIGHT = 9, LAYER = WIDTH * HEIGHT, COUNT = 2 * LAYER };
enum { STORE, STORE_MEMBERS, LOAD, LOAD_MEMBERS, REPACK };

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name */
#define DEFINE_MOVES(r)                                                                            \
    STEP(r##_step, r##_grid2d, flow) {                                                             \
        for (size_t layer = 0; layer < view.layers; layer++) {                                     \
            const r##_grid2d grid = r##_layer(view, layer);                                        \
            flow *record = &data[layer * LAYER + at.i];                                            \
            if (mode == STORE) r##_store(grid, at.x, at.y, *record);                               \
            if (mode == LOAD) *record = r##_load(grid, at.x, at.y);                                \
            if (mode == STORE_MEMBERS) {                                                           \
                const r##_value_dye dye = {{record->dye[0], record->dye[1]}};                      \
                r##_store_vel(grid, at.x, at.y, record->vel);                                      \
                r##_store_id(grid, at.x, at.y, record->id);                                        \
                r##_store_pressure(grid, at.x, at.y, record->pressure);                            \
                r##_store_dye(grid, at.x, at.y, dye);                                              \
                for (int k = 0; k < 3; k++)                                                        \
                    r##_store_heat_at(grid, at.x, at.y, k, record->heat[k]);                       \
            }                                                                                      \
            if (mode == LOAD_MEMBERS) {                                                            \
                const r##_value_heat heat = r##_load_heat(grid, at.x, at.y);                       \
                record->vel.x = r##_load_vel_x(grid, at.x, at.y);                                  \
                record->vel.y = r##_load_vel_y(grid, at.x, at.y);                                  \
                record->vel.z = r##_load_vel(grid, at.x, at.y).z;                                  \
                record->id = r##_load_id(grid, at.x, at.y);                                        \
                record->pressure = r##_load_pressure(grid, at.x, at.y);                            \
                for (int k = 0; k < 2; k++) record->dye[k] = r##_load_dye_at(grid, at.x, at.y, k); \
                memcpy(record->heat, heat.v, sizeof heat.v);                                       \
            }                                                                                      \
            if (mode == REPACK) {                                                                  \
                r##_texels texels;                                                                 \
                r##_pack(record, &texels);                                                         \
                r##_unpack(&texels, record);                                                       \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    static void r##_move(txs_store *store, flow *records, int mode) {                              \
        TAKE(r##_grid2d, view, store);                                                             \
        r##_step(store, view, records, mode);                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_MOVES(packed)
DEFINE_MOVES(coarse)

static const struct {
    const txs_schema *schema;
    void (*move)(txs_store *store, flow *records, int mode);
} codecs[] = {{&packed_schema, packed_move}, {&coarse_schema, coarse_move}};

static txs_store *grid_new(int codec, const flow *records) {
    return store_new(codecs[codec].schema, txs_shape_layered(txs_shape_2d(WIDTH, HEIGHT), 2),
                     records);
}

static flow *random_records(void) {
    rng r = {4};
    SHARED(flow, records, COUNT);
    for (size_t i = 0; i < COUNT; i++) records[i] = random_flow(&r);
    records[1].vel.x = -0.0F;
    records[2].vel.x = NAN;
    records[3].heat[0] = -INFINITY;
    records[4].heat[0] = 1e-42;
    records[5].heat[1] = 3e-7;
    records[6].dye[0] = 2;
    return records;
}

static void assert_same_records(const flow *found, const flow *expected) {
    for (size_t i = 0; i < COUNT; i++) {
        for (int scalar = 0; scalar < SCALARS; scalar++) {
            const double a = scalar_of(&found[i], scalar), b = scalar_of(&expected[i], scalar);
            if (txs_bits_of(a) != txs_bits_of(b))
                ck_abort_msg("record %zu, scalar %d is %a, not %a", i, scalar, a, b);
        }
    }
    ASSERT_SAME_BYTES(found, expected, COUNT * sizeof *found);
}

START_TEST(stores_give_the_codes_of_an_upload) {
    flow *records = random_records();
    const txs_store *uploaded = grid_new(_i % 2, records);
    txs_store *store = grid_new(_i % 2, NULL);
    codecs[_i % 2].move(store, records, _i / 2);
    assert_same_records((const flow *)store_contents(store),
                        (const flow *)store_contents(uploaded));
    ck_assert_uint_eq(store_digest(store), store_digest(uploaded));
    ASSERT_OK(txs_store_verify(store, records, COUNT * sizeof *records, NULL, NULL));
}
END_TEST

START_TEST(loads_and_repacking_give_the_values_of_a_download) {
    flow *records = random_records();
    txs_store *store = grid_new(_i % 2, records);
    codecs[_i % 2].move(store, records, _i / 2);
    assert_same_records(records, (const flow *)store_contents(store));
}
END_TEST

static const struct {
    int codec, scalar;
    double value, nearest;
    const char *report; /* NULL where the encoding saturates */
} misfits[] = {{0, VEL + 1, -70000, -65504, "record 150, member vel.y: -70000 does not fit f16"},
               {0, PRESSURE, 5.25, 5, "record 150, member pressure: 5.25 does not fit unorm16"},
               {0, DYE + 1, NAN, -2, "record 150, member dye[1]: nan does not fit unorm8"},
               {0, HEAT + 1, 1e5, 65504, "record 150, member heat[1]: 100000 does not fit f16"},
               {0, HEAT + 2, INFINITY, 2, "record 150, member heat[2]: inf does not fit unorm8"},
               {1, PRESSURE, -2.5, -2.1, "record 150, member pressure: -2.5 does not fit unorm32"},
               {1, DYE + 1, 1e6, 65504, NULL}};

static void spoil(flow *record, int scalar, double value) {
    if (scalar == VEL + 1) record->vel.y = (float)value;
    if (scalar == PRESSURE) record->pressure = value;
    if (scalar == DYE + 1) record->dye[1] = (float)value;
    if (scalar >= HEAT) record->heat[scalar - HEAT] = value;
}

START_TEST(the_first_misfit_is_reported_and_each_gets_the_nearest_code) {
    const int codec = misfits[_i / 2].codec, scalar = misfits[_i / 2].scalar;
    const char *report = misfits[_i / 2].report;
    flow *records = random_records();
    for (size_t i = 150; i < COUNT; i++) spoil(&records[i], scalar, misfits[_i / 2].value);
    txs_store *store = grid_new(codec, NULL);
    codecs[codec].move(store, records, _i % 2);
    ASSERT_STATUS(txs_store_wait(store, NULL), report ? TXS_ERROR_VALUE : TXS_OK);
    if (report) ASSERT_MESSAGE(report);

    const flow *stored = (const flow *)store_contents(store);
    ck_assert_double_eq(scalar_of(&stored[COUNT - 1], scalar), misfits[_i / 2].nearest);
    codecs[codec].move(store, records, REPACK);
    assert_same_records(records, stored);
    ASSERT_OK(txs_store_wait(store, NULL));
}
END_TEST

/* Whole values of this record are too large for registers, so kernels reach into it. */
STEP(reach_into_thin, thin_list, wide) {
    for (int k = 0; k < 100; k++) thin_store_points_at(view, at.i, k, data[at.i].points[k]);
    for (int k = 0; k < 701; k++) thin_store_samples_at(view, at.i, k, data[at.i].samples[k]);
}

START_TEST(long_arrays_are_encoded_element_by_element) {
    SHARED(wide, records, 2);
    for (int k = 0; k < 701; k++) {
        records[0].samples[k] = records[1].samples[k] = (float)k / 3;
        records[1].points[k % 100].z = (float)k / 7;
    }
    const txs_store *uploaded = store_new(&thin_schema, txs_shape_list(2), records);
    txs_store *store = store_new(&thin_schema, txs_shape_list(2), NULL);
    TAKE(thin_list, view, store);
    reach_into_thin(store, view, records, 0);
    ck_assert_uint_eq(store_digest(store), store_digest(uploaded));

    thin_texels texels;
    thin_pack(&records[1], &texels);
    thin_unpack(&texels, &records[1]);
    ASSERT_SAME_BYTES(&records[1], (const wide *)store_contents(store) + 1, sizeof *records);
    ck_assert_float_eq(records[1].samples[350], 117);
    ck_assert_float_eq(records[1].samples[351], 351.0F / 3);

    records[1].points[77].y = 1e9F;
    reach_into_thin(store, view, records, 0);
    ASSERT_STATUS(txs_store_wait(store, NULL), TXS_ERROR_VALUE);
    ASSERT_MESSAGE("record 1, member points[77].y: 1e+09");
}
END_TEST

void add_encoded_tests(TCase *tests) {
    tcase_add_loop_test(tests, stores_give_the_codes_of_an_upload, 2 * STORE, 2 * LOAD);
    tcase_add_loop_test(tests, loads_and_repacking_give_the_values_of_a_download, 2 * LOAD,
                        2 * REPACK + 2);
    tcase_add_loop_test(tests, the_first_misfit_is_reported_and_each_gets_the_nearest_code, 0,
                        2 * sizeof misfits / sizeof *misfits);
    tcase_add_test(tests, long_arrays_are_encoded_element_by_element);
}
