#include "src/hdf5/number.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Values pass through a long double, which holds every 64-bit integer on CUDA's hosts. */
_Static_assert(LDBL_MANT_DIG >= 64, "a long double is too short");

__extension__ typedef unsigned __int128 wide;

static bool is_integer(const txs_field *f) {
    return f->kind == TXS_INT || f->kind == TXS_UINT || f->kind == TXS_BOOL;
}

static bool is_long_double(const txs_field *f) {
    if (f->bit_count) return false;
    return LDBL_MANT_DIG == 64 ? f->kind == TXS_X87 : f->kind == TXS_FLOAT && f->size == 16;
}

static size_t bit_count(const txs_field *f) { return f->bit_count ? f->bit_count : 8 * f->size; }

/* What a type holds: `digits` binary digits, times powers of two up to `exponent`. */
typedef struct span {
    size_t digits, exponent;
    bool negative;
} span;

static span format_span(txs_format format) {
    return (span){txs_float_fraction_bits(format) + 1, txs_float_bias(format), true};
}

static bool has_range(const txs_scalar *s) {
    return s->encoding && txs_format_is_range(s->encoding->code);
}

/* Has no digits if the scalar is not a number that can be converted. */
static span span_of(const txs_scalar *s) {
    const txs_field *f = s->field;
    txs_format format = TXS_F64;
    if (txs_field_format(f, &format))
        return format_span(s->encoding && !has_range(s) ? s->encoding->code : format);
    if (is_long_double(f)) return (span){LDBL_MANT_DIG, LDBL_MAX_EXP, true};
    if (!is_integer(f) || s->size > sizeof(wide)) return (span){0};
    const bool negative = f->kind == TXS_INT;
    return (span){f->kind == TXS_BOOL ? 1 : bit_count(f) - negative, 0, negative};
}

static bool is_number(const txs_scalar *s) {
    const span held = span_of(s);
    return held.digits || held.negative;
}

static bool holds(span outer, span inner) {
    return outer.digits >= inner.digits && outer.exponent >= inner.exponent &&
           outer.negative >= inner.negative;
}

bool txs_scalar_same_bits(const txs_scalar *from, const txs_scalar *to) {
    if (from->encoding || to->encoding) return txs_encodings_agree(from->encoding, to->encoding);
    if (from->field->kind != to->field->kind) return false;
    if (from->field->bit_count || to->field->bit_count)
        return from->field->bit_count == to->field->bit_count;
    return from->size == to->size;
}

txs_change txs_scalar_change(const txs_scalar *from, const txs_scalar *to) {
    const bool held = holds(span_of(to), span_of(from));
    if (txs_scalar_same_bits(from, to)) return held ? TXS_SAME_BITS : TXS_NARROWED;
    if (!is_number(from) || !is_number(to) ||
        (is_integer(from->field) && span_of(from).digits > 64))
        return TXS_UNRELATED;
    return held && !has_range(to) ? TXS_WIDENED : TXS_NARROWED;
}

void txs_scalar_copy_bits(const txs_scalar *from, const unsigned char *in, const txs_scalar *to,
                          unsigned char *out) {
    for (size_t i = 0; i < from->field->bit_count; i++) {
        const size_t source = from->field->bit_offset + i, target = to->field->bit_offset + i;
        out[to->offset + target / 8] |=
            (unsigned char)((in[from->offset + source / 8] >> source % 8 & 1) << target % 8);
    }
}

static wide low_bits(size_t count) { return ~(wide)0 >> (8 * sizeof(wide) - count); }

static long double get(const txs_scalar *s, const unsigned char *in) {
    const txs_field *f = s->field;
    txs_format format = TXS_F64;
    if (is_long_double(f)) {
        long double value = 0;
        memcpy(&value, in + s->offset, s->size);
        return value;
    }
    wide bits = 0;
    memcpy(&bits, in + s->offset, s->size);
    if (txs_field_format(f, &format))
        return txs_float_value(
            s->encoding ? txs_decode(*s->encoding, (uint32_t)bits) : (uint64_t)bits, format);
    const size_t count = bit_count(f);
    bits = bits >> f->bit_offset & low_bits(count);
    if (f->kind != TXS_INT || !(bits >> (count - 1))) return (uint64_t)bits;
    return -(long double)(-bits & low_bits(count));
}

/* An inexact double on the way is made odd, so that the value is in effect rounded just once. */
static uint64_t round_to(long double value, txs_format format) {
    const double near = (double)value;
    uint64_t bits = txs_bits_of(near);
    if (format != TXS_F64 && isfinite(near) && near != value && !(bits & 1))
        bits = fabsl(value) > fabs(near) ? bits + 1 : bits - 1;
    return txs_float_convert(bits, TXS_F64, format);
}

static bool put_float(const txs_scalar *s, txs_format format, long double value, wide *bits) {
    uint64_t rounded = round_to(value, format);
    const bool overflowed = isfinite(value) && !txs_float_is_finite(rounded, format);
    *bits = rounded;
    if (!s->encoding) return !overflowed;
    uint32_t code = 0;
    rounded -= overflowed; /* the largest finite value, which can saturate */
    const bool fits = txs_encode(*s->encoding, rounded, &code);
    *bits = code;
    return fits && (!overflowed || s->encoding->saturate);
}

static bool put_integer(const txs_scalar *s, long double value, wide *bits) {
    const span held = span_of(s);
    const long double whole = rintl(value), end = ldexpl(1, (int)held.digits);
    if (!(whole >= (held.negative ? -end : 0) && whole < end)) return false;
    const wide magnitude = (wide)fabsl(whole);
    *bits = ((whole < 0 ? -magnitude : magnitude) & low_bits(bit_count(s->field)))
            << s->field->bit_offset;
    return true;
}

bool txs_scalar_convert(const txs_scalar *from, const unsigned char *in, const txs_scalar *to,
                        unsigned char *out, long double *value) {
    *value = get(from, in);
    txs_format format = TXS_F64;
    wide bits = 0;
    bool fits = true;
    if (is_long_double(to->field))
        memcpy(&bits, value, to->size);
    else if (txs_field_format(to->field, &format))
        fits = put_float(to, format, *value, &bits);
    else
        fits = put_integer(to, *value, &bits);
    for (size_t i = 0; i < to->size; i++) out[to->offset + i] |= (unsigned char)(bits >> 8 * i);
    return fits;
}
