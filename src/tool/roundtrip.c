/* Records go into a store and come out again, a bounded chunk at a time. */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/shape.h"
#include "src/tool/output.h"
#include "src/tool/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { CHUNK_BYTES = 32 << 20, DEFAULT_RECORDS = 100000, DEFAULT_BYTES = 64 << 20 };

typedef struct trip {
    const txs_options *options;
    const txs_subject *subject;
    FILE *input; /* or NULL, for random records */
    txs_output *output;
    txs_store *store;
    txs_shape shape;
    size_t records;
    unsigned char *chunk;
    uint64_t digest;             /* of the records that were sent */
    uint64_t expected, returned; /* digests of decoded values, which show more than their codes */
} trip;

/* ---- The input ---- */

static txs_status fail_to_read(const trip *t) {
    return TXS_REFUSE("cannot read %s: %s", t->options->input, strerror(errno));
}

static txs_status count_records(trip *t) {
    TXS_TRY(txs_shape_check(t->shape, t->subject->plan.size));
    t->records = txs_shape_layer_records(t->shape) * t->shape.layers;
    return TXS_OK;
}

static txs_status measure_file(trip *t, size_t file_size) {
    const txs_options *options = t->options;
    const size_t size = t->subject->plan.size, layers = t->shape.layers;
    if (options->offset > file_size)
        return TXS_REFUSE("--offset %zu is past the end of %s, which has %zu bytes",
                          options->offset, options->input, file_size);
    const size_t rest = file_size - options->offset, held = rest / size;
    if (!t->shape.rank) {
        if (rest % size)
            return TXS_REFUSE("%s: %zu bytes from offset %zu are not a whole number of %zu-byte "
                              "records (%zu left over)",
                              options->input, rest, options->offset, size, rest % size);
        if (!held)
            return TXS_REFUSE("%s holds no records from offset %zu", options->input,
                              options->offset);
        if (held % layers)
            return TXS_REFUSE("%s: %zu records do not divide into %zu layers", options->input, held,
                              layers);
        t->shape = txs_shape_layered(txs_shape_list(held / layers), layers);
    }
    TXS_TRY(count_records(t));
    if (held < t->records)
        return TXS_REFUSE("%s is too short: %zu records of %zu bytes need %zu, and it has %zu from "
                          "offset %zu",
                          options->input, t->records, size, t->records * size, rest,
                          options->offset);
    return fseeko(t->input, (off_t)options->offset, SEEK_SET) == 0 ? TXS_OK : fail_to_read(t);
}

static txs_status read_input(const trip *t, size_t size) {
    if (fread(t->chunk, 1, size, t->input) == size) return TXS_OK;
    if (ferror(t->input)) return fail_to_read(t);
    return TXS_REFUSE("%s is too short: it ends before %zu records of %zu bytes from offset %zu",
                      t->options->input, t->records, t->subject->plan.size, t->options->offset);
}

/* Settles the shape, and leaves the input at its first record. */
static txs_status open_input(trip *t) {
    const txs_options *options = t->options;
    if (!options->input) {
        const size_t count = txs_min(DEFAULT_RECORDS, DEFAULT_BYTES / t->subject->plan.size);
        if (!t->shape.rank) t->shape = txs_shape_layered(txs_shape_list(count), t->shape.layers);
        return count_records(t);
    }
    struct stat about;
    t->input = fopen(options->input, "re");
    if (!t->input || fstat(fileno(t->input), &about) != 0) return fail_to_read(t);
    if (S_ISREG(about.st_mode)) return measure_file(t, (size_t)about.st_size);
    if (S_ISDIR(about.st_mode)) return TXS_REFUSE("--input %s is a folder", options->input);
    if (!t->shape.rank)
        return TXS_REFUSE("the length of %s is unknown: give --extent", options->input);

    TXS_TRY(count_records(t));
    for (size_t left = options->offset; left; left -= txs_min(left, CHUNK_BYTES))
        TXS_TRY(read_input(t, txs_min(left, CHUNK_BYTES)));
    return TXS_OK;
}

/* ---- The trip ---- */

/* Calls `visit` with each chunk in turn, its size in bytes, and its part of the store. */
static txs_status for_each_chunk(trip *t, txs_status (*visit)(trip *, txs_chunk, size_t,
                                                              const txs_transfer *)) {
    const size_t size = t->subject->plan.size, step = CHUNK_BYTES / size;
    for (size_t first = 0; first < t->records; first += step) {
        const txs_chunk chunk = {t->chunk, first, txs_min(step, t->records - first)};
        const txs_transfer part = {.part = txs_part_range(first, chunk.count)};
        TXS_TRY(visit(t, chunk, chunk.count * size, &part));
    }
    return TXS_OK;
}

static txs_status add_values(const trip *t, size_t size, const txs_transfer *part, uint64_t *sum) {
    txs_schema plain = t->subject->schema;
    plain.encode = plain.filter = NULL;
    uint64_t share = 0;
    TXS_TRY(txs_buffer_digest(&plain, t->shape, t->chunk, size, part, &share));
    *sum += share;
    return TXS_OK;
}

static txs_status send(trip *t, txs_chunk chunk, size_t size, const txs_transfer *part) {
    const txs_encoded *encoded = &t->subject->encoded;
    if (t->input)
        TXS_TRY(read_input(t, size));
    else
        txs_encoded_invent(&t->subject->plan, chunk);

    txs_verdict verdict = {0};
    txs_status status = txs_store_upload(t->store, chunk.bytes, size, part);
    if (status == TXS_OK) status = txs_store_verify(t->store, chunk.bytes, size, part, &verdict);
    t->digest += verdict.buffer_digest;
    /* Rounding refuses the same value as the upload, and says what to do about it. */
    if (status == TXS_OK || status == TXS_ERROR_VALUE) TXS_TRY(txs_encoded_round(encoded, chunk));
    TXS_TRY(status);
    if (encoded->count) return add_values(t, size, part, &t->expected);
    t->expected = t->digest;
    return TXS_OK;
}

static txs_status receive(trip *t, txs_chunk chunk, size_t size, const txs_transfer *part) {
    TXS_TRY(txs_store_download(t->store, chunk.bytes, size, part));
    TXS_TRY(add_values(t, size, part, &t->returned));
    return t->output ? txs_output_write(t->output, chunk.bytes, size) : TXS_OK;
}

static txs_status find_stray(trip *t, txs_chunk chunk, size_t size, const txs_transfer *part) {
    TXS_TRY(txs_store_download(t->store, chunk.bytes, size, part));
    return txs_encoded_check(&t->subject->plan, chunk);
}

/* Nothing comes back until everything is in, so a write that lands on another record is seen. */
static txs_status travel(trip *t) {
    TXS_TRY(for_each_chunk(t, send));
    /* A download leaves omitted members alone, and must not pass on what was sent. */
    memset(t->chunk, 0, txs_min(CHUNK_BYTES, t->records * t->subject->plan.size));
    TXS_TRY(for_each_chunk(t, receive));
    if (t->returned == t->expected) return TXS_OK;
    if (t->subject->encoded.count) TXS_TRY(for_each_chunk(t, find_stray));
    return TXS_FAIL(TXS_ERROR_MISMATCH,
                    "records with digest %016" PRIx64 " came back with digest %016" PRIx64,
                    t->expected, t->returned);
}

static void report(const trip *t, bool ok) {
    const char *output = t->options->output;
    const bool output_is_piped =
        output && txs_same_file(output, "/dev/stdout") && !txs_same_file(output, "/dev/null");
    FILE *out = output_is_piped ? stderr : stdout;
    const txs_device_label device = txs_show_device(txs_store_describe(t->store).device);
    if (t->options->json) {
        fprintf(out,
                "{\"ok\": %s, \"records\": %zu, \"digest\": \"%016" PRIx64
                "\", \"device\": \"%s\", \"errors\": ",
                ok ? "true" : "false", t->records, t->digest, device.text);
        txs_show_errors_json(&t->subject->encoded, out);
        fputs("}\n", out);
        return;
    }
    txs_show_plan(t->subject, out);
    fprintf(out, "\n%zu %srecord%s to %s and back: %s\ndigest %016" PRIx64 "\n", t->records,
            t->input ? "" : "random ", t->records == 1 ? "" : "s", device.text,
            ok ? "ok" : "DIFFERENT", t->digest);
    if (ok) txs_show_errors(&t->subject->encoded, out);
}

txs_status txs_tool_roundtrip(const txs_options *options, const txs_subject *subject) {
    if (options->save) TXS_TRY(txs_tool_check_save(options->save, &subject->schema));
    trip t = {.options = options, .subject = subject, .shape = options->shape};
    t.chunk = malloc(CHUNK_BYTES);
    txs_status status = t.chunk ? open_input(&t) : TXS_NO_MEMORY("a chunk of records");
    if (status == TXS_OK && options->output) status = txs_output_open(options->output, &t.output);
    if (status == TXS_OK)
        status = txs_store_create(&subject->schema, t.shape, options->device, &t.store);
    if (status == TXS_OK) status = travel(&t);
    if (status == TXS_OK && t.output) status = txs_output_seal(t.output);
    if (status == TXS_OK && options->save) status = txs_tool_save(options->save, t.store);
    if (status == TXS_OK || status == TXS_ERROR_MISMATCH) report(&t, status == TXS_OK);

    txs_store_destroy(t.store);
    if (t.input) fclose(t.input);
    free(t.chunk);
    return status;
}
