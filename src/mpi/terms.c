#include "src/mpi/terms.h"

#include "codecs/plan.h"
#include "codecs/xxh64.h"
#include "src/shape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static txs_status fingerprint_members(const txs_plan *plan, const char *members, uint64_t *hash) {
    unsigned char mask[TXS_MAX_RECORD_SIZE];
    memset(mask, members ? 0 : 0xFF, plan->size);
    if (members) {
        bool *chosen = calloc(plan->fields.count, sizeof *chosen);
        if (!chosen) return TXS_NO_MEMORY("a choice of members");
        const txs_status status =
            txs_fields_choose(&plan->fields, members, strlen(members), chosen);
        txs_fields_mask(&plan->fields, chosen, mask);
        free(chosen);
        TXS_TRY(status);
    }
    for (size_t i = 0; i < plan->size; i++) mask[i] &= plan->mask[i];
    *hash = XXH64(mask, plan->size, 0);
    return TXS_OK;
}

txs_status txs_terms_describe(const txs_store *store, const char *members, txs_terms *terms) {
    if (!store) return TXS_REFUSE("store is NULL");
    txs_schema plain = *txs_store_describe(store).schema;
    plain.groups = plain.filter = NULL;
    plain.access = TXS_SWEEP;
    txs_plan plan;
    txs_status status = txs_plan_create(&plain, &plan);
    if (status == TXS_OK) status = fingerprint_members(&plan, members, &terms->members);
    terms->record = plan.fingerprint;
    txs_plan_free(&plan);
    return status;
}

bool txs_shape_equal(txs_shape a, txs_shape b) {
    return a.rank == b.rank && a.width == b.width && a.height == b.height && a.depth == b.depth &&
           a.layers == b.layers;
}

static const char *whole_text(txs_shape whole, char text[TXS_SHAPE_TEXT]) {
    if (whole.rank) return txs_shape_text(whole, text);
    (void)snprintf(text, TXS_SHAPE_TEXT, "lists of %zu layers", whole.layers);
    return text;
}

txs_status txs_terms_compare(const txs_ranks *ranks, txs_status status, const txs_terms *terms) {
    txs_terms first = *terms;
    TXS_TRY(TXS_MPI(MPI_Bcast, &first, sizeof first, MPI_BYTE, 0, ranks->comm));
    TXS_TRY(status);
    char mine[TXS_SHAPE_TEXT], theirs[TXS_SHAPE_TEXT];
    if (terms->record != first.record)
        return TXS_REFUSE("the schema is not rank 0's: the record, the omitted members and the "
                          "encodings must be the same");
    if (!txs_shape_equal(terms->whole, first.whole))
        return TXS_REFUSE("the whole is %s, but rank 0's is %s", whole_text(terms->whole, mine),
                          whole_text(first.whole, theirs));
    const char *differs = terms->members != first.members         ? "the choice of members"
                          : terms->layer != first.layer           ? "the choice of layers"
                          : terms->reach != first.reach           ? "reach"
                          : terms->order_free != first.order_free ? "order_free"
                                                                  : NULL;
    return differs ? TXS_REFUSE("%s is not the same as on rank 0", differs) : TXS_OK;
}
