#include "codecs/route.h"

#include "codecs/error.h"

#include <stdlib.h>
#include <string.h>

/* Adds one byte, which lengthens the last move if it can. */
static void add_byte(txs_route *route, txs_move byte) {
    route->gaps |= byte.mask != 0xFF;
    if (!byte.mask) return;
    route->moved++;
    if (route->move_count) {
        txs_move *last = &route->moves[route->move_count - 1];
        if ((last->mask & byte.mask) == 0xFF && !last->encoding && last->plane == byte.plane &&
            last->image + last->size == byte.image && last->offset + last->size == byte.offset) {
            last->size++;
            return;
        }
    }
    route->moves[route->move_count++] = byte;
}

static void add_code(txs_route *route, txs_move code) {
    route->coded = true;
    route->moved += route->from_buffer ? code.size : txs_format_size(code.encoding->value);
    route->moves[route->move_count++] = code;
}

/* The encoding of the scalar at a byte, unless `other` is a plan with the same one. */
static const txs_encoding *conversion_at(const txs_plan *plan, const txs_plan *other, size_t byte) {
    const txs_encoding *ours = plan->encoded[byte];
    return other && txs_encodings_agree(ours, other->encoded[byte]) ? NULL : ours;
}

static void add_packed_byte(txs_selection *s, size_t plane, size_t offset, unsigned char bits) {
    const size_t packed = s->packed_texels.size++;
    add_byte(&s->packed_texels, (txs_move){packed, plane, offset, 1, bits, NULL});
    add_byte(&s->packed_packed, (txs_move){packed, 0, packed, 1, bits, NULL});
}

/* Routes the `mask` bits of the `size` bytes that the buffer holds. */
static txs_status add_routes(const txs_plan *plan, const txs_plan *other, const unsigned char *mask,
                             size_t origin, size_t size, txs_selection *s) {
    enum { ROUTES = 4 };
    txs_route *const routes[ROUTES] = {&s->buffer_texels, &s->packed_texels, &s->packed_buffer,
                                       &s->packed_packed};
    txs_move *moves = calloc(ROUTES * size, sizeof *moves);
    if (!moves) return TXS_NO_MEMORY("a plan");
    for (size_t n = 0; n < ROUTES; n++)
        *routes[n] = (txs_route){.origin = origin, .moves = moves + n * size};
    s->packed_buffer.from_buffer = s->packed_packed.from_buffer = true;

    for (size_t at = 0; at < size; at++) {
        const unsigned char bits = mask[origin + at];
        const size_t place = plan->place[origin + at], packed = s->packed_texels.size;
        const size_t plane = txs_plan_plane_at(plan, place);
        const size_t offset = place - plan->planes[plane].offset;
        const txs_encoding *e = conversion_at(plan, other, origin + at);
        if (e && bits) {
            const size_t code = txs_format_size(e->code);
            add_code(&s->buffer_texels, (txs_move){at, plane, offset, code, bits, e});
            add_code(&s->packed_buffer, (txs_move){packed, 0, at, code, bits, e});
            for (size_t k = 0; k < code; k++) add_packed_byte(s, plane, offset + k, bits);
            at += txs_format_size(e->value) - 1;
            continue;
        }
        add_byte(&s->buffer_texels, (txs_move){at, plane, offset, 1, bits, NULL});
        if (!bits) continue;
        add_byte(&s->packed_buffer, (txs_move){packed, 0, at, 1, bits, NULL});
        add_packed_byte(s, plane, offset, bits);
    }
    s->buffer_texels.size = size;
    s->packed_buffer.size = s->packed_packed.size = s->packed_texels.size;
    return TXS_OK;
}

/* Finds the bytes of the one member that a buffer is an array of. */
static txs_status find_member(const txs_fields *fields, const char *name, size_t *offset,
                              size_t *size) {
    for (const txs_field *field = fields->items; field < fields->items + fields->count; field++) {
        if (strcmp(field->path, name) != 0) continue;
        if (field->bit_count)
            return TXS_REFUSE("%s is a bit-field, so there is no array of it", name);
        *offset = field->offset;
        *size = field->size;
        return TXS_OK;
    }
    return TXS_REFUSE("array_of takes one member whose size the schema gives, not \"%s\"", name);
}

/* Finds the stored bits of the chosen members. Each must have some. */
static txs_status mask_chosen(const txs_plan *plan, const bool *chosen, unsigned char *mask) {
    const txs_fields *fields = &plan->fields;
    memset(mask, 0, plan->size);
    txs_fields_mask(fields, chosen, mask);
    for (size_t byte = 0; byte < plan->size; byte++) mask[byte] &= plan->mask[byte];

    for (size_t i = 0; i < fields->count; i = chosen[i] ? fields->items[i].end : i + 1) {
        const txs_field *field = &fields->items[i];
        bool stored = !chosen[i];
        for (size_t byte = field->offset; !stored && byte < field->offset + field->size; byte++)
            stored = mask[byte] & (field->scalar ? txs_field_bits(field, byte) : 0xFF);
        if (!stored) return TXS_REFUSE("member %s is omitted from the store", field->path);
    }
    return TXS_OK;
}

/* The same for some paths, or for every member if there are none. */
static txs_status find_bits(const txs_plan *plan, const char *paths, unsigned char *mask) {
    memcpy(mask, plan->mask, plan->size);
    if (!paths) return TXS_OK;
    bool *chosen = calloc(plan->fields.count, sizeof *chosen);
    if (!chosen) return TXS_NO_MEMORY("a list of members");
    txs_status status = txs_fields_choose(&plan->fields, paths, strlen(paths), chosen);
    if (status == TXS_OK) status = mask_chosen(plan, chosen, mask);
    free(chosen);
    return status;
}

txs_status txs_selection_create(const txs_plan *plan, const char *members, const char *array_of,
                                txs_selection *selection) {
    *selection = (txs_selection){.partial = plan->omits || members || array_of};
    if (members && array_of) return TXS_REFUSE("members and array_of cannot both be set");
    unsigned char mask[TXS_MAX_RECORD_SIZE];
    size_t origin = 0, size = plan->size;
    TXS_TRY(find_bits(plan, members ? members : array_of, mask));
    if (array_of) TXS_TRY(find_member(&plan->fields, array_of, &origin, &size));
    return add_routes(plan, NULL, mask, origin, size, selection);
}

txs_status txs_selection_share(const txs_plan *plan, const txs_plan *other, const char *members,
                               txs_selection *selection) {
    *selection = (txs_selection){.partial = true};
    unsigned char mask[TXS_MAX_RECORD_SIZE];
    TXS_TRY(find_bits(plan, members, mask));
    for (size_t byte = 0; byte < plan->size; byte++) {
        const txs_encoding *e = other->encoded[byte];
        if (e)
            byte += txs_format_size(e->value) - 1; /* the other has this whole value */
        else
            mask[byte] &= other->mask[byte];
    }
    TXS_TRY(add_routes(plan, other, mask, 0, plan->size, selection));
    return selection->packed_texels.size ? TXS_OK
                                         : TXS_REFUSE("the stores have no such member in common");
}

void txs_selection_free(txs_selection *selection) {
    free(selection->buffer_texels.moves);
    *selection = (txs_selection){0};
}

txs_selection txs_selection_packed(const txs_selection *selection) {
    return (txs_selection){false, selection->packed_texels, selection->packed_texels,
                           selection->packed_packed, selection->packed_packed};
}

txs_selection txs_selection_of_planes(const txs_plan *plan, size_t first, size_t count,
                                      txs_move *moves) {
    txs_route route = {.moves = moves, .move_count = count};
    for (size_t n = 0; n < count; route.size += moves[n++].size)
        moves[n] =
            (txs_move){route.size, first + n, 0, (size_t)plan->planes[first + n].width, 0xFF, NULL};
    route.moved = route.size;
    return (txs_selection){.buffer_texels = route};
}
