/* The cells that one rank's halo takes from another rank. Both list them in the same order. */
#ifndef TXS_BORDER_H
#define TXS_BORDER_H

#include "src/mpi/domain.h"

/* Counts them. `to` gets their indices in the taker's store and `from` those in the giver's, unless
 * it is NULL. */
size_t txs_border_list(const txs_domain *taker, const txs_domain *giver, const int periodic[3],
                       txs_reach reach, uint64_t *to, uint64_t *from);

#endif
