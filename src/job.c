#include "src/job.h"

#include "codecs/error.h"
#include "src/cuda/cuda.h"

static const char *const pitch_names[TXS_AXES] = {"stride", "row_pitch", "slice_pitch",
                                                  "layer_pitch"};

/* Sets the box's pitches, and finds the bytes from the first record to the end of the last. */
static txs_status apply_pitches(txs_job *job, const txs_transfer *transfer, size_t *span) {
    const size_t given[TXS_AXES] = {transfer->stride, transfer->row_pitch, transfer->slice_pitch,
                                    transfer->layer_pitch};
    const bool is_range = txs_part_is_range(transfer->part);
    size_t tight = txs_job_item_size(job);
    *span = tight;
    for (int axis = 0; axis < TXS_AXES; axis++) {
        const size_t pitch = given[axis] ? given[axis] : tight;
        if (given[axis] && axis > 0 && is_range)
            return TXS_REFUSE("%s %zu: a range has no rows; use a box", pitch_names[axis], pitch);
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

txs_status txs_job_create(const txs_plan *plan, const txs_selection *whole, txs_shape shape,
                          txs_buffer buffer, const txs_transfer *transfer, txs_job *job) {
    static const txs_transfer everything;
    if (!transfer) transfer = &everything;
    *job = (txs_job){
        .shape = shape, .selection = whole, .stream = transfer->stream, .async = transfer->async};
    if (transfer->members || transfer->array_of) {
        job->selection = &job->chosen;
        TXS_TRY(txs_selection_create(plan, transfer->members, transfer->array_of, &job->chosen));
    }
    job->keep = job->selection->partial || transfer->stride;
    TXS_TRY(txs_part_resolve(shape, transfer->part, &job->box, &job->first, &job->count));
    if (!job->count) return TXS_OK;

    if (buffer.use != TXS_NO_BUFFER && !buffer.data) return TXS_REFUSE("the buffer is NULL");
    if (buffer.use == TXS_BUFFER_OF_RECORDS) TXS_TRY(attach_records(job, buffer, transfer));
    if (buffer.use == TXS_BUFFER_OF_ONE) TXS_TRY(attach_one(job, buffer));
    /* The buffer of a range starts at the range, so the box's own start may lie before it. */
    job->box.address = (uintptr_t)buffer.data - job->first * job->box.pitch[0];
    job->regions = txs_region_range(&job->box, job->first, job->count);
    return TXS_OK;
}

void txs_job_free(txs_job *job) { txs_selection_free(&job->chosen); }

txs_job txs_job_narrow(const txs_job *job, size_t first, size_t count) {
    txs_job part = *job;
    part.first += first;
    part.count = count;
    part.regions = txs_region_range(&part.box, part.first, count);
    return part;
}
