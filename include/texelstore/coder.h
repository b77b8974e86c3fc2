/* How accessors encode and decode: in place, with each code in its value's first bytes. */
#ifndef TEXELSTORE_CODER_H
#define TEXELSTORE_CODER_H

#include <texelstore/codec.h>

typedef struct txs_coder {
    bool encodes;
    txs_fault *fault;     /* to tell of a value that does not fit, or NULL */
    size_t index, origin; /* of the record in the whole, and of the value in the record */
} txs_coder;

TXS_INLINE txs_coder txs_decoder(void) {
    const txs_coder coder = {false, NULL, 0, 0};
    return coder;
}

TXS_INLINE txs_coder txs_encoder(txs_fault *fault, size_t index, size_t origin) {
    const txs_coder coder = {true, fault, index, origin};
    return coder;
}

TXS_INLINE uint64_t txs_scalar_get(const void *value, size_t offset, txs_format format) {
    uint64_t bits = 0;
    txs_move_bytes(&bits, 0, value, offset, txs_format_size(format));
    return bits;
}

TXS_INLINE void txs_scalar_put(void *value, size_t offset, txs_format format, uint64_t bits) {
    txs_move_bytes(value, offset, &bits, 0, txs_format_size(format));
}

TXS_INLINE void txs_coder_apply(txs_coder coder, void *value, size_t offset, txs_encoding e) {
    if (!coder.encodes) {
        const uint32_t code = (uint32_t)txs_scalar_get(value, offset, e.code);
        txs_scalar_put(value, offset, e.value, txs_decode(e, code));
        return;
    }
    const uint64_t bits = txs_scalar_get(value, offset, e.value);
    uint32_t code;
    if (__builtin_expect(!txs_encode(e, bits, &code), 0) && coder.fault)
        txs_misfit_raise(&coder.fault->misfit, coder.index, coder.origin + offset,
                         txs_float_value(bits, e.value));
    txs_scalar_put(value, offset, e.code, code);
}

/* Declares `coded`, a copy of a value for a coder to work on. */
#define TXS_CODED_COPY(type, value)                                                                \
    TXS_BLANK(type) coded;                                                                         \
    txs_move_words(coded.bytes, 0, value, 0, sizeof(type), TXS_WORD_OF(type))

#endif
