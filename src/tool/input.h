/* The records of a round trip: a file's, a pipe's or random ones. */
#ifndef TXS_INPUT_H
#define TXS_INPUT_H

#include "src/tool/tool.h"

typedef struct txs_input {
    const txs_options *options;
    const txs_plan *plan;
    int descriptor; /* or -1 */
    bool is_stream; /* it can be read only once, and in order */
    int abandoned;  /* a stream's eventfd */
    txs_shape shape;
    size_t records;
} txs_input;

/* Settles the shape. Close `input` whatever the result. */
txs_status txs_input_open(const txs_options *options, const txs_plan *plan, txs_input *input);
void txs_input_close(const txs_input *input);

txs_status txs_input_read(const txs_input *input, txs_chunk chunk);

/* Fails any thread's read of a stream, which might otherwise wait for ever on an idle writer. */
void txs_input_abandon(const txs_input *input);

#endif
