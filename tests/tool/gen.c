/* How gen fits into a build. */
#include "tests/tool/harness.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char record[] = "#pragma once\nstruct r { int i; };\n";

static void generate(const char *header, const char *codec) {
    expect_success(TOOL("gen", header, "r", "--name", "r", "-o", codec, "--depfile", "codec.d"));
}

static void set_time(const char *path, time_t seconds) {
    const struct timespec times[2] = {{.tv_sec = seconds}, {.tv_sec = seconds}};
    ck_assert_int_eq(utimensat(AT_FDCWD, path, times, 0), 0);
}

static struct stat about(const char *path) {
    struct stat found;
    ck_assert_int_eq(lstat(path, &found), 0);
    return found;
}

START_TEST(an_unchanged_codec_is_left_alone) {
    write_text("r.h", record);
    generate("r.h", "codec.h");
    set_time("codec.h", 1000);
    generate("r.h", "codec.h");
    ck_assert_int_eq(about("codec.h").st_mtime, 1000);

    write_text("r.h", "struct r { float f; };");
    generate("r.h", "codec.h");
    ck_assert_int_gt(about("codec.h").st_mtime, 1000);
}
END_TEST

START_TEST(links_and_modes_survive) {
    write_text("r.h", record);
    write_text("real.h", "old");
    ck_assert(chmod("real.h", 0640) == 0 && symlink("real.h", "codec.h") == 0);
    generate("r.h", "codec.h");
    ck_assert(S_ISLNK(about("codec.h").st_mode));
    ck_assert_uint_eq(about("real.h").st_mode & 0777, 0640);
    expect_words(read_file("real.h", NULL), "r_pack");
}
END_TEST

START_TEST(a_tree_can_move_with_its_codec) {
    ck_assert(!mkdir("a", 0700) && !mkdir("a/my src", 0700) && !mkdir("a/my build", 0700));
    write_text("a/my src/r\xC3\xA9.h", record);
    generate("a/my src/r\xC3\xA9.h", "a/my build/codec.h");
    ck_assert_int_eq(rename("a", "b"), 0);
    write_text("use.c", "#include \"b/my build/codec.h\"\n");
    expect_success(compile("cc", "use.c", NULL));
}
END_TEST

START_TEST(a_header_may_be_saved_any_way) {
    static const char path[] = "Zo\xC3\xAB's \"new\" r.h";
    write_text(path, "\xEF\xBB\xBF#pragma once\r\n#define k \\\r\n 2\r\n/* caf\xE9 */\r\n"
                     "struct r { float \xCF\x81[k]; char c; };");
    generate(path, "codec.h");
    write_text("use.c", "#include \"codec.h\"\n"
                        "float f(r_list l) { return r_load_xcfx81_at(l, 0, k - 1); }\n");
    expect_success(compile("cc", "use.c", NULL));
}
END_TEST

START_TEST(make_follows_the_dependency_file) {
    static const char inner[] = "in ner#$.h";
    write_text(inner, record);
    write_text("r.h", text("#include \"%s\"\n", inner));
    generate("r.h", "my codec.h");
    write_text("Makefile", "my\\ codec.h:\n\t@echo remade\ninclude codec.d\n");
    unsetenv("MAKEFLAGS");
    const char **make = split("make", "-s --no-print-directory");
    const time_t later = time(NULL) + 1000;

    ck_assert_str_eq(expect_success(run(make)).out, "");
    set_time(inner, later);
    ck_assert_str_eq(expect_success(run(make)).out, "remade\n");
    ck_assert_int_eq(remove(inner), 0);
    ck_assert_str_eq(expect_success(run(make)).out, "remade\n");
}
END_TEST

START_TEST(files_of_options_are_dependencies) {
    write_text("r.h", "typedef REAL r;");
    write_text("outer", "@inner");
    write_text("inner", "-DREAL=float");
    setenv("CC", "cc @outer", 1);
    generate("r.h", "codec.h");
    expect_words(read_file("codec.d", NULL), "\nouter:\ninner:\n");
}
END_TEST

START_TEST(a_stale_precompiled_header_is_passed_over) {
    if (!use_toolchain(&toolchains[0])) return;
    write_text("r.h", "#include \"inner.h\"\n");
    write_text("inner.h", "typedef float r;");
    expect_success(RUN("gcc", "-gdwarf-5", "r.h"));
    write_text("inner.h", "typedef double r;");
    ck_assert_str_eq(json(TOOL("plan", "r.h", "r", "--json"), "size"), "8");
}
END_TEST

START_TEST(an_interrupt_stops_the_compiler_and_cleans_up) {
    ck_assert_int_eq(mkfifo("slow.h", 0600), 0);
    write_text("r.h", "#include \"slow.h\"\n");
    const pid_t tool = start(split(tool_path(), "gen r.h r --name r -o codec.h"));
    const int writer = open("slow.h", O_WRONLY); /* returns once the compiler is reading */
    kill(tool, SIGINT);
    ck_assert_int_eq(finish(tool).status, 128 + SIGINT);
    close(writer);
    ck_assert(!exists("codec.h"));
}
END_TEST

void add_gen_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "gen");
    tcase_add_test(tests, an_unchanged_codec_is_left_alone);
    tcase_add_test(tests, links_and_modes_survive);
    tcase_add_test(tests, a_tree_can_move_with_its_codec);
    tcase_add_test(tests, a_header_may_be_saved_any_way);
    tcase_add_test(tests, make_follows_the_dependency_file);
    tcase_add_test(tests, files_of_options_are_dependencies);
    tcase_add_test(tests, a_stale_precompiled_header_is_passed_over);
    tcase_add_test(tests, an_interrupt_stops_the_compiler_and_cleans_up);
}
