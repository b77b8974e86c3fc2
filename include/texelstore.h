/* texelstore: records of any struct, kept in CUDA arrays.
 *
 * A call that can fail returns a txs_status and leaves a message for txs_error_message(). The
 * library never prints, exits or traps, and leaves the caller's current GPU as it found it.
 * Arguments are checked before the first write, so a refused call changes nothing. After
 * TXS_ERROR_DEVICE or TXS_ERROR_MEMORY, the part or buffer that a transfer or copy was writing is
 * unspecified.
 *
 * Any thread may make any call. As with plain memory, the caller orders calls that touch the same
 * records when one of them writes. A call that changes a store's count, capacity, device or order
 * of layers needs that store to itself.
 *
 * A stream that is being captured into a CUDA graph takes only the calls marked "Can be captured",
 * with `async` set, stores on its GPU, and buffers and indices in its memory, pinned or managed.
 * Other calls refuse it, and the capture goes on. */
#ifndef TEXELSTORE_H
#define TEXELSTORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TXS_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum txs_status {
    TXS_OK,
    TXS_ERROR_MISMATCH, /* two copies of the records differ, or a file is damaged */
    TXS_ERROR_ARGUMENT, /* the call was refused */
    TXS_ERROR_INDEX,    /* an index is out of range, or repeated where it may not be */
    TXS_ERROR_VALUE,    /* a value does not fit its member's encoding */
    TXS_ERROR_MEMORY,   /* out of host or device memory */
    TXS_ERROR_DEVICE,   /* no such GPU, or CUDA or MPI failed */
    TXS_ERROR_FILE      /* a file could not be read or written */
} txs_status;

/* Why this thread's last call failed. Its next call to the library may change the text. */
TXS_API const char *txs_error_message(void);

/* ---- Schemas ---- */

enum {
    TXS_MAX_RECORD_SIZE = 16384, /* bytes */
    TXS_MAX_MEMBERS = 131072,    /* counting nested members and array elements */
    TXS_MAX_NESTING = 64,
    TXS_MAX_PATH = 512 /* bytes in a path such as "harmonic[3].a", with its terminator */
};

typedef enum txs_kind {
    TXS_BYTES, /* any size, with no meaning attached */
    TXS_INT,
    TXS_UINT,
    TXS_BOOL,
    TXS_FLOAT,   /* IEEE 754, of 2, 4, 8 or 16 bytes */
    TXS_BFLOAT,  /* bfloat16 */
    TXS_X87,     /* x86's long double: 10 bytes, then padding */
    TXS_POINTER, /* carried as bits */
    TXS_STRUCT,
    TXS_UNION
} txs_kind;

/* One member of a record, or of a struct or union inside it. A member with no name adds nothing
 * to a path: a base class, an anonymous union, or the inner dimension of an array. */
typedef struct txs_member {
    const char *name;
    txs_kind kind;
    size_t offset; /* from the start of the enclosing struct */
    size_t size;   /* of one element; of a bit-field, the size of its declared type */
    size_t count;  /* elements, or 0 when it is not an array */
    unsigned bit_offset, bit_count;   /* a bit-field's bits, from bit 0 of the byte at `offset` */
    const struct txs_member *members; /* of a TXS_STRUCT or TXS_UNION */
    size_t member_count;
} txs_member;

/* Initialisers for a schema written by hand. `member` may be nested, as in `pos.x`. */
/* clang-format off */
#define TXS_MEMBER(type, member, kind) \
    {#member, kind, offsetof(type, member), sizeof((type *)0)->member, 0, 0, 0, NULL, 0}
#define TXS_ARRAY(type, member, kind) \
    {#member, kind, offsetof(type, member), sizeof *((type *)0)->member, \
     sizeof((type *)0)->member / sizeof *((type *)0)->member, 0, 0, NULL, 0}
/* clang-format on */

typedef enum txs_access {
    TXS_SWEEP, /* neighbouring threads take neighbouring records; no byte is wasted */
    TXS_GATHER /* threads take whole records at random; a record's texels lie together */
} txs_access;

/* A record type, and the options for planning it. `texelstore gen` writes one; so can you.
 * Calls copy what they need, so a schema does not have to outlive its stores. */
typedef struct txs_schema {
    const char *name;
    size_t size, align;
    const txs_member *members;
    size_t member_count;

    const char *omit;   /* members to leave out, as "scratch,links.next"; or NULL */
    const char *groups; /* members to keep together, as "x,y,z;vx,vy,vz"; or NULL */
    txs_access access;
    const char *encode; /* codes for floats, as "pos=unorm32:0:40,vel=f16:saturate"; or NULL */
    const char *filter; /* members for hardware filtering, grouped as in `groups`; or NULL */
} txs_schema;

/* ---- Shapes and parts ---- */

/* Extents in records. Those beyond the rank are 1, and only a list may be empty.
 * A record's index in the whole runs x fastest, then y, z and layer. */
typedef struct txs_shape {
    int rank;
    size_t width, height, depth, layers;
} txs_shape;

TXS_API txs_shape txs_shape_list(size_t count);
TXS_API txs_shape txs_shape_2d(size_t width, size_t height);
TXS_API txs_shape txs_shape_3d(size_t width, size_t height, size_t depth);
TXS_API txs_shape txs_shape_layered(txs_shape shape, size_t layers);

/* An array of indices, in any memory. Each counts records within one layer. */
typedef struct txs_indices {
    const void *data;
    size_t count;
    size_t size; /* of one index: 4 or 8 bytes, signed or not */
} txs_indices;

TXS_API txs_indices txs_indices_32(const uint32_t *data, size_t count);
TXS_API txs_indices txs_indices_64(const uint64_t *data, size_t count);

/* Some of a store's records. A zeroed part means all of them; these functions make the others. */
typedef struct txs_part {
    int kind;
    size_t origin[4], extent[4];
    txs_indices indices;
} txs_part;

TXS_API txs_part txs_part_layer(size_t layer);
/* `count` records from index `first` in the whole, of any shape. */
TXS_API txs_part txs_part_range(size_t first, size_t count);
/* The records of `extent` whose corner is at (x, y, z) in `layer`. */
TXS_API txs_part txs_part_box(size_t x, size_t y, size_t z, size_t layer, txs_shape extent);
/* The records of `layer` at those indices, in that order: a download gathers them, and an upload
 * scatters. An index out of range, or one that an upload or a copy would write twice, gives
 * TXS_ERROR_INDEX and nothing is written. An async call may leave that to the next wait. */
TXS_API txs_part txs_part_indices(txs_indices indices, size_t layer);

/* ---- Devices and threads ---- */

/* A device is a CUDA ordinal or one of these. The default is the current GPU, or the host when
 * the machine has no driver or no GPU. A driver that is present but broken is an error. */
enum { TXS_DEVICE_DEFAULT = -2, TXS_DEVICE_HOST = -1 };

typedef struct txs_device_info {
    char name[256];
    size_t memory; /* bytes */
    /* The largest extents in texels, or SIZE_MAX. Layered 2D grids have limits of their own. */
    size_t max_2d[2], max_layered[3], max_3d[3];
} txs_device_info;

/* Counts the GPUs: 0 with no driver, or in a build without CUDA. */
TXS_API txs_status txs_device_count(int *count);
TXS_API txs_status txs_device_describe(int device, txs_device_info *info);

/* Bytes that the library holds on one device. */
typedef struct txs_memory_use {
    size_t stores;
    size_t working; /* staging and scratch memory; on the host, that includes pinned memory */
} txs_memory_use;

TXS_API txs_status txs_device_memory(int device, txs_memory_use *use);

/* Sets the most host threads that one call may use, for the whole process. 0 restores the default:
 * $TEXELSTORE_THREADS if that is a positive number, or else the CPUs in the affinity mask. */
TXS_API void txs_threads_set(unsigned count);
TXS_API unsigned txs_threads_get(void);

/* ---- Stores ---- */

typedef struct txs_store txs_store;
typedef struct CUstream_st *txs_stream; /* a cudaStream_t; NULL is the legacy default stream */

/* Makes a store of zero bits, ready for any stream. On failure *store is NULL. */
TXS_API txs_status txs_store_create(const txs_schema *schema, txs_shape shape, int device,
                                    txs_store **store);

/* Waits for all work on the store's GPU, then frees the store and ends its views. The last store
 * on a GPU takes the library's working memory with it. NULL is allowed. CUDA forbids that wait
 * while a stream of the GPU is being captured. */
TXS_API void txs_store_destroy(txs_store *store);

typedef struct txs_store_info {
    txs_shape shape;
    int device;                                   /* never TXS_DEVICE_DEFAULT */
    size_t records;                               /* in all layers */
    size_t record_size, packed_size, stored_size; /* bytes a record: whole, unpadded, in texels */
    size_t plane_count;
    size_t capacity;          /* records that a layer has room for */
    size_t memory;            /* bytes that the planes take on the device */
    const txs_schema *schema; /* the store's own copy, which lasts as long as its records */
} txs_store_info;

TXS_API txs_store_info txs_store_describe(const txs_store *store);

/* Waits for `stream`. Like an upload, download, fill, copy, digest or verify that waits and has
 * succeeded, it then reports what has gone wrong since the last report: TXS_ERROR_INDEX for an
 * index, or TXS_ERROR_VALUE for a value, that an accessor or an async call was given. */
TXS_API txs_status txs_store_wait(const txs_store *store, txs_stream stream);

typedef struct txs_dim3 {
    unsigned x, y, z;
#ifdef __CUDACC__
    operator dim3() const { return dim3(x, y, z); }
#endif
} txs_dim3;

typedef struct txs_launch {
    txs_dim3 grid, block;
} txs_launch;

/* The fastest launch shape with a thread for each record of one layer, where a thread's x, y and z
 * are blockIdx * blockDim + threadIdx. Some threads fall past the edge and must return. */
TXS_API txs_launch txs_store_launch(const txs_store *store);

/* ---- Transfers ---- */

/* What a call moves, and how the buffer is laid out. NULL, or all zero, means every record of the
 * store, in a plain array, on the default stream.
 *
 * A buffer may be pageable, pinned, managed or device memory, at any address. `data` points at the
 * part's first record, and `size` is the bytes from there to the buffer's end. With no stride or
 * pitch, that must be a whole number of records. */
typedef struct txs_transfer {
    txs_part part;
    const char *members;  /* only these, as "pos,mass"; the buffer still holds whole records */
    const char *array_of; /* only this member; the buffer is an array of it */
    /* Bytes from one record, row, slice or layer to the next; 0 means no gap. Ranges and indices
     * have no rows. */
    size_t stride, row_pitch, slice_pitch, layer_pitch;
    txs_stream stream;
    /* A call waits for the stream unless this is set. If it is, leave a pinned, managed or device
     * buffer or index array alone until the stream has run the call. The library is always finished
     * with pageable memory when a call returns. */
    bool async;
    /* The buffer holds packed records: the chosen members' bytes with no gaps, spare bits zero,
     * and codes in place of encoded values. */
    bool packed;

    /* For digests. An order-free digest does not depend on where each record is. */
    bool order_free;
    /* If `whole` has a rank, the store is a share of that shape, with its record (0, 0, 0) at
     * `origin`, and records count by their index there. The part must lie inside the whole. */
    txs_shape whole;
    int64_t origin[3];
} txs_transfer;

/* Copies records into the store. After TXS_ERROR_VALUE it holds all of them, with the nearest code
 * for each value that does not fit. Can be captured. */
TXS_API txs_status txs_store_upload(txs_store *store, const void *data, size_t size,
                                    const txs_transfer *transfer);

/* Copies records out. A download of whole records writes their padding as zero. With a stride,
 * chosen members or a schema that omits some, it writes only the bits of the members it moves.
 * Packed records are always written whole. Can be captured. */
TXS_API txs_status txs_store_download(const txs_store *store, void *data, size_t size,
                                      const txs_transfer *transfer);

/* Sets every record of the part from one record in host memory, or one member with `array_of`.
 * `value` may be reused as soon as the call returns. If it does not fit, nothing changes.
 * Can be captured, if the value is in pageable memory. */
TXS_API txs_status txs_store_fill(txs_store *store, const void *value, size_t size,
                                  const txs_transfer *transfer);

/* Copies `part` of `from` to the transfer's part of `to`, in order; the two must have as many
 * records. The stores may be on different devices and have different plans of the same record, or
 * be one store, where the parts may overlap. Members that either omits are left alone, but some
 * must remain, and `members` may not name one. Those whose encodings differ are converted, as by an
 * upload. Of the transfer, only the part, `members`, `stream` and `async` apply, and the stream is
 * of `to`'s GPU, or else of `from`'s. What an async copy finds wrong later, a wait on `to` reports.
 * Can be captured. */
TXS_API txs_status txs_store_copy(txs_store *to, const txs_store *from, txs_part part,
                                  const txs_transfer *transfer);

/* The bytes in a packed record of these members, or of all of them if `members` is NULL. */
TXS_API txs_status txs_store_packed_size(const txs_store *store, const char *members, size_t *size);

/* ---- Lists ----
 *
 * A list's count is its shape's width. These calls treat all its layers alike, and wait unless they
 * have a transfer with `async`. A view keeps the count that it was taken with.
 *
 * A call that changes the capacity, or tries to and fails, ends the store's views and the graphs
 * that use it. It first waits for `stream` and for all that the library has queued for the store.
 * After any failure the count is as it was. So are the records, except after TXS_ERROR_DEVICE in a
 * reorder or a remove, which work in place. */

/* Makes the capacity at least this. */
TXS_API txs_status txs_store_reserve(txs_store *store, size_t capacity, txs_stream stream);

/* Sets the count. New records are zero bits. Past the capacity, that grows by half or more if
 * memory allows. */
TXS_API txs_status txs_store_resize(txs_store *store, size_t count, txs_stream stream);

/* Adds `count` records, growing as a resize does, and uploads the buffer to them. The transfer's
 * part is all layers or one. Other layers, and members that are not chosen, are zero bits. After a
 * failure, which includes a value that does not fit unless the call is async, none is added. */
TXS_API txs_status txs_store_append(txs_store *store, size_t count, const void *data, size_t size,
                                    const txs_transfer *transfer);

/* Cuts the capacity down to the count, and frees the scratch memory that the library is keeping. */
TXS_API txs_status txs_store_shrink(txs_store *store, txs_stream stream);

/* Record i becomes what record order[i] was, which is how a sort leaves its indices. Unless each
 * index is there just once, this gives TXS_ERROR_INDEX and nothing moves; an async call may leave
 * that to the next wait. It may take scratch memory of the size of the records. Of the transfer,
 * only `stream` and `async` apply. Can be captured. */
TXS_API txs_status txs_store_reorder(txs_store *store, txs_indices order,
                                     const txs_transfer *transfer);

/* Removes each record whose byte in `mask` is not zero, and keeps the others in order. The mask may
 * be in any memory, and `size` must be the count. */
TXS_API txs_status txs_store_remove(txs_store *store, const void *mask, size_t size,
                                    txs_stream stream);

/* ---- History ----
 *
 * These take constant time, move no record, and queue nothing; they look at `stream` only to refuse
 * a capture. Views taken earlier, and work already queued, keep to the records that they had. */

/* Layer l becomes layer l + steps, and the last ones come round to the front. */
TXS_API txs_status txs_store_rotate(txs_store *store, ptrdiff_t steps, txs_stream stream);

/* Exchanges all that two stores hold: records, shape, plan and device. */
TXS_API txs_status txs_store_swap(txs_store *a, txs_store *b, txs_stream stream);

/* ---- Other plans and devices ---- */

/* Makes a store of the same shape, and copies every record as txs_store_copy does. `schema` is the
 * same record with other plan options, or NULL for the same ones. `stream` is of the clone's
 * GPU, or else of the original's. This waits. On failure *clone is NULL. */
TXS_API txs_status txs_store_clone(const txs_store *store, const txs_schema *schema, int device,
                                   txs_stream stream, txs_store **clone);

/* Evict moves a GPU store's records to host memory, where it is a host store until restore moves
 * them back. Each compares digests before it frees the old copy, and after a failure the store is
 * where it was. Each waits, and ends views, as a change of capacity does; a store that is already
 * in place is left alone. */
TXS_API txs_status txs_store_evict(txs_store *store, txs_stream stream);
TXS_API txs_status txs_store_restore(txs_store *store, txs_stream stream);

/* ---- Validation ---- */

/* A digest is the sum of XXH64(packed record i, seed = i * 0x9E3779B97F4A7C15), where i is the
 * index in the whole, so the digests of parts add up. In an order-free digest every seed is 0. An
 * encoded member counts as its code, and a buffer's value that has none gives TXS_ERROR_VALUE.
 * These three calls wait, and take no part made of indices. */

/* Computes a part's digest on the store's device. */
TXS_API txs_status txs_store_digest(const txs_store *store, const txs_transfer *transfer,
                                    uint64_t *digest);

/* Computes, where the buffer lives, the digest that its records would have as that part of a
 * store of `shape`. */
TXS_API txs_status txs_buffer_digest(const txs_schema *schema, txs_shape shape, const void *data,
                                     size_t size, const txs_transfer *transfer, uint64_t *digest);

typedef struct txs_verdict {
    uint64_t store_digest, buffer_digest;
    size_t record;             /* on a mismatch, the first bad record's index in the whole, */
    char member[TXS_MAX_PATH]; /* and the path of its first bad member */
} txs_verdict;

/* Compares the two digests, and returns TXS_ERROR_MISMATCH if they differ. `verdict` may be NULL.
 * Order-free digests that differ point to no record: `record` is SIZE_MAX and `member` empty. */
TXS_API txs_status txs_store_verify(const txs_store *store, const void *data, size_t size,
                                    const txs_transfer *transfer, txs_verdict *verdict);

#ifdef __cplusplus
}
#endif

#endif
