/* Wind velocity at one grid node: three floats. */
#ifndef CORPUS_WIND_SAMPLE_H
#define CORPUS_WIND_SAMPLE_H

typedef struct {
    float east, north, up;
} record_t;

#endif
