/* Types at and past the limits, which must not cost more than their headers' size explains. */
#include "tests/tool/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Over ten times what any case takes, and far below what an explosion would. */
enum { MAX_SECONDS = 20, MAX_KIB = 600 << 10 };

/* `repeated` is written `count` times, with @ as 0, 1... and $ as one more. */
typedef struct shape {
    const char *before, *repeated;
    int count;
    const char *after, *refusal;
} shape;

static const shape shapes[] = {
    {"struct r { char c[16385]; };", "", 0, "", "16385 bytes is over the limit of 16384"},
    {"typedef char t0;", "typedef struct { t@ a, b; } t$;", 40, "typedef t40 r;",
     "1099511627776 bytes is over the limit"},
    {"typedef char t0;", "typedef struct { t@ a, b; } t$;", 14, "typedef t14 r;", NULL},
    {"typedef char t0;", "typedef union { t@ a, b; } t$;", 40, "typedef t40 r;",
     "over the limit of 131072 members"},
    {"typedef char t0;", "typedef union { t@ a, b; } t$;", 15, "typedef t15 r;", NULL},
    {"union r {", "char m@[16384];", 5000, "};", "over the limit of 131072 members"},
    {"union r {", "char m@[16384];", 7, "};", NULL},
    {"struct r {", "char m@;", 16384, "};", NULL},
    {"struct e {}; struct r { struct e m[1000000000][1000000]; char c; };", "", 0, "", NULL},
    {"typedef char t0;", "typedef struct { t@ a; } t$;", 2000, "typedef t2000 r;", "64 levels"},
    {"typedef char t0;", "typedef struct { t@ a; } t$;", 63, "typedef t63 r;", NULL},
    {"typedef char r", "[1]", 2000, ";", "64 levels"},
    {"#define NAME m", "a", 3000,
     "\n#define TWICE(in, out) typedef union { in NAME, b; } out;\n"
     "#define MORE(in, x) TWICE(in, x##1) TWICE(x##1, x##2) TWICE(x##2, x##3) TWICE(x##3, x)\n"
     "MORE(char, o) MORE(o, p) MORE(p, q) TWICE(q, s) TWICE(s, t) TWICE(t, r)",
     "over the limit of 511 bytes"},
    {"#define NAME t", "a", 30000,
     "\ntypedef char NAME; typedef struct { NAME a, b, c, d, e, f, g, h; } eight;\n"
     "#define TIMES8(in, out) typedef union { in a, b, c, d, e, f, g, h; } out;\n"
     "TIMES8(eight, o) TIMES8(o, p) TIMES8(p, q) TIMES8(q, r)",
     NULL},
};

static void write_shape(const shape *s) {
    FILE *out = fopen("r.h", "w");
    ck_assert_ptr_nonnull(out);
    fputs(s->before, out);
    for (int n = 0; n < s->count; n++)
        for (const char *c = s->repeated; *c; c++)
            if (*c == '@' || *c == '$')
                fprintf(out, "%d", n + (*c == '$'));
            else
                fputc(*c, out);
    fputs(s->after, out);
    ck_assert_int_eq(fclose(out), 0);
}

/* ASan reserves terabytes of addresses, so memory is measured and not capped. */
START_TEST(large_types_are_read_or_refused_cheaply) {
    write_shape(&shapes[_i]);
    const outcome plan =
        RUN("sh", "-c", text("ulimit -t %d && exec \"$0\" plan r.h r", MAX_SECONDS), tool_path());
    if (shapes[_i].refusal)
        expect_failure(plan, 2, shapes[_i].refusal);
    else
        expect_words(expect_success(plan).out, " packed\n");
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    ck_assert_int_lt(usage.ru_maxrss, MAX_KIB);
}
END_TEST

/* clang reaches a limit on the type, and gcc 12 never finishes parsing. */
START_TEST(a_doubled_empty_struct_is_refused) {
    if (!use_toolchain(&toolchains[_i])) return;
    write_shape(&(shape){"typedef struct {} t0;", "typedef struct { t@ a, b; } t$;", 40,
                         "typedef struct { t40 none; int i; } r;", NULL});
    setenv("TEXELSTORE_COMPILER_SECONDS", "2", 1);
    expect_failure(TOOL("plan", "r.h", "r"), 2, "is over the limit of");
}
END_TEST

START_TEST(a_compiler_that_never_ends_is_stopped_and_not_run_again) {
    write_text("r.h", "typedef int r;");
    write_text("slow", "#!/bin/sh\necho run >>runs\nsleep 1000\n");
    ck_assert_int_eq(chmod("slow", 0700), 0);
    setenv("CC", "./slow", 1);
    setenv("CXX", "./slow", 1);
    setenv("TEXELSTORE_COMPILER_SECONDS", "2", 1);
    expect_failure(TOOL("plan", "r.h", "r"), 2, "r.h: the C compiler is over the limit of 2 s");
    ck_assert_str_eq(read_file("runs", NULL), "run\n");

    setenv("TEXELSTORE_COMPILER_SECONDS", "2m", 1);
    expect_failure(TOOL("plan", "r.h", "r"), 2, "SECONDS=2m: give a whole number");
}
END_TEST

void add_limit_tests(Suite *suite) {
    TCase *tests = harness_case(suite, "limits");
    ADD_LOOP(tests, large_types_are_read_or_refused_cheaply, shapes);
    ADD_LOOP(tests, a_doubled_empty_struct_is_refused, toolchains);
    tcase_add_test(tests, a_compiler_that_never_ends_is_stopped_and_not_run_again);
}
