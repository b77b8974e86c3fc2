#include "codecs/reading.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "codecs/plan.h"

#include <stdlib.h>
#include <string.h>

#define QUESTION_FILE "txs-question"

/* A declaration keeps gcc from a precompiled header, which hides its sources and may be stale. */
static txs_status compile(txs_header *header, const txs_reading *reading, const char *text,
                          const char *extra) {
    const char *source =
        txs_arena_format(&header->arena, "struct txs_first;\n#line 1 \"<probe>\"\n#include %s\n%s",
                         header->probe_include, text);
    return txs_compiler_run(&header->compiler, reading->language, source, extra);
}

txs_status txs_reading_compile(txs_header *header, const txs_reading *reading, const char *text) {
    return compile(header, reading, text, NULL);
}

static txs_status compile_with_type(txs_header *header, const txs_reading *reading,
                                    const char *spelling, const char *text, const char *extra) {
    text = txs_arena_format(&header->arena, "typedef %s txs_record;\n%s", spelling, text);
    return compile(header, reading, text, extra);
}

/* ---- Finding the type ---- */

static txs_status try_keyword(txs_header *header, const txs_reading *reading, const char *keyword,
                              const char **spelling) {
    const char *type = header->request.type;
    if (strpbrk(type, " <[(*")) return TXS_ERROR_ARGUMENT;
    *spelling = txs_arena_format(&header->arena, "%s %s", keyword, type);
    return compile_with_type(header, reading, *spelling, txs_layout_probe, NULL);
}

/* Leaves NULL in *spelling if the header compiles but has no such type. */
static txs_status find_spelling(txs_header *header, txs_reading *reading, const char **spelling) {
    const char *type = header->request.type;
    *spelling =
        strpbrk(type, "[(") ? txs_arena_format(&header->arena, "__typeof__(%s)", type) : type;
    /* A keyword that one language needs is likely to suit the others, which then share code. */
    if (header->first) *spelling = header->first->spelling;
    txs_status status = compile_with_type(header, reading, *spelling, txs_layout_probe, NULL);
    if (status != TXS_ERROR_ARGUMENT || header->compiler.absent) return status;

    /* A struct's tag is a likelier cause than a broken header. */
    const char *words = header->compiler.words;
    status = try_keyword(header, reading, "struct", spelling);
    if (status != TXS_ERROR_ARGUMENT) return status;
    TXS_TRY(compile(header, reading, "", NULL));
    status = try_keyword(header, reading, "union", spelling);
    if (status == TXS_ERROR_ARGUMENT) status = try_keyword(header, reading, "enum", spelling);
    if (status != TXS_ERROR_ARGUMENT) return status;
    *spelling = NULL;
    return TXS_REFUSE("%s", words);
}

static txs_status find_mask(txs_header *header, txs_reading *reading) {
    const txs_schema *schema = &reading->layout.schema;
    reading->mask = txs_arena_array(&header->arena, schema->size, 1);
    if (!reading->mask) return TXS_NO_MEMORY("a schema");
    txs_plan plan;
    const txs_status status = txs_plan_create(schema, &plan);
    if (status == TXS_OK) memcpy(reading->mask, plan.mask, schema->size);
    txs_plan_free(&plan);
    return status;
}

static txs_status read_layout(txs_header *header, txs_reading *reading, const char *spelling) {
    const char *object = header->compiler.object, *name = header->request.type;
    txs_layout *layout = &reading->layout;
    const txs_status status = txs_layout_read(object, name, &header->arena, layout);
    if (!layout->abridged) return status;
    /* Compilers leave out a class that they expect another object file to describe. Each has its
     * own flag against that, and rejects the other's. */
    TXS_TRY(compile_with_type(header, reading, spelling, txs_layout_probe,
                              layout->by_clang             ? "-fstandalone-debug"
                              : reading->language == TXS_C ? "-femit-struct-debug-detailed=any"
                                                           : "-femit-class-debug-always"));
    return txs_layout_read(object, name, &header->arena, layout);
}

static txs_status settle_layout(txs_header *header, txs_reading *reading, const char *spelling) {
    TXS_TRY(compile_with_type(header, reading, spelling, txs_layout_probe,
                              "-fstandalone-debug -S -emit-llvm"));
    char *ir = txs_file_read(&header->arena, header->compiler.object);
    return ir ? txs_layout_settle(&reading->layout, ir, &header->arena)
              : TXS_NO_MEMORY("the compiler's output");
}

txs_status txs_reading_probe(txs_header *header, txs_reading *reading, txs_finding *progress) {
    const char *spelling = NULL;
    const txs_status status = find_spelling(header, reading, &spelling);
    *progress = status == TXS_OK ? TXS_FOUND_TYPE : spelling ? TXS_FOUND_NOTHING : TXS_FOUND_HEADER;
    const bool listed = txs_sources_collect(header, reading->language);
    TXS_TRY(status);
    if (!listed) return TXS_REFUSE("the compiler did not list the files that it read");
    TXS_TRY(read_layout(header, reading, spelling));
    if (reading->layout.doubtful) TXS_TRY(settle_layout(header, reading, spelling));
    TXS_TRY(find_mask(header, reading));
    reading->spelling = spelling;
    return TXS_OK;
}

/* ---- Questions for the compiler ---- */

/* A constant expression about `designator`, a member of txs_holder; or NULL to ask nothing. */
typedef const char *question(const txs_node *node, const char *designator, txs_arena *arena);

typedef struct questions {
    const txs_node *nodes;
    question *pose;
    const bool *denied;
    txs_arena *arena;
} questions;

static void write_questions(void *context, FILE *out) {
    const questions *q = context;
    fputs("#include <stddef.h>\ntypedef struct { txs_record txs_value; } txs_holder;\n", out);
    const txs_node *nodes = q->nodes;
    for (const txs_node *node = nodes; (node = txs_node_next(node));) {
        if (!node->reachable || !node->member->name || q->denied[node - nodes]) continue;
        const char *designator =
            txs_arena_format(q->arena, "txs_value%s%s", *node->path == '[' ? "" : ".", node->path);
        const char *claim = q->pose(node, designator, q->arena);
        if (claim)
            fprintf(out, "#line %td \"" QUESTION_FILE "\"\nextern char txs_yes_%td[%s ? 1 : -1];\n",
                    node - nodes, node - nodes, claim);
    }
}

/* Each claim is on a line numbered after its node, so the compiler's errors say which are false.
 * It may stop early, so it is asked again until the rest compile. */
static txs_status ask(txs_header *header, const txs_reading *reading, question *pose,
                      bool **denied) {
    *denied = txs_arena_array(&header->arena, reading->layout.count, sizeof **denied);
    questions q = {reading->layout.nodes, pose, *denied, &header->arena};
    for (;;) {
        const char *text = *denied ? txs_arena_capture(q.arena, write_questions, &q) : "";
        if (!*text) return TXS_NO_MEMORY("questions for the compiler");
        const txs_status status = compile_with_type(header, reading, reading->spelling, text, NULL);
        if (status != TXS_ERROR_ARGUMENT) return status;
        bool learnt = false;
        for (const char *at = header->compiler.words; (at = strstr(at, QUESTION_FILE));) {
            at += strlen(QUESTION_FILE);
            const size_t line = *at ? strtoul(at + 1, NULL, 10) : 0;
            if (line && line < reading->layout.count && !(*denied)[line])
                learnt = (*denied)[line] = true;
        }
        if (!learnt) return status;
    }
}

static const char *is_in_place(const txs_node *node, const char *designator, txs_arena *arena) {
    if (node->member->bit_count)
        return txs_arena_format(arena, "sizeof !((txs_holder *)0)->%s", designator);
    return txs_arena_format(arena, "offsetof(txs_holder, %s) == %zu", designator, node->offset);
}

txs_status txs_reading_check_names(txs_header *header, txs_reading *reading) {
    bool *denied = NULL;
    TXS_TRY(ask(header, reading, is_in_place, &denied));
    txs_node *nodes = reading->layout.nodes;
    for (txs_node *node = nodes; (node = txs_node_next(node));)
        node->reachable &= node->parent->reachable && !denied[node - nodes];
    return TXS_OK;
}

static const char *is_copyable(const txs_node *node, const char *designator, txs_arena *arena) {
    if (node->form != TXS_FORM_CLASS && node->form != TXS_FORM_ROWS) return NULL;
    return txs_arena_format(arena, "__is_trivially_copyable(__typeof__(((txs_holder *)0)->%s))",
                            designator);
}

txs_status txs_reading_check_copyable(txs_header *header, txs_reading *reading) {
    txs_node *nodes = reading->layout.nodes;
    const char *const *trusted = header->request.trusted;
    if (nodes->known_copyable) return TXS_OK;

    bool *denied = NULL;
    TXS_TRY(ask(header, reading, is_copyable, &denied));
    for (txs_node *node = nodes; (node = txs_node_next(node));) {
        if (!node->reachable || !node->member->name) continue;
        node->known_uncopyable = denied[node - nodes];
        node->known_copyable = !node->known_uncopyable;
    }
    const txs_node *culprit = txs_layout_blame(&reading->layout, trusted);
    if (!culprit) return TXS_OK;
    const char *type = culprit->alias && !culprit->type ? culprit->alias : culprit->type;
    if (culprit == nodes || !type) type = header->request.type;
    return TXS_REFUSE("%s cannot be stored: %s is not trivially copyable. If a copy of its bytes "
                      "is a true copy, say so with --trust '%s'",
                      header->request.type, txs_node_title(culprit, &header->arena), type);
}
