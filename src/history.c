/* Renaming layers and stores. */
#include "codecs/error.h"
#include "src/call.h"
#include "src/store.h"

txs_status txs_store_rotate(txs_store *store, ptrdiff_t steps, txs_stream stream) {
    TXS_RANGE;
    if (!store) return TXS_REFUSE("store is NULL");
    TXS_TRY(txs_capture_refuse(store, stream, "renumbers layers on the host"));
    const ptrdiff_t layers = (ptrdiff_t)store->shape.layers;
    store->rotation = (store->rotation + (size_t)(layers - steps % layers)) % (size_t)layers;
    return TXS_OK;
}

txs_status txs_store_swap(txs_store *a, txs_store *b, txs_stream stream) {
    TXS_RANGE;
    if (!a || !b) return TXS_REFUSE("a store is NULL");
    TXS_TRY(txs_capture_refuse(a->device == TXS_DEVICE_HOST ? b : a, stream,
                               "exchanges stores on the host"));
    txs_store_exchange(a, b);
    return TXS_OK;
}
