/* Reading a record type from a user's header, through the user's own compiler. */
#ifndef TXS_HEADER_H
#define TXS_HEADER_H

#include "codecs/names.h"

#include <stdio.h>
#include <texelstore.h>

typedef enum txs_language { TXS_C, TXS_CXX, TXS_CUDA, TXS_ANY_LANGUAGE } txs_language;

/* The strings must outlive the header. The lists end with NULL. */
typedef struct txs_request {
    const char *header; /* a path, or a name on the include path */
    const char *type;
    txs_language language;
    const char *const *flags;   /* for the compiler */
    const char *const *trusted; /* types that the user says can be copied as bytes */
    const char *codec;          /* where a codec will be written, or NULL if none will */
} txs_request;

typedef struct txs_header txs_header;

/* Runs the compiler, and meanwhile any other thread must block all signals. Free *header whatever
 * the result. */
txs_status txs_header_read(const txs_request *request, txs_header **header);
void txs_header_free(txs_header *header);

/* The type's schema, with no plan options. It lasts as long as `header`. */
const txs_schema *txs_header_schema(const txs_header *header);

/* The path by which a program names this member of the schema, with every subscript 0. NULL unless
 * it is public in every language that reads the header, and so is what holds it. */
const char *txs_header_spell(const txs_header *header, const txs_member *member);

/* Writes the part of a codec that ties it to the header: the #include, a typedef `NAME_record` for
 * the type, and the assertions that stop a stale codec from compiling. Leaves the user's macros
 * hidden. */
txs_status txs_header_emit_guard(const txs_header *header, const char *name, FILE *out);

/* Writes the statement, if one is needed, that refuses a kernel in which nvcc misplaces what is
 * inside this member of the schema, or inside the record if `member` is NULL. */
void txs_header_emit_check(const txs_header *header, const txs_member *member, const char *name,
                           FILE *out);

/* Writes what must come first in a codec's file: nothing, unless the header has no include guard.
 */
void txs_header_emit_preamble(const txs_header *header, FILE *out);

/* Write the two ends of a stretch in which the user's lower-case macros, such as `k` or `width`,
 * cannot rewrite the codec's own words. */
void txs_header_hide_macros(const txs_header *header, FILE *out);
void txs_header_restore_macros(const txs_header *header, FILE *out);

/* Every file that the compilers read. */
const txs_names *txs_header_sources(const txs_header *header);

/* Writes make rules that tie the codec to those files. */
void txs_header_emit_rules(const txs_header *header, FILE *out);

#endif
