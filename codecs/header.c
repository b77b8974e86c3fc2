/* Choosing the languages that a header is read in, and reconciling what they see. */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "codecs/reading.h"

#include <stdlib.h>
#include <string.h>

enum { QUOTED_BYTES = 850 }; /* of one compiler's words, so that two fit a message */

/* ---- The first reading ---- */

/* The languages to try, which are consecutive. */
static void choose_languages(const txs_request *request, txs_language *first, txs_language *last) {
    const char *extension = strrchr(request->header, '.');
    if (!extension) extension = "";
    *first = TXS_CXX;
    *last = TXS_CUDA;
    if (request->language != TXS_ANY_LANGUAGE) {
        *first = *last = request->language;
    } else if (strcmp(extension, ".cu") == 0 || strcmp(extension, ".cuh") == 0) {
        *first = TXS_CUDA;
    } else if (strcmp(extension, ".c") == 0) {
        *first = *last = TXS_C;
    } else if (strcmp(extension, ".h") == 0) {
        *first = TXS_C;
        for (const char *const *flag = request->flags; *flag; flag++)
            if (strncmp(*flag, "-std=", 5) == 0 && strstr(*flag, "++")) *first = TXS_CXX;
    }
}

/* The first lines of the message that a failed reading left. */
static const char *quote(txs_header *header, txs_language language) {
    const char *words = txs_error_message();
    size_t length = txs_min(strlen(words), QUOTED_BYTES);
    const char *line_end = memrchr(words, '\n', length);
    if (line_end) length = (size_t)(line_end - words);
    return txs_arena_format(&header->arena, "\nAs %s:\n%.*s", txs_language_name(language),
                            (int)length, words);
}

static txs_status read_first(txs_header *header) {
    const txs_request *request = &header->request;
    txs_language first = TXS_C, last = TXS_C;
    choose_languages(request, &first, &last);

    const char *broken = "", *lacking = NULL;
    for (txs_language language = first; language <= last; language++) {
        txs_finding progress = TXS_FOUND_NOTHING;
        const txs_status status = txs_reading_probe(header, &header->readings[language], &progress);
        if (status == TXS_OK) header->first = &header->readings[language];
        if (status != TXS_ERROR_ARGUMENT || progress == TXS_FOUND_TYPE) return status;
        if (header->compiler.absent && language == first) return status;

        if (progress == TXS_FOUND_HEADER)
            lacking = lacking ? lacking : quote(header, language);
        else if (language == first || (language == TXS_CXX && !header->compiler.absent))
            broken = txs_arena_format(&header->arena, "%s%s", broken, quote(header, language));
        if (lacking && language == TXS_CXX) break;
    }
    if (lacking)
        return TXS_REFUSE("type %s is unknown or incomplete in %s.%s", request->type,
                          request->header, lacking);
    if (*header->probe_include == '<' && header->probe_include[1] != '/') {
        const char *test =
            txs_arena_format(&header->arena, "#if !__has_include(%s)\n#error txs_absent\n#endif\n",
                             header->probe_include);
        const txs_status status = txs_compiler_run(&header->compiler, first, test, NULL);
        if (status != TXS_OK && status != TXS_ERROR_ARGUMENT) return status;
        if (status != TXS_OK && strstr(header->compiler.words, "txs_absent"))
            return TXS_REFUSE("header %s: no such file, here or on the include path",
                              request->header);
    }
    return TXS_REFUSE("%s does not compile.%s", request->header, broken);
}

/* ---- The other readings ---- */

static int compare_paths(const void *a, const void *b) {
    return strcmp((*(const txs_node *const *)a)->path, (*(const txs_node *const *)b)->path);
}

/* Finds each named member of the first reading in the other, as twins[its index] or NULL. */
static const txs_node **pair_members(txs_header *header, const txs_layout *other) {
    typedef const txs_node *entry;
    const txs_layout *first = &header->first->layout;
    entry *sorted = txs_arena_array(&header->arena, other->count, sizeof(entry));
    entry *twins = txs_arena_array(&header->arena, first->count, sizeof(entry));
    if (!sorted || !twins) return NULL;
    size_t count = 0;
    for (entry node = other->nodes; (node = txs_node_next(node));)
        if (node->member->name) sorted[count++] = node;
    qsort(sorted, count, sizeof(entry), compare_paths);
    for (entry node = first->nodes; (node = txs_node_next(node));) {
        const entry *found = bsearch(&node, sorted, count, sizeof(entry), compare_paths);
        if (found && node->member->name) twins[node - first->nodes] = *found;
    }
    return twins;
}

static const char *find_difference(txs_header *header, const txs_reading *other,
                                   const txs_node **twins) {
    const txs_layout *first = &header->first->layout;
    for (const txs_node *node = first->nodes; (node = txs_node_next(node));) {
        const txs_node *twin = twins[node - first->nodes];
        if (twin && (twin->offset != node->offset || txs_node_size(twin) != txs_node_size(node)))
            return txs_node_title(node, &header->arena);
    }
    if (other->layout.schema.size != first->schema.size) return "the size";
    if (other->layout.schema.align != first->schema.align) return "the alignment";
    return memcmp(other->mask, header->first->mask, first->schema.size) ? "the padding" : NULL;
}

/* A codec may be compiled in any language that accepts the header. */
static txs_status read_other(txs_header *header, txs_reading *other, bool *everywhere) {
    txs_finding progress = TXS_FOUND_NOTHING;
    const txs_status status = txs_reading_probe(header, other, &progress);
    if (status != TXS_OK) return status == TXS_ERROR_ARGUMENT ? TXS_OK : status;
    TXS_TRY(txs_reading_check_names(header, other));

    const txs_node **twins = pair_members(header, &other->layout);
    if (!twins) return TXS_NO_MEMORY("a schema");
    other->difference = find_difference(header, other, twins);
    const txs_node *nodes = header->first->layout.nodes;
    for (const txs_node *node = nodes; !other->difference && (node = txs_node_next(node));) {
        const txs_node *twin = twins[node - nodes];
        if (node->member->name) everywhere[node - nodes] &= twin && twin->reachable;
        everywhere[node - nodes] &= everywhere[node->parent - nodes];
    }
    return TXS_OK;
}

static txs_status read_for_codec(txs_header *header) {
    const txs_layout *layout = &header->first->layout;
    TXS_TRY(txs_reading_check_names(header, header->first));
    if (header->first->language == TXS_C) TXS_TRY(txs_macros_find_bool(header));
    header->nameable = txs_arena_array(&header->arena, layout->count, sizeof *header->nameable);
    if (!header->nameable) return TXS_NO_MEMORY("a schema");
    for (size_t i = 0; i < layout->count; i++) header->nameable[i] = layout->nodes[i].reachable;

    for (txs_language language = TXS_C; language <= TXS_CUDA; language++) {
        txs_reading *other = &header->readings[language];
        /* nvcc takes a second to start, and otherwise sees what the C++ compiler does. */
        if (other != header->first && (language != TXS_CUDA || header->mentions_cuda))
            TXS_TRY(read_other(header, other, header->nameable));
    }
    const txs_status twice = txs_reading_compile(
        header, header->first,
        txs_arena_format(&header->arena, "#include %s\n", header->probe_include));
    header->unguarded = twice == TXS_ERROR_ARGUMENT;
    return header->unguarded ? TXS_OK : twice;
}

/* ---- Headers ---- */

static txs_status read_all(txs_header *header) {
    const char *type = header->request.type;
    if (!type[strspn(type, " ")] || strpbrk(type, ";{}#\"\\\n\r/?"))
        return TXS_REFUSE("\"%s\" is not the name of a type", type);
    TXS_TRY(txs_sources_locate(header));
    TXS_TRY(read_first(header));
    TXS_TRY(txs_reading_check_copyable(header, header->first));
    return header->request.codec ? read_for_codec(header) : TXS_OK;
}

txs_status txs_header_read(const txs_request *request, txs_header **header) {
    txs_header *made = *header = calloc(1, sizeof *made);
    if (!made) return TXS_NO_MEMORY("a header");
    made->request = *request;
    for (txs_language language = TXS_C; language <= TXS_CUDA; language++)
        made->readings[language].language = language;

    txs_status status = txs_compiler_open(&made->compiler, &made->arena, request->flags);
    if (status == TXS_OK) status = read_all(made);
    txs_compiler_close(&made->compiler);
    if (made->compiler.overdue)
        status = TXS_REFUSE("cannot read %s: %s", request->header, txs_error_message());
    return made->arena.exhausted ? TXS_NO_MEMORY("a header") : status;
}

void txs_header_free(txs_header *header) {
    if (!header) return;
    txs_names_free(&header->sources);
    txs_names_free(&header->macros);
    txs_arena_free(&header->arena);
    free(header);
}

const txs_schema *txs_header_schema(const txs_header *header) {
    return &header->first->layout.schema;
}

const char *txs_header_spell(const txs_header *header, const txs_member *member) {
    const txs_layout *layout = &header->first->layout;
    const ptrdiff_t index = member - layout->members;
    return header->nameable[index] ? layout->nodes[index].path : NULL;
}
