/* Packed records on their way between ranks: two buffers, and the messages that carry them. */
#ifndef TXS_MAIL_H
#define TXS_MAIL_H

#include "src/memory.h"
#include "src/mpi/node.h"

/* The most bytes in one message, since MPI counts them in an int. Tests lower it. */
extern size_t txs_mail_limit;

enum { TXS_IN, TXS_OUT };

/* One direction's buffer. It has a layer after another, and in each a rank's records after
 * another's, in order of rank. */
typedef struct txs_tray {
    txs_block block;
    size_t records, bytes; /* in one layer */
    bool shared;           /* the block is the node's */
} txs_tray;

typedef struct txs_mail {
    txs_tray trays[2];
    struct txs_message *messages; /* those that come in are first */
    MPI_Request *requests;        /* with one more, for the vote */
    size_t count;
} txs_mail;

typedef struct txs_mail_plan {
    const size_t *records[2]; /* from and to each rank; this rank's own entries are not used */
    size_t packed_size, layers;
    int device;
    txs_block_kind on_host; /* the memory to use if MPI cannot take the device's */
    const txs_neighbours
        *node; /* if set, what it shares needs no messages, and no room on arrival */
} txs_mail_plan;

txs_status txs_mail_takes_device_memory(bool *takes);

/* Free `mail` whatever the result. A zeroed one may be freed too. */
txs_status txs_mail_create(const txs_ranks *ranks, const txs_mail_plan *plan, txs_mail *mail);
void txs_mail_free(txs_mail *mail);

/* Sends and receives it all, and waits. A rank that has failed still sends its buffer, whatever
 * that holds, so the vote can go with the messages and need not go before them. After it,
 * what the node's ranks wrote in their trays may be read, until the next vote. */
txs_status txs_mail_deliver(const txs_ranks *ranks, txs_status status, txs_mail *mail);

static inline void *txs_tray_layer(const txs_tray *tray, size_t layer) {
    return (char *)tray->block.data + layer * tray->bytes;
}

#endif
