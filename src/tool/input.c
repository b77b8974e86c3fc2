#include "src/tool/input.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/draft.h"
#include "src/shape.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_RECORDS = 100000, DEFAULT_BYTES = 64 << 20, PIPE_BYTES = 64 << 10 };

static txs_status fail_to_read(const txs_input *in) {
    return txs_file_fail("read", in->options->input);
}

static txs_status await_bytes(const txs_input *in) {
    struct pollfd events[] = {{in->descriptor, POLLIN, 0}, {in->abandoned, POLLIN, 0}};
    while (poll(events, TXS_LENGTH(events), -1) < 0)
        if (errno != EINTR) return fail_to_read(in);
    if (!events[1].revents) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_FILE, "the reading of %s was abandoned", in->options->input);
}

/* A stream takes no notice of `offset`. */
static txs_status read_bytes(const txs_input *in, unsigned char *bytes, size_t size,
                             size_t offset) {
    for (size_t done = 0; done < size;) {
        if (in->is_stream) TXS_TRY(await_bytes(in));
        const ssize_t step = in->is_stream ? read(in->descriptor, bytes + done, size - done)
                                           : pread(in->descriptor, bytes + done, size - done,
                                                   (off_t)(offset + done));
        if (step < 0 && errno != EINTR) return fail_to_read(in);
        if (step == 0)
            return TXS_REFUSE(
                "%s is too short: it ends before %zu records of %zu bytes from offset %zu",
                in->options->input, in->records, in->plan->size, in->options->offset);
        if (step > 0) done += (size_t)step;
    }
    return TXS_OK;
}

static txs_status count_records(txs_input *in) {
    TXS_TRY(txs_shape_check(in->shape, in->plan->size));
    in->records = txs_shape_layer_records(in->shape) * in->shape.layers;
    return TXS_OK;
}

static txs_status measure_file(txs_input *in, size_t file_size) {
    const char *path = in->options->input;
    const size_t offset = in->options->offset, size = in->plan->size, layers = in->shape.layers;
    if (offset > file_size)
        return TXS_REFUSE("--offset %zu is past the end of %s, which has %zu bytes", offset, path,
                          file_size);
    const size_t rest = file_size - offset, held = rest / size;
    if (!in->shape.rank) {
        if (rest % size)
            return TXS_REFUSE("%s: %zu bytes from offset %zu are not a whole number of %zu-byte "
                              "records (%zu left over)",
                              path, rest, offset, size, rest % size);
        if (!held) return TXS_REFUSE("%s holds no records from offset %zu", path, offset);
        if (held % layers)
            return TXS_REFUSE("%s: %zu records do not divide into %zu layers", path, held, layers);
        in->shape = txs_shape_layered(txs_shape_list(held / layers), layers);
    }
    TXS_TRY(count_records(in));
    if (held >= in->records) return TXS_OK;
    return TXS_REFUSE("%s is too short: %zu records of %zu bytes need %zu, and it has %zu from "
                      "offset %zu",
                      path, in->records, size, in->records * size, rest, offset);
}

static txs_status start_stream(txs_input *in) {
    if (!in->shape.rank)
        return TXS_REFUSE("the length of %s is unknown: give --extent", in->options->input);
    in->abandoned = eventfd(0, EFD_CLOEXEC);
    if (in->abandoned < 0) return fail_to_read(in);
    in->is_stream = true;
    TXS_TRY(count_records(in));
    unsigned char skipped[PIPE_BYTES];
    for (size_t left = in->options->offset; left; left -= txs_min(left, sizeof skipped))
        TXS_TRY(read_bytes(in, skipped, txs_min(left, sizeof skipped), 0));
    return TXS_OK;
}

txs_status txs_input_open(const txs_options *options, const txs_plan *plan, txs_input *input) {
    *input = (txs_input){options, plan, .descriptor = -1, .shape = options->shape};
    if (!options->input) {
        const size_t count = txs_min(DEFAULT_RECORDS, DEFAULT_BYTES / plan->size);
        if (!input->shape.rank)
            input->shape = txs_shape_layered(txs_shape_list(count), input->shape.layers);
        return count_records(input);
    }
    struct stat about;
    input->descriptor = open(options->input, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0 || fstat(input->descriptor, &about) != 0) return fail_to_read(input);
    if (S_ISDIR(about.st_mode)) return TXS_REFUSE("--input %s is a folder", options->input);
    return S_ISREG(about.st_mode) ? measure_file(input, (size_t)about.st_size)
                                  : start_stream(input);
}

void txs_input_close(const txs_input *input) {
    if (input->descriptor >= 0) close(input->descriptor);
    if (input->is_stream) close(input->abandoned);
}

void txs_input_abandon(const txs_input *input) {
    if (input->is_stream) eventfd_write(input->abandoned, 1);
}

txs_status txs_input_read(const txs_input *input, txs_chunk chunk) {
    if (input->options->input)
        return read_bytes(input, chunk.bytes, chunk.size,
                          input->options->offset + chunk.first * input->plan->size);
    txs_encoded_invent(input->plan, chunk);
    return TXS_OK;
}
