/* Octree cell address held in a CUDA long4 (deprecated name in CUDA 13). */
#ifndef CORPUS_CELL_KEY_H
#define CORPUS_CELL_KEY_H
#include <vector_types.h>

typedef struct {
    long4 address;
} record_t;

#endif
