#include "codecs/route.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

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

/* Routes the `mask` bits of the `size` bytes that the buffer holds. */
static txs_status add_routes(const txs_plan *plan, const unsigned char *mask, size_t origin,
                             size_t size, txs_selection *s) {
    s->buffer_texels.moves = calloc(size, sizeof(txs_move));
    s->packed_texels.moves = calloc(size, sizeof(txs_move));
    s->packed_buffer.moves = calloc(size, sizeof(txs_move));
    if (!s->buffer_texels.moves || !s->packed_texels.moves || !s->packed_buffer.moves)
        return TXS_NO_MEMORY("a plan");

    s->buffer_texels.origin = s->packed_texels.origin = s->packed_buffer.origin = origin;
    s->packed_buffer.from_buffer = true;
    size_t packed = 0;
    for (size_t at = 0; at < size; at++) {
        const unsigned char bits = mask[origin + at];
        const size_t place = plan->place[origin + at];
        const size_t plane = txs_plan_plane_at(plan, place);
        const size_t offset = place - plan->planes[plane].offset;
        const txs_encoding *e = plan->encoded[origin + at];
        if (e && bits) {
            const size_t code = txs_format_size(e->code);
            add_code(&s->buffer_texels, (txs_move){at, plane, offset, code, bits, e});
            add_code(&s->packed_buffer, (txs_move){packed, 0, at, code, bits, e});
            for (size_t k = 0; k < code; k++)
                add_byte(&s->packed_texels, (txs_move){packed++, plane, offset + k, 1, bits, NULL});
            at += txs_format_size(e->value) - 1;
            continue;
        }
        add_byte(&s->buffer_texels, (txs_move){at, plane, offset, 1, bits, NULL});
        if (!bits) continue;
        add_byte(&s->packed_texels, (txs_move){packed, plane, offset, 1, bits, NULL});
        add_byte(&s->packed_buffer, (txs_move){packed, 0, at, 1, bits, NULL});
        packed++;
    }
    s->buffer_texels.size = size;
    s->packed_texels.size = s->packed_buffer.size = packed;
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

/* Finds the stored bits of some members. Each must have some. */
static txs_status find_bits(const txs_plan *plan, const char *paths, bool *chosen,
                            unsigned char *mask) {
    const txs_fields *fields = &plan->fields;
    TXS_TRY(txs_fields_choose(fields, paths, strlen(paths), chosen));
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

txs_status txs_selection_create(const txs_plan *plan, const char *members, const char *array_of,
                                txs_selection *selection) {
    *selection = (txs_selection){.partial = plan->omits || members || array_of};
    if (members && array_of) return TXS_REFUSE("members and array_of cannot both be set");
    if (!members && !array_of) return add_routes(plan, plan->mask, 0, plan->size, selection);

    size_t origin = 0, size = plan->size;
    bool *chosen = calloc(plan->fields.count, sizeof *chosen);
    unsigned char *mask = calloc(plan->size, 1);
    txs_status status = chosen && mask ? find_bits(plan, members ? members : array_of, chosen, mask)
                                       : TXS_NO_MEMORY("a list of members");
    if (status == TXS_OK && array_of) status = find_member(&plan->fields, array_of, &origin, &size);
    if (status == TXS_OK) status = add_routes(plan, mask, origin, size, selection);
    free(chosen);
    free(mask);
    return status;
}

void txs_selection_free(txs_selection *selection) {
    free(selection->buffer_texels.moves);
    free(selection->packed_texels.moves);
    free(selection->packed_buffer.moves);
    *selection = (txs_selection){0};
}
