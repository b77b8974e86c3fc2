/* Grids and lists that are spread over MPI ranks: halos, migration, digests and checkpoints.
 *
 * A call that takes a communicator or a txs_halo is collective: every rank makes it, in the same
 * order, and it waits. It succeeds on all ranks or on none. When it fails, all get the status and
 * the message of the lowest rank that failed. Only a null communicator or txs_halo, which reaches
 * no other rank, is refused alone. MPI's own failures give TXS_ERROR_DEVICE.
 *
 * The ranks' stores must have the same record, with the same members omitted and encoded. Their
 * devices, and their other plan options, may differ. Messages travel on a duplicate of the
 * communicator, so they never meet yours. MPI is called from the calling thread only.
 *
 * If MPI says that it is CUDA-aware, it is given device memory. Set TEXELSTORE_MPI_CUDA to 1 or 0
 * to say otherwise. If it is not, ranks on one node exchange halos through shared memory. */
#ifndef TEXELSTORE_MPI_H
#define TEXELSTORE_MPI_H

#include <mpi.h>
#include <texelstore.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Domains ---- */

/* The box of a whole grid that one rank owns, in every layer. The rank's store holds that box, and
 * `halo` more cells at both ends of each of the whole's axes. The ranks' boxes must cover the whole
 * just once, and some may be empty. Fill one in for a split of your own. */
typedef struct txs_domain {
    txs_shape whole;
    size_t first[3], extent[3]; /* 0 and 1 beyond the whole's rank */
    size_t halo;
} txs_domain;

/* Splits `whole` as evenly as it can be; the first ranks along an axis get the cells left over.
 * `comm` is Cartesian, with a dimension for each axis, x first. A list may have any communicator.
 */
TXS_API txs_status txs_mpi_split(MPI_Comm comm, txs_shape whole, size_t halo, txs_domain *domain);

/* The shape of the rank's store. Since a grid cannot be empty, it may have an unused cell. */
TXS_API txs_shape txs_domain_shape(txs_domain domain);

/* The cells of one layer of that store that the rank owns. */
TXS_API txs_part txs_domain_interior(txs_domain domain, size_t layer);

/* ---- Halo exchange ---- */

/* Halo cells that lie outside the rank's box on one axis, on up to two, or on any. */
typedef enum txs_reach { TXS_FACES = 1, TXS_EDGES, TXS_CORNERS } txs_reach;

typedef struct txs_halo txs_halo;

/* Prepares an exchange of `members`, or of whole records if that is NULL, for stores like `store`.
 * An axis is periodic if the communicator's dimension is. On failure *halo is NULL. */
TXS_API txs_status txs_halo_create(MPI_Comm comm, const txs_store *store, const txs_domain *domain,
                                   const char *members, txs_reach reach, txs_halo **halo);

/* Copies into each halo cell of `layer` the cell that it stands for, after the work on `stream`.
 * Cells past an end that is not periodic are left alone. `store` is any with the same record and
 * extents as the one that `halo` was made for. A refused call changes no rank's cells. After
 * another failure the halo cells are unspecified, and the call may be made again. */
TXS_API txs_status txs_halo_exchange(txs_halo *halo, txs_store *store, size_t layer,
                                     txs_stream stream);

/* NULL is allowed, if it is NULL on all ranks. */
TXS_API void txs_halo_destroy(txs_halo *halo);

/* ---- Migration ---- */

/* Moves record i of a list, in all its layers, to rank destinations[i]. That array may be in any
 * memory, and `count` must be the list's. Afterwards a rank has the records that it kept, then
 * those from rank 0, rank 1 and so on, each lot in its old order.
 *
 * A rank that is not in `comm` gives TXS_ERROR_INDEX. After any failure every list is as it was.
 * For that, a list that changes is built beside the old one, which ends its views and graphs. */
TXS_API txs_status txs_mpi_migrate(MPI_Comm comm, txs_store *list, const int *destinations,
                                   size_t count, txs_stream stream);

/* ---- Digests ---- */

/* Gives every rank the digest that the whole would have in one store. Halos do not count. With a
 * NULL or zeroed domain the stores are lists, and the whole is all of them in order of rank.
 * Of the transfer, only `members`, `stream`, `order_free` and a part that is one layer apply. */
TXS_API txs_status txs_mpi_digest(MPI_Comm comm, const txs_store *store, const txs_domain *domain,
                                  const txs_transfer *transfer, uint64_t *digest);

/* ---- Checkpoints ----
 *
 * These are the calls of texelstore-hdf5.h for all ranks together, and exist where that library
 * does. The file is one that a single process could have saved, at a path that all ranks reach. */

struct txs_checkpoint;
struct txs_load_options;
struct txs_named_store;
struct txs_save_options;
struct txs_saving;

/* Saves the wholes. `domains` has an entry for each store, as for a digest, or is NULL if all are
 * lists. Rank 0's path and attributes count. */
TXS_API txs_status txs_mpi_checkpoint_save(MPI_Comm comm, const char *path,
                                           const struct txs_named_store *stores,
                                           const txs_domain *domains, size_t count,
                                           const struct txs_save_options *options);

/* The same, in the background. txs_checkpoint_finish is then collective, and puts the file in
 * place. Call it before `comm` is freed. */
TXS_API txs_status txs_mpi_checkpoint_start(MPI_Comm comm, const char *path,
                                            const struct txs_named_store *stores,
                                            const txs_domain *domains, size_t count,
                                            const struct txs_save_options *options,
                                            struct txs_saving **saving);

/* Gives each rank an ordinary checkpoint, to describe and to close. */
TXS_API txs_status txs_mpi_checkpoint_open(MPI_Comm comm, const char *path,
                                           struct txs_checkpoint **checkpoint);

/* Makes the store of this rank's domain, with halos of zero bits. With a NULL or zeroed domain, a
 * saved list is split evenly. The ranks that saved it may have been more or fewer. */
TXS_API txs_status txs_mpi_checkpoint_load(MPI_Comm comm, const struct txs_checkpoint *checkpoint,
                                           const char *name, const txs_schema *schema,
                                           const txs_domain *domain, int device,
                                           const struct txs_load_options *options,
                                           txs_store **store);

#ifdef __cplusplus
}
#endif

#endif
