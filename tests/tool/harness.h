/* Running the tool and the compilers as a user would, each test in an empty folder of its own. */
#ifndef TESTS_TOOL_HARNESS_H
#define TESTS_TOOL_HARNESS_H

#include "codecs/numbers.h"
#include "config.h"
#include "tests/runner.h"

#include <sys/types.h>

/* Adds a test case whose tests fail if the tool leaves a temporary file behind. */
TCase *harness_case(Suite *suite, const char *name);

#define ADD_LOOP(tests, test, table) tcase_add_loop_test(tests, test, 0, (int)TXS_LENGTH(table))

/* Strings and other memory from this file last until the test ends. */
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate(size_t size);

const char *tool_path(void);
const char *source_path(const char *relative);
const char *snapshot_path(void);
/* The device under test, as --device takes it. */
const char *device_name(void);

void write_bytes(const char *path, const void *data, size_t size);
void write_text(const char *path, const char *content);
/* With a terminator after its bytes. `size` may be NULL. */
char *read_file(const char *path, size_t *size);
bool exists(const char *path);

typedef struct outcome {
    int status; /* the exit status, or 128 + a signal */
    const char *out, *err;
} outcome;

/* Commands end with NULL. start gives -1 if there is no such program. */
pid_t start(const char *const *command);
outcome finish(pid_t child);
outcome run(const char *const *command);

/* `words` is split at blanks; '+' stands for a blank inside a word, unless it is doubled. */
const char **split(const char *program, const char *words);

#define RUN(...) run((const char *const[]){__VA_ARGS__, NULL})
#define TOOL(...) RUN(tool_path(), __VA_ARGS__)

/* Each returns the outcome that it has checked. */
outcome expect_success(outcome result);
outcome expect_failure(outcome result, int status, const char *words);
void expect_words(const char *found, const char *words);

/* The value of a key in the tool's JSON, without any quotes. */
const char *json(outcome result, const char *key);

typedef struct toolchain {
    const char *c, *cxx;
} toolchain;

extern const toolchain toolchains[2];

/* This one needs no test to be running. */
bool is_installed(const char *program);

/* Makes the tool use these compilers, or returns false if they are not installed. */
bool use_toolchain(const toolchain *compilers);

/* Compiles a source file against the library's headers, with warnings as errors. */
outcome compile(const char *compiler, const char *file, const char *flag);

/* A row of tests/records/expected.tsv. */
typedef struct expected_record {
    const char *path, *size, *align, *packed_size, *digest, *mask;
} expected_record;

enum { EXPECTED_RECORDS = 16 };

/* Returns false if the header needs CUDA's, and the build has none. */
bool expected_row(int row, expected_record *record);

void add_layout_tests(Suite *suite);
void add_limit_tests(Suite *suite);
void add_refusal_tests(Suite *suite);
void add_encoding_tests(Suite *suite);
void add_bench_tests(Suite *suite);
void add_output_tests(Suite *suite);
void add_gen_tests(Suite *suite);
void add_roundtrip_tests(Suite *suite);

#endif
