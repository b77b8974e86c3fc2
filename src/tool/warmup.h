/* Starting CUDA, which takes longer than most commands' work, while the compiler runs. */
#ifndef TXS_WARMUP_H
#define TXS_WARMUP_H

#include <pthread.h>
#include <texelstore.h>

typedef struct txs_warmup {
    int device;
    txs_store *resident; /* it keeps the GPU's context and the library's working memory alive */
    pthread_t thread;
    bool running;
} txs_warmup;

/* A failure is left for the command to meet again. */
void txs_warmup_start(txs_warmup *warmup, int device);

/* These take a zeroed warm-up too. */
void txs_warmup_wait(txs_warmup *warmup);
void txs_warmup_end(txs_warmup *warmup);

#endif
