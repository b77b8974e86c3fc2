/* Colour of one voxel of dyed fluid: three bytes. */
#ifndef CORPUS_DYE_VOXEL_H
#define CORPUS_DYE_VOXEL_H
#include <stdint.h>

typedef struct {
    uint8_t red, green, blue;
} record_t;

#endif
