/* A fresh codec compiles with no warning, and a stale one says to regenerate it. */
#include "tests/tool/harness.h"

#include <stdlib.h>

static void generate(const char *header) {
    expect_success(TOOL("gen", header, "r", "--name", "codec", "-o", "codec.h"));
    write_text("use.c", "#include \"codec.h\"\n");
}

static void expect_stale(outcome result) {
    ck_assert_msg(result.status != 0, "a stale codec compiled");
    ck_assert_msg(strcasestr(result.err, "regenerate"), "no advice in: %.1500s", result.err);
}

enum { IN_C = 1, IN_CXX = 2, IN_BOTH = IN_C | IN_CXX, IN_NVCC = 4 };

/* The installed compilers for some languages, ending with NULL. */
static const char **compilers_for(int languages) {
    const char **list = allocate((2 * TXS_LENGTH(toolchains) + 2) * sizeof *list), **next = list;
    for (size_t i = TXS_LENGTH(toolchains); i--;) {
        if (!use_toolchain(&toolchains[i])) continue;
        if (languages & IN_C) *next++ = toolchains[i].c;
        if (languages & IN_CXX) *next++ = toolchains[i].cxx;
    }
    const char *nvcc = getenv("NVCC");
    if (languages & IN_NVCC && nvcc && *nvcc) *next = nvcc;
    return list;
}

/* Each source has X where the change goes. */
static const struct {
    const char *source, *before, *after;
    int languages;
} changes[] = {
    {"typedef struct { X v[3]; } r;", "float", "double", IN_BOTH},
    {"typedef struct { float x; X id; } r;", "int", "float", IN_BOTH | IN_NVCC},
    {"typedef struct { X id; } r;", "int", "unsigned", IN_BOTH},
    {"typedef struct { X id; } r;", "long", "void *", IN_BOTH},
    {"typedef struct { X; } r;", "float v[2]", "float *v", IN_BOTH},
    {"typedef struct { X; } r;", "int a, b", "int b, a", IN_BOTH},
    {"typedef struct { X; } r;", "int a", "int renamed", IN_BOTH},
    {"typedef struct { X int a[4]; } r;", "", "__attribute__((aligned(16)))", IN_BOTH},
    {"typedef struct { struct { X m[2][2]; } in[2]; } r;", "float", "int", IN_BOTH},
    {"typedef X r[3];", "float", "int", IN_BOTH},
    {"typedef X r;", "double", "long", IN_BOTH},
    {"typedef struct { char c; X double d; } r;", "", "int added;", IN_BOTH | IN_NVCC},
    {"typedef struct { double d; char c; X } r;", "", "char added[2];", IN_BOTH},
    {"typedef struct { unsigned a : 3; X } r;", "", "unsigned added : 1;", IN_BOTH},
    {"typedef struct { struct { int i; char c; X } in[2]; } r;", "", "char added;", IN_BOTH},
    {"typedef union { char a; struct { int i; char c; X } b; } r;", "", "char added;", IN_BOTH},
    {"struct r { r(); double d; char c; X };", "", "char added;", IN_CXX | IN_NVCC},
    {"struct b { int i; char c; X }; struct r : b { int j; };", "", "char added;", IN_CXX},
#ifdef HAVE_CUDA
    {"#include <cuda_bf16.h>\n#include <cuda_fp16.h>\nstruct r { X h; };", "__half",
     "__nv_bfloat16", IN_CXX},
#endif
};

static void write_header(const char *source, const char *x) {
    write_text("r.h", text("#pragma once\n#define X %s\n%s\n", x, source));
}

static const char *standard(const char *compiler) {
    return strchr(compiler, '+') ? "-std=c++17" : NULL;
}

START_TEST(a_change_makes_the_codec_stale) {
    const char **compilers = compilers_for(changes[_i].languages);
    write_header(changes[_i].source, changes[_i].before);
    generate("r.h");
    for (const char **compiler = compilers; *compiler; compiler++)
        expect_success(compile(*compiler, "use.c", standard(*compiler)));
    write_header(changes[_i].source, changes[_i].after);
    for (const char **compiler = compilers; *compiler; compiler++)
        expect_stale(compile(*compiler, "use.c", standard(*compiler)));
}
END_TEST

START_TEST(an_added_member_is_an_error_without_warning_flags) {
    write_header("typedef struct { int i; char c; X } r;", "");
    generate("r.h");
    write_header("typedef struct { int i; char c; X } r;", "char added;");
    for (const char **compiler = compilers_for(IN_C); *compiler; compiler++)
        expect_stale(RUN(*compiler, "-c", "use.c", "-I", source_path("include")));
}
END_TEST

static const struct {
    const char *source;
    int languages;
} awkward[] = {
    /* The members of these have macros named after them. */
    {"#include <signal.h>\ntypedef struct { char c; struct sigaction a; siginfo_t i; } r;",
     IN_BOTH},
    {"typedef struct { char c; unsigned char whole : 8; int sign : 1; void (*f)(void); } r;",
     IN_BOTH},
    {"typedef struct { const char c; volatile int v[2]; enum { A = -1 } e; enum { B } f; } r;",
     IN_BOTH | IN_NVCC},
    {"typedef float v4 __attribute__((vector_size(16))); typedef struct { char c; v4 v[2]; } r;",
     IN_BOTH},
    {"typedef struct { char c; long double x; } r;", IN_BOTH | IN_NVCC},
    {"typedef const struct { char c; float v[2]; } r;", IN_BOTH},
    {"struct r { char c; int new; float _Complex z; };", IN_C},
    {"#ifdef __cplusplus\n#define NAME in_cxx\n#else\n#define NAME in_c\n#endif\n"
     "struct r { int NAME; };",
     IN_BOTH},
    {"#ifdef __CUDACC__\ntypedef float2 pair;\n#else\n"
     "typedef struct __attribute__((aligned(8))) { float a, b; } pair;\n#endif\n"
     "struct r { pair p; };",
     IN_BOTH | IN_NVCC},
    {"struct a { int x; char y; }; struct e {};\n"
     "class r : public a, e { char hidden; public: float x; void y(); };",
     IN_CXX},
    {"#include <array>\n#include <complex>\n"
     "struct s { int i; char c; };\n"
     "struct r : std::array<s, 2> { char c; std::array<double, 2> a; std::complex<float> z; };",
     IN_CXX},
    {"struct r { [[deprecated]] int i; [[deprecated(\"why\")]] long a[2]; void operator&(); };",
     IN_CXX | IN_NVCC},
    {"struct r { float3 x; double d; __device__ float f() const { return x.x; } };\n"
     "__global__ void kernel(r *p) { p[threadIdx.x].d = 1; }",
     IN_NVCC},
};

START_TEST(awkward_types_give_codecs_that_compile) {
    const char **compilers = compilers_for(awkward[_i].languages);
    write_header(awkward[_i].source, "");
    const char *compiled = "";
    for (size_t i = 0; *compilers && i < TXS_LENGTH(toolchains); i++) {
        if (!use_toolchain(&toolchains[i])) continue;
        generate("r.h");
        const char *codec = read_file("codec.h", NULL);
        if (strcmp(codec, compiled) == 0) continue;
        compiled = codec;
        for (const char **compiler = compilers; *compiler; compiler++)
            if (i == 0 || !strstr(*compiler, "nvcc"))
                expect_success(compile(*compiler, "use.c", NULL));
    }
}
END_TEST

START_TEST(a_language_with_another_layout_is_turned_away) {
    write_header("__extension__ typedef struct { char a; struct {} e; char b; int c; } r;", "");
    generate("r.h");
    for (const char **compiler = compilers_for(IN_C); *compiler; compiler++)
        expect_success(compile(*compiler, "use.c", NULL));
    for (const char **compiler = compilers_for(IN_CXX); *compiler; compiler++)
        expect_words(compile(*compiler, "use.c", NULL).err, "member b differs between C and C++");
}
END_TEST

START_TEST(codecs_share_a_header_with_no_include_guard) {
    write_text("r.h", "typedef struct r { int i; char c; } r; struct s { double d; };\n");
    generate("r.h");
    expect_success(TOOL("gen", "r.h", "r", "--name", "again", "-o", "again.h"));
    expect_success(TOOL("gen", "r.h", "s", "--name", "other", "-o", "other.h"));
    static const char codecs[] =
        "#include \"codec.h\"\n#include \"again.h\"\n#include \"other.h\"\n";
    write_text("before.c", text("#include \"r.h\"\n%s", codecs));
    write_text("after.c", text("%s#include \"r.h\"\n", codecs));
    for (const char **compiler = compilers_for(IN_BOTH | IN_NVCC); *compiler; compiler++) {
        expect_success(compile(*compiler, "before.c", NULL));
        expect_success(compile(*compiler, "after.c", NULL));
    }
    write_text("r.h", "typedef struct r { int i; char c, added; } r;\n");
    for (const char **compiler = compilers_for(IN_BOTH); *compiler; compiler++)
        expect_stale(compile(*compiler, "use.c", NULL));
}
END_TEST

START_TEST(the_users_macros_leave_the_codec_alone) {
    write_text("r.h", "#pragma once\n#define k 1.38e-23\r\n # define width 512\n#define T 300\n"
                      "#define real float\n#define size 3\n#if 0\n#define bool int\n#endif\n"
                      "typedef struct { real v[size]; char c; } r;\n");
    generate("r.h");
    static const char use[] =
        "double f(codec_list l) { return codec_load_v_at(l, 0, 1) * k * T; }\n";
    write_text("before.c", text("#include \"r.h\"\n#include \"codec.h\"\n%s", use));
    write_text("after.c", text("#include \"codec.h\"\n%s", use));
    for (const char **compiler = compilers_for(IN_BOTH | IN_NVCC); *compiler; compiler++) {
        expect_success(compile(*compiler, "before.c", NULL));
        if (!strstr(*compiler, "nvcc")) expect_success(compile(*compiler, "after.c", NULL));
    }
}
END_TEST

static const char *const own_bools[] = {
    "typedef enum { false, true } bool;", "#define bool int\n#define true 1\n#define false 0",
    "#ifndef __cplusplus\ntypedef int bool;\nenum { false, true };\n#endif"};

START_TEST(a_header_keeps_its_own_bool) {
    write_text("r.h", text("#pragma once\n%s\ntypedef struct { bool b; int f : 2; float x; } r;\n",
                           own_bools[_i]));
    expect_success(
        TOOL("gen", "r.h", "r", "--encode", "x=f16", "--name", "codec", "-o", "codec.h"));
    static const char use[] = "_Static_assert(sizeof(bool) == sizeof(int), \"it was replaced\");\n"
                              "bool f(codec_list l) { return codec_load_b(l, 0) == true; }\n";
    write_text("before.c", text("#include \"r.h\"\n#include \"codec.h\"\n%s", use));
    write_text("after.c", text("#include \"codec.h\"\n%s", use));
    for (const char **compiler = compilers_for(IN_C); *compiler; compiler++) {
        expect_success(compile(*compiler, "before.c", "-std=c11"));
        expect_success(compile(*compiler, "after.c", "-std=c11"));
    }
}
END_TEST

#define LOWERED "typedef long low __attribute__((aligned(4)));"

/* Each has a member `v` that nvcc lays out rightly, and a scalar `m`. */
static const struct {
    const char *source, *refusal;
} placements[] = {
    {LOWERED "struct r { float v[2]; int i; low m; };", "misplaces member m "},
    {LOWERED "struct r { float v[2]; int i; low ρ; int m; };", "misplaces member xcfx81 "},
    {LOWERED "struct r { struct { low x; int y; } in[2]; float v[2]; int m; };",
     "pads what holds member in[0].x "},
    {"struct __attribute__((packed)) r { float v[2]; char c : 7, : 0, m : 7; };",
     "misplaces bit-field m "},
    {LOWERED "struct r { float v[2]; int i; low m __attribute__((packed, aligned(4))); };", NULL},
    {"#pragma pack(1)\nstruct r { char c; float v[2]; long m : 60; volatile int n : 30; };", NULL},
};

static outcome compile_kernel(const char *statement, const char *flag) {
    write_text("use.c", text("#include \"codec.h\"\n"
                             "__global__ void kernel(codec_list l, codec_texels *t, r *p) {\n"
                             "    (void)l, (void)t, (void)p;\n    %s;\n}\n",
                             statement));
    return compile(*compilers_for(IN_NVCC), "use.c", flag);
}

START_TEST(a_kernel_cannot_move_what_nvcc_misplaces) {
    static const char whole[] = "codec_store(l, 1, codec_load(l, 0))";
    const char *refusal = placements[_i].refusal;
    if (!*compilers_for(IN_NVCC)) return;
    write_header(placements[_i].source, "");
    generate("r.h");
    if (!refusal) {
        expect_success(compile_kernel(whole, NULL));
        return;
    }
    expect_words(compile_kernel(whole, NULL).err, refusal);
    if (_i) return;
    expect_words(compile_kernel("codec_pack(p, t)", NULL).err, refusal);
    expect_success(compile_kernel(
        "codec_store_v(l, 1, codec_load_v(l, 0)), codec_store_m(l, 1, codec_load_m(l, 0))", NULL));
    expect_success(compile_kernel(whole, "-G"));
    expect_success(RUN(*compilers_for(IN_NVCC), "-x", "cu", "-G", "-ptx", "use.c", "-I",
                       source_path("include")));
    expect_words(read_file("use.ptx", NULL), "__assertfail");
}
END_TEST

START_TEST(a_layout_of_nvccs_own_is_named_as_a_cause) {
    if (!*compilers_for(IN_NVCC)) return;
    write_header("#pragma pack(1)\nstruct r { char c; int m __attribute__((aligned(8))); };", "");
    generate("r.h");
    expect_words(compile_kernel("", NULL).err, "nvcc lays the record out unlike the host compiler");
}
END_TEST

/* The ways that the manual gives. With a plain `codec_list view`, nvcc miscompiles this body. */
static const struct {
    const char *head, *argument;
} passings[] = {
    {"__forceinline__ void step(codec_list view, int verb) {", "view"},
    {"void step(const codec_list &view, int verb) {", "view"},
    {"void step(const codec_list *given, int verb) { const codec_list view = *given;", "&view"},
};

START_TEST(a_kernel_may_pass_its_view_to_a_large_function) {
    const char *nvcc = *compilers_for(IN_NVCC);
    if (!nvcc) return;
    write_header("typedef struct { float v[9]; } r;", "");
    generate("r.h");
    write_text("use.cu",
               text("#include \"codec.h\"\n"
                    "#define COPY(n) if (verb == n) codec_store(view, n, codec_load(view, 0));\n"
                    "static __device__ %s\n"
                    "    COPY(1) COPY(2) COPY(3) COPY(4) COPY(5) COPY(6) COPY(7) COPY(8)\n"
                    "}\n"
                    "__global__ void kernel(codec_list view, int verb) { step(%s, verb); }\n",
                    passings[_i].head, passings[_i].argument));
    expect_success(RUN(nvcc, "-ptx", "use.cu", "-I", source_path("include")));
    const char *ptx = read_file("use.ptx", NULL);
    expect_words(ptx, "suld");
    ck_assert_msg(!strstr(ptx, "ld.local"), "the view is read as local memory");
}
END_TEST

static Suite *build(void) {
    Suite *suite = suite_create("codecs that the tool writes");
    TCase *tests = harness_case(suite, "guard");
    ADD_LOOP(tests, a_change_makes_the_codec_stale, changes);
    tcase_add_test(tests, an_added_member_is_an_error_without_warning_flags);
    ADD_LOOP(tests, awkward_types_give_codecs_that_compile, awkward);
    tcase_add_test(tests, a_language_with_another_layout_is_turned_away);

    tests = harness_case(suite, "neighbours");
    tcase_add_test(tests, the_users_macros_leave_the_codec_alone);
    ADD_LOOP(tests, a_header_keeps_its_own_bool, own_bools);
    tcase_add_test(tests, codecs_share_a_header_with_no_include_guard);

    tests = harness_case(suite, "nvcc");
    ADD_LOOP(tests, a_kernel_cannot_move_what_nvcc_misplaces, placements);
    tcase_add_test(tests, a_layout_of_nvccs_own_is_named_as_a_cause);
    ADD_LOOP(tests, a_kernel_may_pass_its_view_to_a_large_function, passings);
    return suite;
}

int main(void) { return runner_run(TXS_DEVICE_HOST, build); }
