/* Makes a chosen file operation of the library's fail. The linker's --wrap option sends them here.
 */
#ifndef TESTS_HDF5_DISK_H
#define TESTS_HDF5_DISK_H

#include <stdbool.h>
#include <stddef.h>

typedef struct disk {
    const char *failed; /* the function that was made to fail, or NULL */
    int descriptors;    /* opened and not closed */
    bool renamed;
    bool flushed_draft, flushed_folder; /* between the last write and the rename; and after that */
    bool direct;                        /* the cache was turned off before the first write */
} disk;

/* Operation number `fail_at`, counted from 1, will find the disk full, or kill the process. 0 means
 * none. Until the disk is closed, long reads and writes are cut short too. */
void disk_open(long fail_at, bool kills);
disk disk_close(void);

/* Counts an operation that is wrapped elsewhere, and returns whether it is the one to fail. */
bool disk_fails(const char *function);

/* Whether the call that met this failure has to report it. */
bool disk_failure_matters(disk d);

/* While these are set, every file seems to be on NFS; or where space cannot be reserved. */
extern bool disk_is_remote, disk_cannot_reserve;

/* In the working folder. */
size_t disk_count_drafts(void);

#endif
