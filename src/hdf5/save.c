/* Saving has three steps: the team begins, each rank writes alone, and the team commits. */
#include "codecs/error.h"
#include "codecs/xxh64.h"
#include "src/call.h"
#include "src/hdf5/compose.h"
#include "src/hdf5/order.h"
#include "src/hdf5/pass.h"
#include "src/memory.h"
#include "src/side.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A background save leaves most of the processor to the simulation. */
enum { THREADS = 8, BACKGROUND_THREADS = 4 };

typedef struct item {
    txs_entry entry;
    txs_record record;
    txs_cut cut;
    txs_shape shape; /* of this rank's store */
    int device;
    const txs_store *store; /* until there is a snapshot */
    txs_stream stream;
    txs_block snapshot;
    txs_side_stream side;
} item;

struct txs_saving {
    txs_team team;
    txs_arena arena;
    item *items;
    size_t count;
    txs_meter meter;
    txs_skeleton skeleton; /* other ranks than 0 have only its size, */
    txs_turn turn;         /* and no draft of their own */
    txs_file file;
    bool background;
    bool alone; /* there is no team to talk to, so any thread may commit */
    pthread_t thread;
    txs_status status; /* of the thread */
    char message[TXS_MESSAGE_SIZE];
};

/* ---- Beginning ---- */

static txs_status check_store(const txs_named_store *stores, size_t index) {
    const char *name = stores[index].name;
    TXS_TRY(txs_name_check("a store", name));
    if (strchr(name, '/') || !strcmp(name, ".") || !strcmp(name, TXS_GROUP))
        return TXS_REFUSE("a store cannot be named \"%s\": its name must have no \"/\", and not be "
                          "\".\" or \"" TXS_GROUP "\"",
                          name);
    for (size_t i = 0; i < index; i++)
        if (strcmp(stores[i].name, name) == 0)
            return TXS_REFUSE("two stores are named \"%s\"", name);
    return stores[index].store ? TXS_OK : TXS_REFUSE("store \"%s\" is NULL", name);
}

static txs_status prepare_item(txs_saving *s, const char *name, const txs_share *share, item *it) {
    TXS_TRY(txs_capture_refuse(it->store, it->stream, "writes a file"));
    const txs_store_info info = txs_store_describe(it->store);
    it->shape = info.shape;
    it->device = info.device;
    TXS_TRY(txs_cut_create(info.shape, share, &it->cut));
    TXS_TRY(txs_entry_create(name, info.schema, it->cut.whole, &s->arena, &it->entry));
    TXS_TRY(txs_entry_unfold(&it->entry, &s->arena, &it->record));
    TXS_TRY(txs_record_refuse_pointers(&it->record));
    s->meter.total += it->cut.records * info.packed_size;
    it->entry.blocks = txs_arena_array(&s->arena, it->entry.block_count, sizeof *it->entry.blocks);
    return it->entry.blocks ? TXS_OK : TXS_NO_MEMORY("the digests of blocks");
}

typedef struct request {
    const char *path;
    const txs_named_store *stores;
    const txs_share *shares;
    size_t count;
    txs_save_options options;
} request;

/* Each rank may place members in texels as it likes. The file has rank 0's way. */
static uint64_t checksum_without_placement(txs_entry entry) {
    entry.numbers[TXS_ACCESS] = TXS_SWEEP;
    entry.texts[TXS_GROUPS] = entry.texts[TXS_FILTER] = "";
    return txs_entry_checksum(&entry);
}

/* Sets `identity` to a hash of what the ranks must have in common. */
static txs_status prepare(txs_saving *s, const request *r, uint64_t *identity) {
    if (!r->path || !r->stores) return TXS_REFUSE("%s is NULL", r->path ? "stores" : "path");
    if (!r->count || r->count > TXS_MAX_STORES)
        return TXS_REFUSE("%zu stores: a file takes from 1 to %d", r->count, TXS_MAX_STORES);
    TXS_TRY(txs_attributes_check(r->options.attributes, r->options.attribute_count));
    s->file.path = txs_arena_format(&s->arena, "%s", r->path);
    s->meter.progress = r->options.progress;
    s->items = txs_arena_array(&s->arena, r->count, sizeof *s->items);
    if (!s->items) return TXS_NO_MEMORY("a save");
    s->count = r->count;
    for (size_t i = 0; i < s->count; i++) {
        item *it = &s->items[i];
        const char *name = r->stores[i].name;
        TXS_TRY(check_store(r->stores, i));
        it->store = r->stores[i].store;
        it->stream = r->options.stream;
        TXS_TRY(txs_error_prefix(prepare_item(s, name, r->shares ? &r->shares[i] : NULL, it),
                                 "cannot save store \"%s\"", name));
        *identity = XXH64(identity, sizeof *identity, checksum_without_placement(it->entry));
    }
    return TXS_OK;
}

static txs_status take_snapshot(item *it) {
    const size_t size = it->cut.records * it->record.plan.packed_size;
    if (!size) return TXS_OK;
    TXS_TRY(txs_side_open(it->device, &it->side));
    TXS_TRY(txs_block_create(it->device, TXS_BLOCK_SCRATCH, size, it->stream, &it->snapshot));
    txs_transfer transfer = txs_box_transfer(&it->cut.box, it->stream);
    transfer.async = true;
    txs_status status = txs_store_download(it->store, it->snapshot.data, size, &transfer);
    if (status == TXS_OK) status = txs_side_follow(&it->side, it->stream);
    if (status != TXS_OK) return status;
    it->store = NULL;
    it->stream = it->side.stream;
    return TXS_OK;
}

static txs_status lay_out(txs_saving *s, const request *r) {
    txs_session session = {.arena = &s->arena};
    txs_session_begin(&session);
    txs_compose_root(&session, r->options.attributes, r->options.attribute_count);
    for (item *it = s->items; it < s->items + s->count; it++)
        txs_compose_store(&session, &it->entry, &it->record);
    TXS_TRY(txs_error_prefix(txs_session_end(&session), "cannot save %s", r->path));
    s->skeleton = session.skeleton;
    TXS_TRY(txs_turn_open(&s->turn, r->path));
    s->file.descriptor = s->turn.draft.descriptor;
    return TXS_OK;
}

static txs_status share_layout(txs_saving *s) {
    const txs_team *team = &s->team;
    struct {
        char draft[PATH_MAX];
        size_t size;
        txs_places places[TXS_MAX_STORES];
    } layout = {.size = s->skeleton.size};
    memcpy(layout.draft, s->turn.draft.name, sizeof layout.draft);
    for (size_t i = 0; i < s->count; i++) layout.places[i] = s->items[i].entry.places;
    TXS_TRY(team->broadcast(team->context, &layout, sizeof layout));
    if (team->rank == 0) return TXS_OK;
    s->skeleton.size = layout.size;
    for (size_t i = 0; i < s->count; i++) s->items[i].entry.places = layout.places[i];
    s->file.descriptor = open(layout.draft, O_WRONLY | O_CLOEXEC);
    return s->file.descriptor >= 0 ? TXS_OK : txs_file_fail("reach rank 0's draft", layout.draft);
}

/* A write past the limit would raise SIGXFSZ, which ends the program. */
static txs_status check_size_limit(const txs_saving *s) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || s->skeleton.size <= limit.rlim_cur) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_FILE,
                    "cannot write %s: %s: %zu bytes are over this process's file size limit of %zu",
                    s->file.path, strerror(EFBIG), s->skeleton.size, (size_t)limit.rlim_cur);
}

static txs_status begin(txs_saving *s, const request *r, txs_status status) {
    const txs_team *team = &s->team;
    uint64_t identity = 0;
    if (status == TXS_OK) status = prepare(s, r, &identity);
    TXS_TRY(txs_team_compare(team, status, identity,
                             "differ in the names, schemas or whole shapes of their stores"));
    for (const item *it = s->items; it < s->items + s->count; it++)
        TXS_TRY(txs_error_prefix(txs_cut_check_cover(team, &it->cut), "cannot save store \"%s\"",
                                 it->entry.name));
    /* The snapshots come first, so that the device copies while the file is laid out. */
    for (item *it = s->items; it < s->items + s->count && s->background && status == TXS_OK; it++)
        status = txs_error_prefix(take_snapshot(it), "cannot take a snapshot of store \"%s\"",
                                  it->entry.name);
    if (status == TXS_OK && team->rank == 0) status = lay_out(s, r);
    TXS_TRY(txs_team_agree(team, status));
    status = share_layout(s);
    if (status == TXS_OK && team->size > 1) status = txs_file_share(&s->file);
    return txs_team_agree(team, status == TXS_OK ? check_size_limit(s) : status);
}

/* ---- Writing ---- */

static txs_status fetch(void *context, const txs_lot *lot) {
    const item *it = context;
    const size_t size = it->record.plan.packed_size;
    if (it->store) {
        const txs_transfer transfer = txs_box_transfer(&lot->box, lot->stream);
        return txs_store_download(it->store, lot->data, lot->count * size, &transfer);
    }
    return txs_memory_copy(lot->data, (const char *)it->snapshot.data + lot->first * size,
                           lot->count * size, it->stream);
}

static txs_status write_item(txs_saving *s, item *it) {
    if (!it->cut.records) return TXS_OK;
    const txs_transfer all = txs_cut_transfer(&it->cut, it->stream);
    uint64_t expected = 0;
    TXS_TRY(it->store ? txs_store_digest(it->store, &all, &expected)
                      : txs_buffer_digest(&it->entry.schema, it->shape, it->snapshot.data,
                                          it->cut.records * it->record.plan.packed_size, &all,
                                          &expected));
    /* The digest has waited for the stream, so the pass's own streams need not. To free pinned
     * memory, CUDA stops the whole GPU; so the background uses none. */
    const txs_pass pass = {.file = &s->file,
                           .entry = &it->entry,
                           .record = &it->record,
                           .cut = &it->cut,
                           .blocks = it->entry.blocks,
                           .meter = &s->meter,
                           .device = s->background ? TXS_DEVICE_HOST : it->device,
                           .most_threads = s->background ? BACKGROUND_THREADS : THREADS,
                           .fetch = fetch,
                           .context = it};
    TXS_TRY(txs_pass_run(&pass));
    const uint64_t written = txs_entry_sum(&it->entry, it->entry.blocks);
    if (written == expected) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_MISMATCH,
                    "cannot save store \"%s\": its digest is %016" PRIx64 ", but that of what was "
                    "written is %016" PRIx64 "; was it changed during the save?",
                    it->entry.name, expected, written);
}

static void drop_snapshot(item *it) {
    txs_block_free(&it->snapshot, it->stream);
    txs_side_close(&it->side);
}

/* A full disk is found at once, where the file system can reserve space. */
static txs_status make_room(const txs_saving *s) {
    const off_t size = (off_t)s->skeleton.size;
    txs_draft_sweep(&s->turn.draft);
    if (fallocate(s->file.descriptor, 0, 0, size) == 0) return TXS_OK;
    if (errno != ENOSPC && errno != EDQUOT && ftruncate(s->file.descriptor, size) == 0)
        return TXS_OK;
    return txs_file_fail("write", s->file.path);
}

static txs_status write_share(txs_saving *s) {
    txs_status status = s->team.rank == 0 ? make_room(s) : TXS_OK;
    for (item *it = s->items; it < s->items + s->count; it++) {
        if (status == TXS_OK) status = write_item(s, it);
        drop_snapshot(it);
    }
    if (status != TXS_OK || s->alone || fdatasync(s->file.descriptor) == 0) return status;
    return txs_file_fail("write", s->file.path);
}

/* ---- Committing ---- */

static txs_status write_metadata(const txs_saving *s) {
    for (const txs_patch *patch = s->skeleton.first; patch; patch = patch->next)
        TXS_TRY(txs_file_put(&s->file, patch->data, patch->size, patch->offset));
    for (const item *it = s->items; it < s->items + s->count; it++) {
        const txs_entry *entry = &it->entry;
        const uint64_t digest = txs_entry_sum(entry, it->entry.blocks);
        TXS_TRY(txs_file_put(&s->file, it->entry.blocks, entry->block_count * sizeof digest,
                             entry->places.blocks));
        TXS_TRY(txs_file_put(&s->file, &digest, sizeof digest, entry->places.digest));
    }
    return TXS_OK;
}

static txs_status commit(txs_saving *s, txs_status status) {
    const txs_team *team = &s->team;
    status = txs_team_agree(team, status);
    for (const item *it = s->items; it < s->items + s->count && status == TXS_OK; it++)
        if (it->entry.block_count)
            status = txs_team_agree(
                team, team->sum(team->context, it->entry.blocks, it->entry.block_count));
    if (status == TXS_OK && team->rank == 0) status = write_metadata(s);
    return txs_team_agree(team, txs_turn_close(&s->turn, status));
}

static txs_status end(txs_saving *s, txs_status status) {
    status = txs_turn_close(&s->turn, status);
    if (s->team.rank != 0 && s->file.descriptor >= 0) close(s->file.descriptor);
    for (size_t i = 0; i < s->count; i++) {
        drop_snapshot(&s->items[i]);
        txs_record_free(&s->items[i].record);
    }
    txs_arena_free(&s->arena);
    return status;
}

/* ---- The calls ---- */

static txs_saving unbegun(const txs_team *team, bool background) {
    return (txs_saving){.team = *team,
                        .file.descriptor = -1,
                        .background = background,
                        .alone = team == &txs_alone};
}

static request make_request(const char *path, const txs_named_store *stores,
                            const txs_share *shares, size_t count,
                            const txs_save_options *options) {
    return (request){path, stores, shares, count, options ? *options : (txs_save_options){0}};
}

txs_status txs_team_save(const txs_team *team, const char *path, const txs_named_store *stores,
                         const txs_share *shares, size_t count, const txs_save_options *options) {
    txs_saving s = unbegun(team, false);
    const request r = make_request(path, stores, shares, count, options);
    const txs_status status = begin(&s, &r, TXS_OK);
    return end(&s, status == TXS_OK ? commit(&s, write_share(&s)) : status);
}

/* A team's collectives belong to the program's thread, so it commits in txs_checkpoint_finish. */
static void *run_in_background(void *saving) {
    txs_saving *s = saving;
    s->status = write_share(s);
    if (s->alone) s->status = commit(s, s->status);
    (void)snprintf(s->message, sizeof s->message, "%s", txs_error_message());
    return NULL;
}

txs_status txs_team_start(const txs_team *team, const char *path, const txs_named_store *stores,
                          const txs_share *shares, size_t count, const txs_save_options *options,
                          txs_saving **saving) {
    if (saving) *saving = NULL;
    txs_saving *s = calloc(1, sizeof *s);
    if (!s) return txs_team_agree(team, TXS_NO_MEMORY("a save"));
    *s = unbegun(team, true);
    const request r = make_request(path, stores, shares, count, options);
    txs_status status = begin(s, &r, saving ? TXS_OK : TXS_REFUSE("saving is NULL"));
    if (status == TXS_OK) {
        const bool running = pthread_create(&s->thread, NULL, run_in_background, s) == 0;
        status = txs_team_agree(team, running ? TXS_OK : TXS_NO_MEMORY("a thread"));
        if (status != TXS_OK && running) pthread_join(s->thread, NULL);
    }
    if (status == TXS_OK && saving) {
        *saving = s;
        return TXS_OK;
    }
    status = end(s, status);
    free(s);
    return status;
}

txs_status txs_checkpoint_finish(txs_saving *saving) {
    TXS_RANGE;
    if (!saving) return TXS_OK;
    pthread_join(saving->thread, NULL);
    txs_status status = saving->status;
    if (status != TXS_OK) txs_error_format("%s", saving->message);
    if (!saving->alone) status = commit(saving, status);
    status = end(saving, status);
    free(saving);
    return status;
}

txs_status txs_checkpoint_save(const char *path, const txs_named_store *stores, size_t count,
                               const txs_save_options *options) {
    TXS_RANGE;
    return txs_team_save(&txs_alone, path, stores, NULL, count, options);
}

txs_status txs_checkpoint_start(const char *path, const txs_named_store *stores, size_t count,
                                const txs_save_options *options, txs_saving **saving) {
    TXS_RANGE;
    return txs_team_start(&txs_alone, path, stores, NULL, count, options, saving);
}
