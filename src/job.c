#include "src/job.h"

#include "codecs/error.h"
#include "src/cuda/cuda.h"

static const char *const pitch_names[TXS_AXES] = {"stride", "row_pitch", "slice_pitch",
                                                  "layer_pitch"};

/* Sets the box's pitches, and finds the bytes from the first record to the end of the last. */
static txs_status apply_pitches(txs_job *job, const txs_transfer *transfer, size_t *span) {
    const size_t given[TXS_AXES] = {transfer->stride, transfer->row_pitch, transfer->slice_pitch,
                                    transfer->layer_pitch};
    const bool is_range = !txs_part_has_rows(transfer->part);
    size_t tight = txs_job_item_size(job);
    *span = tight;
    for (int axis = 0; axis < TXS_AXES; axis++) {
        const size_t pitch = given[axis] ? given[axis] : tight;
        if (given[axis] && axis > 0 && is_range)
            return TXS_REFUSE("%s %zu: a range or a part made of indices has no rows; use a box",
                              pitch_names[axis], pitch);
        if (pitch < *span)
            return TXS_REFUSE("%s %zu is less than the %zu bytes that it steps over",
                              pitch_names[axis], pitch, *span);
        if (__builtin_mul_overflow(pitch, job->box.extent[axis], &tight) || tight > PTRDIFF_MAX)
            return TXS_REFUSE("%s %td makes the buffer's size overflow", pitch_names[axis],
                              (ptrdiff_t)pitch);
        job->box.pitch[axis] = pitch;
        *span += tight - pitch;
    }
    if (is_range) *span = (job->count - 1) * job->box.pitch[0] + txs_job_item_size(job);
    return TXS_OK;
}

static txs_status attach_records(txs_job *job, txs_buffer buffer, const txs_transfer *transfer) {
    const size_t item = txs_job_item_size(job);
    size_t span = 0;
    job->has_buffer = true;
    TXS_TRY(apply_pitches(job, transfer, &span));
    if (buffer.size < span)
        return TXS_REFUSE("a buffer of %zu bytes is too small: %zu records of %zu bytes, laid out "
                          "as given, take %zu",
                          buffer.size, job->count, item, span);
    const bool plain =
        !(transfer->stride | transfer->row_pitch | transfer->slice_pitch | transfer->layer_pitch);
    if (plain && buffer.size % item)
        return TXS_REFUSE("a buffer of %zu bytes is not a whole number of %zu-byte records",
                          buffer.size, item);
    return txs_cuda_locate(buffer.data, span, &job->location);
}

static txs_status attach_one(txs_job *job, txs_buffer buffer) {
    if (buffer.size != txs_job_item_size(job))
        return TXS_REFUSE("the value has %zu bytes, and should have %zu", buffer.size,
                          txs_job_item_size(job));
    TXS_TRY(txs_cuda_locate(buffer.data, buffer.size, &job->location));
    if (job->location.memory == TXS_ON_DEVICE)
        return TXS_REFUSE("the value is in device memory, and should be in host memory");
    return TXS_OK;
}

static txs_status select_members(const txs_plan *plan, const txs_selection *whole,
                                 const txs_transfer *transfer, txs_job *job) {
    const txs_selection *members = whole;
    if (transfer->members || transfer->array_of) {
        members = &job->chosen;
        TXS_TRY(txs_selection_create(plan, transfer->members, transfer->array_of, &job->chosen));
    }
    job->selection = transfer->packed ? txs_selection_packed(members) : *members;
    job->to_members = members->packed_buffer;
    job->keep = !transfer->packed && (members->partial || transfer->stride);
    return TXS_OK;
}

txs_status txs_job_create(const txs_plan *plan, const txs_selection *whole, txs_shape shape,
                          txs_buffer buffer, const txs_transfer *transfer, txs_job *job) {
    static const txs_transfer everything;
    if (!transfer) transfer = &everything;
    *job = (txs_job){.stream = transfer->stream,
                     .async = transfer->async,
                     .shape = shape,
                     .numbering = txs_shape_numbering(shape)};
    TXS_TRY(select_members(plan, whole, transfer, job));
    TXS_TRY(txs_part_resolve(shape, transfer->part, &job->box, &job->first, &job->count));
    if (!job->count) return TXS_OK;

    if (txs_part_is_indexed(transfer->part)) {
        const txs_indices indices = job->indexing.indices = transfer->part.indices;
        TXS_TRY(
            txs_cuda_locate(indices.data, indices.count * indices.size, &job->indexing.location));
    }
    if (buffer.use != TXS_NO_BUFFER && !buffer.data) return TXS_REFUSE("the buffer is NULL");
    if (buffer.use == TXS_BUFFER_OF_RECORDS) TXS_TRY(attach_records(job, buffer, transfer));
    if (buffer.use == TXS_BUFFER_OF_ONE) TXS_TRY(attach_one(job, buffer));
    /* The buffer of a range starts at the range, so the box's own start may lie before it. */
    job->box.address = (uintptr_t)buffer.data - job->first * job->box.pitch[0];
    job->regions = txs_region_range(&job->box, job->first, job->count);
    return TXS_OK;
}

void txs_job_free(txs_job *job) {
    txs_selection_free(&job->chosen);
    txs_block_free(&job->indexing.copy, job->stream);
    txs_block_free(&job->indexing.findings, job->stream);
}

txs_status txs_share_check(const txs_region *share, txs_shape whole, const int64_t origin[3]) {
    const txs_region room = txs_shape_region(whole);
    for (int axis = 0; axis < TXS_AXES; axis++) {
        const size_t first = share->origin[axis] + (size_t)(axis < 3 ? origin[axis] : 0);
        if (first > room.extent[axis] || share->extent[axis] > room.extent[axis] - first)
            return TXS_REFUSE("the part's %s of %zu from %td does not fit the whole's %s of %zu",
                              txs_axis_names[axis], share->extent[axis], (ptrdiff_t)first,
                              txs_axis_names[axis], room.extent[axis]);
    }
    return TXS_OK;
}

txs_status txs_job_number(txs_job *job, const txs_transfer *transfer) {
    if (!transfer) return TXS_OK;
    if (txs_part_is_indexed(transfer->part))
        return TXS_REFUSE("a part made of indices has no digest; download it first");
    job->order_free = transfer->order_free;
    if (!transfer->whole.rank) return TXS_OK;
    TXS_TRY(txs_shape_check(transfer->whole, 1));
    for (size_t i = 0; i < job->regions.count; i++)
        TXS_TRY(txs_share_check(&job->regions.items[i], transfer->whole, transfer->origin));
    job->numbering = txs_shape_numbering(transfer->whole);
    for (int axis = 0; axis < 3; axis++)
        job->numbering.first += (size_t)transfer->origin[axis] * job->numbering.step[axis];
    return TXS_OK;
}

txs_job txs_job_narrow(const txs_job *job, size_t first, size_t count) {
    txs_job part = *job;
    part.first += first;
    part.count = count;
    part.regions = txs_region_range(&part.box, part.first, count);
    return part;
}

txs_job txs_job_through(const txs_job *job, size_t first, size_t count, const void *data,
                        txs_location location) {
    txs_job all = *job;
    all.keep = false;
    all.location = location;
    txs_region_pack(&all.box, data, txs_job_item_size(job));
    all.box.address -= (job->first + first) * txs_job_item_size(job);
    return txs_job_narrow(&all, first, count);
}

txs_job txs_job_of_box(const txs_job *job, txs_region box, txs_location location) {
    txs_job one = *job;
    one.box = box;
    one.first = 0;
    one.count = txs_region_records(&box);
    one.regions = (txs_regions){{box}, 1};
    one.location = location;
    return one;
}
