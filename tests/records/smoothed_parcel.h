/* Over-aligned fluid parcel that reuses scratch space through an anonymous union. */
#ifndef CORPUS_SMOOTHED_PARCEL_H
#define CORPUS_SMOOTHED_PARCEL_H
#include <stdint.h>

typedef struct __attribute__((aligned(32))) {
    int64_t serial;
    double centre[3];
    float drift[3];
    float reach;
    union {
        struct {
            float weight_sum, weight_slope;
        } counting;
        struct {
            float push[3];
            float signal;
            int16_t partners;
        } pushing;
    };
    int8_t rung;
} record_t;

#endif
