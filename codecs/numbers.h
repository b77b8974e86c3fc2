/* Arithmetic on sizes. */
#ifndef TXS_NUMBERS_H
#define TXS_NUMBERS_H

#include <stddef.h>

#define TXS_LENGTH(array) (sizeof(array) / sizeof *(array))

static inline size_t txs_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t txs_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t txs_divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }
static inline size_t txs_round_up(size_t a, size_t b) { return txs_divide_up(a, b) * b; }

/* For qsort. */
static inline int txs_compare(size_t a, size_t b) { return (a > b) - (a < b); }

/* The least n for which 2^n >= value. */
static inline unsigned txs_log2_up(size_t value) {
    return value > 1 ? 64 - (unsigned)__builtin_clzll(value - 1) : 0;
}

#endif
