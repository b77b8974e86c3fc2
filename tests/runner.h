/* What the test programs share: running a suite on a device, assertions and random numbers. */
#ifndef TESTS_RUNNER_H
#define TESTS_RUNNER_H

#include <check.h>
#include <texelstore.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Builds a suite, runs it and returns the program's exit status. `device` is TXS_DEVICE_HOST, or a
 * GPU's ordinal. Without that GPU the program is skipped, or fails if TEXELSTORE_REQUIRE_GPU=1. */
int runner_run(int device, Suite *(*build)(void));

/* The device given to runner_run, and whether it is a GPU. */
int runner_device(void);
bool runner_on_gpu(void);

/* Adds an empty test case to a suite. */
TCase *runner_case(Suite *suite, const char *name);

/* tests/sanitize.sh leaves out the cases with these tags:
 *   huge      millions of records
 *   provokes  CUDA calls fail on purpose
 *   holds     a stream is held up, which would hang a tool that runs launches one at a time
 *   traced    the test listens to NVTX, which the tool takes over
 *   long      too much work for racecheck alone
 * This is for a single such test, in a case that is not left out. */
bool runner_leaves_out(const char *tag);

/* The number in an environment variable, or `fallback` when it is not set. */
uint64_t runner_setting(const char *name, uint64_t fallback);

#define ASSERT_STATUS(call, expected)                                                              \
    do {                                                                                           \
        const txs_status returned = (call);                                                        \
        ck_assert_msg(returned == (expected), "%s gave status %d, not %s; last message: %s",       \
                      #call, (int)returned, #expected, txs_error_message());                       \
    } while (0)

#define ASSERT_OK(call) ASSERT_STATUS(call, TXS_OK)

#define ASSERT_MESSAGE(text)                                                                       \
    ck_assert_msg(strstr(txs_error_message(), text) != NULL, "\"%s\" does not mention \"%s\"",     \
                  txs_error_message(), text)

/* The call is refused with a message that contains `text`. */
#define ASSERT_REFUSED(call, text)                                                                 \
    do {                                                                                           \
        ASSERT_STATUS(call, TXS_ERROR_ARGUMENT);                                                   \
        ASSERT_MESSAGE(text);                                                                      \
    } while (0)

/* A generator that gives the same numbers everywhere. Any state is a good seed: `rng r = {7};` */
typedef struct rng {
    uint64_t state;
} rng;

uint64_t rng_next(rng *r);
/* From `low` to `high`, both included. */
size_t rng_between(rng *r, size_t low, size_t high);
bool rng_one_in(rng *r, size_t n);
void rng_fill(rng *r, void *data, size_t size);

#define RNG_PICK(r, array) ((array)[rng_between(r, 0, sizeof(array) / sizeof *(array)-1)])

#ifdef __cplusplus
}
#endif

#endif
