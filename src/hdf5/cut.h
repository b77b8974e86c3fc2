/* The box of a whole that one rank saves or loads. */
#ifndef TXS_CUT_H
#define TXS_CUT_H

#include "src/hdf5/checkpoint.h"
#include "src/shape.h"

/* A share, checked. */
typedef struct txs_cut {
    txs_region box; /* in the rank's store */
    txs_shape whole;
    int64_t origin[3];
    size_t records;
} txs_cut;

/* `share` may be NULL or zeroed, for all of a store of `shape`. */
txs_status txs_cut_create(txs_shape shape, const txs_share *share, txs_cut *cut);

/* Refuses cuts that overlap or leave a gap. Collective. */
txs_status txs_cut_check_cover(const txs_team *team, const txs_cut *cut);

/* Moves some box of the rank's store as packed records. */
txs_transfer txs_box_transfer(const txs_region *box, txs_stream stream);
/* Takes the cut's digest. */
txs_transfer txs_cut_transfer(const txs_cut *cut, txs_stream stream);

#endif
