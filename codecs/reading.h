/* What the reader knows of a header: one reading of the type for each language. */
#ifndef TXS_READING_H
#define TXS_READING_H

#include "codecs/compiler.h"
#include "codecs/layout.h"

typedef struct txs_reading {
    txs_language language;
    const char *spelling; /* of the type, fit to follow `typedef`; NULL if it was not read */
    txs_layout layout;
    unsigned char *mask;    /* for each byte of the record, the bits that members hold */
    const char *difference; /* from the first reading's layout, or NULL */
} txs_reading;

struct txs_header {
    txs_arena arena;
    txs_request request;
    txs_compiler compiler;
    const char *probe_include, *codec_include; /* operands for #include */
    txs_reading readings[TXS_ANY_LANGUAGE];
    txs_reading *first; /* the one that gives the schema */
    bool *nameable;     /* in every language, for each member of the first reading */
    txs_name_set sources, macros;
    bool mentions_cuda; /* the user's sources test for nvcc, and so may show it another type */
    bool mentions_bool;
    bool owns_bool; /* the header declares a `bool` of its own */
    bool unguarded; /* the header cannot be included twice */
};

typedef enum txs_finding { TXS_FOUND_NOTHING, TXS_FOUND_HEADER, TXS_FOUND_TYPE } txs_finding;

/* Reads the type in the reading's language, and says how far the compiler got. Short of the type,
 * the message is the compiler's own. */
txs_status txs_reading_probe(txs_header *header, txs_reading *reading, txs_finding *progress);

/* Compiles the header and then `text`. */
txs_status txs_reading_compile(txs_header *header, const txs_reading *reading, const char *text);

/* Refuses a record that is not trivially copyable, naming the member at fault. */
txs_status txs_reading_check_copyable(txs_header *header, txs_reading *reading);

/* Clears `reachable` on the members that a macro or a function hides. */
txs_status txs_reading_check_names(txs_header *header, txs_reading *reading);

/* Writes the functions that txs_header_emit_check calls. */
void txs_placement_emit(const txs_header *header, const char *name, FILE *out);

/* Notes the files that the last compilation read, and what the user's own among them hold.
 * Returns false if the compiler left no list. */
bool txs_sources_collect(txs_header *header, txs_language language);

/* Notes what the text of one of the user's files may define. */
void txs_macros_collect(txs_header *header, const char *text);

/* Sets `owns_bool`, after a reading as C and before any other. */
txs_status txs_macros_find_bool(txs_header *header);

/* Sets the two operands for #include. */
txs_status txs_sources_locate(txs_header *header);

#endif
