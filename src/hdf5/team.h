/* Checkpoints that several processes write and read together. One process is a team of one. */
#ifndef TXS_TEAM_H
#define TXS_TEAM_H

#include "codecs/private.h"

#include <texelstore-hdf5.h>

/* Every rank makes the same calls in the same order, on the thread that called the library. */
typedef struct txs_team {
    int rank, size;
    void *context;
    /* Copies rank 0's bytes, of which there are under 2^31, to the others. */
    txs_status (*broadcast)(void *context, void *data, size_t size);
    /* Replaces each value with its sum over the ranks, mod 2^64. `count` is from 1 to 2^21. */
    txs_status (*sum)(void *context, uint64_t *values, size_t count);
    /* Gives TXS_OK if every rank passed that, or else one failure and its message on all ranks. */
    txs_status (*agree)(void *context, txs_status status);
} txs_team;

/* One rank's records, as in txs_transfer: its store has record (0, 0, 0) at `origin` of `whole`.
 * `part` is zero for all of the store, or a box with every layer, which leaves halos out. It may be
 * empty. The ranks' parts must cover the whole just once. A zeroed share is a whole store. */
typedef struct txs_share {
    txs_part part;
    txs_shape whole;
    int64_t origin[3];
} txs_share;

/* These are the public calls of like name, made by every rank. Each fails on all ranks or on none,
 * whatever is wrong with one rank's arguments. The file must be one that all ranks can reach. */

/* `shares` has an entry for each store. Rank 0's path and attributes count; ranks whose names,
 * schemas or wholes differ are refused. */
TXS_PRIVATE txs_status txs_team_save(const txs_team *team, const char *path,
                                     const txs_named_store *stores, const txs_share *shares,
                                     size_t count, const txs_save_options *options);

/* The team is copied, and its context must last until txs_checkpoint_finish. That call is
 * collective, and is what puts the file in place. */
TXS_PRIVATE txs_status txs_team_start(const txs_team *team, const char *path,
                                      const txs_named_store *stores, const txs_share *shares,
                                      size_t count, const txs_save_options *options,
                                      txs_saving **saving);

/* Each rank gets an ordinary checkpoint, in which txs_checkpoint_find gives a store's whole. */
TXS_PRIVATE txs_status txs_team_open(const txs_team *team, const char *path,
                                     txs_checkpoint **checkpoint);

/* Makes a store of `shape` and fills the share's part; the rest is zero bits. The share's `whole`
 * must be the saved shape. With a zeroed share, `shape` is not used. */
TXS_PRIVATE txs_status txs_team_load(const txs_team *team, const txs_checkpoint *checkpoint,
                                     const char *name, const txs_schema *schema, txs_shape shape,
                                     const txs_share *share, int device,
                                     const txs_load_options *options, txs_store **store);

#endif
