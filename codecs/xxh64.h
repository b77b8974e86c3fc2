/* libxxhash, inlined: a call costs as much as hashing a small record. */
#ifndef TXS_XXH64_H
#define TXS_XXH64_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
