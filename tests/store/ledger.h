/* Counts what the library takes from malloc and CUDA, and makes chosen requests fail. The linker's
 * --wrap option sends the calls here, so the library has no hooks for it. */
#ifndef TESTS_STORE_LEDGER_H
#define TESTS_STORE_LEDGER_H

#include <stdbool.h>
#include <stddef.h>

typedef enum ledger_fault {
    /* An allocation of host memory or of any CUDA object is out of memory. */
    LEDGER_MEMORY,
    /* A call to CUDA's runtime or driver gives an unknown error. It is not performed, unless it is
     * a release or a wait. */
    LEDGER_CUDA,
    /* The same for the calls that enter a context. Their failure means that it is gone, so the
     * library cannot be asked to free the CUDA objects in it. */
    LEDGER_CONTEXT
} ledger_fault;

typedef struct ledger {
    long requests, textures;
    long blocks, cuda_objects;         /* made and not yet freed */
    size_t pinned_bytes, device_bytes; /* all that was asked for, apart from arrays */
    /* The growth of the heap and of CUDA arrays, and the most that it has been. */
    ptrdiff_t bytes, peak_bytes;
    const char *failed; /* the first function that was made to fail, or NULL */
} ledger;

/* Starts counting. Allocation number `fail_at`, counted from 1, will fail; 0 means none.
 * Check allocates too, so make no assertion until the ledger is closed. */
void ledger_open(long fail_at);
ledger ledger_close(void);

/* From now on, the requests of that kind numbered `first` to `last` fail, counted from 1; 0 and 0
 * mean none. Returns the first function that has failed since the last such call, or NULL. */
const char *ledger_fail(ledger_fault kind, long first, long last);
/* From now on, an allocation fails if it would take `bytes` above this. */
void ledger_limit(ptrdiff_t bytes);

/* Says what is not as a thread starts with it: the current GPU, the capture mode or the last-error
 * slot. Returns NULL if all are. */
const char *ledger_disturbance(void);

/* While this is set, no thread can be started. */
extern bool ledger_denies_threads;

/* While this is set, new arrays are not the zeros that the driver tends to give. */
extern bool ledger_soils_arrays;

/* Unless this is NULL, it is told of each launch of one of the library's kernels. */
extern void (*ledger_hears_launch)(const char *kernel, size_t blocks);

#endif
