#include "src/tool/conveyor.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/side.h"
#include "src/workers.h"

#include <stdio.h>
#include <string.h>

/* The library moves a chunk of this size on the calling thread alone. */
enum { CHUNK_BYTES = 1 << 20, MOST_WORKERS = 16, PAGE = 4096 };

typedef struct run {
    const txs_conveyor *conveyor;
    const txs_stage *stages;
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t next, turn, end; /* records: the next to be taken, to go in order, and not to go */
    txs_status status;      /* of the chunk at `end` */
    char message[TXS_MESSAGE_SIZE];
} run;

txs_status txs_conveyor_open(txs_conveyor *conveyor, size_t records, size_t record_size,
                             int device) {
    /* Chunks begin on whole words, so that random records do not depend on where they are cut. */
    const size_t step = txs_min(CHUNK_BYTES / record_size / 8 * 8, records);
    const size_t workers = txs_min(txs_workers_for(records * record_size), MOST_WORKERS);
    *conveyor = (txs_conveyor){records, record_size, step, (unsigned)workers, device, {0}};
    return txs_block_create(device, TXS_BLOCK_PINNED,
                            workers * txs_round_up(step * record_size, PAGE), NULL,
                            &conveyor->buffers);
}

void txs_conveyor_close(txs_conveyor *conveyor) { txs_block_free(&conveyor->buffers, NULL); }

static bool take(run *r, txs_chunk *chunk) {
    pthread_mutex_lock(&r->lock);
    const bool more = r->next < r->end;
    chunk->first = r->next;
    chunk->count = txs_min(r->conveyor->step, r->conveyor->records - r->next);
    chunk->size = chunk->count * r->conveyor->record_size;
    r->next += chunk->count;
    pthread_mutex_unlock(&r->lock);
    return more;
}

/* Returns false if an earlier chunk has failed. */
static bool await_turn(run *r, txs_chunk chunk) {
    pthread_mutex_lock(&r->lock);
    while (r->turn != chunk.first && chunk.first < r->end) pthread_cond_wait(&r->changed, &r->lock);
    const bool wanted = chunk.first < r->end;
    pthread_mutex_unlock(&r->lock);
    return wanted;
}

/* Passes the turn on, or notes a failure. */
static void announce(run *r, txs_chunk chunk, txs_status status) {
    pthread_mutex_lock(&r->lock);
    if (status == TXS_OK) {
        r->turn += chunk.count;
    } else if (chunk.first < r->end) {
        r->end = chunk.first;
        r->status = status;
        snprintf(r->message, sizeof r->message, "%s", txs_error_message());
    }
    pthread_cond_broadcast(&r->changed);
    pthread_mutex_unlock(&r->lock);
}

static void carry(run *r, txs_chunk chunk) {
    txs_status status = TXS_OK;
    for (const txs_stage *stage = r->stages; stage->visit && status == TXS_OK; stage++) {
        if (stage->in_order && !await_turn(r, chunk)) return;
        status = stage->visit(r->context, chunk);
        if (stage->in_order || status != TXS_OK) announce(r, chunk, status);
    }
}

static txs_status work(void *shared, unsigned worker) {
    run *r = shared;
    const txs_block *buffers = &r->conveyor->buffers;
    const size_t room = buffers->size / r->conveyor->workers;
    txs_side_stream side;
    const txs_status status = txs_side_open(r->conveyor->device, &side);
    txs_chunk chunk = {.bytes = memset((unsigned char *)buffers->data + worker * room, 0, room),
                       .stream = side.stream};
    while (status == TXS_OK && take(r, &chunk)) carry(r, chunk);
    txs_side_close(&side);
    return status;
}

txs_status txs_conveyor_run(const txs_conveyor *conveyor, const txs_stage *stages, void *context) {
    run r = {.conveyor = conveyor,
             .stages = stages,
             .context = context,
             .lock = PTHREAD_MUTEX_INITIALIZER,
             .changed = PTHREAD_COND_INITIALIZER,
             .end = conveyor->records};
    TXS_TRY(txs_workers_run(conveyor->workers, work, &r));
    return r.status == TXS_OK ? TXS_OK : TXS_FAIL(r.status, "%s", r.message);
}
