/* Ranks on one node read each other's outgoing mail where it lies, in shared memory. */
#ifndef TXS_NODE_H
#define TXS_NODE_H

#include "src/mpi/ranks.h"

/* Pages of a tray, pinned if `gpu` is set. */
typedef struct txs_mapping {
    char *data;
    size_t size;
    struct txs_gpu *gpu;
} txs_mapping;

typedef struct txs_peer {
    txs_mapping mapping;
    char *mail;  /* what it has for this rank, or NULL if that must come as a message */
    int fetches; /* whether it reads this rank's tray, and so needs no message */
} txs_peer;

typedef struct txs_neighbours {
    txs_mapping tray; /* this rank's, if it has one to share */
    txs_peer *peers;  /* for each rank */
    int count;
    bool willing;
} txs_neighbours;

struct txs_mail_plan;

/* Free `node` whatever the result, which needs no other rank. A zeroed one may be freed too. */
txs_status txs_neighbours_create(const txs_ranks *ranks, txs_neighbours *node);
void txs_neighbours_free(txs_neighbours *node);

/* Collective. Shares what it can of a plan of one layer, and fails only if MPI does. */
txs_status txs_neighbours_share(const txs_ranks *ranks, const struct txs_mail_plan *plan,
                                txs_neighbours *node);

#endif
