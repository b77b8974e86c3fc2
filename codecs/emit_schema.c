#include "codecs/emit_schema.h"

#include "codecs/emit_text.h"
#include "codecs/error.h"

#include <stdlib.h>

static const char *const accesses[] = {TXS_NAMED(TXS_SWEEP), TXS_NAMED(TXS_GATHER)};

const char *txs_kind_constant(txs_kind kind) {
    static const char *const kinds[] = {
        TXS_NAMED(TXS_BYTES),  TXS_NAMED(TXS_INT),    TXS_NAMED(TXS_UINT), TXS_NAMED(TXS_BOOL),
        TXS_NAMED(TXS_FLOAT),  TXS_NAMED(TXS_BFLOAT), TXS_NAMED(TXS_X87),  TXS_NAMED(TXS_POINTER),
        TXS_NAMED(TXS_STRUCT), TXS_NAMED(TXS_UNION)};
    return kinds[kind];
}

/* Writes a string literal or NULL, and then a comma. A question mark could begin a trigraph. */
static void emit_text(const char *text, FILE *out) {
    if (!text) {
        fputs("NULL, ", out);
        return;
    }
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        const bool plain = *c >= ' ' && *c <= '~' && *c != '"' && *c != '\\' && *c != '?';
        fprintf(out, plain ? "%c" : "\\%03o", *c);
    }
    fputs("\", ", out);
}

txs_status txs_schema_emit(const txs_schema *schema, const char *name, FILE *out) {
    txs_schema *flat = NULL;
    size_t count = 0;
    TXS_TRY(txs_schema_copy(schema, &flat, &count));
    const txs_member *table = flat->members;

    fprintf(out, "static const txs_member %s_members[%zu] = {\n", name, count);
    for (size_t i = 0, inner = schema->member_count; i < count; inner += table[i++].member_count) {
        const txs_member *member = &table[i];
        fputs("    {", out);
        emit_text(member->name, out);
        fprintf(out, "%s, %zu, %zu, %zu, %u, %u, ", txs_kind_constant(member->kind), member->offset,
                member->size, member->count, member->bit_offset, member->bit_count);
        if (member->member_count)
            fprintf(out, "&%s_members[%zu], %zu},\n", name, inner, member->member_count);
        else
            fputs("NULL, 0},\n", out);
    }
    free(flat);

    fprintf(out, "};\n\nstatic const txs_schema %s_schema __attribute__((unused)) = {\n    ", name);
    emit_text(schema->name, out);
    fprintf(out, "%zu, %zu, %s_members, %zu, ", schema->size, schema->align, name,
            schema->member_count);
    emit_text(schema->omit, out);
    emit_text(schema->groups, out);
    fprintf(out, "%s, ", accesses[schema->access]);
    emit_text(schema->encode, out);
    emit_text(schema->filter, out);
    fputs("};\n", out);
    return TXS_OK;
}
