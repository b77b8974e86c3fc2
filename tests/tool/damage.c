/* Linked into a copy of the tool, to flip a bit in the transfer that $DAMAGE names. */
#include <stdlib.h>
#include <string.h>
#include <texelstore.h>

enum { DAMAGED_BYTE = 7 * 12 + 4 }; /* the second float of the eighth record of three */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(txs_store_upload) __real_txs_store_upload, __wrap_txs_store_upload;
__typeof__(txs_store_download) __real_txs_store_download, __wrap_txs_store_download;

static void flip(const char *transfer, void *records) {
    const char *chosen = getenv("DAMAGE");
    if (chosen && strcmp(chosen, transfer) == 0) ((unsigned char *)records)[DAMAGED_BYTE] ^= 1;
}

txs_status __wrap_txs_store_upload(txs_store *store, const void *records, size_t size,
                                   const txs_transfer *transfer) {
    flip("upload", (void *)records);
    const txs_status status = __real_txs_store_upload(store, records, size, transfer);
    flip("upload", (void *)records);
    return status;
}

txs_status __wrap_txs_store_download(const txs_store *store, void *records, size_t size,
                                     const txs_transfer *transfer) {
    const txs_status status = __real_txs_store_download(store, records, size, transfer);
    flip("download", records);
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
