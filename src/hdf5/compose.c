#include "src/hdf5/compose.h"

#include <string.h>

/* Of fixed length, because the heap that holds other strings has no checksum. */
static hid_t text_type(txs_session *s, size_t size) {
    const hid_t type = txs_session_keep(s, H5Tcopy(H5T_C_S1));
    txs_session_check(s, H5Tset_size(type, size));
    txs_session_check(s, H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

static hid_t utf8_names(txs_session *s, hid_t class) {
    const hid_t list = txs_session_keep(s, H5Pcreate(class));
    txs_session_check(s, H5Pset_char_encoding(list, H5T_CSET_UTF8));
    return list;
}

/* The property lists that every object of a kind is made with. */
typedef struct maker {
    txs_session *session;
    hid_t scalar, attribute_names, link_names, groups, datasets;
} maker;

static maker prepare(txs_session *s) {
    const maker m = {s,
                     txs_session_keep(s, H5Screate(H5S_SCALAR)),
                     utf8_names(s, H5P_ATTRIBUTE_CREATE),
                     utf8_names(s, H5P_LINK_CREATE),
                     txs_session_group_properties(s, H5P_GROUP_CREATE),
                     txs_session_keep(s, H5Pcreate(H5P_DATASET_CREATE))};
    txs_session_check(s, H5Pset_obj_track_times(m.datasets, false));
    txs_session_check(s, H5Pset_alloc_time(m.datasets, H5D_ALLOC_TIME_EARLY));
    txs_session_check(s, H5Pset_fill_time(m.datasets, H5D_FILL_TIME_NEVER));
    return m;
}

static void put_attribute(const maker *m, hid_t object, const char *name, hid_t type,
                          const void *value) {
    txs_session *s = m->session;
    const size_t kept = s->kept_count;
    const hid_t attribute = txs_session_keep(
        s, H5Acreate2(object, name, type, m->scalar, m->attribute_names, H5P_DEFAULT));
    txs_session_check(s, H5Awrite(attribute, type, value));
    txs_session_release(s, kept);
}

static void put_text(const maker *m, hid_t object, const char *name, const char *text) {
    put_attribute(m, object, name, text_type(m->session, strlen(text) + 1), text);
}

static hid_t put_group(const maker *m, hid_t parent, const char *name) {
    return txs_session_keep(m->session,
                            H5Gcreate2(parent, name, m->link_names, m->groups, H5P_DEFAULT));
}

/* Makes room for a dataset, writes it if there is `data`, and returns where it begins. */
static uint64_t put_dataset(const maker *m, hid_t parent, const char *name, hid_t type, int rank,
                            const uint64_t *extents, const void *data) {
    txs_session *s = m->session;
    hsize_t dimensions[4];
    for (int i = 0; i < rank; i++) dimensions[i] = extents[i];
    const hid_t space = txs_session_keep(s, H5Screate_simple(rank, dimensions, NULL));
    const hid_t dataset = txs_session_keep(
        s, H5Dcreate2(parent, name, type, space, m->link_names, m->datasets, H5P_DEFAULT));
    if (data) txs_session_check(s, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return H5Dget_offset(dataset);
}

void txs_compose_root(txs_session *s, const txs_attribute *attributes, size_t count) {
    const size_t kept = s->kept_count;
    const maker m = prepare(s);
    put_attribute(&m, put_group(&m, s->file, TXS_GROUP), "format_version", H5T_STD_U64LE,
                  &(const uint64_t){TXS_FORMAT_VERSION});
    for (size_t i = 0; i < count; i++) {
        const txs_attribute *a = &attributes[i];
        if (a->type == TXS_ATTRIBUTE_TEXT)
            put_text(&m, s->file, a->name, a->text);
        else if (a->type == TXS_ATTRIBUTE_REAL)
            put_attribute(&m, s->file, a->name, H5T_IEEE_F64LE, &a->real);
        else
            put_attribute(&m, s->file, a->name, H5T_STD_I64LE, &a->integer);
    }
    txs_session_release(s, kept);
}

static void put_description(const maker *m, txs_entry *entry) {
    txs_session *s = m->session;
    const hid_t parent = txs_session_keep(s, H5Gopen2(s->file, TXS_GROUP, H5P_DEFAULT));
    const hid_t group = put_group(m, parent, entry->name), u64 = H5T_STD_U64LE;
    for (int i = 0; i < TXS_NUMBERS; i++)
        put_attribute(m, group, txs_number_names[i], u64, &entry->numbers[i]);
    for (int i = 0; i < TXS_TEXTS; i++) put_text(m, group, txs_text_names[i], entry->texts[i]);
    put_attribute(m, group, "checksum", u64, &(const uint64_t){txs_entry_checksum(entry)});
    const uint64_t table[] = {entry->row_count, TXS_COLUMNS}, blocks = entry->block_count;
    put_dataset(m, group, "members", u64, 2, table, entry->rows);
    put_dataset(m, group, "names", text_type(s, entry->name_size), 1, table, entry->names);
    entry->places.digest = put_dataset(m, group, "digest", u64, 0, NULL, NULL);
    entry->places.blocks = put_dataset(m, group, "block_digests", u64, 1, &blocks, NULL);
}

void txs_compose_store(txs_session *s, txs_entry *entry, const txs_record *record) {
    if (s->status != TXS_OK) return;
    const size_t kept = s->kept_count;
    const maker m = prepare(s);
    put_description(&m, entry);
    const hid_t type = txs_session_record_type(s, record);
    if (s->status == TXS_OK) {
        uint64_t extents[4];
        const int rank = txs_entry_extents(entry, extents);
        entry->places.records = put_dataset(&m, s->file, entry->name, type, rank, extents, NULL);
    }
    txs_session_release(s, kept);
    txs_error_prefix(s->status, "store \"%s\"", entry->name);
}
