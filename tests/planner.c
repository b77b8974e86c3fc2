/* The planner and the folding of lists, which need no GPU. */
#include <stdio.h>
#include <stdlib.h>

#include "codecs/numbers.h"
#include "src/cuda/footprint.h"
#include "tests/model.h"
#include "tests/schemas.h"

static made_schema made;
static txs_plan plan;

/* Checks a property of `plan`, and shows the schema if it does not hold. */
#define EXPECT(condition) ((condition) ? (void)0 : broken(#condition))

static void broken(const char *condition) {
    char text[2048];
    schema_describe(&made.schema, text, sizeof text);
    ck_abort_msg("not true: %s; for %s", condition, text);
}

static void make_plan(void) {
    txs_plan_free(&plan);
    if (txs_plan_create(&made.schema, &plan) != TXS_OK) broken(txs_error_message());
}

static const txs_plan_plane *plane_of(size_t byte) {
    const txs_plan_plane *plane = plan.planes;
    while (plan.place[byte] >= plane->offset + (size_t)plane->width) plane++;
    return plane;
}

static void check_planes(void) {
    size_t offset = 0;
    for (const txs_plan_plane *p = plan.planes; p < plan.planes + plan.plane_count; p++) {
        EXPECT(p->width == 4 || p->width == 8 || p->width == 16);
        EXPECT(p->offset == offset);
        EXPECT(p->row < p->rows && p->rows <= (plan.access == TXS_GATHER ? TXS_MAX_STACK : 1));
        /* The planes of one array have one format. */
        EXPECT(!p->row || (p[-1].row == p->row - 1 && p[-1].rows == p->rows &&
                           p[-1].width == p->width && p[-1].channels == p->channels));
        offset += (size_t)p->width;
    }
    EXPECT(offset == plan.stored_size);
}

static void check_bytes(void) {
    model_mask mask;
    bool taken[TXS_MAX_RECORD_SIZE] = {0};
    model_choose(&made.schema, NULL, mask);
    const size_t packed = model_packed_size(mask, plan.size);
    EXPECT(memcmp(mask, plan.mask, plan.size) == 0);
    EXPECT(plan.packed_size == packed);
    EXPECT(plan.stored_size ==
           txs_round_up(packed, plan.access == TXS_GATHER && packed > 8 ? 16 : 4));
    for (size_t byte = 0; byte < plan.size; byte++) {
        if (!mask[byte]) continue;
        EXPECT(plan.place[byte] < plan.stored_size && !taken[plan.place[byte]]);
        taken[plan.place[byte]] = true;
    }
}

static void check_scalars(void) {
    bool holds_other[TXS_MAX_RECORD_SIZE / 4] = {0};
    bool has_unions = false;
    for (const txs_field *f = plan.fields.items; f < plan.fields.items + plan.fields.count; f++) {
        if (!f->scalar || !(plan.mask[f->offset] & txs_field_bits(f, f->offset))) continue;
        has_unions |= f->in_union;
        if (f->kind != TXS_FLOAT || f->size != 4)
            for (size_t i = 0; i < (f->kind == TXS_X87 ? 10 : f->size); i++)
                holds_other[plane_of(f->offset + i) - plan.planes] = true;
        if (f->bit_count || f->in_union || f->kind == TXS_BYTES || f->kind == TXS_X87) continue;
        const txs_plan_plane *plane = plane_of(f->offset);
        const size_t at = plan.place[f->offset] - plane->offset;
        EXPECT(!(at & (f->size - 1)) && at + f->size <= (size_t)plane->width);
        for (size_t i = 0; i < f->size; i++)
            EXPECT(plan.place[f->offset + i] == plane->offset + at + i);
    }
    for (size_t i = 0; i < plan.plane_count; i++) {
        EXPECT(!(plan.planes[i].channels == TXS_FLOATS && holds_other[i]));
        /* Floats may also take int channels from the rest of their union, or of their array. */
        EXPECT(plan.planes[i].channels == TXS_FLOATS || holds_other[i] || has_unions ||
               plan.planes[i].rows > 1);
    }
}

START_TEST(any_record_is_stored_once_aligned_and_with_no_waste) {
    for (uint64_t seed = 0; seed < 2000; seed++) {
        schema_random(&made, &(rng){seed});
        make_plan();
        check_planes();
        check_bytes();
        check_scalars();
        const uint64_t fingerprint = plan.fingerprint;
        make_plan();
        EXPECT(plan.fingerprint == fingerprint);
    }
}
END_TEST

static const struct {
    const char *members, *formats;
    txs_access access;
} known[] = {
    {"f f f", "float2 float ", TXS_SWEEP},
    {"f f f", "float4 ", TXS_GATHER},
    {"d", "int2 ", TXS_SWEEP},
    {"l4", "int4 int4 ", TXS_SWEEP},
    {"c", "int ", TXS_SWEEP},
    {"c d", "int2 int ", TXS_SWEEP},
    {"f3 i", "int4 ", TXS_SWEEP},
    {"f7", "float4 float2 float ", TXS_SWEEP},
    {"f7", "float4 float4 ", TXS_GATHER},
    {"f2", "float2 ", TXS_GATHER},
};

START_TEST(familiar_records_get_the_documented_formats) {
    char formats[64] = "";
    schema_parse(&made, known[_i].members)->access = known[_i].access;
    make_plan();
    for (size_t i = 0, length = 0; i < plan.plane_count; i++)
        length += (size_t)snprintf(formats + length, sizeof formats - length, "%s ",
                                   txs_plan_format(&plan.planes[i]));
    ck_assert_str_eq(formats, known[_i].formats);
}
END_TEST

/* Under 12 bytes lie in one texel, and more can be read by moving at most 4/3 as much. */
static bool is_cheap_to_read(const char *paths) {
    model_mask mask;
    bool touched[TXS_MAX_RECORD_SIZE / 4] = {0};
    size_t texels = 0;
    size_t moved = 0;
    model_choose(&made.schema, paths, mask);
    for (size_t byte = 0; byte < plan.size; byte++) {
        if (!mask[byte] || touched[plane_of(byte) - plan.planes]) continue;
        touched[plane_of(byte) - plan.planes] = true;
        texels++;
        moved += (size_t)plane_of(byte)->width;
    }
    const size_t size = model_packed_size(mask, plan.size);
    return size < 12 ? texels == 1 : 3 * moved <= 4 * size;
}

static void check_members_are_cheap(void) {
    make_plan();
    for (size_t i = 0; i < made.schema.member_count; i++)
        EXPECT(is_cheap_to_read(made.pool[i].name));
}

START_TEST(members_of_words_are_cheap_to_read) {
    static const size_t counts[] = {0, 0, 0, 0, 2, 3, 3, 3, 4, 5, 6, 7, 9, 19};
    rng r = {1};
    for (int n = 0; n < 3000; n++) {
        char text[128] = "";
        for (size_t i = rng_between(&r, 1, 14), length = 0; i--;)
            length += (size_t)snprintf(text + length, sizeof text - length, "%c%zu ",
                                       "fidl"[rng_between(&r, 0, 3)], RNG_PICK(&r, counts));
        schema_parse(&made, text);
        check_members_are_cheap();
    }
}
END_TEST

START_TEST(members_of_typical_records_are_cheap_to_read) {
    static const char *const records[] = {
        "f f3 f3 f i",   "d3 d3 d3 d l i", "d3 f3 f3 f s c c",  "c d3 s f3 i",   "f3 s s f3 c4",
        "l c c s f3 f2", "s3 s f3 f",      "f3 f3 f3 f48 f4 f", "c3 c d2 i s s", "c16 d i s c",
        "d18 c",         "f19 c"};
    for (size_t i = 0; i < LENGTH(records); i++) {
        schema_parse(&made, records[i]);
        check_members_are_cheap();
    }
}
END_TEST

START_TEST(groups_are_as_cheap_as_members) {
    /* Positions and velocities alternate, so that no order of members serves them by chance. */
    static const char *const records[] = {"f f f f f f f i", "d d d d d d d i", "f f f f f f d s"};
    for (size_t i = 0; i < LENGTH(records); i++) {
        schema_parse(&made, records[i])->groups = "m0,m2,m4;m1,m3,m5";
        make_plan();
        EXPECT(is_cheap_to_read("m0,m2,m4") && is_cheap_to_read("m1,m3,m5"));
        check_bytes();
    }
}
END_TEST

START_TEST(the_fingerprint_tells_plans_apart) {
    uint64_t seen[6];
    for (size_t i = 0; i < LENGTH(seen); i++) {
        txs_schema *schema = schema_parse(&made, i == 1 ? "f f f f f i" : "f f f f f f");
        if (i == 2) schema->omit = "m5";
        if (i == 3) schema->groups = "m0,m5";
        if (i == 4) schema->access = TXS_GATHER;
        if (i == 5) made.pool[0].name = "renamed";
        make_plan();
        seen[i] = plan.fingerprint;
        for (size_t j = 0; j < i; j++)
            ck_assert_msg(seen[i] != seen[j], "variants %zu and %zu", j, i);
    }
}
END_TEST

START_TEST(each_anonymous_union_is_a_member_of_its_own) {
    const txs_member pos = {"pos", TXS_FLOAT, 0, 4, .count = 3},
                     vel = {"vel", TXS_FLOAT, 0, 4, .count = 3};
    const txs_member members[] = {{NULL, TXS_UNION, 0, 12, .members = &pos, .member_count = 1},
                                  {NULL, TXS_UNION, 12, 12, .members = &vel, .member_count = 1},
                                  {"m", TXS_FLOAT, 24, .size = 4},
                                  {"q", TXS_FLOAT, 28, .size = 4}};
    made.schema = (txs_schema){"twins", 32, 4, members, .member_count = 4};
    make_plan();
    ck_assert_uint_eq(plan.place[0] / 16, plan.place[11] / 16);
    ck_assert_uint_eq(plan.place[12] / 16, plan.place[23] / 16);
}
END_TEST

/* ---- Folding ---- */

START_TEST(folding_is_a_bijection_that_gives_a_warp_4_by_8_texels) {
    /* A GPU this small makes short lists take wide arrays, and then layers. */
    const txs_device_info gpu = {.max_2d = {512, 64}, .max_layered = {256, 32, 64}};
    const size_t count = 1000 + 9001 * (size_t)(_i / 2), layers = 1 + (size_t)_i % 2;
    schema_array(&made, TXS_FLOAT, 4, 4);
    make_plan();
    txs_footprint footprint;
    ASSERT_OK(txs_footprint_choose(&plan, txs_shape_layered(txs_shape_list(count), layers), &gpu,
                                   &footprint));
    const txs_fold fold = footprint.fold;
    ck_assert_int_eq(fold.surface,
                     layers == 1 && count <= 32768 ? TXS_SURFACE_2D : TXS_SURFACE_LAYERED);
    const size_t width = footprint.extent[0], height = footprint.extent[1];
    const size_t cells = width * height * txs_max(footprint.extent[2], 1);
    bool *seen = calloc(cells, sizeof *seen);
    size_t distinct = 0;
    for (size_t n = 0; n < layers * count; n++) {
        const txs_cell cell = txs_fold_cell(fold, n % count, n / count);
        const txs_cell first = txs_fold_cell(fold, n % count / 32 * 32, n / count);
        const size_t at = ((size_t)cell.z * height + (size_t)cell.y) * width + (size_t)cell.x;
        if ((size_t)cell.x >= width || (size_t)cell.y >= height || at >= cells) break;
        if (cell.x / 4 != first.x / 4 || cell.y / 8 != first.y / 8 || cell.z != first.z) break;
        distinct += !seen[at];
        seen[at] = true;
    }
    free(seen);
    ck_assert_uint_eq(distinct, layers * count);
}
END_TEST

START_TEST(a_list_of_any_length_lies_within_its_arrays) {
    const txs_device_info gpu = {.max_2d = {131072, 65536}, .max_layered = {32768, 32768, 2048}};
    rng r = {1};
    for (int n = 0; n < 3000; n++) {
        schema_array(&made, TXS_FLOAT, 4, rng_between(&r, 1, 40))->access = (txs_access)(n % 2);
        make_plan();
        const size_t layers = rng_one_in(&r, 3) ? rng_between(&r, 2, 100) : 1;
        const size_t bytes = rng_between(&r, 1, (size_t)1 << rng_between(&r, 0, 38));
        const size_t count = bytes / plan.stored_size / layers + 1;
        txs_footprint footprint;
        ASSERT_OK(txs_footprint_choose(&plan, txs_shape_layered(txs_shape_list(count), layers),
                                       &gpu, &footprint));
        const size_t extent[] = {footprint.extent[0], footprint.extent[1],
                                 txs_max(footprint.extent[2], 1)};
        const size_t *limit = footprint.surface == TXS_SURFACE_2D ? gpu.max_2d : gpu.max_layered;
        EXPECT(extent[0] <= limit[0] && extent[1] * (size_t)plan.planes[0].rows <= limit[1] &&
               extent[2] <= 2048);
        for (size_t i = count - txs_min(count, 40); i < count; i++) {
            const txs_cell cell = txs_fold_cell(footprint.fold, i, layers - 1);
            EXPECT((size_t)cell.x < extent[0] && (size_t)cell.y < extent[1] &&
                   (size_t)cell.z < extent[2]);
        }
        const size_t cells = extent[0] * extent[1] * extent[2];
        EXPECT(cells >= count * layers);
        ck_assert_msg(bytes < 1 << 30 || cells <= count * layers * 21 / 20,
                      "%zu x %zu records of %zu bytes, stacked %d high, take %zu x %zu x %zu cells",
                      count, layers, plan.size, plan.planes[0].rows, extent[0], extent[1],
                      extent[2]);
    }
}
END_TEST

static Suite *planner_suite(void) {
    Suite *suite = suite_create("planner");
    TCase *tests = runner_case(suite, "plans");
    tcase_add_test(tests, any_record_is_stored_once_aligned_and_with_no_waste);
    tcase_add_loop_test(tests, familiar_records_get_the_documented_formats, 0, LENGTH(known));
    tcase_add_test(tests, members_of_words_are_cheap_to_read);
    tcase_add_test(tests, each_anonymous_union_is_a_member_of_its_own);
    tcase_add_test(tests, members_of_typical_records_are_cheap_to_read);
    tcase_add_test(tests, groups_are_as_cheap_as_members);
    tcase_add_test(tests, the_fingerprint_tells_plans_apart);
    tests = runner_case(suite, "folding");
    tcase_add_loop_test(tests, folding_is_a_bijection_that_gives_a_warp_4_by_8_texels, 0, 12);
    tcase_add_test(tests, a_list_of_any_length_lies_within_its_arrays);
    return suite;
}

int main(void) { return runner_run(TXS_DEVICE_HOST, planner_suite); }
