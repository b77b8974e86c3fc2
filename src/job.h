/* A job: one call's arguments, checked and resolved, as the back ends take them. */
#ifndef TXS_JOB_H
#define TXS_JOB_H

#include "codecs/route.h"
#include "src/memory.h"
#include "src/shape.h"

/* Strays are the entries of an order that take a record from outside their own tile. */
typedef struct txs_strays {
    bool few; /* so few that the rest of this is set */
    txs_indices indices;
    const uint32_t *first; /* for each warp of the order that has any, the place of its first */
} txs_strays;

/* A job's indices. They apply to the store, and the job's x is a position among them; or, with
 * `picks`, they give the record of the buffer for each x of the store. */
typedef struct txs_indexing {
    txs_indices indices; /* with NULL data if there are none */
    bool picks;
    txs_location location;
    struct txs_fault *gate;      /* if set, kernels do nothing once it holds a fault */
    const txs_store *answerable; /* whose wait reports a late fault; NULL means the job's own */
    txs_strays strays;
    txs_block copy, findings; /* what those point into */
} txs_indexing;

typedef struct txs_job {
    txs_selection selection;
    txs_selection chosen; /* the job's own routes, if it has any */
    txs_route to_members; /* a packed record's route from the user's record */
    bool keep;            /* a download writes only the members' bits */
    txs_stream stream;
    bool async, captured;
    bool begun; /* it may have queued work */

    txs_shape shape;
    txs_region box; /* the job is `count` of this box's records, from `first` */
    size_t first, count;
    txs_regions regions;
    txs_indexing indexing;
    txs_numbering numbering; /* for digests and reports */
    bool order_free;
    bool has_buffer; /* of records, and not of one value */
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

#define TXS_WITHOUT_BUFFER ((txs_buffer){TXS_NO_BUFFER, NULL, 0})

/* `whole` is the plan's selection of every member. Free `job` whatever the result. */
txs_status txs_job_create(const txs_plan *plan, const txs_selection *whole, txs_shape shape,
                          txs_buffer buffer, const txs_transfer *transfer, txs_job *job);
TXS_PRIVATE void txs_job_free(txs_job *job);

/* Refuses a box that leaves `whole`, of a store whose record (0, 0, 0) is at `origin` there. */
TXS_PRIVATE txs_status txs_share_check(const txs_region *share, txs_shape whole,
                                       const int64_t origin[3]);

/* Makes a job into one for a digest, numbered as the transfer says. */
txs_status txs_job_number(txs_job *job, const txs_transfer *transfer);

/* These give a job that borrows from `job`, and is not freed. It is over some of the same records;
 * or those, with a buffer of their own that has no gaps; or a box with its buffer. */
txs_job txs_job_narrow(const txs_job *job, size_t first, size_t count);
TXS_PRIVATE txs_job txs_job_through(const txs_job *job, size_t first, size_t count,
                                    const void *data, txs_location location);
txs_job txs_job_of_box(const txs_job *job, txs_region box, txs_location location);

/* Bytes of one record, or one member, in the job's buffer. */
static inline size_t txs_job_item_size(const txs_job *job) {
    return job->selection.buffer_texels.size;
}

static inline bool txs_job_is_indexed(const txs_job *job) { return job->indexing.indices.data; }

#endif
