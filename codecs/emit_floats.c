#include "codecs/emit_floats.h"

static const char *const formats[] = {
    TXS_NAMED(TXS_F64),    TXS_NAMED(TXS_F32),     TXS_NAMED(TXS_F16),    TXS_NAMED(TXS_BF16),
    TXS_NAMED(TXS_UNORM8), TXS_NAMED(TXS_UNORM16), TXS_NAMED(TXS_UNORM32)};

/* ---- Finding them ---- */

static bool is_floating(const txs_field *field) {
    txs_format format = TXS_F64;
    return txs_field_format(field, &format);
}

static const txs_encoding *encoding_of(const txs_plan *plan, const txs_field *field) {
    return is_floating(field) ? plan->encoded[field->offset] : NULL;
}

static bool is_uniform(const txs_fields *fields, const txs_field *whole) {
    const txs_field *first = NULL;
    for (const txs_field *field = whole; field < fields->items + whole->end; field++) {
        if (!field->scalar) continue;
        if (!first) first = field;
        if (!is_floating(field) || field->kind != first->kind || field->size != first->size ||
            (field->offset - first->offset) % field->size)
            return false;
    }
    return true;
}

size_t txs_next_float(const txs_plan *plan, size_t i, size_t end) {
    while (i < end && !is_floating(&plan->fields.items[i])) {
        const txs_field *field = &plan->fields.items[i];
        i = field->kind == TXS_UNION && !is_uniform(&plan->fields, field) ? field->end : i + 1;
    }
    return i;
}

static size_t next_encoded(const txs_plan *plan, size_t i, size_t end) {
    while (i < end && !encoding_of(plan, &plan->fields.items[i])) i++;
    return i;
}

/* Whether the same statements serve two fields. */
static bool are_alike(const txs_plan *plan, size_t i, size_t j) {
    const txs_field *a = &plan->fields.items[i], *b = &plan->fields.items[j];
    if (a->end - i != b->end - j) return false;
    for (size_t n = 0; n < a->end - i; n++)
        if (a[n].kind != b[n].kind || a[n].size != b[n].size || a[n].end - i != b[n].end - j ||
            a[n].offset - a->offset != b[n].offset - b->offset ||
            encoding_of(plan, &a[n]) != encoding_of(plan, &b[n]))
            return false;
    return true;
}

/* ---- Visiting them ---- */

typedef struct visitor {
    const txs_emitter *e;
    size_t (*next)(const txs_plan *plan, size_t i, size_t end);
    const char *call; /* up to the scalar's offset, after which `finish` writes the rest */
    void (*finish)(const txs_emitter *e, const txs_field *scalar);
    size_t origin;
    int indent, loops;
} visitor;

static void visit_fields(visitor v, size_t first, size_t end);

static void visit_field(visitor v, size_t i) {
    const txs_field *field = &v.e->plan.fields.items[i];
    if (!field->scalar) {
        visit_fields(v, i + 1, field->end);
        return;
    }
    txs_put(v.e, "%*s%s%zu", v.indent, "", v.call, field->offset - v.origin);
    for (int loop = 0; loop < v.loops; loop++) txs_put(v.e, " + at%d", loop);
    v.finish(v.e, field);
}

/* A value too large for registers has nothing to gain from unrolling. */
static void visit_run(visitor v, size_t i, size_t count, size_t stride) {
    const bool unrolled = count * stride <= (size_t)TXS_MAX_UNROLLED * TXS_MAX_TEXEL;
    txs_put(v.e, "%*s%s for (size_t at%d = 0; at%d < %zu; at%d += %zu) {\n", v.indent, "",
            unrolled ? "TXS_UNROLL" : "TXS_KEEP_LOOP", v.loops, v.loops, count * stride, v.loops,
            stride);
    visitor in = v;
    in.indent += TXS_INDENT;
    in.loops++;
    visit_field(in, i);
    txs_put(v.e, "%*s}\n", v.indent, "");
}

/* Neighbours that are alike and evenly spaced take one loop. */
static void visit_fields(visitor v, size_t first, size_t end) {
    const txs_plan *plan = &v.e->plan;
    const txs_field *fields = plan->fields.items;
    for (size_t i = first, next = 0; i < end; i = next) {
        next = fields[i].end;
        if (v.next(plan, i, next) == next) continue;
        const size_t offset = fields[i].offset;
        const size_t stride =
            next < end && fields[next].offset > offset ? fields[next].offset - offset : 0;
        size_t count = 1;
        for (; stride && next < end && fields[next].offset == offset + count * stride &&
               are_alike(plan, i, next);
             next = fields[next].end)
            count++;
        if (count > 1)
            visit_run(v, i, count, stride);
        else
            visit_field(v, i);
    }
}

/* ---- Codes ---- */

static void finish_code(const txs_emitter *e, const txs_field *scalar) {
    const txs_encoding *encoding = encoding_of(&e->plan, scalar);
    txs_put(e, ", txs_encoding_make(%s, %s, %s", formats[encoding->value], formats[encoding->code],
            encoding->saturate ? "true" : "false");
    txs_put_number(e, encoding->low);
    txs_put_number(e, encoding->high);
    txs_put(e, "));\n");
}

static bool is_coded(const txs_emitter *e, size_t element) {
    const txs_value_fields value = txs_emitter_fields(e, element);
    return next_encoded(&e->plan, value.first, value.end) < value.end;
}

/* Elements may have encodings of their own, or none. */
bool txs_coder_emit(const txs_emitter *e) {
    const size_t elements = txs_emitter_elements(e);
    const bool by_element = txs_emitter_rank(e) > 0;
    size_t k = 0;
    while (k < elements && !is_coded(e, k)) k++;
    if (k == elements) return false;

    txs_put(e, "\nTXS_INLINE void txs_code_for_@_value$(txs_coder coder, void *value%s) {\n",
            by_element ? ", int64_t k" : "");
    for (size_t end = k + 1; k < elements; k = end++) {
        const txs_value_fields value = txs_emitter_fields(e, k);
        while (end < elements && are_alike(&e->plan, value.first, txs_emitter_fields(e, end).first))
            end++;
        if (!is_coded(e, k)) continue;
        if (by_element) txs_put(e, "    if (k >= %zu && k < %zu) {\n", k, end);
        visit_fields((visitor){e, next_encoded, "txs_coder_apply(coder, value, ", finish_code,
                               value.origin, by_element ? 2 * TXS_INDENT : TXS_INDENT, 0},
                     value.first, value.end);
        if (by_element) txs_put(e, "    }\n");
    }
    txs_put(e, "}\n");
    return true;
}

void txs_decoding_emit(const txs_emitter *e) {
    txs_put(e, "    txs_code_for_@_value$(txs_decoder(), value%s);\n",
            txs_emitter_rank(e) ? ", k" : "");
}

void txs_encoding_emit(const txs_emitter *e) {
    const size_t rank = txs_emitter_rank(e), origin = txs_emitter_fields(e, 0).origin;
    txs_put(e,
            "    TXS_CODED_COPY(@_value$, value);\n"
            "    txs_code_for_@_value$(txs_encoder(source->view.fault, cell.index, %zu",
            origin);
    for (size_t i = 0; i < rank; i++) {
        if (e->accessor->subscripts[i].length == 1) continue;
        txs_put(e, " + %zu * (size_t)",
                txs_emitter_fields(e, txs_emitter_stride(e, i)).origin - origin);
        txs_put_subscript(e, i);
    }
    txs_put(e, "), coded.bytes%s);\n    value = coded.bytes;\n", rank ? ", k" : "");
}

/* ---- Lanes ---- */

static void finish_lane(const txs_emitter *e, const txs_field *scalar) {
    txs_format format = TXS_F64;
    (void)txs_field_format(scalar, &format);
    txs_put(e, ", %s);\n", formats[format]);
}

/* A record needs one floating scalar, and a member must have no others. */
bool txs_lanes_emit(const txs_emitter *e) {
    const txs_plan *plan = &e->plan;
    const txs_value_fields value = txs_emitter_fields(e, 0);
    size_t scalars = 0, lanes = 0, doubles = 0;
    for (size_t i = value.first; i < value.end; i++) scalars += plan->fields.items[i].scalar;
    for (size_t i = value.first; (i = txs_next_float(plan, i, value.end)) < value.end; i++) {
        lanes++;
        doubles += plan->fields.items[i].size == sizeof(double);
    }
    if (!lanes || (e->accessor && lanes < scalars)) return false;

    txs_put(e, "\nTXS_INLINE void txs_spread_for_@_value$(txs_lanes next, bool collect, "
               "void *value) {\n");
    txs_put_layout_check(e);
    visit_fields((visitor){e, txs_next_float, "txs_lanes_move(&next, collect, value, ", finish_lane,
                           value.origin, TXS_INDENT, 0},
                 value.first, value.end);
    txs_put(e, "}\nTXS_DEFINE_MIX(@_mix$, @_value$, %zu, %zu)\n", lanes - doubles, doubles);
    return true;
}
