/* No command loses a file: neither one that it reads, nor an old output when it fails. */
#include "tests/tool/harness.h"

#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *path, *content;
} files[] = {{"r.h", "#include \"inner.h\"\ntypedef struct { real x, y, z; } r;\n"},
             {"inner.h", "typedef float real;\n"},
             {"forced.h", "#define FORCED\n"},
             {"lib/found.h", "typedef float r;\n"},
             {"flags", "-DFROM_A_FILE\n"},
             {"outer", "-DFIRST\r\n@flags\r\n"},
             {"uses.h", "#include <found.h>\n"},
             {"data", "two records of 12 bytes."},
             {"old", "an old output"},
             {"older", "another"}};

static void write_files(void) {
    ck_assert_int_eq(mkdir("lib", 0700), 0);
    for (size_t i = 0; i < TXS_LENGTH(files); i++) write_text(files[i].path, files[i].content);
    ck_assert(symlink("inner.h", "soft") == 0 && link("inner.h", "hard") == 0);
    ck_assert(symlink("new", "dangling") == 0 && symlink(".", "here") == 0);
}

static void expect_files(void) {
    for (size_t i = 0; i < TXS_LENGTH(files); i++)
        ck_assert_str_eq(read_file(files[i].path, NULL), files[i].content);
    ck_assert(!exists("new"));
}

#define GEN "gen r.h r --name r "
#define TRIP "roundtrip r.h r --device host --extent 2 "

/* A shell runs these, for its redirections. */
static const struct {
    const char *arguments;
    int status;
    const char *words;
} failures[] = {
    {GEN "-o ./r.h", 2, "the header and --output are the same file, ./r.h"},
    {GEN "-o new --depfile soft", 2, "the compiler reads and --depfile"},
    {GEN "-o new --depfile dangling", 2, "--output and --depfile"},
    {GEN "-o old --depfile lib/../old", 2, "--output and --depfile"},
    {TRIP "--output r.h", 2, "the header and --output"},
    {TRIP "--output inner.h", 2, "the compiler reads and --output"},
    {TRIP "--output hard", 2, "the compiler reads and --output"},
    {TRIP "--save here/soft", 2, "the compiler reads and --save"},
    {TRIP "--output /dev/stdout >>inner.h", 2, "the compiler reads and --output"},
    {TRIP "--output forced.h -- -includeforced.h", 2, "the compiler reads and --output"},
    {TRIP "--output flags -- @flags", 2, "the compiler reads and --output"},
    {TRIP "--output flags -- @outer", 2, "the compiler reads and --output"},
    {TRIP "--output flags -- -Wp,@flags", 2, "the compiler reads and --output"},
    {TRIP "--output data -- -L data", 2, "the compiler's flags and --output"},
    {"roundtrip uses.h r --output lib/found.h -- -isystem lib -MMD", 2, "reads and --output"},
    {"roundtrip found.h r --output lib/found.h -- -Ilib", 2, "the compiler reads and --output"},
    {TRIP "--input data --output here/data", 2, "--input and --output"},
    {TRIP "--input /dev/stdin --save data <data", 2, "--input and --save"},
    {TRIP "--output new --save here/new", 2, "--output and --save"},

    {"gen r.h r --name a-b -o old --depfile older", 2, "a-b"},
    {GEN "-o lib --depfile old", 2, "lib: Is a directory"},
    {GEN "-o /dev/full --depfile old", 3, "No space left"},
    {GEN "-o /dev/full --depfile new", 3, "No space left"},
    {GEN "-o old --depfile /dev/full", 3, "No space left"},
    {TRIP "--output old >/dev/full", 3, "cannot write standard output"},
    {TRIP "--output old >&-", 3, "cannot write standard output"},
    {TRIP "--input data --encode y=unorm8:0:1 --output old", 2, "does not fit"},
#ifdef HAVE_HDF5
    {TRIP "--output /dev/full --save old", 3, "No space left"},
    {TRIP "--output old --save absent/new", 2, "No such file"},
#endif
};

START_TEST(a_failure_leaves_every_file_as_it_was) {
    write_files();
    expect_failure(RUN("sh", "-c", text("exec \"$0\" %s", failures[_i].arguments), tool_path()),
                   failures[_i].status, failures[_i].words);
    expect_files();
}
END_TEST

void add_output_tests(Suite *suite) {
    ADD_LOOP(harness_case(suite, "outputs"), a_failure_leaves_every_file_as_it_was, failures);
}
