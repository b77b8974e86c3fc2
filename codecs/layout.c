#include "codecs/layout.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

txs_node *txs_node_next(const txs_node *node) {
    if (node->member->member_count) return node->children;
    for (; node->parent; node = node->parent) {
        const size_t next = (size_t)(node - node->parent->children) + 1;
        if (next < node->parent->member->member_count) return node->parent->children + next;
    }
    return NULL;
}

bool txs_node_stands_alone(const txs_node *node) {
    return node->reachable &&
           (!node->parent || node->member->name || node->parent->form == TXS_FORM_ROWS);
}

size_t txs_node_size(const txs_node *node) {
    return node->member->size * txs_max(node->member->count, 1);
}

const char *txs_node_path(const txs_node *node, txs_arena *arena) {
    if (node->path) return node->path;
    if (!node->parent) return "";
    const char *outer = txs_node_element(node->parent, arena);
    const char *name = node->member->name;
    return name ? txs_arena_format(arena, "%s%s%s", outer, *outer ? "." : "", name) : outer;
}

const char *txs_node_element(const txs_node *node, txs_arena *arena) {
    const char *path = txs_node_path(node, arena);
    return node->member->count ? txs_arena_format(arena, "%s[0]", path) : path;
}

const char *txs_node_title(const txs_node *node, txs_arena *arena) {
    const char *path = txs_node_path(node, arena);
    if (node->base && node->type)
        return txs_arena_format(arena, "base class %s%s%s", node->type, *path ? " of " : "", path);
    return *path ? txs_arena_format(arena, "member %s", path) : "the type";
}

/* ---- Hidden names ---- */

/* A name, and the struct in which it can be used. */
typedef struct entry {
    txs_node *node;
    const txs_node *scope;
    int bases; /* between the two */
} entry;

static entry enter(txs_node *node) {
    entry made = {node, node->parent, 0};
    for (; made.scope->parent && !made.scope->member->name && !made.scope->member->count;
         made.scope = made.scope->parent)
        made.bases += made.scope->base;
    return made;
}

static int compare_names(const entry *a, const entry *b) {
    if (a->scope != b->scope) return a->scope < b->scope ? -1 : 1;
    return strcmp(a->node->member->name, b->node->member->name);
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    const int order = compare_names(a, b);
    return order ? order : a->bases - b->bases;
}

static void qualify(const entry *hidden, txs_arena *arena) {
    txs_member *member = hidden->node->member;
    for (const txs_node *outer = hidden->node->parent; outer != hidden->scope;
         outer = outer->parent)
        if (outer->base)
            member->name =
                txs_arena_format(arena, "%s::%s", outer->type ? outer->type : "base", member->name);
    /* A template's arguments may hold characters that have a meaning in lists of paths. */
    for (char *c = (char *)member->name; (c = strpbrk(c, ",;.[] \"\\"));) *c = '_';
    hidden->node->reachable = false;
}

/* The one member of a std::array or a std::complex, whose name belongs to the library. */
static bool is_wrapped(const txs_node *node) {
    const txs_member *member = node->member;
    const bool is_complex = member->kind == TXS_STRUCT && node->form == TXS_FORM_OPAQUE;
    if (!member->name || !node->parent || node->parent->member->member_count > 1) return false;
    if (is_complex) return strcmp(member->name, "_M_value") == 0;
    return member->count &&
           (!strcmp(member->name, "_M_elems") || !strcmp(member->name, "__elems_"));
}

txs_status txs_layout_name(txs_layout *layout, txs_arena *arena) {
    entry *entries = txs_arena_array(arena, layout->count, sizeof *entries);
    if (!entries) return TXS_NO_MEMORY("a schema");
    size_t count = 0;
    for (txs_node *node = layout->nodes; (node = txs_node_next(node));)
        if (node->member->name) entries[count++] = enter(node);
    qsort(entries, count, sizeof *entries, compare_entries);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_names(&entries[first], &entries[end]) == 0) end++;
        const bool first_hides =
            end - first == 1 || entries[first].bases < entries[first + 1].bases;
        for (size_t i = first + first_hides; i < end; i++) qualify(&entries[i], arena);
    }
    for (txs_node *node = layout->nodes; node; node = txs_node_next(node)) {
        node->path = txs_node_path(node, arena);
        node->offset = node->member->offset + (node->parent ? node->parent->offset : 0);
        if (is_wrapped(node)) node->member->name = "";
    }
    return TXS_OK;
}

/* ---- Copying as bytes ---- */

/* DWARF names a type without its keyword or namespace. A template's name covers its instances. */
static bool names_type(const char *spelling, const char *type) {
    if (!type) return false;
    for (const char *c = spelling; *c && *c != '<'; c++)
        if (*c == ':' || (*c == ' ' && (isalpha((unsigned char)c[1]) || c[1] == '_')))
            spelling = c + 1;
    for (;; spelling++, type++) {
        spelling += strspn(spelling, " ");
        type += strspn(type, " ");
        if (!*spelling) return !*type || *type == '<';
        if (*spelling != *type) return false;
    }
}

static bool is_exempt(const txs_node *node, const char *const *trusted) {
    const char *type = node->type ? node->type : "";
    if (strncmp(type, "__half", 6) == 0 || strncmp(type, "__nv_", 5) == 0) return true;
    for (; *trusted; trusted++)
        if (names_type(*trusted, node->type) || names_type(*trusted, node->alias)) return true;
    return false;
}

/* An exempt member makes the compiler condemn all that holds it, so there the class's own functions
 * decide. Sets *excused if the node is or holds such a member. */
static const txs_node *blame(const txs_node *node, const char *const *trusted, bool *excused) {
    if (node->known_copyable) return NULL;
    if (is_exempt(node, trusted)) {
        *excused |= node->form == TXS_FORM_CLASS && node->member->member_count;
        return NULL;
    }
    if (node->copies_itself) return node;
    bool inner_excused = false;
    for (size_t i = 0; i < node->member->member_count; i++) {
        const txs_node *culprit = blame(&node->children[i], trusted, &inner_excused);
        if (culprit) return culprit;
    }
    *excused |= inner_excused;
    return node->known_uncopyable && !inner_excused ? node : NULL;
}

const txs_node *txs_layout_blame(const txs_layout *layout, const char *const *trusted) {
    for (const char *const *type = trusted; *type; type++)
        if (strcmp(*type, layout->schema.name) == 0) return NULL;
    bool excused = false;
    return blame(layout->nodes, trusted, &excused);
}
