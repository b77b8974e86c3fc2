#include "codecs/encodings.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

enum { VALUE_FORMATS = TXS_BF16 + 1 };

static const char *const names[] = {"f64", "f32", "f16", "bf16", "unorm8", "unorm16", "unorm32"};

const char *txs_format_name(txs_format format) { return names[format]; }

bool txs_field_format(const txs_field *field, txs_format *format) {
    *format = field->kind == TXS_BFLOAT ? TXS_BF16
              : field->size == 8        ? TXS_F64
              : field->size == 4        ? TXS_F32
                                        : TXS_F16;
    return field->scalar && !field->bit_count && field->size <= 8 &&
           (field->kind == TXS_FLOAT || field->kind == TXS_BFLOAT);
}

static double largest(txs_format format) {
    return txs_float_value(txs_float_infinity(format) - 1, format);
}

/* The gap between a format's values at the far end of a range. */
static double spacing(const txs_encoding *e) {
    const double end = fabs(e->low) > fabs(e->high) ? fabs(e->low) : fabs(e->high);
    const uint64_t bits = txs_min(txs_float_convert(txs_bits_of(end), TXS_F64, e->value),
                                  txs_float_infinity(e->value) - 2);
    return txs_float_value(bits + 1, e->value) - txs_float_value(bits, e->value);
}

/* What rounding a decoded value adds to its error. In a double, the arithmetic's own counts too. */
static double decoding_error(const txs_encoding *e) {
    return spacing(e) * (e->value == TXS_F64 ? 8 : 0.51);
}

txs_accuracy txs_encoding_accuracy(const txs_encoding *e) {
    if (txs_format_is_range(e->code))
        return (txs_accuracy){e->low, e->high, e->step / 2 + decoding_error(e), 0};
    return (txs_accuracy){-largest(e->code), largest(e->code), txs_float_value(1, e->code) / 2,
                          1 / (double)((uint64_t)2 << txs_float_fraction_bits(e->code))};
}

/* Whether some codes would decode to the same value, or to none. */
static bool is_finer(const txs_encoding *e) {
    if (txs_format_is_range(e->code))
        return e->step <= 2 * decoding_error(e) || e->low < -largest(e->value) ||
               e->high > largest(e->value);
    return txs_float_fraction_bits(e->code) > txs_float_fraction_bits(e->value) ||
           txs_float_bias(e->code) > txs_float_bias(e->value);
}

static bool take_word(const char **text, const char *word) {
    const size_t length = strlen(word);
    const bool found = strncmp(*text, word, length) == 0 && strchr(":, ", (*text)[length]);
    if (found) *text += length;
    return found;
}

static bool take_number(const char **text, locale_t plain, double *number) {
    if (**text != ':') return false;
    char *end = NULL;
    *number = strtod_l(++*text, &end, plain);
    const bool found = end != *text;
    *text = end;
    return found;
}

/* Reads what follows the "=" of an entry that is `length` long. */
static txs_status parse_entry(const char *entry, int length, locale_t plain,
                              txs_encoding *encoding) {
    const char *text = memchr(entry, '=', (size_t)length);
    if (!text) return TXS_REFUSE("encoding \"%.*s\": expected MEMBER=ENCODING", length, entry);
    text += 1 + strspn(text + 1, " ");
    txs_format code = TXS_F32;
    while (code <= TXS_UNORM32 && !take_word(&text, names[code])) code++;
    if (code > TXS_UNORM32)
        return TXS_REFUSE("encoding \"%.*s\": expected f32, f16, bf16, unorm8, unorm16 or unorm32",
                          length, entry);
    double low = 0, high = 1;
    if (txs_format_is_range(code) &&
        !(take_number(&text, plain, &low) && take_number(&text, plain, &high)))
        return TXS_REFUSE("encoding \"%.*s\": %s needs a range, as in %s:0:40", length, entry,
                          names[code], names[code]);
    const bool saturate = take_word(&text, ":saturate");
    if (text + strspn(text, " ") != entry + length)
        return TXS_REFUSE("encoding \"%.*s\": only :saturate may follow \"%.*s\"", length, entry,
                          (int)(text - entry), entry);
    *encoding = txs_encoding_make(TXS_F64, code, saturate, low, high);
    if (low < high && isnormal(encoding->step) && isnormal(encoding->scale)) return TXS_OK;
    return TXS_REFUSE("encoding \"%.*s\": the range must run from low to high, and be finite but "
                      "not vanishingly small",
                      length, entry);
}

typedef struct parser {
    const txs_fields *fields;
    const bool *stored;
    bool *chosen;
    locale_t plain;
    const txs_encoding **encoded;
} parser;

/* An entry has an encoding for each format that its members may have. */
static txs_status apply_entry(const parser *p, const char *entry, int length,
                              txs_encoding *by_format) {
    TXS_TRY(parse_entry(entry, length, p->plain, &by_format[TXS_F64]));
    for (txs_format value = TXS_F32; value <= TXS_BF16; value++) {
        by_format[value] = by_format[TXS_F64];
        by_format[value].value = value;
    }
    /* A record that is a bare float, or an array, has no name to give. */
    const size_t name_length = strcspn(entry, "=");
    const bool everything = name_length == strspn(entry, " ");
    memset(p->chosen, everything, p->fields->count * sizeof *p->chosen);
    if (!everything) TXS_TRY(txs_fields_choose(p->fields, entry, name_length, p->chosen));

    bool found = false;
    for (size_t i = 0; i < p->fields->count; i++) {
        const txs_field *field = &p->fields->items[i];
        txs_format value = TXS_F64;
        if (!p->chosen[i] || !p->stored[i] || !txs_field_format(field, &value)) continue;
        const char *problem =
            field->in_union             ? "is inside a union"
            : p->encoded[field->offset] ? "already has an encoding"
            : is_finer(&by_format[value])
                ? "cannot hold all those codes: the encoding is finer than its type"
                : NULL;
        if (problem)
            return TXS_REFUSE("encoding \"%.*s\": member %s %s", length, entry, field->path,
                              problem);
        p->encoded[field->offset] = &by_format[value];
        found = true;
    }
    return found ? TXS_OK
                 : TXS_REFUSE("encoding \"%.*s\": that member has no stored float or double",
                              length, entry);
}

txs_status txs_encodings_parse(const txs_fields *fields, const bool *stored, const char *text,
                               txs_encoding **encodings, const txs_encoding **encoded) {
    size_t entries = 1;
    for (const char *c = text; *c; c++) entries += *c == ',';
    *encodings = calloc(txs_min(entries, fields->count + 1) * VALUE_FORMATS, sizeof **encodings);
    const parser p = {fields, stored, calloc(txs_max(fields->count, 1), sizeof(bool)),
                      newlocale(LC_ALL_MASK, "C", (locale_t)0), encoded};
    txs_status status = *encodings && p.chosen && p.plain ? TXS_OK : TXS_NO_MEMORY("encodings");
    for (size_t i = 0; i < entries && status == TXS_OK; i++) {
        const size_t length = strcspn(text, ",");
        status = apply_entry(&p, text, (int)length, *encodings + i * VALUE_FORMATS);
        text += length + 1;
    }
    if (p.plain) freelocale(p.plain);
    free(p.chosen);
    return status;
}
