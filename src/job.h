/* A job: one call's arguments, checked and resolved, as the back ends take them. */
#ifndef TXS_JOB_H
#define TXS_JOB_H

#include "codecs/route.h"
#include "src/shape.h"

typedef enum txs_memory { TXS_PAGEABLE, TXS_PINNED, TXS_MANAGED, TXS_ON_DEVICE } txs_memory;

typedef struct txs_location {
    txs_memory memory;
    int device;   /* of managed and device memory */
    bool ordered; /* work queued on a stream may be using it */
} txs_location;

typedef struct txs_job {
    txs_shape shape;
    const txs_selection *selection;
    txs_selection chosen; /* what `selection` points to when the call names members */
    bool keep;            /* a download writes only the members' bits */
    txs_stream stream;
    bool async;

    txs_region box; /* the job is `count` of this box's records, from `first` */
    size_t first, count;
    txs_regions regions;
    txs_location location;
    txs_misfit *misfit; /* for a value of the buffer that has no code: the store's own, if async */
} txs_job;

typedef enum txs_buffer_use {
    TXS_NO_BUFFER,
    TXS_BUFFER_OF_RECORDS,
    TXS_BUFFER_OF_ONE
} txs_buffer_use;

typedef struct txs_buffer {
    txs_buffer_use use;
    const void *data;
    size_t size;
} txs_buffer;

/* `whole` is the plan's selection of every member. Free `job` whatever the result. */
txs_status txs_job_create(const txs_plan *plan, const txs_selection *whole, txs_shape shape,
                          txs_buffer buffer, const txs_transfer *transfer, txs_job *job);
void txs_job_free(txs_job *job);

/* The same job over some of its records. It borrows from `job`, and is not freed. */
txs_job txs_job_narrow(const txs_job *job, size_t first, size_t count);

/* Bytes of one record, or one member, in the job's buffer. */
static inline size_t txs_job_item_size(const txs_job *job) {
    return job->selection->buffer_texels.size;
}

#endif
