/* What a schema means, worked out on plain bytes with none of the library's code. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "tests/codes.h"

/* For each byte of a record, some of its bits. */
typedef unsigned char model_mask[TXS_MAX_RECORD_SIZE];

typedef struct model_span {
    size_t offset, size;
} model_span;

/* Finds the stored bits of the comma-separated `paths`, or of all members if that is NULL.
 * Returns the bytes of the last member named, or of the whole record. */
model_span model_choose(const txs_schema *schema, const char *paths, unsigned char *mask);

typedef struct model_scalar {
    bool found, in_union, omitted;
    const number_format *format; /* or NULL, if it is not a float that can be encoded */
} model_scalar;

/* For each byte of a record, the scalar that starts there. */
typedef model_scalar model_scalars[TXS_MAX_RECORD_SIZE];

/* Finds the scalars of `paths`, or of all members if that is NULL. */
void model_find_scalars(const txs_schema *schema, const char *paths, model_scalar *scalars);

/* Lists the encoded scalars by offset, and counts them. `codings` has room for each half. */
size_t model_codings(const txs_schema *schema, coding *codings);

/* Takes out of a mask the bytes that codes leave unused: each is in its scalar's first bytes. */
void model_shorten(const coding *codings, size_t count, unsigned char *mask);

/* The bytes that hold at least one bit. */
size_t model_packed_size(const unsigned char *mask, size_t size);

/* One record's term of a digest. */
uint64_t model_hash(const unsigned char *record, const unsigned char *mask, size_t size,
                    size_t index);

#endif
