/* Halo exchange. The cells to send and to fill are listed once, by index. An exchange is then a
 * gather, the mail and a scatter, whatever the faces, edges and corners. */
#include "src/call.h"
#include "src/cuda/cuda.h"
#include "src/mpi/border.h"
#include "src/mpi/mail.h"
#include "src/store.h"

#include <stdlib.h>
#include <string.h>

/* Lists of cells: those that are mail, and those that the rank is its own neighbour for. */
enum { RECEIVED = TXS_IN, SENT = TXS_OUT, COPIED_TO, COPIED_FROM, LISTS };

/* A run of the listed cells, and where their packed records are. */
typedef struct leg {
    size_t first, count;
    char *data;
    txs_location location;
} leg;

struct txs_halo {
    txs_ranks ranks; /* with a communicator of its own, which outlasts the caller's */
    txs_shape shape;
    uint64_t record, plan; /* fingerprints; a store with that plan is known to have that record */
    char *members;
    txs_neighbours node;
    txs_mail mail;
    int device;
    txs_block indices, copied; /* on that device; the second has packed records */
    leg *legs;                 /* the gathers, then the scatters */
    size_t gathers, leg_count;
};

/* ---- Which cells ---- */

typedef struct survey {
    const txs_domain *all;
    txs_topology topology;
    txs_reach reach;
    size_t *records[2]; /* from and to each rank */
    uint64_t *lists[LISTS];
    size_t firsts[LISTS], counts[LISTS];
    txs_mail_plan mail;
} survey;

static size_t list_border(const survey *s, int taker, int giver, uint64_t *to, uint64_t *from) {
    return txs_border_list(&s->all[taker], &s->all[giver], s->topology.periodic, s->reach, to,
                           from);
}

static uint64_t *list_end(const survey *s, int list) {
    return s->lists[list] ? s->lists[list] + s->counts[list] : NULL;
}

/* Counts the cells of each list, and writes their indices if the lists are there. */
static void list_cells(survey *s, const txs_ranks *ranks) {
    const int me = ranks->rank;
    memset(s->counts, 0, sizeof s->counts);
    for (int r = 0; r < ranks->size; r++) {
        if (r == me) continue;
        s->counts[RECEIVED] += s->records[TXS_IN][r] =
            list_border(s, me, r, list_end(s, RECEIVED), NULL);
        s->counts[SENT] += s->records[TXS_OUT][r] = list_border(s, r, me, NULL, list_end(s, SENT));
    }
    s->counts[COPIED_TO] = s->counts[COPIED_FROM] =
        list_border(s, me, me, s->lists[COPIED_TO], s->lists[COPIED_FROM]);
}

/* ---- Preparing ---- */

static txs_status make_lists(txs_halo *halo, survey *s) {
    list_cells(s, &halo->ranks);
    size_t total = 0;
    for (int list = 0; list < LISTS; list++) total += s->counts[list];
    if (!total) return TXS_OK;
    const size_t bytes = total * sizeof(uint64_t);
    TXS_TRY(txs_block_create(halo->device, TXS_BLOCK_DEVICE, bytes, NULL, &halo->indices));
    uint64_t *indices = malloc(bytes);
    if (!indices) return TXS_NO_MEMORY("the indices of a halo");
    size_t first = 0;
    for (int list = 0; list < LISTS; first += s->counts[list++]) {
        s->lists[list] = indices + first;
        s->firsts[list] = first;
    }
    list_cells(s, &halo->ranks);
    const txs_status status = txs_memory_copy(halo->indices.data, indices, bytes, NULL);
    free(indices);
    return status;
}

static txs_status prepare(txs_halo *halo, const txs_store *store, const char *members, survey *s) {
    const txs_store_info info = txs_store_describe(store);
    txs_mail_plan *plan = &s->mail;
    *plan = (txs_mail_plan){
        .layers = 1, .device = info.device, .on_host = TXS_BLOCK_PINNED, .node = &halo->node};
    halo->shape = info.shape;
    halo->device = info.device;
    halo->plan = store->plan.fingerprint;
    if (members) halo->members = strdup(members);
    if (members && !halo->members) return TXS_NO_MEMORY("a choice of members");
    TXS_TRY(txs_store_packed_size(store, members, &plan->packed_size));
    TXS_TRY(txs_topology_read(&halo->ranks, info.shape.rank, &s->topology));

    size_t *records = calloc(2 * (size_t)halo->ranks.size, sizeof *records);
    if (!records) return TXS_NO_MEMORY("a table of neighbours");
    plan->records[TXS_IN] = s->records[TXS_IN] = records;
    plan->records[TXS_OUT] = s->records[TXS_OUT] = records + halo->ranks.size;
    TXS_TRY(make_lists(halo, s));
    TXS_TRY(txs_neighbours_create(&halo->ranks, &halo->node));
    return txs_block_create(info.device, TXS_BLOCK_DEVICE, s->counts[COPIED_TO] * plan->packed_size,
                            NULL, &halo->copied);
}

static void add_leg(txs_halo *halo, size_t first, size_t count, void *data) {
    if (count) halo->legs[halo->leg_count++] = (leg){.first = first, .count = count, .data = data};
}

/* Messages from one rank after another lie together, and make one leg. */
static void add_arrivals(txs_halo *halo, const survey *s) {
    size_t first = s->firsts[RECEIVED], posted = 0;
    bool joins = false;
    for (int r = 0; r < halo->ranks.size; r++) {
        const size_t count = s->records[TXS_IN][r];
        if (!count) continue;
        char *near = halo->node.peers[r].mail, *tray = halo->mail.trays[TXS_IN].block.data;
        if (joins && !near)
            halo->legs[halo->leg_count - 1].count += count;
        else
            add_leg(halo, first, count, near ? near : tray + posted * s->mail.packed_size);
        joins = !near;
        posted += near ? 0 : count;
        first += count;
    }
}

/* Large mail crosses the bus by the copy engine. It is last out and first in, so that the kernels
 * follow each other, and take one turn on a GPU that ranks share. */
static txs_status connect_ranks(txs_halo *halo, const survey *s) {
    TXS_TRY(txs_neighbours_share(&halo->ranks, &s->mail, &halo->node));
    TXS_TRY(txs_mail_create(&halo->ranks, &s->mail, &halo->mail));
    size_t most = LISTS;
    for (int r = 0; r < halo->ranks.size; r++) most += s->records[TXS_IN][r] > 0;
    halo->legs = calloc(most, sizeof *halo->legs);
    if (!halo->legs) return TXS_NO_MEMORY("a table of neighbours");
    add_leg(halo, s->firsts[COPIED_FROM], s->counts[COPIED_FROM], halo->copied.data);
    add_leg(halo, s->firsts[SENT], s->counts[SENT], halo->mail.trays[TXS_OUT].block.data);
    halo->gathers = halo->leg_count;
    add_arrivals(halo, s);
    add_leg(halo, s->firsts[COPIED_TO], s->counts[COPIED_TO], halo->copied.data);
    for (leg *l = halo->legs; l < halo->legs + halo->leg_count; l++)
        TXS_TRY(txs_cuda_locate(l->data, l->count * s->mail.packed_size, &l->location));
    return TXS_OK;
}

static void free_halo(txs_halo *halo) {
    if (!halo) return;
    txs_mail_free(&halo->mail);
    txs_neighbours_free(&halo->node);
    free(halo->legs);
    txs_block_free(&halo->indices, NULL);
    txs_block_free(&halo->copied, NULL);
    free(halo->members);
    free(halo);
}

static txs_status check_creation(const txs_domain *domain, txs_reach reach, txs_halo **halo) {
    if (!halo) return TXS_REFUSE("halo is NULL");
    if (!txs_domain_is_given(domain)) return TXS_REFUSE("a halo exchange needs a domain");
    if (reach >= TXS_FACES && reach <= TXS_CORNERS) return TXS_OK;
    return TXS_REFUSE("reach %d is not TXS_FACES, TXS_EDGES or TXS_CORNERS", (int)reach);
}

txs_status txs_halo_create(MPI_Comm comm, const txs_store *store, const txs_domain *domain,
                           const char *members, txs_reach reach, txs_halo **halo) {
    TXS_RANGE;
    if (halo) *halo = NULL;
    txs_ranks ranks;
    TXS_TRY(txs_ranks_find(comm, &ranks));
    txs_terms terms = {.reach = (int)reach};
    txs_domain *all = NULL;
    TXS_TRY(txs_domains_gather(&ranks, check_creation(domain, reach, halo), store, domain, members,
                               &terms, &all));

    txs_halo *made = calloc(1, sizeof *made);
    if (made) *made = (txs_halo){.ranks = ranks, .record = terms.record};
    survey s = {.all = all, .reach = reach};
    txs_status status = txs_ranks_agree(&ranks, made ? prepare(made, store, members, &s)
                                                     : TXS_NO_MEMORY("a halo exchange"));
    if (status == TXS_OK) status = txs_ranks_agree(&ranks, connect_ranks(made, &s));
    free(s.records[TXS_IN]);
    free(all);
    if (status == TXS_OK) status = TXS_MPI(MPI_Comm_dup, ranks.comm, &made->ranks.comm);
    if (status == TXS_OK && halo)
        *halo = made;
    else
        free_halo(made);
    return status;
}

void txs_halo_destroy(txs_halo *halo) {
    int ended = 0;
    MPI_Finalized(&ended);
    if (halo && !ended) MPI_Comm_free(&halo->ranks.comm);
    free_halo(halo);
}

/* ---- Exchanging ---- */

static txs_status check_store(txs_halo *halo, const txs_store *store, txs_stream stream) {
    if (!store) return TXS_REFUSE("store is NULL");
    const txs_shape shape = txs_store_describe(store).shape;
    const txs_shape expected = txs_shape_layered(halo->shape, shape.layers);
    char has[TXS_SHAPE_TEXT], needs[TXS_SHAPE_TEXT];
    if (!txs_shape_equal(shape, expected))
        return TXS_REFUSE("the store is %s, but the exchange was made for %s",
                          txs_shape_text(shape, has), txs_shape_text(expected, needs));
    if (store->plan.fingerprint != halo->plan) {
        txs_terms terms;
        TXS_TRY(txs_terms_describe(store, NULL, &terms));
        if (terms.record != halo->record)
            return TXS_REFUSE("the store's schema is not the one that the exchange was made for");
        halo->plan = store->plan.fingerprint;
    }
    return txs_capture_refuse(store, stream, "waits for other ranks");
}

/* Makes one job of all the lists, for the legs to borrow from. The lists are right by construction,
 * so the kernels that would check them, which outnumber those that do the work, are left out. */
static txs_status make_job(const txs_halo *halo, const txs_store *store, size_t layer,
                           txs_stream stream, txs_job *job) {
    const txs_indices all =
        txs_indices_64(halo->indices.data, halo->indices.size / sizeof(uint64_t));
    const txs_transfer transfer = {.part = txs_part_indices(all, layer),
                                   .members = halo->members,
                                   .stream = stream,
                                   .async = true,
                                   .packed = true};
    TXS_TRY(txs_store_job(store, TXS_WITHOUT_BUFFER, &transfer, job));
    if (store->device == halo->device) return TXS_OK;
    return txs_job_admit(store, job, TXS_IN_RANGE); /* which brings the indices to it */
}

/* Runs the gathers or the scatters, and waits even if only some were queued. */
static txs_status move(const txs_halo *halo, const txs_store *store, const txs_job *job,
                       txs_direction direction) {
    const size_t end = direction == TXS_DOWN ? halo->gathers : halo->leg_count;
    txs_status status = TXS_OK;
    for (size_t i = direction == TXS_DOWN ? 0 : halo->gathers; i < end && status == TXS_OK; i++) {
        const leg *l = &halo->legs[i];
        const txs_job part = txs_job_through(job, l->first, l->count, l->data, l->location);
        status = txs_job_run(store, &part, direction);
    }
    const txs_status waited = txs_store_wait(store, job->stream);
    return waited == TXS_OK ? status : waited;
}

/* The first vote tells that every tray is full, and the second that every tray has been read. */
txs_status txs_halo_exchange(txs_halo *halo, txs_store *store, size_t layer, txs_stream stream) {
    TXS_RANGE;
    if (!halo) return TXS_REFUSE("halo is NULL");
    txs_job job = {.stream = stream};
    txs_status status = check_store(halo, store, stream);
    if (status == TXS_OK) status = make_job(halo, store, layer, stream, &job);
    if (status == TXS_OK) status = move(halo, store, &job, TXS_DOWN);
    status = txs_mail_deliver(&halo->ranks, status, &halo->mail);
    if (status == TXS_OK) status = txs_ranks_agree(&halo->ranks, move(halo, store, &job, TXS_UP));
    txs_job_free(&job);
    return status;
}
