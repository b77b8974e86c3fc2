/* The same calls, compiled once as C and once as C++. */
#ifndef TESTS_STORE_SQUARE_H
#define TESTS_STORE_SQUARE_H

#include <texelstore.h>

enum { SQUARE_SIDE = 1024 };

static inline txs_status square_round_trip(int device, const void *from, void *to) {
    typedef struct cell {
        float value;
    } cell;
    const txs_member members[] = {TXS_MEMBER(cell, value, TXS_FLOAT)};
    const txs_schema schema = {"cell", sizeof(cell), sizeof(cell), members, 1,
                               NULL,   NULL,         TXS_SWEEP,    NULL,    NULL};
    const size_t size = sizeof(cell) * SQUARE_SIDE * SQUARE_SIDE;
    txs_store *store = NULL;
    txs_status status =
        txs_store_create(&schema, txs_shape_2d(SQUARE_SIDE, SQUARE_SIDE), device, &store);
    if (status == TXS_OK) status = txs_store_upload(store, from, size, NULL);
    if (status == TXS_OK) status = txs_store_verify(store, from, size, NULL, NULL);
    if (status == TXS_OK) status = txs_store_download(store, to, size, NULL);
    txs_store_destroy(store);
    return status;
}

#ifdef __cplusplus
extern "C"
#endif
    txs_status
    square_round_trip_in_cxx(int device, const void *from, void *to);

#endif
