/* What the ranks of a call must have in common. */
#ifndef TXS_TERMS_H
#define TXS_TERMS_H

#include "src/mpi/ranks.h"

/* Zero those that a call does not have. */
typedef struct txs_terms {
    uint64_t record, members; /* fingerprints */
    txs_shape whole;          /* of rank 0 for lists that make a whole between them */
    size_t layer;             /* counted from 1, with 0 for all */
    int reach;
    bool order_free;
} txs_terms;

/* Sets the fingerprints, which depend on neither the device nor the placement of members. */
txs_status txs_terms_describe(const txs_store *store, const char *members, txs_terms *terms);

/* Returns this rank's outcome alone: `status`, or a refusal if its terms are not rank 0's. */
txs_status txs_terms_compare(const txs_ranks *ranks, txs_status status, const txs_terms *terms);

static inline txs_status txs_terms_agree(const txs_ranks *ranks, txs_status status,
                                         const txs_terms *terms) {
    const txs_status agreed = txs_ranks_vote(ranks, txs_terms_compare(ranks, status, terms));
    return agreed == TXS_OK ? status : agreed;
}

bool txs_shape_equal(txs_shape a, txs_shape b);

#endif
