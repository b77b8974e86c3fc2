#include "codecs/emit_text.h"

#include <stdarg.h>
#include <string.h>

enum { MAX_FORMAT = 4096 };

void txs_put(const txs_emitter *e, const char *format, ...) {
    char text[MAX_FORMAT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (const char *c = text; *c; c++) {
        if (*c == '@')
            fputs(e->name, e->out);
        else if (*c != '$')
            fputc(*c, e->out);
        else if (e->accessor)
            fprintf(e->out, "_%s", e->accessor->name);
    }
}

size_t txs_emitter_rank(const txs_emitter *e) { return e->accessor ? e->accessor->rank : 0; }

size_t txs_emitter_elements(const txs_emitter *e) {
    return e->accessor ? txs_accessor_elements(e->accessor) : 1;
}

txs_value_fields txs_emitter_fields(const txs_emitter *e, size_t element) {
    if (!e->accessor) return (txs_value_fields){0, e->plan.fields.count, 0};
    const size_t first = txs_accessor_field(e->accessor, element);
    const txs_field *field = &e->plan.fields.items[first];
    return (txs_value_fields){first, field->end, field->offset};
}

size_t txs_emitter_stride(const txs_emitter *e, size_t subscript) {
    size_t stride = 1;
    while (++subscript < txs_emitter_rank(e)) stride *= e->accessor->subscripts[subscript].length;
    return stride;
}

void txs_put_subscript(const txs_emitter *e, size_t subscript) {
    txs_put(e, "k");
    if (txs_emitter_rank(e) > 1) txs_put(e, "%zu", subscript);
}

void txs_put_subscripts(const txs_emitter *e, const char *type) {
    for (size_t i = 0; i < txs_emitter_rank(e); i++) {
        txs_put(e, ", %s", type);
        txs_put_subscript(e, i);
    }
}

void txs_put_subscript_checks(const txs_emitter *e) {
    const size_t rank = txs_emitter_rank(e);
    for (size_t i = 0; i < rank; i++) {
        txs_put(e, "    if (!txs_view_has_element(&source->view, ");
        txs_put_subscript(e, i);
        txs_put(e, ", %zu)) return;\n", e->accessor->subscripts[i].length);
    }
    if (rank < 2) return;
    txs_put(e, "    const int64_t k = ");
    for (size_t i = 0; i + 1 < rank; i++) txs_put(e, "%zu * k%zu + ", txs_emitter_stride(e, i), i);
    txs_put(e, "k%zu;\n", rank - 1);
}

void txs_put_layout_check(const txs_emitter *e) {
    txs_header_emit_check(e->header, e->accessor ? e->accessor->member : NULL, e->name, e->out);
}

void txs_put_definition(const txs_emitter *e, const char *macro, const char *verb,
                        const char *helper) {
    txs_put(e, "TXS_DEFINE_%s(@, @_%s$, @_value$, ", macro, verb);
    if (helper) txs_put(e, "@_%s$, ", helper);
    txs_put(e, "(");
    txs_put_subscripts(e, "int64_t ");
    txs_put(e, "), (");
    txs_put_subscripts(e, "");
    txs_put(e, "))\n");
}

void txs_put_dispatch(const txs_emitter *e, const char *macro, const char *verb) {
    txs_put(e, "#define @_%s$(view_, ...) TXS_%s(@, @_%s$, view_, __VA_ARGS__)\n", verb, macro,
            verb);
}

void txs_put_number(const txs_emitter *e, double number) {
    char text[32];
    (void)snprintf(text, sizeof text, "%.17g", number);
    txs_put(e, ", %s%s", text, strpbrk(text, ".e") ? "" : ".0");
}
