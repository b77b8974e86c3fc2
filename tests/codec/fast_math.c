/* Writes the texels and the decoded values of many records. They are made without arithmetic that
 * could round, so that only the codec can be changed by the compiler's flags. */
#include "tests/codec/coarse_txs.h"
#include "tests/codec/packed_txs.h"

#include <stdio.h>

enum { RECORDS = 100000 };

static uint64_t next_bits(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state ^ *state >> 32;
}

/* Any bits; a subnormal; or a value below 8, often with so few digits that it is a tie. */
static uint64_t next_value(uint64_t *state, txs_format format) {
    const uint64_t bits = next_bits(state), choice = next_bits(state) >> 32;
    const unsigned fraction = txs_float_fraction_bits(format);
    const uint64_t sign = bits & txs_float_sign(format), digits = bits % (UINT64_C(1) << fraction);
    const uint64_t exponent = txs_float_bias(format) + 2 - choice / 8 % 4;
    if (choice % 8 == 0) return bits;
    if (choice % 8 == 1) return sign | digits;
    if (choice % 8 == 2) return sign | txs_float_infinity(format) | (digits & 1);
    const unsigned dropped = choice % 8 < 5 ? fraction - (unsigned)(choice / 32 % 14) : 0;
    return sign | exponent << fraction | digits >> dropped << dropped;
}

static void fill(void *scalars, size_t size, txs_format format, uint64_t *state) {
    for (size_t offset = 0; offset < size; offset += txs_format_size(format))
        txs_scalar_put(scalars, offset, format, next_value(state, format));
}

#define WRITE(r)                                                                                   \
    do {                                                                                           \
        r##_texels texels;                                                                         \
        flow back;                                                                                 \
        r##_pack(&record, &texels);                                                                \
        r##_unpack(&texels, &back);                                                                \
        fwrite(&texels, sizeof texels, 1, stdout);                                                 \
        fwrite(&back, sizeof back, 1, stdout);                                                     \
    } while (0)

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < RECORDS; i++) {
        flow record = {.id = i};
        fill(&record.vel, sizeof record.vel, TXS_F32, &state);
        fill(&record.pressure, sizeof record.pressure, TXS_F64, &state);
        fill(record.dye, sizeof record.dye, TXS_F32, &state);
        fill(record.heat, sizeof record.heat, TXS_F64, &state);
        WRITE(packed);
        WRITE(coarse);
    }
    return fflush(stdout) != 0;
}
