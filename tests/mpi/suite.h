/* The suite that every rank runs. Ranks draw the same random numbers, so each knows the whole. */
#ifndef TESTS_MPI_SUITE_H
#define TESTS_MPI_SUITE_H

#include "tests/runner.h"

void add_checkpoints(TCase *tests, TCase *faults);
void add_digests(TCase *tests, TCase *faults);
void add_halos(TCase *tests, TCase *faults);
void add_migration(TCase *tests, TCase *faults);
void add_refusals(TCase *tests);

#endif
