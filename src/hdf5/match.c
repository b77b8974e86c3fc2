#include "src/hdf5/match.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 8 };

typedef struct leaf {
    txs_scalar scalar;
    size_t outer; /* the index of its field, or of the outermost union that holds it */
} leaf;

typedef struct matcher {
    txs_match *match;
    const txs_load_options *options;
    size_t *shifts; /* for each field that is a union: how far its members have moved, plus 1 */
    size_t problems;
    bool changed;
} matcher;

/* Nameless members share a path, and match in their order. */
static int compare_leaves(const void *left, const void *right) {
    const txs_field *a = ((const leaf *)left)->scalar.field,
                    *b = ((const leaf *)right)->scalar.field;
    const int order = strverscmp(a->path, b->path);
    return order ? order : (a > b) - (a < b);
}

/* Lists the stored scalars by path. */
static size_t list_leaves(const txs_record *record, leaf *leaves) {
    const txs_fields *fields = &record->plan.fields;
    size_t count = 0;
    for (size_t i = 0, outer = 0; i < fields->count; i++) {
        const txs_field *f = &fields->items[i];
        if (!f->in_union) outer = i;
        if (!txs_record_stores(record, f)) continue;
        const size_t offset = record->packed[f->offset], end = record->packed[txs_field_end(f)];
        leaves[count++] = (leaf){{f, record->plan.encoded[f->offset], offset, end - offset}, outer};
    }
    qsort(leaves, count, sizeof *leaves, compare_leaves);
    return count;
}

/* A list may name members that neither record has, so that one call can load files of any age. */
static bool is_listed(const char *list, const char *path) {
    while (list && *(list += strspn(list, ", "))) {
        const size_t length = strcspn(list, ", ");
        if (length == 1 && *list == '*') return true;
        if (txs_path_is_within(path, list, length)) return true;
        list += length;
    }
    return false;
}

/* Gathers the problems in the error message. */
static void object(matcher *m, const char *allowed, const leaf *l, const char *problem) {
    const char *path = l->scalar.field->path;
    m->changed = true;
    if (is_listed(allowed, path) || ++m->problems > MOST_NAMED) return;
    const bool first = m->problems == 1;
    txs_error_format("%s%smember %s %s", first ? "" : txs_error_message(), first ? "" : "; ",
                     *path ? path : "(the record)", problem);
}

/* A union's members overlap, so those that are loaded must keep their bits and move together. */
static bool keeps_union(const matcher *m, const leaf *from, const leaf *to) {
    const txs_field *a = from->scalar.field, *b = to->scalar.field;
    const size_t shift =
        8 * (TXS_MAX_RECORD_SIZE + b->offset - a->offset) + b->bit_offset + 8 - a->bit_offset;
    if (!m->shifts[to->outer]) m->shifts[to->outer] = shift;
    return m->shifts[to->outer] == shift && txs_scalar_same_bits(&from->scalar, &to->scalar);
}

static void pair(matcher *m, const leaf *from, const leaf *to) {
    const txs_scalar *a = &from->scalar, *b = &to->scalar;
    const txs_change change = txs_scalar_change(a, b);
    if (change == TXS_UNRELATED || (b->field->in_union && !keeps_union(m, from, to))) {
        object(m, NULL, to, "has changed in a way that has no conversion: rename it");
        return;
    }
    if (change == TXS_NARROWED)
        object(m, m->options->narrowed, to, "is narrowed: it cannot hold every saved value");
    txs_step step = {*a, *b, TXS_CONVERT};
    if (txs_scalar_same_bits(a, b))
        step.action = a->field->bit_count ? TXS_COPY_BITS : TXS_COPY_BYTES;
    m->changed |= step.action == TXS_CONVERT || a->offset != b->offset ||
                  a->field->bit_offset != b->field->bit_offset;
    m->match->steps[m->match->count++] = step;
}

static int compare_steps(const void *a, const void *b) {
    return txs_compare(((const txs_step *)a)->to.offset, ((const txs_step *)b)->to.offset);
}

static void join_copies(txs_match *match) {
    qsort(match->steps, match->count, sizeof *match->steps, compare_steps);
    const size_t count = match->count;
    match->count = txs_min(count, 1);
    for (size_t i = 1; i < count; i++) {
        const txs_step next = match->steps[i];
        txs_step *last = &match->steps[match->count - 1];
        const size_t at = next.to.offset - last->to.offset;
        if (last->action == TXS_COPY_BYTES && next.action == TXS_COPY_BYTES &&
            at <= last->to.size && next.from.offset == last->from.offset + at)
            last->to.size = txs_max(last->to.size, at + next.to.size);
        else
            match->steps[match->count++] = next;
    }
}

static txs_status pair_all(matcher *m, leaf *from, leaf *to) {
    txs_match *match = m->match;
    const leaf *from_end = from + list_leaves(match->from, from);
    const leaf *to_end = to + list_leaves(match->to, to);
    while (from < from_end || to < to_end) {
        const int order = from == from_end ? 1
                          : to == to_end
                              ? -1
                              : strverscmp(from->scalar.field->path, to->scalar.field->path);
        if (order < 0)
            object(m, m->options->dropped, from++, "would be dropped");
        else if (order > 0)
            object(m, m->options->missing, to++, "is missing from the file");
        else
            pair(m, from++, to++);
    }
    if (m->problems > MOST_NAMED)
        txs_error_format("%s; and %zu more", txs_error_message(), m->problems - MOST_NAMED);
    if (m->problems)
        return TXS_REFUSE("%s. txs_load_options can allow members that are missing, dropped or "
                          "narrowed",
                          txs_error_message());
    match->identical = !m->changed;
    join_copies(match);
    return TXS_OK;
}

txs_status txs_match_create(const txs_record *from, const txs_record *to,
                            const txs_load_options *options, txs_match *match) {
    const size_t saved = from->plan.fields.count, wanted = to->plan.fields.count;
    *match = (txs_match){.from = from, .to = to, .steps = calloc(wanted, sizeof(txs_step))};
    matcher m = {.match = match, .options = options, .shifts = calloc(wanted, sizeof(size_t))};
    leaf *leaves = calloc(saved + wanted, sizeof *leaves);
    const txs_status status = match->steps && m.shifts && leaves
                                  ? pair_all(&m, leaves, leaves + saved)
                                  : TXS_NO_MEMORY("a schema");
    free(m.shifts);
    free(leaves);
    return status;
}

txs_overflow txs_match_convert(const txs_match *match, const unsigned char *in, unsigned char *out,
                               size_t count) {
    const size_t in_size = match->from->plan.packed_size, out_size = match->to->plan.packed_size;
    txs_overflow first = {0};
    memset(out, 0, count * out_size);
    for (size_t i = 0; i < count; i++, in += in_size, out += out_size)
        for (const txs_step *s = match->steps; s < match->steps + match->count; s++) {
            long double value = 0;
            if (s->action == TXS_COPY_BYTES)
                memcpy(out + s->to.offset, in + s->from.offset, s->to.size);
            else if (s->action == TXS_COPY_BITS)
                txs_scalar_copy_bits(&s->from, in, &s->to, out);
            else if (!txs_scalar_convert(&s->from, in, &s->to, out, &value) && !first.member)
                first = (txs_overflow){s->to.field->path, i, value};
        }
    return first;
}
