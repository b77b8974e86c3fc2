/* A schema, written out as constant data. */
#ifndef TXS_EMIT_SCHEMA_H
#define TXS_EMIT_SCHEMA_H

#include "codecs/schema.h"

#include <stdio.h>

/* Defines NAME_schema. `fields` are the schema's own. */
txs_status txs_schema_emit(const txs_schema *schema, const char *name, FILE *out);

/* "TXS_FLOAT", "TXS_INT"... */
const char *txs_kind_constant(txs_kind kind);

#endif
