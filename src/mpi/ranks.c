#include "src/mpi/ranks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

txs_status txs_mpi_status(int code, const char *function) {
    if (code == MPI_SUCCESS) return TXS_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return TXS_FAIL(TXS_ERROR_DEVICE, "%s failed: %s", function, text);
}

/* ---- The duplicate ---- */

/* It is kept in an attribute as its Fortran handle, an integer, so there is nothing to allocate. */
static int duplicate_key = MPI_KEYVAL_INVALID;

static MPI_Comm duplicate_in(void *attribute) {
    return MPI_Comm_f2c((MPI_Fint)(intptr_t)attribute);
}

static int free_duplicate(MPI_Comm comm, int key, void *attribute, void *extra) {
    (void)comm, (void)key, (void)extra;
    MPI_Comm duplicate = duplicate_in(attribute);
    return MPI_Comm_free(&duplicate);
}

static void create_key(void) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_duplicate, &duplicate_key, NULL);
}

static txs_status find_duplicate(MPI_Comm comm, MPI_Comm *duplicate) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    void *attribute = NULL;
    int found = 0;
    TXS_TRY(TXS_MPI(MPI_Comm_get_attr, comm, duplicate_key, &attribute, &found));
    if (found) {
        *duplicate = duplicate_in(attribute);
        return TXS_OK;
    }
    TXS_TRY(TXS_MPI(MPI_Comm_dup, comm, duplicate));
    TXS_TRY(TXS_MPI(MPI_Comm_set_errhandler, *duplicate, MPI_ERRORS_RETURN));
    attribute = (void *)(intptr_t)MPI_Comm_c2f(*duplicate);
    return TXS_MPI(MPI_Comm_set_attr, comm, duplicate_key, attribute);
}

txs_status txs_ranks_find(MPI_Comm comm, txs_ranks *ranks) {
    int begun = 0, ended = 0, inter = 0;
    MPI_Initialized(&begun);
    MPI_Finalized(&ended);
    if (!begun) return TXS_REFUSE("MPI_Init has not been called");
    if (ended) return TXS_REFUSE("MPI_Finalize has been called");
    if (comm == MPI_COMM_NULL) return TXS_REFUSE("comm is MPI_COMM_NULL");
    TXS_TRY(TXS_MPI(MPI_Comm_test_inter, comm, &inter));
    if (inter) return TXS_REFUSE("comm is an intercommunicator");
    TXS_TRY(find_duplicate(comm, &ranks->comm));
    TXS_TRY(TXS_MPI(MPI_Comm_rank, ranks->comm, &ranks->rank));
    return TXS_MPI(MPI_Comm_size, ranks->comm, &ranks->size);
}

/* ---- Agreement ---- */

/* MPI promises no order for memory that ranks share, so a vote has a fence on each side. */
txs_status txs_vote_cast(const txs_ranks *ranks, txs_status status, txs_vote *vote,
                         MPI_Request *request) {
    atomic_thread_fence(memory_order_seq_cst);
    *vote = (txs_vote){status, status == TXS_OK ? ranks->size : ranks->rank};
    if (!request)
        return TXS_MPI(MPI_Allreduce, MPI_IN_PLACE, &vote->loser, 1, MPI_INT, MPI_MIN, ranks->comm);
    return TXS_MPI(MPI_Iallreduce, MPI_IN_PLACE, &vote->loser, 1, MPI_INT, MPI_MIN, ranks->comm,
                   request);
}

txs_status txs_vote_outcome(const txs_ranks *ranks, const txs_vote *vote) {
    atomic_thread_fence(memory_order_seq_cst);
    if (vote->loser == ranks->size) return TXS_OK;
    struct {
        txs_status status;
        char message[TXS_MESSAGE_SIZE];
    } failure = {vote->status, ""};
    /* A failure that the ranks have already agreed on has its rank. */
    const char *message = txs_error_message();
    if (strncmp(message, "on rank ", strlen("on rank ")) == 0)
        (void)snprintf(failure.message, sizeof failure.message, "%s", message);
    else
        (void)snprintf(failure.message, sizeof failure.message, "on rank %d: %s", ranks->rank,
                       message);
    TXS_TRY(TXS_MPI(MPI_Bcast, &failure, sizeof failure, MPI_BYTE, vote->loser, ranks->comm));
    return TXS_FAIL(failure.status, "%s", failure.message);
}

txs_status txs_ranks_vote(const txs_ranks *ranks, txs_status status) {
    txs_vote vote;
    TXS_TRY(txs_vote_cast(ranks, status, &vote, NULL));
    return txs_vote_outcome(ranks, &vote);
}
