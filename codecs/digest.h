/* The digest's one constant, shared by the host and the kernels. */
#ifndef TXS_DIGEST_H
#define TXS_DIGEST_H

/* Record i is hashed with the seed i * TXS_SEED_STEP. */
#define TXS_SEED_STEP 0x9E3779B97F4A7C15ULL

#endif
