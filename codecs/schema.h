/* A schema, checked and flattened into fields, and the choosing of fields by path. */
#ifndef TXS_SCHEMA_H
#define TXS_SCHEMA_H

#include "codecs/private.h"

#include <string.h>
#include <texelstore.h>

static inline bool txs_kind_is_compound(txs_kind kind) {
    return kind == TXS_STRUCT || kind == TXS_UNION;
}

/* Whether a path is, or is inside, the one in the first `length` bytes of `name`. */
static inline bool txs_path_is_within(const char *path, const char *name, size_t length) {
    return strncmp(path, name, length) == 0 && strchr(".[", path[length]);
}

/* A member, a nested member or an array element. An array is a field, and so is each element. */
typedef struct txs_field {
    char *path; /* "harmonic[3].a"; a nameless member has the path of what holds it */
    txs_kind kind;
    size_t offset, size;            /* in the record; of a bit-field, the bytes that it touches */
    unsigned bit_offset, bit_count; /* bit_offset < 8 */
    size_t end;                     /* the fields inside this one come next, up to this index */
    bool scalar;                    /* not a struct, a union or a whole array */
    bool in_union;
} txs_field;

/* Fields in declaration order, each before those inside it. */
typedef struct txs_fields {
    txs_field *items;
    size_t count;
    size_t record_size;
} txs_fields;

/* Refuses a schema that is malformed or past a limit. Free `fields` whatever the result. */
txs_status txs_fields_create(const txs_schema *schema, txs_fields *fields);
void txs_fields_free(txs_fields *fields);

/* Copies a valid schema into one block for the caller to free. Its members are
 * one table of `member_count`, breadth first, so that those of each struct are neighbours. */
txs_status txs_schema_copy(const txs_schema *schema, txs_schema **copy, size_t *member_count);

/* Refuses fields that are not those of one record type, naming the first difference. */
txs_status txs_fields_match(const txs_fields *a, const txs_fields *b);

/* The bits of a record's byte that a scalar field holds. */
TXS_PRIVATE unsigned char txs_field_bits(const txs_field *field, size_t byte);

/* Sets chosen[i] for each field that is, or is inside, one of the comma-separated paths in the
 * first `length` bytes of `paths`. Refuses a path that names nothing. */
TXS_PRIVATE txs_status txs_fields_choose(const txs_fields *fields, const char *paths, size_t length,
                                         bool *chosen);

/* Adds the bits of the chosen fields to `mask`, which has a byte for each byte of the record. */
TXS_PRIVATE void txs_fields_mask(const txs_fields *fields, const bool *chosen, unsigned char *mask);

/* The path of the first scalar that holds one of these bits of a byte. */
const char *txs_fields_name(const txs_fields *fields, size_t byte, unsigned char bits);

#endif
