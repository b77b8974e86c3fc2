/* Taking records through a series of stages, a chunk at a time, on several threads. A chunk stays
 * in one core's cache from its first stage to its last. */
#ifndef TXS_CONVEYOR_H
#define TXS_CONVEYOR_H

#include "src/memory.h"

/* Records that begin at index `first` in the whole. */
typedef struct txs_chunk {
    unsigned char *bytes;
    size_t first, count, size;
    txs_stream stream; /* its thread's own */
} txs_chunk;

typedef struct txs_conveyor {
    size_t records, record_size, step;
    unsigned workers;
    int device;
    txs_block buffers; /* a chunk for each worker, which the device reaches with no further copy */
} txs_conveyor;

/* Close `conveyor` whatever the result. A zeroed one may be closed. */
txs_status txs_conveyor_open(txs_conveyor *conveyor, size_t records, size_t record_size,
                             int device);
void txs_conveyor_close(txs_conveyor *conveyor);

typedef struct txs_stage {
    txs_status (*visit)(void *context, txs_chunk chunk);
    bool in_order; /* one chunk at a time, from the first; for one stage at most */
} txs_stage;

/* The stages end with a zeroed one, and the buffers begin as zero. Gives the failure of the
 * earliest chunk that has one. */
txs_status txs_conveyor_run(const txs_conveyor *conveyor, const txs_stage *stages, void *context);

#endif
