#include "src/draft.h"

#include "codecs/error.h"
#include "codecs/xxh64.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A draft is called .texelstore-TARGET-RANDOM, each in 16 hexadecimal digits. */
enum { RANDOM_DIGITS = 16, NEW_SECONDS = 600 };
enum { MOST_LINKS = 40 }; /* as in Linux */

txs_status txs_file_fail(const char *verb, const char *path) {
    const bool misnamed = errno == ENOENT || errno == ENOTDIR || errno == EISDIR ||
                          errno == EACCES || errno == EPERM || errno == EROFS || errno == ELOOP ||
                          errno == ENAMETOOLONG;
    return TXS_FAIL(misnamed ? TXS_ERROR_ARGUMENT : TXS_ERROR_FILE, "cannot %s %s: %s", verb, path,
                    strerror(errno));
}

static const char *folder_name(const char *path, char folder[PATH_MAX]) {
    (void)snprintf(folder, PATH_MAX, "%.*s.", (int)(basename(path) - path), path);
    return folder;
}

static bool join(const char *folder, const char *name, char path[PATH_MAX]) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX;
}

/* The path may be a link to a file that is not there yet, which realpath does not follow. */
static bool resolve_new(const char *path, char target[PATH_MAX]) {
    char folder[PATH_MAX], resolved[PATH_MAX], next[PATH_MAX];
    for (int links = 0; links <= MOST_LINKS; links++, path = next) {
        if (!*basename(path) || !realpath(folder_name(path, folder), resolved) ||
            !join(resolved, basename(path), target))
            return false;
        char link[PATH_MAX] = "";
        if (readlink(target, link, sizeof link - 1) < 0) return errno == ENOENT || errno == EINVAL;
        if (!join(*link == '/' ? "/" : resolved, link, next)) return false;
    }
    errno = ELOOP;
    return false;
}

static bool create(txs_draft *draft, mode_t mode) {
    const char *base = basename(draft->target);
    uint64_t unique = 0;
    if (getentropy(&unique, sizeof unique) != 0) return false;
    errno = ENAMETOOLONG;
    if (snprintf(draft->name, sizeof draft->name, "%.*s.texelstore-%016" PRIx64 "-%016" PRIx64,
                 (int)(base - draft->target), draft->target, (uint64_t)XXH64(base, strlen(base), 0),
                 unique) >= PATH_MAX)
        return false;
    draft->descriptor = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return draft->descriptor >= 0;
}

txs_status txs_draft_open(txs_draft *draft, const char *path) {
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    if (exists && !S_ISREG(about.st_mode))
        return TXS_REFUSE("cannot write %s: it is not a regular file", path);
    const bool resolved = exists ? access(path, W_OK) == 0 && realpath(path, draft->target)
                                 : errno == ENOENT && resolve_new(path, draft->target);
    const mode_t mode = exists ? about.st_mode & 0777 : 0666;
    if (!resolved || !create(draft, mode)) {
        *draft->name = '\0';
        return txs_file_fail("write", path);
    }
    /* Some file systems have no groups, modes or locks. The lock tells a sweep that this is in use.
     */
    if (exists) (void)!fchown(draft->descriptor, (uid_t)-1, about.st_gid);
    if (exists) fchmod(draft->descriptor, mode);
    flock(draft->descriptor, LOCK_EX | LOCK_NB);
    return TXS_OK;
}

/* An empty draft may be so new that it is not locked yet. */
static void remove_if_abandoned(int folder, const char *name) {
    struct stat about;
    if (fstatat(folder, name, &about, AT_SYMLINK_NOFOLLOW) != 0 ||
        (!about.st_size && time(NULL) - about.st_mtime < NEW_SECONDS))
        return;
    const int file = openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) unlinkat(folder, name, 0);
    close(file);
}

void txs_draft_sweep(const txs_draft *draft) {
    char name[PATH_MAX];
    DIR *folder = opendir(folder_name(draft->name, name));
    if (!folder) return;
    const char *own = basename(draft->name);
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        if (strncmp(entry->d_name, own, strlen(own) - RANDOM_DIGITS) == 0 &&
            strcmp(entry->d_name, own) != 0)
            remove_if_abandoned(dirfd(folder), entry->d_name);
    closedir(folder);
}

/* A folder may be closed to reading, or on a file system that cannot flush one. */
static bool flush_folder(const char *path) {
    char name[PATH_MAX];
    const int folder = open(folder_name(path, name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return errno == EACCES;
    const bool flushed = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return flushed;
}

txs_status txs_draft_close(txs_draft *draft, txs_status status) {
    if (!*draft->name) return status;
    if (status == TXS_OK &&
        (fsync(draft->descriptor) != 0 || rename(draft->name, draft->target) != 0))
        status = txs_file_fail("write", draft->target);
    if (status != TXS_OK)
        unlink(draft->name);
    else if (!flush_folder(draft->target))
        status = txs_file_fail("flush the folder that now holds the new", draft->target);
    close(draft->descriptor);
    *draft->name = '\0';
    return status;
}
