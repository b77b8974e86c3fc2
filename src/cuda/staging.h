/* Uploads and downloads, each by the fastest way for its kind of memory. */
#ifndef TXS_STAGING_H
#define TXS_STAGING_H

#include "src/cuda/launch.h"

/* `copier` is complete but for its windows. The GPU must be current. */
txs_status txs_staging_copy(txs_copier copier, const txs_job *job);

#endif
