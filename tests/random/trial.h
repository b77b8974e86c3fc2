/* One random type on its way through the tool, a compiler and the checks. */
#ifndef TESTS_RANDOM_TRIAL_H
#define TESTS_RANDOM_TRIAL_H

#include "tests/random/types.h"
#include "tests/random/witness.h"
#include "tests/tool/harness.h"

#include <stdio.h>

typedef struct trial {
    uint64_t seed;
    const char *setup;
    random_type type;
    outcome plan;      /* of plan --json */
    const char *codec; /* its text */
    bool *called;      /* for each item: the witness calls its accessors */
    bool scalars_only; /* nvcc misplaces some member, so kernels move nothing whole */
    const witness *witness;
} trial;

/* Prints the type and how to try it again, and fails the test. */
void trial_fail(const trial *t, const char *problem) __attribute__((noreturn));

/* Fails unless the command succeeded. */
outcome trial_succeed(const trial *t, outcome result);

/* The compiler that the environment names, or else the one on the path. */
const char *trial_nvcc(void);

/* How a codec begins its refusal of a kernel that would misplace a member. */
#define MISPLACED "\"texelstore: nvcc "

/* Whether the codec refused all of a compilation, since nvcc lays the type out in its own way. */
bool trial_is_refused(const trial *t, outcome by_nvcc);

/* Zeroed memory that suits any record. */
unsigned char *trial_aligned(size_t size);

/* ".m1[2]": what follows an expression for `outer`, a path, to name an item in it. */
const char *item_selector(const item *it, const char *outer);

/* Whether the codec has an item's "load" or "store". */
bool trial_has_accessor(const trial *t, const item *it, const char *verb);

/* Draws the accessors that the witness will call, and says whether an item's is one. */
void trial_choose_accessors(trial *t);
bool trial_calls(const trial *t, const item *it, const char *verb);

/* The index of the first item that has the same accessor. */
size_t trial_accessor(const trial *t, const item *it);

/* Whether its codec is called from a kernel. */
bool trial_on_gpu(const trial *t);

/* Writes the source of the witness NAME_witness. */
void trial_write(const trial *t, FILE *out);

void trial_check(const trial *t);
void trial_check_placement(const trial *t);

#endif
