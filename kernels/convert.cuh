/* Encoding and decoding records' images in shared memory. */
#ifndef TXS_CONVERT_CUH
#define TXS_CONVERT_CUH

#include "codecs/formats.h"
#include "kernels/pieces.cuh"

/* A value or a code. At a grain of 4 it is aligned, but a double only to a word. */
DEVICE uint64_t read_scalar(const unsigned char *from, unsigned size, int grain) {
    if (grain == 4 && size == 2) return *(const uint16_t *)from;
    if (grain == 4 && size >= 4)
        return (size == 8 ? (uint64_t)((const uint32_t *)from)[1] << 32 : 0) |
               *(const uint32_t *)from;
    uint64_t bits = 0;
    for (unsigned k = 0; k < size; k++) bits |= (uint64_t)from[k] << (8 * k);
    return bits;
}

DEVICE void write_scalar(unsigned char *to, uint64_t bits, unsigned size, int grain) {
    if (grain == 4 && size == 2) {
        *(uint16_t *)to = (uint16_t)bits;
    } else if (grain == 4 && size >= 4) {
        *(uint32_t *)to = (uint32_t)bits;
        if (size == 8) ((uint32_t *)to)[1] = (uint32_t)(bits >> 32);
    } else {
        for (unsigned k = 0; k < size; k++) to[k] = (unsigned char)(bits >> (8 * k));
    }
}

/* Converts one run of scalars where it lies, in each held record. Returns whether all fit. */
DEVICE bool convert_run(txs_encoding e, const txs_conversion *run, const held_records *held,
                        bool encode, kernel_form form) {
    const unsigned value_size = txs_format_size(e.value), code_size = txs_format_size(e.code);
    bool fit = true;
    ROLLED (uint32_t at = run->at; at < run->at + run->count * value_size; at += value_size) {
        EACH_HELD (r) {
            unsigned char *scalar = shared_at(held->image[r] + at);
            const uint64_t bits = read_scalar(scalar, encode ? value_size : code_size, form.grain);
            uint32_t code = 0;
            if (encode) fit &= txs_encode(e, bits, &code) || !held->cell[r].valid;
            write_scalar(scalar, encode ? code : txs_decode(e, (uint32_t)bits),
                         encode ? code_size : value_size, form.grain);
        }
    }
    return fit;
}

DEVICE bool convert_window(const txs_window *w, const txs_conversion *runs,
                           const held_records *held, bool encode, kernel_form form) {
    bool fit = true;
    ROLLED (uint32_t n = 0; n < w->conversions[1]; n++) {
        txs_encoding e = runs[n].encoding;
        if (form.grain == 4) {
            TXS_WITH_FORMATS(e, fit &= convert_run(e, &runs[n], held, encode, form))
        } else {
            fit &= convert_run(e, &runs[n], held, encode, form);
        }
    }
    return fit;
}

/* Encodes scalar k of a run from a buffer's record, and reports it if it does not fit. */
DEVICE uint32_t encode_from_buffer(const txs_conversion *run, uint32_t k, uint64_t record,
                                   size_t index, const txs_reporting *to) {
    const txs_encoding e = run->encoding;
    const uint32_t offset = run->source + k * txs_format_size(e.value);
    const unsigned char *from = (const unsigned char *)record + offset;
    const uint64_t value = (uint64_t)from % 4 ? read_scalar(from, txs_format_size(e.value), 1)
                                              : read_scalar(from, txs_format_size(e.value), 4);
    uint32_t code = 0;
    if (!txs_encode(e, value, &code))
        txs_misfit_raise(to->misfit, index, to->origin + offset, txs_float_value(value, e.value));
    return code;
}

/* The index in the whole of a thread's record. */
DEVICE size_t index_of(const txs_reporting *to, const block_tile *tile, const thread_slot *s) {
    size_t index = to->index;
    UNROLLED (int axis = 0; axis < 3; axis++)
        index += (tile->origin[axis] + s->at[axis]) * to->index_step[axis];
    return index;
}

#endif
