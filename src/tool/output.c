#include "src/tool/output.h"

#include "codecs/numbers.h"
#include "src/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

struct txs_output {
    const char *path; /* as the user gave it */
    txs_draft draft;
    int descriptor; /* the draft's, unless the output is written in place */
    size_t written;
};

static txs_output outputs[2];
static volatile sig_atomic_t output_count, holding, caught;

/* ---- Signals ---- */

static void discard_and_end(int number) {
    caught = number;
    if (holding) return;
    for (int i = 0; i < output_count; i++) unlink(outputs[i].draft.name);
    raise(number);
}

void txs_signals_hold(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    const struct sigaction action = {.sa_handler = discard_and_end, .sa_flags = (int)SA_RESETHAND};
    holding = true;
    for (size_t i = 0; i < TXS_LENGTH(endings); i++) {
        struct sigaction before;
        sigaction(endings[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) sigaction(endings[i], &action, NULL);
    }
}

bool txs_signals_caught(void) { return caught; }

void txs_signals_release(void) {
    holding = false;
    if (caught) discard_and_end(caught);
}

/* ---- Outputs ---- */

bool txs_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_draft(const txs_output *output) { return *output->draft.name; }

static txs_status fail(const txs_output *output) { return txs_file_fail("write", output->path); }

txs_status txs_output_open(const char *path, txs_output **output) {
    txs_output *made = *output = &outputs[output_count];
    made->path = path;
    struct stat about;
    /* /dev/stdout may lead to a file that the shell has opened, and perhaps written to. */
    if (stat(path, &about) == 0 &&
        (!S_ISREG(about.st_mode) || txs_same_file(path, "/dev/stdout"))) {
        made->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        output_count += made->descriptor >= 0;
        return made->descriptor >= 0 ? TXS_OK : fail(made);
    }
    txs_signals_hold();
    const txs_status status = txs_draft_open(&made->draft, path);
    made->descriptor = made->draft.descriptor;
    output_count += status == TXS_OK;
    txs_signals_release();
    if (status == TXS_OK) txs_draft_sweep(&made->draft);
    return status;
}

txs_status txs_output_write(txs_output *output, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t step = write(output->descriptor, (const char *)data + done, size - done);
        if (step < 0 && errno != EINTR) return fail(output);
        if (step > 0) done += (size_t)step;
    }
    /* This starts the disk on what was written before. The seal reports any failure. */
    if (is_draft(output) && output->written)
        sync_file_range(output->descriptor, 0, (off_t)output->written, SYNC_FILE_RANGE_WRITE);
    output->written += size;
    return TXS_OK;
}

txs_status txs_output_seal(txs_output *output) {
    return !is_draft(output) || fsync(output->descriptor) == 0 ? TXS_OK : fail(output);
}

txs_status txs_outputs_close(txs_status status) {
    txs_signals_hold();
    for (txs_output *output = outputs; output < outputs + output_count; output++) {
        if (!is_draft(output)) close(output->descriptor);
        status = txs_draft_close(&output->draft, status);
    }
    output_count = 0;
    txs_signals_release();
    return status;
}
