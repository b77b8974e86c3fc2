/* Reading a schema's encodings, and describing them. */
#ifndef TXS_ENCODINGS_H
#define TXS_ENCODINGS_H

#include "codecs/schema.h"

#include <texelstore/encoding.h>

/* Whether a field is a float of 2, 4 or 8 bytes, and if so which. */
TXS_PRIVATE bool txs_field_format(const txs_field *field, txs_format *format);

/* Reads text such as "pos=unorm32:0:40,vel=f16:saturate". For each scalar that it encodes, it sets
 * encoded[offset] to an entry of `*encodings`, which the caller frees whatever the result. `stored`
 * has a flag for each field. */
txs_status txs_encodings_parse(const txs_fields *fields, const bool *stored, const char *text,
                               txs_encoding **encodings, const txs_encoding **encoded);

/* Whether both are there, and give each code the same value. */
static inline bool txs_encodings_agree(const txs_encoding *a, const txs_encoding *b) {
    return a && b && a->code == b->code && a->low == b->low && a->high == b->high;
}

/* "f16", "unorm32"... */
const char *txs_format_name(txs_format format);

/* A value that fits comes back within `absolute`, or `relative` times its magnitude if greater. */
typedef struct txs_accuracy {
    double least, most; /* the values that fit */
    double absolute, relative;
} txs_accuracy;

txs_accuracy txs_encoding_accuracy(const txs_encoding *encoding);

#endif
