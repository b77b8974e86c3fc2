/* Running the user's compilers on scraps of source, in a folder that does not outlive the run. */
#ifndef TXS_COMPILER_H
#define TXS_COMPILER_H

#include "codecs/arena.h"
#include "codecs/header.h"

#include <signal.h>

typedef struct txs_compiler {
    txs_arena *arena;
    const char *const *flags;
    const char *folder, *object, *rules; /* the last two are what a run writes */
    sigset_t awaited, saved;
    long seconds;      /* that a run may take */
    bool overdue;      /* the last run took longer, and was stopped */
    const char *words; /* what the last run printed */
    bool absent;       /* the last run found no such compiler */
} txs_compiler;

/* From here to txs_compiler_close, a signal that would end the process fails the current run, and
 * takes effect once the folder is gone. */
txs_status txs_compiler_open(txs_compiler *compiler, txs_arena *arena, const char *const *flags);
void txs_compiler_close(txs_compiler *compiler);

/* Compiles `source` with debugging information and a few `extra` flags between blanks, or NULL.
 * Source that does not compile gives TXS_ERROR_ARGUMENT, and so does a compiler that is absent.
 * One that is overdue does not, so that no other spelling or language is tried. */
txs_status txs_compiler_run(txs_compiler *compiler, txs_language language, const char *source,
                            const char *extra);

/* The words that begin a command, between blanks. */
const char *txs_compiler_program(txs_language language);

const char *txs_language_name(txs_language language);

/* A file's text, or NULL. */
char *txs_file_read(txs_arena *arena, const char *path);

#endif
