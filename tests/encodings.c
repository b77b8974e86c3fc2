/* Reading encodings and filters, and what their plans promise. None of this needs a GPU. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "codecs/plan.h"
#include "tests/model.h"
#include "tests/schemas.h"

static made_schema made;
static txs_plan plan;

static txs_status make_plan(const char *members, const char *encode, const char *filter) {
    schema_parse(&made, members)->encode = encode;
    made.schema.filter = filter;
    txs_plan_free(&plan);
    return txs_plan_create(&made.schema, &plan);
}

/* ---- Codes ---- */

/* The last of each type are close to the finest that it allows. */
static const struct {
    const char *type, *encode;
} encodings[] = {{"d", "=f32"},
                 {"d", "=f16"},
                 {"d", "=bf16"},
                 {"d", "=unorm8:0:1"},
                 {"d", "=unorm16:-0.1:0.3"},
                 {"d", "=unorm32:0:40"},
                 {"d", "=unorm32:-1e-280:1e-280"},
                 {"d", "=unorm32:-8e307:8e307"},
                 {"d", "=unorm32:65000:65001"},
                 {"d", "=unorm8:1:1.000000000001"},
                 {"f", "=f32"},
                 {"f", "=f16"},
                 {"f", "=bf16"},
                 {"f", "=unorm8:-1:1"},
                 {"f", "=unorm16:0:0.1"},
                 {"f", "=unorm16:-3.4e38:3.4e38"},
                 {"f", "=unorm16:0:1e-40"},
                 {"f", "=unorm16:200:201.03"},
                 {"h", "=f16"},
                 {"h", "=unorm8:0:1"},
                 {"h", "=unorm8:-65504:65504"},
                 {"h", "=unorm8:1:1.26"},
                 {"b", "=bf16"},
                 {"b", "=unorm8:-0.99:0.99"}};

static coding plan_encoding(int row) {
    coding c;
    ASSERT_OK(make_plan(encodings[row].type, encodings[row].encode, NULL));
    ck_assert_uint_eq(model_codings(&made.schema, &c), 1);
    return c;
}

START_TEST(a_decoded_value_encodes_to_the_same_code) {
    const coding c = plan_encoding(_i);
    const uint32_t top = UINT32_MAX >> (32 - 8 * c.code->size);
    rng r = {1};
    for (uint32_t n = 0; n < 1 << 18; n++) {
        const uint32_t code = top & (n < 1 << 16   ? n
                                     : n < 1 << 17 ? ~(n & 0xFFFF)
                                                   : (uint32_t)rng_next(&r));
        const bool nan = c.code->digits && isnan(number_value(c.code, code));
        const uint64_t value = txs_decode(*plan.encoded[0], code);
        uint32_t again = 0;
        if (!txs_encode(*plan.encoded[0], value, &again) || value != coding_decode(&c, code) ||
            again != (nan ? number_bits(c.code, NAN) : code))
            ck_abort_msg("%s: code %" PRIx32 " is %" PRIx64 ", which is code %" PRIx32,
                         encodings[_i].encode, code, value, again);
    }
}
END_TEST

START_TEST(the_stated_bound_holds_and_is_nearly_reached) {
    const coding c = plan_encoding(_i);
    const txs_accuracy stated = txs_encoding_accuracy(plan.encoded[0]);
    rng r = {2};
    double worst = 0;
    for (int n = 0; n < 100000; n++) {
        const uint64_t value = coding_random_wild(&c, &r);
        const double x = number_value(c.value, value);
        uint32_t code = 0;
        uint64_t expected = 0;
        const bool fits = txs_encode(*plan.encoded[0], value, &code);
        if (fits != coding_encode(&c, value, &expected) || code != expected ||
            (!fits && x >= stated.least && x <= stated.most))
            ck_abort_msg("%s: %a has code %" PRIx32 ", fits %d", encodings[_i].encode, x, code,
                         fits);
        if (!fits || !isfinite(x)) continue;
        const double error = fabs(number_value(c.value, txs_decode(*plan.encoded[0], code)) - x);
        worst = fmax(worst, error / fmax(stated.absolute, stated.relative * fabs(x)));
    }
    /* Where the codes are about as close as the type's values, few values lie between them. */
    const bool coarse = c.value->size == 8 || (c.code->digits && c.code != c.value);
    ck_assert_msg(worst <= 1 && (!coarse || worst > 0.4), "%s: errors reach %g of the bound",
                  encodings[_i].encode, worst);
}
END_TEST

/* ---- Reading ---- */

static const struct {
    const char *members, *encode, *filter, *words;
} refusals[] = {
    {"f", "m0", NULL, "MEMBER=ENCODING"},
    {"f f", "m0=f16,", NULL, "MEMBER=ENCODING"},
    {"f", "m0=", NULL, "expected f32, f16"},
    {"f", "m0=f8", NULL, "\"m0=f8\""},
    {"f", "m0=f160", NULL, "expected f32, f16"},
    {"d", "m0=f64", NULL, "expected f32, f16"},
    {"f", "m0=f16:0:1", NULL, "only :saturate"},
    {"f", "m0=f16:saturated", NULL, "only :saturate"},
    {"f", "m0=unorm8", NULL, "needs a range"},
    {"f", "m0=unorm8:1", NULL, "needs a range"},
    {"f", "m0=unorm8::1", NULL, "needs a range"},
    {"f", "m0=unorm8:0:saturate", NULL, "needs a range"},
    {"f", "m0=unorm8:0:1x", NULL, "only :saturate"},
    {"f", "m0=unorm8:1:1", NULL, "low to high"},
    {"f", "m0=unorm8:2:1", NULL, "low to high"},
    {"d", "m0=unorm8:0:inf", NULL, "finite"},
    {"d", "m0=unorm8:nan:1", NULL, "finite"},
    {"d", "m0=unorm8:-1e308:1e308", NULL, "finite"},
    {"f", "m1=f16", NULL, "\"m1\""},
    {"f i", "m1=f16", NULL, "\"m1=f16\": that member has no stored float"},
    {"i l", "=f16", NULL, "no stored float"},
    {"f3", "m0=f16,m0[1]=bf16", NULL, "m0[1] already has"},
    {"d f", "=unorm32:0:1", NULL, "m1 cannot hold"},
    {"f", "m0=unorm16:1000:1001", NULL, "finer than its type"},
    {"f", "m0=unorm8:0:1e39", NULL, "finer than its type"},
    {"d", "m0=unorm32:1e9:1000000001", NULL, "finer than its type"},
    {"h", "m0=f32", NULL, "finer than its type"},
    {"h", "m0=bf16", NULL, "finer than its type"},
    {"h", "m0=unorm16:0:1", NULL, "finer than its type"},
    {"b", "m0=f16", NULL, "finer than its type"},
    {"f i", NULL, "m0,m1", "cannot filter m1"},
    {"f d2", NULL, "m0;m1", "cannot filter m1[0]"},
    {"b", NULL, "m0", "cannot filter m0"},
    {"f", "m0=bf16", "m0", "cannot filter m0"},
    {"d", "m0=unorm32:0:1", "m0", "cannot filter m0"},
    {"f", NULL, "m9", "\"m9\""},
    {"f f", NULL, "m0,m1;m1", "m1 are in two groups"},
};

START_TEST(bad_encodings_and_filters_are_refused) {
    ASSERT_REFUSED(make_plan(refusals[_i].members, refusals[_i].encode, refusals[_i].filter),
                   refusals[_i].words);
}
END_TEST

static void assert_refused(txs_schema schema, const char *words) {
    txs_store *store = NULL;
    ASSERT_REFUSED(txs_store_create(&schema, txs_shape_2d(2, 2), TXS_DEVICE_HOST, &store), words);
}

START_TEST(unions_omitted_members_and_gather_are_refused) {
    const txs_member either[] = {{"f", TXS_FLOAT, .size = 4}, {"i", TXS_INT, .size = 4}};
    const txs_member members[] = {{"u", TXS_UNION, 0, 4, .members = either, .member_count = 2},
                                  {"x", TXS_FLOAT, 4, .size = 4}};
#define WITH(...) ((txs_schema){"r", 8, 4, members, 2, __VA_ARGS__})
    assert_refused(WITH(.encode = "u.f=f16"), "u.f is inside a union");
    assert_refused(WITH(.encode = "=f16"), "u.f is inside a union");
    assert_refused(WITH(.filter = "u.f"), "u.f: it is inside a union");
    assert_refused(WITH(.omit = "x", .encode = "x=f16"), "no stored float");
    assert_refused(WITH(.omit = "x", .filter = "x"), "x: it is omitted");
    assert_refused(WITH(.access = TXS_GATHER, .filter = "x"), "x with gather");
}
END_TEST

START_TEST(blanks_are_allowed_and_other_members_are_left_alone) {
    ASSERT_OK(make_plan("d i f", "m0 = unorm16:-.5:+1e1:saturate , m2=f16", NULL));
    ck_assert(plan.encoded[0]->low == -0.5 && plan.encoded[0]->high == 10);
    ck_assert(plan.encoded[0]->saturate && !plan.encoded[12]->saturate && !plan.encoded[8]);
    ck_assert_uint_eq(plan.stored_size, 8);
}
END_TEST

static bool use_decimal_comma(void) {
    static const char *const names[] = {"de_DE.UTF-8", "fr_FR.UTF-8", "es_ES.UTF-8", "de_DE"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (setlocale(LC_NUMERIC, names[i])) return true;
    return false;
}

START_TEST(a_decimal_comma_in_the_locale_changes_nothing) {
    ck_assert(use_decimal_comma());
    const txs_status status = make_plan("f f", "m0=unorm8:0.25:2,m1=unorm8:0:1.5", NULL);
    setlocale(LC_NUMERIC, "C");
    ASSERT_OK(status);
    ck_assert(plan.encoded[0]->low == 0.25 && plan.encoded[4]->high == 1.5);
}
END_TEST

/* ---- Plans ---- */

/* A star marks a plane that has a texture. */
static const struct {
    const char *members, *encode, *filter, *formats;
} known[] = {
    {"d3", "=f32", NULL, "float2 float "},
    {"d3 f3", "m0=unorm32:0:1,m1=f16", NULL, "int2 int2 int "},
    {"f3", NULL, "m0", "float2* float* "},
    {"f4 i", NULL, "m0", "float4* int "},
    {"f f f f", NULL, "m0,m2;m3", "float2* float float* "},
    {"d3", "=f16", "m0", "half4* "},
    {"h c", NULL, "m0", "half2* int "},
    {"f3 f", "=unorm16:-1:1", "m0,m1", "ushort4* "},
    {"f5", "=unorm8:0:1", "m0", "uchar4* uchar4* "},
    {"f2 f2", "m1=f16", "m0,m1", "float2* half2* "},
};

START_TEST(familiar_records_get_the_documented_formats) {
    char formats[64] = "";
    ASSERT_OK(make_plan(known[_i].members, known[_i].encode, known[_i].filter));
    for (size_t i = 0, length = 0; i < plan.plane_count; i++)
        length +=
            (size_t)snprintf(formats + length, sizeof formats - length, "%s%s ",
                             txs_plan_format(&plan.planes[i]), plan.planes[i].texture ? "*" : "");
    ck_assert_str_eq(formats, known[_i].formats);
}
END_TEST

/* Returns what is wrong with the plan, or NULL. */
static const char *find_flaw(void) {
    static coding codings[TXS_MAX_RECORD_SIZE / 2];
    static model_scalars filtered;
    static const txs_channels channels[NUMBER_FORMATS] = {[AS_F32] = TXS_FLOATS,
                                                          [AS_F16] = TXS_HALVES,
                                                          [AS_UNORM8] = TXS_UNORM8S,
                                                          [AS_UNORM16] = TXS_UNORM16S};
    model_mask mask;
    bool taken[2 * TXS_MAX_RECORD_SIZE] = {0};
    const size_t count = model_codings(&made.schema, codings);
    model_choose(&made.schema, NULL, mask);
    model_shorten(codings, count, mask);
    if (memcmp(mask, plan.mask, plan.size) != 0) return "the mask";
    if (!made.schema.filter && plan.access == TXS_SWEEP &&
        plan.stored_size >= model_packed_size(mask, plan.size) + 4)
        return "wasted bytes";

    for (char *c = made.filter; (c = strchr(c, ';'));) *c = ',';
    model_find_scalars(&made.schema, made.filter, filtered);
    for (const coding *c = codings; c < codings + count; c++) filtered[c->offset].format = c->code;
    for (size_t byte = 0, end = 0; byte < plan.size; byte++) {
        if (!mask[byte]) continue;
        const size_t place = plan.place[byte];
        if (place >= plan.stored_size || taken[place]) return "a byte's place";
        taken[place] = true;
        const txs_plan_plane *plane = &plan.planes[txs_plan_plane_at(&plan, place)];
        if (filtered[byte].found) {
            const number_format *format = filtered[byte].format;
            if (plane->channels != channels[format - number_formats] || place % format->size)
                return "a filtered scalar's channel";
            end = byte + format->size;
        }
        if ((byte < end) != (plane->texture != 0)) return "which planes have textures";
        if (plane->texture &&
            (plane->texture < plan.plane_count || plane->texture >= plan.handle_count))
            return "a texture's handle";
    }
    return NULL;
}

START_TEST(any_filtered_scalar_is_a_channel_of_its_own_format) {
    for (uint64_t seed = 0; seed < 2000; seed++) {
        char text[2048];
        schema_describe(schema_random_encoded(&made, &(rng){seed}), text, sizeof text);
        txs_plan_free(&plan);
        const char *flaw =
            txs_plan_create(&made.schema, &plan) == TXS_OK ? find_flaw() : txs_error_message();
        ck_assert_msg(!flaw, "%s; for %s", flaw, text);
    }
}
END_TEST

START_TEST(the_fingerprint_tells_encodings_apart) {
    static const char *const variants[][2] = {{NULL, NULL},           {NULL, "m0"},
                                              {"=f32", NULL},         {"=f16", NULL},
                                              {"=bf16", NULL},        {"=f16:saturate", NULL},
                                              {"=f16", "m0"},         {"=unorm16:0:1", NULL},
                                              {"=unorm16:0:2", NULL}, {"=unorm16:-1:1", NULL}};
    uint64_t seen[LENGTH(variants)];
    for (size_t i = 0; i < LENGTH(seen); i++) {
        ASSERT_OK(make_plan("f2", variants[i][0], variants[i][1]));
        seen[i] = plan.fingerprint;
        for (size_t j = 0; j < i; j++)
            ck_assert_msg(seen[i] != seen[j], "variants %zu and %zu", j, i);
    }
}
END_TEST

static Suite *encoding_suite(void) {
    Suite *suite = suite_create("encodings");
    TCase *tests = runner_case(suite, "codes");
    tcase_add_loop_test(tests, a_decoded_value_encodes_to_the_same_code, 0, LENGTH(encodings));
    tcase_add_loop_test(tests, the_stated_bound_holds_and_is_nearly_reached, 0, LENGTH(encodings));
    tests = runner_case(suite, "reading");
    tcase_add_loop_test(tests, bad_encodings_and_filters_are_refused, 0, LENGTH(refusals));
    tcase_add_test(tests, unions_omitted_members_and_gather_are_refused);
    tcase_add_test(tests, blanks_are_allowed_and_other_members_are_left_alone);
    if (use_decimal_comma())
        tcase_add_test(tests, a_decimal_comma_in_the_locale_changes_nothing);
    else
        puts("SKIP: no locale with a decimal comma is installed");
    fflush(stdout);
    setlocale(LC_NUMERIC, "C");
    tests = runner_case(suite, "plans");
    tcase_add_loop_test(tests, familiar_records_get_the_documented_formats, 0, LENGTH(known));
    tcase_add_test(tests, any_filtered_scalar_is_a_channel_of_its_own_format);
    tcase_add_test(tests, the_fingerprint_tells_encodings_apart);
    return suite;
}

int main(void) { return runner_run(TXS_DEVICE_HOST, encoding_suite); }
