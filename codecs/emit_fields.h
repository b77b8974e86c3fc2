/* Fields, and the accessors that only they have: stage, sample, blend and filter. */
#ifndef TXS_EMIT_FIELDS_H
#define TXS_EMIT_FIELDS_H

#include "codecs/emit_text.h"

void txs_field_types_emit(const txs_emitter *e);

/* Defines those that the current accessor can have, after its load. */
void txs_field_accessors_emit(const txs_emitter *e);

#endif
