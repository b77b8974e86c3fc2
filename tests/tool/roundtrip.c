/* Round trips through the tool, on the device under test. */
#include "tests/tool/harness.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static const char **command_for(const char *header, const char *arguments) {
    const char **command = split(
        tool_path(), text("roundtrip HEADER record_t --device %s %s", device_name(), arguments));
    command[2] = header;
    return command;
}

static const char *three_floats(void) { return source_path("tests/records/wind_sample.h"); }

static outcome trip(const char *arguments) { return run(command_for(three_floats(), arguments)); }

/* The pattern that expected.tsv was made with. */
static unsigned char *write_pattern(const char *path, size_t size) {
    unsigned char *bytes = allocate(size);
    for (uint64_t k = 0; k < size; k++) bytes[k] = (unsigned char)(k * 2654435761U >> 13);
    write_bytes(path, bytes, size);
    return bytes;
}

static void expect_file(const char *path, const unsigned char *bytes, size_t size) {
    size_t found = 0;
    const char *content = read_file(path, &found);
    ck_assert_uint_eq(found, size);
    ck_assert_msg(memcmp(content, bytes, size) == 0, "%s differs", path);
}

START_TEST(records_give_the_digests_in_the_table) {
    expected_record record;
    if (!expected_row(_i, &record)) return;
    const size_t size = strlen(record.mask) / 2;
    unsigned char *bytes = write_pattern("in", 1001 * size);
    const outcome result = run(command_for(record.path, "--input in --output back --json"));
    ck_assert_str_eq(json(result, "ok"), "true");
    ck_assert_str_eq(json(result, "records"), "1001");
    ck_assert_str_eq(json(result, "digest"), record.digest);
    ck_assert_str_eq(json(result, "device"), device_name());

    for (size_t k = 0; k < 1001 * size; k++) {
        const char hex[] = {record.mask[k % size * 2], record.mask[k % size * 2 + 1], '\0'};
        bytes[k] &= (unsigned char)strtoul(hex, NULL, 16);
    }
    expect_file("back", bytes, 1001 * size);
}
END_TEST

START_TEST(a_grid_of_several_chunks_comes_back_without_an_omitted_member) {
    enum { RECORDS = 129 * 131 * 90 * 2, SIZE = 12, KEPT = 8 };
    unsigned char *bytes = write_pattern("in", RECORDS * SIZE);
    uint64_t digest = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        digest += XXH64(bytes + i * SIZE, KEPT, i * 0x9E3779B97F4A7C15U);
        memset(bytes + i * SIZE + KEPT, 0, SIZE - KEPT);
    }
    const outcome result =
        trip("--extent 129x131x90 --layers 2 --omit up --input in --output back");
    expect_words(expect_success(result).out, text("digest %016" PRIx64, digest));
    expect_words(result.out, "float2");
    expect_file("back", bytes, RECORDS * SIZE);
}
END_TEST

static const struct {
    const char *source, *arguments, *records, *digest;
} snapshot[] = {
    {"float mass, position[3], velocity[3], softening; int id;", "--offset 32 --extent 20000",
     "20000", "2f0ca41aa55949b7"},
    {"float mass, position[3], velocity[3], metals, birth, softening; int id;", "--offset 720032",
     "2000", "8fd35e81c9e61166"},
};

START_TEST(the_snapshot_gives_its_digests) {
    ck_assert_int_eq(symlink(snapshot_path(), "in"), 0);
    write_text("r.h", text("typedef struct { %s } record_t;", snapshot[_i].source));
    const outcome result =
        run(command_for("r.h", text("--json --input in %s", snapshot[_i].arguments)));
    ck_assert_str_eq(json(result, "records"), snapshot[_i].records);
    ck_assert_str_eq(json(result, "digest"), snapshot[_i].digest);
}
END_TEST

START_TEST(random_records_are_seeded) {
    const char *digest = json(trip("--json --output back"), "digest");
    ck_assert_str_eq(json(trip("--json --extent 250x400 --access gather"), "digest"), digest);
    const char *back = read_file("back", NULL);
    ck_assert(memcmp(back, back + 12, 12) != 0);
}
END_TEST

START_TEST(pipes_are_read_and_written) {
    static const float records[] = {0, 1, 2, 3, 4, 5, 6};
    ck_assert(mkfifo("in", 0600) == 0 && mkfifo("back", 0600) == 0);
    const int back = open("back", O_RDONLY | O_NONBLOCK);
    const pid_t tool =
        start(command_for(three_floats(), "--input in --offset 4 --extent 2 --output back --json"));
    write_bytes("in", records, sizeof records);
    ck_assert_str_eq(json(finish(tool), "digest"), "74c952e5baf1b694");
    float returned[7];
    ck_assert_int_eq(read(back, returned, sizeof returned), 6 * sizeof(float));
    for (size_t i = 0; i < 6; i++) ck_assert_float_eq(returned[i], records[i + 1]);
    close(back);
}
END_TEST

START_TEST(threads_keep_the_order_of_pipes) {
    enum { SIZE = 12 * 1000000 };
    const unsigned char *bytes = write_pattern("in", SIZE);
    setenv("TEXELSTORE_THREADS", "8", 1);
    const char *script =
        text("cat in | \"$0\" roundtrip \"$1\" record_t --device %s --json "
             "--extent 1000000 --input /dev/stdin --output /dev/stdout | cat >back",
             device_name());
    expect_words(RUN("sh", "-c", script, tool_path(), three_floats()).err, "\"ok\": true");
    expect_file("back", bytes, SIZE);
}
END_TEST

START_TEST(a_failure_releases_the_threads_that_await_their_turn) {
    setenv("TEXELSTORE_THREADS", "8", 1);
    expect_failure(trip("--extent 1000000 --input /dev/null"), 2, "too short");
    expect_failure(trip("--extent 1000000 --output /dev/full"), 3, "No space left");
}
END_TEST

/* One thread has a whole chunk, of about 1 MiB, and another is waiting for the rest of the next. */
START_TEST(a_failure_does_not_wait_for_an_idle_pipe) {
    enum { SIZE = 3 << 19 };
    setenv("TEXELSTORE_THREADS", "8", 1);
    ck_assert_int_eq(mkfifo("in", 0600), 0);
    const pid_t tool = start(command_for(
        three_floats(), "--input in --extent 1000000 --encode up=unorm8:1:2 --output back"));
    const int writer = open("in", O_WRONLY);
    (void)signal(SIGPIPE, SIG_IGN);
    ck_assert_int_gt(write(writer, allocate(SIZE), SIZE), 0);
    expect_failure(finish(tool), 2, "record 0, member up: 0 does not fit");
    close(writer);
    ck_assert(!exists("back"));
}
END_TEST

START_TEST(an_interrupt_keeps_the_old_output) {
    enum { MORE_THAN_A_PIPE_HOLDS = 4 << 20 };
    write_text("back", "old");
    ck_assert_int_eq(mkfifo("in", 0600), 0);
    const pid_t tool =
        start(command_for(three_floats(), "--input in --extent 1000000 --output back"));
    const int writer = open("in", O_WRONLY);
    ck_assert_int_gt(write(writer, allocate(MORE_THAN_A_PIPE_HOLDS), MORE_THAN_A_PIPE_HOLDS), 0);
    kill(tool, SIGINT);
    ck_assert_int_eq(finish(tool).status, 128 + SIGINT);
    close(writer);
    ck_assert_str_eq(read_file("back", NULL), "old");
}
END_TEST

static const struct {
    const char *transfer, *input, *words;
} damages[] = {{"upload", "", "record 7"},
               {"upload", "--input /dev/zero", "record 7"},
               {"download", "", "came back with digest"}};

START_TEST(data_that_differ_give_status_1_and_no_output) {
    const char **command =
        command_for(three_floats(), text("--extent 10 --output back --json %s", damages[_i].input));
    command[0] = text("%s/tests/tool/damaged", getenv("abs_top_builddir"));
    setenv("DAMAGE", damages[_i].transfer, 1);
    const outcome result = run(command);
    ck_assert_int_eq(result.status, 1);
    expect_words(result.out, "\"ok\": false");
    expect_words(result.err, damages[_i].words);
    ck_assert(!exists("back"));
}
END_TEST

START_TEST(the_device_is_listed) {
    expect_words(expect_success(TOOL("devices")).out, device_name());
}
END_TEST

START_TEST(a_gpu_refuses_what_it_cannot_hold) {
    expect_failure(trip("--extent 2x16385x2 --output back"), 2, "16385");
    expect_failure(trip("--extent 8192x8192x8192 --output back"), 3, "memory");
    ck_assert(!exists("back"));
}
END_TEST

void add_roundtrip_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "roundtrip");
    tcase_add_loop_test(tests, records_give_the_digests_in_the_table, 0, EXPECTED_RECORDS);
    tcase_add_test(tests, a_grid_of_several_chunks_comes_back_without_an_omitted_member);
    if (exists(snapshot_path()))
        ADD_LOOP(tests, the_snapshot_gives_its_digests, snapshot);
    else
        puts("SKIP: the snapshot is not in $TEXELSTORE_DATA");
    fflush(stdout);
    tcase_add_test(tests, threads_keep_the_order_of_pipes);
    tcase_add_test(tests, the_device_is_listed);
    if (runner_on_gpu()) {
        tcase_add_test(tests, a_gpu_refuses_what_it_cannot_hold);
        return;
    }
    tcase_add_test(tests, random_records_are_seeded);
    ADD_LOOP(tests, data_that_differ_give_status_1_and_no_output, damages);
    tcase_add_test(tests, pipes_are_read_and_written);
    tcase_add_test(tests, a_failure_releases_the_threads_that_await_their_turn);
    tcase_add_test(tests, a_failure_does_not_wait_for_an_idle_pipe);
    tcase_add_test(tests, an_interrupt_keeps_the_old_output);
}
