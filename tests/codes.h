/* What an encoding means, worked out in plain double with none of the library's code. */
#ifndef TESTS_CODES_H
#define TESTS_CODES_H

#include "tests/runner.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `digits` and `max_exponent` are as in <float.h>, and 0 for steps across a range. */
typedef struct number_format {
    const char *name;
    size_t size;
    int digits, max_exponent;
} number_format;

enum { AS_F64, AS_F32, AS_F16, AS_BF16, AS_UNORM8, AS_UNORM16, AS_UNORM32, NUMBER_FORMATS };
extern const number_format number_formats[NUMBER_FORMATS];

double number_value(const number_format *format, uint64_t bits);
/* Rounds to nearest even. */
uint64_t number_bits(const number_format *format, double x);

/* Little-endian, at any address. */
uint64_t number_load(const number_format *format, const void *from);
void number_store(const number_format *format, void *to, uint64_t bits);

/* One encoded scalar of a record. */
typedef struct coding {
    size_t offset;
    const number_format *value, *code;
    bool saturate;
    double low, high;
} coding;

/* Reads text such as "unorm8:0:1:saturate", which ends at a comma if there is one. */
coding coding_parse(const number_format *value, const char *text);

/* Returns whether the value is accepted. If not, the code is what a store keeps for it. */
bool coding_encode(const coding *c, uint64_t value, uint64_t *code);
uint64_t coding_decode(const coding *c, uint64_t code);

/* Values that favour ties, ends and special cases. The first is always accepted. */
uint64_t coding_random(const coding *c, rng *r);
uint64_t coding_random_wild(const coding *c, rng *r);

#ifdef __cplusplus
}
#endif

#endif
