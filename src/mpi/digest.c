/* A digest is a sum over records, so the ranks' digests add up to the whole's. */
#include "src/call.h"
#include "src/mpi/domain.h"
#include "src/shape.h"

#include <stdlib.h>

static txs_status check(const txs_store *store, const txs_transfer *transfer,
                        const uint64_t *digest, txs_terms *terms, txs_region *box) {
    if (!store) return TXS_REFUSE("store is NULL");
    if (!digest) return TXS_REFUSE("digest is NULL");
    terms->order_free = transfer->order_free;
    if (!txs_part_is_layers(transfer->part))
        return TXS_REFUSE("the part of a digest over ranks must be all layers, or one");
    if (transfer->part.kind) terms->layer = transfer->part.origin[3] + 1;
    size_t first = 0, count = 0;
    return txs_part_resolve(txs_store_describe(store).shape, transfer->part, box, &first, &count);
}

txs_status txs_mpi_digest(MPI_Comm comm, const txs_store *store, const txs_domain *domain,
                          const txs_transfer *transfer, uint64_t *digest) {
    TXS_RANGE;
    static const txs_transfer everything;
    if (!transfer) transfer = &everything;
    txs_ranks ranks;
    TXS_TRY(txs_ranks_find(comm, &ranks));
    txs_terms terms = {.record = 0};
    txs_region box = {.address = 0};
    txs_domain *all = NULL;
    TXS_TRY(txs_domains_gather(&ranks, check(store, transfer, digest, &terms, &box), store, domain,
                               transfer->members, &terms, &all));
    txs_transfer share = txs_domain_transfer(&all[ranks.rank], box.origin[3], box.extent[3]);
    free(all);
    share.members = transfer->members;
    share.stream = transfer->stream;
    share.order_free = transfer->order_free;

    uint64_t own = 0;
    TXS_TRY(txs_ranks_agree(&ranks, txs_store_digest(store, &share, &own)));
    return TXS_MPI(MPI_Allreduce, &own, digest, 1, MPI_UINT64_T, MPI_SUM, ranks.comm);
}
