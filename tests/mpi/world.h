/* A whole grid or list as a plain array that every rank has, and each rank's store of its share. */
#ifndef TESTS_MPI_WORLD_H
#define TESTS_MPI_WORLD_H

#include "tests/model.h"
#include "tests/schemas.h"
#include "tests/store/memory.h"

#include <texelstore-mpi.h>

extern int world_rank, world_size;
extern memory_pool world_pool; /* released after each test */

static inline bool is_last_rank(void) { return world_rank == world_size - 1; }

/* How many cases a random test takes: fewer where ranks take turns on a GPU. */
int world_cases(int on_host);

/* The call fails on this rank with a message that names the last rank, and contains `text`. */
#define ASSERT_LAST_FAILS(call, status, text)                                                      \
    do {                                                                                           \
        ASSERT_STATUS(call, status);                                                               \
        ASSERT_MESSAGE(text);                                                                      \
        ASSERT_MESSAGE(rank_text(world_size - 1));                                                 \
    } while (0)
const char *rank_text(int rank);

/* Collective. */
bool world_any(bool fact);
static inline bool world_all(bool fact) { return !world_any(!fact); }

/* The device of this rank's stores. If `mixed`, odd ranks keep theirs on the host. While there is a
 * victim of faults it alone has the GPU, since ranks that take turns on one are slow. */
int world_device(bool mixed);
extern int world_victim;
enum { NO_VICTIM = -1 };

/* Records and what they mean. An encoded record here is packed: any code is a good one. */
typedef struct kind {
    made_schema made;
    const txs_schema *schema;
    model_mask stored; /* the bits of the packed record, where they lie in a record */
    size_t packed_size;
} kind;

/* Makes one at random, the same on all ranks but for its plan. */
void kind_random(kind *k, rng *r);
void kind_of(kind *k, const txs_schema *schema);

/* The bits of these members, or of all, in a record; and in a packed record. */
void kind_choose(const kind *k, const char *members, unsigned char *mask);
void kind_choose_packed(const kind *k, const char *members, unsigned char *packed_mask);

/* Random packed records, for the caller to free. */
unsigned char *kind_records(const kind *k, rng *r, size_t count);

/* The digest of `count` packed records that begin at index `first`, by its definition. */
uint64_t kind_digest(const kind *k, const char *members, const unsigned char *records, size_t first,
                     size_t count, bool order_free);

/* A store of packed records, on world_device(mixed). */
txs_store *store_of(const kind *k, txs_shape shape, const unsigned char *records, bool mixed);
void assert_holds(const txs_store *store, const unsigned char *records, size_t count);

size_t records_in(txs_shape shape);

typedef struct grid {
    MPI_Comm comm;
    int periodic[3];
    txs_domain domain;
    txs_shape shape;
    const kind *kind;
    unsigned char *whole, *mine; /* this rank's records have rubbish in their halo */
} grid;

/* Arranges the ranks at random, and splits `whole` evenly or at random cuts. */
void grid_split(grid *g, rng *r, txs_shape whole, size_t halo);
/* The same, with some cells for every rank. */
void grid_share(grid *g, rng *r, txs_shape whole, size_t halo);
/* Sets the cells that this rank owns from the whole. */
void grid_fill_interior(const grid *g);
/* Draws new records. */
void grid_fill(grid *g, const kind *k, rng *r);
/* Splits and fills a small random whole. */
void grid_random(grid *g, const kind *k, rng *r);
void grid_free(grid *g);

/* The record of the whole that one of the store's stands for, or NULL. Also counts the axes on
 * which it is halo. */
const unsigned char *grid_source(const grid *g, size_t index, int *outside);

/* Lists of random lengths, some empty, that are the whole between them. */
typedef struct lists {
    size_t first[17], total, layers; /* for each rank, and one past the last */
    unsigned char *whole;
} lists;

txs_store *lists_random(lists *l, const kind *k, rng *r, size_t longest);

/* Asserts that a list holds these records of the whole, in each layer. */
void assert_list(const txs_store *store, const lists *l, const size_t *indices, size_t count);
void assert_slice(const txs_store *store, const lists *l, size_t first, size_t count);

#endif
