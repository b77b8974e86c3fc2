/* Laying a new file out. */
#ifndef TXS_COMPOSE_H
#define TXS_COMPOSE_H

#include "src/hdf5/session.h"

/* These take a session that is making a file. The first comes first. */
void txs_compose_root(txs_session *session, const txs_attribute *attributes, size_t count);
/* Sets the entry's places. */
void txs_compose_store(txs_session *session, txs_entry *entry, const txs_record *record);

#endif
