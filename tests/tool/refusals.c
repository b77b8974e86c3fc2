/* Bad input gets one message, the right exit status, and no output. */
#include "tests/tool/harness.h"

#include <stdlib.h>

#define OWN_COPY "struct v { int i; v(const v &); };"

static const struct {
    const char *file, *source, *words;
} bad_types[] = {
    {"r.h", "struct other { int i; };", "type r is unknown or incomplete"},
    {"r.h", "typedef struct hidden r;", "type r is unknown or incomplete"},
    {"r.hpp", "struct r { no_such_t i; };", "no_such_t"},
    {"r.h", "struct r { int n; float tail[]; };", "member tail is a flexible array"},
    {"r.hpp", "struct r { struct { int n, tail[0]; } in; };", "member in.tail is a flexible array"},
    {"r.hpp", "struct r {};", "holds no data"},
    {"r.hpp", "struct r { int &alias; };", "member alias is a reference"},
    {"r.hpp", "struct r { virtual void f(); int i; };", "the type has virtual functions"},
    {"r.hpp", "struct v { virtual ~v(); }; struct r { v m[2]; };", "member m has virtual"},
    {"r.hpp", "struct b { int i; }; struct r : virtual b {};", "has a virtual base"},
    {"r.hpp", "struct r { int i; ~r(); };", "the type is not trivially copyable"},
    {"r.hpp", OWN_COPY "struct r { struct { v m; } in; };", "member in.m is not trivially"},
    {"r.hpp", OWN_COPY "class r { v m; };", "--trust 'v'"},
    {"r.hpp", OWN_COPY "struct r : v {};", "base class v is not trivially"},
    {"r.hpp", "struct e { ~e(); }; struct r { e m; int i; };", "is not trivially"},
    {"r.hpp", "#include <string>\nstruct r { int i; std::string s; };",
     "member s is not trivially"},
    {"r.hpp",
     "template <int N> struct n { n<N - 1> m; }; template <> struct n<0> { int i; };"
     "using r = n<100>;",
     "levels of nesting"},
#ifdef HAVE_CUDA
    {"r.hpp", "#include <cuda_fp16.h>\n" OWN_COPY "struct r { __half2 h; v m; };", "member m is"},
    {"r.hpp", "#include <cuda_fp16.h>\nstruct r { __half2 h; ~r(); };",
     "the type is not trivially"},
#endif
};

START_TEST(an_empty_plan_option_is_refused) {
    const char *const options[] = {"--omit", "--group", "--encode", "--filter"};
    write_text("r.h", "typedef float r;");
    expect_failure(TOOL("plan", "r.h", "r", options[_i], ""), 2, "no member");
}
END_TEST

START_TEST(types_are_refused) {
    write_text(bad_types[_i].file, bad_types[_i].source);
    for (size_t i = 0; i < TXS_LENGTH(toolchains); i++) {
        if (!use_toolchain(&toolchains[i])) continue;
        expect_failure(TOOL("gen", bad_types[_i].file, "r", "--name", "r", "-o", "codec.h"), 2,
                       bad_types[_i].words);
        ck_assert(!exists("codec.h"));
    }
}
END_TEST

#define TRIP "roundtrip r.h r --device host --output result "

static const struct {
    const char *arguments;
    int status;
    const char *words;
} bad_commands[] = {
    {"", 2, "Usage:"},
    {"launch", 2, "unknown command \"launch\""},
    {"devices all", 2, "unexpected argument"},
    {"plan r.h", 2, "needs a HEADER and a TYPE"},
    {"plan r.h struct r", 2, "needs quotes"},
    {"plan r.h r -DX", 2, "no option -DX; compiler flags go after --"},
    {"plan r.h r --extent 4", 2, "plan has no option --extent"},
    {"plan r.h r --omit", 2, "--omit needs a value"},
    {"plan r.h r --omit w", 2, "no member \"w\""},
    {"plan r.h r --group x,w", 2, "no member \"w\""},
    {"plan r.h r --encode w=f16", 2, "no member \"w\""},
    {"plan r.h r --encode x=half", 2, "\"x=half\": expected f32"},
    {"plan r.h r --encode x=f16 --encode x=bf16", 2, "x already has an encoding"},
    {TRIP "--encode x=unorm32:0:1", 2, "finer than its type"},
    {"plan r.h r --filter x --access gather", 2, "cannot filter x with gather"},
    {"plan r.h r --lang fortran", 2, "--lang fortran"},
    {"plan r.h r --access random", 2, "--access random"},
    {"plan r.h int;int", 2, "not the name of a type"},
    {"plan r.h r --lang c -- --no-such-flag", 2, "no-such-flag"},
    {"plan absent.h r --lang c", 2, "header absent.h: no such file"},
    {"plan ./absent.h r", 2, "header ./absent.h: No such file"},
    {"plan tmp r", 2, "is not a file"},
    {"gen r.h r -o result", 2, "needs --name"},
    {"gen r.h r --name 3d -o result", 2, "3d"},
    {"gen r.h r --name r -o absent/result", 2, "absent/result: No such file"},
    {TRIP "--extent 0", 2, "--extent 0"},
    {TRIP "--extent 4x0", 2, "--extent 4x0"},
    {TRIP "--extent -4", 2, "--extent -4"},
    {TRIP "--extent 1x2x3x4", 2, "--extent 1x2x3x4"},
    {TRIP "--extent 18446744073709551616", 2, "--extent 18446744073709551616"},
    {TRIP "--extent 4294967296x4294967296", 2, "size in bytes overflow"},
    {TRIP "--extent 10000000000000000", 3, "memory"},
    {TRIP "--layers 0", 2, "--layers 0"},
    {TRIP "--device gpu", 2, "--device gpu"},
    {TRIP "--device cuda:999", 3, "999"},
    {TRIP "--offset 4", 2, "--offset needs --input"},
    {TRIP "--input absent", 2, "cannot read absent"},
    {TRIP "--input tmp", 2, "is a folder"},
    {TRIP "--input /dev/null", 2, "give --extent"},
    {TRIP "--input /dev/null --extent 1", 2, "too short"},
    {TRIP "--input data --extent 3", 2, "too short: 3 records of 12 bytes need 36, and it has 24"},
    {TRIP "--input data --offset 1", 2, "not a whole number of 12-byte records"},
    {TRIP "--input data --offset 24", 2, "holds no records"},
    {TRIP "--input data --offset 25", 2, "past the end"},
    {TRIP "--input data --layers 3", 2, "do not divide into 3 layers"},
    {TRIP "--output /dev/full", 3, "No space left"},
};

START_TEST(commands_are_refused) {
    write_text("r.h", "typedef struct { float x, y, z; } r;");
    write_text("data", "two records of 12 bytes.");
    setenv("ASAN_OPTIONS", "allocator_may_return_null=1", 1);
    expect_failure(run(split(tool_path(), bad_commands[_i].arguments)), bad_commands[_i].status,
                   bad_commands[_i].words);
    ck_assert(!exists("result"));
}
END_TEST

START_TEST(a_bit_field_that_clang_loses_is_not_guessed) {
    write_text("r.hpp", "#pragma pack(1)\ntemplate <int N> struct s { char : N, b : 8; };\n"
                        "struct r { s<1> one; s<2> two; };");
    if (!use_toolchain(&toolchains[1])) return;
    const outcome plan = TOOL("plan", "r.hpp", "r", "--json");
    if (plan.status == 0) /* a later clang describes it in full */
        ck_assert_str_eq(json(plan, "mask"), "fe01fc03");
    else
        expect_failure(plan, 2, "where member one.b begins");
}
END_TEST

START_TEST(a_missing_compiler_is_named) {
    write_text("r.h", "typedef int r;");
    setenv("CC", "./absent-cc", 1);
    expect_failure(TOOL("plan", "r.h", "r"), 2, "cannot run the C compiler, ./absent-cc");
}
END_TEST

START_TEST(questions_about_the_tool_are_answered) {
    expect_words(expect_success(TOOL("--help")).out, "texelstore roundtrip HEADER TYPE");
    expect_words(expect_success(TOOL("gen", "--help")).out, "--depfile");
    expect_words(expect_success(TOOL("--version")).out, PACKAGE_VERSION);
}
END_TEST

void add_refusal_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "refusals");
    tcase_add_loop_test(tests, an_empty_plan_option_is_refused, 0, 4);
    ADD_LOOP(tests, types_are_refused, bad_types);
    ADD_LOOP(tests, commands_are_refused, bad_commands);
    tcase_add_test(tests, a_bit_field_that_clang_loses_is_not_guessed);
    tcase_add_test(tests, a_missing_compiler_is_named);
    tcase_add_test(tests, questions_about_the_tool_are_answered);
}
