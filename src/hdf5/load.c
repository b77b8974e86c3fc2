/* Reading records back: into a store, or only to check them. */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/call.h"
#include "src/hdf5/match.h"
#include "src/hdf5/pass.h"
#include "src/side.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 16 };

typedef struct loading {
    const txs_team *team;
    const txs_checkpoint *checkpoint;
    size_t index;
    txs_record saved, wanted;
    txs_cut cut;
    uint64_t *blocks; /* the digests of what was read */
    txs_meter *meter;

    txs_match match;
    txs_store *store;
    txs_side_stream side;
    pthread_mutex_t lock; /* of the next two */
    uint64_t converted;   /* the digest of the converted records */
    txs_overflow overflow;
} loading;

static const txs_entry *entry_of(const loading *l) { return &l->checkpoint->entries[l->index]; }

static txs_status prepare_reading(loading *l) {
    TXS_TRY(txs_record_create(&entry_of(l)->schema, &l->saved));
    l->blocks = calloc(entry_of(l)->block_count + 1, sizeof *l->blocks);
    return l->blocks ? TXS_OK : TXS_NO_MEMORY("the digests of blocks");
}

static txs_status judge(const loading *l) {
    const txs_entry *entry = entry_of(l);
    size_t bad = 0, first = 0, last = 0;
    for (size_t i = 0; i < entry->block_count; i++) {
        if (l->blocks[i] == entry->blocks[i]) continue;
        if (!bad++) first = i;
        last = i;
    }
    if (!bad) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_MISMATCH,
                    "%s is damaged: store \"%s\": records %zu to %zu do not match their digests "
                    "(%zu of %zu blocks)",
                    l->checkpoint->file.path, entry->name, first * entry->block_records,
                    txs_min((last + 1) * entry->block_records, entry->records) - 1, bad,
                    entry->block_count);
}

static txs_status deliver(void *context, const txs_lot *lot) {
    loading *l = context;
    const size_t size = l->wanted.plan.packed_size;
    const txs_transfer transfer = txs_box_transfer(&lot->box, lot->stream);
    if (l->match.identical)
        return txs_store_upload(l->store, lot->data, lot->count * size, &transfer);

    /* A value that does not fit may be damage, so it is reported only after the digests. */
    txs_overflow overflow = txs_match_convert(&l->match, lot->data, lot->spare, lot->count);
    overflow.record = txs_lot_index(&l->cut, lot, overflow.record);
    const uint64_t digest = txs_lot_digest(&l->cut, lot, lot->spare, size);
    pthread_mutex_lock(&l->lock);
    l->converted += digest;
    if (overflow.member && (!l->overflow.member || overflow.record < l->overflow.record))
        l->overflow = overflow;
    pthread_mutex_unlock(&l->lock);
    return txs_store_upload(l->store, lot->spare, lot->count * size, &transfer);
}

/* Sets `share` to the digest of this rank's records. */
static txs_status read_records(loading *l, uint64_t *share) {
    const txs_team *team = l->team;
    const size_t count = entry_of(l)->block_count;
    const txs_pass pass = {.file = &l->checkpoint->file,
                           .entry = entry_of(l),
                           .record = &l->saved,
                           .cut = &l->cut,
                           .blocks = l->blocks,
                           .meter = l->meter,
                           .device =
                               l->store ? txs_store_describe(l->store).device : TXS_DEVICE_HOST,
                           .most_threads = THREADS,
                           .spare_size = l->match.identical ? 0 : l->wanted.plan.packed_size,
                           .deliver = l->store ? deliver : NULL,
                           .context = l};
    TXS_TRY(txs_team_agree(team, txs_pass_run(&pass)));
    *share = txs_entry_sum(entry_of(l), l->blocks);
    const txs_status status = count ? team->sum(team->context, l->blocks, count) : TXS_OK;
    return txs_team_agree(team, status == TXS_OK ? judge(l) : status);
}

static void release(loading *l) {
    txs_side_close(&l->side);
    free(l->match.steps);
    free(l->blocks);
    txs_record_free(&l->saved);
    txs_record_free(&l->wanted);
}

/* ---- Verifying ---- */

txs_status txs_checkpoint_verify(const txs_checkpoint *checkpoint, const txs_progress *progress) {
    TXS_RANGE;
    if (!checkpoint) return TXS_REFUSE("checkpoint is NULL");
    const txs_checkpoint_info *info = &checkpoint->info;
    txs_meter meter = {.progress = progress ? *progress : (txs_progress){0}};
    for (size_t i = 0; i < info->store_count; i++)
        meter.total += info->stores[i].records * info->stores[i].packed_size;
    txs_status status = TXS_OK;
    for (size_t i = 0; i < info->store_count && status == TXS_OK; i++) {
        loading l = {.team = &txs_alone, .checkpoint = checkpoint, .index = i, .meter = &meter};
        uint64_t digest = 0;
        status = txs_cut_create(info->stores[i].shape, NULL, &l.cut);
        if (status == TXS_OK) status = prepare_reading(&l);
        if (status == TXS_OK) status = read_records(&l, &digest);
        release(&l);
    }
    return status;
}

/* ---- Loading ---- */

static txs_status blame(const loading *l, txs_status status) {
    return txs_error_prefix(status, "cannot load store \"%s\" of %s", entry_of(l)->name,
                            l->checkpoint->file.path);
}

static txs_status prepare_store(loading *l, const txs_schema *schema, txs_shape shape,
                                const txs_share *share, int device,
                                const txs_load_options *options) {
    const txs_entry *entry = entry_of(l);
    if (!schema) schema = &entry->schema;
    if (!share || !share->whole.rank) shape = entry->shape;
    TXS_TRY(txs_shape_check(shape, 1));
    TXS_TRY(txs_cut_create(shape, share, &l->cut));
    const txs_region whole = txs_shape_region(l->cut.whole), saved = txs_shape_region(entry->shape);
    char texts[2][TXS_SHAPE_TEXT];
    if (memcmp(whole.extent, saved.extent, sizeof whole.extent) != 0)
        return TXS_REFUSE("its shape is %s, not %s", txs_shape_text(entry->shape, texts[0]),
                          txs_shape_text(l->cut.whole, texts[1]));
    TXS_TRY(txs_record_create(schema, &l->wanted));
    TXS_TRY(txs_match_create(&l->saved, &l->wanted, options, &l->match));
    l->meter->total = l->cut.records * l->saved.plan.packed_size;
    TXS_TRY(txs_store_create(schema, shape, device, &l->store));
    return txs_side_open(txs_store_describe(l->store).device, &l->side);
}

static txs_status check_store(const loading *l, uint64_t expected) {
    if (l->overflow.member)
        return TXS_FAIL(TXS_ERROR_VALUE, "record %zu: %.17Lg does not fit member %s",
                        l->overflow.record, l->overflow.value, l->overflow.member);
    const txs_transfer all = txs_cut_transfer(&l->cut, l->side.stream);
    uint64_t digest = 0;
    if (l->cut.records) TXS_TRY(txs_store_digest(l->store, &all, &digest));
    if (digest == expected) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_MISMATCH,
                    "records with digest %016" PRIx64 " reached the store with digest %016" PRIx64,
                    expected, digest);
}

static txs_status fill(loading *l) {
    uint64_t read = 0;
    TXS_TRY(blame(l, txs_cut_check_cover(l->team, &l->cut)));
    TXS_TRY(read_records(l, &read));
    return txs_team_agree(l->team,
                          blame(l, check_store(l, l->match.identical ? read : l->converted)));
}

txs_status txs_team_load(const txs_team *team, const txs_checkpoint *checkpoint, const char *name,
                         const txs_schema *schema, txs_shape shape, const txs_share *share,
                         int device, const txs_load_options *options, txs_store **store) {
    static const txs_load_options strict;
    if (!options) options = &strict;
    txs_meter meter = {.progress = options->progress};
    loading l = {
        .team = team, .checkpoint = checkpoint, .meter = &meter, .lock = PTHREAD_MUTEX_INITIALIZER};
    txs_status status =
        store ? txs_checkpoint_index(checkpoint, name, &l.index) : TXS_REFUSE("store is NULL");
    if (status == TXS_OK) status = prepare_reading(&l);
    if (status == TXS_OK)
        status = blame(&l, prepare_store(&l, schema, shape, share, device, options));
    const uint64_t identity = status == TXS_OK ? txs_entry_checksum(entry_of(&l)) : 0;
    status = txs_team_compare(team, status, identity, "are loading different stores");
    if (status == TXS_OK) status = fill(&l);
    release(&l);
    if (status != TXS_OK) txs_store_destroy(l.store);
    if (store) *store = status == TXS_OK ? l.store : NULL;
    return status;
}

txs_status txs_checkpoint_load(const txs_checkpoint *checkpoint, const char *name,
                               const txs_schema *schema, int device,
                               const txs_load_options *options, txs_store **store) {
    TXS_RANGE;
    return txs_team_load(&txs_alone, checkpoint, name, schema, (txs_shape){0}, NULL, device,
                         options, store);
}
