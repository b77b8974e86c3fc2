/* Records go into a store and come out again, with a digest at each end and one in the middle. */
#include "codecs/error.h"
#include "codecs/loops.h"
#include "src/tool/input.h"
#include "src/tool/output.h"

#include <inttypes.h>
#include <stdatomic.h>

typedef struct trip {
    const txs_options *options;
    const txs_subject *subject;
    txs_input input;
    txs_output *output; /* or NULL */
    txs_store *store;
    txs_conveyor conveyor;
    /* What comes back is judged by its values, which show more than their codes. */
    txs_plan plain;
    txs_selection codes, values;
    _Atomic uint64_t sent, expected, returned; /* a digest of codes, and two of values */
} trip;

/* ---- Stages ---- */

static txs_transfer part_for(txs_chunk chunk) {
    return (txs_transfer){.part = txs_part_range(chunk.first, chunk.count), .stream = chunk.stream};
}

/* Unlike txs_buffer_digest, this neither plans the record again nor waits for the GPU. */
static uint64_t digest_of(const trip *t, const txs_selection *selection, txs_chunk chunk) {
    const txs_items records = {chunk.bytes, t->plain.size};
    txs_misfit misfit = {0}; /* which the rounding refuses */
    return txs_route_digest(
        &selection->packed_buffer,
        (txs_batch){&records, .count = chunk.count, .index = chunk.first, .misfit = &misfit});
}

static txs_status fetch(void *context, txs_chunk chunk) {
    const trip *t = context;
    return txs_input_read(&t->input, chunk);
}

static txs_status verify(void *context, txs_chunk chunk) {
    const trip *t = context;
    const txs_transfer part = part_for(chunk);
    return txs_store_verify(t->store, chunk.bytes, chunk.size, &part, NULL);
}

static txs_status upload(trip *t, txs_chunk chunk) {
    const txs_encoded *encoded = &t->subject->encoded;
    const txs_transfer part = part_for(chunk);
    const uint64_t digest = digest_of(t, &t->codes, chunk);
    t->sent += digest;
    txs_status status = txs_store_upload(t->store, chunk.bytes, chunk.size, &part);
    /* A stream cannot be read again to find a bad record. */
    if (status == TXS_OK && t->input.is_stream) status = verify(t, chunk);
    /* Rounding refuses the same value as the upload, and says what to do about it. */
    if (status == TXS_OK || status == TXS_ERROR_VALUE) TXS_TRY(txs_encoded_round(encoded, chunk));
    t->expected += encoded->count ? digest_of(t, &t->values, chunk) : digest;
    return status;
}

/* A chunk that is still being read is a later one, so this failure is the one that is reported. */
static txs_status send(void *context, txs_chunk chunk) {
    trip *t = context;
    const txs_status status = upload(t, chunk);
    if (status != TXS_OK) txs_input_abandon(&t->input);
    return status;
}

static txs_status receive(void *context, txs_chunk chunk) {
    trip *t = context;
    const txs_transfer part = part_for(chunk);
    TXS_TRY(txs_store_download(t->store, chunk.bytes, chunk.size, &part));
    t->returned += digest_of(t, &t->values, chunk);
    return TXS_OK;
}

static txs_status deliver(void *context, txs_chunk chunk) {
    const trip *t = context;
    return txs_output_write(t->output, chunk.bytes, chunk.size);
}

static txs_status find_stray(void *context, txs_chunk chunk) {
    const trip *t = context;
    return txs_encoded_check(&t->subject->plan, chunk);
}

/* ---- The trip ---- */

static txs_status run_stages(trip *t, txs_stage first, txs_stage second) {
    return txs_conveyor_run(&t->conveyor, (txs_stage[]){first, second, {0}}, t);
}

static txs_status go_out(trip *t) {
    const txs_stage fetching = {fetch, t->input.is_stream};
    uint64_t stored = 0;
    TXS_TRY(run_stages(t, fetching, (txs_stage){send, false}));
    TXS_TRY(txs_store_digest(t->store, NULL, &stored));
    if (stored == t->sent) return TXS_OK;
    if (!t->input.is_stream) TXS_TRY(run_stages(t, fetching, (txs_stage){verify, false}));
    return TXS_FAIL(TXS_ERROR_MISMATCH,
                    "records with digest %016" PRIx64 " were stored with digest %016" PRIx64,
                    (uint64_t)t->sent, stored);
}

/* A download leaves omitted members as they were in its buffer, which is zero. */
static txs_status come_back(trip *t) {
    const txs_stage receiving = {receive, false};
    TXS_TRY(run_stages(t, receiving, (txs_stage){t->output ? deliver : NULL, true}));
    const uint64_t expected = t->expected, returned = t->returned;
    if (returned == expected) return TXS_OK;
    if (t->subject->encoded.count)
        TXS_TRY(run_stages(t, receiving, (txs_stage){find_stray, false}));
    return TXS_FAIL(TXS_ERROR_MISMATCH,
                    "records with digest %016" PRIx64 " came back with digest %016" PRIx64,
                    expected, returned);
}

static txs_status prepare(trip *t) {
    const txs_options *options = t->options;
    const txs_subject *subject = t->subject;
    if (options->save) TXS_TRY(txs_tool_check_save(options->save, &subject->schema));
    TXS_TRY(txs_input_open(options, &subject->plan, &t->input));
    if (options->output) TXS_TRY(txs_output_open(options->output, &t->output));

    txs_schema plain = subject->schema;
    plain.encode = plain.filter = NULL;
    TXS_TRY(txs_plan_create(&plain, &t->plain));
    TXS_TRY(txs_selection_create(&t->plain, NULL, NULL, &t->values));
    TXS_TRY(txs_selection_create(&subject->plan, NULL, NULL, &t->codes));
    TXS_TRY(txs_store_create(&subject->schema, t->input.shape, options->device, &t->store));
    return txs_conveyor_open(&t->conveyor, t->input.records, subject->plan.size,
                             txs_store_describe(t->store).device);
}

/* Nothing comes back until everything is in, so a write that lands on another record is seen. A
 * save cannot be taken back, and so is last. */
static txs_status travel(trip *t) {
    TXS_TRY(prepare(t));
    TXS_TRY(go_out(t));
    TXS_TRY(come_back(t));
    txs_conveyor_close(&t->conveyor);
    if (t->output) TXS_TRY(txs_output_seal(t->output));
    return t->options->save ? txs_tool_save(t->options->save, t->store) : TXS_OK;
}

static void report(const trip *t, bool ok) {
    const char *output = t->options->output;
    const bool output_is_piped =
        output && txs_same_file(output, "/dev/stdout") && !txs_same_file(output, "/dev/null");
    FILE *out = output_is_piped ? stderr : stdout;
    const txs_device_label device = txs_show_device(txs_store_describe(t->store).device);
    const size_t records = t->input.records;
    const uint64_t digest = t->sent;
    if (t->options->json) {
        fprintf(out,
                "{\"ok\": %s, \"records\": %zu, \"digest\": \"%016" PRIx64
                "\", \"device\": \"%s\", \"errors\": ",
                ok ? "true" : "false", records, digest, device.text);
        txs_show_errors_json(&t->subject->encoded, out);
        fputs("}\n", out);
        return;
    }
    txs_show_plan(t->subject, out);
    fprintf(out, "\n%zu %srecord%s to %s and back: %s\ndigest %016" PRIx64 "\n", records,
            t->options->input ? "" : "random ", records == 1 ? "" : "s", device.text,
            ok ? "ok" : "DIFFERENT", digest);
    if (ok) txs_show_errors(&t->subject->encoded, out);
}

txs_status txs_tool_roundtrip(const txs_options *options, const txs_subject *subject) {
    trip t = {.options = options, .subject = subject, .input.descriptor = -1};
    const txs_status status = travel(&t);
    if (status == TXS_OK || status == TXS_ERROR_MISMATCH) report(&t, status == TXS_OK);
    txs_conveyor_close(&t.conveyor);
    txs_store_destroy(t.store);
    txs_selection_free(&t.codes);
    txs_selection_free(&t.values);
    txs_plan_free(&t.plain);
    txs_input_close(&t.input);
    return status;
}
