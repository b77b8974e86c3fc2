/* Passive tracer: a float position and an integer label in one 16-byte unit. */
#ifndef CORPUS_TRACER_H
#define CORPUS_TRACER_H
#include <stdint.h>

typedef struct tracer {
    float where[3];
    int32_t label;
} record_t;

#endif
