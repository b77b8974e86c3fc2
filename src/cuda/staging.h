/* Uploads and downloads, each by the fastest way for its kind of memory. */
#ifndef TXS_STAGING_H
#define TXS_STAGING_H

#include "src/cuda/copier.h"

/* `copier` is complete but for its windows. The GPU must be current. */
txs_status txs_staging_copy(txs_copier copier);

/* Whether the job is a plain upload that the driver can stage as fast as the library. It may still
 * be reading the buffer when its call returns, so this is only for jobs that will wait. */
bool txs_staging_is_small(const txs_job *job);

#endif
