/* roundtrip --save, info and verify. */
#include "codecs/error.h"
#include "src/draft.h"
#include "src/hdf5/file.h"
#include "src/hdf5/record.h"
#include "src/tool/contents.h"
#include "src/tool/output.h"
#include "src/tool/tool.h"

#include <unistd.h>

/* ---- Progress ---- */

typedef struct gauge {
    const char *doing;
    bool on_terminal;
    int shown; /* percent, or -1 */
} gauge;

static gauge gauge_start(const char *doing) { return (gauge){doing, isatty(STDERR_FILENO), -1}; }

static bool gauge_show(void *context, size_t done, size_t total) {
    gauge *g = context;
    const int percent = (int)(100 * (double)done / (double)total);
    if (g->on_terminal && percent != g->shown) {
        fprintf(stderr, "\r%s: %3d%% of %.1f MiB", g->doing, percent, (double)total / (1 << 20));
        g->shown = percent;
    }
    return !txs_signals_caught();
}

static void gauge_erase(const gauge *g) {
    if (g->shown >= 0) fprintf(stderr, "\r%40s\r", "");
}

/* ---- The commands ---- */

txs_status txs_tool_check_save(const char *path, const txs_schema *schema) {
    txs_record record;
    txs_status status = txs_record_create(schema, &record);
    if (status == TXS_OK) status = txs_record_refuse_pointers(&record);
    txs_record_free(&record);
    TXS_TRY(txs_error_prefix(status, "cannot save %s", path));
    txs_draft draft = {.descriptor = -1};
    txs_signals_hold();
    status = txs_draft_open(&draft, path);
    txs_draft_close(&draft, TXS_ERROR_FILE); /* which discards it */
    txs_signals_release();
    return status;
}

txs_status txs_tool_save(const char *path, const txs_store *store) {
    gauge g = gauge_start("saving");
    const txs_save_options options = {.progress = {gauge_show, &g}};
    txs_signals_hold();
    const txs_status status =
        txs_checkpoint_save(path, &(txs_named_store){"records", store}, 1, &options);
    gauge_erase(&g);
    txs_signals_release();
    return status;
}

static txs_status verify(const txs_options *options, const txs_checkpoint *checkpoint,
                         txs_status status) {
    gauge g = gauge_start("verifying");
    if (status == TXS_OK)
        status = txs_checkpoint_verify(checkpoint, &(txs_progress){gauge_show, &g});
    gauge_erase(&g);
    if (options->json && (status == TXS_OK || status == TXS_ERROR_MISMATCH))
        txs_contents_verdict_json(checkpoint, status == TXS_OK ? NULL : txs_error_message());
    else if (status == TXS_OK)
        txs_contents_verdict(options->input, txs_checkpoint_describe(checkpoint));
    return status;
}

txs_status txs_tool_inspect(const txs_options *options) {
    txs_checkpoint *checkpoint = NULL;
    txs_status status = txs_checkpoint_open(options->input, &checkpoint);
    if (options->command == TXS_VERIFY)
        status = verify(options, checkpoint, status);
    else if (status == TXS_OK && options->json)
        txs_contents_show_json(txs_checkpoint_describe(checkpoint));
    else if (status == TXS_OK)
        txs_contents_show(options->input, txs_checkpoint_describe(checkpoint));
    txs_checkpoint_close(checkpoint);
    return status;
}
