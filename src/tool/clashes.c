/* Refusing an output that is a file which the command reads, or another of its outputs. */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/draft.h"
#include "src/tool/output.h"
#include "src/tool/tool.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

/* Mounts can give one folder two real paths. */
static bool same_entry(txs_draft a, txs_draft b) {
    return strcmp(basename(a.target), basename(b.target)) == 0 &&
           txs_same_file(dirname(a.target), dirname(b.target));
}

/* A file that is not there yet has no inode, but a draft knows its path through any links. */
static bool same_output(const char *a, const char *b) {
    if (access(a, F_OK) == 0 || access(b, F_OK) == 0) return txs_same_file(a, b);
    txs_draft first = {0}, second = {0};
    txs_signals_hold();
    const bool same = txs_draft_open(&first, a) == TXS_OK && txs_draft_open(&second, b) == TXS_OK &&
                      same_entry(first, second);
    txs_draft_close(&first, TXS_ERROR_FILE);
    txs_draft_close(&second, TXS_ERROR_FILE);
    txs_signals_release();
    return same;
}

/* What the command reads this file as, or NULL if it does not. */
static const char *find_reader(const txs_options *options, const txs_header *header,
                               const char *path) {
    if (options->input && txs_same_file(path, options->input)) return "--input";
    if (txs_same_file(path, options->request.header)) return "the header";
    for (const txs_names *source = txs_header_sources(header); source; source = source->next)
        if (txs_same_file(path, source->name)) return "a file that the compiler reads";
    /* Such as the one after nvcc's --options-file. */
    for (const char *const *flag = options->request.flags; *flag; flag++)
        if (txs_same_file(path, *flag)) return "a file in the compiler's flags";
    return NULL;
}

txs_status txs_tool_check_outputs(const txs_options *options, const txs_header *header) {
    const char *const paths[] = {options->output, options->depfile, options->save};
    static const char *const roles[] = {"--output", "--depfile", "--save"};
    for (size_t out = 0; out < TXS_LENGTH(paths); out++) {
        if (!paths[out]) continue;
        const char *other = find_reader(options, header, paths[out]);
        for (size_t i = 0; i < out && !other; i++)
            if (paths[i] && same_output(paths[i], paths[out])) other = roles[i];
        if (other)
            return TXS_REFUSE("%s and %s are the same file, %s", other, roles[out], paths[out]);
    }
    return TXS_OK;
}
