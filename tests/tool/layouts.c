/* Types that the tool must read. Masks are worked out from the x86-64 System V ABI. */
#include "tests/tool/harness.h"

#include <stdlib.h>
#include <sys/stat.h>

START_TEST(records_match_the_table) {
    expected_record record;
    if (!expected_row(_i, &record)) return;
    for (size_t i = 0; i < TXS_LENGTH(toolchains); i++) {
        if (!use_toolchain(&toolchains[i])) continue;
        const outcome plan = TOOL("plan", record.path, "record_t", "--json");
        ck_assert_str_eq(json(plan, "size"), record.size);
        ck_assert_str_eq(json(plan, "align"), record.align);
        ck_assert_str_eq(json(plan, "packed_size"), record.packed_size);
        ck_assert_str_eq(json(plan, "mask"), record.mask);
    }
}
END_TEST

/* A mask has 'x' for a byte of ones, '.' for a byte of zeros, and otherwise two hex digits. */
static const char *expand(const char *mask) {
    const char *hex = "";
    for (; *mask; mask++)
        hex = text("%s%.*s", hex, strchr("x.", *mask) ? 2 : 1,
                   *mask == 'x'   ? "ff"
                   : *mask == '.' ? "00"
                                  : mask);
    return hex;
}

#define PADDED "struct r { char c; int i; };"
#define OWN_COPY "struct v { int i; v(const v &); };"

static const struct {
    const char *file, *source, *arguments, *mask, *words;
} kinds[] = {
    {"r.h", "", "double", "xxxxxxxx", "\"int2\""},
    {"r.h", "", "unsigned+char", "x", ""},
    {"r.h", "", "float[3]", "xxxxxxxxxxxx", "\"[2]\""},
    {"r.h", PADDED, "r", "x...xxxx", ""},
    {"r.h", PADDED, "struct+r", "x...xxxx", ""},
    {"r.h", "union r { char c[5]; int i; };", "r", "xxxxx...", ""},
    {"r.h", "enum r { A };", "r", "xxxx", ""},
    {"r.h", PADDED "typedef struct r grid[2][1];", "grid", "x...xxxxx...xxxx", "\"[1][0].i\""},
    {"r.h", "typedef short row[2]; struct r { row m[2]; };", "r", "xxxxxxxx", "\"m[1][1]\""},
    {"r.h", "struct r { float _Complex z; };", "r", "xxxxxxxx", "\"z.real\", \"z.imag\""},
    {"r.h", "struct r { const volatile char c; _Atomic int i; };", "r", "x...xxxx", ""},
    {"r.h", "struct r { float v __attribute__((vector_size(16))); };", "r", "xxxxxxxxxxxxxxxx",
     "\"float4\", \"members\": [\"v[0]\""},
    {"r.h", "struct r { char a; int none[0]; struct {} e; char b; };", "r", "x...x...", ""},
    {"r.h", "struct r { char a; struct { short b; union { char c; }; }; };", "r", "x.xxx.",
     "\"c\""},
    {"r.h", "#pragma pack(1)\nstruct r { char a; unsigned b : 3; long c : 62; };", "r",
     "xxxxxxxxx01", ""},
    {"r.h", "#pragma pack(1)\nstruct r { unsigned char a : 3, b : 8; };", "r", "x07", ""},
    {"r.h", "#pragma pack(1)\nstruct r { char : 3; unsigned char \xCF\x81 : 8; };", "r", "f807",
     ""},
    {"r.hpp", "#pragma pack(1)\nclass r { char a : 1, : 2; short b : 16; char : 2, c : 1; };", "r",
     "f9x27", ""},
    {"r.h", "#pragma pack(1)\nstruct r { char : 1, a : 8, b : 8; };", "r", "fex01", ""},
    {"r.hpp", "struct v { char c; }; struct r { const v m; };", "r[2]", "xx", ""},
    {"r.h", "struct r { _Alignas(8) char c; };", "r", "x.......", "\"align\": 8"},
    {"r.h", "struct r { int class; };", "r", "xxxx", ""},
    {"r.h", "struct r { char c; int *p; };", "r --omit c", "........xxxxxxxx", "[\"p\"]"},
    {"r.h", "struct r { char a, b, c; };", "r --omit a --omit c", ".x.", ""},
    {"r.h", "struct r { float x, y, z; };", "r --access gather", "xxxxxxxxxxxx", "\"float4\""},
    {"r.h", "struct r { REAL x; };", "r -- -DREAL=short", "xx", ""},
    {"r.h", "struct r { struct e {} e; char c; };", "r --lang c++", ".x", ""},
    {"r.h", "struct r { struct e {} e; char c; };", "r -- -std=c++11", ".x", ""},
    {"r.h", "struct r { struct e {} e; char c; };", "r -- -std=gnu11", "x", ""},
    {"r.h", "\xEF\xBB\xBF#define T \\\r\n char\r\nstruct r { T c; int i; };\r\n", "r", "x...xxxx",
     ""},
    {"a \"b\" 'caf\xC3\xA9' $(c);#.h", PADDED, "r", "x...xxxx", ""},
    {"r.hpp", PADDED "int r();", "r", "x...xxxx", ""},
    {"r.hpp", "namespace n { template <class T> struct cell { char c; T v; static int s; }; }",
     "n::cell<short>", "x.xx", ""},
    {"r.hpp", "class b { int i; char c; }; struct r : b { char d; };", "r", "xxxxxx..", ""},
    {"r.hpp", "struct a { char x; }; struct b { char x, y; }; struct r : a, b { char y; };", "r",
     "xxxx", "\"a::x\", \"b::x\", \"b::y\", \"y\""},
    {"r.hpp", "struct a { char x; }; struct r : a { char x; };", "r --omit a::x", ".x", ""},
    {"r.hpp", "struct e {}; struct r : e { char c; };", "r", "x", ""},
    {"r.hpp", "struct r { int r::*m; void (r::*f)(); };", "r", "xxxxxxxxxxxxxxxxxxxxxxxx", ""},
    {"r.hpp", "struct r { enum class k : short {} e; bool b; };", "r", "xxx.", ""},
    {"r.hpp", "struct v { v(); int i; }; struct r { char c; v m; };", "r", "x...xxxx", ""},
    {"r.hpp", "template <class T> struct v { T i; void f(); }; extern template struct v<int>;",
     "v<int>", "xxxx", ""},
    {"r.hpp", "struct r { int i; r(const r &) = default; ~r() = default; };", "r", "xxxx", ""},
    {"r.hpp", OWN_COPY, "v --trust v", "xxxx", ""},
    {"r.hpp", "namespace n {" OWN_COPY "} struct r { n::v m[1]; };", "r --trust n::v", "xxxx", ""},
    {"r.hpp", "#include <utility>\nstruct r { std::pair<char, int> p; };", "r --trust std::pair",
     "x...xxxx", ""},
    {"r.hpp", "#include <array>\nstruct r { std::array<char, 3> a; };", "r --omit a[1]", "x.x",
     "\"a[2]\""},
    {"r.hpp", "#include <complex>\nstruct r { std::complex<float> z; };", "r --omit z.real",
     "....xxxx", "\"z.imag\""},
#ifdef __x86_64__
    {"r.h", "struct r { long double x; __float128 q; };", "r", "xxxxxxxxxx......xxxxxxxxxxxxxxxx",
     ""},
    {"r.h", "", "long+double+_Complex", "xxxxxxxxxx......xxxxxxxxxx......", ""},
#endif
#ifdef HAVE_CUDA
    {"r.hpp",
     "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\nstruct d { char c; d(const d &) = default; };"
     "struct r { d m; struct { __half2 h; } in; __nv_bfloat16 b; };",
     "r", "x...xxxxxx..", "\"in.h.x\", \"in.h.y\""},
#endif
};

static outcome plan_json(const char *file, const char *arguments) {
    const char **command = split(tool_path(), text("plan --json FILE %s", arguments));
    command[3] = file;
    return run(command);
}

START_TEST(kinds_of_type_are_read) {
    write_text(kinds[_i].file, kinds[_i].source);
    for (size_t i = 0; i < TXS_LENGTH(toolchains); i++) {
        if (!use_toolchain(&toolchains[i])) continue;
        const outcome plan = plan_json(kinds[_i].file, kinds[_i].arguments);
        ck_assert_str_eq(json(plan, "mask"), expand(kinds[_i].mask));
        expect_words(plan.out, kinds[_i].words);
    }
}
END_TEST

static const struct {
    const char *flags, *mask;
} disturbances[] = {{"-Wall -Wextra -Wpedantic -Wpadded -Werror -O2", "07...xxxx"},
                    {"-flto -g0", "07...xxxx"},
                    {"-g1 -gsplit-dwarf -fdebug-types-section", "07...xxxx"},
                    {"-gdwarf-4 -gz -fPIC -MMD -MP", "07...xxxx"},
                    {"-fpack-struct", "07xxxx"}};

START_TEST(flags_do_not_disturb_the_probe) {
    write_text("r.h", "static int unused; struct r { unsigned b : 3; int i; };");
    for (size_t i = 0; i < 2 * TXS_LENGTH(toolchains); i++) {
        if (!use_toolchain(&toolchains[i / 2])) continue;
        const outcome plan = plan_json(
            "r.h", text("r --lang %s -- %s", i % 2 ? "c++" : "c", disturbances[_i].flags));
        ck_assert_str_eq(json(plan, "mask"), expand(disturbances[_i].mask));
    }
}
END_TEST

START_TEST(gcc_is_made_to_describe_every_struct) {
    write_text("r.h", PADDED);
    if (!use_toolchain(&toolchains[0])) return;
    ck_assert_str_eq(json(plan_json("r.h", "r -- -femit-struct-debug-baseonly"), "size"), "8");
}
END_TEST

START_TEST(nvcc_hands_on_a_flag_that_it_would_not_take) {
    write_text("r.cu", PADDED);
    if (!is_installed("nvcc")) return;
    ck_assert_str_eq(json(plan_json("r.cu", "r -- -Xcompiler -Werror"), "size"), "8");
}
END_TEST

START_TEST(the_compiler_may_be_several_words) {
    write_text("r.h", "struct r { char c[N]; };");
    setenv("CC", " env  cc -DN=5", 1);
    ck_assert_str_eq(json(plan_json("r.h", "r"), "size"), "5");
}
END_TEST

START_TEST(headers_are_found_on_the_include_path) {
    ck_assert_str_eq(json(plan_json("sys/stat.h", "stat"), "size"),
                     text("%zu", sizeof(struct stat)));
    ck_assert_int_eq(mkdir("inc", 0700), 0);
    write_text("inc/r.h", PADDED);
    ck_assert_str_eq(json(plan_json("r.h", "r -- -Iinc"), "size"), "8");
#ifdef HAVE_CUDA
    ck_assert_str_eq(json(plan_json("vector_types.h", "float3"), "stored_size"), "12");
#endif
}
END_TEST

START_TEST(the_largest_record_is_read) {
    write_text("r.h", text("struct r { char c[%d]; };", TXS_MAX_RECORD_SIZE));
    ck_assert_str_eq(json(plan_json("r.h", "r"), "stored_size"), text("%d", TXS_MAX_RECORD_SIZE));
}
END_TEST

START_TEST(a_group_shares_a_texel) {
    write_text("r.h", "struct r { float a, b, c, d, e, f, g, h; };");
    expect_words(plan_json("r.h", "r --group a,c,e,g --group b,d").out,
                 "\"a\", \"c\", \"e\", \"g\"");
}
END_TEST

START_TEST(the_picture_shows_planes_savings_and_pointers) {
    write_text("r.h", "struct r { char c; void *p; };");
    const char *picture = expect_success(TOOL("plan", "r.h", "r")).out;
    expect_words(picture, "  plane format   x     y\n"
                          "      0 int2   | p         |\n"
                          "      1 int    | c - |\n");
    expect_words(picture, "4 saved against sizeof (25%)");
    expect_words(picture, "Pointers: p\n");
}
END_TEST

#define RHO "\xCF\x81"
#define RHO4 RHO RHO RHO RHO

START_TEST(the_picture_counts_letters_and_cuts_none) {
    write_text("r.h", "struct r { float " RHO ", ab, c, d, e, f; };");
    expect_words(expect_success(TOOL("plan", "r.h", "r")).out, "| " RHO "  | ab | c  | d  |\n");
    write_text("r.h", "struct r { float " RHO4 RHO4 RHO4 RHO4 "; };");
    expect_words(expect_success(TOOL("plan", "r.h", "r")).out, "| " RHO4 RHO4 RHO4 "... |\n");
}
END_TEST

void add_layout_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "layouts");
    tcase_add_loop_test(tests, records_match_the_table, 0, EXPECTED_RECORDS);
    ADD_LOOP(tests, kinds_of_type_are_read, kinds);
    ADD_LOOP(tests, flags_do_not_disturb_the_probe, disturbances);
    tcase_add_test(tests, gcc_is_made_to_describe_every_struct);
    tcase_add_test(tests, nvcc_hands_on_a_flag_that_it_would_not_take);
    tcase_add_test(tests, the_compiler_may_be_several_words);
    tcase_add_test(tests, headers_are_found_on_the_include_path);
    tcase_add_test(tests, the_largest_record_is_read);
    tcase_add_test(tests, a_group_shares_a_texel);
    tcase_add_test(tests, the_picture_shows_planes_savings_and_pointers);
    tcase_add_test(tests, the_picture_counts_letters_and_cuts_none);
}
