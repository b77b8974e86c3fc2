/* What the stores on one GPU share: its context, its limits and a bounded pool of staging memory.
 */
#ifndef TXS_GPU_H
#define TXS_GPU_H

#include "src/cuda/driver.h"

#include <pthread.h>
#include <string.h>

/* At most 96 MiB of pinned memory, and as much on the device. Each is allocated on first use. */
enum { TXS_LANES = 16, TXS_SLOT_BYTES = 4 << 20 };

typedef enum txs_staging { TXS_STAGING_PINNED, TXS_STAGING_DEVICE } txs_staging;

typedef struct txs_slot {
    void *memory[2]; /* by txs_staging */
    cudaStream_t stream;
    cudaEvent_t idle; /* recorded after the last work that uses this slot, on whichever stream */
} txs_slot;

/* One thread's double buffer. */
typedef struct txs_lane {
    txs_slot slots[2];
    unsigned turn;
    cudaEvent_t start;
    bool taken;
} txs_lane;

typedef struct txs_gpu {
    int ordinal;
    txs_device_info info;
    CUdevice device;
    CUcontext context;
    size_t users;
    txs_lane lanes[TXS_LANES];
    struct txs_gpu *next;
} txs_gpu;

/* The last close frees everything, so that a program with no stores may reset the device. */
txs_status txs_gpu_open(int ordinal, txs_gpu **gpu);
void txs_gpu_close(txs_gpu *gpu);

/* Makes the GPU current for this thread, and then restores what was. Leave returns `status`. */
txs_status txs_gpu_enter(const txs_gpu *gpu);
txs_status txs_gpu_leave(txs_status status);

/* Takes up to *count lanes that have this kind of memory, and waits only for the first. */
txs_status txs_lanes_take(txs_gpu *gpu, txs_staging staging, txs_lane **lanes, unsigned *count);
void txs_lanes_give(txs_lane *const *lanes, unsigned count);

#endif
