/* The part of a codec that ties it to the user's header, and fails to compile once that changes. */
#include "codecs/emit_paths.h"
#include "codecs/emit_schema.h"
#include "codecs/error.h"
#include "codecs/reading.h"

#include <string.h>

typedef struct guard {
    const txs_reading *reading;
    const char *name;
    txs_arena arena;
    void (*part)(struct guard *); /* what is being written, */
    FILE *out;                    /* and where */
} guard;

/* offsetof needs a struct, so any other record is put in one. */
static bool needs_holder(const guard *g) {
    const txs_node *record = g->reading->layout.nodes;
    return record->form != TXS_FORM_CLASS || record->member->count;
}

/* The two arguments that name a member to the macros of guard.h. */
static const char *designate(guard *g, const char *path) {
    if (!needs_holder(g)) return txs_arena_format(&g->arena, "%s_record, %s", g->name, path);
    return txs_arena_format(&g->arena, "struct txs_holder_%s, record%s", g->name, path);
}

/* ---- Members that were there ---- */

static const char *tested_kind(const txs_node *node) {
    const txs_kind kind = node->form == TXS_FORM_SCALAR ? node->member->kind : TXS_BYTES;
    return txs_kind_constant(kind == TXS_X87 ? TXS_FLOAT : kind);
}

static void write_members(guard *g) {
    const txs_layout *layout = &g->reading->layout;
    fprintf(g->out, "TXS_REGENERATE_UNLESS_RECORD(%s_record, %zu, %zu);\n", g->name,
            layout->schema.size, layout->schema.align);
    if (needs_holder(g))
        fprintf(g->out, "struct txs_holder_%s { %s_record record; };\n", g->name, g->name);
    for (const txs_node *node = layout->nodes; node; node = txs_node_next(node)) {
        const txs_member *member = node->member;
        if (!txs_node_stands_alone(node) || member->bit_count ||
            (!node->parent && !needs_holder(g)))
            continue;
        /* clang gives a vector of three the size of four. */
        if (node->vector && member->count & (member->count - 1)) continue;
        fprintf(g->out, "TXS_REGENERATE_UNLESS_%s(%s, %zu, ", member->count ? "ARRAY" : "MEMBER",
                designate(g, node->path), node->offset);
        if (member->count) fprintf(g->out, "%zu, ", member->count);
        fprintf(g->out, "%zu, %s);\n", member->size, tested_kind(node));
    }
}

/* ---- Members that have been added ---- */

static const char *class_type(guard *g, const txs_node *node) {
    while (node->base) node = node->parent;
    if (!node->parent && !needs_holder(g)) return txs_arena_format(&g->arena, "%s_record", g->name);
    return txs_arena_format(&g->arena, "__typeof__(TXS_MEMBER_OF(%s))",
                            designate(g, txs_node_element(node, &g->arena)));
}

/* DWARF does not say how to spell a base class, but a pointer to one of its members knows. */
static const char *base_type(guard *g, const txs_node *base) {
    for (size_t i = 0; i < base->member->member_count; i++) {
        const txs_node *child = &base->children[i];
        if (child->reachable && child->member->name && !child->member->bit_count)
            return txs_arena_format(&g->arena, "TXS_OWNER_OF(%s, %s)", class_type(g, base),
                                    txs_path_last(child->path));
    }
    return NULL;
}

/* Values are 1 where they can be, because compilers do not count the members of {0}. */
static void write_initialiser(const txs_node *node, FILE *out) {
    const txs_member *member = node->member;
    const size_t values = member->kind == TXS_UNION ? 1 : node->declared;
    if (node->form != TXS_FORM_CLASS && node->form != TXS_FORM_ROWS) {
        const bool holds_one =
            member->kind != TXS_POINTER && !(member->kind == TXS_INT && member->bit_count == 1);
        fputc(holds_one ? '1' : '0', out);
        return;
    }
    if (node->form == TXS_FORM_CLASS) fputc('{', out);
    const txs_node *child = node->children, *end = child + member->member_count;
    for (size_t position = 0; position < values || position == 0; position++) {
        if (position) fputs(", ", out);
        const bool holds_bits = child < end && child->position == position;
        const bool braced = !holds_bits || child->member->count;
        if (braced) fputc('{', out);
        if (holds_bits) write_initialiser(child++, out);
        if (braced) fputc('}', out);
    }
    if (node->form == TXS_FORM_CLASS) fputc('}', out);
}

static void count_members_in_c(guard *g, const txs_node *node) {
    fprintf(g->out, "_Static_assert(sizeof(%s)", class_type(g, node));
    write_initialiser(node, g->out);
    fputs(", \"if a member is missing here, regenerate this codec\");\n", g->out);
}

/* A class with a constructor takes no list of initialisers, but it may be taken apart. */
static bool can_bind(const txs_node *node) {
    bool can = node->constructed && node->member->member_count == node->declared;
    for (size_t i = 0; i < node->member->member_count; i++)
        can &= node->children[i].reachable && node->children[i].member->name != NULL;
    return can;
}

static void count_members_in_cxx(guard *g, const txs_node *node) {
    const char *type = node->base ? base_type(g, node) : class_type(g, node);
    if (!type) return;
    const char *check = txs_arena_format(&g->arena, "txs_regenerate_%s_%td", g->name,
                                         node - g->reading->layout.nodes);
    if (!can_bind(node)) {
        fprintf(g->out, "TXS_REGENERATE_IF_IT_TAKES(%s, %s, {}", type, check);
        for (size_t i = 0; i < node->declared; i++) fputs(", {}", g->out);
        fputs(");\n", g->out);
        return;
    }
    fprintf(g->out,
            "#ifdef __cpp_structured_bindings\nextern \"C++\" {\ntemplate <class txs_type>\n"
            "static inline void %s(txs_type &regenerate_if_this_fails) {\n",
            check);
    for (size_t i = 0; i < node->declared; i++)
        fprintf(g->out, "%stxs_%zu", i ? ", " : "    [[maybe_unused]] auto &[", i);
    /* Some compilers quote no source line, but all name the template that failed. */
    fprintf(g->out, "] = regenerate_if_this_fails;\n}\ntemplate void %s(%s &);\n}\n#endif\n", check,
            type);
}

static bool has_padding(const guard *g, const txs_node *node) {
    for (size_t i = 0; i < node->member->size; i++)
        if (g->reading->mask[node->offset + i] != 0xFF) return true;
    return false;
}

/* A member that is added anywhere but in padding changes a size or an offset. */
static void write_counts(guard *g, bool in_c) {
    for (const txs_node *node = g->reading->layout.nodes; node; node = txs_node_next(node))
        if (node->form == TXS_FORM_CLASS && node->member->kind == TXS_STRUCT &&
            (txs_node_stands_alone(node) || (node->base && !in_c)) && has_padding(g, node))
            (in_c ? count_members_in_c : count_members_in_cxx)(g, node);
}

static void write_c_counts(guard *g) { write_counts(g, true); }
static void write_cxx_counts(guard *g) { write_counts(g, false); }

/* ---- Languages ---- */

static bool holds_x87(const txs_layout *layout) {
    for (const txs_node *node = layout->nodes; node; node = txs_node_next(node))
        if (node->member->kind == TXS_X87) return true;
    return false;
}

static void write_typedef(guard *g) {
    fprintf(g->out, "typedef %s %s_record;\n", g->reading->spelling, g->name);
}

static void write_part(void *context, FILE *out) {
    guard *g = context;
    g->out = out;
    g->part(g);
}

static const char *capture(guard *g, void (*part)(guard *)) {
    g->part = part;
    return txs_arena_capture(&g->arena, write_part, g);
}

/* A language that could not read the header is held to what its nearest relation saw. */
static const txs_reading *reading_for(const txs_header *header, txs_language language) {
    if (header->readings[language].spelling) return &header->readings[language];
    return language == TXS_CUDA ? reading_for(header, TXS_CXX) : header->first;
}

/* Writes one text for each language, once where they agree. */
static void write_branches(const char *const texts[TXS_ANY_LANGUAGE], FILE *out) {
    const bool own_cuda = strcmp(texts[TXS_CUDA], texts[TXS_CXX]) != 0;
    const bool own_cxx = strcmp(texts[TXS_CXX], texts[TXS_C]) != 0;
    if (own_cuda) fprintf(out, "#if defined __CUDACC__\n%s", texts[TXS_CUDA]);
    if (own_cxx)
        fprintf(out, "#%s defined __cplusplus\n%s", own_cuda ? "elif" : "if", texts[TXS_CXX]);
    fprintf(out, own_cuda || own_cxx ? "#else\n%s#endif\n" : "%s", texts[TXS_C]);
}

/* clang warns at a class's own line when an accessor copies one of its deprecated members. */
static const char before_include[] =
    "#pragma GCC diagnostic push\n"
    "#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\"\n";

static const char open_assertions[] =
    "#pragma GCC diagnostic ignored \"-Wpedantic\"\n"
    "#ifdef __cplusplus\n"
    "#pragma GCC diagnostic ignored \"-Winvalid-offsetof\"\n"
    "#pragma GCC diagnostic ignored \"-Wold-style-cast\"\n"
    "#pragma GCC diagnostic ignored \"-Wignored-attributes\"\n"
    "#else\n"
    "#pragma GCC diagnostic error \"-Wmissing-field-initializers\"\n"
    "#endif\n"
    "#ifdef __NVCC__\n"
    "#pragma nv_diagnostic push\n"
    "#pragma nv_diag_suppress offset_in_non_POD_nonstandard, deprecated_entity, "
    "deprecated_entity_with_custom_message\n"
    "#endif\n";

static const char close_assertions[] = "#ifdef __NVCC__\n"
                                       "#pragma nv_diagnostic pop\n"
                                       "#endif\n"
                                       "#pragma GCC diagnostic pop\n";

txs_status txs_header_emit_guard(const txs_header *header, const char *name, FILE *out) {
    guard g = {.name = name};
    const char *typedefs[TXS_ANY_LANGUAGE], *members[TXS_ANY_LANGUAGE], *counts[TXS_ANY_LANGUAGE];
    for (txs_language language = TXS_C; language <= TXS_CUDA; language++) {
        g.reading = reading_for(header, language);
        typedefs[language] = capture(&g, write_typedef);
        members[language] = capture(&g, write_members);
        counts[language] = capture(&g, language == TXS_C ? write_c_counts : write_cxx_counts);
        if ((language == TXS_C) != (g.reading->language == TXS_C)) counts[language] = "";
        if (g.reading->difference)
            members[language] = txs_arena_format(
                &g.arena,
                "#error \"%s differs between %s and %s: make them agree, or regenerate this codec "
                "with --lang\"\n",
                g.reading->difference, txs_language_name(header->first->language),
                txs_language_name(g.reading->language));
    }
    fprintf(out, "%s#include %s\n%s", before_include, header->codec_include, open_assertions);
    write_branches(typedefs, out);
    txs_header_hide_macros(header, out);
    const bool host_only = holds_x87(&header->first->layout);
    if (host_only) fputs("#ifndef __CUDA_ARCH__ /* where long double is double */\n", out);
    write_branches(members, out);
    write_branches(counts, out);
    if (host_only) fputs("#endif\n", out);
    txs_placement_emit(header, name, out);
    fputs(close_assertions, out);

    const bool exhausted = g.arena.exhausted;
    txs_arena_free(&g.arena);
    return exhausted ? TXS_NO_MEMORY("a codec") : TXS_OK;
}

/* #import skips a file that has been read, and makes later #includes skip it too. Compilers accept
 * it quietly only in a system header, which a line marker with no flags then ends. */
void txs_header_emit_preamble(const txs_header *header, FILE *out) {
    if (header->unguarded)
        fprintf(out,
                "/* This header has no include guard. These lines stand in for one. */\n"
                "#if __INCLUDE_LEVEL__\n"
                "#pragma GCC system_header\n"
                "#import %s\n"
                "# 6 __FILE__\n"
                "#endif\n",
                header->codec_include);
}
