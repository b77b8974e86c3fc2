/* The user's macros, and the user's own `bool`, which must not rewrite a codec's words. */
#include "codecs/numbers.h"
#include "codecs/reading.h"

#include <ctype.h>
#include <string.h>

/* To hide a macro that turns out not to be defined does no harm, so the text need not be parsed.
 * Those of stdbool.h are the exception. */
void txs_macros_collect(txs_header *header, const char *text) {
    header->mentions_bool |= strstr(text, "bool") != NULL;
    while ((text = strchr(text, '#'))) {
        char name[32], after = '\0';
        text += 1 + strspn(text + 1, " \t");
        if (strncmp(text, "define", 6) != 0) continue;
        const char *line =
            txs_arena_format(&header->arena, "%.*s\n", (int)strcspn(text, "\n"), text);
        if (sscanf(line, "define%*[ \t]%31[a-z0-9_]%c", name, &after) == 2 &&
            isspace((unsigned char)after) && islower((unsigned char)*name) &&
            strcmp(name, "bool") != 0 && strcmp(name, "true") != 0 && strcmp(name, "false") != 0)
            txs_names_add(&header->arena, &header->macros,
                          txs_arena_format(&header->arena, "%s", name));
    }
}

txs_status txs_macros_find_bool(txs_header *header) {
    for (const txs_names *source = header->sources.first; source; source = source->next)
        if (strcmp(basename(source->name), "stdbool.h") == 0) return TXS_OK;
    if (!header->mentions_bool) return TXS_OK;
    const txs_status status = txs_reading_compile(header, header->first, "bool txs_truth;\n");
    header->owns_bool = status == TXS_OK;
    return status == TXS_ERROR_ARGUMENT ? TXS_OK : status;
}

static const char *const standard_bool[][2] = {{"bool", "_Bool"}, {"true", "1"}, {"false", "0"}};

void txs_header_hide_macros(const txs_header *header, FILE *out) {
    for (size_t i = 0; header->owns_bool && i < TXS_LENGTH(standard_bool); i++) {
        const char *name = standard_bool[i][0];
        fprintf(out, "#pragma push_macro(\"%s\")\n#undef %s\n", name, name);
        fprintf(out, "#ifndef __cplusplus\n#define %s %s\n#endif\n", name, standard_bool[i][1]);
    }
    for (const txs_names *macro = header->macros.first; macro; macro = macro->next)
        fprintf(out, "#pragma push_macro(\"%s\")\n#undef %s\n", macro->name, macro->name);
}

void txs_header_restore_macros(const txs_header *header, FILE *out) {
    for (size_t i = 0; header->owns_bool && i < TXS_LENGTH(standard_bool); i++)
        fprintf(out, "#pragma pop_macro(\"%s\")\n", standard_bool[i][0]);
    for (const txs_names *macro = header->macros.first; macro; macro = macro->next)
        fprintf(out, "#pragma pop_macro(\"%s\")\n", macro->name);
}
