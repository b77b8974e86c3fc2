#include "codecs/plan.h"

#include "codecs/error.h"
#include "codecs/fit.h"
#include "codecs/numbers.h"
#include "codecs/xxh64.h"

#include <stdlib.h>
#include <string.h>

typedef struct planner {
    txs_plan *plan;
    bool *chosen;        /* a flag for each field */
    unsigned char *bits; /* a scratch mask */
    txs_atom *atoms;
    size_t atom_count, unit_count;
} planner;

static txs_status choose(planner *p, const char *paths, size_t length) {
    const txs_fields *fields = &p->plan->fields;
    memset(p->chosen, 0, fields->count * sizeof *p->chosen);
    return txs_fields_choose(fields, paths, length, p->chosen);
}

static bool is_union(const txs_fields *fields, size_t i) {
    const txs_field *field = &fields->items[i];
    const bool is_array = field->end > i + 1 && !field[1].in_union;
    return field->kind == TXS_UNION && !field->in_union && !is_array;
}

/* Leaves the stored fields chosen, and their bits in the plan's mask. */
static txs_status apply_omit(planner *p, const char *omit) {
    txs_plan *plan = p->plan;
    const txs_fields *fields = &plan->fields;
    plan->omits = omit && *omit;
    if (plan->omits) TXS_TRY(choose(p, omit, strlen(omit)));
    for (size_t i = 0, outer = 0; i < fields->count; i++) {
        if (!fields->items[i].in_union)
            outer = i;
        else if (p->chosen[i] && p->chosen[outer]) /* `outer` is already inverted */
            return TXS_REFUSE("cannot omit %s: it is inside a union", fields->items[i].path);
        p->chosen[i] = !p->chosen[i];
    }
    txs_fields_mask(fields, p->chosen, plan->mask);
    return TXS_OK;
}

static txs_status apply_encodings(const planner *p, const char *encode) {
    txs_plan *plan = p->plan;
    if (encode && *encode)
        TXS_TRY(
            txs_encodings_parse(&plan->fields, p->chosen, encode, &plan->encodings, plan->encoded));
    for (size_t byte = 0; byte < plan->size; byte++) {
        const txs_encoding *e = plan->encoded[byte];
        if (e)
            memset(plan->mask + byte + txs_format_size(e->code), 0,
                   txs_format_size(e->value) - txs_format_size(e->code));
    }
    for (size_t byte = 0; byte < plan->size; byte++) plan->packed_size += plan->mask[byte] != 0;
    return plan->packed_size ? TXS_OK : TXS_REFUSE("the record has no members left to store");
}

/* Cuts a field's unclaimed bytes into atoms of at most `largest`, aligned from its start. */
static void add_atoms(planner *p, const txs_field *field, size_t largest, txs_channels channels) {
    unsigned char *unclaimed = p->bits + field->offset;
    for (size_t at = 0; at < field->size; at++) {
        if (!unclaimed[at]) continue;
        size_t size = largest;
        while (size > 1 &&
               (at % size || at + size > field->size || memchr(unclaimed + at, 0, size)))
            size /= 2;
        memset(unclaimed + at, 0, size);
        p->atoms[p->atom_count++] = (txs_atom){.offset = field->offset + at,
                                               .size = size,
                                               .unit = p->unit_count,
                                               .channels = channels};
    }
}

static size_t natural_alignment(const txs_field *scalar) {
    if (scalar->bit_count) return 1;
    return scalar->kind == TXS_BYTES || scalar->kind == TXS_X87 ? 8 : scalar->size;
}

/* The channels that can filter a scalar as it is stored, or TXS_INTS if none can. */
static txs_channels channels_of(const txs_plan *plan, const txs_field *scalar) {
    txs_format format = TXS_F64;
    if (!txs_field_format(scalar, &format)) return TXS_INTS;
    if (plan->encoded[scalar->offset]) format = plan->encoded[scalar->offset]->code;
    switch (format) {
    case TXS_F32: return TXS_FLOATS;
    case TXS_F16: return TXS_HALVES;
    case TXS_UNORM16: return TXS_UNORM16S;
    case TXS_UNORM8: return TXS_UNORM8S;
    default: return TXS_INTS;
    }
}

static bool same_top_level(const char *a, const char *b) {
    const size_t length = strcspn(a, ".[");
    return length == strcspn(b, ".[") && memcmp(a, b, length) == 0;
}

/* A union is cut as a whole, and bit-fields that share a byte stay in one unit. */
static void find_atoms(planner *p) {
    const txs_fields *fields = &p->plan->fields;
    memcpy(p->bits, p->plan->mask, p->plan->size);
    const char *previous = "";
    for (size_t i = 0; i < fields->count; i++) {
        const txs_field *field = &fields->items[i];
        if (!p->chosen[i] || !(field->scalar || is_union(fields, i))) continue;
        size_t largest = 1;
        bool is_float = true;
        for (const txs_field *inner = field; inner < fields->items + field->end; inner++) {
            if (!inner->scalar) continue;
            largest = txs_max(largest, natural_alignment(inner));
            is_float &= channels_of(p->plan, inner) == TXS_FLOATS;
        }
        const bool anonymous_union = !field->scalar && !*field->path;
        if ((anonymous_union || !same_top_level(previous, field->path)) && p->bits[field->offset])
            p->unit_count++;
        add_atoms(p, field, largest, is_float ? TXS_FLOATS : TXS_INTS);
        previous = field->path;
        i = field->end - 1;
    }
}

static txs_status check_filterable(const txs_plan *plan, const txs_field *scalar) {
    const char *problem =
        scalar->in_union              ? "it is inside a union"
        : !plan->mask[scalar->offset] ? "it is omitted"
        : channels_of(plan, scalar) == TXS_INTS
            ? "the hardware filters only floats, halves, and the codes f32, f16, unorm16 and unorm8"
            : NULL;
    return problem ? TXS_REFUSE("cannot filter %s: %s", scalar->path, problem) : TXS_OK;
}

/* Makes the atoms of the chosen fields a unit. To be filtered, each is marked with its channels. */
static txs_status form_unit(planner *p, size_t first_group, bool filtered) {
    const txs_fields *fields = &p->plan->fields;
    memset(p->bits, 0, p->plan->size);
    for (size_t i = 0; i < fields->count && filtered; i++) {
        const txs_field *field = &fields->items[i];
        if (!p->chosen[i] || !field->scalar) continue;
        TXS_TRY(check_filterable(p->plan, field));
        p->bits[field->offset] = (unsigned char)channels_of(p->plan, field);
    }
    if (!filtered) txs_fields_mask(fields, p->chosen, p->bits);
    p->unit_count++;
    for (txs_atom *atom = p->atoms; atom < p->atoms + p->atom_count; atom++) {
        if (!p->bits[atom->offset]) continue;
        if (atom->unit >= first_group)
            return TXS_REFUSE("the bytes of %s are in two groups",
                              txs_fields_name(fields, atom->offset, 0xFF));
        atom->unit = p->unit_count;
        atom->filtered = filtered;
        if (filtered) atom->channels = (txs_channels)p->bits[atom->offset];
    }
    return TXS_OK;
}

static txs_status apply_groups(planner *p, const char *groups, bool filtered) {
    const size_t first_group = p->unit_count + 1;
    while (groups && *groups) {
        const size_t length = strcspn(groups, ";");
        TXS_TRY(choose(p, groups, length));
        TXS_TRY(form_unit(p, first_group, filtered));
        groups += length + (groups[length] == ';');
    }
    return TXS_OK;
}

static void place_atoms(const planner *p) {
    txs_plan *plan = p->plan;
    size_t place = 0;
    for (size_t i = 0; i < p->atom_count; i++) {
        const txs_atom *atom = &p->atoms[i];
        if (i == 0 || atom->texel != atom[-1].texel) {
            place = plan->stored_size;
            plan->planes[plan->plane_count++] =
                (txs_plan_plane){place, (int)atom->width, 0, 1, atom->channels, atom->filtered};
            plan->stored_size += atom->width;
        }
        if (atom->channels == TXS_INTS) plan->planes[plan->plane_count - 1].channels = TXS_INTS;
        for (size_t byte = 0; byte < atom->size; byte++) plan->place[atom->offset + byte] = place++;
    }
}

/* Gather access keeps every byte's place. It joins the narrow texels into 16-byte ones, and stacks
 * those in as few arrays as will do. */
static void stack_planes(txs_plan *plan) {
    if (plan->plane_count == 1) return;
    const size_t count = txs_divide_up(plan->stored_size, TXS_MAX_TEXEL);
    size_t next = 0;
    for (size_t first = 0; first < count; first += TXS_MAX_STACK) {
        const size_t rows = txs_min(count - first, TXS_MAX_STACK);
        bool floats = true;
        while (next < plan->plane_count && plan->planes[next].offset / TXS_MAX_TEXEL < first + rows)
            floats &= plan->planes[next++].channels == TXS_FLOATS;
        for (size_t row = 0; row < rows; row++)
            plan->planes[first + row] = (txs_plan_plane){(first + row) * TXS_MAX_TEXEL,
                                                         TXS_MAX_TEXEL,
                                                         (int)row,
                                                         (int)rows,
                                                         floats ? TXS_FLOATS : TXS_INTS,
                                                         0};
    }
    plan->plane_count = count;
    plan->stored_size = count * TXS_MAX_TEXEL;
}

static uint64_t fingerprint(const txs_plan *plan) {
    uint64_t hash = XXH64(plan->mask, plan->size, 0);
    hash = XXH64(plan->place, plan->size * sizeof *plan->place, hash);
    for (const txs_plan_plane *p = plan->planes; p < plan->planes + plan->plane_count; p++) {
        const int facts[] = {p->width, p->row, p->rows, (int)p->texture};
        hash = XXH64(facts, sizeof facts, hash);
    }
    for (size_t i = 0; i < plan->fields.count; i++) {
        const txs_field *field = &plan->fields.items[i];
        if (!field->scalar) continue;
        const uint64_t facts[] = {field->kind, field->offset, field->size, field->bit_offset,
                                  field->bit_count};
        const txs_encoding *e = plan->encoded[field->offset];
        if (e)
            hash = XXH64((const double[]){e->code, e->saturate, e->low, e->high},
                         4 * sizeof(double), hash);
        hash = XXH64(field->path, strlen(field->path), XXH64(facts, sizeof facts, hash));
    }
    return hash;
}

static txs_status run_planner(planner *p, const txs_schema *schema) {
    TXS_TRY(apply_omit(p, schema->omit));
    TXS_TRY(apply_encodings(p, schema->encode));
    find_atoms(p);
    TXS_TRY(apply_groups(p, schema->groups, false));
    TXS_TRY(apply_groups(p, schema->filter, true));
    TXS_TRY(txs_atoms_fit(p->atoms, p->atom_count));
    place_atoms(p);
    txs_plan *plan = p->plan;
    for (size_t byte = 0; byte < plan->size; byte++)
        plan->held[plan->place[byte]] |= plan->mask[byte];
    if (schema->access == TXS_GATHER) stack_planes(plan);
    plan->handle_count = plan->plane_count;
    for (txs_plan_plane *plane = plan->planes; plane < plan->planes + plan->plane_count; plane++)
        if (plane->texture) plane->texture = plan->handle_count++;
    plan->fingerprint = fingerprint(plan);
    return TXS_OK;
}

txs_status txs_plan_create(const txs_schema *schema, txs_plan *plan) {
    *plan = (txs_plan){0};
    TXS_TRY(txs_fields_create(schema, &plan->fields));
    if (schema->access != TXS_SWEEP && schema->access != TXS_GATHER)
        return TXS_REFUSE("access %d is neither TXS_SWEEP nor TXS_GATHER", (int)schema->access);
    if (schema->access == TXS_GATHER && schema->filter && *schema->filter)
        return TXS_REFUSE("cannot filter %s with gather access, which puts other rows between a "
                          "cell's neighbours",
                          schema->filter);
    plan->size = schema->size;
    plan->align = schema->align;
    plan->access = schema->access;
    plan->mask = calloc(plan->size, 1);
    plan->place = calloc(plan->size, sizeof *plan->place);
    plan->held = calloc(2 * plan->size + TXS_MAX_TEXEL, 1); /* a filtered half may take 4 bytes */
    plan->encoded = calloc(plan->size, sizeof(const txs_encoding *));
    plan->planes = calloc(plan->size / 2 + 1, sizeof *plan->planes);
    planner p = {.plan = plan,
                 .chosen = calloc(plan->fields.count, sizeof(bool)),
                 .bits = malloc(plan->size),
                 .atoms = calloc(plan->size, sizeof(txs_atom))};
    const bool allocated = plan->mask && plan->place && plan->held && plan->encoded &&
                           plan->planes && p.chosen && p.bits && p.atoms;
    const txs_status status = allocated ? run_planner(&p, schema) : TXS_NO_MEMORY("a plan");
    free(p.chosen);
    free(p.bits);
    free(p.atoms);
    return status;
}

void txs_plan_free(txs_plan *plan) {
    txs_fields_free(&plan->fields);
    free(plan->mask);
    free(plan->place);
    free(plan->held);
    free((void *)plan->encoded);
    free(plan->encodings);
    free(plan->planes);
    *plan = (txs_plan){0};
}

size_t txs_plan_plane_at(const txs_plan *plan, size_t place) {
    size_t low = 0, high = plan->plane_count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (plan->planes[middle].offset <= place)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int txs_channel_size(txs_channels channels) {
    return channels == TXS_UNORM8S ? 1 : channels >= TXS_HALVES ? 2 : 4;
}

const char *txs_plan_format(const txs_plan_plane *plane) {
    static const char *const names[][3] = {{"int", "int2", "int4"},
                                           {"float", "float2", "float4"},
                                           {"half2", "half4"},
                                           {"ushort2", "ushort4"},
                                           {"uchar4"}};
    return names[plane->channels][plane->width / 8];
}
