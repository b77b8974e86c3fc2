/* The program's own values: making, checking and finding them. */
#include "codecs/error.h"
#include "src/hdf5/checkpoint.h"

#include <string.h>

txs_attribute txs_attribute_integer(const char *name, int64_t value) {
    return (txs_attribute){.name = name, .type = TXS_ATTRIBUTE_INTEGER, .integer = value};
}

txs_attribute txs_attribute_real(const char *name, double value) {
    return (txs_attribute){.name = name, .type = TXS_ATTRIBUTE_REAL, .real = value};
}

txs_attribute txs_attribute_text(const char *name, const char *value) {
    return (txs_attribute){.name = name, .type = TXS_ATTRIBUTE_TEXT, .text = value};
}

txs_status txs_name_check(const char *what, const char *name) {
    if (!name || !*name) return TXS_REFUSE("%s has no name", what);
    if (strlen(name) <= TXS_MAX_NAME) return TXS_OK;
    return TXS_REFUSE("%s has a name of %zu bytes, over the limit of %d: \"%.40s...\"", what,
                      strlen(name), TXS_MAX_NAME, name);
}

txs_status txs_attributes_check(const txs_attribute *attributes, size_t count) {
    if (count > TXS_MAX_ATTRIBUTES)
        return TXS_REFUSE("%zu attributes are over the limit of %d", count, TXS_MAX_ATTRIBUTES);
    if (count && !attributes) return TXS_REFUSE("attributes is NULL");
    for (size_t i = 0; i < count; i++) {
        const txs_attribute *a = &attributes[i];
        TXS_TRY(txs_name_check("an attribute", a->name));
        for (size_t j = 0; j < i; j++)
            if (strcmp(attributes[j].name, a->name) == 0)
                return TXS_REFUSE("two attributes are named \"%s\"", a->name);
        if ((unsigned)a->type > TXS_ATTRIBUTE_TEXT)
            return TXS_REFUSE("attribute \"%s\": %d is not a type", a->name, (int)a->type);
        if (a->type != TXS_ATTRIBUTE_TEXT) continue;
        if (!a->text) return TXS_REFUSE("attribute \"%s\": its text is NULL", a->name);
        if (strlen(a->text) > TXS_MAX_TEXT)
            return TXS_REFUSE("attribute \"%s\": %zu bytes of text are over the limit of %d",
                              a->name, strlen(a->text), TXS_MAX_TEXT);
    }
    return TXS_OK;
}

txs_status txs_checkpoint_attribute(const txs_checkpoint *checkpoint, const char *name,
                                    txs_attribute_type type, txs_attribute *attribute) {
    static const char *const types[] = {"an integer", "a real", "a text"};
    if (!checkpoint || !name || !attribute)
        return TXS_REFUSE("%s is NULL", !checkpoint ? "checkpoint" : !name ? "name" : "attribute");
    for (size_t i = 0; i < checkpoint->info.attribute_count; i++) {
        const txs_attribute *found = &checkpoint->info.attributes[i];
        if (strcmp(name, found->name) != 0) continue;
        if (found->type != type)
            return TXS_REFUSE("attribute \"%s\" of %s is %s", name, checkpoint->file.path,
                              types[found->type]);
        *attribute = *found;
        return TXS_OK;
    }
    return TXS_REFUSE("%s has no attribute \"%s\"", checkpoint->file.path, name);
}
