#include "src/hdf5/entry.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "codecs/xxh64.h"
#include "src/shape.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tables are written as they lie");
_Static_assert(TXS_BYTES == 0 && TXS_UNION == 9 && TXS_GATHER == 1, "files hold these numbers");

/* Small blocks place damage closely. Few blocks keep a team's sum of them short. */
enum { BLOCK_BYTES = 64 << 10, USUAL_BLOCKS = 1 << 16 };

const char *const txs_number_names[TXS_NUMBERS] = {
    "rank", "width", "height", "depth", "layers", "size", "align", "access", "block_records"};
const char *const txs_text_names[TXS_TEXTS] = {"type", "omit", "groups", "encode", "filter"};

static const char *or_empty(const char *text) { return text ? text : ""; }

static size_t inner_count(const txs_member *member) {
    return txs_kind_is_compound(member->kind) ? member->member_count : 0;
}

static void measure(const txs_member *member, txs_entry *entry) {
    entry->row_count++;
    entry->name_size = txs_max(entry->name_size, strlen(or_empty(member->name)) + 1);
    for (size_t i = 0; i < inner_count(member); i++) measure(&member->members[i], entry);
}

static txs_status fold_members(const txs_schema *schema, txs_arena *arena, txs_entry *entry) {
    const txs_member root = {.kind = TXS_STRUCT,
                             .size = schema->size,
                             .members = schema->members,
                             .member_count = schema->member_count};
    measure(&root, entry);
    const txs_member **queue = txs_arena_array(arena, entry->row_count, sizeof(txs_member *));
    entry->rows = txs_arena_array(arena, entry->row_count, sizeof *entry->rows);
    entry->names = txs_arena_array(arena, entry->row_count, entry->name_size);
    if (arena->exhausted) return TXS_NO_MEMORY("a schema");
    queue[0] = &root;
    for (size_t row = 0, end = 1; row < end; row++) {
        const txs_member *m = queue[row];
        entry->rows[row] = (txs_member_row){m->kind,       m->offset,    m->size,       m->count,
                                            m->bit_offset, m->bit_count, inner_count(m)};
        strncpy(entry->names + row * entry->name_size, or_empty(m->name), entry->name_size);
        for (size_t i = 0; i < inner_count(m); i++) queue[end++] = &m->members[i];
    }
    return TXS_OK;
}

txs_status txs_entry_create(const char *name, const txs_schema *schema, txs_shape shape,
                            txs_arena *arena, txs_entry *entry) {
    const txs_region whole = txs_shape_region(shape);
    const size_t block = txs_max(txs_divide_up(BLOCK_BYTES, schema->size),
                                 txs_divide_up(txs_region_records(&whole), USUAL_BLOCKS));
    *entry = (txs_entry){
        .name = txs_arena_format(arena, "%s", name),
        .numbers = {(uint64_t)shape.rank, shape.width, shape.height, shape.depth, shape.layers,
                    schema->size, schema->align, schema->access, block},
        .texts = {schema->name, schema->omit, schema->groups, schema->encode, schema->filter}};
    for (int i = 0; i < TXS_TEXTS; i++) {
        entry->texts[i] = txs_arena_format(arena, "%s", or_empty(entry->texts[i]));
        if (strlen(entry->texts[i]) > TXS_MAX_TEXT)
            return TXS_REFUSE("the schema's %s has %zu bytes, over a file's limit of %d",
                              txs_text_names[i], strlen(entry->texts[i]), TXS_MAX_TEXT);
    }
    return fold_members(schema, arena, entry);
}

static txs_status unfold_members(const txs_entry *entry, txs_member *members) {
    size_t end = 1;
    for (size_t i = 0; i < entry->row_count; i++) {
        const txs_member_row row = entry->rows[i];
        const char *name = entry->names + i * entry->name_size;
        if (i >= end || row.member_count > entry->row_count - end || row.kind > TXS_UNION ||
            (row.bit_offset | row.bit_count) > UINT32_MAX || name[entry->name_size - 1] ||
            (row.member_count && row.kind != TXS_STRUCT && row.kind != TXS_UNION))
            return TXS_REFUSE("row %zu of its members is malformed", i);
        members[i] = (txs_member){.name = *name ? name : NULL,
                                  .kind = (txs_kind)row.kind,
                                  .offset = row.offset,
                                  .size = row.size,
                                  .count = row.count,
                                  .bit_offset = (unsigned)row.bit_offset,
                                  .bit_count = (unsigned)row.bit_count,
                                  .members = row.member_count ? members + end : NULL,
                                  .member_count = row.member_count};
        end += row.member_count;
    }
    return TXS_OK;
}

static const char *or_null(const char *text) { return *text ? text : NULL; }

txs_status txs_entry_unfold(txs_entry *entry, txs_arena *arena, txs_record *record) {
    const uint64_t *n = entry->numbers;
    *record = (txs_record){0};
    txs_member *members = txs_arena_array(arena, entry->row_count, sizeof *members);
    if (!members) return TXS_NO_MEMORY("a schema");
    TXS_TRY(unfold_members(entry, members));
    if (n[TXS_RANK] > 3 || n[TXS_ACCESS] > TXS_GATHER || !n[TXS_BLOCK_RECORDS])
        return TXS_REFUSE("its rank, access or block size is out of range");
    entry->schema = (txs_schema){.name = or_null(entry->texts[TXS_TYPE]),
                                 .size = n[TXS_SIZE],
                                 .align = n[TXS_ALIGN],
                                 .members = members->members,
                                 .member_count = members->member_count,
                                 .omit = or_null(entry->texts[TXS_OMIT]),
                                 .groups = or_null(entry->texts[TXS_GROUPS]),
                                 .access = (txs_access)n[TXS_ACCESS],
                                 .encode = or_null(entry->texts[TXS_ENCODE]),
                                 .filter = or_null(entry->texts[TXS_FILTER])};
    TXS_TRY(txs_record_create(&entry->schema, record));
    entry->shape =
        (txs_shape){(int)n[TXS_RANK], n[TXS_WIDTH], n[TXS_HEIGHT], n[TXS_DEPTH], n[TXS_LAYERS]};
    TXS_TRY(txs_shape_check(entry->shape, record->file_size));
    const txs_region whole = txs_shape_region(entry->shape);
    entry->records = txs_region_records(&whole);
    entry->block_records = n[TXS_BLOCK_RECORDS];
    entry->block_count = txs_divide_up(entry->records, entry->block_records);
    if (entry->block_count <= TXS_MAX_BLOCKS) return TXS_OK;
    return TXS_REFUSE("its %zu records make more than the limit of %d blocks", entry->records,
                      TXS_MAX_BLOCKS);
}

uint64_t txs_entry_checksum(const txs_entry *entry) {
    uint64_t hash = XXH64(entry->name, strlen(entry->name), 0);
    hash = XXH64(entry->numbers, sizeof entry->numbers, hash);
    for (int i = 0; i < TXS_TEXTS; i++)
        hash = XXH64(entry->texts[i], strlen(entry->texts[i]), hash);
    hash = XXH64(entry->rows, entry->row_count * sizeof *entry->rows, hash);
    return XXH64(entry->names, entry->row_count * entry->name_size, hash);
}

uint64_t txs_entry_sum(const txs_entry *entry, const uint64_t *blocks) {
    uint64_t sum = 0;
    for (size_t i = 0; i < entry->block_count; i++) sum += blocks[i];
    return sum;
}

int txs_entry_extents(const txs_entry *entry, uint64_t extents[4]) {
    int count = 0;
    if (entry->shape.layers > 1) extents[count++] = entry->shape.layers;
    for (int axis = entry->shape.rank; axis--;) extents[count++] = entry->numbers[TXS_WIDTH + axis];
    return count;
}
