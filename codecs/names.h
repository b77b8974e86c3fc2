/* Sets of names, kept in an arena. */
#ifndef TXS_NAMES_H
#define TXS_NAMES_H

#include "codecs/arena.h"

typedef struct txs_names {
    const char *name;
    struct txs_names *next;
} txs_names;

/* Names in the order found, each once. */
typedef struct txs_name_set {
    txs_names *first, *last;
    void *tree; /* for tsearch */
} txs_name_set;

/* Returns whether the name is new. It must outlive the set. */
bool txs_names_add(txs_arena *arena, txs_name_set *set, const char *name);

/* Frees what is not in the arena. */
void txs_names_free(txs_name_set *set);

#endif
