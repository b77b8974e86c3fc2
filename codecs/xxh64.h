/* libxxhash, inlined: a call costs as much as hashing a small record. */
#ifndef TXS_XXH64_H
#define TXS_XXH64_H

#ifndef __clang_analyzer__ /* which takes its test for NULL input as a sign that ours may be */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#endif
