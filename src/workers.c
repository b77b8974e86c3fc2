#include "src/workers.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 256,
    MAX_CPUS = 8192,
    BYTES_A_THREAD = 1 << 20, /* about three times the cost of starting one */
    TILE_ROWS = 8
};

static atomic_uint chosen_threads;

void txs_threads_set(unsigned count) { chosen_threads = count; }

unsigned txs_threads_get(void) {
    const unsigned chosen = chosen_threads;
    if (chosen) return chosen;
    const char *text = getenv("TEXELSTORE_THREADS");
    const long count = text ? strtol(text, NULL, 10) : 0;
    if (count > 0) return (unsigned)txs_min((size_t)count, MAX_THREADS);
    cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof cpus, cpus) != 0) return 1;
    return (unsigned)CPU_COUNT_S(sizeof cpus, cpus);
}

unsigned txs_workers_for(size_t bytes) {
    const size_t useful = txs_min(bytes / BYTES_A_THREAD, MAX_THREADS);
    return useful < 2 ? 1 : (unsigned)txs_min(useful, txs_threads_get());
}

txs_chunks txs_chunks_start(const txs_regions *regions, size_t records) {
    return (txs_chunks){
        .regions = regions, .records = txs_max(records, 1), .lock = PTHREAD_MUTEX_INITIALIZER};
}

/* A chunk is consecutive records: part of a row, or whole rows, slices or layers. Where it can, it
 * is whole tiles of a GPU array too. */
static void chunk_extent(const txs_region *region, size_t records, size_t step[TXS_AXES]) {
    for (int axis = 0; axis < TXS_AXES; axis++) {
        step[axis] = txs_max(txs_min(region->extent[axis], records), 1);
        if (axis < 2 && step[axis] < region->extent[axis] && step[axis] > TILE_ROWS)
            step[axis] -= step[axis] % TILE_ROWS;
        records /= txs_max(region->extent[axis], 1);
    }
}

bool txs_chunks_next(txs_chunks *chunks, txs_region *chunk) {
    pthread_mutex_lock(&chunks->lock);
    const bool more = chunks->region < chunks->regions->count;
    if (more) {
        const txs_region *region = &chunks->regions->items[chunks->region];
        size_t step[TXS_AXES];
        chunk_extent(region, chunks->records, step);
        *chunk = txs_region_cut(region, chunks->at, step);
        if (!txs_region_advance(region, chunks->at, step)) chunks->region++;
    }
    pthread_mutex_unlock(&chunks->lock);
    return more;
}

typedef struct team {
    txs_status (*work)(void *shared, unsigned worker);
    void *shared;
    atomic_uint started;
    atomic_flag failed;
    txs_status status;
    char message[TXS_MESSAGE_SIZE];
} team;

static void work_as(team *t, unsigned worker) {
    const txs_status status = t->work(t->shared, worker);
    if (status == TXS_OK || atomic_flag_test_and_set(&t->failed)) return;
    t->status = status;
    (void)snprintf(t->message, sizeof t->message, "%s", txs_error_message());
}

static void *thread_main(void *argument) {
    team *t = argument;
    work_as(t, ++t->started);
    return NULL;
}

/* Threads last for one call, so the library leaves none behind to trouble fork() or dlclose(). */
txs_status txs_workers_run(unsigned count, txs_status (*work)(void *shared, unsigned worker),
                           void *shared) {
    if (count == 1) return work(shared, 0);
    team t = {.work = work, .shared = shared, .failed = ATOMIC_FLAG_INIT};
    pthread_t threads[MAX_THREADS];
    unsigned running = 0;
    while (running + 1 < count && pthread_create(&threads[running], NULL, thread_main, &t) == 0)
        running++;
    work_as(&t, 0);
    while (running) pthread_join(threads[--running], NULL);
    return t.status == TXS_OK ? TXS_OK : TXS_FAIL(t.status, "%s", t.message);
}
