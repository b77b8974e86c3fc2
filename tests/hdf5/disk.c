#include "tests/hdf5/disk.h"

#include "codecs/numbers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LONGEST = 700000, DESCRIPTORS = 256 };

static bool watching, killing;
static atomic_long countdown;
static atomic_bool written, flushed;
static disk seen;
bool disk_is_remote, disk_cannot_reserve;

static int count_descriptors(void) {
    int count = 0;
    for (int i = 0; i < DESCRIPTORS; i++) count += fcntl(i, F_GETFD) >= 0;
    return count;
}

void disk_open(long fail_at, bool kills) {
    seen = (disk){.descriptors = -count_descriptors()};
    countdown = fail_at;
    killing = kills;
    written = flushed = false;
    watching = true;
}

disk disk_close(void) {
    watching = false;
    seen.descriptors += count_descriptors();
    return seen;
}

/* These only tidy up, or are missing on some file systems. */
bool disk_failure_matters(disk d) {
    static const char *const optional[] = {"opendir", "fstatat", "openat", "unlinkat",
                                           "fchmod",  "fchown",  "flock"};
    for (size_t i = 0; d.failed && i < TXS_LENGTH(optional); i++)
        if (strcmp(d.failed, optional[i]) == 0) return false;
    return d.failed != NULL;
}

size_t disk_count_drafts(void) {
    glob_t found = {0};
    const size_t count = glob(".texelstore-*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

bool disk_fails(const char *function) {
    if (!watching || --countdown != 0) return false;
    if (killing) (void)raise(SIGKILL);
    seen.failed = function;
    errno = ENOSPC;
    return true;
}

/* Declares a function's real and wrapped forms, and begins the definition of the latter. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)
#define PASS(failure, name, ...) (disk_fails(#name) ? (failure) : __real_##name(__VA_ARGS__))

WRAP(int, access, const char *path, int mode) { return PASS(-1, access, path, mode); }
WRAP(int, stat, const char *path, struct stat *about) { return PASS(-1, stat, path, about); }
WRAP(int, fstat, int file, struct stat *about) { return PASS(-1, fstat, file, about); }
WRAP(char *, realpath, const char *path, char *to) { return PASS(NULL, realpath, path, to); }
WRAP(DIR *, opendir, const char *path) { return PASS(NULL, opendir, path); }
WRAP(int, fchmod, int file, mode_t mode) { return PASS(-1, fchmod, file, mode); }
WRAP(int, flock, int file, int how) { return PASS(-1, flock, file, how); }
WRAP(int, fdatasync, int file) { return PASS(-1, fdatasync, file); }
WRAP(int, ftruncate, int file, off_t size) { return PASS(-1, ftruncate, file, size); }
WRAP(int, getentropy, void *to, size_t size) { return PASS(-1, getentropy, to, size); }

WRAP(int, fchown, int file, uid_t user, gid_t group) { return PASS(-1, fchown, file, user, group); }

WRAP(ssize_t, readlink, const char *path, char *to, size_t size) {
    return PASS(-1, readlink, path, to, size);
}

WRAP(int, fallocate, int file, int mode, off_t offset, off_t size) {
    errno = EOPNOTSUPP;
    return disk_cannot_reserve ? -1 : PASS(-1, fallocate, file, mode, offset, size);
}

WRAP(int, posix_fallocate, int file, off_t offset, off_t size) {
    return PASS(ENOSPC, posix_fallocate, file, offset, size);
}

WRAP(int, memfd_create, const char *name, unsigned flags) {
    return PASS(-1, memfd_create, name, flags);
}

WRAP(int, fstatat, int folder, const char *name, struct stat *about, int flags) {
    return PASS(-1, fstatat, folder, name, about, flags);
}

WRAP(int, unlinkat, int folder, const char *name, int flags) {
    return PASS(-1, unlinkat, folder, name, flags);
}

/* The library makes no file this way, and so gives no mode. */
WRAP(int, openat, int folder, const char *name, int flags, ...) {
    return PASS(-1, openat, folder, name, flags);
}

WRAP(int, open, const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return PASS(-1, open, path, flags, mode);
}

WRAP(int, fstatfs, int file, struct statfs *about) {
    const int result = PASS(-1, fstatfs, file, about);
    if (disk_is_remote) about->f_type = NFS_SUPER_MAGIC;
    return result;
}

/* A local disk would refuse direct writes that are not aligned, so the request is only noted. */
WRAP(int, fcntl, int file, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    const intptr_t argument = command == F_GETFD ? 0 : va_arg(arguments, intptr_t);
    va_end(arguments);
    if (command != F_SETFL || !(argument & O_DIRECT)) return __real_fcntl(file, command, argument);
    seen.direct = !written;
    return disk_fails("fcntl") ? -1 : 0;
}

WRAP(ssize_t, pread, int file, void *data, size_t size, off_t offset) {
    return PASS(-1, pread, file, data, watching ? txs_min(size, LONGEST) : size, offset);
}

WRAP(ssize_t, pwrite, int file, const void *data, size_t size, off_t offset) {
    written = true;
    flushed = false;
    return PASS(-1, pwrite, file, data, watching ? txs_min(size, LONGEST) : size, offset);
}

WRAP(int, fsync, int file) {
    flushed = true;
    if (watching) seen.flushed_folder = seen.renamed;
    return PASS(-1, fsync, file);
}

WRAP(int, rename, const char *from, const char *to) {
    const int result = PASS(-1, rename, from, to);
    if (watching) seen.flushed_draft = flushed, seen.renamed = result == 0;
    return result;
}
