#include "codecs/compiler.h"
#include "codecs/emit.h"
#include "codecs/error.h"
#include "src/tool/output.h"
#include "src/tool/tool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct text {
    char *bytes;
    size_t size;
} text;

static bool file_holds(const char *path, text wanted) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || (size_t)about.st_size != wanted.size)
        return false;
    txs_arena arena = {0};
    const char *found = txs_file_read(&arena, path);
    const bool same = found && memcmp(found, wanted.bytes, wanted.size) == 0;
    txs_arena_free(&arena);
    return same;
}

/* A file that is already right keeps its time stamp, so nothing that depends on it is rebuilt. */
static txs_status update(const char *path, text wanted) {
    if (file_holds(path, wanted)) return TXS_OK;
    txs_output *output = NULL;
    TXS_TRY(txs_output_open(path, &output));
    TXS_TRY(txs_output_write(output, wanted.bytes, wanted.size));
    return txs_output_seal(output);
}

static txs_status write_codec(const txs_options *options, const txs_subject *subject, FILE *out) {
    txs_header_emit_preamble(subject->header, out);
    return txs_codec_emit(subject->header, &subject->schema, options->name, out);
}

static txs_status write_rules(const txs_options *options, const txs_subject *subject, FILE *out) {
    (void)options;
    txs_header_emit_rules(subject->header, out);
    return TXS_OK;
}

static txs_status compose(txs_status (*write)(const txs_options *, const txs_subject *, FILE *),
                          const txs_options *options, const txs_subject *subject, text *result) {
    FILE *out = open_memstream(&result->bytes, &result->size);
    if (!out) return TXS_NO_MEMORY("a codec");
    const txs_status status = write(options, subject, out);
    const bool failed = ferror(out);
    return fclose(out) != 0 || failed ? TXS_NO_MEMORY("a codec") : status;
}

txs_status txs_tool_gen(const txs_options *options, const txs_subject *subject) {
    const char *depfile = options->depfile;
    text codec = {0}, rules = {0};
    txs_status status = compose(write_codec, options, subject, &codec);
    if (status == TXS_OK && depfile) status = compose(write_rules, options, subject, &rules);
    /* The codec comes last, so that make never finds a new one with old rules. */
    if (status == TXS_OK && depfile) status = update(depfile, rules);
    if (status == TXS_OK) status = update(options->output, codec);
    free(codec.bytes);
    free(rules.bytes);
    return status;
}
