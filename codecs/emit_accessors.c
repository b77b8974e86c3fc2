#include "codecs/emit_accessors.h"

#include "codecs/emit_paths.h"
#include "codecs/error.h"
#include "codecs/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = TXS_IDENTIFIER_SIZE + sizeof "_18446744073709551615" };

typedef struct walk {
    const txs_header *header;
    const txs_fields *fields;
    txs_accessors *accessors;
} walk;

static txs_status append(const walk *w, txs_accessor accessor) {
    accessor.name = txs_path_identifier(w->fields->items[accessor.field].path);
    if (!accessor.name) return TXS_NO_MEMORY("a codec");
    w->accessors->items[w->accessors->count++] = accessor;
    return TXS_OK;
}

/* `at` describes what holds the members, and its `field` is the first of them. */
static txs_status add_members(const walk *w, const txs_member *members, size_t count,
                              txs_accessor at) {
    const txs_field *fields = w->fields->items;
    for (size_t i = 0; i < count; i++, at.field = fields[at.field].end) {
        txs_accessor next = at;
        next.member = &members[i];
        next.spelling = txs_header_spell(w->header, &members[i]);
        next.whole_array = members[i].count > 0;
        if (members[i].name && *members[i].name) {
            next.depth++;
            TXS_TRY(append(w, next));
        }
        if (next.whole_array) {
            if (next.rank == TXS_MAX_SUBSCRIPTS) continue;
            next.whole_array = false;
            next.field++;
            next.depth++;
            next.subscripts[next.rank].length = members[i].count;
            next.subscripts[next.rank++].step = fields[next.field].end - next.field;
            TXS_TRY(append(w, next));
        }
        if (fields[next.field++].scalar) continue;
        TXS_TRY(add_members(w, members[i].members, members[i].member_count, next));
    }
    return TXS_OK;
}

static int by_declaration(const void *a, const void *b) {
    return txs_compare(((const txs_accessor *)a)->field, ((const txs_accessor *)b)->field);
}

/* By name, and then by who has the better right to it. */
static int by_claim(const void *left, const void *right) {
    const txs_accessor *a = left, *b = right;
    const int order = strcmp(a->name, b->name);
    if (order) return order;
    return a->depth != b->depth ? txs_compare(a->depth, b->depth) : by_declaration(a, b);
}

static int find_name(const void *name, const void *accessor) {
    return strcmp(name, ((const txs_accessor *)accessor)->name);
}

/* Numbers the losers of each collision from 2, passing over names that other members have. */
static txs_status resolve_collisions(txs_accessors *accessors) {
    txs_accessor *items = accessors->items;
    const size_t count = accessors->count;
    char **renamed = calloc(count + 1, sizeof *renamed);
    if (!renamed) return TXS_NO_MEMORY("a codec");

    txs_status status = TXS_OK;
    qsort(items, count, sizeof *items, by_claim);
    for (size_t i = 1, number = 1; i < count; i++) {
        if (strcmp(items[i].name, items[i - 1].name) != 0) {
            number = 1;
            continue;
        }
        char name[NAME_SIZE];
        do (void)snprintf(name, sizeof name, "%s_%zu", items[i].name, ++number);
        while (bsearch(name, items, count, sizeof *items, find_name));
        renamed[i] = strdup(name);
        if (!renamed[i]) status = TXS_NO_MEMORY("a codec");
    }
    for (size_t i = 0; i < count; i++) {
        if (!renamed[i]) continue;
        free(items[i].name);
        items[i].name = renamed[i];
    }
    free(renamed);
    qsort(items, count, sizeof *items, by_declaration);
    return status;
}

txs_status txs_accessors_create(const txs_header *header, const txs_schema *schema,
                                const txs_fields *fields, txs_accessors *accessors) {
    *accessors = (txs_accessors){.items = calloc(fields->count, sizeof *accessors->items)};
    if (!accessors->items) return TXS_NO_MEMORY("a codec");
    const walk w = {header, fields, accessors};
    TXS_TRY(add_members(&w, schema->members, schema->member_count, (txs_accessor){0}));
    return resolve_collisions(accessors);
}

void txs_accessors_free(txs_accessors *accessors) {
    for (size_t i = 0; i < accessors->count; i++) free(accessors->items[i].name);
    free(accessors->items);
    *accessors = (txs_accessors){0};
}

size_t txs_accessor_elements(const txs_accessor *accessor) {
    size_t count = 1;
    for (size_t i = 0; i < accessor->rank; i++) count *= accessor->subscripts[i].length;
    return count;
}

size_t txs_accessor_field(const txs_accessor *accessor, size_t k) {
    size_t field = accessor->field;
    for (size_t i = accessor->rank; i--; k /= accessor->subscripts[i].length)
        field += k % accessor->subscripts[i].length * accessor->subscripts[i].step;
    return field;
}
