/* How a member's path, such as "harmonic[0].a", is written in generated code. */
#ifndef TXS_EMIT_PATHS_H
#define TXS_EMIT_PATHS_H

#include <stdio.h>
#include <texelstore.h>

enum { TXS_IDENTIFIER_SIZE = 3 * TXS_MAX_PATH + 1 }; /* with every byte in hex */

/* Whether a byte may be part of a C identifier, in any locale. */
bool txs_is_word_character(char c);

/* "harmonic_at_a", for the caller to free; or NULL if there is no memory. */
char *txs_path_identifier(const char *path);

/* "a": the member's name in the class that holds it. */
const char *txs_path_last(const char *path);

/* Writes ".harmonic[0].a", to follow an expression for the record. With `element`, it selects the
 * member's first element. */
void txs_path_emit_selector(const char *path, bool element, FILE *out);

/* Writes a string literal for a message. ptxas 13 stops at a byte that is not ASCII before it has
 * quoted anything, so those are in hex, as in an identifier. */
void txs_path_emit_quoted(const char *path, FILE *out);

#endif
