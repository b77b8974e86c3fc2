/* What `texelstore bench` prints and refuses, on the device under test. No test looks at a speed.
 */
#include "tests/tool/harness.h"

#include <math.h>
#include <stdlib.h>

static const char **command_for(const char *name, const char *arguments) {
    write_text("r.h", "typedef struct { float pos[3]; } point;\n"
                      "typedef struct { char kind; double mass; float vel[3]; } body;\n"
                      "typedef struct { float bin[1024]; } spectrum;\n");
    return split(tool_path(), text("%s r.h %s --device %s", name, arguments, device_name()));
}

static outcome bench(const char *arguments) { return run(command_for("bench", arguments)); }

/* Each list ends with NULL. */
static const char *const *cases(void) {
    static const char *const on_host[] = {"upload", "download", "digest", "copy", NULL};
    static const char *const on_gpu[] = {"upload",          "download", "pinned-upload",
                                         "pinned-download", "import",   "export",
                                         "digest",          "copy",     NULL};
    return runner_on_gpu() ? on_gpu : on_host;
}

static const struct {
    const char *arguments, *records;
} inputs[] = {
    {"point --extent 1", "1"},
    {"char[3] --extent 400000", "400000"},
    {"body --extent 33x5x3 --layers 2 --access gather", "990"},
    {"body --extent 3x700 --omit kind --encode vel=f16 --encode mass=unorm16:0:9", "2100"}};

START_TEST(json_has_a_row_for_each_case_on_the_records_of_a_round_trip) {
    const char *arguments = text("%s --json", inputs[_i].arguments);
    outcome result = bench(arguments);
    ck_assert_str_eq(json(result, "ok"), "true");
    ck_assert_str_eq(json(result, "records"), inputs[_i].records);
    ck_assert_str_eq(json(result, "device"), device_name());
    ck_assert_str_eq(json(result, "digest"),
                     json(run(command_for("roundtrip", arguments)), "digest"));
    for (const char *const *name = cases(); *name; name++) {
        ck_assert_str_eq(json(result, "case"), *name);
        const double ours = strtod(json(result, "ours"), NULL);
        const double baseline = strtod(json(result, "baseline"), NULL);
        ck_assert(ours > 0 && baseline > 0 && isfinite(ours) && isfinite(baseline));
        ck_assert_double_eq_tol(strtod(json(result, "ratio"), NULL) * baseline / ours, 1, 0.01);
        result.out = strchr(result.out, '}') + 1;
    }
    ck_assert_str_eq(result.out, "\n]}\n");
}
END_TEST

START_TEST(the_table_names_each_case_at_the_default_size) {
    const char *table = expect_success(bench("spectrum --layers 2")).out;
    expect_words(table, text("spectrum on %s", device_name()));
    expect_words(table, "in 2 layers");
    for (const char *const *name = cases(); *name; name++)
        expect_words(table, text("\n%s ", *name));
    expect_words(table, "verified");
}
END_TEST

static const struct {
    const char *arguments;
    int status;
    const char *words;
} refusals[] = {{"", 2, "HEADER and a TYPE"},
                {"point --input r.h", 2, "no option --input"},
                {"point --extent 0", 2, "--extent 0"},
                {"point --omit speed", 2, "speed"},
                {"point --extent 4294967296x4294967296", 2, "4294967296"},
                {"point --extent 16000x16000x16000", 3, "memory"}};

START_TEST(bad_requests_are_refused) {
    expect_failure(bench(refusals[_i].arguments), refusals[_i].status, refusals[_i].words);
}
END_TEST

START_TEST(a_wrong_result_gives_status_1_and_no_rates) {
    const char *transfer = cases()[_i];
    const char **command = command_for("bench", "point --extent 10");
    command[0] = text("%s/tests/tool/damaged", getenv("abs_top_builddir"));
    setenv("DAMAGE", transfer, 1);
    const outcome result =
        expect_failure(run(command), 1, text("%s: records with digest", transfer));
    ck_assert_str_eq(result.out, "");
}
END_TEST

void add_bench_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "bench");
    ADD_LOOP(tests, json_has_a_row_for_each_case_on_the_records_of_a_round_trip, inputs);
    tcase_add_test(tests, the_table_names_each_case_at_the_default_size);
    if (runner_on_gpu()) return;
    ADD_LOOP(tests, bad_requests_are_refused, refusals);
    tcase_add_loop_test(tests, a_wrong_result_gives_status_1_and_no_rates, 0, 2);
}
