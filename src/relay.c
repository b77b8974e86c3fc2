/* Only a GPU can honour strides and masks in its own memory. So a buffer on a device other than the
 * store's goes through a small store beside that buffer. */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/call.h"
#include "src/cuda/cuda.h"

#include <stdlib.h>

enum { RELAY_BYTES = 16 << 20, RELAY_EXTENT = 2048 };

/* The caller's stream has been waited for, and may be of another GPU. The default one would break
 * any blocking stream's capture, so it is used only where the caller has chosen it. */
static txs_stream stream_for(const txs_job *job, const txs_store *relay) {
    return job->stream ? txs_cuda_own_stream(relay) : NULL;
}

/* The job of moving one box of a relay. The caller's stream and indices belong to the store. */
static txs_job job_for(const txs_job *job, const txs_store *relay, txs_region box,
                       txs_location location) {
    txs_job one = txs_job_of_box(job, box, location);
    one.shape = relay->shape;
    one.numbering = txs_shape_numbering(relay->shape);
    one.indexing = (txs_indexing){.picks = false};
    one.stream = stream_for(job, relay);
    one.async = true; /* nothing waits before the next box reuses the scratch memory */
    return one;
}

/* Reports a relay's misfit as the store's, at the record that the box's place makes it. */
static txs_status pass_on_misfit(const txs_store *relay, const txs_job *job, txs_region box) {
    txs_fault fault = {.kind = TXS_FAULT_NONE};
    TXS_TRY(relay->backend->wait(relay, stream_for(job, relay), &fault));
    if (!fault.misfit.rank) return TXS_OK;
    const txs_region whole = txs_shape_region(relay->shape);
    const txs_regions record = txs_region_range(&whole, txs_misfit_index(fault.misfit), 1);
    for (int axis = 0; axis < TXS_AXES; axis++) box.origin[axis] += record.items->origin[axis];
    txs_misfit_raise(job->misfit, txs_shape_index(job->shape, &box),
                     txs_misfit_offset(fault.misfit), fault.misfit.value);
    return TXS_OK;
}

/* Takes one box between `store` and the buffer, by way of `relay` and host memory. */
static txs_status relay_box(const txs_store *store, const txs_store *relay, const txs_job *job,
                            txs_region box, void *scratch, txs_direction direction) {
    const txs_location on_host = {.memory = TXS_PAGEABLE};
    txs_region staged = box;
    txs_region_pack(&staged, scratch, txs_job_item_size(job));
    txs_job near = txs_job_of_box(job, staged, on_host);
    near.async = true;
    for (int axis = 0; axis < TXS_AXES; axis++) box.origin[axis] = staged.origin[axis] = 0;
    const txs_job middle = job_for(job, relay, staged, on_host);
    const txs_job far = job_for(job, relay, box, job->location);

    if (direction == TXS_UP) {
        TXS_TRY(relay->backend->transfer(relay, &far, TXS_UP));
        TXS_TRY(pass_on_misfit(relay, job, near.box));
        TXS_TRY(relay->backend->transfer(relay, &middle, TXS_DOWN));
        return store->backend->transfer(store, &near, TXS_UP);
    }
    TXS_TRY(store->backend->transfer(store, &near, TXS_DOWN));
    TXS_TRY(relay->backend->transfer(relay, &middle, TXS_UP));
    return relay->backend->transfer(relay, &far, TXS_DOWN);
}

/* The largest box to relay at once: a piece of a row, or rows that fit any GPU's 3D arrays. */
static txs_shape relay_shape(const txs_job *job, size_t record_size) {
    const size_t records = RELAY_BYTES / record_size, *extent = job->box.extent;
    const size_t width = txs_min(extent[0], records);
    if (width > RELAY_EXTENT) return txs_shape_list(width);
    const size_t rows = txs_max(records / txs_round_up(width, 16), 1); /* an array pads its rows */
    const size_t height = txs_min(txs_min(extent[1], RELAY_EXTENT), rows);
    return txs_shape_3d(width, height,
                        txs_min(txs_min(extent[2], RELAY_EXTENT), rows / txs_max(height, 1)));
}

/* A scatter only reads its buffer, which is one row, so plain copies can bring that to the host.
 * The store then converts the values itself, and knows the record of one that does not fit. */
static txs_status scatter_from_afar(const txs_store *store, const txs_job *job) {
    const size_t stride = job->box.pitch[0], item = txs_job_item_size(job);
    const size_t most = txs_min(job->count, txs_divide_up(RELAY_BYTES, stride));
    void *scratch = malloc((most - 1) * stride + item);
    if (!scratch) return TXS_NO_MEMORY("staging");
    txs_status status = TXS_OK;
    for (size_t first = 0; first < job->count && status == TXS_OK; first += most) {
        txs_job near = txs_job_narrow(job, first, txs_min(most, job->count - first));
        txs_region *row = near.regions.items;
        status = txs_cuda_copy(job->location.device, scratch, txs_region_data(row),
                               (near.count - 1) * stride + item,
                               store->device == TXS_DEVICE_HOST ? job->stream : NULL, true);
        row->address = (uintptr_t)scratch;
        near.location = txs_scratch_location(TXS_DEVICE_HOST);
        near.async = true;
        if (status == TXS_OK) status = store->backend->transfer(store, &near, TXS_UP);
    }
    free(scratch);
    return status;
}

txs_status txs_job_relay(const txs_store *store, const txs_job *job, txs_direction direction) {
    TXS_TRY(txs_cuda_wait(job->stream));
    if (direction == TXS_UP && txs_job_is_indexed(job)) return scatter_from_afar(store, job);
    const txs_shape shape = relay_shape(job, store->plan.size);
    const txs_region largest = txs_shape_region(shape);
    void *scratch = calloc(txs_region_records(&largest), txs_job_item_size(job));
    if (!scratch) return TXS_NO_MEMORY("staging");
    txs_store relay = *store;
    relay.shape = shape;
    relay.capacity = txs_shape_layer_records(shape);
    txs_status status = txs_store_open(&relay, job->location.device, TXS_ANY_BITS);
    const bool opened = status == TXS_OK;
    if (opened) status = txs_capture_refuse(&relay, stream_for(job, &relay), "waits");
    for (size_t i = 0; i < job->regions.count && status == TXS_OK; i++) {
        const txs_region *region = &job->regions.items[i];
        size_t at[TXS_AXES] = {0};
        do {
            const txs_region box = txs_region_cut(region, at, largest.extent);
            status = relay_box(store, &relay, job, box, scratch, direction);
        } while (status == TXS_OK && txs_region_advance(region, at, largest.extent));
    }
    if (opened) status = txs_store_await(&relay, stream_for(job, &relay), status);
    txs_store_close(&relay);
    free(scratch);
    return status;
}
