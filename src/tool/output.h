/* A command's output files, which replace the old ones only once all else has succeeded. */
#ifndef TXS_OUTPUT_H
#define TXS_OUTPUT_H

#include <texelstore.h>

typedef struct txs_output txs_output;

/* A command may have two. Devices and pipes are written in place. */
txs_status txs_output_open(const char *path, txs_output **output);
txs_status txs_output_write(txs_output *output, const void *data, size_t size);

/* Ends the writing, and waits for the disk, so that only a rename is left to fail. */
txs_status txs_output_seal(txs_output *output);

/* Puts the outputs in place, in the order of their opening, if `status` is TXS_OK. Otherwise it
 * discards them. Returns the outcome. */
txs_status txs_outputs_close(txs_status status);

/* Between a hold and a release, a signal that would end the program is only noted, so that work
 * in hand can stop and tidy up. */
void txs_signals_hold(void);
bool txs_signals_caught(void);
void txs_signals_release(void);

bool txs_same_file(const char *a, const char *b);

#endif
