/* Opening a checkpoint, and looking things up in it. */
#include "codecs/error.h"
#include "codecs/xxh64.h"
#include "src/call.h"
#include "src/draft.h"
#include "src/hdf5/checkpoint.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static txs_status open_file(const char *path, txs_checkpoint **checkpoint) {
    if (!path) return TXS_REFUSE("path is NULL");
    txs_checkpoint *c = *checkpoint = calloc(1, sizeof *c);
    if (!c) return TXS_NO_MEMORY("a checkpoint");
    c->file.path = txs_arena_format(&c->arena, "%s", path);
    /* Opening a pipe would otherwise wait for a writer. */
    c->file.descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat about;
    if (c->file.descriptor < 0 || fstat(c->file.descriptor, &about) != 0)
        return txs_file_fail("read", path);
    if (!S_ISREG(about.st_mode))
        return TXS_REFUSE("cannot read %s: it is not a regular file", path);
    return txs_checkpoint_parse(c, (size_t)about.st_size);
}

static uint64_t identity(const txs_checkpoint *c) {
    uint64_t hash = 0;
    for (size_t i = 0; i < c->info.store_count; i++)
        hash = XXH64(&c->info.stores[i].digest, sizeof hash,
                     hash + txs_entry_checksum(&c->entries[i]));
    return hash;
}

txs_status txs_team_open(const txs_team *team, const char *path, txs_checkpoint **checkpoint) {
    txs_checkpoint *c = NULL;
    txs_status status = checkpoint ? open_file(path, &c) : TXS_REFUSE("checkpoint is NULL");
    status = txs_team_compare(team, status, status == TXS_OK ? identity(c) : 0,
                              "have opened different files");
    if (status != TXS_OK) {
        txs_checkpoint_close(c);
        c = NULL;
    }
    if (checkpoint) *checkpoint = c;
    return status;
}

txs_status txs_checkpoint_open(const char *path, txs_checkpoint **checkpoint) {
    TXS_RANGE;
    return txs_team_open(&txs_alone, path, checkpoint);
}

void txs_checkpoint_close(txs_checkpoint *checkpoint) {
    if (!checkpoint) return;
    if (checkpoint->file.descriptor >= 0) close(checkpoint->file.descriptor);
    txs_arena_free(&checkpoint->arena);
    free(checkpoint);
}

txs_checkpoint_info txs_checkpoint_describe(const txs_checkpoint *checkpoint) {
    return checkpoint ? checkpoint->info : (txs_checkpoint_info){0};
}

txs_status txs_checkpoint_index(const txs_checkpoint *checkpoint, const char *name, size_t *index) {
    if (!checkpoint) return TXS_REFUSE("checkpoint is NULL");
    const size_t count = checkpoint->info.store_count;
    for (*index = 0; *index < count; ++*index)
        if (name ? strcmp(name, checkpoint->entries[*index].name) == 0 : count == 1) return TXS_OK;
    if (name)
        txs_error_format("%s has no store \"%s\", only", checkpoint->file.path, name);
    else
        txs_error_format("%s has %zu stores, so name one:", checkpoint->file.path, count);
    for (size_t i = 0; i < count; i++)
        txs_error_format("%s%s \"%s\"", txs_error_message(), i ? "," : "",
                         checkpoint->entries[i].name);
    return TXS_ERROR_ARGUMENT;
}

txs_status txs_checkpoint_find(const txs_checkpoint *checkpoint, const char *name,
                               txs_saved_store *saved) {
    if (!saved) return TXS_REFUSE("saved is NULL");
    size_t index = 0;
    TXS_TRY(txs_checkpoint_index(checkpoint, name, &index));
    *saved = checkpoint->info.stores[index];
    return TXS_OK;
}
