/* The files behind a type: how to include its header, and what that header includes. */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "codecs/reading.h"
#include "config.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- #include ---- */

/* The real path of the folder that holds `path`, with a slash at its end. */
static txs_status real_folder(txs_arena *arena, const char *path, const char **folder) {
    char real[PATH_MAX];
    if (!realpath(txs_arena_format(arena, "%.*s.", (int)(basename(path) - path), path), real))
        return TXS_REFUSE("%s: %s", path, strerror(errno));
    *folder = txs_arena_format(arena, "%s%s", real, real[1] ? "/" : "");
    return TXS_OK;
}

static const char *relative_path(txs_arena *arena, const char *from_folder, const char *to) {
    size_t shared = 0;
    for (size_t i = 0; from_folder[i] && from_folder[i] == to[i]; i++)
        if (to[i] == '/') shared = i + 1;
    const char *path = to + shared;
    for (const char *c = from_folder + shared; *c; c++)
        if (*c == '/') path = txs_arena_format(arena, "../%s", path);
    return path;
}

/* #include has no escapes, so a path must do without one of the two closing delimiters. */
static txs_status delimit(txs_arena *arena, const char *path, bool angled, const char **operand) {
    angled |= strchr(path, '"') != NULL;
    if (strpbrk(path, angled ? "\n\r>" : "\n\r"))
        return TXS_REFUSE("no #include can name %s: rename it", path);
    *operand = txs_arena_format(arena, angled ? "<%s>" : "\"%s\"", path);
    return TXS_OK;
}

txs_status txs_sources_locate(txs_header *header) {
    txs_arena *arena = &header->arena;
    const char *given = header->request.header, *codec = header->request.codec;
    struct stat about;
    if (stat(given, &about) != 0) {
        if (*given == '/' || *given == '.' || !*given)
            return TXS_REFUSE("header %s: %s", given, strerror(errno));
        TXS_TRY(delimit(arena, given, true, &header->probe_include));
        header->codec_include = header->probe_include;
        return TXS_OK;
    }
    if (!S_ISREG(about.st_mode)) return TXS_REFUSE("header %s is not a file", given);

    const char *folder = NULL;
    TXS_TRY(real_folder(arena, given, &folder));
    const char *path = txs_arena_format(arena, "%s%s", folder, basename(given));
    TXS_TRY(delimit(arena, path, false, &header->probe_include));
    if (!codec) return TXS_OK;

    /* Compilers look for a quoted path beside the file that holds it, and for an angled one only on
     * the include path. A device or a pipe has no folder that a codec stays in. */
    const bool is_stream = stat(codec, &about) == 0 && !S_ISREG(about.st_mode);
    if (*given == '/' || is_stream || strncmp(codec, "/dev/std", 8) == 0)
        return delimit(arena, given, false, &header->codec_include);
    TXS_TRY(real_folder(arena, codec, &folder));
    const char *relative = relative_path(arena, folder, path);
    return delimit(arena, strchr(relative, '"') ? path : relative, false, &header->codec_include);
}

/* ---- Dependencies ---- */

/* Cuts the next name from a make rule and undoes its escapes. Gives NULL at the rule's end. */
static char *next_name(char **rule) {
    char *from = *rule;
    while (*from == ' ' || *from == '\t' || (from[0] == '\\' && from[1] == '\n'))
        from += *from == '\\' ? 2 : 1;
    if (!*from || *from == '\n') return NULL;
    char *const name = from, *to = from;
    for (; *from && !strchr(" \t\n", *from); from++) {
        if (from[1] && ((*from == '\\' && strchr(" \t#", from[1])) || !strncmp(from, "$$", 2)))
            from++;
        *to++ = *from;
    }
    *rule = *from && *from != '\n' ? from + 1 : to;
    *to = '\0';
    return name;
}

static bool is_system_file(const char *path) {
    static const char *const folders[] = {"/usr/include/", "/usr/lib/", CUDA_INCLUDEDIR};
    for (size_t i = 0; i < TXS_LENGTH(folders); i++)
        if (*folders[i] && strncmp(path, folders[i], strlen(folders[i])) == 0) return true;
    return false;
}

static void add_source(txs_header *header, const char *path) {
    if (!txs_names_add(&header->arena, &header->sources, path)) return;
    if (!header->request.codec || is_system_file(path)) return;
    const char *text = txs_file_read(&header->arena, path);
    if (!text) return;
    header->mentions_cuda |= strstr(text, "__CUDA") || strstr(text, "__NVCC");
    txs_macros_collect(header, text);
}

static void add_option_files(txs_header *header, const char *words);

/* Compilers do not list the files that they take options from, which may name others. */
static void add_option_file(txs_header *header, const char *flag) {
    static const char *const leads[] = {"@", "-Wp,@", "-specs=", "--specs=", "--options-file="};
    for (size_t i = 0; i < TXS_LENGTH(leads); i++) {
        if (strncmp(flag, leads[i], strlen(leads[i])) != 0) continue;
        const char *path = flag + strlen(leads[i]);
        struct stat about;
        if (stat(path, &about) == 0 && S_ISREG(about.st_mode) &&
            txs_names_add(&header->arena, &header->sources,
                          txs_arena_format(&header->arena, "%s", path)))
            add_option_files(header, txs_file_read(&header->arena, path));
    }
}

static void add_option_files(txs_header *header, const char *words) {
    char *rest = words ? (char *)txs_arena_format(&header->arena, "%s", words) : NULL;
    while (rest && *rest) add_option_file(header, strsep(&rest, " \t\r\n"));
}

bool txs_sources_collect(txs_header *header, txs_language language) {
    add_option_files(header, txs_compiler_program(language));
    for (const char *const *flag = header->request.flags; *flag; flag++)
        add_option_file(header, *flag);

    char *rule = txs_file_read(&header->arena, header->compiler.rules);
    if (!rule) return false;
    bool past_targets = false;
    for (const char *name = NULL; (name = next_name(&rule));) {
        if (past_targets && !strstr(name, basename(header->compiler.folder)))
            add_source(header, name);
        past_targets |= name[strlen(name) - 1] == ':';
    }
    return true;
}

const txs_names *txs_header_sources(const txs_header *header) { return header->sources.first; }

static void write_for_make(const char *path, FILE *out) {
    for (; *path; path++) {
        if (strchr(" \t#:", *path)) fputc('\\', out);
        if (*path == '$') fputc('$', out);
        fputc(*path, out);
    }
}

void txs_header_emit_rules(const txs_header *header, FILE *out) {
    write_for_make(header->request.codec, out);
    fputc(':', out);
    for (const txs_names *source = header->sources.first; source; source = source->next) {
        fputs(" \\\n  ", out);
        write_for_make(source->name, out);
    }
    fputs("\n\n", out);
    /* With a rule of its own, a file that has since been deleted does not stop make. */
    for (const txs_names *source = header->sources.first; source; source = source->next) {
        write_for_make(source->name, out);
        fputs(":\n", out);
    }
}
