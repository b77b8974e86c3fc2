/* Migration. Each rank builds its new list beside the old one, and swaps the two only when all
 * ranks have theirs. A swap cannot fail, so no record is ever lost or doubled. */
#include "codecs/numbers.h"
#include "src/call.h"
#include "src/mpi/mail.h"
#include "src/mpi/terms.h"
#include "src/store.h"

#include <stdlib.h>

typedef struct migration {
    txs_ranks ranks;
    txs_store *list;
    txs_store next; /* the list's plan with other planes, unless nothing moves */
    txs_stream stream;
    size_t *records[2];    /* from and to each other rank */
    unsigned char *leaves; /* whether each record does */
    uint64_t *leavers;     /* their indices, by rank */
    txs_mail mail;
} migration;

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "counts travel as MPI_UINT64_T");

static txs_status check(const migration *m, const int *destinations, size_t count,
                        txs_terms *terms) {
    if (!m->list) return TXS_REFUSE("list is NULL");
    TXS_TRY(txs_list_check(m->list));
    const txs_shape shape = m->list->shape;
    if (count != shape.width)
        return TXS_REFUSE("there are %td destinations for a list of %zu records", (ptrdiff_t)count,
                          shape.width);
    if (count && !destinations) return TXS_REFUSE("destinations is NULL");
    terms->whole.layers = shape.layers;
    TXS_TRY(txs_terms_describe(m->list, NULL, terms));
    TXS_TRY(txs_capture_refuse(m->list, m->stream, "waits for other ranks"));
    TXS_TRY(txs_store_settle(m->list, m->stream));
    return txs_store_wait(m->list, m->stream);
}

/* A counting sort of the records that leave, which keeps each rank's in order. */
static txs_status sort(migration *m, const int *destinations, size_t count) {
    const int me = m->ranks.rank, size = m->ranks.size;
    size_t *going = m->records[TXS_OUT], *next = m->records[TXS_IN], leaving = 0;
    unsigned char *leaves = m->leaves;
    for (size_t i = 0; i < count; i++) {
        const int rank = destinations[i];
        if (rank == me) continue;
        if (rank < 0 || rank >= size)
            return TXS_FAIL(TXS_ERROR_INDEX,
                            "record %zu is bound for rank %d, and the ranks are 0 to %d", i, rank,
                            size - 1);
        leaves[i] = 1;
        going[rank]++;
    }
    for (int r = 0; r < size; leaving += going[r++]) next[r] = leaving;
    if (!leaving) return TXS_OK;
    m->leavers = malloc(leaving * sizeof *m->leavers);
    if (!m->leavers) return TXS_NO_MEMORY("the destinations");
    for (size_t i = 0; i < count; i++)
        if (leaves[i]) m->leavers[next[destinations[i]]++] = i;
    return TXS_OK;
}

static txs_status read_destinations(migration *m, const void *destinations, size_t count) {
    for (int direction = TXS_IN; direction <= TXS_OUT; direction++) {
        m->records[direction] = calloc((size_t)m->ranks.size, sizeof(size_t));
        if (!m->records[direction]) return TXS_NO_MEMORY("a table of ranks");
    }
    if (!count) return TXS_OK;
    m->leaves = calloc(count, 1);
    if (!m->leaves) return TXS_NO_MEMORY("the destinations");
    txs_block copy;
    txs_status status =
        txs_memory_bring(TXS_DEVICE_HOST, &destinations, count * sizeof(int), m->stream, &copy);
    if (status == TXS_OK) status = sort(m, destinations, count);
    txs_block_free(&copy, m->stream);
    return status;
}

/* Memory that is pinned for one use costs more than the store's own pinned staging does. */
static txs_status make_mail(migration *m) {
    TXS_TRY(TXS_MPI(MPI_Alltoall, m->records[TXS_OUT], 1, MPI_UINT64_T, m->records[TXS_IN], 1,
                    MPI_UINT64_T, m->ranks.comm));
    const txs_mail_plan plan = {.records = {m->records[TXS_IN], m->records[TXS_OUT]},
                                .packed_size = m->list->plan.packed_size,
                                .layers = m->list->shape.layers,
                                .device = m->list->device,
                                .on_host = TXS_BLOCK_PAGEABLE};
    return txs_mail_create(&m->ranks, &plan, &m->mail);
}

static txs_status pack(const migration *m) {
    const txs_tray *out = &m->mail.trays[TXS_OUT];
    for (size_t layer = 0; out->records && layer < m->list->shape.layers; layer++) {
        const txs_transfer gather = {
            .part = txs_part_indices(txs_indices_64(m->leavers, out->records), layer),
            .stream = m->stream,
            .packed = true};
        TXS_TRY(txs_store_download(m->list, txs_tray_layer(out, layer), out->bytes, &gather));
    }
    return TXS_OK;
}

static txs_status build(migration *m) {
    if (!m->mail.count) return TXS_OK;
    const txs_tray *in = &m->mail.trays[TXS_IN];
    const size_t count = m->list->shape.width, kept = count - m->mail.trays[TXS_OUT].records;
    txs_store *next = &m->next;
    *next = *m->list;
    next->shape.width = 0;
    next->capacity = txs_max(next->capacity, kept + in->records);
    TXS_TRY(txs_store_open(next, m->list->device, TXS_ANY_BITS));
    next->home = m->list->home; /* an evicted list can still be restored */

    txs_transfer transfer = {.stream = m->stream};
    if (kept) {
        next->shape.width = count;
        TXS_TRY(txs_store_copy(next, m->list, transfer.part, &transfer));
        if (kept < count) TXS_TRY(txs_store_remove(next, m->leaves, count, m->stream));
    }
    transfer.packed = true;
    return txs_store_append(next, in->records, in->block.data, in->block.size, &transfer);
}

static txs_status migrate(migration *m, const int *destinations, size_t count) {
    const txs_ranks *ranks = &m->ranks;
    txs_terms terms = {.record = 0};
    txs_status status = txs_terms_compare(ranks, check(m, destinations, count, &terms), &terms);
    if (status == TXS_OK) status = read_destinations(m, destinations, count);
    TXS_TRY(txs_ranks_agree(ranks, status));
    TXS_TRY(txs_ranks_agree(ranks, make_mail(m)));
    TXS_TRY(txs_mail_deliver(ranks, pack(m), &m->mail));
    TXS_TRY(txs_ranks_agree(ranks, build(m)));
    /* txs_store_swap would ask CUDA about the stream, which can fail. */
    if (m->mail.count) txs_store_exchange(m->list, &m->next);
    return TXS_OK;
}

txs_status txs_mpi_migrate(MPI_Comm comm, txs_store *list, const int *destinations, size_t count,
                           txs_stream stream) {
    TXS_RANGE;
    migration m = {.list = list, .stream = stream};
    TXS_TRY(txs_ranks_find(comm, &m.ranks));
    const txs_status status = migrate(&m, destinations, count);
    txs_mail_free(&m.mail);
    if (m.next.pending) txs_store_close(&m.next);
    free(m.leaves);
    free(m.leavers);
    free(m.records[TXS_IN]);
    free(m.records[TXS_OUT]);
    return status;
}
