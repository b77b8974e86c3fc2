/* The record of the field tests. Its codecs are `exact`, with no encodings; `packed`, with every
 * code that can be filtered; and `coarse`, with the others. */
#ifndef TESTS_CODEC_FLOW_H
#define TESTS_CODEC_FLOW_H

#include <stdint.h>

typedef struct flow {
    struct {
        float x, y, z;
    } vel;
    int32_t id;
    double pressure;
    float dye[2];
    double heat[3];
} flow;

#endif
