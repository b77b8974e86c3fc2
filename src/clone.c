/* A whole store in another plan or on another device. */
#include "codecs/error.h"
#include "src/call.h"
#include "src/cuda/cuda.h"

#include <inttypes.h>

txs_status txs_store_clone(const txs_store *store, const txs_schema *schema, int device,
                           txs_stream stream, txs_store **clone) {
    TXS_RANGE;
    if (!clone) return TXS_REFUSE("clone is NULL");
    *clone = NULL;
    TXS_TRY(txs_store_check(store));
    TXS_TRY(txs_capture_refuse(store, stream, "allocates"));
    const txs_start start = schema && store->plan.omits ? TXS_ZEROS : TXS_ANY_BITS;
    TXS_TRY(txs_store_make(schema ? schema : store->schema, store->shape, device, start, clone));
    const txs_status status = txs_clone_fill(*clone, store, stream);
    if (status != TXS_OK) {
        txs_store_free(*clone);
        *clone = NULL;
    }
    return status;
}

static txs_status digest_whole(const txs_store *store, txs_stream stream, uint64_t *digest) {
    txs_job job;
    txs_status status =
        txs_store_job(store, TXS_WITHOUT_BUFFER, &(txs_transfer){.stream = stream}, &job);
    if (status == TXS_OK) status = txs_job_digest(store, &job, digest);
    txs_job_free(&job);
    return status;
}

static txs_status copy_verified(txs_store *moved, const txs_store *store, txs_stream stream) {
    uint64_t sent = 0, arrived = 0;
    TXS_TRY(digest_whole(store, stream, &sent));
    TXS_TRY(txs_clone_fill(moved, store, stream));
    TXS_TRY(digest_whole(moved, stream, &arrived));
    if (sent == arrived) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_MISMATCH,
                    "records with the digest %016" PRIx64 " arrived with %016" PRIx64
                    "; the store is where it was",
                    sent, arrived);
}

static txs_status move_to(txs_store *store, int device, txs_stream stream) {
    TXS_TRY(txs_capture_refuse(store, stream, "moves the store"));
    if (device == store->device) return TXS_OK;
    TXS_TRY(store->backend->drain(store));
    TXS_TRY(txs_faults_collect(store, stream));
    if (device == TXS_DEVICE_HOST) txs_cuda_trim(store);
    txs_store spare = *store;
    txs_status status = txs_store_open(&spare, device, TXS_ANY_BITS);
    if (status == TXS_OK) status = copy_verified(&spare, store, stream);
    if (status == TXS_OK) {
        spare.home = store->home;
        *spare.pending = *store->pending;
        txs_store_exchange(store, &spare);
    }
    txs_store_close(&spare);
    return status;
}

txs_status txs_store_evict(txs_store *store, txs_stream stream) {
    TXS_RANGE;
    TXS_TRY(txs_store_check(store));
    return move_to(store, TXS_DEVICE_HOST, stream);
}

txs_status txs_store_restore(txs_store *store, txs_stream stream) {
    TXS_RANGE;
    TXS_TRY(txs_store_check(store));
    return move_to(store, store->home, stream);
}
