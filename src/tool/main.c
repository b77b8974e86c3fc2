#include "codecs/error.h"
#include "config.h"
#include "src/tool/output.h"
#include "src/tool/tool.h"
#include "src/tool/warmup.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static txs_status read_subject(const txs_options *options, txs_subject *subject) {
    TXS_TRY(txs_header_read(&options->request, &subject->header));
    TXS_TRY(txs_tool_check_outputs(options, subject->header));
    subject->schema = *txs_header_schema(subject->header);
    subject->schema.omit = options->omit;
    subject->schema.groups = options->groups;
    subject->schema.access = options->access;
    subject->schema.encode = options->encode;
    subject->schema.filter = options->filter;
    TXS_TRY(txs_plan_create(&subject->schema, &subject->plan));
    return txs_encoded_list(&subject->plan, &subject->encoded);
}

static txs_status run_on_subject(const txs_options *options, const txs_subject *subject) {
    if (options->command == TXS_GEN) return txs_tool_gen(options, subject);
    if (options->command == TXS_BENCH) return txs_tool_bench(options, subject);
    if (options->command == TXS_ROUNDTRIP) return txs_tool_roundtrip(options, subject);
    (options->json ? txs_show_plan_json : txs_show_plan)(subject, stdout);
    return TXS_OK;
}

static txs_status run(const txs_options *options) {
    switch (options->command) {
    case TXS_HELP: fputs(txs_usage, stdout); return TXS_OK;
    case TXS_VERSION: puts(PACKAGE_STRING); return TXS_OK;
    case TXS_DEVICES: return txs_show_devices(stdout);
    case TXS_INFO:
    case TXS_VERIFY: return txs_tool_inspect(options);
    default: break;
    }
    txs_subject subject = {0};
    txs_warmup warmup = {0};
    if (options->command == TXS_ROUNDTRIP || options->command == TXS_BENCH)
        txs_warmup_start(&warmup, options->device);
    txs_status status = read_subject(options, &subject);
    txs_warmup_wait(&warmup);
    if (status == TXS_OK) status = run_on_subject(options, &subject);
    txs_warmup_end(&warmup);
    free(subject.encoded.members);
    txs_plan_free(&subject.plan);
    txs_header_free(subject.header);
    return status;
}

/* A file that took the number of a closed standard stream would have reports written into it. */
static void plug_closed_streams(void) {
    int plug = 0;
    do plug = open("/", O_PATH | O_CLOEXEC);
    while (plug >= 0 && plug <= STDERR_FILENO);
    if (plug >= 0) close(plug);
}

int main(int argc, char **argv) {
    static const int exit_statuses[] = {
        [TXS_OK] = 0,           [TXS_ERROR_MISMATCH] = 1, [TXS_ERROR_ARGUMENT] = 2,
        [TXS_ERROR_INDEX] = 2,  [TXS_ERROR_VALUE] = 2,    [TXS_ERROR_MEMORY] = 3,
        [TXS_ERROR_DEVICE] = 3, [TXS_ERROR_FILE] = 3};
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and is cleaned up after */
    setlocale(LC_CTYPE, "C.UTF-8");
    plug_closed_streams();

    txs_options options;
    txs_status status = txs_options_parse(argc, argv, &options);
    if (status == TXS_OK) status = run(&options);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == TXS_OK)
        status = TXS_FAIL(TXS_ERROR_FILE, "cannot write standard output: %s", strerror(errno));
    status = txs_outputs_close(status);
    if (status != TXS_OK) fprintf(stderr, "texelstore: %s\n", txs_error_message());
    txs_arena_free(&options.arena);
    return exit_statuses[status];
}
