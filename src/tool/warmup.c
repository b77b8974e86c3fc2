#include "src/tool/warmup.h"

#include <signal.h>

/* The digest loads the kernels. */
static void *warm_up(void *context) {
    static const txs_member word = {.name = "word", .kind = TXS_UINT, .size = 4};
    static const txs_schema schema = {.size = 4, .align = 4, .members = &word, .member_count = 1};
    txs_warmup *warmup = context;
    uint64_t digest = 0;
    if (txs_store_create(&schema, txs_shape_list(1), warmup->device, &warmup->resident) == TXS_OK)
        txs_store_digest(warmup->resident, NULL, &digest);
    return NULL;
}

/* Signals are for the main thread, which awaits the compiler's. CUDA's threads inherit the mask. */
void txs_warmup_start(txs_warmup *warmup, int device) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    warmup->device = device;
    warmup->running = pthread_create(&warmup->thread, NULL, warm_up, warmup) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void txs_warmup_wait(txs_warmup *warmup) {
    if (warmup->running) pthread_join(warmup->thread, NULL);
    warmup->running = false;
}

void txs_warmup_end(txs_warmup *warmup) {
    txs_warmup_wait(warmup);
    txs_store_destroy(warmup->resident);
}
