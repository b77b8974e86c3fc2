/* The statements that carry a member's bytes between a value and a record's texels. */
#ifndef TXS_EMIT_MOVES_H
#define TXS_EMIT_MOVES_H

#include "codecs/emit_accessors.h"
#include "codecs/plan.h"

/* A stored byte of a member: where it is among the texels and in the member, and its bits. */
typedef struct txs_member_byte {
    size_t place, offset;
    unsigned char bits;
} txs_member_byte;

/* Where one accessor's bytes are. It has room for any accessor of its plan. */
typedef struct txs_footprint {
    const txs_plan *plan;
    bool *taken;         /* for each place: some member is stored there */
    unsigned char *bits; /* scratch, for each byte of the record */

    txs_member_byte *bytes; /* element by element, each in the order of its places */
    size_t *first;          /* element k has the bytes from first[k] up to first[k + 1] */
    size_t rank, elements;
    bool shares_bytes; /* with another member */
} txs_footprint;

/* Free `footprint` whatever the result. */
txs_status txs_footprint_create(const txs_plan *plan, txs_footprint *footprint);
void txs_footprint_free(txs_footprint *footprint);

/* Finds an accessor's bytes, and returns whether the plan stores any of them. */
bool txs_footprint_find(txs_footprint *footprint, const txs_accessor *accessor);

/* Writes the loads into, or the stores from, the variable called `value`. They also use `source`,
 * `cell`, and for elements a `k` that is in range. `name` is the codec's. */
void txs_footprint_emit(const txs_footprint *footprint, bool store, const char *name,
                        const char *value, FILE *out);

/* Writes one call of txs_move_bytes or txs_move_bits. */
void txs_move_emit(const char *to, size_t to_offset, const char *from, size_t from_offset,
                   size_t size, unsigned char bits, FILE *out);

#endif
