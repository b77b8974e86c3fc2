/* Encodings and filters through the tool, on the device under test. */
#include "tests/codes.h"
#include "tests/tool/harness.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

static outcome trip(const char *source, const char *arguments) {
    write_text("r.h", source);
    return run(
        split(tool_path(), text("roundtrip r.h r --device %s %s", device_name(), arguments)));
}

static outcome plan(const char *source, const char *arguments) {
    write_text("r.h", source);
    return expect_success(run(split(tool_path(), text("plan r.h r %s", arguments))));
}

/* A number in the JSON object about one member. */
static double about(outcome result, const char *member, const char *key) {
    const char *label = text("{\"member\": \"%s\"", member);
    expect_words(expect_success(result).out, label);
    result.out = strstr(result.out, label);
    return strtod(json(result, key), NULL);
}

#define BODY "struct r { double pos[3]; struct { float x, y; int n; } vel; float mass; };"
#define BODY_OPTIONS "--encode pos=unorm32:0:40 --encode vel=f16:saturate"

START_TEST(the_plan_shows_ranges_bounds_and_filtered_planes) {
    const char *options = BODY_OPTIONS " --filter vel.x,vel.y --filter mass";
    const char *picture = plan(BODY, options).out;
    expect_words(picture, "half2  | vel.x vel.y | filtered\n");
    expect_words(picture, "float  | mass        | filtered\n");
    /* Half of 40 / (2^32 - 1) is 4.657e-09, 2^-11 is 0.0004883, and 2^-25 is 2.9802e-08. */
    expect_words(picture, "  pos  unorm32, 0 to 40: error at most 4.66e-09\n"
                          "  vel  f16, -65504 to 65504, saturating: error at most 0.000489 of the "
                          "value, or 2.99e-08\n");

    const outcome result = plan(BODY, text("--json %s", options));
    expect_words(result.out, "\"vel.y\"], \"filtered\": true");
    expect_words(result.out, "\"vel.n\"], \"filtered\": false");
    expect_words(result.out, "\"vel\", \"encoding\": \"f16\", \"saturate\": true");
    ck_assert_str_eq(json(result, "packed_size"), "24");
    ck_assert(about(result, "pos", "low") == 0 && about(result, "pos", "high") == 40);
    ck_assert_double_eq_tol(about(result, "pos", "absolute_error"), 20 / 4294967295.0, 1e-13);
    ck_assert(about(result, "vel", "relative_error") == 0x1p-11);
    ck_assert(about(result, "vel", "absolute_error") == 0x1p-25);
}
END_TEST

static const struct {
    const char *source, *arguments, *words;
} listings[] = {
    {"typedef double r;", "--encode =f16", "Encoded:\n  value  f16"},
    {"typedef float r[2][2];", "--encode =f16", "Encoded:\n  value  f16"},
    {"struct r { float v[3]; };", "--encode v[1]=f16", "Encoded:\n  v[1]  f16"},
    {"struct r { struct { float a; double b; } v[9]; };", "--encode v=f16", "Encoded:\n  v  f16"},
    {"struct r { struct { float a, b; }; };", "--encode =bf16", "\n  b  bf16"},
    {"struct r { float v[2]; };", "--encode v[0]=unorm8:0:1 --encode v[1]=unorm8:0:0.1",
     "  v[1]  unorm8, 0 to 0.1:"},
    {"struct r { float v[3]; };", "--encode v=unorm16:0:1 --filter v", "0 ushort4 | v[0] v[1] |"},
};

START_TEST(members_are_listed_as_the_user_would_name_them) {
    expect_words(plan(listings[_i].source, listings[_i].arguments).out, listings[_i].words);
}
END_TEST

START_TEST(random_records_fit_and_fill_their_ranges) {
    const outcome result = trip(BODY, BODY_OPTIONS " --encode mass=unorm8:0.7:0.8 --filter mass "
                                                   "--extent 300x200 --output back --json");
    ck_assert_str_eq(json(result, "ok"), "true");
    ck_assert_double_eq_tol(about(result, "pos", "largest_error"), 20 / 4294967295.0, 1e-11);
    ck_assert_double_eq_tol(about(result, "mass", "largest_error"), 0.05 / 255, 1e-6);
    ck_assert_double_eq_tol(about(result, "vel", "largest_error"), 0.5, 0.01);
    ck_assert(about(result, "vel", "largest_relative_error") <= 0x1p-11);
    ck_assert(about(result, "vel", "saturated") == 0);
    double least = HUGE_VAL, most = 0;
    const double *back = (const double *)read_file("back", NULL);
    for (size_t i = 0; i < 300 * 200; i++) {
        least = fmin(least, back[5 * i]);
        most = fmax(most, back[5 * i]);
    }
    ck_assert(least >= 0 && least < 0.1 && most > 39.9 && most <= 40);
}
END_TEST

START_TEST(errors_and_saturated_values_are_reported) {
    const float records[][3] = {{2049, 0.25F, 1}, {3, 300, 2}, {INFINITY, NAN, 3}};
    write_bytes("in", records, sizeof records);
    const char *source = "struct r { float a, b, c; };";
    const char *options = "--encode a=f16 --encode b=unorm8:0:255:saturate --input in";
    expect_words(expect_success(trip(source, options)).out,
                 "Largest errors:\n  a  1, and 0.000488 of a value\n  b  45, with 2 saturated\n");
    const outcome result = trip(source, text("%s --json", options));
    ck_assert(about(result, "a", "largest_relative_error") == 1.0 / 2049);
    ck_assert(about(result, "b", "largest_error") == 45 && about(result, "b", "saturated") == 2);
}
END_TEST

START_TEST(losses_add_up_over_chunks) {
    enum { RECORDS = 1000000, APART = 1000 };
    float *records = allocate(sizeof(float[RECORDS]));
    for (size_t i = 0; i < RECORDS; i += APART) records[i] = 256;
    records[RECORDS / 2] = 300;
    write_bytes("in", records, sizeof(float[RECORDS]));
    const outcome result =
        trip("struct r { float a; };", "--encode a=unorm8:0:255:saturate --input in");
    expect_words(expect_success(result).out, "  a  45, with 1000 saturated\n");
}
END_TEST

START_TEST(a_misfit_in_a_later_chunk_gives_status_2_and_no_output) {
    enum { RECORDS = 9000, DOUBLES = 512 };
    double *records = allocate(sizeof(double[RECORDS][DOUBLES]));
    records[8500 * DOUBLES + 17] = 40.5;
    for (size_t i = 8501; i < RECORDS; i++) records[i * DOUBLES] = NAN;
    setenv("TEXELSTORE_THREADS", "8", 1); /* some of which will meet a NaN first */
    write_bytes("in", records, sizeof(double[RECORDS][DOUBLES]));
    expect_failure(trip("struct r { double v[512]; };",
                        "--encode v=unorm16:0:40 --input in --output back --json"),
                   2, "record 8500, member v[17]: 40.5 does not fit");
    ck_assert(!exists("back"));
}
END_TEST

/* The flipped bit is too low to change the value's code. */
START_TEST(a_value_that_is_decoded_wrongly_gives_status_1) {
    write_text("r.h", "struct r { float x, y, z; };");
    setenv("DAMAGE", "download", 1);
    const outcome result = run(split(text("%s/tests/tool/damaged", getenv("abs_top_builddir")),
                                     "roundtrip r.h r --encode y=f16 --device host --output back"));
    ck_assert_int_eq(result.status, 1);
    expect_words(result.err, "record 7, member y came back");
    ck_assert(!exists("back"));
}
END_TEST

START_TEST(the_encoded_snapshot_matches_the_model) {
    enum { HEADER = 32, RECORDS = 20000, WORDS = 9 };
    static const char *const names[] = {"mass", "position", "velocity"};
    static const char *const encodings[] = {"bf16", "unorm16:-1000:1000", "f16"};
    ck_assert_int_eq(symlink(snapshot_path(), "in"), 0);
    const outcome result =
        trip("struct r { float mass, position[3], velocity[3], softening; int id; };",
             text("--encode mass=%s --encode position=%s --encode velocity=%s --filter velocity "
                  "--input in --offset 32 --extent 20000 --output back --json",
                  encodings[0], encodings[1], encodings[2]));
    uint32_t(*records)[WORDS] = (uint32_t(*)[WORDS])(read_file("in", NULL) + HEADER);
    uint64_t digest = 0;
    double errors[3] = {0};
    for (size_t i = 0; i < RECORDS; i++) {
        uint16_t packed[7 + 4];
        for (size_t k = 0; k < 7; k++) {
            const size_t member = (k + 2) / 3;
            const coding c = coding_parse(&number_formats[AS_F32], encodings[member]);
            const double sent = number_value(c.value, records[i][k]);
            uint64_t code = 0;
            coding_encode(&c, records[i][k], &code);
            packed[k] = (uint16_t)code;
            records[i][k] = (uint32_t)coding_decode(&c, code);
            errors[member] =
                fmax(errors[member], fabs(number_value(c.value, records[i][k]) - sent));
        }
        memcpy(packed + 7, records[i] + 7, 2 * sizeof(uint32_t));
        digest += XXH64(packed, sizeof packed, i * 0x9E3779B97F4A7C15U);
    }
    ck_assert_str_eq(json(result, "digest"), text("%016" PRIx64, digest));
    ck_assert(memcmp(read_file("back", NULL), records, RECORDS * sizeof *records) == 0);
    for (size_t i = 0; i < TXS_LENGTH(names); i++)
        ck_assert_double_eq(about(result, names[i], "largest_error"), errors[i]);
}
END_TEST

void add_encoding_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "encodings");
    tcase_add_test(tests, random_records_fit_and_fill_their_ranges);
    tcase_add_test(tests, errors_and_saturated_values_are_reported);
    tcase_add_test(tests, losses_add_up_over_chunks);
    if (exists(snapshot_path())) tcase_add_test(tests, the_encoded_snapshot_matches_the_model);
    if (runner_on_gpu()) return;
    tcase_add_test(tests, the_plan_shows_ranges_bounds_and_filtered_planes);
    ADD_LOOP(tests, members_are_listed_as_the_user_would_name_them, listings);
    tcase_add_test(tests, a_misfit_in_a_later_chunk_gives_status_2_and_no_output);
    tcase_add_test(tests, a_value_that_is_decoded_wrongly_gives_status_1);
}
