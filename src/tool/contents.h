/* What `info` and `verify` print of a checkpoint, for people and as JSON. */
#ifndef TXS_CONTENTS_H
#define TXS_CONTENTS_H

#include <texelstore-hdf5.h>

void txs_contents_show(const char *path, txs_checkpoint_info info);
void txs_contents_show_json(txs_checkpoint_info info);

void txs_contents_verdict(const char *path, txs_checkpoint_info info);

/* `checkpoint` is NULL if it did not open, and `damage` if there is none. */
void txs_contents_verdict_json(const txs_checkpoint *checkpoint, const char *damage);

#endif
