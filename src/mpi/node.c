/* A tray is a file in memory with no name. So it takes no room in /dev/shm, and goes with the last
 * process that maps it, however that ends. Neighbours open it through /proc, which only the same
 * user may. */
#include "src/mpi/node.h"

#include "codecs/numbers.h"
#include "src/mpi/mail.h"

#include <config.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Mappings ---- */

#ifdef HAVE_CUDA
#include "src/cuda/gpu.h"

/* A failure is no error of the caller's, so it must not stay in CUDA's last-error slot. */
static bool set_pinned(const txs_mapping *m, bool pinned) {
    if (txs_gpu_enter(m->gpu) != TXS_OK) return false;
    const cudaError_t result =
        pinned
            ? cudaHostRegister(m->data, m->size, cudaHostRegisterPortable | cudaHostRegisterMapped)
            : cudaHostUnregister(m->data);
    txs_cuda_ignore(result);
    txs_gpu_leave(TXS_OK);
    return result == cudaSuccess;
}

static bool pin(txs_mapping *m, int device) {
    if (txs_gpu_open(device, &m->gpu) != TXS_OK) return false;
    if (set_pinned(m, true)) return true;
    txs_gpu_close(m->gpu);
    return false;
}

static void unpin(const txs_mapping *m) {
    set_pinned(m, false);
    txs_gpu_close(m->gpu);
}
#else
static bool pin(txs_mapping *m, int device) { return (void)m, (void)device, false; }
static void unpin(const txs_mapping *m) { (void)m; }
#endif

/* Returns where the bytes from `offset` are, or NULL. Readers too map them writable, since not all
 * systems can pin pages that are not. */
static char *map(int file, size_t offset, size_t size, int device, txs_mapping *mapping) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = offset % page;
    txs_mapping m = {.size = txs_round_up(lead + size, page)};
    m.data = mmap(NULL, m.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)(offset - lead));
    if (m.data == MAP_FAILED) return NULL;
    if (device != TXS_DEVICE_HOST && !pin(&m, device)) {
        munmap(m.data, m.size);
        return NULL;
    }
    *mapping = m;
    return m.data + lead;
}

static void unmap(const txs_mapping *m) {
    if (m->gpu) unpin(m);
    if (m->data) munmap(m->data, m->size);
}

/* ---- Trays ---- */

/* Where a rank's mail for another is. A process id may mean another process in another container,
 * so the file is known by its inode. */
typedef struct offer {
    int process, file; /* the file is -1 if there is none */
    dev_t device;
    ino_t inode;
    size_t offset;
} offer;

/* Pages are allocated now, because a lack of them later would be SIGBUS. A file past the process's
 * limit would be SIGXFSZ. */
static offer make_tray(size_t size, int device, txs_mapping *tray) {
    const offer none = {.file = -1};
    struct rlimit limit;
    struct stat facts;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size > limit.rlim_cur) return none;
    const int file = memfd_create("texelstore-halo", MFD_CLOEXEC);
    if (file < 0) return none;
    if (fchmod(file, S_IRUSR | S_IWUSR) != 0 || fstat(file, &facts) != 0 ||
        posix_fallocate(file, 0, (off_t)size) != 0 || !map(file, 0, size, device, tray)) {
        close(file);
        return none;
    }
    txs_memory_count(TXS_DEVICE_HOST, 0, (ptrdiff_t)tray->size);
    return (offer){getpid(), file, facts.st_dev, facts.st_ino, 0};
}

static void accept_offer(const offer *o, size_t size, int device, txs_peer *peer) {
    char path[64];
    struct stat facts;
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", o->process, o->file);
    if (stat(path, &facts) != 0 || facts.st_dev != o->device || facts.st_ino != o->inode) return;
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return;
    peer->mail = map(file, o->offset, size, device, &peer->mapping);
    close(file);
}

/* ---- Meeting ---- */

static txs_status swap(const txs_ranks *ranks, int rank, const void *mine, void *theirs, int size) {
    return TXS_MPI(MPI_Sendrecv, mine, size, MPI_BYTE, rank, 0, theirs, size, MPI_BYTE, rank, 0,
                   ranks->comm, MPI_STATUS_IGNORE);
}

static txs_status meet(const txs_ranks *ranks, const txs_mail_plan *plan, int rank,
                       const offer *mine, txs_neighbours *node) {
    txs_peer *peer = &node->peers[rank];
    const size_t size = plan->records[TXS_IN][rank] * plan->packed_size;
    offer theirs;
    TXS_TRY(swap(ranks, rank, mine, &theirs, sizeof theirs));
    if (node->willing && size && theirs.file >= 0) accept_offer(&theirs, size, plan->device, peer);
    const int fetches = peer->mail != NULL;
    return swap(ranks, rank, &fetches, &peer->fetches, sizeof fetches);
}

/* All take their neighbours in order of rank, so no ring of them can wait for each other. */
static txs_status meet_all(const txs_ranks *ranks, const txs_mail_plan *plan, MPI_Group all,
                           MPI_Group near, txs_neighbours *node) {
    size_t total = 0, before = 0;
    for (int r = 0; r < ranks->size; r++) total += plan->records[TXS_OUT][r];
    offer mine = {.file = -1};
    bool tries = node->willing;
    txs_status status = TXS_OK;
    for (int r = 0; r < ranks->size && status == TXS_OK; before += plan->records[TXS_OUT][r++]) {
        int there = MPI_UNDEFINED;
        if (plan->records[TXS_IN][r] || plan->records[TXS_OUT][r])
            status = TXS_MPI(MPI_Group_translate_ranks, all, 1, &r, near, &there);
        if (there == MPI_UNDEFINED) continue;
        if (tries && plan->records[TXS_OUT][r]) {
            mine = make_tray(total * plan->packed_size, plan->device, &node->tray);
            tries = false;
        }
        mine.offset = before * plan->packed_size;
        status = meet(ranks, plan, r, &mine, node);
    }
    if (mine.file >= 0) close(mine.file);
    return status;
}

txs_status txs_neighbours_share(const txs_ranks *ranks, const txs_mail_plan *plan,
                                txs_neighbours *node) {
    MPI_Comm comm;
    MPI_Group all = MPI_GROUP_NULL, near = MPI_GROUP_NULL;
    TXS_TRY(
        TXS_MPI(MPI_Comm_split_type, ranks->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm));
    txs_status status = TXS_MPI(MPI_Comm_group, ranks->comm, &all);
    if (status == TXS_OK) status = TXS_MPI(MPI_Comm_group, comm, &near);
    if (status == TXS_OK) status = meet_all(ranks, plan, all, near, node);
    if (all != MPI_GROUP_NULL) MPI_Group_free(&all);
    if (near != MPI_GROUP_NULL) MPI_Group_free(&near);
    MPI_Comm_free(&comm);
    return status;
}

txs_status txs_neighbours_create(const txs_ranks *ranks, txs_neighbours *node) {
    bool direct = false;
    *node = (txs_neighbours){.count = 0};
    TXS_TRY(txs_mail_takes_device_memory(&direct));
    node->willing = !direct;
    node->peers = calloc((size_t)ranks->size, sizeof *node->peers);
    if (!node->peers) return TXS_NO_MEMORY("a table of neighbours");
    node->count = ranks->size;
    return TXS_OK;
}

void txs_neighbours_free(txs_neighbours *node) {
    for (int r = 0; r < node->count; r++) unmap(&node->peers[r].mapping);
    unmap(&node->tray);
    txs_memory_count(TXS_DEVICE_HOST, 0, -(ptrdiff_t)node->tray.size);
    free(node->peers);
}
