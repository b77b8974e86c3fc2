#include "codecs/emit_moves.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <stdlib.h>
#include <string.h>

/* ---- Finding the bytes ---- */

txs_status txs_imprint_create(const txs_plan *plan, txs_imprint *imprint) {
    *imprint = (txs_imprint){.plan = plan,
                             .taken = calloc(plan->stored_size, sizeof(bool)),
                             .bits = malloc(plan->size),
                             .bytes = calloc(plan->size, sizeof(txs_member_byte)),
                             .first = calloc(plan->fields.count + 1, sizeof(size_t))};
    if (!imprint->taken || !imprint->bits || !imprint->bytes || !imprint->first)
        return TXS_NO_MEMORY("a codec");
    for (size_t byte = 0; byte < plan->size; byte++)
        if (plan->mask[byte]) imprint->taken[plan->place[byte]] = true;
    return TXS_OK;
}

void txs_imprint_free(txs_imprint *imprint) {
    free(imprint->taken);
    free(imprint->bits);
    free(imprint->bytes);
    free(imprint->first);
    *imprint = (txs_imprint){0};
}

static int by_place(const void *left, const void *right) {
    const txs_member_byte *a = left, *b = right;
    return txs_compare(a->place, b->place);
}

static size_t find_field(txs_imprint *imprint, size_t index, txs_member_byte *bytes) {
    const txs_plan *plan = imprint->plan;
    const txs_field *field = &plan->fields.items[index];
    memset(imprint->bits + field->offset, 0, field->size);
    for (const txs_field *inner = field; inner < plan->fields.items + field->end; inner++) {
        if (!inner->scalar) continue;
        for (size_t byte = inner->offset; byte < inner->offset + inner->size; byte++)
            imprint->bits[byte] |= txs_field_bits(inner, byte);
    }
    size_t count = 0;
    for (size_t byte = field->offset; byte < field->offset + field->size; byte++) {
        const unsigned char bits = imprint->bits[byte] & plan->mask[byte];
        if (!bits) continue;
        bytes[count++] = (txs_member_byte){plan->place[byte], byte - field->offset, bits};
        imprint->shares_bytes |= bits != plan->mask[byte];
    }
    qsort(bytes, count, sizeof *bytes, by_place);
    return count;
}

bool txs_imprint_find(txs_imprint *imprint, const txs_accessor *accessor) {
    size_t *first = imprint->first;
    imprint->rank = accessor->rank;
    imprint->elements = txs_accessor_elements(accessor);
    imprint->shares_bytes = false;
    for (size_t k = 0; k < imprint->elements; k++)
        first[k + 1] = first[k] + find_field(imprint, txs_accessor_field(accessor, k),
                                             imprint->bytes + first[k]);
    return first[imprint->elements] > 0;
}

/* ---- One element ---- */

typedef struct writer {
    const txs_imprint *imprint;
    bool store;
    const char *name, *value;
    const char *shift; /* what is added to each place */
    int indent;
    FILE *out;
} writer;

/* An aligned piece of a texel, and the member's bytes in it. */
typedef struct span {
    size_t place, size;
    const txs_member_byte *bytes, *end;
} span;

static FILE *line(const writer *w) {
    fprintf(w->out, "%*s", w->indent, "");
    return w->out;
}

void txs_move_emit(txs_move_text move, FILE *out) {
    const char *what = move.unit > 1 ? "words" : "bytes";
    fprintf(out, "txs_move_%s(%s, %zu, %s, %zu, ", move.bits == 0xFF ? what : "bits", move.to,
            move.to_offset, move.from, move.from_offset);
    if (move.bits != 0xFF)
        fprintf(out, "0x%02X);\n", move.bits);
    else if (move.unit > 1)
        fprintf(out, "%zu, %zu);\n", move.size, move.unit);
    else
        fprintf(out, "%zu);\n", move.size);
}

void txs_loop_emit(bool store, const char *name, const char *value, size_t offset, size_t place,
                   size_t count, int indent, FILE *out) {
    fprintf(out, "%*sTXS_KEEP_LOOP\n", indent, "");
    fprintf(out, "%*sfor (unsigned at = 0; at < %zu; at += %d)\n", indent, "",
            count * TXS_MAX_TEXEL, TXS_MAX_TEXEL);
    fprintf(out, "%*stxs_slot_%s(%s, %zu + at, %s_slot(source, %zu + at), cell, %d);\n",
            indent + TXS_INDENT, "", store ? "store" : "load", value, offset, name, place,
            TXS_MAX_TEXEL);
}

/* How many bytes, from the first, one move can take. */
static size_t run_length(const txs_member_byte *run, const txs_member_byte *end) {
    size_t n = 1;
    while (run + n < end && (run->bits & run[n].bits) == 0xFF && run[n].place == run->place + n &&
           run[n].offset == run->offset + n)
        n++;
    return n;
}

static void emit_access(const writer *w, const char *variable, size_t offset, span s) {
    fprintf(line(w), "txs_slot_%s(%s, %zu, %s_slot(source, %s%zu), cell, %zu);\n",
            w->store ? "store" : "load", variable, offset, w->name, w->shift, s.place, s.size);
}

static void emit_staged_access(const writer *w, span s) {
    writer in = *w;
    in.indent += TXS_INDENT;
    fputs("{\n", line(w));
    fprintf(line(&in), "uint32_t texel[%zu] = {0};\n", txs_divide_up(s.size, sizeof(uint32_t)));
    if (!w->store) emit_access(&in, "texel", 0, s);
    for (const txs_member_byte *run = s.bytes; run < s.end;) {
        const size_t size = run_length(run, s.end), offset = run->place - s.place;
        const txs_move_text in_texel = {"texel", w->value, offset, run->offset, size, 1, run->bits};
        const txs_move_text in_value = {w->value, "texel", run->offset, offset, size, 1, run->bits};
        txs_move_emit(w->store ? in_texel : in_value, line(&in));
        run += size;
    }
    if (w->store) emit_access(&in, "texel", 0, s);
    fputs("}\n", line(w));
}

/* A store may also cover slack, which always holds zero. An element's may not, since the same
 * statement can serve other elements. */
static bool may_overwrite(const txs_imprint *imprint, span s) {
    size_t free_bytes = (size_t)(s.end - s.bytes);
    for (size_t place = s.place; !imprint->rank && place < s.place + s.size; place++)
        free_bytes += !imprint->taken[place];
    return free_bytes == s.size;
}

/* A load is the least span that covers the bytes. Stores are the fewest that touch no others. */
static void emit_span(const writer *w, span s) {
    if (s.bytes == s.end) return;
    const size_t half = s.size / 2;
    const txs_member_byte *middle = s.bytes;
    while (middle < s.end && middle->place < s.place + half) middle++;

    const bool lopsided = half && (middle == s.bytes || middle == s.end);
    if (lopsided || (w->store && !may_overwrite(w->imprint, s))) {
        emit_span(w, (span){s.place, half, s.bytes, middle});
        emit_span(w, (span){s.place + half, half, middle, s.end});
    } else if (s.bytes->bits == 0xFF && run_length(s.bytes, s.end) == s.size) {
        emit_access(w, w->value, s.bytes->offset, s);
    } else {
        emit_staged_access(w, s);
    }
}

static const txs_plan_plane *plane_of(const txs_imprint *imprint, const txs_member_byte *byte) {
    return &imprint->plan->planes[txs_plan_plane_at(imprint->plan, byte->place)];
}

/* How many of the widest planes a run fills, from the start of one. */
static size_t whole_texels(const txs_imprint *imprint, const txs_member_byte *run,
                           const txs_member_byte *end) {
    size_t count = run_length(run, end) / TXS_MAX_TEXEL;
    while (count && plane_of(imprint, run + count * TXS_MAX_TEXEL - 1)->width < TXS_MAX_TEXEL)
        count--;
    return count;
}

static void emit_element(const writer *w, size_t k) {
    const txs_imprint *imprint = w->imprint;
    const txs_member_byte *byte = imprint->bytes + imprint->first[k];
    for (const txs_member_byte *end = imprint->bytes + imprint->first[k + 1]; byte < end;) {
        const txs_plan_plane *plane = plane_of(imprint, byte);
        const size_t whole =
            byte->place == plane->offset && !*w->shift ? whole_texels(imprint, byte, end) : 0;
        if (whole > TXS_MAX_UNROLLED) {
            txs_loop_emit(w->store, w->name, w->value, byte->offset, byte->place, whole, w->indent,
                          w->out);
            byte += whole * TXS_MAX_TEXEL;
            continue;
        }
        span texel = {plane->offset, (size_t)plane->width, byte, NULL};
        while (byte < end && byte->place < texel.place + texel.size) byte++;
        texel.end = byte;
        emit_span(w, texel);
    }
}

/* ---- Choosing among elements ---- */

/* Elements, each of which lies `shift` bytes beyond the one that is `period` before it. */
typedef struct pattern {
    size_t first, count, period, shift;
} pattern;

static size_t byte_count(const txs_imprint *imprint, size_t k) {
    return imprint->first[k + 1] - imprint->first[k];
}

static bool repeats(const txs_imprint *imprint, size_t k, pattern p) {
    const size_t count = byte_count(imprint, k);
    if (!count || count != byte_count(imprint, k - p.period)) return false;
    const txs_member_byte *now = imprint->bytes + imprint->first[k];
    const txs_member_byte *before = imprint->bytes + imprint->first[k - p.period];
    for (size_t i = 0; i < count; i++)
        if (now[i].place != before[i].place + p.shift || now[i].offset != before[i].offset ||
            now[i].bits != before[i].bits)
            return false;
    return plane_of(imprint, &now[count - 1])->width == TXS_MAX_TEXEL;
}

/* The long pattern that begins at an element, or one with a count of 0. */
static pattern find_pattern(const txs_imprint *imprint, size_t first) {
    const size_t left = imprint->elements - first;
    for (size_t period = 1; period <= TXS_MAX_UNROLLED && period < left; period++) {
        if (!byte_count(imprint, first) || !byte_count(imprint, first + period)) break;
        const size_t from = imprint->bytes[imprint->first[first]].place;
        const size_t to = imprint->bytes[imprint->first[first + period]].place;
        if (to < from || (to - from) % TXS_MAX_TEXEL) continue;
        pattern p = {first, period, period, to - from};
        while (p.count < left && repeats(imprint, first + p.count, p)) p.count++;
        if (p.count > TXS_MAX_UNROLLED && p.count >= 2 * period) return p;
    }
    return (pattern){0};
}

static void emit_case(const writer *w, size_t label, size_t k) {
    if (!byte_count(w->imprint, k)) return;
    writer in = *w;
    in.indent += TXS_INDENT;
    fprintf(line(w), "case %zu:\n", label);
    emit_element(&in, k);
    fputs("break;\n", line(&in));
}

static void emit_pattern(const writer *w, pattern p) {
    writer in = *w;
    in.indent += TXS_INDENT;
    in.shift = "shift + ";
    fprintf(line(w), "if (k >= %zu && k < %zu) {\n", p.first, p.first + p.count);
    fprintf(line(&in), "const unsigned n = (unsigned)k - %zu, shift = n / %zu * %zu;\n", p.first,
            p.period, p.shift);
    fprintf(line(&in), "switch (n %% %zu) {\n", p.period);
    for (size_t i = 0; i < p.period; i++) emit_case(&in, i, p.first + i);
    fputs("}\n", line(&in));
    fputs("}\n", line(w));
}

void txs_imprint_emit(const txs_imprint *imprint, bool store, const char *name, const char *value,
                      FILE *out) {
    const writer w = {imprint, store, name, value, "", TXS_INDENT, out};
    if (!imprint->rank) {
        emit_element(&w, 0);
        return;
    }
    bool in_switch = false;
    for (size_t k = 0; k < imprint->elements; k++) {
        const pattern p = find_pattern(imprint, k);
        if (in_switch == (p.count > 0)) fputs(in_switch ? "}\n" : "switch (k) {\n", line(&w));
        in_switch = !p.count;
        if (in_switch) {
            emit_case(&w, k, k);
        } else {
            emit_pattern(&w, p);
            k += p.count - 1;
        }
    }
    if (in_switch) fputs("}\n", line(&w));
}
