/* Copying records from one store to another, or within one. */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/call.h"
#include "src/cuda/cuda.h"
#include "src/cuda/tiling.h"
#include "src/host/host.h"

enum { CHUNK_BYTES = 64 << 20 };

typedef struct end {
    const txs_store *store;
    txs_job job;
    const char *outcome; /* of the target, if a value does not fit */
} end;

static bool on_host(const end *e) { return e->store->device == TXS_DEVICE_HOST; }

/* ---- Texel for texel ---- */

/* Indices may reach any record of their layer. */
static txs_region reach_of(const end *e, size_t n) {
    if (!txs_job_is_indexed(&e->job)) return e->job.regions.items[n];
    txs_region layer = txs_shape_region(txs_shape_layered(e->job.shape, 1));
    layer.origin[3] = e->job.box.origin[3];
    return layer;
}

static bool may_overlap(const end *to, const end *from) {
    if (to->store != from->store) return false;
    const txs_regions *a = &to->job.regions, *b = &from->job.regions;
    bool overlap = false;
    for (size_t n = 0; n < a->count * b->count; n++) {
        const txs_region target = reach_of(to, n % a->count), source = reach_of(from, n / a->count);
        overlap |= txs_regions_overlap(&target, &source);
    }
    return overlap;
}

/* One kernel reaches two stores only on one GPU, and 3D arrays only from others like them. */
static bool are_in_reach(const end *to, const end *from) {
    return on_host(to) || on_host(from) ||
           (to->store->device == from->store->device &&
            (to->job.shape.rank == 3) == (from->job.shape.rank == 3));
}

/* Unlike a transfer's kernels, the one that copies texels takes one layer of a 3D grid at a time.
 * A graph launches cheaply, and could not be cloned if it held a buffer's allocation. */
static bool takes_many_launches(const end *to, const end *from, const txs_region *box) {
    return !on_host(to) && !on_host(from) && !to->job.captured &&
           txs_tiling_has_small_layers(to->job.shape.rank, box, to->store->plan.stored_size);
}

static bool can_copy_texels(const end *to, const end *from) {
    const txs_regions *a = &to->job.regions, *b = &from->job.regions;
    bool can = to->store->plan.fingerprint == from->store->plan.fingerprint &&
               !txs_job_is_indexed(&to->job) && !txs_job_is_indexed(&from->job) &&
               are_in_reach(to, from) && a->count == b->count && !may_overlap(to, from);
    for (size_t n = 0; can && n < a->count; n++)
        can = !memcmp(a->items[n].extent, b->items[n].extent, sizeof a->items->extent) &&
              !takes_many_launches(to, from, &a->items[n]);
    return can;
}

/* Each plane of a host store serves as a buffer of texels, for the other store's transfer. */
static txs_status copy_host_planes(const end *other, txs_region box, const txs_store *host,
                                   txs_region host_box, txs_direction direction) {
    const txs_plan *plan = &host->plan;
    for (size_t left = box.extent[3]; left; left -= box.extent[3]) {
        box.extent[3] = txs_min(left, txs_host_layers_in_a_row(host, host_box.origin[3]));
        for (size_t plane = 0; plane < plan->plane_count; plane++) {
            txs_move move;
            txs_host_plane_buffer(host, plane, &host_box, &box);
            txs_job job = txs_job_of_box(&other->job, box, txs_scratch_location(TXS_DEVICE_HOST));
            job.selection = txs_selection_of_planes(plan, plane, 1, &move);
            job.keep = false;
            job.async = true; /* so that the plane is free when the transfer returns */
            TXS_TRY(txs_job_run(other->store, &job, direction));
        }
        box.origin[3] += box.extent[3];
        host_box.origin[3] += box.extent[3];
    }
    return TXS_OK;
}

static txs_status copy_texels(const end *to, const end *from) {
    for (size_t n = 0; n < to->job.regions.count; n++) {
        const txs_region target = to->job.regions.items[n], source = from->job.regions.items[n];
        TXS_TRY(on_host(from) ? copy_host_planes(to, target, from->store, source, TXS_UP)
                : on_host(to) ? copy_host_planes(from, source, to->store, target, TXS_DOWN)
                              : txs_cuda_copy_texels(to->store, &target, from->store, &source,
                                                     to->job.stream));
    }
    return TXS_OK;
}

/* ---- Through a buffer ---- */

/* The buffer holds packed records, unless a member has to be converted on the way. */
static txs_status select_shared(end *to, end *from, const char *members) {
    const txs_plan *target = &to->store->plan, *source = &from->store->plan;
    const txs_selection *in = &to->store->whole, *out = &from->store->whole;
    const bool alike = target->fingerprint == source->fingerprint;
    if (members || !alike) {
        TXS_TRY(txs_selection_share(target, source, members, &to->job.chosen));
        TXS_TRY(txs_selection_share(source, target, members, &from->job.chosen));
        in = &to->job.chosen;
        out = &from->job.chosen;
    }
    const bool converts = !alike && (in->buffer_texels.coded || out->buffer_texels.coded);
    to->job.selection = converts ? *in : txs_selection_packed(in);
    from->job.selection = converts ? *out : txs_selection_packed(out);
    return TXS_OK;
}

static txs_status copy_chunks(const end *to, const end *from, size_t chunk, void *buffer,
                              txs_location location) {
    txs_misfit lowest = {0};
    for (size_t first = 0; first < to->job.count; first += chunk) {
        const size_t count = txs_min(chunk, to->job.count - first);
        const txs_job out = txs_job_through(&from->job, first, count, buffer, location);
        txs_job in = txs_job_through(&to->job, first, count, buffer, location);
        txs_misfit found = {0};
        if (!in.async) in.misfit = &found;
        /* Only an async upload is sure to have finished with host memory when it returns. */
        in.async |= !in.selection.buffer_texels.coded;
        TXS_TRY(txs_job_run(from->store, &out, TXS_DOWN));
        TXS_TRY(txs_job_run(to->store, &in, TXS_UP));
        if (found.rank > lowest.rank) lowest = found;
    }
    return txs_misfit_refuse(&to->store->plan, lowest, to->outcome);
}

static txs_status copy_through_buffer(const end *to, const end *from) {
    const int device =
        to->store->device == from->store->device ? to->store->device : TXS_DEVICE_HOST;
    const size_t item = txs_job_item_size(&to->job), count = to->job.count;
    const size_t chunk = may_overlap(to, from) ? count : txs_min(count, CHUNK_BYTES / item);
    txs_block buffer;
    TXS_TRY(txs_block_create(device, TXS_BLOCK_SCRATCH, chunk * item, to->job.stream, &buffer));
    const txs_status status =
        copy_chunks(to, from, chunk, buffer.data, txs_scratch_location(device));
    txs_block_free(&buffer, to->job.stream);
    return status;
}

/* ---- The call ---- */

/* Indices are checked on the stream only if one gate can hold back both ends. */
static txs_status admit(end *to, end *from) {
    const bool async = to->job.async;
    const bool together = to->store->device == from->store->device;
    to->job.async = from->job.async = async && together;
    from->job.indexing.answerable = to->store;
    txs_status status = txs_job_admit(from->store, &from->job, TXS_IN_RANGE);
    to->job.indexing.gate = from->job.indexing.gate;
    if (status == TXS_OK) status = txs_job_admit(to->store, &to->job, TXS_DISTINCT);
    to->job.async = from->job.async = async;
    return status;
}

static txs_status prepare(end *to, end *from, txs_part part, txs_transfer given) {
    if (given.array_of) return TXS_REFUSE("a copy has no buffer to be an array_of; use members");
    txs_transfer transfer = {.part = given.part, .stream = given.stream, .async = given.async};
    TXS_TRY(txs_store_job(to->store, TXS_WITHOUT_BUFFER, &transfer, &to->job));
    transfer.part = part;
    TXS_TRY(txs_store_job(from->store, TXS_WITHOUT_BUFFER, &transfer, &from->job));
    TXS_TRY(txs_fields_match(&to->store->plan.fields, &from->store->plan.fields));
    if (to->job.count != from->job.count)
        return TXS_REFUSE("a part of %zu records cannot be copied to one of %zu", from->job.count,
                          to->job.count);
    TXS_TRY(select_shared(to, from, given.members));
    if (to->store->device == from->store->device) {
        TXS_TRY(txs_job_capture(to->store, &to->job));
        TXS_TRY(txs_job_capture(from->store, &from->job));
    } else {
        TXS_TRY(txs_capture_refuse(on_host(to) ? from->store : to->store, given.stream,
                                   "copies between devices, through the host"));
        if (!on_host(to) && !on_host(from)) { /* the stream is of the target's GPU */
            from->job.stream = NULL;
            TXS_TRY(txs_store_await(to->store, given.stream,
                                    txs_capture_refuse(from->store, NULL, "waits")));
        }
        to->job.begun = from->job.begun = true;
    }
    return admit(to, from);
}

static txs_status copy(end *to, end *from, txs_part part, txs_transfer transfer) {
    TXS_TRY(prepare(to, from, part, transfer));
    if (!to->job.count) return TXS_OK;
    return !transfer.members && can_copy_texels(to, from) ? copy_texels(to, from)
                                                          : copy_through_buffer(to, from);
}

txs_status txs_clone_fill(txs_store *clone, const txs_store *store, txs_stream stream) {
    end target = {.store = clone, .outcome = "no clone was made"}, source = {.store = store};
    txs_status status =
        copy(&target, &source, (txs_part){.kind = 0}, (txs_transfer){.stream = stream});
    status = txs_job_end(clone, &target.job, status);
    return txs_job_end(store, &source.job, status);
}

txs_status txs_store_copy(txs_store *to, const txs_store *from, txs_part part,
                          const txs_transfer *transfer) {
    TXS_RANGE;
    end target = {.store = to, .outcome = "the copy is complete, " TXS_NEAREST_CODES},
        source = {.store = from};
    txs_status status =
        copy(&target, &source, part, transfer ? *transfer : (txs_transfer){.async = false});
    status = txs_job_finish(to, &target.job, status);
    if (from != to) return txs_job_finish(from, &source.job, status);
    txs_job_free(&source.job);
    return status;
}
