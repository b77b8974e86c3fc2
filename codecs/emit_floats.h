/* The functions that visit a value's floating scalars: to encode them, and to interpolate them. */
#ifndef TXS_EMIT_FLOATS_H
#define TXS_EMIT_FLOATS_H

#include "codecs/emit_text.h"

/* The first field from `i` that can be interpolated, or `end`. Those in a union can only if all its
 * scalars are floats of one format that coincide where they overlap. */
size_t txs_next_float(const txs_plan *plan, size_t i, size_t end);

/* If the current accessor reaches an encoded scalar, defines txs_code_for_TYPE and returns true. */
bool txs_coder_emit(const txs_emitter *e);

/* Writes the calls to it: to decode `value` in place, or to point it at an encoded copy. */
void txs_decoding_emit(const txs_emitter *e);
void txs_encoding_emit(const txs_emitter *e);

/* If the current accessor can be interpolated, defines its lanes and its mix, and returns true. */
bool txs_lanes_emit(const txs_emitter *e);

#endif
