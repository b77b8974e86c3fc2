/* roundtrip --save, info and verify. */
#include "tests/hdf5/suite.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const char *saving(const char *words) {
    write_text("r.h", "struct r { float x, y, z; }; struct linked { int id; void *next; };");
    return text("roundtrip r.h %s --device %s --json", words, device_name());
}

static outcome tool(const char *words) { return run(split(tool_path(), words)); }

START_TEST(a_saved_roundtrip_verifies_with_no_header) {
    write_bytes("in", (float[]){1, 2, 3, 4, 5, 6}, 24);
    expect_success(tool(saving("r --input in --save my+\u00e9tat.h5")));
    ck_assert(unlink("r.h") == 0);
    const outcome checked = expect_success(tool("verify my+\u00e9tat.h5 --json"));
    ck_assert_str_eq(json(checked, "ok"), "true");
    ck_assert_str_eq(json(checked, "records"), "2");
    ck_assert_str_eq(json(checked, "digest"), "74c952e5baf1b694");
    ck_assert_str_eq(checked.err, "");
    expect_words(expect_success(tool("verify -- my+\u00e9tat.h5")).out, ": ok");
}
END_TEST

START_TEST(info_shows_what_a_file_holds) {
    sampler_save(FILE_NAME);
    const char *plain = expect_success(TOOL("info", FILE_NAME)).out;
    const char *const lines[] = {"time = 0.1\n", "points: 2 records, digest 74c952e5baf1b694\n",
                                 "extent 3 x 2 in 2 layers\n", "float64 pos[3]\n",
                                 "omitted: next\n"};
    for (size_t i = 0; i < LENGTH(lines); i++) expect_words(plain, lines[i]);
    const outcome result = expect_success(TOOL("info", FILE_NAME, "--json"));
    ck_assert_str_eq(json(result, "records"), "14");
    ck_assert_str_eq(json(result, "step"), "-1152921504606846976");
    expect_words(result.out, "\"extent\": [3, 2], \"layers\": 2");
}
END_TEST

START_TEST(json_is_utf_8_whatever_a_file_holds) {
    static const txs_member x = {.name = "x", .kind = TXS_FLOAT, .size = 4};
    static const txs_schema schema = {.size = 4, .align = 4, .members = &x, .member_count = 1};
    const txs_attribute who = {"who", TXS_ATTRIBUTE_TEXT, .text = "\u00e9 \xE9 \xF0\x9F"};
    txs_store *store = random_store(&schema, txs_shape_list(1), 1);
    ASSERT_OK(save_one(store, &(txs_save_options){.attributes = &who, .attribute_count = 1}));
    txs_store_destroy(store);
    expect_words(expect_success(TOOL("info", FILE_NAME, "--json")).out,
                 "\"\u00e9 \\u00e9 \\u00f0\\u009f\"");
}
END_TEST

static void expect_damage(const char *words) {
    expect_failure(TOOL("verify", FILE_NAME), 1, words);
    const outcome result = TOOL("verify", FILE_NAME, "--json");
    ck_assert_int_eq(result.status, 1);
    ck_assert_msg(!strchr(result.err, '\n')[1], "more than one line: %s", result.err);
    expect_words(result.out, "{\"ok\": false");
}

START_TEST(exit_statuses_tell_damage_from_misuse) {
    save_points(100, 1);
    flip_bit(FILE_NAME, records_offset(FILE_NAME, "s") + 7, 1);
    expect_damage("records 0 to 99");
    flip_bit(FILE_NAME, 100, 1);
    expect_damage("metadata");
    ck_assert(truncate(FILE_NAME, 1000) == 0);
    expect_damage("truncated");
    expect_failure(TOOL("info", FILE_NAME), 1, "truncated");
    expect_failure(TOOL("verify", "absent.h5"), 2, "absent.h5");
    expect_failure(TOOL("info"), 2, "needs a FILE");
    expect_failure(TOOL("info", "a", "b"), 2, "one file");
    expect_failure(tool(saving("linked --save a.h5")), 2, "--omit next");
    expect_failure(tool(saving("r --save ./r.h")), 2, "the header and --save");
    expect_failure(tool(saving("r --save a --output a")), 2, "--output and --save");
    expect_failure(TOOL("verify", "r.h"), 2, "not an HDF5 file");
    expect_success(tool(saving("linked --omit next --save a.h5")));
}
END_TEST

/* Starts the tool with its messages going to a terminal. */
static pid_t start_on_terminal(const char *words, int *terminal) {
    *terminal = posix_openpt(O_RDWR | O_NOCTTY);
    ck_assert(*terminal >= 0 && grantpt(*terminal) == 0 && unlockpt(*terminal) == 0);
    const char *script = text("exec \"$0\" %s 2>%s", words, ptsname(*terminal));
    return start((const char *const[]){"sh", "-c", script, tool_path(), NULL});
}

static void await_words(int terminal, const char *words) {
    char *seen = allocate(1 << 16);
    for (size_t length = 0; !strstr(seen, words); length++)
        ck_assert_msg(read(terminal, seen + length, 1) == 1, "\"%s\" lacks \"%s\"", seen, words);
}

START_TEST(progress_shows_on_a_terminal) {
    const char *commands[] = {saving("r --extent 400000 --save a.h5"), "verify a.h5"};
    const char *const shown[] = {"saving: 100%", "verifying: 100%"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        int terminal = -1;
        const pid_t child = start_on_terminal(commands[i], &terminal);
        await_words(terminal, shown[i]);
        expect_success(finish(child));
        close(terminal);
    }
}
END_TEST

START_TEST(an_interrupted_save_leaves_no_draft) {
    int terminal = -1;
    save_points(10, 1);
    const pid_t child =
        start_on_terminal(saving("r --extent 8000000 --save " FILE_NAME), &terminal);
    await_words(terminal, "saving:");
    kill(child, SIGTERM);
    const int status = finish(child).status;
    ck_assert(status == 128 + SIGTERM || status == 0); /* it may have finished first */
    close(terminal);
    expect_success(TOOL("verify", FILE_NAME));
}
END_TEST

void add_command_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "commands");
    tcase_add_test(tests, a_saved_roundtrip_verifies_with_no_header);
    if (runner_on_gpu()) return;
    tcase_add_test(tests, info_shows_what_a_file_holds);
    tcase_add_test(tests, json_is_utf_8_whatever_a_file_holds);
    tcase_add_test(tests, exit_statuses_tell_damage_from_misuse);
    tcase_add_test(tests, progress_shows_on_a_terminal);
    tcase_add_test(tests, an_interrupted_save_leaves_no_draft);
}
