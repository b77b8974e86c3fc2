/* The emitter: a plan, written out as a header of inline functions. */
#ifndef TXS_EMIT_H
#define TXS_EMIT_H

#include "codecs/header.h"

/* Writes the codec for `schema`, which is the header's schema with the plan options filled in.
 * Refuses a `name` that cannot begin a C identifier. */
txs_status txs_codec_emit(const txs_header *header, const txs_schema *schema, const char *name,
                          FILE *out);

#endif
