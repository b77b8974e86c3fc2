/* What a schema means, worked out on plain bytes with none of the library's code. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include <texelstore.h>

/* For each byte of a record, some of its bits. */
typedef unsigned char model_mask[TXS_MAX_RECORD_SIZE];

typedef struct model_span {
    size_t offset, size;
} model_span;

/* Finds the stored bits of the comma-separated `paths`, or of all members if that is NULL.
 * Returns the bytes of the last member named, or of the whole record. */
model_span model_choose(const txs_schema *schema, const char *paths, unsigned char *mask);

/* The bytes that hold at least one bit. */
size_t model_packed_size(const unsigned char *mask, size_t size);

/* One record's term of a digest. */
uint64_t model_hash(const unsigned char *record, const unsigned char *mask, size_t size,
                    size_t index);

#endif
