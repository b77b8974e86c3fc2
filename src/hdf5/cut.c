#include "src/hdf5/cut.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "codecs/xxh64.h"
#include "src/job.h"

#include <inttypes.h>
#include <string.h>

txs_status txs_cut_create(txs_shape shape, const txs_share *share, txs_cut *cut) {
    *cut = (txs_cut){.box = txs_shape_region(shape), .whole = shape};
    cut->records = txs_region_records(&cut->box);
    if (!share || !share->whole.rank) return TXS_OK;
    size_t first = 0;
    TXS_TRY(txs_shape_check(share->whole, 1));
    TXS_TRY(txs_part_resolve(shape, share->part, &cut->box, &first, &cut->records));
    if (cut->records != txs_region_records(&cut->box) || share->whole.layers != shape.layers ||
        cut->box.extent[3] != shape.layers)
        return TXS_REFUSE("a share must be a box with all %zu layers of the whole",
                          share->whole.layers);
    cut->whole = share->whole;
    memcpy(cut->origin, share->origin, sizeof cut->origin);
    return cut->records ? txs_share_check(&cut->box, cut->whole, cut->origin) : TXS_OK;
}

/* A box's volume, if each row, column and slice had a random width. */
static uint64_t weigh(const txs_region *box, const int64_t origin[3]) {
    uint64_t weight = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint64_t low = box->origin[axis] + (uint64_t)origin[axis];
        const uint64_t high = low + box->extent[axis];
        weight *= XXH64(&high, sizeof high, axis) - XXH64(&low, sizeof low, axis);
    }
    return weight;
}

txs_status txs_cut_check_cover(const txs_team *team, const txs_cut *cut) {
    const txs_region whole = txs_shape_region(cut->whole);
    uint64_t sums[] = {cut->records, weigh(&cut->box, cut->origin)};
    TXS_TRY(txs_team_agree(team, team->sum(team->context, sums, TXS_LENGTH(sums))));
    if (sums[0] == txs_region_records(&whole) && sums[1] == weigh(&whole, (const int64_t[3]){0}))
        return TXS_OK;
    return TXS_REFUSE("the ranks' shares, of %" PRIu64 " records in all, do not cover each of the "
                      "whole's %zu just once",
                      sums[0], txs_region_records(&whole));
}

txs_transfer txs_box_transfer(const txs_region *box, txs_stream stream) {
    const size_t *at = box->origin, *n = box->extent;
    const txs_shape extent = {3, n[0], n[1], n[2], n[3]};
    return (txs_transfer){
        .part = txs_part_box(at[0], at[1], at[2], at[3], extent), .stream = stream, .packed = true};
}

txs_transfer txs_cut_transfer(const txs_cut *cut, txs_stream stream) {
    txs_transfer transfer = txs_box_transfer(&cut->box, stream);
    transfer.whole = cut->whole;
    memcpy(transfer.origin, cut->origin, sizeof transfer.origin);
    return transfer;
}
