/* Plans, errors and devices, for people and as JSON. */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/tool/tool.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNEL = 4, WIDEST_CELL = 28 };

/* What a record's texels hold: for each byte, the first scalar field that has bits in it. */
typedef struct occupancy {
    const txs_field *owner[2 * TXS_MAX_RECORD_SIZE];
    bool shared[2 * TXS_MAX_RECORD_SIZE]; /* other fields have bits in it too */
} occupancy;

static bool is_stored(const txs_plan *plan, const txs_field *field, size_t byte) {
    return field->scalar && txs_field_bits(field, byte) & plan->mask[byte];
}

static bool is_stored_pointer(const txs_plan *plan, const txs_field *field) {
    return field->kind == TXS_POINTER && is_stored(plan, field, field->offset);
}

static const char *label(const txs_field *field) { return *field->path ? field->path : "value"; }

/* Whether a byte of UTF-8 is not the first of its letter. */
static bool continues(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

static int letters(const char *text) {
    int count = 0;
    for (; *text; text++) count += !continues(*text);
    return count;
}

static int longer(int length, const char *text) {
    return letters(text) > length ? letters(text) : length;
}

static const occupancy *survey(const txs_plan *plan) {
    static occupancy found;
    memset(&found, 0, sizeof found);
    for (size_t i = 0; i < plan->fields.count; i++) {
        const txs_field *field = &plan->fields.items[i];
        for (size_t byte = field->offset; byte < field->offset + field->size; byte++) {
            if (!is_stored(plan, field, byte)) continue;
            const size_t place = plan->place[byte];
            found.shared[place] = found.owner[place] != NULL;
            if (!found.owner[place]) found.owner[place] = field;
        }
    }
    return &found;
}

/* The members in a channel, as "a b+ -": + for more in the same bytes, - for none. */
static void describe(const occupancy *texels, size_t place, char *text, size_t room) {
    size_t length = 0;
    *text = '\0';
    for (size_t i = place; i < place + CHANNEL && length < room; i++) {
        const txs_field *owner = texels->owner[i];
        if (i > place && owner == texels->owner[i - 1]) continue;
        length += (size_t)snprintf(text + length, room - length, "%s%s%s", length ? " " : "",
                                   owner ? label(owner) : "-", texels->shared[i] ? "+" : "");
    }
    if (length < room) return;
    char *cut = text + room - sizeof "...";
    while (cut > text && continues(*cut)) cut--;
    memcpy(cut, "...", sizeof "...");
}

/* Whether one scalar fills the channel at `place` and runs on into the next. */
static bool runs_on(const occupancy *texels, size_t place) {
    const txs_field *owner = texels->owner[place];
    return owner && texels->owner[place + CHANNEL - 1] == owner &&
           texels->owner[place + 2 * CHANNEL - 1] == owner;
}

static void draw_planes(const txs_plan *plan, FILE *out) {
    const occupancy *texels = survey(plan);
    char text[WIDEST_CELL + 1];
    int cell = 1;
    for (size_t place = 0; place < plan->stored_size; place += CHANNEL) {
        describe(texels, place, text, sizeof text);
        cell = longer(cell, text);
    }
    int format = (int)strlen("format");
    for (size_t p = 0; p < plan->plane_count; p++)
        format = longer(format, txs_plan_format(&plan->planes[p]));
    fprintf(out, "  plane %-*s ", format, "format");
    for (int c = 0; c < plan->planes[0].width / CHANNEL; c++)
        fprintf(out, "%*c", c ? cell + 3 : 3, "xyzw"[c]);
    fputc('\n', out);

    for (size_t p = 0; p < plan->plane_count; p++) {
        const txs_plan_plane *plane = &plan->planes[p];
        const size_t end = plane->offset + (size_t)plane->width;
        fprintf(out, "  %5zu %-*s |", p, format, txs_plan_format(plane));
        for (size_t place = plane->offset; place < end; place += CHANNEL) {
            int width = cell;
            describe(texels, place, text, sizeof text);
            for (; place + CHANNEL < end && runs_on(texels, place); place += CHANNEL)
                width += cell + 3;
            fprintf(out, " %s%*s |", text, width - letters(text), "");
        }
        fputs(plane->row       ? " stacked under the last\n"
              : plane->texture ? " filtered\n"
                               : "\n",
              out);
    }
}

txs_number_label txs_show_exactly(double x) {
    txs_number_label n;
    snprintf(n.text, sizeof n.text, "%.*g", DBL_DIG, x);
    if (strtod(n.text, NULL) != x) snprintf(n.text, sizeof n.text, "%.*g", DBL_DECIMAL_DIG, x);
    return n;
}

/* Rounded up, so that what is printed is a bound too. */
static txs_number_label bound(double x) {
    txs_number_label n;
    double above = x;
    do {
        snprintf(n.text, sizeof n.text, "%.3g", above);
        above *= 1.0005;
    } while (strtod(n.text, NULL) < x);
    return n;
}

static void show_by_member(const txs_encoded *encoded, const char *heading,
                           void (*show)(const txs_encoded_member *, FILE *), FILE *out) {
    int width = 0;
    for (size_t i = 0; i < encoded->count; i++)
        width = longer(width, label(encoded->members[i].field));
    if (encoded->count) fprintf(out, "%s:\n", heading);
    for (size_t i = 0; i < encoded->count; i++) {
        const char *name = label(encoded->members[i].field);
        fprintf(out, "  %s%*s  ", name, width - letters(name), "");
        show(&encoded->members[i], out);
        fputc('\n', out);
    }
}

static void show_encoding(const txs_encoded_member *member, FILE *out) {
    const txs_accuracy a = member->accuracy;
    fprintf(out, "%s, %s to %s%s: error at most ", txs_format_name(member->encoding->code),
            txs_show_exactly(a.least).text, txs_show_exactly(a.most).text,
            member->encoding->saturate ? ", saturating" : "");
    if (a.relative > 0) fprintf(out, "%s of the value, or ", bound(a.relative).text);
    fputs(bound(a.absolute).text, out);
}

static void show_error(const txs_encoded_member *member, FILE *out) {
    fprintf(out, "%.3g", member->loss.largest_error);
    if (member->accuracy.relative > 0)
        fprintf(out, ", and %.3g of a value", member->loss.largest_relative_error);
    if (member->loss.saturated) fprintf(out, ", with %zu saturated", member->loss.saturated);
}

void txs_show_errors(const txs_encoded *encoded, FILE *out) {
    show_by_member(encoded, "Largest errors", show_error, out);
}

void txs_show_plan(const txs_subject *subject, FILE *out) {
    const txs_plan *plan = &subject->plan;
    fprintf(out, "%s: %zu bytes, aligned to %zu, %zu packed\n\n", subject->schema.name, plan->size,
            plan->align, plan->packed_size);
    draw_planes(plan, out);

    fprintf(out, "\n%zu bytes a record in %zu plane%s: ", plan->stored_size, plan->plane_count,
            plan->plane_count == 1 ? "" : "s");
    if (plan->stored_size > plan->size)
        fprintf(out, "%zu more than sizeof\n", plan->stored_size - plan->size);
    else
        fprintf(out, "%zu saved against sizeof (%zu%%)\n", plan->size - plan->stored_size,
                100 * (plan->size - plan->stored_size) / plan->size);
    if (subject->schema.omit) fprintf(out, "Omitted: %s\n", subject->schema.omit);
    show_by_member(&subject->encoded, "Encoded", show_encoding, out);

    size_t pointers = 0;
    for (size_t i = 0; i < plan->fields.count; i++)
        if (is_stored_pointer(plan, &plan->fields.items[i]))
            fprintf(out, "%s%s", pointers++ ? ", " : "Pointers: ", label(&plan->fields.items[i]));
    if (pointers)
        fputs("\n  A pointer is stored as bits, without what it points to. --omit leaves it out.\n",
              out);
}

/* JSON must be UTF-8, so a byte that is not is escaped. */
void txs_show_json_string(const char *text, FILE *out) {
    fputc('"', out);
    while (*text) {
        const unsigned char first = (unsigned char)*text;
        const int length = mblen(text, MB_CUR_MAX);
        if (length < 1 || first < ' ' || first == '"' || first == '\\') {
            fprintf(out, "\\u%04x", first);
            text++;
        } else {
            fwrite(text, 1, (size_t)length, out);
            text += length;
        }
    }
    fputc('"', out);
}

static void write_json_planes(const txs_plan *plan, FILE *out) {
    const occupancy *texels = survey(plan);
    for (size_t p = 0; p < plan->plane_count; p++) {
        const txs_plan_plane *plane = &plan->planes[p];
        fprintf(out, "%s\n    {\"format\": \"%s\", \"members\": [", p ? "," : "",
                txs_plan_format(plane));
        const txs_field *last = NULL;
        for (size_t i = plane->offset; i < plane->offset + (size_t)plane->width; i++) {
            if (!texels->owner[i] || texels->owner[i] == last) continue;
            if (last) fputs(", ", out);
            last = texels->owner[i];
            txs_show_json_string(last->path, out);
        }
        fprintf(out, "], \"filtered\": %s}", plane->texture ? "true" : "false");
    }
}

static void write_json_members(const txs_encoded *encoded, const char *indent,
                               void (*write)(const txs_encoded_member *, FILE *), FILE *out) {
    fputc('[', out);
    for (size_t i = 0; i < encoded->count; i++) {
        fprintf(out, "%s%s{\"member\": ", i ? "," : "", indent);
        txs_show_json_string(encoded->members[i].field->path, out);
        write(&encoded->members[i], out);
        fputc('}', out);
    }
    fputc(']', out);
}

static void write_json_number(const char *key, double x, FILE *out) {
    fprintf(out, ", \"%s\": %s", key, txs_show_exactly(x).text);
}

static void write_json_encoding(const txs_encoded_member *member, FILE *out) {
    fprintf(out, ", \"encoding\": \"%s\", \"saturate\": %s",
            txs_format_name(member->encoding->code), member->encoding->saturate ? "true" : "false");
    write_json_number("low", member->accuracy.least, out);
    write_json_number("high", member->accuracy.most, out);
    write_json_number("absolute_error", member->accuracy.absolute, out);
    write_json_number("relative_error", member->accuracy.relative, out);
}

static void write_json_error(const txs_encoded_member *member, FILE *out) {
    write_json_number("largest_error", member->loss.largest_error, out);
    if (member->accuracy.relative > 0)
        write_json_number("largest_relative_error", member->loss.largest_relative_error, out);
    fprintf(out, ", \"saturated\": %zu", member->loss.saturated);
}

void txs_show_errors_json(const txs_encoded *encoded, FILE *out) {
    write_json_members(encoded, "", write_json_error, out);
}

void txs_show_plan_json(const txs_subject *subject, FILE *out) {
    const txs_plan *plan = &subject->plan;
    fputs("{\n  \"type\": ", out);
    txs_show_json_string(subject->schema.name, out);
    fprintf(out,
            ",\n  \"size\": %zu,\n  \"align\": %zu,\n  \"packed_size\": %zu,\n"
            "  \"stored_size\": %zu,\n  \"access\": \"%s\",\n  \"mask\": \"",
            plan->size, plan->align, plan->packed_size, plan->stored_size,
            plan->access == TXS_GATHER ? "gather" : "sweep");
    for (size_t byte = 0; byte < plan->size; byte++) fprintf(out, "%02x", plan->mask[byte]);
    fputs("\",\n  \"pointers\": [", out);
    for (size_t i = 0, pointers = 0; i < plan->fields.count; i++) {
        if (!is_stored_pointer(plan, &plan->fields.items[i])) continue;
        if (pointers++) fputs(", ", out);
        txs_show_json_string(plan->fields.items[i].path, out);
    }
    fputs("],\n  \"encodings\": ", out);
    write_json_members(&subject->encoded, "\n    ", write_json_encoding, out);
    fputs(",\n  \"planes\": [", out);
    write_json_planes(plan, out);
    fputs("\n  ]\n}\n", out);
}

txs_device_label txs_show_device(int device) {
    txs_device_label name = {"host"};
    if (device != TXS_DEVICE_HOST) snprintf(name.text, sizeof name.text, "cuda:%d", device);
    return name;
}

txs_status txs_show_devices(FILE *out) {
    int count = 0;
    TXS_TRY(txs_device_count(&count));
    for (int device = TXS_DEVICE_HOST; device < count; device++) {
        txs_device_info info;
        TXS_TRY(txs_device_describe(device, &info));
        fprintf(out, "%-7s %s, %.1f GiB\n", txs_show_device(device).text, info.name,
                (double)info.memory / (1 << 30));
        if (device == TXS_DEVICE_HOST) continue;
        fprintf(out, "        largest grids: %zu x %zu; %zu x %zu in %zu layers; %zu x %zu x %zu\n",
                info.max_2d[0], info.max_2d[1], info.max_layered[0], info.max_layered[1],
                info.max_layered[2], info.max_3d[0], info.max_3d[1], info.max_3d[2]);
    }
    return TXS_OK;
}
