#include "codecs/schema.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { X87_BYTES = 10, MAX_SCALAR_BYTES = 1024 * TXS_MAX_RECORD_SIZE };

typedef struct walk {
    txs_fields *fields;
    size_t capacity, scalar_bytes;
    char path[TXS_MAX_PATH];
} walk;

/* Where the members of one struct are. */
typedef struct scope {
    size_t offset, size, path_length;
    int depth;
    bool in_union;
} scope;

static const char *shown(const char *path) { return *path ? path : "(the record)"; }

static bool size_suits_kind(const txs_member *member) {
    const size_t size = member->size;
    const bool power_of_two = size > 0 && size <= 16 && (size & (size - 1)) == 0;
    switch (member->kind) {
    case TXS_INT:
    case TXS_UINT:
    case TXS_BOOL:
    case TXS_POINTER: return power_of_two;
    case TXS_FLOAT: return power_of_two && size > 1;
    case TXS_BFLOAT: return size == 2;
    case TXS_X87: return size >= X87_BYTES;
    case TXS_BYTES:
    case TXS_STRUCT:
    case TXS_UNION: return size > 0;
    }
    return false;
}

/* The bytes from a member's offset to its end, or SIZE_MAX. */
static size_t span(const txs_member *member) {
    size_t bytes = 0;
    if (member->bit_count) return txs_divide_up((size_t)member->bit_offset + member->bit_count, 8);
    return __builtin_mul_overflow(member->size, txs_max(member->count, 1), &bytes) ? SIZE_MAX
                                                                                   : bytes;
}

static txs_status check_member(const walk *w, const txs_member *member, size_t room) {
    const char *path = shown(w->path);
    if (!size_suits_kind(member))
        return TXS_REFUSE("member %s: a size of %zu bytes does not suit its kind, %d", path,
                          member->size, (int)member->kind);
    if (member->bit_count && (member->count || txs_kind_is_compound(member->kind)))
        return TXS_REFUSE("member %s: only a scalar can be a bit-field", path);
    if (member->offset > room || span(member) > room - member->offset)
        return TXS_REFUSE("member %s: %zu bytes at offset %zu do not fit the %zu that hold it",
                          path, span(member), member->offset, room);
    if (txs_kind_is_compound(member->kind) && (!member->members || !member->member_count))
        return TXS_REFUSE(
            "member %s is a struct or union with no members: list them, or make it TXS_BYTES",
            path);
    return TXS_OK;
}

static txs_status extend_path(walk *w, size_t length, const char *separator, const char *text) {
    const size_t room = sizeof w->path - length;
    if ((size_t)snprintf(w->path + length, room, "%s%s", separator, text) < room) return TXS_OK;
    return TXS_REFUSE("member %.60s...: its path is over the limit of %d bytes", w->path,
                      TXS_MAX_PATH - 1);
}

static txs_status append(walk *w, txs_field field) {
    txs_fields *fields = w->fields;
    if (fields->count == TXS_MAX_MEMBERS)
        return TXS_REFUSE("member %s: the record is over the limit of %d members", w->path,
                          TXS_MAX_MEMBERS);
    w->scalar_bytes += field.scalar ? field.size : 0;
    if (w->scalar_bytes > MAX_SCALAR_BYTES)
        return TXS_REFUSE("member %s: the sizes of the record's members, with those of its unions, "
                          "add up to over the limit of %d bytes",
                          w->path, MAX_SCALAR_BYTES);
    if (fields->count == w->capacity) {
        w->capacity = txs_max(2 * w->capacity, 16);
        txs_field *items = realloc(fields->items, w->capacity * sizeof *items);
        if (!items) return TXS_NO_MEMORY("a schema");
        fields->items = items;
    }
    field.path = strdup(w->path);
    if (!field.path) return TXS_NO_MEMORY("a schema");
    fields->items[fields->count++] = field;
    return TXS_OK;
}

static txs_status add_members(walk *w, const txs_member *members, size_t count, scope in);

static txs_status add_field(walk *w, const txs_member *member, scope at) {
    const size_t index = w->fields->count;
    txs_field field = {.kind = member->kind,
                       .offset = at.offset,
                       .size = span(member),
                       .scalar = !member->count && !txs_kind_is_compound(member->kind),
                       .in_union = at.in_union};
    if (member->bit_count) {
        field.offset += member->bit_offset / 8;
        field.size -= member->bit_offset / 8;
        field.bit_offset = member->bit_offset % 8;
        field.bit_count = member->bit_count;
    }
    TXS_TRY(append(w, field));

    at.path_length = strlen(w->path);
    txs_member element = *member;
    element.count = 0;
    for (size_t i = 0; i < member->count; i++, at.offset += member->size) {
        char subscript[24];
        (void)snprintf(subscript, sizeof subscript, "[%zu]", i);
        TXS_TRY(extend_path(w, at.path_length, "", subscript));
        TXS_TRY(add_field(w, &element, at));
    }
    if (!member->count && txs_kind_is_compound(member->kind)) {
        at.in_union |= member->kind == TXS_UNION;
        at.size = member->size;
        at.depth++;
        TXS_TRY(add_members(w, member->members, member->member_count, at));
    }
    w->fields->items[index].end = w->fields->count;
    return TXS_OK;
}

static txs_status add_members(walk *w, const txs_member *members, size_t count, scope in) {
    if (in.depth > TXS_MAX_NESTING)
        return TXS_REFUSE("member %s: nesting is over the limit of %d levels", shown(w->path),
                          TXS_MAX_NESTING);
    for (size_t i = 0; i < count; i++) {
        const char *name = members[i].name ? members[i].name : "";
        TXS_TRY(extend_path(w, in.path_length, *name && in.path_length ? "." : "", name));
        TXS_TRY(check_member(w, &members[i], in.size));
        scope at = in;
        at.offset += members[i].offset;
        TXS_TRY(add_field(w, &members[i], at));
    }
    return TXS_OK;
}

static txs_status check_overlaps(const txs_fields *fields) {
    /* The bits held so far: outside unions, and inside them. */
    unsigned char(*held)[2] = calloc(fields->record_size, sizeof *held);
    if (!held) return TXS_NO_MEMORY("a schema");
    txs_status status = TXS_OK;
    for (size_t i = 0; i < fields->count && status == TXS_OK; i++) {
        const txs_field *field = &fields->items[i];
        if (!field->scalar) continue;
        for (size_t byte = field->offset; byte < field->offset + field->size && status == TXS_OK;
             byte++) {
            const unsigned char bits = txs_field_bits(field, byte);
            const unsigned char clash =
                bits & (held[byte][0] | (field->in_union ? 0 : held[byte][1]));
            if (clash)
                status = TXS_REFUSE("members %s and %s overlap, and are not in a union",
                                    txs_fields_name(fields, byte, clash), shown(field->path));
            held[byte][field->in_union] |= bits;
        }
    }
    free(held);
    return status;
}

txs_status txs_fields_create(const txs_schema *schema, txs_fields *fields) {
    *fields = (txs_fields){0};
    if (!schema) return TXS_REFUSE("schema is NULL");
    const char *name = schema->name ? schema->name : "schema";
    if (schema->size > TXS_MAX_RECORD_SIZE)
        return TXS_REFUSE("%s: a record of %zu bytes is over the limit of %d", name, schema->size,
                          TXS_MAX_RECORD_SIZE);
    if (!schema->size) return TXS_REFUSE("%s: the record's size is 0", name);
    if (!schema->align || schema->align & (schema->align - 1))
        return TXS_REFUSE("%s: alignment %zu is not a power of two", name, schema->align);
    if (!schema->members || !schema->member_count) return TXS_REFUSE("%s has no members", name);

    fields->record_size = schema->size;
    walk w = {.fields = fields};
    TXS_TRY(add_members(&w, schema->members, schema->member_count, (scope){.size = schema->size}));
    return check_overlaps(fields);
}

void txs_fields_free(txs_fields *fields) {
    for (size_t i = 0; i < fields->count; i++) free(fields->items[i].path);
    free(fields->items);
    *fields = (txs_fields){0};
}

static bool are_alike(const txs_field *a, const txs_field *b) {
    return a->kind == b->kind && a->offset == b->offset && a->size == b->size &&
           a->bit_offset == b->bit_offset && a->bit_count == b->bit_count &&
           strcmp(a->path, b->path) == 0;
}

txs_status txs_fields_match(const txs_fields *a, const txs_fields *b) {
    size_t same = 0;
    while (same < txs_min(a->count, b->count) && are_alike(&a->items[same], &b->items[same]))
        same++;
    if (same < txs_max(a->count, b->count))
        return TXS_REFUSE("the records are of different types: member %s differs",
                          shown((same < a->count ? a : b)->items[same].path));
    if (a->record_size == b->record_size) return TXS_OK;
    return TXS_REFUSE("the records are of different types, of %zu and %zu bytes", a->record_size,
                      b->record_size);
}

unsigned char txs_field_bits(const txs_field *field, size_t byte) {
    const size_t held = field->kind == TXS_X87 ? X87_BYTES : field->size;
    if (byte < field->offset || byte - field->offset >= held) return 0;
    if (!field->bit_count) return 0xFF;
    const size_t before = 8 * (byte - field->offset);
    const size_t low = before ? 0 : field->bit_offset;
    const size_t high = txs_min((size_t)field->bit_offset + field->bit_count - before, 8);
    return (unsigned char)((1U << high) - (1U << low));
}

txs_status txs_fields_choose(const txs_fields *fields, const char *paths, size_t length,
                             bool *chosen) {
    for (const char *end = paths + length; paths <= end; paths++) {
        const char *name = paths + strspn(paths, " ");
        paths = name;
        while (paths < end && *paths != ',') paths++;
        size_t name_length = (size_t)(paths - name);
        while (name_length && name[name_length - 1] == ' ') name_length--;

        bool found = false;
        for (size_t i = 0; name_length && i < fields->count;) {
            const txs_field *field = &fields->items[i];
            if (txs_path_is_within(field->path, name, name_length)) {
                found = true;
                if (!chosen[i]) memset(chosen + i, true, field->end - i);
            } else if (strncmp(name, field->path, txs_min(strlen(field->path), name_length)) == 0) {
                i++; /* the name may be of something inside */
                continue;
            }
            i = field->end;
        }
        if (!found) return TXS_REFUSE("the record has no member \"%.*s\"", (int)name_length, name);
    }
    return TXS_OK;
}

void txs_fields_mask(const txs_fields *fields, const bool *chosen, unsigned char *mask) {
    for (size_t i = 0; i < fields->count; i++) {
        const txs_field *field = &fields->items[i];
        if (!chosen[i] || !field->scalar) continue;
        for (size_t byte = field->offset; byte < field->offset + field->size; byte++)
            mask[byte] |= txs_field_bits(field, byte);
    }
}

const char *txs_fields_name(const txs_fields *fields, size_t byte, unsigned char bits) {
    for (size_t i = 0; i < fields->count; i++) {
        const txs_field *field = &fields->items[i];
        if (field->scalar && txs_field_bits(field, byte) & bits) return shown(field->path);
    }
    return "(padding)";
}
