#include "tests/codes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const number_format number_formats[] = {
    {"f64", 8, 53, 1024}, {"f32", 4, 24, 128},  {"f16", 2, 11, 16},  {"bf16", 2, 8, 128},
    {"unorm8", 1, 0, 0},  {"unorm16", 2, 0, 0}, {"unorm32", 4, 0, 0}};

static uint64_t leading_one(const number_format *f) { return (uint64_t)1 << (f->digits - 1); }
static uint64_t sign_bit(const number_format *f) { return (uint64_t)1 << (8 * f->size - 1); }
static uint64_t all_ones(const number_format *f) { return 2 * sign_bit(f) - 1; }
static uint64_t infinity_bits(const number_format *f) { return sign_bit(f) - leading_one(f); }

double number_value(const number_format *format, uint64_t bits) {
    const uint64_t magnitude = bits & (sign_bit(format) - 1);
    const double sign = bits & sign_bit(format) ? -1 : 1;
    if (magnitude > infinity_bits(format)) return NAN;
    if (magnitude == infinity_bits(format)) return sign * HUGE_VAL;
    const uint64_t field = magnitude >> (format->digits - 1);
    const uint64_t binades = field ? field - 1 : 0; /* above the subnormals' */
    return sign * ldexp((double)(magnitude - binades * leading_one(format)),
                        (int)binades + 3 - format->max_exponent - format->digits);
}

uint64_t number_bits(const number_format *format, double x) {
    if (isnan(x)) return infinity_bits(format) + leading_one(format) / 2;
    const uint64_t sign = signbit(x) ? sign_bit(format) : 0;
    const int least = 3 - format->max_exponent;
    int exponent = 0;
    frexp(x, &exponent);
    if (isinf(x) || exponent > format->max_exponent) return sign | infinity_bits(format);
    if (x == 0 || exponent < least) exponent = least;
    const double steps = nearbyint(ldexp(fabs(x), format->digits - exponent));
    return sign | ((uint64_t)(exponent - least) * leading_one(format) + (uint64_t)steps);
}

uint64_t number_load(const number_format *format, const void *from) {
    uint64_t bits = 0;
    memcpy(&bits, from, format->size);
    return bits;
}

void number_store(const number_format *format, void *to, uint64_t bits) {
    memcpy(to, &bits, format->size);
}

coding coding_parse(const number_format *value, const char *text) {
    coding c = {.value = value, .code = number_formats};
    while (strncmp(text, c.code->name, strlen(c.code->name)) != 0) c.code++;
    text += strlen(c.code->name);
    if (!c.code->digits) {
        char *rest = NULL;
        c.low = strtod(text + 1, &rest);
        c.high = strtod(rest + 1, &rest);
        text = rest;
    }
    c.saturate = *text == ':';
    return c;
}

bool coding_encode(const coding *c, uint64_t value, uint64_t *code) {
    const double x = number_value(c->value, value);
    if (c->code->digits) {
        *code = number_bits(c->code, x);
        const bool overflows = isfinite(x) && isinf(number_value(c->code, *code));
        *code -= overflows;
        return !overflows || c->saturate;
    }
    if (x >= c->low && x <= c->high) {
        *code = (uint64_t)rint((x - c->low) / (c->high - c->low) * (double)all_ones(c->code));
        return true;
    }
    *code = x > c->high ? all_ones(c->code) : 0;
    return c->saturate || value == number_bits(c->value, *code ? c->high : c->low);
}

uint64_t coding_decode(const coding *c, uint64_t code) {
    if (c->code->digits) return number_bits(c->value, number_value(c->code, code));
    if (code == all_ones(c->code)) return number_bits(c->value, c->high);
    /* Volatile, so that it is not fused with the sum. */
    const volatile double along = (double)code * ((c->high - c->low) / (double)all_ones(c->code));
    return number_bits(c->value, c->low + along);
}

uint64_t coding_random_wild(const coding *c, rng *r) {
    const double special[] = {0, -0.0, HUGE_VAL, -HUGE_VAL, NAN, c->low, c->high, 65520, -1e300};
    const uint64_t lot = rng_next(r), bits = rng_next(r);
    const uint64_t code = bits & all_ones(c->code), nudge = lot / 16 % 3 - 1;
    if (lot % 16 == 0) return bits & all_ones(c->value);
    if (lot % 16 == 1)
        return (number_bits(c->value, RNG_PICK(r, special)) + nudge) & all_ones(c->value);
    const double from = number_value(c->value, coding_decode(c, code));
    const double to = number_value(c->value, coding_decode(c, code ^ 1));
    const double along = lot % 16 < 8 ? 0.5 : (double)(lot >> 40) / (1 << 24);
    return (number_bits(c->value, from + (to - from) * along) + nudge) & all_ones(c->value);
}

uint64_t coding_random(const coding *c, rng *r) {
    for (uint64_t code = 0;;) {
        const uint64_t value = coding_random_wild(c, r);
        if (coding_encode(c, value, &code)) return value;
    }
}
