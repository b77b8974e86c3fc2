/* Reading a record type from a user's header, through the user's own compiler. */
#ifndef TXS_HEADER_H
#define TXS_HEADER_H

#include <stdio.h>
#include <texelstore.h>

typedef struct txs_header txs_header;

/* The type's schema, with no plan options. It lasts as long as `header`. */
const txs_schema *txs_header_schema(const txs_header *header);

/* Whether every language that reads the header can reach this member of the schema by its name:
 * it is public, and so is what holds it. */
bool txs_header_can_name(const txs_header *header, const txs_member *member);

/* Writes the part of a codec that ties it to the header: the #include, a typedef `NAME_record` for
 * the type, and the assertions that stop a stale codec from compiling. */
txs_status txs_header_emit_guard(const txs_header *header, const char *name, FILE *out);

#endif
