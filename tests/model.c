#include "tests/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct search {
    const char *paths;
    unsigned char *mask;
    model_scalar *scalars; /* or NULL */
    int unions;            /* around the member being visited */
    model_span found;
    char path[TXS_MAX_PATH];
} search;

/* Adds a name or subscript to the first `*length` bytes of the path; true if it is then wanted. */
static bool extend(search *s, size_t *length, const char *name, model_span span, size_t element) {
    char *end = s->path + *length;
    const size_t room = sizeof s->path - *length;
    *length += (size_t)(name ? snprintf(end, room, "%s%s", *length ? "." : "", name)
                             : snprintf(end, room, "[%zu]", element));
    for (const char *at = s->paths; (at = strstr(at, s->path)) != NULL; at++) {
        if ((at == s->paths || at[-1] == ',') && (at[*length] == ',' || !at[*length])) {
            s->found = span;
            return true;
        }
    }
    return false;
}

static const number_format *format_of(const txs_member *scalar) {
    if (scalar->kind == TXS_BFLOAT) return &number_formats[AS_BF16];
    for (int as = AS_F64; as <= AS_F16 && scalar->kind == TXS_FLOAT; as++)
        if (number_formats[as].size == scalar->size) return &number_formats[as];
    return NULL;
}

static void mark(const search *s, size_t offset, const txs_member *scalar) {
    unsigned char *mask = s->mask + offset;
    /* In a union, several may start at one byte. */
    if (s->scalars && !s->scalars[offset].format)
        s->scalars[offset] = (model_scalar){true, s->unions > 0, false, format_of(scalar)};
    if (!scalar->bit_count) memset(mask, 0xFF, scalar->kind == TXS_X87 ? 10 : scalar->size);
    for (unsigned bit = scalar->bit_offset; bit < scalar->bit_offset + scalar->bit_count; bit++)
        mask[bit / 8] |= (unsigned char)(1U << bit % 8);
}

static void visit(search *s, const txs_member *members, size_t count, size_t base, size_t length,
                  bool wanted) {
    for (const txs_member *m = members; m < members + count; m++) {
        const size_t elements = m->count ? m->count : 1;
        const model_span whole = {base + m->offset, elements * m->size};
        size_t named = length;
        const bool all = wanted || (m->name && extend(s, &named, m->name, whole, 0));
        for (size_t i = 0; i < elements; i++) {
            const model_span one = {whole.offset + i * m->size, m->size};
            size_t indexed = named;
            const bool this_one = all || (m->count && extend(s, &indexed, NULL, one, i));
            s->unions += m->kind == TXS_UNION;
            if (m->kind == TXS_STRUCT || m->kind == TXS_UNION)
                visit(s, m->members, m->member_count, one.offset, indexed, this_one);
            else if (this_one)
                mark(s, one.offset, m);
            s->unions -= m->kind == TXS_UNION;
        }
    }
}

static model_span find(const txs_schema *schema, const char *paths, unsigned char *mask,
                       model_scalar *scalars) {
    search s = {paths, mask, scalars, 0, {0, schema->size}, ""};
    memset(mask, 0, schema->size);
    visit(&s, schema->members, schema->member_count, 0, 0, paths == NULL);
    return s.found;
}

model_span model_choose(const txs_schema *schema, const char *paths, unsigned char *mask) {
    const model_span span = find(schema, paths, mask, NULL);
    if (schema->omit) {
        model_mask omitted;
        find(schema, schema->omit, omitted, NULL);
        for (size_t i = 0; i < schema->size; i++) mask[i] &= (unsigned char)~omitted[i];
    }
    return span;
}

void model_find_scalars(const txs_schema *schema, const char *paths, model_scalar *scalars) {
    model_mask mask;
    memset(scalars, 0, schema->size * sizeof *scalars);
    find(schema, paths, mask, scalars);
    model_choose(schema, paths, mask);
    for (size_t i = 0; i < schema->size; i++) scalars[i].omitted = !mask[i];
}

static int by_offset(const void *left, const void *right) {
    return (int)((const coding *)left)->offset - (int)((const coding *)right)->offset;
}

size_t model_codings(const txs_schema *schema, coding *codings) {
    static _Thread_local model_scalars scalars;
    size_t count = 0;
    for (const char *entry = schema->encode; entry && *entry; entry += *entry == ',') {
        char path[TXS_MAX_PATH];
        const int length = (int)strcspn(entry, "=");
        snprintf(path, sizeof path, "%.*s", length, entry);
        model_find_scalars(schema, length ? path : NULL, scalars);
        for (size_t i = 0; i < schema->size; i++) {
            if (!scalars[i].format || scalars[i].omitted) continue;
            codings[count] = coding_parse(scalars[i].format, entry + length + 1);
            codings[count++].offset = i;
        }
        entry += strcspn(entry, ",");
    }
    qsort(codings, count, sizeof *codings, by_offset);
    return count;
}

void model_shorten(const coding *codings, size_t count, unsigned char *mask) {
    for (const coding *c = codings; c < codings + count; c++)
        memset(mask + c->offset + c->code->size, 0, c->value->size - c->code->size);
}

size_t model_packed_size(const unsigned char *mask, size_t size) {
    size_t packed = 0;
    for (size_t i = 0; i < size; i++) packed += mask[i] != 0;
    return packed;
}

uint64_t model_hash(const unsigned char *record, const unsigned char *mask, size_t size,
                    size_t index) {
    unsigned char packed[TXS_MAX_RECORD_SIZE];
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        packed[length] = record[i] & mask[i];
        length += mask[i] != 0;
    }
    return length ? XXH64(packed, length, index * 0x9E3779B97F4A7C15U) : 0;
}
