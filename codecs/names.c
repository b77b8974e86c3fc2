#include "codecs/names.h"

#include <search.h>
#include <string.h>

static int compare_names(const void *a, const void *b) { return strcmp(a, b); }

bool txs_names_add(txs_arena *arena, txs_name_set *set, const char *name) {
    const char **known = tsearch(name, &set->tree, compare_names);
    if (known && *known != name) return false;
    txs_names *added = txs_arena_array(arena, 1, sizeof *added);
    arena->exhausted |= !known;
    if (!added) return false;
    added->name = name;
    *(set->last ? &set->last->next : &set->first) = added;
    set->last = added;
    return true;
}

static void leave_to_arena(void *name) { (void)name; }

void txs_names_free(txs_name_set *set) { tdestroy(set->tree, leave_to_arena); }
