/* The library's conversions against CUDA's own, and the GPU's bits against the host's. */
#ifndef TESTS_CONVERSIONS_SUITE_H
#define TESTS_CONVERSIONS_SUITE_H

#include "tests/runner.h"

#ifdef __cplusplus
extern "C"
#endif
    Suite *
    conversion_suite(void);

#endif
