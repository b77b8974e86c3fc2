/* The statements that carry a member's bytes between a value and a record's texels. */
#ifndef TXS_EMIT_MOVES_H
#define TXS_EMIT_MOVES_H

#include "codecs/emit_accessors.h"
#include "codecs/plan.h"

/* Up to this many planes or elements are written out one by one, so that their handles are
 * constants and their values stay in registers. Longer runs take a loop or arithmetic. */
enum { TXS_MAX_UNROLLED = 64 };

enum { TXS_INDENT = 4 };

/* A stored byte of a member: where it is among the texels and in the member, and its bits. */
typedef struct txs_member_byte {
    size_t place, offset;
    unsigned char bits;
} txs_member_byte;

/* Where one accessor's bytes are. It has room for any accessor of its plan. */
typedef struct txs_imprint {
    const txs_plan *plan;
    bool *taken;         /* for each place: some member is stored there */
    unsigned char *bits; /* scratch, for each byte of the record */

    txs_member_byte *bytes; /* element by element, each in the order of its places */
    size_t *first;          /* element k has the bytes from first[k] up to first[k + 1] */
    size_t rank, elements;
    bool shares_bytes; /* with another member */
} txs_imprint;

/* Free `imprint` whatever the result. */
txs_status txs_imprint_create(const txs_plan *plan, txs_imprint *imprint);
void txs_imprint_free(txs_imprint *imprint);

/* Finds an accessor's bytes, and returns whether the plan stores any of them. */
bool txs_imprint_find(txs_imprint *imprint, const txs_accessor *accessor);

/* Writes the loads into, or the stores from, the variable called `value`. They also use `source`,
 * `cell`, and for elements a `k` that is in range. `name` is the codec's. */
void txs_imprint_emit(const txs_imprint *imprint, bool store, const char *name, const char *value,
                      FILE *out);

typedef struct txs_move_text {
    const char *to, *from;
    size_t to_offset, from_offset, size;
    size_t unit; /* both addresses and the size are known to be multiples of this */
    unsigned char bits;
} txs_move_text;

/* Writes one call that moves words, bytes or bits. */
void txs_move_emit(txs_move_text move, FILE *out);

/* Writes a loop over `count` of the widest planes from `place`, whose texels lie end to end from
 * `offset` in `value`. */
void txs_loop_emit(bool store, const char *name, const char *value, size_t offset, size_t place,
                   size_t count, int indent, FILE *out);

#endif
