/* The inside of an open checkpoint, and what saving and loading ask of a team. */
#ifndef TXS_CHECKPOINT_H
#define TXS_CHECKPOINT_H

#include "src/hdf5/entry.h"
#include "src/hdf5/file.h"
#include "src/hdf5/team.h"

struct txs_checkpoint {
    txs_arena arena;
    txs_file file;
    txs_checkpoint_info info;
    txs_entry *entries; /* parallel to info.stores */
};

/* Reads and checks the metadata of an open file of `size` bytes. */
txs_status txs_checkpoint_parse(txs_checkpoint *checkpoint, size_t size);

txs_status txs_checkpoint_index(const txs_checkpoint *checkpoint, const char *name, size_t *index);

/* Refuses a name that HDF5 would not take, or that is over the limit. `what` is for the message. */
txs_status txs_name_check(const char *what, const char *name);

txs_status txs_attributes_check(const txs_attribute *attributes, size_t count);

extern const txs_team txs_alone;

/* Agrees on `status`, and then refuses with `complaint` unless `value` is the same on all ranks. */
txs_status txs_team_compare(const txs_team *team, txs_status status, uint64_t value,
                            const char *complaint);

/* A rank's own failure is always in the answer, which this makes plain to an analyser. */
static inline txs_status txs_team_agree(const txs_team *team, txs_status status) {
    const txs_status agreed = team->agree(team->context, status);
    return agreed != TXS_OK ? agreed : status;
}

#endif
