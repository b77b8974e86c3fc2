/* Fitting a record's scalars into texels with nothing wasted.
 *
 * Scalars belong to units: top-level members, or the user's groups. As far as an exact fit allows,
 * a unit under 12 bytes lands in one texel, and a larger one in texels that total at most 4/3 of
 * its size. */
#ifndef TXS_FIT_H
#define TXS_FIT_H

#include "codecs/plan.h"

/* Bytes that are never split, and are aligned to their size inside a texel. */
typedef struct txs_atom {
    size_t offset, size; /* in the record; the size is a power of two, at most 16 */
    size_t unit;
    txs_channels channels; /* of a plane that holds only such atoms */
    bool filtered;         /* it must have such a plane, shared only with its unit */
    size_t texel;          /* the result: atoms that share a texel have the same number here, */
    size_t width;          /* and its width */
} txs_atom;

/* Leaves the atoms in the order in which they are stored. The widest texels come first, and the
 * widths total the atoms' sizes rounded up to 4, but for channels that filtered atoms leave over.
 */
txs_status txs_atoms_fit(txs_atom *atoms, size_t count);

#endif
