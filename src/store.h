/* The inside of a store, and what it asks of a back end. */
#ifndef TXS_STORE_H
#define TXS_STORE_H

#include "src/job.h"

#include <texelstore/view.h>

typedef enum txs_direction { TXS_UP, TXS_DOWN } txs_direction;

/* What a job's indices must be: in range; also distinct; or also every record's. */
typedef enum txs_index_rule { TXS_IN_RANGE, TXS_DISTINCT, TXS_AN_ORDER } txs_index_rule;

/* What new planes hold. Those that are about to be written whole need not be zeroed. */
typedef enum txs_start { TXS_ZEROS, TXS_ANY_BITS } txs_start;

/* A job's buffer, indices and mask are ones that the back end can reach. */
typedef struct txs_backend {
    /* Sets `state`. After a failure, destroy frees what there is. Nothing may be queued for a store
     * that is destroyed. */
    txs_status (*create)(txs_store *store, txs_start start);
    void (*destroy)(txs_store *store);
    /* Gives a list another capacity, which is not below its count. */
    txs_status (*reallocate)(txs_store *store, size_t capacity, txs_stream stream);
    void (*view)(const txs_store *store, txs_view *view, uint64_t *handles);

    txs_status (*transfer)(const txs_store *store, const txs_job *job, txs_direction direction);
    /* The job's buffer is one packed record. */
    txs_status (*fill)(const txs_store *store, const txs_job *job);
    txs_status (*digest)(const txs_store *store, const txs_job *job, uint64_t *digest);
    /* Finds an index that breaks the rule. If `fault` is NULL this does not wait, but sets the
     * job's gate, and raises the fault as the store's. */
    txs_status (*check)(const txs_store *store, txs_job *job, txs_index_rule rule,
                        txs_fault *fault);
    /* Closes up a list over the masked records, waits, and counts the others. */
    txs_status (*compact)(const txs_store *store, const unsigned char *mask, txs_stream stream,
                          size_t *kept);

    /* Waits for the stream. Then, unless `fault` is NULL, it takes any that was raised on a GPU. */
    txs_status (*wait)(const txs_store *store, txs_stream stream, txs_fault *fault);
    /* Notes that a call has left work on a stream, and waits for all such work. */
    txs_status (*note)(const txs_store *store, txs_stream stream);
    txs_status (*drain)(const txs_store *store);
} txs_backend;

struct txs_store {
    txs_schema *schema;
    txs_plan plan;
    txs_selection whole;
    txs_shape shape;
    size_t capacity;  /* of a layer */
    size_t rotation;  /* the slot of layer 0 */
    bool torn;        /* a change of capacity has left the planes in different foldings */
    int device, home; /* the second is where an evicted store came from, or else the same */
    const txs_backend *backend;
    void *state;
    size_t memory;
    txs_fault *pending; /* those raised on the host */
};

/* Gives a copy of a store's struct planes of its own, for its shape and capacity; and frees those
 * whatever the result. The plan stays the original's. */
TXS_PRIVATE txs_status txs_store_open(txs_store *store, int device, txs_start start);
TXS_PRIVATE void txs_store_close(txs_store *store);

static inline void txs_store_exchange(txs_store *a, txs_store *b) {
    const txs_store first = *a;
    *a = *b;
    *b = first;
}

/* txs_store_create, with a choice of what the records are; and txs_store_destroy, for a store for
 * which nothing is queued. */
txs_status txs_store_make(const txs_schema *schema, txs_shape shape, int device, txs_start start,
                          txs_store **store);
void txs_store_free(txs_store *store);

static inline size_t txs_store_texel_bytes(const txs_store *store, size_t capacity) {
    return capacity * store->shape.layers * store->plan.stored_size;
}

/* Adds to the bytes that a store's planes take. */
void txs_store_count(txs_store *store, ptrdiff_t bytes);

/* These refuse a store that is NULL or torn, and the second a grid. */
txs_status txs_store_check(const txs_store *store);
TXS_PRIVATE txs_status txs_list_check(const txs_store *store);

/* Waits for the stream, and returns `status` unless that fails. */
txs_status txs_store_await(const txs_store *store, txs_stream stream, txs_status status);

/* Waits for the stream, and for all that the library has queued for the store. */
TXS_PRIVATE txs_status txs_store_settle(const txs_store *store, txs_stream stream);

/* txs_job_create, for a store that is yet to be checked. */
TXS_PRIVATE txs_status txs_store_job(const txs_store *store, txs_buffer buffer,
                                     const txs_transfer *transfer, txs_job *job);

/* Refuses a capture that cannot take a job. Otherwise the job has begun. */
txs_status txs_job_capture(const txs_store *store, txs_job *job);

/* Brings a job's indices, if it has any, to the store's device, and checks them. */
TXS_PRIVATE txs_status txs_job_admit(const txs_store *store, txs_job *job, txs_index_rule rule);

/* Runs an upload or a download, wherever the buffer is. */
TXS_PRIVATE txs_status txs_job_run(const txs_store *store, const txs_job *job,
                                   txs_direction direction);

/* The same for a buffer on another device than the store's. */
txs_status txs_job_relay(const txs_store *store, const txs_job *job, txs_direction direction);

/* An upload, which reports a value that does not fit with `outcome` unless it is async. */
txs_status txs_job_upload(const txs_store *store, txs_job job, const char *outcome);

/* These set a job's records from one packed record, and a box's to zero bits. */
txs_status txs_job_fill(const txs_store *store, txs_job job, const void *packed);
txs_status txs_store_clear(const txs_store *store, txs_region box, txs_stream stream);

/* Waits for what a job has queued, even if it then failed with `status`; or, if it is async, notes
 * that. Then it frees the job. The second reports pending faults after a job that succeeded. */
txs_status txs_job_end(const txs_store *store, txs_job *job, txs_status status);
txs_status txs_job_finish(const txs_store *store, txs_job *job, txs_status status);

/* A job's digest, which leaves pending faults as they are. */
txs_status txs_job_digest(const txs_store *store, const txs_job *job, uint64_t *digest);

/* Copies every record to a new store of the same shape, and waits. Pending faults stay as they are.
 */
txs_status txs_clone_fill(txs_store *clone, const txs_store *store, txs_stream stream);

#define TXS_NEAREST_CODES "with the nearest code for each such value, and the lowest for a NaN"

/* TXS_ERROR_VALUE, with a message that ends in `outcome`; or TXS_OK if there is no misfit. */
txs_status txs_misfit_refuse(const txs_plan *plan, txs_misfit misfit, const char *outcome);

/* TXS_ERROR_INDEX; or TXS_OK if there is no fault. */
txs_status txs_fault_refuse(const txs_store *store, const txs_fault *fault);

/* Waits for the stream, and adds a GPU's faults to those that are pending on the host. The second
 * then reports one of them. */
txs_status txs_faults_collect(const txs_store *store, txs_stream stream);
txs_status txs_faults_report(const txs_store *store, txs_stream stream);

/* Turns TXS_DEVICE_DEFAULT into a device, and refuses one that is not there. */
txs_status txs_device_resolve(int *device);

#endif
