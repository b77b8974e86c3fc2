/* A plan's encoded members, as the user would name them, and what happens to their values. */
#ifndef TXS_ENCODED_H
#define TXS_ENCODED_H

#include "codecs/plan.h"
#include "src/tool/conveyor.h"

/* Only finite values have an error, and only those whose codes are normal floats have a relative
 * one. */
typedef struct txs_loss {
    double largest_error, largest_relative_error;
    size_t saturated;
} txs_loss;

/* The outermost member whose floats all have one encoding. */
typedef struct txs_encoded_member {
    const txs_field *field;
    const txs_encoding *encoding; /* of its first float */
    txs_accuracy accuracy;        /* of its least accurate */
    txs_loss loss;                /* among the records rounded so far */
} txs_encoded_member;

typedef struct txs_encoded {
    const txs_plan *plan;
    txs_encoded_member *members; /* the caller frees these */
    size_t count;
} txs_encoded;

txs_status txs_encoded_list(const txs_plan *plan, txs_encoded *encoded);

/* Fills a chunk with seeded random bits, and values that fit. It writes whole words. */
void txs_encoded_invent(const txs_plan *plan, txs_chunk chunk);

/* Replaces each value with what its code stands for, and adds to its member's loss. Refuses a
 * value that does not fit. Several threads may call this at once. */
txs_status txs_encoded_round(const txs_encoded *encoded, txs_chunk chunk);

/* Names the first value that no code stands for. */
txs_status txs_encoded_check(const txs_plan *plan, txs_chunk chunk);

#endif
