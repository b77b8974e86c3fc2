/* Encodings: between a floating member's value and its shorter code. Both travel as bits, so that
 * the results are the same on the host and the GPU, whatever a program's floating-point flags. */
#ifndef TEXELSTORE_ENCODING_H
#define TEXELSTORE_ENCODING_H

#include <texelstore/texel.h>

typedef enum txs_format {
    TXS_F64,
    TXS_F32,
    TXS_F16,
    TXS_BF16,
    TXS_UNORM8, /* from here on, steps across a range */
    TXS_UNORM16,
    TXS_UNORM32
} txs_format;

typedef struct txs_encoding {
    txs_format value, code;
    bool saturate;
    uint32_t top;                  /* of a range: the largest code, */
    double low, high, step, scale; /* its ends, and the distance between codes and its inverse */
} txs_encoding;

TXS_INLINE unsigned txs_format_size(txs_format format) {
    if (format == TXS_F64) return 8;
    if (format == TXS_F32 || format == TXS_UNORM32) return 4;
    return format == TXS_UNORM8 ? 1 : 2;
}

TXS_INLINE bool txs_format_is_range(txs_format format) { return format >= TXS_UNORM8; }

/* A floating code has no range: give it 0 and 1. */
TXS_INLINE txs_encoding txs_encoding_make(txs_format value, txs_format code, bool saturate,
                                          double low, double high) {
    const uint32_t top = (uint32_t)(UINT64_MAX >> (64 - 8 * txs_format_size(code)));
    const txs_encoding encoding = {value, code, saturate,           top,
                                   low,   high, (high - low) / top, top / (high - low)};
    return encoding;
}

/* ---- Floating formats ---- */

TXS_INLINE unsigned txs_float_fraction_bits(txs_format format) {
    return format == TXS_F64 ? 52 : format == TXS_F32 ? 23 : format == TXS_F16 ? 10 : 7;
}

TXS_INLINE uint64_t txs_float_sign(txs_format format) {
    return (uint64_t)1 << (8 * txs_format_size(format) - 1);
}

TXS_INLINE uint64_t txs_float_infinity(txs_format format) {
    return txs_float_sign(format) - ((uint64_t)1 << txs_float_fraction_bits(format));
}

TXS_INLINE unsigned txs_float_bias(txs_format format) {
    return (unsigned)(txs_float_infinity(format) >> (txs_float_fraction_bits(format) + 1));
}

TXS_INLINE uint64_t txs_float_magnitude(uint64_t bits, txs_format format) {
    return bits & (txs_float_sign(format) - 1);
}

/* A GPU compares 32 bits in half the time of 64. */
TXS_INLINE bool txs_float_exceeds(uint64_t bits, txs_format format, uint64_t limit) {
    const uint64_t magnitude = txs_float_magnitude(bits, format);
    return format == TXS_F64 ? magnitude > limit : (uint32_t)magnitude > (uint32_t)limit;
}

TXS_INLINE bool txs_float_is_finite(uint64_t bits, txs_format format) {
    return !txs_float_exceeds(bits, format, txs_float_infinity(format) - 1);
}

TXS_INLINE double txs_double_of(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TXS_INLINE uint64_t txs_bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TXS_INLINE float txs_single_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TXS_INLINE uint32_t txs_single_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* These two take a magnitude that is not a NaN, to and from a double. */
TXS_INLINE uint64_t txs_float_widen(uint64_t bits, txs_format from) {
    const unsigned fraction = txs_float_fraction_bits(from);
    const uint64_t rebias = 1023 - txs_float_bias(from);
    if (from == TXS_F64) return bits;
    if (bits == txs_float_infinity(from)) return txs_float_infinity(TXS_F64);
    if (bits >> fraction) return (bits << (52 - fraction)) + (rebias << 52);
    return txs_bits_of((double)(uint32_t)bits * txs_double_of((rebias + 1 - fraction) << 52));
}

TXS_INLINE uint64_t txs_float_narrow(uint64_t bits, txs_format to) {
    const uint64_t rebias = 1023 - txs_float_bias(to), exponent = bits >> 52;
    if (to == TXS_F64) return bits;
    /* A subnormal result keeps the leading bit, and shifts further. */
    const uint64_t below = exponent > rebias ? 0 : rebias + 1 - exponent;
    const uint64_t shift = 52 - txs_float_fraction_bits(to) + below;
    if (shift > 54) return 0;
    const uint64_t exact = bits - ((rebias - below) << 52);
    const uint64_t rounded =
        (exact + ((uint64_t)1 << (shift - 1)) - 1 + (exact >> shift & 1)) >> shift;
    return rounded < txs_float_infinity(to) ? rounded : txs_float_infinity(to);
}

/* Rounds once, to nearest even. A NaN becomes the positive quiet NaN with no payload. */
TXS_INLINE uint64_t txs_float_convert(uint64_t bits, txs_format from, txs_format to) {
    const uint64_t magnitude = txs_float_magnitude(bits, from);
    const uint64_t nan = txs_float_infinity(to) | (uint64_t)1 << (txs_float_fraction_bits(to) - 1);
    const bool is_nan = txs_float_exceeds(bits, from, txs_float_infinity(from));
    if (from == to) return is_nan ? nan : bits;
    if (from == TXS_BF16 && to == TXS_F32) return is_nan ? nan : bits << 16;
#ifdef __CUDA_ARCH__
/* Where the GPU has an instruction for what follows. */
#define TXS_INSTRUCTION(from_format, from_type, in, to_format, to_type, out, text)                 \
    if (from == (from_format) && to == (to_format)) {                                              \
        to_type result;                                                                            \
        asm(text " %0, %1;" : "=" out(result) : in((from_type)bits));                              \
        return is_nan ? nan : result;                                                              \
    }
    TXS_INSTRUCTION(TXS_F64, uint64_t, "l", TXS_F32, uint32_t, "r", "cvt.rn.f32.f64");
    TXS_INSTRUCTION(TXS_F64, uint64_t, "l", TXS_F16, uint16_t, "h", "cvt.rn.f16.f64");
    TXS_INSTRUCTION(TXS_F32, uint32_t, "r", TXS_F16, uint16_t, "h", "cvt.rn.f16.f32");
    TXS_INSTRUCTION(TXS_F32, uint32_t, "r", TXS_F64, uint64_t, "l", "cvt.f64.f32");
    TXS_INSTRUCTION(TXS_F16, uint16_t, "h", TXS_F32, uint32_t, "r", "cvt.f32.f16");
    TXS_INSTRUCTION(TXS_F16, uint16_t, "h", TXS_F64, uint64_t, "l", "cvt.f64.f16");
#if __CUDA_ARCH__ >= 800
    TXS_INSTRUCTION(TXS_F32, uint32_t, "r", TXS_BF16, uint16_t, "h", "cvt.rn.bf16.f32");
#endif
#endif
    if (is_nan) return nan;
    return (magnitude == bits ? 0 : txs_float_sign(to)) |
           txs_float_narrow(txs_float_widen(magnitude, from), to);
}

TXS_INLINE double txs_float_value(uint64_t bits, txs_format format) {
    return txs_double_of(txs_float_convert(bits, format, TXS_F64));
}

/* ---- Ranges ---- */

/* Keeps the host's compiler from fusing or reordering the operations on either side. */
TXS_INLINE double txs_rounded(double value) {
#if defined __x86_64__ && !defined __CUDA_ARCH__
    __asm__ volatile("" : "+x"(value));
#elif !defined __CUDA_ARCH__
    __asm__ volatile("" : "+m"(value));
#endif
    return value;
}

TXS_INLINE double txs_rounded_product(double a, double b) {
#ifdef __CUDA_ARCH__
    return __dmul_rn(a, b);
#else
    return txs_rounded(a * b);
#endif
}

/* rint((x - low) / (high - low) * top), for x in the range. Adding 2^52 rounds to an integer, and
 * leaves it in the low bits. The division is slow, and matters only next to a tie. */
TXS_INLINE uint32_t txs_range_code(txs_encoding e, double x) {
    const double whole = 4503599627370496.0, from_low = txs_rounded(x - e.low);
    const double steps = txs_rounded_product(from_low, e.scale);
    double sum = txs_rounded(steps + whole);
    if (__builtin_fabs(steps - txs_rounded(sum - whole)) > 0.49999)
        sum =
            txs_rounded_product(txs_rounded(from_low / txs_rounded(e.high - e.low)), e.top) + whole;
    return (uint32_t)txs_bits_of(sum);
}

/* ---- Encoding and decoding ---- */

TXS_INLINE uint64_t txs_decode(txs_encoding e, uint32_t code) {
    if (!txs_format_is_range(e.code)) return txs_float_convert(code, e.code, e.value);
    const double x = code == e.top ? e.high : e.low + txs_rounded_product(code, e.step);
    return e.value == TXS_F64 ? txs_bits_of(x)
                              : txs_float_convert(txs_bits_of(x), TXS_F64, e.value);
}

/* Returns false if the value does not fit and may not saturate. Either way, one that does not fit
 * gets the nearest finite code, and a NaN in a range gets 0. */
TXS_INLINE bool txs_encode(txs_encoding e, uint64_t value, uint32_t *code) {
    const bool finite = txs_float_is_finite(value, e.value);
    if (!txs_format_is_range(e.code)) {
        *code = (uint32_t)txs_float_convert(value, e.value, e.code);
        if (txs_float_is_finite(*code, e.code) || !finite) return true;
        --*code;
        return e.saturate;
    }
    const double x = txs_float_value(value, e.value);
    if (finite && x >= e.low && x <= e.high) {
        *code = txs_range_code(e, x);
        return true;
    }
    const bool above = finite ? x > e.high : value == txs_float_infinity(e.value);
    *code = above ? e.top : 0;
    /* An end of the range, rounded to the member's type, may lie just outside it. */
    return e.saturate || value == txs_decode(e, *code);
}

/* ---- Values that do not fit ---- */

/* The first in index order that a store has not yet reported. */
typedef struct txs_misfit {
    unsigned lock;
    uint64_t rank; /* the complement of its position among all records' bytes; or 0 */
    double value;
} txs_misfit;

TXS_INLINE size_t txs_misfit_index(txs_misfit misfit) { return ~misfit.rank / TXS_MAX_RECORD_SIZE; }
TXS_INLINE size_t txs_misfit_offset(txs_misfit misfit) {
    return ~misfit.rank % TXS_MAX_RECORD_SIZE;
}

/* `index` is the record's in the whole, and `offset` the member's in the record. */
TXS_INLINE void txs_misfit_raise(txs_misfit *misfit, size_t index, size_t offset, double value) {
    const uint64_t rank = ~((uint64_t)index * TXS_MAX_RECORD_SIZE + offset);
#ifdef __CUDA_ARCH__
    volatile txs_misfit *shared = misfit;
    while (rank > shared->rank) {
        if (atomicExch(&misfit->lock, 1)) continue;
        __threadfence();
        if (rank > shared->rank) {
            shared->value = value;
            shared->rank = rank;
        }
        __threadfence();
        atomicExch(&misfit->lock, 0);
    }
#else
    while (rank > __atomic_load_n(&misfit->rank, __ATOMIC_RELAXED)) {
        if (__atomic_exchange_n(&misfit->lock, 1, __ATOMIC_ACQUIRE)) continue;
        if (rank > misfit->rank) {
            misfit->value = value;
            __atomic_store_n(&misfit->rank, rank, __ATOMIC_RELAXED);
        }
        __atomic_store_n(&misfit->lock, 0, __ATOMIC_RELEASE);
    }
#endif
}

#endif
