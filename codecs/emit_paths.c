#include "codecs/emit_paths.h"

#include <string.h>

#define HEX_BYTE "x%02x"

bool txs_is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

char *txs_path_identifier(const char *path) {
    char name[TXS_IDENTIFIER_SIZE], *end = name;
    for (const char *c = path; *c; c++) {
        if (txs_is_word_character(*c)) {
            *end++ = *c;
        } else if (strncmp(c, "[0]", 3) == 0) {
            end = stpcpy(end, c == path ? "at" : "_at");
            c += 2;
        } else if (*c == '.' || *c == ':') {
            *end++ = '_';
            c += c[0] == ':' && c[1] == ':';
        } else {
            end += sprintf(end, HEX_BYTE, (unsigned char)*c);
        }
    }
    return strndup(name, (size_t)(end - name));
}

const char *txs_path_last(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : path;
}

void txs_path_emit_selector(const char *path, bool element, FILE *out) {
    fprintf(out, "%s%s%s", *path && *path != '[' ? "." : "", path, element ? "[0]" : "");
}

void txs_path_emit_quoted(const char *path, FILE *out) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        fprintf(out, *c > '~' ? HEX_BYTE : "%c", *c);
    fputc('"', out);
}
