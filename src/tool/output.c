#include "src/tool/output.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file being written, beside its target so that a rename can finish the job. */
static char draft[PATH_MAX + 32];
static volatile sig_atomic_t drafting;

static void discard_and_end(int number) {
    if (drafting) unlink(draft);
    raise(number);
}

static void discard_on_signals(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    const struct sigaction action = {.sa_handler = discard_and_end, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < TXS_LENGTH(endings); i++) {
        struct sigaction before;
        sigaction(endings[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) sigaction(endings[i], &action, NULL);
    }
}

static txs_status fail(const txs_output *output) {
    const bool resource = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO;
    return TXS_FAIL(resource ? TXS_ERROR_MEMORY : TXS_ERROR_ARGUMENT, "cannot write %s: %s",
                    output->path, strerror(errno));
}

bool txs_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static txs_status open_draft(txs_output *output, mode_t mode) {
    const char *slash = strrchr(output->target, '/');
    snprintf(draft, sizeof draft, "%.*s.texelstore-XXXXXX",
             slash ? (int)(slash + 1 - output->target) : 0, output->target);
    discard_on_signals();
    drafting = true;
    const int descriptor = mkstemp(draft);
    drafting = descriptor >= 0;
    if (!drafting) return fail(output);
    fchmod(descriptor, mode); /* some file systems have no modes */
    output->file = fdopen(descriptor, "w");
    if (output->file) return TXS_OK;
    close(descriptor);
    return TXS_NO_MEMORY("a file");
}

txs_status txs_output_open(txs_output *output, const char *path) {
    *output = (txs_output){.path = path};
    struct stat about;
    if (stat(path, &about) != 0) {
        if (errno != ENOENT || !*path) return fail(output);
        const mode_t mask = umask(0);
        umask(mask);
        snprintf(output->target, sizeof output->target, "%s", path);
        return open_draft(output, 0666 & ~mask);
    }
    /* /dev/stdout may lead to a file that the shell has opened, and perhaps written to. */
    if (!S_ISREG(about.st_mode) || txs_same_file(path, "/dev/stdout")) {
        output->file = fopen(path, "ae");
        return output->file ? TXS_OK : fail(output);
    }
    if (access(path, W_OK) != 0 || !realpath(path, output->target)) return fail(output);
    return open_draft(output, about.st_mode & 0777);
}

txs_status txs_output_write(txs_output *output, const void *data, size_t size) {
    return fwrite(data, 1, size, output->file) == size ? TXS_OK : fail(output);
}

txs_status txs_output_close(txs_output *output, txs_status status) {
    if (output->file && fclose(output->file) != 0 && status == TXS_OK) status = fail(output);
    if (drafting && status == TXS_OK && rename(draft, output->target) != 0) status = fail(output);
    if (drafting && status != TXS_OK) unlink(draft);
    drafting = false;
    return status;
}
