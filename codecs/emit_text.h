/* What the parts of the emitter share: its state, and the text that every accessor has. */
#ifndef TXS_EMIT_TEXT_H
#define TXS_EMIT_TEXT_H

#include "codecs/emit_moves.h"
#include "codecs/route.h"

/* An entry in a table of the names of constants. */
#define TXS_NAMED(constant) [constant] = #constant

typedef struct txs_emitter {
    const txs_header *header;
    const char *name;
    FILE *out;
    txs_plan plan;
    txs_selection whole;
    txs_accessors accessors;
    txs_imprint imprint;
    const txs_accessor *accessor; /* the one being written; NULL for the record's own */
} txs_emitter;

/* As printf, where @ is the codec's name and $ the end of the current accessor's. */
__attribute__((format(printf, 2, 3))) void txs_put(const txs_emitter *e, const char *format, ...);

/* The current accessor's subscripts, and the elements that they reach: 1 if there are none. */
size_t txs_emitter_rank(const txs_emitter *e);
size_t txs_emitter_elements(const txs_emitter *e);

/* The fields of a value, and where it starts in the record. */
typedef struct txs_value_fields {
    size_t first, end, origin;
} txs_value_fields;

txs_value_fields txs_emitter_fields(const txs_emitter *e, size_t element);

/* The elements from one value of a subscript to the next. */
size_t txs_emitter_stride(const txs_emitter *e, size_t subscript);

/* Writes a subscript's name: k if it is the only one, and otherwise k0, k1 and so on. */
void txs_put_subscript(const txs_emitter *e, size_t subscript);

/* Writes a comma, `type` and that name for each subscript. */
void txs_put_subscripts(const txs_emitter *e, const char *type);

/* Writes the statements that return from a bad subscript, and leave the element's number in k. */
void txs_put_subscript_checks(const txs_emitter *e);

/* Writes what must come first in a function that reaches into the accessor's value by offset. */
void txs_put_layout_check(const txs_emitter *e);

/* Writes TXS_DEFINE_`macro` for the accessor of a verb. `helper` is the verb of a function that the
 * macro takes, or NULL. */
void txs_put_definition(const txs_emitter *e, const char *macro, const char *verb,
                        const char *helper);

/* Writes the macro by which C chooses among those definitions, using TXS_`macro`. */
void txs_put_dispatch(const txs_emitter *e, const char *macro, const char *verb);

/* Writes a comma and a literal that gives back the same double. */
void txs_put_number(const txs_emitter *e, double number);

#endif
