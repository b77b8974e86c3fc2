/* The ranks of a communicator, and how they come to one outcome.
 *
 * A function here or beside this that takes a `status` is collective. Each rank passes its outcome
 * so far and goes on to make the call, which fails on all ranks if that or the call fails on any.
 */
#ifndef TXS_RANKS_H
#define TXS_RANKS_H

#include "codecs/error.h"

#include <texelstore-mpi.h>

typedef struct txs_ranks {
    MPI_Comm comm; /* the library's own, which returns its errors */
    int rank, size;
} txs_ranks;

txs_status txs_mpi_status(int code, const char *function);
#define TXS_MPI(function, ...) txs_mpi_status(function(__VA_ARGS__), #function)

/* The first call for a communicator duplicates it. The duplicate is freed along with it. */
txs_status txs_ranks_find(MPI_Comm comm, txs_ranks *ranks);

/* Agreement in two halves, so that the vote can travel along with other messages. */
typedef struct txs_vote {
    txs_status status;
    int loser; /* the lowest rank that failed, or the number of ranks */
} txs_vote;

txs_status txs_vote_cast(const txs_ranks *ranks, txs_status status, txs_vote *vote,
                         MPI_Request *request);
txs_status txs_vote_outcome(const txs_ranks *ranks, const txs_vote *vote);

txs_status txs_ranks_vote(const txs_ranks *ranks, txs_status status);

/* Inline, so that analysers see that a rank's own failure never turns into success. */
static inline txs_status txs_ranks_agree(const txs_ranks *ranks, txs_status status) {
    const txs_status agreed = txs_ranks_vote(ranks, status);
    return agreed == TXS_OK ? status : agreed;
}

#endif
