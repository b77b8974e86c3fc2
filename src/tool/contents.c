#include "src/tool/contents.h"

#include "src/shape.h"
#include "src/tool/tool.h"

#include <inttypes.h>
#include <math.h>

/* ---- For people ---- */

/* A file's text must not be able to steer the terminal. */
static void show_text(const char *before, const char *text) {
    fputs(before, stdout);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        printf(*c < ' ' || *c == 0x7F ? "\\x%02x" : "%c", *c);
}

static const char *const kinds[] = {"bytes",  "int", "uint",    "bool",   "float",
                                    "bfloat", "x87", "pointer", "struct", "union"};

static void show_members(const txs_member *members, size_t count, int depth) {
    for (const txs_member *m = members; m < members + count; m++) {
        printf("  %5zu  %*s%s", m->offset, 2 * depth, "", kinds[m->kind]);
        if (m->kind == TXS_BYTES)
            printf("(%zu)", m->size);
        else if (!m->member_count && m->kind != TXS_X87 && m->kind != TXS_BOOL)
            printf("%zu", 8 * m->size);
        if (m->name) show_text(" ", m->name);
        if (m->count) printf("[%zu]", m->count);
        if (m->bit_count) printf(" : %u", m->bit_count);
        putchar('\n');
        if (m->member_count) show_members(m->members, m->member_count, depth + 1);
    }
}

static void show_summary(const txs_saved_store *store) {
    show_text("", store->name);
    printf(": %zu record%s, digest %016" PRIx64 "\n", store->records,
           store->records == 1 ? "" : "s", store->digest);
}

static void show_store(const txs_saved_store *store) {
    const txs_schema *schema = store->schema;
    char shape[TXS_SHAPE_TEXT];
    putchar('\n');
    show_summary(store);
    printf("  extent %s\n", txs_shape_text(store->shape, shape));
    show_text("  ", schema->name ? schema->name : "record");
    printf(": %zu bytes, %zu packed\n", schema->size, store->packed_size);
    show_members(schema->members, schema->member_count, 0);
    if (schema->omit) show_text("  omitted: ", schema->omit), putchar('\n');
    if (schema->encode) show_text("  encoded: ", schema->encode), putchar('\n');
}

void txs_contents_show(const char *path, txs_checkpoint_info info) {
    printf("%s: format version %d\n", path, info.version);
    for (const txs_attribute *a = info.attributes; a < info.attributes + info.attribute_count;
         a++) {
        show_text("  ", a->name);
        if (a->type == TXS_ATTRIBUTE_INTEGER) printf(" = %" PRId64, a->integer);
        if (a->type == TXS_ATTRIBUTE_REAL) printf(" = %s", txs_show_exactly(a->real).text);
        if (a->type == TXS_ATTRIBUTE_TEXT) show_text(" = ", a->text);
        putchar('\n');
    }
    for (size_t i = 0; i < info.store_count; i++) show_store(&info.stores[i]);
}

void txs_contents_verdict(const char *path, txs_checkpoint_info info) {
    for (size_t i = 0; i < info.store_count; i++) show_summary(&info.stores[i]);
    printf("%s: ok\n", path);
}

/* ---- JSON ---- */

static void write_text(const char *before, const char *text) {
    fputs(before, stdout);
    txs_show_json_string(text ? text : "", stdout);
}

static void write_members(const txs_member *members, size_t count) {
    fputs(", \"members\": [", stdout);
    for (const txs_member *m = members; m < members + count; m++) {
        write_text(m > members ? ", {\"name\": " : "{\"name\": ", m->name);
        printf(", \"kind\": \"%s\", \"offset\": %zu, \"size\": %zu", kinds[m->kind], m->offset,
               m->size);
        if (m->count) printf(", \"count\": %zu", m->count);
        if (m->bit_count)
            printf(", \"bit_offset\": %u, \"bit_count\": %u", m->bit_offset, m->bit_count);
        if (m->member_count) write_members(m->members, m->member_count);
        putchar('}');
    }
    putchar(']');
}

static void write_details(const txs_saved_store *store) {
    const txs_schema *schema = store->schema;
    const size_t extent[] = {store->shape.width, store->shape.height, store->shape.depth};
    for (int axis = 0; axis < store->shape.rank && axis < 3; axis++)
        printf("%s%zu", axis ? ", " : ", \"extent\": [", extent[axis]);
    printf("], \"layers\": %zu, \"size\": %zu, \"packed_size\": %zu", store->shape.layers,
           schema->size, store->packed_size);
    write_text(", \"type\": ", schema->name);
    write_text(", \"omit\": ", schema->omit);
    write_text(", \"encode\": ", schema->encode);
    write_members(schema->members, schema->member_count);
}

/* `records` and `digest` are sums over the stores. */
static void write_stores(txs_checkpoint_info info, bool details) {
    size_t records = 0;
    uint64_t digest = 0;
    for (size_t i = 0; i < info.store_count; i++) {
        records += info.stores[i].records;
        digest += info.stores[i].digest;
    }
    printf(", \"records\": %zu, \"digest\": \"%016" PRIx64 "\", \"stores\": [", records, digest);
    for (const txs_saved_store *s = info.stores; s < info.stores + info.store_count; s++) {
        write_text(s > info.stores ? ",\n  {\"name\": " : "\n  {\"name\": ", s->name);
        printf(", \"records\": %zu, \"digest\": \"%016" PRIx64 "\"", s->records, s->digest);
        if (details) write_details(s);
        putchar('}');
    }
    puts("]}");
}

void txs_contents_show_json(txs_checkpoint_info info) {
    printf("{\"version\": %d, \"attributes\": {", info.version);
    for (const txs_attribute *a = info.attributes; a < info.attributes + info.attribute_count;
         a++) {
        write_text(a > info.attributes ? ", " : "", a->name);
        if (a->type == TXS_ATTRIBUTE_INTEGER) printf(": %" PRId64, a->integer);
        if (a->type == TXS_ATTRIBUTE_REAL) /* JSON has no number for a NaN or an infinity */
            printf(isfinite(a->real) ? ": %s" : ": \"%s\"", txs_show_exactly(a->real).text);
        if (a->type == TXS_ATTRIBUTE_TEXT) write_text(": ", a->text);
    }
    putchar('}');
    write_stores(info, true);
}

void txs_contents_verdict_json(const txs_checkpoint *checkpoint, const char *damage) {
    printf("{\"ok\": %s", damage ? "false" : "true");
    if (damage) write_text(", \"error\": ", damage);
    if (checkpoint)
        write_stores(txs_checkpoint_describe(checkpoint), false);
    else
        puts(", \"records\": null, \"digest\": null}");
}
