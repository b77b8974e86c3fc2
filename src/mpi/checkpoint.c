/* Checkpoints of all ranks. The HDF5 library does the work, as a team that talks through MPI. */
#include "src/call.h"
#include "src/hdf5/team.h"
#include "src/mpi/domain.h"
#include "src/shape.h"

#include <stdlib.h>

/* ---- The team ---- */

/* Its context is the caller's communicator, by a handle that needs no memory of ours to last. */
static txs_status ranks_of(void *context, txs_ranks *ranks) {
    return txs_ranks_find(MPI_Comm_f2c((MPI_Fint)(intptr_t)context), ranks);
}

static txs_status broadcast(void *context, void *data, size_t size) {
    txs_ranks ranks;
    TXS_TRY(ranks_of(context, &ranks));
    return TXS_MPI(MPI_Bcast, data, (int)size, MPI_BYTE, 0, ranks.comm);
}

static txs_status sum(void *context, uint64_t *values, size_t count) {
    txs_ranks ranks;
    TXS_TRY(ranks_of(context, &ranks));
    return TXS_MPI(MPI_Allreduce, MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_SUM,
                   ranks.comm);
}

static txs_status agree(void *context, txs_status status) {
    txs_ranks ranks;
    TXS_TRY(ranks_of(context, &ranks));
    return txs_ranks_agree(&ranks, status);
}

static txs_status form_team(MPI_Comm comm, txs_ranks *ranks, txs_team *team) {
    TXS_TRY(txs_ranks_find(comm, ranks));
    void *context = (void *)(intptr_t)MPI_Comm_c2f(comm);
    *team = (txs_team){ranks->rank, ranks->size, context, broadcast, sum, agree};
    return TXS_OK;
}

static txs_share share_of(const txs_domain *domain) {
    const txs_transfer t = txs_domain_transfer(domain, 0, domain->whole.layers);
    return (txs_share){t.part, t.whole, {t.origin[0], t.origin[1], t.origin[2]}};
}

/* ---- Saving ---- */

/* The ranks go through the stores together, so they must first agree on how many there are. */
static txs_status check_count(const txs_ranks *ranks, const txs_named_store *stores, size_t count) {
    uint64_t first = count;
    TXS_TRY(TXS_MPI(MPI_Bcast, &first, 1, MPI_UINT64_T, 0, ranks->comm));
    if (count > TXS_MAX_STORES)
        return TXS_REFUSE("%td stores are over the limit of %d", (ptrdiff_t)count, TXS_MAX_STORES);
    if (count && !stores) return TXS_REFUSE("stores is NULL");
    if (count == first) return TXS_OK;
    return TXS_REFUSE("there are %zu stores, but rank 0 has %zu", count, (size_t)first);
}

static txs_status find_share(const txs_ranks *ranks, const txs_store *store,
                             const txs_domain *domain, txs_share *share) {
    txs_terms terms = {.record = 0};
    txs_domain *all = NULL;
    TXS_TRY(txs_domains_gather(ranks, TXS_OK, store, domain, NULL, &terms, &all));
    *share = share_of(&all[ranks->rank]);
    free(all);
    return TXS_OK;
}

static txs_status save(MPI_Comm comm, const char *path, const txs_named_store *stores,
                       const txs_domain *domains, size_t count, const txs_save_options *options,
                       bool background, txs_saving **saving) {
    txs_ranks ranks;
    txs_team team;
    TXS_TRY(form_team(comm, &ranks, &team));
    txs_status status = check_count(&ranks, stores, count);
    txs_share *shares = status == TXS_OK ? calloc(count + 1, sizeof *shares) : NULL;
    if (status == TXS_OK && !shares) status = TXS_NO_MEMORY("the stores' shares");
    status = txs_ranks_agree(&ranks, status);
    for (size_t i = 0; status == TXS_OK && i < count; i++)
        status = find_share(&ranks, stores[i].store, domains ? &domains[i] : NULL, &shares[i]);
    if (status == TXS_OK)
        status = background ? txs_team_start(&team, path, stores, shares, count, options, saving)
                            : txs_team_save(&team, path, stores, shares, count, options);
    free(shares);
    return status;
}

txs_status txs_mpi_checkpoint_save(MPI_Comm comm, const char *path, const txs_named_store *stores,
                                   const txs_domain *domains, size_t count,
                                   const txs_save_options *options) {
    TXS_RANGE;
    return save(comm, path, stores, domains, count, options, false, NULL);
}

txs_status txs_mpi_checkpoint_start(MPI_Comm comm, const char *path, const txs_named_store *stores,
                                    const txs_domain *domains, size_t count,
                                    const txs_save_options *options, txs_saving **saving) {
    TXS_RANGE;
    if (saving) *saving = NULL;
    return save(comm, path, stores, domains, count, options, true, saving);
}

/* ---- Loading ---- */

txs_status txs_mpi_checkpoint_open(MPI_Comm comm, const char *path, txs_checkpoint **checkpoint) {
    TXS_RANGE;
    if (checkpoint) *checkpoint = NULL;
    txs_ranks ranks;
    txs_team team;
    TXS_TRY(form_team(comm, &ranks, &team));
    return txs_team_open(&team, path, checkpoint);
}

static txs_status choose_domain(const txs_ranks *ranks, const txs_checkpoint *checkpoint,
                                const char *name, const txs_domain *given, txs_domain *domain) {
    if (txs_domain_is_given(given)) {
        *domain = *given;
        return txs_domain_check(given);
    }
    txs_saved_store saved;
    char text[TXS_SHAPE_TEXT];
    TXS_TRY(txs_checkpoint_find(checkpoint, name, &saved));
    if (saved.shape.rank != 1)
        return TXS_REFUSE("%s is a grid of %s, so it needs a domain", saved.name,
                          txs_shape_text(saved.shape, text));
    txs_topology topology;
    TXS_TRY(txs_topology_read(ranks, 1, &topology));
    *domain = txs_domain_split(&topology, saved.shape, 0);
    return TXS_OK;
}

/* Each rank's schema may suit the file and yet not be the others'. */
static txs_status check_schemas(const txs_ranks *ranks, txs_store **store) {
    txs_terms terms = {.record = 0};
    const txs_status status =
        txs_terms_agree(ranks, txs_terms_describe(*store, NULL, &terms), &terms);
    if (status == TXS_OK) return TXS_OK;
    txs_store_destroy(*store);
    *store = NULL;
    return status;
}

txs_status txs_mpi_checkpoint_load(MPI_Comm comm, const txs_checkpoint *checkpoint,
                                   const char *name, const txs_schema *schema,
                                   const txs_domain *domain, int device,
                                   const txs_load_options *options, txs_store **store) {
    TXS_RANGE;
    if (store) *store = NULL;
    txs_ranks ranks;
    txs_team team;
    TXS_TRY(form_team(comm, &ranks, &team));
    txs_domain mine;
    TXS_TRY(txs_ranks_agree(&ranks, store ? choose_domain(&ranks, checkpoint, name, domain, &mine)
                                          : TXS_REFUSE("store is NULL")));
    const txs_share share = share_of(&mine);
    TXS_TRY(txs_team_load(&team, checkpoint, name, schema, txs_domain_shape(mine), &share, device,
                          options, store));
    return check_schemas(&ranks, store);
}
