/* Who owns which cells. */
#ifndef TXS_DOMAIN_H
#define TXS_DOMAIN_H

#include "src/mpi/terms.h"

typedef struct txs_topology {
    int ranks[3], periodic[3], place[3]; /* for each axis */
} txs_topology;

/* Reads a communicator that must have a dimension for each of `axes`. */
txs_status txs_topology_read(const txs_ranks *ranks, int axes, txs_topology *topology);

/* A domain of `whole` that is this rank's even share. */
txs_domain txs_domain_split(const txs_topology *topology, txs_shape whole, size_t halo);

static inline bool txs_domain_is_given(const txs_domain *domain) {
    return domain && domain->whole.rank;
}

/* Refuses a domain that is malformed, whatever the other ranks have. */
txs_status txs_domain_check(const txs_domain *domain);

/* The halo's width on one axis. */
static inline size_t txs_domain_margin(const txs_domain *domain, int axis) {
    return axis < domain->whole.rank ? domain->halo : 0;
}

/* A transfer of the rank's own cells in `layers` layers from `layer`, placed in the whole. */
txs_transfer txs_domain_transfer(const txs_domain *domain, size_t layer, size_t layers);

/* Checks the store against the domain, the terms against rank 0's, and that the domains cover the
 * whole. A list that is given no domain gets one. `*all` is then each rank's, for the caller to
 * free, or NULL after a failure. This fills in the terms' fingerprints and whole. */
txs_status txs_domains_gather(const txs_ranks *ranks, txs_status status, const txs_store *store,
                              const txs_domain *domain, const char *members, txs_terms *terms,
                              txs_domain **all);

#endif
