#include "codecs/compiler.h"

#include "codecs/error.h"
#include "codecs/numbers.h"
#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *name, *variable, *program, *file;
} languages[] = {[TXS_C] = {"C", "CC", "cc", "probe.c"},
                 [TXS_CXX] = {"C++", "CXX", "c++", "probe.cpp"},
                 [TXS_CUDA] = {"CUDA", "NVCC", "nvcc", "probe.cu"}};

/* These follow the user's flags, and undo any that would keep types out of the object file. */
static const char *const debug_flags[] = {"-g2", "-gdwarf-5", "-gno-split-dwarf",
                                          "-fno-debug-types-section", "-fno-lto"};

enum { OWN_WORDS = 32 }; /* more than build_command adds to the user's */

/* gcc takes twice as long for each level of `struct e2 { struct e1 a, b; }` over an empty struct,
 * while it parses. The limit must still let nvcc read a large library on a busy machine. */
enum { USUAL_SECONDS = 60 };
#define SECONDS_VARIABLE "TEXELSTORE_COMPILER_SECONDS"

const char *txs_language_name(txs_language language) { return languages[language].name; }

char *txs_file_read(txs_arena *arena, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) return NULL;
    struct stat about;
    char *text = NULL;
    if (fstat(fileno(file), &about) == 0)
        text = txs_arena_array(arena, (size_t)about.st_size + 1, 1);
    if (text) text[fread(text, 1, (size_t)about.st_size, file)] = '\0';
    fclose(file);
    return text;
}

static const char *setting(const char *variable, const char *otherwise) {
    const char *value = getenv(variable);
    return value && value[strspn(value, " \t")] ? value : otherwise;
}

static size_t list_length(const char *const *list) {
    size_t length = 0;
    while (list[length]) length++;
    return length;
}

static const char *in_folder(const txs_compiler *compiler, const char *name) {
    return txs_arena_format(compiler->arena, "%s/%s", compiler->folder, name);
}

txs_status txs_compiler_open(txs_compiler *compiler, txs_arena *arena, const char *const *flags) {
    *compiler = (txs_compiler){.arena = arena, .flags = flags, .words = ""};
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigemptyset(&compiler->awaited);
    for (size_t i = 0; i < TXS_LENGTH(endings); i++) {
        struct sigaction action;
        sigaction(endings[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) sigaddset(&compiler->awaited, endings[i]);
    }
    signal(SIGCHLD, SIG_DFL); /* a parent may have left it ignored */
    sigaddset(&compiler->awaited, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &compiler->awaited, &compiler->saved);

    const char *seconds = setting(SECONDS_VARIABLE, NULL);
    char *end = NULL;
    compiler->seconds = seconds ? strtol(seconds, &end, 10) : USUAL_SECONDS;
    if (compiler->seconds < 1 || (end && *end))
        return TXS_REFUSE(SECONDS_VARIABLE "=%s: give a whole number from 1", seconds);

    const char *temporary = setting("TMPDIR", P_tmpdir);
    char *folder = (char *)txs_arena_format(arena, "%s/texelstore-XXXXXX", temporary);
    compiler->folder = mkdtemp(folder);
    if (!compiler->folder)
        return TXS_FAIL(TXS_ERROR_FILE, "cannot make a folder in %s: %s", temporary,
                        strerror(errno));
    compiler->object = in_folder(compiler, "probe.o");
    compiler->rules = in_folder(compiler, "probe.d");
    return TXS_OK;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *where) {
    (void)about, (void)type, (void)where;
    remove(path);
    return 0;
}

void txs_compiler_close(txs_compiler *compiler) {
    if (compiler->folder) nftw(compiler->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    pthread_sigmask(SIG_SETMASK, &compiler->saved, NULL);
}

const char *txs_compiler_program(txs_language language) {
    static const char toolkit_nvcc[] = CUDA_INCLUDEDIR "/../bin/nvcc";
    const bool in_toolkit = language == TXS_CUDA && access(toolkit_nvcc, X_OK) == 0;
    return setting(languages[language].variable,
                   in_toolkit ? toolkit_nvcc : languages[language].program);
}

/* One set of flags serves each language that a header is read in. */
static bool flag_suits(const char *const *flag, txs_language language) {
    if (strncmp(*flag, "-std=", 5) == 0) return !strstr(*flag, "++") == (language == TXS_C);
    /* This would override our -MD, and keep files from -isystem out of the list. */
    if (strcmp(*flag, "-MMD") == 0) return false;
    /* nvcc's -Werror takes a value, and gcc's does not. */
    if (language == TXS_CUDA && strncmp(*flag, "-Werror", 7) == 0)
        return !(*flag)[7] && flag[1] && *flag[1] != '-';
    return true;
}

static const char **build_command(const txs_compiler *compiler, txs_language language,
                                  const char *source, const char *extra) {
    txs_arena *arena = compiler->arena;
    char *program = (char *)txs_arena_format(arena, "%s", txs_compiler_program(language));
    const char **command = txs_arena_array(
        arena, strlen(program) + list_length(compiler->flags) + OWN_WORDS, sizeof *command);
    if (arena->exhausted) return NULL;

    const char **word = command;
    for (char *rest = NULL; (*word = strtok_r(program, " \t", &rest)); program = NULL) word++;
    if (language == TXS_CUDA) *word++ = "--forward-unknown-to-host-compiler";
    for (const char *const *flag = compiler->flags; *flag; flag++) {
        /* Without its value, an option such as -Xcompiler would take the next word. */
        const bool is_value = flag > compiler->flags && strncmp(flag[-1], "-X", 2) == 0;
        if (is_value || flag_suits(flag, language)) *word++ = *flag;
    }
    if (language != TXS_CUDA && *CUDA_INCLUDEDIR) {
        *word++ = "-idirafter" CUDA_INCLUDEDIR;
        *word++ = "-idirafter" CUDA_INCLUDEDIR "/cccl";
    }
    const char *for_host = language == TXS_CUDA ? "--compiler-options=" : "";
    for (size_t i = 0; i < TXS_LENGTH(debug_flags); i++)
        *word++ = txs_arena_format(arena, "%s%s", for_host, debug_flags[i]);
    for (int length = 0; extra && *extra; extra += length + (extra[length] == ' ')) {
        length = (int)strcspn(extra, " ");
        *word++ = txs_arena_format(arena, "%s%.*s", for_host, length, extra);
    }
    const char *const tail[] = {"-w", "-MD",  "-MF", compiler->rules,
                                "-c", source, "-o",  compiler->object};
    memcpy(word, tail, sizeof tail);
    return command;
}

/* The compiler's own temporary files go in our folder, so they go when it does. */
static const char **build_environment(const txs_compiler *compiler) {
    const size_t length = list_length((const char *const *)environ);
    const char **environment = txs_arena_array(compiler->arena, length + 2, sizeof *environment);
    if (!environment) return NULL;
    const char **entry = environment;
    for (size_t i = 0; i < length; i++)
        if (strncmp(environ[i], "TMPDIR=", 7) != 0) *entry++ = environ[i];
    *entry = txs_arena_format(compiler->arena, "TMPDIR=%s", compiler->folder);
    return environment;
}

/* The child leads a process group, so that its own children can be stopped with it. */
static int start(const txs_compiler *compiler, const char **command, const char **environment,
                 const char *log, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &compiler->saved);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(child, command[0], &files, &attributes, (char *const *)command,
                                   (char *const *)environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* Seconds are counted, and not read from a clock, so that a suspended build loses none. */
static txs_status await(txs_compiler *compiler, txs_language language, pid_t child, int *ending) {
    for (long waited = 0; waitpid(child, ending, WNOHANG) == 0;) {
        const int arrived = sigtimedwait(&compiler->awaited, NULL, &(struct timespec){.tv_sec = 1});
        compiler->overdue = arrived < 0 && errno == EAGAIN && ++waited == compiler->seconds;
        if (!compiler->overdue && (arrived < 0 || arrived == SIGCHLD)) continue;
        kill(-child, SIGKILL);
        waitpid(child, ending, 0);
        if (compiler->overdue)
            return TXS_FAIL(TXS_ERROR_DEVICE,
                            "the %s compiler is over the limit of %ld s; set " SECONDS_VARIABLE
                            " to allow it longer",
                            languages[language].name, compiler->seconds);
        raise(arrived);
        return TXS_FAIL(TXS_ERROR_DEVICE, "interrupted");
    }
    return TXS_OK;
}

static txs_status write_source(const char *path, const char *source) {
    FILE *file = fopen(path, "we");
    const bool written = file && fputs(source, file) >= 0;
    if (file && fclose(file) == 0 && written) return TXS_OK;
    return TXS_FAIL(TXS_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
}

txs_status txs_compiler_run(txs_compiler *compiler, txs_language language, const char *source,
                            const char *extra) {
    const char *path = in_folder(compiler, languages[language].file);
    const char *log = in_folder(compiler, "log");
    const char **command = build_command(compiler, language, path, extra);
    const char **environment = build_environment(compiler);
    if (compiler->arena->exhausted) return TXS_NO_MEMORY("a compiler's command");
    TXS_TRY(write_source(path, source));

    pid_t child = 0;
    const int error = start(compiler, command, environment, log, &child);
    compiler->absent = error != 0;
    if (error)
        return TXS_REFUSE("cannot run the %s compiler, %s: %s; set %s to name another",
                          languages[language].name, command[0], strerror(error),
                          languages[language].variable);
    int ending = 0;
    TXS_TRY(await(compiler, language, child, &ending));
    compiler->words = txs_file_read(compiler->arena, log);
    if (!compiler->words) return TXS_NO_MEMORY("a compiler's messages");
    if (WIFSIGNALED(ending))
        return TXS_FAIL(TXS_ERROR_DEVICE, "%s: %s", command[0], strsignal(WTERMSIG(ending)));
    return ending ? TXS_REFUSE("%s", compiler->words) : TXS_OK;
}
