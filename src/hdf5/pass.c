#include "src/hdf5/pass.h"

#include "codecs/error.h"
#include "codecs/loops.h"
#include "codecs/numbers.h"
#include "src/memory.h"
#include "src/side.h"
#include "src/workers.h"

#include <fcntl.h>
#include <stdatomic.h>

/* A lot stays in a core's cache from one stage to the next. */
enum { LOT_BYTES = 1 << 20, PAGE = 4096 };

/* ---- Lots ---- */

size_t txs_lot_index(const txs_cut *cut, const txs_lot *lot, size_t record) {
    txs_region at = lot->box;
    for (int axis = 0; axis < TXS_AXES; record /= at.extent[axis++])
        at.origin[axis] += record % at.extent[axis] + (axis < 3 ? (size_t)cut->origin[axis] : 0);
    return txs_shape_index(cut->whole, &at);
}

/* A lot is runs of this many records, each of which lies together in the file. */
static size_t run_length(const txs_cut *cut, const txs_lot *lot) {
    const txs_region whole = txs_shape_region(cut->whole);
    size_t length = lot->box.extent[0];
    for (int axis = 1; axis < TXS_AXES && lot->box.extent[axis - 1] == whole.extent[axis - 1];)
        length *= lot->box.extent[axis++];
    return length;
}

static uint64_t hash_records(unsigned char *data, size_t size, size_t index, size_t count) {
    return txs_items_digest((txs_items){data, size}, size,
                            (txs_batch){.count = count, .index = index});
}

uint64_t txs_lot_digest(const txs_cut *cut, const txs_lot *lot, unsigned char *data, size_t size) {
    const size_t run = run_length(cut, lot);
    uint64_t sum = 0;
    for (size_t i = 0; i < lot->count; i += run)
        sum += hash_records(data + i * size, size, txs_lot_index(cut, lot, i), run);
    return sum;
}

static void add_to_blocks(const txs_pass *pass, const txs_lot *lot) {
    const size_t size = pass->record->plan.packed_size, block = pass->entry->block_records;
    const size_t run = run_length(pass->cut, lot);
    for (size_t i = 0, count = 0; i < lot->count; i += count) {
        const size_t index = txs_lot_index(pass->cut, lot, i);
        count = txs_min(run - i % run, block - index % block);
        __atomic_fetch_add(&pass->blocks[index / block],
                           hash_records(lot->data + i * size, size, index, count),
                           __ATOMIC_RELAXED);
    }
}

static txs_status move_runs(const txs_pass *pass, const txs_lot *lot) {
    const size_t size = pass->record->file_size, run = run_length(pass->cut, lot);
    size_t offset = 0;
    for (size_t i = 0; i < lot->count; i += run) {
        unsigned char *data = lot->data + i * size;
        offset = pass->entry->places.records + txs_lot_index(pass->cut, lot, i) * size;
        TXS_TRY(pass->fetch ? txs_file_put(pass->file, data, run * size, offset)
                            : txs_file_get(pass->file, data, run * size, offset));
    }
    /* This starts the disk on the pages that are complete. The final flush reports any failure. */
    const size_t low = txs_round_up(offset, PAGE), high = (offset + run * size) / PAGE * PAGE;
    if (pass->fetch && run == lot->count && low < high)
        sync_file_range(pass->file->descriptor, (off_t)low, (off_t)(high - low),
                        SYNC_FILE_RANGE_WRITE);
    return TXS_OK;
}

static txs_status process(const txs_pass *pass, const txs_lot *lot) {
    if (pass->fetch) {
        TXS_TRY(pass->fetch(pass->context, lot));
        add_to_blocks(pass, lot);
        txs_record_spread(pass->record, lot->data, lot->count);
        return move_runs(pass, lot);
    }
    TXS_TRY(move_runs(pass, lot));
    txs_record_squeeze(pass->record, lot->data, lot->count);
    add_to_blocks(pass, lot);
    return pass->deliver ? pass->deliver(pass->context, lot) : TXS_OK;
}

/* ---- Threads ---- */

typedef struct crew {
    const txs_pass *pass;
    txs_chunks chunks;
    txs_block buffers;
    size_t data_size, buffer_size;
    atomic_bool stopped;
    pthread_mutex_t reporting;
} crew;

static txs_status report(crew *c, size_t records) {
    txs_meter *meter = c->pass->meter;
    if (!meter->progress.report) return TXS_OK;
    pthread_mutex_lock(&c->reporting);
    meter->done += records * c->pass->record->plan.packed_size;
    const bool go_on = meter->progress.report(meter->progress.context, meter->done, meter->total);
    pthread_mutex_unlock(&c->reporting);
    if (go_on) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_FILE, "%s: stopped by the progress callback", c->pass->file->path);
}

static size_t place_in(const txs_region *box, const txs_region *chunk) {
    size_t place = 0;
    for (int axis = TXS_AXES; axis--;)
        place = place * box->extent[axis] + chunk->origin[axis] - box->origin[axis];
    return place;
}

static txs_status work(void *shared, unsigned worker) {
    crew *c = shared;
    txs_side_stream side;
    txs_status status = txs_side_open(c->pass->device, &side);
    txs_lot lot = {.data = (unsigned char *)c->buffers.data + worker * c->buffer_size,
                   .stream = side.stream};
    lot.spare = lot.data + c->data_size;
    while (status == TXS_OK && !c->stopped && txs_chunks_next(&c->chunks, &lot.box)) {
        lot.first = place_in(&c->pass->cut->box, &lot.box);
        lot.count = txs_region_records(&lot.box);
        status = process(c->pass, &lot);
        if (status == TXS_OK) status = report(c, lot.count);
    }
    if (status != TXS_OK) c->stopped = true;
    txs_side_close(&side);
    return status;
}

txs_status txs_pass_run(const txs_pass *pass) {
    const size_t records = pass->cut->records, size = pass->record->file_size;
    if (!records) return TXS_OK;
    const txs_regions regions = {{pass->cut->box}, 1};
    const size_t lot = txs_min(LOT_BYTES / txs_max(size, pass->spare_size), records);
    const size_t workers = txs_min(txs_workers_for(records * size), pass->most_threads);
    crew c = {.pass = pass,
              .chunks = txs_chunks_start(&regions, lot),
              .data_size = txs_round_up(lot * size, PAGE),
              .reporting = PTHREAD_MUTEX_INITIALIZER};
    c.buffer_size = c.data_size + txs_round_up(lot * pass->spare_size, PAGE);
    /* Pinning memory costs more than it saves on one lot. */
    const txs_block_kind kind = records > lot ? TXS_BLOCK_PINNED : TXS_BLOCK_PAGEABLE;
    TXS_TRY(txs_block_create(pass->device, kind, workers * c.buffer_size, NULL, &c.buffers));
    const txs_status status = txs_workers_run((unsigned)workers, work, &c);
    txs_block_free(&c.buffers, NULL);
    return status;
}
