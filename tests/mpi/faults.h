/* One rank, the victim, meets a failure at each of a call's file operations, allocations and CUDA
 * calls in turn. Every rank must come back with one status, and nothing may leak. */
#ifndef TESTS_MPI_FAULTS_H
#define TESTS_MPI_FAULTS_H

#include "tests/runner.h"

typedef enum file_use { USES_NO_FILES, CAN_DO_WITHOUT_FILES, NEEDS_FILES } file_use;

typedef struct trial {
    txs_status (*call)(void); /* which makes no assertion */
    /* Asserts that the data are as promised, and readies them for the next call. */
    void (*check)(txs_status status, bool renamed);
    void (*release)(void); /* frees what the call made; or NULL */
    file_use files;
} trial;

/* Adds a test for each victim and kind of failure. It passes its `_i` to faults_choose before
 * it makes any store, and then calls faults_try. */
void faults_add(TCase *tests, const TTest *test);
void faults_choose(int way);
void faults_try(const trial *t);

#endif
