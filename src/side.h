/* A stream of the library's own, which neither waits for the program's streams nor holds them up.
 * On the host it is NULL, and these calls do nothing. */
#ifndef TXS_SIDE_H
#define TXS_SIDE_H

#include "codecs/private.h"

#include <texelstore.h>

typedef struct txs_side_stream {
    struct txs_gpu *gpu;
    txs_stream stream;
} txs_side_stream;

/* Close `side` whatever the result. A zeroed one may be closed. */
TXS_PRIVATE txs_status txs_side_open(int device, txs_side_stream *side);
TXS_PRIVATE void txs_side_close(txs_side_stream *side);

/* Makes the side's later work wait for what is now queued on `stream`. */
TXS_PRIVATE txs_status txs_side_follow(const txs_side_stream *side, txs_stream stream);

#endif
