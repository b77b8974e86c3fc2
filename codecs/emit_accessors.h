/* Which accessors a record has, and what they are called. */
#ifndef TXS_EMIT_ACCESSORS_H
#define TXS_EMIT_ACCESSORS_H

#include "codecs/header.h"
#include "codecs/schema.h"

enum { TXS_MAX_SUBSCRIPTS = 8 };

/* One name for a field, or for all the fields whose paths differ only in their subscripts. */
typedef struct txs_accessor {
    char *name;   /* what follows "r_load_" */
    size_t field; /* where every subscript is 0 */
    const txs_member *member;
    bool whole_array;
    const char *spelling; /* of `member` in generated code, or NULL if it has none */
    size_t depth;         /* steps in its path */
    size_t rank;
    struct {
        size_t length, step; /* `step` is in fields */
    } subscripts[TXS_MAX_SUBSCRIPTS];
} txs_accessor;

typedef struct txs_accessors {
    txs_accessor *items; /* in declaration order */
    size_t count;
} txs_accessors;

/* Omitted members are listed too, so that no name depends on the plan options. Free `accessors`
 * whatever the result. */
txs_status txs_accessors_create(const txs_header *header, const txs_schema *schema,
                                const txs_fields *fields, txs_accessors *accessors);
void txs_accessors_free(txs_accessors *accessors);

/* How many fields an accessor reaches, and the k-th of them, last subscript fastest. */
size_t txs_accessor_elements(const txs_accessor *accessor);
size_t txs_accessor_field(const txs_accessor *accessor, size_t k);

#endif
