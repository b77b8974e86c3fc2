/* Usage: mpirun -n COUNT suite host|gpu */
#include "config.h"

#include "tests/mpi/suite.h"
#include "tests/mpi/world.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Open MPI leaks as it starts and ends, from modules that it unloads and so no suppression can
 * name. Leaks are looked for in between. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define LEAK_SANITIZER(call) call
const char *__lsan_default_suppressions(void) {
    return "leak:libpmix\nleak:libopen-pal\nleak:/mca_";
}
#else
#define LEAK_SANITIZER(call) (void)0
#endif

/* A rank that fails an assertion would leave the others waiting in some call. So the linker sends
 * Check's failures here, to end the run. */
void __wrap__ck_assert_failed(const char *file, int line, const char *expression,
                              const char *format, ...);
void __wrap__ck_assert_failed(const char *file, int line, const char *expression,
                              const char *format, ...) {
    printf("%s:%d: FAIL in %s, on rank %d: ", file, line, tcase_name(), world_rank);
    va_list arguments;
    va_start(arguments, format);
    if (format)
        vprintf(format, arguments);
    else
        (void)fputs(expression, stdout);
    va_end(arguments);
    (void)putchar('\n');
    (void)fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

/* While a GPU has a store, the library keeps its working memory, which is slow to make. */
static txs_store *keeper;

static void begin_suite(void) {
    ASSERT_OK(txs_store_create(&point_schema, txs_shape_list(1), runner_device(), &keeper));
}

static void end_suite(void) { txs_store_destroy(keeper); }

static void end_test(void) { memory_release(&world_pool); }

static TCase *add_case(Suite *suite, const char *name) {
    TCase *tests = runner_case(suite, name);
    tcase_add_unchecked_fixture(tests, begin_suite, end_suite);
    tcase_add_checked_fixture(tests, NULL, end_test);
    return tests;
}

static Suite *build(void) {
    static char name[32];
    (void)snprintf(name, sizeof name, "mpi-%d", world_size);
    Suite *suite = suite_create(name);
    TCase *tests = add_case(suite, "ranks"), *faults = add_case(suite, "faults");
    add_halos(tests, faults);
    add_migration(tests, faults);
    add_digests(tests, faults);
    add_refusals(tests);
#ifdef HAVE_HDF5
    add_checkpoints(tests, faults);
#endif
    return suite;
}

static bool is_refused(const char *cause) {
    txs_domain domain;
    return txs_mpi_split(MPI_COMM_WORLD, txs_shape_list(9), 0, &domain) == TXS_ERROR_ARGUMENT &&
           strstr(txs_error_message(), cause);
}

int main(int argc, char **argv) {
    const bool too_early = is_refused("MPI_Init");
    LEAK_SANITIZER(__lsan_disable());
    MPI_Init(&argc, &argv);
    LEAK_SANITIZER(__lsan_enable());
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    setenv("CK_FORK", "no", 1);
    const int status =
        runner_run(argc > 1 && strcmp(argv[1], "gpu") == 0 ? 0 : TXS_DEVICE_HOST, build);
    LEAK_SANITIZER(__lsan_do_leak_check());
    MPI_Finalize();
    if (too_early && is_refused("MPI_Finalize")) return status;
    puts("FAIL: a call before MPI_Init or after MPI_Finalize was not refused");
    return EXIT_FAILURE;
}
